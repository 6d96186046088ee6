"""Drop-in for ``implicit.evaluation.ranking_metrics_at_k``."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge import links
from graphgauge._base.errors import InputError, check_int
from graphgauge._base.guards import checked
from graphgauge._base.types import Ints


@checked
def ranking_metrics_at_k(
    model: Any,
    train_user_items: Any,
    test_user_items: Any,
    K: int = 10,
    show_progress: bool = True,
    num_threads: int = 1,
) -> dict[str, float]:
    """implicit's ``precision``, ``map``, ``ndcg`` and ``auc`` of each user's first ``K`` items.

    Its precision is all hits over all possible hits, which `links.Ranking.precision` is not. A
    model with no factors is asked to ``recommend``. The last two arguments have no effect.

    >>> from scipy import sparse
    >>> from types import SimpleNamespace
    >>> model = SimpleNamespace(user_factors=np.ones((1, 1)), item_factors=np.c_[[4, 3, 2, 1]])
    >>> train, test = sparse.csr_matrix([[1, 0, 0, 0]]), sparse.csr_matrix([[0, 0, 1, 0]])
    >>> ranking_metrics_at_k(model, train, test, K=2)["map"]
    0.5
    """
    K, train = check_int("K", K, 1), train_user_items.tocsr()
    test = _network(test_user_items)
    users = np.flatnonzero(test.degrees[0])
    if not len(users):
        raise InputError("test_user_items is empty")
    model = model.to_cpu() if hasattr(model, "to_cpu") else model
    if hasattr(model, "item_factors"):
        factors = links.Embeddings(model.user_factors, model.item_factors)
        pairs = links.top_links(_network(train), factors, K, sources=users).pairs
    else:
        items = model.recommend(users.astype(np.int32), train[users], N=K)[0]
        pairs = np.stack([np.repeat(users, items.shape[1]), items.ravel()], axis=1)
        pairs = pairs[pairs[:, 1] >= 0]
    is_hit = test.has_edges(pairs)
    user, position = pairs[is_hit, 0], _positions(pairs[:, 0])[is_hit]
    order, size = _positions(user), test.num_nodes[0]
    gains = 1 / np.log2(np.arange(2, K + 2))
    hits, precisions, gained, misses_after = (
        np.bincount(user, weights, size)[users]
        for weights in (None, order / position, gains[position - 1], K - position + 1 - order)
    )
    liked = test.degrees[0][users]
    possible, others = np.minimum(liked, K), test.num_nodes[1] - liked
    # Beyond the list, the ROC curve is a straight line.
    area = misses_after + (hits + liked) / 2 * (others - (K - hits))
    return {
        "precision": float(hits.sum() / possible.sum()),
        "map": float(np.mean(precisions / possible)),
        "ndcg": float(np.mean(gained / np.cumsum(gains)[possible - 1])),
        "auc": float(np.mean(area / (liked * others))),
    }


def _network(user_items: Any) -> links.Network:
    """Every stored entry is an edge, also one that is 0."""
    entries = user_items.tocoo()
    return links.Network(np.stack([entries.row, entries.col], axis=1), entries.shape)


def _positions(users: Ints) -> Ints:
    """Each row's place among those of its user, from 1."""
    firsts = np.flatnonzero(np.diff(users, prepend=-1))
    return np.arange(1, len(users) + 1) - np.repeat(firsts, np.diff(firsts, append=len(users)))
