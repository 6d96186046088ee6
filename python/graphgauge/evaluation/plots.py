"""The figures of reports, comparisons and selections."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._types import Floats
from graphgauge.descriptors import Clustering, Degree, Descriptor, Orbit, Size, Spectral
from graphgauge.errors import InputError, whole
from graphgauge.evaluation.grids import bins_of
from graphgauge.evaluation.tables import title_of
from graphgauge.output.figures import color, literal, panels
from graphgauge.protocols import Protocol
from graphgauge.rows import Rows
from graphgauge.scores.columns import select_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from graphgauge.evaluation.candidates import Candidate
    from graphgauge.evaluation.descriptions import Descriptions
    from graphgauge.evaluation.report import Report
    from graphgauge.evaluation.stability import Stability, WinnerMap

_REFERENCE, _TIE = "#222222", "#e3e3e3"
#: The columns of a hashed descriptor that are drawn: those with the largest means.
_COMMONEST = 60
#: Larger graphs take too long to lay out, and show nothing at this size.
_DRAWN_NODES = 500


def _sets(runs: Mapping[str, Sequence[Report]]) -> list[tuple[str, str, Descriptions]]:
    """The name, colour and excerpt of the reference, and of each model's first set."""
    reference = next(iter(runs.values()))[0]._described[0]
    models = [
        (name, color(i), each[0]._described[1]) for i, (name, each) in enumerate(runs.items())
    ]
    return [("Reference", _REFERENCE, reference), *models]


def _wrapped(count: int, label: str, size: tuple[float, float]) -> tuple[Figure, list[Any]]:
    columns = count if count <= 3 else 2 if count == 4 else 3
    figure, grid = panels(-(-count // columns), columns, size=size)
    figure.set_label(label)
    for unused in grid.flat[count:]:
        unused.set_visible(False)
    return figure, list(grid.flat[:count])


def _legend(figure: Figure, handles: list[Any]) -> None:
    figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=min(len(handles), 6),
        frameon=False,
        fontsize=9,
    )


def descriptors(runs: Mapping[str, Sequence[Report]]) -> Figure:
    sets = _sets(runs)
    measures = {
        name: measure
        for name, measure in next(iter(runs.values()))[0].protocol.measures.items()
        if all(measure.descriptor in each.rows for _, _, each in sets)
    }
    figure, grid = _wrapped(len(measures), "Mean descriptors of each set", (4.6, 2.7))
    for axes, (name, (descriptor, _)) in zip(grid, measures.items()):
        positions, label, matrices = _profile(descriptor, [each[descriptor] for _, _, each in sets])
        low, high = np.quantile(matrices[0], [0.1, 0.9], axis=0)
        band = axes.fill_between(positions, low, high, color=_TIE, label="Reference, 10% to 90%")
        style = {"linewidth": 1.1, "marker": "o" if len(positions) <= 30 else "", "markersize": 2.5}
        lines = [
            axes.plot(positions, matrix.mean(axis=0), color=tint, label=literal(model), **style)[0]
            for (model, tint, _), matrix in zip(sets, matrices)
        ]
        lines[0].set(zorder=5, linestyle="--")
        axes.set_title(literal(title_of(name)), fontsize=10)
        axes.set_xlabel(label, fontsize=9)
        histogram = isinstance(descriptor, (Degree, Clustering, Spectral))
        axes.set_ylabel("share" if histogram else "mean", fontsize=9)
        if isinstance(descriptor, Size):
            axes.set_xticks(positions, ["nodes", "edges"])
            axes.set(xlabel="", xlim=(-0.3, 1.3))
            continue
        if isinstance(descriptor, Orbit):
            axes.set_yscale("symlog", linthresh=0.1)
        if not isinstance(descriptor, (Clustering, Spectral)):
            axes.xaxis.get_major_locator().set_params(integer=True)
    _legend(figure, [band, *lines])
    return figure


def _profile(descriptor: Descriptor, sets: list[Rows]) -> tuple[Floats, str, list[Floats]]:
    """The positions along the axis, its label, and each set's values there."""
    pooled = Rows.concat(sets)
    if pooled.width > 2000:
        columns, inverse = np.unique(pooled.arrays[1], return_inverse=True)
        order = np.argsort(-np.bincount(inverse, np.abs(pooled.arrays[2])), kind="stable")[
            :_COMMONEST
        ]
        kept = np.sort(order)
        by_size = np.searchsorted(kept, order)
        matrices = [select_columns(rows, columns[kept]).toarray()[:, by_size] for rows in sets]
        return np.arange(1.0, len(kept) + 1), "commonest features", matrices
    positions, label = np.arange(float(pooled.width)), "feature"
    if isinstance(descriptor, Clustering):
        positions, label = (positions + 0.5) / descriptor.bins, "clustering coefficient"
    elif isinstance(descriptor, Spectral):
        # A graph has fewer eigenvalues than there are bins, so fine bins show only noise.
        firsts = np.arange(0, descriptor.bins, -(-descriptor.bins // 50))
        middles = (firsts + np.append(firsts[1:], descriptor.bins)) / descriptor.bins
        return middles, "eigenvalue", [np.add.reduceat(r.to_numpy(), firsts, axis=1) for r in sets]
    elif isinstance(descriptor, (Degree, Orbit)):
        label = descriptor.name
    return positions, label, [rows.to_numpy(pooled.width) for rows in sets]


def drawable(runs: Mapping[str, Sequence[Report]]) -> list[tuple[str, str, Any]]:
    """The name, colour and sample graphs of each set that has some that can be drawn."""
    kept = [(name, tint, each.examples) for name, tint, each in _sets(runs) if each.examples]
    # In the order of their random keys, so that the first few are a uniform sample too.
    graphs = [(name, tint, each.graphs[np.argsort(each.keys)]) for name, tint, each in kept]
    small = [(name, tint, each[each.num_nodes <= _DRAWN_NODES]) for name, tint, each in graphs]
    return [entry for entry in small if len(entry[2])]


def graphs(runs: Mapping[str, Sequence[Report]], count: int) -> Figure:
    import networkx as nx

    count, sets = whole("count", count, 1, 12), drawable(runs)
    if not sets:
        raise InputError(f"there are no graphs of up to {_DRAWN_NODES} nodes to draw")
    figure, grid = panels(len(sets), count, size=(1.55, 1.5))
    figure.set_label("Sample graphs of each set")
    for row, (name, tint, sample) in zip(grid, sets):
        for axes in row:
            axes.set(xticks=[], yticks=[], aspect="equal", adjustable="datalim", frame_on=False)
        row[0].set_ylabel(literal(name), fontsize=9)
        for axes, graph in zip(row, sample[:count].to_networkx()):
            neat = len(graph) <= 200 and nx.is_connected(graph)
            places = nx.kamada_kawai_layout(graph) if neat else nx.spring_layout(graph, seed=0)
            points = np.array([places[node] for node in graph])
            # One line with gaps keeps the file small.
            path = np.full((graph.number_of_edges(), 3, 2), np.nan)
            path[:, :2] = points[np.array(graph.edges, int).reshape(-1, 2)]
            axes.plot(*path.reshape(-1, 2).T, color="#999999", linewidth=0.4)
            axes.scatter(
                *points.T, s=min(18, 300 / len(graph) + 1), color=tint, zorder=3, linewidths=0
            )
    return figure


def winners(stability: Stability) -> Figure:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    rows: dict[str, list[WinnerMap]] = {}
    for each in stability.maps:
        rows.setdefault(each.descriptor, []).append(each)
    columns = max(map(len, rows.values()))
    heights = [max(1.6, len(maps[0].bins)) for maps in rows.values()]
    size = (9.6 / max(columns, 2), 0.85 + (0.2 * sum(heights) + 0.4) / len(rows))
    figure, grid = panels(len(rows), columns, size=size)
    figure.set_label("Which model wins at each setting")
    grid[0, 0].get_gridspec().set_height_ratios(heights)
    if all(maps[0].sigmas == [None] for maps in rows.values()):
        grid[0, 0].get_gridspec().set_width_ratios([0.3, *[1] * (columns - 1)])
    for row, maps in zip(grid, rows.values()):
        for unused in row[len(maps) :]:
            unused.set_visible(False)
        for axes, each in zip(row, maps):
            _draw_map(axes, each)
    handles: list[Any] = [
        Patch(color=color(i), label=literal(m)) for i, m in enumerate(stability.shares)
    ]
    handles.append(Patch(color=_TIE, label="no winner beyond noise"))
    _legend(figure, [*handles, Line2D([], [], label="the protocol", **_STAR)])
    return figure


_STAR: dict[str, Any] = {
    "marker": "*",
    "markersize": 11,
    "markerfacecolor": "white",
    "markeredgecolor": "black",
    "linestyle": "",
}


def _draw_map(axes: Any, winners: WinnerMap) -> None:
    from matplotlib.colors import to_rgba_array

    tints = to_rgba_array([*(color(i) for i in range(len(winners.models))), _TIE])
    edges = np.arange(len(winners.sigmas) + 1) - 0.5, np.arange(len(winners.bins) + 1) - 0.5
    axes.pcolormesh(*edges, tints[winners.winners], edgecolors="white", linewidth=0.4)
    axes.spines[:].set_visible(False)
    if winners.own is not None:
        axes.plot(*winners.own[::-1], **_STAR)
    sigmas = [sigma for sigma in winners.sigmas if sigma is not None]
    decades = [i for i, sigma in enumerate(sigmas) if f"{sigma:e}".startswith("1.000")]
    ticks = decades if len(decades) > 1 else list(range(len(sigmas)))
    ticks = ticks[:: len(ticks) // 8 + 1]
    axes.set_xticks(ticks, [f"{sigmas[i]:.3g}" for i in ticks])
    counts = [str(count) for count in winners.bins if count is not None]
    axes.set_yticks(range(len(counts)), counts)
    axes.set_xlabel("σ" if sigmas else "", fontsize=9, labelpad=1)
    axes.set_ylabel("bins" if counts else "", fontsize=9)
    axes.set_title(literal(f"{title_of(winners.descriptor)}, {winners.kernel}"), fontsize=10)


def curves(protocol: Protocol) -> Figure | None:
    """MMD² against the level, from the notes of a protocol that ``select`` made; else ``None``."""
    try:
        levels = np.array(protocol.notes["levels"], float)
        by_measure = {
            name: {
                str(kind): np.array(values, float).reshape(levels.shape)
                for kind, values in protocol.notes["curves"][name].items()
            }
            for name in protocol.measures
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return None
    figure, grid = _wrapped(len(by_measure), "MMD² against the level of perturbation", (4.6, 2.7))
    kinds, lines = list(dict.fromkeys(k for each in by_measure.values() for k in each)), {}
    for axes, (name, by_kind) in zip(grid, by_measure.items()):
        for kind, values in by_kind.items():
            # Correlation ignores scale, and the curves of one panel differ by powers of ten.
            scaled, tint = values / (np.abs(values).max() or 1), color(kinds.index(kind))
            (lines[kind],) = axes.plot(levels, scaled, ".-", color=tint, label=literal(kind))
        descriptor, kernel = protocol.measures[name]
        bins = f", {bins_of(descriptor)} bins" if bins_of(descriptor) else ""
        axes.set_title(literal(f"{title_of(name)}{bins}: {kernel}"), fontsize=10)
        axes.set_xlabel("level", fontsize=9)
        axes.set_ylabel("MMD² / its largest value", fontsize=9)
    _legend(figure, list(lines.values()))
    return figure


def rival_curves(candidates: Sequence[Candidate], settings: Mapping[str, Any]) -> Figure:
    """A panel for each perturbation and descriptor, with a curve for each protocol."""
    names = list(dict.fromkeys(each.name for each in candidates))
    kinds, sources = settings["perturbations"], [*settings["protocols"], None]
    figure, grid = panels(len(kinds), len(names), size=(2.5, 1.9 + 0.5 / len(kinds)))
    figure.set_label("MMD² against the level of perturbation, by protocol")
    lines = {}
    for each in candidates:
        index = sources.index(each.protocol)
        for axes, values in zip(grid[:, names.index(each.name)], each._curves.mean(axis=1)):
            scaled = values / (np.abs(values).max() or 1)
            style = {"color": color(index), "markersize": 3, "zorder": 9 - index}
            label = literal(each.protocol or "selected")
            (lines[index],) = axes.plot(settings["levels"], scaled, ".-", label=label, **style)
    for axes, name in zip(grid[0], names):
        axes.set_title(literal(title_of(name)), fontsize=10)
    for axes, kind in zip(grid[:, 0], kinds):
        axes.set_ylabel(f"{literal(kind)}\nMMD² / its largest", fontsize=9)
    for axes in grid[-1]:
        axes.set_xlabel("level", fontsize=9)
    _legend(figure, [lines[index] for index in sorted(lines)])
    return figure
