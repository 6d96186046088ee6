"""The arrays of someone's split, in the node and relation numbers of one network."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.graphs.arrays import as_array
from graphgauge.io.edges import EdgeList
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.tables import is_frame
from graphgauge.io.times import are_dates, as_times
from graphgauge.links.arrays import PARTS, Columns, as_pairs
from graphgauge.links.networks import sources


class _Part(NamedTuple):
    #: (n, 2) ids, as int64 if they are numbers.
    ends: NDArray[Any]
    relations: NDArray[Any] | None
    #: (n,), or (positives, k).
    shape: tuple[int, ...]


def number_parts(
    parts: Mapping[str, object], bipartite: bool, *, are_ids: bool
) -> tuple[EdgeList, dict[str, Ints]]:
    """The rows of all ``parts`` together, and each part as numbers in its own shape.

    Whole numbers are the numbers of nodes and relations already, unless they ``are_ids``.
    """
    read = {name: _read_part(part, name) for name, part in parts.items()}
    filled = {name: part for name, part in read.items() if len(part.ends)}
    typed = {name: part.relations for name, part in filled.items() if part.relations is not None}
    if typed and len(typed) < len(filled):
        raise InputError(
            f"{min(typed)} has three columns, and {min(set(filled) - set(typed))} has two; rows "
            "must be (source, target) in all parts, or (head, relation, tail) in all"
        )
    ends = _joined([part.ends for part in filled.values()] or [np.empty((0, 2), np.int64)])
    listed = EdgeList(ends)
    if are_ids or ends.dtype != np.int64:
        listed = sources.from_ids(ends, bipartite)
    if typed:
        relations = sources.number_relations(_joined(list(typed.values())), are_ids=are_ids)
        listed = listed._replace(relations=relations)
    pieces = np.split(listed.rows, np.cumsum([len(part.ends) for part in read.values()])[:-1])
    return listed, {
        name: piece.reshape(*part.shape, piece.shape[1])
        for (name, part), piece in zip(read.items(), pieces)
    }


def frame_has_sides(train: Any) -> bool | None:
    """Whether a frame's columns are two kinds of node, as in a file. Other rows don't say."""
    if not is_frame(train):
        return None
    # This refuses unclear columns with advice that needs no options.
    if sources.rows_of_frame(train).shape[1] == 3:
        return None
    return len(sources.list_edges(train, EdgeOptions()).sizes) == 2


def as_events(arrays: dict[str, Ints], times: Mapping[str, object]) -> Columns:
    """The parts' ``times`` as columns, if any are given. Each event's negatives become its own."""
    given = {part: values for part, values in times.items() if values is not None}
    if not given:
        return {}
    if arrays["train"].shape[-1] == 3:
        raise InputError("times go with rows of (source, target), and not with triples")
    found = {}
    for part in PARTS:
        count, negatives = len(arrays.get(part, ())), arrays.get(f"{part}_neg")
        if count and part not in given:
            raise InputError(f"other parts have times, so {part} needs them; pass {part}_times")
        name = f"{part}_times"
        found[part] = as_times(as_array(given.get(part, ()), name), count, name)
        if negatives is not None and negatives.size and negatives.ndim == 2:
            if not count or len(negatives) % count:
                raise InputError(
                    f"a negative has the time of its event, so each of the {count:,} events of "
                    f"{part} needs as many negatives, but there are {len(negatives):,}"
                )
            arrays[f"{part}_neg"] = negatives.reshape(count, -1, 2)
    filled = [values for values in found.values() if len(values)] or [found["train"]]
    if len(set(map(are_dates, filled))) > 1:
        raise InputError("the times of the parts must be all numbers or all dates")
    common = np.result_type(*filled)
    return {part: {"time": values.astype(common)} for part, values in found.items()}


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if len({array.dtype.kind in "iuf" for array in arrays}) > 1:
        raise InputError("some parts hold whole numbers and others do not; use the same ids in all")
    return np.concatenate(arrays)


def _read_part(part: Any, name: str) -> _Part:
    part = sources.rows_of_frame(part)
    if _is_nested_list(part, name):
        array = as_array(part, name)
        # NumPy would turn the nodes of (10, "is_a", 20) into text.
        part = np.array(part, object) if array.dtype.kind == "U" else array
    if hasattr(part, "__array__"):
        part = as_array(part, name)
        if part.ndim == 3 and part.shape[2] in (2, 3):
            rows = part.reshape(-1, part.shape[2])
            return _read_part(rows, name)._replace(shape=part.shape[:2])
    if sources.has_three_columns(part):
        ends, relations = sources.split_triples(part, name)
    else:
        ends, relations = sources.as_id_pairs(part, name), None
    return _Part(
        as_pairs(ends, name) if ends.dtype.kind in "iuf" else ends, relations, (len(ends),)
    )


def _is_nested_list(part: object, name: str) -> bool:
    """Whether it lists several rows for each positive. A tuple in an edge is a node's id."""
    first = part[0] if isinstance(part, (list, tuple)) and part else None
    if not isinstance(first, (list, tuple, np.ndarray)) or not len(first):
        return False
    return isinstance(first[0], (list, np.ndarray)) or (
        name.endswith("_neg") and np.ndim(first) == 2
    )
