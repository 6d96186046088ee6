"""Edges out of files, frames, arrays, networkx graphs and SciPy matrices."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Ints, PathLike
from graphgauge.graphs import files, graphml
from graphgauge.graphs.arrays import Options, as_array, as_indices
from graphgauge.graphs.parts import Part
from graphgauge.io.edges import EdgeList, edges_of_matrix, edges_of_table
from graphgauge.io.ends import EdgeOptions, find_ends, named_triples
from graphgauge.io.files import path_and_split, reading
from graphgauge.io.ids import Coded, Labels, as_labels, find_ids, number_ids, whole_ids
from graphgauge.io.stubs import Data, settled
from graphgauge.io.tables import Column, Frame, frame_table, is_frame
from graphgauge.links.arrays import as_pairs, check_pair_shape, pairs_of
from graphgauge.links.networks.questions import ask_about_array, ask_about_sides

#: A path, a frame, pairs, a networkx graph or a SciPy matrix.
EdgeSource = Union[PathLike, Frame, ArrayLike, Iterable[object], EdgeList]

MOST_RELATIONS = 10_000_000


def list_edges(edges: EdgeSource, options: EdgeOptions) -> EdgeList:
    if isinstance(edges, EdgeList):
        return edges
    if isinstance(edges, (str, os.PathLike)):
        return from_file(edges, options)
    if is_frame(edges):
        return ask_about_sides(edges_of_table(frame_table(edges), options))
    is_graph = hasattr(edges, "adjacency") or hasattr(edges, "tocoo")
    if options.relation is not None and not is_graph:
        _refuse_columns(replace(options, relation=None), "only a frame or a file has")
        ends, relations = split_triples(edges, "edges", options.relation)
        listed = list_edges(ends, replace(options, relation=None, knows_nodes=True))
        return listed._replace(relations=number_relations(relations, are_ids=False))
    _refuse_columns(options, "only a frame or a file has")
    if hasattr(edges, "adjacency") and hasattr(edges, "is_directed"):
        return _from_networkx(edges, bool(options.bipartite))
    if hasattr(edges, "tocoo"):
        return edges_of_matrix(edges, options)
    if options.keeps_relations and has_three_columns(edges):
        raise InputError(
            "edges has three columns, and not pairs with two nodes in each; pass relation=1 for "
            "(head, relation, tail), leave out a weight or a time, or transpose an edge index"
        )
    array = as_id_pairs(edges)
    if array.dtype.kind in "OUS":
        listed = from_ids(array, bool(options.bipartite))
    else:
        listed = EdgeList(as_pairs(array, "edges"))
    is_open = options.bipartite is None and not options.knows_nodes
    return ask_about_array(listed) if is_open else listed


def from_file(path: PathLike, options: EdgeOptions) -> EdgeList:
    """The one network in a file of any format that `read_graphs` opens."""
    with reading(path):
        name, split = path_and_split(path, None)
        if os.path.isdir(name):
            _refuse_columns(options, "a folder has no")
            return _of_one_graph(files.read_path(name, split, Options(False, False), options))
        format, contents = files.contents_of(name, split, options)
        if format in ("lists", "Matrix Market") or not isinstance(contents, EdgeList):
            _refuse_columns(options, f"the {format} format has no")
        edges = _of_contents(format, contents, options)
        return ask_about_sides(edges._replace(notes=edges.notes or (f"Read the {format} format.",)))


def _of_contents(format: str, contents: Any, options: EdgeOptions) -> EdgeList:
    if isinstance(contents, list) and len(contents) == 1:
        contents = settled(contents[0])
    if isinstance(contents, EdgeList):
        return contents
    is_dense = isinstance(contents, np.ndarray) and contents.ndim == 2
    if is_dense and len(contents) != contents.shape[1] and not options.bipartite:
        raise InputError(
            f"its array of the shape {contents.shape} could be a biadjacency matrix, or rows of "
            "edges; pass bipartite=True (--bipartite), or source= and target= (--source, --target)"
        )
    if is_dense or hasattr(contents, "tocoo"):
        return edges_of_matrix(contents, options)
    if options.threshold is not None:
        raise InputError("threshold needs a matrix or an edge list, and this is neither")
    if options.bipartite and not hasattr(contents, "adjacency"):
        raise InputError(f"no sides are read from the {format} format; leave out bipartite")
    if format == "GraphML":
        return _with_whole_ids(graphml.read_edge_list(contents))
    if hasattr(contents, "adjacency"):
        return _with_whole_ids(_from_networkx(contents, bool(options.bipartite)))
    if type(contents) is Data:
        pairs = as_pairs(pairs_of(contents.edge_index), "edge_index")
        return EdgeList(pairs, (contents.num_nodes,), mirrored=True)
    return _of_one_graph(files.as_part(format, contents, Options(False, False)))


def _refuse_columns(options: EdgeOptions, reason: str) -> None:
    chosen = options.source, options.target, options.relation, options.weight
    if options.timed or any(column is not None for column in chosen):
        raise InputError(
            f"{reason} columns to choose with source, target, relation, time or weight"
        )


def _of_one_graph(part: Part) -> EdgeList:
    if part.size != 1:
        raise InputError(f"it holds {part.size:,} graphs, and a network is one; use read_graphs")
    _, arc_starts, neighbors, *_ = part.arrays
    nodes = np.arange(len(arc_starts) - 1)
    pairs = np.stack([np.repeat(nodes, np.diff(arc_starts)), neighbors]).T
    return EdgeList(pairs, (len(nodes),), mirrored=True, notes=part.notes)


def _with_whole_ids(edges: EdgeList) -> EdgeList:
    """Ids such as "7" as numbers, as they would be in an edge list."""
    sides = [whole_ids(Coded(np.arange(len(side)), side)) for side in edges.labels]
    if tuple(len(side.values) for side in sides) != edges.sizes:
        return edges
    pairs = np.stack([sides[-end].codes[edges.pairs[:, end]] for end in (0, 1)]).T
    return edges._replace(pairs=pairs, labels=tuple(side.values for side in sides))


def ids_as_numbers(edges: EdgeList) -> EdgeList:
    """Ids that are whole numbers as the numbers of their nodes."""
    if any(side.dtype == object for side in edges.labels):
        return edges
    pairs = np.stack([edges.labels[-end][edges.pairs[:, end]] for end in (0, 1)]).T
    relations = edges.relations
    if relations is not None and relations.values.dtype != object:
        relations = number_relations(relations.values[relations.codes], are_ids=False)
    return edges._replace(pairs=pairs, sizes=(), labels=(), relations=relations)


def rows_of_frame(value: Any) -> Any:
    """A frame's ends, with any relation between them, as an array; anything else as it is."""
    if not is_frame(value):
        return value
    table = frame_table(value)
    try:
        columns = named_triples(table) or find_ends(table, (), None)
    except InputError as cause:
        raise InputError(
            f"{cause}. Where those are no options, keep only columns named source and target, or "
            "head, relation and tail"
        ) from None
    return np.stack(list(map(table.array, columns)), axis=1)


def as_id_pairs(edges: Any, name: str = "edges") -> NDArray[Any]:
    """An (m, 2) array of numbers, or of whatever else the ids are."""
    if isinstance(edges, (str, bytes, os.PathLike)):
        raise InputError(f"{name} must be pairs of nodes; read a file with links.read_network")
    edges = rows_of_frame(edges)
    if hasattr(edges, "__array__") or not hasattr(edges, "__iter__"):
        return check_pair_shape(as_array(edges, name), name)
    rows = edges if isinstance(edges, list) else list(edges)
    try:
        lengths = set(map(len, rows))
    except TypeError:
        lengths = {1}
    if lengths - {2} or (rows and isinstance(rows[0], (str, bytes))):
        raise InputError(f"{name} must be a list of pairs, with two nodes in each")
    # NumPy alone would turn the ids 7 and "7" into the same text.
    ids = as_labels(list(chain.from_iterable(rows)))
    if ids.dtype == object and set(map(type, ids)) <= {int, float} and float in map(type, ids):
        ids = ids.astype(float)
    return ids.reshape(-1, 2)


def has_three_columns(rows: Any) -> bool:
    """Whether an array, or a list by its first row, has three values in each row."""
    if isinstance(rows, (list, tuple)):
        return (
            len(rows) > 0 and isinstance(rows[0], (list, tuple, np.ndarray)) and len(rows[0]) == 3
        )
    return tuple(getattr(rows, "shape", ()))[1:] == (3,)


def split_triples(rows: Any, name: str, column: Column = 1) -> tuple[NDArray[Any], NDArray[Any]]:
    """The (m, 2) ends of rows that have their relation in ``column``, and those relations."""
    column = check_int("in an array, the position of the relation", column, 0, 2)
    rows = rows_of_frame(rows)
    if isinstance(rows, Iterable) and not hasattr(rows, "__array__"):
        rows = np.array(list(rows), object)
    array = as_array(rows, name)
    if array.size and array.shape[1:] != (3,):
        raise InputError(f"{name} must have a head, a relation and a tail in each row")
    array = array.reshape(-1, 3)
    ends, relations = np.delete(array, column, axis=1), array[:, column]
    if array.dtype != object:
        return ends, relations
    if len(ends) and isinstance(ends[0, 0], str) != isinstance(ends[0, 1], str):
        raise InputError(
            f"{name}[0] is {array[0].tolist()}, whose nodes would be text and a number; a triple "
            "is (head, relation, tail), and has no weight or time"
        )
    return as_id_pairs(ends.tolist(), name), as_labels(relations)


def number_relations(ids: NDArray[Any], *, are_ids: bool) -> Coded:
    """Each row's relation. Whole numbers are its number already, unless they ``are_ids``."""
    if ids.dtype.kind in "OUS":
        return number_ids(ids)
    numbers = as_indices(ids, "the relations")
    if are_ids:
        return number_ids(numbers)
    check_int("a relation's number", int(numbers.min(initial=0)))
    last = check_int("a relation's number", int(numbers.max(initial=0)), 0, MOST_RELATIONS - 1)
    return Coded(numbers, np.arange(last + 1))


def from_ids(ids: NDArray[Any], bipartite: bool) -> EdgeList:
    """Number the ids that occur, each side apart if the network is ``bipartite``."""
    if ids.dtype.kind == "f":
        ids = as_pairs(ids, "edges")
    return EdgeList.of(list(map(number_ids, ids.T if bipartite else [ids])))


def _from_networkx(graph: Any, bipartite: bool) -> EdgeList:
    neighbors = dict(graph.adjacency())
    labels = as_labels(neighbors)
    # Whole numbers are sorted, so that the nodes 0 to n - 1 keep their numbers.
    order = np.argsort(labels) if labels.dtype != object else np.arange(len(labels))
    labels = labels[order]
    degrees = np.fromiter(map(len, neighbors.values()), np.int64, len(labels))
    ends = np.fromiter(chain.from_iterable(neighbors.values()), labels.dtype, int(degrees.sum()))
    pairs = np.stack([np.repeat(np.argsort(order), degrees), find_ids(labels, ends)]).T
    if not bipartite:
        directed = bool(graph.is_directed())
        return EdgeList(pairs, (len(labels),), (labels,), directed, mirrored=not directed)
    sides = [graph.nodes[node].get("bipartite") for node in labels.tolist()]
    if not set(sides) <= {0, 1}:
        raise InputError("every node of a bipartite graph needs the attribute 'bipartite', 0 or 1")
    right = np.array(sides, bool)
    inside = right[pairs[:, 0]] == right[pairs[:, 1]]
    if inside.any():
        first, second = labels[pairs[np.argmax(inside)]].tolist()
        raise InputError(f"the edge ({first!r}, {second!r}) joins two nodes of the same side")
    pairs = np.where(right[pairs[:, :1]], pairs[:, ::-1], pairs)
    within_side = np.where(right, np.cumsum(right), np.cumsum(~right)) - 1
    both = as_labels(labels[~right]), as_labels(labels[right])
    return EdgeList(within_side[pairs], tuple(map(len, both)), both, mirrored=True)


def numbers_of_ids(ids: Any, known_ids: Sequence[Labels | None]) -> NDArray[Any]:
    """Pairs or triples of ids as their positions among each column's known ids, if it has any."""
    if len(known_ids) == 3:
        ends, relations = split_triples(ids, "ids")
        given = [("node", ends[:, 0]), ("relation", relations), ("node", ends[:, 1])]
    else:
        given = [("node", column) for column in as_id_pairs(ids).T]
    columns = []
    for (owner, column), known in zip(given, known_ids):
        if known is not None and is_frame(ids) and column.dtype == object != known.dtype:
            codes, distinct = whole_ids(number_ids(column))
            column = distinct[codes]
        numbers = column if known is None else find_ids(known, column)
        if known is not None and (numbers < 0).any():
            row = np.argmax(numbers < 0)
            raise InputError(f"ids[{row}] has {column.tolist()[row]!r}, which is no {owner}'s id")
        columns.append(numbers)
    return np.stack(columns, axis=1)


def earliest(given: ArrayLike, positions: Ints, edges: int) -> NDArray[Any]:
    """Each edge's earliest time, from the time and the edge of each row."""
    times = as_array(given, "times")
    if times.shape != positions.shape or times.dtype.kind not in "iufM":
        raise InputError(
            f"times must be {len(positions):,} numbers or datetime64 values, one for each row of "
            f"edges, not {times.dtype} values of the shape {times.shape}"
        )
    if (times != times).any():
        raise InputError(f"times[{np.argmax(times != times)}] is missing; fill or drop it")
    # Loops have the position -1, which is the spare last place.
    first = np.empty(edges + 1, times.dtype)
    first[positions] = times
    earlier = times < first[positions]
    np.minimum.at(first, positions[earlier], times[earlier])
    return first[:-1]
