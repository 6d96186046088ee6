"""Drop-in for the edge split in Kipf and Welling's graph auto-encoder code."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge import links
from graphgauge._base.errors import InputError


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
