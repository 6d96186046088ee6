"""MMD² with its standard error."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_seed
from graphgauge._base.executors import Executor, check_executor
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, RowsLike, Side, Term
from graphgauge._core import mmd as core
from graphgauge.kernels import Kernel, KernelLike, LargestGaussian
from graphgauge.mmd.approximate import Approximate, as_approximate, block_terms
from graphgauge.mmd.exact import Wanted, column_terms, exact_terms
from graphgauge.mmd.largest import largest_mmd2
from graphgauge.mmd.problem import UNORDERED, Problem
from graphgauge.report.result import Result
from graphgauge.rows import Rows

#: Matched rows that a user's kernel gets at once; only the diagonal of its matrix is needed.
_MATCHED_ROWS = 64


@dataclass(frozen=True)
class Estimate(Result):
    """MMD², which keeps a negative sign, and its uncertainty."""

    mmd2: float
    #: The standard deviation over fresh samples of both sets; ``None`` below four rows a side,
    #: and under ``LargestGaussian``.
    stderr: float | None
    #: The part of ``stderr`` that comes from leaving pairs out; 0 for an exact sum.
    approximation_error: float | None = 0.0
    _terms: tuple[Side, Side, Term] | None = field(default=None, repr=False, compare=False)


class Estimating:
    """Estimates with fixed settings. Terms within the first sets are kept for later calls."""

    def __init__(
        self,
        estimator: str,
        approximate: Approximate | bool | None = None,
        seed: int = 0,
        executor: Any = None,
    ) -> None:
        self.estimator, self.seed = estimator, check_seed(seed)
        self.approximate, self.executor = as_approximate(approximate), check_executor(executor)
        if self.approximate is not None and estimator not in UNORDERED:
            raise InputError(f"approximate needs the unbiased or biased estimator, not {estimator}")
        self._own: dict[Wanted, Term] = {}

    def __getstate__(self) -> dict[str, Any]:
        # A connection to a cluster cannot be pickled, and results do not depend on it.
        return {**self.__dict__, "executor": None}

    def __call__(self, problems: Sequence[Problem]) -> list[Estimate]:
        searches = [p for p in problems if isinstance(p.kernel, LargestGaussian)]
        if searches and self.approximate is not None:
            raise LargestGaussian.refusal("an approximation")
        found = {p: Estimate(largest_mmd2(p, self.estimator), None) for p in searches}
        fixed = [p for p in problems if p not in found]
        found.update(zip(fixed, self._of_fixed_kernels(fixed) if fixed else ()))
        return [found[problem] for problem in problems]

    def _of_fixed_kernels(self, problems: Sequence[Problem]) -> list[Estimate]:
        if self.estimator == "linear":
            return [_linear_time(problem) for problem in problems]
        terms = {}
        if self.approximate is not None:
            blocks = {p: block_terms(p, self.approximate, self.seed) for p in problems}
            terms = {problem: found for problem, found in blocks.items() if found is not None}
        rough = set(terms)
        by_column = [p for p in problems if p.by_column]
        terms.update(zip(by_column, column_terms(by_column)))
        by_pairs = [p for p in problems if p not in terms]
        terms.update(zip(by_pairs, self._by_pairs(by_pairs)))
        return [self._finish(p, terms[p], p in rough) for p in problems]

    def _by_pairs(self, problems: Sequence[Problem]) -> list[tuple[Side, Side, Term]]:
        triples = [
            [Wanted(x, y, p.kernel, p.width) for x, y in ((p.x, None), (p.y, None), (p.x, p.y))]
            for p in problems
        ]
        missing = list({w: None for triple in triples for w in triple if w not in self._own})
        terms = {**self._own, **exact_terms(missing, self.executor)}
        self._own.update({xx: terms[xx] for xx, _, _ in triples})
        return [
            ((terms[xx], xx.x.merged[1]), (terms[yy], yy.x.merged[1]), terms[xy])
            for xx, yy, xy in triples
        ]

    def _finish(self, problem: Problem, terms: tuple[Side, Side, Term], rough: bool) -> Estimate:
        value, stderr = core.mmd2(*terms, self.estimator)
        if self.estimator == "paired":
            value += core.paired_correction(terms[2], _matched(problem, problem.x, problem.y))
        error = core.approximation_error(*terms) if rough else 0.0
        return Estimate(value, _defined(max(stderr, error)), _defined(error), terms)


def unbiased(estimate: Estimate) -> float:
    """The estimate without the pairs of a row with itself, if there are enough others."""
    if estimate._terms is None or estimate.stderr is None:
        return estimate.mmd2
    return core.mmd2(*estimate._terms, "unbiased")[0]


@checked
def mmd2(
    x: RowsLike,
    y: RowsLike,
    kernel: KernelLike,
    estimator: str = "unbiased",
    *,
    approximate: Approximate | bool | None = None,
    seed: int = 0,
    executor: Executor | None = None,
) -> float:
    """The squared maximum mean discrepancy between two sets of rows. It may be negative.

    Args:
        x: The first set, with one row for each graph; dense or sparse.
        y: The second set.
        kernel: One of ``graphgauge.kernels``, or a function.
        estimator: ``"unbiased"``, ``"biased"`` as in published tables, or for sets of equal size
            ``"paired"`` or ``"linear"``.
        approximate: Uses a fraction of the pairs, with kernels that would visit them all.
        seed: Seeds that fraction.
        executor: A Dask client, over which exact sums of pairs are spread.

    Raises:
        InputError: If a set has too few rows, or holds values that are not finite.

    >>> import graphgauge as gg, networkx as nx
    >>> degree = gg.descriptors.Degree()
    >>> x, y = degree([nx.path_graph(3)]), degree([nx.complete_graph(3)])
    >>> round(gg.mmd2(x, y, gg.kernels.GaussianTV(1.0), estimator="biased"), 7)
    0.3985252
    """
    found = mmd_estimate(
        x, y, kernel, estimator, approximate=approximate, seed=seed, executor=executor
    )
    return found.mmd2


@checked
def mmd_estimate(
    x: RowsLike,
    y: RowsLike,
    kernel: KernelLike,
    estimator: str = "unbiased",
    *,
    approximate: Approximate | bool | None = None,
    seed: int = 0,
    executor: Executor | None = None,
) -> Estimate:
    """As ``mmd2``, with the standard error, which comes from the same sums.

    Args:
        x, y, kernel, estimator, approximate, seed, executor: As in ``mmd2``.

    Returns:
        MMD² and its standard error.

    Raises:
        InputError: If a set has too few rows, or holds values that are not finite.

    >>> import graphgauge as gg, numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 200, 3))
    >>> estimate = gg.mmd_estimate(x, y + 1, gg.kernels.Gaussian("rms"))
    >>> estimate.mmd2 > 5 * estimate.stderr
    True
    """
    problem = Problem.of(x, y, kernel, estimator)
    return Estimating(estimator, approximate, seed, executor)([problem])[0]


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def _linear_time(problem: Problem) -> Estimate:
    end = len(problem.x) // 2 * 2
    x1, x2, y1, y2 = (rows[first:end:2] for rows in (problem.x, problem.y) for first in (0, 1))
    matches = ((x1, x2), (y1, y2), (x1, y2), (x2, y1))
    value, stderr = core.linear_time(*(_matched(problem, a, b) for a, b in matches))
    return Estimate(value, _defined(stderr))


def _matched(problem: Problem, a: Rows, b: Rows) -> Floats:
    """The kernel's value for each row of ``a`` with the same row of ``b``."""
    kernel: Kernel = problem.kernel
    if kernel.in_core:
        return core.matched_values(a.arrays, b.arrays, problem.spec)
    spans = (slice(i, min(i + _MATCHED_ROWS, len(a))) for i in range(0, len(a), _MATCHED_ROWS))
    return np.concatenate([kernel.block(a[s], b[s], problem.width).diagonal() for s in spans])
