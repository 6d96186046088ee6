"""MMD² from a fraction of the pairs, for sets on which the exact sum takes too long."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, positive
from graphgauge._base.records import Record
from graphgauge._base.types import Side, Term
from graphgauge._core import mmd as core
from graphgauge.mmd.problem import Problem

_DEFAULT_BLOCK = 512
_SMALLEST_BLOCK = 16
_PILOT_BLOCK = 64


@dataclass(frozen=True)
class Approximate(Record):
    """How far to go: to a target ``error``, or through a budget of ``pairs`` for each descriptor.

    Args:
        error: The standard deviation around the exact value.
        pairs: With ``error``, a cap. With neither, as with ``approximate=True``, each graph meets
            about 512 others of each set.

    >>> import graphgauge as gg, numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 5000, 3))
    >>> rough = gg.mmd_estimate(x, y, gg.kernels.Gaussian(), approximate=gg.Approximate(error=1e-3))
    >>> rough.approximation_error <= 1e-3
    True
    """

    error: float | None = None
    pairs: float | None = None

    def __post_init__(self) -> None:
        for name in ("error", "pairs"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, positive(name, getattr(self, name)))


def as_approximate(value: Approximate | bool | None) -> Approximate | None:
    """The settings that an ``approximate=`` argument stands for."""
    if isinstance(value, Approximate) or value is None:
        return value
    if isinstance(value, bool):
        return Approximate() if value else None
    raise InputError(f"approximate must be True or a graphgauge.Approximate, not {value!r}")


def block_terms(
    problem: Problem, settings: Approximate, seed: int
) -> tuple[Side, Side, Term] | None:
    """Both sides and the term across from blocks, or ``None`` if exact sums are no more work."""
    if not problem.kernel.in_core:
        raise InputError("the approximate estimator needs a built-in kernel")
    if problem.by_column:
        return None
    x, y = problem.x, problem.y
    # With blocks of b, the three terms have about this many times b pairs.
    per_block = (len(x) + len(y)) / 2 + max(len(x), len(y))
    exact_pairs = (len(x.groups[1]) + len(y.groups[1])) ** 2 / 2
    cap = math.inf if settings.pairs is None else settings.pairs // per_block
    if cap < _SMALLEST_BLOCK and settings.pairs is not None and settings.pairs < exact_pairs:
        least = math.ceil(min(_SMALLEST_BLOCK * per_block, exact_pairs))
        raise InputError(f"these sets need a budget of at least {least:,} pairs")
    if settings.error is not None:
        block = min(_PILOT_BLOCK, cap)
    else:
        block = _DEFAULT_BLOCK if settings.pairs is None else cap
    a, b = ((r.arrays, np.repeat(r.groups[0], r.groups[1].astype(np.int64))) for r in (x, y))
    while max(block, _SMALLEST_BLOCK) * per_block < exact_pairs:
        with progress.stage("comparing blocks", int(block * per_block)):
            xx, yy, across = core.block_terms(a, b, problem.spec, int(block), seed)
        sides = (xx, np.ones(len(x))), (yy, np.ones(len(y)))
        error = core.approximation_error(*sides, across)
        if settings.error is None or error <= settings.error or block >= cap:
            return (*sides, across)
        # The squared error falls in proportion to the block; a margin saves another round.
        wanted = 1.2 * block * min(error / settings.error, 1e9) ** 2
        block = min(cap, wanted if math.isfinite(wanted) else 4 * block)
    return None
