"""The charts of a diagnosis, and its page."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, Ints
from graphgauge.evaluation import plots
from graphgauge.evaluation.diagnosis import galleries, wording
from graphgauge.evaluation.diagnosis.findings import Diagnosed
from graphgauge.report import drawings
from graphgauge.report.figures import (
    INK,
    Canvas,
    Line,
    Panel,
    Where,
    color,
    line_chart,
    name_axes,
)
from graphgauge.report.page import Block, Heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MODEL = color(0)


def page(found: Diagnosed) -> Iterator[Block]:
    """What follows the verdict."""
    if found.differences:
        yield Heading(
            "What differs",
            "Each feature's spread over the graphs. A corner shows the subgraph that is counted.",
        )
        yield features(found, 6, None)
        yield replace(wording.differences_table(found), title="")
    if found._shown_outliers[0].graph is not None:
        yield Heading(wording.OUTLIERS, wording.distance_note(found))
        yield galleries.outliers(found, 6, None)
    if found._shown_uncovered[0].graph is not None:
        yield Heading(wording.UNCOVERED, "Each is compared with the samples, as above.")
        yield galleries.uncovered(found, 6, None)
    if found._shown_pairs:
        yield Heading(
            wording.NEAREST, "Each is left of its nearest training graph. Changed edges are red."
        )
        yield galleries.copies(found, 3, None)
        yield replace(wording.pairs_table(found), title="")
    yield Heading(
        "Is this as good as it can get?", "Even real graphs would not score 0 every time."
    )
    yield wording.scores_table(found)
    if found.floor:
        yield floor(found, None)
    if any(plots.drawable(found.report.runs)):
        yield Heading("Typical graphs", "Chosen at random, not for their looks.")
        yield plots.graphs(found.report.runs, 6, None)


def features(found: Diagnosed, count: int, ax: Where) -> Figure:
    shown, first = found.differences[:count], found._real
    if not shown:
        raise InputError("no feature differs beyond noise, so there is none to plot")
    canvas = Canvas(len(shown), None, (3.7, 2.1), "The features that differ most", ax)
    for each, axes in zip(shown, canvas.panels):
        feature = each._feature
        sets = {"Real": feature.values[:first], "Generated": feature.values[first:]}
        edges = _bin_edges(feature.values)
        for (name, values), tint in zip(sets.items(), (INK, _MODEL)):
            shares = np.histogram(values, edges)[0] / len(values)
            axes.stairs(shares, edges, fill=name == "Generated", color=tint, label=name, alpha=0.6)
        heading = textwrap.fill(each.words[0].upper() + each.words[1:], 40)
        name_axes(axes, heading, feature.unit, "share of graphs")
        if feature.graphlet:
            axes.margins(y=0.35)
            _draw_graphlet(axes.inset_axes((0.84, 0.72, 0.16, 0.3)), np.array(feature.graphlet))
    canvas.legend(canvas.panels[0].get_legend_handles_labels()[0])
    return canvas.figure


def _bin_edges(values: Floats) -> Floats:
    """Up to about 15 bins. Values on a lattice get whole steps, or the bins would make a comb."""
    distinct = np.unique(values.round(9))
    step, span = np.diff(distinct).min(), distinct[-1] - distinct[0]
    width = step * np.ceil(span / step / 15)
    edges: Floats = distinct[0] - step / 2 + width * np.arange(int((span + step / 2) / width) + 2)
    return edges


def _draw_graphlet(axes: Axes, edges: Ints) -> None:
    points = drawings.layout(edges.max() + 1, edges)
    drawings.clear(axes)
    drawings.draw_graph(axes, points, edges, INK)


def floor(found: Diagnosed, ax: Where) -> Figure:
    samples = found.report.sizes["generated"]
    counts = np.unique(
        np.geomspace(min(max(samples // 4, 2), samples), 16 * samples, 10).astype(int)
    )
    floors, panels = [found._noise.floors(int(count)) for count in counts], []
    for name, value in found._figures.items():
        mean, low, high = np.array([[*each[name].to_dict().values()] for each in floors]).T
        lines = [
            Line("Perfect sampler", counts, mean, INK, {"linestyle": "--"}),
            Line(
                "Generated", [samples], [value], _MODEL, {"marker": "o", "markersize": 7, "ls": ""}
            ),
        ]
        band = "Nine times in ten", low, high
        panels.append(Panel(wording.title(name), lines, "samples", "", band, {"xscale": "log"}))
    return line_chart(panels, "The noise floor by the number of samples", ax, size=(3.7, 2.1))
