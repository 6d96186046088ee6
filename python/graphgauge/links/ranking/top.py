"""The new links that a model thinks most likely."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.executors import Executor
from graphgauge._base.guards import guarded
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_indices
from graphgauge.links.networks.network import Network, NetworkSource, as_network
from graphgauge.links.ranking.models import Batch, Model, Scorer, check_symmetric
from graphgauge.links.ranking.queries import Queries, unlinked
from graphgauge.report.result import Entry, Result
from graphgauge.report.table import Cell, Table

_MOST_LINKS = 100_000_000
_LABEL = "Scoring all new links"


@dataclass(frozen=True, eq=False, repr=False)
class TopLinks(Result):
    """Links that the network lacks, best first; `top_links` makes it."""

    #: Rows of node numbers, or triples in a knowledge graph.
    pairs: Ints
    scores: Floats
    _network: Network

    @property
    def ids(self) -> NDArray[Any]:
        """`pairs` in the nodes' own ids."""
        return self._network.ids_of(self.pairs)

    @property
    def _columns(self) -> tuple[str, ...]:
        return ("head", "relation", "tail") if self._network.num_relations else ("source", "target")

    def tables(self, format: str = "table") -> list[Table]:
        """The links in the nodes' own ids, with their scores."""
        listed = zip(self.ids.tolist(), self.scores.tolist())
        rows: list[list[Cell]] = [[*map(str, ids), score] for ids, score in listed]
        return [Table([*map(str.capitalize, self._columns), "Score"], rows)]

    def _entries(self) -> Iterator[Entry]:
        for ids, score in zip(self.ids.tolist(), self.scores.tolist()):
            yield Entry(None, " ".join(map(str, ids)), score)

    def __repr__(self) -> str:
        return f"TopLinks({len(self.pairs):,} links)"


@guarded
def top_links(
    network: NetworkSource,
    model: Model,
    k: int,
    *,
    per_source: bool = False,
    sources: ArrayLike | None = None,
    batch_size: int | None = None,
    executor: Executor | None = None,
) -> TopLinks:
    """The ``k`` best links that the network does not have. Ties are broken at random, reproducibly.

    Args:
        network: A `Network`, or what makes one. A heuristic sees all its edges.
        model: As in `rank`. Over the whole network, an undirected pair is scored from its lower
            node.
        k: How many links, or all if there are fewer.
        per_source: Whether to give ``k`` for each source, by rising source. In a knowledge graph a
            source is a head with a relation.
        sources: The same for these only, in any order: node numbers, or (head, relation) rows.
        batch_size, executor: As in `rank`.

    Returns:
        The ``pairs``, their ``scores``, and the pairs in the nodes' own ``ids``.

    Raises:
        InputError: If the model does not fit the network, a score is NaN, or there would be over
            100 million links.

    >>> network = Network([("a", "b"), ("b", "c"), ("a", "d"), ("d", "c"), ("c", "e"), ("b", "d")])
    >>> top_links(network, "common_neighbors", 1).ids.tolist()
    [['a', 'c']]
    """
    network, k = as_network(network), check_int("k", k, 1)
    scorer = Scorer.of(model, network, batch_size)
    layout = scorer.layout
    queries = unlinked(network, None if sources is None else _keys(sources, network))
    per_source = per_source or sources is not None
    k = min(k, layout.targets if per_source else network.num_non_edges)
    total = k * len(queries.keys) if per_source else k
    if total > _MOST_LINKS:
        raise InputError(f"that is {total:,} links, and the limit is {_MOST_LINKS:,}; lower k")
    if not total:
        return TopLinks(network.edges[:0].copy(), np.empty(0), network)
    if per_source:
        found = scorer.each(partial(_lists, depth=k), queries, _LABEL, executor, k)
        rows, scores = map(np.concatenate, zip(*found))
    else:
        check_symmetric(model, network)
        best = _Best(k, network.kind == "undirected")
        pooled = replace(scorer, is_pooled=True)
        rows, scores = best.of(pooled.each(best.in_batch, queries, _LABEL, executor))
    return TopLinks(layout.edges(rows[:, 0], rows[:, 1]), scorer.true_scores(scores), network)


def _keys(sources: ArrayLike, network: Network) -> Ints:
    given = as_indices(sources, "sources")
    if given.shape[1:] != ((2,) if network.num_relations else ()) and given.size:
        shape = "(n, 2), with a head and a relation in a row" if network.num_relations else "(n,)"
        raise InputError(f"sources must have the shape {shape}, not {given.shape}")
    given = given.reshape(-1, network._width - 1)
    edges = np.column_stack([given, np.zeros(len(given), np.int64)])
    return np.unique(network._to_pairs(network._checked(edges, "sources")[0])[:, 0])


def _lists(batch: Batch, queries: Queries, depth: int) -> tuple[Ints, Floats]:
    _, targets, scores = core.place_answers(batch, queries, depth, True)
    rows = np.stack([np.repeat(queries.keys, depth), targets], axis=1)
    return rows[targets >= 0], scores[targets >= 0]


@dataclass
class _Best:
    """The best (key, target, lot) rows of all batches. Later ones need only reach the floor."""

    count: int
    undirected: bool
    floor: float = -np.inf

    def in_batch(self, batch: Batch, queries: Queries) -> tuple[Ints, Floats]:
        rows, scores = core.best_pairs(batch, queries, self.count, self.floor, self.undirected)
        return rows.reshape(-1, 3), scores

    def of(self, batches: Iterator[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
        kept, size = [], 0
        for batch in batches:
            kept.append(batch)
            size += len(batch[1])
            if size >= 2 * self.count:
                kept, size = [self._merged(kept)], self.count
                self.floor = float(kept[0][1][-1])
        return self._merged(kept)

    def _merged(self, batches: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
        rows, scores = map(np.concatenate, zip(*batches))
        order = np.lexsort((rows[:, 0], rows[:, 2], scores))[::-1][: self.count]
        return rows[order], scores[order]
