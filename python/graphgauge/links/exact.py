"""Held-out edges against all non-edges, none of which is listed."""

from __future__ import annotations

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, choice
from graphgauge._base.types import Ints
from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.distinct import distinct_rows
from graphgauge.links.heuristics import check_heuristic, score
from graphgauge.links.measuring import from_counts
from graphgauge.links.metrics import Metrics
from graphgauge.links.splits import Split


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
    >>> ring = links.Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> exact_metrics(links.split(ring), "jaccard").num_negatives
    700
    """
    held_out, pruned = held_out_edges(split, part), split.pruned
    name = check_heuristic(pruned, heuristic)
    positives = np.sort(score(pruned, held_out, heuristic))
    if split.network.num_non_edges == 0:
        raise InputError("the network is complete, so it has no non-edge to compare with")
    edge_scores = score(pruned, split.network.edges, heuristic)
    nodes = None if heuristic == "preferential_attachment" else pruned.num_nodes
    with progress.stage(f"Counting all pairs by {heuristic}", nodes):
        scores, counts = pruned._neighbors.non_edge_scores(name, np.unique(positives), edge_scores)
    return from_counts(positives, scores, counts)


def held_out_edges(split: Split, part: str) -> Ints:
    """The edges of ``part``, each once."""
    if not hasattr(split, "pruned"):
        raise InputError("this needs a Split, as links.split and links.load_split give")
    edges: Ints = getattr(split, choice("part", part, HELD_OUT))
    if not len(edges):
        raise InputError(f"the split has no {part} edges to score")
    return edges[distinct_rows(split, part).edges]
