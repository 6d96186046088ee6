"""The rows that count, where a split lists a held-out pair more than once."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.links.networks.network import Network

if TYPE_CHECKING:
    from graphgauge.links.splits.split import Split

_ALL = slice(None)


class Rows(NamedTuple):
    """Indices into a part's edges and into its negatives, or into their scores."""

    edges: Ints | slice
    negatives: Ints | slice


def distinct_rows(split: Split, part: str) -> Rows:
    """One row for each edge of ``part``, and its negatives without their mirror images."""
    if split._has_events:
        return Rows(_ALL, _ALL)
    edges, negatives = getattr(split, part), getattr(split, f"{part}_neg")
    has_own = negatives.ndim == 3
    kept: Ints | slice = _ALL
    distinct = split.network.with_edges(edges)
    if distinct.merged_repeats:
        # An edge's first row often has the lower node first, and its own negatives may keep that.
        order = core.permutation(len(edges), 0) if has_own else np.arange(len(edges))
        firsts = np.unique(distinct.positions(edges[order]), return_index=True)[1]
        kept = np.sort(order[firsts])
    return Rows(kept, kept if has_own else _one_way(split.network, negatives))


def _one_way(network: Network, negatives: Ints) -> Ints | slice:
    """Each pair's rows in the direction that it has first. Those are draws, which may repeat."""
    falling = negatives[:, 0] > negatives[:, 1]
    if network.kind != "undirected" or not falling.any():
        return _ALL
    positions = network.with_edges(negatives).positions(negatives)
    _, firsts, pair = np.unique(positions, return_index=True, return_inverse=True)
    return np.flatnonzero(falling == falling[firsts][pair])
