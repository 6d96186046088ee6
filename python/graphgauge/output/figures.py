"""The common look of all plots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from graphgauge.errors import import_extra
from graphgauge.output.table import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct with colour-blindness.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#555555")


def color(index: int) -> str:
    """The colour of the model or method at ``index``."""
    return _COLORS[index % len(_COLORS)]


def literal(text: str) -> str:
    """``text`` as a label that matplotlib neither reads as mathematics nor hides from a legend."""
    escaped = printable(text).replace("$", r"\$")
    return " " + escaped if escaped.startswith("_") else escaped


def panels(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (3.4, 2.8)
) -> tuple[Figure, Any]:
    """A figure, free of pyplot's global state, and its grid of axes, each of ``size`` inches."""
    figure: Figure = import_extra("matplotlib.figure", "plot").Figure(
        figsize=(size[0] * columns, size[1] * rows), layout="constrained"
    )
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    return figure, grid
