"""Baselines that score a pair by the network around it."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, choice
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.links.networks.network import Network, NetworkSource, as_network

HEURISTICS = (
    "common_neighbors",
    "jaccard",
    "adamic_adar",
    "resource_allocation",
    "preferential_attachment",
    "l3",
    "shortest_path",
    "katz",
    "ppr",
)
#: Those that sum over common neighbours.
TWO_HOPS = HEURISTICS[:4]
#: The baseline of a split by node, in which all of the above give every held-out pair 0.
KNOWN_DEGREE = "known_degree"


def suitable_heuristics(network: Network) -> tuple[str, ...]:
    """Those that suit the network and are quick at any size."""
    return HEURISTICS[4:6] if network.bipartite else HEURISTICS[:6]


def check_heuristic(network: Network, name: str) -> str:
    """The core's name for a heuristic that suits ``network``."""
    network._refuse_typed("a neighbourhood heuristic")
    name = "common_neighbors" if name == "common_neighbours" else name
    bare = name.partition(":")[0] if isinstance(name, str) else name
    if choice("heuristic", bare, HEURISTICS) in TWO_HOPS and network.bipartite:
        raise InputError(
            f"{name} is 0 for every pair of a bipartite network, whose sides have no neighbour in "
            f"common; use {', '.join(HEURISTICS[4:])}"
        )
    return name


def degrees_of_ends(network: Network, rows: Ints) -> Ints:
    sides = network.degrees if network.bipartite else [network.degrees]
    return np.stack([sides[0][rows[..., 0]], sides[-1][rows[..., -1]]], axis=-1)


def known_degree(trained: Network, rows: Ints) -> Floats:
    """The higher degree of the two ends, which is all that a graph says if the other is new."""
    scores: Floats = degrees_of_ends(trained, rows).max(axis=-1).astype(float)
    return scores


@checked
def score(network: NetworkSource, pairs: Any, heuristic: str = "adamic_adar") -> Floats:
    """One of `HEURISTICS` for each of ``pairs``, (k, 2) or (p, k, 2), in their order.

    Args:
        network: A `Network`, or what makes one. Score held-out edges on ``split.pruned``.
        pairs: Node numbers.
        heuristic: Its name. Only ``l3``, ``shortest_path`` and ``katz`` follow direction. Two take
            settings, as in ``katz:beta=0.005:length=5`` and ``ppr:tolerance=1e-6``. Without a
            ``length``, ``katz`` sums its whole series, to within 1e-6.
            ``known_degree``, the higher degree of the two ends, is for a split by node.

    Returns:
        The scores, (k,) or (p, k).

    Raises:
        InputError: If a pair is not two nodes of the network, or the heuristic does not suit it,
            as ``katz`` does not where its series diverges.

    >>> score(Network([(0, 1), (0, 2), (1, 3), (2, 3)]), [(0, 3), (0, 1)], "common_neighbors")
    array([2., 0.])
    """
    network = as_network(network)
    if isinstance(heuristic, str) and heuristic == KNOWN_DEGREE:
        rows, shape = network._checked(pairs, "pairs")
        return known_degree(network, rows).reshape(shape)
    name = check_heuristic(network, heuristic)
    rows, shape = network._checked(pairs, "pairs")
    if not network.bipartite and core.survey(rows)[2]:
        row = np.argmax(rows[:, 0] == rows[:, 1])
        raise InputError(f"pairs[{row}] joins node {rows[row, 0]} to itself; a link has two nodes")
    with progress.stage(f"Scoring by {heuristic}", len(rows)):
        scores: Floats = network._neighbors.score(rows, name)
    return scores.reshape(shape)


def score_sides(network: Network, edges: Ints, negatives: Ints, name: str) -> tuple[Floats, Floats]:
    """The scores of a part. A self-loop among other tools' negatives keeps its place, with 0."""
    if not network.bipartite and core.survey(negatives.reshape(-1, 2))[2]:
        scores, is_pair = np.zeros(negatives.shape[:-1]), negatives[..., 0] != negatives[..., 1]
        positives, scores[is_pair] = score_sides(network, edges, negatives[is_pair], name)
        return positives, scores
    if not name.startswith(("katz", "ppr")):
        return score(network, edges, name), score(network, negatives, name)
    # These pass over the network for each source or hub, which all pairs of one call share.
    scores = score(network, np.concatenate([edges, negatives.reshape(-1, 2)]), name)
    return scores[: len(edges)], scores[len(edges) :].reshape(negatives.shape[:-1])
