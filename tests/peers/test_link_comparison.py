import networkx as nx
import numpy as np
import pytest
import torch
from graphgauge import links
from graphgauge.compat import pyg
from torch_geometric import seed_everything
from torch_geometric.data import Data
from torch_geometric.transforms import RandomLinkSplit


@pytest.mark.parametrize("digits", [0, 1, 8])
@pytest.mark.parametrize("sizes", [(30, 33), (300, 2000), (40_000, 50_000)])
def test_the_auc_test_is_mlstatkits(sizes, digits):
    delong = pytest.importorskip("MLstatkit").Delong_test
    random, labels = np.random.default_rng(0), np.repeat([1, 0], sizes)
    common = labels + random.normal(size=len(labels))
    scores = [(common + random.normal(size=len(labels))).round(digits) for _ in range(2)]
    models = {name: (s[labels == 1], s[labels == 0]) for name, s in zip("AB", scores)}
    (pair,) = links.compare(models).pairs
    z, pvalue, *_ = delong(labels, *scores)
    assert (-pair.difference / pair.stderr, pair.pvalue) == pytest.approx((z, pvalue), rel=1e-8)


@pytest.mark.parametrize("split_labels", [False, True])
def test_baselines_take_what_random_link_split_returns(split_labels):
    graph = nx.powerlaw_cluster_graph(200, 4, 0.7, seed=0)
    data = Data(edge_index=torch.tensor(list(graph.to_directed().edges)).T, num_nodes=200)
    seed_everything(0)
    transform = RandomLinkSplit(is_undirected=True, split_labels=split_labels)
    runs = [transform(data) for _ in range(3)]
    train, _, test = runs[0]
    seen = nx.empty_graph(200)
    seen.add_edges_from(train.edge_index.T.tolist())
    if split_labels:
        sides = test.pos_edge_label_index, test.neg_edge_label_index
    else:
        sides = (test.edge_label_index[:, test.edge_label == label] for label in (1, 0))
    scores = [[s for *_, s in nx.jaccard_coefficient(seen, side.T.tolist())] for side in sides]
    expected = links.evaluate(*scores).roc_auc
    assert links.baselines(runs[0]).metrics["jaccard"].roc_auc == expected
    assert links.baselines(runs).runs[0].metrics["jaccard"].roc_auc == expected


def test_baselines_count_an_edge_once_whether_or_not_the_graph_is_called_undirected():
    graph = nx.powerlaw_cluster_graph(200, 4, 0.7, seed=0)
    data = Data(edge_index=torch.tensor(list(graph.to_directed().edges)).T, num_nodes=200)
    parts = pyg.RandomLinkSplit(num_test=100)(data)
    result = links.baselines(parts)
    assert parts[2].edge_label.sum() == 100 and result.exact["jaccard"].num_positives == 50
    assert result.metrics["jaccard"].num_positives == result.metrics["jaccard"].num_negatives == 50
