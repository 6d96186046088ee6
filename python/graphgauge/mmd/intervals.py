"""Intervals for MMD² by subsampling."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, choice, share
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, Ints, RowsLike
from graphgauge._core import mmd as core
from graphgauge.kernels import KernelLike
from graphgauge.mmd.estimates import Estimate, Estimating, unbiased
from graphgauge.mmd.permutations import check_resamples
from graphgauge.mmd.problem import UNORDERED, Problem, pair_arrays
from graphgauge.report.result import Result


@dataclass(frozen=True, eq=False)
class Interval(Result):
    """MMD² of the whole sets, and a range that covers its mean over fresh samples."""

    mmd2: float
    low: float
    high: float
    confidence: float
    #: MMD² of each pair of subsamples. They spread more widely, being smaller than the sets.
    subsamples: Floats = field(repr=False)


@checked
def mmd_interval(
    x: RowsLike,
    y: RowsLike,
    kernel: KernelLike,
    *,
    estimator: str = "unbiased",
    confidence: float = 0.95,
    resamples: int = 500,
    size: int | None = None,
    seed: int = 0,
) -> Interval:
    """A confidence interval for MMD², from subsamples.

    The standard error gives its width, and the subsamples how far it leans toward larger values.

    Args:
        x: The first set, with one row for each graph; dense or sparse.
        y: The second set.
        kernel: One of ``graphgauge.kernels``, or a function.
        estimator: ``"unbiased"`` or ``"biased"``.
        confidence: The fraction of fresh samples in which it should cover.
        resamples: The pairs of subsamples.
        size: The rows of a subsample; by default half of each set.
        seed: Seeds the subsamples.

    Returns:
        MMD² and the ends of its interval.

    Raises:
        InputError: If a set has fewer than four rows.

    >>> import graphgauge as gg, numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 100, 3))
    >>> interval = gg.mmd_interval(x, y + 1, gg.kernels.Gaussian("rms"))
    >>> 0 < interval.low < interval.mmd2 < interval.high
    True
    """
    problem = Problem.of(x, y, kernel, choice("estimator", estimator, UNORDERED))
    confidence = share("confidence", confidence)
    smaller = min(len(problem.x), len(problem.y))
    if smaller < 4:
        raise InputError(f"an interval needs at least four graphs on each side, not {smaller}")
    values = subsampled(problem, estimator, resamples, seed, size)
    estimate = Estimating(estimator)([problem])[0]
    return Interval(estimate.mmd2, *interval_ends(estimate, values, confidence), confidence, values)


def subsampled(
    problem: Problem,
    estimator: str,
    resamples: int,
    seed: int,
    size: int | None = None,
    members: tuple[Ints, Ints] | None = None,
) -> Floats:
    """MMD² between subsamples of each set, drawn without replacement.

    ``members`` replaces the draw: for each set, the rows of all its subsamples, end to end.
    """
    x, y = problem.x, problem.y
    if size is not None:
        size = check_int("size", size, 1 if estimator == "biased" else 2, min(len(x), len(y)))
    sizes = [(len(rows), size or len(rows) // 2) for rows in (x, y)]
    drawing = check_resamples(resamples, len(x) + len(y)), check_seed(seed)
    xx, yy, xy = (
        pair_arrays(a, b, problem.kernel, problem.width) for a, b in ((x, None), (y, None), (x, y))
    )
    with progress.stage("subsamples", (len(x) + len(y)) ** 2 // 2):
        return core.subsamples((xx, yy, xy), sizes, problem.spec, estimator, drawing, members)


def interval_ends(estimate: Estimate, values: Floats, confidence: float) -> tuple[float, float]:
    """Every true value θ that would put the estimate within z of its standard deviations.

    That variance is ``second + slope * θ``. The estimate ± z standard errors would cover too
    rarely for similar sets, because an estimate that is low by chance has a low error too.
    """
    from statistics import NormalDist

    assert estimate.stderr is not None and estimate._terms is not None
    first, second = core.variances(*estimate._terms)
    first, centre = max(first, 0), unbiased(estimate)
    # Near 0 the estimate says little about the slope, but the skewness does: there the slope is
    # the null distribution's skewness times √second. Subsamples show about 1 / 1.4 of it.
    deviations = (values - values.mean()) / max(values.std(), 1e-14)
    skewness = float(np.clip(1.4 * np.mean(deviations**3), 0, 8**0.5))
    slope = (first + skewness * second) / (max(centre, 0) + second**0.5 or math.inf)
    z = -NormalDist().inv_cdf(max((1 - confidence) / 2, 1e-16))

    def end(side: int) -> float:
        flat = centre + side * z * math.sqrt(second)
        if flat <= 0:
            return flat
        lean = z * slope / 2
        return centre + z * (lean + side * math.sqrt(max(second + slope * centre + lean**2, 0)))

    bias = estimate.mmd2 - centre
    return end(-1) + bias, end(1) + bias
