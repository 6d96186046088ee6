"""Describing one batch of networkx graphs while the next is converted.

Only one thread can read Python objects, so the other cores would wait for it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import replace
from threading import Event
from typing import Any, Callable

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.threads import get_num_threads
from graphgauge.evaluation.descriptions import Collector, Descriptions
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import Inventory

#: The pool waits for the first batch, and each has a fixed cost. So they start small and grow.
_FIRST_BATCH, _GROWTH, _LARGEST_BATCH = 1024, 4, 4096
#: Graphs that are converted early, while a result may be waiting.
_EARLY_BATCH = 512
_LEAST_GRAPHS = 1024
_POLL_SECONDS = 0.05


def can_overlap(source: object) -> bool:
    """Whether ``source`` is a long list that begins with a networkx graph, and a core is spare."""
    if not isinstance(source, (list, tuple)) or len(source) < _LEAST_GRAPHS:
        return False
    return hasattr(type(source[0]), "is_multigraph") and get_num_threads() > 1


class Batches:
    """A long list of networkx graphs, converted a batch at a time."""

    def __init__(self, graphs: Sequence[object], following: Batches | None) -> None:
        self.graphs = graphs
        #: The set that is described next.
        self.following = following
        self._ahead: list[GraphSet] = []
        self._converted = 0
        self._must_wait = False

    def __iter__(self) -> Iterator[GraphSet]:
        size = min(_FIRST_BATCH, len(self.graphs) // _GROWTH)
        if self._ahead:
            yield GraphSet.concat(self._ahead)
            self._ahead, size = [], _LARGEST_BATCH
        while self._converted < len(self.graphs):
            left = len(self.graphs) - self._converted
            batch = self._next(left if left < 1.5 * size else size)
            self._converted += len(batch)
            yield batch
            size = min(size * _GROWTH, _LARGEST_BATCH)

    def convert_ahead(self) -> bool:
        """Convert a few graphs before their turn, and say whether there were any."""
        if self._must_wait or self._converted == len(self.graphs):
            return False
        batch = self._next_if_plain()
        if batch is None:
            self._must_wait = True
            return False
        self._ahead.append(batch)
        self._converted += len(batch)
        return True

    def _next_if_plain(self) -> GraphSet | None:
        """Faults and attributes wait for their turn, so that timing changes no word about them."""
        try:
            batch = self._next(_EARLY_BATCH)
        except InputError:
            return None
        labels = Inventory.of(batch)
        return None if labels.present or labels.unread else batch

    def _next(self, count: int) -> GraphSet:
        batch = self.graphs[self._converted : self._converted + count]
        if set(map(type, batch)) != {type(self.graphs[0])}:
            raise InputError("a list of several classes must be read whole")
        return GraphSet(batch)


def in_turn(*sources: Any) -> list[Any]:
    """The same sets, of which each long list may be converted while the one before is described."""
    linked: list[Any] = []
    following = None
    for source in reversed(sources):
        if can_overlap(source):
            source = following = Batches(source, following)
        linked.insert(0, source)
    return linked


def describe_while_converting(
    source: Batches, describe: Callable[[GraphSet, int], Descriptions]
) -> Descriptions:
    """Convert ``source`` on this thread, and describe its batches on another.

    ``describe`` takes a batch, and the number of graphs with nodes that came before it.
    """
    stopped = Event()

    def check(units: int = 0) -> None:
        if stopped.is_set():
            raise CancelledError

    def describe_until_stopped(graphs: GraphSet, before: int) -> Descriptions:
        check()
        # This thread sees no Ctrl-C, but a call into the core ends when its display raises.
        progress.display.set(lambda label, total: nullcontext(check))
        return describe(graphs, before)

    batches: list[Future[Descriptions]] = []
    collector, before = Collector(), 0
    kinds: frozenset[str] = frozenset()
    with ThreadPoolExecutor(1) as background:
        try:
            for graphs in source:
                batches.append(background.submit(describe_until_stopped, graphs, before))
                before += int(np.count_nonzero(graphs.num_nodes))
            while batches:
                part = _result(batches.pop(0), source.following)
                if collector.batches:
                    # Unread attributes are looked for only in the first graphs of a list.
                    part = replace(part, labels=replace(part.labels, unread=frozenset()))
                    if part.labels.present != kinds:
                        raise InputError("only the whole list can tell whether it has labels")
                kinds = part.labels.present
                collector.add(part)
        finally:
            stopped.set()
    return collector.result()


def _result(batch: Future[Descriptions], following: Batches | None) -> Descriptions:
    while not batch.done():
        if following is None or not following.convert_ahead():
            # Ctrl-C does not end a wait on every system.
            wait([batch], _POLL_SECONDS)
    return batch.result()
