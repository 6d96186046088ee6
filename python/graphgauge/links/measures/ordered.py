"""The forms in which `Metrics` holds its scores, and counts in the sorted ones."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from graphgauge._base import progress
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.links.arrays import FloatScores, nan_error

_SCORES_AT_ONCE = 1 << 20


class Sorted(NamedTuple):
    """Both sides' scores, rising."""

    positives: Floats
    negatives: Floats
    #: If a score stands for a block of negatives: how many come before each, and how many in all.
    before: Ints | None = None

    def above(self, bar: float, side: Literal["left", "right"], weight: float) -> tuple[int, float]:
        """The positives and weighted negatives above ``bar``, or for ``left`` at or above it."""
        positives, negatives, before = self
        lower = int(np.searchsorted(negatives, bar, side))
        higher = len(negatives) - lower if before is None else int(before[-1] - before[lower])
        return len(positives) - int(np.searchsorted(positives, bar, side)), weight * higher

    def top(self, k: int, weight: float) -> tuple[float, float]:
        """The ``k``-th highest score, and the fraction of the pairs with it that are in the top."""
        cut = -math.inf
        for scores in self[:2]:
            # The highest score of this side that has at least k at or above it.
            low, high = 0, len(scores)
            while low < high:
                middle = (low + high) // 2
                enough = sum(self.above(scores[middle], "left", weight)) >= k
                low, high = (middle + 1, high) if enough else (low, middle)
            cut = max(cut, scores[low - 1]) if low else cut
        sure, with_ties = (
            sum(self.above(cut, "right", weight)),
            sum(self.above(cut, "left", weight)),
        )
        return cut, (k - sure) / max(with_ties - sure, 1)

    def edges_in_top(self, k: int, weight: float) -> float:
        cut, share = self.top(k, weight)
        sure, with_ties = self.above(cut, "right", weight)[0], self.above(cut, "left", weight)[0]
        return float(sure + share * (with_ties - sure))


class Unsorted(NamedTuple):
    """Both sides' scores, which are free of NaN and which nothing will change."""

    positives: Floats
    negatives: Floats


class PerPositive(NamedTuple):
    """Negatives for each positive. They are too many to copy, so a checksum guards them."""

    positives: FloatScores
    negatives: FloatScores
    ranks: Floats
    checksum: int


def sort_sides(positives: FloatScores, negatives: FloatScores) -> Sorted:
    with progress.stage("Ranking scores"):
        sides = core.sort_scores(positives, negatives.ravel())
    if sides is None:
        raise nan_error(positives, negatives)
    return Sorted(*sides)


def clustered_variance(scores: PerPositive, ordered: Sorted) -> float:
    """That of the AUC, from one sum of DeLong's placements for a positive and its negatives."""
    count, each = scores.negatives.shape
    terms = core.count_below(ordered.negatives, scores.positives.astype(float), 0.5)
    step = max(_SCORES_AT_ONCE // each, 1)
    for start in range(0, count, step):
        rows = scores.negatives[start : start + step].astype(float).ravel()
        beaten = core.count_below(ordered.positives, rows, 0.5)
        terms[start : start + step] -= beaten.reshape(-1, each).sum(axis=1)
    return float(np.var(terms / (count * each), ddof=1) / count)
