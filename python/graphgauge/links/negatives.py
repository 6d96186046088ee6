"""Pairs that are not edges."""

from __future__ import annotations

from itertools import count as counter
from typing import Any

import numpy as np

from graphgauge import progress
from graphgauge._core import links as core
from graphgauge._types import Ints
from graphgauge.errors import InputError, check_seed, choice, whole
from graphgauge.graphs.arrays import as_indices
from graphgauge.links.heuristics import heuristic_number
from graphgauge.links.network import Network, as_network

STRATEGIES = ("uniform", "degree", "corrupt", "hard")
#: The strategies that give each positive negatives of its own.
PER_POSITIVE = ("corrupt", "hard")
MOST_NEGATIVES = 2_000_000_000
_KEPT_END = {"either": None, "target": 0, "source": 1}


class NegativeSampler:
    """Draws fresh negatives on each call: distinct, in random order, and never an edge.

    ``uniform`` makes every non-edge equally likely, and ``degree`` draws each end in proportion to
    its degree. ``corrupt`` gives each positive its own negatives, in which the end named by
    ``replace`` is a random node. ``hard`` puts there the nodes that ``heuristic`` ranks highest in
    ``network``, and random ones when those run out. With ``repeats``, different positives may
    share a negative. The pairs in ``exclude``, an array or a network, are never drawn either.

    In an undirected network, a negative has its lower node first, unless its positive is given the
    other way round, so that the order of the ends never tells the two apart.

    >>> sampler = NegativeSampler(Network([(i, i + 1) for i in range(9)]), seed=0)
    >>> sampler(5).shape
    (5, 2)
    >>> bool((sampler(5, epoch=7) == sampler(5, epoch=7)).all())
    True
    """

    def __init__(
        self,
        network: Any,
        strategy: str = "uniform",
        seed: int = 0,
        *,
        exclude: Any = None,
        replace: str = "either",
        repeats: bool = False,
        heuristic: str = "resource_allocation",
    ) -> None:
        self.network = as_network(network)
        self.strategy = choice("strategy", strategy, STRATEGIES)
        self.seed = check_seed(seed)
        self._kept = _KEPT_END[choice("replace", replace, _KEPT_END)]
        self._repeats = bool(repeats)
        self._heuristic = None
        if strategy == "hard":
            if heuristic == "preferential_attachment" or self.network.bipartite:
                raise InputError(
                    "hard negatives are ranked by common neighbours, so they need a network that "
                    "is not bipartite, and a heuristic other than preferential_attachment"
                )
            self._heuristic = heuristic_number(self.network, heuristic)
        self._barred = self.network
        if exclude is not None:
            others = exclude.edges if isinstance(exclude, Network) else exclude
            others = self.network._checked(others, "exclude")[0]
            self._barred = self.network.with_edges(core.edge_index([self.network.edges, others]).T)
        self._epochs = counter()

    def __call__(self, count: int, *, positives: Any = None, epoch: int | None = None) -> Ints:
        """``count`` negatives as a (count, 2) array.

        For ``corrupt`` and ``hard`` it is ``count`` for each of ``positives``, by default every
        edge, as a (positives, count, 2) array. Calls are numbered from 0, and the seed and that
        number fix the result. Pass it as ``epoch`` where several processes share the work.
        """
        count = whole("count", count, 0, MOST_NEGATIVES)
        if positives is not None and self.strategy not in PER_POSITIVE:
            raise InputError(f"positives go with the strategy corrupt or hard, not {self.strategy}")
        seed, barred = self._seed_of(epoch), self._barred._packed
        with progress.stage("Sampling negatives"):
            if self.strategy == "uniform":
                return core.uniform_negatives(barred, count, seed)
            if self.strategy == "degree":
                return core.degree_negatives(self.network._packed, barred, count, seed)
            return self._for_each(
                self.network.edges if positives is None else positives, count, seed
            )

    def within(self, graphs: Any, counts: Any, *, epoch: int | None = None) -> Ints:
        """Uniform negatives inside each graph of a batch, one graph after another.

        ``graphs`` holds each node's graph number in rising order, or is two such arrays if the
        network is bipartite. Graph ``g`` gives ``counts[g]`` negatives, or all that it has.

        >>> NegativeSampler(Network([(0, 1), (1, 2), (3, 4)])).within([0, 0, 0, 1, 1], [1, 1])
        array([[0, 2]])
        """
        choice("for a batch, strategy", self.strategy, ["uniform"])
        counts = as_indices(counts, "counts")
        if counts.ndim != 1 or counts.min(initial=0) < 0:
            raise InputError("counts must hold one whole number of at least 0 for each graph")
        sides = graphs if self.network.bipartite else [graphs]
        spans = [_spans(side, n, len(counts)) for side, n in zip(sides, self.network._space[1:])]
        blocks = np.stack([*spans[0], *spans[-1], counts], axis=1)
        return core.block_negatives(self._barred._packed, blocks, self._seed_of(epoch))

    def __getstate__(self) -> dict[str, Any]:
        following = next(self._epochs)
        self._epochs = counter(following)
        return {**vars(self), "_epochs": following}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _epochs=counter(state["_epochs"]))

    def _seed_of(self, epoch: int | None) -> int:
        number = next(self._epochs) if epoch is None else whole("epoch", epoch)
        return core.derive_seed(self.seed, number)

    def _for_each(self, positives: Any, count: int, seed: int) -> Ints:
        pairs = self.network._checked(positives, "positives")[0]
        whole("the number of negatives in all", count * len(pairs), 0, MOST_NEGATIVES)
        simple = (count, self._kept, self._repeats, self._heuristic) == (1, 0, True, None)
        if simple and self.network.kind != "undirected":
            targets = core.new_targets(self._barred._packed, pairs, seed)
            return np.stack([pairs[:, 0], targets]).T[:, None]
        ranking = None if self._heuristic is None else (self.network._neighbors, self._heuristic)
        drawn = self._barred._partners.corrupt(
            pairs, count, self._kept, self._repeats, ranking, seed
        )
        drawn = drawn.reshape(len(pairs), count, 2)
        if self.network.kind == "undirected":
            first, second = drawn[..., 0], drawn[..., 1]
            drawn[..., 0], drawn[..., 1] = np.minimum(first, second), np.maximum(first, second)
            falling = pairs[:, 0] > pairs[:, 1]
            drawn[falling] = drawn[falling, :, ::-1]
        return drawn


def _spans(graphs: Any, nodes: int, count: int) -> tuple[Ints, Ints]:
    """The first node and the number of nodes of each graph."""
    numbers = as_indices(graphs, "graphs")
    if numbers.shape == (nodes,) and not (numbers[1:] < numbers[:-1]).any():
        starts = np.searchsorted(numbers, np.arange(count + 1))
        if starts[0] == 0 and starts[-1] == nodes:
            return starts[:-1], starts[1:] - starts[:-1]
    raise InputError(
        f"each of the {nodes:,} nodes needs a graph number from 0 to {count - 1}, in rising order"
    )


def sample_negatives(
    network: Any,
    count: int,
    strategy: str = "uniform",
    seed: int = 0,
    *,
    positives: Any = None,
    **options: Any,
) -> Ints:
    """Exactly ``count`` negatives: the first call of a `NegativeSampler` with these ``options``.

    >>> sample_negatives(Network([(0, 1), (1, 2)]), 1)
    array([[0, 2]])
    """
    return NegativeSampler(network, strategy, seed, **options)(count, positives=positives)
