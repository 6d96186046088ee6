"""Long lists of networkx graphs, which are described while they are converted."""

import os
import signal
import threading
import time

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.descriptors.catalog import NAMED
from graphgauge.evaluation.overlap import can_overlap, in_turn
from graphgauge.evaluation.sources import Plan


@pytest.fixture(autouse=True)
def two_threads():
    before = gg.get_num_threads()
    gg.set_num_threads(2)
    yield
    gg.set_num_threads(before)


@pytest.fixture
def graphs():
    made = [nx.gnp_random_graph(seed % 13, 0.4, seed=seed) for seed in range(1400)]
    made[301].add_edge(0, 0)
    made[2].add_edge(0, 1, bond=1)
    nx.set_node_attributes(made[350], "C", "element")
    assert can_overlap(made)
    return made


def test_the_result_is_that_of_the_whole_set(graphs):
    everything = tuple(NAMED.values())
    plan = Plan(everything, adapts=True, certified=(), validity="tree", examples=12, seed=3)
    ours, whole = (plan.describe(each, "the set") for each in (graphs, gg.GraphSet(graphs)))
    assert list(ours.rows) == list(whole.rows)
    for descriptor, rows in whole.rows.items():
        assert ours[descriptor].width == rows.width
        assert all(map(np.array_equal, ours[descriptor].arrays, rows.arrays))
    assert (ours.dropped, ours.labels) == (whole.dropped, whole.labels)
    assert ours.dropped["self_loops"] == 1
    assert ours.examples.graphs == whole.examples.graphs
    (certified,) = whole.certificates
    assert [each for batch in ours.certificates for each in batch] == list(certified)
    assert np.array_equal(np.concatenate([b.valid for b in ours.certificates]), certified.valid)


def test_the_report_is_the_same_on_one_thread(graphs):
    sets = graphs[:1100], graphs[300:], graphs[::-1]
    overlapped = gg.evaluate(*sets, validity="planar").to_dict()
    gg.set_num_threads(1)
    assert gg.evaluate(*sets, validity="planar").to_dict() == overlapped


@pytest.mark.parametrize("labelled", [slice(None), slice(400), slice(350, None)])
def test_the_attribute_label_is_read_as_from_the_whole_set(labelled):
    graphs = [nx.path_graph(5 + number % 7) for number in range(1400)]
    for graph in graphs[labelled]:
        nx.set_node_attributes(graph, {node: "CN"[node % 2] for node in graph}, "label")
    ours, whole = (gg.evaluate(each, each) for each in (graphs, gg.GraphSet(graphs)))
    assert ours.to_dict() == whole.to_dict()


@pytest.mark.parametrize("place", [1, 1399])
def test_a_list_of_several_classes_is_read_whole(graphs, place):
    graphs[place] = np.ones((3, 3))
    ours, whole = (gg.evaluate(each, each) for each in (graphs, gg.GraphSet(graphs)))
    assert ours.to_dict() == whole.to_dict()


def test_users_functions_run_on_the_calling_thread(graphs):
    threads = set()

    def edges(graphs):
        threads.add(threading.current_thread())
        return graphs.num_edges

    class Subclass(gg.descriptors.Degree):
        def compute(self, graphs):
            return edges(graphs)

    def valid(graph):
        threads.add(threading.current_thread())
        return True

    gg.describe(graphs, descriptors=["orbit", edges])
    gg.describe(graphs, descriptors=["orbit", Subclass()])
    gg.evaluate(graphs, graphs, validity=valid)
    assert threads == {threading.current_thread()}


def test_a_faulty_graph_is_numbered_within_the_whole_list():
    directed = [nx.DiGraph([(0, 1), (1, 0)])] * 1400
    directed[555] = directed[1390] = nx.DiGraph([(0, 1)])
    with pytest.raises(gg.InputError, match=r"^the graphs: graph 555 is directed"):
        gg.describe(directed)


def test_a_set_that_is_converted_early_is_whole_and_is_refused_in_its_turn(graphs):
    plain = graphs[600:] * 3
    first, absent, second = in_turn(graphs, None, plain)
    assert absent is None and first.following is second
    assert second.convert_ahead() and second.convert_ahead()
    assert gg.GraphSet.concat(list(second)) == gg.GraphSet(plain)
    assert not second.convert_ahead()

    directed = [nx.DiGraph([(0, 1), (1, 0)])] * 1400
    directed[600] = nx.DiGraph([(0, 1)])
    slow = [nx.grid_2d_graph(8, 8)] * 1024
    with pytest.raises(gg.InputError, match=r"^the generated set: graph 600 is directed"):
        gg.evaluate(slow, directed, descriptors=["wavelet"])


def test_a_descriptor_refuses_as_it_does_for_the_whole_set(graphs):
    graphs[555] = nx.path_graph(60_000)
    messages = []
    for source in (graphs, gg.GraphSet(graphs)):
        with pytest.raises(gg.InputError, match=r"graph \d+") as refusal:
            gg.describe(source, descriptors=["wavelet"])
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]


def test_ctrl_c_also_stops_the_batch_in_the_background():
    trees, sent = [nx.balanced_tree(2, 10)] * 1024, []

    def interrupt():
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    before = set(threading.enumerate())
    timer = threading.Timer(0.4, interrupt)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        gg.describe(trees, descriptors=["wavelet"])
        timer.cancel()
    assert time.monotonic() - sent[0] < 1
    assert set(threading.enumerate()) <= before | {timer}
