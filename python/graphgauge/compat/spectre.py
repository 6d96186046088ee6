"""The evaluation functions of SPECTRE, DiGress and DeFoG. ``is_parallel`` has no effect.

``compute_emd`` switches from GRAN's kernels to GraphRNN's.

>>> import networkx as nx
>>> path, triangle = nx.path_graph(3), nx.complete_graph(3)
>>> generated = [path, path, triangle, nx.complete_graph(5)]
>>> eval_fraction_unique_non_isomorphic_valid(generated, [triangle], is_planar_graph)
(0.75, 0.5, 0.25)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_int, positive
from graphgauge._base.types import Floats, GraphsLike, RowArrays
from graphgauge.compat import _statistics, gran, graphrnn
from graphgauge.compat._kernels import (
    compute_mmd,
    disc,
    divided,
    emd,
    gaussian,
    gaussian_emd,
    gaussian_tv,
    mmd_of_rows,
)
from graphgauge.compat._validity import (
    Judged,
    eval_acc_grid_graph,
    eval_acc_lobster_graph,
    eval_acc_planar_graph,
    eval_acc_sbm_graph,
    eval_acc_tree_graph,
    is_grid_graph,
    is_lobster_graph,
    is_planar_graph,
    is_sbm_graph,
)
from graphgauge.descriptors import Spectral
from graphgauge.descriptors.eigenpairs import laplacian_eigenpairs, wavelet_rows
from graphgauge.graphs import GraphSet
from graphgauge.graphs.arrays import as_array
from graphgauge.kernels import EnergyEMD
from graphgauge.mmd.problem import check_sizes
from graphgauge.rows import Rows, as_rows
from graphgauge.validity import certify

__all__ = [
    "clustering_stats",
    "compute_list_eigh",
    "compute_mmd",
    "compute_ratios",
    "degree_stats",
    "disc",
    "eigval_stats",
    "emd",
    "eval_acc_grid_graph",
    "eval_acc_lobster_graph",
    "eval_acc_planar_graph",
    "eval_acc_sbm_graph",
    "eval_acc_tree_graph",
    "eval_fraction_isomorphic",
    "eval_fraction_unique",
    "eval_fraction_unique_non_isomorphic_valid",
    "gaussian",
    "gaussian_emd",
    "gaussian_tv",
    "is_grid_graph",
    "is_lobster_graph",
    "is_planar_graph",
    "is_sbm_graph",
    "motif_stats",
    "orbit_stats_all",
    "spectral_filter_stats",
    "spectral_stats",
]


def degree_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    is_parallel: bool = True,
    compute_emd: bool = False,
) -> np.float64:
    """MMD² of the degree histograms."""
    compute = graphrnn.degree_stats if compute_emd else gran.degree_stats
    return compute(graph_ref_list, graph_pred_list)


def clustering_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    bins: int = 100,
    is_parallel: bool = True,
    compute_emd: bool = False,
) -> np.float64:
    """MMD² of the clustering histograms."""
    compute = graphrnn.clustering_stats if compute_emd else gran.clustering_stats
    return compute(graph_ref_list, graph_pred_list, bins)


def orbit_stats_all(
    graph_ref_list: GraphsLike, graph_pred_list: GraphsLike, compute_emd: bool = False
) -> np.float64:
    """MMD² of the mean orbit counts."""
    compute = graphrnn.orbit_stats_all if compute_emd else gran.orbit_stats_all
    return compute(graph_ref_list, graph_pred_list)


def motif_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    motif_type: str = "4cycle",
    ground_truth_match: Any = None,
    bins: int = 100,
    compute_emd: bool = False,
) -> np.float64:
    """MMD² of the mean number of one motif at a node. The kernel is always Gaussian."""
    return _statistics.motif_stats(graph_ref_list, graph_pred_list, motif_type)


def spectral_stats(
    graph_ref_list: GraphsLike,
    graph_pred_list: GraphsLike,
    is_parallel: bool = True,
    n_eigvals: int = -1,
    compute_emd: bool = False,
) -> np.float64:
    """MMD² of the histograms of all eigenvalues, or of the ``n_eigvals`` after the smallest."""
    count = check_int("n_eigvals", n_eigvals, -(2**63))
    x, y = (
        _after_the_smallest(side, count) if count > 0 else Spectral().rows(side)
        for side in _statistics.both_sides(graph_ref_list, graph_pred_list)
    )
    return mmd_of_rows(x, y, gaussian_emd if compute_emd else gaussian_tv, "biased")


def _after_the_smallest(graphs: GraphSet, count: int) -> Rows:
    """Bins ascend, so the ranks of each bin's eigenvalues follow from the full histogram."""
    full, sizes = Spectral().rows(graphs), graphs.num_nodes
    starts, columns, shares = full.arrays
    count, lengths = min(count, int(sizes.max())), np.diff(starts)
    in_bin = np.rint(shares * np.repeat(sizes, lengths))
    through = np.cumsum(in_bin) - np.repeat(np.cumsum(sizes) - sizes, lengths)
    kept = np.clip(through, 1, count + 1) - np.clip(through - in_bin, 1, count + 1)
    stored = np.flatnonzero(kept)
    arrays = RowArrays(np.searchsorted(stored, starts), columns[stored], kept[stored])
    counts = Rows(arrays, full.width)
    return divided(counts, np.minimum(sizes - 1, count))


def eigval_stats(
    eig_ref_list: Sequence[Any],
    eig_pred_list: Sequence[Any],
    max_eig: float = 20,
    is_parallel: bool = True,
    compute_emd: bool = False,
) -> np.float64:
    """MMD² of the histograms of given eigenvalues, which are clipped to [0, ``max_eig``].

    As in the original, ``compute_emd`` takes the distance itself as the kernel, which gives minus
    the energy distance.

    >>> print(eigval_stats([[0.0, 1.0]], [[0.0, 2.0]]).round(4))
    0.235
    """
    top = positive("max_eig", max_eig)
    check_sizes({"eig_ref_list": len(eig_ref_list), "eig_pred_list": len(eig_pred_list)}, "biased")
    x, y = (
        as_rows([_eigenvalue_shares(values, top) for values in side])
        for side in (eig_ref_list, eig_pred_list)
    )
    if compute_emd:
        return -mmd_of_rows(x, y, EnergyEMD(), "biased")
    return mmd_of_rows(x, y, gaussian_tv, "biased")


def _eigenvalue_shares(eigenvalues: Any, top: float) -> Floats:
    values = as_array(eigenvalues, "eigenvalues")
    if not values.size or np.isnan(values).any():
        raise InputError("each graph needs at least one eigenvalue, and none may be NaN")
    counts, _ = np.histogram(np.clip(values, 0, top), 200, (-1e-5, top))
    shares: Floats = counts / counts.sum()
    return shares


def compute_list_eigh(
    graph_list: GraphsLike, is_parallel: bool = False
) -> tuple[list[Floats], list[Floats]]:
    """Each graph's normalised Laplacian eigenvalues, ascending, and its eigenvectors as columns."""
    return laplacian_eigenpairs(graph_list)


def spectral_filter_stats(
    eigvec_ref_list: Any,
    eigval_ref_list: Any,
    eigvec_pred_list: Any,
    eigval_pred_list: Any,
    is_parallel: bool = False,
    compute_emd: bool = False,
) -> np.float64:
    """MMD² of the wavelet histograms, from the results of ``compute_list_eigh``."""
    sides = (
        wavelet_rows(eigval_ref_list, eigvec_ref_list),
        wavelet_rows(eigval_pred_list, eigvec_pred_list),
    )
    # Only a graph with no nodes has an empty row.
    x, y = (rows[np.flatnonzero(np.diff(rows.arrays.starts))] for rows in sides)
    check_sizes({"eigval_ref_list": len(x), "eigval_pred_list": len(y)}, "biased")
    return mmd_of_rows(x, y, gaussian_emd if compute_emd else gaussian_tv, "biased")


def eval_fraction_unique(fake_graphs: GraphsLike, precise: bool = False) -> float:
    """The fraction of graphs that are the first of their isomorphism class; always precise."""
    return float(Judged(fake_graphs).unique.mean())


def eval_fraction_isomorphic(fake_graphs: GraphsLike, train_graphs: GraphsLike) -> float:
    """The fraction of graphs that are isomorphic to a training graph."""
    return float(np.mean(~Judged(fake_graphs, certify(train_graphs, labels=False)).novel))


def eval_fraction_unique_non_isomorphic_valid(
    fake_graphs: GraphsLike, train_graphs: GraphsLike, validity_func: Any = lambda graph: True
) -> tuple[float, float, float]:
    """The fractions of graphs that are unique; unique and novel; and unique, novel and valid."""
    judged = Judged(fake_graphs, certify(train_graphs, labels=False))
    new = judged.unique & judged.novel
    valid = judged.valid(validity_func, among=new)
    return float(judged.unique.mean()), float(new.mean()), float(valid.mean())


def compute_ratios(
    gen_metrics: Mapping[str, float],
    ref_metrics: Mapping[str, float] | None,
    metrics_keys: Sequence[str],
) -> dict[str, float]:
    """DeFoG's ratios to baselines rounded to four decimals, and their mean, which is -1 for none.

    >>> compute_ratios({"degree": 0.5, "orbit": 0.1}, {"degree": 0.25004, "orbit": 0.00004},
    ...                ["degree", "orbit"])
    {'degree_ratio': 2.0, 'average_ratio': 2.0}
    """
    if ref_metrics is None or not len(metrics_keys):
        return {}
    known = (key for key in metrics_keys if ref_metrics.get(key) is not None)
    baselines = {key: round(ref_metrics[key], 4) for key in known}
    ratios = {f"{key}_ratio": gen_metrics[key] / base for key, base in baselines.items() if base}
    return {**ratios, "average_ratio": sum(ratios.values()) / len(ratios) if ratios else -1}
