"""What a pickle gets in place of networkx's graphs and views, from networkx 1 onward."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from graphgauge._base.errors import InputError
from graphgauge.io.stubs import Stub, settled


class Graph(Stub):
    """A graph, with the attributes that the core reads."""

    def __setstate__(self, state: Any) -> None:
        self._adj = next(state[name] for name in ("_adj", "_succ", "adj") if name in state)
        self._node = state["_node"] if "_node" in state else state.get("node")

    def settle(self) -> Graph:
        self._adj, self._node = settled(self._adj), settled(self._node)
        return self

    @property
    def nodes(self) -> Any:
        return self._node

    def adjacency(self) -> Any:
        return self._adj.items()

    def is_directed(self) -> bool:
        return isinstance(self, DiGraph)

    def is_multigraph(self) -> bool:
        return isinstance(self, MultiGraph)


class DiGraph(Graph):
    pass


class MultiGraph(Graph):
    pass


class MultiDiGraph(DiGraph, MultiGraph):
    pass


class NoFilter(Stub):
    """The filter that shows everything. The class itself stands for networkx's function."""


class ShownNodes(Stub):
    def __setstate__(self, state: Any) -> None:
        self.nodes = state["nodes"]


class FilteredNodes(Stub):
    """A view of some nodes of a dict, which a subgraph has in place of its own."""

    result: dict[Any, Any] | None = None

    def __setstate__(self, state: Any) -> None:
        self.whole, self.shown = state["_atlas"], state["NODE_OK"]
        if state.get("EDGE_OK", NoFilter) is not NoFilter:
            raise InputError("it holds a view that filters edges; pickle a copy() of that graph")

    def settle(self) -> dict[Any, Any]:
        if self.result is None:
            self.result = self.select(settled(self.whole))
        return self.result

    def contents(self) -> Iterator[object]:
        """Each view of a data set holds the whole of it, and shows a little."""
        if self.shown is NoFilter or isinstance(self.whole, Stub):
            yield self.whole
        if self.shown is not NoFilter:
            yield self.shown.nodes
            yield list(map(settled(self.whole).get, self.shown.nodes))

    def select(self, whole: dict[Any, Any]) -> dict[Any, Any]:
        if self.shown is NoFilter:
            return whole
        # The whole may be far larger than the view, and the order of a set differs between runs.
        nodes = sorted(self.shown.nodes, key=lambda node: (len(repr(node)), repr(node)))
        return {node: whole[node] for node in nodes if node in whole}


class FilteredAdjacency(FilteredNodes):
    def select(self, whole: dict[Any, Any]) -> dict[Any, Any]:
        rows = super().select(whole)
        return {
            node: {other: item for other, item in row.items() if other in rows}
            for node, row in rows.items()
        }
