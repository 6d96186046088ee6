"""Pickles and torch's files, through an exact allowlist, so that a file can't run code."""

from __future__ import annotations

import collections
import io
import pickle
from collections.abc import Sequence
from functools import partial
from typing import Any, Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._core import graphs as core
from graphgauge.io import networkx_stubs as nx
from graphgauge.io import stubs
from graphgauge.io.files import YieldingFile
from graphgauge.io.stubs import Storage, Stub

#: The values that a pickle may stand for, besides some for each of its bytes.
MOST_VALUES = 250_000_000
_VALUES_PER_BYTE = 64
#: Hashing or copying a value costs more than reading it.
_VALUES_PER_STEP = 8


def _reconstruct(kind: type, base: type, state: Any) -> Any:
    """How protocols 0 and 1 make an object."""
    if not issubclass(kind, Stub):
        raise ValueError("an object of an unexpected class")
    return object.__new__(kind)


class _Allowance:
    """A pickle can hold one object in many places, so a short file could stand for endless work."""

    def __init__(self, size: int) -> None:
        self.left = MOST_VALUES + _VALUES_PER_BYTE * size

    def spend(self, values: int) -> None:
        self.left -= values
        if self.left < 0:
            raise InputError(
                f"the pickle repeats its own objects until they stand for over {MOST_VALUES:,} "
                "values; if you trust the file, load it yourself and pass the object"
            )


def _nested_storage(allowance: _Allowance, contents: bytes) -> Storage:
    allowance.spend(_VALUES_PER_STEP * len(contents))
    storage = load_legacy_torch(contents, allowance)
    if not isinstance(storage, Storage):
        raise InputError("it holds a nested pickle that is no storage of a tensor")
    return storage


def _allowlist() -> dict[tuple[str, str], Any]:
    allowed: dict[tuple[str, str], Any] = {}

    def allow(modules: str, names: str, stub: Any) -> None:
        allowed.update({(m, name): stub for m in modules.split() for name in names.split()})

    for plain in (bool, complex, dict, float, frozenset, int, list, object, set):
        allow("builtins __builtin__", plain.__name__, plain)
    # Pickles only name this type. To call it would nest tuples past the check of their depth.
    allow("builtins __builtin__", "tuple", Stub)
    allow("builtins __builtin__", "bytes", lambda: b"")
    allow("_codecs", "encode", lambda text, encoding: str.encode(text, "latin1"))
    allow("copyreg copy_reg", "_reconstructor", _reconstruct)
    allow("collections", "OrderedDict", collections.OrderedDict)
    allow("collections", "Counter", dict)
    allow("collections", "defaultdict", lambda factory=None: {})

    allow("numpy", "dtype", stubs.Dtype)
    allow("numpy numpy.matrixlib.defmatrix", "ndarray matrix", Stub)
    allow("numpy.core.multiarray numpy._core.multiarray", "_reconstruct", stubs.Array)
    allow("numpy.core.multiarray numpy._core.multiarray", "scalar", stubs.scalar)
    allow("numpy.core.numeric numpy._core.numeric", "_frombuffer", stubs.array_from_buffer)
    for form, matrix in stubs.SPARSE_FORMATS.items():
        modules = f"scipy.sparse scipy.sparse.{form} scipy.sparse._{form} scipy.sparse._arrays"
        allow(modules, f"{form}_matrix {form}_array", matrix)

    for graph in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph):
        allow(f"networkx.classes.{graph.__name__.lower()}", graph.__name__, graph)
    allow("networkx.classes.filters", "no_filter", nx.NoFilter)
    allow("networkx.classes.filters", "show_nodes", nx.ShownNodes)
    allow("networkx.classes.function", "frozen", Stub)
    allow("networkx.classes.coreviews", "FilterAtlas", nx.FilteredNodes)
    allow(
        "networkx.classes.coreviews", "FilterAdjacency FilterMultiAdjacency", nx.FilteredAdjacency
    )
    # A graph caches the views through which it has been looked at.
    allow("networkx.classes.coreviews", "AtlasView AdjacencyView MultiAdjacencyView", Stub)
    views = (
        "NodeView EdgeView InEdgeView OutEdgeView MultiEdgeView InMultiEdgeView OutMultiEdgeView "
        "DegreeView DiDegreeView InDegreeView OutDegreeView MultiDegreeView DiMultiDegreeView "
        "InMultiDegreeView OutMultiDegreeView"
    )
    allow("networkx.classes.reportviews", views, Stub)

    storages = {"Bool": "?", "Byte": "u1", "Char": "i1", "Short": "i2", "Int": "i4", "Long": "i8"}
    storages |= {"BFloat16": "bfloat16", "Half": "f2", "Float": "f4", "Double": "f8"}
    for name, code in storages.items():
        allow("torch torch.cuda", f"{name}Storage", code)
    allow("torch", "Size", lambda sizes: tuple(map(int, sizes)))
    allow("torch.serialization", "_get_layout", lambda name: name)
    allow("torch._utils", "_rebuild_sparse_tensor", stubs.SparseTensor)
    allow("torch._utils", "_rebuild_tensor _rebuild_tensor_v2", stubs.Tensor)
    allow("torch._utils", "_rebuild_parameter", lambda tensor, *flags: tensor)
    allow("torch.storage", "_load_from_bytes", _nested_storage)
    allow("torch_geometric.data.data", "Data", stubs.Data)
    allow("torch_geometric.data.data", "DataEdgeAttr DataTensorAttr", Stub)
    allow("torch_geometric.data.storage", "GlobalStorage", stubs.Store)
    allow("torch_geometric.data.storage", "AttrType", Stub)
    allow("torch_geometric.data.batch", "Batch", stubs.Batch)
    allow("torch_geometric.data.batch", "DynamicInheritanceGetter", stubs.BatchMaker)
    return allowed


ALLOWED = _allowlist()


class _Unpickler(pickle.Unpickler):
    def __init__(
        self, contents: bytes, allowance: _Allowance, storages: dict[str, Storage] | None
    ) -> None:
        # Latin-1 passes the bytes of Python 2's arrays through unchanged.
        super().__init__(io.BufferedReader(YieldingFile(contents), 1 << 16), encoding="latin1")
        self.allowance, self.storages = allowance, storages

    def find_class(self, module: str, name: str) -> Any:
        found = ALLOWED.get((module, name))
        if found is None:
            raise InputError(
                f"the pickle names {module}.{name}, which is not on the allowlist, and nothing was "
                "run; if you trust the file, load it yourself and pass the graphs to GraphSet"
            )
        if isinstance(found, (type, str)):
            return found
        if found is _nested_storage:
            found = partial(found, self.allowance)
        # A pickle can set the attributes of a function, so it gets one that is thrown away.
        return lambda *arguments: found(*arguments)

    def persistent_load(self, identifier: Any) -> Storage:
        if self.storages is None:
            raise ValueError("it refers to data outside itself")
        _, code, key, *_ = identifier
        return self.storages.setdefault(key, Storage(code))


def _load(
    contents: bytes, start: int, allowance: _Allowance, storages: dict[str, Storage] | None = None
) -> tuple[Any, int]:
    """The object whose pickle is at ``start``, and where that pickle ends."""
    length, steps = core.measure_pickle(np.frombuffer(contents, np.uint8)[start:])
    allowance.spend(_VALUES_PER_STEP * steps)
    loaded = _Unpickler(contents[start : start + length], allowance, storages).load()
    allowance.spend(core.count_values(loaded, Stub, allowance.left))
    return loaded, start + length


def load_pickle(contents: bytes) -> object:
    """The object in a file, or a list if several were dumped one after another."""
    objects, end, allowance = [], 0, _Allowance(len(contents))
    while end < len(contents) and contents[end : end + 3].strip():
        loaded, end = _load(contents, end, allowance)
        objects.append(loaded)
    return objects[0] if len(objects) == 1 else objects


def load_torch(names: Sequence[str], read: Callable[[str], bytes], size: int) -> object:
    """The zip format of ``torch.save``: a pickle and each storage, in ``size`` bytes."""
    root = next(name for name in names if name.endswith("/data.pkl")).removesuffix("data.pkl")
    big_endian = f"{root}byteorder" in names and read(f"{root}byteorder") == b"big"
    storages: dict[str, Storage] = {}
    loaded, _ = _load(read(f"{root}data.pkl"), 0, _Allowance(size), storages)
    for key, storage in storages.items():
        storage.fill(read(f"{root}data/{key}"), ">" if big_endian else "<")
    return loaded


def load_legacy_torch(contents: bytes, allowance: _Allowance | None = None) -> object:
    """The format before torch 1.6: five pickles, then each storage after its length."""
    allowance = allowance or _Allowance(len(contents))
    end, storages = 0, dict[str, Storage]()
    for _ in ("magic", "version", "system"):
        _, end = _load(contents, end, allowance)
    loaded, end = _load(contents, end, allowance, storages)
    keys, end = _load(contents, end, allowance)
    for key in keys:
        start = end + 8
        end = start + int.from_bytes(contents[end:start], "little") * storages[key].dtype.itemsize
        if end > len(contents):
            raise ValueError("a storage runs past the end")
        storages[key].fill(contents[start:end])
    return loaded
