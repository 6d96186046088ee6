"""Negatives whose ends have the degrees that those of some positives have."""

from __future__ import annotations

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.io.ids import number_ids
from graphgauge.links.networks.network import Network

#: A class of pairs is its number, the number of classes, and the salt of the hash that makes them.
ALL_PAIRS = (0, 1, 0)

#: The share of the negatives' ends that may be at other nodes than the positives' ends are.
_TOLERANCE = 0.05
_MOST_ROUNDS = 50
#: A node that is linked to nearly all others cannot be matched, and must not take every draw.
_LEAST_ACCEPTED = 0.02
_TRIAL_DRAWS = 4096
#: Degrees within this factor are alike, or a hub would be like no other node.
_ALIKE = 1.2


def by_degree(
    barred: Network,
    positives: Ints,
    count: int,
    seed: int,
    pair_class: tuple[int, int, int] = ALL_PAIRS,
    alike_in: Network | None = None,
) -> Ints:
    """Negatives among the ends of ``positives``, or of all edges if those are too few for any.

    With ``alike_in``, an end stands for all nodes of its degree in that network. Held-out pairs
    need this: if only their edges' own nodes had negatives, a node listed once would mark an edge.
    """
    if count == 0:
        return np.empty((0, barred._width), np.int64)
    if barred.num_relations:
        return _typed(barred, positives, count, seed, pair_class, alike_in)
    with progress.stage("Sampling negatives"):
        for pairs, known in ((positives, alike_in), (barred.edges, None)):
            stubs = _stubs(barred, pairs, known)
            drawn = core.degree_negatives(stubs, barred._packed, pair_class, count, seed)
            if len(drawn) == count:
                return drawn
    raise InputError(
        "too few non-edges join nodes that have edges to draw negatives by degree; "
        "ask for uniform ones"
    )


def alike_among(block: Network, nodes: list[Ints], positives: Ints, trained: Network) -> Ints:
    """Ends like those of ``positives``, in a ``block`` of some ``nodes`` of ``trained``."""
    chances = _spread(_shares(positives, trained), trained)
    return _listed([chance[side] for chance, side in zip(chances, nodes)], block)


def _typed(
    barred: Network,
    positives: Ints,
    count: int,
    seed: int,
    pair_class: tuple[int, int, int],
    alike_in: Network | None,
) -> Ints:
    """The same in the bipartite network that joins each (head, relation) to its tails."""
    listed = [barred.edges, positives, positives[:0] if alike_in is None else alike_in.edges]
    pairs = barred._to_pairs(np.concatenate(listed))
    pairs[:, 0], queries = number_ids(pairs[:, 0])
    edges, wanted, known = np.split(pairs, np.cumsum([len(rows) for rows in listed[:2]]))
    sided = Network(edges, (len(queries), barred.num_nodes))
    trained = None if alike_in is None else sided.with_edges(known)
    drawn = by_degree(sided, wanted, count, seed, pair_class, trained)
    drawn[:, 0] = queries[drawn[:, 0]]
    return barred._to_rows(drawn)


def _stubs(barred: Network, positives: Ints, alike_in: Network | None) -> Ints:
    """Sources and targets to draw from, with more of the nodes whose draws are often barred."""
    stubs, wanted = positives, None
    if alike_in is not None:
        wanted = _spread(_shares(positives, barred), alike_in)
        stubs = _listed(wanted, barred)
    nothing = barred._space, barred._keys[:0]
    trial = core.degree_negatives(stubs, nothing, ALL_PAIRS, _TRIAL_DRAWS, 0)
    if np.count_nonzero(barred.has_edges(trial)) <= _TOLERANCE / 2 * len(trial):
        return stubs
    wanted = wanted or _shares(positives, barred)
    chances = _fitted(wanted, barred)
    return stubs if chances is wanted else _listed(chances, barred)


def _shares(pairs: Ints, network: Network) -> list[Floats]:
    """Each node's share of the sources, and of the targets."""
    sides = [pairs.ravel()] * 2 if network.kind == "undirected" else pairs.T
    return [
        np.bincount(side, minlength=n) / len(side) for side, n in zip(sides, network._space.shape)
    ]


def _spread(shares: list[Floats], network: Network) -> list[Floats]:
    """``shares``, pooled among nodes of like degree, and dealt out again by degree."""
    degrees = network._end_degrees
    classes = [(np.log1p(side) / np.log(_ALIKE)).astype(np.int64) for side in degrees]
    if network.directed:
        classes = [number_ids(classes[0] << 32 | classes[1])[0]] * 2
    spread = []
    for share, degree, group in zip(shares, degrees, classes):
        weight = degree + 1.0
        spread.append(weight * np.bincount(group, share)[group] / np.bincount(group, weight)[group])
    return spread


def _listed(chances: list[Floats], network: Network) -> Ints:
    """Sources and targets in those proportions, and so many that a node of degree 1 has some."""
    length = max(2 * network.num_edges, 1 << 16)

    def nodes(chance: Floats, count: int) -> Ints:
        totals = np.cumsum(chance)
        ends = np.rint(totals / totals[-1] * count).astype(np.int64)
        return np.repeat(np.arange(len(chance)), np.diff(ends, prepend=0))

    if network.kind == "undirected":
        return nodes(chances[0], 2 * length).reshape(length, 2)
    return np.stack([nodes(side, length) for side in chances], axis=1)


def _fitted(wanted: list[Floats], barred: Network) -> list[Floats]:
    """Chances for sources and targets that give ``wanted`` once the barred draws are rejected."""
    edges = barred.edges
    ends = edges[(wanted[0][edges[:, 0]] > 0) & (wanted[1][edges[:, 1]] > 0)].T
    if barred.kind == "undirected":
        ends = np.concatenate([ends, ends[::-1]], axis=1)
    chances = best = wanted
    least_error = 1.0
    for _ in range(_MOST_ROUNDS):
        found = []
        for side in (0, 1):
            own, other = chances[side], chances[1 - side]
            linked = np.bincount(ends[side], other[ends[1 - side]], len(own))
            itself = 0.0 if barred.bipartite else other
            found.append(own * (1 - linked - itself))
        accepted = found[0].sum()
        if accepted < _LEAST_ACCEPTED:
            break
        error = max(abs(got / accepted - goal).sum() / 2 for got, goal in zip(found, wanted))
        if error < least_error - 1e-9:
            best, least_error = chances, error
        if error <= _TOLERANCE:
            break
        # Both sides move at once, so each takes half of the step.
        scaled = [
            own * np.sqrt(np.divide(goal * accepted, got, np.ones(len(own)), where=got > 1e-15))
            for own, goal, got in zip(chances, wanted, found)
        ]
        chances = [side / side.sum() for side in scaled]
    return best
