"""Duplicate and inverse relations, in which one triple gives away another: its twin."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.triples import ends_of

#: The least Jaccard index of the pairs of two such relations, in hundredths.
_ALIKE = 97


class TwinRelations(NamedTuple):
    """Sorted (k, 2) pairs of different relations, each listed both ways."""

    duplicates: Ints
    inverses: Ints

    @classmethod
    def of(cls, network: Network) -> TwinRelations:
        from scipy.sparse import csr_matrix

        ends, relations = ends_of(network.edges), network.edges[:, 1]
        # With two sides, the network of the pairs keeps its loops.
        pairs, sizes = Network(ends, network._space.shape), np.bincount(relations)

        def incidence(positions: Ints) -> csr_matrix:
            exists = positions >= 0
            cells = positions[exists], relations[exists]
            return csr_matrix((np.ones_like(cells[0]), cells), (pairs.num_edges, len(sizes)))

        forward, backward = (incidence(pairs.positions(rows)) for rows in (ends, ends[:, ::-1]))
        by_relation, found = forward.T.tocsr(), []
        for others in (forward, backward):
            common = (by_relation @ others).tocoo()
            union = sizes[common.row] + sizes[common.col] - common.data
            are_alike = (100 * common.data >= _ALIKE * union) & (common.row != common.col)
            twins = np.stack([common.row, common.col], axis=1)[are_alike].astype(np.int64)
            found.append(twins[np.lexsort(twins.T[::-1])])
        return cls(*found)

    def twins_of(self, triples: Ints) -> tuple[Ints, Ints]:
        """Every twin that ``triples`` could have, and before those the row that each belongs to."""
        rows, twins = [], []
        for relations, turned in ((self.duplicates, triples), (self.inverses, triples[:, ::-1])):
            starts = np.searchsorted(relations[:, 0], triples[:, 1], "left")
            counts = np.searchsorted(relations[:, 0], triples[:, 1], "right") - starts
            rows.append(np.repeat(np.arange(len(triples)), counts))
            places = np.arange(counts.sum()) + (starts + counts - np.cumsum(counts))[rows[-1]]
            twins.append(turned[rows[-1]])
            twins[-1][:, 1] = relations[places, 1]
        return np.concatenate(rows), np.concatenate(twins)


def twin_groups(network: Network) -> Ints:
    """A number for each edge, from 0, which it shares with its twins."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    rows, twins = TwinRelations.of(network).twins_of(network.edges)
    if not len(rows):
        return np.arange(network.num_edges)
    positions = network.positions(twins)
    exists = positions >= 0
    joins = coo_matrix(
        (exists[exists], (rows[exists], positions[exists])), (network.num_edges,) * 2
    )
    groups: Ints = connected_components(joins, directed=False)[1].astype(np.int64)
    return groups
