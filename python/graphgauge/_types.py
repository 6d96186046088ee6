"""Type aliases shared by the package and the stubs of its core."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sized
from typing import Optional, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
PathLike = Union[str, "os.PathLike[str]"]

#: Anything that ``GraphSet`` takes, or a path. networkx, SciPy and torch have no common type.
GraphsLike = Union[Iterable[object], PathLike]
#: One row for each graph: a dense or sparse matrix, or a list of rows.
RowsLike = Union[ArrayLike, Sized]

#: Node starts, arc starts, neighbours, node labels and edge labels; see ``src/graph/mod.rs``.
GraphArrays = tuple[Ints, Ints, NDArray[np.uint32], Optional[Ints], Optional[Ints]]
#: Row starts, columns and values; see ``src/rows/mod.rs``.
RowArrays = tuple[Ints, Ints, Floats]
#: Distinct rows, and how often each occurs.
SampleArrays = tuple[RowArrays, Floats]
#: Rows against rows or, with ``None``, themselves; or a kernel matrix and whether it is the latter.
PairArrays = Union[tuple[RowArrays, Optional[RowArrays]], tuple[Floats, bool]]
#: A kernel's name, its width σ or what its distance is divided by, and the number of columns.
KernelSpec = tuple[str, float, int]
#: A sample, another or ``None`` for its own pairs, and kernels that share a distance.
WholeTerms = tuple[SampleArrays, Optional[SampleArrays], list[KernelSpec]]
#: Rows, where the distinct ones are, and how often each occurs.
GroupedArrays = tuple[RowArrays, Ints, Floats]
#: Row sums, column sums and the sum of squares; see ``src/kernels/sums.rs``.
Margins = tuple[Floats, Floats, float]
#: Mean, row means, column means, residual, pairs and diagonal; see ``src/mmd/term.rs``.
Term = tuple[float, Floats, Floats, float, float, float]
#: A sample's own term, and the weights of its rows.
Side = tuple[Term, Floats]
