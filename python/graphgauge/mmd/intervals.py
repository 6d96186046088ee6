"""Intervals for MMD² by subsampling."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphgauge import progress
from graphgauge._core import mmd as core
from graphgauge._types import Floats, Ints
from graphgauge.errors import InputError, check_seed, choice, share, whole
from graphgauge.mmd.estimates import Estimate, Estimating
from graphgauge.mmd.permutations import check_resamples
from graphgauge.mmd.problem import UNORDERED, Problem, pair_arrays
from graphgauge.results import Result


@dataclass(frozen=True, eq=False)
class Interval(Result):
    """MMD² of the whole sets, and a range that covers its mean over fresh samples."""

    mmd2: float
    low: float
    high: float
    confidence: float
    #: MMD² of each pair of subsamples. They spread more widely, being smaller than the sets.
    subsamples: Floats = field(repr=False)


def mmd_interval(
    x: Any,
    y: Any,
    kernel: Any,
    *,
    estimator: str = "unbiased",
    confidence: float = 0.95,
    resamples: int = 500,
    size: int | None = None,
    seed: int = 0,
) -> Interval:
    """A confidence interval for MMD², from subsamples of ``size`` rows (default: half of each set).

    The subsamples give its shape, which is often skewed, and the standard error its scale.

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
        size = whole("size", size, 1 if estimator == "biased" else 2, min(len(x), len(y)))
    sizes = [(len(rows), size or len(rows) // 2) for rows in (x, y)]
    drawing = check_resamples(resamples, len(x) + len(y)), check_seed(seed)
    xx, yy, xy = (
        pair_arrays(a, b, problem.kernel, problem.width) for a, b in ((x, None), (y, None), (x, y))
    )
    with progress.stage("subsamples", (len(x) + len(y)) ** 2 // 2):
        return core.subsamples((xx, yy, xy), sizes, problem.spec, estimator, drawing, members)


def interval_ends(estimate: Estimate, values: Floats, confidence: float) -> tuple[float, float]:
    """The estimate plus the subsamples' quantiles, rescaled to the standard error."""
    assert estimate.stderr is not None
    tail, spread = (1 - confidence) / 2, values.std()
    if spread > 1e-14:
        low, high = np.quantile((values - values.mean()) / spread, [tail, 1 - tail])
    else:
        from statistics import NormalDist

        high = -NormalDist().inv_cdf(max(tail, 1e-16))
        low = -high
    return float(estimate.mmd2 + low * estimate.stderr), float(
        estimate.mmd2 + high * estimate.stderr
    )
