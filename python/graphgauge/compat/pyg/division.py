"""The columns of one edge index, divided for training, validation and test."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge import links, progress
from graphgauge._core import links as core
from graphgauge._types import Ints
from graphgauge.errors import InputError, whole


class Part:
    """Pairs, and the columns of the edge index that they came from if those are tracked."""

    def __init__(self, pairs: Ints, columns: Ints | None = None) -> None:
        self.pairs, self.columns = pairs, columns

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: slice) -> Part:
        return Part(self.pairs[rows], None if self.columns is None else self.columns[rows])


class Division:
    """Columns that list the same pair, in either direction if that is the same, stay together."""

    def __init__(self, pairs: NDArray[Any], size: Any, undirected: bool) -> None:
        self._pairs, self.undirected = pairs, undirected
        self.network = links.Network(pairs, size, directed=not undirected)
        #: Whether a graph that was not declared undirected lists every edge both ways.
        self.mirrored = False
        if self.network.directed and pairs[:, 0].sum() == pairs[:, 1].sum():
            folded = links.Network(pairs, size)
            if 2 * folded.num_edges == self.network.num_edges:
                self.network, self.mirrored = folded, True

    def divide(self, num_val: float, num_test: float, tracked: bool, seed: int) -> list[Part]:
        """The training, validation and test parts, and the self-loops."""
        network, width = self.network, 1 + self.mirrored
        val, test = (
            portion(size, width * network.num_edges) // width for size in (num_val, num_test)
        )
        require_training_edges(network.num_edges - val - test)
        first_test = network.num_edges - whole("num_test", test)
        first_val = first_test - whole("num_val", val)
        with progress.stage("Holding out edges"):
            edges = core.shuffled_edges(network._packed, 0, seed)
        parts = edges[:first_val], edges[first_val:first_test], edges[first_test:]
        extra = len(self._pairs) - network.num_edges
        is_simple = extra == 0 or (extra == network.num_edges and network.kind == "undirected")
        if tracked or network.dropped_loops or not is_simple:
            return self._columns_of(parts)
        return [Part(both_ways(part) if self.mirrored else part) for part in (*parts, parts[0][:0])]

    def _columns_of(self, parts: tuple[Ints, Ints, Ints]) -> list[Part]:
        network, pairs = self.network, self._pairs.astype(np.int64, copy=False)
        # Self-loops have the position -1, and so the last turn.
        turns = np.full(network.num_edges + 1, network.num_edges)
        turns[network.positions(np.concatenate(parts))] = np.arange(network.num_edges)
        turn, columns = turns[network.positions(pairs)], np.arange(len(pairs))
        if self.undirected:
            # Of the two directions, the rising one speaks for the edge wherever it is listed.
            rising = pairs[:, 0] <= pairs[:, 1]
            has_rising = np.zeros(len(turns), bool)
            has_rising[turn[rising]] = True
            columns = np.flatnonzero(rising | ~has_rising[turn])
        keys = np.sort(turn[columns] << 32 | columns)
        columns = keys & (2**32 - 1)
        ends = pairs[:, 0][columns], pairs[:, 1][columns]
        ordered = np.stack([np.minimum(*ends), np.maximum(*ends)] if self.undirected else ends).T
        cuts = [0, *np.searchsorted(keys, np.cumsum(list(map(len, parts))) << 32), len(keys)]
        return [Part(ordered, columns)[start:end] for start, end in zip(cuts, cuts[1:])]

    def negatives(self, counts: list[int], seed: int) -> list[Ints]:
        """So many negatives for each part, or fewer in proportion if too few exist."""
        width = 1 + self.mirrored
        wanted = [-(-count // width) for count in counts]
        ends = [0, *accumulate(wanted)]
        if ends[-1] > self.network.num_non_edges:
            ends = [end * self.network.num_non_edges // ends[-1] for end in ends]
        drawn = links.sample_negatives(self.network, ends[-1], seed=seed)
        parts = (drawn[start:end] for start, end in zip(ends, ends[1:]))
        return [both_ways(part)[:n] if self.mirrored else part for part, n in zip(parts, counts)]


def portion(size: float, total: int) -> int:
    """A count, or as a float a share of ``total`` that is rounded down."""
    return int(size * total) if isinstance(size, float) else int(size)


def require_training_edges(count: int) -> None:
    if count <= 0:
        raise InputError("Insufficient number of edges for training; hold out fewer")


def both_ways(pairs: Ints) -> Ints:
    """Each pair, followed by its reverse."""
    columns = np.empty((2, len(pairs), 2), np.int64)
    columns[0] = pairs
    columns[1, :, 0], columns[1, :, 1] = pairs[:, 1], pairs[:, 0]
    return columns.reshape(2, -1).T
