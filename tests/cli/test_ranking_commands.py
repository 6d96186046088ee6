"""``links rank`` and ``links top``, with embeddings from files."""

import csv
import json

import numpy as np
import pytest
from graphgauge import links

RANDOM = np.random.default_rng(0)
USERS, ITEMS = RANDOM.normal(size=(30, 4)), RANDOM.normal(size=(20, 4))
LIKED = np.argwhere((USERS @ ITEMS.T > 0.5) | (np.arange(30)[:, None] % 20 == np.arange(20)))


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved_split(user_ids, item_ids):
    rows = [(user_ids[user], item_ids[item]) for user, item in LIKED]
    split = links.split(links.Network.from_ids(rows, bipartite=True), negatives=None)
    split.save("split")
    users, items = (
        [list(ids).index(label) for label in labels]
        for ids, labels in zip((user_ids, item_ids), split.network.labels)
    )
    return links.rank(split, links.Embeddings(USERS[users], ITEMS[items]))


def mrr_of(result):
    assert result.exit_code == 0, result.stderr
    metrics = json.loads(result.stdout)["metrics"]
    assert list(metrics) == ["model.npz", "popularity"]
    return metrics["model.npz"]["mrr"]["value"]


RANK = "links", "rank", "split", "--embeddings", "model.npz", "--format", "json"


@pytest.mark.parametrize(
    ("ids", "stored"),
    [
        ([f"é{90 - n}" for n in range(30)], str),
        ([f"{90 - n:03}" for n in range(30)], object),
        ([90 - 3 * n for n in range(30)], int),
        ([90 - 3 * n for n in range(30)], str),
        ([90 - 3 * n for n in range(30)], float),
    ],
)
def test_rows_are_matched_by_their_ids(cli, ids, stored):
    expected, given = saved_split(ids, ids[:20]), np.array(ids, stored)
    np.savez("model.npz", sources=USERS, targets=ITEMS, source_ids=given, target_ids=given[:20])
    assert mrr_of(cli(*RANK)) == expected.mrr
    np.savez("model.npz", sources=USERS, targets=ITEMS)
    assert "add source_ids" in cli(*RANK).stderr


def test_without_ids_a_row_is_its_own_id(cli):
    expected = saved_split(range(1, 31), range(20))
    np.savez("model.npz", sources=np.vstack([USERS[:1], USERS]), targets=ITEMS)
    assert mrr_of(cli(*RANK)) == expected.mrr
    assert "By degree" in cli(*RANK[:5], "--by", "degree").stdout
    assert "Recall@5" in cli(*RANK[:3], "--heuristic", "l3", "-k", 3, "-k", 5).stdout


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"users": USERS, "items": ITEMS}, "must be named among"),
        ({"sources": USERS}, "needs sources and targets"),
        ({"sources": USERS, "targets": ITEMS, "source_ids": [0] * 30}, "has 0 twice"),
        ({"sources": USERS, "targets": ITEMS, "source_ids": [0]}, "one id for each"),
        ({"sources": USERS, "targets": ITEMS, "source_ids": np.arange(1, 31)}, "lacks 1 of"),
        ({"sources": USERS, "targets": ITEMS * np.nan}, "holds NaN"),
    ],
)
def test_a_wrong_file_is_named(cli, arrays, message):
    saved_split(range(30), range(20))
    np.savez("model.npz", **arrays)
    result = cli(*RANK)
    assert result.exit_code == 2 and "model.npz" in result.stderr and message in result.stderr


def test_two_tables_of_the_same_nodes_need_the_ids_of_both(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("from,to\n0,1\n1,2\n")
    np.savez("model.npz", sources=np.eye(3), targets=np.eye(3), source_ids=[2, 0, 1])
    result = cli("links", "top", "edges.csv", "--embeddings", "model.npz", "-o", "a.csv")
    assert result.exit_code == 2 and "give source_ids and target_ids" in result.stderr


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_the_best_links_are_in_the_nodes_own_ids(cli, tmp_path):
    (tmp_path / "edges.csv").write_text('from,to\n"a,1",b\nb,c\n"a,1",d\nd,c\nc,e\nb,d\n')
    words = "links", "top", "edges.csv", "--heuristic", "common_neighbors", "-k", 1, "-o"
    assert cli(*words, "best.csv").exit_code == 0
    assert rows_of("best.csv") == [["source", "target", "score"], ["a,1", "c", "2.0"]]
    assert "exists" in cli(*words, "best.csv").stderr
    assert "already uses" in cli(*words, "edges.csv", "--overwrite").stderr


def test_the_best_triples(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("head,relation,tail\none,next,two\none,same,three\n")
    nodes = {"sources": [[3], [1], [2]], "source_ids": ["three", "one", "two"]}
    relations = {"relations": [[0.25], [1]], "relation_ids": ["same", "next"]}
    np.savez("model.npz", **nodes, **relations, score="transe")
    result = cli("links", "top", "edges.csv", "--embeddings", "model.npz", "-k", 1, "-o", "a.csv")
    assert result.exit_code == 0, result.stderr
    assert rows_of("a.csv") == [
        ["head", "relation", "tail", "score"],
        ["two", "next", "three", "0.0"],
    ]
