"""RDKit's work on every core. RDKit holds the GIL, so this takes processes."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import closing
from typing import Callable, TypeVar

from graphgauge._base.errors import import_extra
from graphgauge._base.progress import advance, stage
from graphgauge._base.threads import get_num_threads

Item = TypeVar("Item")
Found = TypeVar("Found")

#: Work of up to about a second is done here, since starting the processes takes as long.
_BRIEF = 1.0
_CHUNK = 0.2


def each(
    label: str, function: Callable[[Item], Found], items: Sequence[Item], seconds: float
) -> list[Found]:
    """``function`` of each item, in order. One call takes roughly so many ``seconds``."""
    step = max(1, int(_CHUNK / seconds))
    chunks = [items[first : first + step] for first in range(0, len(items), step)]
    jobs = 1 if len(items) * seconds <= _BRIEF else get_num_threads()
    # Unlike multiprocessing, joblib neither forks nor runs the user's script again.
    joblib = import_extra("joblib", "molecules")
    parallel = joblib.Parallel(jobs, return_as="generator", batch_size=1)
    found: list[Found] = []
    with stage(label, len(items)), warnings.catch_warnings():
        # After Ctrl-C, joblib would warn of the results that go unused.
        warnings.filterwarnings("ignore", module="joblib")
        with closing(parallel(joblib.delayed(_quietly)(function, c) for c in chunks)) as results:
            for part in results:
                found += part
                advance(len(part))
    return found


def _quietly(function: Callable[[Item], Found], items: Sequence[Item]) -> list[Found]:
    with import_extra("rdkit.rdBase", "molecules").BlockLogs():
        return list(map(function, items))
