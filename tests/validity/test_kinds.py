import itertools
import random

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.validity import SBM, VALIDITY_KINDS, is_valid
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay


def is_lobster(graph):
    rest = graph.copy()
    for _ in range(2):
        rest.remove_nodes_from([node for node, degree in rest.degree if degree <= 1])
    return nx.is_tree(graph) and all(degree <= 2 for _, degree in rest.degree)


def is_grid(graph):
    n = len(graph)
    shapes = [(i, n // i) for i in range(2, n // 2 + 1) if n % i == 0]
    return any(nx.is_isomorphic(graph, nx.grid_2d_graph(*shape)) for shape in shapes)


ORACLES = {
    "planar": lambda graph: nx.is_connected(graph) and nx.check_planarity(graph)[0],
    "connected": nx.is_connected,
    "tree": nx.is_tree,
    "lobster": is_lobster,
    "grid": is_grid,
}


def assert_agrees(graphs, kind):
    wanted = [len(graph) > 0 and ORACLES[kind](graph) for graph in graphs]
    assert is_valid(graphs, kind).tolist() == wanted
    return wanted


def rebuilt(nodes, edges, rng):
    graph = nx.Graph()
    graph.add_nodes_from(rng.sample(list(nodes), len(nodes)))
    graph.add_edges_from(edges)
    return graph


@pytest.mark.parametrize("kind", ORACLES)
def test_the_atlas(kind):
    assert any(assert_agrees(nx.graph_atlas_g(), kind))


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=9, max_size=32))
def test_any_small_graph(edges):
    graph = nx.Graph((a, b) for a, b in edges if a != b)
    for kind in ORACLES:
        assert_agrees([graph], kind)


def test_graphs_on_the_brink_of_planarity():
    rng, graphs = random.Random(0), []
    for seed in range(600):
        nodes = rng.randint(8, 60)
        triangles = Delaunay(np.random.default_rng(seed).random((nodes, 2))).simplices.tolist()
        edges = sorted({e for t in triangles for e in itertools.combinations(sorted(t), 2)})
        edges = rng.sample(edges, round(rng.uniform(0.55, 1) * len(edges)))
        edges += [rng.sample(range(nodes), 2) for _ in range(rng.randint(0, 2))]
        graphs.append(rebuilt(range(nodes), edges, rng))
    assert 0.3 < np.mean(assert_agrees(graphs, "planar")) < 0.7


def test_lobsters_among_all_trees_of_twelve_nodes():
    assert sum(assert_agrees(list(nx.nonisomorphic_trees(12)), "lobster")) == 532


def test_grids_and_near_misses_with_the_same_degrees():
    rng, graphs = random.Random(0), []
    for shape in itertools.product(range(2, 6), range(3, 7)):
        grid = nx.grid_2d_graph(*shape)
        graphs.append(rebuilt(grid, grid.edges, rng))
        graphs += [nx.double_edge_swap(graphs[-1].copy(), seed=seed) for seed in range(5)]
    assert 16 <= sum(assert_agrees(graphs, "grid")) < 40


def test_deep_graphs_do_not_overflow_the_stack():
    nodes = np.arange(1_000_000)
    path = gg.GraphSet.from_edge_index(np.stack([nodes[:-1], nodes[1:]]), np.zeros_like(nodes))
    assert [kind for kind in VALIDITY_KINDS if not is_valid(path, kind)[0]] == ["grid", "sbm"]


@pytest.mark.parametrize("kind", [*VALIDITY_KINDS, lambda graph: True])
def test_a_graph_with_no_nodes_is_invalid(kind):
    assert is_valid([nx.Graph()], kind).tolist() == [False]
    assert is_valid([], kind).shape == (0,)


def test_a_function_sees_every_graph():
    graphs = [nx.path_graph(n) for n in range(1, 151)]
    verdicts = is_valid(graphs, lambda graph: np.bool_(graph.number_of_edges() % 3 == 0))
    assert verdicts.tolist() == [True, False, False] * 50


@pytest.mark.parametrize("function", [nx.check_planarity, lambda g: None, nx.to_numpy_array])
def test_a_function_must_return_a_verdict(function):
    with pytest.raises(gg.InputError, match="True or False, but for graph 0"):
        is_valid([nx.complete_graph(5)], function)


@pytest.mark.parametrize("kind", ["Planar", None, 3, ["tree"], SBM])
def test_an_unknown_kind_is_refused(kind):
    with pytest.raises(gg.InputError, match="validity must be"):
        is_valid([nx.path_graph(2)], kind)
