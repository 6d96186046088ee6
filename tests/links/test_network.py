import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import id_pairs, listed, ring
from scipy import sparse

ROWS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), max_size=60)


@given(ROWS, st.booleans())
def test_edges_are_the_distinct_pairs(rows, directed):
    network = links.Network(rows, 13, directed)
    expected = sorted({pair for pair in listed(rows, network.kind) if pair[0] != pair[1]})
    assert listed(network.edges) == expected
    assert network.dropped_loops == sum(a == b for a, b in rows)
    assert network.merged_repeats == len(rows) - network.dropped_loops - len(expected)
    assert network.degrees.tolist() == [
        sum(node in pair for pair in expected) for node in range(13)
    ]
    probes = [(a, b) for a in range(13) for b in range(13)]
    places = [expected.index(p) if p in expected else -1 for p in listed(probes, network.kind)]
    assert network.positions(probes).tolist() == places


@pytest.mark.parametrize(
    "form",
    [
        lambda a: a,
        np.asfortranarray,
        lambda a: a[:, ::-1].copy()[:, ::-1],
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: np.tile(a, 2)[:, 2:],
        lambda a: a[::-1],
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.uint16),
        lambda a: a.astype(">i8"),
        lambda a: sparse.coo_matrix((np.ones(len(a)), a.T), (900, 900)).tocsr(),
    ],
)
def test_a_large_array_in_any_form(form):
    rows = np.random.default_rng(0).integers(900, size=(150_000, 2))
    network = links.Network(form(rows), directed=True)
    keys = np.unique((rows @ [900, 1])[rows[:, 0] != rows[:, 1]])
    np.testing.assert_array_equal(network.edges @ [900, 1], keys)
    np.testing.assert_array_equal(network.has_edges(rows), rows[:, 0] != rows[:, 1])


def test_a_path_listed_high_to_low_keeps_every_edge():
    assert listed(links.Network([(3, 2), (2, 1), (1, 0)]).edges) == [(0, 1), (1, 2), (2, 3)]


def test_int32_pairs_do_not_overflow():
    network = links.Network(np.array([[0, 1], [61356, 47297]], np.int32), 70_000)
    assert listed(network.edges) == [(0, 1), (47297, 61356)]
    assert not network.has_edges(links.sample_negatives(network, 100_000)).any()


def test_many_nodes_and_few_edges_need_little_memory():
    tracemalloc.start()
    split = links.split(links.Network(ring(20), 10**9))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert split.pruned.num_nodes == 10**9 and len(split.train_neg) == 17 and peak < 1e6


def test_networkx_ids_survive():
    graph = nx.Graph([("b", (1, 2)), ("b", 7), (7, "7"), (7, 7)])
    graph.add_node("alone")
    network = links.Network(graph)
    assert network.labels.tolist() == list(graph)
    assert set(map(frozenset, network.ids_of(network.edges).tolist())) == {
        frozenset(edge) for edge in graph.edges if edge[0] != edge[1]
    }
    assert network.notes == ("Dropped 1 self-loop.",)


def test_networkx_integers_keep_their_numbers_and_direction():
    network = links.Network(nx.DiGraph([(2, 0), (0, 1)]))
    assert network.directed and listed(network.edges) == [(0, 1), (2, 0)]
    assert id_pairs(links.Network(nx.Graph([(50, 7), (7, -3)]))) == {(7, 50), (-3, 7)}
    assert links.Network(nx.path_graph(9).subgraph([1, 2, 3, 7])).num_edges == 2


def test_bipartite_sources():
    network = links.Network(nx.complete_bipartite_graph(2, 3), bipartite=True)
    assert network.num_nodes == (2, 3) and network.num_non_edges == 0
    assert [side.tolist() for side in network.labels] == [[0, 1], [2, 3, 4]]
    assert links.Network(sparse.eye(2, 3)).num_nodes == (2, 3)
    named = links.Network([("a", "a"), ("b", "a")], bipartite=True)
    assert named.num_nodes == (2, 1) and named.num_edges == 2


def test_stored_zeros_are_not_edges():
    matrix = sparse.coo_matrix(([1.0, 0.0], ([0, 1], [1, 2])), (3, 3))
    assert listed(links.Network(matrix).edges) == [(0, 1)]


@given(st.lists(st.tuples(*[st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9)] * 2), min_size=1))
def test_ids_with_gaps(rows):
    network = links.Network.from_ids(rows, directed=True)
    assert network.labels.tolist() == sorted({node for row in rows for node in row})
    assert id_pairs(network) == {row for row in rows if row[0] != row[1]}
    assert listed(network.ids_of(network.numbers_of(rows))) == rows


def test_an_edge_keeps_its_earliest_time():
    network = links.Network([(0, 1), (1, 0), (2, 2), (1, 2), (0, 1)], times=[5, 3, 0, 9, 4])
    assert network.times.tolist() == [3, 9]


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([(0, 5)], {"num_nodes": 5}, r"edges\[0\] has the node 5.*0 to 4"),
        ([(0, 1), (-1, 2)], {}, r"edges\[1\] has the node -1"),
        ([(0, 10**12)], {}, "from_ids"),
        ([(0, 10**8)], {}, "num_nodes=100000001.*from_ids"),
        ([(0, 500), (1, 501)], {"bipartite": True}, r"500 of the target.*num_nodes=\(2, 502\)"),
        ([(0, 1)], {"num_nodes": 10**12}, "num_nodes must be"),
        ([(0, 3)], {"num_nodes": (5, 3)}, "targets are numbered from 0 to 2"),
        (np.zeros((2, 5), int), {}, "transpose"),
        (np.zeros((4, 4), int), {}, "sparse"),
        ([(0, 1.5)], {}, "whole numbers"),
        (np.array([[0, np.nan]]), {}, "whole numbers"),
        ([(0, 1, 2)], {}, "two nodes in each"),
        ([("a", None)], {}, "missing id"),
        ("edges.csv", {}, "cannot read edges.csv"),
        (None, {}, "shape"),
        ([(0, 1)], {"labels": ["a", "a"]}, "distinct"),
        ([(0, 1)], {"times": [np.nan]}, r"times\[0\]"),
        (nx.path_graph(3), {"num_nodes": 2}, "agree"),
    ],
)
def test_bad_input_is_named(edges, options, message):
    with pytest.raises(InputError, match=message):
        links.Network(edges, **options)


def test_public_objects_can_be_pickled():
    split = links.split(links.Network([(f"n{a}", f"n{b}") for a, b in ring(40, (1, 2))]))
    sampler = links.NegativeSampler(split.pruned, "hard")
    sampler(1)
    results = links.baselines(split), links.audit(split), links.evaluate([1, 2], [[0, 3], [1, 1]])
    for result in (split, *results):
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert id_pairs(pickle.loads(pickle.dumps(split)).pruned) == id_pairs(split.pruned)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(sampler))(2), sampler(2))
