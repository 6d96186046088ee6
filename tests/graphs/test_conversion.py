import pickle
import signal
from collections import OrderedDict

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from graphs.helpers import graph_lists, structure, structure_of_networkx
from hypothesis import given, settings
from hypothesis import strategies as st

TRIANGLE = np.ones((3, 3), int) - np.eye(3, dtype=int)


def with_ids(graph, outer, inner):
    """A copy whose nodes and whose edges' ends are separate objects, perhaps of other types."""
    copy = nx.Graph()
    copy.add_nodes_from(map(outer, graph))
    copy.add_edges_from((inner(a), inner(b)) for a, b in graph.edges)
    return copy


def ordered(graph):
    copy = graph.copy()
    copy._adj = OrderedDict((node, OrderedDict(row)) for node, row in copy._adj.items())
    return copy


def huge(node):
    return 2**70 - node


FORMS = {
    "networkx": lambda g: g,
    "numpy ids": lambda g: with_ids(g, int, np.int64),
    "int32 ids": lambda g: with_ids(g, np.int32, np.int32),
    "uint16 and float ids": lambda g: with_ids(g, np.uint16, float),
    "negative ids": lambda g: with_ids(g, lambda n: -1000 * n, lambda n: np.int32(-1000 * n)),
    "huge ids": lambda g: with_ids(g, huge, huge),
    "string ids": lambda g: with_ids(g, "n{}".format, "n{}".format),
    "tuple ids": lambda g: with_ids(g, lambda n: (n, 0), lambda n: (n, 0)),
    "ordered dicts": ordered,
    "view": lambda g: nx.subgraph_view(
        nx.disjoint_union(g, nx.path_graph(3)), filter_node=g.has_node
    ),
    "view of edges": lambda g: nx.subgraph_view(
        nx.compose(g, nx.path_graph(len(g))), filter_edge=g.has_edge
    ),
    "symmetric digraph": nx.DiGraph,
    "multigraph": nx.MultiGraph,
    "float64": nx.to_numpy_array,
    "bool": lambda g: nx.to_numpy_array(g, dtype=bool),
    "float16": lambda g: nx.to_numpy_array(g, dtype=np.float16),
    "big-endian": lambda g: nx.to_numpy_array(g).astype(">i4"),
    "upper triangle": lambda g: np.triu(nx.to_numpy_array(g, dtype=np.int8)),
    "weights": lambda g: 2 * nx.to_numpy_array(g, dtype=np.float32, order="F"),
    "strided": lambda g: np.kron(nx.to_numpy_array(g), np.ones((2, 2)))[::2, ::2],
    "nested lists": lambda g: nx.to_numpy_array(g).tolist(),
    **{
        form: lambda g, form=form: nx.to_scipy_sparse_array(g, format=form)
        for form in ("csr", "csc", "coo", "lil")
    },
    "csr_matrix": lambda g: sp.csr_matrix(np.tril(nx.to_numpy_array(g))),
    "set": gg.GraphSet,
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=12)
@given(graphs=graph_lists(least=1))
def test_every_form_gives_the_same_graphs(form, graphs):
    converted = gg.GraphSet([FORMS[form](graph) for graph in graphs])
    assert structure(converted) == structure_of_networkx(graphs)
    one_way = converted.num_edges.sum() if form in ("upper triangle", "csr_matrix") else 0
    noted = {"one_way_entries": one_way} if one_way else {}
    assert converted.dropped == {"self_loops": 0, "repeated_edges": 0, **noted}


def test_forms_can_be_mixed_in_a_generator():
    graphs = [nx.gnp_random_graph(5, 0.5, seed=seed) for seed in range(1100)]
    forms = list(FORMS.values())
    mixed = (forms[index // 7 % len(forms)](graph) for index, graph in enumerate(graphs))
    assert structure(gg.GraphSet(mixed)) == structure_of_networkx(graphs)


def test_many_graphs_at_each_thread_count(at_each_thread_count):
    few = [nx.gnm_random_graph(60, 90, seed=seed) for seed in range(50)]
    few[7].add_edge(3, 3)
    graphs = few * 120
    graphs[4321] = FORMS["string ids"](graphs[4321])
    for converted in at_each_thread_count(lambda: gg.GraphSet(graphs)):
        assert converted == gg.GraphSet.concat([few] * 120)
        assert converted.dropped["self_loops"] == 120
        assert converted[5957].dropped["self_loops"] == 1


@pytest.mark.parametrize(
    "single", [nx.complete_graph(3), TRIANGLE, TRIANGLE[None], sp.csr_array(TRIANGLE)]
)
def test_one_graph_is_a_set_of_one(single):
    assert structure(gg.GraphSet(single)) == [(3, [(0, 1), (0, 2), (1, 2)])]


def test_empty_sets_and_graphs():
    assert len(gg.GraphSet([])) == len(gg.GraphSet(iter([]))) == 0
    graphs = gg.GraphSet([nx.Graph(), np.zeros((0, 0)), sp.csr_array((0, 0)), nx.empty_graph(2)])
    assert graphs.num_nodes.tolist() == [0, 0, 0, 2]


def test_loops_and_repeats_are_counted():
    multi = nx.MultiGraph([(0, 1), (1, 0), (0, 1), (2, 2), (1, 2)])
    graphs = gg.GraphSet([nx.path_graph(2), multi, nx.Graph([(0, 0)]), np.eye(2)])
    assert graphs.num_edges.tolist() == [1, 2, 0, 0]
    assert graphs.dropped == {"self_loops": 4, "repeated_edges": 2}
    assert graphs[[1, 0, 1]].dropped == {"self_loops": 2, "repeated_edges": 4}
    assert graphs[2:].dropped == {"self_loops": 3, "repeated_edges": 0}


def test_a_stored_zero_is_no_edge():
    matrix = sp.csr_array(([0, 1], [1, 2], [0, 2, 2, 2]), shape=(3, 3))
    assert structure(gg.GraphSet([matrix])) == [(3, [(0, 2)])]


def test_one_way_arcs_need_symmetrize():
    with pytest.raises(gg.InputError, match=r"graph 1 is directed.*\('a', 'b'\).*symmetrize"):
        gg.GraphSet([nx.Graph(), nx.DiGraph([("a", "b")])])
    assert gg.GraphSet([nx.DiGraph([("a", "b")])], symmetrize=True).num_edges.tolist() == [1]


def test_graphs_that_share_their_ids_keep_their_own_orders():
    graphs = []
    for order in ([0, 1, 2, 3], [0, 1, 2, 3], [3, 1, 0, 2], [], [3, 1, 0], [3, 1, 0, 2]):
        graphs.append(nx.empty_graph(order))
        nx.add_path(graphs[-1], sorted(order))
    matrices = [nx.to_numpy_array(graph) for graph in graphs]
    assert gg.GraphSet(graphs) == gg.GraphSet(matrices)


def test_a_graph_unpickled_from_networkx_1():
    graph = nx.Graph.__new__(nx.Graph)
    vars(graph).update(adj={0: {1: {}}, 1: {0: {}}}, node={0: {"a": 4}, 1: {"a": 5}})
    assert gg.GraphSet([graph], node_labels="a").arrays[3].tolist() == [4, 5]


@given(graphs=graph_lists(), seed=st.integers(0, 99), gaps=st.booleans())
@settings(max_examples=25)
def test_padded_batches(graphs, seed, gaps):
    random = np.random.default_rng(seed)
    size = max(map(len, graphs)) + 2
    batch, mask = np.full((len(graphs), size, size), -1), np.zeros((len(graphs), size), bool)
    for matrix, real, graph in zip(batch, mask, graphs):
        rows = np.sort((random.permutation(size) if gaps else np.arange(size))[: len(graph)])
        real[rows] = True
        matrix[np.ix_(rows, rows)] = nx.to_numpy_array(graph)
    expected = structure_of_networkx(graphs)
    assert structure(gg.GraphSet.from_adjacency(batch, mask)) == expected
    assert structure(gg.GraphSet.from_adjacency(batch * 3.3 - 1, mask * 1.0, 0)) == expected
    with pytest.raises(gg.InputError, match=r"entry -1.*node_mask"):
        gg.GraphSet.from_adjacency(batch)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_threshold_is_strict(dtype):
    matrix = np.array([[0, 0.3, 0.31], [0.3, 0, 0], [0.31, 0, 0]], dtype)
    for item in (matrix, sp.csr_array(matrix), sp.coo_array(matrix)):
        assert structure(gg.GraphSet([item], threshold=0.3)) == [(3, [(0, 2)])]
    assert gg.GraphSet.from_adjacency(matrix - 1, True, -0.695).num_edges.tolist() == [1]


def test_an_edge_listed_in_one_direction_is_an_edge():
    graphs = gg.GraphSet.from_edge_index([[0, 0, 2, 2, 2], [1, 3, 0, 1, 3]], [0] * 4)
    assert graphs.num_edges.tolist() == [5]


@given(graphs=graph_lists(), seed=st.integers(0, 99))
@settings(max_examples=25)
def test_edge_index_in_any_order(graphs, seed):
    random = np.random.default_rng(seed)
    batch = random.permutation(np.repeat(np.arange(len(graphs)), list(map(len, graphs))))
    arcs = [
        np.flatnonzero(batch == index)[list(arc)]
        for index, graph in enumerate(graphs)
        for arc in graph.to_directed().edges
    ]
    edge_index = random.permutation(np.array(arcs, np.int32).reshape(-1, 2)).T
    converted = gg.GraphSet.from_edge_index(edge_index, batch, num_graphs=len(graphs))
    assert structure(converted) == structure_of_networkx(graphs)
    assert converted.dropped["repeated_edges"] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gg.GraphSet([TRIANGLE, TRIANGLE / 2]), r"graph 1 has the entry 0.5.*threshold"),
        (lambda: gg.GraphSet([TRIANGLE, sp.csr_array(TRIANGLE / 2)]), r"graph 1 .*threshold"),
        (lambda: gg.GraphSet([TRIANGLE * np.nan]), "NaN"),
        (lambda: gg.GraphSet([TRIANGLE * np.nan], threshold=0.5), "NaN"),
        (lambda: gg.GraphSet([TRIANGLE + np.inf]), "finite"),
        (lambda: gg.GraphSet([-TRIANGLE], threshold=0.5), "node_mask"),
        (lambda: gg.GraphSet([TRIANGLE], threshold=np.nan), "threshold must be"),
        (lambda: gg.GraphSet([nx.Graph(), np.ones((2, 3))]), r"graph 1 must be a square"),
        (lambda: gg.GraphSet([sp.csr_array((4, 3))]), "square"),
        (lambda: gg.GraphSet([sp.coo_array((10**12, 10**12))]), "limit"),
        (lambda: gg.GraphSet([[[0, 1], [1]]]), "graph 0 is not a regular array|real numbers"),
        (lambda: gg.GraphSet([TRIANGLE * 1j]), "real numbers"),
        (lambda: gg.GraphSet([TRIANGLE, None]), "graph 1 is of the type NoneType"),
        (lambda: gg.GraphSet(3), "type int"),
        (lambda: gg.GraphSet("planar.pkl"), "cannot read planar.pkl"),
        (lambda: gg.GraphSet({"train": []}), "'train'"),
        (lambda: gg.GraphSet.from_adjacency(np.ones((2, 3, 3, 5))), "argmax"),
        (lambda: gg.GraphSet.from_adjacency(TRIANGLE[None], [[1, 1]]), "node_mask"),
        (lambda: gg.GraphSet.from_adjacency(TRIANGLE[None], [[1, 2, 1]]), "node_mask"),
        (lambda: gg.GraphSet.from_adjacency(-TRIANGLE, True), "inside node_mask"),
        (lambda: gg.GraphSet.from_edge_index([[0], [1]], [0, 1]), "joins graph 0 to graph 1"),
        (lambda: gg.GraphSet.from_edge_index([[0], [-1]], [0, 0]), "unknown node"),
        (lambda: gg.GraphSet.from_edge_index([[0.5], [1]], [0, 0]), "whole numbers"),
        (lambda: gg.GraphSet.from_edge_index([[0, 1]] * 3, [0, 0]), "transpose"),
        (lambda: gg.GraphSet.from_edge_index([], [-1]), "numbered from 0"),
        (lambda: gg.GraphSet.from_edge_index([], [10**12]), "limit"),
        (lambda: gg.GraphSet.from_edge_index([], [3], num_graphs=2), "num_graphs"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()


@given(graphs=graph_lists(), data=st.data())
@settings(max_examples=25)
def test_indexing_is_that_of_a_list(graphs, data):
    converted, expected, count = gg.GraphSet(graphs), structure_of_networkx(graphs), len(graphs)
    part = data.draw(st.slices(count))
    assert structure(converted[part]) == expected[part]
    indices = data.draw(st.lists(st.integers(-count, count - 1)))
    assert structure(converted[indices]) == [expected[index] for index in indices]
    assert structure(converted[converted.num_nodes > 5]) == [e for e in expected if e[0] > 5]
    assert gg.GraphSet(list(converted)) == converted
    for key in (count, [-count - 1], [True] * (count + 1)):
        with pytest.raises(IndexError):
            converted[key]


@given(graphs=graph_lists())
@settings(max_examples=25)
def test_round_trips(graphs):
    converted = gg.GraphSet(graphs)
    assert all(map(nx.utils.graphs_equal, converted.to_networkx(), graphs))
    copy = pickle.loads(pickle.dumps(converted))
    assert copy == converted
    assert not copy.arrays[2].flags.writeable


@given(graphs=graph_lists())
@settings(max_examples=25)
def test_cleaning(graphs):
    def induced(graph, nodes):
        return nx.subgraph_view(graph, filter_node=set(nodes).__contains__)

    def largest(graph):
        parts = (induced(graph, nodes) for nodes in nx.connected_components(graph))
        return max(parts, key=lambda part: (len(part), part.size()), default=graph)

    converted = gg.GraphSet(graphs)
    assert structure(converted.largest_component()) == structure_of_networkx(map(largest, graphs))
    joined = [induced(graph, (node for node in graph if graph[node])) for graph in graphs]
    assert structure(converted.drop_isolated_nodes()) == structure_of_networkx(joined)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("form", ["networkx", "string ids", "bool"])
def test_a_signal_stops_a_long_conversion(form):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    # A conversion that ran to its end would refuse the last graph instead.
    last = -TRIANGLE if form == "bool" else nx.Graph()
    if form != "bool":
        last._adj[0] = {"no node": {}}
    graphs = [FORMS[form](nx.complete_graph(250))] * 4000 + [last]
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            gg.GraphSet(graphs)
    finally:
        signal.signal(signal.SIGALRM, previous)
