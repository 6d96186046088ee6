"""Whether a kernel's matrix is positive semi-definite on given rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphgauge._base.errors import InputError, check_int, check_seed
from graphgauge._base.interrupts import interruptible
from graphgauge._base.types import Floats, RowsLike
from graphgauge._core.runtime import check_memory
from graphgauge.kernels import KernelLike, as_kernel
from graphgauge.report.result import Result
from graphgauge.rows import as_rows


@dataclass(frozen=True)
class KernelCheck(Result):
    """If the matrix is not positive semi-definite, MMD is no distance on these rows."""

    positive_semidefinite: bool
    #: Of the centred matrix, which is all that MMD sees.
    smallest_eigenvalue: float
    largest_eigenvalue: float
    #: The rows that were checked. A failure is proof; a pass speaks for these rows alone.
    rows: int


def check_kernel(
    rows: RowsLike, kernel: KernelLike, *, max_rows: int = 500, seed: int = 0
) -> KernelCheck:
    """Look for negative eigenvalues of the kernel matrix on up to ``max_rows`` of ``rows``.

    Args:
        rows: One for each graph.
        kernel: One of ``graphgauge.kernels``, or a function.
        max_rows: More are subsampled.
        seed: Seeds that subsample.

    Returns:
        The verdict, with the extreme eigenvalues.

    Raises:
        InputError: If there are no rows.

    >>> import graphgauge as gg
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> gg.check_kernel(square, gg.kernels.GaussianTV(1)).positive_semidefinite
    False
    >>> gg.check_kernel(square, gg.kernels.Laplacian(1)).positive_semidefinite
    True
    """
    rows = as_rows(rows)
    if len(rows) == 0:
        raise InputError("there are no rows to check the kernel on")
    kernel = as_kernel(kernel).fitted(rows)
    sample = rows.sample(check_int("max_rows", max_rows, 2, 10_000), check_seed(seed))
    # The matrix, two centred forms of it, and the copy that LAPACK works on.
    check_memory(32 * len(sample) ** 2)
    matrix = kernel.block(sample, sample, rows.width)
    return interruptible(lambda: _verdict(matrix))


def _verdict(matrix: Floats) -> KernelCheck:
    rounding = 1e-11 * len(matrix) * np.abs(matrix).max()
    matrix = matrix - matrix.mean(axis=0)
    values = np.linalg.eigvalsh(matrix - matrix.mean(axis=1, keepdims=True))
    return KernelCheck(
        bool(values[0] >= -rounding), float(values[0]), float(values[-1]), len(matrix)
    )
