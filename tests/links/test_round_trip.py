"""A split's pairs go to a model as one file, and its scores come back in any order."""

import csv
import dataclasses
import json
import random
import zlib
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from link_cases import KINDS, random_network

ODD_IDS = ["#1", "a,b", 'say "x"', " padded", "007", "7", "=1+1", "é", "NA", "a b"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def split():
    graph = nx.relabel_nodes(nx.powerlaw_cluster_graph(80, 4, 0.7, seed=0), "n{}".format)
    made = links.split(links.Network(graph), 0.2, 0.1, seed=3)
    made.save("split")
    return made


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def write(header, rows, path="scores.csv"):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([header, *rows])
    return path


def model(source, target, seed=0):
    return zlib.crc32(repr((sorted(map(str, (source, target))), seed)).encode()) / 2**32


def ids(split, *names):
    pairs = np.concatenate([getattr(split, name).reshape(-1, 2) for name in names])
    return split.network.ids_of(pairs).tolist()


def scored(split, *names):
    return [[*pair, model(*pair)] for pair in ids(split, *names)]


def report(cli, *words):
    result = cli("links", "evaluate", *words, "--format", "json")
    assert result.exit_code == 0, result.stderr
    found = json.loads(result.stdout)
    for run in found.get("runs", [found]):
        assert run["notes"].pop(0).startswith("Read text separated by commas")
    return found


def refusal(cli, *words):
    result = cli("links", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize("labels", ["none", "gaps", "text"])
@pytest.mark.parametrize("negatives", ["uniform", "corrupt"])
@pytest.mark.parametrize("kind", KINDS)
def test_scores_come_back_in_the_order_of_the_split(kind, negatives, labels):
    network = random_network(kind, 30, 0.2)
    if labels != "none":
        names = np.array(ODD_IDS + list("abcdefghijklmnopqrst"), object)
        named = (names if labels == "text" else 7 * np.arange(30) - 20)[network.edges]
        network = links.Network.from_ids(
            named, directed=kind == "directed", bipartite=kind == "bipartite"
        )
    split = links.split(network, 0.2, 0.1, negatives=negatives, ratio=3, train_ratio=0)
    # One pair in several places, and in both parts.
    split.test_neg[1] = split.val_neg[0] = split.test_neg[0]
    count = links.write_pairs(split, "pairs.csv")
    header, *rows = read("pairs.csv")
    assert header == ["source", "target"] and count == len(rows) == len(set(map(tuple, rows)))
    random.Random(0).shuffle(rows)
    if kind == "undirected":
        rows[::2] = [row[::-1] for row in rows[::2]]
    write(["gcn", "target", "source"], [[model(*row), *row[::-1]] for row in rows])
    for part in ("val", "test"):
        found = links.read_scores("scores.csv", split=split, part=part)["gcn"]
        for scores, name in zip(found, (part, f"{part}_neg")):
            assert scores.shape == getattr(split, name).shape[:-1]
            assert scores.ravel().tolist() == [model(*pair) for pair in ids(split, name)]


def test_the_file_of_pairs_does_not_depend_on_which_are_edges(split):
    swapped = dataclasses.replace(
        split,
        test=split.val_neg[::-1, ::-1],
        val_neg=split.test,
        val=split.test_neg,
        test_neg=split.val,
    )
    links.write_pairs(split, "one.csv")
    links.write_pairs(swapped, "other.csv")
    assert Path("one.csv").read_bytes() == Path("other.csv").read_bytes()


@pytest.mark.parametrize(
    "options", [[], ["--folds", 3, "--val", 20], ["--negatives", "hard", "--ratio", 4]]
)
def test_the_round_trip_from_the_shell_gives_the_baselines(cli, split, options):
    write(["source", "target"], ids(split, "train", "val", "test"), "edges.csv")
    assert cli("links", "split", "edges.csv", "-o", "out", *options).exit_code == 0
    assert cli("links", "pairs", "out", "-o", "pairs.csv").exit_code == 0
    assert cli("links", "score", "pairs.csv", "--split", "out", "-o", "scores.csv").exit_code == 0
    header, *rows = Path("scores.csv").read_text().splitlines(keepends=True)
    random.Random(0).shuffle(rows)
    Path("scores.csv").write_text("".join([header, *rows]))
    expected = links.baselines("out", exact=False).to_dict()
    assert report(cli, "scores.csv", "--split", "out") == expected


def test_no_file_is_replaced_unasked(cli, split):
    Path("pairs.csv").write_text("mine")
    assert "--overwrite" in refusal(cli, "pairs", "split", "-o", "pairs.csv")
    assert Path("pairs.csv").read_text() == "mine"
    assert cli("links", "pairs", "split", "-o", "pairs.csv", "--overwrite").exit_code == 0
    for output in ("pairs.csv", "split/test.csv"):
        words = "score", "pairs.csv", "--split", "split", "-o", output, "--overwrite"
        assert "already uses" in refusal(cli, *words)
    with pytest.raises(InputError, match="every pair would be an edge"):
        links.write_pairs(links.split(split.network, negatives=None), "bare.csv")


def assert_training_edges_are_refused(cli, split):
    positives = [[*pair, 1, 0.9] for pair in ids(split, "train")[: len(split.test)]]
    negatives = [[*pair, 0, 0.1] for pair in ids(split, "test_neg")]
    write(["source", "target", "label", "gcn"], positives + negatives)
    message = refusal(cli, "evaluate", "scores.csv", "--split", "split")
    assert f"{len(split.test)} of those are training edges" in message


def test_training_edges_as_positives_are_refused(cli, split):
    assert_training_edges_are_refused(cli, split)


def test_coras_training_edges_as_positives_are_refused(cli, data):
    cli("links", "split", data / "networks" / "cora.cites", "-o", "split")
    assert_training_edges_are_refused(cli, links.load_split("split"))


def test_missing_foreign_and_contradictory_rows_are_refused(split):
    rows = scored(split, "test", "test_neg")
    cases = {
        "no score for 1 of the split's test pairs": rows[1:],
        "no score for .* of the split's val pairs": rows + scored(split, "val"),
        "1 of its pairs.* are not among": rows + scored(split, "train_neg")[:1],
        "'nobody' is not among the split's nodes": [*rows, ["n1", "nobody", 0.5]],
        r"such as \('n1', 'n1'\)": [*rows, ["n1", "n1", 0.5]],
        "has both .* in the column 'gcn'": [*rows, [*rows[0][1::-1], 7.5]],
    }
    for message, changed in cases.items():
        with pytest.raises(InputError, match=message):
            links.read_scores(write(["source", "target", "gcn"], changed), split=split)
    write(["source", "target", "gcn", "label"], [[*row, 1] for row in rows])
    with pytest.raises(InputError, match="of its labels"):
        links.read_scores("scores.csv", split=split)


def test_other_layouts_give_the_same_scores():
    split = links.split(random_network("undirected", 30, 0.2))
    rows, count = scored(split, "test", "test_neg"), len(split.test)
    layouts = [
        (["source", "target", "gcn"], [[float(a), float(b), s] for a, b, s in rows], {}),
        (["u", "v", "gcn", "exists"], [[*r, int(i < count)] for i, r in enumerate(rows)], {}),
        (["x1", "x2", "gcn"], rows, {"source": "x1", "target": "x2"}),
        (["source", "target", "gcn"], [*rows, [*rows[0][:2], rows[0][2] * (1 - 1e-7)]], {}),
        (rows[0], rows[1:], {}),
    ]
    for header, body, options in layouts:
        (sides,) = links.read_scores(write(header, body), split=split, **options).values()
        assert np.concatenate(sides).tolist() == [row[2] for row in rows]


def test_validation_pairs_choose_the_threshold_or_are_judged_alone(cli, split):
    header = ["source", "target", "gcn"]
    alone = report(cli, write(header, scored(split, "val", "val_neg")), "--split", "split")
    assert alone["split"]["part"] == "val" and "at_threshold" not in alone["metrics"]["gcn"]
    names = "val", "val_neg", "test", "test_neg"
    both = report(cli, write(header, scored(split, *names)), "--split", "split")
    sides = [[row[2] for row in scored(split, name)] for name in names]
    expected = links.compare({"gcn": sides[2:]}, split, validation={"gcn": sides[:2]})
    assert both == expected.to_dict() and "at_threshold" in both["metrics"]["gcn"]
    marked = [
        [*row, name.removesuffix("_neg"), int("neg" not in name)]
        for name in ("train", *names)
        for row in scored(split, name)
    ]
    write([*header, "split", "label"], marked)
    assert report(cli, "scores.csv", "--split", "split") == both
    assert (
        report(cli, "scores.csv")["metrics"]["gcn"]["at_threshold"]
        == both["metrics"]["gcn"]["at_threshold"]
    )


def assert_a_seed_column_gives_runs(cli, split):
    rows = [
        [*pair, seed, label, label + model(*pair, seed) * 1.1, model(*pair, -seed - 1)]
        for name, label in (("test", 1), ("test_neg", 0))
        for pair in ids(split, name)
        for seed in (1, 0, 10)
    ]
    write(["source", "target", "seed", "label", "gcn", "mlp"], rows)
    found = links.read_scores("scores.csv")
    assert list(found) == ["gcn", "mlp"] and len(found["gcn"]) == 3
    assert found["mlp"][2][0].tolist() == [model(*pair, -11) for pair in ids(split, "test")]
    for words in ([], ["--split", "split"]):
        result = report(cli, "scores.csv", *words)
        assert result["means"] == links.compare(found).to_dict()["means"]
        assert result["verdict"].startswith("gcn is better than mlp")


def test_a_seed_column_gives_runs(cli, split):
    assert_a_seed_column_gives_runs(cli, split)


def test_a_seed_column_gives_runs_on_cora(cli, data):
    cli("links", "split", data / "networks" / "cora.cites", "-o", "split")
    assert_a_seed_column_gives_runs(cli, links.load_split("split"))


def test_runs_find_their_splits_by_their_pairs(split):
    folds = links.folds(split.network, 3)
    rows = [
        [*row, name] for name, fold in zip("cab", folds) for row in scored(fold, "test", "test_neg")
    ]
    header = ["source", "target", "gcn", "fold"]
    found = links.read_scores(write(header, rows), split=folds)["gcn"]
    assert [run[0].tolist() for run in found] == [[r[2] for r in scored(f, "test")] for f in folds]
    with pytest.raises(InputError, match="for fold b, it has no score for 1 "):
        links.read_scores(write(header, rows[:-1]), split=folds)
    with pytest.raises(InputError, match="there are 3 splits, but it has 2 runs"):
        links.read_scores(write(header, [row for row in rows if row[3] != "a"]), split=folds)


def test_several_files_are_tested_only_if_their_pairs_are_known_to_match(cli, split):
    rows = [
        [*row, int(i < len(split.test))] for i, row in enumerate(scored(split, "test", "test_neg"))
    ]
    write(["source", "target", "score", "label"], rows, "a.csv")
    write(["source", "target", "score", "label"], rows[::-1], "b.csv")
    write(
        ["source", "target", "gcn", "label", "seed"],
        [[*r, s] for s in (0, 1) for r in rows],
        "c.csv",
    )
    assert "pairs" not in report(cli, "a.csv", "b.csv")
    (pair,) = report(cli, "a.csv", "b.csv", "--split", "split")["pairs"]
    assert (pair["first"], pair["second"], pair["pvalue"]) == ("a.csv: score", "b.csv: score", 1)
    assert list(report(cli, "b.csv", "c.csv", "--split", "split")["means"]) == ["score", "gcn"]
    assert "--split" in refusal(cli, "evaluate", "b.csv", "c.csv")


def long_rows(split, seeds=(0,)):
    edges = {tuple(pair) for pair in ids(split, "test")}
    rows = [
        [*pair, int(tuple(pair) in edges), name, seed, model(*pair, (name, seed))]
        for name in ("gcn", "sage")
        for seed in seeds
        for pair in ids(split, "test", "test_neg")
    ]
    random.Random(0).shuffle(rows)
    return rows


LONG = ["source", "target", "label", "model", "seed", "score"]


@pytest.mark.parametrize("options", [{}, {"run": "model"}])
def test_a_long_table_keeps_its_models_apart(split, options):
    found = links.read_scores(write(LONG, long_rows(split, (0, 1))), split=split, **options)
    assert sorted(found) == ["gcn", "sage"]
    for name, runs in found.items():
        assert [[side.tolist() for side in run] for run in runs] == [
            [[model(*p, (name, seed)) for p in ids(split, part)] for part in ("test", "test_neg")]
            for seed in (0, 1)
        ]


def test_a_long_table_pairs_its_models_without_a_split(split):
    found = links.read_scores(write(LONG, long_rows(split)))
    paired = zip(found["gcn"][0][0], found["sage"][0][0])
    expected = [(model(*p, ("gcn", 0)), model(*p, ("sage", 0))) for p in ids(split, "test")]
    assert sorted(paired) == sorted(expected)


def test_a_long_table_needs_ids_and_the_same_pairs(split):
    with pytest.raises(InputError, match="scores for different pairs"):
        links.read_scores(write(LONG, long_rows(split)[1:]))
    with pytest.raises(InputError, match="one method after another"):
        links.read_scores(write(LONG[2:], [row[2:] for row in long_rows(split)]))


def test_a_column_of_numbers_named_model_holds_scores(split):
    rows = [[*pair, model(*pair)] for pair in ids(split, "test", "test_neg")]
    path = write(["source", "target", "model"], rows)
    assert list(links.read_scores(path, split=split)) == ["model"]


def test_stacked_scores_are_not_pooled(split):
    header = ["approach" if name == "model" else name for name in LONG]
    with pytest.raises(InputError, match="scores every pair more than once"):
        links.read_scores(write(header, long_rows(split)))
    again = [["a", "b", 1, 0.9], ["a", "b", 1, 0.7], ["a", "c", 0, 0.1]]
    found = links.read_scores(write(["source", "target", "label", "score"], again))
    assert found["score"][0].tolist() == [0.9, 0.7]
