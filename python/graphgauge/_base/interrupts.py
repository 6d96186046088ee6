"""Ctrl-C and the end of the memory, during calls into a library that looks for neither."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import partial
from threading import Thread, current_thread
from typing import Callable, Generic, TypeVar
from weakref import WeakSet

from graphgauge._core.runtime import MemoryWatch

T = TypeVar("T")

#: Any library gets through fewer bytes than this in a fraction of a second.
LARGE = 1 << 20
_POLL_SECONDS = 0.05
#: Most steps end this soon, and their call can then tidy up before the caller goes on.
_GRACE_SECONDS = 0.2
_abandoned: WeakSet[Thread] = WeakSet()


class Background(Thread, Generic[T]):
    """A call on a thread of its own, for which the exit does not wait."""

    def __init__(self, function: Callable[[], T]) -> None:
        super().__init__(daemon=True)
        self._function, self._future = function, Future[T]()

    def start(self) -> None:
        try:
            super().start()
        except RuntimeError:  # there is no room for its stack
            self.run()

    def run(self) -> None:
        if self._future.set_running_or_notify_cancel():
            try:
                self._future.set_result(self._function())
            except BaseException as cause:
                if not self._future.done():
                    self._future.set_exception(cause)

    def result(self) -> T:
        """Start the call if need be, and wait, once. Ctrl-C ends it with the step that it is in."""
        watch = MemoryWatch()
        try:
            if self.ident is None and not self._future.done():
                self.start()
            # With no time limit, the wait would miss a signal that another thread received.
            while not wait([self._future], _POLL_SECONDS).done:
                if watch.is_running_out():
                    self._raise_in_call(MemoryError)
        except BaseException:
            if not self._future.cancel() and self._raise_in_call(KeyboardInterrupt):
                _abandoned.add(self)
                wait([self._future], _GRACE_SECONDS)
            raise
        try:
            return self._future.result()
        finally:
            # An error's traceback holds this thread. The cycle would keep the call's data until
            # the collector runs, and Python drops a Ctrl-C that arrives while it frees a thread.
            self._future = Future()

    def _raise_in_call(self, error: type[BaseException]) -> bool:
        """Whether the call was still running."""
        if self.ident is None or not self._future.running():
            return False
        thread, exception = ctypes.c_ulong(self.ident), ctypes.py_object(error)
        return bool(ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, exception))


def interruptible(function: Callable[[], T], size: int | None = None) -> T:
    """Make a call on another thread, while this one watches for Ctrl-C and the end of the memory.

    The call's long steps must release the GIL. One whose ``size`` in bytes is small is made here.
    """
    if (size is not None and size < LARGE) or isinstance(current_thread(), Background):
        return function()
    return Background(partial(copy_context().run, function)).result()


def is_step_running() -> bool:
    """Whether a call that was stopped has yet to finish its step."""
    return any(thread.is_alive() for thread in _abandoned)


def _await_abandoned() -> None:
    """OpenBLAS hangs if it is shut down while in use, as it is by a fork and by an orderly exit."""
    for thread in list(_abandoned):
        thread.join()


@atexit.register
def _before_exit() -> None:
    # A script that does not catch Ctrl-C dies of the signal, and shuts nothing down.
    is_killed = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    if not is_killed or hasattr(sys, "ps1") or os.name != "posix":
        _await_abandoned()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_await_abandoned)
