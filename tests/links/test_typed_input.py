import json
import pickle

import numpy as np
import pandas as pd
import pytest
from graphgauge import InputError, links, read_graphs
from hypothesis import given
from hypothesis import strategies as st

NAMED = [("b", "likes", "a"), ("a", "likes", "b"), ("a", "knows", "b"), ("c", "knows", "c")]
numbered = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(0, 5)), min_size=1)


def rows(array):
    return list(map(tuple, np.asarray(array).tolist()))


def text(triples, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in triples)


def named(network):
    return set(rows(network.ids_of(network.edges)))


@given(numbered)
def test_a_typed_network_is_its_set_of_triples(triples):
    network = links.Network(triples, 6, relation=1)
    relations = max(relation for _, relation, _ in triples) + 1
    assert network.directed and network.num_relations == relations
    assert rows(network.edges) == sorted(set(triples)) and network.edges.dtype == np.int64
    assert network.merged_repeats == len(triples) - len(set(triples))
    every = list(np.ndindex(6, relations, 6))
    assert network.has_edges(every).tolist() == [row in triples for row in every]
    assert network.num_non_edges == len(every) - len(set(triples))
    ends = [node for head, _, tail in set(triples) for node in (head, tail)]
    assert network.degrees.tolist() == list(map(ends.count, range(6)))
    assert rows(pickle.loads(pickle.dumps(network)).edges) == rows(network.edges)


def test_an_untyped_network_has_no_relations():
    network = links.Network([(0, 1)])
    assert network.num_relations == 0 and len(network.relation_ids) == 0


def test_every_form_of_triples_gives_one_network(tmp_path):
    (tmp_path / "plain.txt").write_text(text(NAMED))
    (tmp_path / "named.csv").write_text("Tail,Head,Relation\n" + text(np.roll(NAMED, 1, 1), ","))
    (tmp_path / "rdf.csv").write_text("subject;predicate;object\n" + text(NAMED, ";"))
    frame = pd.DataFrame(NAMED, columns=["x", "kind", "y"])
    for network in (
        links.Network(NAMED, relation=1),
        links.Network(np.array(NAMED)[:, [0, 2, 1]], relation=2),
        links.Network(frame, source="x", target="y", relation="kind"),
        links.Network(frame, relation="kind"),
        links.Network(pd.DataFrame(NAMED, columns=["head", "relation", "tail"])),
        links.read_network(tmp_path / "plain.txt", relation=1),
        links.read_network(tmp_path / "named.csv"),
        links.Network(tmp_path / "rdf.csv"),
    ):
        assert repr(network) == "Network(3 nodes, 4 edges, 2 relations)"
        assert network.relation_ids.tolist() == ["knows", "likes"]
        assert named(network) == set(NAMED)
        assert rows(network.ids_of(network.numbers_of(NAMED))) == NAMED


def test_relations_are_dropped_only_on_request(tmp_path):
    path = tmp_path / "triples.csv"
    path.write_text("head,relation,tail\n" + text(NAMED, ","))
    assert named(links.read_network(path, source="head", target="tail")) == {("a", "b")}
    with pytest.raises(InputError, match="would be lost; choose the endpoints"):
        read_graphs(path)


@pytest.mark.parametrize(
    "triples",
    [
        NAMED,
        [(10, "is_a", 20), (11, "is_a", 21)],
        [(n, n % 2, 7 * n % 40) for n in range(40, 0, -1)],
    ],
)
def test_three_columns_with_no_header_are_asked_about(triples, tmp_path):
    path = tmp_path / "triples.txt"
    path.write_text(text(triples))
    for source in (path, triples):
        with pytest.raises(InputError, match="relation="):
            links.Network(source)
        assert named(links.Network(source, relation=1)) == set(triples)


def test_a_threshold_and_times_follow_the_triples(tmp_path):
    path = tmp_path / "triples.txt"
    path.write_text("a r b 1 5\na s b 0 6\nb s a 1 7\na r b 1 2\n")
    network = links.read_network(path, relation=1, weight=3, threshold=0, time=4)
    assert named(network) == {("a", "r", "b"), ("b", "s", "a")}
    assert network.times.tolist() == [2, 7]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"train": [(0, 1, 2)], "num_nodes": (3, 3)}, "no rating"),
        ({"train": [(0, 1, 2)], "directed": False}, "knowledge graph is directed"),
        ({"train": [(0, -1, 2)]}, "relation's number"),
        ({"train": [(0, 10**12, 2)]}, "relation's number"),
        ({"train": [(0, 99, 2)], "num_nodes": 10**9}, "too many"),
        ({"train": [(0, 1, 0.5)]}, "whole numbers"),
        ({"train": [("a", "b", 0.5)]}, "no weight or time"),
        ({"train": [(0, 1, 2), (0, 1)]}, "a head, a relation and a tail"),
        ({"train": [(0, 1, 2)], "test": [(0, "r", 2)]}, "same ids"),
        ({"train": [(0, 9, 2)], "test": [(0, 1, 3)], "num_nodes": 3}, r"test\[0\] has the node 3"),
        ({"train": "train.txt", "test": [(0, 1)]}, "all files"),
    ],
)
def test_bad_triples_are_named(parts, message):
    with pytest.raises(InputError, match=message):
        links.Split.from_parts(**parts)


def test_parts_keep_their_rows():
    train, test = [(0, 7, 1), (1, 0, 1)], np.array([(1, 7, 0)], np.int32)
    split = links.Split.from_parts(train=train, test=test, test_neg=[[(1, 7, 2)] * 4], num_nodes=3)
    assert (rows(split.train), rows(split.test)) == (train, [(1, 7, 0)])
    assert (split.val.shape, split.test_neg.shape) == ((0, 3), (1, 4, 3))
    assert split.test.dtype == np.int64 and split.pruned.num_relations == 8


@pytest.mark.parametrize("header", ["", "head\trelation\ttail\n"])
def test_a_folder_of_triples_is_a_split(header, tmp_path):
    parts = {"train": NAMED, "val": NAMED[:1], "test": [("d", "hates", "a")]}
    for name, triples in parts.items():
        (tmp_path / f"{name}.txt").write_text(header + text(triples))
    for split in (
        links.load_split(tmp_path),
        links.Split.from_parts(**{name: tmp_path / f"{name}.txt" for name in parts}),
        links.Split.from_parts(**parts),
    ):
        assert {name: rows(split.network.ids_of(getattr(split, name))) for name in parts} == parts


def test_numbered_triples_in_files(tmp_path):
    (tmp_path / "train.txt").write_text("5 3 1\n1 0 2\n")
    options = {"train": tmp_path / "train.txt", "read_options": {"relation": 1}}
    assert rows(links.Split.from_parts(**options, num_nodes=9).train) == [(5, 3, 1), (1, 0, 2)]
    assert rows(links.Split.from_parts(**options).train) == [(2, 1, 0), (0, 0, 1)]


@pytest.mark.parametrize("name", ["nations", "umls"])
def test_public_knowledge_graphs(name, data):
    expected = json.loads((data / "expected-more.json").read_text())["knowledge_graphs"]["sets"][
        name
    ]
    split = links.load_split(data / "knowledge-graphs" / name)
    assert [len(split.train), len(split.val), len(split.test)] == expected["triples"]
    assert split.network.num_nodes == expected["entities"]
    assert split.network.num_relations == expected["relations"]


def test_public_ratings(data):
    split = links.load_split(data / "networks" / "lastfm", bipartite=True)
    assert (len(split.train), len(split.test)) == (42135, 10533)
    assert list(map(np.count_nonzero, split.pruned.degrees)) == [1878, 4476]


def test_triples_of_ids_with_gaps():
    triples = [(10**12, 31, 5), (5, 279, 42)]
    network = links.Network.from_ids(triples, relation=1)
    assert rows(network.edges) == [(0, 1, 1), (2, 0, 0)] and named(network) == set(triples)


def test_a_frame_with_no_names_is_told_which_to_use():
    with pytest.raises(InputError, match="named source and target, or head, relation and tail"):
        links.Split.from_parts(train=pd.DataFrame(NAMED))


def test_a_folder_of_ratings_is_reminded_of_its_sides(tmp_path):
    (tmp_path / "train.txt").write_text("1 2 5\n2 1 3\n1 1 4\n")
    (tmp_path / "test.txt").write_text("2 2 5\n")
    assert "bipartite=True" in " ".join(links.audit(tmp_path).notes)
    assert "bipartite=True" in " ".join(links.load_split(tmp_path).network.notes)
    assert "bipartite=True" not in " ".join(links.audit(tmp_path, bipartite=True).notes)
