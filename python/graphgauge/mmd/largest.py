"""PolyGraph's "MMD RBF" rule: the largest MMD² over Gaussian widths that both sets scale."""

from __future__ import annotations

import math

import numpy as np

from graphgauge._base.errors import choice
from graphgauge._core import mmd as core
from graphgauge.kernels import Gaussian, LargestGaussian
from graphgauge.mmd.problem import UNORDERED, Problem
from graphgauge.rows import Rows, as_rows

#: As multiples of the root mean square distance across the two sets.
_WIDTHS = (0.01, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0)


def largest_mmd2(problem: Problem, estimator: str) -> float:
    """MMD² under a `LargestGaussian`."""
    return max(by_width(standardized(problem), estimator).values())


def by_width(problem: Problem, estimator: str) -> dict[Gaussian, float]:
    """MMD² under each kernel that the rule tries, on rows that need no more standardising."""
    choice("with LargestGaussian, the estimator", estimator, UNORDERED)
    kernels = gaussians(problem.x, problem.y)
    specs = [kernel.spec(problem.width) for kernel in kernels]
    values = core.mmd2_grid(problem.x.arrays, [problem.y.arrays], specs, estimator)
    return dict(zip(kernels, values.ravel().tolist()))


def gaussians(x: Rows, y: Rows) -> list[Gaussian]:
    scale = distance_across(x, y)
    return [Gaussian(scale * factor) for factor in _WIDTHS]


def distance_across(x: Rows, y: Rows) -> float:
    """The root mean square distance from a row of one set to a row of the other, or 1 for 0."""
    across = _squares(Rows.concat([x, y])) - _squares(x) - _squares(y)
    return math.sqrt(max(across, 0) / (2 * len(x) * len(y))) or 1.0


def standardized(problem: Problem) -> Problem:
    """The same problem, with any standardising on the reference already done."""
    if not (isinstance(problem.kernel, LargestGaussian) and problem.kernel.standardize):
        return problem
    x, y = problem.x.to_numpy(problem.width), problem.y.to_numpy(problem.width)
    mean, spread = x.mean(axis=0), x.std(axis=0)
    # A constant column can keep a spread from rounding.
    spread[spread <= 1e-12 * np.abs(mean)] = 1
    return Problem(as_rows((x - mean) / spread), as_rows((y - mean) / spread), LargestGaussian())


def _squares(rows: Rows) -> float:
    """The sum of the squared distances of all ordered pairs."""
    return core.rms_distance(rows.arrays) ** 2 * len(rows) * (len(rows) - 1)
