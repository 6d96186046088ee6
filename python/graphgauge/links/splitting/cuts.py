"""Where a list in the order of time is cut into training, validation and test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Union

import numpy as np

from graphgauge._base.errors import InputError, check_int, several, share
from graphgauge.io.times import Time, Times, are_dates, as_times, plain_time

#: The last time of training and that of validation, or one time if there is no validation.
Cuts = Union[Time, Sequence[Time]]


def cut_by_size(times: Times, test: float, val: float) -> tuple[int, int]:
    """Where validation and test begin. Events at the time of a cut all go to the earlier part."""
    total, sizes = len(times), {"test": test, "val": val}
    shares = {}
    for name, size in sizes.items():
        if isinstance(size, Integral):
            shares[name] = check_int(name, size) / total
        else:
            shares[name] = share(f"{name}, unless it is a whole count (cuts= takes times),", size)
    if shares["test"] + shares["val"] >= 1:
        raise InputError(
            f"test={test} and val={val} leave none of the {total:,} events for training; hold out "
            "less, or give the times to cut at with cuts= (--cut)"
        )
    if isinstance(test, Integral) and (isinstance(val, Integral) or not val):
        lasts = [total - int(test) - int(val) - 1, total - int(test) - 1]
    else:
        levels = 1 - shares["val"] - shares["test"], 1 - shares["test"]
        lasts = [_last_within(times, level) for level in levels]
        if isinstance(test, Integral):
            lasts[1] = total - int(test) - 1
    first_val, first_test = map(int, np.searchsorted(times, times[sorted(lasts)], "right"))
    for name, count in (("test", total - first_test), ("val", first_test - first_val)):
        if sizes[name] and not count:
            raise InputError(f"{name}={sizes[name]} gets no events, {_possible(times, first_test)}")
    return first_val, first_test


def _last_within(times: Times, level: float) -> int:
    """The last position whose time is at most NumPy's quantile, with no pass over the times."""
    fraction, whole = math.modf((len(times) - 1) * level)
    around = times[int(whole) : int(whole) + 2].astype(np.float64)
    # A level a hair below a position is rounded up to the time there.
    is_rounded_up = fraction > 0.5 and np.quantile(around, fraction) >= around[-1]
    return int(whole) + int(is_rounded_up)


def _possible(times: Times, end: int) -> str:
    distinct = 1 + np.count_nonzero(times[1:] != times[:-1])
    if distinct == 1:
        return f"since all have the time {plain_time(times[0])}; a split by time needs two times"
    last = times[end - 1]
    tied = end - np.searchsorted(times, last)
    return (
        f"since equal times stay together: {tied:,} of the {len(times):,} events have the time "
        f"{plain_time(last)}, and there are {distinct:,} distinct times. Hold out more, pass "
        f"val=0, or choose cuts= (--cut) {_span(times)}"
    )


def cut_at(times: Times, cuts: Cuts) -> tuple[int, int]:
    """Where validation and test begin, if training and validation end at ``cuts``."""
    given = several(cuts)
    if len(given) not in (1, 2):
        raise InputError("cuts must be the last time of training, and perhaps that of validation")
    ends = []
    for cut in given:
        (time,) = as_times(np.array([cut]), 1, "cuts")
        if isinstance(time, np.datetime64) != are_dates(times):
            kind = "dates" if are_dates(times) else "numbers"
            raise InputError(f"the times are {kind}, so cuts must be {kind} {_span(times)}")
        ends.append(int(np.searchsorted(times, time, "right")))
    counts = {"training": ends[0], "test": len(times) - ends[-1]}
    if len(ends) == 2:
        counts["validation"] = ends[1] - ends[0]
    for part, count in counts.items():
        if count <= 0:
            raise InputError(
                f"cutting at {' and '.join(map(str, given))} leaves nothing for {part}; choose "
                f"rising cuts {_span(times)}, with something between them"
            )
    return ends[0], ends[-1]


def _span(times: Times) -> str:
    return f"from {plain_time(times[0])} to below {plain_time(times[-1])}"
