"""Exact terms of MMD². Large ones are cut into fixed blocks, which any worker can sum."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from graphgauge._base import progress
from graphgauge._base.executors import run_in_order, shared
from graphgauge._base.types import Floats, Margins, Side, Term, WholeTerms
from graphgauge._core import mmd as core
from graphgauge.kernels import Kernel
from graphgauge.mmd.problem import Problem, pair_arrays
from graphgauge.rows import Rows

#: Distinct rows on each side of a block. Workers play no part in it, nor so in the result.
BLOCK_ROWS = 16_384
CUSTOM_BLOCK_ROWS = 2_048
#: A run that is expected to last more seconds than this says so.
LONG_RUN = 30.0

Block = tuple[Rows, Floats]


class Wanted(NamedTuple):
    """The term across ``x`` and ``y``, or within ``x``."""

    x: Rows
    y: Rows | None
    kernel: Kernel
    width: int

    @property
    def distinct(self) -> list[int]:
        return [len(rows.merged[1]) for rows in (self.x, self.y) if rows is not None]

    @property
    def pairs(self) -> int:
        """The pairs of rows that will be measured."""
        sizes = self.distinct
        return sizes[0] * sizes[-1] // (2 if self.y is None else 1)

    @property
    def is_one_call(self) -> bool:
        return max(self.distinct) <= BLOCK_ROWS and self.kernel.in_core


def column_terms(problems: Sequence[Problem]) -> list[tuple[Side, Side, Term]]:
    """All terms of kernels that are sums over columns. That is less work than sending the rows."""
    if not problems:
        return []
    wanted = [((p.x.arrays, *p.x.groups), (p.y.arrays, *p.y.groups), p.spec) for p in problems]
    with progress.stage("comparing"):
        found = core.column_terms(wanted)
    return [
        ((xx, problem.x.groups[1]), (yy, problem.y.groups[1]), xy)
        for problem, (xx, yy, xy) in zip(problems, found)
    ]


def exact_terms(wanted: Sequence[Wanted], executor: Any) -> dict[Wanted, Term]:
    """Each term over all of its pairs. A distance is measured once for all kernels that use it."""
    sharing: dict[object, list[Wanted]] = {}
    for term in wanted:
        if term.is_one_call:
            distance = term.kernel.shared_distance or term.kernel
            sharing.setdefault((term.x, term.y, term.width, distance), []).append(term)
    groups = list(sharing.values())
    large = [term for term in wanted if not term.is_one_call]
    large_pairs = sum(term.pairs for term in large)
    terms: dict[Wanted, Term] = {}
    with progress.stage("comparing", large_pairs + sum(group[0].pairs for group in groups)):
        whole = [_arguments(group) for group in groups]
        # Here they share one call; on a cluster each is a task.
        calls = [(whole,)] if executor is None and whole else [([each],) for each in whole]
        computed = chain.from_iterable(run_in_order(executor, _whole_terms, calls))
        for group, found in zip(groups, computed):
            terms.update(zip(group, found))
        forecast = _Forecast(large_pairs)
        for term in large:
            terms[term] = _by_blocks(term, executor, forecast)
    return terms


def _arguments(group: Sequence[Wanted]) -> WholeTerms:
    x, y, _, width = group[0]
    return x.merged, None if y is None else y.merged, [term.kernel.spec(width) for term in group]


def _whole_terms(wanted: list[WholeTerms]) -> list[list[Term]]:
    return core.whole_terms(wanted)


class _Forecast:
    """Says once, early on, how long a long run will take."""

    def __init__(self, pairs: int) -> None:
        self._pairs, self._done, self._said = pairs, 0, False
        self._start: float | None = None

    def advance(self, pairs: int) -> None:
        if self._start is None:
            # The first block also pays for sending the rows to the workers.
            self._start = time.monotonic()
            return
        self._done += pairs
        elapsed = time.monotonic() - self._start
        seconds = elapsed * self._pairs / max(self._done, 1)
        if not self._said and elapsed > LONG_RUN / 10 and seconds > LONG_RUN:
            self._said = True
            logging.getLogger("graphgauge").warning(
                "The exact MMD of %.2g pairs will take about %s. For a quick estimate with a "
                "standard error, ask for approximate=True (--approximate in the command).",
                self._pairs,
                f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes",
            )


def _by_blocks(term: Wanted, executor: Any, forecast: _Forecast) -> Term:
    step = BLOCK_ROWS if term.kernel.in_core else CUSTOM_BLOCK_ROWS

    def blocks(rows: Rows) -> list[Any]:
        distinct, weights = Rows(rows.merged[0]), rows.merged[1]
        spans = (slice(first, first + step) for first in range(0, len(weights), step))
        return [shared(executor, (distinct[span], weights[span])) for span in spans]

    within = term.y is None
    down = blocks(term.x)
    along = down if term.y is None else blocks(term.y)
    places = [(i, j) for i in range(len(down)) for j in range(i * within, len(along))]
    tasks = (
        (down[i], None if within and i == j else along[j], term.kernel, term.width)
        for i, j in places
    )
    weights = term.x.merged[1], (term.x if term.y is None else term.y).merged[1]
    rows, columns, squares = np.zeros_like(weights[0]), np.zeros_like(weights[1]), 0.0
    diagonals = []
    for (i, j), (part, diagonal) in zip(places, run_in_order(executor, _sum_block, tasks)):
        rows[i * step : (i + 1) * step] += part.rows
        columns[j * step : (j + 1) * step] += part.columns
        squares += part.squares
        diagonals.append(diagonal)
        pairs = len(part.rows) * len(part.columns) // (2 if len(diagonal) else 1)
        forecast.advance(pairs)
        if executor is not None:
            progress.advance(pairs)
    margins = Margins(rows, columns, squares)
    if within:
        return core.term_within(margins, np.concatenate(diagonals), weights[0])
    return core.term_across(margins, weights)


def _sum_block(
    down: Block, along: Block | None, kernel: Kernel, width: int
) -> tuple[Margins, Floats]:
    """The margins of one block and, within a set of rows, each row's value with itself."""
    rows, weights = down
    pairs = pair_arrays(rows, None if along is None else along[0], kernel, width)
    margins = core.margins(pairs, kernel.spec(width), (weights, (along or down)[1]))
    if along is not None:
        return margins, np.empty(0)
    if isinstance(pairs[0], np.ndarray):
        return margins, pairs[0].diagonal().copy()
    return margins, core.matched_values(rows.arrays, rows.arrays, kernel.spec(width))
