"""From the places of the held-out answers to each metric's value for each query."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.types import Bools, Floats, Ints
from graphgauge.links.measures.influence import centred
from graphgauge.links.measures.measured import TIES
from graphgauge.links.measures.paired import Influence

Lists = NDArray[np.int32]

USUAL_CUT = 20
#: Metrics with a value for each answer, of which all but the last need whole ranks.
OF_RANKS = ("mrr", "mean_rank", "amri", "hits")
#: Metrics with a value for each list.
OF_LISTS = ("recall", "precision", "ndcg", "map", "hit_rate", "coverage")


@dataclass(frozen=True, eq=False)
class Standings:
    """What the core found. A query has one list, and one or more held-out answers."""

    #: For each query: its key, the candidates that are no known answer, and its best of `targets`.
    keys: Ints
    rivals: Ints
    lists: Lists
    #: For each answer: its query's position, and its target.
    query: Ints
    answers: Ints
    #: How many rivals, held-out answers and later answers are above it and level with it.
    places: Ints
    targets: int
    ties: str

    def by_group(self, groups: Ints) -> dict[int, Standings]:
        """Those of the queries of each group, by rising group."""
        names, numbers = np.unique(groups, return_inverse=True)

        def members(of: Ints) -> list[Ints]:
            return np.split(np.argsort(of, kind="stable"), np.cumsum(np.bincount(of))[:-1])

        parts = zip(names.tolist(), members(numbers), members(numbers[self.query]))
        return {
            name: replace(
                self,
                keys=self.keys[queries],
                rivals=self.rivals[queries],
                lists=self.lists[queries],
                query=np.searchsorted(queries, self.query[answers]),
                answers=self.answers[answers],
                places=self.places[answers],
            )
            for name, queries, answers in parts
        }

    @cached_property
    def counts(self) -> Ints:
        """Each query's held-out answers."""
        return np.bincount(self.query)

    @property
    def ranks(self) -> Floats:
        return np.asarray(1 + self.places[:, 0] + TIES[self.ties] * self.places[:, 1])

    @property
    def expected_ranks(self) -> Floats:
        return np.asarray(1 + self.rivals[self.query] / 2)

    def values(self, kind: str, k: int) -> Floats:
        """One for each answer or each list. Their mean is the metric."""
        if kind == "mrr":
            return 1 / self.ranks
        if kind == "mean_rank":
            return self.ranks
        if kind == "amri":
            # With no rivals at all, a model is as good as chance.
            chance = np.mean(self.expected_ranks - 1)
            return np.asarray(1 - (self.ranks - 1) / chance if chance else 0 * self.ranks)
        if kind == "hits":
            return (self.ranks <= k).astype(float)
        if kind == "coverage":
            shares = 1 / np.maximum(self._times_listed(k), 1)
            return self._over_lists(shares, k) * (len(self.keys) / self.targets)
        sums = np.bincount(self.query, self._gains(kind, min(k, self.targets)))
        best = np.minimum(self.counts, min(k, self.targets))
        if kind == "ndcg":
            return np.asarray(sums / _discounts(int(best.max()))[best])
        divisors: dict[str, Ints | int] = {
            "recall": self.counts,
            "precision": k,
            "map": best,
            "hit_rate": 1,
        }
        return np.asarray(sums / divisors[kind])

    def value(self, kind: str, k: int) -> float:
        if kind == "coverage":
            return np.count_nonzero(self._times_listed(k)) / self.targets
        return float(np.mean(self.values(kind, k)))

    def influence(self, kind: str, k: int) -> Influence:
        """What each answer adds to the error. Those of a list share its part equally."""
        value = self.value(kind, k)
        if kind == "coverage":
            # Without a list, the targets that only it has would be lost.
            terms = self._over_lists(self._times_listed(k) == 1, k) / self.targets
        elif kind == "amri":
            chances = self.expected_ranks - 1
            terms = ((1 - value) * chances - (self.ranks - 1)) / (chances.sum() or 1)
        else:
            terms = self.values(kind, k)
            terms /= len(terms)
        terms = centred(terms)
        if kind in OF_LISTS:
            terms = (terms / self.counts)[self.query]
        # One list says nothing of how lists vary.
        return Influence(value, terms, np.empty(0), 0.0 if len(self.keys) > 1 else math.inf)

    def _times_listed(self, k: int) -> Ints:
        listed = self.lists[:, :k]
        return np.bincount(listed[listed >= 0], minlength=self.targets)

    def _over_lists(self, weights: Floats | Bools, k: int) -> Floats:
        # The -1 that fills up a short list finds the 0.
        return np.asarray(np.append(weights, 0.0)[self.lists[:, :k]].sum(axis=1))

    @cached_property
    def _in_list(self) -> tuple[Ints, Ints]:
        """How many targets of any role are above each answer, and level with it."""
        places = self.places.T
        return places[0] + places[2] + places[4], places[1] + places[3] + places[5]

    def _gains(self, kind: str, k: int) -> Floats:
        """What each answer adds to its list's sum, on average over the orders of its ties."""
        above, level = self._in_list
        hits_above, hits_level = self.places[:, 2], self.places[:, 3]
        if self.ties != "average":
            above = above + int(TIES[self.ties]) * (level - hits_level)
            level = hits_level
        # Its tie takes the positions after `above`, of which those up to `last` are in the cut.
        above = np.minimum(above, k)
        last = np.minimum(above + level, k)
        inside = last - above
        if kind == "ndcg":
            discounts = _discounts(k)
            return np.asarray((discounts[last] - discounts[above]) / level)
        if kind == "map":
            # Each position of the tie before its own holds a hit with this chance.
            chance = (hits_level - 1) / np.maximum(level - 1, 1)
            harmonic = _running_sums(1 / np.arange(1, k + 1))
            reciprocals = harmonic[last] - harmonic[above]
            hits = hits_above + 1 - chance * (above + 1)
            return np.asarray((hits * reciprocals + chance * inside) / level)
        if kind == "hit_rate":
            any_inside = 1 - _chance_of_none(level, hits_level, inside)
            return np.where(hits_above == 0, any_inside / hits_level, 0)
        return np.asarray(inside / level)


def _running_sums(terms: Floats) -> Floats:
    return np.append(0, np.cumsum(terms))


def _discounts(k: int) -> Floats:
    """The DCG of hits in the first 0 to ``k`` positions."""
    return _running_sums(1 / np.log2(np.arange(2, k + 2)))


def _chance_of_none(items: Ints, hits: Ints, drawn: Ints) -> Floats:
    """That so many of the items, drawn at random, are all misses."""
    logs = _running_sums(np.log(np.arange(1, items.max() + 1)))
    left = items - hits - drawn
    exponent = (logs[items - hits] - logs[np.maximum(left, 0)]) - (
        logs[items] - logs[items - drawn]
    )
    return np.where(left < 0, 0, np.exp(np.minimum(exponent, 0)))
