"""A split as it stood at some time, without the nodes that came later."""

from __future__ import annotations

import numpy as np

from graphgauge.links.arrays import ARRAYS, PARTS
from graphgauge.links.networks.existing import Existing
from graphgauge.links.networks.network import Network
from graphgauge.links.splits.split import Split


def as_of(split: Split, part: str) -> Split:
    """A split by time as it stands when ``part`` is due; any other split as it is.

    All earlier edges are training edges then, and only the nodes that exist by its end are there.
    """
    if not split._is_by_time:
        return split
    earlier = np.concatenate([getattr(split, name) for name in PARTS[: PARTS.index(part)]])
    held_out = {name: getattr(split, name) for name in (part, f"{part}_neg")}
    existing = Existing(split.network, earlier, *held_out.values())
    arrays = {"train": earlier, **held_out}
    train, val, test, train_neg, val_neg, test_neg = (
        existing.inward(arrays.get(name, earlier[:0])) for name in ARRAYS
    )
    network = existing.network(split.network.edges)
    return Split(
        train, val, test, train_neg, val_neg, test_neg, split.seed, split.settings, network
    )


def known_before(split: Split, part: str) -> Network:
    """The edges that a baseline may use to score ``part``, with every node."""
    if split._is_by_time and part == "test":
        return split.network.with_edges(np.concatenate([split.train, split.val]))
    return split.pruned
