"""Edges out of arrays, networkx graphs and SciPy matrices."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._types import Ints
from graphgauge.errors import InputError
from graphgauge.graphs.arrays import as_array
from graphgauge.links.arrays import as_pairs, check_pair_shape
from graphgauge.links.labels import Labels, as_labels, find_ids, number_ids


class Listed(NamedTuple):
    """Pairs of node numbers, with what else their source knows."""

    pairs: Ints
    #: One size, or two for a bipartite network, or none if only the pairs tell.
    sizes: tuple[int, ...] = ()
    labels: tuple[Labels, ...] = ()
    directed: bool = False
    #: Whether each edge is listed both ways by the nature of the source.
    mirrored: bool = False


def list_edges(edges: Any, bipartite: bool) -> Listed:
    if type(edges) is not np.ndarray:
        if hasattr(edges, "adjacency") and hasattr(edges, "is_directed"):
            return _from_networkx(edges, bipartite)
        if hasattr(edges, "tocoo"):
            return _from_sparse(edges, bipartite)
    array = as_id_pairs(edges)
    if array.dtype.kind in "OUS":
        return from_ids(array, bipartite)
    return Listed(as_pairs(array, "edges"))


def as_id_pairs(edges: Any, name: str = "edges") -> NDArray[Any]:
    """An (m, 2) array of numbers, or of whatever else the ids are."""
    if isinstance(edges, (str, bytes)) or hasattr(edges, "__fspath__"):
        raise InputError(f"{name} must be pairs of nodes; read a file with links.read_network")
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


def from_ids(ids: NDArray[Any], bipartite: bool) -> Listed:
    """Number the ids that occur, each side apart if the network is ``bipartite``."""
    if ids.dtype.kind == "f":
        ids = as_pairs(ids, "edges")
    if not bipartite:
        pairs, labels = number_ids(ids)
        return Listed(pairs, (len(labels),), (labels,))
    columns, sides = zip(number_ids(ids[:, 0]), number_ids(ids[:, 1]))
    return Listed(np.stack(columns).T, tuple(map(len, sides)), sides)


def number_parts(
    parts: Mapping[str, ArrayLike], bipartite: bool, *, are_ids: bool
) -> tuple[Listed, dict[str, Ints]]:
    """The rows of all ``parts`` together, and each part as node numbers in its own shape.

    Whole numbers are node numbers already, unless they ``are_ids``.
    """
    shaped = {name: _part_ids(part, name) for name, part in parts.items()}
    rows = [array.reshape(-1, 2) for array in shaped.values()]
    filled = [array for array in rows if len(array)] or [np.empty((0, 2), np.int64)]
    if len({array.dtype == np.int64 for array in filled}) > 1:
        raise InputError("some parts hold whole numbers and others do not; use the same ids in all")
    joined = np.concatenate(filled)
    listed = from_ids(joined, bipartite) if are_ids or joined.dtype != np.int64 else Listed(joined)
    pieces = np.split(listed.pairs, np.cumsum(list(map(len, rows)))[:-1])
    return listed, {name: piece.reshape(shaped[name].shape) for name, piece in zip(shaped, pieces)}


def _part_ids(part: Any, name: str) -> NDArray[Any]:
    """(n, 2) or (p, k, 2) ids, as int64 if they are numbers."""
    first = part[0] if isinstance(part, (list, tuple)) and part else None
    if isinstance(first, (list, tuple, np.ndarray)) and len(first):
        if isinstance(first[0], (list, np.ndarray)) or (
            name.endswith("_neg") and np.ndim(first) == 2
        ):
            part = as_array(part, name)
        elif len(first) == 3:
            raise _triples_error(name)
    if hasattr(part, "__array__"):
        part = as_array(part, name)
        if part.ndim == 3 and part.shape[2] == 2:
            return _part_ids(part.reshape(-1, 2), name).reshape(part.shape)
        if part.ndim > 1 and part.shape[-1] == 3:
            raise _triples_error(name)
    rows = as_id_pairs(part, name)
    return as_pairs(rows, name) if rows.dtype.kind in "iuf" else rows


def _triples_error(name: str) -> InputError:
    return InputError(
        f"{name} has three columns, but a row must be (source, target); leave out any relation, "
        "weight or time, and transpose an edge index"
    )


def _from_sparse(matrix: Any, bipartite: bool) -> Listed:
    if matrix.ndim != 2:
        raise InputError(f"a sparse matrix of edges must have two axes, not {matrix.ndim}")
    entries = matrix.tocoo(copy=False)
    columns = np.array([entries.row, entries.col], np.int64)
    if entries.data.dtype.kind == "f" and np.isnan(entries.data).any():
        row, column = columns[:, np.argmax(np.isnan(entries.data))]
        raise InputError(
            f"the matrix has NaN at ({row}, {column}); store an edge as any number but 0"
        )
    if not entries.data.all():
        columns = np.compress(entries.data != 0, columns, axis=1)
    rows, width = map(int, matrix.shape)
    sizes = (rows, width) if bipartite or rows != width else (rows,)
    return Listed(columns.T, sizes, mirrored=True)


def _from_networkx(graph: Any, bipartite: bool) -> Listed:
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
        return Listed(pairs, (len(labels),), (labels,), directed, mirrored=not directed)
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
    return Listed(within_side[pairs], tuple(map(len, both)), both, mirrored=True)
