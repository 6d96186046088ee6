"""Charts of link-prediction metrics."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._types import Floats
from graphgauge.links.metrics import Confusion, Metrics
from graphgauge.output.figures import color, literal, panels
from graphgauge.output.table import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Curves keep the points that differ on a grid of this many cells, which is finer than the pixels.
_CELLS = 2000


def overview(methods: Mapping[str, Metrics], threshold: float | None) -> Figure:
    """A row of curves, then each method's histogram and confusion matrix.

    Without a ``threshold``, each method is cut where its F1 is best.
    """
    figure, grid = panels(1 + len(methods), 2, size=(4.6, 3.0))
    figure.set_label("ROC and precision-recall curves, score histograms and confusion matrices")
    roc, pr = grid[0]
    roc.plot([0, 1], [0, 1], color="#bbbbbb", linestyle=":", linewidth=1)
    for index, (name, metrics) in enumerate(methods.items()):
        label, ink = literal(str(name)), color(index)
        fpr, tpr, _ = metrics.roc_curve()
        roc.plot(*_thinned(fpr, tpr), color=ink, label=f"{label} ({metrics.roc_auc:.3f})")
        precision, recall, _ = metrics.pr_curve()
        legend = f"{label} ({metrics.average_precision:.3f})"
        pr.plot(*_thinned(recall, precision), color=ink, label=legend, drawstyle="steps-post")
        confusion = metrics.best_f1() if threshold is None else metrics.at_threshold(threshold)
        _histogram(grid[1 + index, 0], label, metrics, confusion.threshold)
        _matrix(grid[1 + index, 1], confusion, "best F1" if threshold is None else "F1")
    roc.set(title="ROC (AUC)", xlabel="False positive rate", ylabel="True positive rate")
    pr.set(title="Precision-recall (AP)", xlabel="Recall", ylabel="Precision", ylim=(-0.03, 1.03))
    roc.legend(fontsize=7, frameon=False, loc="lower right")
    pr.legend(fontsize=7, frameon=False, loc="best")
    return figure


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    cells = np.floor(x * _CELLS) * (_CELLS + 1) + np.floor(y * _CELLS)
    moved = cells[1:] != cells[:-1]
    kept = np.append(moved, True) | np.append(True, moved)
    return x[kept], y[kept]


def _histogram(axes: Any, label: str, metrics: Metrics, threshold: float) -> None:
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
    if edges[0] <= threshold <= edges[-1]:
        axes.axvline(threshold, color="#333333", linestyle="--", linewidth=1)
    axes.set(title=label, xlabel="Score", ylabel="Share")
    axes.legend(fontsize=7, frameon=False)


def _matrix(axes: Any, confusion: Confusion, caption: str) -> None:
    counts = [[confusion.tp, confusion.fn], [round(confusion.fp), round(confusion.tn)]]
    shares = np.array(counts, float) / np.sum(counts, axis=1, keepdims=True)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(shares):
        ink, text = "white" if value > 0.55 else "black", format_number(counts[row][column])
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink)
    axes.set_xticks([0.5, 1.5], ["predicted edge", "predicted none"])
    axes.set_yticks([0.5, 1.5], ["edge", "negative"])
    axes.invert_yaxis()
    axes.set_title(f"Above {confusion.threshold:.4g}: {caption} {confusion.f1:.3f}")
