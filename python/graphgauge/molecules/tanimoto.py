"""Exact Tanimoto similarities of packed fingerprints. Two empty ones have the similarity 1."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.progress import stage
from graphgauge._base.types import Floats
from graphgauge._core import molecules as core

#: One row of bytes for each molecule, as ``numpy.packbits(bits, axis=1)`` gives.
Packed = NDArray[np.uint8]


def nearest(queries: Packed, references: Packed, *, skip_self: bool = False) -> Floats:
    """Each query's greatest similarity to a reference.

    Args:
        queries: Packed fingerprints.
        references: At least one more, of the same width.
        skip_self: Leave out the reference in the query's own row, to compare a set with itself.
            The only row of a set then gets 0.

    Returns:
        One number from 0 to 1 for each query.

    Raises:
        InputError: If the arrays are no packed fingerprints, or do not match.

    >>> rows = np.packbits([[1, 1, 0], [0, 1, 0]], axis=1)
    >>> nearest(rows, rows, skip_self=True).tolist()
    [0.5, 0.5]
    """
    width, other = _width("queries", queries), _width("references", references)
    if width != other:
        raise InputError(f"the queries have {8 * width:,} bits, and the references {8 * other:,}")
    with stage("nearest Tanimoto", len(queries)):
        return core.nearest_tanimoto(queries.ravel(), references.ravel(), width, skip_self)


def mean_powers(rows: Packed) -> tuple[Floats, Floats]:
    """For each row, the means of T and of T² over all rows, its own included.

    Args:
        rows: Packed fingerprints.

    Returns:
        The means of T, and the means of T².

    Raises:
        InputError: If the array holds no packed fingerprints.

    >>> first, second = mean_powers(np.packbits([[1, 1, 0], [0, 1, 0]], axis=1))
    >>> first.tolist(), second.tolist()
    ([0.75, 0.75], [0.625, 0.625])
    """
    width = _width("rows", rows)
    with stage("mean Tanimoto", len(rows)):
        return core.mean_tanimoto_powers(rows.ravel(), width)


def _width(name: str, rows: Packed) -> int:
    if not isinstance(rows, np.ndarray) or rows.dtype != np.uint8 or rows.ndim != 2:
        raise InputError(f"{name} must be a matrix of bytes, as numpy.packbits(bits, axis=1) gives")
    return int(rows.shape[1])
