import functools
import inspect
import subprocess
import sys

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from compat import originals as plain
from graphgauge.compat import _kernels, gdss, gran, graphrnn, spectre

REF, PRED = plain.some_graphs(6, 0.3, 0), plain.some_graphs(9, 0.5, 1)
LISTS = "graph_ref_list, graph_pred_list"


def oracle(describe, kernel, **options):
    x, y = ([describe(graph) for graph in side] for side in (REF, PRED))
    return pytest.approx(plain.mmd(x, y, kernel, **options), abs=1e-12)


def orbits(graph):
    return gg.descriptors.Orbit()([graph])[0]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (graphrnn.degree_stats, f"{LISTS}, is_parallel=False"),
        (graphrnn.clustering_stats, f"{LISTS}, bins=100, is_parallel=True"),
        (graphrnn.orbit_stats_all, LISTS),
        (gran.degree_stats, f"{LISTS}, is_parallel=True"),
        (gran.spectral_stats, f"{LISTS}, is_parallel=True"),
        (gran.eval_acc_lobster_graph, "G_list"),
        (gran.compute_mmd, "samples1, samples2, kernel, is_hist=True, *args, **kwargs"),
        (spectre.clustering_stats, f"{LISTS}, bins=100, is_parallel=True, compute_emd=False"),
        (spectre.spectral_stats, f"{LISTS}, is_parallel=True, n_eigvals=-1, compute_emd=False"),
        (spectre.eval_fraction_unique, "fake_graphs, precise=False"),
        (gdss.eval_graph_list, f"{LISTS}, methods=None, kernels=None"),
    ],
)
def test_signatures(function, expected):
    parameters = inspect.signature(function).parameters.values()
    assert ", ".join(str(p.replace(annotation=p.empty)) for p in parameters) == expected


def test_gran_kernels():
    bins = functools.partial(plain.clustering, bins=7)
    for module in (gran, spectre):
        assert module.degree_stats(REF, PRED) == oracle(plain.degrees, plain.gaussian_tv)
        assert module.clustering_stats(REF, PRED, 7) == oracle(bins, plain.gaussian_tv, sigma=0.1)
        assert module.orbit_stats_all(REF, PRED) == oracle(orbits, plain.gaussian_tv, sigma=30)
        assert module.spectral_stats(REF, PRED) == oracle(plain.spectrum, plain.gaussian_tv)


def test_graphrnn_kernels():
    bins = functools.partial(plain.clustering, bins=7)
    clustering = oracle(bins, plain.gaussian_emd, sigma=0.1, distance_scaling=7)
    for module, options in ((graphrnn, {}), (spectre, {"compute_emd": True})):
        degree = module.degree_stats(REF, PRED, **options)
        assert type(degree) is np.float64
        assert degree == oracle(plain.degrees, plain.gaussian_emd)
        assert module.clustering_stats(REF, PRED, 7, **options) == clustering
        found = module.orbit_stats_all(REF, PRED, **options)
        assert found == oracle(orbits, plain.gaussian, sigma=30)


def test_motifs():
    def paths(graph):
        wedges = sum(d * (d - 1) / 2 for _, d in graph.degree) - sum(nx.triangles(graph).values())
        return [3 * wedges / len(graph)]

    assert spectre.motif_stats(REF, PRED, "3path") == oracle(paths, plain.gaussian)
    assert gran.motif_stats(REF, PRED) == oracle(lambda g: orbits(g)[8:9], plain.gaussian)


@pytest.mark.parametrize("count", [1, 4, 9, 10**18])
def test_first_eigenvalues(count):
    pred = [*PRED, nx.empty_graph(1), nx.star_graph(5)]
    x, y = ([plain.spectrum(g, slice(1, count + 1)) for g in side] for side in (REF, pred))
    found = spectre.spectral_stats(REF, pred, n_eigvals=count)
    assert found == pytest.approx(plain.mmd(x, y, plain.gaussian_tv))


def test_eigenpairs_decompose_the_laplacian():
    graphs = [*REF, nx.empty_graph(3), nx.gnp_random_graph(70, 0.02, seed=0), nx.cycle_graph(300)]
    values, vectors = spectre.compute_list_eigh(graphs)
    assert type(values) is type(vectors) is list
    for graph, value, vector in zip(graphs, values, vectors):
        matrix = plain.laplacian(graph)
        np.testing.assert_allclose(value, np.linalg.eigvalsh(matrix), atol=1e-12)
        np.testing.assert_allclose(vector * value @ vector.T, matrix, atol=1e-12)
        np.testing.assert_allclose(vector.T @ vector, np.eye(len(graph)), atol=1e-12)


@pytest.mark.parametrize("compute_emd", [False, True])
def test_wavelets_from_any_eigenpairs(compute_emd):
    kernel = gg.kernels.GaussianEMD() if compute_emd else gg.kernels.GaussianTV()
    expected = gg.mmd2(*map(gg.descriptors.Wavelet(), (REF, PRED)), kernel, "biased")
    values, vectors = zip(*(np.linalg.eigh(plain.laplacian(graph)) for graph in REF))
    ours = spectre.compute_list_eigh([*PRED, nx.Graph()])[::-1]
    vectors = [np.asfortranarray(vector) for vector in vectors]
    found = spectre.spectral_filter_stats(vectors, values, *ours, compute_emd=compute_emd)
    assert found == pytest.approx(expected)


def test_bad_eigenpairs_are_named():
    values, vectors = spectre.compute_list_eigh(REF)
    for bad, message in [
        ((values, vectors), "graph 0"),
        ((vectors[1:], values), "6 lists of eigenvalues"),
        ((vectors, [v * np.nan for v in values]), "graph 0.*finite"),
        (([], []), "eigval_ref_list is empty"),
    ]:
        with pytest.raises(gg.InputError, match=message):
            spectre.spectral_filter_stats(*bad, vectors, values)


@pytest.mark.parametrize("name", ["gaussian", "gaussian_tv", "gaussian_emd"])
def test_own_and_foreign_kernels_agree(name):
    own, foreign = getattr(gran, name), getattr(plain, name)
    x, y = ([np.array(nx.degree_histogram(graph)) for graph in side] for side in (REF, PRED))
    expected = oracle(plain.degrees, foreign, sigma=0.4)
    for kernel in (own, foreign, lambda a, b, sigma: own(a, b, sigma)):
        assert gran.compute_mmd(x, y, kernel, sigma=0.4, is_parallel=False) == expected
        assert gran.compute_mmd(x, y, kernel, True, False, 0.4) == expected
    x, y = ([20 * plain.shares(row) for row in side] for side in (x, y))
    raw = plain.mmd(x, y, foreign, sigma=9)
    assert gran.compute_mmd(x, y, own, is_hist=False, sigma=9) == pytest.approx(raw)
    assert gran.disc(x, y, own, sigma=9) == pytest.approx(gran.disc(x, y, foreign, sigma=9))
    for function in (gdss.degree_stats, gdss.clustering_stats, gdss.spectral_stats):
        assert function(REF, PRED, own) == pytest.approx(function(REF, PRED, foreign))


def test_earth_movers_distance_needs_equal_sums():
    for call in (
        lambda: gran.compute_mmd([[1, 2]], [[1, 1]], gran.gaussian_emd, is_hist=False),
        lambda: gran.gaussian_emd([1, 2], [2]),
        lambda: gran.emd([1, 2], [2]),
    ):
        with pytest.raises(gg.InputError, match="equal sums, and these run from 2 to 3"):
            call()


def test_own_kernels_never_run_pair_by_pair(monkeypatch):
    monkeypatch.setattr(_kernels, "value_of", None)
    narrow = functools.partial(gran.gaussian_tv, sigma=0.3)
    assert gdss.degree_stats(REF, PRED, narrow) == oracle(
        plain.degrees, plain.gaussian_tv, sigma=0.3
    )
    assert gran.compute_mmd([[1, 0, 0]], [[0, 0, 1]], gran.gaussian_emd) == pytest.approx(
        2 - 2 / np.e**2
    )


def test_a_foreign_kernel_gets_the_samples_themselves():
    found = gran.compute_mmd(["a", "b"], ["a"], lambda x, y: float(x == y), is_hist=False)
    assert found == pytest.approx(0.5)


def test_gdss_table():
    kernels = {"degree": gdss.gaussian_tv, "cluster": gdss.gaussian_emd, "orbit": gdss.gaussian}
    assert gdss.eval_graph_list(REF, PRED, kernels=kernels) == {
        "degree": round(gran.degree_stats(REF, PRED), 6),
        "cluster": round(graphrnn.clustering_stats(REF, PRED), 6),
        "orbit": round(graphrnn.orbit_stats_all(REF, PRED), 6),
    }
    assert gdss.clustering_stats(REF, PRED) == oracle(plain.clustering, plain.gaussian, sigma=0.1)
    with pytest.raises(gg.InputError, match="degree, cluster, orbit, spectral, nspdk"):
        gdss.eval_graph_list(REF, PRED, ["clustering"])


def test_gdss_nspdk_sees_atoms():
    def bond(*atoms):
        graph = nx.Graph([(0, 1, {"label": 1})])
        nx.set_node_attributes(graph, dict(enumerate(atoms)), "label")
        return [graph]

    assert gdss.nspdk_stats(bond("C", "O"), bond("O", "C")) == pytest.approx(0)
    assert gdss.eval_graph_list(bond("C", "C"), bond("N", "N"), ["nspdk"]) == {
        "nspdk": pytest.approx(2)
    }


def test_faults_of_the_originals_are_gone():
    triangle, path = nx.complete_graph(3), nx.path_graph(3)
    assert spectre.spectral_stats([triangle], [triangle, path]) == pytest.approx(0.0996313)
    looped = nx.Graph([*path.edges, (0, 0)])
    assert gran.orbit_stats_all([triangle], [triangle, looped, nx.Graph()]) == (
        gran.orbit_stats_all([triangle], [triangle, path])
    )
    ref = [nx.Graph({0: [1], 2: []}), nx.diamond_graph()]
    pred = [nx.disjoint_union(triangle, nx.empty_graph(1)), nx.star_graph(3)]
    assert spectre.degree_stats(ref, pred) == pytest.approx(-0.0625371, abs=1e-7)
    for nothing in ([], [nx.Graph()]):
        with pytest.raises(gg.InputError, match="graph_pred_list is empty"):
            spectre.degree_stats([triangle], nothing)
    with pytest.raises(gg.InputError, match="samples2 is empty"):
        spectre.compute_mmd([[1]], [], spectre.gaussian)


def test_ratios():
    generated, baselines = {"a": 0.3, "b": 0.1, "c": 1}, {"a": 0.10004, "b": 0.1, "c": 0.00004}
    assert spectre.compute_ratios(generated, baselines, ["a", "b", "c", "d"]) == pytest.approx(
        {"a_ratio": 3, "b_ratio": 1, "average_ratio": 2}
    )
    assert spectre.compute_ratios(generated, baselines, ["c"]) == {"average_ratio": -1}
    assert spectre.compute_ratios(generated, None, ["a"]) == {}


def test_importing_needs_no_heavy_package():
    modules = "graphrnn, gran, spectre, gdss, ggme, polygraph"
    code = f"import sys; from graphgauge.compat import {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"scipy", "networkx", "torch", "sklearn"} & set(loaded.stdout.split())
