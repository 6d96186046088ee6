"""Between edge indices and pairs."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

Tensor = Any


def count_nodes(pairs: NDArray[Any]) -> int:
    """The number of nodes that PyG assumes where none is given."""
    return int(pairs.max(initial=-1)) + 1


def tensor_beside(other: Tensor, array: NDArray[Any]) -> Tensor:
    """``array`` as a tensor on the device of ``other``."""
    import torch

    tensor = torch.from_numpy(array)
    return tensor if other.device.type == "cpu" else tensor.to(other.device)


def torch_seed() -> int:
    """A seed from torch's generator, which ``seed_everything`` and DataLoader workers set."""
    import torch

    return int(torch.randint(2**62, (), device="cpu"))
