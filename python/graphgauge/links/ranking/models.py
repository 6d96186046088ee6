"""Every kind of model behind one interface, and the way of the queries through it."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Callable, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int
from graphgauge._base.executors import Executor, check_executor, run_in_order, shared
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array
from graphgauge.links.arrays import FloatScores, are_large_integers
from graphgauge.links.heuristics import check_heuristic
from graphgauge.links.measures.large_integers import as_floats
from graphgauge.links.networks.network import Network
from graphgauge.links.ranking.embeddings import SCORES, Embeddings, Vectors
from graphgauge.links.ranking.queries import SIDES, Layout, Nodes, Queries

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

T = TypeVar("T")

#: ``model(sources)`` or ``model(nodes, relations, side)``, with a row of scores for each query.
Function = Callable[..., ArrayLike]
Model = Union[Embeddings, str, Function]
#: A model's part in one call of the core.
Batch = Union[Vectors, FloatScores, tuple[core.Neighbors, str]]

POPULARITY = "popularity"
#: The scores that a function returns at once, which should still be in the cache when read.
_FUNCTION_SCORES = 1 << 22
#: The queries in one call of the core, and in one task of an executor.
_QUERIES, _REMOTE_QUERIES = 1 << 15, 1 << 13
#: The entries of all their lists.
_ENTRIES = 1 << 21


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model that suits its network. It can be sent to another process."""

    model: Embeddings | Function | tuple[Network, str]
    #: That of the whole network, in whose numbers a function works.
    layout: Layout
    #: The queries that a function gets at once.
    batch_size: int
    #: If only some nodes exist, the core numbers those without gaps.
    nodes: Nodes | None
    #: Whether the scores of different queries are compared.
    is_pooled: bool = False

    @classmethod
    def of(
        cls,
        model: Model,
        network: Network,
        batch_size: int | None,
        nodes: Nodes | None = None,
        seen: Callable[[], Network] | None = None,
    ) -> Scorer:
        """``seen`` gives the network of ``nodes`` that a named model may use, if that is less."""
        layout = Layout.of(network)
        if batch_size is None:
            batch_size = min(max(_FUNCTION_SCORES // max(layout.targets, 1), 8), 1024)
        batch_size = check_int("batch_size", batch_size, 1)
        if isinstance(model, str):
            return cls(_named(model, seen() if seen else network), layout, batch_size, nodes)
        if isinstance(model, Embeddings):
            return cls(model._fitted(network, nodes), layout, batch_size, nodes)
        if not callable(model):
            raise InputError(
                "model must be links.Embeddings, the name of a heuristic, or a function that "
                f"scores a batch, not {type(model).__name__}"
            )
        _check_arguments(
            model, ("nodes", "relations", "side") if layout.relations else ("sources",)
        )
        return cls(model, layout, batch_size, nodes)

    def each(
        self,
        task: Callable[[Batch, Queries], T],
        queries: Queries,
        label: str,
        executor: Executor | None = None,
        depth: int = 1,
    ) -> Iterator[T]:
        """``task`` for each batch of ``queries``, in order. It keeps ``depth`` targets of each."""
        size = self.batch_size
        if not callable(self.model):
            size = _QUERIES if executor is None else _REMOTE_QUERIES
            size = max(min(size, _ENTRIES // depth), 1)
        scorer = shared(check_executor(executor), self)
        batches = list(self.layout.batches(queries, size))
        with progress.stage(label, len(queries.keys)):
            results = run_in_order(executor, _run, ((scorer, task, batch) for batch in batches))
            for batch, result in zip(batches, results):
                if executor is not None:
                    progress.advance(len(batch.keys))
                yield result

    def true_scores(self, scores: Floats) -> Floats:
        """The core ranks by a distance's square, which has the same order."""
        if isinstance(self.model, Embeddings) and SCORES[self.model.score] == "squared":
            return 0 - np.sqrt(-scores)
        return scores

    def outward(self, numbers: Ints, end: int) -> Ints:
        """The core's keys (``end`` 0) or targets (1) as those of the whole network."""
        return numbers if self.nodes is None else self.nodes[end][numbers]

    def _batch(self, keys: Ints) -> Batch:
        if isinstance(self.model, tuple):
            return self.model[0]._neighbors, self.model[1]
        sides, nodes, relations = self.layout.decoded(keys)
        if isinstance(self.model, Embeddings):
            return self.model._vectors(sides[0], nodes, relations)
        nodes, first = self.outward(nodes, 0), self.layout.name(self.outward(keys, 0)[0])
        arguments = (nodes, relations, SIDES[sides[0]]) if self.layout.relations else (nodes,)
        returned = self.model(*arguments)
        what = f"the model's answer to the batch that begins with {first}"
        scores, shape = as_array(returned, what), (len(keys), self.layout.targets)
        if scores.shape != shape or scores.dtype.kind not in "biuf":
            raise InputError(
                f"{what} must be real numbers of the shape {shape}, a row for each query, not "
                f"{type(returned).__name__} with {scores.dtype} values of the shape {scores.shape}"
            )
        if np.ma.is_masked(returned):
            raise InputError(f"{what} has masked scores; fill them with -inf")
        if self.nodes is not None and len(self.nodes[1]) < self.layout.targets:
            scores = scores.take(self.nodes[1], axis=1)
        if are_large_integers(scores):
            (scores,), levels = as_floats([scores])
            if levels is not None and self.is_pooled:
                raise InputError(
                    f"{what} has integers past 2**53, which can be ranked only within a query; "
                    "subtract a constant from them, or return floats"
                )
        is_single = np.can_cast(scores.dtype, np.float32)
        scores = np.require(scores, np.float32 if is_single else np.float64, "A")
        return scores if scores.strides[1] == scores.itemsize else np.ascontiguousarray(scores)


def _check_arguments(function: Function, names: tuple[str, ...]) -> None:
    # Other callables, such as a torch module, may not say what they take.
    if inspect.isfunction(function) or inspect.ismethod(function):
        try:
            inspect.signature(function, follow_wrapped=False).bind(*names)
        except TypeError:
            raise InputError(f"for these edges the model must take ({', '.join(names)})") from None


def _named(name: str, seen: Network) -> Embeddings | Function | tuple[Network, str]:
    if name == POPULARITY:
        return _popularity(seen)
    if seen.num_relations:
        raise InputError(
            f"the only named model for a knowledge graph is {POPULARITY}, not {name!r}"
        )
    return seen, check_heuristic(seen, name)


def _run(scorer: Scorer, task: Callable[[Batch, Queries], T], queries: Queries) -> T:
    batch = scorer._batch(queries.keys)
    try:
        return task(batch, queries)
    except FloatingPointError as nan:
        query, target = nan.args
        key, target = scorer.outward(queries.keys, 0)[query], scorer.outward(target, 1)
        raise InputError(
            f"for {scorer.layout.name(key)} the model scores candidate {target} as NaN, which has "
            "no rank; check the model, or give such candidates the score -inf"
        ) from None


@dataclass(frozen=True)
class _Frequencies:
    """How often each entity is on a side of a relation."""

    counts: dict[str, csr_matrix]

    def __call__(self, nodes: Ints, relations: Ints, side: str) -> ArrayLike:
        return np.asarray(self.counts[side][relations].toarray())


def _popularity(seen: Network) -> Embeddings | Function:
    sources, targets, relations = Layout.of(seen)
    if not relations:
        return Embeddings(np.ones((sources, 1)), seen._end_degrees[1][:, None])
    from scipy.sparse import csr_matrix

    heads, types, tails = seen.edges.T
    counts = {
        side: csr_matrix((np.ones(len(types)), (types, nodes)), (relations, targets))
        for side, nodes in zip(SIDES, (tails, heads))
    }
    return _Frequencies(counts)


def check_symmetric(model: Model, network: Network) -> None:
    """Refuse popularity where a pair has no target."""
    if isinstance(model, str) and model == POPULARITY and network.kind == "undirected":
        raise InputError(
            "popularity scores a target, which an undirected pair does not have; use "
            "preferential_attachment"
        )
