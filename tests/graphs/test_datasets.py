from collections import Counter

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphs.helpers import digest, structure
from scipy import stats
from scipy.spatial import Delaunay

GOLDEN = {
    "barabasi_albert": 2005412420,
    "community": 144175773,
    "erdos_renyi": 3286932812,
    "grid": 1789325143,
    "lobster": 3452222638,
    "planar": 382290251,
    "sbm": 3677780091,
    "tree": 3263794201,
    "watts_strogatz": 1990482404,
}


@pytest.mark.parametrize("name", gg.datasets.__all__)
def test_a_seed_fixes_the_graphs(name, at_each_thread_count):
    family = getattr(gg.datasets, name)
    for graphs in at_each_thread_count(lambda: family(100, seed=7)):
        assert graphs == family(300, seed=7)[:100]
    assert digest(graphs[:5]) == GOLDEN[name]
    assert graphs != family(100, seed=8)
    assert len(family(0)) == 0


def test_sizes_cover_their_range():
    assert set(gg.datasets.erdos_renyi(200, nodes=(3, 6)).num_nodes) == {3, 4, 5, 6}


def test_planar_graphs_are_like_scipys_triangulations():
    for graph in gg.datasets.planar(60, nodes=(1, 20)).to_networkx():
        assert nx.is_connected(graph) and nx.check_planarity(graph)[0]
    random = np.random.default_rng(0)
    meshes = [Delaunay(random.random((30, 2))).vertex_neighbor_vertices[0] for _ in range(500)]
    ours = gg.datasets.planar(500, nodes=30)
    assert stats.ttest_ind(ours.num_edges, [mesh[-1] // 2 for mesh in meshes]).pvalue > 0.001
    hubs = np.diff(ours.arrays[1]).reshape(500, 30).max(axis=1)
    assert stats.ttest_ind(hubs, np.diff(meshes).max(axis=1)).pvalue > 0.001


def test_trees_are_uniform():
    assert all(map(nx.is_tree, gg.datasets.tree(100, nodes=(1, 40)).to_networkx()))
    counts = Counter(tuple(edges) for _, edges in structure(gg.datasets.tree(5000, nodes=5)))
    assert len(counts) == 5**3
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_lobsters_are_paths_once_their_leaves_are_gone_twice():
    graphs = gg.datasets.lobster(100)
    assert 0.6 < np.mean(np.diff(graphs.arrays[1]) == 1) < 0.7
    for graph in graphs.to_networkx():
        assert nx.is_tree(graph)
        for _ in range(2):
            graph.remove_nodes_from([node for node, degree in graph.degree if degree == 1])
        assert all(degree <= 2 for _, degree in graph.degree)


@pytest.mark.parametrize(("p_in", "p_out"), [(0.3, 0.005), (0.02, 0.5), (1, 0)])
def test_each_pair_of_a_block_model_has_its_probability(p_in, p_out):
    graphs = gg.datasets.sbm(4000, blocks=3, block_nodes=4, p_in=p_in, p_out=p_out)
    counts = Counter(edge for _, edges in structure(graphs) for edge in edges)
    for a, b in nx.complete_graph(12).edges:
        p = p_in if a // 4 == b // 4 else p_out
        assert abs(counts[a, b] - 4000 * p) <= 4 * np.sqrt(4000 * p * (1 - p))


def test_communities_are_bridged():
    graphs = structure(gg.datasets.community(200, nodes=200, p_in=0.05))
    bridges = [sum(a < 100 <= b for a, b in edges) for _, edges in graphs]
    assert min(bridges) >= 1
    assert np.mean(bridges) == pytest.approx(10, abs=0.8)


def test_grids():
    (graph,) = gg.datasets.grid(1, rows=4, columns=7).to_networkx()
    assert nx.is_isomorphic(graph, nx.grid_2d_graph(4, 7))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            lambda: gg.datasets.barabasi_albert(1500, nodes=30),
            lambda s: nx.barabasi_albert_graph(30, 3, s),
        ),
        (
            lambda: gg.datasets.watts_strogatz(1500, nodes=30, p=0.3),
            lambda s: nx.watts_strogatz_graph(30, 6, 0.3, s),
        ),
    ],
)
def test_families_are_like_those_of_networkx(ours, theirs):
    sets = ours(), gg.GraphSet(map(theirs, range(1500)))
    assert (sets[0].num_edges == sets[1].num_edges).all()
    spreads = [np.diff(graphs.arrays[1]).reshape(1500, 30).std(axis=1) for graphs in sets]
    assert stats.ttest_ind(*spreads).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("planar", {"nodes": 0}, "nodes"),
        ("planar", {"nodes": (5, 4)}, "upper end of nodes"),
        ("planar", {"count": 10**12}, "limit"),
        ("tree", {"seed": -1}, "seed"),
        ("erdos_renyi", {"p": 1.5}, "p must"),
        ("erdos_renyi", {"nodes": 10**6}, "limit"),
        ("grid", {"rows": 10**6, "columns": 10**6}, "rows × columns"),
        ("community", {"nodes": 3, "communities": 4}, "nodes"),
        ("barabasi_albert", {"nodes": 3}, "nodes"),
        ("watts_strogatz", {"k": 3}, "even"),
    ],
)
def test_bad_arguments(name, options, message):
    with pytest.raises(gg.InputError, match=message):
        getattr(gg.datasets, name)(**{"count": 1, **options})
