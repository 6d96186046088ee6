"""Many small graphs at once take shortcuts that a few do not. None may change a count."""

import math

import graphgauge as gg
import networkx as nx
import numpy as np
import oracles
import pytest
from graphgauge.descriptors import Spectral, Wavelet
from graphgauge.descriptors.catalog import describe_together
from numpy.testing import assert_allclose


def twins(graph):
    """Two copies joined by a long path, whose eigenvalues come in very close pairs."""
    joined = nx.disjoint_union(graph, graph)
    nx.add_path(joined, [0, *range(len(joined), len(joined) + 8), len(graph)])
    return joined


FAMILIES = {
    "planar": lambda seed: gg.datasets.planar(1, nodes=30 + seed, seed=seed).to_networkx()[0],
    "sparse": lambda seed: nx.gnp_random_graph(70, 0.04, seed=seed),
    "dense": lambda seed: nx.gnp_random_graph(20 + seed, 0.9, seed=seed),
    "regular": lambda seed: nx.random_regular_graph(3 + seed % 3, 40, seed=seed),
    "grid": lambda seed: nx.grid_2d_graph(4 + seed % 6, 5 + seed // 6),
    "bipartite": lambda seed: nx.complete_bipartite_graph(3 + seed, 20),
    "cliques": lambda seed: nx.ring_of_cliques(3 + seed % 5, 4 + seed // 5),
    "hubs": lambda seed: nx.barabasi_albert_graph(50, 2, seed=seed),
    "twins": lambda seed: twins(nx.gnp_random_graph(14, 0.7, seed=seed)),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_long_list_equals_numpy(family):
    graphs = [nx.convert_node_labels_to_integers(FAMILIES[family](seed)) for seed in range(40)]
    spectra = [oracles.spectral(graph) for graph in graphs]
    assert_allclose(Spectral()(graphs), spectra, atol=1e-14)
    assert_allclose(Wavelet()(graphs), [oracles.wavelet(graph) for graph in graphs], atol=1e-14)
    together = describe_together(gg.GraphSet(graphs), [Spectral(), Wavelet()])
    assert_allclose(together[Spectral()].to_numpy(), spectra, atol=1e-14)


@pytest.mark.parametrize("family", FAMILIES)
def test_eigenvalues_closer_to_an_edge_than_single_precision_can_tell(family, at_each_thread_count):
    graph = FAMILIES[family](3)
    values = np.linalg.eigvalsh(oracles.laplacian(graph))
    # Each order of the nodes rounds in its own way.
    copies = gg.GraphSet([oracles.shuffled(graph, seed) for seed in range(130)])
    for value in values[values < 1.49][[0, 1, -1]]:
        edge = math.ceil(4 * value + 0.01)
        for gap in (-1e-6, -1e-7, -1e-8, 0, 1e-8, 1e-7, 1e-6):
            # This `low` puts that edge of eight bins at the gap from the eigenvalue.
            descriptor = Spectral(8, low=(value + gap - edge / 4) / (1 - edge / 8))
            below = np.mean(values + 1e-9 < value + gap)
            for rows in at_each_thread_count(lambda descriptor=descriptor: descriptor(copies)):
                assert_allclose(rows[:, :edge].sum(axis=1), below, atol=1e-14)
