"""Intervals, breakdowns and comparisons of rankings."""

import json
import pickle

import numpy as np
import pytest
from graphgauge import InputError, links
from ranking_cases import KINDS, answers_of, random_split, random_triples
from scipy import stats


def noisy(split, strength, seed):
    """A model that knows the test edges so well."""
    scores = np.random.default_rng(seed).normal(size=np.broadcast_to(split.network.num_nodes, 2))
    scores[tuple(split.test.T)] += strength
    return lambda sources: scores[sources]


SPLIT = random_split("bipartite", 200, 80, 2500)


def test_errors_and_tests_of_lists_are_those_of_a_sample_of_users():
    a, b = (links.rank(SPLIT, noisy(SPLIT, strength, 1 + strength)) for strength in (1, 2))
    for metric in ("recall@5", "ndcg@5", "hit_rate@5"):
        assert a.values(metric).mean() == a.value(metric)
        assert a.stderr(metric) == pytest.approx(stats.sem(a.values(metric)))
        (pair,) = links.compare({"a": a, "b": b}, metric=metric).pairs
        assert pair.difference / pair.stderr == pytest.approx(
            stats.ttest_rel(a.values(metric), b.values(metric)).statistic
        )
        assert pair.winner == "b"


def test_coverage_is_the_share_of_targets_in_the_lists():
    model = noisy(SPLIT, 1, 0)
    ranking = links.rank(SPLIT, lambda users: model(users) + np.arange(80) / 5, 3)
    seen = SPLIT.network.with_edges(np.concatenate([SPLIT.train, SPLIT.val]))
    scores = model(np.arange(200)) + np.arange(80) / 5
    scores[tuple(seen.edges.T)] = -np.inf
    listed = np.argsort(-scores[ranking.queries], axis=1)[:, :3]
    assert ranking.coverage(3) == len(np.unique(listed)) / 80 < 0.6
    assert ranking.values("coverage@3").mean() == pytest.approx(ranking.coverage(3))


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover_and_equal_models_are_not_told_apart(kind):
    """Each run has new edges and a new model, whose score of a pair is the same from both ends."""
    metrics, rankings, pvalues = ("mrr", "amri", "hits@10", "recall@10", "ndcg@10"), [], []
    for seed in range(200):
        random = np.random.default_rng(seed)
        nodes = (120, 120) if kind == "bipartite" else 120
        network = links.Network(random.integers(120, size=(500, 2)), nodes, kind == "directed")
        split = links.split(network, test=0.3, val=0, negatives=None)
        two = []
        for scores in random.normal(size=(2, 120, 120)):
            scores[tuple(split.test.T)] += 1.5
            two.append(links.rank(split, (scores + scores.T).__getitem__))
        rankings.append(two[0])
        pvalues.append(links.compare(dict(zip("ab", two))).pairs[0].pvalue)
    for metric in metrics:
        truth = np.mean([ranking.value(metric) for ranking in rankings])
        low, high = np.transpose([ranking.interval(metric) for ranking in rankings])
        assert 0.9 <= np.mean((low < truth) & (truth < high)) < 1, metric
    assert 0.01 <= np.mean(np.less(pvalues, 0.05)) <= 0.09


def test_intervals_cover_the_mean_rank_of_a_good_model():
    """Its ranks have a long tail, which a symmetric interval misses too often."""
    users, items = 100, 1000
    chances = np.arange(1.0, items + 1) ** -1.5
    chances /= chances.sum()
    mean_rank = chances @ np.arange(1, items + 1)
    truths = {"mean_rank": mean_rank, "amri": 1 - (mean_rank - 1) / ((items - 1) / 2)}
    model = links.Embeddings(np.ones((users + 1, 1)), -np.arange(items)[:, None])
    covered = []
    for liked in np.random.default_rng(0).choice(items, (300, users), p=chances):
        test = np.stack([np.arange(users), liked], axis=1)
        split = links.Split.from_parts(train=[(users, 0)], test=test, num_nodes=(users + 1, items))
        ranking = links.rank(split, model)
        covered.append([np.searchsorted(ranking.interval(m), truths[m]) == 1 for m in truths])
    assert np.mean(covered, axis=0).min() > 0.91


def test_a_share_of_zero_still_has_an_interval():
    ranking = links.rank(
        random_split("bipartite", 200, 3000, 900), lambda u: np.zeros((len(u), 3000))
    )
    low, high = ranking.breakdown("degree")["1"].interval("hits@1")
    assert low == pytest.approx(0) and 0 < high < 0.2


def test_breakdowns_divide_the_queries():
    ranking = links.rank(SPLIT, noisy(SPLIT, 1, 0))
    groups, trained = ranking.breakdown("degree"), answers_of(SPLIT, "train")
    assert all(4 <= len(trained[user]) <= 7 for user in groups["4–7"].queries.tolist())
    sums = [group.values("ndcg@5").sum() for group in groups.values()]
    assert sum(sums) == pytest.approx(ranking.values("ndcg@5").sum())
    typed = links.rank(random_triples(30, 3, 400), "popularity")
    for name, group in typed.breakdown("relation").items():
        assert np.array_equal(group.ranks, typed.ranks[typed.edges[:, 1] == int(name)])


def test_comparisons_over_runs_and_at_cuts():
    folds = links.folds(SPLIT.network, 3, negatives=None)
    models = {
        n: [links.rank(f, noisy(f, s, 0), 10) for f in folds] for n, s in (("a", 2), ("b", 0))
    }
    comparison = links.compare(models, k=[5, 10])
    assert comparison.verdict.startswith("a is better than b on NDCG@5")
    mean = np.mean([ranking.recall(10) for ranking in models["b"]])
    assert comparison.to_flat_dict()["b/recall@10"] == pytest.approx(mean)
    with pytest.raises(InputError, match="same edges"):
        links.compare({"a": models["a"][0], "b": models["b"][1]})
    with pytest.raises(InputError, match="must be a result of links"):
        links.compare({"a": models["a"][0], "b": ([1], [0])})
    with pytest.raises(InputError, match="with k=20"):
        links.compare(models, metric="recall@20")


@pytest.mark.parametrize("split", [SPLIT, random_triples(30, 3, 400)], ids=["pairs", "triples"])
@pytest.mark.parametrize("k", [None, 5, 2000])
def test_every_result_prints_and_converts(split, k, tmp_path):
    ranking = links.rank(split, "popularity", k)
    comparison = links.compare({"a": ranking, "b": ranking})
    assert "can't be told apart" in comparison.verdict
    top = links.top_links(split.network, "popularity", 3)
    for result in (ranking, ranking.breakdown("degree"), comparison, top):
        for format in ("table", "csv", "markdown", "latex", "html"):
            assert result.render(format)
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert len(result.to_frame()) and result.to_flat_dict()
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
    if k is None:
        comparison.save_html(tmp_path / "page.html")
        assert "Mean rank" in (tmp_path / "page.html").read_text(encoding="utf-8")
