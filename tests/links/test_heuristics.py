import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import assume, given
from hypothesis import strategies as st
from link_cases import large_network, listed, networks, non_edges, random_network, ring
from pytest import approx

ORACLES = {
    "common_neighbors": lambda graph, pairs: [
        (a, b, len(list(nx.common_neighbors(graph, a, b)))) for a, b in pairs
    ],
    "jaccard": nx.jaccard_coefficient,
    "adamic_adar": nx.adamic_adar_index,
    "resource_allocation": nx.resource_allocation_index,
    "preferential_attachment": nx.preferential_attachment,
}


def assert_matches_networkx(network, pairs):
    graph = nx.empty_graph(network.num_nodes)
    graph.add_edges_from(listed(network.edges))
    for heuristic, oracle in ORACLES.items():
        expected = [score for *_, score in oracle(graph, pairs)]
        np.testing.assert_allclose(links.score(network, pairs, heuristic), expected, rtol=1e-13)


@given(networks(["undirected", "directed"]), st.randoms())
def test_scores_match_networkx_in_the_order_given(network, random):
    assert_matches_networkx(
        network, [random.sample(range(network.num_nodes), 2) for _ in range(20)]
    )


def test_scores_on_a_network_with_hubs(at_each_thread_count):
    network = large_network(8000, 70_000)
    pairs = np.concatenate([network.edges, links.sample_negatives(network, 20_000)])
    assert_matches_networkx(network, listed(pairs[::150]))
    for scores in at_each_thread_count(lambda: links.score(network, pairs)):
        np.testing.assert_array_equal(scores[::150], links.score(network, pairs[::150]))


@pytest.mark.parametrize("density", [0.1, 0.9])
@pytest.mark.filterwarnings("ignore:The walks past")
def test_many_pairs_of_a_dense_network_score_as_few_do(density):
    network = random_network("undirected", 150, density)
    pairs = links.sample_negatives(network, 400)
    assert_matches_networkx(network, listed(pairs))
    for heuristic in links.HEURISTICS:
        few = links.score(network, pairs[:20], heuristic)
        np.testing.assert_array_equal(links.score(network, pairs, heuristic)[:20], few)


def test_scores_do_not_depend_on_node_order():
    network = random_network("undirected", 60, 0.4)
    pairs, renamed = links.sample_negatives(network, 300), np.random.default_rng(0).permutation(60)
    for heuristic in links.HEURISTICS:
        moved = links.score(links.Network(renamed[network.edges]), renamed[pairs], heuristic)
        np.testing.assert_array_equal(links.score(network, pairs, heuristic), moved)


@given(networks(), st.sampled_from(links.HEURISTICS))
def test_exact_metrics_are_those_of_listing_every_non_edge(network, heuristic):
    assume(network.num_non_edges)
    assume(not network.bipartite or heuristic not in links.HEURISTICS[:4])
    split = links.split(network, network.num_edges // 4 + 1, network.num_edges // 8, negatives=None)
    sides = (
        links.score(split.pruned, p, heuristic) for p in (split.test, list(non_edges(network)))
    )
    expected, exact = links.evaluate(*sides), links.exact_metrics(split, heuristic)
    for name in ("num_negatives", "roc_auc", "average_precision", "mrr"):
        assert getattr(exact, name) == approx(getattr(expected, name))
    assert exact.auc_interval() == approx(expected.auc_interval(), abs=1e-6)
    assert exact.best_f1() == expected.at_threshold(exact.best_f1().threshold)
    assert exact.best_f1().f1 == expected.best_f1().f1
    for k in {1, (network.num_non_edges + 1) // 2, network.num_non_edges}:
        assert exact.hits(k) == expected.hits(k)
        assert exact.precision_at(k) == approx(expected.precision_at(k))


def test_baselines_use_the_pruned_graph():
    split = links.split(ring(60, (1, 2)), negatives="corrupt", ratio=5)
    result = links.baselines(split)
    sides = (links.score(split.pruned, pairs, "jaccard") for pairs in (split.test, split.test_neg))
    assert result.metrics["jaccard"].mrr == links.evaluate(*sides).mrr
    assert list(result.exact) == list(links.HEURISTICS) and result.non_edges is None


def test_bad_requests_are_named():
    network = links.Network(ring(5))
    with pytest.raises(InputError, match=r"pairs\[1\] has the node 5"):
        links.score(network, [(0, 1), (0, 5)])
    with pytest.raises(InputError, match="to itself"):
        links.score(network, [(2, 2)])
    with pytest.raises(InputError, match="use preferential_attachment"):
        links.score(links.Network([(0, 0)], (2, 2)), [(0, 1)], "jaccard")
    with pytest.raises(InputError, match="only at the thresholds"):
        links.exact_metrics(links.split(ring(30, (1, 2)))).at_threshold(0.123)
