"""Charts of link-prediction metrics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphgauge._base.types import Floats, Ints
from graphgauge.report.figures import Canvas, Line, Panel, Where, color, literal, name_axes
from graphgauge.report.numbers import format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Curves keep the points that differ on a grid of this many cells, which is finer than the pixels.
_CELLS = 2000


class Matrix(NamedTuple):
    #: Edges and then negatives, by whether they were predicted or not.
    counts: list[list[int]]
    threshold: float
    f1: float


class Method(NamedTuple):
    """What is drawn of one method."""

    #: The x and y of its ROC and precision-recall curves, and the areas under them.
    curves: tuple[tuple[Floats, ...], tuple[Floats, ...]]
    areas: tuple[float, float | None]
    #: Both sides' sorted scores, and if these stand for blocks of negatives, the count before each.
    scores: tuple[Floats, Floats, Ints | None]
    matrix: Matrix | None


def overview(methods: Mapping[str, Method], ax: Where) -> Figure:
    """A row of curves, then each method's histogram, beside its confusion matrix if it has one."""
    width = 2 if any(method.matrix for method in methods.values()) else 1
    label = "ROC and precision-recall curves, score histograms and confusion matrices"
    canvas = Canvas(2 + width * len(methods), 2, (4.6, 3.0), label, ax)
    chance = Line("chance", [0, 1], [0, 1], "#bbbbbb", {"linestyle": ":"})
    roc = Panel("ROC (AUC)", [chance], "False positive rate", "True positive rate")
    pr = Panel("Precision-recall (AP)", [], "Recall", "Precision", None, {"ylim": (-0.03, 1.03)})
    for index, (name, method) in enumerate(methods.items()):
        for panel, curve, area in zip((roc, pr), method.curves, method.areas):
            legend = str(name) if area is None else f"{name} ({area:.3f})"
            style = {"drawstyle": "steps-post"} if panel is pr else {}
            panel.lines.append(Line(legend, *_thinned(*curve), color(index), style))
        first = 2 + width * index
        _histogram(canvas.panels[first], str(name), method)
        if method.matrix is not None:
            _matrix(canvas.panels[first + 1], method.matrix)
        elif width == 2:
            canvas.panels[first + 1].remove()
    for panel, axes in zip((roc, pr), canvas.panels):
        panel.draw(axes)
        axes.legend(fontsize=7, frameon=False, loc="lower right" if panel is roc else "best")
    return canvas.figure


def over_runs(values: Mapping[str, Mapping[str, Sequence[float]]], ax: Where) -> Figure:
    """For each metric, every method's value in each run. A grey line joins those of one run."""
    methods, width = list(next(iter(values.values()))), min(len(values), 3)
    size = 3.4, 1.2 + 0.35 * len(methods)
    canvas = Canvas(len(values), width, size, "Each method's metrics in every run", ax)
    places = np.arange(len(methods))
    for index, (axes, (title, runs)) in enumerate(zip(canvas.panels, values.items())):
        table = np.array(list(runs.values()))
        axes.plot(table, places, color="#cccccc", linewidth=0.8)
        for place, row in enumerate(table):
            axes.plot(row, np.full(len(row), place), "o", color=color(place), markersize=4)
        mean = axes.plot(table.mean(axis=1), places, "|", color="black", ms=14, label="mean")
        axes.set_yticks(places, ["" if index % width else literal(name) for name in methods])
        axes.set_ylim(len(methods) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=5)
        name_axes(axes, title)
    canvas.legend(mean)
    return canvas.figure


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    cells = np.floor(x * _CELLS) * (_CELLS + 1) + np.floor(y * _CELLS)
    moved = cells[1:] != cells[:-1]
    kept = np.append(moved, True) | np.append(True, moved)
    return x[kept], y[kept]


def _histogram(axes: Axes, name: str, method: Method) -> None:
    positives, negatives, before = method.scores
    # Infinite and huge scores go to the outermost bins.
    ranged = [
        s[np.searchsorted(s, -1e150) : np.searchsorted(s, 1e150)] for s in (positives, negatives)
    ]
    ends = [float(side[end]) for side in ranged if len(side) for end in (0, -1)] or [0.0]
    low, high = min(ends), max(ends)
    margin = max(abs(low), 1.0) / 2 if high - low <= 1e-12 * abs(low) else 0.0
    edges = np.linspace(low - margin, high + margin, 41)
    for index, (side, scores) in enumerate([("edges", positives), ("negatives", negatives)]):
        below = np.concatenate([[0], np.searchsorted(scores, edges[1:-1]), [len(scores)]])
        if index and before is not None:
            below = before[below]
        axes.stairs(
            np.diff(below) / below[-1], edges, fill=True, alpha=0.55, color=color(index), label=side
        )
    if method.matrix is not None and edges[0] <= method.matrix.threshold <= edges[-1]:
        axes.axvline(method.matrix.threshold, color="#333333", linestyle="--", linewidth=1)
    name_axes(axes, name, "Score", "Fraction")
    axes.legend(fontsize=7, frameon=False)


def _matrix(axes: Axes, matrix: Matrix) -> None:
    counts = matrix.counts
    shares = np.array(counts, float) / np.sum(counts, axis=1, keepdims=True)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(shares):
        ink, text = "white" if value > 0.55 else "black", format_number(counts[row][column])
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink)
    axes.set_xticks([0.5, 1.5], ["predicted edge", "predicted none"])
    axes.set_yticks([0.5, 1.5], ["edge", "negative"])
    axes.invert_yaxis()
    name_axes(axes, f"Above {matrix.threshold:.4g}: F1 {matrix.f1:.3f}")
