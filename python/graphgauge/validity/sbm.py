"""The test of whether a graph looks drawn from a stochastic block model."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, share
from graphgauge._base.records import Record
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge._core import structure
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.report.result import Entry, Result


@dataclass(frozen=True, eq=False)
class BlockFits(Result):
    """The block model of each graph. A graph with no nodes has no blocks, and zeros elsewhere."""

    #: Whether the graph passes the whole test.
    valid: Bools
    #: Whether the number of blocks, and the size of each, are within the limits.
    within_limits: Bools
    #: The mean, over the block matrix, of the tail probability of each density.
    tail_probability: Floats
    #: In nats.
    description_length: Floats
    num_blocks: Ints
    #: For each graph, the block of each node. Blocks are numbered in order of appearance.
    blocks: tuple[Ints, ...]

    def _entries(self) -> list[Entry]:
        """Means over the graphs."""
        names = "valid", "within_limits", "num_blocks", "description_length"
        return [Entry(None, n, float(np.mean(getattr(self, n)))) for n in names if self.blocks]


@dataclass(frozen=True, init=False)
class SBM(Record):
    """The ``"sbm"`` test with settings of your own; it goes wherever a kind of validity does.

    A graph is valid if its fitted blocks are within the closed ranges ``num_blocks`` and
    ``block_size``, and the mean tail probability of their densities exceeds ``threshold``.

    >>> import networkx as nx
    >>> two_cliques = nx.barbell_graph(10, 0)
    >>> fits = SBM(p_inside=1, p_between=0.01, block_size=(5, 15)).fit([two_cliques])
    >>> fits.valid, fits.blocks[0]
    (array([ True]), array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]))
    """

    p_inside: float
    p_between: float
    num_blocks: tuple[int, int]
    block_size: tuple[int, int]
    threshold: float

    def __init__(
        self,
        *,
        p_inside: float = 0.3,
        p_between: float = 0.005,
        num_blocks: tuple[int, int] = (2, 5),
        block_size: tuple[int, int] = (20, 40),
        threshold: float = 0.9,
    ) -> None:
        vars(self).update(
            p_inside=share("p_inside", p_inside),
            p_between=share("p_between", p_between),
            num_blocks=_closed_range("num_blocks", num_blocks),
            block_size=_closed_range("block_size", block_size),
            threshold=share("threshold", threshold),
        )

    def fit(self, graphs: Any, *, seed: int = 0) -> BlockFits:
        """Fit a block model to every graph, and test it."""
        graphs = as_graphs(graphs)
        blocks, fields = self._fit(graphs, (0, sys.maxsize), seed)
        return BlockFits(**fields, blocks=tuple(np.split(blocks, np.cumsum(graphs.num_nodes))[:-1]))

    def test(self, graphs: Any, *, seed: int = 0) -> Bools:
        """``fit(graphs).valid``, without fitting graphs whose number of nodes rules them out."""
        fewest, most = (min(a * b, sys.maxsize) for a, b in zip(self.num_blocks, self.block_size))
        valid: Bools = self._fit(as_graphs(graphs), (fewest, most), seed)[1]["valid"]
        return valid

    def _fit(
        self, graphs: GraphSet, nodes: tuple[int, int], seed: int
    ) -> tuple[Ints, dict[str, Any]]:
        with progress.stage("block models", len(graphs)):
            blocks, (count, smallest, largest), (length, tail) = structure.fit_blocks(
                graphs.arrays, nodes, (self.p_inside, self.p_between), check_seed(seed)
            )
        within = (self.num_blocks[0] <= count) & (count <= self.num_blocks[1])
        within &= (self.block_size[0] <= smallest) & (largest <= self.block_size[1])
        return blocks, {
            "valid": within & (tail > self.threshold),
            "within_limits": within,
            "tail_probability": tail,
            "description_length": length,
            "num_blocks": count,
        }


def _closed_range(name: str, value: Any) -> tuple[int, int]:
    try:
        least, most = value
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a pair (least, most), not {value!r}") from None
    least = check_int(f"{name}[0]", least, 1)
    return least, check_int(f"{name}[1]", most, least)
