"""The functions of ggme (O'Bray et al., 2022). MMD² is unbiased.

In ggme's own kernels ``sigma`` multiplies the distance, and ``density=True`` is NumPy's.

>>> import networkx as nx
>>> paths, cycles = [nx.path_graph(4)] * 2, [nx.cycle_graph(4)] * 2
>>> print(evaluate_mmd(paths, cycles, degree_distribution, linear_kernel, density=True))
0.5
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphgauge import kernels as core_kernels
from graphgauge._base.errors import InputError, check_int, choice, positive
from graphgauge._base.types import Floats, RowArrays
from graphgauge.compat._kernels import (
    NATIVE,
    divided,
    gaussian_tv,
    mmd_of_rows,
    row_sums,
    unwrap,
    value_of,
)
from graphgauge.compat._statistics import with_nodes
from graphgauge.descriptors import Clustering, Degree, Spectral
from graphgauge.descriptors.eigenpairs import laplacian_eigenpairs
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.graphs.perturbations import perturb
from graphgauge.mmd.problem import check_sizes
from graphgauge.mmd.sweep import sweep
from graphgauge.rows import Rows, as_rows

__all__ = [
    "clustering_coefficient",
    "compute_correlation",
    "degree_distribution",
    "evaluate_mmd",
    "gaussian_emd",
    "gaussian_kernel",
    "gaussian_tv",
    "laplacian_total_variation_kernel",
    "linear_kernel",
    "normalised_laplacian_spectrum",
    "perturb_graphs",
    "select_kernel_and_hyperparameters",
]

_PERTURBATIONS = {
    "AddEdges": "add_edges",
    "RemoveEdges": "remove_edges",
    "RewireEdges": "rewire_edges",
    "AddConnectedNodes": "add_nodes",
}


def gaussian_kernel(x: Any, y: Any, sigma: float = 1.0, **kwargs: Any) -> np.float64:
    """exp(-σ ‖x - y‖²)."""
    return value_of(NATIVE[gaussian_kernel](sigma), x, y)


def laplacian_total_variation_kernel(
    x: Any, y: Any, sigma: float = 1.0, **kwargs: Any
) -> np.float64:
    """exp(-σ TV)."""
    return value_of(NATIVE[laplacian_total_variation_kernel](sigma), x, y)


def gaussian_emd(
    x: Any, y: Any, sigma: float = 1.0, distance_scaling: float = 1.0, **kwargs: Any
) -> np.float64:
    """exp(-EMD² / 2σ²), GraphRNN's kernel."""
    return value_of(core_kernels.GaussianEMD(sigma, distance_scaling), x, y)


def linear_kernel(x: Any, y: Any, normalize: bool = False, **kwargs: Any) -> np.float64:
    """x · y, or with ``normalize`` the cosine."""
    rows = _unit_length(as_rows([x, y])) if normalize else as_rows([x, y])
    return np.float64(core_kernels.Linear()(rows)[0, 1])


NATIVE.update(
    {
        gaussian_kernel: lambda sigma=1.0, **_: core_kernels.Gaussian(
            (2 * positive("sigma", sigma)) ** -0.5
        ),
        laplacian_total_variation_kernel: lambda sigma=1.0, **_: core_kernels.Laplacian(
            1 / positive("sigma", sigma)
        ),
        gaussian_emd: lambda sigma=1.0, distance_scaling=1.0, **_: core_kernels.GaussianEMD(
            sigma, distance_scaling
        ),
        linear_kernel: lambda **_: core_kernels.Linear(),
    }
)


def _unit_length(rows: Rows) -> Rows:
    return divided(rows, np.sqrt(row_sums(rows, rows.arrays.values**2)))


def degree_distribution(G: Any, density: bool = False, **kwargs: Any) -> Any:
    """The number of nodes of each degree, or with ``density`` their share."""
    return _single(_degrees, G, density=density)


def clustering_coefficient(G: Any, n_bins: int = 200, density: bool = False, **kwargs: Any) -> Any:
    """The histogram of the clustering coefficients on [0, 1]."""
    return _single(_coefficients, G, n_bins=n_bins, density=density)


def normalised_laplacian_spectrum(
    G: Any,
    n_bins: int = 200,
    bin_range: tuple[float, float] = (0, 2),
    density: bool = False,
    **kwargs: Any,
) -> Any:
    """The histogram of the eigenvalues on ``bin_range``."""
    return _single(_eigenvalues, G, n_bins=n_bins, bin_range=bin_range, density=density)


def _single(describe: Any, graph: Any, **options: Any) -> Any:
    row = describe(GraphSet([graph]), **options).to_numpy()[0]
    return row if options["density"] else row.astype(np.int64)


def _rescaled(shares: Rows, graphs: GraphSet, density: bool, bin_width: float) -> Rows:
    starts, columns, values = shares.arrays
    if density:
        return Rows(RowArrays(starts, columns, values / bin_width), shares.stated_width)
    counts = np.rint(values * np.repeat(graphs.num_nodes, np.diff(starts)))
    return Rows(RowArrays(starts, columns, counts), shares.stated_width)


def _degrees(graphs: GraphSet, density: bool = False, **_: Any) -> Rows:
    return _rescaled(Degree().rows(graphs), graphs, density, 1)


def _coefficients(graphs: GraphSet, n_bins: int = 200, density: bool = False, **_: Any) -> Rows:
    return _rescaled(Clustering(n_bins).rows(graphs), graphs, density, 1 / n_bins)


def _eigenvalues(
    graphs: GraphSet, n_bins: int = 200, bin_range: Any = (0, 2), density: bool = False, **_: Any
) -> Rows:
    low, high = bin_range
    if high == 2 and -1 <= low <= 0:
        return _rescaled(Spectral(n_bins, low).rows(graphs), graphs, density, (2 - low) / n_bins)
    if not low < high:
        raise InputError(f"bin_range must be (low, high) with low below high, not {bin_range}")
    # As in Spectral, a value within 1e-9 of an edge lies on it.
    spectra = laplacian_eigenpairs(graphs)[0]
    moved = (np.where(abs(values - high) <= 1e-9, high, values + 1e-9) for values in spectra)
    counts = as_rows([np.histogram(values, n_bins, (low, high))[0] for values in moved])
    areas = row_sums(counts, counts.arrays.values) * (high - low) / n_bins
    return divided(counts, areas) if density else counts


def _describe(graphs: Any, function: Any, options: dict[str, Any]) -> Rows:
    known, merged = unwrap(function, options)
    for public, describe in (
        (degree_distribution, _degrees),
        (clustering_coefficient, _coefficients),
        (normalised_laplacian_spectrum, _eigenvalues),
    ):
        if known is public:
            return describe(with_nodes(graphs), **merged)
    given = graphs.to_networkx() if isinstance(graphs, GraphSet) else graphs
    return as_rows([function(graph, **options) for graph in given], "the function's results")


def evaluate_mmd(
    graphs_dist_1: Any,
    graphs_dist_2: Any,
    function: Any,
    kernel: Any,
    use_linear_approximation: bool = False,
    **kwargs: Any,
) -> np.float64:
    """MMD² between two lists of graphs. ``kwargs`` go to both ``function`` and ``kernel``."""
    x, y = (_describe(side, function, kwargs) for side in (graphs_dist_1, graphs_dist_2))
    estimator = "linear" if use_linear_approximation else "unbiased"
    check_sizes({"graphs_dist_1": len(x), "graphs_dist_2": len(y)}, estimator)
    inner, options = unwrap(kernel, kwargs)
    if inner is linear_kernel and options.get("normalize"):
        x, y = _unit_length(x), _unit_length(y)
    if hasattr(kernel, "diag"):  # a scikit-learn kernel, which takes whole matrices
        return mmd_of_rows(x, y, core_kernels.Custom(kernel), estimator)
    if inner is gaussian_tv:  # the one kernel that does not ignore the descriptor's options
        options = {"sigma": options.get("sigma", 1.0)}
    return mmd_of_rows(x, y, inner, estimator, **options)


def perturb_graphs(
    graphs: Any,
    perturbation_type: str,
    random_seed: int = 42,
    n_repetitions: int = 1,
    **kwargs: Any,
) -> tuple[list[np.float64], list[list[Any]]]:
    """The levels 0.15, 0.2, … 0.95, and a list of perturbed networkx graphs for each.

    The types are AddEdges, RemoveEdges, RewireEdges, and AddConnectedNodes with ``n_nodes``.
    """
    kind = _PERTURBATIONS[choice("perturbation_type", perturbation_type, _PERTURBATIONS)]
    repeated = GraphSet.concat([as_graphs(graphs)] * check_int("n_repetitions", n_repetitions, 1))
    levels = np.arange(0.15, 1.0, 0.05)
    # ggme gives each pair of nodes two chances to gain an edge, one from each end.
    chances = 1 - (1 - levels) ** 2 if kind == "add_edges" else levels
    seeds = np.random.SeedSequence(random_seed).generate_state(len(levels))
    nodes = kwargs.get("n_nodes", 5)
    sets = (perturb(repeated, kind, p, seed=seed, nodes=nodes) for p, seed in zip(chances, seeds))
    return list(levels), [perturbed.to_networkx() for perturbed in sets]


def compute_correlation(
    perturbation_values: Any, list_of_mmd: Any, correlation_type: str = "pearson"
) -> np.float64:
    """The ``"pearson"`` or ``"spearman"`` correlation, which is NaN if either list is constant."""
    kind = choice(
        "correlation_type", correlation_type, ("pearson", "pearsonr", "spearman", "spearmanr")
    )
    if len(perturbation_values) != len(list_of_mmd) or len(list_of_mmd) < 2:
        raise InputError(
            "a correlation needs one MMD for each of two or more levels, not "
            f"{len(list_of_mmd)} for {len(perturbation_values)}"
        )
    pair = np.array([perturbation_values, list_of_mmd], dtype=float)
    if not np.ptp(pair, axis=1).all():
        return np.float64(math.nan)
    if kind.startswith("spearman"):
        from scipy.stats import rankdata

        pair = rankdata(pair, axis=1)
    return np.float64(np.corrcoef(pair)[0, 1])


def select_kernel_and_hyperparameters(
    test_graphs: Any,
    perturbed_graphs: Any,
    perturbation_values: Any,
    kernels: Sequence[Any] = (gaussian_kernel,),
    sigmas: Sequence[float] = (0.1, 1, 10),
    descriptor_fn: Any = degree_distribution,
    correlation_type: str = "pearsonr",
) -> dict[str, Any]:
    """The ``"kernel"`` and ``"sigma"`` whose MMD² has the best ``"corr"`` with the levels."""
    settings = [(kernel, sigma) for kernel in kernels for sigma in sigmas]
    best: dict[str, Any] = {"kernel": None, "sigma": None, "corr": 0.0}
    curves = _curves([test_graphs, *perturbed_graphs], descriptor_fn, settings)
    for (kernel, sigma), curve in zip(settings, curves):
        correlation = compute_correlation(perturbation_values, curve, correlation_type)
        if correlation > best["corr"]:
            best = {"kernel": kernel, "sigma": sigma, "corr": correlation}
    if best["kernel"] is None:
        raise InputError(
            "no informative setting: MMD² rises with the perturbation under none of these kernels; "
            "try another descriptor_fn or perturbation"
        )
    return best


def _curves(sets: list[Any], function: Any, settings: list[tuple[Any, float]]) -> Floats:
    """For each setting, MMD² of the first set against each of the others."""
    own = (degree_distribution, clustering_coefficient, normalised_laplacian_spectrum)
    plain = (gaussian_kernel, laplacian_total_variation_kernel, linear_kernel, gaussian_emd)
    if function in own and all(kernel in plain for kernel, _ in settings):
        x, *others = (_describe(graphs, function, {"density": True}) for graphs in sets)
        sizes = {f"perturbed_graphs[{level}]": len(rows) for level, rows in enumerate(others)}
        check_sizes({"test_graphs": len(x), **sizes}, "unbiased")
        built = [NATIVE[kernel](sigma=sigma) for kernel, sigma in settings]
        return sweep(x, others, built, "unbiased").T
    # A user's function may depend on sigma, so it is called for each.
    return np.array(
        [
            [
                evaluate_mmd(sets[0], other, function, kernel, density=True, sigma=sigma)
                for other in sets[1:]
            ]
            for kernel, sigma in settings
        ]
    )
