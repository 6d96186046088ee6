"""Kernels on descriptor rows. TV is half the L1 distance, and ``sigma`` is always a width."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any, Callable, ClassVar, Literal

import numpy as np

from graphgauge._core import mmd as core
from graphgauge._types import Floats, KernelSpec
from graphgauge.descriptors.custom import function_name
from graphgauge.errors import InputError, positive
from graphgauge.graphs.arrays import as_array
from graphgauge.rows import SPARSE_WIDTH, Rows, as_rows

__all__ = [
    "Custom",
    "Energy",
    "Gaussian",
    "GaussianEMD",
    "GaussianTV",
    "Kernel",
    "Laplacian",
    "Linear",
]

_MATRIX_BYTES = 16 * 2**30


@dataclass(frozen=True)
class Kernel:
    """Call a kernel on two sets of rows to get its matrix, or hand it to ``mmd2``."""

    #: Its name in protocols.
    name: ClassVar[str]
    #: Whether MMD with it is a distance. The others exist to reproduce published tables.
    valid: ClassVar[bool] = True

    def __call__(self, x: Any, y: Any = None) -> Floats:
        """The kernel's value for each row of ``x`` with each row of ``y``, by default ``x``."""
        left = as_rows(x, "x")
        right = left if y is None else as_rows(y, "y")
        return self.fitted(left).matrix(left, right, max(left.width, right.width))

    def fitted(self, reference: Rows) -> Kernel:
        """This kernel with any width that depends on the reference worked out."""
        return self

    def spec(self, width: int) -> KernelSpec:
        """The form in which the core takes it, for rows of so many columns."""
        return self.name, float(getattr(self, "sigma", 0.0)), width

    def matrix(self, x: Rows, y: Rows, width: int) -> Floats:
        _check_matrix_size(x, y)
        values = np.empty((len(x), len(y)))
        core.fill_matrix(x.arrays, y.arrays, self.spec(width), values)
        return values

    def to_dict(self) -> dict[str, Any]:
        """The name and the settings."""
        return {"name": self.name, **{f.name: getattr(self, f.name) for f in fields(self)}}

    def __str__(self) -> str:
        signs = {"sigma": "σ", "distance_scaling": "scaling"}
        settings = [(signs[f.name], getattr(self, f.name)) for f in fields(self)]
        shown = [f"{s} = {v if isinstance(v, str) else format(v, '.4g')}" for s, v in settings]
        return ", ".join([type(self).__name__, *shown])

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, positive(field.name, getattr(self, field.name)))


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(-‖x - y‖² / 2σ²).

    ``sigma="rms"`` is the root mean square distance between the rows of the first set, which is the
    reference, or 1 if they are all equal.

    >>> Gaussian(sigma=1.0)([[0.0, 0.0]], [[0.0, 0.0], [1.0, 1.0]]).round(4)
    array([[1.    , 0.3679]])
    """

    sigma: float | Literal["rms"] = 1.0

    name = "gaussian"

    def __post_init__(self) -> None:
        if not (isinstance(self.sigma, str) and self.sigma == "rms"):
            super().__post_init__()

    def fitted(self, reference: Rows) -> Kernel:
        if self.sigma != "rms":
            return self
        return replace(self, sigma=core.rms_distance(reference.arrays) or 1.0)


@dataclass(frozen=True)
class Laplacian(Kernel):
    """exp(-TV / σ).

    >>> Laplacian(sigma=1.0)([[1, 0]], [[0, 1]]).round(4)
    array([[0.3679]])
    """

    sigma: float = 1.0

    name = "laplacian"


@dataclass(frozen=True)
class Linear(Kernel):
    """x · y. Its MMD compares the means of the two sets, and nothing else.

    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    name = "linear"


@dataclass(frozen=True)
class Energy(Kernel):
    """-‖x - y‖. Its MMD² is the energy distance, which has no parameter to choose.

    >>> Energy()([[0, 0]], [[3, 4]])
    array([[-5.]])
    """

    name = "energy"


@dataclass(frozen=True)
class GaussianTV(Kernel):
    """exp(-TV² / 2σ²), the kernel of GRAN's and DiGress's tables. It is not positive definite.

    >>> GaussianTV(sigma=1.0)([[1, 0]], [[0, 1]]).round(4)
    array([[0.6065]])
    """

    sigma: float = 1.0

    name = "gaussian_tv"
    valid = False


@dataclass(frozen=True)
class GaussianEMD(Kernel):
    """exp(-EMD² / 2σ²), the kernel of GraphRNN's tables. It is not positive definite in general.

    EMD is the L1 distance of the cumulative sums, divided by ``distance_scaling``.

    >>> GaussianEMD(sigma=1.0)([[1, 0, 0]], [[0, 0, 1]]).round(4)
    array([[0.1353]])
    """

    sigma: float = 1.0
    distance_scaling: float = 1.0

    name = "gaussian_emd"
    valid = False

    def spec(self, width: int) -> KernelSpec:
        if width == SPARSE_WIDTH:
            raise InputError(
                "GaussianEMD needs ordered bins, and these columns are labels or hashes; "
                "use Gaussian or Laplacian"
            )
        return self.name, self.sigma * self.distance_scaling, width


@dataclass(frozen=True)
class Custom(Kernel):
    """A symmetric function from two matrices of rows to their kernel matrix.

    A bare function stands for this. MMD calls it on blocks of up to 2,048 rows.

    >>> Custom(lambda x, y: (x @ y.T + 1) ** 2)([[1, 0]], [[2, 5]])
    array([[9.]])
    """

    function: Callable[[Any, Any], Any]

    name = "custom"

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                f"a kernel is one of graphgauge.kernels or a function, not {self.function!r}"
            )

    def __hash__(self) -> int:
        # A callable object need not be hashable.
        return hash(str(self))

    def spec(self, width: int) -> KernelSpec:
        return "given", 0.0, width

    def matrix(self, x: Rows, y: Rows, width: int) -> Floats:
        _check_matrix_size(x, y)
        result = self.function(x.to_matrix(width), y.to_matrix(width))
        values = as_array(result.toarray() if hasattr(result, "toarray") else result, str(self))
        if values.shape != (len(x), len(y)) or values.dtype.kind not in "biuf":
            raise InputError(
                f"the kernel {self} must give a {len(x)} × {len(y)} matrix of numbers for that "
                f"many rows, not {values.dtype} of the shape {values.shape}"
            )
        if not np.isfinite(values).all():
            raise InputError(f"the kernel {self} gave NaN or infinity")
        return np.require(values, np.float64, ["C", "A"])

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "function": str(self)}

    def __str__(self) -> str:
        return function_name(self.function)


KINDS: dict[str, type[Kernel]] = {
    kind.name: kind for kind in (Gaussian, Laplacian, Linear, Energy, GaussianTV, GaussianEMD)
}


def as_kernel(value: Any) -> Kernel:
    """A kernel from itself, its class or a function."""
    if isinstance(value, type) and issubclass(value, Kernel):
        return value()
    return value if isinstance(value, Kernel) else Custom(value)


def _check_matrix_size(x: Rows, y: Rows) -> None:
    if 8 * len(x) * len(y) > _MATRIX_BYTES:
        raise InputError(
            f"a kernel matrix of {len(x):,} × {len(y):,} passes the limit of 16 GB; mmd2 and "
            "mmd_test with a built-in kernel never hold the matrix"
        )
