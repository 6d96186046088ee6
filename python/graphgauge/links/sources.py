"""Edges out of arrays, networkx graphs and SciPy matrices."""

from __future__ import annotations

from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def as_id_pairs(edges: Any) -> NDArray[Any]:
    """An (m, 2) array of numbers, or of whatever else the ids are."""
    if isinstance(edges, (str, bytes)) or hasattr(edges, "__fspath__"):
        raise InputError("edges must be pairs of nodes; read a file with links.read_network")
    if hasattr(edges, "__array__") or not hasattr(edges, "__iter__"):
        return check_pair_shape(as_array(edges, "edges"), "edges")
    rows = edges if isinstance(edges, list) else list(edges)
    try:
        lengths = set(map(len, rows))
    except TypeError:
        lengths = {1}
    if lengths - {2} or (rows and isinstance(rows[0], (str, bytes))):
        raise InputError("edges must be a list of pairs, with two nodes in each")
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
