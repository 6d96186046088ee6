import re
from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import KINDS, large_network, listed, networks, non_edges, random_network, ring
from scipy.stats import chisquare


def assert_fits(counts, weights):
    """The counts are a plausible sample of the weights."""
    assert set(counts) <= set(weights)
    scale = sum(counts.values()) / sum(weights.values())
    assert (
        chisquare([counts[key] for key in weights], [scale * w for w in weights.values()]).pvalue
        > 1e-4
    )


@given(networks(), st.floats(0, 1), st.integers(0, 99))
def test_exactly_as_many_distinct_non_edges(network, share, seed):
    free = non_edges(network)
    count = round(share * len(free))
    drawn = links.sample_negatives(network, count, seed=seed)
    assert drawn.shape == (count, 2) and drawn.dtype == np.int64
    assert len(set(listed(drawn)) & free) == count
    with pytest.raises(InputError, match=f"only {len(free)} exist"):
        links.sample_negatives(network, len(free) + 1)


@given(networks(), st.integers(1, 300))
def test_degree_negatives_join_nodes_that_have_edges(network, count):
    sources, targets = map(set, network.edges.T.tolist())
    if network.kind == "undirected":
        sources = targets = sources | targets
    free = {(a, b) for a, b in non_edges(network) if a in sources and b in targets}
    if not free:
        with pytest.raises(InputError, match="too few non-edges"):
            links.sample_negatives(network, count, "degree")
        return
    drawn = links.sample_negatives(network, count, "degree")
    assert drawn.shape == (count, 2) and set(listed(drawn)) <= free


def test_nearly_complete_graph():
    network = links.Network(set(combinations(range(5), 2)) - {(0, 3), (1, 4)})
    for seed in range(20):
        assert set(listed(links.sample_negatives(network, 2, seed=seed))) == {(0, 3), (1, 4)}
    with pytest.raises(InputError, match="only 2 exist"):
        links.sample_negatives(network, 3)


def test_bipartite_diagonal_and_sides():
    square = links.Network([(0, 1), (1, 0)], (2, 2))
    assert square.num_edges == 2
    assert set(listed(links.sample_negatives(square, 2))) == {(0, 0), (1, 1)}
    assert links.sample_negatives(links.Network([(0, 0)], (5, 3)), 14).max(axis=0).tolist() == [
        4,
        2,
    ]


def test_every_subset_and_order_of_a_ring_is_equally_likely():
    network = links.Network(ring(6))
    sampler = links.NegativeSampler(network)
    counts = Counter(tuple(listed(sampler(3))) for _ in range(10_000))
    assert_fits(counts, dict.fromkeys(permutations(non_edges(network), 3), 1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("density", "count"), [(0.2, 1), (0.2, 8), (0.9, 1)])
def test_each_pair_is_equally_likely(kind, density, count):
    network = random_network(kind, 16, density)
    sampler = links.NegativeSampler(network)
    counts = Counter(listed([sampler(count)[-1] for _ in range(3000)]))
    assert_fits(counts, dict.fromkeys(non_edges(network), 1))


@pytest.mark.parametrize("count", [100_000, 400_000])
def test_large_samples_are_uniform_and_shuffled(count):
    network = large_network(1500, 100_000)
    drawn = links.sample_negatives(network, count)
    assert links.Network(drawn).num_edges == count and not network.has_edges(drawn).any()
    free = np.arange(1499, -1, -1) - np.bincount(network.edges[:, 0], minlength=1500)
    weights = dict(enumerate(free.reshape(30, 50).sum(axis=1)))
    for piece in (drawn, drawn[:5000], drawn[-5000:]):
        assert_fits(Counter((piece[:, 0] // 50).tolist()), weights)
    assert abs(np.corrcoef(drawn[1:, 0], drawn[:-1, 0])[0, 1]) < 0.015


def end_counts(pairs, kind):
    sources, targets = (Counter(column) for column in pairs.T.tolist())
    return (sources + targets,) * 2 if kind == "undirected" else (sources, targets)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("step", [1, 2])
def test_degree_proportional_ends_however_many_are_drawn(kind, step):
    network = random_network(kind, 90, 0.03, seed=3)
    positives = network.edges[::step]
    sources, targets = end_counts(positives, kind)
    weights = {(a, b): sources[a] * targets[b] for a, b in non_edges(network)}
    options = {"positives": positives} if step > 1 else {}
    counts = Counter(listed(links.sample_negatives(network, 100_000, "degree", **options)))
    assert_fits(counts, {pair: weight for pair, weight in weights.items() if weight})


@pytest.mark.parametrize("kind", KINDS)
def test_degrees_are_matched_although_the_hubs_are_all_linked(kind):
    ends = (600 * np.random.default_rng(0).random((6000, 2)) ** 4).astype(int)
    network = links.Network(ends, (600, 600) if kind == "bipartite" else 600, kind == "directed")
    drawn = links.sample_negatives(network, 50 * network.num_edges, "degree")
    for wanted, found in zip(end_counts(network.edges, kind), end_counts(drawn, kind)):
        misplaced = sum(abs(wanted[node] - found[node] / 50) for node in wanted) / 2
        assert misplaced < 0.06 * sum(wanted.values())


def test_a_sampler_gives_fresh_repeatable_epochs_and_honours_exclusions():
    network = links.Network(ring(50))
    sampler = links.NegativeSampler(network, seed=4)
    first, second = sampler(30), sampler(30)
    assert listed(first) == listed(links.sample_negatives(network, 30, seed=4)) != listed(second)
    assert listed(sampler(30, epoch=1)) == listed(second)
    rest = links.sample_negatives(network, network.num_non_edges - 30, exclude=first)
    assert set(listed(rest)) == non_edges(network) - set(listed(first))


@given(
    networks(),
    st.sampled_from(["corrupt", "hard"]),
    st.sampled_from(["either", "source", "target"]),
    st.integers(1, 12),
)
def test_negatives_for_each_positive(network, strategy, replace, count):
    strategy = "corrupt" if network.bipartite else strategy
    positives, free = network.edges[::3][:6], non_edges(network)
    kept = {"either": (0, 1), "source": (1,), "target": (0,)}[replace]

    def options_of(positive):
        if network.kind == "undirected":
            return {pair for pair in free if any(positive[end] in pair for end in kept)}
        return {pair for pair in free if any(positive[end] == pair[end] for end in kept)}

    fewest = min(len(options_of(positive)) for positive in positives)
    options = {"positives": positives, "replace": replace}
    try:
        drawn = links.sample_negatives(network, count, strategy, **options)
    except InputError as error:
        assert re.search("ask for fewer|has no negative", str(error))
        assert fewest < count
        return
    assert drawn.shape == (len(positives), count, 2)
    for positive, row in zip(positives, drawn):
        assert len(set(listed(row, network.kind)) & options_of(positive)) == count
        if network.kind == "undirected":
            assert (row[:, 0] < row[:, 1]).all()
        else:
            assert all(any(pair[end] == positive[end] for end in kept) for pair in row)


@pytest.mark.parametrize("directed", [False, True])
def test_replacements_are_uniform(directed):
    network = links.Network([(4, 1), (4, 5), (4, 9)], 12, directed)
    sampler = links.NegativeSampler(network, "corrupt", replace="target")
    counts = Counter(sampler(1, positives=[(4, 1)]).sum() - 4 for _ in range(1000))
    assert_fits(counts, dict.fromkeys(set(range(12)) - {1, 4, 5, 9}, 1))


def test_one_new_target_for_each_edge_of_a_large_network():
    network = large_network(600, 150_000, directed=True)
    drawn = links.sample_negatives(network, 1, "corrupt", replace="target")[:, 0]
    assert (drawn[:, 0] == network.edges[:, 0]).all() and not network.has_edges(drawn).any()
    degrees = np.bincount(network.edges[:, 0])
    weights = {(a, b): degrees[a] / (599 - degrees[a]) for a, b in non_edges(network) if a < 4}
    assert_fits(Counter(listed(drawn[drawn[:, 0] < 4])), weights)


@pytest.mark.parametrize("directed", [False, True])
def test_the_centre_of_a_star_has_no_negative(directed):
    star = links.Network([(0, leaf) for leaf in range(1, 6)], directed=directed)
    with pytest.raises(InputError, match=r"no negative|only 0 exist"):
        links.sample_negatives(star, 1, "corrupt", replace="target")
    assert not star.has_edges(links.sample_negatives(star, 2, "corrupt")).any()


def test_hard_negatives_are_the_best_ranked():
    graph = nx.powerlaw_cluster_graph(80, 4, 0.5, seed=1)
    for source, target in list(graph.edges)[::20]:
        options = {"positives": [(source, target)], "replace": "target"}
        drawn = links.sample_negatives(graph, 5, "hard", **options)[0]
        rivals = [(source, other) for other in nx.non_neighbors(graph, source)]
        ranked = [
            [s for *_, s in nx.resource_allocation_index(graph, p)] for p in (listed(drawn), rivals)
        ]
        np.testing.assert_allclose(sorted(ranked[0]), sorted(ranked[1])[-5:])


@pytest.mark.parametrize("heuristic", links.HEURISTICS[:4])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("count", "others"), [(3, 700), (40, 700), (450, 700), (6, 3000)])
def test_hard_negatives_are_the_best_ranked_around_hubs(heuristic, directed, count, others):
    random = np.random.default_rng(0)
    spokes = [(n, hub) for hub in range(4) for n in range(4, 900) if random.random() < 0.35]
    network = links.Network([*spokes, *random.integers(900, size=(others, 2))], 900, directed)
    assert_best_ranked(network, network.edges[network.edges[:, 0] >= 4][::3], heuristic, count)


@pytest.mark.parametrize("heuristic", links.HEURISTICS[:4])
@pytest.mark.parametrize(
    ("nodes", "count", "others"), [(1500, 1, 0), (4500, 30, 3000), (20_000, 8, 2000)]
)
def test_hard_negatives_where_each_node_has_its_own_hubs(heuristic, nodes, count, others):
    """Among 20,000 nodes, the smallest hubs are too sparse for a row of bits."""
    random = np.random.default_rng(0)
    spokes = np.argwhere(random.random((min(nodes, 4500), 40)) < np.linspace(0.06, 0.3, 40))
    edges = np.concatenate([spokes, random.integers(min(nodes, 4500), size=(others, 2))])
    network = links.Network(random.permutation(nodes)[edges], nodes)
    assert_best_ranked(network, random.permutation(network.edges)[:60], heuristic, count)


def assert_best_ranked(network, positives, heuristic, count):
    options = {"positives": positives, "replace": "target", "heuristic": heuristic}
    drawn = links.sample_negatives(network, count, "hard", **options)
    assert not network.has_edges(drawn).any()
    nodes = np.arange(network.num_nodes)
    for source, row, scores in zip(positives[:, 0], drawn, links.score(network, drawn, heuristic)):
        rivals = np.stack([np.full(len(nodes) - 1, source), np.delete(nodes, source)], axis=1)
        best = np.sort(links.score(network, rivals[~network.has_edges(rivals)], heuristic))
        assert np.sort(scores).tolist() == best[-count:].tolist()
        assert len(np.unique(row.sum(axis=1))) == count


@pytest.mark.parametrize("leaves", [12, 400])
def test_each_positive_breaks_ties_on_its_own(leaves):
    star = links.Network([(0, leaf) for leaf in range(1, leaves + 1)], 2 * leaves, directed=True)
    positives = [(1, 2)] * 6000 + [(leaf, 0) for leaf in range(1, leaves + 1)]
    drawn = links.sample_negatives(star, 2, "hard", positives=positives, replace="target")
    assert_fits(
        Counter(drawn[:6000, :, 1].ravel().tolist()), dict.fromkeys(range(3, leaves + 1), 1)
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("strategy", ["corrupt", "hard"])
def test_a_held_out_positive_is_not_its_own_negative(strategy, directed):
    path = links.Network([(0, 1), (1, 2)], 4, directed)
    sampler = links.NegativeSampler(path, strategy, replace="target")
    assert set(listed(sampler(1, positives=[(0, 2)] * 50))) == {(0, 3)}
    with pytest.raises(InputError, match=r"no negative|only 0 exist"):
        links.sample_negatives(
            path, 1, strategy, positives=[(0, 2)], replace="target", exclude=[(0, 3)]
        )


@pytest.mark.parametrize("strategy", ["corrupt", "hard"])
def test_the_order_of_the_ends_does_not_tell_a_negative(strategy):
    network = random_network("undirected", 90, 0.06)
    split = links.split(network, negatives=strategy, ratio=3)
    for pairs in (split.test, split.test_neg, split.val_neg, split.train_neg):
        assert (pairs[..., 0] < pairs[..., 1]).all()
    positives = np.concatenate([split.test, split.val[:, ::-1]])
    drawn = links.sample_negatives(network, 3, strategy, positives=positives)
    assert ((positives[:, 0] < positives[:, 1]) == (drawn[..., 0] < drawn[..., 1]).T).all()


def test_within_the_graphs_of_a_batch():
    sampler = links.NegativeSampler(links.Network([(3, 4), (0, 1)], 6))
    drawn = listed(sampler.within([0, 0, 0, 1, 1, 1], [9, 9]))
    assert (set(drawn[:2]), set(drawn[2:])) == ({(0, 2), (1, 2)}, {(3, 5), (4, 5)})
    with pytest.raises(InputError, match="rising order"):
        sampler.within([0, 1, 0, 1, 1, 1], [1, 1])
