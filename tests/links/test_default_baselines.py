import numpy as np
import pytest
from graphgauge import InputError, links
from link_cases import KINDS, large_network, random_network
from pytest import approx


@pytest.mark.parametrize("kind", KINDS)
def test_a_small_network_gets_every_heuristic_that_suits_it(kind):
    result = links.baselines(links.split(random_network(kind, 60, 0.1)))
    expected = links.HEURISTICS[4:] if kind == "bipartite" else links.HEURISTICS
    assert tuple(result.metrics) == tuple(result.exact) == expected


def test_a_large_network_gets_the_quick_ones_and_names_the_rest():
    result = links.baselines(links.split(large_network(), 200, 0))
    assert tuple(result.metrics) == links.HEURISTICS[:6]
    assert tuple(result.exact) == links.HEURISTICS[:5]
    assert "speed: shortest_path, katz, ppr" in result.notes[0] and "for l3" in result.notes[1]


def test_l3_finds_the_groups_of_a_bipartite_network():
    chances = np.kron(np.eye(5), np.full((20, 12), 0.5)) + 0.005
    edges = np.argwhere(np.random.default_rng(0).random(chances.shape) < chances)
    metrics = links.baselines(links.split(links.Network(edges, chances.shape))).metrics
    assert metrics["l3"].roc_auc > 0.85 and metrics["preferential_attachment"].roc_auc < 0.6


def test_katz_is_left_out_where_it_diverges_unless_it_is_named():
    split = links.split(random_network("undirected", 300, 0.85), 20, 0, train_ratio=0)
    result = links.baselines(split, exact=False)
    assert "katz" not in result.metrics and "Left out katz" in result.notes[0]
    with pytest.raises(InputError, match="diverges"):
        links.baselines(split, ["katz"])


def test_katz_is_left_out_where_its_series_is_slow_to_sum():
    for nodes, density, is_run in ((300, 0.3, True), (400, 0.49, False)):
        split = links.split(random_network("undirected", nodes, density), 20, 0, train_ratio=0)
        assert ("katz" in links.baselines(split, exact=False).metrics) == is_run


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("heuristic", [*links.HEURISTICS[:8], "ppr:tolerance=1e-3"])
def test_exact_metrics_around_hubs(heuristic, directed, at_each_thread_count):
    split = links.split(large_network(300, 1200, directed=directed), negatives=None)
    pairs = np.argwhere(~np.eye(300, dtype=bool) if directed else ~np.tri(300, dtype=bool))
    sides = split.test, pairs[~split.network.has_edges(pairs)]
    expected = links.evaluate(*(links.score(split.pruned, side, heuristic) for side in sides))
    for exact in at_each_thread_count(lambda: links.exact_metrics(split, heuristic)):
        assert exact.num_negatives == expected.num_negatives
        assert exact.roc_auc == approx(expected.roc_auc, rel=1e-12)
        assert exact.average_precision == approx(expected.average_precision, rel=1e-12)
