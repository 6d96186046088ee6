"""What can be checked without torch; tests/peers compares with the originals."""

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError
from graphgauge.compat.gae import mask_test_edges
from graphgauge.compat.ogb import Evaluator
from graphgauge.compat.pyg import batched_negative_sampling
from graphgauge.compat.pyg.division import Division
from graphgauge.links.splits.inputs import is_reverse
from hypothesis import given
from hypothesis import strategies as st
from link_cases import listed, random_network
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


@given(
    st.sampled_from([0, 1, 2, 30, 90]),
    st.integers(0, 15),
    st.booleans(),
    st.booleans(),
    st.integers(0, 99),
)
def test_pyg_keeps_an_edge_with_its_reverse(missing, disjoint, repeated, tracked, seed):
    edges = random_network("undirected", 40, 0.15).edges
    arcs = np.random.default_rng(seed).permutation(np.concatenate([edges, edges[:, ::-1]]))[
        missing:
    ]
    rows = np.concatenate([arcs, arcs[:50]]) if repeated else arcs
    train, val, test, _, cut = Division(rows, 40, False).divide(7, 21, disjoint, tracked, seed)
    parts = [part.pairs for part in (train[:cut], train[cut:], val, test)]
    assert sorted(pair for part in parts for pair in listed(part)) == sorted(listed(rows))
    groups = [set(listed(part, "undirected")) for part in parts]
    assert sum(map(len, groups)) == len(set.union(*groups))
    sizes = [len(set(listed(parts[number]))) for number in (0, 2, 3)]
    assert sizes == pytest.approx([disjoint, 7, 21], abs=0 if missing == 90 else 1)
    assert (sizes[0] > 0) == (disjoint > 0)


def test_pyg_recognises_a_reverse():
    edges = random_network("bipartite", 20, 0.3).edges
    assert is_reverse(edges, edges[::-1, ::-1], (20, 11))
    assert not is_reverse(edges, edges[1:, ::-1], (20, 11), exactly=True)
    for first, second in ((edges[:50], edges[:45]), (edges[:45], edges[:50])):
        assert is_reverse(first, second[:, ::-1], (20, 11))
        assert not is_reverse(first[1:], second[1:, ::-1], (20, 11))


@pytest.mark.parametrize(
    "batch",
    [
        [0, 0, 0, 1, 1],
        [0, 0, 0, 0, 1, 1, 1],
        [0, 0, 0, 0, 1, 1, 1, 1],
        [1, 1, 1, 0, 0, 0],
        [[0, 0, 0, 1, 1, 1]],
        [0] * 6 + [1] * 6,
        [0] * 12,
    ],
)
def test_pyg_refuses_a_batch_that_does_not_fit(batch):
    triangle = np.array([[0, 1, 1, 2, 0, 2], [1, 0, 2, 1, 2, 0]])
    with pytest.raises(InputError, match="batch must"):
        batched_negative_sampling(np.hstack([triangle, triangle + 3]), np.array(batch))
