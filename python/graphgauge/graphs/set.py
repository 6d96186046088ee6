"""The immutable set of graphs that every function works on."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked, guarded
from graphgauge._base.types import GraphArrays, Ints, PathLike
from graphgauge._core import graphs as core
from graphgauge.graphs.arrays import (
    LabelChoice,
    Options,
    as_array,
    from_batch,
    from_padded,
)
from graphgauge.graphs.convert import convert
from graphgauge.graphs.export import to_networkx
from graphgauge.graphs.parts import NO_LOSSES, Part, join
from graphgauge.io.smiles import refuse_molecules

if TYPE_CHECKING:
    from graphgauge.io.tables import Column


class GraphSet:
    """Simple, undirected, unweighted graphs in one compact block of memory.

    Isolated nodes are kept. Self-loops and repeated edges are dropped, and counted in ``dropped``.

    Args:
        items: Any iterable of networkx graphs, dense or SciPy matrices, tensors, ``[X, E]`` pairs,
            PyG ``Data``, batches or other sets; a single one of these; or a frame of edges, a
            path, or a list of paths.
        node_labels, edge_labels: The networkx or PyG attributes that hold discrete labels.
            ``True`` means ``"label"`` in networkx, and ``x`` or ``edge_attr`` in PyG. By default
            ``"label"`` is read, if all nodes or edges have it and it holds no names. ``False``
            reads no labels.
        threshold: The entries of a matrix that lie above it are edges.
        symmetrize: Whether to accept directed graphs, and ignore their directions.

    Raises:
        InputError: If an item is no graph, or could be read in two ways.

    >>> import graphgauge as gg, networkx as nx, numpy as np
    >>> graphs = gg.GraphSet([nx.path_graph(4), np.ones((3, 3))])
    >>> graphs
    <GraphSet: 2 graphs, 7 nodes, 6 edges>
    >>> graphs.dropped
    {'self_loops': 3, 'repeated_edges': 0}
    >>> graphs[graphs.num_nodes > 3]
    <GraphSet: 1 graph, 4 nodes, 3 edges>
    """

    _part: Part

    @checked
    def __init__(
        self,
        items: Any,
        *,
        node_labels: LabelChoice = None,
        edge_labels: LabelChoice = None,
        threshold: float | None = None,
        symmetrize: bool = False,
    ) -> None:
        self.__setstate__(take(items, Options(node_labels, edge_labels, threshold, symmetrize)))

    @classmethod
    @guarded
    def from_adjacency(
        cls,
        batch: Any,
        node_mask: Any = None,
        threshold: float | None = None,
        *,
        node_labels: Any = None,
        edge_labels: bool = False,
    ) -> GraphSet:
        """Read a padded batch of the shape (graphs, n, n), as an array or a tensor.

        Args:
            batch: The adjacency matrices.
            node_mask: True for real nodes, in the shape (graphs, n). ``True`` says that all are.
            threshold: The entries that lie above it are edges.
            node_labels: A class or a one-hot row for each node.
            edge_labels: Whether the entries are the classes of the edges, where 0 is no edge.

        Returns:
            The graphs, without their padding.

        Raises:
            InputError: If shapes disagree, or fractions come without a threshold.

        >>> import graphgauge as gg
        >>> batch = [[[0, 0.9, -1], [0.9, 0, -1], [-1, -1, -1]]]
        >>> gg.GraphSet.from_adjacency(batch, node_mask=[[1, 1, 0]], threshold=0.5)
        <GraphSet: 1 graph, 2 nodes, 1 edge>
        """
        options = Options(edge_labels=edge_labels, threshold=threshold)
        return set_of(from_padded(batch, node_mask, node_labels, options))

    @classmethod
    @guarded
    def from_edge_index(
        cls,
        edge_index: Any,
        batch: Any,
        *,
        num_graphs: int | None = None,
        node_labels: Any = None,
        edge_labels: Any = None,
    ) -> GraphSet:
        """Read edges of the shape (2, m), with the graph number of each node, as in PyG.

        Args:
            edge_index: The edges, each in one direction or in both.
            batch: The graph of each node.
            num_graphs: Needed only if the last graphs have no nodes.
            node_labels: One value or one-hot row for each node.
            edge_labels: The same for each column of ``edge_index``.

        Returns:
            The graphs.

        Raises:
            InputError: If shapes disagree, or an edge joins two graphs.

        >>> import graphgauge as gg
        >>> gg.GraphSet.from_edge_index([[0, 2, 3], [1, 3, 4]], [0, 0, 1, 1, 1]).num_edges
        array([1, 2])
        """
        return set_of(from_batch(edge_index, batch, num_graphs, node_labels, edge_labels))

    @classmethod
    @checked
    def concat(cls, sets: Iterable[Any]) -> GraphSet:
        """The graphs of several sets, in order.

        >>> import graphgauge as gg, networkx as nx
        >>> gg.GraphSet.concat([[nx.path_graph(2)], [nx.path_graph(3)]]).num_nodes
        array([2, 3])
        """
        return cls([as_graphs(graphs) for graphs in sets])

    def with_arrays(self, arrays: GraphArrays) -> GraphSet:
        """A set of other graphs, made by the core from these, whose labels mean the same."""
        return set_of(self._part._replace(arrays=arrays, losses=NO_LOSSES))

    @property
    def arrays(self) -> GraphArrays:
        """Node starts, arc starts, neighbours, node labels and edge labels, all read-only."""
        return self._part.arrays

    @property
    def num_nodes(self) -> Ints:
        """The number of nodes of each graph."""
        return np.diff(self.arrays.node_starts)

    @property
    def num_edges(self) -> Ints:
        """The number of edges of each graph."""
        return np.diff(self.arrays.arc_starts[self.arrays.node_starts]) // 2

    @property
    def dropped(self) -> dict[str, int]:
        """How many ``self_loops`` and ``repeated_edges`` were left out of these graphs.

        If a matrix was not symmetric, ``one_way_entries`` counts those without a mirror image.
        """
        _, loops, repeats, one_way = self._part.losses.sum(axis=0).tolist()
        counts = {"self_loops": loops, "repeated_edges": repeats}
        return {**counts, "one_way_entries": one_way} if one_way else counts

    @property
    def notes(self) -> tuple[str, ...]:
        """How the files of these graphs were read."""
        return self._part.notes

    @property
    def has_node_labels(self) -> bool:
        """Whether every node has a label."""
        return self.arrays.node_labels is not None

    @property
    def has_edge_labels(self) -> bool:
        """Whether every edge has a label."""
        return self.arrays.edge_labels is not None

    @property
    def label_names(self) -> Mapping[int, Any]:
        """The label behind each number in ``arrays`` that does not stand for itself."""
        return MappingProxyType(self._part.names)

    def drop_isolated_nodes(self) -> GraphSet:
        """These graphs without their nodes of degree 0.

        >>> import graphgauge as gg, networkx as nx
        >>> gg.GraphSet([nx.Graph({0: [1], 2: []})]).drop_isolated_nodes().num_nodes
        array([2])
        """
        return self._induced(core.without_isolated_nodes(self.arrays))

    def largest_component(self) -> GraphSet:
        """The component of each graph that has most nodes; in a tie most edges, then the first.

        >>> import graphgauge as gg, networkx as nx
        >>> gg.GraphSet([nx.Graph([(0, 1), (2, 3), (3, 4)])]).largest_component().num_nodes
        array([3])
        """
        return self._induced(core.largest_component(self.arrays))

    def _induced(self, arrays: GraphArrays) -> GraphSet:
        lost_nodes = len(arrays.arc_starts) < len(self.arrays.arc_starts)
        renumbered = self._part.renumbered or lost_nodes
        return set_of(self._part._replace(arrays=arrays, renumbered=renumbered))

    def drop_labels(self) -> GraphSet:
        """These graphs without their labels.

        >>> import graphgauge as gg
        >>> gg.GraphSet([([6, 8], [[0, 2], [2, 0]])]).drop_labels().has_node_labels
        False
        """
        bare = self._part.keep_labels(False, False)
        return set_of(bare._replace(names={}, unread=frozenset(), unasked=frozenset()))

    def to_networkx(self, *, node_labels: str = "label", edge_labels: str = "label") -> list[Any]:
        """A list of networkx graphs with the nodes 0 to n - 1, and labels under the given names.

        >>> import graphgauge as gg
        >>> (graph,) = gg.GraphSet([([6, 8], [[0, 2], [2, 0]])]).to_networkx(edge_labels="bond")
        >>> list(graph.edges(data=True))
        [(0, 1, {'bond': 2})]
        """
        return to_networkx(self._part, node_labels, edge_labels)

    def save(self, path: PathLike) -> None:
        """Write graphgauge's own format, whole or not at all. Its usual suffix is ``.graphs``.

        >>> import graphgauge as gg, networkx as nx, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gg.GraphSet([nx.path_graph(4)]).save(f"{folder}/paths.graphs")
        """
        from graphgauge.graphs import stored

        stored.save(self._part, path)

    def __len__(self) -> int:
        return self._part.size

    def __getitem__(self, key: Any) -> GraphSet:
        """The set of the graphs at a position, a slice, an array of positions, or a mask."""
        count = len(self)
        if isinstance(key, Integral):
            if not -count <= int(key) < count:
                raise IndexError(f"there is no graph {key} in a set of {count:,}")
            return set_of(self._part.cut(int(key) % count, int(key) % count + 1))
        if isinstance(key, slice):
            start, stop, step = key.indices(count)
            if step == 1:
                return set_of(self._part.cut(start, max(start, stop)))
            key = np.arange(start, stop, step)
        indices = np.atleast_1d(as_array(key, "the index"))
        if indices.ndim > 1 or (indices.size and indices.dtype.kind not in "biu"):
            raise InputError("choose graphs by a position, a slice, a list of positions or a mask")
        if indices.dtype == bool:
            if len(indices) != count:
                raise IndexError(f"the mask has {len(indices):,} entries for {count:,} graphs")
            indices = np.flatnonzero(indices)
        for extreme in (indices.min(), indices.max()) if indices.size else ():
            if not -count <= int(extreme) < count:
                raise IndexError(f"there is no graph {extreme} in a set of {count:,}")
        return set_of(self._part.take(indices.astype(np.int64) % max(count, 1)))

    def __iter__(self) -> Iterator[GraphSet]:
        """Each graph as a set of its own."""
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        """Whether both sets hold the same graphs and labels, with nodes in the same order."""
        if not isinstance(other, GraphSet):
            return NotImplemented
        pairs: Any = zip(self.arrays, other.arrays)
        return all(np.array_equal(ours, theirs) for ours, theirs in pairs)

    def __repr__(self) -> str:
        counts = {
            "graph": len(self),
            "node": len(self.arrays.arc_starts) - 1,
            "edge": len(self.arrays.neighbors) // 2,
        }
        facts = [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items()]
        facts += [
            f"{kind} labels" for kind, has in zip(("node", "edge"), self._part.label_kinds) if has
        ]
        return f"<GraphSet: {', '.join(facts)}>"

    def __getstate__(self) -> tuple[Any, ...]:
        # Plain tuples, so that a pickle names no private class.
        return tuple(self.arrays), *self._part[1:]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._part = Part(GraphArrays(*state[0]), *state[1:])
        if len(state) == 3:
            # Version 0.1.0 recorded neither one-way entries nor whether the nodes had ids.
            losses = np.pad(self._part.losses, ((0, 0), (0, 1)))
            self._part = self._part._replace(losses=losses, renumbered=True)
        for array in self.arrays:
            if array is not None:
                array.setflags(write=False)


def set_of(part: Part) -> GraphSet:
    """The set with these contents."""
    graphs = object.__new__(GraphSet)
    graphs.__setstate__(part)
    return graphs


def as_graphs(items: Any) -> GraphSet:
    """``items`` itself if it is a ``GraphSet``, or else converted."""
    return items if isinstance(items, GraphSet) else GraphSet(items)


def take(items: Any, options: Options, **table: Any) -> Part:
    """Only the caller's own paths are opened, and never text that a file holds."""
    paths = items if isinstance(items, (list, tuple)) else [items]
    refuse_molecules(paths)
    if paths and all(isinstance(path, (str, os.PathLike)) for path in paths):
        return join([_read(path, None, options, **table) for path in paths])
    if hasattr(type(items), "columns"):
        from graphgauge.graphs.files import read_frame

        return read_frame(items, options)
    return convert(items, options)


def _read(path: PathLike, split: str | None, options: Options, **table: Any) -> Part:
    # The readers are loaded on first use, which keeps the import quick.
    from graphgauge.graphs.files import read_path
    from graphgauge.io.ends import EdgeOptions

    return read_path(path, split, options, EdgeOptions(threshold=options.threshold, **table))


def read_graphs(
    path: PathLike,
    split: str | None = None,
    *,
    node_labels: LabelChoice = None,
    edge_labels: LabelChoice = None,
    threshold: float | None = None,
    symmetrize: bool = False,
    **table: Column | bool | None,
) -> GraphSet:
    """Read the graphs in a file or a folder. No file can run code.

    Args:
        path: A file in one of the formats of docs/graph-files.md, perhaps compressed, or a folder.
        split: Chooses among several sets, as ``"planar.pkl::test"`` does.
        node_labels, edge_labels, symmetrize: As in `GraphSet`.
        threshold: Entries of a matrix, and weights in an edge list, that lie above it are edges.
        table: For edge lists, the options of `links.read_network`, such as ``source``.

    Returns:
        The graphs. Their ``notes`` say how they were read.

    Raises:
        InputError: If a file is damaged, in another format, or could be read in two ways.

    >>> import graphgauge as gg, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "two.g6").write_text("Bw\\nCh\\n")
    ...     gg.read_graphs(f"{folder}/two.g6")
    <GraphSet: 2 graphs, 7 nodes, 6 edges>
    """
    options = Options(node_labels, edge_labels, threshold, symmetrize)
    return set_of(_read(path, split, options, **table))
