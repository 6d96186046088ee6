"""The negatives of a split of events: for each event, its source with other targets."""

from __future__ import annotations

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, choice
from graphgauge._base.types import EventDraw, Ints
from graphgauge._core import links as core
from graphgauge.io.times import is_later
from graphgauge.links.measures.prevalence import MOST_NEGATIVES
from graphgauge.links.networks.events import Events

#: The strategies that look at a source's past.
FROM_THE_PAST = ("historical", "inductive")
EVENT_STRATEGIES = ("uniform", *FROM_THE_PAST)
#: The fewest negatives that rank an event usefully.
_USUAL_EACH = 20


def event_negatives(
    events: Events,
    starts: tuple[int, int],
    strategy: str,
    ratio: float | None,
    train_ratio: float | None,
    seed: int,
) -> list[Ints]:
    """(events, k, 2) negatives for training and the held-out parts, which begin at ``starts``."""
    choice("for events, negatives", strategy, EVENT_STRATEGIES)
    space, later = events.network._space, is_later(events.times)
    spans = list(zip((0, *starts), (*starts, len(events))))

    def draw(part: int, each: int) -> tuple[Ints, int]:
        start, end = spans[part]
        present = core.present_nodes(space, events.pairs[:end])[-space.targets :]
        candidates = np.flatnonzero(present).astype(np.uint32)
        # With more than there are, only the room is of interest.
        each = each if each <= len(candidates) else 0
        check_int("the number of negatives in all", each * (end - start), 0, MOST_NEGATIVES)
        request = EventDraw(
            space,
            events.pairs,
            later,
            trained=starts[0],
            part=(start, end),
            candidates=candidates,
            strategy=strategy if part else "uniform",
            each=each,
            pooled=each // 2 if strategy == "historical" else each,
            top_up=True,
            seed=core.derive_seed(seed, part),
        )
        with progress.stage("Sampling negatives"):
            pairs, room = core.event_negatives(request)
        return pairs.reshape(end - start, each, 2), room

    def draw_all(parts: list[int], name: str, asked: float | None, usual: int) -> list[Ints]:
        each = usual if asked is None else _whole(name, asked)
        if each == 0:
            return [np.empty((0, 2), np.int64) for _ in parts]
        drawn, rooms = zip(*(draw(part, each) for part in parts))
        room = min(rooms)
        if room >= each:
            return [pairs if len(pairs) else pairs.reshape(0, 2) for pairs in drawn]
        if asked is None and room:
            return draw_all(parts, name, room, usual)
        option = name.replace("_", "-")
        raise InputError(
            f"each event needs {each:,} negatives, but one has only {room:,} among the nodes that "
            f"exist by the end of its part; pass {name}={room} (--{option} {room})"
        )

    held_out = draw_all([1, 2], "ratio", ratio, _USUAL_EACH if strategy in FROM_THE_PAST else 1)
    return [*draw_all([0], "train_ratio", train_ratio, 1), *held_out]


def _whole(name: str, ratio: float) -> int:
    if isinstance(ratio, float) and ratio.is_integer():
        ratio = int(ratio)
    return check_int(f"for events, {name}", ratio)
