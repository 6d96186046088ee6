"""Seeded random graphs from the families on which generators are usually trained.

A size is a number, or a pair ``(low, high)`` from which each graph draws its own, both ends
included. Each graph has its own random stream, so a longer run starts with the same graphs.
"""

from __future__ import annotations

from typing import Any, Union

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, share
from graphgauge._core import graphs as core
from graphgauge.graphs import GraphSet

__all__ = [
    "barabasi_albert",
    "community",
    "erdos_renyi",
    "grid",
    "lobster",
    "planar",
    "sbm",
    "tree",
    "watts_strogatz",
]

Size = Union[int, tuple[int, int]]

_MOST_NODES = 1_000_000


def planar(count: int, *, nodes: Size = 64, seed: int = 0) -> GraphSet:
    """Delaunay triangulations of uniform points in the unit square.

    Args:
        count: The number of graphs.
        nodes: A number, or an inclusive range ``(low, high)``.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.planar(3).num_nodes
    array([64, 64, 64])
    """
    return _generate("planar", count, seed, nodes=_size("nodes", nodes))


def tree(count: int, *, nodes: Size = 64, seed: int = 0) -> GraphSet:
    """Trees, uniform among all trees on the numbered nodes.

    Args:
        count: The number of graphs.
        nodes: A number, or an inclusive range ``(low, high)``.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.tree(2, nodes=10).num_edges
    array([9, 9])
    """
    return _generate("tree", count, seed, nodes=_size("nodes", nodes))


def lobster(
    count: int, *, nodes: Size = (10, 100), p_leg: float = 0.7, p_foot: float = 0.7, seed: int = 0
) -> GraphSet:
    """Lobsters: paths with legs, and feet on the legs, grown until they have ``nodes`` nodes.

    A node of the path gets one more leg with probability ``p_leg``, and a leg gets one more foot
    with probability ``p_foot``.

    Args:
        count: The number of graphs.
        nodes: A number, or an inclusive range ``(low, high)``.
        p_leg, p_foot: As above.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.lobster(2, nodes=30).num_edges
    array([29, 29])
    """
    chances = {"p_leg": share("p_leg", p_leg), "p_foot": share("p_foot", p_foot)}
    return _generate("lobster", count, seed, nodes=_size("nodes", nodes), **chances)


def sbm(
    count: int,
    *,
    blocks: Size = (2, 5),
    block_nodes: Size = (20, 40),
    p_in: float = 0.3,
    p_out: float = 0.005,
    seed: int = 0,
) -> GraphSet:
    """Stochastic block models, with edge probabilities ``p_in`` in a block and ``p_out`` between.

    Each block draws its own size. A graph need not be connected.

    Args:
        count: The number of graphs.
        blocks, block_nodes: A number, or an inclusive range ``(low, high)``.
        p_in, p_out: As above.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.sbm(2, blocks=3, block_nodes=20).num_nodes
    array([60, 60])
    """
    sizes = _two_sizes(blocks=blocks, block_nodes=block_nodes)
    chances = {"p_in": share("p_in", p_in), "p_out": share("p_out", p_out)}
    return _generate("sbm", count, seed, **sizes, **chances)


def community(
    count: int,
    *,
    nodes: Size = (12, 20),
    communities: Size = 2,
    p_in: float = 0.7,
    bridges: float = 0.05,
    seed: int = 0,
) -> GraphSet:
    """Equal communities with edge probability ``p_in``, as in the set Community-small.

    About ``bridges`` × ``nodes`` edges run between communities, and at least one between any two.

    Args:
        count: The number of graphs.
        nodes, communities: A number, or an inclusive range ``(low, high)``.
        p_in, bridges: As above.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.community(2, nodes=8, p_in=1, bridges=0).num_edges
    array([13, 13])
    """
    parts = _size("communities", communities)
    sizes = {"nodes": _size("nodes", nodes, least=parts[1]), "communities": parts}
    chances = {"p_in": share("p_in", p_in), "bridges": share("bridges", bridges)}
    return _generate("community", count, seed, **sizes, **chances)


def grid(count: int, *, rows: Size = (10, 19), columns: Size = (10, 19), seed: int = 0) -> GraphSet:
    """Two-dimensional grids.

    Args:
        count: The number of graphs.
        rows, columns: A number, or an inclusive range ``(low, high)``.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.grid(1, rows=2, columns=3)
    <GraphSet: 1 graph, 6 nodes, 7 edges>
    """
    return _generate("grid", count, seed, **_two_sizes(rows=rows, columns=columns))


def erdos_renyi(count: int, *, nodes: Size = 64, p: float = 0.1, seed: int = 0) -> GraphSet:
    """Graphs in which each pair of nodes is an edge with probability ``p``.

    Args:
        count: The number of graphs.
        nodes: A number, or an inclusive range ``(low, high)``.
        p: As above.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.erdos_renyi(2, nodes=5, p=1).num_edges
    array([10, 10])
    """
    return _generate("erdos_renyi", count, seed, nodes=_size("nodes", nodes), p=share("p", p))


def barabasi_albert(count: int, *, nodes: Size = 64, m: int = 3, seed: int = 0) -> GraphSet:
    """Preferential attachment: after a star with ``m`` leaves, each node brings ``m`` edges.

    Args:
        count: The number of graphs.
        nodes: A number, or an inclusive range ``(low, high)``.
        m: As above.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.barabasi_albert(2, nodes=10, m=2).num_edges
    array([16, 16])
    """
    m = check_int("m", m, 1, _MOST_NODES - 1)
    return _generate("barabasi_albert", count, seed, nodes=_size("nodes", nodes, m + 1), m=m)


def watts_strogatz(
    count: int, *, nodes: Size = 64, k: int = 6, p: float = 0.1, seed: int = 0
) -> GraphSet:
    """Small worlds: rings with ``k`` neighbours a node, whose edges move with probability ``p``.

    Args:
        count: The number of graphs.
        nodes: A number, or an inclusive range ``(low, high)``.
        k, p: As above.
        seed: With the same one, a longer run starts with the same graphs.

    >>> import graphgauge as gg
    >>> gg.datasets.watts_strogatz(2, nodes=10, k=4).num_edges
    array([20, 20])
    """
    k = check_int("k", k, 2, _MOST_NODES - 1)
    if k % 2:
        raise InputError(f"k must be even, with half of the neighbours on each side, not {k}")
    size = _size("nodes", nodes, k + 1)
    return _generate("watts_strogatz", count, seed, nodes=size, k=k, p=share("p", p))


def _size(name: str, value: Any, least: int = 1) -> tuple[int, int]:
    low, high = value if isinstance(value, (tuple, list)) and len(value) == 2 else (value, value)
    low = check_int(name, low, least, _MOST_NODES)
    return low, check_int(f"the upper end of {name}", high, low, _MOST_NODES)


def _two_sizes(**factors: Size) -> dict[str, tuple[int, int]]:
    """Two sizes whose product is the number of nodes."""
    sizes = {name: _size(name, value) for name, value in factors.items()}
    (_, one), (_, other) = sizes.values()
    check_int(" × ".join(sizes), one * other, 1, _MOST_NODES)
    return sizes


def _generate(family: str, count: int, seed: int, **parameters: Any) -> GraphSet:
    count = check_int("count", count)
    with progress.stage("Generating", count):
        return GraphSet([]).with_arrays(core.generate(family, parameters, count, check_seed(seed)))
