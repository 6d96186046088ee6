"""How well scores tell edges from non-edges."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from graphgauge._base.errors import InputError, check_int, share
from graphgauge._base.guards import guarded
from graphgauge._base.types import Floats
from graphgauge._core import links as core
from graphgauge.links.measures.large_integers import Levels
from graphgauge.links.measures.ordered import (
    PerPositive,
    Sorted,
    Unsorted,
    clustered_variance,
    sort_sides,
)
from graphgauge.links.measures.prevalence import Sample
from graphgauge.report.result import Result

#: The fraction of its tied negatives that a positive ranks below.
TIES = {"average": 0.5, "optimistic": 0.0, "pessimistic": 1.0}


class RocCurve(NamedTuple):
    fpr: Floats
    tpr: Floats
    thresholds: Floats


class PrCurve(NamedTuple):
    precision: Floats
    recall: Floats
    thresholds: Floats


@dataclass(frozen=True)
class Confusion(Result):
    """The outcome of predicting an edge wherever the score is strictly above ``threshold``.

    Precision is 0 if nothing is predicted. At the true prevalence ``fp`` and ``tn`` are estimates.

    >>> from graphgauge import links
    >>> links.evaluate([0.9, 0.4], [0.5]).at_threshold(0.45)
    Confusion(threshold=0.45, tp=1, fp=1, fn=1, tn=0, precision=0.5, recall=0.5, f1=0.5)
    """

    threshold: float
    tp: int
    fp: float
    fn: int
    tn: float
    precision: float
    recall: float
    f1: float

    @property
    def predicts_every_pair(self) -> bool:
        return not (self.fn or self.tn)


@dataclass(frozen=True, eq=False, repr=False)
class Measured:
    """The metrics of one set of scores, each computed when it is asked for."""

    num_positives: int
    num_negatives: int
    ties: str
    _scores: Sorted | Unsorted | PerPositive
    _single_precision: bool = False
    _levels: Levels | None = None
    #: How many non-edges the negatives stand for, if that is more than themselves.
    _non_edges: int | None = None

    @property
    def roc_auc(self) -> float:
        """The chance that a positive outscores a negative, with a tie counting half."""
        return self._summary[0]

    @property
    def average_precision(self) -> float:
        """The mean over positives of the precision at their scores, as in scikit-learn."""
        if self._sample is not None:
            self._sample.average_precision().require()
        return self._summary[2]

    @property
    def mrr(self) -> float:
        """The mean reciprocal rank of a positive among its negatives."""
        if isinstance(self._scores, PerPositive):
            return float(np.mean(1 / self._scores.ranks))
        return self._summary[3]

    @property
    def per_positive(self) -> bool:
        """Whether each positive has negatives of its own."""
        return isinstance(self._scores, PerPositive)

    @property
    def ranks(self) -> Floats:
        """Each positive's rank among its own negatives, from 1, in the order of the input."""
        if not isinstance(self._scores, PerPositive):
            raise InputError("ranks need negatives for each positive, in the shape (p, k)")
        return self._scores.ranks

    def auc_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """DeLong's interval for `roc_auc`. A positive and its own negatives count as one draw.

        Args:
            confidence: Its level.

        Returns:
            The two ends; (0, 1) if a side has only one score.

        Raises:
            InputError: If ``confidence`` is not from 0 to 1.
        """
        from statistics import NormalDist

        tail = (1 - share("confidence", confidence)) / 2
        if math.isnan(self._auc_variance) or tail == 0:
            return 0.0, 1.0
        reach = -NormalDist().inv_cdf(tail) * math.sqrt(self._auc_variance)
        return max(0.0, self.roc_auc - reach), min(1.0, self.roc_auc + reach)

    def hits(self, k: int) -> float:
        """The fraction of positives strictly above the ``k``-th highest negative, as in OGB.

        Args:
            k: The cutoff.

        Returns:
            That fraction; with negatives for each positive, of those ranked at most ``k``.

        Raises:
            InputError: If there are fewer than ``k`` shared negatives.
        """
        if isinstance(self._scores, PerPositive):
            return float(np.mean(self._scores.ranks <= check_int("k", k, 1)))
        check_hits(k, self.num_negatives)
        positives, negatives, before = self._sorted
        place = self.num_negatives - k
        bar = negatives[place if before is None else np.searchsorted(before, place, "right") - 1]
        return (len(positives) - int(np.searchsorted(positives, bar, "right"))) / len(positives)

    def precision_at(self, k: int) -> float:
        """The fraction of edges among the ``k`` highest scores. Tied scores count pro rata.

        Args:
            k: The cutoff.

        Returns:
            That fraction.

        Raises:
            InputError: If there are fewer than ``k`` pairs, or the negatives do not support the
                metric at the true prevalence.
        """
        k = check_int("k", k, 1, self._num_pairs)
        if self._sample is not None:
            self._sample.precision_at(k).require()
        return self._sorted.edges_in_top(k, self._weight) / k

    def at_threshold(self, threshold: float) -> Confusion:
        """The confusion matrix when a score strictly above ``threshold`` predicts an edge.

        Args:
            threshold: Any number but NaN.

        Returns:
            The four counts, with precision, recall and F1.

        Raises:
            InputError: If the negatives do not support it at the true prevalence, or
                metrics against all non-edges have no counts at ``threshold``.
        """
        if not isinstance(threshold, Real) or math.isnan(threshold):
            raise InputError(f"threshold must be a number, not {threshold!r}")
        positives, negatives, before = self._sorted
        bar = float(threshold)
        if (
            before is not None
            and bar != -math.inf
            and bar not in positives
            and bar not in negatives
        ):
            raise InputError(
                "metrics against all non-edges know the counts only at the thresholds of their "
                f"curves, and {bar} is not one; use best_f1(), or sampled negatives"
            )
        if self._single_precision and abs(bar) < 3e38:
            # A float32 score of 0.1 is not above the threshold 0.1.
            bar = float(np.float32(bar))
        if self._levels is None:
            threshold = float(threshold)
        else:
            bar = self._levels.to_float(threshold)
        tp, fp = self._sorted.above(bar, "right", self._weight)
        if self._sample is not None:
            self._sample.precision(tp, round(fp / self._weight)).require()
        fn, tn = self.num_positives - tp, self._weight * self.num_negatives - fp
        precision, recall = tp / (tp + fp) if tp else 0.0, tp / self.num_positives
        f1 = 2 * tp / (2 * tp + fp + fn)
        return Confusion(threshold, tp, fp, fn, tn, precision, recall, f1)

    def best_f1(self) -> Confusion:
        """The confusion matrix at the threshold with the best F1, the highest if several tie.

        It is for validation scores: on the scores that chose the threshold, F1 is too high.

        Returns:
            What `at_threshold` gives there.

        Raises:
            InputError: If the negatives do not support it at the true prevalence.
        """

        def f1(threshold: float) -> float:
            bar = threshold if self._levels is None else self._levels.to_float(threshold)
            tp, fp = self._sorted.above(bar, "right", self._weight)
            return 2 * tp / (tp + fp + self.num_positives)

        best = self._best_threshold
        return self.at_threshold(-math.inf if best is None else max(best, -math.inf, key=f1))

    @guarded
    def roc_curve(self) -> RocCurve:
        """One point for each distinct score, as scikit-learn gives with none dropped."""
        scores, tp, fp = core.steps(self._sorted)
        rates = (np.concatenate([[0], counts]) / counts[-1] for counts in (fp, tp))
        return RocCurve(next(rates), next(rates), np.concatenate([[np.inf], scores]))

    @guarded
    def pr_curve(self) -> PrCurve:
        """Precision and recall at or above each distinct score, rising, as in scikit-learn.

        At the true prevalence it has only the points that the negatives support.

        Returns:
            The precisions, the recalls and the thresholds.

        Raises:
            InputError: If they support none.
        """
        scores, tp, fp = core.steps(self._sorted)
        scores, tp, fp = scores[::-1], tp[::-1], fp[::-1]
        precision, recall = tp / (tp + self._weight * fp), tp / tp[0]
        if self._sample is None:
            return PrCurve(np.append(precision, 1.0), np.append(recall, 0.0), scores.astype(float))
        kept = self._sample.precision(tp, fp).close()
        if not kept.any():
            self._sample.precision(tp[0], fp[0]).require()
        return PrCurve(precision[kept], recall[kept], scores[kept])

    @property
    def _weight(self) -> float:
        """How many non-edges each negative stands for."""
        return 1 if self._non_edges is None else self._non_edges / self.num_negatives

    @property
    def _num_pairs(self) -> int:
        return self.num_positives + (self._non_edges or self.num_negatives)

    @property
    def _rivals(self) -> int:
        """How many negatives each positive is ranked among."""
        return self.num_negatives // (self.num_positives if self.per_positive else 1)

    @cached_property
    def _sample(self) -> Sample | None:
        if self._non_edges is None:
            return None
        return Sample(*core.steps(self._sorted)[1:], self._non_edges)

    @cached_property
    def _has_average_precision(self) -> bool:
        return self._sample is None or self._sample.average_precision().supported

    @property
    def _best_threshold(self) -> float | None:
        """That of the best F1, among those that predict some edge and not every pair."""
        lowest = self._summary[4]
        if lowest is None:
            return None
        below = (side[: np.searchsorted(side, lowest)] for side in self._sorted[:2])
        best = max(float(side[-1]) for side in below if len(side))
        return best if self._levels is None else self._levels.to_score(best)

    @cached_property
    def _sorted(self) -> Sorted:
        if isinstance(self._scores, Sorted):
            return self._scores
        if isinstance(self._scores, Unsorted):
            return sort_sides(*self._scores)
        positives, negatives, _, checksum = self._scores
        again = core.row_ranks(positives, negatives.ravel(), TIES[self.ties])
        if again is None or again[1] != checksum:
            raise InputError("negative_scores has changed since evaluate was called; pass a copy")
        return sort_sides(positives, negatives)

    @cached_property
    def _summary(self) -> tuple[float, float, float, float, float | None]:
        return core.summarize(self._sorted, self._weight, TIES[self.ties])

    @cached_property
    def _auc_variance(self) -> float:
        if not isinstance(self._scores, PerPositive) or self.num_positives < 2:
            return self._summary[1]
        return clustered_variance(self._scores, self._sorted)


def check_hits(k: int, negatives: int) -> int:
    if check_int("k", k, 1) > negatives:
        raise InputError(f"hits({k}) needs at least {k:,} negatives, but there are {negatives:,}")
    return int(k)
