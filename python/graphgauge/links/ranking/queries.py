"""What a model is asked: one end of an edge, with the targets that are known to complete it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, choice
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.links.arrays import HELD_OUT, PARTS
from graphgauge.links.networks.existing import Existing
from graphgauge.links.networks.network import Network
from graphgauge.links.splits.existing import as_of
from graphgauge.links.splits.split import Split

#: The roles of known answers; see ``src/links/candidates/queries.rs``.
HELD, EARLIER, LATER = range(3)
#: The end that is missing.
SIDES = ("tail", "head")
#: The sources and the targets that exist at some time, by their numbers in the whole network.
Nodes = Sequence[Ints]


class Queries(NamedTuple):
    """Rising keys, and each one's known answers in compressed sparse row form."""

    keys: Ints
    starts: Ints
    known: NDArray[np.uint32]
    roles: NDArray[np.uint8]

    def between(self, start: int, stop: int) -> Queries:
        starts = self.starts[start : stop + 1]
        entries = slice(starts[0], starts[-1])
        return Queries(self.keys[start:stop], starts, self.known[entries], self.roles[entries])


class Layout(NamedTuple):
    """A key is a node or, with relations, a side, a node and a relation in one number."""

    sources: int
    targets: int
    relations: int

    @classmethod
    def of(cls, network: Network) -> Layout:
        return cls(*network._space.shape, network.num_relations)

    @property
    def keys_per_side(self) -> int:
        return self.sources * max(self.relations, 1)

    def decoded(self, keys: Ints) -> tuple[Ints, Ints, Ints]:
        """The sides, the nodes and the relations."""
        sides, rest = np.divmod(keys, self.keys_per_side)
        nodes, relations = np.divmod(rest, max(self.relations, 1))
        return sides, nodes, relations

    def asked(self, edges: Ints, reverse: bool = False) -> Ints:
        """The edges as (key, answer) pairs. In ``reverse``, the first end is the answer."""
        if not self.relations:
            return edges[:, ::-1] if reverse else edges
        node, relation, answer = edges.T[::-1] if reverse else edges.T
        keys = node * self.relations + relation + int(reverse) * self.keys_per_side
        return np.stack([keys, answer]).T

    def edges(self, keys: Ints, answers: Ints) -> Ints:
        """The opposite of `asked`, except that a pair has its query's node first."""
        if not self.relations:
            return np.stack([keys, answers], axis=1)
        sides, nodes, relations = self.decoded(keys)
        ends = np.where(sides, answers, nodes), np.where(sides, nodes, answers)
        return np.stack([ends[0], relations, ends[1]], axis=1)

    def name(self, key: int) -> str:
        side, node, relation = (int(each[0]) for each in self.decoded(np.array([key])))
        if not self.relations:
            return f"source {node}"
        return (
            f"the query (?, {relation}, {node})" if side else f"the query ({node}, {relation}, ?)"
        )

    def batches(self, queries: Queries, size: int) -> Iterator[Queries]:
        """Runs of up to ``size`` queries, each of one side."""
        heads = int(np.searchsorted(queries.keys, self.keys_per_side))
        for first, last in ((0, heads), (heads, len(queries.keys))):
            for start in range(first, last, size):
                yield queries.between(start, min(start + size, last))


def listed_edges(split: Split, part: str) -> Ints:
    """The rows of a held-out ``part``, if it has any."""
    if not hasattr(split, "pruned"):
        raise InputError("this needs a Split, as links.split and links.load_split give")
    edges: Ints = getattr(split, choice("part", part, HELD_OUT))
    if not len(edges):
        raise InputError(f"the split has no {part} edges to score")
    return edges


def when_due(split: Split, part: str) -> tuple[Split, Nodes | None]:
    """`as_of` without the negatives, and the nodes that it keeps of a split by time."""
    # Each user's latest edges have no common time, at which a node could be still to come.
    if split.train_times is None:
        return split, None
    so_far = (getattr(split, name) for name in PARTS[: PARTS.index(part) + 1])
    bare = replace(split, val_neg=split.val[:0], test_neg=split.test[:0])
    return as_of(bare, part), Existing(split.network, *so_far).nodes


def both_ways(network: Network, edges: Ints) -> list[Ints]:
    """The (key, answer) pairs of ``edges``. A triple or an undirected edge gives two."""
    layout = Layout.of(network)
    if network.num_relations or network.kind == "undirected":
        return [layout.asked(edges), layout.asked(edges, reverse=True)]
    return [edges]


def gather(network: Network, keys: Ints, parts: Sequence[tuple[Ints, int]]) -> Queries:
    """The queries of ``keys``, from (key, answer) pairs with their roles."""
    parts = list(parts)
    if not network.bipartite and not network.num_relations:
        parts.append((np.stack([keys, keys], axis=1), EARLIER))
    return Queries(keys, *core.known_answers(keys, network._space.targets, parts))


def unlinked(network: Network, keys: Ints | None = None, held: Ints | None = None) -> Queries:
    """The queries for the targets of ``keys``, or of all sources, that no edge has yet."""
    layout = Layout.of(network)
    if network.kind == "undirected":
        parts = [(pairs, EARLIER) for pairs in both_ways(network, network.edges)]
    else:
        parts = [(layout.asked(network.edges), EARLIER)]
    if held is not None:
        parts.append((layout.asked(held), HELD))
    if keys is None:
        keys = np.arange(layout.keys_per_side, dtype=np.int64)
    return gather(network, keys, parts)
