"""Molecules as text, from lines, tables and SDF files. docs/molecules.md states the rules.

A generator's output is often no SMILES at all. It may be empty or begin with ``#``, and still
counts as a sample, so the parser of edge lists, which passes over such lines, is not used.
"""

from __future__ import annotations

import csv
import io
import re
import statistics
from collections.abc import Iterable, Sequence

from graphgauge._base.errors import InputError
from graphgauge.io.names import is_number, simplified
from graphgauge.io.smiles import ATOM, MOLBLOCK_END, is_smiles
from graphgauge.io.tables import Column, ColumnTable, Row, Table, parquet_table

_MISSING = ("", "None", "nan", "NaN", "NA", "N/A", "null")
_SUMMARY = re.compile(r"(?i)\W*((grand |sub)?totals?|sum|count|mean|average)\b")
_TOKENS = re.compile(rf"(?:{ATOM})( (?:{ATOM}|%\d\d|[^\sA-Za-z])){{2,}}")
_SELFIES = re.compile(r"\[[=#]?(Branch|Ring)\d")
#: The lines that settle a file's layout.
_TOP = 50


def holds_graphs(format: str, data: bytes) -> bool:
    """Whether an opened file is in a format that is read only as graphs."""
    if format in ("DiGress", "JSON"):
        # A sample may begin as those do, with N= or [[.
        return re.match(rb'\s*(N=\d+\s+X:|[\[{]\s*["{])', data) is not None
    return format not in ("table", "Parquet")


def read_molecules(format: str, data: bytes, column: Column | None) -> tuple[list[object], Row]:
    """Each sample of an opened file, as SMILES or as a mol block, and notes on the reading."""
    if format == "Parquet":
        return column_of(parquet_table(data), column), []
    if holds_graphs(format, data):
        raise InputError(
            f"it is a {format} file, not SMILES or SDF; if it holds graphs, name the element of "
            "each node class with Molecules.from_graphs(path, atoms) (--atoms)"
        )
    # On Windows, csv.writer ends a line with two returns unless it is told otherwise.
    text = re.sub(r"\r{0,2}\n|\r", "\n", data.decode())
    if MOLBLOCK_END in text:
        records = re.split(r"(?m)^\$\$\$\$.*\n?", text)
        if any(record.count(MOLBLOCK_END) > 1 for record in records):
            raise InputError("its mol blocks are not parted by lines of $$$$, as in an SDF file")
        return list(records if records[-1].strip() else records[:-1]), []
    try:
        return _read_text(text, column)
    except csv.Error as cause:
        raise InputError(f"its quotes are not closed, or a cell is too long ({cause})") from None


def column_of(table: Table, column: Column | None) -> list[object]:
    """The SMILES of a frame, with its missing values."""
    assert isinstance(table, ColumnTable)
    return list(table.columns[_position(table, column)])


def refuse_other_notations(texts: Sequence[str]) -> None:
    """RDKit would take these for other molecules: SELFIES for radicals, and C C O for methane."""
    top = list(filter(None, texts[:_TOP]))
    if 2 * sum(bool(_TOKENS.fullmatch(text)) for text in top) > len(top):
        raise InputError("these SMILES have spaces between their tokens; remove the spaces")
    if 2 * sum(bool(_SELFIES.search(text)) for text in top) > len(top):
        raise InputError("these are SELFIES; turn them into SMILES with selfies.decoder")


def _read_text(text: str, column: Column | None) -> tuple[list[object], Row]:
    text = re.sub(r"(?m)^(# |```).*\n?", "", text)
    if not text.strip():
        raise InputError("it is empty")
    lines = [line.strip(" ") for line in text.strip(" \n").split("\n")]
    blanks = text.removesuffix("\n").count("\n") + 1 - len(lines)
    refuse_other_notations(lines)
    named = _find_header(lines[:_TOP], column)
    passed = list(filter(None, lines[: named or 0]))
    lines = lines[named or 0 :]
    if len(lines) > 4 and not any(lines[1::2]):
        blanks += len(lines) // 2
        lines = lines[::2]
    rows = _split(lines)
    header = [] if named is None else rows.pop(0)
    width = statistics.median_high([len(row) for row in rows[:_TOP] if row] or [1])
    # Files that were joined repeat their header. An empty line is no row of several columns.
    rows = [row for row in rows if (row or width <= 1) and (not header or row != header)]
    if width <= 1 and not re.search(r"[,;|\t]", lines[0]):
        header = [" ".join(header)] if header else []
    table = Table("text", max(width, len(header), 1), header, rows[:_TOP], [])
    position = _position(table, column)

    if header and rows and _is_units(table, position):
        passed.append(" ".join(rows.pop(0)).strip())
    while rows and _is_footer(rows[-1], position):
        if footer := " ".join(rows.pop()).strip():
            passed.append(footer)
        else:
            blanks += 1
    notes = [f"Ignored the line {line[:60]!r}." for line in passed]
    if blanks:
        notes.append(f"Blank lines that were taken for no samples: {blanks:,}.")
    return [_sample(row, position, len(header) or width) for row in rows], notes


def _sample(row: Row, position: int, width: int) -> str:
    cell = row[position] if position < len(row) else ""
    is_shifted = position > 0 and len(row) > width and not is_smiles(cell)
    if is_shifted and is_smiles(row[position + len(row) - width]):
        raise InputError(
            f"the row {' '.join(row)[:60]!r} has more cells than the others; put quotes around "
            "a name that has the separator in it"
        )
    return cell


def _is_units(table: Table, position: int) -> bool:
    """Whether the first row has no molecule and no number, but words above a column of numbers."""
    first = table.rows[0]
    cell = table.values(position)[0]
    if "C" in cell or is_smiles(cell) or any(map(is_number, first)):
        return False
    for word, *others in map(table.values, range(table.width)):
        filled = [text for text in others if text not in _MISSING]
        if word not in _MISSING and filled and all(map(is_number, filled)):
            return True
    return False


def _is_footer(row: Row, position: int) -> bool:
    """Whether a last row is a spreadsheet's sum, or one of its empty rows."""
    if not any(row):
        return len(row) > 1
    is_molecule = position < len(row) and is_smiles(row[position])
    return not is_molecule and any(map(_SUMMARY.match, row))


def _find_header(lines: Sequence[str], column: Column | None) -> int | None:
    """The last line above the molecules that names their column."""
    name = simplified(column) if isinstance(column, str) else "smiles"
    found, is_settled = None, False
    for number, line in enumerate(lines):
        # The name may be part of a title above, or of a cell below, such as smiles_lstm.
        is_cell = name in map(simplified, re.split(r"[,;|\t]", line))
        has_molecule = any(len(w) > 1 and is_smiles(w) for w in re.split(r'[\s,;|"]+', line))
        is_named = any(word in simplified(line) for word in (name, "smiles"))
        # A header's other names, such as No, may be spelled like molecules.
        is_first_header = found is None and is_named and not re.search(r"[Cc][Cc(=1]", line)
        if has_molecule and not is_first_header and (is_settled or not is_cell):
            break
        # pandas calls a column that has no name 0.
        if is_cell or (is_named and not is_settled) or (number == 0 and line in ("0", ",0")):
            found, is_settled = number, is_cell
    words = re.split(r'[\s,;|"]+', lines[0])
    is_name = re.search(r"[A-Za-z][ad-kmqt-z]|^[A-Za-z_]+$", re.sub(ATOM, "C", lines[0]))
    has_sample = any(is_smiles(word) or word in _MISSING for word in words if word)
    unclear = is_name and not has_sample
    if found is None and unclear and column is None:
        raise InputError(
            f"its first line, {lines[0][:60]!r}, could be a header or an invalid sample; give the "
            "column's name, or its position from 0 if there is no header, as column= (--column)"
        )
    return found


def _split(lines: Sequence[str]) -> list[Row]:
    """The cells of each line. Spaces separate them unless the first and most others have a mark."""
    # Between two bars, CXSMILES has commas and semicolons of its own.
    top = [re.sub(r" \|\S+\|", "", line) for line in lines[:_TOP] if line]
    for mark in "\t;,|":
        if mark in top[0] and 3 * sum(mark in line for line in top) >= len(top):
            return _cells(lines, mark)
    if any(line.startswith('"') for line in top):
        return _cells(lines, " ")
    return [re.findall(r"\S+(?: \|\S+\|)?", line) for line in lines]


def _cells(lines: Iterable[str], mark: str) -> list[Row]:
    rows = csv.reader(
        io.StringIO("\n".join(lines)), delimiter=mark, skipinitialspace=True, strict=True
    )
    return [[cell.strip() for cell in row] for row in rows]


def _position(table: Table, column: Column | None) -> int:
    """The column that the user or the header names, or else the only one that holds SMILES."""
    if column is not None:
        return table.column(column, "column")
    names = table.names()
    if names.count("smiles") == 1:
        return names.index("smiles")
    found = [position for position, name in enumerate(names) if "smiles" in name]
    # A name or an extension may follow, after a space. Beside a named column, N is only a flag.
    shortest = 2 if found else 1
    words = ([cell.partition(" ")[0] for cell in table.values(at)] for at in range(table.width))
    counts = [sum(len(word) >= shortest and is_smiles(word) for word in own) for own in words]
    if any(counts) or not found:
        found = sorted({*found, *(at for at, n in enumerate(counts) if 2 * n >= max(counts))})
    if len(found) != 1:
        raise InputError(
            f"the molecules could be in any of {table.listing(found)}; give the column's name, or "
            "its position from 0, as column= (--column)"
        )
    return found[0]
