"""The nodes of a network that exist at some time, without those that come later."""

from __future__ import annotations

import numpy as np

from graphgauge._base.types import Bools, Ints
from graphgauge._core import links as core
from graphgauge.links.networks.network import Network


class Existing:
    """The nodes of ``whole`` that are in some ``pairs``, numbered without gaps, in their order."""

    def __init__(self, whole: Network, *pairs: Ints) -> None:
        space = whole._space
        present = np.any([core.present_nodes(space, each.reshape(-1, 2)) for each in pairs], axis=0)
        self._whole = whole
        self._present = present[: space.sources], present[-space.targets :]
        #: The sources and the targets, by their numbers in ``whole``.
        self.nodes = [np.flatnonzero(side) for side in self._present]
        self._numbers = [np.cumsum(side) - 1 for side in self._present]

    def has(self, pairs: Ints) -> Bools:
        """Whether both ends of each pair exist."""
        both: Bools = self._present[0][pairs[..., 0]] & self._present[1][pairs[..., 1]]
        return both

    def network(self, edges: Ints) -> Network:
        """Of those ``edges`` that join existing nodes."""
        sources, targets = map(len, self.nodes)
        size = (sources, targets) if self._whole.bipartite else sources
        return Network(self.inward(edges[self.has(edges)]), size, self._whole.directed)

    def inward(self, pairs: Ints) -> Ints:
        """Pairs of the whole network, in the numbers of this one."""
        return np.stack([self._numbers[end][pairs[..., end]] for end in (0, 1)], axis=-1)

    def outward(self, pairs: Ints) -> Ints:
        return np.stack([self.nodes[end][pairs[..., end]] for end in (0, 1)], axis=-1)
