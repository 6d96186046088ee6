"""Charts of link-prediction metrics."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._types import Floats
from graphgauge.errors import InputError
from graphgauge.links.metrics import Confusion, Metrics
from graphgauge.output.figures import color, literal, panels
from graphgauge.output.table import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Curves keep the points that differ on a grid of this many cells, which is finer than the pixels.
_CELLS = 2000


def overview(methods: Mapping[str, Metrics], confusions: Mapping[str, Confusion]) -> Figure:
    """A row of curves, then each method's histogram, beside its confusion matrix if it has one."""
    width = 2 if confusions else 1
    figure, grid = panels(1 + math.ceil(len(methods) * width / 2), 2, size=(4.6, 3.0))
    figure.set_label("ROC and precision-recall curves, score histograms and confusion matrices")
    roc, pr, *others = grid.flat
    roc.plot([0, 1], [0, 1], color="#bbbbbb", linestyle=":", linewidth=1)
    for index, (name, metrics) in enumerate(methods.items()):
        label, ink = literal(str(name)), color(index)
        fpr, tpr, _ = metrics.roc_curve()
        roc.plot(*_thinned(fpr, tpr), color=ink, label=f"{label} ({metrics.roc_auc:.3f})")
        known = metrics._has_average_precision
        legend = f"{label} ({metrics.average_precision:.3f})" if known else label
        try:
            precision, recall, _ = metrics.pr_curve()
        except InputError:
            # Too few negatives support no point at the true prevalence.
            precision = recall = np.full(1, np.nan)
        pr.plot(*_thinned(recall, precision), color=ink, label=legend, drawstyle="steps-post")
        confusion = confusions.get(name)
        _histogram(others[width * index], label, metrics, confusion)
        if confusion is not None:
            _matrix(others[width * index + 1], confusion)
    for axes in others:
        if not axes.has_data():
            axes.remove()
    roc.set(title="ROC (AUC)", xlabel="False positive rate", ylabel="True positive rate")
    pr.set(title="Precision-recall (AP)", xlabel="Recall", ylabel="Precision", ylim=(-0.03, 1.03))
    roc.legend(fontsize=7, frameon=False, loc="lower right")
    pr.legend(fontsize=7, frameon=False, loc="best")
    return figure


def over_runs(values: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """For each metric, every method's value in each run. A grey line joins those of one run."""
    methods = list(next(iter(values.values())))
    width = min(len(values), 3)
    size = 3.4, 1.2 + 0.35 * len(methods)
    figure, grid = panels(math.ceil(len(values) / width), width, size=size)
    figure.set_label("Each method's metrics in every run")
    places = np.arange(len(methods))
    for index, (axes, (title, runs)) in enumerate(zip(grid.flat, values.items())):
        table = np.array(list(runs.values()))
        axes.plot(table, places, color="#cccccc", linewidth=0.8)
        for place, row in enumerate(table):
            axes.plot(row, np.full(len(row), place), "o", color=color(place), markersize=4)
        axes.plot(table.mean(axis=1), places, "|", color="black", markersize=14, label="mean")
        axes.set_yticks(places, ["" if index % width else literal(name) for name in methods])
        axes.set(title=title, ylim=(len(methods) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=5)
    for axes in grid.flat[len(values) :]:
        axes.remove()
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower right", frameon=False)
    return figure


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    cells = np.floor(x * _CELLS) * (_CELLS + 1) + np.floor(y * _CELLS)
    moved = cells[1:] != cells[:-1]
    kept = np.append(moved, True) | np.append(True, moved)
    return x[kept], y[kept]


def _histogram(axes: Any, label: str, metrics: Metrics, confusion: Confusion | None) -> None:
    positives, negatives, before = metrics._sorted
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
    if confusion is not None and edges[0] <= confusion.threshold <= edges[-1]:
        axes.axvline(confusion.threshold, color="#333333", linestyle="--", linewidth=1)
    axes.set(title=label, xlabel="Score", ylabel="Share")
    axes.legend(fontsize=7, frameon=False)


def _matrix(axes: Any, confusion: Confusion) -> None:
    counts = [[confusion.tp, confusion.fn], [round(confusion.fp), round(confusion.tn)]]
    shares = np.array(counts, float) / np.sum(counts, axis=1, keepdims=True)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(shares):
        ink, text = "white" if value > 0.55 else "black", format_number(counts[row][column])
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink)
    axes.set_xticks([0.5, 1.5], ["predicted edge", "predicted none"])
    axes.set_yticks([0.5, 1.5], ["edge", "negative"])
    axes.invert_yaxis()
    axes.set_title(f"Above {confusion.threshold:.4g}: F1 {confusion.f1:.3f}")
