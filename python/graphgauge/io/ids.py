"""The user's own node ids."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import repeat
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge._core import links as core

#: int64 if every id is a whole number that fits, and otherwise the objects themselves.
Labels = NDArray[Any]

_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)(\.0+|(\.[0-9]+)?[eE]\+[0-9]+)?")
#: Beside ids that have no point, 4.000 may as well be 4000.
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.000")


class Coded(NamedTuple):
    """Cells as their distinct values, and each cell's position among those."""

    codes: Ints
    values: Labels


def as_labels(ids: Collection[Any]) -> Labels:
    if isinstance(ids, np.ndarray):
        if ids.dtype.kind == "i":
            return ids.astype(np.int64)
        ids = ids.tolist()
    kinds = set(map(type, ids))
    if bool not in kinds and all(issubclass(kind, Integral) for kind in kinds):
        with suppress(OverflowError):
            return np.fromiter(map(int, ids), np.int64, len(ids))
    return np.fromiter(ids, object, len(ids))


def number_ids(ids: NDArray[Any]) -> Coded:
    """Number the distinct ``ids`` in sorted order, or in order of appearance if they have none."""
    if ids.dtype.kind == "i" or (ids.dtype.kind == "u" and ids.max(initial=0) < 2**63):
        codes, labels = core.number_integers(np.require(ids.ravel(), np.int64, ["C", "A"]))
        return Coded(codes.reshape(ids.shape), labels)
    flat = ids.ravel().tolist()
    with suppress(TypeError, UnicodeError):
        codes, texts = core.number_names(("\0".join(flat) + "\0").encode())
        if len(codes) == len(flat):
            return Coded(codes.reshape(ids.shape), as_labels(texts))
    first_seen: dict[Any, int] = {}
    try:
        places = np.fromiter(
            map(first_seen.setdefault, flat, range(len(flat))), np.int64, len(flat)
        )
    except TypeError as cause:
        raise InputError(f"node ids must be hashable: {cause}") from None
    for name, place in first_seen.items():
        if name is None or (name == name) is not True:
            row = np.unravel_index(place, ids.shape)[0]
            raise InputError(f"edges[{row}] has the missing id {name!r}; fill it or drop the row")
    names = list(first_seen)
    with suppress(TypeError):
        names = sorted(names)
    numbers = np.empty(len(flat), np.int64)
    numbers[[first_seen[name] for name in names]] = np.arange(len(names))
    return Coded(numbers[places].reshape(ids.shape), as_labels(names))


def whole_ids(coded: Coded) -> Coded:
    """Text ids as whole numbers, if all of them are written like 7 or 7.0."""
    names = coded.values.tolist() if coded.values.dtype == object else []
    if not names or not all(isinstance(name, str) and _WHOLE.fullmatch(name) for name in names):
        return coded
    try:
        values = np.array(list(map(int, names)), np.int64)
    except (ValueError, OverflowError):
        if any(map(str.isdigit, names)) and any(map(_THOUSANDS.fullmatch, names)):
            return coded
        rounded = np.array(list(map(float, names)))
        if not ((abs(rounded) < 2**53) & (rounded == np.floor(rounded))).all():
            return coded
        values = rounded.astype(np.int64)
    numbers, ids = number_ids(values)
    return Coded(numbers[coded.codes], ids)


def find_ids(labels: Labels, ids: NDArray[Any]) -> Ints:
    """The position in ``labels`` of each of ``ids``, or -1."""
    if labels.dtype.kind == ids.dtype.kind == "i":
        codes, distinct = number_ids(np.concatenate([labels, ids]))
        positions = np.full(len(distinct), -1, np.int64)
        positions[codes[: len(labels)]] = np.arange(len(labels))
        return positions[codes[len(labels) :]]
    position = dict(zip(labels.tolist(), range(len(labels))))
    return np.fromiter(map(position.get, ids.tolist(), repeat(-1)), np.int64, len(ids))
