"""The ends that training has not seen, and figures for pairs with one and with two of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.links.arrays import PARTS, Scores
from graphgauge.links.heuristics import degrees_of_ends
from graphgauge.links.measures.figures import parse
from graphgauge.links.measures.measuring import measure
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.networks.network import Network

#: The columns in which a split by node records which ends of a held-out edge are new.
MARKS = ("new_source", "new_target")
#: Park and Marcotte's classes C2 and C3, by their number of new ends.
CLASSES = {1: "one_new_node", 2: "two_new_nodes"}


def count_new(trained: Network, rows: Ints) -> Ints:
    """For each pair or triple, how many of its ends have no edge in ``trained``."""
    counts: Ints = (degrees_of_ends(trained, rows) == 0).sum(axis=-1, dtype=np.int64)
    return counts


def summary(trained: Network, arrays: Mapping[str, Ints], settings: Mapping[str, Any]) -> list[str]:
    """How many held-out edges and negatives each class has, and which parts lack negatives."""
    notes = []
    for part in PARTS:
        edges, negatives = (
            np.bincount(count_new(trained, arrays[name]).ravel(), minlength=3)
            for name in (part, f"{part}_neg")
        )
        if part != "train" and edges.any():
            notes.append(
                f"Edges of {part} with one new node: {edges[1]:,}, with two: {edges[2]:,}; "
                f"negatives: {negatives[1]:,} and {negatives[2]:,}."
            )
        ratio = settings.get("train_ratio" if part == "train" else "ratio", 0)
        if (missing := round(ratio * edges.sum()) - negatives.sum()) > 0:
            notes.append(f"Too few non-edges match the {part} edges: {missing:,} fewer were drawn.")
    return notes


def by_class(
    trained: Network,
    edges: Ints,
    negatives: Ints,
    scores: Mapping[str, tuple[Scores, Scores]],
    ties: str,
) -> dict[int, dict[str, Metrics]]:
    """Each method's metrics in each class that has edges and negatives. Those are (n, 2) rows."""
    of_edges, of_negatives = count_new(trained, edges), count_new(trained, negatives)
    found: dict[int, dict[str, Metrics]] = {}
    for count in CLASSES:
        for name, (positives, others) in scores.items():
            # An edge's own negatives go with it.
            rivals = others[(of_edges if others.ndim == 2 else of_negatives) == count]
            if rivals.size and (of_edges == count).any():
                metrics = measure(positives[of_edges == count], rivals, ties)
                found.setdefault(count, {})[name] = metrics
    return found


def fitting(names: Sequence[str], every: Collection[Metrics]) -> list[str]:
    """Those metrics whose cut is not past the pairs of a class."""
    most = {
        "hits": min(metrics._rivals for metrics in every),
        "precision": min(metrics._num_pairs for metrics in every),
    }
    return [name for name in names if parse(name)[1] <= most.get(parse(name)[0], 0)]


def title_of_class(count: int) -> str:
    return "One new node" if count == 1 else "Two new nodes"
