import dataclasses
import json
import pickle

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.validity import binomial_interval, certify, tally
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

ATLAS = nx.graph_atlas_g()[:20]
P3, K3, K5 = nx.path_graph(3), nx.complete_graph(3), nx.complete_graph(5)
indices = st.lists(st.integers(0, len(ATLAS) - 1), min_size=1, max_size=25)


def test_all_three_at_once_is_not_the_product():
    result = gg.vun([P3, P3, K3, K5], [K3], "planar")
    assert (result.valid, result.unique, result.novel, result.vun) == (0.75, 0.75, 0.75, 0.25)
    assert result.intervals["vun"] == binomial_interval(1, 4)


def test_equal_refinements_are_not_taken_for_isomorphism():
    assert gg.vun([nx.cycle_graph(6), nx.disjoint_union(K3, K3)]).unique == 1


@given(indices, indices, st.integers(1, 9))
def test_batches_give_each_graph_its_first_match(generated, train, size):
    def batches(chosen, *validity):
        graphs = [ATLAS[index] for index in chosen]
        for first in range(0, len(graphs) + 1, size):
            yield pickle.loads(pickle.dumps(certify(graphs[first : first + size], *validity)))

    result = tally(batches(generated, "tree"), batches(train))
    earlier = [generated.index(g) if g in generated[:i] else -1 for i, g in enumerate(generated)]
    assert result.duplicate_of.tolist() == earlier
    assert result.train_match.tolist() == [train.index(g) if g in train else -1 for g in generated]
    assert result.is_valid.tolist() == [g > 0 and nx.is_tree(ATLAS[g]) for g in generated]
    assert result.vun == np.mean(result.is_valid & result.is_unique & result.is_novel)
    whole = gg.vun([ATLAS[g] for g in generated], certify([ATLAS[g] for g in train]), "tree")
    assert whole.to_dict() == result.to_dict()


def test_what_is_not_defined_is_none():
    assert json.loads(json.dumps(gg.vun([P3, P3]).to_dict())) == {
        "valid": None,
        "unique": 0.5,
        "novel": None,
        "vun": None,
        "intervals": {"unique": list(binomial_interval(1, 2))},
        "count": 2,
        "labels": [],
        "novelty_labels": [],
    }
    assert list(gg.vun([P3], validity="tree").intervals) == ["valid", "unique"]
    assert list(gg.vun([P3], [K3]).intervals) == ["unique", "novel"]


@pytest.mark.parametrize(("successes", "count"), [(0, 1), (0, 40), (34, 40), (40, 40), (7, 10**6)])
@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_intervals_are_those_of_the_binomial_test(successes, count, confidence):
    wanted = binomtest(successes, count, successes / count).proportion_ci(confidence)
    found = binomial_interval(successes, count, confidence=confidence)
    assert found == pytest.approx(tuple(wanted), abs=1e-10)


def test_the_interval_of_uniqueness_covers_where_graphs_repeat_a_few_times():
    """A binomial interval covers only 93.5% here."""
    count, common, trials = 300, 10, 1500
    trees = gg.datasets.tree(common + count, nodes=20, seed=0)
    trees = trees[np.unique(gg.isomorphism_classes(trees))]
    random, chance = np.random.default_rng(0), 3 / count
    truth = 1 - common * chance + common * (1 - (1 - chance) ** count) / count
    covered = 0
    for drawn in random.multinomial(count, [chance] * common + [1 - common * chance], trials):
        chosen = [*np.repeat(range(common), drawn[:-1]), *range(common, common + drawn[-1])]
        low, high = gg.vun(trees[chosen]).intervals["unique"]
        covered += low <= truth <= high
    assert covered / trials >= 0.95


def molecules(*chains, **options):
    graphs = [nx.path_graph(len(chain)) for chain in chains]
    for graph, chain in zip(graphs, chains):
        nx.set_node_attributes(graph, dict(enumerate(chain)), "atom")
        nx.set_edge_attributes(graph, 1, "bond")
    return gg.GraphSet(graphs, node_labels="atom", **options)


def test_labels_mean_the_same_in_both_sets():
    generated, train = molecules("CCO", "OCC", "COC", "NCC"), molecules("NN", "CCN")
    result = gg.vun(generated, train, labels=True)
    assert result.duplicate_of.tolist() == [-1, 0, -1, -1]
    assert result.train_match.tolist() == [-1, -1, -1, 1]
    assert gg.vun(generated, train).to_dict() == result.to_dict()
    assert gg.vun(generated, train, labels=False).novel == 0


def test_only_labels_that_both_sets_have_count():
    generated = molecules("CCO", "COC", edge_labels="bond")
    assert gg.vun(generated).labels == ("node", "edge")
    with_atoms = gg.vun(generated, molecules("OCC"))
    assert (with_atoms.novelty_labels, with_atoms.novel) == (("node",), 0.5)
    for bare in ([P3], certify([P3])):
        found = gg.vun(generated, bare)
        assert (found.novelty_labels, found.novel, found.unique) == ((), 0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gg.vun([]), "generated set has no graphs"),
        (lambda: gg.vun([P3], []), "train set has no graphs"),
        (lambda: gg.vun([P3], labels=True), "have no labels"),
        (lambda: gg.vun([P3], labels="atom"), "True or False"),
        (lambda: gg.vun([P3], seed=-1), "seed"),
        (lambda: gg.vun(molecules("CC"), certify([P3]), labels=True), "have no labels"),
        (lambda: gg.vun([P3], certify(molecules("CC"))), "generated set have none"),
        (lambda: gg.vun(molecules("CO"), molecules((0, 1))), "share no node label"),
        (
            lambda: gg.vun(molecules("CC"), molecules("CC", edge_labels="bond"), labels=True),
            "training set have edge labels and graphs of the generated set have none",
        ),
        (lambda: tally([certify([P3], "tree"), certify([P3])]), "test all or none"),
        (lambda: tally([P3]), "results of certify"),
        (lambda: tally(dataclasses.replace(certify([P3]), version="0.0.1")), "certify .* again"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()


def test_published_samples(data, expected):
    def read(entry):
        return gg.read_graphs(data / "graph-sets" / entry["file"], split=entry.get("split"))

    for row in expected["validity"]:
        result = gg.vun(read(row["generated"]), read(row["train"]), row["validity"])
        for name in ("valid", "unique", "novel", "vun"):
            assert getattr(result, name) == row[name]
