"""The common look of all plots, and charts that are drawn from plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError, import_extra
from graphgauge._base.types import Ints
from graphgauge.report.table import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Where to draw: nowhere in particular, one axes to hold all panels, or one for each panel.
Where = Union["Axes", Sequence["Axes"], None]

INK, PALE = "#222222", "#e3e3e3"
# Okabe and Ito's palette, which stays distinct with colour-blindness.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#555555")
_STAR: dict[str, Any] = {"marker": "*", "ms": 11, "mfc": "white", "mec": "black", "linestyle": ""}


def color(index: int) -> str:
    """The colour of the model or method at ``index``."""
    return _COLORS[index % len(_COLORS)]


def literal(text: str) -> str:
    """``text`` as a label that matplotlib neither reads as mathematics nor hides from a legend."""
    escaped = "\n".join(map(printable, text.split("\n"))).replace("$", r"\$")
    return " " + escaped if escaped.startswith("_") else escaped


class Canvas:
    """So many panels, row by row: in a new figure, free of pyplot's state, or in the user's."""

    def __init__(
        self,
        count: int,
        columns: int | None,
        size: tuple[float, float],
        label: str,
        ax: Where,
        **ratios: Sequence[float],
    ) -> None:
        columns = columns or {4: 2}.get(count, min(count, 3))
        rows = -(-count // columns)
        self._given: list[Any] = []
        if ax is None:
            self.figure: Figure = import_extra("matplotlib.figure", "plot").Figure(
                figsize=(size[0] * columns, size[1] * rows + 0.4), layout="constrained"
            )
            self.figure.set_label(label)
            grid = self.figure.add_gridspec(rows, columns, **ratios)
            self.panels = [self.figure.add_subplot(grid[index]) for index in range(count)]
        else:
            self._given = list(np.ravel(np.array(ax, object)))
            self.panels = _within(self._given, count, rows, columns)
            self.figure = self.panels[0].figure.figure
        for axes in self.panels:
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize=8)

    def legend(self, handles: Sequence[Any]) -> None:
        """One legend for all panels."""
        style: dict[str, Any] = {"handles": handles, "frameon": False, "fontsize": 9}
        if not self._given:
            self.figure.legend(loc="outside lower center", ncols=min(len(handles), 6), **style)
        elif len(self._given) < len(self.panels):
            self._given[0].legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, **style)
        else:
            self.panels[-1].legend(**{**style, "fontsize": 7})


def _within(given: list[Any], count: int, rows: int, columns: int) -> list[Axes]:
    if not all(hasattr(each, "inset_axes") for each in given) or 1 != len(given) < count:
        raise InputError(f"ax must be one matplotlib Axes, or {count} of them: one for each panel")
    if len(given) >= count:
        return given[:count]
    given[0].set_axis_off()
    places = (divmod(index, columns) for index in range(count))
    corners = [((column + 0.2) / columns, 1 - (row + 0.7) / rows) for row, column in places]
    return [given[0].inset_axes((*corner, 0.72 / columns, 0.55 / rows)) for corner in corners]


@dataclass(frozen=True)
class Line:
    """A curve, with any of matplotlib's line properties."""

    label: str
    x: ArrayLike
    y: ArrayLike
    color: str
    style: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Panel:
    """Some curves, over an optional band, with any of matplotlib's axes properties."""

    title: str
    lines: list[Line]
    xlabel: str = ""
    ylabel: str = ""
    #: Its label, and the lower and upper edge at the first curve's x.
    band: tuple[str, ArrayLike, ArrayLike] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def draw(self, axes: Axes) -> dict[str, Any]:
        """Draw it, and return what a legend needs by label."""
        handles: dict[str, Any] = {}
        axes.set_yscale(self.settings.get("yscale", "linear"))
        if self.band is not None:
            label, low, high = self.band
            handles[label] = axes.fill_between(self.lines[0].x, low, high, color=PALE, label=label)
        for line in self.lines:
            style = {"linewidth": 1.3, "markersize": 3, "label": literal(line.label), **line.style}
            (handles[line.label],) = axes.plot(line.x, line.y, color=line.color, **style)
        axes.set(**{key: value for key, value in self.settings.items() if key != "yscale"})
        if "xticks" in self.settings:
            axes.set_xticks([], minor=True)
        name_axes(axes, self.title, self.xlabel, self.ylabel)
        return handles


def name_axes(axes: Axes, title: str, xlabel: str = "", ylabel: str = "") -> None:
    axes.set_title(literal(title), fontsize=10)
    axes.set_xlabel(literal(xlabel), fontsize=9)
    axes.set_ylabel(literal(ylabel), fontsize=9)


def line_chart(
    panels: Sequence[Panel],
    label: str,
    ax: Where,
    columns: int | None = None,
    size: tuple[float, float] = (4.2, 2.6),
) -> Figure:
    """Panels of curves, with one legend."""
    canvas, handles = Canvas(len(panels), columns, size, label, ax), {}
    for panel, axes in zip(panels, canvas.panels):
        handles.update(panel.draw(axes))
    canvas.legend(list(handles.values()))
    return canvas.figure


@dataclass(frozen=True)
class Mosaic:
    """Cells that each have the colour of a name's index, or none for -1."""

    title: str
    cells: Ints
    #: Each axis's label, and the text at some of its places.
    x: tuple[str, Mapping[int, str]]
    y: tuple[str, Mapping[int, str]]
    #: The row and column of a marked cell.
    star: tuple[int, int] | None


def mosaic_chart(
    rows: Sequence[Sequence[Mosaic]], names: Sequence[str], blank: str, star: str, ax: Where
) -> Figure:
    """Rows of mosaics, with a legend of the ``names``, of blank cells and of the star."""
    columns = max(map(len, rows))
    heights = [max(1.6, len(row[0].cells)) for row in rows]
    widths = [
        max(2.5, *(row[i].cells.shape[1] for row in rows if i < len(row))) for i in range(columns)
    ]
    size = 9.6 / max(columns, 2), 0.85 + 0.2 * sum(heights) / len(rows)
    label = "Which model wins at each setting"
    canvas = Canvas(
        len(rows) * columns, columns, size, label, ax, height_ratios=heights, width_ratios=widths
    )
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    tints = to_rgba_array([*map(color, range(len(names))), PALE])
    for index, axes in enumerate(canvas.panels):
        row, column = divmod(index, columns)
        axes.spines[:].set_visible(False)
        if column >= len(rows[row]):
            axes.set_axis_off()
            continue
        mosaic = rows[row][column]
        edges = (np.arange(count + 1) - 0.5 for count in mosaic.cells.shape[::-1])
        axes.pcolormesh(*edges, tints[mosaic.cells], edgecolors="white", linewidth=0.4)
        if mosaic.star is not None:
            axes.plot(*mosaic.star[::-1], **_STAR)
        axes.set_xticks(list(mosaic.x[1]), list(mosaic.x[1].values()))
        axes.set_yticks(list(mosaic.y[1]), list(mosaic.y[1].values()))
        name_axes(axes, mosaic.title, mosaic.x[0], mosaic.y[0])
    patches = [Patch(color=tint, label=literal(name)) for tint, name in zip(tints, [*names, blank])]
    canvas.legend([*patches, Line2D([], [], label=star, **_STAR)])
    return canvas.figure
