"""Pairs that are not edges."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count as counter
from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, choice
from graphgauge._base.guards import checked
from graphgauge._base.interrupts import interruptible
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_indices
from graphgauge.links.measures.prevalence import MOST_NEGATIVES
from graphgauge.links.networks.existing import Existing
from graphgauge.links.networks.network import Network, NetworkSource, as_network
from graphgauge.links.sampling.degree_matching import by_degree
from graphgauge.links.sampling.hardness import Features, Hardness, Ranking
from graphgauge.links.sampling.uniform_triples import uniform_triples

STRATEGIES = ("uniform", "degree", "corrupt", "hard")
#: The strategies that give each positive negatives of its own.
PER_POSITIVE = ("corrupt", "hard")
#: The column that stays, for each value of ``replace``.
KEPT_END = {"either": None, "target": 0, "source": 1}


class NegativeSampler:
    """Draws fresh negatives on each call, in random order and never an edge.

    In an undirected network, a negative has its lower node first, unless its positive is given the
    other way round, so that the order of the endpoints never tells the two apart. In a knowledge
    graph, negatives are triples, with relations in the proportions of the positives. On the
    ``pruned`` graph of a split by node or by time, they use only the nodes that training has seen.

    Args:
        network: A `Network`, or what makes one.
        strategy: ``uniform`` draws distinct non-edges, all equally likely. ``degree`` draws each
            end from the ends of the positives, and may repeat a pair. ``corrupt`` gives each
            positive distinct negatives of its own, with a random node at one end. ``hard`` puts
            there the nodes that ``heuristic`` ranks highest, and random ones when those run out.
        seed: With the number of the call, it fixes the result.
        exclude: More pairs that are never drawn, as an array or a network.
        replace: The endpoint that ``corrupt`` and ``hard`` replace: source, target or either.
        heuristic: What ranks hard negatives in ``network``: ``resource_allocation`` by default, or
            ``l3`` if it is bipartite. Of several, the one that ranks a node highest counts.
        features: A row of numbers for each node, or a file of them. Their cosine ranks as well.

    Raises:
        InputError: If an option is unknown, or does not suit the network.

    >>> sampler = NegativeSampler(Network([(i, i + 1) for i in range(9)]), seed=0)
    >>> sampler(5).shape
    (5, 2)
    >>> bool((sampler(5, epoch=7) == sampler(5, epoch=7)).all())
    True
    """

    @checked
    def __init__(
        self,
        network: NetworkSource,
        strategy: str = "uniform",
        seed: int = 0,
        *,
        exclude: Any = None,
        replace: str = "either",
        heuristic: str | Sequence[str] | None = None,
        features: Features | None = None,
    ) -> None:
        self.network = as_network(network)
        self.strategy = choice("strategy", strategy, STRATEGIES)
        self.seed = check_seed(seed)
        self._kept = KEPT_END[choice("replace", replace, KEPT_END)]
        ranked_by = heuristic if strategy == "hard" else None
        self._hardness = Hardness.checked(self.network, strategy, ranked_by, features)
        self._barred = self.network
        if exclude is not None:
            others = exclude.edges if isinstance(exclude, Network) else exclude
            others = self.network._checked(others, "exclude")[0]
            self._barred = self.network.with_edges(np.concatenate([self.network.edges, others]))
        self._epochs = counter()
        self._seen: tuple[Existing, NegativeSampler] | None = None
        if self.network._has_unseen_nodes and strategy != "degree":
            seen = Existing(self.network, self.network.edges)
            rows = self._hardness.features
            among_seen = NegativeSampler(
                seen.network(self.network.edges),
                strategy,
                seed,
                exclude=None if exclude is None else seen.network(self._barred.edges),
                replace=replace,
                heuristic=heuristic,
                features=None if rows is None else rows[seen.nodes[0]],
            )
            self._seen = seen, among_seen

    @checked
    def __call__(self, count: int, *, positives: Any = None, epoch: int | None = None) -> Ints:
        """``count`` negatives as a (count, 2) array.

        Args:
            count: How many; for ``corrupt`` and ``hard``, how many for each positive.
            positives: The edges that the strategy starts from; by default all.
            epoch: The number of the call, which otherwise counts from 0. With the seed it fixes
                the result, so pass it where several processes share the work.

        Returns:
            The pairs; for ``corrupt`` and ``hard`` as a (positives, count, 2) array.

        Raises:
            InputError: If too few negatives exist, or ``positives`` come with ``uniform``.
        """
        count = check_int("count", count, 0, MOST_NEGATIVES)
        if positives is not None and self.strategy == "uniform":
            raise InputError("positives go with the strategy degree, corrupt or hard, not uniform")
        network, epoch = self.network, next(self._epochs) if epoch is None else epoch
        pairs = None if positives is None else network._checked(positives, "positives")[0]
        if self._seen is not None:
            seen, among_seen = self._seen
            if pairs is None or seen.has(pairs).all():
                pairs = None if pairs is None else seen.inward(pairs)
                return seen.outward(among_seen(count, positives=pairs, epoch=epoch))
        seed = self._seed_of(epoch)
        if self.strategy == "uniform":
            with progress.stage("Sampling negatives"):
                if network.num_relations:
                    return uniform_triples(network, self._barred, count, seed)
                return core.uniform_negatives(self._barred._stored, count, seed)
        pairs = network.edges if pairs is None else pairs
        if self.strategy == "degree":
            return by_degree(self._barred, pairs, count, seed)
        ranking = self._hardness.ranking(network) if self.strategy == "hard" else None
        drawn = corruptions(self._barred, pairs, count, self._kept, ranking, seed)
        if network.kind == "undirected":
            interruptible(lambda: turn_like(drawn, pairs), drawn.size)
        return drawn

    def within(self, graphs: Any, counts: Any, *, epoch: int | None = None) -> Ints:
        """Uniform negatives inside each graph of a batch, one graph after another.

        Args:
            graphs: Each node's graph number, in rising order; two such arrays if bipartite.
            counts: Graph ``g`` gives ``counts[g]`` negatives, or all that it has.
            epoch: As in a call of the sampler.

        Returns:
            The pairs, as a (k, 2) array.

        Raises:
            InputError: If the strategy is not ``uniform``, or the arrays do not fit the network.

        >>> NegativeSampler(Network([(0, 1), (1, 2), (3, 4)])).within([0, 0, 0, 1, 1], [1, 1])
        array([[0, 2]])
        """
        choice("for a batch, strategy", self.strategy, ["uniform"])
        counts = as_indices(counts, "counts")
        if counts.ndim != 1 or counts.min(initial=0) < 0:
            raise InputError("counts must hold one whole number of at least 0 for each graph")
        sides = graphs if self.network.bipartite else [graphs]
        spans = [_spans(side, n, len(counts)) for side, n in zip(sides, self.network._space.shape)]
        blocks = np.stack([*spans[0], *spans[-1], counts], axis=1)
        return core.block_negatives(self._barred._packed, blocks, self._seed_of(epoch))

    def __getstate__(self) -> dict[str, Any]:
        following = next(self._epochs)
        self._epochs = counter(following)
        return {**vars(self), "_epochs": following}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _epochs=counter(state["_epochs"]))

    def _seed_of(self, epoch: int | None) -> int:
        number = next(self._epochs) if epoch is None else check_int("epoch", epoch)
        return core.derive_seed(self.seed, number)


def corruptions(
    barred: Network,
    positives: Ints,
    each: int,
    kept: int | None,
    ranking: Ranking | None,
    seed: int,
) -> Ints:
    """(positives, each, 2) negatives, in which the kept end stays in its column."""
    check_int("the number of negatives in all", each * len(positives), 0, MOST_NEGATIVES)
    with progress.stage("Sampling negatives"):
        if barred.num_relations:
            sides = barred._stored, barred._reversed._stored
            drawn = core.corrupt_triples(sides, positives.ravel(), each, kept, seed)
            return drawn.reshape(len(positives), each, 3)
        if (each, kept, ranking) == (1, 0, None) and barred.kind != "undirected":
            targets = core.new_targets(barred._packed, positives, seed)
            return np.stack([positives[:, 0], targets]).T[:, None]
        drawn = barred._partners.corrupt(positives, each, kept, ranking, seed)
    return drawn.reshape(len(positives), each, 2)


def turn_like(negatives: Ints, positives: Ints) -> None:
    """Put the lower node of each negative where its positive has the lower node."""
    first, second = negatives[..., 0], negatives[..., 1]
    first[...], second[...] = np.minimum(first, second), np.maximum(first, second)
    falling = positives[:, 0] > positives[:, 1]
    negatives[falling] = negatives[falling, :, ::-1]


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
    network: NetworkSource,
    count: int,
    strategy: str = "uniform",
    seed: int = 0,
    *,
    positives: Any = None,
    **options: Any,
) -> Ints:
    """Exactly ``count`` negatives: the first call of a `NegativeSampler`.

    Args:
        network, strategy, seed: As in `NegativeSampler`.
        count: How many; for ``corrupt`` and ``hard``, how many for each positive.
        positives: The edges that the strategy starts from; by default all.
        **options: The sampler's ``exclude``, ``replace``, ``heuristic`` and ``features``.

    Returns:
        The pairs, (count, 2), or (positives, count, 2) for ``corrupt`` and ``hard``.

    Raises:
        InputError: If too few negatives exist, or an option does not suit the network.

    >>> sample_negatives(Network([(0, 1), (1, 2)]), 1)
    array([[0, 2]])
    """
    return NegativeSampler(network, strategy, seed, **options)(count, positives=positives)
