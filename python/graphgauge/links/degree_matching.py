"""Negatives whose ends are spread over the nodes as those of some positives are."""

from __future__ import annotations

import numpy as np

from graphgauge import progress
from graphgauge._core import links as core
from graphgauge._types import Floats, Ints
from graphgauge.errors import InputError
from graphgauge.links.network import Network

#: A class of pairs is its number, the number of classes, and the salt of the hash that makes them.
ALL_PAIRS = (0, 1, 0)

#: The share of the negatives' ends that may be at other nodes than the positives' ends are.
_TOLERANCE = 0.05
_MOST_ROUNDS = 50
#: A node that is linked to nearly all others cannot be matched, and must not take every draw.
_LEAST_ACCEPTED = 0.02
_TRIAL_DRAWS = 4096


def by_degree(
    barred: Network,
    positives: Ints,
    count: int,
    seed: int,
    pair_class: tuple[int, int, int] = ALL_PAIRS,
) -> Ints:
    """Negatives among the ends of ``positives``, or of all edges if those are too few for any."""
    if count == 0:
        return np.empty((0, 2), np.int64)
    with progress.stage("Sampling negatives"):
        for pairs in (positives, barred.edges):
            stubs = _stubs(barred, pairs)
            drawn = core.degree_negatives(stubs, barred._packed, pair_class, count, seed)
            if len(drawn) == count:
                return drawn
    raise InputError(
        "too few non-edges join nodes that have edges to draw negatives by degree; "
        "ask for uniform ones"
    )


def _stubs(barred: Network, positives: Ints) -> Ints:
    """Sources and targets to draw from, with more of the nodes whose draws are often barred."""
    nothing = barred._space, barred._keys[:0]
    trial = core.degree_negatives(positives, nothing, ALL_PAIRS, _TRIAL_DRAWS, 0)
    if np.count_nonzero(barred.has_edges(trial)) <= _TOLERANCE / 2 * len(trial):
        return positives
    sides = [positives.ravel()] * 2 if barred.kind == "undirected" else positives.T
    wanted = [
        np.bincount(side, minlength=n) / len(side) for side, n in zip(sides, barred._space[1:])
    ]
    chances = _fitted(wanted, barred)
    if chances is wanted:
        return positives
    length = max(4 * len(positives), 1 << 16)
    steps = (np.arange(length) + 0.5) / length
    return np.stack([np.searchsorted(np.cumsum(side), steps) for side in chances], axis=1)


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
