"""Ranking each held-out edge against all its candidates."""

from __future__ import annotations

from functools import partial

import numpy as np

from graphgauge._base.errors import InputError, check_int, choice
from graphgauge._base.executors import Executor
from graphgauge._base.guards import guarded
from graphgauge._core import links as core
from graphgauge.io.ids import number_ids
from graphgauge.links.measures.measured import TIES
from graphgauge.links.ranking.cold_start import among_new_targets, new_sources
from graphgauge.links.ranking.models import Model, Scorer
from graphgauge.links.ranking.queries import (
    EARLIER,
    HELD,
    LATER,
    both_ways,
    gather,
    listed_edges,
    when_due,
)
from graphgauge.links.ranking.result import Ranking
from graphgauge.links.ranking.standings import USUAL_CUT, Standings
from graphgauge.links.splits.split import Split

#: Longer lists would come near the matrix of scores in size.
_LONGEST_LIST = 1000


@guarded
def rank(
    split: Split,
    model: Model,
    k: int | None = None,
    part: str = "test",
    ties: str = "average",
    *,
    batch_size: int | None = None,
    executor: Executor | None = None,
) -> Ranking:
    """Rank each held-out edge against every candidate that is no known edge.

    A triple or an undirected edge is ranked from both ends, and any other edge from its source.
    An edge that the part lists again counts once. The matrix of scores is never held.
    In a split by time the candidates are the nodes that exist by the end of the part, and a named
    model sees all earlier parts. Events can recur, so only the part's own pairs are filtered out.

    Args:
        split: Its negatives are not used.
        model: `Embeddings`, ``"popularity"``, one of `HEURISTICS`, or a function that scores a
            batch against every candidate. That is ``model(sources)`` or, for triples,
            ``model(nodes, relations, side)``, where ``side`` is the missing entity, ``"head"`` or
            ``"tail"``. It gets NumPy arrays, and returns a (batch, targets) array or tensor.
        k: The highest cutoff that is needed. This is faster, but gives no MRR, mean rank or AMRI.
        part: ``test`` or ``val``.
        ties: Whether an edge ranks in the middle of the candidates that it ties with
            (``average``), before them (``optimistic``) or after them (``pessimistic``).
        batch_size: The queries that a function gets at once; by default, 4 million scores' worth.
        executor: A Dask client, over which the queries are spread.

    Returns:
        Every metric, each computed when it is asked for.

    Raises:
        InputError: If the part is empty, the model does not fit the network, or a score is NaN.

    >>> split = Split.from_parts(train=[(0, 0), (1, 1)], test=[(0, 2), (1, 2)], num_nodes=(2, 4))
    >>> ranking = rank(split, lambda users: np.array([[9, 1, 5, 2], [7, 9, 5, 2]])[users])
    >>> ranking.ranks.tolist(), ranking.mrr, ranking.recall(1)
    ([1.0, 2.0], 0.75, 0.5)
    """
    listed_edges(split, part)
    by_node = split.settings.get("by_node")
    due, nodes = among_new_targets(split) if by_node == "target" else when_due(split, part)
    edges, network = getattr(due, part), due.network
    choice("ties", ties, TIES)
    k = None if k is None else check_int("k", k, 1)
    if not network.bipartite and not network.num_relations:
        edges = edges[edges[:, 0] != edges[:, 1]]
    if not len(edges):
        raise InputError(f"the split has no {part} edges to score, other than loops")
    scorer = Scorer.of(model, split.network, batch_size, nodes, lambda: due.pruned)

    parts = [(pairs, HELD) for pairs in both_ways(network, edges)]
    keys = number_ids(np.concatenate([pairs[:, 0] for pairs, _ in parts])).values
    if by_node and by_node != "target":
        keys = new_sources(split, keys)
    if not split._has_events:
        # An edge keeps the first of its roles.
        others = (due.val, EARLIER) if part == "test" else (network.edges, LATER)
        for rows, role in ((due.train, EARLIER), others):
            parts += [(pairs, role) for pairs in both_ways(network, rows)]
    queries, targets = gather(network, keys, parts), network._space.targets

    # Only coverage needs the lists, and the usual metrics of triples do without it.
    usual = 1 if network.num_relations else USUAL_CUT
    depth = min(k or usual, _LONGEST_LIST, targets)
    only_top = k is not None and k <= _LONGEST_LIST
    task = partial(core.place_answers, depth=depth, only_top=only_top)
    found = scorer.each(task, queries, "Ranking against all candidates", executor, depth)
    places, lists = map(np.concatenate, zip(*(each[:2] for each in found)))
    held = np.flatnonzero(queries.roles == HELD)
    standings = Standings(
        keys=scorer.outward(keys, 0),
        rivals=targets - np.diff(queries.starts),
        lists=lists.reshape(-1, depth),
        query=np.searchsorted(queries.starts, held, "right") - 1,
        answers=scorer.outward(queries.known[held].astype(np.int64), 1),
        places=places.reshape(-1, 6),
        targets=targets,
        ties=ties,
    )
    return Ranking(k, part, standings, split)
