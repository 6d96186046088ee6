"""The best new links, and metrics against all non-edges, beside a list of every pair."""

import numpy as np
import pytest
from graphgauge import InputError, links
from link_cases import large_network
from ranking_cases import KINDS, pair_scores, random_split, random_triples


def non_edges(network):
    pairs = np.argwhere(np.ones(np.broadcast_to(network.num_nodes, 2)))
    if not network.bipartite:
        pairs = pairs[pairs[:, 0] != pairs[:, 1] if network.directed else pairs[:, 0] < pairs[:, 1]]
    return pairs[~network.has_edges(pairs)]


@pytest.fixture(params=[(kind, score) for kind in KINDS for score in ("dot", "l2")], ids=str)
def case(request):
    """A split, its scores with many ties, and those as embeddings and as a function."""
    kind, score = request.param
    split, random = random_split(kind, 150, 210, 900), np.random.default_rng(0)
    a = random.integers(-2, 3, (150, 5)).astype(np.float32)
    b = random.integers(-2, 3, (210, 5)).astype(np.float32) if kind == "bipartite" else a
    scores = pair_scores(score, a, b)
    return split, scores, [links.Embeddings(a, b, score=score), lambda nodes: scores[nodes]]


@pytest.mark.parametrize("k", [1, 200, 10**9])
def test_the_best_of_the_whole_network(case, k, at_each_thread_count):
    split, scores, models = case
    expected = np.sort(scores[tuple(non_edges(split.network).T)])[::-1][:k]
    every = at_each_thread_count(lambda: links.top_links(split.network, models[0], k))
    for found in (*every, links.top_links(split.network, models[1], k, batch_size=7)):
        assert np.array_equal(found.scores, expected)
        assert np.array_equal(scores[tuple(found.pairs.T)], expected)
        assert np.array_equal(found.pairs, every[0].pairs)
        assert split.network.with_edges(found.pairs).num_edges == len(expected)
        assert not split.network.has_edges(found.pairs).any()


def test_the_best_of_each_source(case):
    split, scores, models = case
    free = non_edges(split.network)
    if split.network.kind == "undirected":
        free = np.concatenate([free, free[:, ::-1]])
    expected = [sorted(scores[s, free[free[:, 0] == s, 1]])[::-1][:4] for s in range(150)]
    for model in models:
        found = links.top_links(split.network, model, 4, per_source=True)
        assert found.scores.tolist() == [score for row in expected for score in row]
        assert np.array_equal(scores[tuple(found.pairs.T)], found.scores)
        some = links.top_links(split.network, model, 4, sources=[9, 3])
        assert np.array_equal(some.pairs, found.pairs[np.isin(found.pairs[:, 0], [3, 9])])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("heuristic", links.HEURISTICS[:5])
@pytest.mark.parametrize("k", [1, 40, 3000])
def test_sources_that_cannot_reach_the_list_are_not_missed(heuristic, k, directed):
    network = large_network(400, 1200, directed=directed)
    every = links.top_links(network, heuristic, network.num_non_edges)
    best = links.top_links(network, heuristic, k)
    assert np.array_equal(best.pairs, every.pairs[:k])
    assert np.array_equal(best.scores, every.scores[:k])


def test_zeros_among_very_many_targets_draw_the_same_lots_as_any_ties():
    nodes, sources = 400_000, np.array([0, 1, 5, 399_999])
    network = links.Network([(0, 1), (1, 2), (1, 3), (3, 4)], nodes)

    def common_neighbors(batch):
        scores = np.zeros((len(batch), nodes), np.float32)
        scores[batch == 0, 2:4], scores[batch == 1, 4] = 1, 1
        return scores

    for k in (1, 3, 20):
        found = links.top_links(network, "common_neighbors", k, sources=sources)
        expected = links.top_links(network, common_neighbors, k, sources=sources)
        assert np.array_equal(found.pairs, expected.pairs)


def test_ties_favour_no_id():
    found = links.top_links(
        links.Network([(0, 0)], (300, 300)), lambda u: np.ones((len(u), 300)), 3000
    )
    for ends in found.pairs.T:
        assert np.abs(np.bincount(ends // 30) - 300).max() < 70


def test_exact_metrics_are_those_of_listing_every_non_edge(case):
    split, scores, models = case
    wild = np.where(scores > np.median(scores), np.inf, np.where(scores % 3, scores, -np.inf))
    # Nearly all of these lie close together, far below the highest.
    crowded = np.exp(3.0 * scores)
    functions = [(table.__getitem__, table) for table in (wild, crowded)]
    for model, table in ((models[0], scores), (models[1], scores), *functions):
        sides = (table[tuple(pairs.T)] for pairs in (split.test, non_edges(split.network)))
        expected, exact = links.evaluate(*sides), links.exact_metrics(split, model, batch_size=40)
        for name in ("num_negatives", "roc_auc", "average_precision", "mrr"):
            assert getattr(exact, name) == pytest.approx(getattr(expected, name), rel=1e-12)
        assert exact.hits(500) == expected.hits(500)


def test_triples():
    split, random = random_triples(20, 3, 200), np.random.default_rng(1)
    entities, relations = random.normal(size=(20, 4)), random.normal(size=(3, 4))
    model = links.Embeddings(entities, None, relations, "transe")
    scores = -np.abs(entities[:, None, None] + relations[:, None] - entities).sum(-1)
    free = np.argwhere(np.ones(scores.shape))
    free = free[~split.network.has_edges(free)]
    ordered = free[np.argsort(-scores[tuple(free.T)], kind="stable")]
    found = links.top_links(split.network, model, 300)
    assert found.scores == pytest.approx(scores[tuple(ordered[:300].T)])
    assert found.scores == pytest.approx(scores[tuple(found.pairs.T)])
    own = ordered[(ordered[:, :2] == (4, 2)).all(axis=1)][:3]
    assert np.array_equal(links.top_links(split.network, model, 3, sources=[(4, 2)]).pairs, own)
    expected = links.evaluate(scores[tuple(split.test.T)], scores[tuple(free.T)])
    exact = links.exact_metrics(split, model)
    assert exact.num_negatives == len(free)
    assert exact.roc_auc == pytest.approx(expected.roc_auc, abs=1e-3)


def test_what_cannot_be_listed():
    complete = links.Network([(0, 1)])
    assert links.top_links(complete, "jaccard", 5).pairs.shape == (0, 2)
    path = links.Network([(0, 1), (1, 2)], 100_000)
    with pytest.raises(InputError, match="limit"):
        links.top_links(path, "jaccard", 10**9)
    with pytest.raises(InputError, match="use preferential_attachment"):
        links.top_links(path, "popularity", 1)
    with pytest.raises(InputError, match=r"sources\[1\]"):
        links.top_links(complete, "jaccard", 1, sources=[0, 2])
