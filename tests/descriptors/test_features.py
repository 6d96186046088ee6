import json
import pickle
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import product

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from feature_cases import gram, label, labelled, molecule, planar, small_graphs
from graphgauge.descriptors import NSPDK, EdgeLabels, NodeLabels, RandomGIN, WeisfeilerLehman
from graphgauge.descriptors.features import nspdk_mmd
from hypothesis import given
from hypothesis import strategies as st
from oracles import shuffled

ALL = [
    NodeLabels(),
    EdgeLabels(),
    WeisfeilerLehman(),
    WeisfeilerLehman(use_edge_labels=True),
    NSPDK(),
    RandomGIN(),
]
MIXED = [
    *(molecule(seed) for seed in range(40)),
    nx.Graph(),
    label(nx.empty_graph(3), 0),
    label(planar(0), 1),
    label(nx.gnp_random_graph(50, 0.7, seed=0), 2),
]
each_descriptor = pytest.mark.parametrize("descriptor", ALL, ids=repr)


def entries(descriptor, graphs):
    starts, columns, values = descriptor.compute(labelled(graphs))
    return [dict(zip(columns[a:b], values[a:b])) for a, b in zip(starts, starts[1:])]


def products(features):
    return np.array([[sum(a[k] * b.get(k, 0) for k in a) for b in features] for a in features])


@each_descriptor
def test_node_order_changes_no_bit(descriptor):
    assert entries(descriptor, MIXED) == entries(descriptor, [shuffled(g, 1) for g in MIXED])


@each_descriptor
def test_a_row_depends_on_its_graph_alone(descriptor, at_each_thread_count):
    alone = [entries(descriptor, [graph])[0] for graph in MIXED]
    assert at_each_thread_count(lambda: entries(descriptor, MIXED)) == [alone] * 3
    assert entries(descriptor, MIXED[::-1]) == alone[::-1]


@each_descriptor
def test_no_nodes_and_no_graphs(descriptor):
    assert entries(descriptor, [nx.Graph()]) == [{}]
    assert descriptor([]).shape[0] == 0


@each_descriptor
def test_pickles_and_describes_itself(descriptor):
    assert pickle.loads(pickle.dumps(descriptor)) == descriptor
    settings = json.loads(json.dumps(descriptor.to_dict()))
    assert settings.pop("name") == descriptor.name
    assert type(descriptor)(**settings) == descriptor


def test_label_histograms():
    of_nodes, of_edges = entries(NodeLabels(), MIXED), entries(EdgeLabels(), MIXED)
    for graph, nodes, edges in zip(MIXED, of_nodes, of_edges):
        for row, view in ((nodes, graph.nodes), (edges, graph.edges)):
            counts = Counter(item[-1] for item in view(data="label"))
            assert row == {key: count / len(view) for key, count in counts.items()}


def test_text_labels_mean_the_same_in_each_set():
    def atoms(*names):
        graph = nx.Graph()
        graph.add_nodes_from((i, {"label": name}) for i, name in enumerate(names))
        return graph

    (alone,) = entries(NodeLabels(), [atoms("N", "C")])
    assert entries(NodeLabels(), [atoms("O"), atoms("C", "N")])[1] == alone


@pytest.mark.parametrize("descriptor", ALL[:2], ids=repr)
def test_histograms_refuse_unlabelled_graphs(descriptor):
    with pytest.raises(gg.InputError, match=f"{descriptor.name}="):
        descriptor([nx.path_graph(3)])


def subtrees(graph, iterations, use_edge_labels):
    colours = dict(graph.nodes(data="label"))
    counts = Counter(colours.values())
    for _ in range(iterations):
        around = {
            node: sorted((colours[o], use_edge_labels and e["label"]) for o, e in edges.items())
            for node, edges in graph.adj.items()
        }
        colours = {node: (colours[node], tuple(around[node])) for node in graph}
        counts.update(colours.values())
    return counts


@given(st.lists(small_graphs(7), min_size=2, max_size=4), st.integers(0, 3), st.booleans())
def test_weisfeiler_lehman_counts_subtrees(graphs, iterations, use_edge_labels):
    rows = WeisfeilerLehman(iterations, use_edge_labels)(labelled(graphs))
    expected = products([subtrees(graph, iterations, use_edge_labels) for graph in graphs])
    assert np.array_equal(gram(rows), expected)


def pairs_of_balls(graph, radius, distance):
    steps = dict(nx.all_pairs_shortest_path_length(graph))

    def ball(root, r):
        near = steps[root]
        nodes = [(near[n], graph.nodes[n]["label"], graph.degree(n)) for n in near if near[n] <= r]
        edges = [(min(near[a], near[b]), e) for a, b, e in graph.edges(near, data="label")]
        # Text keeps its hash, and a tuple does not.
        return repr((sorted(nodes), sorted(edge for edge in edges if edge[0] < r)))

    radii = {n: range(min(max(steps[n].values()), radius) + 1) for n in graph}
    balls = {(n, r): ball(n, r) for n in graph for r in radii[n]}
    blocks = defaultdict(Counter)
    for a, b, r in product(graph, graph, range(radius + 1)):
        if steps[a].get(b, np.inf) <= distance and (a, r) in balls and (b, r) in balls:
            blocks[r, steps[a][b]].update([frozenset([balls[a, r], balls[b, r]]), balls[b, r]])
    return {
        (block, feature): count / np.sqrt(len(blocks) * sum(c * c for c in counts.values()))
        for block, counts in blocks.items()
        for feature, count in counts.items()
    }


@given(st.lists(small_graphs(8), min_size=2, max_size=3), st.integers(0, 4), st.integers(0, 4))
def test_nspdk_equals_its_definition(graphs, radius, distance):
    expected = products([pairs_of_balls(graph, radius, distance) for graph in graphs])
    np.testing.assert_allclose(gram(NSPDK(radius, distance)(labelled(graphs))), expected)


def test_nspdk_on_long_molecules():
    graphs = [label(molecule(seed, 22), seed, atoms=2, bonds=1) for seed in range(6)]
    expected = products([pairs_of_balls(graph, 4, 4) for graph in graphs])
    np.testing.assert_allclose(gram(NSPDK()(labelled(graphs))), expected)


@pytest.mark.parametrize(("bonds", "radius", "distance"), [(1, 4, 4), (2, 2, 1), (2, 1, 3)])
def test_nspdk_on_dense_graphs(bonds, radius, distance):
    shapes = [
        nx.gnp_random_graph(66, 0.45, seed=0),
        nx.barbell_graph(31, 3),
        nx.disjoint_union(nx.lollipop_graph(40, 2), nx.path_graph(3)),
    ]
    graphs = [label(graph, 0, atoms=2, bonds=bonds) for graph in shapes]
    # Beside enough isolated nodes a graph is searched as a sparse one, and its features must recur.
    graphs += [nx.disjoint_union(each, label(nx.empty_graph(200), 0)) for each in graphs[:2]]
    expected = products([pairs_of_balls(graph, radius, distance) for graph in graphs])
    np.testing.assert_allclose(gram(NSPDK(radius, distance)(labelled(graphs))), expected)


def test_nspdk_mmd_without_rows_equals_that_of_rows(at_each_thread_count):
    x = labelled([molecule(seed % 250, 5 + seed % 250 % 20) for seed in range(300)])
    y = labelled([*(molecule(seed, 12) for seed in range(200, 270)), molecule(0, 3000)])
    expected = gg.mmd2(NSPDK().rows(x), NSPDK().rows(y), gg.kernels.Linear(), "biased")
    (found,) = set(at_each_thread_count(lambda: nspdk_mmd(x, y)))
    assert found == pytest.approx(expected, rel=1e-11)
    assert nspdk_mmd(y[::-1], x[::-1]) == found
    assert nspdk_mmd(x, x) == 0
    with pytest.raises(gg.InputError, match="a graph on each side"):
        nspdk_mmd(x, y[:0])
    carbon, oxygen = nx.empty_graph(1), nx.empty_graph(1)
    carbon.nodes[0]["label"], oxygen.nodes[0]["label"] = 6, 8
    apart = (gg.GraphSet([graph], node_labels="label") for graph in (carbon, oxygen))
    assert nspdk_mmd(*apart) == pytest.approx(2)


def test_rows_that_are_joined_in_steps_keep_their_order(at_each_thread_count):
    graphs = labelled([molecule(seed, 30 + seed) for seed in range(7)])
    order = np.random.default_rng(0).integers(7, size=4000)
    expected = NSPDK().rows(graphs)[order].arrays
    assert len(expected.values) > 2**22
    for found in at_each_thread_count(lambda: NSPDK().rows(graphs[order]).arrays):
        assert all(map(np.array_equal, found, expected))


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
@pytest.mark.parametrize("megabytes", [30, 100])
def test_nspdk_beyond_the_memory_is_refused(megabytes):
    script = """
import graphgauge as gg, networkx as nx, resource, sys
from graphgauge.descriptors.features import nspdk_mmd
gg.set_num_threads(2)
many, star = gg.datasets.erdos_renyi(4000, nodes=60, p=0.08), gg.GraphSet([nx.star_graph(4000)])
describe = gg.descriptors.NSPDK().rows
describe(many[:100])
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + int(sys.argv[1]) * 10**6,) * 2)
for call in (lambda: describe(many), lambda: describe(star), lambda: nspdk_mmd(many, many[:2])):
    try:
        call()
    except MemoryError as error:
        print(error)
"""
    messages = subprocess.check_output([sys.executable, "-c", script, str(megabytes)], text=True)
    assert messages.count("memory") == 3


def test_nspdk_refuses_too_many_pairs():
    with pytest.raises(gg.InputError, match=r"100001 nodes.*lower distance"):
        NSPDK()([nx.star_graph(100_000)])


def test_gin_sees_seed_structure_and_both_labels():
    graph = molecule(0)
    atoms, bonds = graph.copy(), graph.copy()
    atoms.nodes[0]["label"] = bonds.edges[0, 1]["label"] = 9
    rows = [*RandomGIN()(labelled([graph, atoms, bonds])), *RandomGIN(seed=1)(labelled([graph]))]
    rows += [*RandomGIN()([graph, nx.path_graph(9)])]
    assert len(np.unique(np.round(rows, 6), axis=0)) == 6


def test_gin_sums_over_components():
    parts = [planar(0), nx.star_graph(5)]
    gin = RandomGIN(rounds=3, hidden=20)
    np.testing.assert_allclose(gin([nx.disjoint_union(*parts)])[0], gin(parts).sum(axis=0))


def test_golden_values():
    graphs = gg.GraphSet([([6, 6, 8], [[0, 1, 0], [1, 0, 2], [0, 2, 0]])])
    assert WeisfeilerLehman()(graphs).indices[:2].tolist() == [
        72181508028886669,
        355662290774208709,
    ]
    assert NSPDK()(graphs).indices[:2].tolist() == [128626620631874185, 681992488281853142]
    assert RandomGIN(seed=7)(graphs)[0, -3:].tolist() == [0.0, 0.0, 0.076354060474209]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (WeisfeilerLehman, {"iterations": -1}),
        (WeisfeilerLehman, {"use_edge_labels": "bond"}),
        (NSPDK, {"radius": 2.5}),
        (NSPDK, {"distance": 10**9}),
        (RandomGIN, {"rounds": 0}),
        (RandomGIN, {"hidden": 10**6}),
        (RandomGIN, {"seed": None}),
    ],
)
def test_bad_settings_are_named(kind, settings):
    with pytest.raises(gg.InputError, match=next(iter(settings))):
        kind(**settings)


def test_shuffled_atoms_move_only_the_labelled_scores(data):
    graphs = gg.read_graphs(data / "graph-sets/qm9_digress.txt")
    reference, generated = graphs[:500], graphs[500:1000]
    mixed = np.random.default_rng(0).permutation(generated.arrays.node_labels)
    shuffled = generated.with_arrays(generated.arrays._replace(node_labels=mixed))

    def scores(descriptor):
        x, kernel = descriptor(reference), gg.kernels.Linear()
        return [gg.mmd2(x, descriptor(side), kernel) for side in (generated, shuffled)]

    for descriptor in (WeisfeilerLehman(), NSPDK()):
        before, after = scores(descriptor)
        assert after > 10 * abs(before)
    for descriptor in (gg.descriptors.Degree(), gg.descriptors.Orbit(size=5), EdgeLabels()):
        before, after = scores(descriptor)
        assert after == before
    sides = [{"gin": RandomGIN()(side)} for side in (reference, generated, shuffled)]
    assert gg.classifier_score(sides[0], sides[1]).score < 0.15
    assert gg.classifier_score(sides[0], sides[2]).score > 0.5
