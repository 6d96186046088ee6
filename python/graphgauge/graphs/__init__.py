"""Sets of graphs, and their conversion from other libraries."""

from graphgauge.graphs.set import GraphSet, as_graphs, read_graphs

__all__ = ["GraphSet", "as_graphs", "read_graphs"]
