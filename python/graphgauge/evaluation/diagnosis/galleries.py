"""Drawings of the graphs that a diagnosis points to."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, Ints
from graphgauge.evaluation.copies import align
from graphgauge.evaluation.diagnosis import tables
from graphgauge.evaluation.diagnosis.features import brief
from graphgauge.evaluation.diagnosis.findings import Diagnosed, Exhibit, NearPair
from graphgauge.graphs.inventory import Inventory
from graphgauge.report import drawings
from graphgauge.report.figures import INK, Canvas, Where, color, literal, name_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MODEL, _MARK, _GREY = color(0), color(1), "#999999"
_WIDTH, _HEIGHT = 1.85, 1.95
_MOST_EDGES = 10_000
#: More labels than these could not be told apart.
_MOST_LABELS = {"node": 8, "edge": 4}


def outliers(found: Diagnosed, count: int, ax: Where) -> Figure:
    shown = found._shown_outliers[:count]
    sheet = _gallery(found, shown, _MODEL, tables.OUTLIERS, ax)
    for each, axes in zip(shown, sheet.canvas.panels):
        if found._is_invalid(each):
            axes.set_frame_on(True)
            for spine in axes.spines.values():
                spine.set(visible=True, color=_MARK, linewidth=1.5)
            axes.set_title(f"{axes.get_title()}: invalid", color=_MARK, fontsize=10)
    return sheet.finish()


def uncovered(found: Diagnosed, count: int, ax: Where) -> Figure:
    return _gallery(found, found._shown_uncovered[:count], INK, tables.UNCOVERED, ax).finish()


def _gallery(
    found: Diagnosed, exhibits: Sequence[Exhibit], tint: str, label: str, ax: Where
) -> _Drawings:
    sheet = _Drawings(found, exhibits, label, ax)
    for each, graph, axes in zip(exhibits, sheet.graphs, sheet.canvas.panels):
        name_axes(axes, f"#{each.position}, at {each.distance:.2f}")
        axes.set_xlabel(literal(textwrap.fill(each.remark, 24)), fontsize=8)
        sheet.draw(axes, graph, tint)
    return sheet


def copies(found: Diagnosed, count: int, ax: Where) -> Figure:
    if found.near_copies is None:
        raise InputError("near copies need train=, and the graphs of all three sets")
    pairs = found._shown_pairs[:count]
    sheet = _Drawings(found, [each for pair in pairs for each in pair], tables.NEAREST, ax)
    for index, pair in enumerate(pairs):
        panels, graphs = (each[2 * index :][:2] for each in (sheet.canvas.panels, sheet.graphs))
        is_copy = found.near_copies[pair.sample.position]
        name_axes(panels[0], f"#{pair.sample.position}, {tables.on_copy(found, pair.sample)}")
        name_axes(panels[1], f"training #{pair.original.position}")
        # Between graphs that share little, a matching would only tangle the drawing.
        if None not in graphs and (is_copy or pair.sample.distance <= len(graphs[0]) / 2):
            _draw_aligned(sheet, pair, panels, graphs)
            continue
        for axes, graph, tint in zip(panels, graphs, (_MODEL, INK)):
            sheet.draw(axes, graph, tint)
    return sheet.finish()


def _draw_aligned(
    sheet: _Drawings, pair: NearPair, panels: Sequence[Axes], graphs: Sequence[Any]
) -> None:
    """Both graphs in one layout, with what only one has, or labels otherwise, marked."""
    assert pair.sample.graph is not None and pair.original.graph is not None
    places = np.array(align(pair.sample.graph, pair.original.graph))
    extra = places < 0
    places[extra] = len(graphs[1]) + np.arange(extra.sum())
    places_of = places, np.arange(len(graphs[1]))
    edges = [
        {(*sorted(own[[a, b]].tolist()), label) for a, b, label in graph.edges(data="label")}
        for own, graph in zip(places_of, graphs)
    ]
    nodes = [
        {(int(own[node]), label) for node, label in graph.nodes(data="label")}
        for own, graph in zip(places_of, graphs)
    ]
    points = drawings.layout(len(graphs[1]) + extra.sum(), _ends(edges[0] | edges[1]))
    for side, tint in enumerate((_MODEL, INK)):
        changed = edges[side] - edges[1 - side]
        sheet.draw(panels[side], graphs[side], tint, points[places_of[side]])
        ends = _ends(changed)
        drawings.draw_edges(panels[side], points, ends, _MARK, 2.5)
        own_nodes = [place for place, _ in nodes[side] - nodes[1 - side]]
        rings = points[sorted({*ends.ravel().tolist(), *own_nodes})]
        panels[side].plot(*rings.T, "o", markersize=8, color=_MARK, fillstyle="none")
        panels[side].set_xlabel(
            f"its own: edges {len(changed)}, nodes {len(own_nodes)}", fontsize=8
        )


def _ends(edges: Iterable[tuple[object, ...]]) -> Ints:
    return np.array(sorted({each[:2] for each in edges}), np.int64).reshape(-1, 2)


class _Drawings:
    """A panel for each graph. Node labels are colours, and edge labels are widths."""

    def __init__(
        self, found: Diagnosed, exhibits: Sequence[Exhibit], label: str, ax: Where
    ) -> None:
        sets = [each.graph for each in exhibits if each.graph is not None]
        if len(sets) < len(exhibits):
            raise InputError("drawings need the graphs, and these are descriptor rows")
        self._node_labels, self._edge_labels = _labels(found, "node"), _labels(found, "edge")
        legend = 0.65 * bool(self._node_labels or self._edge_labels)
        self.canvas = Canvas(len(sets), min(len(sets), 6), (_WIDTH, _HEIGHT + legend), label, ax)
        #: As networkx graphs, or ``None`` for those that are too large.
        self.graphs: list[Any] = []
        for graph, axes in zip(sets, self.canvas.panels):
            drawings.clear(axes)
            nodes, edges = int(graph.num_nodes[0]), int(graph.num_edges[0])
            fits = nodes <= drawings.DRAWN_NODES and edges <= _MOST_EDGES
            self.graphs.append(graph.to_networkx()[0] if fits else None)
            if not fits:
                text = f"too large to draw:\n{nodes:,} nodes,\n{edges:,} edges"
                axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes)

    def draw(self, axes: Axes, graph: Any, tint: str, points: Floats | None = None) -> None:
        if graph is None:
            return
        if points is None:
            points = drawings.layout(len(graph), drawings.edges_of(graph))
        for rank, label in enumerate(self._edge_labels[1:], 1):
            ends = {each for each in graph.edges(data="label") if each[2] == label}
            drawings.draw_edges(axes, points, _ends(ends), _GREY, _width(rank))
        tints = [tint] * len(graph)
        for node, label in graph.nodes(data="label"):
            if label in self._node_labels:
                tints[node] = color(self._node_labels.index(label))
        drawings.draw_graph(axes, points, drawings.edges_of(graph), tints)

    def finish(self) -> Figure:
        from matplotlib.lines import Line2D

        def handle(text: str, **style: Any) -> Line2D:
            return Line2D([], [], label=literal(text), **style)

        handles = [
            handle(f"label {brief(label)}", marker="o", linestyle="", color=color(rank))
            for rank, label in enumerate(self._node_labels)
        ]
        handles += [
            handle(f"edge label {brief(label)}", linewidth=_width(rank), color=_GREY)
            for rank, label in enumerate(self._edge_labels)
        ]
        if handles:
            self.canvas.legend(handles)
        return self.canvas.figure


def _labels(found: Diagnosed, kind: str) -> list[object]:
    """Those of every kept graph, so that a label looks the same in all figures."""
    exhibits = [*found._shown_outliers, *found._shown_uncovered]
    exhibits += [each for pair in found._shown_pairs for each in pair]
    labels: set[object] = set()
    for graph in (each.graph for each in exhibits if each.graph is not None):
        numbers = Inventory.of(graph).values.get(kind, ())
        labels.update(graph.label_names.get(number, number) for number in numbers)
    return sorted(labels, key=str) if 1 < len(labels) <= _MOST_LABELS[kind] else []


def _width(rank: int) -> float:
    return 0.9 + 1.5 * rank
