"""Ctrl-C during calls that spend seconds at a time in a library that looks for no signal."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Thread
from typing import Callable, TypeVar
from weakref import WeakSet

T = TypeVar("T")

#: Any library gets through fewer bytes than this in a fraction of a second.
LARGE = 1 << 20
_POLL_SECONDS = 0.05
_abandoned: WeakSet[Thread] = WeakSet()


def interruptible(function: Callable[[], T], size: int | None = None) -> T:
    """Make a call on another thread, which after Ctrl-C ends with the step that it is in.

    That step must release the GIL. A call whose ``size`` in bytes is small is made here.
    """
    if size is not None and size < LARGE:
        return function()
    context, future = copy_context(), Future[T]()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(context.run(function))
            except BaseException as cause:
                if not future.done():
                    future.set_exception(cause)

    thread = Thread(target=call, daemon=True)
    try:
        try:
            thread.start()
        except RuntimeError:  # there is no room for its stack
            call()
        # With no time limit, the wait would miss a signal that another thread received.
        while not wait([future], _POLL_SECONDS).done:
            pass
    except BaseException:
        if not future.cancel() and not future.done() and thread.ident is not None:
            _abandoned.add(thread)
            stop = ctypes.py_object(KeyboardInterrupt)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), stop)
        raise
    return future.result()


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
