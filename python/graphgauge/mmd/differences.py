"""Whether one model is closer to a shared reference than another, significantly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphgauge._core import mmd as core
from graphgauge.mmd.estimates import Estimate, unbiased
from graphgauge.report.result import Result

#: The chance of a false winner that a whole family of comparisons may have.
LEVEL = 0.05


@dataclass(frozen=True)
class Difference(Result):
    """Unbiased MMD² of one model less that of another, with the error of a shared reference."""

    value: float
    stderr: float | None
    #: Two-sided, from the normal approximation; 1 if there is no standard error.
    pvalue: float


def pvalue_bound(estimate: Estimate) -> float:
    """About the largest p-value that a permutation test could give; infinite for too few rows.

    Under the null, MMD² is a weighted sum of centred χ² variables. One alone has the longest tail.
    """
    if estimate.stderr is None:
        return math.inf
    spread = estimate.stderr
    if estimate._terms is not None:
        spread = math.sqrt(core.variances(*estimate._terms)[1])
    value = unbiased(estimate)
    if value <= 0:
        return 1.0
    return math.erfc(math.sqrt((1 + 2**0.5 * value / spread) / 2)) if spread else 0.0


def difference(a: Estimate, b: Estimate) -> tuple[float, float | None]:
    """``a - b`` and its standard error, for two estimates that share their first set and kernel.

    The difference is unbiased whatever the estimator, since a bias depends on the size of the set.
    """
    if a.stderr is None or b.stderr is None:
        return unbiased(a) - unbiased(b), None
    alike = bool(a.approximation_error) == bool(b.approximation_error)
    if a._terms is None or b._terms is None or not alike:
        # Their rows cannot be matched up, and ignoring what they share only widens the error.
        return unbiased(a) - unbiased(b), math.hypot(a.stderr, b.stderr)
    return core.difference(a._terms[0], a._terms[1:], b._terms[1:])


def difference_of_runs(first: Sequence[Estimate], second: Sequence[Estimate]) -> Difference:
    """The mean over one model's sample sets less that over another's, and its test."""
    crossed = [difference(a, b) for a in first for b in second]
    value = sum(each for each, _ in crossed) / len(crossed)
    errors = [error for _, error in crossed if error is not None]
    if len(errors) < len(crossed):
        return Difference(value, None, 1.0)
    # Runs share the reference, so their mean is taken to be as uncertain as one of them. Where they
    # scatter more than sampling explains, as separate trainings may, that scatter decides.
    several = [runs for runs in (first, second) if len(runs) > 1]
    scatter = sum(np.var([each.mmd2 for each in runs], ddof=1) / len(runs) for runs in several)
    stderr = math.sqrt(max(sum(error**2 for error in errors) / len(errors), scatter))
    pvalue = math.erfc(abs(value) / max(stderr, 1e-12) / math.sqrt(2))
    return Difference(value, stderr, pvalue)


def lead(models: Sequence[Sequence[Estimate]]) -> tuple[int, float]:
    """The model with the lowest unbiased MMD², and the largest p-value of its lead over another."""
    means = [sum(map(unbiased, runs)) / len(runs) for runs in models]
    best, *others = sorted(range(len(models)), key=means.__getitem__)
    largest = 0.0
    for other in others:
        found = difference_of_runs(models[best], models[other])
        largest = max(largest, found.pvalue if found.value < 0 else 1.0)
        if largest >= LEVEL:
            break
    return best, largest
