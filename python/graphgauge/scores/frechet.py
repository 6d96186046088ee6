"""The Fréchet distance between Gaussians fitted to two sets of rows.

With centred rows X and Y, each divided by √(rows - 1), the usual tr (Σx Σy)^½ is the sum of the
singular values of X Yᵀ. That needs no matrix square root, so singular covariances are no trouble.
"""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked
from graphgauge._base.interrupts import interruptible
from graphgauge._base.progress import stage
from graphgauge._base.types import Floats, Ints, RowsLike
from graphgauge._core.runtime import check_memory
from graphgauge.rows import Rows, as_rows
from graphgauge.scores.columns import select_columns

#: The largest side of a matrix whose singular values are taken.
MAX_SIDE = 4096
#: The most numbers in a dense block of rows or of their products.
_BLOCK = 2**22
_DENSE_ROWS = 8192


@checked
def frechet_distance(x: RowsLike, y: RowsLike) -> float:
    """‖μx - μy‖² + tr(Σx + Σy - 2 (Σx Σy)^½): squared, as the Fréchet inception distance is.

    Args:
        x: The first set, with one row for each graph; dense or sparse.
        y: The second set.

    Returns:
        The exact distance, which is never negative. Covariances divide by rows - 1.

    Raises:
        InputError: If both sets have over 4,096 rows and also share over 4,096 non-zero columns.

    >>> import graphgauge as gg
    >>> round(gg.frechet_distance([[0.0], [2.0]], [[3.0], [5.0]]), 12)
    9.0
    """
    sides = as_rows(x, "x"), as_rows(y, "y")
    for name, rows in zip("xy", sides):
        if len(rows) < 2:
            raise InputError(f"a covariance needs two rows or more, and {name} has {len(rows)}")
    return interruptible(lambda: _distance(sides))


def _distance(sides: tuple[Rows, Rows]) -> float:
    used = [np.unique(rows.arrays.columns) for rows in sides]
    shared = np.intersect1d(used[0], used[1], assume_unique=True)
    if min(len(shared), *map(len, sides)) > MAX_SIDE:
        raise InputError(
            f"the Fréchet distance is limited to {MAX_SIDE:,} rows in one set or {MAX_SIDE:,} "
            f"shared columns, and these sets have {len(sides[0]):,} and {len(sides[1]):,} rows "
            f"that share {len(shared):,}: use fewer graphs or a narrow descriptor, like RandomGIN"
        )
    with stage("Fréchet distance"):
        # A column that is zero throughout the other set adds only its own mean and variance.
        distance = 0.0
        for rows, columns in zip(sides, used):
            alone = select_columns(rows, np.setdiff1d(columns, shared, assume_unique=True))
            distance += float(_mean(alone) @ _mean(alone)) + _total_variance(alone)
        if len(shared):
            a, b = (select_columns(rows, shared) for rows in sides)
            narrow = len(shared) <= min(MAX_SIDE, max(map(len, sides)))
            distance += float(np.sum((_mean(a) - _mean(b)) ** 2))
            distance += _gap_by_factors(a, b) if narrow else _gap_by_products(a, b)
    return distance


def fit_gaussian(block_of: Callable[[slice], Floats], counts: Ints) -> Floats:
    """The mean of dense rows that occur ``counts`` times, above a factor of their covariance.

    ``block_of`` gives some rows at a time. Behind a column of ones, QR centres them by itself.
    """
    blocks: list[Any] = []
    for first in range(0, len(counts), _DENSE_ROWS):
        rows = slice(first, first + _DENSE_ROWS)
        blocks.append(np.insert(block_of(rows), 0, 1.0, axis=1) * np.sqrt(counts[rows, None]))
        blocks = [np.linalg.qr(np.vstack(blocks), mode="r")]
    (triangle,) = blocks
    fitted = np.zeros((triangle.shape[1], triangle.shape[1] - 1))
    fitted[0] = triangle[0, 1:] / triangle[0, 0]
    fitted[1 : len(triangle)] = triangle[1:, 1:] / np.sqrt(counts.sum() - 1)
    return fitted


def gaussian_distance(x: Floats, y: Floats) -> float:
    """`frechet_distance` between two results of `fit_gaussian`."""
    return float(np.sum((x[0] - y[0]) ** 2)) + _gap(x[1:], y[1:])


def _mean(matrix: Any) -> Floats:
    return np.asarray(matrix.sum(axis=0) / matrix.shape[0]).ravel()


def _total_variance(matrix: Any) -> float:
    count, mean = matrix.shape[0], _mean(matrix)
    zeros = count - np.bincount(matrix.indices, minlength=len(mean))
    return float(
        (np.sum((matrix.data - mean[matrix.indices]) ** 2) + zeros @ mean**2) / (count - 1)
    )


def _triangle(matrix: Any, dense: Any, width: int) -> Floats:
    """The R of a QR factorisation of ``dense(matrix)``, holding one block of its rows at a time."""
    step = max(2 * width, _BLOCK // width)
    # A block under the factor so far, and the copies that LAPACK works on.
    check_memory(32 * min(step + width, matrix.shape[0]) * width)
    factor: Any = np.empty((0, width))
    for first in range(0, matrix.shape[0], step):
        factor = np.linalg.qr(np.vstack([factor, dense(matrix[first : first + step])]), mode="r")
    return np.asarray(factor)


def _gap_by_factors(a: Any, b: Any) -> float:
    """The covariance term, as the least ‖Rx - Q Ry‖² over rotations Q, where nothing cancels."""

    def factor(matrix: Any) -> Floats:
        (count, width), mean = matrix.shape, _mean(matrix)
        triangle = _triangle(matrix, lambda block: block.toarray() - mean, width)
        return np.pad(triangle, ((0, width - len(triangle)), (0, 0))) / float(count - 1) ** 0.5  # type: ignore[no-any-return]

    return _gap(factor(a), factor(b))


def _gap(first: Floats, second: Floats) -> float:
    # The product, its factors and LAPACK's work space.
    check_memory(80 * len(first) * len(second))
    left, _, right = np.linalg.svd(first @ second.T)
    return float(np.sum((first - left @ right @ second) ** 2))


def _gap_by_products(a: Any, b: Any) -> float:
    """The covariance term from the products of rows, for rows too wide to factor."""
    tall, short = sorted((_without_offsets(a), _without_offsets(b)), key=lambda m: -m.shape[0])
    mean_products, transposed = short @ _mean(tall), short.T.tocsr()

    def centred_products(block: Any) -> Floats:
        products: Floats = (block @ transposed).toarray() - mean_products
        return products - products.mean(axis=1, keepdims=True)  # type: ignore[no-any-return]

    triangle = _triangle(tall, centred_products, short.shape[0])
    scale = ((a.shape[0] - 1) * (b.shape[0] - 1)) ** 0.5
    overlap = np.linalg.svd(triangle, compute_uv=False).sum() / scale
    return max(0.0, _total_variance(a) + _total_variance(b) - 2 * float(overlap))


def _without_offsets(matrix: Any) -> Any:
    """The matrix with its full columns centred, since a large mean would swamp the products."""
    full = np.bincount(matrix.indices, minlength=matrix.shape[1]) == matrix.shape[0]
    centred = matrix.copy()
    centred.data -= (_mean(matrix) * full)[matrix.indices]
    return centred
