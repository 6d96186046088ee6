"""Negatives are as hard as they claim to be, on generated networks and on real ones."""

import json

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from link_cases import KINDS, PARTS, large_network, listed, random_network
from scipy.io import loadmat


@pytest.fixture(scope="module")
def clustered():
    return links.Network(nx.powerlaw_cluster_graph(2500, 2, 0.5, seed=0))


@pytest.fixture
def cora(data):
    return links.read_network(data / "networks" / "cora.cites")


def metrics(split, part="test", heuristic="adamic_adar"):
    sides = getattr(split, part), getattr(split, f"{part}_neg")
    return links.evaluate(*(links.score(split.pruned, pairs, heuristic) for pairs in sides))


def mean_mrrs(network):
    splits = [links.split(network, 0.1, 0.1, False, "hard", seed, ratio=500) for seed in range(4)]
    return [np.mean([metrics(split, part).mrr for split in splits]) for part in ("val", "test")]


def test_hard_negatives_on_cora(cora):
    assert mean_mrrs(cora) == pytest.approx([0.115, 0.115], abs=0.015)


def test_validation_and_test_are_equally_hard(clustered):
    val, test = mean_mrrs(clustered)
    assert val == pytest.approx(test, abs=0.015)


def test_a_positive_is_as_hard_alone_as_among_others(clustered):
    split = links.split(clustered, 0.1, 0.1, negatives="hard", ratio=20)
    sampler = links.NegativeSampler(split.pruned, "hard", exclude=clustered)
    for part in ("val", "test"):
        for positive, row in list(zip(getattr(split, part), getattr(split, f"{part}_neg")))[:40]:
            alone = sampler(20, positives=[positive])[0]
            scores = (links.score(split.pruned, r, "resource_allocation") for r in (row, alone))
            assert sorted(next(scores)) == sorted(next(scores))


@pytest.mark.parametrize("strategy", ["corrupt", "hard"])
def test_the_default_is_a_usable_benchmark(clustered, strategy):
    split = links.split(clustered, negatives=strategy)
    assert split.test_neg.shape[1] == split.val_neg.shape[1] == split.settings["ratio"] == 500
    assert metrics(split).roc_auc > 0.5 and 0.02 < metrics(split).mrr < 0.6
    report = links.audit(split)
    assert report.ok and report.repeated_pairs == 0
    assert set(listed(split.val_neg[:50])) & set(listed(split.test_neg))


def test_the_default_hard_benchmark_on_cora(cora):
    split = links.split(cora, negatives="hard")
    assert split.test_neg.shape[1] == 500 and metrics(split).roc_auc > 0.6


@pytest.mark.parametrize("replace", ["either", "source", "target"])
@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.les_miserables_graph()])
def test_the_default_fits_a_small_network_at_every_seed(graph, replace):
    splits = [links.split(graph, negatives="hard", seed=s, replace=replace) for s in range(8)]
    (each,) = {split.test_neg.shape[1] for split in splits}
    assert each >= 16 and links.audit(splits).ok


@pytest.mark.parametrize("strategy", ["degree", "corrupt", "hard"])
@pytest.mark.parametrize("options", [{"train_ratio": 0}, {"train_ratio": 9}, {"blind_train": True}])
def test_training_negatives_leave_the_others_alone(clustered, strategy, options):
    usual, other = (links.split(clustered, negatives=strategy, ratio=5, **o) for o in ({}, options))
    for name in ("val_neg", "test_neg"):
        np.testing.assert_array_equal(getattr(usual, name), getattr(other, name))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("replace", "kept"), [("target", 0), ("source", 1)])
def test_one_end_can_be_kept(kind, replace, kept):
    network = random_network(kind, 120, 0.1)
    strategy = "corrupt" if kind == "bipartite" else "hard"
    split = links.split(network, 0.3, negatives=strategy, ratio=5, replace=replace)
    assert (split.test_neg[..., kept] == split.test[:, None, kept]).all()
    assert links.audit(split).ok
    parts = [pair for part in PARTS for pair in listed(getattr(split, part), kind)]
    assert sorted(parts) == listed(network.edges)
    rising = [(pairs[..., 0] < pairs[..., 1]).mean() for pairs in (split.test, split.test_neg)]
    assert rising[0] == pytest.approx(rising[1], abs=0.1)


def test_the_command_keeps_the_source_and_reports_degree(cli, tmp_path, clustered):
    np.savetxt(tmp_path / "edges.txt", clustered.edges, "%d")
    words = "links", "split", tmp_path / "edges.txt", "-o", tmp_path / "out", "--format", "json"
    summary = json.loads(cli(*words, "--negatives", "corrupt", "--replace", "target").stdout)
    split = links.load_split(tmp_path / "out")
    assert split.test_neg.shape[1] == 500 and (split.test[:, 0] == split.test_neg[..., 0].T).all()
    assert summary["degree_auc"] == split.degree_auc
    assert cli("links", "audit", tmp_path / "out").exit_code == 0


def test_audit_finds_what_is_wrong_with_negatives_for_each_positive():
    edges = {"train": [(0, 1)], "val": [(1, 2)], "test": [(2, 3), (3, 4)]}
    shared = {"val_neg": [[(2, 5), (1, 5)]], "test_neg": [[(2, 5), (3, 5)], [(3, 5), (4, 5)]]}
    report = links.audit(**edges, **shared)
    assert report.ok and report.repeated_pairs == 0
    assert links.audit(**edges, **shared, train_neg=[(4, 5)]).shared_negatives == 1
    assert links.audit(**edges, test_neg=[(4, 5)], train_neg=[(4, 5)]).shared_negatives == 1
    assert links.audit(**edges, test_neg=[[(2, 5), (5, 2)], [(3, 5), (4, 5)]]).repeated_pairs == 1


def test_audit_finds_training_on_the_test_edges_own_negatives(clustered):
    split = links.split(clustered, negatives="corrupt", ratio=20)
    parts = {name: getattr(split, name) for name in ("train", "test", "test_neg")}
    assert links.audit(**parts, train_neg=split.train_neg).ok
    taught = np.concatenate([split.train_neg, split.test_neg[:, 0]])
    assert links.audit(**parts, train_neg=taught).shared_negatives > 0.9 * len(split.test)


def auc_of_rarity(split, pairs, combine):
    """How well it tells test edges from negatives that their ends are rare among ``pairs``."""
    shift = [0, split.network.num_nodes[0] if split.network.bipartite else 0]
    counts = np.bincount((pairs + shift).ravel(), minlength=np.sum(split.network.num_nodes))
    sides = (-2.0 * combine(counts[side + shift], -1) for side in (split.test, split.test_neg))
    return links.evaluate(*sides).roc_auc


@pytest.mark.parametrize("strategy", ["corrupt", "hard"])
def test_training_negatives_do_not_point_out_the_test_nodes(strategy):
    network = links.Network(nx.random_regular_graph(4, 300, seed=0))
    splits = [links.split(network, negatives=strategy, seed=seed) for seed in range(10)]
    aucs = [auc_of_rarity(split, split.train_neg, np.sum) for split in splits]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.03) and links.audit(splits).ok
    for split in splits:
        others = np.concatenate([network.edges, *split.test_neg, *split.val_neg])
        assert not network.with_edges(others).has_edges(split.train_neg).any()
        assert network.with_edges(split.train_neg).num_edges == len(split.train)


def assert_the_list_of_pairs_hides_the_edges(network):
    for ratio in (1, 20):
        split = links.split(network, negatives="degree", ratio=ratio, train_ratio=0)
        pairs = np.concatenate([split.test, split.test_neg])
        aucs = [auc_of_rarity(split, pairs, combine) for combine in (np.min, np.sum)]
        assert [*aucs, split.degree_auc] == pytest.approx([0.5] * 3, abs=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_degree_negatives_do_not_mark_the_edges(kind):
    ends = np.random.default_rng(0).integers(0, 5000, (10_000, 2))
    size = (5000, 5000) if kind == "bipartite" else 5000
    assert_the_list_of_pairs_hides_the_edges(links.Network(ends, size, kind == "directed"))


def test_degree_negatives_do_not_mark_the_edges_of_real_networks(data, cora):
    assert_the_list_of_pairs_hides_the_edges(cora)
    power = links.Network(loadmat(data / "networks" / "Power.mat")["net"])
    assert_the_list_of_pairs_hides_the_edges(power)


def degree_aucs(network, **options):
    ratios = (1, 1), (20, 0), (50, 0), (1, 20)
    splits = [
        links.split(network, negatives="degree", ratio=ratio, train_ratio=train_ratio, **options)
        for ratio, train_ratio in ratios
    ]
    assert links.audit(splits[0]).ok
    trained = [metrics(splits[i], "train", "preferential_attachment").roc_auc for i in (0, 3)]
    assert trained[0] == pytest.approx(trained[1], abs=0.01)
    return [split.degree_auc for split in splits]


def test_degree_stays_matched_on_wiki_vote(data):
    network = links.read_network(data / "networks" / "wiki-Vote.txt")
    assert degree_aucs(network, keep_connected=True) == pytest.approx([0.55] * 4, abs=0.02)


def test_degree_stays_matched_among_hubs():
    ends = 3000 * np.random.default_rng(0).random((30_000, 2)) ** 3
    aucs = degree_aucs(links.Network(ends.astype(int), 3000), keep_connected=True)
    assert min(aucs) > 0.47 and max(aucs) < min(0.6, min(aucs) + 0.02)


def test_degree_is_matched_on_the_power_grid(data):
    network = links.Network(loadmat(data / "networks" / "Power.mat")["net"])
    assert degree_aucs(network) == pytest.approx([0.5] * 4, abs=0.04)


def test_degree_is_matched_on_the_dense_core_of_usair(data):
    network = links.Network(loadmat(data / "networks" / "USAir.mat")["net"])
    aucs = [links.split(network, negatives="degree", seed=s, ratio=20).degree_auc for s in range(5)]
    assert 0.47 < np.mean(aucs) < 0.6


def test_degree_is_matched_where_holding_out_an_edge_lowers_it_much():
    network = links.Network(nx.random_regular_graph(3, 8000, seed=0))
    assert degree_aucs(network) == pytest.approx([0.5] * 4, abs=0.03)


def test_a_part_too_small_for_its_own_degrees_draws_from_all_edges(clustered):
    split = links.split(clustered, 1, 1, negatives="degree", ratio=3)
    assert split.test_neg.shape == (3, 2) and links.audit(split).ok


@pytest.mark.parametrize(
    ("network", "negatives", "side"),
    [
        (large_network(3000, 20_000), "uniform", "high"),
        (nx.random_regular_graph(3, 2000, seed=0), "uniform", "low"),
        (large_network(3000, 20_000), "degree", None),
        (nx.cycle_graph(20), "uniform", None),
    ],
)
def test_degree_alone_is_reported_and_flagged_on_either_side(network, negatives, side):
    split = links.split(network, negatives=negatives)
    assert split.degree_auc == pytest.approx(
        metrics(split, "test", "preferential_attachment").roc_auc
    )
    for result in (split, links.audit(split)):
        notes = " ".join(result.tables()[0].notes)
        assert f"{split.degree_auc:.4f}" in notes and result.degree_biased == (side is not None)
        assert f"preferring {side} degrees" in notes if side else "far from" not in notes


def check_unused_numbers(ids, nodes):
    for make in (links.Network, links.split, lambda rows: links.Split.from_parts(train=rows)):
        with pytest.raises(InputError, match=r"num_nodes=.*from_ids"):
            make(ids)
    assert links.Network(ids, ids.max() + 1).notes == links.Network.from_ids(ids).notes
    assert links.Network.from_ids(ids).num_nodes == nodes


def test_the_ids_of_cora_are_not_taken_for_node_numbers(data):
    ids = np.loadtxt(data / "networks" / "cora.cites", np.int64)
    check_unused_numbers(ids, 2708)
    assert links.split(links.Network.from_ids(ids)).degree_auc == pytest.approx(0.62, abs=0.04)


def test_ids_with_wide_gaps_are_not_taken_for_node_numbers(clustered):
    check_unused_numbers(clustered.edges * 500, 2500)
    check_unused_numbers(clustered.edges * 3, 2500)
    notes = links.Network(clustered.edges + 1).notes
    assert notes == ("Counted 1 of 2,501 node numbers as nodes with no edge.",)
