from collections.abc import Sequence
from typing import Protocol, type_check_only

import numpy as np
from graphgauge._base.types import Floats
from numpy.typing import NDArray

__all__ = ["chemnet_activations", "mean_tanimoto_powers", "nearest_tanimoto"]

@type_check_only
class _Lstm(Protocol):
    @property
    def input(self) -> NDArray[np.float32]: ...
    @property
    def recurrent(self) -> NDArray[np.float32]: ...
    @property
    def bias(self) -> NDArray[np.float32]: ...

def nearest_tanimoto(
    queries: NDArray[np.uint8], references: NDArray[np.uint8], width: int, skip_self: bool
) -> Floats: ...
def mean_tanimoto_powers(rows: NDArray[np.uint8], width: int) -> tuple[Floats, Floats]: ...
def chemnet_activations(
    convolutions: Sequence[NDArray[np.float32]],
    lstms: Sequence[_Lstm],
    smiles: Sequence[str],
    convention: str,
) -> NDArray[np.float32]: ...
