import dataclasses
import json
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given, reject
from hypothesis import strategies as st
from link_cases import ARRAYS, KINDS, PARTS, large_network, listed, networks, non_edges
from link_cases import random_network as random_of
from scipy.stats import chisquare
from sklearn.metrics import roc_auc_score

HUBS = links.Network(nx.powerlaw_cluster_graph(600, 4, 0.3, seed=0))


def ends(split, pairs):
    """With a bipartite network's targets told from its sources."""
    sign = -1 if split.network.bipartite else 1
    return [(source + 1, sign * (target + 1)) for source, target in listed(pairs)]


def nodes(split, name):
    return {node for pair in ends(split, getattr(split, name)) for node in pair}


def new_ends(split, pairs):
    known = nodes(split, "train")
    return [sum(node not in known for node in pair) for pair in ends(split, pairs)]


def groups(split, pairs):
    first = {node: n for n in (2, 1, 0) for node in nodes(split, PARTS[n])}
    order = sorted if split.network.kind == "undirected" else list
    return [tuple(order(first.get(node, -1) for node in pair)) for pair in ends(split, pairs)]


@given(networks(), st.sampled_from([0, 0.15]), st.sampled_from([1, 3]), st.integers(0, 99))
def test_negatives_match_their_edges_as_far_as_they_exist(network, val, ratio, seed):
    try:
        split = links.split(network, 0.25, val, seed=seed, by_node=True, ratio=ratio)
    except InputError as cause:
        assert "edges for training" in str(cause)
        reject()
    edges = np.concatenate([getattr(split, part) for part in PARTS])
    assert sorted(listed(edges)) == listed(network.edges)
    assert split.test_new_ends.tolist() == new_ends(split, split.test)
    assert split.val_new_ends.tolist() == new_ends(split, split.val)
    assert 0 not in new_ends(split, np.concatenate([split.val, split.test]))
    free = non_edges(network)
    room, is_short = Counter(groups(split, sorted(free))), False
    for part in PARTS:
        negatives = getattr(split, f"{part}_neg")
        wanted = Counter(groups(split, getattr(split, part)) * ratio)
        assert Counter(groups(split, negatives)) == wanted & room
        assert len(set(listed(negatives)) & free) == len(negatives)
        is_short |= bool(wanted - room)
    assert ("Too few non-edges" in split.render()) == is_short
    assert links.audit(split).ok


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("strategy", ["uniform", "degree", "corrupt"])
def test_each_negative_is_in_the_row_of_its_edge(strategy, kind):
    network = random_of(kind, 90, 0.06)
    split = links.split(network, 0.2, 0.2, negatives=strategy, by_node=True, ratio=3)
    for part in PARTS[1:]:
        edges, negatives = getattr(split, part), getattr(split, f"{part}_neg")
        assert groups(split, negatives) == groups(split, np.repeat(edges, 3, axis=0))
        assert set(listed(negatives)) <= non_edges(network)
        if strategy == "corrupt":
            assert all(set(e) & set(n) for e, own in zip(edges, negatives) for n in own)
    assert nodes(split, "train_neg") <= nodes(split, "train") and len(split.train_neg)
    assert links.audit(split).ok


def test_corruptions_are_as_many_as_every_edge_can_have():
    options = {"negatives": "corrupt", "by_node": True}
    split = links.split(HUBS, 0.05, 0, **options)
    most = split.settings["ratio"]
    assert split.test_neg.shape == (len(split.test), most, 2)
    with pytest.raises(InputError, match=f"only {most} corruptions"):
        links.split(HUBS, 0.05, 0, ratio=most + 1, **options)


@pytest.mark.parametrize(
    ("side", "counts"), [(True, [4, 2]), ("source", [4, 0]), ("target", [0, 2])]
)
def test_a_share_of_one_side_or_of_each(side, counts):
    network = links.Network(list(np.ndindex(20, 10)), (25, 10))
    split = links.split(network, 0.2, 0, negatives=None, by_node=side)
    assert [20 - len(set(split.train[:, 0])), 10 - len(set(split.train[:, 1]))] == counts


def test_each_node_is_held_out_equally_often():
    star = links.Network(nx.wheel_graph(9))
    splits = (links.split(star, 1, 0, False, None, seed, by_node=True) for seed in range(300))
    held = Counter(int(np.argmin(split.pruned.degrees)) for split in splits)
    assert len(held) == 9 and chisquare(list(held.values())).pvalue > 0.001


def test_nodes_that_leave_test_no_negative_are_drawn_again():
    wheel = links.Network(nx.wheel_graph(9))
    for seed in range(40):
        split = links.split(wheel, 1, 0, seed=seed, by_node=True)
        assert (len(split.test), len(split.test_neg), split.seed) == (3, 3, seed)


def test_named_baselines_face_only_the_matched_negatives():
    split = links.split(HUBS, 0.2, by_node=True)
    result = links.baselines(split, ["known_degree", "jaccard"])
    assert [each.roc_auc for each in result.metrics.values()] == [split.degree_auc, 0.5]
    assert "non-edges" not in result.render()


def test_threads_change_nothing(at_each_thread_count):
    network = large_network()
    first, *others = at_each_thread_count(lambda: links.split(network, by_node=True))
    assert all(np.array_equal(getattr(first, n), getattr(o, n)) for o in others for n in ARRAYS)


def test_the_known_end_gives_edges_away_unless_negatives_follow_degree():
    split = links.split(HUBS, 0.2, 0, by_node=True)
    degrees = Counter(split.train.ravel().tolist())
    scores = [degrees[a] + degrees[b] for a, b in listed([split.test, split.test_neg])]
    auc = roc_auc_score(np.repeat([1, 0], len(split.test)), scores)
    assert split.degree_auc == pytest.approx(auc) and auc > 0.55
    assert links.baselines(split).metrics["known_degree"].roc_auc == pytest.approx(auc)
    assert abs(links.split(HUBS, 0.2, 0, False, "degree", by_node=True).degree_auc - 0.5) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by_node": "source"}, "only a bipartite network"),
        ({"by_node": "users"}, "source"),
        ({"test": 0.0001}, "0 for test"),
        ({"test": 700}, "leave 0 edges for training"),
        ({"negatives": "hard"}, "new node lacks"),
        ({"negatives": "corrupt", "replace": "target"}, "either end"),
        ({"keep_connected": True}, "no other way"),
    ],
)
def test_impossible_requests_say_what_is_possible(options, message):
    with pytest.raises(InputError, match=message):
        links.split(HUBS, **{"by_node": True, **options})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["train", "train_neg"])
def test_an_audit_finds_a_held_out_node_in_training(name, kind, tmp_path, cli):
    split = links.split(random_of(kind, 60, 0.1), 0.2, by_node=True)
    split.save(tmp_path)
    loaded = links.load_split(tmp_path)
    assert loaded.test_new_ends.tolist() == split.test_new_ends.tolist()
    assert loaded.settings == split.settings and links.audit(loaded).ok
    taken = {pair for name in ARRAYS for pair in listed(getattr(split, name))}
    unused = sorted(non_edges(split.network) - taken)
    source, target = unused[groups(split, unused).index((0, 2))]
    with open(tmp_path / f"{name}.csv", "a") as file:
        file.write(f"{source},{target}\n")
    report = links.audit(tmp_path)
    assert (report.ok, report.leaked_nodes, report.leaked_edges) == (False, 1, 0)
    assert cli("links", "audit", tmp_path).exit_code == 1


def test_an_audit_of_a_split_that_is_said_to_be_by_node():
    train = [("a", "b"), ("b", "c")]
    assert links.audit(train=train, test=[("a", "x")], by_node=True).ok
    assert links.audit(train=train, test=[("a", "x"), ("a", "c")]).ok
    assert not links.audit(train=train, test=[("a", "x"), ("a", "c")], by_node=True).ok


@pytest.mark.parametrize("strategy", ["uniform", "corrupt"])
@pytest.mark.parametrize("is_foreign", [False, True])
def test_each_class_is_judged_against_its_own_negatives(is_foreign, strategy):
    split = links.split(HUBS, 0.2, negatives=strategy, ratio=2, by_node=True)
    if is_foreign:
        split = links.Split.from_parts(**{name: getattr(split, name) for name in ARRAYS})
    random = np.random.default_rng(0)
    positives = random.normal(size=len(split.test)) + 3 - split.test_new_ends
    negatives = random.normal(size=split.test_neg.shape[:-1])
    result = links.compare({"model": (positives, negatives)}, split)
    for count, key in ((1, "one_new_node"), (2, "two_new_nodes")):
        edges = positives[split.test_new_ends == count]
        others = negatives.ravel()[np.equal(new_ends(split, split.test_neg), count)]
        auc = roc_auc_score([1] * len(edges) + [0] * len(others), [*edges, *others])
        assert result.by_new_nodes[count]["model"].roc_auc == pytest.approx(auc)
        assert result.to_dict()[key]["model"]["roc_auc"] == pytest.approx(auc)
        assert pytest.approx(auc) in [v for n, v in result.to_flat_dict().items() if key in n]
    assert result.non_edges is None


def test_a_cut_too_large_for_a_class_is_left_out_of_it():
    result = links.baselines(links.split(HUBS, by_node=True), k=200)
    whole, one, two = result.tables()[:3]
    assert "Hits@200" in set(whole.columns) & set(one.columns) - set(two.columns)
    assert "Two new nodes AUC" in result.render("csv") and json.dumps(result.to_dict())


def test_classes_are_averaged_over_seeds():
    splits = [links.split(HUBS, 0.05, seed=seed, by_node=True) for seed in range(6)]
    result = links.baselines(splits)
    aucs = [run.by_new_nodes[1]["known_degree"].roc_auc for run in result.runs]
    mean = result.to_dict()["one_new_node_means"]["known_degree"]["roc_auc"]["mean"]
    assert mean == pytest.approx(np.mean(aucs)) and "Two new nodes" in result.render()
    with pytest.raises(InputError, match="differ in by_node"):
        links.baselines([splits[0], dataclasses.replace(splits[1], settings={})])


def run_commands(cli, path, folder, *options):
    assert cli("links", "split", path, "-o", folder, "--by-node", *options).exit_code == 0
    assert cli("links", "audit", folder).exit_code == 0
    result = cli("links", "baselines", folder)
    assert result.exit_code == 0 and "One new node" in result.stdout


def test_the_commands_report_the_classes_apart(cli, tmp_path):
    np.savetxt(tmp_path / "edges.txt", HUBS.edges, "%d")
    split, pairs, scores = tmp_path / "split", tmp_path / "pairs.csv", tmp_path / "scores.csv"
    run_commands(cli, tmp_path / "edges.txt", split)
    cli("links", "pairs", split, "-o", pairs)
    cli("links", "score", pairs, "--split", split, "-o", scores)
    assert scores.read_text().splitlines()[0].endswith(",known_degree")
    assert "Two new nodes" in cli("links", "evaluate", scores, "--split", split).stdout
    run_commands(cli, tmp_path / "edges.txt", tmp_path / "items", "--bipartite", "--side", "target")
    assert links.load_split(tmp_path / "items").settings["by_node"] == "target"


@pytest.mark.parametrize("name", ["string_interactions.tsv", "cora.cites", "ind.cora.graph"])
def test_public_networks_by_node(name, data, cli, tmp_path):
    for seed in range(8):
        run_commands(cli, data / "networks" / name, tmp_path / str(seed), "--seed", seed)
