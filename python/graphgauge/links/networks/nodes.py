"""How many nodes a network has, and their ids, from all that the user gives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.io.edges import EdgeList
from graphgauge.io.ids import Labels, as_labels

MOST_NODES = 1_000_000_000
#: So few unused node numbers are taken for nodes, whatever their share.
_FEW_UNUSED = 100


def asked_sizes(num_nodes: Any) -> tuple[int, ...]:
    if num_nodes is None:
        return ()
    sizes = (
        num_nodes if isinstance(num_nodes, (tuple, list)) and len(num_nodes) == 2 else [num_nodes]
    )
    return tuple(check_int("num_nodes", size, 0, MOST_NODES) for size in sizes)


def given_labels(labels: Any, bipartite: bool) -> tuple[Labels, ...]:
    sides: Iterable[Any] = labels if bipartite else [labels]
    try:
        arrays = tuple(map(as_labels, sides))
        distinct = all(len(set(array.tolist())) == len(array) for array in arrays)
    except TypeError:
        arrays, distinct = (), False
    if not distinct or len(arrays) != 1 + bipartite:
        raise InputError("labels must list a distinct id for each node, or be two such lists")
    return arrays


def agreed_sizes(
    listed: EdgeList, asked: tuple[int, ...], labelled: tuple[int, ...], bipartite: bool
) -> tuple[int, ...]:
    """The number of nodes, or of nodes on each side."""
    known = {sizes for sizes in (asked, labelled, listed.sizes) if sizes}
    if len(known) > 1 or (bipartite and len(asked) == 1):
        raise InputError(
            "num_nodes, the labels and the edges' own nodes must agree on the size, with one for "
            f"each side if the network is bipartite, but they give {sorted(known)}"
        )
    if known:
        return tuple(check_int("the number of nodes", size, 0, MOST_NODES) for size in known.pop())
    tops = core.survey(listed.pairs)[:2] if len(listed.pairs) else (-1, -1)
    return tuple(min(top + 1, MOST_NODES) for top in (tops if bipartite else [max(tops)]))


def unused_numbers(pairs: Ints, sizes: tuple[int, ...]) -> tuple[str, ...]:
    """Notes on the numbers that no edge uses. If most are unused, they may well be no nodes."""
    notes = []
    sides = {"source": pairs[:, 0], "target": pairs[:, 1]} if len(sizes) == 2 else {"node": pairs}
    for (side, numbers), size in zip(sides.items(), sizes):
        if size > 8 * numbers.size:
            unused = size - len(np.unique(numbers))
        else:
            is_used = np.zeros(size, bool)
            is_used[numbers] = True
            unused = size - int(np.count_nonzero(is_used))
        if unused > max(size // 2, _FEW_UNUSED):
            raise InputError(
                f"{unused:,} of the {side} numbers from 0 to {size - 1:,} are in no edge; if they "
                f"are nodes, pass num_nodes={sizes if len(sizes) == 2 else size}, and if the "
                "numbers are ids, use Network.from_ids"
            )
        if unused:
            notes.append(f"Counted {unused:,} of {size:,} {side} numbers as nodes with no edge.")
    return tuple(notes)
