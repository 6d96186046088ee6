"""Whether a uniform sample of the non-edges is large enough to stand for all of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools, Floats, Ints

#: A figure is given only if it is within this share of every value that the sample leaves open.
TOLERANCE = 0.25
#: The test is a little stricter, since small counts fall exactly on a round limit.
_LIMIT = TOLERANCE - 0.01
#: The standard deviations that are allowed for in one count of false positives.
ONE_COUNT = 4.0
#: The same in each of many counts. It is as safe, since they never all err to the full together.
MANY_COUNTS = 3.0
#: No sampler lists more.
MOST_NEGATIVES = 2_000_000_000
#: False positives for each true one. A figure may be hardest to pin down at any of these.
_ODDS = (0, 1 / 27, 1 / 9, 1 / 3, 1, 3, 9)
#: Average precision is hardest where such a share of the edges is far ahead of the others.
_CLEAN_TOPS = (1 / 27, 1 / 9, 1 / 3)
#: So few edges in the top are each a large share of its precision.
_FEW_EDGES = 10
#: The next sample will differ from what is expected of it.
_MARGIN = 2


@dataclass(frozen=True)
class Sample:
    """The edges and the sampled negatives at or above each distinct score, falling."""

    edges: Ints
    seen: Ints
    non_edges: int

    @property
    def num_positives(self) -> int:
        return int(self.edges[-1])

    @property
    def num_negatives(self) -> int:
        return int(self.seen[-1])

    def precision(self, edges: int | Ints, seen: int | Ints) -> Estimate:
        """Precision where so many edges and negatives are predicted. F1 errs less than it does."""
        true = np.atleast_1d(edges)

        def figure(false: Floats) -> Floats:
            return np.asarray(true / np.maximum(true + false, 1))

        return Estimate(self, "precision", figure, true, np.atleast_1d(seen))

    def precision_at(self, k: int) -> Estimate:
        edges, seen = np.append(0, self.edges[:k]), np.append(0, self.seen[:k])

        def figure(false: Floats) -> Floats:
            return np.asarray(np.interp(k, edges + false, edges) / k)

        name = f"precision among the top {k:,}"
        return Estimate(self, name, figure, edges, seen, coarse_below=_FEW_EDGES / k)

    def average_precision(self) -> Estimate:
        gained = np.diff(self.edges, prepend=0)
        edges, seen = self.edges[gained > 0], self.seen[gained > 0]
        weights = gained[gained > 0] / self.num_positives

        def figure(false: Floats) -> Floats:
            return np.asarray(np.sum(weights * edges / (edges + false)))

        return Estimate(self, "average precision", figure, edges, seen, MANY_COUNTS)


@dataclass(frozen=True)
class Estimate:
    """A figure that depends on how many non-edges, seen or not, are above some thresholds."""

    sample: Sample
    name: str
    #: The figure, from those numbers. It never rises with any of them.
    figure: Callable[[Floats], Floats]
    #: The edges, and the sampled negatives, above each threshold.
    edges: Ints
    seen: Ints
    deviations: float = ONE_COUNT
    #: Below this value the figure moves in steps so high that no sample is sure to settle it.
    coarse_below: float = 0.0

    def close(self) -> Bools:
        """Whether each value of the figure is within the tolerance of its exact value."""
        return self._close(self.seen.astype(float), self.sample.num_negatives)

    @property
    def stderr(self) -> float:
        """What the choice of negatives adds to the error of a single figure, at most."""
        plausible = self._range(self.seen.astype(float), self.sample.num_negatives)
        highest, lowest = map(self.figure, plausible)
        return float((highest - lowest).max()) / (2 * self.deviations)

    @property
    def supported(self) -> bool:
        return bool(self.close().all())

    def require(self) -> None:
        if not self.supported:
            raise InputError(f"{self.name} at the true prevalence needs {self.need()}")

    def need(self) -> str:
        """The sample that would do, beside the one that there is, and how to draw it."""
        edges, non_edges = self.sample.num_positives, self.sample.non_edges
        ratio = self.ratio_needed
        count = min(ratio * edges, non_edges)
        remedy = f"score links.sample_negatives(network, {count})"
        exact = "use links.exact_metrics"
        if count < non_edges:
            wanted = f"about {ratio:,} negatives for each edge"
            # Validation and training negatives might not fit beside so many.
            remedy += f", or split with ratio={ratio}, val=0, train_ratio=0"
        else:
            wanted = f"up to all {non_edges:,} non-edges (a ratio of {non_edges // edges:,})"
            remedy += f", or {exact}"
        if count > MOST_NEGATIVES:
            remedy = f"that ratio is too high to list, so {exact}"
        present = self.sample.num_negatives / edges
        return (
            f"{wanted} to be within {TOLERANCE:.0%}, and these scores have {present:,.6g}; {remedy}"
        )

    def _range(self, seen: Floats, sampled: float) -> tuple[Floats, Floats]:
        """The fewest and the most non-edges that can plausibly be above each threshold."""
        weight = self.sample.non_edges / sampled
        # The unseen ones are negative binomial, so their root has the variance weight / 4.
        reach = self.deviations * math.sqrt(weight) / 2
        fewest = np.maximum(np.sqrt(seen * (weight - 1)) - reach, 0) ** 2
        most = (np.sqrt((seen + 1) * (weight - 1)) + reach) ** 2
        return seen + fewest, seen + np.minimum(most, self.sample.non_edges - sampled)

    def _close(self, seen: Floats, sampled: float) -> Bools:
        value = self.figure(seen * (self.sample.non_edges / sampled))
        highest, lowest = map(self.figure, self._range(seen, sampled))
        return np.asarray((value <= (1 + _LIMIT) * lowest) & (value >= (1 - _LIMIT) * highest))

    @cached_property
    def ratio_needed(self) -> int:
        """Enough negatives for each edge, whichever plausible counts are the true ones."""
        non_edges = self.sample.non_edges
        plausible = self._range(self.seen.astype(float), self.sample.num_negatives)
        if self.figure(plausible[1]).min() < self.coarse_below:
            return math.ceil(non_edges / self.sample.num_positives)
        cases = [np.clip(odds * self.edges, *plausible) for odds in _ODDS]
        for share in _CLEAN_TOPS:
            cases.append(np.where(self.edges <= share * self.sample.num_positives, *plausible))
        low, high = float(self.sample.num_negatives), float(non_edges)
        while high > 1.02 * low:
            middle = math.sqrt(low * high)
            if all(self._close(false * middle / non_edges, middle).all() for false in cases):
                high = middle
            else:
                low = middle
        # The error depends on the unseen non-edges for each one seen, so the margin goes there.
        ratio = non_edges / (1 + (non_edges / high - 1) / _MARGIN) / self.sample.num_positives
        step = 10 ** max(0, math.floor(math.log10(ratio)) - 1)
        return int(math.ceil(ratio / step) * step)
