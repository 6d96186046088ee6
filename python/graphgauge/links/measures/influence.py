"""What each scored pair adds to the error of a metric: its influence function."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from graphgauge._base.types import Floats
from graphgauge._core import links as core
from graphgauge.links.arrays import Scores
from graphgauge.links.measures.figures import parse, value_of
from graphgauge.links.measures.large_integers import as_floats
from graphgauge.links.measures.measured import TIES
from graphgauge.links.measures.measuring import measure_later
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.measures.paired import Influence

_NONE = np.empty(0)


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's metrics in one run, with its scores in the order that all models share."""

    metrics: Metrics
    #: The positives, then the negatives, unless those are all non-edges and so add no error.
    scores: Floats
    #: Whether each positive's own negatives count as part of it, for want of their nodes.
    by_query: bool = False

    @classmethod
    def copy_of(cls, positives: Scores, negatives: Scores, ties: str, has_ends: bool) -> Scored:
        """From scores with no NaN. It copies them, since the tests are worked out later."""
        (positives, negatives), levels = as_floats([positives, negatives])
        scores = np.concatenate([positives, negatives.ravel()], dtype=float)
        first, second = np.split(scores, [len(positives)])
        single = positives.dtype == np.float32
        metrics = measure_later(first, second.reshape(negatives.shape), ties, single, levels)
        return cls(metrics, scores, by_query=metrics.per_positive and not has_ends)

    @property
    def positives(self) -> Floats:
        return self.scores[: self.metrics.num_positives]

    @property
    def negatives(self) -> Floats:
        return self.scores[self.metrics.num_positives :]

    def influence(self, metric: str) -> Influence:
        kind, k = parse(metric)
        if kind == "roc_auc":
            positives, negatives = self._auc()
            # The placements add up to the AUC, which saves sorting each side.
            return self._finished(float(positives.sum()), positives, negatives)
        value, roughness = value_of(self.metrics, metric), 0.0
        if kind == "average_precision":
            positives, negatives = self._average_precision()
        elif kind == "precision":
            positives, negatives = self._precision_at(k)
        elif self.metrics.per_positive:
            ranks = self.metrics.ranks
            positives = (1 / ranks if kind == "mrr" else ranks <= k) / len(ranks)
            negatives = _NONE
        elif kind == "mrr":
            positives, negatives = self._mrr()
        else:
            positives, negatives, roughness = self._hits(k)
        return self._finished(value, positives, negatives, roughness)

    def _finished(
        self, value: float, positives: Floats, negatives: Floats, roughness: float = 0.0
    ) -> Influence:
        if self.by_query and len(negatives):
            positives, negatives = positives + negatives.reshape(len(positives), -1).sum(1), _NONE
        return Influence(value, centred(positives), centred(negatives), roughness)

    def _auc(self) -> tuple[Floats, Floats]:
        """DeLong's placements."""
        scale = 1 / (self.metrics.num_positives * self.metrics.num_negatives)
        if not len(self.negatives):
            return scale * self._negatives_below(0.5), _NONE
        count = self.metrics.num_positives
        beaten, beating = np.split(core.place_scores(self.scores, count), [count])
        beaten *= scale
        beating *= -scale
        return beaten, beating

    def _average_precision(self) -> tuple[Floats, Floats]:
        """A pair moves the precision of every positive that is not above it."""
        count = self.metrics.num_positives
        true = count - self._positives_below(self.positives, 0)
        false = self.metrics.num_negatives - self._negatives_below(0)
        gain, loss = false / (true + false) ** 2, true / (true + false) ** 2
        positives = true / (true + false) + self._sum_below(gain, self.positives, 1)
        return positives / count, -self._sum_below(loss, self.negatives, 1) / count

    def _mrr(self) -> tuple[Floats, Floats]:
        """A negative costs each positive below it one place."""
        count, tie_share = self.metrics.num_positives, TIES[self.metrics.ties]
        ranks = 1 + self.metrics.num_negatives - self._negatives_below(1 - tie_share)
        cost = 1 / (ranks * np.maximum(ranks - 1, 1))
        return 1 / ranks / count, -self._sum_below(cost, self.negatives, tie_share) / count

    def _hits(self, k: int) -> tuple[Floats, Floats, float]:
        """Each of the top ``k`` negatives lifts the bar past as many positives as lie near it."""
        count = self.metrics.num_positives
        above = self.metrics.num_negatives - self._negatives_below(0)
        positives = (above < k) / count
        if not len(self.negatives):
            return positives, _NONE, 0.0
        chances, hits = self._hits_in_new_samples(k)
        spread = math.sqrt(np.sum(chances * (hits - np.sum(chances * hits)) ** 2))
        bar = self.metrics._sorted.negatives[-k]
        higher, tied = np.sum(self.negatives > bar), np.sum(self.negatives == bar)
        top = _in_top(self.negatives, bar, (k - higher) / tied)
        # Hits rise in steps, and which step the bar is on belongs to no one negative. Where ties
        # make the steps few and high, that is most of the error.
        steps = np.diff(hits)
        coarseness = np.sum(steps**2) / np.sum(steps) ** 2 if steps.any() else 0.0
        return positives, top * -spread / math.sqrt(k), spread**2 * min(1, 2 * coarseness + 1 / k)

    def _hits_in_new_samples(self, k: int) -> tuple[Floats, Floats]:
        """Chances and values of Hits@k, if the bar moved to where a nearby negative is now."""
        positives, negatives, _ = self.metrics._sorted
        reach = 4 * math.isqrt(k) + 4
        places = np.arange(max(k - reach, 0), min(k + reach, len(negatives)) + 1)
        bars = negatives[-np.maximum(places, 1)]
        if places[0] == 0 and positives[-1] > bars[0]:
            # The bar may also rise past every negative that was seen, to the next score.
            bars[0] = positives[np.searchsorted(positives, bars[0], "right")]
        # The place of a new sample's k-th negative has a gamma distribution.
        middles = np.maximum(places, 0.25)
        logs = (k - 1) * np.log(middles) - middles
        chances = np.exp(logs - logs.max())
        chances[places == 0] /= 2
        return chances / chances.sum(), 1 - self._positives_below(bars, 1) / len(positives)

    def _precision_at(self, k: int) -> tuple[Floats, Floats]:
        """A pair in the top pushes out one at the margin."""
        metrics, reach = self.metrics, 2 * math.isqrt(k)
        low, high = max(k - reach, 0), min(k + reach, metrics._num_pairs)
        ordered = metrics._sorted
        gained = ordered.edges_in_top(high, 1) - (ordered.edges_in_top(low, 1) if low else 0)
        marginal, top = gained / (high - low), ordered.top(k, 1)
        positives, negatives = _in_top(self.positives, *top), _in_top(self.negatives, *top)
        return positives * (1 - marginal) / k, negatives * -marginal / k

    def _negatives_below(self, tie_share: float) -> Floats:
        """For each positive."""
        _, negatives, before = self.metrics._sorted
        counts = core.count_below(negatives, self.positives, tie_share)
        return counts if before is None else np.interp(counts, np.arange(len(before)), before)

    def _positives_below(self, scores: Floats, tie_share: float) -> Floats:
        return core.count_below(self.metrics._sorted.positives, scores, tie_share)

    def _sum_below(self, values: Floats, scores: Floats, tie_share: float) -> Floats:
        """The sum of the positives' ``values`` below each of ``scores``."""
        lower = self._positives_below(self.positives, 0).astype(np.int64)
        totals = np.append(0, np.cumsum(np.bincount(lower, values, len(values))))
        with_ties = totals[self._positives_below(scores, 1).astype(np.int64)]
        if tie_share == 1:
            return np.asarray(with_ties)
        below = totals[self._positives_below(scores, 0).astype(np.int64)]
        return np.asarray(below + tie_share * (with_ties - below))


def _in_top(scores: Floats, cut: float, tied_share: float) -> Floats:
    return np.asarray((scores > cut) + tied_share * (scores == cut), float)


def centred(values: Floats) -> Floats:
    """In place, and scaled so that the sum of squares is an unbiased variance."""
    if len(values) > 1:
        values -= values.mean()
        values *= math.sqrt(len(values) / (len(values) - 1))
    return values
