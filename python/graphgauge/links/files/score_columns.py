"""The columns of a file of pairs: their ends, labels, runs, parts and scores."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from graphgauge._base.errors import InputError, several
from graphgauge._base.types import Bools, Floats, Ints, PathLike
from graphgauge.io.ends import chosen_ends, named_ends
from graphgauge.io.files import open_file, reading
from graphgauge.io.ids import Coded, number_ids
from graphgauge.io.layout import Layout, open_table
from graphgauge.io.names import (
    COUNT_NAMES,
    EXTRA_NAMES,
    LABEL_NAMES,
    PAIR_NAMES,
    SCORE_NAMES,
    TIME_NAMES,
    is_number,
    simplified,
    truth,
)
from graphgauge.io.tables import Column, Frame, Table, frame_table, is_frame
from graphgauge.io.times import Times, as_times
from graphgauge.links.arrays import Scores
from graphgauge.links.splits.folders import PART_WORDS

_RUN_NAMES = ("seed", "fold", "run")
#: A long table has one column of scores, and one of these says whose they are.
_METHOD_NAMES = ("model", "method", "predictor", "algorithm")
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
class Columns(Layout):
    """The options of `read_scores` that say what a file holds where."""

    label: Column | None = None
    scores: Column | Sequence[Column] | None = None
    group: Column | None = None
    run: Column | Sequence[Column] | None = None
    source: Column | None = None
    target: Column | None = None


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
    scores: dict[str, Scores]
    #: How the file was read.
    notes: list[str]
    times: Coded | None = None

    def runs(self) -> list[Ints]:
        """The rows of each run, in the order of the runs' names."""
        codes = np.zeros(self.size, np.int64)
        for column in self.run_columns.values():
            codes = number_ids(codes * len(column.values) + column.codes)[0]
        return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])

    def run_name(self, rows: Ints) -> str:
        return ", ".join(f"{n} {c.values[c.codes[rows[0]]]}" for n, c in self.run_columns.items())

    def pairs(self, rows: Ints) -> Ints:
        """The codes of both ends in ``rows``."""
        return np.stack([end.codes[rows] for end in self.ends], axis=1)

    def times_of(self, rows: Ints) -> Times | None:
        if self.times is None:
            return None
        times: Times = as_times(self.times.values, len(self.times.values))[self.times.codes[rows]]
        return times

    def of_part(self, rows: Ints, part: str) -> Ints:
        """Those of ``rows`` that the file marks as ``part``."""
        if self.parts is None:
            return rows[:0]
        marked: Bools = (self.parts.values == part)[self.parts.codes[rows]]
        return rows[marked]

    def by_method(self, methods: Coded) -> PairRows:
        """The same scores with a column for each method, from a row for each pair and method."""
        if not self.ends and len(methods.values) > 1:
            raise InputError(
                "it lists one method after another, so their rows must be matched by the pairs' "
                "ids; name those columns with source= and target= (--source, --target)"
            )
        described = [
            *self.ends,
            *self.run_columns.values(),
            *filter(None, [self.parts, self.times]),
        ]
        keys: list[Ints | Bools] = [column.codes for column in described]
        keys += [key for key in (self.is_edge, self.groups) if key is not None]
        order = np.lexsort(keys)
        firsts = np.unique(methods.codes, return_index=True)[1]
        rows = {
            str(methods.values[code]): order[methods.codes[order] == code]
            for code in methods.codes[np.sort(firsts)]
        }
        first_name, first = next(iter(rows.items()))
        for name, own in rows.items():
            if not all(np.array_equal(key[own], key[first]) for key in keys):
                raise InputError(
                    f"the methods {first_name!r} and {name!r} have scores for different pairs or "
                    "runs; score the same ones with each, or give each method a file of its own"
                )
        as_listed = np.argsort(first)
        kept = first[as_listed]

        def of_kept(column: Coded) -> Coded:
            return Coded(column.codes[kept], column.values)

        return PairRows(
            len(kept),
            list(map(of_kept, self.ends)),
            None if self.is_edge is None else self.is_edge[kept],
            None if self.groups is None else self.groups[kept],
            {name: of_kept(column) for name, column in self.run_columns.items()},
            None if self.parts is None else of_kept(self.parts),
            {
                name if len(self.scores) == 1 else f"{name} {column}": values[own[as_listed]]
                for name, own in rows.items()
                for column, values in self.scores.items()
            },
            self.notes,
            None if self.times is None else of_kept(self.times),
        )


def read_pair_rows(
    path: PathLike | Frame,
    columns: Columns,
    *,
    by_ids: bool,
    scored: bool = True,
    timed: bool = False,
) -> PairRows:
    """Read a file that needs ids if it is joined ``by_ids``, and labels if it is not."""
    table = _open(path, columns)
    scores = [table.column(column, "scores") for column in several(columns.scores)]
    groups = [] if columns.group is None else [table.column(columns.group, "group")]
    runs = [table.column(column, "run") for column in several(columns.run)]
    labels = [] if columns.label is None else [table.column(columns.label, "label")]
    ends = _end_columns(table, columns, by_ids)
    chosen = scores + groups + runs + labels + ends
    parts = [c for c in _named(table, _PART_NAMES, chosen) if _part_of(table.values(c)[0])][:1]
    runs += _named(table, _RUN_NAMES + _PART_NAMES, chosen + parts)
    methods = [c for c in _named(table, _METHOD_NAMES, scores + ends) if _is_text(table, c)][:1]
    runs = [column for column in runs if column not in methods]
    clock = _named(table, TIME_NAMES, chosen)[:1] if timed else []
    taken = chosen + runs + parts + methods + clock
    if not labels:
        labels = _named(table, LABEL_NAMES, taken)[:1] if by_ids else [_label_column(table, taken)]
    if scored and not scores:
        scores = _score_columns(table, taken + labels, ends)
    names = [table.name(column) for column in scores]
    if len(set(names)) < len(names):
        raise InputError(f"two score columns have the same name: {table.listing()}")

    words = [[column] for column in dict.fromkeys(labels + groups + runs + parts + methods + clock)]
    if ends:
        words.append(ends[:2])
    coded, values = table.read(words, scores, decimal=columns.decimal)
    found = {
        column: Coded(codes[:, place], distinct)
        for together, (codes, distinct) in zip(words, coded)
        for place, column in enumerate(together)
    }
    is_edge = None
    if labels:
        is_edge = _truths(found[labels[0]].values.tolist())[found[labels[0]].codes]
    roles = {
        "the endpoints": ends[:2],
        "the labels": labels,
        "the groups": groups,
        "the runs": runs,
    }
    roles |= {"the parts": parts, "the methods": methods, "the time": clock, "the scores": scores}
    rows = PairRows(
        len(coded[0][0]),
        [found[column] for column in ends[:2]],
        is_edge,
        found[groups[0]].codes if groups else None,
        {table.name(column): found[column] for column in runs},
        _parts(found[parts[0]]) if parts else None,
        {name: _unrounded(table, c, own) for name, c, own in zip(names, scores, values)},
        table.how_read(roles),
        found[clock[0]] if clock else None,
    )
    return rows.by_method(found[methods[0]]) if methods and scored else rows


def _open(source: PathLike | Frame, columns: Columns) -> Table:
    if is_frame(source):
        table: Table = frame_table(source)
    else:
        chosen = [columns.label, columns.group, columns.source, columns.target]
        chosen += several(columns.scores) + several(columns.run)
        with reading(source):
            table = open_table(*open_file(source, columns.encoding), columns, chosen)
    if not table.rows:
        raise InputError("it has a header but no rows of data")
    return table


def _unrounded(table: Table, column: int, values: Floats) -> Scores:
    """The column as integers, if floats would round some of them."""
    large = values[abs(values) >= 2**53]
    if np.isinf(large).all():
        return values
    codes, texts = table.read([[column]], text=True)[0][0]
    whole = [int(text) for text in texts.tolist() if re.fullmatch(r"[-+]?\d{1,20}", text)]
    if all(float(number) == number for number in whole):
        return values
    dtype = np.iinfo(np.uint64 if max(whole) >= 2**63 else np.int64)
    if len(whole) < len(texts) or min(whole) < dtype.min or max(whole) > dtype.max:
        if len(set(map(float, whole))) == len(set(whole)):
            return values
        raise InputError(
            f"{table.listing([column])} has whole numbers that a float would tie, so it must hold "
            "nothing but 64-bit integers"
        )
    exact: Scores = np.array(whole, dtype.dtype)[codes[:, 0]]
    return exact


def _is_text(table: Table, column: int) -> bool:
    """A column of numbers that is named ``model`` holds that model's scores."""
    return not any(is_number(value) or _SPOILED.fullmatch(value) for value in table.values(column))


def _part_of(word: object) -> str | None:
    return PART_WORDS.get(simplified(str(word)))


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


def _named(table: Table, names: Collection[str], taken: Collection[int] = ()) -> list[int]:
    return [c for c, name in enumerate(table.names()) if name in names and c not in taken]


def _label_column(table: Table, taken: list[int]) -> int:
    found = _named(table, LABEL_NAMES, taken)
    if not found:
        free = [c for c in table.filled_columns() if c not in taken]
        found = [c for c in free if all(truth(value) is not None for value in table.values(c))]
        names = table.names()
        found = [c for c in found if not names or (names[c] and names[c] not in SCORE_NAMES)]
    if len(found) != 1:
        raise InputError(
            f"{'several columns' if found else 'no column'} could hold the true labels, 1 or 0; "
            "choose one with label= (--label), or name the split that was scored (--split)"
        )
    return found[0]


def _end_columns(table: Table, columns: Columns, needed: bool) -> list[int]:
    """The source and the target, and then any other columns that are named like them."""
    ends = chosen_ends(table, columns.source, columns.target) + named_ends(table)
    if ends or not needed:
        return ends
    if not table.header and table.width > 1:
        return [0, 1]
    raise InputError(
        "its rows are matched to the split by their two ids; name those columns with source= and "
        "target= (--source, --target). If it has labels and no ids, leave out the split, and "
        "give the count of non-edges instead (--non-edges)"
    )


def _score_columns(table: Table, taken: list[int], ends: list[int]) -> list[int]:
    """Every column that is meant to hold a method's scores."""
    names = dict(enumerate(table.names()))
    free = [c for c in names if names[c] and names[c] not in EXTRA_NAMES | _REMARKS]
    free = [c for c in (free if names else table.filled_columns()) if c not in taken + ends]
    named = [c for c in free if any(word in names.get(c, "") for word in SCORE_NAMES)]
    numeric = [c for c in free if c in named or any(map(is_number, table.values(c)))]
    for column in sorted(set(free) - set(numeric)):
        values = list(filter(None, table.values(column)))
        if all(map(_SPOILED.fullmatch, values)):
            content = (
                f"holds {values[0][:40]!r}, which is not a number" if values else "begins empty"
            )
            raise InputError(f"{table.listing([column])} {content}; correct it, or {_CHOOSE}")
    whole = [c for c in numeric if c not in named and all(map(str.isdigit, table.values(c)))]
    whole = [c for c in whole if names.get(c) not in COUNT_NAMES]
    if len(whole) > 1 and not ends:
        pair = whole[:2]
        is_pair = tuple(names[c] for c in pair) in PAIR_NAMES if names else whole == [0, 1]
        if not is_pair:
            listing = " and ".join(repr(table.header[c] if names else c + 1) for c in pair)
            raise InputError(f"the columns {listing} could hold node ids or scores; {_CHOOSE}")
        numeric, whole = [c for c in numeric if c not in pair], whole[2:]
    if len(numeric) == 1 or (numeric and (table.header or not whole)):
        return numeric
    if not free:
        raise InputError("it has no column of scores; add one for each method")
    raise InputError(f"it is not clear which columns hold scores; {_CHOOSE}")
