"""Duplicate and inverse relations, in which one triple gives away an equivalent one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.links.networks.network import Network

#: The least Jaccard index of the pairs of two such relations, in hundredths.
_ALIKE = 97


class RedundantRelations(NamedTuple):
    """Sorted (k, 2) pairs of different relations, each listed both ways."""

    duplicates: Ints
    inverses: Ints

    @classmethod
    def of(cls, network: Network) -> RedundantRelations:
        from scipy.sparse import csr_matrix

        nodes, count = network.num_nodes, network.num_relations
        heads, relations, tails = network.edges.T
        sizes = np.bincount(relations, minlength=count)
        # Sorted, the triples between two nodes lie together, those that fall after those that rise.
        pairs = np.minimum(heads, tails) * nodes + np.maximum(heads, tails)
        keys = np.sort((2 * pairs + (heads > tails)) * count + relations)
        arcs = keys // count
        pairs = arcs >> 1
        # A triple that has its two nodes to itself has no equivalent.
        is_shared = np.concatenate([[False], pairs[1:] == pairs[:-1], [False]])
        kept = np.flatnonzero(is_shared[1:] | is_shared[:-1])
        rows = 2 * np.cumsum(~is_shared[kept]) + (arcs[kept] & 1)
        is_loop = pairs[kept] % (nodes + 1) == 0

        def incidence(rows: Ints) -> csr_matrix:
            cells = rows, keys[kept] % count
            return csr_matrix((np.ones_like(rows), cells), (2 * len(kept) + 2, count))

        forward, backward = incidence(rows), incidence(rows ^ ~is_loop)
        by_relation, found = forward.T.tocsr(), []
        for others in (forward, backward):
            common = (by_relation @ others).tocoo()
            union = sizes[common.row] + sizes[common.col] - common.data
            are_alike = (100 * common.data >= _ALIKE * union) & (common.row != common.col)
            alike = np.stack([common.row, common.col], axis=1)[are_alike].astype(np.int64)
            found.append(alike[np.lexsort(alike.T[::-1])])
        return cls(*found)

    def equivalents_of(self, triples: Ints) -> tuple[Ints, Ints]:
        """Every equivalent that ``triples`` could have, after the row that each belongs to."""
        rows, equivalents = [], []
        for relations, turned in ((self.duplicates, triples), (self.inverses, triples[:, ::-1])):
            own = np.flatnonzero(np.isin(triples[:, 1], relations[:, 0]))
            starts = np.searchsorted(relations[:, 0], triples[own, 1], "left")
            counts = np.searchsorted(relations[:, 0], triples[own, 1], "right") - starts
            rows.append(np.repeat(own, counts))
            places = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
            equivalents.append(turned[rows[-1]])
            equivalents[-1][:, 1] = relations[places, 1]
        return np.concatenate(rows), np.concatenate(equivalents)


def equivalent_groups(network: Network) -> Ints:
    """A number for each edge, from 0, which it shares with its equivalents."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    rows, equivalents = RedundantRelations.of(network).equivalents_of(network.edges)
    if not len(rows):
        return np.arange(network.num_edges)
    positions = network.positions(equivalents)
    exists = positions >= 0
    joins = coo_matrix(
        (exists[exists], (rows[exists], positions[exists])), (network.num_edges,) * 2
    )
    groups: Ints = connected_components(joins, directed=False)[1].astype(np.int64)
    return groups
