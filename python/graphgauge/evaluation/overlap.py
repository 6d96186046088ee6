"""Describing one batch of networkx graphs while the next is converted.

Only one thread can read Python objects, so the other cores would wait for it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import replace
from threading import Event
from typing import Callable

import numpy as np

from graphgauge._base import progress
from graphgauge._base.threads import get_num_threads
from graphgauge.evaluation.descriptions import Collector, Descriptions
from graphgauge.graphs import GraphSet

#: The pool waits for the first batch, and each has a fixed cost. So they start small and grow.
_FIRST_BATCH, _GROWTH, _LARGEST_BATCH = 256, 4, 4096
_LEAST_GRAPHS = 1024
_POLL_SECONDS = 0.05


def can_overlap(source: object) -> bool:
    """Whether ``source`` is a long list of networkx graphs of one class, and a core is spare."""
    if not isinstance(source, (list, tuple)) or len(source) < _LEAST_GRAPHS:
        return False
    is_networkx = hasattr(type(source[0]), "is_multigraph")
    return is_networkx and get_num_threads() > 1 and len(set(map(type, source))) == 1


def describe_while_converting(
    source: Sequence[object], describe: Callable[[GraphSet, int], Descriptions]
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
    with ThreadPoolExecutor(1) as background:
        try:
            for graphs in _converted(source):
                batches.append(background.submit(describe_until_stopped, graphs, before))
                before += int(np.count_nonzero(graphs.num_nodes))
            while batches:
                part = _result(batches.pop(0))
                if collector.batches:
                    # Unread attributes are looked for only in the first graphs of a list.
                    part = replace(part, labels=replace(part.labels, unread=frozenset()))
                collector.add(part)
        finally:
            stopped.set()
    return collector.result()


def _converted(source: Sequence[object]) -> Iterator[GraphSet]:
    first, size = 0, _FIRST_BATCH
    while first < len(source):
        yield GraphSet(source[first : first + size])
        first += size
        size = min(size * _GROWTH, _LARGEST_BATCH)


def _result(batch: Future[Descriptions]) -> Descriptions:
    # Ctrl-C does not end a wait on every system.
    while not batch.done():
        wait([batch], _POLL_SECONDS)
    return batch.result()
