"""Edges out of tables, lists of neighbours and matrices."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge.io.ends import EdgeOptions, ask_for_ends, chosen_ends, find_ends, with_named_triples
from graphgauge.io.ids import Coded, Labels, as_labels, find_ids, number_ids, whole_ids
from graphgauge.io.layout import open_table
from graphgauge.io.names import (
    END_NAMES,
    SIDE_NAMES,
    TIME_NAMES,
    WEIGHT_NAMES,
    as_float,
    is_number,
    simplified,
)
from graphgauge.io.tables import ColumnTable, Table, TextTable
from graphgauge.io.times import Times, parse_dates

#: What networkx.write_edgelist puts after each edge, and the weight in it.
_ATTRIBUTES = rb"([ \t,])\{(?:[^\r\n]*'weight': (?:np\.\w+\()?([^,})]+))?[^\r\n]*"
_MISSING = {"nan", "na", "null", "none", "nat"}
_TOTALS = {"total", "totals", "grandtotal", "sum", "count"}
_EVENT_LAYOUTS = (("u", "i", "ts", "idx"), ("userid", "itemid", "timestamp", "statelabel"))
_LISTS = (
    "its rows differ in length; if each is a node and then all its neighbours, pass "
    "lists=True (--lists), with bipartite=True (--bipartite) for users and items"
)


class EdgeList(NamedTuple):
    """Pairs of node numbers, none merged or dropped, with what else their source knows."""

    pairs: Ints
    #: One size, or two for a bipartite network, or none if only the pairs tell.
    sizes: tuple[int, ...] = ()
    labels: tuple[Labels, ...] = ()
    directed: bool = False
    #: Whether each edge is listed both ways by the nature of the source.
    mirrored: bool = False
    times: NDArray[Any] | None = None
    #: How it was read.
    notes: tuple[str, ...] = ()
    #: Whether the ends are two columns, which might be two sides though nobody said so.
    maybe_sides: bool = False
    #: Each row's relation, if the edges are typed.
    relations: Coded | None = None
    #: Whether its form suggests one kind of node, as a header of source and target does.
    suggests_one_kind: bool = False
    #: Whether an id is surely the same node in both columns, as it is in networkx.
    numbered_together: bool = False

    @property
    def rows(self) -> Ints:
        """The pairs or, if they are typed, (head, relation, tail) rows."""
        if self.relations is None:
            return self.pairs
        return np.stack([self.pairs[:, 0], self.relations.codes, self.pairs[:, 1]], axis=1)

    def select(self, kept: Bools | slice) -> EdgeList:
        """Some of the rows, with all nodes and relations."""
        times, relations = self.times, self.relations
        return self._replace(
            pairs=self.pairs[kept],
            times=None if times is None else times[kept],
            relations=None if relations is None else Coded(relations.codes[kept], relations.values),
        )

    @classmethod
    def of(cls, sides: Sequence[Coded], *notes: str) -> EdgeList:
        """From both ends numbered together, or from each side numbered apart."""
        codes, labels = zip(*sides)
        pairs = codes[0] if len(sides) == 1 else np.stack([side.ravel() for side in codes]).T
        return cls(pairs, tuple(map(len, labels)), labels, notes=notes)


def edges_of_text(format: str, data: bytes, options: EdgeOptions) -> EdgeList:
    """The edges in the bytes of a text table or a Parquet file."""
    networkx = re.match(rb"[^\r\n{]*([ \t,])\{['}]", data) if format == "table" else None
    if networkx:
        # After a space, the parser passes over the attributes by itself.
        if options.threshold is not None or networkx[1] != b" ":
            data = re.sub(_ATTRIBUTES, b"" if options.threshold is None else rb"\1\2", data)
        options = replace(options, header=bool(options.header))
    chosen = options.source, options.target, options.time, options.weight, options.relation
    table = open_table(format, data, options, chosen)
    konect = re.match(rb"% *(bip|sym|asym)\b", data)
    if konect and options.source is None and options.target is None:
        options = replace(options, source=0, target=1)
    if konect and options.bipartite is None:
        options = replace(options, bipartite=konect[1] == b"bip")
    if not table.rows and options.part is None:
        raise InputError("it has a header but no rows of data")
    try:
        edges = edges_of_table(table, options, ragged=bool(konect))
    except InputError as cause:
        if table.header or len(set(map(len, table.rows))) < 2 or _LISTS in str(cause):
            raise
        raise InputError(f"{cause}. Or else: {_LISTS}") from None
    return edges._replace(numbered_together=bool(networkx))


def edges_of_table(table: Table, options: EdgeOptions, *, ragged: bool = False) -> EdgeList:
    """One edge for each row. Evidence of another layout raises any question not yet answered."""
    options = _with_event_layout(table, with_named_triples(table, options))
    chosen = chosen_ends(table, options.source, options.target)
    relation = [] if options.relation is None else [table.column(options.relation, "relation")]
    may_be_typed = options.keeps_relations and not relation
    clock, weight = _time_column(table, options), _weight_column(table, options, chosen)
    if not chosen and holds_lists(table):
        raise InputError(_LISTS)
    _ask_about_counts(table, options, None)
    claimed = clock if options.weight is None else clock + weight
    ends = chosen or find_ends(table, claimed + relation, options.part, may_be_typed=may_be_typed)
    if set(relation) & set(ends):
        raise InputError("relation must be another column than the two endpoints")
    if chosen and table.rows and min(map(len, table.rows)) > table.width:
        # R leaves the first column without a name, and others the last.
        if len(table.rows[0]) == table.width + 1 and isinstance(options.source, str):
            raise InputError("the header lacks one name; give source and target as positions")
        ragged = True

    edges, weights = _read_edges(table, options, ends, relation, clock, weight, ragged)
    _ask_about_counts(table, options, edges)
    if not chosen:
        _ask_about_total(edges)
        if table.header or options.header is None:
            # Words below a header with unusual names make it look like a row of edges.
            _ask_about_units(edges, 1 if table.header else 2)
        others = [c for c in range(ends[1] + 1, table.width) if c not in clock + weight]
        if others and not table.header and not relation:
            _ask_about_types(table, edges, others[0], may_be_typed)
    if weights is None or options.threshold is None:
        return edges
    return edges.select(weights > options.threshold)


def _read_edges(
    table: Table,
    options: EdgeOptions,
    ends: list[int],
    relation: list[int],
    clock: list[int],
    weight: list[int],
    ragged: bool,
) -> tuple[EdgeList, Floats | None]:
    """The edges in these columns, and their weights."""
    bipartite = options.bipartite
    names = tuple(simplified(table.name(end)) for end in ends)
    if bipartite is None and (names in SIDE_NAMES or names[::-1] in SIDE_NAMES):
        bipartite = True
    groups, numeric = [[end] for end in ends] if bipartite else [ends], weight + clock
    if relation:
        groups.append(relation)
    are_dates = any(not is_number(value) for column in clock for value in table.values(column))
    if are_dates:
        numeric = weight
    coded, numbers = table.read(groups, numeric, decimal=options.decimal, ragged=ragged)
    times = None
    if are_dates:
        times = _dates(table, clock[0], ragged)
    elif clock:
        times = _exact_times(table, clock[0], numbers.pop(), ragged)
    relations = None
    if relation:
        codes, ids = whole_ids(coded.pop())
        relations = Coded(codes[:, 0], ids)

    roles = {
        "the two sides" if bipartite else "the endpoints": ends,
        "the relation": relation,
        "the time": clock,
        f"the weight, to be above {options.threshold}": weight,
    }
    notes = table.how_read(roles)
    sides = [_checked_ids(table, side, notes) for side in coded]
    edges = EdgeList.of(sides, *notes)._replace(
        times=times,
        maybe_sides=bipartite is None and not relation,
        relations=relations,
        suggests_one_kind=names in END_NAMES or names[::-1] in END_NAMES,
    )
    return edges, numbers[0] if weight else None


def _time_column(table: Table, options: EdgeOptions) -> list[int]:
    if options.time is None or options.time is False:
        return []
    if options.time is not True:
        return [table.column(options.time, "time")]
    found = [column for column, name in enumerate(table.names()) if name in TIME_NAMES]
    if not table.header and table.width == 3 and _look_like_times(table.values(2)):
        found = [2]
    if len(found) != 1:
        raise InputError("no one column is named like a time; choose it with time= (--time)")
    return found


def _look_like_times(values: list[str]) -> bool:
    """As in SNAP's lists, and unlike a weight or a node: dates, Unix times, or rising numbers."""
    if not all(map(is_number, values)):
        return all(re.match(r"\d{4}[-/]\d\d", value) for value in values)
    numbers = list(map(as_float, values))
    return min(numbers) > 1e8 or (numbers == sorted(numbers) and numbers[0] < numbers[-1])


def _with_event_layout(table: Table, options: EdgeOptions) -> EdgeOptions:
    """The ends in DyGLib's and JODIE's files, whose labels are states and mark no negative."""
    names = table.names()
    if options.timed and options.source is None and options.target is None:
        for layout in _EVENT_LAYOUTS:
            if set(layout) <= set(names):
                return replace(
                    options, source=names.index(layout[0]), target=names.index(layout[1])
                )
    return options


def _dates(table: Table, column: int, ragged: bool) -> Times:
    if isinstance(table, ColumnTable) and (dates := table.array(column)).dtype.kind == "M":
        return dates
    return parse_dates(table.read([[column]], ragged=ragged)[0][0])


def _exact_times(table: Table, column: int, times: Floats, ragged: bool) -> Times:
    """Whole numbers as integers. Nanoseconds have more digits than a float holds."""
    if not len(times) or (times != np.floor(times)).any():
        return times
    if max(times.max(), -times.min()) < 2**53:
        return times.astype(np.int64)
    codes, values = table.read([[column]], ragged=ragged)[0][0]
    return times if values.dtype == object else values[codes[:, 0]]


def _weight_column(table: Table, options: EdgeOptions, ends: list[int]) -> list[int]:
    """The column that a threshold applies to. A table of two columns has none."""
    if options.weight is not None:
        return [table.column(options.weight, "weight")]
    if options.threshold is None or len(table.filled_columns()) <= 2:
        return []
    found = [column for column, name in enumerate(table.names()) if name in WEIGHT_NAMES]
    if not table.header and table.width == 3:
        found = [column for column in range(3) if column not in (ends or [0, 1])]
    if len(found) != 1:
        raise InputError("name the column that the threshold applies to with weight= (--weight)")
    return found


def _checked_ids(table: Table, coded: Coded, notes: list[str]) -> Coded:
    """Whole numbers if all ids are. Among numbers, a missing value is refused and text is noted."""
    coded = whole_ids(coded)
    names = coded.values.tolist() if coded.values.dtype == object else []
    # Numbers sort before words.
    if not any(map(is_number, names[:8])):
        return coded
    words = [name for name in names if not is_number(name)]
    is_padded = any(re.match(r"0\d", name) for name in names[:8])
    if words and not is_padded and all(simplified(word) in _MISSING for word in words):
        place = f"line {table.line_of(words[0])}: " if isinstance(table, TextTable) else ""
        raise InputError(
            f"{place}the node {words[0]!r} is a missing number; fill it or remove the row"
        )
    if 0 < 2 * len(words) < len(names):
        notes.append(f"Most ids are numbers, but {words[0][:40]!r} is a node too.")
    return coded


def _ask_about_counts(table: Table, options: EdgeOptions, edges: EdgeList | None) -> None:
    """Some files begin with the number of nodes, or of nodes and edges, much like an edge."""
    is_settled = table.header or options.header is not None or options.skip is not None
    if is_settled or not isinstance(table, TextTable) or not "".join(table.rows[0]).isdecimal():
        return
    first = table.rows[0]
    counts = len(first) == 1 < table.width
    if edges is not None and len(edges.pairs) > 3 and edges.labels[0].dtype != object:
        ids, sources = edges.labels[0], edges.pairs[:, 0]
        counts = str(len(sources) - 1) in first[1:3] and ids[sources[0]] >= ids[sources[1:].max()]
    if counts:
        line = table.line_of(first[0])
        raise InputError(
            f"line {line}: {' '.join(first)[:60]!r} could be an edge or the numbers of nodes and "
            f"edges; pass skip={line} (--skip {line}) to skip it, or header=False (--no-header)"
        )


def _ask_about_total(edges: EdgeList) -> None:
    """A spreadsheet's closing sum is not an edge."""
    if edges.labels[0].dtype == object and len(edges.pairs) > 1:
        node = edges.pairs[-1, 0]
        name = edges.labels[0][node]
        if simplified(name) in _TOTALS and not (edges.pairs[:-1] == node).any():
            raise _ask_about_row(f"its last row, {name!r}, could be a summary row")


def _ask_about_units(edges: EdgeList, rows: int) -> None:
    """A second line of the header, such as units, is no edge. It would be the last of ``rows``."""
    if len(edges.pairs) < 20 or any(side.dtype != object for side in edges.labels):
        return
    top, sides = edges.pairs[:rows], (edges.labels[0], edges.labels[-1])
    words = [side[node] for row in top for side, node in zip(sides, row)]
    if any(map(is_number, words)):
        return
    others_are_numbers = all(name in words or is_number(name) for side in sides for name in side)
    if others_are_numbers and not any((edges.pairs[rows:] == row).any() for row in top):
        raise _ask_about_row(
            f"the row of {words[-2][:40]!r} and {words[-1][:40]!r} has only numbers below it, and "
            "could be a row of units"
        )


def _ask_about_row(doubt: str) -> InputError:
    return InputError(
        f"{doubt}; remove it or, to keep it as an edge, name the endpoints with source= and "
        "target= (--source, --target)"
    )


def _ask_about_types(table: Table, edges: EdgeList, third: int, may_be_typed: bool) -> None:
    """In numbered triples the type has few values, and the third column holds nodes."""
    if len(edges.pairs) < 20 or not all(map(str.isdecimal, table.values(third))):
        return
    few, many = sorted((np.flatnonzero(np.bincount(end)) for end in edges.pairs.T), key=len)
    if 4 * len(few) > len(many):
        return
    values = table.read([[third]], ragged=True)[0][0].values
    shared = np.mean(find_ids(np.concatenate(edges.labels), values) >= 0)
    if 4 * len(few) <= len(values) and (len(few) < 10 or shared > 0.1):
        raise ask_for_ends(
            f"it has no header, and one of its first two columns has only {len(few):,} values, "
            "like a type of edge",
            may_be_typed=may_be_typed,
        )


def holds_lists(table: Table) -> bool:
    """Whether the first rows are whole numbers, of uneven lengths, each for another node."""
    lengths = set(map(len, table.rows))
    # Up to four columns could be an edge with a weight and a time.
    if len(lengths) < 2 or max(lengths) <= 4 or table.header:
        return False
    are_distinct = len(set(table.values(0))) == len(table.rows)
    return are_distinct and all(map(str.isdecimal, chain.from_iterable(table.rows)))


def edges_of_lists(data: bytes, options: EdgeOptions) -> EdgeList:
    """Lines of a node and then its neighbours, as networkx and LightGCN write them."""
    lines = data.decode().splitlines()
    separator = options.separator or ("," if b"," in data and b" " not in data else None)
    rows: list[list[str]] = []
    for number, line in enumerate(lines[options.skip :], 1 + (options.skip or 0)):
        row = line.split() if separator is None else [f.strip() for f in line.split(separator)]
        if any(row) and line.lstrip()[0] not in options.marks:
            rows.append(list(filter(None, row)))
            if "".join(rows[0]).isdecimal() and not "".join(row).isdecimal():
                raise InputError(f"line {number}: the first row has numbers, and this one has text")
    return edges_of_neighbors(rows, options)


def edges_of_neighbors(rows: Sequence[Sequence[object]], options: EdgeOptions) -> EdgeList:
    """Rows of a node and then its neighbours. A node with none is kept."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    ids, starts = as_labels(list(chain.from_iterable(rows))), np.cumsum(lengths) - lengths
    note = "Read each row as a node and then its neighbours."
    if options.bipartite:
        heads, partners = (whole_ids(number_ids(s)) for s in (ids[starts], np.delete(ids, starts)))
        sources = Coded(np.repeat(heads.codes, lengths - 1), heads.values)
        return EdgeList.of([sources, partners], note)
    codes, labels = whole_ids(number_ids(ids))
    pairs = np.stack([np.repeat(codes[starts], lengths - 1), np.delete(codes, starts)]).T
    return EdgeList.of([Coded(pairs, labels)], note)


def edges_of_matrix(matrix: Any, options: EdgeOptions) -> EdgeList:
    """The entries of a sparse or dense matrix that are not 0, or that lie above the threshold."""
    if len(matrix.shape) != 2:
        raise InputError(f"a matrix of edges must have two axes, not {len(matrix.shape)}")
    threshold = options.threshold
    if hasattr(matrix, "tocoo"):
        if threshold is not None and threshold < 0:
            raise InputError("threshold can't be negative for sparse matrices")
        # A threshold applies to the sum of repeated entries, which CSR holds.
        entries = (matrix if threshold is None else matrix.tocsr()).tocoo()
        ends, values = np.array([entries.row, entries.col], np.int64), entries.data
    else:
        ends = np.array(np.nonzero(matrix if threshold is None else ~(matrix <= threshold)))
        values = matrix[ends[0], ends[1]]
    if values.dtype.kind not in "biuf":
        raise InputError(f"a matrix of edges must hold real numbers, not {values.dtype}")
    if values.dtype.kind == "f" and np.isnan(values).any():
        row, column = ends[:, np.argmax(np.isnan(values))]
        raise InputError(
            f"the matrix has NaN at ({row}, {column}); store an edge as any other number"
        )
    kept = values != 0 if threshold is None else values > threshold
    if not kept.all():
        ends = np.compress(kept, ends, axis=1)
    rows, width = map(int, matrix.shape)
    sizes = (rows, width) if options.bipartite or rows != width else (rows,)
    return EdgeList(ends.T, sizes, mirrored=True)
