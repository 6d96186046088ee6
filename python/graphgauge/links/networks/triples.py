"""Knowledge graphs. The core holds (head, relation, tail) as a pair: a query and its answer."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, Space
from graphgauge.graphs.arrays import as_indices


def check_typed(space: Space, relations: int) -> None:
    """Refuse a network that cannot have so many ``relations``."""
    if space.kind == "bipartite":
        raise InputError(
            "a knowledge graph has one set of nodes, so a row of three is (head, relation, tail) "
            "and has no rating; leave that column out or, if it is a relation and no id is on "
            "both sides, pass bipartite=False (--no-bipartite)"
        )
    if space.kind == "undirected":
        raise InputError("a knowledge graph is directed; leave out directed=False (--undirected)")
    if space.sources**2 * relations >= 2**62:
        raise InputError(
            f"{space.sources:,} nodes with {relations:,} relations are too many: the relations "
            "times the square of the nodes must be below 2⁶²"
        )


def as_triples(value: Any, name: str, relations: int) -> Ints:
    """(k, 3) or (p, k, 3) numbers, whose relations exist."""
    array = as_indices(value, name)
    if array.size == 0 and array.ndim < 3:
        return array.reshape(0, 3)
    if array.ndim not in (2, 3) or array.shape[-1] != 3:
        raise InputError(
            f"in a knowledge graph, {name} must have rows of (head, relation, tail), not the "
            f"shape {array.shape}"
        )
    numbers = array[..., 1].ravel()
    if numbers.min(initial=0) < 0 or numbers.max(initial=0) >= relations:
        row = np.argmax((numbers < 0) | (numbers >= relations))
        raise InputError(
            f"{name}[{row}] has the relation {numbers[row]}, but the relations are numbered from "
            f"0 to {relations - 1}"
        )
    return array


def ends_of(rows: Ints) -> Ints:
    """The two nodes of each pair or triple."""
    return rows if rows.shape[-1] == 2 else np.ascontiguousarray(rows[..., ::2])


def to_queries(triples: Ints, relations: int) -> Ints:
    """Pairs of (head, relation) as one number, and the tail. They sort as the triples do."""
    return np.stack([triples[:, 0] * relations + triples[:, 1], triples[:, 2]]).T


def from_queries(pairs: Ints, relations: int) -> Ints:
    heads = pairs[:, 0] // relations
    return np.stack([heads, pairs[:, 0] - heads * relations, pairs[:, 1]], axis=1)
