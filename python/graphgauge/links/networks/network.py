"""One network whose links are to be predicted."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked, guarded
from graphgauge._base.types import Bools, Ints, Space
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array
from graphgauge.io.edges import EdgeList
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.ids import Coded, Labels
from graphgauge.io.tables import Column, is_frame
from graphgauge.links.arrays import as_pairs, check_range
from graphgauge.links.networks import sources, triples
from graphgauge.links.networks.nodes import agreed_sizes, asked_sizes, given_labels, unused_numbers
from graphgauge.links.networks.questions import answered_in, ask_about_array

KINDS = ("undirected", "directed", "bipartite")


class Network:
    """A set of distinct edges between numbered nodes. Loops are dropped and repeats merged.

    A knowledge graph is directed and keeps its loops. Wherever other networks take or give
    pairs, it has (head, relation, tail) rows.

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
        relation: The column that gives each edge a type; 1 for an array of (head, relation, tail).

    Raises:
        InputError: If ``edges`` is none of these, or could be read in two ways.

    >>> network = Network([("b", "a"), ("a", "b"), ("b", "c")])
    >>> network
    Network(3 nodes, 2 edges, undirected)
    >>> network.edges.tolist(), network.labels.tolist()
    ([[0, 1], [1, 2]], ['a', 'b', 'c'])
    >>> network.notes
    ('Merged 1 repeated or reversed row.',)
    >>> Network([("cat", "is_a", "pet"), ("cat", "eats", "fish")], relation=1).edges.tolist()
    [[0, 0, 1], [0, 1, 2]]
    """

    #: The time of each of `edges`, if times were given.
    times: NDArray[Any] | None = None
    dropped_loops = 0
    merged_repeats = 0
    _labels: tuple[Labels, ...] = ()
    _relations: Labels = np.empty(0, np.int64)
    _file_notes: tuple[str, ...] = ()
    _maybe_sides = False
    #: Whether its nodes with no edge are held out or still to come, and so kept from training.
    _has_unseen_nodes = False

    @guarded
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
        relation: Column | None = None,
    ) -> None:
        asked = asked_sizes(num_nodes)
        if asked:
            bipartite = bipartite or len(asked) == 2
        options = EdgeOptions(
            source=source,
            target=target,
            time=time,
            bipartite=bipartite,
            relation=relation,
            keeps_relations=True,
            knows_nodes=bool(asked) or labels is not None,
        )
        listed = sources.list_edges(edges, options)
        if listed.relations is not None:
            self._relations = listed.relations.values
        if (asked or labels is not None) and is_frame(edges):
            listed = sources.ids_as_numbers(listed)
        bipartite = bool(bipartite) or len(listed.sizes) == 2
        self._labels = listed.labels if labels is None else given_labels(labels, bipartite)
        sizes = agreed_sizes(listed, asked, tuple(map(len, self._labels)), bipartite)
        if directed is None:
            directed = listed.directed or self.num_relations > 0
        kind = "directed" if directed else "undirected"
        self._space = Space("bipartite" if len(sizes) == 2 else kind, sizes[0], sizes[-1])
        if self.num_relations:
            triples.check_typed(self._space, self.num_relations)
        remedy = "; use Network.from_ids for ids that are not node numbers"
        equal = check_range(listed.pairs, "edges", self._space.shape, remedy)
        self._file_notes, self._maybe_sides = listed.notes, listed.maybe_sides
        if not (asked or self._labels or listed.sizes):
            self._file_notes = unused_numbers(listed.pairs, sizes)
        pairs = self._to_pairs(listed.rows)
        self._keys = core.pack(self._key_space, pairs)
        self.dropped_loops = 0 if self._key_space.kind == "bipartite" else equal
        if not listed.mirrored:
            self.merged_repeats = len(listed.pairs) - self.dropped_loops - len(self._keys)
        if times is not None and (listed.mirrored or hasattr(edges, "adjacency")):
            raise InputError("times go with a list or an array of edges, one for each row")
        times = listed.times if times is None else times
        if times is not None:
            positions = core.locate(self._stored, pairs)
            self.times = _read_only(sources.earliest(times, positions, self.num_edges))

    @classmethod
    @guarded
    def from_ids(
        cls,
        edges: Any,
        *,
        directed: bool | None = None,
        bipartite: bool | None = None,
        times: Any = None,
        relation: Column | None = None,
    ) -> Network:
        """The network of the ids that occur in ``edges``, whatever gaps lie between them.

        >>> Network.from_ids([(10, 5_000_000_000), (10, 7)]).labels.tolist()
        [7, 10, 5000000000]
        """
        if is_frame(edges):
            return cls(edges, None, directed, bipartite=bipartite, times=times, relation=relation)
        relations = None
        if relation is not None:
            edges, ids = sources.split_triples(edges, "edges", relation)
            relations = sources.number_relations(ids, are_ids=True)
        listed = sources.from_ids(sources.as_id_pairs(edges), bool(bipartite))._replace(
            relations=relations
        )
        if bipartite is None and relation is None:
            ask_about_array(listed)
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
    def num_relations(self) -> int:
        """The number of types of edge, or 0 if the edges have none."""
        return len(self._relations)

    @property
    def relation_ids(self) -> Labels:
        """Each relation's own id."""
        return _read_only(self._relations.view())

    @property
    def num_edges(self) -> int:
        return len(self._keys)

    @property
    def num_non_edges(self) -> int:
        """The number of pairs that could be a negative."""
        kind, nodes, targets = self._key_space
        pairs = nodes * (targets if kind == "bipartite" else nodes - 1)
        return (pairs // 2 if kind == "undirected" else pairs) - self.num_edges

    @cached_property
    def edges(self) -> Ints:
        """The edges, sorted and read-only: (m, 2), or (m, 3) triples. Undirected ones rise."""
        return _read_only(self._to_rows(core.unpack(self._stored)))

    @cached_property
    @checked
    def labels(self) -> Any:
        """Each node's own id; one array for each side if the network is bipartite."""
        sides = self._labels or tuple(map(np.arange, self._space.sides))
        views = tuple(_read_only(side.view()) for side in sides)
        return views if self.bipartite else views[0]

    @cached_property
    @checked
    def degrees(self) -> Any:
        """The number of edges at each node; one array for each side if it is bipartite."""
        if self.num_relations:
            return _read_only(np.add(*self._end_degrees))
        degrees = _read_only(core.degrees(self._packed))
        return tuple(np.split(degrees, [self._space.sources])) if self.bipartite else degrees

    @property
    def _end_degrees(self) -> list[Ints]:
        """Each node's edges as a source, and as a target."""
        if self.kind == "undirected":
            return [self.degrees] * 2
        ends = self.edges[:, 0], self.edges[:, -1]
        return [np.bincount(nodes, minlength=n) for nodes, n in zip(ends, self._space.shape)]

    def _degrees_at(self, rows: Ints) -> list[Ints]:
        """The edges that share each row's source, and its target; if typed, its relation too."""
        if not self.num_relations:
            return [degrees[ends] for degrees, ends in zip(self._end_degrees, rows.T)]
        counts = []
        for network, turned in ((self, rows), (self._reversed, rows[:, ::-1])):
            known, asked = (self._to_pairs(each)[:, 0] for each in (network.edges, turned))
            counts.append(np.searchsorted(known, asked, "right") - np.searchsorted(known, asked))
        return counts

    @property
    def notes(self) -> tuple[str, ...]:
        """How the edges were read, and what was ignored, merged or dropped."""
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
        return core.locate(self._stored, self._to_pairs(checked)).reshape(shape)

    def has_edges(self, pairs: Any) -> Bools:
        """Whether each pair is an edge."""
        return self.positions(pairs) >= 0

    def ids_of(self, pairs: Any) -> NDArray[Any]:
        """Pairs of node numbers as pairs of the nodes' own ids.

        >>> Network([("a", "b"), ("b", "c")]).ids_of([(2, 0)]).tolist()
        [['c', 'a']]
        """
        checked, shape = self._checked(pairs, "pairs")
        columns = [
            numbers if ids is None else ids[numbers]
            for numbers, ids in zip(checked.T, self._column_ids)
        ]
        return np.stack(columns, axis=1).reshape(*shape, self._width)

    def numbers_of(self, ids: Any) -> Ints:
        """Pairs of the nodes' own ids as pairs of node numbers.

        >>> Network([("a", "b"), ("b", "c")]).numbers_of([("c", "a")]).tolist()
        [[2, 0]]
        """
        numbers = sources.numbers_of_ids(ids, self._column_ids)
        return self._checked(numbers, "ids")[0]

    def with_edges(self, edges: Any) -> Network:
        """A network of the same nodes and kind with other edges, given as node numbers."""
        rows = self._checked(edges, "edges")[0]
        relations = Coded(rows[:, 1], self._relations) if self.num_relations else None
        listed = EdgeList(
            triples.ends_of(rows), self._space.sides, self._labels, relations=relations
        )
        return Network(listed, directed=self.directed)

    def __repr__(self) -> str:
        nodes = " × ".join(f"{size:,}" for size in self._space.sides)
        kind = self.kind
        if self.num_relations:
            kind = f"{self.num_relations:,} relation{'s' if self.num_relations > 1 else ''}"
        return f"Network({nodes} nodes, {self.num_edges:,} edges, {kind})"

    def __getstate__(self) -> dict[str, Any]:
        cached = {name for name, item in vars(Network).items() if isinstance(item, cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    def _refuse_typed(self, what: str) -> None:
        if self.num_relations:
            raise InputError(
                f"{what} needs edges that have no relation. Evaluate a knowledge graph with "
                "links.rank, or ignore the relations by naming only source= and target= "
                "(--source, --target)"
            )

    @property
    def _width(self) -> int:
        """The number of columns in a row."""
        return 3 if self.num_relations else 2

    @property
    def _column_ids(self) -> list[Labels | None]:
        """The ids of the numbers in each column, unless they have none."""
        sides = self._labels or (None,)
        return (
            [sides[0], self._relations, sides[0]] if self.num_relations else [sides[0], sides[-1]]
        )

    @property
    def _key_space(self) -> Space:
        """That of the pairs which `_to_pairs` gives."""
        nodes = self._space.sources
        if self.num_relations:
            return Space("bipartite", nodes * self.num_relations, nodes)
        return self._space

    def _to_pairs(self, rows: Ints) -> Ints:
        return triples.to_queries(rows, self.num_relations) if self.num_relations else rows

    def _to_rows(self, pairs: Ints) -> Ints:
        return triples.from_queries(pairs, self.num_relations) if self.num_relations else pairs

    @property
    def _stored(self) -> tuple[Space, NDArray[np.uint64]]:
        """The edges as a set of keys, whether or not they are typed."""
        return self._key_space, self._keys

    @property
    def _packed(self) -> tuple[Space, NDArray[np.uint64]]:
        """The same, for work that takes the two halves of a key for nodes."""
        self._refuse_typed("this")
        return self._stored

    @cached_property
    def _reversed(self) -> Network:
        return self.with_edges(self.edges[:, ::-1])

    @cached_property
    def _neighbors(self) -> core.Neighbors:
        return core.Neighbors(self._packed, False)

    @cached_property
    def _partners(self) -> core.Neighbors:
        """Like `_neighbors`, but with the two ends of a directed edge kept apart."""
        return core.Neighbors(self._packed, True) if self.directed else self._neighbors

    def _checked(self, pairs: Any, name: str) -> tuple[Ints, tuple[int, ...]]:
        """(k, 2) or (p, k, 2) pairs, or as many triples, as rows; and their leading shape."""
        array = as_array(sources.rows_of_frame(pairs), name)
        if self.num_relations:
            array = triples.as_triples(array, name, self.num_relations)
            check_range(triples.ends_of(array).reshape(-1, 2), name, self._space.shape)
            return array.reshape(-1, 3), array.shape[:-1]
        nested = array.ndim == 3 and array.shape[2] == 2
        rows = as_pairs(array.reshape(-1, 2) if nested else array, name)
        check_range(rows, name, self._space.shape)
        return rows, array.shape[:2] if nested else (len(rows),)


#: A network, or anything that `Network` takes.
NetworkSource = Union[Network, sources.EdgeSource]


def as_network(network: NetworkSource) -> Network:
    """``network`` itself, or the `Network` made from it."""
    if isinstance(network, Network):
        return network
    if isinstance(getattr(network, "network", None), Network):
        raise InputError("this takes a network; pass events.network, or split.pruned")
    is_path = isinstance(network, (str, os.PathLike))
    with answered_in("links.read_network" if is_path else "links.Network"):
        return Network(network)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
