"""What a pickle gets in place of the classes of NumPy, SciPy, PyTorch and PyG.

The real classes trust their pickled state: NumPy's can be made to treat bytes as pointers. These
only hold it, and check it before an array is made. They also spare importing the libraries.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError

_MOST_AXES = 32


class Stub:
    """An object of which nothing is needed, and the base of all others."""

    def __init__(self, *arguments: Any) -> None:
        pass

    # As long as a class has this method, a pickle can't set attributes on the class itself.
    def __setstate__(self, state: Any) -> None:
        pass

    def settle(self) -> Any:
        """What this stands for, once the whole pickle is loaded."""
        return self

    def contents(self) -> Iterable[object]:
        """What a reader may visit, which the core counts before any does."""
        return vars(self).values()


def settled(value: Any) -> Any:
    return value.settle() if isinstance(value, Stub) else value


class Dtype(Stub):
    def __init__(self, code: Any, *flags: Any) -> None:
        if not re.fullmatch(r"[biufc][0-9]{1,2}|[SU][0-9]{1,6}|O[48]?", code):
            raise InputError(f"it holds an array of the type {code!r}, which no graph needs")
        self.dtype = np.dtype(code[0] if code[0] == "O" else code)

    def __setstate__(self, state: Any) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class Array(Stub):
    """An array of numbers, or nested lists if it held objects."""

    value: Any

    def __setstate__(self, state: Any) -> None:
        shape, dtype, fortran, data = state[-4:]
        if dtype.dtype.hasobject:
            self.value = _nested(data, shape)
        else:
            self.value = _from_bytes(data, dtype).reshape(shape, order="F" if fortran else "C")

    def settle(self) -> Any:
        return self.value

    def tolist(self) -> Any:
        """Lets an array be a label."""
        value = self.settle()
        return value.tolist() if isinstance(value, np.ndarray) else value


def _entries(shape: Any) -> int:
    if len(shape) > _MOST_AXES:
        raise ValueError("an array has too many axes")
    return math.prod(map(operator.index, shape))


def _nested(items: list[Any], shape: tuple[int, ...]) -> Any:
    if type(items) is not list or _entries(shape) != len(items):
        raise ValueError("an array of objects does not match its shape")
    if not shape:
        return items[0]
    for width in reversed(shape[1:] if items else ()):
        items = [items[start : start + width] for start in range(0, len(items), width)]
    return items


def _from_bytes(data: Any, dtype: Dtype) -> NDArray[Any]:
    return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, dtype.dtype)


def array_from_buffer(data: Any, dtype: Dtype, shape: Any, order: Any, axes: Any = None) -> Array:
    array = Array()
    array.__setstate__((shape, dtype, order == "F", data))
    if axes is not None:
        array.value = array.value.transpose(axes)
    return array


def scalar(dtype: Dtype, data: Any) -> Any:
    if (
        dtype.dtype.kind == "i"
        and dtype.dtype.isnative
        and type(data) is bytes
        and np.little_endian
    ):
        return int.from_bytes(data, "little", signed=True)
    return _from_bytes(data, dtype).item() if data else ""


def _array(value: Any) -> Any:
    """Nothing else is settled while a pickle loads, since its size has yet to be checked."""
    return value.settle() if isinstance(value, Array) else value


class Sparse(Stub):
    """A SciPy matrix, with the attributes that ``from_sparse`` reads and checks."""

    format: str

    def __setstate__(self, state: Any) -> None:
        shape = state["_shape"] if "_shape" in state else state["shape"]
        self.shape = tuple(map(int, shape[:_MOST_AXES]))
        self.data = _array(state["data"])
        if self.format == "coo":
            self.row, self.col = map(
                _array, state["coords"] if "coords" in state else (state["row"], state["col"])
            )
            fits = len(self.row) == len(self.col) == len(self.data)
        else:
            self.indices, self.indptr = _array(state["indices"]), _array(state["indptr"])
            fits = self.indptr[-1] == len(self.indices) == len(self.data)
        if not fits:
            raise ValueError("the arrays of a sparse matrix differ in length")

    @staticmethod
    def of(form: str, arrays: Mapping[str, Any]) -> Sparse:
        if form not in SPARSE_FORMATS:
            raise InputError(f"it holds a {form} matrix; convert it to CSR before saving")
        matrix = SPARSE_FORMATS[form]()
        matrix.__setstate__(arrays)
        return matrix

    def tocoo(self) -> Any:
        import scipy.sparse

        if self.format == "coo":
            return scipy.sparse.coo_matrix((self.data, (self.row, self.col)), self.shape)
        build = getattr(scipy.sparse, f"{self.format}_matrix")
        matrix = build((self.data, self.indices, self.indptr), self.shape)
        matrix.check_format()
        return matrix.tocoo()

    def tocsr(self) -> Any:
        return self.tocoo().tocsr()


SPARSE_FORMATS: dict[str, type[Sparse]] = {
    form: type(form, (Sparse,), {"format": form}) for form in ("coo", "csc", "csr")
}


class Storage(Stub):
    """The flat memory behind tensors. Old files fill it in after the pickle that names it."""

    values: NDArray[Any]

    def __init__(self, code: str) -> None:
        self.code = code
        self.dtype = np.dtype("u2" if code == "bfloat16" else code)

    def fill(self, data: Any, byte_order: Any = "<") -> None:
        self.values = np.frombuffer(data, self.dtype.newbyteorder(byte_order))
        if self.code == "bfloat16":
            self.values = (self.values.astype(np.uint32) << 16).view(np.float32)


class Tensor(Array):
    def __init__(
        self, storage: Storage, offset: int, shape: Any, strides: Any, *flags: Any
    ) -> None:
        self.layout = storage, offset, tuple(shape), tuple(strides)

    def contents(self) -> Iterable[object]:
        # Many tensors may be slices of one storage.
        return range(_entries(self.layout[2])), self.layout[1:]

    def settle(self) -> Any:
        storage, offset, shape, strides = self.layout
        values = storage.values
        if min((offset, *shape, *strides)) < 0 or math.prod(shape) > max(len(values), 1 << 20):
            raise InputError("a tensor is larger than its storage; save it after contiguous()")
        if 0 in shape:
            return np.empty(shape, values.dtype)
        # The constructor checks that the strides stay inside the buffer.
        steps = [stride * values.itemsize for stride in strides]
        return np.ndarray(shape, values.dtype, values, offset * values.itemsize, steps)


class SparseTensor(Stub):
    def __init__(self, layout: str, fields: Any) -> None:
        self.form, self.fields = layout.removeprefix("torch.sparse_"), fields

    def settle(self) -> Sparse:
        names = ["coords"] if self.form == "coo" else ["indptr", "indices"]
        return Sparse.of(self.form, dict(zip([*names, "data", "shape"], map(settled, self.fields))))


class Store(Stub):
    def __setstate__(self, state: Any) -> None:
        self._mapping = state["_mapping"]
        self._mapping["_num_nodes"] = state.get("_num_nodes")
        self.num_graphs = state.get("_num_graphs")


class Data(Stub):
    """PyG's ``Data``, with the attributes that ``from_data`` reads."""

    def __setstate__(self, state: Any) -> None:
        self._store = state.get("_store", Store())
        if "_store" not in state:
            self._store._mapping = {
                re.sub(r"^__(.*)__$", r"\1", key): item
                for key, item in state.items()
                if item is not None
            }

    def settle(self) -> Data:
        self._store._mapping = {key: settled(item) for key, item in self._store._mapping.items()}
        return self

    @property
    def edge_index(self) -> Any:
        return self._store._mapping.get("edge_index")

    @property
    def num_nodes(self) -> int:
        """PyG's own order of evidence."""
        fields = self._store._mapping
        if "num_nodes" in fields:
            return int(fields["num_nodes"])
        arrays = [name for name, item in fields.items() if getattr(item, "ndim", 0)]
        usual = [name for name in arrays if name in _NODE_ATTRIBUTES]
        for name in usual + [name for name in arrays if "node" in name]:
            return int(fields[name].shape[-1 if "index" in name else 0])
        return int(self.edge_index.max(initial=-1)) + 1


_NODE_ATTRIBUTES = ("x", "feat", "pos", "batch", "node_type", "n_id")


class Batch(Data):
    @property
    def num_graphs(self) -> Any:
        return self._store.num_graphs


class BatchMaker(Stub):
    """PyG makes the class of a batch as it loads one."""

    def __call__(self, *classes: type) -> Batch:
        return Batch()
