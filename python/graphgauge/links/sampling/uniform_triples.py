"""Uniform negatives of a knowledge graph, which are uniform within each relation.

Were all triples equally likely, a rare relation would mark a negative.
"""

from __future__ import annotations

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, Space
from graphgauge._core import links as core
from graphgauge.links.networks.network import Network


def uniform_triples(network: Network, barred: Network, count: int, seed: int) -> Ints:
    """Distinct triples outside ``barred``, with relations as frequent as in ``network``."""
    if count > barred.num_non_edges:
        raise InputError(f"{count:,} negatives are needed, but only {barred.num_non_edges:,} exist")
    nodes, relations = network.num_nodes, network.num_relations
    heads, types, tails = barred.edges.T
    room = nodes**2 - np.bincount(types, minlength=relations)
    counts = _counts(network.edges[:, 1], room, count, core.derive_seed(seed, 0))

    # Each relation is a block of its own heads against all tails.
    space = Space("bipartite", relations * nodes, nodes)
    keys = core.pack(space, np.stack([types * nodes + heads, tails], axis=1))
    blocks = np.tile([0, nodes, 0, nodes, 0], (relations, 1))
    blocks[:, 0], blocks[:, 4] = np.arange(relations) * nodes, counts
    drawn = core.block_negatives((space, keys), blocks, core.derive_seed(seed, 1))
    drawn = drawn[core.permutation(count, core.derive_seed(seed, 2))]
    types, heads = np.divmod(drawn[:, 0], nodes)
    return np.stack([heads, types, drawn[:, 1]], axis=1)


def _counts(types: Ints, room: Ints, count: int, seed: int) -> Ints:
    """How many each relation gives. The others make up for one that has too little ``room``."""
    counts = np.zeros(len(room), np.int64)
    while missing := count - int(counts.sum()):
        types = types[(counts < room)[types]]
        if not len(types):
            types = np.flatnonzero(counts < room)
        rounds, rest = divmod(missing, len(types))
        counts += rounds * np.bincount(types, minlength=len(room))
        counts += np.bincount(types[core.permutation(len(types), seed)[:rest]], minlength=len(room))
        counts = np.minimum(counts, room)
    return counts
