"""Baselines that score a pair by its neighbourhood."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge import progress
from graphgauge._core import links as core
from graphgauge._types import Floats, Ints
from graphgauge.errors import InputError, choice
from graphgauge.links.distinct import distinct_rows
from graphgauge.links.metrics import Metrics, from_counts
from graphgauge.links.network import Network, as_network

if TYPE_CHECKING:
    from graphgauge.links.splits import Split

HEURISTICS = (
    "common_neighbors",
    "jaccard",
    "adamic_adar",
    "resource_allocation",
    "preferential_attachment",
)


def suitable_heuristics(network: Network) -> tuple[str, ...]:
    return HEURISTICS[-1:] if network.bipartite else HEURISTICS


def heuristic_number(network: Network, name: str) -> int:
    """The core's number for a heuristic that suits ``network``."""
    name = "common_neighbors" if name == "common_neighbours" else name
    if choice("heuristic", name, HEURISTICS) != "preferential_attachment" and network.bipartite:
        raise InputError(
            f"{name} is 0 for every pair of a bipartite network, whose sides have no neighbour in "
            "common; use preferential_attachment"
        )
    return HEURISTICS.index(name)


def score(network: Any, pairs: Any, heuristic: str = "adamic_adar") -> Floats:
    """One of `HEURISTICS` for each of ``pairs``, (k, 2) or (p, k, 2), in their order.

    Args:
        network: A `Network`, or what makes one. Score held-out edges on ``split.pruned``.
        pairs: Node numbers.
        heuristic: Its name. Neighbours are taken without regard to direction.

    Returns:
        The scores, (k,) or (p, k).

    Raises:
        InputError: If a pair is not two nodes of the network, or the heuristic does not suit it.

    >>> score(Network([(0, 1), (0, 2), (1, 3), (2, 3)]), [(0, 3), (0, 1)], "common_neighbors")
    array([2., 0.])
    """
    network = as_network(network)
    number = heuristic_number(network, heuristic)
    rows, shape = network._checked(pairs, "pairs")
    if not network.bipartite and core.survey(rows)[2]:
        row = np.argmax(rows[:, 0] == rows[:, 1])
        raise InputError(f"pairs[{row}] joins node {rows[row, 0]} to itself; a link has two nodes")
    with progress.stage(f"Scoring by {heuristic}", len(rows)):
        scores: Floats = network._neighbors.score(rows, number)
    return scores.reshape(shape)


def exact_metrics(split: Split, heuristic: str = "adamic_adar", *, part: str = "test") -> Metrics:
    """A heuristic's metrics for the held-out edges against all non-edges, none of them listed.

    Args:
        split: The heuristic sees its training edges.
        heuristic: One of `HEURISTICS`.
        part: ``test`` or ``val``. An edge that it lists twice counts once.

    Returns:
        The metrics, with every non-edge as a negative.

    Raises:
        InputError: If the part is empty, the network is complete, or the heuristic does not suit.

    >>> from graphgauge import links
    >>> ring = Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> exact_metrics(links.split(ring), "jaccard").num_negatives
    700
    """
    held_out, pruned = held_out_edges(split, part), split.pruned
    number = heuristic_number(pruned, heuristic)
    positives = np.sort(score(pruned, held_out, heuristic))
    if split.network.num_non_edges == 0:
        raise InputError("the network is complete, so it has no non-edge to compare with")
    edge_scores = score(pruned, split.network.edges, heuristic)
    nodes = None if heuristic == "preferential_attachment" else pruned.num_nodes
    with progress.stage(f"Counting all pairs by {heuristic}", nodes):
        scores, counts = pruned._neighbors.non_edge_scores(
            number, np.unique(positives), edge_scores
        )
    return from_counts(positives, scores, counts)


def held_out_edges(split: Split, part: str) -> Ints:
    """The edges of ``part``, each once."""
    if not hasattr(split, "pruned"):
        raise InputError("this needs a Split, as links.split and links.load_split give")
    edges: Ints = getattr(split, choice("part", part, ("val", "test")))
    if not len(edges):
        raise InputError(f"the split has no {part} edges to score")
    return edges[distinct_rows(split, part).edges]
