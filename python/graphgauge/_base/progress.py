"""Progress of long calls. Nothing is shown unless a display is installed, as the command does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Callable, Optional

Advance = Callable[[int], None]
#: Opens a bar from a label and a total, and gives the function that moves it.
Display = Callable[[str, Optional[int]], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)
_advance: ContextVar[Advance | None] = ContextVar("advance", default=None)


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[None]:
    """Mark a stage of ``total`` units, which the core counts off through ``Job::advance``."""
    open_bar = display.get()
    if open_bar is None:
        yield
        return
    with open_bar(label, total) as move:
        token = _advance.set(move)
        try:
            yield
        finally:
            _advance.reset(token)


def advance(units: int) -> None:
    """Count finished units toward the innermost stage."""
    move = _advance.get()
    if move is not None:
        move(units)
