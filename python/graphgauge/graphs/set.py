"""The immutable set of graphs that every function works on."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge._types import GraphArrays, Ints


class GraphSet:
    """Simple, undirected, unweighted graphs in one compact block of memory."""

    arrays: GraphArrays

    def __init__(self, items: Any) -> None:
        node_starts, arc_starts, neighbors = [0], [0], []
        for graph in items:
            number = {node: index for index, node in enumerate(graph)}
            for node in graph:
                neighbors += sorted(number[other] for other in graph[node] if other != node)
                arc_starts.append(len(neighbors))
            node_starts.append(len(arc_starts) - 1)
        starts = np.array(node_starts), np.array(arc_starts)
        self.arrays = (*starts, np.array(neighbors, np.uint32), None, None)

    def with_arrays(self, arrays: GraphArrays) -> GraphSet:
        """A set of other graphs, made by the core from these, whose labels mean the same."""
        graphs = object.__new__(GraphSet)
        graphs.arrays = arrays
        return graphs

    def __len__(self) -> int:
        return len(self.arrays[0]) - 1

    @property
    def num_nodes(self) -> Ints:
        """The number of nodes of each graph."""
        return np.diff(self.arrays[0])

    @property
    def num_edges(self) -> Ints:
        """The number of edges of each graph."""
        return np.diff(self.arrays[1][self.arrays[0]]) // 2


def as_graphs(items: Any) -> GraphSet:
    """``items`` itself if it is a ``GraphSet``, or else converted."""
    return items if isinstance(items, GraphSet) else GraphSet(items)
