"""GRAN's ``utils.eval_helper`` and ``utils.dist_helper``. ``is_parallel`` has no effect.

>>> import networkx as nx
>>> triangle = nx.complete_graph(3)
>>> print(spectral_stats([triangle], [triangle, nx.path_graph(3)]).round(7))
0.0996313
"""

from __future__ import annotations

import numpy as np

from graphgauge._base.types import GraphsLike
from graphgauge.compat._kernels import compute_mmd, disc, emd, gaussian, gaussian_emd, gaussian_tv
from graphgauge.compat._statistics import motif_stats, statistic
from graphgauge.compat._validity import eval_acc_lobster_graph, is_lobster_graph
from graphgauge.descriptors import Clustering, Degree, Orbit, Spectral

__all__ = [
    "clustering_stats",
    "compute_mmd",
    "degree_stats",
    "disc",
    "emd",
    "eval_acc_lobster_graph",
    "gaussian",
    "gaussian_emd",
    "gaussian_tv",
    "is_lobster_graph",
    "motif_stats",
    "orbit_stats_all",
    "spectral_stats",
]


def degree_stats(
    graph_ref_list: GraphsLike, graph_pred_list: GraphsLike, is_parallel: bool = True
) -> np.float64:
    """MMD² of the degree histograms, with the Gaussian TV kernel."""
    return statistic(graph_ref_list, graph_pred_list, Degree(), gaussian_tv)


def clustering_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    bins: int = 100,
    is_parallel: bool = True,
) -> np.float64:
    """MMD² of the clustering histograms, with the Gaussian TV kernel and σ = 0.1."""
    return statistic(graph_ref_list, graph_pred_list, Clustering(bins), gaussian_tv, sigma=0.1)


def orbit_stats_all(graph_ref_list: GraphsLike, graph_pred_list: GraphsLike) -> np.float64:
    """MMD² of the mean orbit counts, with the Gaussian TV kernel and σ = 30."""
    return statistic(graph_ref_list, graph_pred_list, Orbit(), gaussian_tv, sigma=30.0)


def spectral_stats(
    graph_ref_list: GraphsLike, graph_pred_list: GraphsLike, is_parallel: bool = True
) -> np.float64:
    """MMD² of the eigenvalue histograms, with the Gaussian TV kernel."""
    return statistic(graph_ref_list, graph_pred_list, Spectral(), gaussian_tv)
