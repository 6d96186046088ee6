"""Ranking on a split by node.

No held-out edge joins two known nodes. If such pairs were rivals, a model could win by knowing only
which nodes are new. So every pair that is ranked has a new end.
"""

from __future__ import annotations

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.links.splits.split import Split


def among_new_targets(split: Split) -> tuple[Split, tuple[Ints, Ints]]:
    """The split with only its new targets, numbered without gaps, and the nodes that it keeps."""
    sources, targets = split.pruned._end_degrees
    is_new = (targets == 0) & (split.network._end_degrees[1] > 0)
    numbers = np.cumsum(is_new) - 1
    val, test = (np.stack([e[:, 0], numbers[e[:, 1]]], axis=1) for e in (split.val, split.test))
    kept = np.arange(len(sources)), np.flatnonzero(is_new)
    shape = len(sources), len(kept[1])
    return Split.from_parts(train=split.train[:0], val=val, test=test, num_nodes=shape), kept


def new_sources(split: Split, keys: Ints) -> Ints:
    """Those of ``keys`` that have no training edge."""
    pruned = split.pruned
    degrees = pruned._end_degrees[0] if pruned.bipartite else pruned.degrees
    new: Ints = keys[degrees[keys] == 0]
    if not len(new):
        raise InputError(
            "no held-out edge has a new source, so there is none to rank the targets for; split "
            "with by_node='source' or by_node='target'"
        )
    return new
