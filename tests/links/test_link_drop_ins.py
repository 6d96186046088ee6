"""What can be checked without torch; tests/peers compares with the originals."""

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError
from graphgauge.compat.gae import mask_test_edges
from graphgauge.compat.ogb import Evaluator
from link_cases import listed
from scipy import sparse


def test_mask_test_edges():
    graph = nx.gnm_random_graph(40, 219, seed=0)
    adjacency = sparse.csr_matrix(nx.to_numpy_array(graph) + np.eye(40))
    np.random.seed(0)
    pruned, train, val, val_false, test, test_false = mask_test_edges(adjacency)
    assert [len(part) for part in (val, val_false, test, test_false)] == [10, 10, 21, 21]
    assert sorted(listed(train) + listed(val) + listed(test)) == sorted(graph.edges)
    assert len(set(listed(val_false + test_false)) & set(nx.non_edges(graph))) == 31
    assert isinstance(pruned, sparse.csr_matrix) and set(pruned.data) == {1.0}
    assert set(zip(*pruned.nonzero())) == {*listed(train), *listed(train[:, ::-1])}
    np.random.seed(0)
    assert mask_test_edges(adjacency)[5] == test_false != mask_test_edges(adjacency)[5]


def test_ogb_on_numpy_arrays():
    scores = {"y_pred_pos": np.array([1.0, 5.0]), "y_pred_neg": np.ones((2, 4))}
    lists = Evaluator("ogbl-citation2").eval(scores)
    assert lists["mrr_list"].tolist() == pytest.approx([1 / 3, 1])
    assert [lists[f"hits@{k}_list"].tolist() for k in (1, 3, 10)] == [[0, 1], [1, 1], [1, 1]]
    with pytest.raises(InputError, match="y_pred_neg must be a 1-dimensional"):
        Evaluator("ogbl-ddi").eval(scores)
    scores["y_pred_neg"] = np.array([1.0, 2.0])
    assert Evaluator("ogbl-ddi").eval(scores) == {"hits@20": 1.0}
    assert Evaluator("ogbl-vessel").eval(scores) == {"rocauc": 0.625}
    scores["y_pred_pos"][1] = np.nan
    with pytest.raises(InputError, match="NaN"):
        Evaluator("ogbl-ddi").eval(scores)
