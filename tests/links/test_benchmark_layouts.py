"""The arrays of OGB and HeaRT."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from graphgauge import InputError, links
from link_cases import ARRAYS, random_network
from numpy.testing import assert_array_equal

NAMES = {"train": "train", "valid": "val", "test": "test"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(kind="undirected", **options):
    return links.split(random_network(kind, 40, 0.2), train_ratio=0, **options)


def like_collab(split):
    parts = {theirs: {"edge": getattr(split, ours)} for theirs, ours in NAMES.items()}
    parts["valid"]["edge_neg"], parts["test"]["edge_neg"] = split.val_neg, split.test_neg
    return parts


def like_citation(split):
    parts = {}
    for theirs, ours in NAMES.items():
        parts[theirs] = dict(zip(["source_node", "target_node"], getattr(split, ours).T))
        if ours != "train":
            parts[theirs]["target_node_neg"] = getattr(split, f"{ours}_neg")[..., 1].copy()
    return parts


def saved(parts):
    Path("ogb").mkdir()
    for name, part in parts.items():
        Path("ogb", f"{name}.pt").write_bytes(pickle.dumps(part))
    return "ogb"


def mrr(cli, *arguments):
    result = cli("links", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return next(iter(json.loads(result.stdout)["metrics"].values()))["mrr"]


@pytest.mark.parametrize("each", [None, 2, 5])
def test_ogb_splits_are_read_whole(each):
    split = made("directed", negatives="corrupt", ratio=each, replace="target") if each else made()
    parts = like_citation(split) if each else like_collab(split)
    loaded = links.load_split(saved(parts))
    assert loaded.network.kind == split.network.kind
    for name in ARRAYS:
        assert_array_equal(getattr(loaded, name), getattr(split, name))
    assert links.audit(parts).to_dict() == links.audit(split).to_dict()


def test_a_false_negative_and_a_loop_among_ogb_targets():
    split = made("directed", negatives="corrupt", ratio=4, replace="target")
    parts, (source, target) = like_citation(split), split.test[0]
    parts["test"]["target_node_neg"][0, :2] = source, target
    assert links.audit(parts).false_negatives == 2
    negatives = links.score(split.pruned, split.test_neg, "l3")
    positives = links.score(split.pruned, split.test, "l3")
    negatives[0, :2] = 0, positives[0]
    assert (
        links.baselines(parts, "l3").metrics["l3"].mrr == links.evaluate(positives, negatives).mrr
    )


def test_ogb_triples_have_negatives_at_both_ends():
    part = {"head": [0, 1], "relation": [0, 1], "tail": [1, 2]}
    test = {"head": [2], "relation": [1], "tail": [3], "head_neg": [[0]], "tail_neg": [[4]]}
    parts = {"train": part, "valid": {"head": [3], "relation": [0], "tail": [0]}, "test": test}
    assert links.load_split(saved(parts)).test_neg.tolist() == [[[0, 1, 3], [2, 1, 4]]]
    with pytest.raises(InputError, match="offset for each type"):
        links.audit({**parts, "train": {**part, "head_type": ["drug", "protein"]}})


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (None, "train, valid and test"),
        ({"edges": [[0, 1]]}, "test needs edge"),
        ({"edge": [[0, 1.5]]}, "whole numbers"),
        ({"source_node": [0], "target_node": [1, 2]}, r"shape \(1,\)"),
        ({"source_node": [0], "target_node": [1], "target_node_neg": [2, 3]}, r"shape \(1, k\)"),
    ],
)
def test_bad_dictionaries_are_named(test, message):
    with pytest.raises(InputError, match=message):
        links.audit({**like_collab(made()), "test": test})


@pytest.mark.parametrize("layout", ["text", "ogb"])
def test_heart_negatives_replace_the_shared_ones_in_every_command(cli, layout):
    shared, hard = made(), made(negatives="hard", ratio=6)
    folder = saved(like_collab(shared)) if layout == "ogb" else "."
    for theirs, ours in NAMES.items():
        np.savetxt(f"{theirs}_pos.txt", getattr(shared, ours), "%d", "\t")
        if ours != "train":
            np.savetxt(f"{theirs}_neg.txt", getattr(shared, f"{ours}_neg"), "%d", "\t")
            np.save(f"heart_{theirs}_samples.npy", getattr(hard, f"{ours}_neg"))
    named = ["--val-neg", "heart_valid_samples.npy", "--test-neg", "heart_test_samples.npy"]
    sides = [links.score(hard.pruned, pairs, "katz") for pairs in (hard.test, hard.test_neg)]
    expected = pytest.approx(links.evaluate(*sides).mrr)
    assert mrr(cli, "baselines", folder, "--heuristic", "katz", *named) == expected

    split = ["--split", folder, *named]
    assert cli("links", "pairs", folder, *named, "-o", "p.csv").exit_code == 0
    assert (
        cli("links", "score", "p.csv", *split, "--heuristic", "katz", "-o", "s.csv").exit_code == 0
    )
    assert mrr(cli, "evaluate", "s.csv", *split) == expected

    np.savez("model.npz", y_pred_pos=sides[0], y_pred_neg=sides[1])
    assert (
        mrr(cli, "evaluate", "model.npz", *split) == mrr(cli, "evaluate", "model.npz") == expected
    )


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({"pos": [1], "neg": [0]}, {}, "needs the arrays y_pred_pos"),
        ({"y_pred_pos": [1], "y_pred_neg": [np.nan]}, {}, "is NaN"),
        ({"y_pred_pos": [1], "y_pred_neg": [0]}, {"label": "y"}, "takes no columns"),
        ({"y_pred_pos": [1], "y_pred_neg": [0]}, {"split": made()}, "split's test and test_neg"),
    ],
)
def test_bad_score_arrays_are_named(arrays, options, message):
    np.savez("model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        links.read_scores("model.npz", **options)
