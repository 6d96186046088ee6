"""The bin counts and widths that ``select`` searches and ``compare`` maps."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from graphgauge._base.errors import InputError, check_int, positive, several
from graphgauge._core import mmd as core
from graphgauge.descriptors import Descriptor
from graphgauge.kernels import Gaussian, Kernel
from graphgauge.rows import Rows

BINS = (10, 20, 50, 100, 200)
#: Widths go 1, 2, 5, 10 and on, from this far below the typical distances to this far above.
_REACH = 30


def rebinned(descriptor: Descriptor, bins: Iterable[int]) -> list[Descriptor]:
    """The descriptor at each bin count, or alone if it has no bins."""
    counts = sorted({check_int("bins", count, 1) for count in bins})
    if not counts and descriptor.num_bins is not None:
        raise InputError("bins is empty; give at least one bin count")
    return list(dict.fromkeys(map(descriptor.with_bins, counts))) or [descriptor]


def widths(kernel: Kernel, sets: Sequence[Rows]) -> list[float]:
    """Round values of σ that span the distances within each of ``sets``."""
    scaling = getattr(kernel, "distance_scaling", 1.0)
    measuring = kernel if kernel.in_core else Gaussian()
    found = [core.typical_distance(r.merged, measuring.spec(r.width)) / scaling for r in sets]
    typical = [distance for distance in found if distance > 0] or [1.0]
    low, high = min(typical) / _REACH, max(typical) * _REACH
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (float(f"{step}e{decade}") for decade in decades for step in (1, 2, 5))
    return [sigma for sigma in steps if low <= sigma <= high]


def given_widths(sigmas: Any) -> list[float]:
    """The user's own grid, which is empty if the data is to decide."""
    return sorted({positive("a sigma", sigma) for sigma in several(sigmas)})
