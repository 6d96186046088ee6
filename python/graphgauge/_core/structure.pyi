from collections.abc import Sequence

import numpy as np
from graphgauge._base.types import Bools, Floats, GraphArrays, Ints
from numpy.typing import NDArray

__all__ = ["certify", "first_equal", "fit_blocks", "has_shape"]

def has_shape(graphs: GraphArrays, shape: str) -> Bools: ...
def fit_blocks(
    graphs: GraphArrays, nodes: tuple[int, int], densities: tuple[float, float], seed: int
) -> tuple[Ints, list[Ints], list[Floats]]: ...
def certify(graphs: GraphArrays) -> tuple[NDArray[np.uint8], Ints]: ...
def first_equal(batches: Sequence[tuple[NDArray[np.uint8], Ints]]) -> Ints: ...
