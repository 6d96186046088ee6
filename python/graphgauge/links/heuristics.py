"""Baselines that score a pair by its neighbourhood."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge import progress
from graphgauge._core import links as core
from graphgauge._types import Floats
from graphgauge.errors import InputError, choice
from graphgauge.links.metrics import Metrics, evaluate, from_counts
from graphgauge.links.network import Network, as_network
from graphgauge.links.report import Comparison

if TYPE_CHECKING:
    from graphgauge.links.splits import Split

HEURISTICS = (
    "common_neighbors",
    "jaccard",
    "adamic_adar",
    "resource_allocation",
    "preferential_attachment",
)
#: Exact metrics visit every path of two edges. Past this many they are given only on request.
_QUICK_PATHS = 200_000_000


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

    Neighbours are taken without regard to direction. Score held-out edges on ``split.pruned``.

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

    >>> from graphgauge import links
    >>> ring = Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> exact_metrics(links.split(ring), "jaccard").num_negatives
    700
    """
    held_out, pruned = _held_out(split, part), split.pruned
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


def baselines(
    split: Split,
    heuristics: Sequence[str] | None = None,
    *,
    part: str = "test",
    exact: bool | None = None,
) -> Comparison:
    """The metrics of ``heuristics``, by default all that suit the network, on its pruned graph.

    ``exact`` adds the metrics against all non-edges. By default it does so if that is quick.

    >>> from graphgauge import links
    >>> ring = Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> baselines(links.split(ring)).metrics["jaccard"].roc_auc > 0.7
    True
    """
    positives, pruned = _held_out(split, part), split.pruned
    negatives = getattr(split, f"{part}_neg")
    if heuristics is None:
        heuristics = HEURISTICS[-1:] if pruned.bipartite else HEURISTICS
    names = [heuristics] if isinstance(heuristics, str) else list(heuristics)
    if exact is not None and not exact and not negatives.size:
        raise InputError(
            f"the split has no {part} negatives, so its edges can be ranked only against all "
            "non-edges; drop exact=False (--no-exact), or make a split with negatives"
        )
    notes = []
    if exact is None:
        paths = 0 if pruned.bipartite else np.square(pruned.degrees, dtype=float).sum() / 2
        exact = paths <= _QUICK_PATHS or not negatives.size
        if not exact:
            notes.append(
                f"Metrics against all non-edges visit {paths:.1e} paths for each heuristic; "
                "ask for them with exact=True (--exact)."
            )
    sampled = {
        name: evaluate(score(pruned, positives, name), score(pruned, negatives, name))
        for name in (names if negatives.size else ())
    }
    every = {name: exact_metrics(split, name, part=part) for name in (names if exact else ())}
    uniform = split.settings.get("negatives") == "uniform"
    non_edges = split.network.num_non_edges if uniform and sampled else None
    return Comparison(
        sampled or every, exact=every if sampled else {}, non_edges=non_edges, notes=notes
    )


def _held_out(split: Split, part: str) -> Any:
    if not hasattr(split, "pruned"):
        raise InputError("this needs a Split, as links.split and links.load_split give")
    edges = getattr(split, choice("part", part, ("val", "test")))
    if not len(edges):
        raise InputError(f"the split has no {part} edges to score")
    return edges
