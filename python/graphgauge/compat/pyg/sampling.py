"""The negative samplers of ``torch_geometric.utils``."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from graphgauge import links
from graphgauge.compat.pyg.tensors import Tensor, tensor_beside, torch_seed
from graphgauge.errors import choice
from graphgauge.graphs.arrays import as_indices
from graphgauge.links.arrays import pairs_of

_METHODS = ("sparse", "dense")


def negative_sampling(
    edge_index: Tensor,
    num_nodes: int | tuple[int, int] | None = None,
    num_neg_samples: float | None = None,
    method: str = "sparse",
    force_undirected: bool = False,
) -> Tensor:
    """Distinct non-edges as a (2, k) tensor: as many as asked for, or all that exist.

    ``num_neg_samples`` is a count, or as a float a multiple of the edges. Both methods are the
    same here. Python's ``random`` module gives the seed, as it does in PyG.
    """
    choice("method", method, _METHODS)
    pairs = pairs_of(edge_index)
    network = links.Network(pairs, _plain_size(num_nodes), directed=not force_undirected)
    both_ways = network.kind == "undirected"
    count = int(_asked(num_neg_samples, len(pairs))) // (1 + both_ways)
    count = min(count, network.num_non_edges)
    drawn = links.sample_negatives(network, count, seed=random.getrandbits(64))
    parts = [drawn, drawn[:, ::-1]] if both_ways else [drawn]
    return tensor_beside(edge_index, links.to_edge_index(*parts))


def batched_negative_sampling(
    edge_index: Tensor,
    batch: Tensor | tuple[Tensor, Tensor],
    num_neg_samples: float | None = None,
    method: str = "sparse",
    force_undirected: bool = False,
) -> Tensor:
    """`negative_sampling` inside each graph of a batch, one graph after another."""
    choice("method", method, _METHODS)
    pairs, bipartite = pairs_of(edge_index), isinstance(batch, (tuple, list))
    sides = [as_indices(side, "batch") for side in (batch if bipartite else [batch])]
    size: Any = tuple(map(len, sides)) if bipartite else len(sides[0])
    network = links.Network(pairs, size, directed=not force_undirected)
    graphs = max(int(side.max(initial=-1)) for side in sides) + 1
    edges = np.bincount(np.maximum(sides[0], 0)[pairs[:, 0]], minlength=graphs)
    both_ways = network.kind == "undirected"
    counts = np.full(graphs, _asked(num_neg_samples, edges), np.int64) // (1 + both_ways)
    sampler = links.NegativeSampler(network, seed=random.getrandbits(64))
    drawn = sampler.within(sides if bipartite else sides[0], counts)
    if both_ways:
        drawn = np.concatenate([drawn, drawn[:, ::-1]])
        drawn = np.take(drawn, np.argsort(sides[0][drawn[:, 0]], kind="stable"), axis=0)
    return tensor_beside(edge_index, links.to_edge_index(drawn))


def structured_negative_sampling(
    edge_index: Tensor, num_nodes: int | None = None, contains_neg_self_loops: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    """Tensors ``(i, j, k)``: for each edge ``(i, j)``, a random non-edge ``(i, k)``."""
    pairs, size = pairs_of(edge_index), _plain_size(num_nodes)
    if contains_neg_self_loops:
        size = int(pairs.max(initial=-1)) + 1 if size is None else size
        # In a bipartite network (i, i) is a pair like any other.
        size = size, size
    network = links.Network(pairs, size, directed=True)
    options = {"positives": pairs, "replace": "target", "repeats": True}
    drawn = links.sample_negatives(network, 1, "corrupt", torch_seed(), **options)
    sources, targets = edge_index.unbind()
    return sources, targets, tensor_beside(edge_index, np.ascontiguousarray(drawn[:, 0, 1]))


def _plain_size(num_nodes: Any) -> Any:
    if isinstance(num_nodes, (tuple, list)):
        return tuple(map(int, num_nodes))
    return None if num_nodes is None else int(num_nodes)


def _asked(num_neg_samples: Any, edges: Any) -> Any:
    if num_neg_samples is None:
        return edges
    return num_neg_samples * edges if isinstance(num_neg_samples, float) else int(num_neg_samples)
