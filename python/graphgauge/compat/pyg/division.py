"""The columns of one edge index, divided for training, validation and test."""

from __future__ import annotations

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge import links
from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.links.splits.inputs import Size, is_symmetric


class Edges:
    """Pairs, and the columns of the edge index that they came from if those are tracked."""

    def __init__(self, pairs: Ints, columns: Ints | None = None) -> None:
        self.pairs, self.columns = pairs, columns

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: slice) -> Edges:
        return Edges(self.pairs[rows], None if self.columns is None else self.columns[rows])

    def reversed(self) -> Edges:
        return Edges(self.pairs[:, ::-1], self.columns)


class Parts(NamedTuple):
    """``disjoint`` counts the first training pairs, which are labelled and pass no messages."""

    train: Edges
    val: Edges
    test: Edges
    loops: Edges
    disjoint: int

    @property
    def supervised(self) -> list[Edges]:
        """The labelled pairs of training, validation and test."""
        return [self.train[: self.disjoint] if self.disjoint else self.train, self.val, self.test]

    def reversed(self) -> Parts:
        train, val, test, loops = (part.reversed() for part in self[:4])
        return Parts(train, val, test, loops, self.disjoint)


class Division:
    """Columns that join the same two nodes, in either direction, stay together."""

    def __init__(self, pairs: NDArray[Any], size: Any, undirected: bool) -> None:
        self._pairs, self.undirected = pairs, undirected
        #: The edges that sizes count, and the groups of them that are dealt out.
        self._edges = self.network = links.Network(pairs, size, directed=not undirected)
        #: Whether a graph that was not declared undirected lists nearly every edge both ways.
        self.mirrored = False
        if self._edges.directed:
            folded = links.Network(pairs, size)
            if folded.num_edges < self._edges.num_edges:
                self.network, self.mirrored = folded, is_symmetric(self._edges, folded)

    def divide(
        self, num_val: float, num_test: float, num_disjoint: float, tracked: bool, seed: int
    ) -> Parts:
        """The parts, with their columns if those are ``tracked``."""
        network, total = self.network, self._edges.num_edges
        width = 2 if total == 2 * network.num_edges else 1
        val = check_int("num_val", portion(num_val, total)) // width * width
        test = check_int("num_test", portion(num_test, total)) // width * width
        train = total - val - test
        disjoint = check_int("disjoint_train_ratio", portion(num_disjoint, max(train, 0)))
        require_training_edges(train - disjoint)
        with progress.stage("Holding out edges"):
            groups = core.shuffled_edges(network._packed, 0, seed)
        is_even = total == width * network.num_edges
        if is_even:
            cuts = [-(-disjoint // width), train // width, (train + val) // width]
        else:
            cuts = self._uneven_cuts(groups, [disjoint, train, train + val])
        require_training_edges(cuts[1] - cuts[0])
        extra = len(self._pairs) - network.num_edges
        is_simple = extra == 0 or (extra == network.num_edges and network.kind == "undirected")
        if tracked or network.dropped_loops or not (is_simple and is_even):
            ordered, ends = self._columns_of(groups, [*cuts, len(groups)])
        else:
            ordered = Edges(both_ways(groups) if width == 2 else groups)
            ends = [width * cut for cut in (*cuts, len(groups))]
        disjoint, first_val, first_test, first_loop = ends
        held_out = ordered[first_val:first_test], ordered[first_test:first_loop]
        return Parts(ordered[:first_val], *held_out, ordered[first_loop:], disjoint)

    def _uneven_cuts(self, groups: Ints, counts: list[int]) -> list[int]:
        """The number of ``groups``, of one direction or two, that hold each count of edges.

        Where a count ends inside a group, the next group of one takes its place, if there is one.
        """
        widths = self._edges.has_edges(groups).astype(np.int64)
        widths += self._edges.has_edges(groups[:, ::-1])
        cuts = []
        for count in counts:
            ends = np.concatenate([[0], np.cumsum(widths)])
            cut = int(np.searchsorted(ends, count))
            if ends[cut] > count and (widths[cut:] == 1).any():
                swapped = [cut - 1, cut + int(np.argmin(widths[cut:]))]
                groups[swapped], widths[swapped] = groups[swapped[::-1]], widths[swapped[::-1]]
            cuts.append(cut)
        return cuts

    def _columns_of(self, groups: Ints, cuts: list[int]) -> tuple[Edges, list[int]]:
        """The columns in the order of their ``groups``, and how many come before each cut."""
        network, pairs = self.network, self._pairs.astype(np.int64, copy=False)
        # Self-loops have the position -1, and so the last turn.
        turns = np.full(network.num_edges + 1, network.num_edges)
        turns[network.positions(groups)] = np.arange(network.num_edges)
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
        before = np.searchsorted(keys, np.array(cuts, np.int64) << 32)
        return Edges(ordered, columns), before.tolist()

    def negatives(self, counts: list[int], seed: int) -> list[Ints]:
        """So many negatives for each part, or fewer in proportion if too few exist."""
        network, width = (self.network, 2) if self.mirrored else (self._edges, 1)
        wanted = [-(-count // width) for count in counts]
        ends = [0, *accumulate(wanted)]
        if ends[-1] > network.num_non_edges:
            ends = [end * network.num_non_edges // ends[-1] for end in ends]
        drawn = links.sample_negatives(network, ends[-1], seed=seed)
        parts = (drawn[start:end] for start, end in zip(ends, ends[1:]))
        return [both_ways(part)[:n] if self.mirrored else part for part, n in zip(parts, counts)]


def portion(size: float, total: int) -> int:
    """A count, or as a float a fraction of ``total`` that is rounded down."""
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


def divided_like(parts: Parts, pairs: Ints, size: Size) -> Parts:
    """``pairs``, each in the part that has its reverse. Those of none always pass messages."""
    stages = parts.train[: parts.disjoint], parts.train[parts.disjoint :], parts.val, parts.test
    turns = np.full(len(pairs), len(stages))
    for turn, stage in enumerate(stages):
        turns[links.Network(stage.pairs, size).has_edges(pairs[:, ::-1])] = turn
    columns = np.argsort(turns, kind="stable")
    ordered = Edges(pairs[columns].astype(np.int64), columns)
    disjoint, first_val, first_test, rest = np.searchsorted(turns[columns], [1, 2, 3, 4]).tolist()
    held_out = ordered[first_val:first_test], ordered[first_test:rest]
    return Parts(ordered[:first_val], *held_out, ordered[rest:], disjoint)
