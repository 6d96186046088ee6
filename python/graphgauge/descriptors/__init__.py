"""Descriptors: each turns every graph of a set into one row of numbers."""

from graphgauge.descriptors.base import Descriptor
from graphgauge.descriptors.features import (
    NSPDK,
    EdgeLabels,
    NodeLabels,
    RandomGIN,
    WeisfeilerLehman,
)

__all__ = ["NSPDK", "Descriptor", "EdgeLabels", "NodeLabels", "RandomGIN", "WeisfeilerLehman"]
