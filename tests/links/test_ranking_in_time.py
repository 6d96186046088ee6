"""Ranking against all candidates where some nodes come later, beside brute force."""

import numpy as np
import pytest
from graphgauge import InputError, links

SIZE = 60
KINDS = ("undirected", "directed", "bipartite")


def growing(kind, are_events):
    """Nodes arrive all the time, in an order that their numbers do not show."""
    random, times = np.random.default_rng(0), np.arange(700)
    arrived = (random.random((700, 2)) * np.linspace(5, SIZE, 700)[:, None]).astype(int)
    pairs = np.argsort(random.random(SIZE))[arrived]
    pairs, times = (each[pairs[:, 0] != pairs[:, 1]] for each in (pairs, times))
    size = (SIZE, SIZE) if kind == "bipartite" else SIZE
    options = {"num_nodes": size, "directed": kind == "directed"}
    if are_events:
        return links.split(links.Events(pairs, times, **options), test=0.2, val=0.2)
    return links.split(links.Network(pairs, times=times, **options), 0.2, 0.2, by_time=True)


def matrix(split, *parts):
    linked = np.zeros((SIZE, SIZE), bool)
    linked[tuple(np.concatenate([getattr(split, part) for part in parts]).T)] = True
    return linked | linked.T if split.network.kind == "undirected" else linked


def rivals_of(split, part, are_events):
    so_far = matrix(split, "train", "val", part)
    exist = [so_far.any(axis=1), so_far.any(axis=0)]
    rivals = ~(matrix(split, part) if are_events else matrix(split, "train", "val", "test"))
    if not split.network.bipartite:
        exist = [exist[0] | exist[1]] * 2
        np.fill_diagonal(rivals, False)
    return rivals & np.outer(*exist)


def models_of(split, part):
    """Each model, with all its scores."""
    random = np.random.default_rng(1)
    a, b = random.integers(-9, 10, (2, SIZE, 5)).astype(float)
    seen = matrix(split, *["train", "val"][: 1 + (part == "test")]).astype(int)
    yield links.Embeddings(a, b), a @ b.T
    yield (lambda sources: a[sources] @ b.T), a @ b.T
    if split.network.kind == "undirected":
        yield links.Embeddings(a), a @ a.T
        yield "common_neighbors", seen @ seen
    else:
        yield "popularity", np.tile(seen.sum(axis=0), (SIZE, 1))


@pytest.mark.parametrize("are_events", [False, True])
@pytest.mark.parametrize("part", ["val", "test"])
@pytest.mark.parametrize("kind", KINDS)
def test_ranks_are_among_the_nodes_that_exist(kind, part, are_events):
    split = growing(kind, are_events)
    rivals, edges = rivals_of(split, part, are_events), np.argwhere(matrix(split, part))
    for model, scores in models_of(split, part):
        ranking = links.rank(split, model, None, part, "pessimistic", batch_size=7)
        expected = [1 + np.sum(scores[a, rivals[a]] >= scores[a, b]) for a, b in edges]
        assert np.array_equal(ranking.edges, edges)
        assert np.array_equal(ranking.ranks, expected)
        assert "nodes that exist" in str(links.compare({"model": ranking}))
        assert sum(len(each.ranks) for each in ranking.breakdown("degree").values()) == len(edges)


@pytest.mark.parametrize("part", ["val", "test"])
@pytest.mark.parametrize("kind", KINDS)
def test_non_edges_are_among_the_nodes_that_exist(kind, part):
    split = growing(kind, False)
    sides = matrix(split, part), rivals_of(split, part, False)
    if kind == "undirected":
        sides = [np.triu(side) for side in sides]
    for model, scores in models_of(split, part):
        expected = links.evaluate(*(scores[side] for side in sides))
        exact = links.exact_metrics(split, model, part=part)
        assert exact.num_negatives == expected.num_negatives
        assert exact.average_precision == pytest.approx(expected.average_precision)


def test_each_users_latest_edges_have_no_common_time():
    network = growing("bipartite", False).network
    split = links.split(network, 1, 1, by_time=True, per_user=True, negatives=None)
    ranking = links.rank(split, "popularity", part="val")
    assert ranking.expected_mean_rank == pytest.approx(
        np.mean(1 + (SIZE - network.degrees[0][ranking.queries]) / 2)
    )
    assert "nodes that exist" not in str(ranking)


def test_a_past_pair_that_does_not_recur_is_a_miss():
    times = {"train_times": [1, 2, 3], "test_times": [4]}
    train = [(0, 0), (0, 1), (0, 2)]
    split = links.Split.from_parts(train=train, test=[(0, 2)], num_nodes=(1, 4), **times)
    ranking = links.rank(split, lambda users: [[3, 2, 1, np.nan]])
    assert ranking.ranks.tolist() == [3] and ranking.recall(2) == 0


def test_a_nan_is_named_by_the_numbers_of_the_whole_network():
    times = {"train_times": [1], "test_times": [4]}
    split = links.Split.from_parts(train=[(2, 3)], test=[(2, 1)], num_nodes=(3, 4), **times)
    with pytest.raises(InputError, match=r"source 2 .* candidate 3 as NaN"):
        links.rank(split, lambda users: [[0, 0, 0, np.nan]])


def test_what_has_no_figures_against_all_non_edges():
    events = growing("undirected", True)
    with pytest.raises(InputError, match="events can recur"):
        links.exact_metrics(events)
    by_node = links.split(events.network, by_node=True)
    with pytest.raises(InputError, match="split by node"):
        links.exact_metrics(by_node, links.Embeddings(np.ones((SIZE, 1))))
