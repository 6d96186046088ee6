"""The rules that settle a text table's layout. docs/link-files.md states them all."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from graphgauge._base.errors import InputError, check_int, choice
from graphgauge._core import links as core
from graphgauge.io.names import KNOWN_NAMES, is_number, simplified
from graphgauge.io.tables import SAMPLE_ROWS, Row, Table, TextTable, find_field, parquet_table

#: The first rows, each after its offset.
_Sample = list[tuple[int, Row]]

_DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class Layout:
    """What the user says about a text table. The rules settle the rest."""

    delimiter: str | None = None
    header: bool | None = None
    skip: int | None = None
    comments: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            choice("decimal", self.decimal, [".", ","])
        if not isinstance(self.marks, str) or not self.marks.isascii():
            raise InputError(
                f"comments must list the characters that begin one, not {self.marks!r}"
            )

    @property
    def marks(self) -> str:
        """The characters that begin a comment."""
        return "#%" if self.comments is None else self.comments

    @property
    def separator(self) -> str | None:
        """The delimiter itself, if it was given."""
        given = self.delimiter
        if given is not None and not (isinstance(given, str) and re.fullmatch(r'[^"\r\n]+', given)):
            raise InputError(f"delimiter must be some characters, 'tab' or 'space', not {given!r}")
        return given and {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)

    def start_of(self, data: bytes) -> int:
        """The offset after the lines to skip."""
        ends = islice(re.finditer(rb"\r\n?|\n|\Z", data), check_int("skip", self.skip or 0))
        return max((end.end() for end in ends), default=0)


def open_table(format: str, data: bytes, layout: Layout, chosen: Iterable[object] = ()) -> Table:
    """The table in an opened file. The names of ``chosen`` columns help to find its header."""
    if format == "Parquet":
        return parquet_table(data)
    if format != "table":
        raise InputError(f"it is a {format} file, but a table as text or as Parquet is needed")
    known = KNOWN_NAMES.union(simplified(name) for name in chosen if isinstance(name, str))
    start, delimiter, marks = layout.start_of(data), layout.separator, layout.marks
    if hint := re.match(rb'"?sep=([,;|\t])"?[,;]*(?=[\r\n])', data):
        start, delimiter = max(start, hint.end()), delimiter or hint[1].decode()
    delimiter = delimiter or _find_delimiter(data, start, marks)
    description = f"text separated by {_DELIMITER_NAMES.get(delimiter, repr(delimiter))}"
    if len(delimiter.encode()) > 1:
        data, delimiter = data[:start] + data[start:].replace(delimiter.encode(), b"\t"), "\t"
    if delimiter == " ":
        data = data.replace(b"\t", b" ")

    sample = _sample(data, start, delimiter, marks)
    if not sample:
        advice = "; if names begin with # or %, pass comments=''" if data.strip() else ""
        raise InputError(f"it has no rows of data{advice}")
    rows = [row for _, row in sample]
    if not rows[-1]:
        line = core.line_number(data, sample[-1][0])
        raise InputError(f"line {line}: a quote is never closed; close it or remove it")
    lengths = sorted(map(len, rows[-SAMPLE_ROWS // 2 :]), reverse=True)
    width = Counter(lengths).most_common(1)[0][0]
    titles = 0 if layout.skip is not None else _count_titles(rows, known, width, delimiter == " ")
    notes = [f"Ignored the title {' '.join(row).strip()[:60]!r}." for row in rows[:titles]]

    above = data[start : sample[0][0]].rstrip()
    commented = _last_comment(above, delimiter, marks)
    first, header = rows[titles], []
    if layout.header is None and _is_header(data, sample[titles:], known):
        header = first
    elif layout.header is not False and len(commented) == width and _usual(commented, known):
        header, start = commented, start + len(above)
    elif layout.header:
        header = first
    skipped = titles + (header is first)
    # A line such as "#Random graph" above numbers is a comment, but a spreadsheet's #N/A is data.
    above_numbers = delimiter in " \t" and first[0].isdigit()
    if skipped or (above_numbers and not re.search(rb"#(N/A|[A-Z/0]+[!?])", above)):
        # Reading starts at the header, which the parser passes over wherever it is repeated.
        start = sample[titles][0]
    dialect = ord(delimiter), marks, layout.comments is None, False
    description += ", with a header" if header else ", with no header"
    width = len(header) or width
    return TextTable(description, width, header, rows[skipped:], notes, data, start, dialect)


def _sample(data: bytes, start: int, delimiter: str, marks: str) -> _Sample:
    return core.first_rows(data, start, (ord(delimiter), marks, False, False), SAMPLE_ROWS)


def _find_delimiter(data: bytes, start: int, marks: str) -> str:
    """A tab if it splits the rows, or else the mark that splits most rows, or else spaces."""
    offsets = [at for at, _ in _sample(data, start, ",", marks)] or [start]
    head = data[offsets[0] : offsets[-1] + 400]
    if not head.translate(None, b"0123456789 \t\r\n"):
        return " " if data.find(b" ", offsets[0]) >= 0 else "\t"
    split = {}
    for mark in "\t;,|":
        rows = [row for _, row in _sample(data, start, mark, marks)] if ord(mark) in head else [[]]
        count = sum(len(row) > 1 for row in rows)
        if 2 * count >= len(rows) or len(rows[-1]) > 1:
            split[mark] = count
    last = data[offsets[-8:][0] : offsets[-1] + 400]
    # A tab may only pad another mark, as in "a,<tab>b".
    if split.pop("\t", 0) and not (split and re.match(rb"[^\t]*[,;]\t", last)):
        return "\t"
    # Spaces may come first: "1 2 0,5", or networkx's "a b {'weight': 1, 'sign': 1}".
    spaced = re.compile(rb"\d+ +\d+ |[^\s,;]+ [^\s,;]+ \{")
    if not split or all(spaced.match(data, at) for at in offsets[-8:]):
        return " "
    best = [mark for mark, count in split.items() if count == max(split.values())]
    if best == [";", ","]:
        fields = [field for _, row in _sample(last, 0, ";", marks)[:8] for field in row]
        if all(is_number(field) for field in fields if "," in field):
            return ";"
    if len(best) > 1:
        raise InputError(
            f"its columns could be separated by {' or '.join(map(repr, best))}; "
            "say which with delimiter= (--delimiter)"
        )
    return best[0]


def _usual(row: Row, known: Collection[str]) -> int:
    """The number of usual column names in ``row``."""
    return sum(simplified(field) in known for field in row if not field.isdigit())


def _count_titles(rows: list[Row], known: Collection[str], width: int, spaced: bool) -> int:
    """The rows above a header with usual names, or else the leading rows of a single phrase."""
    above_numbers, phrases = is_number(rows[-1][0]), 0
    for index, row in enumerate(rows[:-1]):
        filled = list(filter(None, row))
        if is_number(filled[0]) and all(map(is_number, filled[:2])):
            break
        fits = len(row) == width or (len(row) > width and not spaced)
        if fits and _usual(row, known) >= 2:
            return index
        one_cell = len(filled) == 1 and (row == filled or above_numbers or " " in filled[0])
        sentence = spaced and above_numbers and len(row) > width
        if phrases == index and (one_cell or sentence) and not is_number(filled[0]):
            phrases += 1
        elif len(row) == width and index > phrases:
            break
    return phrases


def _last_comment(above: bytes, delimiter: str, marks: str) -> Row:
    """The fields of the line in which SNAP, STRING and NumPy put the header."""
    if not above:
        return []
    line = above.splitlines()[-1].lstrip(f" {marks}".encode())
    return next((row for _, row in _sample(line, 0, delimiter, "")), [])


def _is_header(data: bytes, sample: _Sample, known: Collection[str]) -> bool:
    (start, first), body = sample[0], [row for _, row in sample[1:]]
    names = list(filter(None, first))
    if body and not first[0] and all(row[0].isdigit() for row in body):
        return True  # pandas leaves its index unnamed
    if body and len(first) > 1 and first == list(map(str, range(len(first)))):
        # This is also how pandas names columns that have no names.
        unlike = {not any(cell.lstrip("-").isdigit() for cell in column) for column in zip(*body)}
        if len(unlike) == 1:
            return unlike.pop()
    elif any(map(is_number, names)):
        return False
    elif _usual([name for name in names if len(name) > 1], known) >= 2:
        return True
    elif not body or any(find_field(data, name, sample[1][0]) >= 0 for name in names):
        return False
    elif _usual(names, known) >= 2 or any(all(map(is_number, column)) for column in zip(*body)):
        return True
    elif list(map(_shape, first)) == list(map(_shape, body[0])):
        return False
    raise InputError(
        f"line {core.line_number(data, start)}: {', '.join(first)[:60]!r} could be a header or "
        "data; say which with header=True or header=False (--header, --no-header)"
    )


def _shape(name: str) -> str:
    """What ids such as n1 and n20, or such as a and b, have in common."""
    return re.sub(r"\d+|^.$", "0", name)
