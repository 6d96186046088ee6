"""Graphs back to networkx."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.graphs.parts import Part


@contextmanager
def collector_paused() -> Iterator[None]:
    """The cycle collector would walk a growing pile of dicts again and again, to find nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def to_networkx(part: Part, node_key: str, edge_key: str) -> list[Any]:
    import networkx as nx

    def attributes(labels: Ints | None, key: str, count: int) -> list[dict[str, Any]]:
        if labels is None:
            return [{} for _ in range(count)]
        return [{key: part.names.get(code, code)} for code in labels.tolist()]

    def convert(index: int) -> Any:
        _, starts, far, node_labels, arc_labels = part.cut(index, index + 1).arrays
        nodes = list(range(len(starts) - 1))
        near = np.repeat(np.arange(len(nodes)), starts[1:] - starts[:-1])
        upward = near < far
        labels = None if arc_labels is None else arc_labels[upward]
        edges = zip(
            near[upward].tolist(), far[upward].tolist(), attributes(labels, edge_key, len(far) // 2)
        )
        # Filling the dicts directly is several times faster than add_edges_from.
        rows: list[dict[int, Any]] = [{} for _ in nodes]
        for a, b, shared in edges:
            rows[a][nodes[b]] = rows[b][nodes[a]] = shared
        graph = nx.Graph()
        graph._node.update(zip(nodes, attributes(node_labels, node_key, len(nodes))))
        graph._adj.update(zip(nodes, rows))
        return graph

    with collector_paused():
        return list(map(convert, range(part.size)))
