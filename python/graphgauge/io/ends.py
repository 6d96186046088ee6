"""Which columns of a table hold the ends of its edges, and the doubts that lead to a question."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from graphgauge._base.errors import InputError, finite
from graphgauge.io.layout import Layout
from graphgauge.io.names import (
    END_NAMES,
    LABEL_NAMES,
    OTHER_NAMES,
    RELATION_NAMES,
    TRIPLE_NAMES,
    WEIGHT_NAMES,
    as_float,
    is_number,
    simplified,
    truth,
)
from graphgauge.io.tables import SAMPLE_ROWS, Column, Table

_FLAGS = {"0", "1", "0.0", "1.0"}


@dataclass(frozen=True)
class EdgeOptions(Layout):
    """What the user says about a list of edges; `read_network` describes each."""

    source: Column | None = None
    target: Column | None = None
    time: Column | bool | None = None
    weight: Column | None = None
    threshold: float | None = None
    bipartite: bool | None = None
    lists: bool | None = None
    relation: Column | None = None
    #: The part of a split that the file holds, if it is one.
    part: str | None = None
    #: Whether the caller keeps relations. If not, a column of them is asked about.
    keeps_relations: bool = False
    #: Whether the caller has counted or listed the nodes, which settles what an array's rows are.
    knows_nodes: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None:
            finite("threshold", self.threshold)
        elif self.weight is not None:
            raise InputError("weight needs a threshold (--threshold) above which a row is an edge")

    @property
    def timed(self) -> bool:
        return self.time is not None and self.time is not False


def ask_for_ends(*causes: str, may_be_typed: bool = False) -> InputError:
    typed = ""
    if may_be_typed:
        typed = "name a column of edge types, as relation=1 (--relation 2) does the second, or "
    return InputError(
        f"{'; and '.join(causes)}; {typed}choose the endpoints with source= and target= (--source, "
        "--target), and the other columns are ignored"
    )


def with_named_triples(table: Table, options: EdgeOptions) -> EdgeOptions:
    """``options`` with the relation that a header such as head,relation,tail names."""
    is_open = (options.source, options.target, options.relation) == (None, None, None)
    columns = named_triples(table)
    if columns and is_open and options.keeps_relations:
        return replace(options, relation=columns[1])
    return options


def named_triples(table: Table) -> list[int]:
    """The columns of the head, the relation and the tail, if the header names all three."""
    names = table.names()
    for triple in TRIPLE_NAMES:
        if all(names.count(name) == 1 for name in triple):
            return list(map(names.index, triple))
    return []


def chosen_ends(table: Table, source: Column | None, target: Column | None) -> list[int]:
    """The two columns that the user chose, or none."""
    if source is None and target is None:
        return []
    if source is None or target is None:
        raise InputError("give both source and target (--source, --target), or neither")
    ends = [table.column(source, "source"), table.column(target, "target")]
    if ends[0] == ends[1]:
        raise InputError("source and target must be different columns")
    return ends


def named_ends(table: Table) -> list[int]:
    """Each pair of columns with usual names of a source and a target, the likeliest first."""
    names = table.names()
    found = [ends for ends in END_NAMES if names.count(ends[0]) == names.count(ends[1]) == 1]
    return [names.index(end) for ends in found for end in ends]


def find_ends(
    table: Table, claimed: Collection[int], part: str | None, *, may_be_typed: bool = False
) -> list[int]:
    """The ends by the rules, if nothing speaks against them. Options name those ``claimed``."""
    may_be_typed = may_be_typed and table.width > 2
    if table.header:
        ends = named_triples(table)[::2] or named_ends(table)[:2] or _unexplained(table, claimed)
        if len(ends) != 2:
            raise ask_for_ends(f"its columns are {table.listing()}", may_be_typed=may_be_typed)
        others = [c for c in range(table.width) if c not in ends and c not in claimed]
        doubts = list(_doubts_of_names(table, others))
    else:
        filled = [0, 1] if table.width == 2 else table.filled_columns()
        free = [column for column in filled if column not in claimed]
        if len(free) < 2:
            raise InputError(
                "an edge needs two columns, but there is one; name what separates them, as in "
                "delimiter='::' (--delimiter)"
            )
        ends, others = free[:2], free[2:]
        doubts = list(_doubts_of_values(table, free)) if others else []
    if re.fullmatch(r"[(\[][^)\]]*", table.values(ends[0])[0] if table.rows else ""):
        raise InputError(
            "its rows hold tuples, as in (0, 1); write each edge as two ids without brackets, or "
            "put quotes around each id"
        )
    doubts += _doubts_of_labels(table, others[:6] if not table.header else others, part)
    if part is not None and _like_ids(table, others) >= (1 if part.endswith("_neg") else 2):
        doubts.append("a row could hold more than one pair, and each needs a row of its own")
    if doubts:
        raise ask_for_ends(*doubts, may_be_typed=may_be_typed)
    return ends


def _unexplained(table: Table, claimed: Collection[int]) -> list[int]:
    """The columns that are no index and, if there are more than two, have no other usual name."""
    names = table.names()
    named = [
        c for c, name in enumerate(table.header) if names[c] or (name and not simplified(name))
    ]
    free = [column for column in named if column not in claimed]
    return free if len(named) == 2 else [c for c in free if names[c] not in OTHER_NAMES]


def _doubts_of_names(table: Table, others: list[int]) -> Iterator[str]:
    if table.rows and min(map(len, table.rows)) > table.width:
        yield f"its header has {table.width} names, above rows of {len(table.rows[0])} columns"
    for column, name in enumerate(table.names()):
        if (
            table.width == 2
            and name in WEIGHT_NAMES
            and any(map(_is_fraction, table.values(column)))
        ):
            yield f"its column {table.name(column)!r} holds fractions, and seems to be no endpoint"
        if column in others and name in RELATION_NAMES:
            yield f"its column {table.name(column)!r} gives each edge a type, which would be lost"


def _doubts_of_values(table: Table, free: list[int]) -> Iterator[str]:
    """Signs that the first two of three or more columns are not the ends."""
    first, second, third = map(table.values, free[:3])
    if len(free) > 6 or all(set(table.values(column)) <= _FLAGS for column in free):
        yield f"it has {len(free)} columns and no header, like a matrix or an edge index"
    elif not all(is_number(value) or value[:1].isdigit() or not value for value in third):
        yield "it has no header, and text in its third column"
    elif any(map(_is_fraction, first + second)):
        yield "it has no header, and fractions in its first two columns"
    elif all(map(_is_whole, third)):
        if all(map(is_number, first)) != all(map(is_number, second)):
            yield "it has no header, and one of its first two columns could be a type of edge"
        lowest = 1 if len(first) == SAMPLE_ROWS and first[0] == "1" else 0
        if len(first) > 2 and first == list(map(str, range(lowest, lowest + len(first)))):
            yield "its first column counts the rows, like the index of a frame"


def _doubts_of_labels(table: Table, others: list[int], part: str | None) -> Iterator[str]:
    """Negatives that sit in the same file as the edges would be taken for edges, or the reverse."""
    are_edges, names = not (part or "").endswith("_neg"), table.names()
    for column in others:
        labels: Collection[object] = set(table.values(column)) - {""}
        if names:
            suspect = names[column] in LABEL_NAMES and None not in map(truth, labels)
        else:
            suspect = _FLAGS.issuperset(labels)
        if not labels or not suspect:
            continue
        with suppress(InputError):  # a column with gaps is judged by its first rows
            labels = table.read([[column]], ragged=True)[0][0].values.tolist()
        truths = set(map(truth, labels))
        if truths == {True, False} or (part and names and len(truths) > 1):
            yield (
                f"{table.listing([column])} mixes labels such as 0 and 1, and could mark negatives "
                "(to leave those out, name it with weight= and pass threshold=0)"
            )
        elif names and truths == {not are_edges}:
            kind = "edges" if are_edges else "negatives"
            yield f"{table.listing([column])} says that the rows are not {kind}"


def _like_ids(table: Table, others: list[int]) -> int:
    """How many of these columns could hold nodes, as some tools list many negatives in a row."""
    names = table.names()
    columns = [table.values(c) for c in others if not names or names[c] not in {"", *OTHER_NAMES}]
    return sum(all(v) and not any(map(_is_fraction, v)) and not set(v) <= _FLAGS for v in columns)


def _is_whole(text: str) -> bool:
    return is_number(text) and as_float(text).is_integer()


def _is_fraction(text: str) -> bool:
    return is_number(text) and not _is_whole(text)
