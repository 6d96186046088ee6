"""Near copies: samples that come far nearer to a training graph than real graphs do."""

from __future__ import annotations

from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.records import Record
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge._core import structure
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import Inventory, with_labels
from graphgauge.validity.isomorphism import counted_labels

#: This many real graphs set the standard. Training graphs make up for a small held-out set.
_REAL = 256
#: A sample is judged by this many of them, the nearest in size, and by this quantile of theirs.
_PEERS, _QUANTILE = 64, 0.05
#: The level of the tests for a reference that overlaps the training set, and for padded training.
_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class Copies(Record):
    """Each sample's nearest training graph, and whether it is a near copy of that graph."""

    #: For each sample, the position of its nearest training graph.
    nearest: Ints
    #: The edits between the two: nodes and edges added, removed or relabelled.
    distances: Ints
    #: The same for up to 256 held-out graphs, spread over their sizes.
    held_out_distances: Ints
    #: For each sample, the most edits that count as a near copy; -1 if even 0 happens by chance.
    threshold: Ints
    #: Whether each sample is within its threshold.
    flags: Bools


class _Found(NamedTuple):
    """What the training set holds near each of some graphs; -1 where there is nothing."""

    equal: Ints
    equal_count: Ints
    other: Ints
    other_edits: Ints
    runner_up_edits: Ints

    def distances(self, left_out: Bools | bool = False) -> Ints:
        """The edits to the nearest training graph, perhaps with one equal graph left out."""
        return np.where(self.equal_count > left_out, 0, self.other_edits)


def find_copies(generated: GraphSet, train: GraphSet, held_out: GraphSet) -> Copies:
    """Find each sample's nearest training graph, and judge it by how near real graphs come.

    A distance is the number of edits under the best node matching found, as `align` gives it. It
    is never below the edit distance, and 0 exactly for isomorphic graphs. "Nearest" is among the
    isomorphic training graphs and the eight that share the most rare local features. A near copy
    is less than half as far as real graphs of its size come, and as the next training graph is.
    docs/definitions.md has the whole rule. Labels count if all three sets have them.

    Args:
        generated: The samples.
        train: The graphs that the model saw.
        held_out: Real graphs. Any that are training graphs are left out of their own search.

    Returns:
        The nearest graphs, the distances and the verdicts, none of which depends on node order.

    Raises:
        InputError: If there is no training graph.

    >>> import graphgauge as gg
    >>> train, held_out = gg.datasets.planar(50, seed=0), gg.datasets.planar(10, seed=1)
    >>> copy = train[7].to_networkx()[0]
    >>> copy.remove_edge(*next(iter(copy.edges)))
    >>> found = find_copies(GraphSet([copy, gg.datasets.planar(1, seed=2)]), train, held_out)
    >>> found.flags.tolist(), int(found.nearest[0]), int(found.distances[0])
    ([True, False], 7, 1)
    """
    if not len(train):
        raise InputError("near copies need at least one training graph")
    generated, train, held_out = _with_shared_labels(generated, train, held_out)
    held_out = _spread(held_out, _REAL)
    stand_ins = _spread(train, _REAL - len(held_out) // 2)
    queries = GraphSet([generated, held_out, stand_ins])
    with progress.stage("near copies", len(queries)):
        columns = np.array(structure.near_graphs(queries.arrays, train.arrays))
    parts = np.split(columns, [len(generated), len(generated) + len(held_out)], axis=1)
    samples, unseen, seen = (_Found(*part) for part in parts)

    held_out_distances = unseen.distances(left_out=_overlap(unseen, seen))
    real = _Standard.of(held_out, held_out_distances)
    within = _Standard.of(stand_ins, seen.distances(left_out=True))
    is_padded = real.is_contradicted_by(within)
    standard = real if is_padded else real.joined(within)

    is_equal, distances = samples.equal >= 0, samples.distances()
    nearest = np.where(is_equal, samples.equal, samples.other)
    usual = standard.usual_distances(_sizes(train)[nearest])
    rival = np.where(is_equal, samples.other_edits, samples.runner_up_edits)
    if not is_padded:
        usual = np.where(rival < 0, usual, np.minimum(usual, rival))
    threshold = np.where(generated.num_nodes > 0, _threshold(usual), -1)
    return Copies(nearest, distances, held_out_distances, threshold, distances <= threshold)


def align(sample: GraphSet, original: GraphSet) -> Ints:
    """The node matching whose edits `find_copies` counts.

    Args:
        sample, original: One graph each.

    Returns:
        For each node of ``sample`` its node of ``original``, or -1 for those that are left over.

    Raises:
        InputError: If a set holds more than one graph, or none.

    >>> import networkx as nx
    >>> star, path = GraphSet([nx.star_graph(2)]), GraphSet([nx.path_graph(3)])
    >>> int(align(star, path)[0])
    1
    """
    if len(sample) != 1 or len(original) != 1:
        raise InputError(f"align takes one graph a side, not {len(sample)} and {len(original)}")
    return structure.align(GraphSet(_with_shared_labels(sample, original)).arrays)


class _Standard(NamedTuple):
    """Real graphs' sizes, and their distances from the training set."""

    sizes: Ints
    distances: Ints

    @classmethod
    def of(cls, graphs: GraphSet, distances: Ints) -> _Standard:
        has_neighbor = distances >= 0
        return cls(_sizes(graphs)[has_neighbor], distances[has_neighbor])

    def joined(self, other: _Standard) -> _Standard:
        return _Standard(*map(np.concatenate, zip(self, other)))

    def usual_distances(self, sizes: Ints, quantile: float = _QUANTILE) -> Floats:
        """How near real graphs come, in proportion to their size, at each of these sizes."""
        if not len(self.sizes):
            return np.zeros(len(sizes))
        order = np.argsort(self.sizes, kind="stable")
        peers = min(_PEERS, len(order))
        windows = sliding_window_view((self.distances / self.sizes)[order], peers)
        shares = np.sort(windows)[:, int(quantile * peers)]
        ends = [np.searchsorted(self.sizes[order], sizes, side) for side in ("left", "right")]
        first = np.clip((sum(ends) - peers) // 2, 0, len(shares) - 1)
        return np.asarray(shares[first] * sizes)

    def is_contradicted_by(self, within: _Standard) -> bool:
        """Whether training graphs are copies of one another more often than chance allows.

        A set that was padded with repeats or variants would otherwise excuse every copy.
        """
        if not len(within.sizes):
            return False
        is_copy = within.distances <= _threshold(self.usual_distances(within.sizes, 0))
        return bool((1 - is_copy.mean()) ** len(self.sizes) < _CHANCE)


def _threshold(usual: Floats) -> Ints:
    """The most edits d with 2d + 2 below ``usual``. One moved edge is two edits."""
    return np.maximum((np.rint(usual).astype(np.int64) - 3) // 2, -1)


def _overlap(unseen: _Found, seen: _Found) -> Bools:
    """Which held-out graphs are in fact training graphs.

    None is, unless more are equal to one than the training set's own repeats explain. Each training
    graph then accounts for one of them, and further equal graphs are so by chance.
    """
    total, equal = len(unseen.equal), np.count_nonzero(unseen.equal >= 0)
    rate = (np.count_nonzero(seen.equal_count > 1) + 1) / (len(seen.equal) + 2)
    fewer = sum(comb(total, k) * rate**k * (1 - rate) ** (total - k) for k in range(equal))
    if fewer < 1 - _CHANCE:
        return np.zeros(total, bool)
    earlier = np.tril(unseen.equal[:, None] == unseen.equal, -1).sum(axis=1)
    return np.asarray(earlier < unseen.equal_count)


def _with_shared_labels(*sets: GraphSet) -> list[GraphSet]:
    kinds = counted_labels(None, *map(Inventory.of, sets))
    return [with_labels(graphs, kinds) for graphs in sets]


def _sizes(graphs: GraphSet) -> Ints:
    return graphs.num_nodes + graphs.num_edges


def _spread(graphs: GraphSet, count: int) -> GraphSet:
    """At most ``count`` of the graphs that have nodes, evenly spaced in the order of size."""
    by_size = np.argsort(_sizes(graphs), kind="stable")[np.count_nonzero(graphs.num_nodes == 0) :]
    places = np.linspace(0, len(by_size), min(count, len(by_size)), endpoint=False)
    return graphs[np.sort(by_size[places.astype(np.int64)])]
