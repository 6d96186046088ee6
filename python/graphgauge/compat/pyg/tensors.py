"""Between edge indices and pairs."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from graphgauge.errors import InputError
from graphgauge.graphs.arrays import as_array

Tensor = Any


def pairs_of(edge_index: Tensor) -> NDArray[Any]:
    """An edge index as (m, 2) pairs, without a copy if it is on the CPU."""
    array = as_array(edge_index, "edge_index")
    if array.ndim != 2 or len(array) != 2:
        raise InputError(f"edge_index must have the shape (2, edges), not {array.shape}")
    return array.T


def tensor_beside(other: Tensor, array: NDArray[Any]) -> Tensor:
    """``array`` as a tensor on the device of ``other``."""
    import torch

    tensor = torch.from_numpy(array)
    return tensor if other.device.type == "cpu" else tensor.to(other.device)


def torch_seed() -> int:
    """A seed from torch's generator, which ``seed_everything`` and DataLoader workers set."""
    import torch

    return int(torch.randint(2**62, (), device="cpu"))
