"""Whether a uniform sample of the non-edges is large enough to stand for all of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Callable

import numpy as np

from graphgauge._types import Bools, Floats, Ints
from graphgauge.errors import InputError

#: A figure is given only if it is within this share of every value that the sample leaves open.
TOLERANCE = 0.25
#: The test is a little stricter, since small counts fall exactly on a round limit.
_LIMIT = TOLERANCE - 0.01
#: The standard deviations that are allowed for in one count of false positives.
ONE_COUNT = 4.0
#: The same in each of many counts. It is as safe, since they never all err to the full together.
MANY_COUNTS = 3.0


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

        return Estimate(self, f"precision among the top {k:,}", figure, edges, seen)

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

    def close(self) -> Bools:
        """Whether each value of the figure is within the tolerance of its exact value."""
        return self._close(self.seen.astype(float), self.sample.num_negatives)

    @property
    def supported(self) -> bool:
        return bool(self.close().all())

    def require(self) -> None:
        if not self.supported:
            raise InputError(f"{self.name} at the true prevalence needs {self.need()}")

    def need(self) -> str:
        """The sample that would do, beside the one that there is."""
        ratio, present = self.ratio_needed, self.sample.num_negatives / self.sample.num_positives
        if ratio * self.sample.num_positives < self.sample.non_edges:
            wanted = f"about {ratio:,} negatives for each edge (ratio={ratio}, train_ratio=1)"
        else:
            whole = self.sample.non_edges // self.sample.num_positives
            wanted = f"all {self.sample.non_edges:,} non-edges (a ratio of {whole:,})"
        return f"{wanted} to be within {TOLERANCE:.0%}, and these scores have {present:,.6g}"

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
        # Precision is hardest to pin down where the false positives are as many as the true ones.
        plausible = self._range(self.seen.astype(float), self.sample.num_negatives)
        shares = np.asarray(np.clip(self.edges, *plausible) / self.sample.non_edges, float)
        low, high = float(self.sample.num_negatives), float(self.sample.non_edges)
        while high > 1.02 * low:
            middle = math.sqrt(low * high)
            if self._close(shares * middle, middle).all():
                high = middle
            else:
                low = middle
        # The next sample will differ from this one, so leave a margin, and round up.
        ratio = 1.25 * high / self.sample.num_positives
        step = 10 ** max(0, math.floor(math.log10(ratio)) - 1)
        return int(math.ceil(ratio / step) * step)
