"""Inputs on which a default could mislead, with the right answer or the question that it gets."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphgauge import InputError, links
from numpy.testing import assert_array_equal
from pytest import approx


def ratings(users=60, items=150, rows=1500):
    random = np.random.default_rng(0)
    pairs = np.unique(1 + random.integers((users, items), size=(rows, 2)), axis=0)
    return random.permutation(np.column_stack([pairs, 1 + random.integers(5, size=len(pairs))]))


@pytest.mark.parametrize(
    "sizes", [(60, 150), (150, 60), (600, 700, 4000), (100, 100), (600, 610, 4000)]
)
def test_users_and_items_that_are_numbered_separately_are_asked_about(sizes, tmp_path):
    rows = ratings(*sizes)
    np.savetxt(tmp_path / "train.txt", rows[200:], "%d")
    np.savetxt(tmp_path / "test.txt", rows[:200], "%d")
    arrays = {"train": rows[200:, :2], "test": rows[:200, :2]}
    for call in (
        lambda **answer: links.audit(tmp_path, **answer),
        lambda **answer: links.audit(**arrays, **answer),
        lambda **answer: links.read_network(tmp_path / "train.txt", **answer),
    ):
        with pytest.raises(InputError, match=r"numbered separately.*bipartite=True.*bipartite=Fal"):
            call()
        call(bipartite=False)
    assert links.audit(tmp_path, bipartite=True).ok


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, lambda rows: rows.astype(str)])
def test_arrays_of_users_and_items_are_asked_about(form):
    rows = ratings()[:, :2]
    train, test = form(rows[200:]), form(rows[:200])
    for call in (
        lambda **answer: links.Network(train, **answer),
        lambda **answer: links.Network.from_ids(train, **answer),
        lambda **answer: links.Events(train, np.arange(len(train)), **answer).network,
        lambda **answer: links.Split.from_parts(train=train, test=test, **answer).network,
    ):
        with pytest.raises(InputError, match=r"numbered separately.*bipartite=True"):
            call()
        assert call(bipartite=True).bipartite and not call(bipartite=False).bipartite
    with pytest.raises(InputError, match="numbered separately"):
        links.audit(train=train, test=test)
    with pytest.raises(InputError, match=r"numbered separately.*Give that to links.Network"):
        links.split(train)


def test_a_count_of_nodes_or_their_labels_say_that_an_array_has_one_kind():
    rows = ratings()[:, :2]
    assert links.Network(rows, 151).num_nodes == links.Network(rows, labels=range(151)).num_nodes
    assert links.Events(rows, np.arange(len(rows)), num_nodes=151).num_nodes == 151
    assert links.Split.from_parts(train=rows, num_nodes=151).network.num_nodes == 151


def test_one_kind_of_node_is_not_asked_about(tmp_path):
    def shuffled(graph):
        return random.permuted(random.permutation(list(graph.edges())), axis=1)

    random = np.random.default_rng(0)
    crawl, loops = ratings(40, 100)[:, :2], [(3, 3), (50, 50), (70, 70)]
    degrees = 2 * (1 + 4 * random.pareto(2, 1000)).astype(int)
    lists = {
        "a tree": list(nx.balanced_tree(3, 4).edges),
        "a crawl with no loop": crawl[crawl[:, 0] != crawl[:, 1]],
        "many loops": [*crawl, *([node, node] for node in range(1, 41))] + [[1, 1]] * 60,
        "a sparse simple graph": shuffled(nx.gnm_random_graph(500, 1500, seed=0)),
        "a dense one with a stray loop": [*shuffled(nx.gnm_random_graph(99, 3000, seed=0)), (7, 7)],
        "independent draws": random.integers(300, size=(2000, 2)),
        "hubs with loops": shuffled(nx.configuration_model(degrees, seed=0)),
        "triangles with loops": [*shuffled(nx.watts_strogatz_graph(300, 8, 0.1, 0)), *loops],
        "both directions": [*nx.random_regular_graph(3, 200, 0).to_directed().edges, *loops],
        "a small tree in both directions": list(
            nx.barabasi_albert_graph(60, 1, 0).to_directed().edges
        ),
    }
    for rows in lists.values():
        np.savetxt(tmp_path / "edges.txt", rows, "%d")
        assert not links.read_network(tmp_path / "edges.txt").bipartite


def test_an_edge_list_that_networkx_wrote_has_one_numbering(tmp_path):
    graph = nx.scale_free_graph(200, seed=0)
    nx.write_edgelist(graph, tmp_path / "edges.txt")
    assert links.read_network(tmp_path / "edges.txt").num_nodes == 200


def test_ids_that_were_factorized_together_are_told_from_those_factorized_apart():
    def factorized(ids):
        numbers = {}
        return np.array([numbers.setdefault(each, len(numbers)) for each in ids])

    rows = np.random.default_rng(0).integers(1000, size=(1500, 2))
    together = factorized(rows.T.ravel()).reshape(2, -1).T
    assert links.Network(together).num_nodes == len(np.unique(rows))
    apart = np.column_stack([factorized(column) for column in ratings()[:, :2].T])
    for part in (apart, apart[:, ::-1], apart[apart[:, 1] != 3], apart[:-100]):
        with pytest.raises(InputError, match="numbered separately"):
            links.Network(part)


@pytest.mark.parametrize("kind", ["even", "by popularity", "sparse", "with gaps"])
def test_equally_many_users_and_items_are_asked_about(kind, tmp_path):
    path = tmp_path / "rows.txt"
    for seed in range(20):
        random = np.random.default_rng(seed)
        rows = random.integers(300, size=(4000, 2))
        if kind == "by popularity":
            rows = (300 * random.random((4000, 2)) ** 2).astype(int)
        elif kind == "sparse":
            rows = np.vstack([rows[:100], random.permuted(np.indices((2, 300))[1], axis=1).T])
        rows = np.unique(1 + rows * (3 if kind == "with gaps" else 1), axis=0)
        np.savetxt(path, rows, "%d")
        with pytest.raises(InputError, match=r"numbered separately, since.*bipartite=True"):
            links.read_network(path)
    assert links.read_network(path, bipartite=True).num_edges == len(rows)
    for header, bipartite in (("source target", False), ("user item", True)):
        np.savetxt(path, rows, "%d", header=header, comments="")
        assert links.read_network(path).bipartite == bipartite


def test_lastfm_has_no_leak(data):
    with pytest.raises(InputError, match="numbered separately"):
        links.audit(data / "networks" / "lastfm")
    assert links.audit(data / "networks" / "lastfm", bipartite=True).ok


@pytest.mark.parametrize("call", [links.audit, links.Split.from_parts])
def test_ratings_are_not_taken_for_triples(call):
    rows = ratings()
    with pytest.raises(InputError, match="middle column looks like nodes"):
        call(train=rows[200:], test=rows[:200])
    call(train=rows[200:], test=rows[:200], directed=True)
    call(train=rows[200:, [0, 2, 1]], test=rows[:200, [0, 2, 1]])


def growing():
    edges = np.array(nx.powerlaw_cluster_graph(300, 4, 0.8, seed=0).edges)
    delays = np.random.default_rng(0).exponential(60, len(edges))
    return edges, np.round(edges.max(axis=1) + delays, 3)


@pytest.mark.parametrize("negatives", ["uniform", "corrupt", "historical"])
def test_the_command_scores_a_split_by_time_as_baselines_does(negatives, cli, tmp_path):
    edges, times = growing()
    source = links.Network(edges, times=times)
    if negatives == "historical":
        source = links.Events(np.tile(edges, (2, 1)), np.append(times, times + 20))
    split = links.split(source, 0.15, 0.15, negatives=negatives, by_time=True, ratio=10)
    folder, pairs, scores = (tmp_path / name for name in ("split", "pairs.csv", "scores.csv"))
    split.save(folder)
    cli("links", "pairs", folder, "-o", pairs)
    score = "--split", folder, "--heuristic", "jaccard", "-o", scores, "--overwrite"
    assert cli("links", "score", pairs, *score).exit_code == 0
    for part in ("val", "test"):
        found = links.evaluate(*links.read_scores(scores, split=folder, part=part)["jaccard"])
        expected = links.baselines(split, "jaccard", part=part, exact=False).metrics["jaccard"]
        assert (found.roc_auc, found.mrr) == approx((expected.roc_auc, expected.mrr))

    known = split.network.with_edges(np.concatenate([split.train, split.val]))
    cli("links", "score", folder / "test.csv", *score)
    assert pd.read_csv(scores)["jaccard"].tolist() == approx(
        links.score(known, split.test, "jaccard")
    )
    pd.read_csv(pairs)[["source", "target"]].to_csv(pairs, index=False)
    is_refused = "add a column part" in cli("links", "score", pairs, *score).stderr
    assert is_refused == (negatives != "uniform")


def test_by_time_asks_about_rows_that_mostly_repeat(cli, tmp_path):
    edges, times = growing()
    path, out = tmp_path / "rows.csv", ("-o", tmp_path / "split", "--by-time", "--overwrite")

    def write(pairs):
        columns = {"source": pairs[:, 0], "target": pairs[:, 1], "time": [*times, *times + 9]}
        pd.DataFrame(columns).to_csv(path, index=False)

    write(np.concatenate([edges, edges]))
    assert "pass --events to predict every" in " ".join(
        cli("links", "split", path, *out).stderr.split()
    )
    for answer, rows in (("--events", 2 * len(edges)), ("--no-events", len(edges))):
        assert cli("links", "split", path, *out, answer).exit_code == 0
        split = links.load_split(tmp_path / "split")
        assert len(split.train) + len(split.val) + len(split.test) == rows
    write(np.concatenate([edges, edges[:, ::-1]]))
    assert cli("links", "split", path, *out).exit_code == 0


@pytest.mark.parametrize("way", ["by_node", "by_time"])
@pytest.mark.parametrize("strategy", ["uniform", "degree", "corrupt", "hard"])
def test_fresh_training_negatives_have_no_unseen_node(way, strategy):
    edges, _ = growing()
    split = links.split(links.Network(edges, times=edges.max(axis=1)), 0.3, **{way: True})
    barred = links.sample_negatives(split.pruned, 5000, seed=1)
    sampler = links.NegativeSampler(split.pruned, strategy, exclude=barred)
    drawn = sampler(2000 if strategy in ("uniform", "degree") else 20)
    assert split.pruned.degrees[drawn].all() and not split.pruned.degrees.all()
    assert not split.pruned.with_edges([*barred, *split.train]).has_edges(drawn).any()
    assert_array_equal(pickle.loads(pickle.dumps(sampler))(3), sampler(3, epoch=1))
    if strategy == "corrupt":
        assert sampler(3, positives=split.test).shape == (len(split.test), 3, 2)


def test_a_rare_relation_does_not_mark_a_negative():
    random = np.random.default_rng(0)
    ends, relations = random.integers(200, size=(2, 4000)), random.geometric(0.3, 4000) - 1
    split = links.split(links.Network(np.stack([ends[0], relations, ends[1]], 1), relation=1), 0.3)
    sizes = np.bincount(split.network.edges[:, 1])
    sides = sizes[split.test[:, 1]], sizes[split.test_neg[:, 1]]
    assert links.evaluate(*sides).roc_auc == approx(0.5, abs=0.03)
    assert links.audit(split).ok and links.compare({"a": sides}, split).non_edges is None
    with pytest.raises(InputError, match="within each relation"):
        links.evaluate(*sides).at_true_prevalence(split.network)


def test_the_interval_of_the_auc_covers_where_an_edges_negatives_are_alike():
    random = np.random.default_rng(0)

    def metrics(edges):
        negatives = 2 * random.normal(size=(edges, 1)) + 0.5 * random.normal(size=(edges, 20))
        return links.evaluate(2 + 0.3 * random.normal(size=edges), negatives)

    truth = metrics(40_000).roc_auc
    low, high = np.transpose([metrics(200).auc_interval() for _ in range(400)])
    assert np.mean((low < truth) & (truth < high)) == approx(0.95, abs=0.03)


def test_hard_negatives_are_judged_by_the_mrr():
    split = links.split(growing()[0], negatives="hard", ratio=20)
    assert links.baselines(split, ["jaccard", "l3"], exact=False).pairs[0].metric == "mrr"
    single = links.split(growing()[0], negatives="corrupt", ratio=1)
    assert links.baselines(single, ["jaccard", "l3"], exact=False).metric == "roc_auc"


def test_without_the_split_models_that_are_equal_on_the_network_are_not_told_apart():
    """The network is two copies of one graph, and the models' errors at the nodes swap copies."""
    half = np.array(nx.barabasi_albert_graph(300, 8, seed=0).edges)
    network = links.Network(np.concatenate([half, half + 300]))
    errors = np.random.default_rng(0).normal(size=600)
    models = {"a": errors, "b": np.roll(errors, 300)}
    rejected = []
    for seed in range(400):
        split = links.split(network, val=0, train_ratio=0, seed=seed)
        scores = {n: (e[split.test].sum(1), e[split.test_neg].sum(1)) for n, e in models.items()}
        rejected.append(links.compare(scores).pairs[0].winner is not None)
    assert 0.02 <= np.mean(rejected) <= 0.07


@pytest.mark.parametrize("bad", [0.002, 0.01, 0.05])
def test_the_interval_of_the_mean_rank_allows_for_bad_ranks_that_were_not_drawn(bad):
    users, items = 100, 1000
    chances = np.full(items, bad / items)
    chances[:3] += (1 - bad) / 3
    mean_rank = chances @ np.arange(1, items + 1)
    truths = {"mean_rank": mean_rank, "amri": 1 - (mean_rank - 1) / ((items - 1) / 2)}
    model = links.Embeddings(np.ones((users + 1, 1)), -np.arange(items)[:, None])
    covered = []
    for liked in np.random.default_rng(0).choice(items, (150, users), p=chances):
        test = np.stack([np.arange(users), liked], axis=1)
        split = links.Split.from_parts(train=[(users, 0)], test=test, num_nodes=(users + 1, items))
        ranking = links.rank(split, model)
        covered.append([np.searchsorted(ranking.interval(m), truths[m]) == 1 for m in truths])
    assert np.mean(covered, axis=0).min() >= 0.95


def test_an_estimate_at_the_true_prevalence_is_printed_with_its_error():
    split = links.split(growing()[0], val=0, ratio=340, train_ratio=0)
    sides = tuple(links.score(split.pruned, p, "adamic_adar") for p in (split.test, split.test_neg))
    table = links.compare({"a": sides}, split).tables()[0]
    assert table.columns[-1] == "AP at true prevalence"
    estimate, exact = table.rows[0][-1], links.exact_metrics(split).average_precision
    assert abs(estimate.value - exact) < 3 * estimate.spread < 0.25 * exact


def test_a_winner_of_one_run_is_not_called_the_better_method():
    positive, negative = np.random.default_rng(0).normal(size=(2, 2, 300))
    one = {"A": (positive[0] + 2, negative[0]), "B": (positive[1], negative[1])}
    assert "compare methods over several runs" in " ".join(links.compare(one).render().split())
    several = {name: [scores] * 3 for name, scores in one.items()}
    assert "over several runs" not in " ".join(links.compare(several).render().split())
