"""The steps behind every ``*_stats`` function: graphs with nodes, their rows, the biased MMD²."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge._base.errors import choice
from graphgauge._base.types import GraphsLike
from graphgauge.compat._kernels import gaussian, mmd_of_rows
from graphgauge.descriptors import Descriptor, Orbit
from graphgauge.graphs import GraphSet
from graphgauge.mmd.problem import check_sizes
from graphgauge.rows import as_rows

_MOTIF_ORBITS = {"3path": [1, 2], "4cycle": [8]}


def with_nodes(graphs: GraphsLike) -> GraphSet:
    """The graphs that have nodes. As in the originals, their attributes are not read."""
    converted = graphs
    if not isinstance(converted, GraphSet):
        converted = GraphSet(graphs, node_labels=False, edge_labels=False)
    sizes = converted.num_nodes
    return converted if sizes.all() else converted[sizes > 0]


def both_sides(ref: GraphsLike, pred: GraphsLike) -> tuple[GraphSet, GraphSet]:
    """The graphs with nodes of both lists, neither of which may be without."""
    x, y = with_nodes(ref), with_nodes(pred)
    check_sizes({"graph_ref_list": len(x), "graph_pred_list": len(y)}, "biased")
    return x, y


def statistic(
    ref: GraphsLike, pred: GraphsLike, descriptor: Descriptor, kernel: Any, **options: Any
) -> np.float64:
    """The biased MMD² of two lists of graphs. ``options`` go to ``kernel``."""
    x, y = map(descriptor.rows, both_sides(ref, pred))
    return mmd_of_rows(x, y, kernel, "biased", **options)


def motif_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    motif_type: str = "4cycle",
    ground_truth_match: Any = None,
    bins: int = 100,
) -> np.float64:
    """MMD² of the mean number of ``"4cycle"`` or ``"3path"`` motifs at a node.

    As in the originals, ``ground_truth_match`` and ``bins`` have no effect.

    >>> import networkx as nx
    >>> print(motif_stats([nx.cycle_graph(4)], [nx.path_graph(4)]).round(4))
    0.7869
    """
    orbits = _MOTIF_ORBITS[choice("motif_type", motif_type, _MOTIF_ORBITS)]
    sides = both_sides(graph_ref_list, graph_pred_list)
    x, y = (as_rows(Orbit()(side)[:, orbits].sum(axis=1)) for side in sides)
    return mmd_of_rows(x, y, gaussian, "biased")
