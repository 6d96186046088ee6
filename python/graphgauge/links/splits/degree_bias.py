"""How well degree alone tells a split's test edges from their negatives."""

from __future__ import annotations

import math

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.links.heuristics import known_degree
from graphgauge.links.networks.network import Network

#: An AUC further than this from one half is flagged, unless chance explains it.
_FAR = 0.15


def degree_auc(pruned: Network, positives: Ints, negatives: Ints, by_node: bool) -> float | None:
    """The AUC of the product of the ends' degrees in ``pruned``, if both sides have pairs.

    In a split ``by_node`` every product is 0, so the degree of the known end takes its place.
    """
    if not positives.size or not negatives.size:
        return None
    if pruned.directed and not pruned.num_relations:
        # As in preferential attachment, a neighbour in both directions counts once.
        pruned = Network(pruned.edges, pruned.num_nodes)
    score = known_degree if by_node else _products
    edges, others = (
        np.sort(score(pruned, rows.reshape(-1, pruned._width))) for rows in (positives, negatives)
    )
    below, up_to = np.searchsorted(others, edges, "left"), np.searchsorted(others, edges, "right")
    return int((below + up_to).sum()) / (2 * len(edges) * len(others))


def _products(pruned: Network, rows: Ints) -> Ints:
    """For a triple, the head's degree in its relation times the edges that enter its tail."""
    if pruned.num_relations:
        return pruned._degrees_at(rows)[0] * pruned._end_degrees[1][rows[:, 2]]
    sources, targets = pruned.degrees if pruned.bipartite else (pruned.degrees, pruned.degrees)
    products: Ints = sources[rows[:, 0]] * targets[rows[:, 1]]
    return products


def is_biased(auc: float | None, positives: int, negatives: int) -> bool:
    """Whether ``auc`` is far from one half, and by over two standard errors of a random guess."""
    if auc is None:
        return False
    error = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return abs(auc - 0.5) > max(_FAR, 2 * error)


def degree_notes(auc: float | None, biased: bool, of_events: bool = False) -> list[str]:
    """What a summary says of degree."""
    if auc is None:
        return []
    notes = [f"Degree alone reaches a test AUC of {auc:.4f}."]
    if biased:
        side = "high" if auc > 0.5 else "low"
        notes.append(f"That is far from 0.5: a model gains just by preferring {side} degrees.")
        if not of_events:
            notes[-1] += ' Negatives drawn by "degree" (--negatives degree) take most of that away.'
    return notes
