"""A pickle may hold one object in many places, but a short file can't stand for endless work."""

import codecs
import pickle
import sys
import time

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge import links
from graphgauge.io import pickles
from graphs import samples
from graphs.helpers import totals
from graphs.samples import Call, written
from large_inputs import in_child, outcome

MANY = 30_000


def doubled(wrap, times=45):
    value = 0
    for _ in range(times):
        value = wrap(value, value)
    return value


def tuples():
    return doubled(lambda *both: both)


def lists():
    return doubled(lambda *both: list(both))


def labelled(label, nodes=2):
    graph = nx.path_graph(nodes)
    nx.set_node_attributes(graph, dict.fromkeys(graph, label), "label")
    return graph


def its_own_rows():
    rows = []
    rows += [rows, rows]
    return rows


def one_row_for_all():
    graph = nx.Graph()
    graph._node = row = {node: {} for node in range(MANY)}
    graph._adj = dict.fromkeys(row, row)
    return graph


def views_of_a_hub():
    star = nx.star_graph(MANY)
    view = star.subgraph([0])._adj
    return [Call(type(view), (), vars(view).copy()) for _ in range(MANY // 5)]


def calls(function, *arguments):
    return [Call(function, arguments) for _ in range(MANY)]


def arrays_of_one_text():
    rebuild, arguments, state = np.zeros(1, "u1").__reduce__()
    state = (1, (10**6,), state[2], False, "a" * 10**6)
    return [Call(rebuild, arguments, state) for _ in range(MANY)]


#: Hashing happens while the pickle is loaded, and so these are never built here.
REPEATS = {
    "tuples as a key": lambda: Call(dict, (), None, None, iter([(tuples(), 0)])),
    "tuples in a set": lambda: Call(set, ([tuples()],)),
    "one long key": lambda: Call(dict, (), None, None, iter([(tuple(range(MANY)), 0)] * MANY)),
    "copies of a list": lambda: calls(list, [0] * MANY),
    "copies of a dict": lambda: calls(dict, dict.fromkeys(range(MANY))),
    "copies of a text": lambda: calls(codecs.encode, "a" * 10**6, "latin1"),
    "arrays of one text": arrays_of_one_text,
    "lists": lists,
    "a list that is its own rows": its_own_rows,
    "a matrix of one row": lambda: [[0] * MANY] * MANY,
    "a matrix of one array": lambda: [np.zeros(10 * MANY, bool)] * (10 * MANY),
    "one matrix": lambda: [np.zeros((1000, 1000), bool)] * MANY,
    "neighbours of one list": lambda: dict(enumerate([list(range(MANY))] * MANY)),
    "a graph of one row": one_row_for_all,
    "views of a hub": views_of_a_hub,
    "lists as a label": lambda: labelled(lists()),
    "dicts as a label": lambda: labelled(doubled(lambda a, b: {0: a, 1: b})),
    "arrays as a label": lambda: labelled(doubled(lambda *both: samples.ragged(both), 30)),
    "one long label": lambda: labelled(tuple(range(MANY)), MANY),
}


def in_form(form, value):
    if form in ("a.npy", "a.npz"):
        return written(np.save if form == "a.npy" else np.savez, samples.ragged([value]))
    contents = pickle.dumps(value, 2)
    if form == "legacy.pt":
        before = b"".join(pickle.dumps(item, 2) for item in (0x1950A86A20F9469CFC6C, 1001, {}))
        return before + contents + pickle.dumps([], 2)
    return samples.archive({"a/data.pkl": contents}) if form == "a.pt" else contents


def refusal(path, contents):
    """In a process with little memory, and no more time than a few seconds."""

    def read(_):
        start = time.process_time()
        try:
            gg.read_graphs(path, node_labels=True)
        finally:
            assert time.process_time() - start < 5

    path.write_bytes(contents)
    return in_child(outcome, lambda: None, read, 400)


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")


@on_linux
@pytest.mark.parametrize("case", REPEATS)
def test_endless_repeats_are_refused(case, tmp_path):
    message = refusal(tmp_path / "a.pkl", pickle.dumps(REPEATS[case]()))
    assert "repeats its own objects" in message or "contain themselves" in message


@on_linux
@pytest.mark.parametrize("form", ["a.npy", "a.npz", "a.pt", "legacy.pt"])
@pytest.mark.parametrize("case", ["tuples in a set", "lists"])
def test_every_file_with_a_pickle_is_checked(case, form, tmp_path):
    assert "repeats its own objects" in refusal(tmp_path / form, in_form(form, REPEATS[case]()))


@on_linux
def test_a_list_counts_even_if_it_is_filled_after_it_was_passed_on(tmp_path):
    arguments = b"]q\x00\x85q\x010h\x00(" + b"N" * MANY + b"e0"
    copies = b"cbuiltins\nlist\nq\x02(" + b"h\x02h\x01R" * MANY + b"l."
    assert "repeats its own objects" in refusal(
        tmp_path / "a.pkl", b"\x80\x02" + arguments + copies
    )


def test_the_pickles_of_one_file_share_their_limit(tmp_path):
    one = pickle.dumps([[0] * 10_000] * 10_000)
    assert len(pickles.load_pickle(one)) == 10_000
    with pytest.raises(gg.InputError, match="repeats its own objects"):
        pickles.load_pickle(one * 3)


def test_a_message_shows_little_of_a_label():
    label = doubled(lambda a, b: {0: a, 1: b}, 20)
    with pytest.raises(gg.InputError, match=r"has the label .{0,2000}; use strings"):
        gg.GraphSet([labelled(label)], node_labels=True)


def test_real_pickles_share_objects_freely(tmp_path):
    def read(value, reader=gg.read_graphs):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(value))
        return reader(tmp_path / "a.pkl")

    grid = nx.grid_2d_graph(30, 30)
    assert totals(read([grid] * 1000)) == (1000, 900_000, 1_740_000)
    assert read([[0] * 1000] * 1000, links.read_network).num_nodes == 1000

    # Each view holds the whole graph, and a graph may hold its views, itself and large arrays.
    whole = nx.path_graph(20_000)
    views = [whole.subgraph(range(first, first + 5)) for first in range(0, 20_000, 5)]
    whole.graph.update(parts=views, features=np.zeros(10**6), edges=whole.edges)
    assert totals(read(views)) == (4000, 20_000, 16_000)
    nx.set_node_attributes(grid, dict.fromkeys(grid, grid), "owner")
    assert totals(read(grid)) == (1, 900, 1740)
