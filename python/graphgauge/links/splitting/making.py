"""Making splits: a way to hold out edges, and then their negatives."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed
from graphgauge._base.guards import guarded
from graphgauge._core import links as core
from graphgauge.links.networks.events import Events
from graphgauge.links.networks.network import NetworkSource, as_network
from graphgauge.links.sampling.hardness import Features, Hardness
from graphgauge.links.splits.split import Split
from graphgauge.links.splitting import holdouts, node_splits, time_splits
from graphgauge.links.splitting.cuts import Cuts
from graphgauge.links.splitting.split_negatives import NegativePlan, Wishes


@guarded
def split(
    network: NetworkSource | Events,
    test: float = 0.1,
    val: float = 0.05,
    keep_connected: bool = False,
    negatives: str | None = "uniform",
    seed: int = 0,
    *,
    by_time: bool = False,
    cuts: Cuts | None = None,
    per_user: bool = False,
    by_node: bool | str = False,
    ratio: float | None = None,
    train_ratio: float | None = None,
    blind_train: bool = False,
    replace: str = "either",
    heuristic: str | Sequence[str] | None = None,
    features: Features | None = None,
) -> Split:
    """Hold out edges for validation and test, and give each part its negatives.

    A knowledge graph keeps every entity and relation in training, and a triple stays with its
    duplicates and inverses.

    Args:
        network: A `Network`, or what makes one; or `Events`, which are always split by time.
        test: The test edges, as a fraction (a float) or a count (an int).
        val: The same for validation.
        keep_connected: Spare a random spanning forest.
        negatives: A strategy of `NegativeSampler`, or ``None`` for no negatives. Events take
            ``uniform``, ``historical`` or ``inductive``, as docs/time.md describes.
        seed: Fixes the result.
        by_time: Hold out the latest edges instead of random ones. A part's negatives then use the
            nodes that exist by its end, and those of training are blind.
        cuts: In place of ``test`` and ``val``, the last time of training and that of validation.
        per_user: Take ``test`` and ``val`` from the edges of each source, which keeps at least one
            for training. With ``by_time`` they are its latest.
        by_node: Take ``test`` and ``val`` from the nodes, and hold out all their edges. In a
            bipartite network, ``"source"`` or ``"target"`` takes them from one side.
        ratio: Negatives for each held-out edge. By default 1, or under ``corrupt`` and ``hard``
            500, and under ``historical`` and ``inductive`` 20, lowered if that does not fit.
        train_ratio: The same for training edges, by default ``ratio``. Under ``corrupt`` and
            ``hard``, and for events, theirs are uniform, and by default one each.
        blind_train: Let training negatives avoid only the training edges, so that a few may be
            held-out edges or held-out negatives. Otherwise none is an edge, and none is a held-out
            negative.
        replace: The endpoint that ``corrupt`` and ``hard`` replace. ``"target"`` keeps the source.
        heuristic, features: What ranks ``hard`` negatives, as in `NegativeSampler`.

    Returns:
        The edges and negatives of the three parts.

    Raises:
        InputError: If the network has too few edges or non-edges for what is asked.

    >>> ring = [(i, (i + 1) % 30) for i in range(30)]
    >>> parts = split(ring, test=4, val=0.1, negatives="corrupt", ratio=5)
    >>> parts.test.shape, parts.test_neg.shape, parts.pruned.num_edges
    ((4, 2), (4, 5, 2), 23)
    """
    seed, wishes = check_seed(seed), Wishes(negatives, ratio, train_ratio, blind_train, replace)
    if cuts is not None and ((test, val) != (0.1, 0.05) or per_user):
        raise InputError("give cuts, or sizes with test and val (also per_user), but not both")
    if isinstance(network, Events):
        if keep_connected or per_user or by_node:
            raise InputError("time alone decides a split of events; drop the other ways to split")
        Hardness.checked(network.network, None, heuristic, features)
        return time_splits.split_events(network, test, val, cuts, wishes, seed)
    network, by_time = as_network(network), by_time or cuts is not None
    test, val = holdouts.checked_size("test", test), holdouts.checked_size("val", val)
    if keep_connected and (by_time or per_user):
        raise InputError("keep_connected spares random edges; drop it, or by_time and per_user")
    if by_node and (keep_connected or by_time or per_user or network.num_relations):
        raise InputError("by_node goes with no other way to split, and with no knowledge graph")
    if network.num_relations and (keep_connected or by_time or per_user):
        raise InputError(
            "triples are held out at random, with every entity and relation kept in training; "
            "drop keep_connected, by_time and per_user"
        )
    hardness = Hardness.checked(network, negatives, heuristic, features)
    if by_time and not per_user:
        return time_splits.split_network(network, (test, val), cuts, wishes, hardness, seed)
    settings: dict[str, object] = {
        "test": test,
        "val": val,
        "keep_connected": bool(keep_connected),
        "by_time": bool(by_time),
    }
    if by_node:
        side = settings["by_node"] = by_node if isinstance(by_node, str) else True
        return node_splits.split_nodes(network, (test, val), side, wishes, seed, settings)
    with progress.stage("Holding out edges"):
        if network.num_relations:
            parts = holdouts.typed(network, test, val, seed)
        elif per_user:
            parts = holdouts.for_each_user(network, test, val, seed, by_time)
        else:
            parts = holdouts.at_random(network, test, val, seed, keep_connected)
    if per_user:
        settings["per_user"] = True
    if by_time:
        plan, parts, drawn = time_splits.with_negatives(network, parts, wishes, hardness, seed)
        arrays = (*parts, *drawn)
    else:
        plan = NegativePlan.checked(network, len(parts[1]) + len(parts[2]), *wishes)
        arrays = plan.draw(network, parts, core.derive_seed(seed, 0), hardness)
    return Split(*arrays, seed, {**settings, **vars(plan), **hardness.settings(network)}, network)


@guarded
def folds(
    network: NetworkSource,
    k: int = 5,
    *,
    val: float = 0,
    negatives: str | None = "uniform",
    seed: int = 0,
    ratio: float | None = None,
    train_ratio: float | None = None,
    blind_train: bool = False,
    replace: str = "either",
    heuristic: str | Sequence[str] | None = None,
    features: Features | None = None,
) -> list[Split]:
    """``k`` splits in which each edge is a test edge exactly once.

    Args:
        network: A `Network`, or what makes one.
        k: The number of folds.
        val: The validation edges of each fold, as a fraction of all edges (a float) or a count.
        negatives, seed, ratio, train_ratio, blind_train, replace: As in `split`.
        heuristic, features: The same.

    Returns:
        The folds, whose test parts differ in size by one edge at most.

    Raises:
        InputError: If the network has too few edges or non-edges for what is asked.

    >>> [len(fold.test) for fold in folds([(i, i + 1) for i in range(10)], 3)]
    [3, 3, 4]
    """
    network, seed = as_network(network), check_seed(seed)
    if network.num_relations:
        raise InputError(
            "folds would test the only triple of an entity or a relation, which training needs; "
            "split a knowledge graph with several seeds instead"
        )
    total, val = network.num_edges, holdouts.checked_size("val", val)
    k = check_int("k", k, 2, max(2, min(total, 1000)))
    tests, vals = holdouts.edge_counts(network, math.ceil(total / k), val)
    plan = NegativePlan.checked(
        network, tests + vals, negatives, ratio, train_ratio, blind_train, replace
    )
    hardness = Hardness.checked(network, negatives, heuristic, features)
    edges, splits = core.shuffled_edges(network._packed, 0, seed), []
    for fold in range(k):
        start, end = fold * total // k, (fold + 1) * total // k
        turned = np.concatenate([edges[end:], edges[:end]])
        first_test = total - (end - start)
        parts = turned[vals:first_test], turned[:vals], turned[first_test:]
        settings = {
            "fold": fold,
            "folds": k,
            "val": val,
            **vars(plan),
            **hardness.settings(network),
        }
        arrays = plan.draw(network, parts, core.derive_seed(seed, fold), hardness)
        splits.append(Split(*arrays, seed, settings, network))
    return splits
