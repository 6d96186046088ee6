"""Networks for the link-prediction benchmarks."""

from __future__ import annotations

import numpy as np
from graphgauge import links


def power_law(nodes: int, edges: int, seed: int = 0) -> np.ndarray:
    """Exactly ``edges`` distinct (lower, higher) pairs in random order, with degree exponent 2.5.

    Node numbers say nothing about degree.
    """
    random = np.random.default_rng(seed)
    names = random.permutation(nodes).astype(np.int32)
    rows = np.empty((int(1.15 * edges) + 1000, 2), np.int64)
    for block in np.array_split(rows, 1 + len(rows) // 2**20):
        block[:] = names[(nodes * random.random(block.shape) ** 3).astype(np.int32)]
    shuffled = links.split(links.Network(rows, nodes), 0, 0, negatives=None, seed=seed).train
    assert len(shuffled) >= edges
    return shuffled[:edges]


def cora_sized() -> np.ndarray:
    return power_law(2708, 5278)


def symmetric_index(edges: np.ndarray) -> np.ndarray:
    """Both directions of each edge, sorted, as PyG's data sets hold them."""
    both = links.Network(links.to_edge_index(edges, edges[:, ::-1]).T, directed=True)
    return links.to_edge_index(both.edges)
