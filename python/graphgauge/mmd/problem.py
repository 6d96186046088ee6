"""Two sets of rows and a kernel, checked once for every function that compares them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphgauge._base.errors import InputError, choice
from graphgauge._base.types import KernelSpec, PairArrays
from graphgauge.kernels import Kernel, Linear, as_kernel
from graphgauge.rows import Rows, as_rows

ESTIMATORS = ("unbiased", "biased", "paired", "linear")
#: The estimators that do not depend on the order of the rows.
UNORDERED = ESTIMATORS[:2]


@dataclass(frozen=True, eq=False)
class Problem:
    x: Rows
    y: Rows
    kernel: Kernel

    @classmethod
    def of(cls, x: Any, y: Any, kernel: Any, estimator: str) -> Problem:
        x, y = as_rows(x, "x"), as_rows(y, "y")
        check_sizes({"x": len(x), "y": len(y)}, estimator)
        return cls(x, y, as_kernel(kernel).fitted(x))

    @property
    def width(self) -> int:
        return max(self.x.width, self.y.width)

    @property
    def by_column(self) -> bool:
        """Whether the terms are sums over columns, so that no pairs of rows need be visited."""
        return self.kernel.by_column or (isinstance(self.kernel, Linear) and self.kernel.in_core)

    @property
    def spec(self) -> KernelSpec:
        return self.kernel.spec(self.width)


def pair_arrays(x: Rows, y: Rows | None, kernel: Kernel, width: int) -> PairArrays:
    """The pairs across ``x`` and ``y``, or within ``x``, as the core takes them."""
    if not kernel.in_core:
        return kernel.block(x, x if y is None else y, width), y is None
    return x.arrays, None if y is None else y.arrays


def by_distance(kernels: Sequence[Kernel]) -> list[list[int]]:
    """The positions of the kernels, grouped by the distance that they are a function of."""
    groups: dict[object, list[int]] = {}
    for index, kernel in enumerate(kernels):
        groups.setdefault(kernel.shared_distance or index, []).append(index)
    return list(groups.values())


def check_sizes(sizes: dict[str, int], estimator: str) -> None:
    """Refuse sets, given by name, on which the estimator is not defined."""
    choice("estimator", estimator, ESTIMATORS)
    for name, size in sizes.items():
        if size == 0:
            raise InputError(f"{name} is empty: MMD needs a graph with nodes on each side")
        if size == 1 and estimator != "biased":
            raise InputError(
                f"the {estimator} estimator needs at least two graphs on each side, and {name} has "
                "one; the biased estimator needs only one"
            )
    if estimator not in UNORDERED and len(set(sizes.values())) > 1:
        found = " and ".join(f"{name} has {size:,}" for name, size in sizes.items())
        raise InputError(f"the {estimator} estimator needs sets of equal size, but {found}")
