"""Baselines that know only who met whom, and when: EdgeBank and recent popularity."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.io.times import Duration, are_dates, as_span, elapsed, time_order
from graphgauge.links.arrays import PARTS
from graphgauge.links.splits.split import Split

TIME_BASELINES = ("edgebank", "edgebank_window", "recent_popularity")
#: The default window as a share of the time that training spans.
_USUAL_WINDOW = 0.15
_HALF_LIVES_IN_WINDOW = 3


def suitable_time_baselines(split: Split) -> tuple[str, ...]:
    """EdgeBank needs repeats, which only events have."""
    if split.train_times is None:
        return ()
    return TIME_BASELINES if split._has_events else TIME_BASELINES[-1:]


class History:
    """What the baselines may know about one held-out part of a split by time.

    An event is scored from all strictly earlier ones. A network's negatives have no time, so its
    edges and negatives are all scored from the earlier parts.
    """

    def __init__(self, split: Split, part: str, window: Duration | None) -> None:
        self.split, self.part = split, part
        self.window = window_of(split, window)
        self.pairs, self.times = split._timeline
        self.order: Ints | slice = slice(None)
        if split._has_events:
            self.now = getattr(split, f"{part}_times")
            if (self.now[1:] < self.now[:-1]).any():
                self.order = time_order(self.now)
                self.now = self.now[self.order]
            self.seen = np.searchsorted(self.times, self.now)
        else:
            self.seen = np.array([sum(len(getattr(split, p)) for p in PARTS[: PARTS.index(part)])])
            self.now = self.times[self.seen - 1]

    def scores(self, name: str) -> tuple[Floats, Floats]:
        """Those of the part's edges and of its negatives."""
        if name not in suitable_time_baselines(self.split):
            raise InputError(f"{name} needs repeats; make the split from links.Events (--events)")
        edges, negatives = getattr(self.split, self.part), getattr(self.split, f"{self.part}_neg")
        # One replay of the events serves both.
        if self.split._has_events:
            asked = np.concatenate([edges[:, None], negatives], axis=1)[self.order]
        else:
            asked = np.concatenate([edges, negatives.reshape(-1, 2)])
        rows = asked.reshape(-1, 2)
        with progress.stage(f"Scoring by {name}"):
            found = self._popularity(rows) if name == TIME_BASELINES[2] else self._bank(rows, name)
        if not self.split._has_events:
            return found[: len(edges)], found[len(edges) :].reshape(negatives.shape[:-1])
        table = np.empty(asked.shape[:2])
        table[self.order] = found.reshape(table.shape)
        return table[:, 0].copy(), table[:, 1:].copy()

    def _bank(self, rows: Ints, name: str) -> Floats:
        since = np.zeros(len(self.seen), np.int64)
        if name == "edgebank_window":
            start = self.times[0]
            opens = elapsed(self.now, start) - self.window
            since = np.searchsorted(elapsed(self.times, start), opens)
        events = self.pairs[: self.seen[-1]]
        return core.edgebank(self.split.network._space, events, rows, self.seen, since)

    def _popularity(self, rows: Ints) -> Floats:
        count, half_life = self.seen[-1], self.window / _HALF_LIVES_IN_WINDOW
        clock, now = (elapsed(t, self.times[0]) / half_life for t in (self.times[:count], self.now))
        known = self.split.network._space, self.pairs[:count], clock
        found = core.popularity(*known, rows, self.seen, now, 1)
        # An event's negatives share its source, whose popularity would only blur pooled figures.
        if not self.split._has_events:
            found *= core.popularity(*known, rows, self.seen, now, 0)
        return found


def window_of(split: Split, window: Duration | None) -> float:
    """How far back the baselines look, in the times' own unit or in seconds."""
    times = split.train_times
    if times is None:
        raise InputError(
            f"{', '.join(TIME_BASELINES)} and window need a split with times, as links.split "
            "makes from links.Events (--events) or with by_time=True (--by-time)"
        )
    if window is not None:
        return as_span(window, times, "window")
    # If training has only one time, the whole list sets the scale.
    for known in (times, split._timeline[1]):
        if len(known) and (span := float(elapsed(known, known.min()).max())):
            return _USUAL_WINDOW * span
    return 1.0


def time_notes(split: Split, names: Sequence[str], window: Duration | None) -> list[str]:
    """What the baselines of a split by time have seen."""
    notes = []
    if window is not None or set(names) & set(TIME_BASELINES):
        length, unit = window_of(split, window), ""
        if are_dates(split._columns["train"]["time"]):
            length, unit = length / 86_400, " days"
        seen = "every strictly earlier event" if split._has_events else "all earlier parts"
        notes.append(f"Temporal baselines see {seen}; their window is {length:,.10g}{unit}.")
    if split._is_by_time and set(names) - set(TIME_BASELINES):
        notes.append("The heuristics see the edges of all earlier parts.")
    return notes
