from math import comb

import graphgauge as gg
import networkx as nx
import numpy as np
import oracles
import pytest
from graphgauge.descriptors import Clustering, Degree, Orbit, Spectral, Wavelet
from graphgauge.descriptors.catalog import describe_together
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

HISTOGRAMS = [
    (Degree(), oracles.degree),
    (Clustering(), oracles.clustering),
    (Spectral(), oracles.spectral),
    (Wavelet(), oracles.wavelet),
]
each_histogram = pytest.mark.parametrize(
    ("descriptor", "oracle"), HISTOGRAMS, ids=[d.name for d, _ in HISTOGRAMS]
)


def assert_rows(descriptor, oracle, graphs):
    rows = descriptor(graphs)
    assert rows.dtype == np.float64
    for row, graph in zip(rows, graphs):
        expected = oracle(graph)
        assert_allclose(row, np.pad(expected, (0, len(row) - len(expected))), atol=1e-14)


@each_histogram
@given(graphs=st.lists(oracles.graphs(45), min_size=1, max_size=5))
def test_histograms_of_random_graphs(descriptor, oracle, graphs):
    assert_rows(descriptor, oracle, graphs)


@each_histogram
def test_histograms_of_special_graphs(descriptor, oracle):
    assert_rows(descriptor, oracle, oracles.zoo())


@each_histogram
def test_histograms_of_every_small_graph(descriptor, oracle):
    assert_rows(descriptor, oracle, nx.graph_atlas_g()[1:209])


@given(st.lists(oracles.graphs(11), min_size=1, max_size=3))
def test_orbits_equal_brute_force(graphs):
    assert_rows(Orbit(), oracles.orbit, graphs)


@given(oracles.graphs(12), st.integers(0, 400))
def test_orbits_are_the_same_in_any_size_of_graph(graph, isolated):
    padded = oracles.shuffled(nx.disjoint_union(graph, nx.empty_graph(isolated)), 0)
    assert_allclose(Orbit()([padded])[0] * len(padded), oracles.orbit(graph) * len(graph))


@given(oracles.graphs(30), st.integers(1, 300), st.sampled_from([-1e-5, 0.0]))
def test_any_number_of_bins(graph, bins, low):
    assert_rows(Clustering(bins), lambda g: oracles.clustering(g, bins), [graph])
    assert_rows(Spectral(bins, low), lambda g: oracles.spectral(g, bins, low), [graph])


def test_eigenvalues_exactly_on_edges_go_up():
    assert_rows(Spectral(200, low=0), lambda g: oracles.spectral(g, 200, 0), oracles.zoo())


def test_rows_do_not_depend_on_their_company():
    graphs = gg.GraphSet(oracles.zoo())
    wanted = [Spectral(7), Wavelet(), Clustering(3), Spectral(), Orbit(), Clustering(), Orbit(5)]
    together = describe_together(graphs, wanted)
    for descriptor in wanted:
        assert_array_equal(together[descriptor].to_numpy(), [descriptor(g)[0] for g in graphs])


def test_orbits_of_the_smallest_graphs():
    rows = Orbit()([nx.complete_graph(3), nx.path_graph(3), nx.empty_graph(1)])
    assert_allclose(rows[:, :4], [[2, 0, 0, 1], [4 / 3, 2 / 3, 1 / 3, 0], [0, 0, 0, 0]])
    assert not rows[:, 4:].any()


def test_clustering_uses_floating_point_edges():
    graph = nx.complete_graph(6)
    graph.remove_edges_from([(1, 2), (1, 3), (1, 4)])
    row = Clustering()([graph])[0]
    assert row[69] > 0
    assert row[70] == 0


def test_a_star_keeps_its_extreme_eigenvalues():
    row = Spectral()([nx.star_graph(5)])[0]
    assert {int(i): row[i] for i in np.flatnonzero(row)} == {0: 1 / 6, 100: 4 / 6, 199: 1 / 6}


@pytest.mark.parametrize("p", [0.005, 0.2])
def test_all_600_eigenvalues_count(p):
    assert_rows(Spectral(), oracles.spectral, [nx.gnp_random_graph(600, p, seed=0)])


def test_one_large_dense_graph():
    assert_rows(Spectral(), oracles.spectral, [nx.fast_gnp_random_graph(1250, 0.05, seed=0)])


def test_large_dense_graphs_whose_eigenvalues_repeat():
    graphs = [
        nx.complete_graph(301),
        nx.complete_multipartite_graph(130, 101, 70),
        nx.complete_bipartite_graph(150, 163),
        nx.barbell_graph(140, 9),
        nx.cartesian_product(nx.complete_graph(17), nx.complete_graph(18)),
        nx.hypercube_graph(9),
    ]
    graphs = list(map(nx.convert_node_labels_to_integers, graphs))
    assert_rows(Spectral(), oracles.spectral, graphs)


def test_weights_are_ignored():
    heavy = nx.complete_graph(3)
    heavy[0][1]["weight"] = 2
    assert_array_equal(Spectral()([heavy]), Spectral()([nx.complete_graph(3)]))


def test_counts_around_a_hub_pass_64_bits():
    leaves = 5_000_000
    edges = np.stack([np.zeros(leaves, int), np.arange(1, leaves + 1)])
    star = gg.GraphSet.from_edge_index(edges, np.zeros(leaves + 1, int))
    assert comb(leaves, 3) > 2**64
    assert Orbit()(star)[0, 7] == pytest.approx(comb(leaves, 3) / (leaves + 1), rel=1e-15)


def test_orbits_of_a_large_clique():
    row = Orbit()([np.ones((330, 330))])[0]
    assert {int(i): row[i] for i in np.flatnonzero(row)} == {
        0: 329,
        3: comb(329, 2),
        14: comb(329, 3),
    }


def test_a_graph_too_large_for_the_dense_spectrum_is_refused():
    with pytest.raises(gg.InputError, match=r"graph 1 .* 9000 nodes.* limit is 8000"):
        Wavelet()([nx.path_graph(2), nx.path_graph(9000)])


@pytest.mark.parametrize("descriptor", [Degree(), Clustering(), Orbit(), Spectral(), Wavelet()])
def test_no_graphs_and_no_nodes(descriptor):
    assert len(descriptor([])) == 0
    assert not descriptor([nx.Graph()]).any()


@pytest.mark.parametrize(
    "make",
    [lambda: Clustering(0), lambda: Spectral(2.5), lambda: Orbit(3), lambda: Spectral(low=1)],
)
def test_bad_settings(make):
    with pytest.raises(gg.InputError, match="must be"):
        make()


def test_a_function_of_one_graph_is_pointed_to_per_graph():
    with pytest.raises(gg.InputError, match="PerGraph"):
        gg.descriptors.Custom(lambda graphs: [1.0, 2.0, 3.0])([nx.path_graph(2)])
