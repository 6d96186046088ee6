"""Descriptors: each turns every graph of a set into one row of numbers."""

from graphgauge.descriptors.base import Descriptor
from graphgauge.descriptors.checks import check_descriptor
from graphgauge.descriptors.custom import Custom, PerGraph
from graphgauge.descriptors.features import (
    NSPDK,
    EdgeLabels,
    NodeLabels,
    RandomGIN,
    WeisfeilerLehman,
)
from graphgauge.descriptors.structural import Clustering, Degree, Orbit, Size, Spectral, Wavelet

__all__ = [
    "NSPDK",
    "Clustering",
    "Custom",
    "Degree",
    "Descriptor",
    "EdgeLabels",
    "NodeLabels",
    "Orbit",
    "PerGraph",
    "RandomGIN",
    "Size",
    "Spectral",
    "Wavelet",
    "WeisfeilerLehman",
    "check_descriptor",
]
