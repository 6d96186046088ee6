"""Progress bars on standard error, when that is a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from graphgauge._base import progress


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show each stage of the work inside as a bar with its expected time."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress as rich
    from rich.console import Console

    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    @contextmanager
    def open_bar(label: str, total: int | None) -> Iterator[progress.Advance]:
        task = bars.add_task(label, total=total)
        bars.start()
        try:
            yield lambda units: bars.advance(task, units)
        finally:
            bars.remove_task(task)
            # Results are printed between stages, when no bar may be drawing.
            if not bars.tasks:
                bars.stop()

    token = progress.display.set(open_bar)
    try:
        yield
    finally:
        progress.display.reset(token)
