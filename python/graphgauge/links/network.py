"""One network whose links are to be predicted."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Bools, Ints, PathLike, Space
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array
from graphgauge.io.edges import EdgeList
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import reading
from graphgauge.io.ids import Labels, as_labels, find_ids, number_ids, whole_ids
from graphgauge.io.tables import Column, is_frame
from graphgauge.links import sources
from graphgauge.links.arrays import as_pairs, check_range

KINDS = ("undirected", "directed", "bipartite")
MOST_NODES = 1_000_000_000
#: So few unused node numbers are taken for nodes, whatever their share.
_FEW_UNUSED = 100


class Network:
    """A set of distinct edges between numbered nodes. Loops are dropped and repeats merged.

    Args:
        edges: An (m, 2) array or list of node numbers or of text ids, a networkx graph, a SciPy
            sparse matrix, a path, or a pandas, Polars or Arrow frame. A frame is read as the same
            table in a file: its values are ids, unless ``num_nodes`` or ``labels`` is given.
        num_nodes: May add nodes that have no edge, and is needed if most numbers are unused.
            ``(sources, targets)`` makes the network bipartite.
        directed: By default only a directed graph is.
        bipartite: Whether each column has its own nodes, as in a matrix that is not square.
        labels: The nodes' names.
        times: A time for each row of ``edges``. An edge keeps its earliest.
        source, target, time: Columns of a frame or a file, as in `read_network`.

    Raises:
        InputError: If ``edges`` is none of these, or could be read in two ways.

    >>> network = Network([("b", "a"), ("a", "b"), ("b", "c")])
    >>> network
    Network(3 nodes, 2 edges, undirected)
    >>> network.edges.tolist(), network.labels.tolist()
    ([[0, 1], [1, 2]], ['a', 'b', 'c'])
    >>> network.notes
    ('Merged 1 repeated or reversed row.',)
    """

    #: The time of each of `edges`, if times were given.
    times: NDArray[Any] | None = None
    dropped_loops = 0
    merged_repeats = 0
    _labels: tuple[Labels, ...] = ()
    _file_notes: tuple[str, ...] = ()
    _maybe_sides = False

    def __init__(
        self,
        edges: sources.EdgeSource,
        num_nodes: int | tuple[int, int] | None = None,
        directed: bool | None = None,
        *,
        bipartite: bool | None = None,
        labels: Any = None,
        times: ArrayLike | None = None,
        source: Column | None = None,
        target: Column | None = None,
        time: Column | bool | None = None,
    ) -> None:
        asked = _asked_sizes(num_nodes)
        if asked:
            bipartite = bipartite or len(asked) == 2
        options = EdgeOptions(source=source, target=target, time=time, bipartite=bipartite)
        listed = sources.list_edges(edges, options)
        if (asked or labels is not None) and is_frame(edges):
            listed = sources.ids_as_numbers(listed)
        bipartite = bool(bipartite) or len(listed.sizes) == 2
        self._labels = listed.labels if labels is None else _given_labels(labels, bipartite)
        sizes = _sizes(listed, asked, tuple(map(len, self._labels)), bipartite)
        directed = listed.directed if directed is None else directed
        kind = "directed" if directed else "undirected"
        self._space = Space("bipartite" if len(sizes) == 2 else kind, sizes[0], sizes[-1])
        remedy = "; use Network.from_ids for ids that are not node numbers"
        equal = check_range(listed.pairs, "edges", self._space.shape, remedy)
        self._file_notes, self._maybe_sides = listed.notes, listed.maybe_sides
        if not (asked or self._labels or listed.sizes):
            self._file_notes = _unused_numbers(listed.pairs, sizes)
        self._keys = core.pack(self._space, listed.pairs)
        self.dropped_loops = 0 if self.bipartite else equal
        if not listed.mirrored:
            self.merged_repeats = len(listed.pairs) - self.dropped_loops - len(self._keys)
        if times is not None and (listed.mirrored or hasattr(edges, "adjacency")):
            raise InputError("times go with a list or an array of edges, one for each row")
        times = listed.times if times is None else times
        if times is not None:
            self.times = self._earliest(listed.pairs, as_array(times, "times"))

    @classmethod
    def from_ids(
        cls, edges: Any, *, directed: bool = False, bipartite: bool = False, times: Any = None
    ) -> Network:
        """The network of the ids that occur in ``edges``, whatever gaps lie between them.

        >>> Network.from_ids([(10, 5_000_000_000), (10, 7)]).labels.tolist()
        [7, 10, 5000000000]
        """
        if is_frame(edges):
            return cls(edges, directed=directed, bipartite=bipartite or None, times=times)
        listed = sources.from_ids(sources.as_id_pairs(edges), bipartite)
        return cls(listed, directed=directed, times=times)

    @property
    def kind(self) -> str:
        """``undirected``, ``directed`` or ``bipartite``."""
        return self._space.kind

    @property
    def directed(self) -> bool:
        return self.kind == "directed"

    @property
    def bipartite(self) -> bool:
        return self.kind == "bipartite"

    @property
    def num_nodes(self) -> Any:
        """The number of nodes, or ``(sources, targets)`` if the network is bipartite."""
        return self._space.shape if self.bipartite else self._space.sources

    @property
    def num_edges(self) -> int:
        return len(self._keys)

    @property
    def num_non_edges(self) -> int:
        """The number of pairs that could be a negative."""
        _, nodes, targets = self._space
        pairs = nodes * (targets if self.bipartite else nodes - 1)
        return (pairs // 2 if self.kind == "undirected" else pairs) - self.num_edges

    @cached_property
    def edges(self) -> Ints:
        """The edges, sorted, as a read-only (m, 2) array. An undirected one is (lower, higher)."""
        return _read_only(core.unpack(self._packed))

    @cached_property
    def labels(self) -> Any:
        """Each node's own id; one array for each side if the network is bipartite."""
        sides = self._labels or tuple(map(np.arange, self._space.sides))
        views = tuple(_read_only(side.view()) for side in sides)
        return views if self.bipartite else views[0]

    @cached_property
    def degrees(self) -> Any:
        """The number of edges at each node; one array for each side if it is bipartite."""
        degrees = _read_only(core.degrees(self._packed))
        return tuple(np.split(degrees, [self._space.sources])) if self.bipartite else degrees

    @property
    def _end_degrees(self) -> list[Ints]:
        """Each node's edges as a source, and as a target."""
        if self.kind == "undirected":
            return [self.degrees] * 2
        return [np.bincount(ends, minlength=n) for ends, n in zip(self.edges.T, self._space.shape)]

    @property
    def notes(self) -> tuple[str, ...]:
        """How the edges were read, and what was passed over, merged or dropped."""
        repeats = "repeated or reversed" if self.kind == "undirected" else "repeated"
        counted = (
            ("Merged", self.merged_repeats, f"{repeats} row"),
            ("Dropped", self.dropped_loops, "self-loop"),
        )
        said = [f"{verb} {n:,} {noun}{'s' * (n > 1)}." for verb, n, noun in counted if n]
        if self.dropped_loops and self._maybe_sides:
            said[-1] += " If the columns are users and items, pass bipartite=True (--bipartite)."
        return (*self._file_notes, *said)

    def positions(self, pairs: Any) -> Ints:
        """The row of `edges` that holds each pair, or -1.

        >>> Network([(0, 1), (1, 2)]).positions([(2, 1), (0, 2)])
        array([ 1, -1])
        """
        checked, shape = self._checked(pairs, "pairs")
        return core.locate(self._packed, checked).reshape(shape)

    def has_edges(self, pairs: Any) -> Bools:
        """Whether each pair is an edge."""
        return self.positions(pairs) >= 0

    def ids_of(self, pairs: Any) -> NDArray[Any]:
        """Pairs of node numbers as pairs of the nodes' own ids.

        >>> Network([("a", "b"), ("b", "c")]).ids_of([(2, 0)]).tolist()
        [['c', 'a']]
        """
        checked, shape = self._checked(pairs, "pairs")
        if self._labels:
            checked = np.stack([self._labels[-side][checked[:, side]] for side in (0, 1)], axis=1)
        return checked.reshape(*shape, 2)

    def numbers_of(self, ids: Any) -> Ints:
        """Pairs of the nodes' own ids as pairs of node numbers.

        >>> Network([("a", "b"), ("b", "c")]).numbers_of([("c", "a")]).tolist()
        [[2, 0]]
        """
        array = sources.as_id_pairs(ids)
        if not self._labels:
            return self._checked(array, "ids")[0]
        if is_frame(ids) and array.dtype == object != self._labels[0].dtype:
            codes, distinct = whole_ids(number_ids(array))
            array = distinct[codes]
        numbers = np.stack([find_ids(self._labels[-side], array[:, side]) for side in (0, 1)], 1)
        if (numbers < 0).any():
            row, side = np.argwhere(numbers < 0)[0]
            raise InputError(f"ids[{row}] has {array[row].tolist()[side]!r}, which is no node's id")
        return numbers

    def with_edges(self, edges: Any) -> Network:
        """A network of the same nodes and kind with other edges, given as node numbers."""
        pairs = self._checked(edges, "edges")[0]
        listed = EdgeList(pairs, self._space.sides, self._labels)
        return Network(listed, directed=self.directed)

    def __repr__(self) -> str:
        nodes = " × ".join(f"{size:,}" for size in self._space.sides)
        return f"Network({nodes} nodes, {self.num_edges:,} edges, {self.kind})"

    def __getstate__(self) -> dict[str, Any]:
        cached = {name for name, item in vars(Network).items() if isinstance(item, cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    @property
    def _packed(self) -> tuple[Space, NDArray[np.uint64]]:
        return self._space, self._keys

    @cached_property
    def _neighbors(self) -> core.Neighbors:
        return core.Neighbors(self._packed, False)

    @cached_property
    def _partners(self) -> core.Neighbors:
        """Like `_neighbors`, but with the two ends of a directed edge kept apart."""
        return core.Neighbors(self._packed, True) if self.directed else self._neighbors

    def _checked(self, pairs: Any, name: str) -> tuple[Ints, tuple[int, ...]]:
        """(k, 2) or (p, k, 2) pairs of this network's nodes as rows, and their leading shape."""
        array = as_array(sources.ends_of_frame(pairs), name)
        nested = array.ndim == 3 and array.shape[2] == 2
        rows = as_pairs(array.reshape(-1, 2) if nested else array, name)
        check_range(rows, name, self._space.shape)
        return rows, array.shape[:2] if nested else (len(rows),)

    def _earliest(self, pairs: Ints, times: NDArray[Any]) -> NDArray[Any]:
        if times.shape != (len(pairs),) or times.dtype.kind not in "iufM":
            raise InputError(
                f"times must be {len(pairs):,} numbers or datetime64 values, one for each row of "
                f"edges, not {times.dtype} values of the shape {times.shape}"
            )
        if (times != times).any():
            raise InputError(f"times[{np.argmax(times != times)}] is missing; fill or drop it")
        # Loops have the position -1, which is the spare last place.
        positions = core.locate(self._packed, pairs)
        earliest = np.empty(self.num_edges + 1, times.dtype)
        earliest[positions] = times
        earlier = times < earliest[positions]
        np.minimum.at(earliest, positions[earlier], times[earlier])
        return _read_only(earliest[:-1])


#: A network, or anything that `Network` takes.
NetworkSource = Union[Network, sources.EdgeSource]


def read_network(
    path: PathLike,
    directed: bool | None = None,
    *,
    bipartite: bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    time: Column | bool | None = None,
    weight: Column | None = None,
    threshold: float | None = None,
    lists: bool | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    comments: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read one network from a file, in any format that `read_graphs` opens.

    The rules of docs/link-files.md settle a table's layout, and each option overrides its rule.
    Columns are names, or positions from 0.

    Args:
        path: The file. ``"graphs.mat::net"`` chooses among several that it holds.
        directed: By default only a graph that is stored as directed is.
        bipartite: Whether each column has its own nodes.
        source, target: The columns of the two ends.
        time: The column of times; ``True`` finds it by its name.
        weight, threshold: Only rows or entries whose weight lies above the threshold are edges.
        lists: Whether each row is a node and then all its partners.
        delimiter: What separates the columns; also ``"tab"`` or ``"space"``.
        header: Whether the first row names the columns.
        skip: The number of lines above the table.
        comments: The characters that begin a comment.
        decimal: The decimal mark, a point or a comma. The other one may separate thousands.
        encoding: That of the text, if it is not UTF-8.

    Returns:
        The network. Its ``notes`` say how it was read.

    Raises:
        InputError: If the file is damaged, in another format, or could be read in two ways.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     _ = path.write_text("weight;to;from\\n0,5;7;007\\n2;NA;7\\n")
    ...     read_network(path).labels.tolist()
    ['007', '7', 'NA']
    """
    layout = delimiter, header, skip, comments, decimal, encoding
    options = EdgeOptions(*layout, source, target, time, weight, threshold, bipartite, lists)
    with reading(path):
        return Network(sources.from_file(path, options), directed=directed, bipartite=bipartite)


def as_network(network: NetworkSource) -> Network:
    """``network`` itself, or the `Network` made from it."""
    return network if isinstance(network, Network) else Network(network)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _asked_sizes(num_nodes: Any) -> tuple[int, ...]:
    if num_nodes is None:
        return ()
    sizes = (
        num_nodes if isinstance(num_nodes, (tuple, list)) and len(num_nodes) == 2 else [num_nodes]
    )
    return tuple(check_int("num_nodes", size, 0, MOST_NODES) for size in sizes)


def _given_labels(labels: Any, bipartite: bool) -> tuple[Labels, ...]:
    sides: Iterable[Any] = labels if bipartite else [labels]
    try:
        arrays = tuple(map(as_labels, sides))
        distinct = all(len(set(array.tolist())) == len(array) for array in arrays)
    except TypeError:
        arrays, distinct = (), False
    if not distinct or len(arrays) != 1 + bipartite:
        raise InputError("labels must list a distinct id for each node, or be two such lists")
    return arrays


def _sizes(
    listed: EdgeList, asked: tuple[int, ...], labelled: tuple[int, ...], bipartite: bool
) -> tuple[int, ...]:
    """The number of nodes, or of nodes on each side."""
    known = {sizes for sizes in (asked, labelled, listed.sizes) if sizes}
    if len(known) > 1 or (bipartite and len(asked) == 1):
        raise InputError(
            "num_nodes, the labels and the edges' own nodes must agree on the size, with one for "
            f"each side if the network is bipartite, but they give {sorted(known)}"
        )
    if known:
        return tuple(check_int("the number of nodes", size, 0, MOST_NODES) for size in known.pop())
    tops = core.survey(listed.pairs)[:2] if len(listed.pairs) else (-1, -1)
    return tuple(min(top + 1, MOST_NODES) for top in (tops if bipartite else [max(tops)]))


def _unused_numbers(pairs: Ints, sizes: tuple[int, ...]) -> tuple[str, ...]:
    """Notes on the numbers that no edge uses. If most are unused, they may well be no nodes."""
    notes = []
    sides = {"source": pairs[:, 0], "target": pairs[:, 1]} if len(sizes) == 2 else {"node": pairs}
    for (side, numbers), size in zip(sides.items(), sizes):
        if size > 8 * numbers.size:
            unused = size - len(np.unique(numbers))
        else:
            is_used = np.zeros(size, bool)
            is_used[numbers] = True
            unused = size - int(np.count_nonzero(is_used))
        if unused > max(size // 2, _FEW_UNUSED):
            raise InputError(
                f"{unused:,} of the {side} numbers from 0 to {size - 1:,} are in no edge; if they "
                f"are nodes, pass num_nodes={sizes if len(sizes) == 2 else size}, and if the "
                "numbers are ids, use Network.from_ids"
            )
        if unused:
            notes.append(f"Counted {unused:,} of {size:,} {side} numbers as nodes with no edge.")
    return tuple(notes)
