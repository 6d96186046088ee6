"""The columns of a file of pairs: their ends, labels, runs, parts and scores."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from graphgauge._types import Bools, Floats, Ints, PathLike
from graphgauge.errors import InputError, choice, several
from graphgauge.links.files.cells import read_numbers, refuse_thousands, truth
from graphgauge.links.files.columns import (
    COUNT_NAMES,
    END_NAMES,
    EXTRA_NAMES,
    KNOWN_NAMES,
    LABEL_NAMES,
    PAIR_NAMES,
    SCORE_NAMES,
)
from graphgauge.links.files.folders import _PART_WORDS
from graphgauge.links.files.join import Coded
from graphgauge.links.files.sheet import Column, Sheet, is_number, load, open_sheet, simplified
from graphgauge.links.labels import number_ids

_RUN_NAMES = ("seed", "fold", "run")
#: These hold words such as val and test, or else tell runs apart.
_PART_NAMES = ("part", "split")
#: A score that went missing or was saved in a wrapping: nan, #N/A, tensor(0.9), [0.9] or 90%.
_SPOILED = re.compile(
    r"(?i)[-+]?nan|<?n/?a>?|none|null|#[a-z].*[!?a]|[\w.]*[(\[]+ *[-+]?(\.?\d|nan|inf).*"
    r"|[-+−<>]? ?[\d.,]+ ?%|[-+−]?\d{1,3}([., \xa0\u202f']\d{3})+([.,]\d+)?"
)
_REMARKS = {"note", "notes", "comment", "comments"}
_CHOOSE = "choose the columns of scores with scores= (--score)"


@dataclass(frozen=True)
class Columns:
    """The options of `read_scores` that say what a file holds where."""

    label: Column | None = None
    scores: Column | Sequence[Column] | None = None
    group: Column | None = None
    run: Column | Sequence[Column] | None = None
    source: Column | None = None
    target: Column | None = None
    decimal: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    comments: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class PairRows:
    """What a file says of each of its rows. Whatever it does not say is empty or ``None``."""

    size: int
    ends: list[Coded]
    is_edge: Bools | None
    groups: Ints | None
    #: The columns that tell runs apart, by name.
    run_columns: dict[str, Coded]
    #: ``train``, ``val`` or ``test``.
    parts: Coded | None
    scores: dict[str, Floats]

    def runs(self) -> list[Ints]:
        """The rows of each run, in the order of the runs' names."""
        codes = np.zeros(self.size, np.int64)
        for column in self.run_columns.values():
            codes = number_ids(codes * len(column.values) + column.codes)[0]
        return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])

    def run_name(self, rows: Ints) -> str:
        return ", ".join(f"{n} {c.values[c.codes[rows[0]]]}" for n, c in self.run_columns.items())

    def of_part(self, rows: Ints, part: str) -> Ints:
        """Those of ``rows`` that the file marks as ``part``."""
        if self.parts is None:
            return rows[:0]
        marked: Bools = (self.parts.values == part)[self.parts.codes[rows]]
        return rows[marked]


def read_pair_rows(
    path: PathLike, columns: Columns, *, by_ids: bool, scored: bool = True
) -> PairRows:
    """Read a file that needs ids if it is joined ``by_ids``, and labels if it is not."""
    sheet = _open(path, columns)
    scores = [sheet.column(column, "scores") for column in several(columns.scores)]
    groups = [] if columns.group is None else [sheet.column(columns.group, "group")]
    runs = [sheet.column(column, "run") for column in several(columns.run)]
    labels = [] if columns.label is None else [sheet.column(columns.label, "label")]
    ends = _end_columns(sheet, columns, by_ids)
    chosen = scores + groups + runs + labels + ends
    parts = [c for c in _named(sheet, _PART_NAMES, chosen) if _part_of(sheet.values(c)[0])][:1]
    runs += _named(sheet, _RUN_NAMES + _PART_NAMES, chosen + parts)
    taken = chosen + runs + parts
    if not labels:
        labels = _named(sheet, LABEL_NAMES, taken)[:1] if by_ids else [_label_column(sheet, taken)]
    if scored and not scores:
        scores = _score_columns(sheet, taken + labels, ends)
    names = [_name(sheet, column) for column in scores]
    if len(set(names)) < len(names):
        raise InputError(f"two score columns have the same name: {sheet.listing()}")

    words = [[column] for column in dict.fromkeys(labels + groups + runs + parts)]
    if ends:
        words.append(ends[:2])
    coded, values = sheet.read(words, [] if columns.decimal else scores)
    for column, numbers in zip(scores, values):
        remedy = "name the decimal mark with decimal='.' or decimal=',' (--decimal)"
        refuse_thousands(sheet, column, numbers, remedy)
    if columns.decimal:
        values = [read_numbers(sheet, column, columns.decimal) for column in scores]
    found = {
        column: Coded(codes[:, place], distinct)
        for together, (codes, distinct) in zip(words, coded)
        for place, column in enumerate(together)
    }
    is_edge = None
    if labels:
        is_edge = _truths(found[labels[0]].values.tolist())[found[labels[0]].codes]
    return PairRows(
        len(coded[0][0]),
        [found[column] for column in ends[:2]],
        is_edge,
        found[groups[0]].codes if groups else None,
        {_name(sheet, column): found[column] for column in runs},
        _parts(found[parts[0]]) if parts else None,
        dict(zip(names, values)),
    )


def _open(path: PathLike, columns: Columns) -> Sheet:
    if columns.decimal is not None:
        choice("decimal", columns.decimal, [".", ","])
    chosen = [columns.label, columns.group, columns.source, columns.target]
    chosen += several(columns.scores) + several(columns.run)
    known = KNOWN_NAMES.union(simplified(name) for name in chosen if isinstance(name, str))
    sheet = open_sheet(
        load(path, columns.encoding),
        known,
        delimiter=columns.delimiter,
        header=columns.header,
        comments=columns.comments,
    )
    if not sheet.rows:
        raise InputError("it has a header but no rows of data")
    return sheet


def _name(sheet: Sheet, column: int) -> str:
    return sheet.header[column] if sheet.header else f"column {column + 1}"


def _part_of(word: object) -> str | None:
    return _PART_WORDS.get(simplified(str(word)))


def _parts(column: Coded) -> Coded:
    for word in column.values.tolist():
        if _part_of(word) is None:
            raise InputError(f"the part {word!r} must be train, val or test")
    return Coded(column.codes, np.array(list(map(_part_of, column.values))))


def _truths(labels: list[object]) -> Bools:
    for label in labels:
        if truth(label) is None:
            raise InputError(f"the label {label!r} must be 1 or 0, or true or false")
    if {"-1", "0"} <= {str(label).removesuffix(".0") for label in labels}:
        raise InputError("the labels include both 0 and -1; use one of them for every negative")
    return np.array(list(map(truth, labels)), bool)


def _named(sheet: Sheet, names: Collection[str], taken: Collection[int] = ()) -> list[int]:
    return [c for c, name in enumerate(sheet.names()) if name in names and c not in taken]


def _label_column(sheet: Sheet, taken: list[int]) -> int:
    found = _named(sheet, LABEL_NAMES, taken)
    if not found:
        free = [c for c in sheet.filled_columns() if c not in taken]
        found = [c for c in free if all(truth(value) is not None for value in sheet.values(c))]
        names = sheet.names()
        found = [c for c in found if not names or (names[c] and names[c] not in SCORE_NAMES)]
    if len(found) != 1:
        raise InputError(
            f"{'several columns' if found else 'no column'} could hold the true labels, 1 or 0; "
            "choose one with label= (--label), or name the split that was scored (--split)"
        )
    return found[0]


def _end_columns(sheet: Sheet, columns: Columns, needed: bool) -> list[int]:
    """The source and the target, and then any other columns that are named like them."""
    if columns.source is not None and columns.target is not None:
        ends = [sheet.column(columns.source, "source"), sheet.column(columns.target, "target")]
        if ends[0] == ends[1]:
            raise InputError("source and target must be different columns")
        return ends + _named_ends(sheet)
    if columns.source is not None or columns.target is not None:
        raise InputError("give both source and target (--source, --target), or neither")
    ends = _named_ends(sheet)
    if ends or not needed:
        return ends
    if not sheet.header and sheet.width > 1:
        return [0, 1]
    raise InputError(
        "its rows are matched to the split by their two ids; name those columns with source= and "
        "target= (--source, --target). If it has labels and no ids, leave out the split, and "
        "give the count of non-edges instead (--non-edges)"
    )


def _named_ends(sheet: Sheet) -> list[int]:
    names = list(map(simplified, sheet.header))
    return [names.index(end) for ends in END_NAMES if set(ends) <= set(names) for end in ends]


def _score_columns(sheet: Sheet, taken: list[int], ends: list[int]) -> list[int]:
    """Every column that is meant to hold a method's scores."""
    names = dict(enumerate(sheet.names()))
    free = [c for c in names if names[c] and names[c] not in EXTRA_NAMES | _REMARKS]
    free = [c for c in (free if names else sheet.filled_columns()) if c not in taken + ends]
    named = [c for c in free if any(word in names.get(c, "") for word in SCORE_NAMES)]
    numeric = [c for c in free if c in named or any(map(is_number, sheet.values(c)))]
    for column in sorted(set(free) - set(numeric)):
        values = list(filter(None, sheet.values(column)))
        if all(map(_SPOILED.fullmatch, values)):
            content = (
                f"holds {values[0][:40]!r}, which is not a number" if values else "begins empty"
            )
            name = sheet.header[column] if names else column + 1
            raise InputError(f"column {name!r} {content}; correct it, or {_CHOOSE}")
    whole = [c for c in numeric if c not in named and all(map(str.isdigit, sheet.values(c)))]
    whole = [c for c in whole if names.get(c) not in COUNT_NAMES]
    if len(whole) > 1 and not ends:
        pair = whole[:2]
        is_pair = tuple(names[c] for c in pair) in PAIR_NAMES if names else whole == [0, 1]
        if not is_pair:
            listing = " and ".join(repr(sheet.header[c] if names else c + 1) for c in pair)
            raise InputError(f"the columns {listing} could hold node ids or scores; {_CHOOSE}")
        numeric, whole = [c for c in numeric if c not in pair], whole[2:]
    if len(numeric) == 1 or (numeric and (sheet.header or not whole)):
        return numeric
    if not free:
        raise InputError("it has no column of scores; add one for each method")
    raise InputError(f"it is not clear which columns hold scores; {_CHOOSE}")
