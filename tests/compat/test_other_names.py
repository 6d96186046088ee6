"""Smaller names of the drop-ins, and calls that the originals accept."""

import collections

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from compat import originals as plain
from graphgauge.compat import gae, gdss, gran, graphrnn, ogb, polygraph, spectre
from scipy import sparse


@pytest.mark.parametrize("collect", [collections.deque, lambda g: dict(enumerate(g)).values()])
def test_a_users_test_gets_the_graphs_of_any_collection(collect):
    graphs = [nx.Graph(nx.path_graph(n), good=n > 2) for n in (2, 3, 4)]
    metric = polygraph.VUN([], lambda graph: graph.graph.get("good", False))
    assert metric.compute(collect(graphs))["valid"] == 2 / 3


def test_the_third_argument_of_emd():
    rows = [1, 0, 0], [0, 0, 1]
    assert gdss.emd(*rows, 100) == graphrnn.emd(*rows, 100) == 0.02
    assert gran.emd(*rows, 100) == spectre.emd(*rows, 100) == 2


@pytest.mark.parametrize(
    ("positives", "negatives", "ranks"),
    [
        ([0.9, 0.5, 0.0], [[0.5, 0.1]], [1, 1.5, 3]),
        ([0.9, 0.0], [[0.5]], [1, 2]),
        ([0.5], [[0.9, 0.7], [0.1, 0.2]], [3, 1]),
    ],
)
def test_ogb_broadcasts(positives, negatives, ranks):
    scores = {"y_pred_pos": np.array(positives), "y_pred_neg": np.array(negatives)}
    assert 1 / ogb.Evaluator("ogbl-citation2").eval(scores)["mrr_list"] == pytest.approx(ranks)


def test_eigval_stats():
    random = np.random.default_rng(0)
    sides = random.uniform(-1, 4, (4, 9)), random.uniform(0, 2, (6, 9))
    x, y = ([np.histogram(v.clip(0, 3), 200, (-1e-5, 3))[0] / 9 for v in side] for side in sides)
    assert spectre.eigval_stats(*sides, 3) == pytest.approx(plain.mmd(x, y, plain.gaussian_tv))
    moved = plain.mmd(x, y, lambda a, b: np.abs(np.cumsum(a - b)).sum())
    assert spectre.eigval_stats(*sides, 3, compute_emd=True) == pytest.approx(moved)
    with pytest.raises(gg.InputError, match="NaN"):
        spectre.eigval_stats([[np.nan]], [[1.0]])


def test_gae_normalises():
    matrix = np.random.default_rng(0).integers(0, 3, (6, 6))
    looped = matrix + np.eye(6)
    coordinates, values, shape = gae.preprocess_graph(sparse.csr_matrix(matrix))
    found = sparse.coo_matrix((values, tuple(coordinates.T)), shape).toarray()
    assert found == pytest.approx(looped.T / np.sqrt(np.outer(looped.sum(1), looped.sum(1))))


def test_rbf_takes_the_best_width():
    sides = plain.some_graphs(5, 0.3, 0), plain.some_graphs(7, 0.5, 1)
    x, y = ([plain.clustering(graph) for graph in side] for side in sides)
    scale = np.sqrt(np.mean([np.sum((a - b) ** 2) for a in x for b in y]))
    widths = scale * np.array([0.01, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10])
    best = max(plain.mmd(x, y, plain.gaussian, sigma=width) for width in widths)
    found = polygraph.RBFMMD2Benchmark(sides[0]).compute(sides[1])
    assert found["clustering"] == pytest.approx(best)
    same = [nx.path_graph(7)] * 3
    assert max(polygraph.RBFMMD2Benchmark(same).compute(same).values()) == pytest.approx(0)


def test_pgd_interval():
    metric = polygraph.StandardPGDInterval(gg.datasets.tree(60, nodes=12), 30, num_samples=2)
    far = metric.compute(gg.datasets.planar(60, nodes=12))
    near = metric.compute(gg.datasets.tree(60, nodes=12, seed=1))
    assert near["pgd"].mean < 0.4 < 0.8 < far["pgd"].mean
    assert sum(far["pgd_descriptor"].values()) == 1
    with pytest.raises(gg.InputError, match="twice subsample_size"):
        metric.compute(gg.datasets.tree(59, nodes=12))
    with pytest.raises(gg.InputError, match="variant"):
        polygraph.StandardPGD(gg.datasets.tree(8), "informedness")
