"""Graphs from arrays and tensors: dense and sparse matrices, padded batches and edge indices."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Optional, Union

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, check_int, finite
from graphgauge._base.types import Ints
from graphgauge._core import graphs as core
from graphgauge._core.runtime import check_memory
from graphgauge.graphs.labels import Codes, as_whole_numbers, is_one_hot
from graphgauge.graphs.parts import Part, part_of, starts_of

if TYPE_CHECKING:
    from graphgauge.io.edges import EdgeList

#: An attribute's name, ``True`` for the usual one, ``False`` for none, or ``None`` for those
#: labels that are part of the form itself or are called ``"label"``.
LabelChoice = Optional[Union[str, bool]]

_READ_IN_PLACE = frozenset(map(np.dtype, ["?", "u1", "i1", "i4", "i8", "f4", "f8"]))


@dataclass(frozen=True)
class Options:
    """How the caller wants graphs to be read."""

    node_labels: LabelChoice = None
    edge_labels: LabelChoice = None
    threshold: float | None = None
    symmetrize: bool = False
    keeps_ids: bool = False
    codes: Codes = field(default_factory=Codes)

    def __post_init__(self) -> None:
        for name in ("node_labels", "edge_labels"):
            if not isinstance(getattr(self, name), (str, bool, type(None))):
                raise InputError(f"{name} must be the name of an attribute, True or False")
        if self.threshold is not None:
            finite("threshold", self.threshold)

    def attributes(self, for_nodes: str, for_edges: str) -> tuple[str | None, str | None]:
        """The attributes that hold the labels, given the usual names."""
        nodes, edges = self.node_labels, self.edge_labels
        return (
            for_nodes if nodes is True else nodes or None,
            for_edges if edges is True else edges or None,
        )

    def with_ids(self, part: Part, ids: Iterable[Iterable[object]]) -> Part:
        """``part``, each of whose graphs had such ``ids``. They are read only if wanted."""
        kept = dict(enumerate(map(list, ids))) if self.keeps_ids else None
        return part._replace(renumbered=True, ids=kept)

    def unread(self, nodes: Iterable[str], edges: Iterable[str]) -> frozenset[tuple[str, str]]:
        """Those of these attributes on whose kind of label the caller made no choice."""
        offered = (("node", self.node_labels, nodes), ("edge", self.edge_labels, edges))
        return frozenset(
            (kind, name) for kind, choice, names in offered if choice is None for name in names
        )


def as_array(value: Any, name: str) -> NDArray[Any]:
    """An array with the contents of a tensor on any device, or of anything that NumPy takes."""
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "detach"):
        try:
            return np.asarray(value.numpy())
        except (TypeError, RuntimeError):
            check_memory(value.numel() * value.element_size())
            value = value.detach().cpu().to_dense()
            # NumPy has no bfloat16.
            value = (
                value.float() if value.is_floating_point() and value.element_size() < 4 else value
            )
    try:
        return np.asarray(value)
    except (TypeError, ValueError) as cause:
        raise InputError(f"{name} is not a regular array: {cause}") from None


def _as_entries(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype in _READ_IN_PLACE:
        return array if array.flags.carray else np.require(array, None, ["C", "A"])
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return np.require(array, np.float32 if array.itemsize <= 2 else np.float64, ["C", "A"])


def as_indices(value: Any, name: str) -> Ints:
    indices = as_whole_numbers(as_array(value, name))
    if indices is None:
        raise InputError(f"{name} must hold whole numbers")
    return indices


def _not_square(shape: tuple[int, ...], number: int) -> InputError:
    hint = "; for lists of edges use GraphSet.from_edge_index" if 2 in shape else ""
    return InputError(f"graph {number} must be a square matrix, but has the shape {shape}{hint}")


def _as_matrices(items: Sequence[Any], first: int) -> list[NDArray[Any]]:
    matrices = []
    for number, item in enumerate(items, first):
        if (
            type(item) is not np.ndarray
            or item.dtype not in _READ_IN_PLACE
            or not item.flags.carray
        ):
            item = _as_entries(as_array(item, f"graph {number}"), f"graph {number}")
        if item.ndim != 2 or len(item) != item.shape[1]:
            raise _not_square(item.shape, number)
        matrices.append(item)
    return matrices


def from_dense(items: Sequence[Any], options: Options, first: int) -> Part:
    matrices = _as_matrices(items, first)
    return part_of(core.from_matrices(matrices, options.threshold, None, False, first))


def from_pairs(items: Sequence[Any], options: Options, first: int) -> Part:
    """Read ``[X, E]`` pairs: the class of each node, and of each edge, with 0 for no edge."""
    matrices = _as_matrices([pair[1] for pair in items], first)
    classes = [as_array(pair[0], f"X of graph {n}") for n, pair in enumerate(items, first)]
    for number, (nodes, matrix) in enumerate(zip(classes, matrices), first):
        if nodes.shape != matrix.shape[:1]:
            shapes = f"X of the shape {nodes.shape} and E of the shape {matrix.shape}"
            raise InputError(f"graph {number} has {shapes}; X needs one class for each node")
    labels = None
    if options.node_labels is not False:
        labels = _node_classes(np.concatenate(classes), options.codes)
    labelled = options.edge_labels is not False and options.threshold is None
    built = core.from_matrices(matrices, options.threshold, labels, labelled, first)
    return part_of(built, options.codes.names)


def _node_classes(classes: NDArray[Any], codes: Codes) -> Ints:
    """Negative numbers pass through, so that the core can tell padding from nodes."""
    numbers = as_whole_numbers(classes)
    return codes.column(classes, len(classes), "node_labels") if numbers is None else numbers


def from_padded(
    batch: Any, node_mask: Any, node_labels: Any, options: Options, first: int = 0
) -> Part:
    """Read a stack of matrices of one size."""
    stack = _as_entries(as_array(batch, "the batch"), "the batch")
    if stack.ndim not in (2, 3) or stack.shape[-1] != stack.shape[-2]:
        hint = "; turn one-hot edge classes into numbers with argmax(-1)" if stack.ndim == 4 else ""
        raise InputError(
            f"a batch must be square matrices of the shape (graphs, n, n), not {stack.shape}{hint}"
        )
    rows = stack.shape[:-1]
    stack = stack if stack.ndim == 3 else stack[None]
    if not stack.shape[1] and len(stack) > 1_000_000:
        raise InputError("the batch is past the limit of 1,000,000 graphs without nodes")
    mask = labels = None
    if node_mask is not None:
        given = np.ones(rows, bool) if node_mask is True else as_array(node_mask, "node_mask")
        mask = np.ascontiguousarray(given != 0)
        if given.shape != rows or (mask != given).any():
            raise InputError(f"node_mask must be True or False for each node, in the shape {rows}")
        mask = mask.reshape(stack.shape[:2])
    if node_labels is not None:
        classes = as_array(node_labels, "node_labels")
        if classes.shape[:-1] == rows:
            hot = as_whole_numbers(classes)
            if hot is None or not is_one_hot(hot if mask is None else hot[mask.reshape(rows)]):
                raise InputError("node_labels must be one class or one one-hot row for each node")
            classes = hot.argmax(axis=-1)
        if classes.shape != rows:
            raise InputError(f"node_labels must have the shape {rows}, not {classes.shape}")
        labels = _node_classes(classes.ravel(), options.codes)
    labelled = options.edge_labels is True
    if labelled and options.threshold is not None:
        raise InputError("entries can't be both edge labels and scores for a threshold")
    built = core.from_padded(stack, mask, options.threshold, labels, labelled, first)
    return part_of(built, options.codes.names)


def from_sparse(items: Sequence[Any], options: Options, first: int) -> Part:
    """Read SciPy matrices of one format. An edge has no direction, so CSC is read as CSR."""
    if options.threshold is not None and options.threshold < 0:
        raise InputError("threshold can't be negative for sparse matrices")
    shapes = [matrix.shape for matrix in items]
    for number, shape in enumerate(shapes, first):
        if len(shape) != 2 or shape[0] != shape[1]:
            raise _not_square(shape, number)
        if shape[0] > core.MAX_NODES:
            raise InputError(
                f"graph {number} has {shape[0]:,} nodes; the limit is {core.MAX_NODES:,}"
            )
    sizes = np.array([shape[0] for shape in shapes], np.int64)
    node_starts = starts_of(sizes)
    # A threshold applies to the sum of a COO matrix's repeated entries, which CSR holds.
    if items[0].format == "coo" and options.threshold is None:
        sources = np.concatenate([matrix.row for matrix in items], dtype=np.int64)
        targets = np.concatenate([matrix.col for matrix in items], dtype=np.int64)
    else:
        if items[0].format not in ("csr", "csc"):
            items = [matrix.tocsr() for matrix in items]
        targets = np.concatenate([matrix.indices for matrix in items], dtype=np.int64)
        sources = _rows_of(np.concatenate([matrix.indptr for matrix in items]), sizes, len(targets))
    values = [matrix.data for matrix in items]
    weights = _as_entries(np.concatenate(values), "a sparse matrix")
    if not len(sources) == len(targets) == len(weights):
        raise InputError("a sparse matrix is damaged: its indices do not match its entries")
    edge_starts = starts_of(list(map(len, values)))
    columns = (sources, targets, None, None)
    return part_of(
        core.from_lists(columns, node_starts, edge_starts, weights, options.threshold, first)
    )


def _rows_of(pointers: NDArray[Any], sizes: Ints, entries: int) -> Ints:
    """The row of each entry, from the row pointers of several matrices laid end to end."""
    starts = starts_of(sizes + 1)
    if len(pointers) == starts[-1]:
        lengths = np.diff(pointers, append=0)
        lengths[starts[1:] - 1] = 0
        if lengths.min() >= 0 and lengths.max() <= entries == lengths.sum():
            return np.repeat(np.arange(len(pointers)) - np.repeat(starts[:-1], sizes + 1), lengths)
    raise InputError("a sparse matrix is damaged: its row pointers do not match its entries")


def as_edge_index(value: Any, name: str) -> Ints:
    edges = as_indices(value, name)
    if not edges.size:
        return edges.reshape(2, 0)
    if edges.ndim != 2 or len(edges) != 2:
        hint = "; transpose it" if edges.shape[1:] == (2,) else ""
        raise InputError(f"{name} must have the shape (2, edges), not {edges.shape}{hint}")
    return edges


def from_batch(
    edge_index: Any, batch: Any, num_graphs: int | None, node_labels: Any, edge_labels: Any
) -> Part:
    """Read the edges of many graphs, with the graph number of each node."""
    edges, graph_of = as_edge_index(edge_index, "edge_index"), as_indices(batch, "batch")
    if graph_of.ndim != 1:
        raise InputError(f"batch must hold one graph number for each node, not {graph_of.shape}")
    codes = Codes()

    def column(labels: Any, count: int, name: str) -> Ints | None:
        return None if labels is None else codes.column(as_array(labels, name), count, name)

    columns = (
        edges[0],
        edges[1],
        column(node_labels, len(graph_of), "node_labels"),
        column(edge_labels, edges.shape[1], "edge_labels"),
    )
    count = None if num_graphs is None else check_int("num_graphs", num_graphs)
    return part_of(core.from_batch(columns, graph_of, count, 0), codes.names)


def from_edge_list(edges: EdgeList, options: Options) -> Part:
    """One graph, in which the second side of a bipartite network follows the first."""
    nodes = check_int("the number of nodes", sum(edges.sizes), 0, core.MAX_NODES)
    sources, targets = np.ascontiguousarray(edges.pairs.T)
    columns = sources, targets + sum(edges.sizes[:-1]), None, None
    # With entries, the core counts those that a square matrix has in one direction only.
    entries = np.ones(len(sources), bool) if edges.mirrored and len(edges.sizes) == 1 else None
    starts = np.array([0, nodes]), np.array([0, len(sources)])
    part = part_of(core.from_lists(columns, *starts, entries, None, 0))._replace(notes=edges.notes)
    if edges.mirrored or not edges.labels:
        return part
    if len(edges.labels) == 1:
        return options.with_ids(part, edges.labels)
    both_sides = ((side, name) for side, names in enumerate(edges.labels) for name in names)
    return options.with_ids(part, [both_sides])
