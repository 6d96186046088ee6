"""Ranking each held-out edge against all its candidates."""

from __future__ import annotations

from functools import partial

import numpy as np

from graphgauge._base.errors import InputError, check_int, choice
from graphgauge._base.executors import Executor
from graphgauge._core import links as core
from graphgauge.io.ids import number_ids
from graphgauge.links.arrays import PARTS
from graphgauge.links.measures.metrics import TIES
from graphgauge.links.ranking.models import Model, Scorer
from graphgauge.links.ranking.queries import (
    EARLIER,
    HELD,
    LATER,
    both_ways,
    gather,
    listed_edges,
)
from graphgauge.links.ranking.result import Ranking
from graphgauge.links.ranking.standings import USUAL_CUT, Standings
from graphgauge.links.splits.split import Split

#: Longer lists would come near the matrix of scores in size.
_LONGEST_LIST = 1000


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

    Args:
        split: Its negatives are not used.
        model: `Embeddings`, ``"popularity"``, one of `HEURISTICS`, or a function that scores a
            batch against every candidate. That is ``model(sources)`` or, for typed edges,
            ``model(nodes, relations, side)``, where ``side`` is the missing end, ``"head"`` or
            ``"tail"``. It gets NumPy arrays, and returns a (batch, targets) array or tensor.
        k: The highest cut that is needed. This is faster, but gives no MRR, mean rank or AMRI.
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
    edges, network = listed_edges(split, part), split.network
    choice("ties", ties, TIES)
    k = None if k is None else check_int("k", k, 1)
    if not network.bipartite and not network.num_relations:
        edges = edges[edges[:, 0] != edges[:, 1]]
    if not len(edges):
        raise InputError(f"the split has no {part} edges to score, other than loops")
    seen = split.pruned if isinstance(model, str) else network
    scorer = Scorer.of(model, seen, batch_size)

    parts = [(pairs, HELD) for pairs in both_ways(network, edges)]
    keys = number_ids(np.concatenate([pairs[:, 0] for pairs, _ in parts])).values
    for other in PARTS:
        if other != part:
            role = EARLIER if PARTS.index(other) < PARTS.index(part) else LATER
            parts += [(pairs, role) for pairs in both_ways(network, getattr(split, other))]
    queries = gather(network, keys, parts)

    # Only coverage needs the lists, and the usual metrics of triples do without it.
    usual = 1 if network.num_relations else USUAL_CUT
    depth = min(k or usual, _LONGEST_LIST, scorer.layout.targets)
    only_top = k is not None and k <= _LONGEST_LIST
    task = partial(core.place_answers, depth=depth, only_top=only_top)
    found = scorer.each(task, queries, "Ranking against all candidates", executor, depth)
    places, lists = map(np.concatenate, zip(*(each[:2] for each in found)))
    held = np.flatnonzero(queries.roles == HELD)
    standings = Standings(
        keys=keys,
        rivals=scorer.layout.targets - np.diff(queries.starts),
        lists=lists.reshape(-1, depth),
        query=np.searchsorted(queries.starts, held, "right") - 1,
        answers=queries.known[held].astype(np.int64),
        places=places.reshape(-1, 6),
        targets=scorer.layout.targets,
        ties=ties,
    )
    return Ranking(k, part, standings, split)
