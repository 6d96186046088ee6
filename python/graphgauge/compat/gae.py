"""Drop-in for ``gae.preprocessing`` in Kipf and Welling's graph auto-encoder code."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphgauge import links
from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked


def sparse_to_tuple(sparse_mx: Any) -> tuple[Any, Any, tuple[int, int]]:
    """A sparse matrix's coordinates, values and shape, as TensorFlow takes them.

    >>> from scipy import sparse
    >>> coordinates, values, shape = sparse_to_tuple(sparse.csr_matrix([[0, 5]]))
    >>> coordinates.tolist(), values.tolist(), shape
    ([[0, 1]], [5], (1, 2))
    """
    entries = sparse_mx.tocoo()
    return np.column_stack([entries.row, entries.col]), entries.data, entries.shape


def preprocess_graph(adj: Any) -> tuple[Any, Any, tuple[int, int]]:
    """The transpose of A + I, scaled on both sides by its row sums to the power -½, as a tuple.

    >>> preprocess_graph([[0, 1], [1, 0]])[1].round(9).tolist()
    [0.5, 0.5, 0.5, 0.5]
    """
    from scipy import sparse

    matrix = sparse.csr_matrix(adj)
    looped = matrix + sparse.identity(matrix.shape[0])
    scaling = sparse.diags(np.ravel(looped.sum(axis=1)) ** -0.5)
    return sparse_to_tuple((looped @ scaling).T @ scaling)


def construct_feed_dict(
    adj_normalized: Any, adj: Any, features: Any, placeholders: Mapping[str, Any]
) -> dict[Any, Any]:
    """The model's three inputs, each under its placeholder.

    >>> construct_feed_dict(1, 2, 3, {"features": "x", "adj": "a", "adj_orig": "target"})
    {'x': 3, 'a': 1, 'target': 2}
    """
    inputs = {"features": features, "adj": adj_normalized, "adj_orig": adj}
    return {placeholders[name]: value for name, value in inputs.items()}


@checked
def mask_test_edges(adj: Any) -> tuple[Any, Any, Any, list[list[int]], Any, list[list[int]]]:
    """Hold out 5% of the edges for validation and 10% for test, each with as many negatives.

    Returns ``adj_train, train_edges, val_edges, val_edges_false, test_edges, test_edges_false``.
    NumPy's global generator gives the seed, as it does in the original.

    >>> import networkx as nx
    >>> adj_train, *parts = mask_test_edges(nx.to_scipy_sparse_array(nx.cycle_graph(40)))
    >>> adj_train.nnz, [len(part) for part in parts]
    (68, [34, 2, 2, 4, 4])
    """
    from scipy import sparse

    network = links.Network(adj if sparse.issparse(adj) else sparse.coo_matrix(adj))
    if network.bipartite:
        raise InputError(f"adj must be square, not of the shape {network.num_nodes}")
    edges, nodes = network.num_edges, network.num_nodes
    seed = int(np.random.randint(2**62, dtype=np.int64))
    split = links.split(network, edges // 10, edges // 20, seed=seed, train_ratio=0)
    train = split.pruned.edges.astype(np.int32)
    starts = np.concatenate([[0], np.cumsum(np.bincount(train[:, 0], minlength=nodes))])
    upper = sparse.csr_matrix((np.ones(len(train)), train[:, 1].copy(), starts), (nodes, nodes))
    val, test = split.val.astype(np.int32), split.test.astype(np.int32)
    return upper + upper.T, train, val, split.val_neg.tolist(), test, split.test_neg.tolist()
