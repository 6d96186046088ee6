"""Ranks and top-k metrics against all candidates, beside brute force."""

import hashlib
import itertools
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from ranking_cases import KINDS, answers_of, listed_ranks, pair_scores, random_split, random_triples

TIES = {"average": 0.5, "optimistic": 0, "pessimistic": 1}
AT_K = ("recall", "precision", "ndcg", "map", "hit_rate")


def shape_of(split):
    return np.broadcast_to(split.network.num_nodes, 2)


@given(
    st.sampled_from(KINDS),
    st.sampled_from(["test", "val"]),
    st.sampled_from(list(TIES)),
    st.sampled_from([12, 70, 700]),
    st.sampled_from([np.float32, np.float64]),
    st.integers(0, 99),
)
def test_a_functions_ranks_with_ties_and_infinities(kind, part, ties, size, dtype, seed):
    split = random_split(kind, min(size, 300), size, 3 * size, seed)
    random = np.random.default_rng(seed)
    levels = [-np.inf, np.inf, 0.0, -0.0, *random.normal(size=random.choice([1, 5, 5000]))]
    scores = random.choice(levels, shape_of(split)).astype(dtype)
    expected = listed_ranks(split, scores, part, TIES[ties])
    whole = links.rank(split, lambda nodes: scores[nodes], None, part, ties, batch_size=17)
    assert np.array_equal(whole.ranks, expected)
    assert whole.mrr == pytest.approx(np.mean(1 / expected))
    top = links.rank(split, lambda nodes: scores[nodes], 5, part, ties)
    assert np.array_equal(top.ranks, np.where(expected <= 5, expected, np.inf))
    for name in (*AT_K, "coverage", "hits"):
        assert np.array_equal(top.values(f"{name}@4"), whole.values(f"{name}@4"))


def of_list(order, held_out, k):
    hits = [position for position, item in enumerate(order[:k], 1) if item in held_out]
    best = min(k, len(held_out))
    return [
        len(hits) / len(held_out),
        len(hits) / k,
        sum(1 / np.log2(p + 1) for p in hits) / sum(1 / np.log2(p + 2) for p in range(best)),
        sum(number / p for number, p in enumerate(hits, 1)) / best,
        float(bool(hits)),
    ]


@given(st.sampled_from(["test", "val"]), st.integers(1, 8), st.integers(0, 999))
def test_top_k_metrics_are_the_mean_best_and_worst_over_all_orders_of_ties(part, k, seed):
    split = random_split("bipartite", 3, 6, 7, seed)
    scores = np.random.default_rng(seed).integers(3, size=(3, 6))
    earlier = [answers_of(split, name) for name in ["train", "val"][: 1 + (part == "test")]]
    outcomes = []
    for user, held_out in sorted(answers_of(split, part).items()):
        items = set(range(6)).difference(*(each.get(user, ()) for each in earlier))
        orders = (sorted(o, key=lambda i: -scores[user, i]) for o in itertools.permutations(items))
        outcomes.append([of_list(order, held_out, k) for order in orders])
    for ties, summary in zip(TIES, (np.mean, np.max, np.min)):
        ranking = links.rank(split, lambda users: scores[users], k, part, ties)
        found = np.transpose([ranking.values(f"{name}@{k}") for name in AT_K])
        assert found == pytest.approx(np.array([summary(each, axis=0) for each in outcomes]))


def test_a_constant_model_scores_as_chance():
    users, items = 400, 1000
    train, test = (np.stack([np.arange(users), np.full(users, item)], 1) for item in (1, 0))
    split = links.Split.from_parts(train=train, test=test, num_nodes=(users, items))
    constant = links.Embeddings(np.ones((users, 16)), np.ones((items, 16)))
    for k in (None, 3):
        ranking = links.rank(split, constant, k)
        assert ranking.recall(3) == pytest.approx(3 / 999)
        assert ranking.hit_rate(3) == pytest.approx(3 / 999)
        assert ranking.coverage(3) == pytest.approx(1 - (1 - 3 / 999) ** users, abs=0.04)
    ranking = links.rank(split, constant)
    assert (ranking.amri, ranking.mean_rank, ranking.expected_mean_rank) == (0, 500, 500)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("score", ["dot", "l1", "l2"])
@pytest.mark.parametrize(("kind", "dimensions"), list(zip(KINDS, (1, 37, 300))))
def test_embeddings_of_small_whole_numbers_tie_exactly(kind, dimensions, score, dtype):
    split = random_split(kind, 130, 2300, 900)
    random = np.random.default_rng(1)
    a, b = (random.integers(-2, 3, (n, dimensions)).astype(dtype) for n in shape_of(split))
    ranking = links.rank(split, links.Embeddings(a, b, score=score))
    assert np.array_equal(ranking.ranks, listed_ranks(split, pair_scores(score, a, b)))


@pytest.mark.parametrize("score", ["dot", "cosine", "l1", "l2"])
def test_an_answer_ties_with_its_copies(score):
    split = random_split("bipartite", 50, 333, 400)
    random = np.random.default_rng(2)
    a, few = random.normal(size=(50, 41)), random.normal(size=(7, 41))
    copy_of = random.integers(7, size=333)
    model = links.Embeddings(a.astype(np.float32), few[copy_of].astype(np.float32), score=score)
    expected = listed_ranks(split, pair_scores(score, a, few)[:, copy_of])
    assert np.array_equal(links.rank(split, model).ranks, expected)


@pytest.mark.parametrize("step", [1, -1, 0.001])
def test_long_rows_of_rising_and_falling_scores(step):
    split = random_split("bipartite", 5, 30_000, 200)
    scores = np.floor(step * np.arange(30_000)) + np.zeros((5, 1))
    expected = listed_ranks(split, scores)
    assert np.array_equal(links.rank(split, scores.__getitem__).ranks, expected)
    best = links.top_links(split.network, scores.__getitem__, 20, per_source=True)
    scores[tuple(split.network.edges.T)] = -np.inf
    highest = -np.sort(-scores)[:, :20]
    assert np.array_equal(best.scores, highest[np.isfinite(highest)])


def test_targets_beyond_what_is_packed_at_once():
    split = random_split("bipartite", 4, 9000, 50)
    random = np.random.default_rng(3)
    a, b = (random.integers(-3, 4, (n, 500)).astype(float) for n in shape_of(split))
    ranking = links.rank(split, links.Embeddings(a, b))
    assert np.array_equal(ranking.ranks, listed_ranks(split, a @ b.T))


AWKWARD = [
    *("normal", "lengths", "alike", "signs", "copies", "sparse", "spikes", "tiny", "huge"),
    *("denormal", "one row", "one column", "all scales", "opposed", "equal"),
]


def awkward(name, random, rows, dimensions):
    vectors = random.normal(size=(rows, dimensions))
    return {
        "normal": lambda: vectors,
        "lengths": lambda: vectors * random.lognormal(0, 2, (rows, 1)),
        "alike": lambda: 5 + vectors / 100,
        "signs": lambda: np.sign(vectors),
        "copies": lambda: vectors[random.integers(50, size=rows)],
        "near copies": lambda: vectors[random.integers(rows // 8, size=rows)] + vectors * 3e-7,
        "sparse": lambda: vectors * (random.random(vectors.shape) < 0.05),
        "spikes": lambda: random.standard_cauchy(vectors.shape),
        "tiny": lambda: vectors * 1e-22,
        "huge": lambda: vectors * 1e17,
        "denormal": lambda: vectors * np.where(rows > 1000, 1e-43, 1e10),
        "one row": lambda: vectors * np.where(np.arange(rows) == 7, 1e12, 1)[:, None],
        "one column": lambda: vectors * np.where(np.arange(dimensions) == 7, 1e4, 1),
        "all scales": lambda: vectors * 10 ** random.uniform(-40, 13, (rows, 1)),
        "opposed": lambda: np.abs(vectors) * np.where(rows > 1000, -1, 1),
        "equal": lambda: np.ones(vectors.shape),
    }[name]()


@pytest.mark.parametrize(("dimensions", "dtype"), [(9, "f8"), (64, "f4"), (160, "f4")])
@pytest.mark.parametrize("name", AWKWARD)
def test_a_cut_changes_nothing_above_it(name, dimensions, dtype):
    """With a cut, rounded products screen the targets first."""
    random = np.random.default_rng(4)
    a, b = (awkward(name, random, rows, dimensions).astype(dtype) for rows in (210, 6001))
    model = links.Embeddings(a, b)
    liked = np.argsort(-a.astype(float) @ b.T, axis=1)[:, :12]
    network = links.Network(
        np.stack([np.repeat(np.arange(210), 12), liked.ravel()], 1), (210, 6001)
    )
    split = links.split(network, test=0.3, val=0.2, negatives=None)
    whole, top = (links.rank(split, model, k, "val") for k in (None, 5))
    assert np.array_equal(top.ranks, np.where(whole.ranks <= 5, whole.ranks, np.inf))
    for metric in ("map@5", "coverage@5"):
        assert np.array_equal(top.values(metric), whole.values(metric))


@pytest.mark.parametrize(
    ("score", "dimensions", "dtype"), [("dot", 33, "f8"), ("dot", 200, "f4"), ("l1", 75, "f4")]
)
@pytest.mark.parametrize("name", [*AWKWARD, "near copies"])
def test_screening_many_queries_changes_no_rank(name, score, dimensions, dtype):
    """Many queries are screened by 16-bit sums, and a few are not."""
    random, shape = np.random.default_rng(6), (150, 5201)
    a, b = (awkward(name, random, rows, dimensions).astype(dtype) for rows in shape)
    model = links.Embeddings(a, b, score=score)
    network = links.Network(random.integers(shape, size=(900, 2)), shape)
    best = links.top_links(network, model, 4, per_source=True).pairs
    edges = random.permutation(np.concatenate([network.edges, best[::2]]))
    train, val, test = np.split(edges, [400, 1000])

    def ranking(sources, k):
        own = val[np.isin(val[:, 0], sources)]
        split = links.Split.from_parts(train=train, val=own, test=test, num_nodes=shape)
        return links.rank(split, model, k, "val")._standings

    for k in (None, 5):
        parts = [ranking(sources, k) for sources in np.array_split(np.arange(150), 3)]
        whole = ranking(np.arange(150), k)
        assert np.array_equal(whole.lists, np.concatenate([each.lists for each in parts]))
        places = np.concatenate([each.places for each in parts])
        seen = places[:, 0] < (k or np.inf)
        assert np.array_equal(whole.places[:, 0] < (k or np.inf), seen)
        assert np.array_equal(whole.places[seen], places[seen])


RULES = {
    "distmult": lambda h, r, t: np.sum(h * r * t, -1),
    "transe": lambda h, r, t: -np.abs(h + r - t).sum(-1),
    "complex": lambda h, r, t: np.sum(h * r * t.conj(), -1).real,
    "rotate": lambda h, r, t: -np.linalg.norm(h * r - t, axis=-1),
}


@pytest.mark.parametrize("score", RULES)
def test_triples_are_ranked_from_both_ends(score):
    split, random = random_triples(70, 4, 1500), np.random.default_rng(5)
    entities, relations = (random.normal(size=(rows, 10)) for rows in (70, 4))
    if score in ("complex", "rotate"):
        entities, relations = entities.view(complex), relations.view(complex)
    relations[0, 0] = 0
    scores = RULES[score](entities[:, None, None], relations[:, None], entities)
    is_known = np.zeros(scores.shape, bool)
    is_known[tuple(split.network.edges.T)] = True
    rivals = np.where(is_known, -np.inf, scores)

    def function(nodes, types, side):
        return scores[nodes, types] if side == "tail" else scores[:, types, nodes].T

    for model in (links.Embeddings(entities, None, relations, score), function):
        sides = links.rank(split, model).breakdown("side")
        for side, ranking in sides.items():
            assert sorted(ranking.edges.tolist()) == sorted(split.test.tolist())
            assert (ranking.queries[:, 2 if side == "tail" else 0] == -1).all()
            for (h, r, t), rank in zip(ranking.edges, ranking.ranks):
                others = rivals[h, r] if side == "tail" else rivals[:, r, t]
                assert rank == 1 + np.sum(others > scores[h, r, t])


@pytest.mark.parametrize("name", ["nations", "umls"])
def test_popularity_on_public_knowledge_graphs(data, name):
    expected = json.loads((data / "expected-more.json").read_text())["knowledge_graphs"]["sets"][
        name
    ]
    files = {"train": "train.txt", "val": "valid.txt", "test": "test.txt"}
    rows = {p: np.loadtxt(data / "knowledge-graphs" / name / f, str) for p, f in files.items()}
    split = links.Split.from_parts(**rows)
    ranking = links.rank(split, "popularity")
    found = {
        key: getattr(ranking, key) for key in ("mrr", "mean_rank", "expected_mean_rank", "amri")
    }
    found["hits_at_10"] = ranking.hits(10)
    for ties in ("optimistic", "pessimistic"):
        found[f"mrr_{ties}"] = links.rank(split, "popularity", ties=ties).mrr
    assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_named_models_see_only_the_training_edges(kind):
    split = random_split(kind, 40, 50, 200)
    shape = shape_of(split)
    pairs = np.argwhere(np.ones(shape) if kind == "bipartite" else 1 - np.eye(40))
    for name in links.HEURISTICS[4:] if kind == "bipartite" else links.HEURISTICS:
        scores = np.zeros(shape)
        scores[tuple(pairs.T)] = links.score(split.pruned, pairs, name)
        assert np.array_equal(links.rank(split, name).ranks, listed_ranks(split, scores))
    ends = split.train if kind == "undirected" else split.train[:, 1]
    scores = np.broadcast_to(np.bincount(ends.ravel(), minlength=shape[1]), shape)
    assert np.array_equal(links.rank(split, "popularity").ranks, listed_ranks(split, scores))


@pytest.mark.parametrize("name", ["common_neighbors", "adamic_adar", "l3"])
def test_a_sparse_heuristic_is_ranked_as_its_whole_rows_are(name):
    """Most targets score 0, and are counted without a visit."""
    split = links.split(nx.powerlaw_cluster_graph(900, 2, 0.8, seed=0), negatives=None)
    pairs, scores = np.argwhere(1 - np.eye(900)), np.zeros((900, 900))
    scores[tuple(pairs.T)] = links.score(split.pruned, pairs, name)
    # The longer lists are filled up with targets that score 0.
    for k in (None, 3, 70):
        ours, whole = (links.rank(split, model, k, "val") for model in (name, scores.__getitem__))
        assert np.array_equal(ours.ranks, whole.ranks)
        for metric in ("ndcg@3", "coverage@3"):
            assert np.array_equal(ours.values(metric), whole.values(metric))
    for options in ({"k": 50}, {"k": 40_000}, *({"k": k, "per_source": True} for k in (2, 70))):
        ours, whole = (
            links.top_links(split.pruned, model, **options) for model in (name, scores.__getitem__)
        )
        assert np.array_equal(ours.pairs, whole.pairs)


@pytest.mark.parametrize(
    "layout", [np.asfortranarray, np.float16, np.int64, lambda rows: rows.astype(">f8")]
)
def test_scores_may_have_any_layout(layout):
    split, row = random_split("bipartite", 20, 50, 200), np.arange(50.0) % 7
    expected = listed_ranks(split, np.tile(row, (20, 1)))
    for change in (layout, np.asarray):
        ranking = links.rank(
            split, lambda u, change=change: change(np.broadcast_to(row, (len(u), 50)))
        )
        assert np.array_equal(ranking.ranks, expected)


def test_a_repeated_edge_counts_once_and_may_repeat_a_training_edge():
    split = links.Split.from_parts(
        train=[(0, 0), (0, 1)], test=[(0, 1), (0, 3), (0, 3)], num_nodes=(1, 5)
    )
    ranking = links.rank(split, lambda users: [[5, 4, 3, 2, 1]])
    assert ranking.edges.tolist() == [[0, 1], [0, 3]] and ranking.ranks.tolist() == [1, 2]
    assert (ranking.recall(2), ranking.recall(3)) == (0.5, 1)
    assert "also training edges: 1." in str(ranking)
    assert ranking.interval("recall@2") == (0, 1)


@pytest.mark.parametrize("size", [1e-320, 1e-170, 1e170])
def test_a_cosine_does_not_depend_on_the_lengths(size):
    split, random = random_split("bipartite", 20, 50, 200), np.random.default_rng(8)
    a, b = (random.integers(-99, 100, (n, 6)) for n in (20, 50))
    ranking = links.rank(split, links.Embeddings(a * size, b * size, score="cosine"))
    assert np.array_equal(ranking.ranks, listed_ranks(split, pair_scores("cosine", a, b)))


def digest():
    """Of ranks among nearly equal scores, which any change of arithmetic would reorder."""
    random, hashed = np.random.default_rng(6), hashlib.sha256()
    split, triples = random_split("bipartite", 100, 1500, 500), random_triples(150, 3, 400)
    for dtype, noise in (("f4", 1e-6), ("f8", 1e-15)):
        a, b = (random.normal(size=(n, 22)).astype(dtype) for n in (100, 1500))
        near = (1 + noise * b).astype(dtype)
        rankings = [links.rank(split, links.Embeddings(a, b), 5)]
        for score in ("dot", "l1", "l2"):
            rankings.append(links.rank(split, links.Embeddings(a, near, score=score)))
        entities, relations = (x.view(np.result_type(dtype, "c8")) for x in (near[:150], a[:3]))
        rankings.append(
            links.rank(triples, links.Embeddings(entities, None, relations, "rotate"), 2000)
        )
        for ranking in rankings:
            hashed.update(ranking.ranks.tobytes() + ranking.values("coverage@5").tobytes())
    return hashed.hexdigest()


def test_threads_change_nothing(at_each_thread_count):
    assert len(set(at_each_thread_count(digest))) == 1


@pytest.mark.parametrize("simd", ["avx2", "scalar"])
def test_instruction_sets_change_nothing(simd):
    here = Path(__file__).parent
    code = f"import sys; sys.path += [{str(here)!r}, {str(here.parent)!r}]\n"
    code += "import test_ranking; print(test_ranking.digest())"
    environment = {**os.environ, "GRAPHGAUGE_SIMD": simd}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == digest()


def test_executors_change_nothing():
    distributed = pytest.importorskip("distributed")
    split, random = random_split("bipartite", 9000, 40, 30_000), np.random.default_rng(7)
    a, b = random.normal(size=(9000, 4)), random.normal(size=(40, 4))

    def results(model, executor):
        options = {"executor": executor}
        return (
            links.rank(split, model, **options).ranks.tolist(),
            links.top_links(split.network, model, 30, **options).pairs.tolist(),
            links.exact_metrics(split, model, **options).average_precision,
        )

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(**options) as client, ThreadPoolExecutor(2) as pool:
        for model in (links.Embeddings(a, b), "preferential_attachment", lambda u: a[u] @ b.T):
            assert results(model, client) == results(model, pool) == results(model, None)


SPLIT = links.Split.from_parts(train=[(0, 0), (1, 1)], test=[(1, 2), (2, 0)], num_nodes=(3, 4))
TRIPLES = links.Split.from_parts(train=[(0, 0, 1)], test=[(1, 1, 2)], num_nodes=3)
ONES = np.ones((3, 2))


def nan_at(source, target):
    scores = np.zeros((3, 4))
    scores[source, target] = np.nan
    return lambda sources: scores[sources]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: links.rank(SPLIT, nan_at(2, 3)), "source 2 .* candidate 3 as NaN"),
        (lambda: links.rank(SPLIT, nan_at(1, 2), 1), "source 1 .* candidate 2 as NaN"),
        (lambda: links.exact_metrics(SPLIT, nan_at(0, 3)), "source 0 .* candidate 3 as NaN"),
        (lambda: links.top_links(SPLIT.network, nan_at(0, 3), 1), "source 0 .* candidate 3"),
        (
            lambda: links.rank(SPLIT, links.Embeddings(ONES * np.inf, np.zeros((4, 2)))),
            "source 1 .* candidate 0 as NaN",
        ),
        (lambda: links.rank(SPLIT, lambda u: np.ones((4, 2))), r"source 1 .* \(2, 4\).* \(4, 2\)"),
        (lambda: links.rank(SPLIT, lambda u: None), "source 1 .* NoneType"),
        (
            lambda: links.rank(SPLIT, lambda u: [[1], [1, 2]]),
            "source 1 (is not a regular|must be real)",
        ),
        (lambda: links.rank(TRIPLES, lambda *_: [[1, 2]]), r"the query \(1, 1, \?\)"),
        (lambda: links.rank(SPLIT, ONES), "not ndarray"),
        (lambda: links.rank(SPLIT, "jaccard"), "bipartite"),
        (lambda: links.rank(TRIPLES, "jaccard"), "knowledge graph is popularity"),
        (
            lambda: links.rank(SPLIT, links.Embeddings(ONES, ONES)),
            "3 targets, but the network has 4",
        ),
        (lambda: links.rank(SPLIT, links.Embeddings(ONES)), "need sources and targets"),
        (lambda: links.rank(SPLIT, lambda a, b, c: 0), r"must take \(sources\)"),
        (lambda: links.rank(TRIPLES, lambda a: 0), r"must take \(nodes, relations, side\)"),
        (lambda: links.rank(SPLIT, lambda u: np.ma.masked_all((2, 4))), "masked scores"),
        (lambda: links.rank(TRIPLES, links.Embeddings(ONES)), "needs relations"),
        (lambda: links.rank(SPLIT, "popularity", part="val"), "no val edges"),
        (lambda: links.rank(SPLIT, "popularity", 0), "k must be"),
        (lambda: links.rank(SPLIT, "popularity", 2).mrr, "without k"),
        (lambda: links.rank(SPLIT, "popularity", 2).recall(3), "with k=3"),
        (lambda: links.rank(SPLIT, "popularity").values("recall"), "like ndcg@20"),
        (lambda: links.rank(SPLIT, "popularity").breakdown("side"), "one of degree"),
        (lambda: links.Embeddings([[1, 2], [3, np.nan]]), r"sources\[1\] holds NaN"),
        (lambda: links.Embeddings(ONES, np.ones((3, 3))), "sources 2, targets 3"),
        (lambda: links.Embeddings([1, 2]), "shape"),
        (lambda: links.Embeddings(ONES, None, ONES), "with relations"),
        (lambda: links.Embeddings(ONES, score="transe"), "needs relations"),
        (lambda: links.Embeddings(ONES, None, ONES, "rotate"), "complex numbers"),
        (lambda: links.Embeddings(ONES * 1j), "is complex"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
