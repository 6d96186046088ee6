import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from compat import originals as plain
from graphgauge.compat import ggme
from scipy.stats import pearsonr, spearmanr
from sklearn.gaussian_process.kernels import RBF

REF, PRED = plain.some_graphs(7, 0.3, 0), plain.some_graphs(7, 0.5, 1)


def degrees(graph, density=False, **_):
    return plain.degrees(graph) if density else np.array(nx.degree_histogram(graph))


def coefficients(graph, n_bins=200, density=False, **_):
    return np.histogram(list(nx.clustering(graph).values()), n_bins, (0, 1), density=density)[0]


def spectrum(graph, n_bins=200, bin_range=(0, 2), density=False, **_):
    return np.histogram(plain.eigenvalues(graph, bin_range[1]), n_bins, bin_range, density=density)[
        0
    ]


def gaussian(x, y, sigma=1.0, **_):
    return plain.gaussian(x, y, np.sqrt(0.5 / sigma))


def laplacian(x, y, sigma=1.0, **_):
    return np.exp(-sigma * np.abs(np.subtract(*plain.padded(x, y))).sum() / 2)


def linear(x, y, normalize=False, **_):
    return np.dot(*plain.padded(x, y)) / (np.linalg.norm(x) * np.linalg.norm(y) if normalize else 1)


DESCRIPTORS = [
    (ggme.degree_distribution, degrees),
    (ggme.clustering_coefficient, coefficients),
    (ggme.normalised_laplacian_spectrum, spectrum),
]
KERNELS = [
    (ggme.gaussian_kernel, gaussian),
    (ggme.laplacian_total_variation_kernel, laplacian),
    (ggme.linear_kernel, linear),
]
OPTIONS = [
    {},
    {"density": True, "sigma": 0.01},
    {"n_bins": 10, "normalize": True, "bin_range": (0.5, 1.5)},
    {"n_bins": 8, "density": True, "bin_range": (0, 1), "sigma": 0.1},
    {"n_bins": 6, "density": True, "bin_range": (-1, 2)},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize(("own", "foreign"), DESCRIPTORS)
def test_descriptors_and_mmd(own, foreign, options):
    x, y = ([foreign(graph, **options) for graph in side] for side in (REF, PRED))
    for graph, row in zip(REF, x):
        found = own(graph, **options)
        assert (found.dtype, found.shape) == (row.dtype, row.shape)
        np.testing.assert_allclose(found, row)
    for own_kernel, kernel in KERNELS:
        assert own_kernel(x[0], y[0], **options) == pytest.approx(kernel(x[0], y[0], **options))
        expected = pytest.approx(plain.mmd(x, y, kernel, unbiased=True, **options))
        for pair in ((own, own_kernel), (foreign, own_kernel), (own, kernel)):
            assert ggme.evaluate_mmd(REF, PRED, *pair, **options) == expected


def test_linear_approximation():
    x, y = ([degrees(graph, True) for graph in side] for side in (REF, PRED))
    terms = [
        gaussian(x[i], x[j]) + gaussian(y[i], y[j]) - gaussian(x[i], y[j]) - gaussian(x[j], y[i])
        for i, j in ((0, 1), (2, 3), (4, 5))
    ]
    for kernel in (ggme.gaussian_kernel, gaussian):
        found = ggme.evaluate_mmd(REF, PRED, ggme.degree_distribution, kernel, True, density=True)
        assert found == pytest.approx(np.mean(terms))


def test_kernels_whose_sigma_is_a_width():
    x, y = ([degrees(graph, True) for graph in side] for side in (REF, PRED))
    for own, kernel in [
        (ggme.gaussian_emd, plain.gaussian_emd),
        (ggme.gaussian_tv, plain.gaussian_tv),
        (RBF(2), plain.gaussian),
    ]:
        found = ggme.evaluate_mmd(REF, PRED, ggme.degree_distribution, own, density=True, sigma=2)
        assert found == pytest.approx(plain.mmd(x, y, kernel, unbiased=True, sigma=2))


def test_perturbations():
    levels, sets = ggme.perturb_graphs([nx.empty_graph(40)], "AddEdges", n_repetitions=3)
    assert levels == list(np.arange(0.15, 1.0, 0.05))
    densities = [np.mean([nx.density(graph) for graph in graphs]) for graphs in sets]
    np.testing.assert_allclose(densities, 1 - (1 - np.array(levels)) ** 2, atol=0.035)
    assert len({tuple(graph.edges) for graph in sets[0]}) == 3

    def edges(kind, seed):
        return [list(graphs[0].edges) for graphs in ggme.perturb_graphs(PRED, kind, seed)[1]]

    assert edges("RemoveEdges", 1) == edges("RemoveEdges", 1) != edges("RemoveEdges", 2)
    assert {len(each) for each in edges("RewireEdges", 0)} == {len(PRED[0].edges)}
    grown = ggme.perturb_graphs(REF, "AddConnectedNodes", n_nodes=2)[1]
    assert len(grown[0][0]) == len(REF[0]) + 2


def test_correlations():
    x, y = [1, 2, 3, 4, 5], [0.1, 0.5, 0.5, 0.2, 9]
    assert ggme.compute_correlation(x, y) == pytest.approx(pearsonr(x, y)[0])
    assert ggme.compute_correlation(x, y, "spearman") == pytest.approx(spearmanr(x, y)[0])
    assert np.isnan(ggme.compute_correlation(x, [0] * 5))


def test_selection():
    levels, sets = (part[::4] for part in ggme.perturb_graphs(REF, "AddEdges"))
    own, foreign = (
        ggme.select_kernel_and_hyperparameters(REF, sets, levels, kernels, descriptor_fn=function)
        for kernels, function in zip(zip(*KERNELS), DESCRIPTORS[0])
    )
    assert (own["kernel"], foreign["kernel"]) in KERNELS
    assert (own["sigma"], own["corr"]) == pytest.approx((foreign["sigma"], foreign["corr"]))
    options = {"density": True, "sigma": own["sigma"]}
    curve = [ggme.evaluate_mmd(REF, other, degrees, own["kernel"], **options) for other in sets]
    assert own["corr"] == pytest.approx(pearsonr(levels, curve)[0])


def test_selection_with_nothing_to_see():
    trees = gg.datasets.tree(5, nodes=8).to_networkx()
    levels, sets = ggme.perturb_graphs(trees, "RemoveEdges")
    with pytest.raises(gg.InputError, match="no informative setting"):
        ggme.select_kernel_and_hyperparameters(
            trees, sets, levels, descriptor_fn=ggme.clustering_coefficient
        )
