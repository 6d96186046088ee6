"""GDSS's ``evaluation.stats`` and ``evaluation.mmd``. ``is_parallel`` has no effect.

>>> import networkx as nx
>>> results = eval_graph_list([nx.path_graph(3)], [nx.complete_graph(3)], ["degree"])
>>> print(results["degree"])
0.398525
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphgauge._base.errors import choice
from graphgauge._base.types import GraphsLike
from graphgauge.compat._kernels import (
    compute_mmd,
    disc,
    gaussian,
    gaussian_emd,
    gaussian_tv,
    mmd_of_rows,
)
from graphgauge.compat._kernels import scaled_emd as emd
from graphgauge.compat._statistics import both_sides
from graphgauge.descriptors import Clustering, Degree, Descriptor, Orbit, Spectral
from graphgauge.descriptors.catalog import describe_together
from graphgauge.descriptors.features import nspdk_mmd
from graphgauge.graphs import GraphSet
from graphgauge.rows import Rows

__all__ = [
    "clustering_stats",
    "compute_mmd",
    "degree_stats",
    "disc",
    "emd",
    "eval_graph_list",
    "gaussian",
    "gaussian_emd",
    "gaussian_tv",
    "nspdk_stats",
    "orbit_stats_all",
    "spectral_stats",
]

#: Each method's descriptor, and the kernel with which GDSS's sampler calls it.
_METHODS: dict[str, tuple[Descriptor, Any]] = {
    "degree": (Degree(), gaussian_emd),
    "cluster": (Clustering(), gaussian_emd),
    "orbit": (Orbit(), gaussian),
    "spectral": (Spectral(), gaussian_emd),
}


def _compare(x: Rows, y: Rows, descriptor: Descriptor, kernel: Any) -> np.float64:
    if not isinstance(descriptor, Clustering):
        options = {"sigma": 30.0} if isinstance(descriptor, Orbit) else {}
        return mmd_of_rows(x, y, kernel, "biased", **options)
    try:
        return mmd_of_rows(x, y, kernel, "biased", sigma=0.1, distance_scaling=descriptor.bins)
    except TypeError:  # only earth mover's kernels take a scaling
        return mmd_of_rows(x, y, kernel, "biased", sigma=0.1)


def _statistic(
    ref: GraphsLike, pred: GraphsLike, descriptor: Descriptor, kernel: Any
) -> np.float64:
    x, y = map(descriptor.rows, both_sides(ref, pred))
    return _compare(x, y, descriptor, kernel)


def degree_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    KERNEL: Any = gaussian_emd,
    is_parallel: bool = True,
) -> np.float64:
    """MMD² of the degree histograms."""
    return _statistic(graph_ref_list, graph_pred_list, Degree(), KERNEL)


def clustering_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    KERNEL: Any = gaussian,
    bins: int = 100,
    is_parallel: bool = True,
) -> np.float64:
    """MMD² of the clustering histograms, with σ = 0.1."""
    return _statistic(graph_ref_list, graph_pred_list, Clustering(bins), KERNEL)


def orbit_stats_all(
    graph_ref_list: GraphsLike, graph_pred_list: GraphsLike, KERNEL: Any = gaussian
) -> np.float64:
    """MMD² of the mean orbit counts, with σ = 30."""
    return _statistic(graph_ref_list, graph_pred_list, Orbit(), KERNEL)


def spectral_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    KERNEL: Any = gaussian_emd,
    is_parallel: bool = True,
) -> np.float64:
    """MMD² of the eigenvalue histograms."""
    return _statistic(graph_ref_list, graph_pred_list, Spectral(), KERNEL)


def nspdk_stats(graph_ref_list: GraphsLike, graph_pred_list: GraphsLike) -> np.float64:
    """MMD² under the NSPDK kernel, of graphs whose nodes and edges have a ``"label"``."""
    sides = (graph_ref_list, graph_pred_list)
    ref, pred = (GraphSet(side, node_labels=True, edge_labels=True) for side in sides)
    return np.float64(nspdk_mmd(*both_sides(ref, pred)))


def eval_graph_list(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    methods: Sequence[str] | None = None,
    kernels: Mapping[str, Any] | None = None,
) -> dict[str, np.float64]:
    """MMD² for each of ``methods``, by default degree, cluster and orbit, rounded to 6 places.

    The others are spectral and nspdk, which is not rounded. A method that ``kernels`` does not
    name has the kernel of GDSS's tables.
    """
    methods = ("degree", "cluster", "orbit") if methods is None else methods
    names = [choice("a method", method, [*_METHODS, "nspdk"]) for method in methods]
    wanted = [_METHODS[name][0] for name in names if name in _METHODS]
    sides = both_sides(graph_ref_list, graph_pred_list) if wanted else ()
    rows = [describe_together(side, wanted) for side in sides]

    def score(name: str) -> np.float64:
        if name == "nspdk":
            return nspdk_stats(graph_ref_list, graph_pred_list)
        descriptor, usual = _METHODS[name]
        kernel = (kernels or {}).get(name, usual)
        return _compare(rows[0][descriptor], rows[1][descriptor], descriptor, kernel).round(6)

    return {name: score(name) for name in names}
