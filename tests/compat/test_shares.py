import functools
import pickle

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from compat import originals as plain
from graphgauge.compat import polygraph, spectre
from scipy.stats import binomtest

PATH, TRIANGLE = nx.path_graph(3), nx.complete_graph(3)
GENERATED = [PATH, PATH, TRIANGLE, nx.complete_graph(5), nx.Graph()]


def test_accuracies():
    graphs = [
        PATH,
        nx.balanced_tree(3, 3),
        nx.grid_2d_graph(21, 3),
        nx.complete_graph(5),
        nx.Graph(),
    ]
    assert spectre.eval_acc_planar_graph(graphs) == 0.6
    assert spectre.eval_acc_tree_graph(graphs) == 0.4
    assert spectre.eval_acc_lobster_graph(graphs) == spectre.eval_acc_grid_graph(graphs) == 0.2
    assert [spectre.is_lobster_graph(graph) for graph in graphs] == [True, *[False] * 4]
    assert len(PATH) == 3
    with pytest.raises(gg.InputError, match="no graphs"):
        spectre.eval_acc_tree_graph([])


def test_block_models():
    graphs = gg.datasets.sbm(4).to_networkx()
    fits = gg.validity.SBM().fit(graphs)
    assert fits.valid.any()
    assert [spectre.is_sbm_graph(graph) for graph in graphs] == fits.valid.tolist()
    assert spectre.eval_acc_sbm_graph(graphs, refinement_steps=100) == fits.valid.mean()
    assert spectre.eval_acc_sbm_graph(graphs, strict=False) == fits.tail_probability.mean()
    shares = functools.partial(spectre.eval_fraction_unique_non_isomorphic_valid, graphs, [PATH])
    assert shares(spectre.is_sbm_graph)[2] == fits.valid.mean()
    assert shares(functools.partial(spectre.is_sbm_graph, p_intra=0.9))[2] == 0


def test_fractions():
    assert spectre.eval_fraction_unique(GENERATED) == 0.8
    assert spectre.eval_fraction_isomorphic(GENERATED, [PATH]) == 0.4
    assert spectre.eval_fraction_isomorphic(GENERATED, []) == 0

    def plain_test(graph):
        return nx.is_connected(graph) and nx.check_planarity(graph)[0]

    for test in (spectre.is_planar_graph, plain_test):
        for given in (GENERATED, iter(GENERATED), gg.GraphSet(GENERATED)):
            found = spectre.eval_fraction_unique_non_isomorphic_valid(given, [TRIANGLE], test)
            assert found == (0.8, 0.6, 0.2)
    assert spectre.eval_fraction_unique_non_isomorphic_valid([PATH], []) == (1, 1, 1)
    copied = [PATH], [PATH], spectre.is_planar_graph
    assert spectre.eval_fraction_unique_non_isomorphic_valid(*copied) == (1, 0, 0)


def test_uniqueness_is_always_exact():
    two_squares = nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(4))
    assert nx.could_be_isomorphic(two_squares, nx.cycle_graph(8))
    assert spectre.eval_fraction_unique([two_squares, nx.cycle_graph(8)], precise=False) == 1


def test_a_users_test_gets_the_users_graphs():
    graphs = [nx.Graph(PATH, good=True), nx.Graph(TRIANGLE, good=False)]
    found = polygraph.VUN([], lambda graph: graph.graph["good"]).compute(graphs)
    assert found["valid"] == 0.5
    with pytest.raises(gg.InputError, match="True or False, but for graph 0"):
        polygraph.VUN([], nx.check_planarity).compute(graphs)


def test_polygraph_vun():
    metric = polygraph.VUN([TRIANGLE], spectre.is_planar_graph, confidence_level=0.9)
    found = pickle.loads(pickle.dumps(metric)).compute(GENERATED[:4])
    assert {name: share.mle for name, share in found.items()} == {
        "unique": 0.75,
        "novel": 0.75,
        "unique_novel": 0.5,
        "valid": 0.75,
        "valid_unique_novel": 0.25,
        "valid_novel": 0.5,
        "valid_unique": 0.5,
    }
    interval = found["valid_novel"]
    assert (interval.low, interval.high) == pytest.approx(binomtest(2, 4).proportion_ci(0.9))
    assert found["valid_unique"].low is None


@pytest.mark.parametrize(("count", "size"), [(12, 5), (300, 3)])
def test_polygraph_intervals(count, size):
    ref, pred = plain.some_graphs(count, 0.3, 0), plain.some_graphs(count + 3, 0.5, 1)
    random, values = np.random.default_rng(42), []
    for _ in range(20):
        x, y = ([s[i] for i in random.choice(len(s), size, replace=False)] for s in (ref, pred))
        values.append(spectre.clustering_stats(x, y))
    metric = polygraph.GaussianTVMMD2BenchmarkInterval(ref, size, num_samples=20, coverage=0.8)
    found = pickle.loads(pickle.dumps(metric)).compute(pred)["clustering"]
    expected = np.mean(values), np.std(values), *np.quantile(values, [0.1, 0.9]), 0.8
    assert tuple(found.to_dict().values()) == pytest.approx(expected)
    with pytest.raises(gg.InputError, match="subsample_size"):
        metric.compute(pred[: size - 1])
