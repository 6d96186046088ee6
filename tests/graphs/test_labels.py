import enum
import pickle

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphs.helpers import graph_lists, molecule, with_random_labels
from hypothesis import given, settings

PAIR = np.array([0, 2, 0]), np.array([[0, 1, 3], [1, 0, 0], [3, 0, 0]])


def labels_of(graphs):
    return [
        ([label for _, label in graph.nodes("label")], list(graph.edges(data="label")))
        for graph in graphs.to_networkx()
    ]


def codes(*labels):
    graph = nx.Graph()
    graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(labels))
    return gg.GraphSet([graph], node_labels=True).arrays[3].tolist()


def test_named_attributes():
    graphs = gg.GraphSet([molecule()], node_labels="atom", edge_labels="bond")
    assert labels_of(graphs) == [(["C", "O", "C"], [(0, 1, 2), (0, 2, 1.5)])]
    assert set(graphs.label_names.values()) == {"C", "O", 1.5}
    assert gg.GraphSet([molecule()]).arrays[3:] == (None, None)
    assert graphs.drop_labels() == gg.GraphSet(graphs, node_labels=False, edge_labels=False)
    assert graphs.drop_labels() == gg.GraphSet([molecule()]) != graphs


def test_a_label_has_one_number_everywhere():
    element = enum.Enum("Element", "C")
    assert codes(6, np.uint8(6), 6.0, np.array(6), True, 2**63 - 1) == [6, 6, 6, 6, 1, 2**63 - 1]
    assert codes("C", np.str_("C"), element.C) == [6522670993027107587] * 3
    assert len(set(codes((1, "a"), [1.0, "a"]))) == 1
    distinct = codes(1, "1", -1, 1.5, (1,), 2**63, "")
    assert len(set(distinct)) == 7 and min(distinct) >= 0


def test_pairs_batches_and_edge_indices_agree():
    expected = [([0, 2, 0], [(0, 1, 1), (0, 2, 3)])]
    nodes, edges = np.append(PAIR[0], -1), np.pad(PAIR[1], (0, 1), constant_values=-1)
    mask, one_hot = [nodes >= 0], np.eye(4)
    forms = [
        gg.GraphSet([PAIR]),
        gg.GraphSet([[PAIR[0].tolist(), PAIR[1].tolist()]]),
        gg.GraphSet.from_adjacency([edges], mask, node_labels=[nodes], edge_labels=True),
        gg.GraphSet.from_adjacency([edges], mask, node_labels=[one_hot[nodes]], edge_labels=True),
        gg.GraphSet.from_edge_index(
            [[2, 0, 1], [0, 1, 0]],
            [0] * 3,
            node_labels=one_hot[PAIR[0]],
            edge_labels=[[3], [1], [1]],
        ),
    ]
    assert [labels_of(graphs) for graphs in forms] == [expected] * 5


def test_rows_of_several_features_are_tuples():
    graphs = gg.GraphSet.from_edge_index([], [0, 0], node_labels=[[5, 0], [5, 1]])
    assert graphs.arrays[3].tolist() == codes((5, 0), (5, 1))


@given(graphs=graph_lists())
@settings(max_examples=10)
def test_labels_survive(graphs, tmp_path_factory):
    labelled = with_random_labels(graphs)
    assert all(map(nx.utils.graphs_equal, labelled.to_networkx(), graphs))
    expected = labels_of(labelled)
    path = tmp_path_factory.mktemp("labels") / "set.graphs"
    labelled.save(path)
    assert labels_of(gg.read_graphs(path)) == expected
    assert labels_of(pickle.loads(pickle.dumps(labelled))) == expected
    assert (
        labels_of(gg.GraphSet.concat([labelled[1:], [], labelled[::-1]]))
        == expected[1:] + expected[::-1]
    )
    for graph in graphs:
        graph.remove_nodes_from(list(nx.isolates(graph)))
    assert labelled.drop_isolated_nodes() == gg.GraphSet(graphs, node_labels=True, edge_labels=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: gg.GraphSet([molecule()], node_labels="element"),
            r"node 7 of graph 0.*\['atom'\]",
        ),
        (lambda: gg.GraphSet([molecule()], edge_labels=True), r"edge \(7, 5\) of graph 0"),
        (lambda: codes(1, None), "node 1 of graph 0 has the label None"),
        (lambda: codes(float("nan")), "label nan"),
        (lambda: gg.GraphSet([PAIR[1]], node_labels="atom"), "graph 0 has no node labels"),
        (lambda: gg.GraphSet([PAIR, PAIR[1]]), "only one of graph 0 and graph 1"),
        (lambda: gg.GraphSet([(PAIR[0][:2], PAIR[1])]), "one class for each node"),
        (lambda: gg.GraphSet([(PAIR[0] - 1, PAIR[1])]), "padding"),
        (lambda: gg.GraphSet([([0, 0], [[0, 1], [2, 0]])]), "two different labels"),
        (lambda: gg.GraphSet.from_edge_index([], [0], node_labels=[[0.1, 0.9]]), "continuous"),
        (lambda: gg.GraphSet.from_edge_index([], [0], node_labels=[1, 2]), "1 labels"),
        (lambda: gg.GraphSet([], node_labels=[1]), "name of an attribute"),
    ],
)
def test_bad_labels(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()
