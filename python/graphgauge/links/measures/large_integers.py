"""Integer scores past 2⁵³, where one float stands for several whole numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.interrupts import interruptible
from graphgauge._base.types import Floats
from graphgauge.links.arrays import FloatScores, Scores

_LOWEST = np.iinfo(np.int64).min


class Levels(NamedTuple):
    """The distinct scores, rising, and the distinct floats that stand for them."""

    exact: NDArray[np.complex128]
    floats: Floats

    def to_float(self, threshold: float) -> float:
        """The float that has the same scores above it."""
        nearest = float(threshold)
        rest = int(threshold) - int(nearest) if isinstance(threshold, (int, np.integer)) else 0
        below = np.searchsorted(self.exact, complex(nearest, rest), "right")
        return float(self.floats[below - 1]) if below else -np.inf

    def to_score(self, value: float) -> float:
        """The score that one of `floats` stands for."""
        score = complex(self.exact[np.searchsorted(self.floats, value)])
        return int(score.real) + int(score.imag) if score.real.is_integer() else score.real


def as_floats(arrays: Sequence[Scores]) -> tuple[Sequence[FloatScores], Levels | None]:
    """Floats with the order and the ties of the scores. If they are other numbers, their `Levels`.

    Each is the float nearest to its score, or the next free one above that.
    """
    if all(array.dtype.kind == "f" for array in arrays):
        return cast(Sequence[FloatScores], arrays), None
    exact = np.concatenate([_exactly(array.ravel()) for array in arrays])
    if not exact.imag.any() or np.isnan(exact.real).any():
        return [array.astype(float) for array in arrays], None
    distinct, codes = interruptible(lambda: np.unique(exact, return_inverse=True), exact.nbytes)
    steps = np.arange(len(distinct))
    places = _mirrored(distinct.real.copy().view(np.int64))
    floats = _mirrored(np.maximum.accumulate(places - steps) + steps).view(float)
    parts = np.split(floats[codes], np.cumsum([array.size for array in arrays[:-1]], dtype=int))
    return [part.reshape(a.shape) for part, a in zip(parts, arrays)], Levels(distinct, floats)


def _exactly(scores: Scores) -> NDArray[np.complex128]:
    """The nearest float and what it leaves out, as a complex number, which sorts by both."""
    exact = scores.astype(complex)
    if scores.dtype.kind != "f":
        low = scores % 2048
        exact.imag = ((scores - low).astype(float) - exact.real) + low
    return exact


def _mirrored(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """From the bits of floats to their places in the order of all floats, and back."""
    return np.where(bits < 0, _LOWEST - bits, bits)
