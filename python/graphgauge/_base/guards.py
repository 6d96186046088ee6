"""What keeps NumPy's steps in a public call from outlasting Ctrl-C or outgrowing the memory."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from functools import partial, wraps
from itertools import islice
from typing import Any, Callable, TypeVar, cast

import numpy as np

from graphgauge._base.interrupts import LARGE, interruptible
from graphgauge._core.runtime import CheckedArrays

F = TypeVar("F", bound=Callable[..., Any])

#: NumPy sorts fewer bytes than this in a fraction of a second.
_LARGE_ARRAYS = 16 * LARGE
#: The size of what may be tied to the caller's thread: a model, a cursor, a tensor on a GPU.
_STAYS = -math.inf
_COMPRESSED = ".gz", ".bz2", ".xz", ".zip", ".npz", ".mat", ".parquet"


def checked(function: F) -> F:
    """Let NumPy refuse an array for which there is no room. Linux would grant it, and then kill."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        with CheckedArrays():
            return function(*arguments, **options)

    return cast(F, call)


def guarded(function: F) -> F:
    """`checked`, and `interruptible` if the arguments are large and plain data."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        with CheckedArrays():
            if sum(map(_bytes_of, (*arguments, *options.values()))) < _LARGE_ARRAYS:
                return function(*arguments, **options)
            return interruptible(partial(function, *arguments, **options))

    return cast(F, call)


def _bytes_of(value: Any, depth: int = 0) -> float:
    """Roughly, from the first items of a container."""
    kind = type(value)
    if value is None or isinstance(value, (int, float, np.generic, type)) or depth > 3:
        return 0
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, (str, os.PathLike)):
        return 0 if depth else _bytes_at(os.fsdecode(value).partition("::")[0])
    if isinstance(value, (list, tuple, dict)):
        first = islice(value.values() if isinstance(value, dict) else value, 4)
        return 8 * len(value) + sum(_bytes_of(item, depth + 1) for item in first)
    if kind.__module__.startswith("graphgauge."):
        return _bytes_held(getattr(value, "__dict__", {}).values())
    if hasattr(kind, "nnz"):
        return 16 * int(value.nnz)
    if hasattr(kind, "columns") and hasattr(kind, "__len__"):
        return 16 * len(value)
    is_tensor = hasattr(kind, "numel") and hasattr(kind, "is_cpu")
    return 8 * value.numel() if is_tensor and value.is_cpu else _STAYS


def _bytes_at(path: str) -> int:
    """The size of a folder, or of a compressed file, says nothing."""
    path = os.path.expanduser(path)
    if not os.path.exists(path):
        return 0
    is_opaque = os.path.isdir(path) or path.lower().endswith(_COMPRESSED)
    return _LARGE_ARRAYS if is_opaque else 4 * os.path.getsize(path)


def _bytes_held(fields: Iterable[object]) -> int:
    """Those of the arrays among the fields of one of our objects."""
    total = 0
    for field in fields:
        if type(field) is np.ndarray:
            total += field.nbytes
        elif isinstance(field, tuple):
            total += _bytes_held(field)
    return total
