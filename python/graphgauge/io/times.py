"""Times, which are numbers or dates, and the spans between them."""

from __future__ import annotations

import datetime
import re
import warnings
from itertools import filterfalse
from numbers import Integral, Real
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge._core import links as core
from graphgauge.io.ids import Coded, number_ids
from graphgauge.io.names import as_float, is_number

#: int64, float64 or datetime64 values.
Times = NDArray[Any]
Time = Union[float, str, datetime.date, np.datetime64]
Duration = Union[float, str, datetime.timedelta, np.timedelta64]

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}


def as_times(times: NDArray[Any], count: int, name: str = "times") -> Times:
    """``count`` finite numbers or dates, from those or from their text."""
    if times.shape != (count,):
        raise InputError(
            f"{name} must have one time for each of the {count:,} rows, not the shape {times.shape}"
        )
    if times.dtype.kind in "OU":
        times = _of_objects(times, name)
    kind = times.dtype.kind
    if kind not in "iufM" or (kind == "u" and times.max(initial=0) >= 2**63):
        raise InputError(
            f"{name} must be numbers, or dates such as 2024-01-31, not {times.dtype} values"
        )
    if kind in "iu":
        return times.astype(np.int64, copy=False)
    if not np.isfinite(times).all():
        row = np.argmin(np.isfinite(times))
        raise InputError(f"{name}[{row}] is missing or infinite; fill it or drop the row")
    if kind == "f":
        return times.astype(np.float64, copy=False)
    # Months and years differ in length, so they measure no span.
    return times.astype(np.promote_types(times.dtype, "datetime64[D]"), copy=False)


def _of_objects(times: NDArray[Any], name: str) -> Times:
    codes, texts = number_ids(np.array([str(time).strip() for time in times.tolist()], object))
    for place, text in enumerate(texts.tolist()):
        if text in ("", "None", "nan", "NaT", "<NA>"):
            row = np.argmax(codes == place)
            raise InputError(f"{name}[{row}] is missing; fill it or drop the row")
    if not all(map(is_number, texts)):
        return parse_dates(Coded(codes, texts))
    numbers = [int(text) if text.isdecimal() else as_float(text) for text in texts]
    parsed: Times = np.array(numbers)[codes]
    return parsed


def parse_dates(dates: Coded) -> Times:
    """ISO 8601 dates, in UTC if they have an offset."""
    texts = [str(date).replace("/", "-") for date in dates.values.tolist()]
    wrong = list(filterfalse(re.compile(r"\d{4}-\d\d").match, texts))
    if wrong:
        # Among numbers, it is the other text that made these pass for dates.
        named = dates.values[texts.index(min(wrong, key=is_number))]
        raise InputError(f"the time {str(named)!r} must be a number, or a date such as 2024-01-31")
    unit = "ns" if re.search(r"\.\d{7}", " ".join(texts)) else "us"
    with warnings.catch_warnings():
        # NumPy warns when it converts a time with an offset to UTC, which is what is wanted.
        warnings.simplefilter("ignore")
        try:
            return np.array(texts, f"datetime64[{unit}]")[dates.codes.ravel()]
        except ValueError as cause:
            raise InputError(f"a time is not a date such as 2024-01-31 12:00: {cause}") from None


def are_dates(times: Times) -> bool:
    return bool(times.dtype.kind == "M")


def time_order(times: Times) -> Ints:
    """The positions that sort ``times``, with equal ones left in their order."""
    return core.time_order(times.view(np.int64), times.dtype.kind == "f")


def is_later(times: Times) -> Bools:
    """Whether each of the sorted ``times`` differs from the one before it."""
    later = np.ones(len(times), bool)
    np.not_equal(times[1:], times[:-1], out=later[1:])
    return later


def elapsed(times: Times, start: Any) -> Floats:
    """How long after ``start`` the times are; for dates, in seconds."""
    spans = times - start
    since: Floats = spans / np.timedelta64(1, "s") if are_dates(times) else spans.astype(float)
    return since


def as_span(span: Duration, times: Times, name: str) -> float:
    """A span above 0, in the units of `elapsed`."""
    length = 0.0
    if not are_dates(times):
        wanted = "a number above 0, since the times are numbers"
        if isinstance(span, str) and is_number(span):
            length = as_float(span)
        elif isinstance(span, Real) and not isinstance(span, (bool, np.timedelta64)):
            length = float(span)
    else:
        wanted = f"a timedelta, or text such as '7d' in {', '.join(_SECONDS)}, for dates"
        if isinstance(span, np.timedelta64):
            length = float(span.astype("timedelta64[us]") / np.timedelta64(1, "s"))
        elif isinstance(span, datetime.timedelta):
            length = span.total_seconds()
        elif match := re.fullmatch(rf"(\d+\.?\d*) ?({'|'.join(_SECONDS)})", str(span).lower()):
            length = float(match[1]) * _SECONDS[match[2]]
    if not 0 < length < np.inf:
        raise InputError(f"{name} must be {wanted}, not {span!r}")
    return length


def plain_time(time: Any) -> float | str:
    """A time as JSON holds it and as messages show it."""
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto"))
    return int(time) if isinstance(time, Integral) else float(time)
