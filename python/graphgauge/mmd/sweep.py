"""MMD² under many kernels at little more than the cost of one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from graphgauge._base.errors import choice, several
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, RowsLike
from graphgauge._core import mmd as core
from graphgauge.kernels import Kernel, KernelLike, as_kernel
from graphgauge.mmd.estimates import mmd2
from graphgauge.mmd.problem import UNORDERED, by_distance, check_sizes
from graphgauge.rows import Rows, as_rows


@checked
def mmd2_sweep(
    x: RowsLike, y: RowsLike, kernels: Iterable[KernelLike], estimator: str = "unbiased"
) -> Floats:
    """MMD² under each of ``kernels``. A distance is measured once for all kernels that use it.

    Args:
        x: The first set, with one row for each graph; dense or sparse.
        y: The second set.
        kernels: Any of ``graphgauge.kernels``, or functions.
        estimator: ``"unbiased"`` or ``"biased"``.

    Returns:
        One value for each kernel.

    Raises:
        InputError: If a set has too few rows, or holds values that are not finite.

    >>> import graphgauge as gg
    >>> kernels = [gg.kernels.Gaussian(sigma) for sigma in (0.1, 1, 10)]
    >>> gg.mmd2_sweep([[0.0]], [[1.0]], kernels, estimator="biased").round(3)
    array([2.   , 0.787, 0.01 ])
    """
    x, y = as_rows(x, "x"), as_rows(y, "y")
    check_sizes({"x": len(x), "y": len(y)}, choice("estimator", estimator, UNORDERED))
    values: Floats = sweep(x, [y], [as_kernel(k).fitted(x) for k in several(kernels)], estimator)[0]
    return values


def sweep(x: Rows, others: Sequence[Rows], kernels: Sequence[Kernel], estimator: str) -> Floats:
    """MMD² of ``x`` against each of ``others`` (rows) under each kernel (columns)."""
    width = max(rows.width for rows in (x, *others))
    values = np.empty((len(others), len(kernels)))
    for group in by_distance(kernels):
        if not kernels[group[0]].in_core:
            values[:, group[0]] = [mmd2(x, y, kernels[group[0]], estimator) for y in others]
            continue
        specs = [kernels[index].spec(width) for index in group]
        flat = core.mmd2_grid(x.arrays, [y.arrays for y in others], specs, estimator)
        values[:, group] = flat.reshape(len(others), len(group))
    return values
