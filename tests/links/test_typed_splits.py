import dataclasses
import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import assume, given
from hypothesis import strategies as st
from link_cases import ARRAYS, PARTS, random_network
from scipy.stats import chisquare

FIXTURES = Path(__file__).parents[1] / "fixtures"
seeds = st.integers(0, 999)


def rows(array):
    return list(map(tuple, np.reshape(array, (-1, 3)).tolist()))


def random_triples(seed, nodes=14, relations=4, count=90):
    """With loops, rare entities and rare relations."""
    draws = np.random.default_rng(seed).random((count, 3)) ** 2 * (nodes, relations, nodes)
    return draws.astype(int)


def with_twins(seed):
    """Relations 4 and 5 repeat relation 0, and 6 is 1 turned round. Each lacks up to 2 triples."""
    triples = np.unique(random_triples(seed, 30, 4, 240), axis=0)
    copies = [triples]
    for source, twin, step in ((0, 4, 1), (0, 5, 1), (1, 6, -1)):
        copies.append(triples[triples[:, 1] == source][(seed + twin) % 3 :, ::step].copy())
        copies[-1][:, 1] = twin
    return np.concatenate(copies)


def typed(triples):
    return links.Network(triples, relation=1)


def redundant_relations(triples):
    pairs = {}
    for head, relation, tail in triples:
        pairs.setdefault(relation, set()).add((head, tail))
    found = {1: [], -1: []}
    for (a, b), step in ((two, step) for two in combinations(pairs, 2) for step in found):
        other = {pair[::step] for pair in pairs[b]}
        if 100 * len(pairs[a] & other) >= 97 * len(pairs[a] | other):
            found[step] += [(a, b), (b, a)]
    return found


def leaks(train, held_out, twins):
    return {
        (h, r, t)
        for h, r, t in held_out
        for step, relations in twins.items()
        if any(a == r and (h, b, t)[::step] in train for a, b in relations)
    }


@given(seeds, st.integers(0, 25), st.integers(0, 15))
def test_training_keeps_every_entity_and_relation(seed, test, val):
    network = typed(random_triples(seed))
    split = links.split(network, test, val, seed=seed)
    assert (len(split.test), len(split.val)) == (test, val)
    assert sorted(row for part in PARTS for row in rows(getattr(split, part))) == rows(
        network.edges
    )
    for columns in ([0, 2], [1]):
        assert set(split.train[:, columns].flat) == set(network.edges[:, columns].flat)


def test_a_triple_that_training_needs_is_never_held_out():
    chain = typed([(2 * i, 0, 2 * i + 1) for i in range(20)])
    with pytest.raises(InputError, match="only 0 are left"):
        links.split(chain)


def test_like_triples_are_held_out_equally_often():
    network = typed([(node, step, (node + step + 1) % 9) for node, step in np.ndindex(9, 2)])
    held = Counter(
        row for s in range(400) for row in rows(links.split(network, 3, 0, False, None, s).test)
    )
    assert len(held) == 18 and chisquare(list(held.values())).pvalue > 0.001


@given(seeds)
def test_twins_stay_together(seed):
    network = typed(with_twins(seed))
    split = links.split(network, 41, 20, seed=seed)
    twins = redundant_relations(rows(network.edges))
    assume(twins[1] or twins[-1])
    assert (len(split.test), len(split.val)) == (41, 20)
    for a, b in combinations(PARTS, 2):
        assert not leaks(set(rows(getattr(split, a))), rows(getattr(split, b)), twins)
    assert links.audit(split).ok


@given(seeds)
def test_an_audit_finds_twins_as_brute_force_does(seed):
    triples = np.random.default_rng(seed).permutation(with_twins(seed))
    test, val, train = np.split(triples, [30, 45])
    twins = redundant_relations(rows(triples))
    report = links.audit(train=train, val=val, test=test)
    assert report.duplicate_relations == len(twins[1]) / 2
    assert report.inverse_relations == len(twins[-1]) / 2
    assert report.redundant_triples == len(leaks(set(rows(train)), rows(triples[:45]), twins))
    assert report.ok == (report.redundant_triples == 0) and report.leaked_edges == 0


@pytest.mark.parametrize(("shared", "is_leak"), [(97, True), (96, False)])
def test_inverses_share_97_pairs_of_100(shared, is_leak):
    parents = [(f"n{i}", "parent", f"n{i + 1}") for i in range(100)]
    children = [(tail, "child", head) for head, _, tail in parents[:shared]]
    report = links.audit(train=parents + children[1:], test=children[:1])
    assert (report.inverse_relations, report.redundant_triples, not report.ok) == (is_leak,) * 3
    assert ("n1, child, n0" in report.render()) == is_leak


def test_another_relation_or_a_symmetric_one_is_no_leak():
    train = [("a", "r", "b"), ("a", "r", "c"), ("b", "wed", "c")]
    report = links.audit(train=train, test=[("a", "s", "b"), ("c", "wed", "b")])
    counts = {found.check: found.count for found in report.findings}
    assert report.ok and counts["Test edges whose reverse is in train"] == 1
    assert counts["Test relations with no training edge"] == 1
    report = links.audit(train=train, test=train[:1], test_neg=[train[1], ("a", "r", "a")])
    assert (report.leaked_edges, report.false_negatives) == (1, 1)


@given(seeds, st.sampled_from(["either", "source", "target"]), st.booleans())
def test_corruptions_are_all_that_brute_force_finds(seed, replace, is_edge):
    network = links.Network(random_triples(seed, 8), 8, relation=1)
    edges = set(rows(network.edges))
    pool = sorted(edges if is_edge else set(np.ndindex(8, network.num_relations, 8)) - edges)
    h, r, t = positive = pool[seed % len(pool)]
    tails = {(h, r, node) for node in range(8) if replace != "source"}
    heads = {(node, r, t) for node in range(8) if replace != "target"}
    possible = (heads | tails) - edges - {positive}
    sampler = links.NegativeSampler(network, "corrupt", seed, replace=replace)
    assert sorted(rows(sampler(len(possible), positives=[positive]))) == sorted(possible)
    with pytest.raises(InputError, match=f"only {len(possible)} exist"):
        sampler(len(possible) + 1, positives=[positive])


def test_corruptions_are_uniform_and_independent_of_threads(at_each_thread_count):
    network = links.Network([(0, 1, 1), (0, 1, 2), (3, 1, 1), (0, 0, 4)], 7, relation=1)
    positives = np.tile([0, 1, 1], (40_000, 1))
    first, *others = at_each_thread_count(
        lambda: links.sample_negatives(network, 3, "corrupt", positives=positives)
    )
    assert all((first == other).all() for other in others)
    counts = Counter(rows(first[:, 0]))
    assert len(counts) == 10 and chisquare(list(counts.values())).pvalue > 0.001


def test_uniform_negatives_can_be_every_other_triple():
    network = typed(random_triples(0, 6))
    drawn = links.sample_negatives(network, network.num_non_edges - 1, exclude=[(5, 3, 5)])
    others = set(np.ndindex(6, 4, 6)) - set(rows(network.edges)) - {(5, 3, 5)}
    assert sorted(rows(drawn)) == sorted(others)


@pytest.mark.parametrize("blind_train", [False, True])
@pytest.mark.parametrize("strategy", ["uniform", "degree", "corrupt", None])
def test_every_strategy_passes_the_audit(strategy, blind_train):
    network = typed(random_triples(1, 40, 5, 900))
    split = links.split(network, negatives=strategy, blind_train=blind_train)
    assert all(getattr(split, name).shape[-1] == 3 for name in ARRAYS)
    assert len(split.test_neg) == (len(split.test) if strategy else 0)
    assert not set(rows(split.test_neg)) & set(rows(network.edges))
    assert links.audit(split).ok


def test_negatives_by_degree_take_the_bias_away():
    network = typed(random_triples(2, 200, 8, 20_000))
    assert links.split(network).degree_biased
    assert abs(links.split(network, negatives="degree").degree_auc - 0.5) < 0.06


def test_what_has_no_meaning_for_triples_is_refused(tmp_path):
    network = typed(random_triples(0))
    split = links.split(network)
    (tmp_path / "scores.csv").write_text("source,target,gcn\n0,1,0.5\n")
    for call in (
        lambda: links.score(network, split.test),
        lambda: links.score(network, split.test[:, ::2]),
        lambda: links.folds(network),
        lambda: links.split(network, keep_connected=True),
        lambda: links.split(network, per_user=True),
        lambda: links.split(network, negatives="hard"),
        lambda: links.NegativeSampler(network).within([0] * network.num_nodes, [1]),
        lambda: links.baselines(split),
        lambda: links.exact_metrics(split),
        lambda: links.write_pairs(split, tmp_path / "pairs.csv"),
        lambda: links.read_scores(tmp_path / "scores.csv", split=split),
        lambda: links.to_edge_index(split.train),
        lambda: network.has_edges([(0, 1)]),
    ):
        with pytest.raises(InputError, match=r"triple|knowledge graph|relation|\(pairs, 2\)"):
            call()


def test_scores_of_triples_are_compared_by_their_ends():
    split = links.split(typed(random_triples(0, 40, 3, 900)), negatives="corrupt", ratio=4)
    random = np.random.default_rng(0)
    sizes = len(split.test), split.test_neg.shape[:2]
    models = {name: (random.normal(size=sizes[0]), random.normal(size=sizes[1])) for name in "ab"}
    # With a relation for each triple and the same ends, the test must not change.
    apart = {name: getattr(split, name).copy() for name in ("train", "test", "test_neg")}
    apart["test"][:, 1] = np.arange(len(split.test))
    other = links.Split.from_parts(**apart)
    assert links.compare(models, split).pairs == links.compare(models, other).pairs


def assert_same(loaded, split):
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(split, name))
    assert loaded.network.relation_ids.tolist() == split.network.relation_ids.tolist()
    assert (loaded.seed, loaded.settings) == (split.seed, split.settings)


@pytest.mark.parametrize("node", [int, "node {}".format])
@pytest.mark.parametrize("relation", [int, "00{}".format, '"is, {}'.format])
def test_typed_splits_come_back_whole(node, relation, tmp_path):
    triples = [(node(h), relation(r), node(t)) for h, r, t in random_triples(0)]
    split = links.split(typed(triples), negatives="corrupt", ratio=2)
    for _ in range(2):
        split.save(tmp_path, overwrite=True)
    loaded = links.load_split(tmp_path)
    assert_same(loaded, split)
    assert set(rows(loaded.network.ids_of(loaded.network.edges))) == set(triples)


@pytest.mark.parametrize(
    "values",
    [
        np.array([-(2**63), 2**53 + 1, 0, 7]),
        np.array([1.234, 1e-300, 1289241911.72836, -1e22]),
        np.array(["2024-01-31T12:00:00.000000001", "1969-12-31", "2000", "2000"], "datetime64[ns]"),
        np.array(["2024", "0999", "2000", "2000"], "datetime64[Y]"),
    ],
)
def test_more_columns_come_back_exactly(values, tmp_path):
    split = links.split(random_network("directed", 12, 0.3), 4, 0, negatives="corrupt", ratio=1)
    columns = {
        "val": {"time": values[:0]},
        "test": {"time": values, "t": np.arange(4)},
        "test_neg": {"time": values[:, None]},
    }
    dataclasses.replace(split, _columns=columns).save(tmp_path)
    loaded = links.load_split(tmp_path)
    assert_same(loaded, split)
    np.testing.assert_equal(loaded._columns, columns)
    assert {own["time"].dtype for own in loaded._columns.values()} == {values.dtype}


def test_a_plain_split_is_still_written_at_version_1(tmp_path):
    links.load_split(FIXTURES / "split-v1").save(tmp_path)
    assert json.loads((tmp_path / "manifest.json").read_text())["version"] == 1
    for path in (FIXTURES / "split-v1").glob("*.csv"):
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_version_2_opens():
    split = links.load_split(FIXTURES / "split-v2")
    assert rows(split.network.ids_of(split.train)) == [("a", "is, a", "b"), ("b", "007", "b")]
    assert split.network.ids_of(split.test_neg).tolist() == [[["b", "is, a", "b"]]]
    assert split._columns["train"]["time"].tolist() == [0.1, 2.0]
    assert split._columns["test"]["day"].astype(str).tolist() == ["2024-01-31"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("train.csv", "007", "7", "not among the relations"),
        ("test.csv", "2024-01-31", "soon", "must hold datetime64"),
        ("train.csv", ",time", "", "must begin with head,relation,tail,time"),
        ("relations.csv", "0,007\n", "", "2 distinct ids"),
        ("manifest.json", "float64", "object", "damaged"),
        ("manifest.json", '"directed"', '"undirected"', "knowledge graph is directed"),
    ],
)
def test_damage_to_version_2_is_named(name, old, new, message, tmp_path):
    links.load_split(FIXTURES / "split-v2").save(tmp_path)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        links.load_split(tmp_path)


def test_the_commands_split_and_audit_triples(cli, tmp_path):
    np.savetxt(tmp_path / "graph.txt", with_twins(2), "%d")
    words = "links", "split", tmp_path / "graph.txt", "-o", tmp_path / "split"
    assert "--relation" in cli(*words).stderr
    assert "7 relations" in cli(*words, "--relation", 2).stdout
    assert cli("links", "audit", tmp_path / "split").exit_code == 0
    triples = with_twins(2)
    np.savetxt(tmp_path / "train.txt", triples[5:], "%d")
    np.savetxt(tmp_path / "test.txt", triples[:5], "%d")
    result = cli("links", "audit", tmp_path, "--relation", 2, "--format", "json")
    assert result.exit_code == 1 and json.loads(result.stdout)["redundant_triples"] > 0


@pytest.mark.parametrize("name", ["nations", "umls"])
def test_public_knowledge_graphs_are_audited_and_split(name, data):
    split = links.load_split(data / "knowledge-graphs" / name)
    twins = redundant_relations(rows(split.network.edges))
    held_out = rows(split.val) + rows(split.test)
    assert links.audit(split).redundant_triples == len(
        leaks(set(rows(split.train)), held_out, twins)
    )
    for strategy in ("uniform", "degree", "corrupt"):
        assert links.audit(links.split(split.network, negatives=strategy)).ok
