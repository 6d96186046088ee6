"""Holding out nodes, with negatives that have as many new ends as their edges."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, choice
from graphgauge._base.types import Bools, Ints
from graphgauge._core import links as core
from graphgauge.links.arrays import HELD_OUT, Parts
from graphgauge.links.measures.prevalence import MOST_NEGATIVES
from graphgauge.links.networks.network import Network
from graphgauge.links.sampling.degree_matching import alike_among, by_degree
from graphgauge.links.sampling.negatives import KEPT_END, corruptions, sample_negatives
from graphgauge.links.splits.new_ends import MARKS
from graphgauge.links.splits.split import Split
from graphgauge.links.splitting import holdouts
from graphgauge.links.splitting.split_negatives import NegativePlan, Wishes, room_of

SIDES = ("source", "target")
_MOST_DRAWS = 20


def split_nodes(
    network: Network,
    sizes: tuple[float, float],
    side: bool | str,
    wishes: Wishes,
    seed: int,
    settings: dict[str, object],
) -> Split:
    """If the test nodes are linked to all others, and so have no negative, others are drawn."""

    def draw(own_seed: int) -> Split:
        with progress.stage("Holding out nodes"):
            parts = _hold_out(network, *sizes, own_seed, side)
        plan = NegativePlan.checked(network, len(parts[1]) + len(parts[2]), *wishes)
        return _with_negatives(network, parts, plan, own_seed, settings, wishes.ratio is None)

    first = draw(seed)
    if round(first.settings["ratio"] * len(first.test)) and not first.test_neg.size:
        for attempt in range(_MOST_DRAWS):
            with suppress(InputError):
                if (other := draw(core.derive_seed(seed, 100 + attempt))).test_neg.size:
                    return replace(other, seed=seed)
    return first


def _hold_out(network: Network, test: float, val: float, seed: int, side: bool | str) -> Parts:
    """Every edge of some random nodes. One between a validation and a test node is for test."""
    if side is not True:
        choice("by_node, unless it is True,", side, SIDES)
        if not network.bipartite:
            raise InputError(
                "only a bipartite network has sides; pass by_node=True (--by-node), or read it "
                "with bipartite=True (--bipartite)"
            )
    parts = []
    for number, degrees in enumerate(network.degrees if network.bipartite else [network.degrees]):
        parts.append(np.zeros(len(degrees), np.uint8))
        if side in (True, SIDES[number]):
            nodes = np.flatnonzero(degrees)
            nodes = nodes[core.permutation(len(nodes), core.derive_seed(seed, 1 + number))]
            tests, vals = (holdouts.count_of(size, len(nodes)) for size in (test, val))
            parts[-1][nodes[:tests]] = 2
            parts[-1][nodes[tests : tests + vals]] = 1
    sources, targets = network.edges.T
    found = holdouts.shuffled_parts(
        network, np.maximum(parts[0][sources], parts[-1][targets]), seed
    )
    if not len(found[0]) or (test and not len(found[2])):
        raise InputError(
            f"test={test} and val={val} of the nodes of {network!r} leave "
            f"{len(found[0]):,} edges for training and {len(found[2]):,} for test; a count such as "
            "test=1, val=0 holds out that many nodes"
        )
    return found


def _with_negatives(
    network: Network,
    parts: Parts,
    plan: NegativePlan,
    seed: int,
    settings: dict[str, object],
    may_lower_ratio: bool,
) -> Split:
    """The split of ``parts``, with the new ends of its held-out edges marked."""
    if plan.negatives == "hard":
        raise InputError("hard negatives need neighbours, which a new node lacks; ask for corrupt")
    if network.kind == "undirected" and plan.replace != "either":
        raise InputError("a split by node of an undirected network replaces either endpoint")
    first = _first_parts(network, parts)
    negatives = [np.empty((0, 2), np.int64)] * len(parts)
    if plan.negatives is not None:
        known = [side == 0 for side in first]
        blocks = [[_Block(network, known, parts[0], np.arange(len(parts[0])))]]
        blocks += [_blocks(network, first, edges) for edges in parts[1:]]
        if plan.negatives == "corrupt":
            plan = _within_room(plan, blocks[1] + blocks[2], may_lower_ratio)
        seeds = [core.derive_seed(core.derive_seed(seed, 0), number) for number in range(3)]
        negatives[0] = _shared(parts[0], blocks[0], plan, plan.train_ratio, None, seeds[0])
        trained = network.with_edges(parts[0]) if plan.negatives == "degree" else None
        for number in (1, 2):
            if plan.negatives == "corrupt":
                negatives[number] = _for_each(parts[number], blocks[number], plan, seeds[number])
            else:
                negatives[number] = _shared(
                    parts[number], blocks[number], plan, plan.ratio, trained, seeds[number]
                )
    columns = {}
    for name, edges in zip(HELD_OUT, parts[1:]):
        are_new = (first[end][edges[:, end]] > 0 for end in (0, 1))
        columns[name] = {mark: new.astype(np.int64) for mark, new in zip(MARKS, are_new)}
    train_neg, val_neg, test_neg = negatives
    settings = {**settings, **vars(plan)}
    return Split(*parts, train_neg, val_neg, test_neg, seed, settings, network, columns)


class _Block:
    """The pairs between two groups of nodes, as a network of its own.

    All its edges are in one part, of whose ``edges`` they are the ``rows``.
    """

    def __init__(self, whole: Network, members: list[Bools], edges: Ints, rows: Ints) -> None:
        self.rows, self.is_undirected = rows, whole.kind == "undirected"
        self.nodes = [np.flatnonzero(side) for side in members]
        is_square = not whole.bipartite and np.array_equal(members[0], members[1])
        ends = (edges if len(rows) == len(edges) else np.take(edges, rows, axis=0)).T
        if self.is_undirected and not is_square:
            ends = np.where(members[0][ends[0]], ends, ends[::-1])
        self.positives = _renumbered([np.cumsum(side) - 1 for side in members], ends.T)
        sizes = len(self.nodes[0]), len(self.nodes[1])
        self.network = Network(self.positives, sizes[0] if is_square else sizes, whole.directed)

    def outside(self, pairs: Ints) -> Ints:
        """Pairs of the block in the node numbers of the whole network."""
        found = _renumbered(self.nodes, pairs)
        if self.is_undirected:
            falling = found[..., 0] > found[..., 1]
            found[falling] = found[falling][:, ::-1]
        return found


def _renumbered(numbers: list[Ints], pairs: Ints) -> Ints:
    if np.array_equal(numbers[0], numbers[1]):
        return np.take(numbers[0], pairs)
    return np.stack([np.take(numbers[end], pairs[..., end]) for end in (0, 1)], axis=-1)


def _first_parts(network: Network, parts: Parts) -> list[NDArray[np.int8]]:
    """The first part that has each source, and each target. It is -1 for a node with no edge."""
    first = [np.full(size, -1, np.int8) for size in network._space.sides]
    for number in reversed(range(len(parts))):
        first[0][parts[number][:, 0]] = first[-1][parts[number][:, 1]] = number
    return [first[0], first[-1]]


def _blocks(network: Network, first: list[NDArray[np.int8]], edges: Ints) -> list[_Block]:
    """One for each two groups that ``edges`` join. No two parts have a block in common."""
    sources, targets = first[0][edges[:, 0]], first[1][edges[:, 1]]
    if network.kind == "undirected":
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    blocks = []
    for source, target in np.ndindex(3, 3):
        rows = np.flatnonzero((sources == source) & (targets == target))
        if len(rows):
            blocks.append(_Block(network, [first[0] == source, first[1] == target], edges, rows))
    return blocks


def _shared(
    edges: Ints,
    blocks: list[_Block],
    plan: NegativePlan,
    ratio: float,
    trained: Network | None,
    seed: int,
) -> Ints:
    """Negatives in the order of the edges that they match. A block gives no more than it has.

    Held-out edges are matched by their degrees in ``trained``.
    """
    total = check_int("the number of negatives", round(ratio * len(edges)), 0, MOST_NEGATIVES)

    def draw(number: int, count: int) -> Ints:
        block, block_seed = blocks[number], core.derive_seed(seed, number)
        if plan.negatives == "degree" and block.network.num_non_edges:
            ends = block.positives
            if trained is not None:
                ends = alike_among(block.network, block.nodes, edges[block.rows], trained)
            return block.outside(by_degree(block.network, ends, count, block_seed))
        count = min(count, block.network.num_non_edges)
        return block.outside(sample_negatives(block.network, count, seed=block_seed))

    if len(blocks) == 1:
        return draw(0, total)
    block_of = np.empty(len(edges), np.uint8)
    for number, block in enumerate(blocks):
        block_of[block.rows] = number
    block_of = block_of[np.arange(total) * len(edges) // max(total, 1)]
    negatives = np.full((total, 2), -1, np.int64)
    for number in range(len(blocks)):
        places = np.flatnonzero(block_of == number)
        drawn = draw(number, len(places))
        negatives[places[: len(drawn)]] = drawn
    return np.compress(negatives[:, 0] >= 0, negatives, axis=0)


def _within_room(plan: NegativePlan, blocks: list[_Block], may_lower: bool) -> NegativePlan:
    """``plan``, with no more negatives for each edge than every edge can have."""
    kept, most = KEPT_END[plan.replace], int(plan.ratio)
    for block in blocks:
        room = room_of(block.network, block.positives)
        most = min(most, int((room[0] + room[1] if kept is None else room[kept]).min()))
    if most < (1 if may_lower else plan.ratio):
        raise InputError(
            f"a held-out edge has only {most:,} corruptions with as many new nodes; lower ratio, "
            "hold out more nodes, or ask for uniform negatives"
        )
    return replace(plan, ratio=most)


def _for_each(edges: Ints, blocks: list[_Block], plan: NegativePlan, seed: int) -> Ints:
    each, kept = int(plan.ratio), KEPT_END[plan.replace]
    check_int("the number of negatives in all", each * len(edges), 0, MOST_NEGATIVES)
    negatives = np.empty((len(edges), each, 2), np.int64)
    for number, block in enumerate(blocks):
        block_seed = core.derive_seed(seed, number)
        drawn = corruptions(block.network, block.positives, each, kept, None, block_seed)
        negatives[block.rows] = block.outside(drawn)
    return negatives
