"""Exact Tanimoto similarities of packed fingerprints. Two empty ones have the similarity 1."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.progress import stage
from graphgauge._base.types import Floats
from graphgauge._core import molecules as core

#: One row of bytes for each molecule, as ``numpy.packbits(bits, axis=1)`` gives.
Packed = NDArray[np.uint8]


def nearest(queries: Packed, references: Packed, *, skip_self: bool = False) -> Floats:
    """Each query's greatest similarity to a reference of the same width.

    ``skip_self`` leaves out the one in the query's own row. The only row of a set then gets 0.
    """
    width = queries.shape[1]
    assert width == references.shape[1]
    with stage("nearest Tanimoto", len(queries)):
        return core.nearest_tanimoto(queries.ravel(), references.ravel(), width, skip_self)


def mean_powers(rows: Packed) -> tuple[Floats, Floats]:
    """For each row, the means of T and of T² over all rows, its own included."""
    with stage("mean Tanimoto", len(rows)):
        return core.mean_tanimoto_powers(rows.ravel(), rows.shape[1])
