"""The charts of a diagnosis, and its page."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, Ints
from graphgauge.evaluation import plots
from graphgauge.evaluation.diagnosis import galleries, tables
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
        yield replace(tables.differences_table(found), title="")
    if found._shown_outliers[0].graph is not None:
        yield Heading(
            tables.OUTLIERS, " ".join([tables.distance_note(found), *tables.invalid_note(found)])
        )
        yield galleries.outliers(found, 6, None)
    if found._shown_uncovered[0].graph is not None:
        yield Heading(tables.UNCOVERED, "Each is compared with the samples, as above.")
        yield galleries.uncovered(found, 6, None)
    if found._shown_pairs:
        yield Heading(
            tables.NEAREST,
            "Each is left of its nearest training graph. A close pair has one layout, and what "
            "differs between the two is ringed.",
        )
        yield galleries.copies(found, 3, None)
        yield replace(tables.pairs_table(found), title="")
        yield _edits(found)
    yield Heading("Is this as good as it can get?", tables.above_floor(found))
    yield tables.scores_table(found)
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
        _histograms(axes, {"Real": feature.values[:first], "Generated": feature.values[first:]})
        heading = textwrap.fill(each.words[0].upper() + each.words[1:], 40)
        name_axes(axes, heading, feature.unit, "fraction of graphs")
        if feature.graphlet:
            axes.margins(y=0.35)
            _draw_graphlet(axes.inset_axes((0.84, 0.72, 0.16, 0.3)), np.array(feature.graphlet))
    canvas.legend(canvas.panels[0].get_legend_handles_labels()[0])
    return canvas.figure


def _edits(found: Diagnosed) -> Figure:
    label = "How far each set lies from the training set"
    canvas = Canvas(1, None, (5.5, 2.1), label, None)
    (axes,) = canvas.panels
    _histograms(axes, {name: edits.astype(float) for name, edits in found._edits.items()})
    name_axes(axes, label, "edits to the nearest training graph", "fraction of graphs")
    canvas.legend(axes.get_legend_handles_labels()[0])
    return canvas.figure


def _histograms(axes: Axes, sets: Mapping[str, Floats]) -> None:
    """The generated graphs' is filled, and the real graphs' is a line over it."""
    pooled = np.concatenate(list(sets.values()))
    edges = _bin_edges(pooled)
    for name, values in sets.items():
        shares = np.histogram(values, edges)[0] / len(values)
        if name == "Generated":
            axes.stairs(shares, edges, fill=True, color=_MODEL, alpha=0.6, label=name)
        else:
            axes.stairs(shares, edges, color=INK, linewidth=1.3, zorder=2, label=name)
    axes.locator_params("x", nbins=7, integer=bool((pooled % 1 == 0).all()), min_n_ticks=1)


def _bin_edges(values: Floats) -> Floats:
    """Up to about 15 bins. Values on a lattice get whole steps, or the bins would make a comb."""
    distinct = np.unique(values.round(9))
    if len(distinct) == 1:
        return np.array([distinct[0] - 0.5, distinct[0] + 0.5])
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
    ticks = [count for count in (samples // 4, samples, 4 * samples, 16 * samples) if count > 1]
    scale = {"xscale": "log", "xticks": ticks, "xticklabels": [f"{each:,}" for each in ticks]}
    floors, panels = [found._noise.floors(int(count)) for count in counts], []
    for name, value in found._scores.items():
        mean, low, high = np.array([[*each[name].to_dict().values()] for each in floors]).T
        lines = [
            Line("Perfect sampler", counts, mean, INK, {"linestyle": "--"}),
            Line(
                "Generated", [samples], [value], _MODEL, {"marker": "o", "markersize": 7, "ls": ""}
            ),
        ]
        band = "Nine times in ten", low, high
        panels.append(Panel(tables.title(name), lines, "samples", "", band, scale))
    return line_chart(panels, "The noise floor by the number of samples", ax, size=(3.7, 2.1))
