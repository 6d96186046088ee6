"""Near copies: samples that come far nearer to a training graph than real graphs do."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.interrupts import interruptible
from graphgauge._base.records import Record
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge._core import structure
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import with_labels
from graphgauge.graphs.perturbations import perturb

#: This many real graphs set the standard. Training graphs make up for a small held-out set.
_REAL, _FEWEST_STAND_INS = 256, 64
#: A graph is judged by this many real ones, the nearest in size.
_PEERS = 32
#: A nearness up to this marks a copy by itself, if no more than this share of real graphs has it.
_PLAIN, _RARE = 0.5, 0.01
#: How many cutoffs of nearness are tried. A power of two keeps them exact.
_STEPS = 16
#: One share exceeds another if it is this many times as large, at this level of significance.
_TIMES, _CHANCE = 3, 0.001
#: The search is tried on so many training graphs, each with about so many edges removed.
_CONTROLS, _CONTROL_EDITS = 16, 2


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
    #: Whether real graphs have near duplicates of their own, which could account for these flags.
    may_be_chance: bool
    #: Whether the search missed most of the edited training graphs that it was tried on.
    misses_edited: bool


class _Nearest(NamedTuple):
    """For each of some graphs, its nearest training graph; -1 where there is none."""

    position: Ints
    edits: Ints
    #: The edits to the next nearest that is not isomorphic to it.
    rival: Ints


class _Found(NamedTuple):
    """What the training set holds near each of some graphs; -1 where there is nothing."""

    equal: Ints
    equal_count: Ints
    other: Ints
    other_edits: Ints
    runner_up_edits: Ints

    def nearest(self, left_out: Ints | Bools | int = 0) -> _Nearest:
        """The nearest training graphs, once this many equal ones are left out."""
        equal = self.equal, np.zeros_like(self.equal), self.other_edits
        other = self.other, self.other_edits, self.runner_up_edits
        return _Nearest(*np.where(self.equal_count > left_out, equal, other))


def find_copies(generated: GraphSet, train: GraphSet, held_out: GraphSet) -> Copies:
    """Find each sample's nearest training graph, and judge it by how near real graphs come.

    A distance is the number of edits under the best node matching found, which `align` gives. It is
    never below the edit distance, and is 0 exactly for isomorphic graphs. "Nearest" is an
    isomorphic training graph if there is one, and else the best of up to 13 that look most alike.
    A near copy is less than half as far from it as real graphs of that size are from theirs, and as
    it is from the next training graph; and real graphs must seldom come that near.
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
    stand_ins = _spread(train, max(_REAL - len(held_out), _FEWEST_STAND_INS))
    controls, removed = _controls(train)
    sets = [generated, held_out, stand_ins, controls]
    queries = GraphSet(sets)
    with progress.stage("near copies", len(queries)):
        # The core looks for Ctrl-C between its passes over a graph, and one graph may be huge.
        search = partial(structure.near_graphs, queries.arrays, train.arrays)
        largest = max(_sizes(queries).max(), _sizes(train).max())
        columns = np.array(interruptible(search, 8 * largest))
    parts = np.split(columns, np.cumsum([len(each) for each in sets[:-1]]), axis=1)
    samples, unseen, seen, edited = (_Found(*part) for part in parts)

    own, real = samples.nearest(), unseen.nearest(left_out=_overlap(unseen, seen))
    standard = _standard(real, seen, _sizes(train))
    usual = standard.usual(own)
    usual[generated.num_nodes == 0] = 0
    of_real = standard.nearness(standard.real)
    cutoff = _cutoff(_nearness(own, usual), of_real)
    threshold = _threshold(cutoff, usual, standard, of_real)
    flags = own.edits <= threshold
    has_duplicates = np.count_nonzero(of_real <= _PLAIN) > _RARE * len(of_real)
    return Copies(
        nearest=own.position,
        distances=own.edits,
        held_out_distances=real.edits[real.position >= 0],
        threshold=threshold,
        flags=flags,
        may_be_chance=bool(has_duplicates and not exceeds(flags, of_real <= cutoff)),
        misses_edited=bool(2 * np.count_nonzero(edited.nearest().edits > removed) > len(removed)),
    )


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
    """How near real graphs come to the training set."""

    real: _Nearest
    train_sizes: Ints
    #: Whether a second training graph nearby shows that a graph is merely typical.
    has_rivals: bool

    def usual(self, graphs: _Nearest) -> Ints:
        """The edits that chance would put between each graph and its nearest training graph."""
        is_known = self.real.position >= 0
        known = np.maximum(self.train_sizes[self.real.position[is_known]], 1)
        if not len(known):
            return np.zeros_like(graphs.edits)
        order, peers = np.argsort(known, kind="stable"), min(_PEERS, len(known))
        shares = (self.real.edits[is_known] / known)[order]
        medians = np.median(sliding_window_view(shares, peers), axis=1)
        sizes = self.train_sizes[graphs.position]
        ends = [np.searchsorted(known[order], sizes, side) for side in ("left", "right")]
        first = np.clip((ends[0] + ends[1] - peers) // 2, 0, len(medians) - 1)
        usual: Ints = np.rint(medians[first] * sizes).astype(np.int64)
        has_rival = self.has_rivals & (graphs.rival >= 0)
        return np.where(has_rival, np.minimum(usual, graphs.rival), usual)

    def nearness(self, graphs: _Nearest) -> Floats:
        return _nearness(graphs, self.usual(graphs))[graphs.position >= 0]


def _nearness(graphs: _Nearest, usual: Ints) -> Floats:
    """Below 1 for less than half the usual edits. The 2 keeps the smallest steps from counting."""
    return np.asarray((2 * graphs.edits + 2) / np.maximum(usual, 1))


def _standard(held_out: _Nearest, seen: _Found, train_sizes: Ints) -> _Standard:
    """The held-out graphs, and training graphs that are left out in turn, if these behave alike.

    A training set that was padded with repeats or variants would otherwise excuse every copy.
    """
    alone = _Standard(held_out, train_sizes, has_rivals=False)
    for left_out in (1, seen.equal_count):
        stand_ins = seen.nearest(left_out)
        if not exceeds(alone.nearness(stand_ins) < 1, alone.nearness(held_out) < 1):
            return _Standard(_Nearest(*np.hstack([held_out, stand_ins])), train_sizes, True)
    return alone


def _threshold(cutoff: float, usual: Ints, standard: _Standard, real: Floats) -> Ints:
    """For each sample, the most edits that make it a copy. ``real`` is real graphs' nearness."""
    # The most edits whose nearness is within the cutoff, and below 1.
    threshold: Ints = np.minimum(cutoff * usual, np.maximum(usual - 1, 0)).astype(np.int64) // 2 - 1
    # Real graphs that have close relatives, but are seldom equal, excuse no exact copy.
    is_equal = standard.real.edits[standard.real.position >= 0] == 0
    if np.count_nonzero(is_equal & (real <= _PLAIN)) <= _RARE * len(real):
        threshold[(threshold < 0) & (_PLAIN * usual >= 2)] = 0
    return threshold


def _cutoff(samples: Floats, real: Floats) -> float:
    """The nearness up to which samples are copies.

    Real graphs must almost never have it, or samples far more often. Past the plain cases it rises
    only while most of the samples that it takes in are copies.
    """
    best, most = 0.0, -np.inf
    for cutoff in (np.arange(1, _STEPS + 1) / _STEPS).tolist():
        ours, theirs = (samples <= cutoff) & (samples < 1), (real <= cutoff) & (real < 1)
        expected = theirs.sum() / max(len(real), 1)
        gain = ours.sum() - _TIMES * len(samples) * (expected + _RARE * cutoff)
        is_plain = cutoff <= _PLAIN and expected <= _RARE
        if is_plain or (gain > most and exceeds(ours, theirs, chance=_CHANCE / _STEPS)):
            best, most = cutoff, gain
    return best


def exceeds(ours: Bools, theirs: Bools, times: int = _TIMES, chance: float = _CHANCE) -> bool:
    """Whether our share is ``times`` theirs, and greater by Fisher's exact test."""
    own, other = int(ours.sum()), int(theirs.sum())
    if own * len(theirs) <= times * other * len(ours):
        return False
    total, hits = len(ours) + len(theirs), own + other
    ways = sum(comb(hits, k) * comb(total - hits, len(theirs) - k) for k in range(other + 1))
    return ways / comb(total, len(theirs)) < chance


def _overlap(unseen: _Found, seen: _Found) -> Bools:
    """Which held-out graphs are in fact training graphs.

    None is, if the training set's own repeats explain how many are equal to one. Nor is a graph
    that is held out more often than it was trained on, since that one comes up by chance.
    """
    is_repeated = seen.equal_count > 1
    if is_repeated.any() and not exceeds(unseen.equal >= 0, is_repeated, times=1, chance=0.05):
        return np.zeros(len(unseen.equal), bool)
    times_held_out = (unseen.equal[:, None] == unseen.equal).sum(axis=1)
    return np.asarray(times_held_out <= unseen.equal_count)


def _controls(train: GraphSet) -> tuple[GraphSet, Ints]:
    """Some training graphs without a few of their edges, and how many each lost."""
    originals = _spread(train, _CONTROLS)
    edges = np.median(originals.num_edges) if len(originals) else 0
    edited = perturb(originals, "remove_edges", _CONTROL_EDITS / max(edges, _CONTROL_EDITS))
    removed = originals.num_edges - edited.num_edges
    return edited[removed > 0], removed[removed > 0]


def _with_shared_labels(*sets: GraphSet) -> list[GraphSet]:
    has_kind = {
        "node": all(each.has_node_labels or not len(each) for each in sets),
        "edge": all(each.has_edge_labels or not each.num_edges.any() for each in sets),
    }
    return [with_labels(each, filter(has_kind.get, has_kind)) for each in sets]


def _sizes(graphs: GraphSet) -> Ints:
    return graphs.num_nodes + graphs.num_edges


def _spread(graphs: GraphSet, count: int) -> GraphSet:
    """At most ``count`` of the graphs that have nodes, evenly spaced in the order of size."""
    by_size = np.argsort(_sizes(graphs), kind="stable")[np.count_nonzero(graphs.num_nodes == 0) :]
    places = np.linspace(0, len(by_size), min(count, len(by_size)), endpoint=False)
    return graphs[np.sort(by_size[places.astype(np.int64)])]
