"""Splits at a time, of a network or of events. Training depends on nothing after its cut."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.io.times import Times, as_times, plain_time
from graphgauge.links.arrays import PARTS, Columns, Parts
from graphgauge.links.networks.events import Events
from graphgauge.links.networks.existing import Existing
from graphgauge.links.networks.network import Network
from graphgauge.links.sampling.event_negatives import event_negatives
from graphgauge.links.sampling.hardness import Hardness
from graphgauge.links.splits.split import Split
from graphgauge.links.splitting import holdouts
from graphgauge.links.splitting.cuts import Cuts, cut_at, cut_by_size
from graphgauge.links.splitting.split_negatives import NegativePlan, Wishes, plain_size


def split_events(
    events: Events, test: float, val: float, cuts: Cuts | None, wishes: Wishes, seed: int
) -> Split:
    """The parts are views of ``events``, in the order of time."""
    if wishes.replace not in ("either", "target"):
        raise InputError("the negatives of events keep the source; drop replace (--replace)")
    times = events.times
    starts = cut_by_size(times, test, val) if cuts is None else cut_at(times, cuts)
    parts, part_times = np.split(events.pairs, starts), np.split(times, starts)
    negatives = [np.empty((0, 2), np.int64) for _ in PARTS]
    if wishes.negatives is not None:
        ratios = wishes.ratio, wishes.train_ratio
        negatives = event_negatives(events, starts, wishes.negatives, *ratios, seed)
    each = [drawn.shape[1] if len(drawn) else 0 for drawn in negatives]
    plan = NegativePlan(wishes.negatives, max(each[1:]), each[0], True, "target")
    settings = {**_settings(test, val, cuts, part_times), "events": True, **vars(plan)}
    train, val_part, test_part = parts
    arrays = train, val_part, test_part, negatives[0], negatives[1], negatives[2]
    made = Split(*arrays, seed, settings, events.network, _columns(part_times))
    # This spares a copy of all events.
    vars(made)["_timeline"] = events.pairs, times
    return made


def split_network(
    network: Network,
    sizes: tuple[float, float],
    cuts: Cuts | None,
    wishes: Wishes,
    hardness: Hardness,
    seed: int,
) -> Split:
    """Each part is in a random order that the later edges have no say in."""
    test, val = sizes
    times = as_times(holdouts.times_of(network), network.num_edges)
    if cuts is not None:
        first_val, first_test = cut_at(np.sort(times), cuts)
        sizes = len(times) - first_test, first_test - first_val
    rows = []
    for number, edges in enumerate(holdouts.latest(network, *sizes, seed)):
        order = core.permutation(len(edges), core.derive_seed(seed, 3 + number))
        rows.append(np.sort(network.positions(edges))[order])
    if not len(rows[0]):
        raise InputError(f"test={test} and val={val} leave no edge for training; hold out less")
    train, val_part, test_part = (np.take(network.edges, each, axis=0) for each in rows)
    plan, parts, negatives = with_negatives(
        network, (train, val_part, test_part), wishes, hardness, seed
    )
    part_times = [times[each] for each in rows]
    settings = {
        **_settings(test, val, cuts, part_times),
        **vars(plan),
        **hardness.settings(network),
    }
    return Split(*parts, *negatives, seed, settings, network, _columns(part_times))


def with_negatives(
    network: Network, parts: Parts, wishes: Wishes, hardness: Hardness, seed: int
) -> tuple[NegativePlan, Parts, Parts]:
    """Each part draws in the network of the nodes that exist by its end."""
    train, val, test = parts
    none, wishes = train[:0], wishes._replace(blind_train=True)
    if wishes.negatives is None:
        return NegativePlan.checked(network, 0, *wishes), parts, (none, none, none)
    stages = [Existing(network, *parts[: number + 1]) for number in range(3)]
    networks = [stages[0].network(train), *(s.network(network.edges) for s in stages[1:])]
    held_out = len(val) + len(test)
    plans = [
        NegativePlan.checked(each, held_out, *wishes) for each in networks[1 if len(val) else 2 :]
    ]
    plan = min(plans, key=lambda each: each.ratio)

    def draw(number: int, barred: Network, shown: Parts) -> tuple[Ints, Ints]:
        """The part's edges, which may have been turned, and its negatives."""
        if not len(shown[number]):
            return none, none
        stage, own = stages[number], replace(plan, train_ratio=0) if number else plan
        first, second, third = map(stage.inward, shown)
        features = None if hardness.features is None else hardness.features[stage.nodes[0]]
        ranked_by, own_seed = hardness._replace(features=features), core.derive_seed(seed, number)
        try:
            arrays = own.draw(barred, (first, second, third), own_seed, ranked_by)
        except InputError as cause:
            raise InputError(f"among the nodes that exist in {PARTS[number]}, {cause}") from None
        return stage.outward(arrays[number]), stage.outward(arrays[3 + number])

    train_neg = draw(0, networks[0], (train, none, none))[1]
    val, val_neg = draw(1, networks[1], (train, val, none))
    if val_neg.ndim == 2:
        networks[2] = stages[2].network(np.concatenate([network.edges, val_neg]))
    test, test_neg = draw(2, networks[2], (np.concatenate([train, val]), none, test))
    return plan, (train, val, test), (train_neg, val_neg, test_neg)


def _columns(times: list[Times]) -> Columns:
    return {part: {"time": values} for part, values in zip(PARTS, times)}


def _settings(test: float, val: float, cuts: Cuts | None, times: list[Times]) -> dict[str, object]:
    """``cuts`` are recorded as the last times of training and validation, which give them again."""
    sizes = {"test": plain_size(test), "val": plain_size(val)} if cuts is None else {}
    lasts = [plain_time(each.max()) for each in times[:2] if len(each)]
    return {**sizes, "cuts": lasts, "keep_connected": False, "by_time": True}
