"""Recognise what the caller passed, and hand each run of similar items to its reader."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import groupby, islice
from typing import Any, Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._core import graphs as core
from graphgauge.graphs import arrays, geometric
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.labels import looks_discrete
from graphgauge.graphs.parts import Part, join, part_of
from graphgauge.graphs.usual import SCOUTED, with_usual_labels

#: Reads items of one form, which messages count from the given number.
Reader = Callable[[Sequence[Any], Options, int], Part]

# A data set's graphs are dropped as soon as this many are converted.
_HELD_AT_ONCE = 512
# The readers of arrays copy their items once more, so they take long lists in pieces.
_PIECE = 8192


def convert(items: Any, options: Options) -> Part:
    """One graph, a batch, or an iterable of any of these."""
    if isinstance(items, (str, bytes, os.PathLike)):
        raise _unknown("the input", items)
    if _reader_of_type(type(items)) is not None or _is_numeric_array(items):
        items = [items]
    elif isinstance(items, Mapping):
        keys = ", ".join(map(repr, islice(items, 6)))
        raise InputError(f"a dict is not a set of graphs; choose one of its values (keys: {keys})")
    elif not isinstance(items, Iterable) and not hasattr(items, "__getitem__"):
        raise _unknown("the input", items)
    elif hasattr(type(items), "index_select") and hasattr(type(items), "get"):
        at_once = geometric.from_dataset(items, options)
        if at_once is not None:
            return at_once
    joined: list[Part] = []
    parts, first = [], 0
    for reader, run in _runs(items):
        parts.append(chosen_labels(reader(run, options, first), options, first))
        first += parts[-1].size
        if len(parts) == _HELD_AT_ONCE:
            joined, parts = [*joined, join(parts)], []
    return join(joined + parts)


def chosen_labels(part: Part, options: Options, first: int = 0) -> Part:
    """``part`` without the labels that the caller declined. Those asked for must be there."""
    choices = options.node_labels, options.edge_labels
    for kind, choice, present in zip(("node", "edge"), choices, part.label_kinds):
        if choice and not present and part.size:
            raise InputError(f"{kind}_labels is {choice!r}, but graph {first} has no {kind} labels")
    return part.keep_labels(choices[0] is not False, choices[1] is not False)


def _runs(items: Any) -> Iterator[tuple[Reader, Sequence[Any]]]:
    remaining = iter(items)
    # A generator may go on to change the graph or buffer that it has just given.
    held = _HELD_AT_ONCE if isinstance(items, Sized) else 1
    chunks = iter(lambda: list(islice(remaining, held)), [])
    for chunk in [items] if isinstance(items, (list, tuple)) else chunks:
        for kind, same_type in groupby(chunk, type):
            of_type = _reader_of_type(kind)
            similar = list(same_type)
            groups = [(of_type, similar)] if of_type else groupby(similar, _reader_of_item)
            for reader, group in groups:
                run = list(group)
                step = len(run) if reader is _from_networkx else _PIECE
                yield from ((reader, run[at : at + step]) for at in range(0, len(run), step))


def _reader_of_type(kind: type) -> Reader | None:
    """The reader of a type that says what it is. No library is imported to find out."""
    if hasattr(kind, "is_multigraph"):
        return _from_networkx
    if hasattr(kind, "with_arrays"):
        return _from_sets
    if hasattr(kind, "to_graphs"):
        return _from_molecules
    if hasattr(kind, "tocsr"):
        return arrays.from_sparse
    if hasattr(kind, "edge_index") and hasattr(kind, "num_nodes"):
        return (
            _each(geometric.from_data_batch) if hasattr(kind, "num_graphs") else geometric.from_data
        )
    return None


def _is_numeric_array(value: Any) -> bool:
    return hasattr(value, "ndim") and getattr(getattr(value, "dtype", None), "kind", "") != "O"


def _reader_of_item(item: Any) -> Reader:
    dimensions = getattr(item, "ndim", None)
    if dimensions is not None:
        return _from_stacks if dimensions > 2 else arrays.from_dense
    if not isinstance(item, (list, tuple)):
        return _refuse
    is_pair = len(item) == 2 and _depth(item[1]) == 2
    return arrays.from_pairs if is_pair else arrays.from_dense


def _depth(value: Any) -> int:
    if isinstance(value, (list, tuple)):
        return 2 if value and isinstance(value[0], (list, tuple, np.ndarray)) else 1
    return int(getattr(value, "ndim", 0))


def _each(read: Callable[[Any, Options, int], Part]) -> Reader:
    """The reader of items that are whole batches."""

    def read_all(batches: Sequence[Any], options: Options, first: int) -> Part:
        parts = []
        for batch in batches:
            parts.append(chosen_labels(read(batch, options, first), options, first))
            first += parts[-1].size
        return join(parts)

    return read_all


_from_sets = _each(lambda graphs, options, first: graphs._part)
_from_molecules = _each(lambda found, options, first: found.to_graphs()._part)
_from_stacks = _each(lambda stack, *rest: arrays.from_padded(stack, None, None, *rest))


def _from_networkx(graphs: Sequence[Any], options: Options, first: int) -> Part:
    def read(own: Options) -> Part:
        keys = own.attributes("label", "label")
        built = core.from_networkx(graphs, *keys, own.codes, bool(own.symmetrize), first)
        return part_of(built, own.codes.names)._replace(unread=own.unread(*_discrete(graphs)))

    return options.with_ids(with_usual_labels(read, options), map(_nodes, graphs))


def _nodes(graph: Any) -> Iterable[object]:
    """In the order in which the core numbers them."""
    adjacency: Iterable[object] = vars(graph).get("_adj", vars(graph).get("adj"))
    return graph.adj if adjacency is None else adjacency


def _discrete(graphs: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The attributes of a node and of an edge that look like labels, in the first graphs."""
    of_node: Mapping[Any, Any] = {}
    of_edge: Mapping[Any, Any] = {}
    for graph in graphs[:SCOUTED]:
        # Graphs that networkx 1 pickled have these names without the underscore.
        nodes, adjacency = (vars(graph).get(f"_{n}", vars(graph).get(n)) for n in ("node", "adj"))
        for attributes in islice((nodes or {}).values(), 1):
            of_node = {k: v for k, v in attributes.items() if not _repeats_ids(nodes, k)}
        neighbors = next(filter(None, (adjacency or {}).values()), None)
        if neighbors is not None:
            of_edge = next(iter(neighbors.values()))
            if graph.is_multigraph():
                of_edge = next(iter(of_edge.values()), {})
            break
    node_names, edge_names = (
        [str(name) for name, value in each.items() if name != "weight" and looks_discrete(value)]
        for each in (of_node, of_edge)
    )
    return node_names, edge_names


def _repeats_ids(nodes: Any, name: object) -> bool:
    """GML and GEXF give each node its own id as a label."""
    values = ((node, attributes.get(name)) for node, attributes in nodes.items())
    return all(type(value) is str and value == str(node) for node, value in values)


def _refuse(items: Sequence[Any], options: Options, first: int) -> Part:
    raise _unknown(f"graph {first}", items[0])


def _unknown(name: str, value: Any) -> InputError:
    return InputError(
        f"{name} is of the type {type(value).__name__}; graphs must be networkx graphs, dense or "
        "SciPy matrices, tensors, [X, E] pairs, or PyG Data or Batch objects"
    )
