"""Descriptors that are the user's own functions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

from graphgauge._base.errors import InputError
from graphgauge._base.settings import function_name
from graphgauge.descriptors.base import PER_GRAPH, Descriptor
from graphgauge.graphs import GraphSet


@dataclass(frozen=True)
class Custom(Descriptor):
    """A function from a ``GraphSet`` to one row for each graph. A bare function stands for this.

    Sets may reach it in batches, so a row must depend on its graph alone.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Custom(lambda graphs: graphs.num_edges)([nx.path_graph(4)])
    array([[3.]])
    """

    function: Callable[[Any], Any]

    name = "custom"

    def __hash__(self) -> int:
        # A callable object need not be hashable.
        return hash(function_name(self.function))

    @property
    def _label(self) -> str:
        return function_name(self.function)

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "function": function_name(self.function)}

    def compute(self, graphs: GraphSet) -> Any:
        try:
            result = self.function(graphs)
        except (AttributeError, TypeError) as cause:
            if "'GraphSet' object" not in str(cause):
                raise
            raise InputError(
                f"{function_name(self.function)} gets a GraphSet; {PER_GRAPH}"
            ) from cause
        # A function's tuple is one of rows, even if there are three.
        return list(result) if isinstance(result, tuple) else result


class PerGraph(Custom):
    """A function from one networkx graph to a number or a row. Short rows are padded with zeros.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.PerGraph(nx.diameter)([nx.path_graph(4), nx.cycle_graph(4)])
    array([[3.],
           [2.]])
    """

    def compute(self, graphs: GraphSet) -> Any:
        return [self.function(graph.to_networkx()[0]) for graph in graphs]
