"""Descriptors: each turns every graph of a set into one row of numbers."""

from graphgauge.descriptors.base import Descriptor

__all__ = ["Descriptor"]
