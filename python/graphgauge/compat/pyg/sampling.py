"""The negative samplers of ``torch_geometric.utils``."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from graphgauge import links
from graphgauge._base.errors import InputError, choice
from graphgauge._base.guards import checked
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.compat.pyg.tensors import Tensor, count_nodes, tensor_beside, torch_seed
from graphgauge.graphs.arrays import as_indices
from graphgauge.links.arrays import as_pairs, pairs_of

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
    network = links.Network(pairs, _plain_size(num_nodes, pairs), directed=not force_undirected)
    both_ways = network.kind == "undirected"
    count = int(_asked(num_neg_samples, len(pairs))) // (1 + both_ways)
    count = min(count, network.num_non_edges)
    drawn = links.sample_negatives(network, count, seed=random.getrandbits(64))
    parts = [drawn, drawn[:, ::-1]] if both_ways else [drawn]
    return tensor_beside(edge_index, links.to_edge_index(*parts))


@checked
def batched_negative_sampling(
    edge_index: Tensor,
    batch: Tensor | tuple[Tensor, Tensor],
    num_neg_samples: float | None = None,
    method: str = "sparse",
    force_undirected: bool = False,
) -> Tensor:
    """`negative_sampling` inside each graph of a batch, one graph after another."""
    choice("method", method, _METHODS)
    pairs, bipartite = (
        as_pairs(pairs_of(edge_index), "edge_index"),
        isinstance(batch, (tuple, list)),
    )
    sides = [as_indices(side, "batch") for side in (batch if bipartite else [batch])]
    edges = edges_in_each_graph(pairs, sides, bipartite)
    size: Any = tuple(map(len, sides)) if bipartite else len(sides[0])
    network = links.Network(pairs, size, directed=not force_undirected)
    both_ways = network.kind == "undirected"
    counts = np.full(len(edges), _asked(num_neg_samples, edges), np.int64) // (1 + both_ways)
    sampler = links.NegativeSampler(network, seed=random.getrandbits(64))
    drawn = sampler.within(sides if bipartite else sides[0], counts)
    if both_ways:
        drawn = np.concatenate([drawn, drawn[:, ::-1]])
        drawn = np.take(drawn, np.argsort(sides[0][drawn[:, 0]], kind="stable"), axis=0)
    return tensor_beside(edge_index, links.to_edge_index(drawn))


def edges_in_each_graph(pairs: Ints, sides: list[Ints], bipartite: bool) -> Ints:
    """The number of edges in each graph of a batch, if ``sides`` can be its nodes' graphs."""
    rule = "batch must hold the graph of each node, from 0 in rising order"
    if len(sides) != (2 if bipartite else 1) or any(side.ndim != 1 for side in sides):
        raise InputError(f"{rule}, as one tensor or as two for sources and targets")
    if any(len(side) and (side[0] < 0 or (side[1:] < side[:-1]).any()) for side in sides):
        raise InputError(rule)
    tops = core.survey(pairs)[:2]
    for side, top in zip((sides[0], sides[-1]), tops):
        if len(pairs) and top >= len(side):
            raise InputError(f"{rule}, but edge_index has nodes outside its {len(side):,} entries")
    graphs = max(int(side[-1]) + 1 if len(side) else 0 for side in sides)
    sources, targets = np.ascontiguousarray(sides[0]), np.ascontiguousarray(sides[-1])
    edges = core.count_by_graph(pairs, sources, targets, graphs)
    if edges.sum() < len(pairs):
        edge = tuple(pairs[np.argmax(sources[pairs[:, 0]] != targets[pairs[:, 1]])].tolist())
        raise InputError(f"{rule}, but it puts the nodes of the edge {edge} in different graphs")
    # One entry for each edge leaves a long tail of nodes that do not exist.
    used = max(tops) + 1
    if len(sides[0]) == len(pairs) > used and (edges[-1] == 0 or len(pairs) >= 2 * used):
        raise InputError(
            f"{rule}, but it has {len(pairs):,} entries, one for each edge, and edge_index uses "
            f"only {used:,} nodes"
        )
    return edges


def structured_negative_sampling(
    edge_index: Tensor,
    num_nodes: int | tuple[int, int] | None = None,
    contains_neg_self_loops: bool = True,
) -> tuple[Tensor, Tensor, Tensor]:
    """Tensors ``(i, j, k)``: for each edge ``(i, j)``, a random non-edge ``(i, k)``.

    ``num_nodes`` may be ``(sources, targets)``, and then no pair is a self-loop.
    """
    pairs = as_pairs(pairs_of(edge_index), "edge_index")
    size = _plain_size(num_nodes, pairs)
    if contains_neg_self_loops and not isinstance(size, tuple):
        # In a bipartite network (i, i) is a pair like any other.
        size = size, size
    drawn = core.new_targets(links.Network(pairs, size, directed=True)._packed, pairs, torch_seed())
    sources, targets = edge_index.unbind()
    return sources, targets, tensor_beside(edge_index, drawn)


def _plain_size(num_nodes: Any, pairs: Ints) -> Any:
    if isinstance(num_nodes, (tuple, list)):
        return tuple(map(int, num_nodes))
    return count_nodes(pairs) if num_nodes is None else int(num_nodes)


def _asked(num_neg_samples: Any, edges: Any) -> Any:
    if num_neg_samples is None:
        return edges
    return num_neg_samples * edges if isinstance(num_neg_samples, float) else int(num_neg_samples)
