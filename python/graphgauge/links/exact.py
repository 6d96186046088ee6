"""Held-out edges against all non-edges, none of which is listed."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.executors import Executor
from graphgauge._base.guards import guarded
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.links.heuristics import score
from graphgauge.links.measures.measuring import from_counts
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.networks.network import Network
from graphgauge.links.ranking.models import Model, Scorer, check_symmetric
from graphgauge.links.ranking.queries import listed_edges, unlinked, when_due
from graphgauge.links.splits.distinct import distinct_rows
from graphgauge.links.splits.split import Split


@guarded
def exact_metrics(
    split: Split,
    model: Model = "adamic_adar",
    *,
    part: str = "test",
    batch_size: int | None = None,
    executor: Executor | None = None,
) -> Metrics:
    """A model's metrics for the held-out edges against all non-edges, none of them listed.

    Args:
        split: A heuristic sees its training edges. In a split by time it sees all earlier parts,
            and the non-edges are those among the nodes that exist by the end of the part.
        model: As in `rank`. An undirected pair is scored from its lower node, and a triple from
            its head. A function is called twice for each batch, and must answer the same.
        part: ``test`` or ``val``. An edge that it lists twice counts once.
        batch_size, executor: As in `rank`. A heuristic needs neither.

    Returns:
        The metrics, with every non-edge as a negative.

    Raises:
        InputError: If the part is empty, the network is complete, the model does not suit, or the
            split is of events or by node.

    >>> from graphgauge import links
    >>> ring = links.Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> exact_metrics(links.split(ring), "jaccard").num_negatives
    700
    """
    listed_edges(split, part)
    if split._has_events:
        raise InputError(
            "events can recur, so no pair is a non-edge for good; use links.rank, or links.compare "
            "with the split's negatives"
        )
    # A named model gives a new node the lowest score, and so gains nothing by telling it apart.
    if split.settings.get("by_node") and not isinstance(model, str):
        raise InputError(
            "in a split by node most non-edges have no new node, which gives them away; use "
            "links.compare with the split's negatives"
        )
    due, nodes = when_due(split, part)
    held_out, network = held_out_edges(due, part), due.network
    scorer = Scorer.of(model, split.network, batch_size, nodes, lambda: due.pruned)
    check_symmetric(model, network)
    if network.num_non_edges == 0:
        raise InputError("the network is complete, so it has no non-edge to compare with")
    if isinstance(scorer.model, tuple):
        return _of_heuristic(network, held_out, *scorer.model)
    held_out = network.with_edges(held_out).edges
    if not len(held_out):
        raise InputError(f"the split has no {part} edges to score, other than loops")
    scorer = replace(scorer, is_pooled=True)
    queries = unlinked(network, held=held_out)
    scored = scorer.each(core.score_answers, queries, "Scoring the held-out edges", executor)
    positives = np.sort(np.concatenate(list(scored)))
    cuts = np.unique(positives)
    counts, highest = np.zeros(2 * len(cuts) + 1, np.int64), np.full(2 * len(cuts) + 1, -np.inf)
    task = partial(core.count_pairs, cuts=cuts, undirected=network.kind == "undirected")
    for more, tops in scorer.each(task, queries, "Counting all pairs", executor):
        counts += more
        np.maximum(highest, tops, out=highest)
    used = counts > 0
    return from_counts(
        scorer.true_scores(positives), scorer.true_scores(highest[used]), counts[used]
    )


def _of_heuristic(network: Network, held_out: Ints, pruned: Network, heuristic: str) -> Metrics:
    """Most pairs score 0, and are counted without a visit."""
    positives = np.sort(score(pruned, held_out, heuristic))
    edge_scores = score(pruned, network.edges, heuristic)
    nodes = None if heuristic == "preferential_attachment" else pruned._space.sources
    with progress.stage(f"Counting all pairs by {heuristic}", nodes):
        found = pruned._neighbors.non_edge_scores(heuristic, np.unique(positives), edge_scores)
    return from_counts(positives, *found)


def held_out_edges(split: Split, part: str) -> Ints:
    """The edges of ``part``, each once."""
    return listed_edges(split, part)[distinct_rows(split, part).edges]
