"""GraphRNN's ``eval.stats`` and ``eval.mmd``. ``is_parallel`` has no effect.

>>> import networkx as nx
>>> print(degree_stats([nx.path_graph(3)], [nx.complete_graph(3)]).round(7))
0.3985252
"""

from __future__ import annotations

import numpy as np

from graphgauge._base.types import GraphsLike
from graphgauge.compat._kernels import compute_mmd, disc, gaussian, gaussian_emd
from graphgauge.compat._kernels import scaled_emd as emd
from graphgauge.compat._statistics import motif_stats, statistic
from graphgauge.descriptors import Clustering, Degree, Orbit

__all__ = [
    "clustering_stats",
    "compute_mmd",
    "degree_stats",
    "disc",
    "emd",
    "gaussian",
    "gaussian_emd",
    "motif_stats",
    "orbit_stats_all",
]


def degree_stats(
    graph_ref_list: GraphsLike, graph_pred_list: GraphsLike, is_parallel: bool = False
) -> np.float64:
    """MMD² of the degree histograms, with the Gaussian EMD kernel."""
    return statistic(graph_ref_list, graph_pred_list, Degree(), gaussian_emd)


def clustering_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    bins: int = 100,
    is_parallel: bool = True,
) -> np.float64:
    """MMD² of the clustering histograms, with the Gaussian EMD kernel and σ = 0.1."""
    options = {"sigma": 0.1, "distance_scaling": bins}
    return statistic(graph_ref_list, graph_pred_list, Clustering(bins), gaussian_emd, **options)


def orbit_stats_all(graph_ref_list: GraphsLike, graph_pred_list: GraphsLike) -> np.float64:
    """MMD² of the mean orbit counts, with the Gaussian kernel and σ = 30."""
    return statistic(graph_ref_list, graph_pred_list, Orbit(), gaussian, sigma=30.0)
