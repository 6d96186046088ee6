"""Kernels on descriptor rows. TV is half the L1 distance, and ``sigma`` is always a width."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any, Callable, ClassVar, Literal, Union

import numpy as np

from graphgauge._base.errors import InputError, positive
from graphgauge._base.settings import Settings, function_name
from graphgauge._base.types import Floats, KernelSpec
from graphgauge._core import mmd as core
from graphgauge._core.runtime import check_memory
from graphgauge.graphs.arrays import as_array
from graphgauge.rows import SPARSE_WIDTH, Rows, as_rows

__all__ = [
    "Custom",
    "Energy",
    "EnergyEMD",
    "EnergyLog",
    "EnergyTV",
    "Gaussian",
    "GaussianEMD",
    "GaussianTV",
    "Kernel",
    "Laplacian",
    "LargestGaussian",
    "Linear",
]

_MATRIX_BYTES = 16 * 2**30
_SIGNS = {"sigma": "σ", "distance_scaling": "scaling"}


@dataclass(frozen=True)
class Kernel(Settings):
    """Call a kernel on two sets of rows to get its matrix, or hand it to ``mmd2``.

    A subclass defines ``matrix``, and then works wherever a built-in kernel does.

    >>> class Cubic(Kernel):
    ...     def matrix(self, x, y, width):
    ...         return (x.to_numpy() @ y.to_numpy().T + 1) ** 3
    >>> Cubic()([[1, 0]], [[1, 5]])
    array([[8.]])
    """

    #: Whether MMD with it is a distance. The others exist to reproduce published tables.
    valid: ClassVar[bool] = True
    #: The distance that it is a function of, if kernels share the work of measuring it.
    _distance: ClassVar[str | None] = None
    _by_column: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.name in _SIGNS:
                value = positive(field.name, getattr(self, field.name))
                object.__setattr__(self, field.name, value)

    def __call__(self, x: Any, y: Any = None) -> Floats:
        """The kernel's value for each row of ``x`` with each row of ``y``, by default ``x``."""
        left = as_rows(x, "x")
        right = left if y is None else as_rows(y, "y")
        fitted, width = self.fitted(left), max(left.width, right.width)
        return fitted._checked(fitted.matrix, left, right, width)

    def matrix(self, x: Rows, y: Rows, width: int) -> Floats:
        """The values for all pairs of the rows ``x`` and ``y``, which have ``width`` columns."""
        values = np.empty((len(x), len(y)))
        core.fill_matrix(x.arrays, y.arrays, self._core_spec(width), values)
        return values

    def fitted(self, reference: Rows) -> Kernel:
        """This kernel with any width that depends on the reference worked out."""
        return self

    @property
    def has_width(self) -> bool:
        """Whether σ is a field, so that the same kernel can be made at another width."""
        maker = next(kind for kind in type(self).__mro__ if "__init__" in vars(kind))
        return "sigma" in vars(maker).get("__dataclass_fields__", ())

    def at_width(self, sigma: float) -> Kernel:
        """This kernel with another σ."""
        return replace(self, sigma=sigma)  # type: ignore[call-arg]

    @property
    def in_core(self) -> bool:
        """Whether the core computes its values, as it does unless Python code defines them."""
        return type(self).matrix is Kernel.matrix and type(self).__call__ is Kernel.__call__

    @property
    def by_column(self) -> bool:
        """Whether MMD² with it is exact in O(n log n), without visiting pairs."""
        return self._by_column and self.in_core

    @property
    def shared_distance(self) -> str | None:
        return self._distance if self.in_core else None

    def spec(self, width: int) -> KernelSpec:
        """The form in which the core takes it, for rows of so many columns."""
        return self._core_spec(width) if self.in_core else ("given", 0.0, width)

    def block(self, x: Rows, y: Rows, width: int) -> Floats:
        """The checked matrix of some rows, from whichever method a subclass defines."""
        if type(self).__call__ is Kernel.__call__:
            return self._checked(self.matrix, x, y, width)
        return self._checked(lambda a, b, _: self(a.to_matrix(), b.to_matrix()), x, y, width)

    def _core_spec(self, width: int) -> KernelSpec:
        builtin = next((kind for kind in KINDS.values() if isinstance(self, kind)), None)
        if builtin is None:
            raise InputError(f"the kernel {self} must define matrix(self, x, y, width)")
        return builtin.name, float(getattr(self, "sigma", 0.0)), width

    def _checked(
        self, compute: Callable[[Rows, Rows, int], Any], x: Rows, y: Rows, width: int
    ) -> Floats:
        if 8 * len(x) * len(y) > _MATRIX_BYTES:
            raise InputError(
                f"a kernel matrix of {len(x):,} × {len(y):,} passes the limit of 16 GB; mmd2 and "
                "mmd_test with a built-in kernel never hold the matrix"
            )
        check_memory(8 * len(x) * len(y))
        result = compute(Rows(x.arrays, width), Rows(y.arrays, width), width)
        values = as_array(result.toarray() if hasattr(result, "toarray") else result, str(self))
        if self.in_core:
            return values
        if values.shape != (len(x), len(y)) or values.dtype.kind not in "biuf":
            raise InputError(
                f"the kernel {self} must give a {len(x)} × {len(y)} matrix of numbers for that "
                f"many rows, not {values.dtype} of the shape {values.shape}"
            )
        values = np.require(values, np.float64, ["C", "A"])
        if not np.isfinite(values).all():
            raise InputError(f"the kernel {self} gave NaN or infinity")
        # Only one of k(a, b) and k(b, a) is summed. The margin allows for single precision.
        corner = values[:512, :512]
        if x is y and (np.abs(corner - corner.T) > 1e-3 * np.abs(corner).max(initial=0)).any():
            raise InputError(f"the kernel {self} is not symmetric: k(a, b) must equal k(b, a)")
        return values

    def __str__(self) -> str:
        shown = [type(self).__name__]
        for name, value in self._settings().items():
            if value is True:
                shown.append(name)
            elif value is not False:
                text = format(value, ".4g") if isinstance(value, float) else f"{value!s:.20}"
                shown.append(f"{_SIGNS.get(name, name)} = {text}")
        return ", ".join(shown)


@dataclass(frozen=True)
class EnergyEMD(Kernel):
    """-EMD, for histograms: the L1 distance of the cumulative sums, over ``distance_scaling``.

    Its MMD² is an energy distance, which has no width and takes O(n log n).

    >>> EnergyEMD()([[1, 0, 0]], [[0, 0, 1]])
    array([[-2.]])
    """

    distance_scaling: float = 1.0

    name = "energy_emd"
    _by_column = True

    def _core_spec(self, width: int) -> KernelSpec:
        return EnergyEMD.name, self.distance_scaling, _ordered(self, width)


@dataclass(frozen=True)
class EnergyTV(Kernel):
    """-TV, for fractions of categories. With ``normalize``, each row is first divided by its sum.

    Its MMD² is an energy distance, which has no width and takes O(n log n).

    >>> EnergyTV(normalize=True)([[3, 1]], [[1, 1]])
    array([[-0.25]])
    """

    normalize: bool = False

    name = "energy_tv"
    _by_column = True

    def __post_init__(self) -> None:
        if not isinstance(self.normalize, bool):
            raise InputError(f"normalize must be True or False, not {self.normalize!r}")

    def _core_spec(self, width: int) -> KernelSpec:
        return "energy_shares" if self.normalize else EnergyTV.name, 2.0, width


@dataclass(frozen=True)
class EnergyLog(Kernel):
    """Minus the mean over columns of |ln(1 + x) - ln(1 + y)|, for counts of any size.

    Negative values mirror positive ones. Its MMD² is an energy distance, which has no width and
    takes O(n log n).

    >>> EnergyLog()([[0, 9]], [[0, 99]]).round(4)
    array([[-1.1513]])
    """

    name = "energy_log"
    _by_column = True

    def _core_spec(self, width: int) -> KernelSpec:
        return EnergyLog.name, float(max(_ordered(self, width), 1)), width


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
    _distance = "euclidean"

    def __post_init__(self) -> None:
        if not (isinstance(self.sigma, str) and self.sigma == "rms"):
            super().__post_init__()

    def fitted(self, reference: Rows) -> Kernel:
        if self.sigma != "rms":
            return self
        return self.at_width(core.rms_distance(reference.arrays) or 1.0)


@dataclass(frozen=True)
class LargestGaussian(Kernel):
    """PolyGraph's rule: the largest MMD² of ten Gaussian kernels, whose widths both sets scale.

    With ``standardize``, columns are first standardised on the reference. It gives MMD² alone: no
    matrix, standard error or test, since each of those needs one kernel that no sample has chosen.

    >>> import graphgauge as gg
    >>> gg.mmd2([[0.0]], [[1.0]], gg.kernels.LargestGaussian(), estimator="biased")
    2.0
    """

    standardize: bool = False

    name = "largest_gaussian"

    def __post_init__(self) -> None:
        if not isinstance(self.standardize, bool):
            raise InputError(f"standardize must be True or False, not {self.standardize!r}")

    def _core_spec(self, width: int) -> KernelSpec:
        raise self.refusal("anything else")

    @staticmethod
    def refusal(what: str) -> InputError:
        return InputError(
            "LargestGaussian, the kernel of the rbf protocol, chooses its width from the samples, "
            f"and so gives an exact MMD² alone; for {what}, use a fixed kernel or another protocol"
        )


@dataclass(frozen=True)
class Laplacian(Kernel):
    """exp(-TV / σ).

    >>> Laplacian(sigma=1.0)([[1, 0]], [[0, 1]]).round(4)
    array([[0.3679]])
    """

    sigma: float = 1.0

    name = "laplacian"
    _distance = "tv"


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
    _distance = "euclidean"


@dataclass(frozen=True)
class GaussianTV(Kernel):
    """exp(-TV² / 2σ²), the kernel of GRAN's and DiGress's tables. It is not positive definite.

    >>> GaussianTV(sigma=1.0)([[1, 0]], [[0, 1]]).round(4)
    array([[0.6065]])
    """

    sigma: float = 1.0

    name = "gaussian_tv"
    valid = False
    _distance = "tv"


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
    _distance = "emd"

    def _core_spec(self, width: int) -> KernelSpec:
        return GaussianEMD.name, self.sigma * self.distance_scaling, _ordered(self, width)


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

    def matrix(self, x: Rows, y: Rows, width: int) -> Floats:
        values: Floats = self.function(x.to_matrix(width), y.to_matrix(width))
        return values

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "function": str(self)}

    def __str__(self) -> str:
        return function_name(self.function)


#: A kernel, its class, or a function from two matrices of rows to their kernel matrix.
KernelLike = Union[Kernel, type[Kernel], Callable[[Any, Any], object]]

KINDS: dict[str, type[Kernel]] = {
    kind.name: kind
    for kind in (
        *(EnergyEMD, EnergyTV, EnergyLog),
        *(Gaussian, LargestGaussian, Laplacian, Linear, Energy, GaussianTV, GaussianEMD),
    )
}


def as_kernel(value: Any) -> Kernel:
    """A kernel from itself, its class or a function."""
    if isinstance(value, type) and issubclass(value, Kernel):
        try:
            return value()
        except TypeError as cause:
            raise InputError(f"pass an instance of {value.__name__}, since {cause}") from None
    return value if isinstance(value, Kernel) else Custom(value)


def _ordered(kernel: Kernel, width: int) -> int:
    if width == SPARSE_WIDTH:
        raise InputError(
            f"{type(kernel).__name__} needs ordered bins or a fixed number of columns, and these "
            "columns are labels or hashes; use EnergyTV, Gaussian or Laplacian"
        )
    return width
