"""Type aliases shared by the package and the stubs of its core."""

from __future__ import annotations

import os
from typing import Optional, Union

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
PathLike = Union[str, "os.PathLike[str]"]

#: Node starts, arc starts, neighbours, node labels and edge labels; see ``src/graph/mod.rs``.
GraphArrays = tuple[Ints, Ints, NDArray[np.uint32], Optional[Ints], Optional[Ints]]
#: Row starts, columns and values; see ``src/rows/mod.rs``.
RowArrays = tuple[Ints, Ints, Floats]
