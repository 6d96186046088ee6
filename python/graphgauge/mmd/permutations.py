"""Permutation tests of whether two sets come from one distribution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, choice
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, RowsLike
from graphgauge._core import mmd as core
from graphgauge.kernels import Kernel, KernelLike
from graphgauge.mmd.problem import UNORDERED, Problem, by_distance, pair_arrays
from graphgauge.report.result import Result
from graphgauge.rows import Rows

_MOST_RESAMPLES = 100_000
#: One bit for each row in each resample: 4 GB.
_MOST_BITS = 2**35


@dataclass(frozen=True, eq=False)
class PermutationTest(Result):
    """MMD², and how often random divisions of the pooled rows reach it."""

    statistic: float
    #: (1 + resamples at or above the statistic) / (1 + resamples), so never 0.
    pvalue: float
    null_distribution: Floats = field(repr=False)


@checked
def mmd_test(
    x: RowsLike,
    y: RowsLike,
    kernel: KernelLike,
    resamples: int = 999,
    seed: int = 0,
    *,
    estimator: str = "unbiased",
) -> PermutationTest:
    """Test whether the rows of ``x`` and ``y`` come from the same distribution.

    Args:
        x: The first set, with one row for each graph; dense or sparse.
        y: The second set.
        kernel: One of ``graphgauge.kernels``, or a function.
        resamples: The permutations.
        seed: Seeds them.
        estimator: ``"unbiased"`` or ``"biased"``.

    Returns:
        MMD², its p-value, and its value under each permutation.

    Raises:
        InputError: If a set has too few rows, or holds values that are not finite.

    >>> import graphgauge as gg, numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 50, 3))
    >>> gg.mmd_test(x, y + 1, gg.kernels.Energy()).pvalue
    0.001
    """
    problem = Problem.of(x, y, kernel, choice("estimator", estimator, UNORDERED))
    values = permuted(problem.x, problem.y, [problem.kernel], estimator, resamples, seed)
    return PermutationTest(float(values[0, 0]), float(pvalues(values)[0, 0]), values[0, 1:])


def check_resamples(resamples: int, rows: int, least: int = 1) -> int:
    """``resamples`` as an ``int``, if that many subsets of ``rows`` fit in memory."""
    resamples = check_int("resamples", resamples, least, _MOST_RESAMPLES)
    if resamples * rows > _MOST_BITS:
        raise InputError(f"{rows:,} rows allow at most {_MOST_BITS // rows:,} resamples")
    return resamples


def permuted(
    x: Rows, y: Rows, kernels: Sequence[Kernel], estimator: str, resamples: int, seed: int
) -> Floats:
    """For each kernel a row: the observed MMD², then its value under each permutation.

    The permutations depend on the seed and the sizes alone, so descriptors share them.
    """
    pooled = Rows.concat([x, y])
    drawing = check_resamples(resamples, len(pooled)), check_seed(seed)
    values = np.empty((len(kernels), resamples + 1))
    for group in by_distance(kernels):
        pairs = pair_arrays(pooled, None, kernels[group[0]], pooled.width)
        specs = [kernels[index].spec(pooled.width) for index in group]
        with progress.stage("permutations", len(pooled) ** 2 // 2 * (1 + len(group))):
            flat = core.permutations(pairs, len(x), specs, estimator, drawing)
        values[group] = flat.reshape(len(group), -1)
    return values


def pvalues(values: Floats) -> Floats:
    """The p-value that each entry of ``permuted`` would have if it were the observed one."""
    # Divisions that differ only by swapping equal rows tie, though rounding may part them.
    slack = 1e-9 * np.abs(values).max(axis=1, keepdims=True) + 1e-14
    below = [np.searchsorted(np.sort(row), bar) for row, bar in zip(values, values - slack)]
    shares: Floats = (values.shape[1] - np.array(below)) / values.shape[1]
    return shares


def joint_pvalue(values: Floats) -> float:
    """One p-value for all rows of ``permuted``: how often a permutation has as small a least one.

    This is MMDAgg (Schrab et al., 2023) with equal weights. Every permutation is treated as the
    observed division is, so the level holds however many rows there are.
    """
    least = pvalues(values).min(axis=0)
    # With many kernels, many permutations share the least p-value; the larger excess decides.
    spread = values.std(axis=1, keepdims=True)
    excess = (values - values.mean(axis=1, keepdims=True)) / np.where(
        spread > 1e-14, spread, np.inf
    )
    largest = excess.max(axis=0)
    as_extreme = (least < least[0]) | ((least == least[0]) & (largest >= largest[0] - 1e-6))
    return float(as_extreme.mean())
