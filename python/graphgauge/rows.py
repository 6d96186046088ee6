"""Descriptor rows in the sparse form that the core works on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphgauge._types import Floats, RowArrays

#: Every sparse descriptor has this many columns, so that rows of any two sets line up.
SPARSE_WIDTH = 2**63 - 1


@dataclass(frozen=True, eq=False)
class Rows:
    """One sparse vector for each graph."""

    arrays: RowArrays

    def __len__(self) -> int:
        return len(self.arrays[0]) - 1

    def to_numpy(self, width: int | None = None) -> Floats:
        """The rows as a dense matrix, by default just wide enough."""
        starts, columns, values = self.arrays
        dense = np.zeros((len(self), columns.max(initial=0) + 1 if width is None else width))
        dense[np.repeat(np.arange(len(self)), np.diff(starts)), columns] = values
        return dense

    def to_scipy(self) -> Any:
        """The rows as a SciPy CSR matrix."""
        from scipy.sparse import csr_matrix

        return csr_matrix(self.arrays[::-1], shape=(len(self), SPARSE_WIDTH))
