"""Small drawings of graphs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.types import Floats, Ints
from graphgauge.report.figures import Canvas, Where, name_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Larger graphs take too long to lay out, and show nothing at this size.
DRAWN_NODES = 500
_ROUNDS = 60


def edges_of(graph: Any) -> Ints:
    """The edges of a networkx graph whose nodes are 0 to n - 1."""
    return np.array(list(graph.edges), np.int64).reshape(-1, 2)


def layout(nodes: int, edges: Ints) -> Floats:
    """Points whose distances follow those in the graph. Components stand side by side, in rows."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components, shortest_path

    adjacency = csr_matrix((np.ones(len(edges)), tuple(edges.T)), (nodes, nodes))
    steps = shortest_path(adjacency, directed=False, unweighted=True)
    _, component = connected_components(adjacency, directed=False)
    members = [np.flatnonzero(component == k) for k in np.argsort(-np.bincount(component))]
    parts = [_majorised(steps[np.ix_(own, own)]) for own in members]
    sizes = np.array([np.ptp(part, axis=0) + 1 for part in parts])
    widest = max(np.sqrt(sizes.prod(axis=1).sum()), sizes[:, 0].max())
    points, left, top, height = np.empty((nodes, 2)), 0.0, 0.0, 0.0
    for own, part, size in zip(members, parts, sizes):
        if left + size[0] > widest:
            left, top, height = 0.0, top + height, 0.0
        points[own] = (part - part.min(axis=0) + (left, top)) * (1, -1)
        left, height = left + size[0], max(height, size[1])
    return points


def _majorised(steps: Floats) -> Floats:
    """A connected graph's points, by stress majorisation on the steps between its nodes."""
    from scipy.spatial.distance import cdist

    nodes = len(steps)
    if nodes == 1:
        return np.zeros((1, 2))
    # Classical scaling gives the start, and a nudge parts the nodes that it can't tell apart.
    squares = steps**2 - (steps**2).mean(axis=0)
    values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    points: Floats = vectors[:, -2:][:, ::-1] * np.sqrt(np.abs(values[-2:][::-1]) / 2)
    points += np.random.default_rng(0).normal(0, 0.05, points.shape)
    weights = np.divide(1, steps**2, out=np.zeros_like(steps), where=steps > 0)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / nodes)
    for _ in range(_ROUNDS):
        pulls = weights * steps / np.maximum(cdist(points, points), 1e-9)
        points = inverse @ (pulls.sum(axis=1, keepdims=True) * points - pulls @ points)
    return points


def clear(axes: Axes) -> None:
    """Make a panel ready for a drawing."""
    axes.set(xticks=[], yticks=[], aspect="equal", frame_on=False)


def draw_edges(axes: Axes, points: Floats, edges: Ints, tint: str, width: float) -> None:
    # One line with gaps keeps the file small.
    path = np.full((len(edges), 3, 2), np.nan)
    path[:, :2] = points[edges]
    axes.plot(*path.reshape(-1, 2).T, color=tint, linewidth=width)


def draw_graph(axes: Axes, points: Floats, edges: Ints, tints: ArrayLike) -> None:
    """Grey edges, and nodes of one colour or of one each."""
    draw_edges(axes, points, edges, "#999999", 0.4 if len(edges) > 100 else 0.9)
    area = min(30, 400 / len(points) + 1)
    axes.scatter(
        points[:, 0], points[:, 1], s=area, color=tints, zorder=3, linewidths=0, clip_on=False
    )
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), half = (low + high) / 2, 0.58 * max(*(high - low), 1)
    axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half))


def graph_chart(rows: Sequence[tuple[str, str, Sequence[Any]]], count: int, ax: Where) -> Figure:
    """For each name and colour, a row of ``count`` drawings of networkx graphs."""
    canvas = Canvas(len(rows) * count, count, (1.55, 1.45), "Sample graphs of each set", ax)
    for axes in canvas.panels:
        clear(axes)
    for index, (name, tint, graphs) in enumerate(rows):
        panels = canvas.panels[index * count : (index + 1) * count]
        name_axes(panels[0], "", ylabel=name)
        for axes, graph in zip(panels, graphs):
            edges = edges_of(graph)
            draw_graph(axes, layout(len(graph), edges), edges, tint)
    return canvas.figure
