"""The kernel functions and ``compute_mmd`` that GraphRNN's descendants share."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Callable

import numpy as np

from graphgauge import kernels
from graphgauge._base.errors import InputError
from graphgauge._base.types import RowArrays
from graphgauge.mmd import mmd2
from graphgauge.mmd.problem import check_sizes
from graphgauge.rows import Rows, as_rows

#: For each drop-in kernel function, what builds the same kernel for the core from its options.
NATIVE: dict[Callable[..., Any], Callable[..., kernels.Kernel]] = {}


def gaussian(x: Any, y: Any, sigma: float = 1.0) -> np.float64:
    """exp(-‖x - y‖² / 2σ²) for two rows.

    >>> print(gaussian([1, 0], [0, 1]).round(4))
    0.3679
    """
    return value_of(kernels.Gaussian(sigma), x, y)


def gaussian_tv(x: Any, y: Any, sigma: float = 1.0) -> np.float64:
    """exp(-TV² / 2σ²) for two rows.

    >>> print(gaussian_tv([1], [0, 1]).round(4))
    0.6065
    """
    return value_of(kernels.GaussianTV(sigma), x, y)


def gaussian_emd(x: Any, y: Any, sigma: float = 1.0, distance_scaling: float = 1.0) -> np.float64:
    """exp(-EMD² / 2σ²) for two histograms.

    >>> print(gaussian_emd([1, 0, 0], [0, 0, 1]).round(4))
    0.1353
    """
    return value_of(kernels.GaussianEMD(sigma, distance_scaling), x, y)


NATIVE.update(
    {gaussian: kernels.Gaussian, gaussian_tv: kernels.GaussianTV, gaussian_emd: kernels.GaussianEMD}
)


def emd(x: Any, y: Any, sigma: float = 1.0, distance_scaling: float = 1.0) -> np.float64:
    """The earth mover's distance between two histograms. ``sigma`` has no effect.

    >>> print(emd([1, 0, 0], [0, 0, 1]))
    2.0
    """
    rows = as_rows([x, y], "x and y")
    _checked(kernels.GaussianEMD(distance_scaling=distance_scaling), rows)
    first, second = rows.to_numpy()
    return np.float64(np.abs(np.cumsum(first - second)).sum() / distance_scaling)


def scaled_emd(x: Any, y: Any, distance_scaling: float = 1.0) -> np.float64:
    """The earth mover's distance as GraphRNN and GDSS call it, with no ``sigma``.

    >>> print(scaled_emd([1, 0, 0], [0, 0, 1], 100))
    0.02
    """
    return emd(x, y, distance_scaling=distance_scaling)


def value_of(kernel: kernels.Kernel, x: Any, y: Any) -> np.float64:
    rows = as_rows([x, y], "x and y")
    return np.float64(_checked(kernel, rows)(rows)[0, 1])


def _checked(kernel: kernels.Kernel, *sides: Rows) -> kernels.Kernel:
    """Refuse to move earth between unequal heaps, which pyemd prices by the rows' lengths."""
    if isinstance(kernel, kernels.GaussianEMD):
        sums = np.concatenate([row_sums(rows, rows.arrays.values) for rows in sides])
        sums = sums[sums != 0]
        if len(sums) and np.ptp(sums) > 1e-4 * np.abs(sums).max():
            raise InputError(
                "the earth mover's distance needs histograms with equal sums, and these run from "
                f"{sums.min():g} to {sums.max():g}: normalise them with is_hist=True or "
                "density=True, or use another kernel"
            )
    return kernel


def unwrap(function: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The function inside a ``functools.partial`` of keywords, and all its options."""
    if isinstance(function, functools.partial) and not function.args:
        return function.func, {**function.keywords, **options}
    return function, options


def native(kernel: Any, *args: Any, **options: Any) -> kernels.Kernel | None:
    """The core's form of ``kernel``, or ``None`` if it is the user's own function."""
    if isinstance(kernel, kernels.Kernel):
        return kernel
    if not callable(kernel):
        raise InputError(f"the kernel must be a function of two rows, not {kernel!r}")
    function, options = unwrap(kernel, options)
    # Compared by identity, since a callable object need not be hashable.
    build = next((build for known, build in NATIVE.items() if known is function), None)
    return None if build is None else build(*args, **options)


def pairwise_mmd(
    x: Sequence[Any], y: Sequence[Any], function: Callable[[Any, Any], Any], estimator: str
) -> np.float64:
    """MMD² under a user's function of two samples, which reach it as they are."""
    samples = [*x, *y]

    def matrix(left: Any, right: Any) -> Any:
        rows, columns = ([samples[int(i)] for i in side[:, 0]] for side in (left, right))
        return [[function(a, b) for b in columns] for a in rows]

    matrix.__name__ = getattr(function, "__name__", "function")
    positions = np.arange(len(samples))
    return np.float64(mmd2(positions[: len(x)], positions[len(x) :], matrix, estimator))


def mmd_of_rows(x: Rows, y: Rows, kernel: Any, estimator: str, **options: Any) -> np.float64:
    """MMD² under a drop-in kernel function or the user's, which gets rows of equal length."""
    built = native(kernel, **options)
    if built is not None:
        return np.float64(mmd2(x, y, _checked(built, x, y), estimator))
    first, second = (list(rows.to_numpy(max(x.width, y.width))) for rows in (x, y))
    return pairwise_mmd(first, second, functools.partial(kernel, **options), estimator)


def row_sums(rows: Rows, values: Any) -> Any:
    """For each row, the sum of ``values``, which has one number for each stored entry."""
    owners = np.repeat(np.arange(len(rows)), np.diff(rows.arrays.starts))
    return np.bincount(owners, values, len(rows))


def divided(rows: Rows, divisors: Any) -> Rows:
    """Each row divided by its own number, or left as it is where that is 0."""
    starts, columns, values = rows.arrays
    each = np.repeat(np.where(divisors == 0, 1, divisors), np.diff(starts))
    return Rows(RowArrays(starts, columns, values / each), rows.stated_width)


def _bind(kernel: Any, args: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, Any]:
    """The core's form of a kernel, if it has one, and the function of two samples."""
    # The originals take the first extra argument as is_parallel, and hand on the rest.
    args, options = args[1:], {key: options[key] for key in options if key != "is_parallel"}
    return native(kernel, *args, **options), lambda a, b: kernel(a, b, *args, **options)


def compute_mmd(
    samples1: Any, samples2: Any, kernel: Any, is_hist: bool = True, *args: Any, **kwargs: Any
) -> np.float64:
    """The biased MMD² of two lists of rows, each first divided by its sum if ``is_hist``.

    Further arguments go to ``kernel``. This package's kernel functions run in the core.

    >>> print(compute_mmd([[0, 2, 1]], [[0, 0, 3]], gaussian_tv, sigma=1.0).round(7))
    0.3985252
    """
    built, function = _bind(kernel, args, kwargs)
    check_sizes({"samples1": len(samples1), "samples2": len(samples2)}, "biased")
    if built is None:
        x, y = (
            [np.divide(row, np.sum(row) or 1) if is_hist else row for row in side]
            for side in (samples1, samples2)
        )
        return pairwise_mmd(x, y, function, "biased")
    sides = [as_rows(samples1, "samples1"), as_rows(samples2, "samples2")]
    if is_hist:
        sides = [divided(rows, row_sums(rows, rows.arrays.values)) for rows in sides]
    return mmd_of_rows(sides[0], sides[1], built, "biased")


def disc(samples1: Any, samples2: Any, kernel: Any, *args: Any, **kwargs: Any) -> np.float64:
    """The mean of ``kernel`` over all pairs across two lists of rows.

    >>> print(disc([[0.0]], [[0.0], [9.0]], gaussian, is_parallel=False).round(4))
    0.5
    """
    built, function = _bind(kernel, args, kwargs)
    check_sizes({"samples1": len(samples1), "samples2": len(samples2)}, "biased")
    if built is None:
        return np.float64(np.mean([np.mean([function(a, b) for b in samples2]) for a in samples1]))
    x, y = as_rows(samples1, "samples1"), as_rows(samples2, "samples2")
    return np.float64(_checked(built, x, y)(x, y).mean())
