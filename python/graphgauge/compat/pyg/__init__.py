"""Drop-in for PyTorch Geometric's link split and negative samplers.

docs/switching.md lists the differences.
"""

from graphgauge.compat.pyg.sampling import (
    batched_negative_sampling,
    negative_sampling,
    structured_negative_sampling,
)
from graphgauge.compat.pyg.transform import RandomLinkSplit

__all__ = [
    "RandomLinkSplit",
    "batched_negative_sampling",
    "negative_sampling",
    "structured_negative_sampling",
]
