"""What the plots of reports and selections show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Floats
from graphgauge.descriptors import Descriptor
from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.evaluation.findings import RunsByModel, first_of
from graphgauge.graphs import GraphSet
from graphgauge.protocols import Protocol
from graphgauge.report.drawings import DRAWN_NODES, graph_chart
from graphgauge.report.figures import INK, Line, Panel, Where, color, line_chart
from graphgauge.report.page import Block, Heading
from graphgauge.rows import Rows
from graphgauge.scores.columns import select_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The columns of a hashed descriptor that are drawn: those with the largest means.
_COMMONEST = 60


def _sets(runs: RunsByModel) -> Iterator[tuple[str, str, Descriptions]]:
    """The name, colour and excerpt of the reference, and of each model's first set."""
    yield "Reference", INK, first_of(runs)._described[0]
    for index, (name, reports) in enumerate(runs.items()):
        yield name, color(index), reports[0]._described[1]


def descriptors(runs: RunsByModel, ax: Where) -> Figure:
    sets, panels = list(_sets(runs)), []
    for name, (descriptor, _) in first_of(runs).protocol.measures.items():
        if not all(descriptor in each.rows for _, _, each in sets):
            continue
        positions, label, matrices = _profile(descriptor, [each[descriptor] for _, _, each in sets])
        # One or two features are no curve.
        is_curve, marker = len(positions) > 2, "o" if len(positions) <= 30 else ""
        lines: list[Line] = []
        for (model, tint, _), matrix in zip(sets, matrices):
            style = {} if lines else {"zorder": 5, "linestyle": "--"}
            if not is_curve:
                style.update(linestyle="", markersize=9 if lines else 4)
            lines.append(
                Line(model, positions, matrix.mean(axis=0), tint, {"marker": marker, **style})
            )
        low, high = np.quantile(matrices[0], [0.1, 0.9], axis=0)
        band = ("Reference, 10% to 90%", low, high) if is_curve else None
        settings = dict(descriptor.axis.settings)
        if len(positions) <= 60 and descriptor.axis.span is None:
            settings = {"xticks": positions[:: len(positions) // 16 + 1], **settings}
        panels.append(Panel(title_of(name), lines, label, "mean", band, settings))
    return line_chart(panels, "Mean descriptors of each set", ax)


def _profile(descriptor: Descriptor, sets: list[Rows]) -> tuple[Floats, str, list[Floats]]:
    """The positions along the axis, its label, and each set's values there."""
    pooled = Rows.concat(sets)
    label, span, _ = descriptor.axis
    if span is not None:
        # A graph has fewer nodes than there are bins, so fine bins show only noise.
        firsts = np.arange(0, pooled.width, -(-pooled.width // 50))
        middles = (firsts + np.append(firsts[1:], pooled.width)) / (2 * pooled.width)
        return span * middles, label, [np.add.reduceat(r.to_numpy(), firsts, axis=1) for r in sets]
    if pooled.width <= 2000:
        return np.arange(float(pooled.width)), label, [r.to_numpy(pooled.width) for r in sets]
    columns, inverse = np.unique(pooled.arrays.columns, return_inverse=True)
    totals = np.bincount(inverse, np.abs(pooled.arrays.values))
    order = np.argsort(-totals, kind="stable")[:_COMMONEST]
    kept = np.sort(order)
    by_size = np.searchsorted(kept, order)
    matrices = [select_columns(rows, columns[kept]).toarray()[:, by_size] for rows in sets]
    return np.arange(1.0, len(kept) + 1), "commonest features", matrices


def drawable(runs: RunsByModel) -> Iterator[tuple[str, str, GraphSet]]:
    """The name, colour and sample graphs of each set that has some that can be drawn."""
    for name, tint, each in _sets(runs):
        if each.examples is not None:
            # In the order of their random keys, so that the first few are a uniform sample too.
            graphs = each.examples.graphs[np.argsort(each.examples.keys)]
            if (graphs.num_nodes <= DRAWN_NODES).any():
                yield name, tint, graphs[graphs.num_nodes <= DRAWN_NODES]


def graphs(runs: RunsByModel, count: int, ax: Where) -> Figure:
    count = check_int("count", count, 1, 12)
    rows = [(name, tint, each[:count].to_networkx()) for name, tint, each in drawable(runs)]
    if not rows:
        raise InputError(f"there are no graphs of up to {DRAWN_NODES} nodes to draw")
    return graph_chart(rows, count, ax)


def of_reports(runs: RunsByModel) -> Iterator[Block]:
    """The pictures of a report's page."""
    yield from how_it_was_chosen(first_of(runs).protocol)
    yield Heading("Descriptors", "The mean row of each set, from up to 1,000 of its graphs.")
    yield descriptors(runs, None)
    if any(drawable(runs)):
        yield Heading("Sample graphs", "Chosen at random, not for their looks.")
        yield graphs(runs, 6, None)


def curve(label: str, levels: Sequence[float], values: Floats, index: int) -> Line:
    """MMD² over its largest value. Correlation ignores scale, and scales differ widely."""
    scaled = values / (np.abs(values).max() or 1)
    return Line(label, levels, scaled, color(index), {"marker": "o", "zorder": 30 - index})


def chosen_curves(protocol: Protocol) -> list[Panel]:
    """MMD² against the level, from the notes of a protocol that ``select`` made; else nothing."""
    try:
        levels = [float(level) for level in protocol.notes["levels"]]
        curves: Mapping[str, Mapping[str, Floats]] = {
            name: {
                str(kind): np.array(values, float).reshape(len(levels))
                for kind, values in protocol.notes["curves"][name].items()
            }
            for name in protocol.measures
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return []
    kinds, panels = list(dict.fromkeys(kind for each in curves.values() for kind in each)), []
    for name, (descriptor, kernel) in protocol.measures.items():
        lines = [curve(kind, levels, own, kinds.index(kind)) for kind, own in curves[name].items()]
        bins = f", {descriptor.num_bins} bins" if descriptor.num_bins else ""
        title = f"{title_of(name)}{bins}: {kernel}"
        panels.append(Panel(title, lines, "level", "MMD² / its largest value"))
    return panels


def how_it_was_chosen(protocol: Protocol) -> Iterator[Block]:
    panels = chosen_curves(protocol)
    if panels:
        yield Heading(
            "How the protocol was chosen",
            "MMD² between one half of the reference and the other half, perturbed by growing "
            "amounts. These settings followed the level best, and no model had a part in choosing "
            "them. Flat curves are left out.",
        )
        yield line_chart(panels, "MMD² against the level of perturbation", None)
