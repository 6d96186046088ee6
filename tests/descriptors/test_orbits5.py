from collections import Counter
from functools import cache
from itertools import combinations, permutations
from math import comb

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from feature_cases import planar, small_graphs
from hypothesis import given
from oracles import shuffled

# Each graphlet by its number in Read and Wilson's atlas, and its orbits in the atlas's node order.
ATLAS = {
    3: (0, 0),
    6: (2, 1, 1),
    7: (3, 3, 3),
    14: (5, 5, 4, 4),
    13: (6, 6, 6, 7),
    16: (8, 8, 8, 8),
    15: (9, 10, 10, 11),
    17: (13, 12, 13, 12),
    18: (14, 14, 14, 14),
    31: (16, 17, 16, 15, 15),
    30: (18, 19, 19, 21, 20),
    29: (22, 22, 22, 22, 23),
    35: (26, 25, 26, 24, 24),
    36: (27, 29, 29, 30, 28),
    34: (31, 31, 32, 32, 33),
    38: (34, 34, 34, 34, 34),
    37: (35, 38, 36, 37, 37),
    40: (39, 42, 41, 40, 40),
    42: (43, 43, 43, 43, 44),
    41: (45, 47, 46, 48, 48),
    44: (50, 50, 49, 49, 49),
    43: (53, 51, 51, 53, 52),
    46: (54, 54, 54, 55, 55),
    45: (56, 57, 57, 57, 58),
    47: (59, 61, 59, 60, 60),
    48: (63, 63, 64, 62, 64),
    49: (66, 66, 65, 67, 67),
    50: (68, 68, 68, 68, 69),
    51: (70, 71, 70, 71, 71),
    52: (72, 72, 72, 72, 72),
}


def orbits(graphs):
    return gg.descriptors.Orbit(size=5)(graphs)


@cache
def orbits_by_edges():
    table = {}
    for index, of_nodes in ATLAS.items():
        edges = list(nx.graph_atlas(index).edges)
        for order in permutations(range(len(of_nodes))):
            renamed = frozenset(tuple(sorted((order[a], order[b]))) for a, b in edges)
            table[len(of_nodes), renamed] = of_nodes
    return table


def brute_force(graph):
    totals = Counter()
    for size in range(2, 6):
        places = list(combinations(range(size), 2))
        for nodes in combinations(graph, size):
            edges = frozenset((a, b) for a, b in places if graph.has_edge(nodes[a], nodes[b]))
            totals.update(orbits_by_edges().get((size, edges), ()))
    return np.array([totals[orbit] for orbit in range(73)]) / max(len(graph), 1)


@given(small_graphs(11))
def test_equals_brute_force(graph):
    assert np.array_equal(orbits([graph])[0], brute_force(graph))


def test_each_graphlet_alone():
    graphs = [nx.graph_atlas(index) for index in ATLAS]
    assert np.array_equal(orbits(graphs), [brute_force(graph) for graph in graphs])


def test_large_sparse_graph_is_the_sum_of_its_parts():
    parts = [nx.gnp_random_graph(14, 0.1 + seed / 50, seed=seed) for seed in range(40)]
    whole = nx.disjoint_union_all([*parts, nx.empty_graph(3000)])
    totals = orbits([shuffled(whole, 0)])[0] * len(whole)
    np.testing.assert_allclose(totals, orbits(parts).sum(axis=0) * 14, rtol=1e-12)


@pytest.mark.parametrize("graph", [planar(0, 150), nx.gnp_random_graph(140, 0.4, seed=1)])
def test_first_orbits_are_those_on_four_nodes(graph):
    np.testing.assert_allclose(orbits([graph])[:, :15], gg.descriptors.Orbit()([graph]), rtol=1e-12)


def test_star_whose_count_passes_64_bits():
    leaves = 300_000
    edges = [np.zeros(leaves, int), np.arange(1, leaves + 1)]
    (row,) = orbits(gg.GraphSet.from_edge_index(edges, np.zeros(leaves + 1, int)))
    assert comb(leaves, 4) > 2**64
    assert row[23] == pytest.approx(comb(leaves, 4) / (leaves + 1), rel=1e-15)
    assert np.flatnonzero(row).tolist() == [0, 1, 2, 6, 7, 22, 23]


def test_wheel_with_a_large_hub():
    rim = 20_000
    totals = orbits([nx.wheel_graph(rim + 1)])[0] * (rim + 1)
    assert totals[61] == pytest.approx(rim)  # the hub of a gem
    assert totals[44] == pytest.approx(rim * (rim - 5) / 2)  # the centre of a bowtie


def test_dense_graphs_wider_than_two_words():
    clique, sides = orbits([nx.complete_graph(135), nx.complete_bipartite_graph(70, 80)])
    assert {o: clique[o] for o in np.flatnonzero(clique)} == {
        0: 134,
        3: comb(134, 2),
        14: comb(134, 3),
        72: comb(134, 4),
    }
    bicliques = comb(70, 2) * comb(80, 3) + comb(70, 3) * comb(80, 2)
    assert sides[50] == pytest.approx(2 * bicliques / 150)
