"""How many threads the core uses. The count never changes a result."""

from __future__ import annotations

import os

from graphgauge._base.errors import check_int
from graphgauge._core import runtime

_VARIABLE = "GRAPHGAUGE_NUM_THREADS"
_MOST = 1024


def set_num_threads(threads: int | None) -> None:
    """Set the number of threads. It never changes a result.

    Args:
        threads: From 1 to 1,024. ``None`` means ``GRAPHGAUGE_NUM_THREADS``, or else every core.

    >>> import graphgauge as gg
    >>> gg.set_num_threads(1)
    >>> gg.get_num_threads()
    1
    >>> gg.set_num_threads(None)
    """
    if threads is not None:
        runtime.set_threads(check_int("threads", threads, 1, _MOST))
        return
    text = os.environ.get(_VARIABLE, "").strip() or "0"
    runtime.set_threads(check_int(_VARIABLE, int(text) if text.isdecimal() else text, 0, _MOST))


def get_num_threads() -> int:
    """The number of threads that the next call will use.

    >>> import graphgauge as gg
    >>> gg.get_num_threads() >= 1
    True
    """
    return runtime.threads()


set_num_threads(None)
