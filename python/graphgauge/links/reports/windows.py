"""A metric in each window of time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Floats, Ints
from graphgauge.io.times import Times, are_dates, elapsed, plain_time
from graphgauge.links.measures.figures import parse, title_of, value_of
from graphgauge.links.measures.influence import Scored
from graphgauge.links.measures.measuring import measure
from graphgauge.links.reports.origin import Origin
from graphgauge.report.figures import Canvas, Line, Panel, Where, color, name_axes
from graphgauge.report.numbers import Number
from graphgauge.report.page import Block
from graphgauge.report.result import Entry, Illustrated
from graphgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_WINDOWS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Illustrated):
    """Each method's metric in windows of equal length, as `Comparison.over_time` gives it."""

    _PAGE_TITLE = "Link prediction over time"

    metric: str
    #: Where the windows begin, and where the last one ends. Only that one includes its end.
    bounds: Times
    #: The held-out edges in each window.
    counts: Ints
    #: By method, a value for each window, which is NaN if that is empty.
    values: Mapping[str, Floats]

    def tables(self, format: str = "table") -> list[Table]:
        """One row for each window."""
        rows: list[list[Cell]] = []
        for index, count in enumerate(self.counts.tolist()):
            shares = [Number(float(v[index]), is_share=True) for v in self.values.values()]
            cells = shares if count else [None] * len(shares)
            rows.append([str(plain_time(self.bounds[index])), count, *cells])
        title = f"{title_of(self.metric)} by window of time, up to {plain_time(self.bounds[-1])}"
        return [Table(["From", "Edges", *self.values], rows, title)]

    def plot(self, *, ax: Where = None) -> Figure:
        """Each method's metric over time, above the number of edges in each window.

        Args:
            ax: One matplotlib axes to draw in, or one for each of the two panels.

        Returns:
            The figure.
        """
        label = f"{title_of(self.metric)} over time"
        canvas = Canvas(2, 1, (9.0, 2.0), label, ax, height_ratios=(3, 1))
        top, bottom = canvas.panels
        start, span = self.bounds[:-1], np.diff(self.bounds)
        if are_dates(self.bounds):
            span = span.astype("timedelta64[ms]")
        middle = start + span / 2
        lines = [
            Line(name, middle, values, color(index), {"marker": "o", "linestyle": _dashes(index)})
            for index, (name, values) in enumerate(self.values.items())
        ]
        Panel(label, lines, ylabel=title_of(self.metric)).draw(top)
        top.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
        bottom.bar(middle, self.counts, span, color="#bbbbbb", edgecolor="white")
        name_axes(bottom, "", "Time", "Edges")
        top.set_xlim(bottom.get_xlim())
        top.tick_params(labelbottom=False)
        bottom.tick_params("x", labelrotation=20 if are_dates(self.bounds) else 0)
        return canvas.figure

    def to_dict(self) -> dict[str, Any]:
        """The windows and the metrics as plain Python values."""
        return {
            "metric": self.metric,
            "bounds": list(map(plain_time, self.bounds)),
            "counts": self.counts.tolist(),
            "values": {
                name: [float(value) if n else None for value, n in zip(values, self.counts)]
                for name, values in self.values.items()
            },
        }

    def _entries(self) -> Iterator[Entry]:
        for name, values in self.values.items():
            for index in np.flatnonzero(self.counts):
                yield Entry(name, f"{self.metric}/window_{index + 1}", float(values[index]))

    def _pictures(self) -> list[Block]:
        return [self.plot()]

    def __repr__(self) -> str:
        return self.render()


def _dashes(index: int) -> str:
    """There are eight colours."""
    return "-" if index < 8 else "--"


def by_window(
    origin: Origin | None, models: Mapping[str, Scored], count: int, metric: str
) -> Windows:
    """An edge keeps the negatives that it has in the whole part, so windows change no rank."""
    count = check_int("windows", count, 1, _MOST_WINDOWS)
    times = None if origin is None else getattr(origin.split, f"{origin.part}_times")
    if times is None or not models:
        raise InputError(
            "windows need the scores of one split by time and of its negatives; pass that split "
            "to links.compare or links.baselines"
        )
    have_own = next(iter(models.values())).metrics.per_positive
    if not have_own and parse(metric)[0] in ("average_precision", "precision"):
        raise InputError(
            f"with shared negatives, {metric} would follow the number of edges in each window; "
            "choose roc_auc, mrr or hits@k"
        )
    bounds = _bounds(times, count)
    places = np.searchsorted(bounds[1:-1], times, "right")
    counts = np.bincount(places, minlength=len(bounds) - 1)
    values = {name: np.full(len(counts), np.nan) for name in models}
    members = np.split(np.argsort(places, kind="stable"), np.cumsum(counts)[:-1])
    for name, model in models.items():
        for index in np.flatnonzero(counts):
            rows, negatives = members[index], model.negatives
            if have_own:
                negatives = negatives.reshape(len(times), -1)[rows]
            metrics = measure(model.positives[rows], negatives, model.metrics.ties)
            values[name][index] = value_of(metrics, metric)
    return Windows(metric, bounds, counts, values)


def _bounds(times: Times, count: int) -> Times:
    """In the times' own type; fewer if the span has fewer steps. Long spans get whole seconds."""
    first, last = times.min(), times.max()
    inner = first + (last - first) * (np.arange(1, count) / count)
    if times.dtype.kind == "i":
        inner = first + np.ceil((last - first) * np.arange(1.0, count) / count).astype(np.int64)
    elif are_dates(times) and elapsed(times, first).max() > 100 * count:
        inner = inner.astype("datetime64[s]").astype(times.dtype)
    bounds: Times = np.append(np.unique(np.append(first, inner)), last)
    return bounds
