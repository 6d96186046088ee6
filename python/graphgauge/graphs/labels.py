"""Discrete labels as numbers that mean the same in every set and process."""

from __future__ import annotations

import enum
import json
import math
import reprlib
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints


class Codes(dict[Any, int]):
    """Maps labels to numbers: a non-negative integer to itself, anything else to a stable hash."""

    def __init__(self) -> None:
        self.names: dict[int, Any] = {}

    def __missing__(self, label: Any) -> int:
        code = self[label] = self.encode(label, "a node or edge")
        return code

    def encode(self, label: Any, owner: str) -> int:
        import hashlib

        name = plain(label, owner)
        if isinstance(name, int) and 0 <= name < 2**63:
            return name
        digest = hashlib.blake2b(json.dumps(name).encode(), digest_size=8).digest()
        # The upper half of the range, away from the integers that people use as labels.
        code = 1 << 62 | int.from_bytes(digest, "little") >> 2
        self.names[code] = name
        return code

    def column(self, labels: NDArray[Any], count: int, owner: str) -> Ints:
        """The numbers of ``count`` labels: values, one-hot rows, or rows of whole numbers."""
        if labels.ndim not in (1, 2) or len(labels) != count:
            raise InputError(
                f"{owner} has the shape {labels.shape}, but {count:,} labels are needed"
            )
        if not count:
            return np.zeros(0, np.int64)
        if labels.ndim == 2 and labels.shape[1] == 1:
            labels = labels[:, 0]
        whole = as_whole_numbers(labels)
        if labels.ndim == 2:
            if whole is None:
                raise InputError(f"{owner} holds continuous features, but labels must be discrete")
            if is_one_hot(whole):
                return np.asarray(whole.argmax(axis=1), np.int64)
            values = map(tuple, whole.tolist())
        elif whole is not None and whole.min() >= 0:
            return whole
        else:
            values = labels.tolist()
        try:
            return np.fromiter(map(self.__getitem__, values), np.int64, count)
        except (TypeError, InputError):
            return np.array([self.encode(value, owner) for value in labels.tolist()], np.int64)


def plain(label: Any, owner: str) -> Any:
    """``label`` as a string, a number or a tuple of these, so that equal labels look the same."""
    if hasattr(label, "tolist"):
        label = label.tolist()
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, Integral):
        return int(label)
    if isinstance(label, Real) and math.isfinite(label):
        return int(float(label)) if float(label).is_integer() else float(label)
    if isinstance(label, (tuple, list)):
        return tuple(plain(item, owner) for item in label)
    if isinstance(label, enum.Enum):
        return label.name
    raise InputError(
        f"{owner} has the label {reprlib.repr(label)}; "
        "use strings, finite numbers or tuples of these"
    )


def looks_discrete(value: object) -> bool:
    """Whether an attribute with this value is more likely a label than a measurement."""
    if isinstance(value, Real):
        return isinstance(value, Integral) or float(value).is_integer()
    return isinstance(value, (str, enum.Enum))


def as_whole_numbers(array: NDArray[Any]) -> Ints | None:
    """``array`` as contiguous int64, if that changes no value."""
    if array.dtype.kind not in "biuf":
        return None
    with np.errstate(invalid="ignore"):
        whole = np.require(array, np.int64, ["C", "A"])
    return whole if np.can_cast(array.dtype, np.int64) or (whole == array).all() else None


def is_one_hot(rows: Ints) -> bool:
    return bool(rows.size and rows.min() >= 0 and (rows.sum(axis=-1) == 1).all())
