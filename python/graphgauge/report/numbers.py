"""Figures as text, with no more digits than they deserve."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral

_MOST_DECIMALS = 10


@dataclass(frozen=True)
class Number:
    """A figure with its spread, in bold if it is the best of its column."""

    value: float
    spread: float | None = None
    best: bool = False
    #: Whether it lies from 0 to 1, so that it can be given as a percentage.
    is_share: bool = False
    #: A fixed number of decimals, in place of those that the spread supports.
    decimals: int | None = None
    #: The significant digits, if neither of those decides.
    digits: int = 4

    def texts(self) -> tuple[str, str | None]:
        """The value and the spread, to the same decimals.

        >>> Number(0.00019431, 0.00029).texts(), Number(0.91234, 0.0142).texts()
        (('0.0002', '0.0003'), ('0.912', '0.014'))
        """
        decimals = decimals_for(self.spread) if self.decimals is None else self.decimals
        if decimals is None:
            spread = None if self.spread is None else format_number(self.spread, digits=1)
            return format_number(self.value, self.digits), spread
        spread = None if self.spread is None else _fixed(self.spread, decimals)
        return _fixed(self.value, decimals), spread


def decimals_for(spread: float | None) -> int | None:
    """The decimals that show one digit of a spread, or two if the first is a 1."""
    if not spread or not math.isfinite(spread):
        return None
    decimals = -math.floor(math.log10(spread / 1.95))
    return decimals if decimals <= _MOST_DECIMALS else None


def _fixed(value: float, decimals: int) -> str:
    # Adding 0 turns -0 into 0.
    return f"{round(float(value), decimals) + 0:,.{max(decimals, 0)}f}"


def format_number(value: float, digits: int = 4) -> str:
    """``value`` to so many significant digits; counts are given in full."""
    if isinstance(value, Integral):
        return f"{value:,}"
    if value == 0 or not math.isfinite(value):
        return f"{value + 0:g}"
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
