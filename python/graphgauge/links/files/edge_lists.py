"""Networks from edge lists and Matrix Market files."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge._types import Ints, PathLike
from graphgauge.errors import InputError
from graphgauge.links.files.cells import as_float, distinct, refuse_thousands, truth
from graphgauge.links.files.columns import (
    END_NAMES,
    KNOWN_NAMES,
    LABEL_NAMES,
    OTHER_NAMES,
    SIDE_NAMES,
    TIME_NAMES,
)
from graphgauge.links.files.matrix_market import BANNER, read_matrix
from graphgauge.links.files.sheet import (
    Column,
    Sheet,
    is_number,
    load,
    naming,
    open_sheet,
    simplified,
)
from graphgauge.links.labels import Labels, number_ids
from graphgauge.links.network import Network
from graphgauge.links.sources import Listed


class EdgeRows(NamedTuple):
    """The rows of a file, with none merged or dropped."""

    listed: Listed
    times: NDArray[Any] | None
    notes: list[str]


def read_network(
    path: PathLike,
    directed: bool = False,
    *,
    bipartite: bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    time: Column | bool | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    comments: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read an edge list (CSV, TSV, SNAP, KONECT) or a Matrix Market file, plain or gzipped.

    The layout is worked out from the file, and the options settle what is ambiguous. ``source``,
    ``target`` and ``time`` are column names, or positions from 0; ``time=True`` finds the column
    by its name. The nodes are the ids that occur, in sorted order, and ``notes`` says what was
    passed over, merged or dropped.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     _ = path.write_text("weight;to;from\\n0,5;7;007\\n2;NA;7\\n")
    ...     read_network(path).labels.tolist()
    ['007', '7', 'NA']
    """
    layout: dict[str, Any] = {
        "delimiter": delimiter,
        "header": header,
        "comments": comments,
        "encoding": encoding,
    }
    rows = read_rows(
        path, directed, bipartite=bipartite, source=source, target=target, time=time, **layout
    )
    with naming(path):
        if not len(rows.listed.pairs) and not any(rows.listed.sizes):
            raise InputError("it has a header but no rows of data")
        network = Network(rows.listed, directed=directed, times=rows.times)
    network._file_notes = tuple(rows.notes)
    return network


def read_rows(
    path: PathLike,
    directed: bool = False,
    *,
    bipartite: bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    time: Column | bool | None = None,
    encoding: str | None = None,
    part: str | None = None,
    **layout: Any,
) -> EdgeRows:
    """The rows behind `read_network`, which describes the options, or of a split's ``part``."""
    with naming(path):
        data = load(path, encoding)
        timed = time is not None and time is not False
        if data[: len(BANNER)].lower() == BANNER:
            if timed or source is not None or target is not None:
                raise InputError("a Matrix Market file has no columns to choose")
            listed, notes = read_matrix(data, directed, bool(bipartite))
            return EdgeRows(listed, None, notes)
        chosen = [simplified(name) for name in (source, target, time) if isinstance(name, str)]
        sheet = open_sheet(data, KNOWN_NAMES.union(chosen) if chosen else KNOWN_NAMES, **layout)
        konect = re.match(rb"% *(bip|sym|asym)\b", data)
        ends = _end_columns(sheet, source, target)
        _refuse_labels(sheet, ends, part, guessed=source is None and not konect)
        if part is not None and source is None and not konect:
            _refuse_more_pairs(sheet, ends, part)
        if bipartite is None:
            names = tuple(simplified(sheet.header[end]) for end in ends if sheet.header)
            sided = names in SIDE_NAMES or names[::-1] in SIDE_NAMES
            bipartite = sided or bool(konect and konect[1] == b"bip")
            if sided:
                sheet.notes.append(
                    f"Took {' and '.join(names)} for the sides of a bipartite network."
                )
        groups = [[end] for end in ends] if bipartite else [list(ends)]
        clock = [_time_column(sheet, time)] if time is not None and timed else []
        dated = bool(clock) and not all(map(is_number, sheet.values(clock[0])))
        coded, numbers = sheet.read(
            groups + [clock] * dated, [] if dated else clock, ragged=bool(konect)
        )
        times = numbers[0] if numbers else None
        if numbers:
            refuse_thousands(sheet, clock[0], numbers[0], "write the times as whole numbers")
        if dated:
            codes, dates = coded.pop()
            times = _parse_dates(dates)[codes[:, 0]]
        columns, labels = zip(*(_tidy_ids(*group, sheet.notes) for group in coded))
        pairs = np.concatenate(columns, axis=1) if bipartite else columns[0]
        listed = Listed(pairs, tuple(map(len, labels)), labels)
        _refuse_total(listed)
        if layout.get("header") is None and not sheet.header:
            _refuse_counts(listed)
        return EdgeRows(listed, times, sheet.notes)


def _tidy_ids(codes: Ints, ids: Labels, notes: list[str]) -> tuple[Ints, Labels]:
    """Read ids that are all written like 7 or 7.0 as whole numbers, and point out stray text."""
    if ids.dtype != object or not len(ids):
        return codes, ids
    names = ids.tolist()
    if all(map(re.compile(r"-?(0|[1-9][0-9]*)(\.0+|(\.[0-9]+)?[eE]\+[0-9]+)?").fullmatch, names)):
        values = np.array(list(map(float, names)))
        if (abs(values) < 2**53).all() and (values == np.floor(values)).all():
            numbers, whole_ids = number_ids(values.astype(np.int64))
            return numbers[codes], whole_ids
    if 2 * sum(map(str.isdigit, names)) > len(names):
        for name in filterfalse(str.isdigit, names):
            notes.append(f"Most ids are numbers, but {name[:40]!r} is a node too.")
            break
    return codes, ids


def _end_columns(sheet: Sheet, source: Column | None, target: Column | None) -> tuple[int, int]:
    if source is None and target is None:
        ends = _named_ends(sheet) if sheet.header else _unnamed_ends(sheet)
    elif source is None or target is None:
        raise InputError("give both source and target (--source, --target), or neither")
    else:
        ends = sheet.column(source, "source"), sheet.column(target, "target")
        if ends[0] == ends[1]:
            raise InputError("source and target must be different columns")
    first, second = (sheet.values(end) for end in ends)
    for whole_ids, others in ((first, second), (second, first)):
        if others and others[0].endswith(".0") and all(map(str.isdigit, whole_ids)):
            raise InputError(
                f"one column has ids such as {whole_ids[0]} and the other such as {others[0]}, "
                "which would be different nodes; save both columns as whole numbers"
            )
    return ends


def _ask_for_columns(cause: str) -> InputError:
    return InputError(f"{cause}; choose the two ends with source= and target= (--source, --target)")


def _named_ends(sheet: Sheet) -> tuple[int, int]:
    names = sheet.names()
    for source, target in END_NAMES:
        if names.count(source) == names.count(target) == 1:
            return names.index(source), names.index(target)
    named = [
        column
        for column, name in enumerate(sheet.header)
        if names[column] or (name and not simplified(name))
    ]
    if len(named) > 2:
        named = [column for column in named if names[column] not in OTHER_NAMES]
    if len(named) != 2:
        raise _ask_for_columns(f"its columns are {sheet.listing()}")
    if sheet.width > 2:
        sheet.notes.append(f"Took {' and '.join(sheet.header[c] for c in named)} for the ends.")
    return named[0], named[1]


def _unnamed_ends(sheet: Sheet) -> tuple[int, int]:
    filled = [0, 1] if sheet.width == 2 else sheet.filled_columns()
    if len(filled) < 2:
        raise InputError(
            "an edge needs two columns, but there is one; set delimiter= (--delimiter)"
        )
    if len(filled) > 2:
        values = [sheet.values(column) for column in filled[:7]]
        if len(filled) > 6 or all(set(column) <= {"0", "1", "0.0", "1.0"} for column in values):
            raise _ask_for_columns(
                f"it has {len(filled)} columns and no header, like a matrix or an edge index "
                "rather than one edge in each row"
            )
        if not all(is_number(value) or value[:1].isdigit() or not value for value in values[2]):
            raise _ask_for_columns("it has no header, and text in its third column")
        if any(_is_fraction(value) for column in values[:2] for value in column):
            raise _ask_for_columns("it has no header, and fractions in its first two columns")
    return filled[0], filled[1]


def _is_fraction(text: str) -> bool:
    if text.isdigit() or not is_number(text):
        return False
    return not as_float(text).is_integer()


def _time_column(sheet: Sheet, time: Column | bool) -> int:
    if time is not True:
        return sheet.column(time, "time")
    found = [column for column, name in enumerate(sheet.header) if simplified(name) in TIME_NAMES]
    if len(found) != 1:
        raise InputError("no one column is named like a time; choose it with time= (--time)")
    return found[0]


def _parse_dates(dates: NDArray[Any]) -> NDArray[Any]:
    texts = [str(date).replace("/", "-") for date in dates.tolist()]
    for date, text in zip(dates.tolist(), texts):
        if not re.match(r"\d{4}-\d\d", text):
            raise InputError(f"the time {date!r} must be a number, or a date such as 2024-01-31")
    with warnings.catch_warnings():
        # NumPy warns when it converts a time with an offset to UTC, which is what is wanted.
        warnings.simplefilter("ignore")
        try:
            return np.array(texts, "datetime64[us]")
        except ValueError as cause:
            raise InputError(f"a time is not a date such as 2024-01-31 12:00: {cause}") from None


def _refuse_labels(sheet: Sheet, ends: tuple[int, int], part: str | None, guessed: bool) -> None:
    """Negatives that sit in the same file as the edges would be taken for edges, or the reverse."""
    are_edges = not (part or "").endswith("_neg")
    for column, name in enumerate(sheet.names()):
        sample = list(filter(None, sheet.values(column)))
        if name not in LABEL_NAMES or column in ends or not sample:
            continue
        if part is None and None in map(truth, sample):
            continue
        labels = distinct(sheet, column)
        truths = set(map(truth, labels))
        if len(labels) > 1 and (len(truths) > 1 or None in truths) and (part or None not in truths):
            cause = "mixes labels; put the edges and the negatives in separate files"
        elif truths == {not are_edges}:
            cause = f"says that the rows are not {'edges' if are_edges else 'negatives'}"
        else:
            continue
        raise InputError(
            f"its column {sheet.header[column]!r} {cause}. If it means something else, rename it"
        )
    flags = {"0", "1", "0.0", "1.0"}
    if guessed and not sheet.header and sheet.width == 3 and set(sheet.values(2)) <= flags:
        labels = []
        with suppress(InputError):  # a column with gaps holds no labels
            labels = distinct(sheet, 2)
        if set(labels) <= flags and len(set(map(truth, labels))) > 1:
            raise _ask_for_columns(
                "its third column, of 0 and 1, could tell negatives from edges. If so, put them in "
                "separate files. If not, say that every row counts"
            )


def _refuse_more_pairs(sheet: Sheet, ends: tuple[int, int], part: str) -> None:
    """Some tools list all the negatives of a positive in one row."""
    names = dict(enumerate(sheet.names()))
    others = [c for c in range(sheet.width) if c not in ends and names.get(c) not in OTHER_NAMES]
    columns = [sheet.values(c) for c in others if names.get(c) != ""]
    numbered = all(is_number(value) for value in sheet.values(ends[1]))
    like_ids = [
        values
        for values in columns
        if all(
            value and is_number(value) == numbered and not _is_fraction(value) for value in values
        )
        and not set(values) <= {"0", "1", "0.0", "1.0"}
    ]
    if len(like_ids) >= (1 if part.endswith("_neg") else 2):
        raise _ask_for_columns(
            f"its {sheet.width} columns could hold more than one pair. If so, put each pair in a "
            "row of its own. If not, say that the other columns hold no nodes"
        )


def _refuse_total(listed: Listed) -> None:
    """A spreadsheet's closing sum is not an edge."""
    labels = listed.labels[0]
    if labels.dtype == object and len(listed.pairs) > 1:
        node = listed.pairs[-1, 0]
        is_sum = simplified(labels[node]) in ("total", "totals", "grandtotal", "sum", "count")
        if is_sum and not (listed.pairs[:-1] == node).any():
            raise InputError(f"its last row begins with {labels[node]!r}; remove that summary row")


def _refuse_counts(listed: Listed) -> None:
    """Some files begin with the numbers of nodes and edges, which look like an edge."""
    sources, targets = listed.labels[0], listed.labels[-1]
    if len(listed.pairs) > 8 and object not in (sources.dtype, targets.dtype):
        nodes, edges = sources[listed.pairs[0, 0]], targets[listed.pairs[0, 1]]
        if edges == len(listed.pairs) - 1 and nodes >= sources[listed.pairs[1:, 0]].max():
            raise InputError(
                f"its first row, {nodes} {edges}, could be an edge or the numbers of nodes and "
                "edges; pass header=True (--header) to skip it, or header=False (--no-header)"
            )
