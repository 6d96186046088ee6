"""Interactions in time, in which a pair may meet again and again."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError
from graphgauge._base.guards import guarded
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array
from graphgauge.io.edges import EdgeList
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.tables import is_frame
from graphgauge.io.times import Times, as_times, plain_time, time_order
from graphgauge.links.networks import sources
from graphgauge.links.networks.network import Network

MOST_EVENTS = 2**31 - 1
#: Node numbers up to this may go unused at little cost.
_MODEST_NUMBER = 1 << 24


class Events:
    """(source, target, time) rows, in the order of their times. Repeats are kept, loops dropped.

    Args:
        pairs: An (m, 2) array or list of node numbers or of text ids, a path, or a pandas, Polars
            or Arrow frame.
        times: Numbers or dates, one for each row. A file or a frame has them in a column.
        num_nodes: As in `Network`. Only nodes that have had an event are drawn as negatives.
        directed: Whether (a, b) differs from (b, a).
        bipartite: Whether each column has its own nodes.
        **options: Those of `read_network`, such as ``source``, ``target`` and ``time``.

    Raises:
        InputError: If there are no events, a time is missing or unreadable, or a table could be
            read in two ways.

    >>> events = Events([("a", "b"), ("b", "c"), ("a", "b")], [30, 10, 20])
    >>> events
    Events(3 nodes, 3 events, directed, from 10 to 30)
    >>> events.pairs.tolist(), events.rows.tolist(), events.network.num_edges
    ([[1, 2], [0, 1], [0, 1]], [1, 2, 0], 2)
    """

    #: Node numbers, as a read-only (m, 2) array. Simultaneous events keep their order.
    pairs: Ints
    times: Times
    #: The nodes with their ids, and each pair that ever occurs.
    network: Network

    @guarded
    def __init__(
        self,
        pairs: sources.EdgeSource,
        times: ArrayLike | None = None,
        num_nodes: int | tuple[int, int] | None = None,
        directed: bool = True,
        *,
        bipartite: bool | None = None,
        **options: Any,
    ) -> None:
        if isinstance(num_nodes, (tuple, list)):
            bipartite = True
        reading = EdgeOptions(bipartite=bipartite, knows_nodes=num_nodes is not None, **options)
        listed, times = _listed(pairs, times, reading)
        if num_nodes is not None and is_frame(pairs):
            listed = sources.ids_as_numbers(listed)
        if num_nodes is None and not listed.sizes:
            num_nodes = _numbered_nodes(listed.pairs, bool(bipartite))
        self.network = Network(listed, num_nodes, directed, bipartite=bipartite)
        self.network.merged_repeats = 0

        self._rows: Ints | None = None
        if self.network.dropped_loops:
            self._rows = np.flatnonzero(listed.pairs[:, 0] != listed.pairs[:, 1])
            times = times[self._rows]
        if not 0 < len(times) <= MOST_EVENTS:
            raise InputError(
                f"there must be from 1 to {MOST_EVENTS:,} events between two different nodes, "
                f"not {len(times):,}"
            )
        if (times[1:] < times[:-1]).any():
            order = time_order(times)
            self._rows = order if self._rows is None else self._rows[order]
            self.times = np.take(times, order)
        else:
            self.times = times.copy()
        if self._rows is None:
            self.pairs = np.array(listed.pairs, order="C")
        else:
            self.pairs = np.take(listed.pairs, self._rows, axis=0)
        self.pairs.flags.writeable = self.times.flags.writeable = False

    @property
    def rows(self) -> Ints:
        """Each event's row in the input, by which to look up its features."""
        return np.arange(len(self)) if self._rows is None else self._rows.copy()

    @property
    def num_nodes(self) -> int | tuple[int, int]:
        """The number of nodes, or ``(sources, targets)`` if there are two sides."""
        count: int | tuple[int, int] = self.network.num_nodes
        return count

    @property
    def notes(self) -> tuple[str, ...]:
        """How the events were read, and what was ignored or dropped."""
        return self.network.notes

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        nodes = " × ".join(f"{size:,}" for size in self.network._space.sides)
        span = f"from {plain_time(self.times[0])} to {plain_time(self.times[-1])}"
        return f"Events({nodes} nodes, {len(self):,} events, {self.network.kind}, {span})"


def _listed(
    pairs: sources.EdgeSource, times: ArrayLike | None, options: EdgeOptions
) -> tuple[EdgeList, Times]:
    """The rows, and apart from them their times."""
    if times is not None and options.timed:
        raise InputError("give times, or name their column with time=, but not both")
    if times is None and not options.timed:
        if not (is_frame(pairs) or isinstance(pairs, (str, os.PathLike))):
            raise InputError(
                "events need times beside their pairs, as in Events(rows[:, :2], rows[:, 2])"
            )
        options = replace(options, time=True)
    listed = sources.list_edges(pairs, options)
    if listed.mirrored or hasattr(pairs, "adjacency") or hasattr(pairs, "tocoo"):
        raise InputError("events must be a list, an array or a table with one row for each")
    if listed.relations is not None:
        raise InputError("events have no relations; leave out relation= (--relation)")
    given = as_array(listed.times if times is None else times, "times")
    return listed._replace(times=None), as_times(given, len(listed.pairs))


def _numbered_nodes(pairs: Ints, bipartite: bool) -> int | tuple[int, int] | None:
    """Room for the highest numbers. Unused ones do no harm, since they are never drawn."""
    tops = core.survey(pairs)[:2]
    highest = max(tops)
    # The survey puts a negative number above all others, and Network names its row.
    if highest >= 2**63:
        return None
    if highest > max(_MODEST_NUMBER, 4 * len(pairs)):
        raise InputError(
            f"the node numbers run to {highest:,}, so they look like ids; pass ids in a frame or "
            "as text, or else pass num_nodes"
        )
    return (tops[0] + 1, tops[1] + 1) if bipartite else highest + 1
