import itertools
import random
import signal
import threading
import time

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.validity import certify, isomorphism_classes
from hypothesis import given
from hypothesis import strategies as st


def shuffled(graph, seed):
    nodes = list(graph)
    random.Random(seed).shuffle(nodes)
    result = nx.Graph()
    result.add_nodes_from((node, graph.nodes[node]) for node in nodes)
    result.add_edges_from(graph.edges(data=True))
    return result


def classes_by_networkx(graphs, **matchers):
    def labels(graph):
        parts = {"node_match": graph.nodes, "edge_match": graph.edges}
        return [sorted(map(repr, parts[kind].values())) for kind in matchers]

    firsts, counted = [], list(map(labels, graphs))
    for index, graph in enumerate(graphs):
        # networkx would search long to find that two graphs have other labels.
        earlier = sorted(i for i in set(firsts) if counted[i] == counted[index])
        same = (i for i in earlier if nx.is_isomorphic(graphs[i], graph, **matchers))
        firsts.append(next(same, index))
    return firsts


def assert_each_is_its_own_class(graphs, copies=3):
    repeats = [shuffled(graph, seed) for seed in range(copies) for graph in graphs]
    assert isomorphism_classes(repeats).tolist() == list(range(len(graphs))) * copies


def rook(side):
    return nx.cartesian_product(nx.complete_graph(side), nx.complete_graph(side))


def shrikhande():
    steps = [(0, 1), (1, 0), (1, 1)]
    cells = itertools.product(range(4), repeat=2)
    return nx.Graph(((x, y), ((x + a) % 4, (y + b) % 4)) for x, y in cells for a, b in steps)


def chang_graphs():
    """The four strongly regular graphs with parameters (28, 12, 6, 4)."""
    triangular = nx.line_graph(nx.complete_graph(8))
    graphs = [triangular]
    for cycles in ([[0, 1], [2, 3], [4, 5], [6, 7]], [range(8)], [range(3), range(3, 8)]):
        chosen = {tuple(sorted(e)) for c in cycles for e in nx.utils.pairwise(c, cyclic=True)}
        switched = nx.Graph(triangular)
        for a, b in itertools.product(chosen, set(triangular) - chosen):
            (switched.remove_edge if switched.has_edge(a, b) else switched.add_edge)(a, b)
        graphs.append(switched)
    return graphs


def latin_square_graph(side, entry):
    cells = [(r, c, entry(r, c)) for r in range(side) for c in range(side)]
    pairs = itertools.combinations(cells, 2)
    return nx.Graph((a, b) for a, b in pairs if any(x == y for x, y in zip(a, b)))


def furer_gadgets(base, twisted):
    """The construction of Cai, Fürer and Immerman, which defeats colour refinement."""
    graph = nx.Graph()
    for node in base:
        for bits in itertools.product((0, 1), repeat=base.degree(node)):
            if sum(bits) % 2 == 0:
                ends = ((node, other, bit) for other, bit in zip(base[node], bits))
                graph.add_edges_from(((node, bits), end) for end in ends)
    for index, (a, b) in enumerate(base.edges):
        graph.add_edges_from(((a, b, bit), (b, a, bit ^ (index < twisted))) for bit in (0, 1))
    return graph


def copies(*graphs_and_counts):
    return nx.disjoint_union_all([g for g, count in graphs_and_counts for _ in range(count)])


def with_hub(graph):
    graph = graph.copy()
    graph.add_edges_from([("hub", node) for node in graph])
    return graph


def test_the_atlas_has_no_two_isomorphic_graphs():
    assert_each_is_its_own_class(nx.graph_atlas_g(), copies=4)


def test_all_graphs_on_six_numbered_nodes_fall_into_156_classes():
    bits = np.arange(2**15)[:, None] >> np.arange(15) & 1
    matrices = np.zeros((2**15, 6, 6), dtype=bool)
    rows, columns = np.triu_indices(6, 1)
    matrices[:, rows, columns] = matrices[:, columns, rows] = bits
    assert len(set(isomorphism_classes(gg.GraphSet.from_adjacency(matrices)))) == 156


def test_all_trees_of_twelve_nodes_differ():
    assert_each_is_its_own_class(list(nx.nonisomorphic_trees(12)))


@pytest.mark.parametrize(("degree", "nodes", "known"), [(3, 8, 6), (3, 10, 21), (4, 9, 16)])
def test_regular_graphs_fall_into_no_more_classes_than_exist(degree, nodes, known):
    graphs = [nx.random_regular_graph(degree, nodes, seed=seed) for seed in range(300)]
    classes = isomorphism_classes(graphs)
    assert known - 4 <= len(set(classes)) <= known
    assert all(nx.is_isomorphic(graph, graphs[first]) for graph, first in zip(graphs, classes))


FAMILIES = {
    "cycles": lambda: [copies((nx.cycle_graph(n), 120 // n)) for n in (3, 4, 6, 60, 120)],
    "srg(16, 6, 2, 2)": lambda: [rook(4), shrikhande()],
    "srg(28, 12, 6, 4)": chang_graphs,
    "latin squares": lambda: [
        latin_square_graph(8, lambda r, c: (r + c) % 8),
        latin_square_graph(8, lambda r, c: r ^ c),
        latin_square_graph(8, lambda r, c: ((r + c) % 4, (r ^ c) // 4)),
    ],
    "unions of srgs": lambda: [copies((rook(4), n), (shrikhande(), 12 - n)) for n in (0, 5, 6)],
    "srgs on a hub": lambda: [
        with_hub(copies((rook(4), n), (shrikhande(), 9 - n))) for n in (4, 5)
    ],
    "joins of srgs": lambda: [
        nx.complement(copies((rook(4), n), (shrikhande(), 6 - n))) for n in (2, 3)
    ],
    "gadgets": lambda: [furer_gadgets(nx.random_regular_graph(3, 30, seed=1), t) for t in (0, 1)],
    "forests": lambda: [
        copies((nx.balanced_tree(2, 3), n), (nx.path_graph(15), 200 - n)) for n in (100, 101)
    ],
    "very symmetric": lambda: [
        rook(12),
        nx.hypercube_graph(8),
        nx.line_graph(nx.complete_graph(14)),
        nx.Graph(nx.paley_graph(101)),
        nx.complete_graph(150),
        nx.complete_multipartite_graph(*[2] * 60),
        nx.complete_bipartite_graph(70, 70),
        nx.windmill_graph(300, 4),
        nx.ring_of_cliques(40, 5),
        nx.balanced_tree(3, 7),
        nx.empty_graph(5000),
        nx.hoffman_singleton_graph(),
    ],
    "grids and tori": lambda: [
        nx.grid_2d_graph(a, 900 // a, periodic=wrap) for a in (20, 30) for wrap in (False, True)
    ],
    "large": lambda: [
        nx.path_graph(20_000),
        nx.cycle_graph(20_000),
        nx.star_graph(20_000),
        *(nx.random_regular_graph(3, 2000, seed=seed) for seed in (0, 1)),
    ],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_graphs_that_are_hard_to_tell_apart(family):
    assert_each_is_its_own_class(FAMILIES[family]())


def test_two_twists_cancel():
    gadgets = [furer_gadgets(nx.petersen_graph(), twists) for twists in range(4)]
    assert isomorphism_classes(gadgets).tolist() == [0, 1, 0, 1]


def composed(rng, depth):
    """A graph full of symmetry: small ones under repeated products, unions and complements."""
    if depth == 0:
        size = rng.randint(1, 6)
        return rng.choice([nx.cycle_graph(size + 2), nx.gnp_random_graph(size, 0.5, seed=rng)])
    a, b = composed(rng, depth - 1), composed(rng, 0)
    if len(a) > 30:
        return a
    build = rng.choice([
        lambda: copies((a, rng.randint(1, 3)), (b, rng.randint(0, 3))),
        lambda: nx.complement(a),
        lambda: with_hub(a),
        lambda: nx.cartesian_product(a, b),
        lambda: nx.lexicographic_product(a, b),
        lambda: nx.tensor_product(a, b),
        lambda: nx.rooted_product(a, b, 0),
    ])  # fmt: skip
    return nx.convert_node_labels_to_integers(build())


def test_node_order_never_matters_in_composed_graphs():
    rng = random.Random(0)
    for _ in range(200):
        graph = composed(rng, rng.randint(1, 5))
        assert not isomorphism_classes([shuffled(graph, seed) for seed in range(4)]).any()


@given(st.integers(0, 9), st.floats(0, 1), st.integers(0, 2**32))
def test_classes_agree_with_networkx(nodes, density, seed):
    edges = round(density * nodes * (nodes - 1) / 2)
    graphs = [nx.gnm_random_graph(nodes, edges, seed=seed + i) for i in range(8)]
    graphs += [shuffled(graph, seed) for graph in graphs[:3]]
    assert isomorphism_classes(graphs).tolist() == classes_by_networkx(graphs)


@given(st.integers(3, 208), st.sampled_from([0.05, 0.2, 0.5]), st.integers(0, 2**32))
def test_labelled_classes_agree_with_networkx(index, rarity, seed):
    rng, base = random.Random(seed), with_hub(nx.graph_atlas(index))
    graphs = [shuffled(base, seed + i) for i in range(12)]
    for graph in graphs:
        for attributes in (*graph.nodes.values(), *graph.edges.values()):
            attributes["kind"] = rng.choice([1, 300]) if rng.random() < rarity else 0
    graphs += [shuffled(graph, seed) for graph in graphs[:4]]
    for kinds in (["node"], ["edge"], ["node", "edge"]):
        labelled = gg.GraphSet(graphs, **{f"{kind}_labels": "kind" for kind in kinds})
        matchers = {f"{kind}_match": dict.__eq__ for kind in kinds}
        wanted = classes_by_networkx(graphs, **matchers)
        assert isomorphism_classes(labelled, labels=True).tolist() == wanted
        assert isomorphism_classes(labelled).tolist() == wanted
        assert not isomorphism_classes(labelled, labels=False).any()


def test_certificates_are_the_same_at_any_thread_count(at_each_thread_count):
    graphs = gg.GraphSet(nx.graph_atlas_g())
    first, *others = at_each_thread_count(lambda: list(certify(graphs)))
    assert others == [first, first]


def test_ctrl_c_stops_the_search():
    # Refinement learns almost nothing about a cubic graph with these gadgets.
    hard = gg.GraphSet([furer_gadgets(nx.random_regular_graph(3, 3000, seed=0), 1)])
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        isomorphism_classes(hard)
    assert time.monotonic() - start < 10
