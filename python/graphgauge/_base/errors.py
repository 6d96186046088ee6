"""The error for bad input, and the checks of arguments that many functions share."""

from __future__ import annotations

import importlib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the graph, file, line or argument, and what to do.

    >>> import graphgauge as gg
    >>> gg.set_num_threads(-1)
    Traceback (most recent call last):
    graphgauge.InputError: threads must be a whole number from 1 to 1,024, not -1
    """

    __module__ = "graphgauge"


def check_int(name: str, value: object, low: int = 0, high: int | None = None) -> int:
    """``value`` as an ``int``, if it is a whole number in the closed range."""
    limit = 2**63 - 1 if high is None else high
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= limit:
        return int(value)
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def share(name: str, value: object) -> float:
    """``value`` as a ``float``, if it lies in [0, 1]."""
    if isinstance(value, Real) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")


def positive(name: str, value: object) -> float:
    """``value`` as a ``float``, if it is finite and above 0."""
    if isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf:
        return float(value)
    raise InputError(f"{name} must be a finite number above 0, not {value!r}")


def finite(name: str, value: object) -> float:
    """``value`` as a ``float``, if it is finite."""
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    raise InputError(f"{name} must be a finite number, not {value!r}")


def choice(name: str, value: object, options: Collection[str]) -> str:
    """``value``, if it is one of ``options``."""
    if isinstance(value, str) and value in options:
        return value
    raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}")


def several(value: Any) -> list[Any]:
    """An argument that takes one value or any iterable of them, as a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def check_seed(seed: object) -> int:
    """``seed`` as an ``int`` that the core accepts."""
    return check_int("seed", seed, 0, 2**64 - 1)


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        raise InputError(
            f"this needs {missing.name}, which comes with graphgauge's '{extra}' extra: "
            f"run pip install '.[{extra}]' in a clone of graphgauge"
        ) from None
