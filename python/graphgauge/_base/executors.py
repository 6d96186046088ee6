"""Running tasks here, or on a Dask cluster or any ``concurrent.futures`` executor."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Callable, Protocol, TypeVar

from graphgauge._base.errors import InputError

T = TypeVar("T")

#: Tasks submitted ahead of the one awaited. It bounds the results and the input held at once.
_AHEAD = 256


class Executor(Protocol):
    """A Dask client, or any ``concurrent.futures`` executor."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any: ...


def check_executor(executor: Executor | None) -> Executor | None:
    """``executor``, if it is ``None`` or can run tasks."""
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a dask.distributed.Client, not {executor!r}")
    return executor


def run_in_order(
    executor: Executor | None, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]
) -> Iterator[T]:
    """The result of each task, in the order given, so that sums do not depend on the workers."""
    if executor is None:
        yield from (function(*task) for task in tasks)
        return
    pending: deque[Any] = deque()
    try:
        for number, task in enumerate(tasks):
            pending.append(_submit(executor, function, *task, priority=-number))
            while pending and (len(pending) > _AHEAD or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def shared(executor: Executor | None, value: Any) -> Any:
    """A stand-in for ``value`` that many tasks can take, so that it is sent only once."""
    # Dask can repeat a task whose worker died, but not recover data that was scattered.
    return _submit(executor, _itself, value) if executor and _is_dask(executor) else value


def _itself(value: T) -> T:
    return value


def _is_dask(executor: Executor | None) -> bool:
    return hasattr(executor, "scheduler_info")


def _submit(
    executor: Executor, function: Callable[..., Any], *arguments: Any, priority: int = 0
) -> Any:
    if not _is_dask(executor):
        return executor.submit(function, *arguments)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return executor.submit(function, *arguments, pure=False, priority=priority)
