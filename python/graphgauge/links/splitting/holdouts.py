"""The ways to choose held-out edges. Each gives the three parts, each in random order."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, check_int, share
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.links.arrays import Parts
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.redundancy import equivalent_groups


def checked_size(name: str, size: float) -> float:
    """A count as an ``int``, or a fraction as a ``float``."""
    if isinstance(size, Integral):
        return check_int(name, size)
    return float(share(f"{name}, unless it is a whole count,", size))


def count_of(size: float, total: int) -> int:
    """What a `checked_size` means among ``total`` things."""
    return size if isinstance(size, int) else round(size * total)


def edge_counts(network: Network, test: float, val: float) -> tuple[int, int]:
    """The numbers of test and validation edges, if the network has so many."""
    tests, vals = count_of(test, network.num_edges), count_of(val, network.num_edges)
    if tests + vals > network.num_edges or network.num_edges == 0:
        raise InputError(
            f"cannot hold out {tests:,} test and {vals:,} validation edges: the network has only "
            f"{network.num_edges:,}"
        )
    return tests, vals


def at_random(network: Network, test: float, val: float, seed: int, keep_connected: bool) -> Parts:
    """Any edges or, with ``keep_connected``, any outside a random spanning forest."""
    tests, vals = edge_counts(network, test, val)
    edges = core.shuffled_edges(network._packed, tests + vals if keep_connected else 0, seed)
    first_val, first_test = len(edges) - tests - vals, len(edges) - tests
    return edges[:first_val], edges[first_val:first_test], edges[first_test:]


def latest(network: Network, test: float, val: float, seed: int) -> Parts:
    """The latest edges for test, and those before for validation. Ties fall at random."""
    tests, vals = edge_counts(network, test, val)
    order = core.permutation(network.num_edges, seed)
    times = times_of(network)[order]
    part = np.zeros(len(order), np.uint8)
    for later in (tests + vals, tests):
        if later:
            cut = np.partition(times, -later)[-later]
            after = times > cut
            after[np.flatnonzero(times == cut)[: later - np.count_nonzero(after)]] = True
            part += after
    return divided(np.take(network.edges, order, axis=0), part)


def for_each_user(network: Network, test: float, val: float, seed: int, by_time: bool) -> Parts:
    """Some of each source's edges, or its latest. Training gets one first, and then test."""
    if network.kind == "undirected":
        raise InputError(
            "per_user holds out edges of each source, and an undirected network has none; read it "
            "with bipartite=True (--bipartite) or directed=True (--directed)"
        )
    degrees = np.bincount(network.edges[:, 0])
    spare = np.maximum(degrees - 1, 0)
    tests = np.minimum(_counts_of(test, degrees), spare)
    vals = np.minimum(_counts_of(val, degrees), spare - tests)
    if (test and not tests.any()) or (val and not vals.any()):
        raise InputError(
            f"no user has edges enough for test={test} and val={val} beside one for training: the "
            f"most that one has is {degrees.max(initial=0):,}; pass counts, such as test=1, val=0"
        )
    sizes = np.stack([degrees - vals - tests, vals, tests], axis=1)
    times = _comparable(times_of(network)) if by_time else None
    return shuffled_parts(network, core.user_parts(sizes.ravel(), times, seed), seed)


def typed(network: Network, test: float, val: float, seed: int) -> Parts:
    """Random triples with their equivalents, leaving every entity and relation in training."""
    tests, vals = edge_counts(network, test, val)
    edges, groups = network.edges, equivalent_groups(network)
    groups = core.permutation(int(groups.max()) + 1, seed)[groups]
    sizes = np.bincount(groups)
    # The first group of each entity, and of each relation, stays.
    is_free = np.ones(len(sizes) + 1, bool)
    counted = ([0, 2], network.num_nodes), ([1], network.num_relations)
    for columns, count in counted:
        first = np.full(count, len(sizes))
        for column in columns:
            np.minimum.at(first, edges[:, column], groups)
        is_free[first] = False
    free = np.flatnonzero(is_free[:-1])[::-1]
    if sizes[free].sum() < tests + vals:
        raise InputError(
            f"cannot hold out {tests + vals:,} triples: only {sizes[free].sum():,} are left once "
            "training has every entity and relation; lower test or val"
        )
    part = np.zeros(len(sizes), np.uint8)
    for number, count in ((2, tests), (1, vals)):
        part[_filling(free, sizes, count)] = number
        free = free[part[free] == 0]
    return shuffled_parts(network, part[groups], seed)


def divided(edges: Ints, part: NDArray[np.integer]) -> Parts:
    """The edges whose ``part`` is 0, 1 and 2, in the order that they have."""
    train, val, test = (np.compress(part == number, edges, axis=0) for number in range(3))
    return train, val, test


def shuffled_parts(network: Network, part: NDArray[np.integer], seed: int) -> Parts:
    """The network's edges whose ``part`` is 0, 1 and 2, each in random order."""
    space, keys = network._stored
    train, val, test = (
        core.shuffled_edges((space, keys[part == number]), 0, core.derive_seed(seed, 10 + number))
        for number in range(3)
    )
    return network._to_rows(train), network._to_rows(val), network._to_rows(test)


def _comparable(times: NDArray[np.generic]) -> Ints | Floats:
    """In the same order, and in a type that the core takes."""
    if times.dtype.kind == "f":
        return times.astype(np.float64, copy=False)
    whole = times.astype(np.int64, copy=False)
    return whole ^ np.iinfo(np.int64).min if times.dtype.kind == "u" else whole


def times_of(network: Network) -> NDArray[np.generic]:
    if network.times is None:
        raise InputError("by_time needs times: pass times= to Network, or time= to read_network")
    return network.times


def _counts_of(size: float, totals: Ints) -> Ints:
    if isinstance(size, int):
        return np.minimum(totals, min(size, int(totals.sum())))
    counts: Ints = np.rint(size * totals).astype(np.int64)
    return counts


def _filling(groups: Ints, sizes: Ints, count: int) -> Ints:
    """The first ``groups`` that fit within ``count`` edges, and single edges for what is left."""
    whole = int(np.searchsorted(np.cumsum(sizes[groups]), count, "right"))
    taken, others = groups[:whole], groups[whole:]
    return np.concatenate([taken, others[sizes[others] == 1][: count - sizes[taken].sum()]])
