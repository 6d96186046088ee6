"""Unpickling through an exact allowlist, so that a file can't run code."""

from __future__ import annotations

import collections
import io
import pickle
from typing import Any, Callable

import numpy as np

from graphgauge._core import graphs as core
from graphgauge.errors import InputError
from graphgauge.readers import networkx_stand_ins as nx
from graphgauge.readers import stand_ins
from graphgauge.readers.stand_ins import StandIn
from graphgauge.storage import Contents


def _reconstruct(kind: type, base: type, state: Any) -> Any:
    """How protocols 0 and 1 make an object."""
    if not issubclass(kind, StandIn):
        raise ValueError("an object of an unexpected class")
    return object.__new__(kind)


def _nested_storage(contents: bytes) -> Any:
    from graphgauge.readers.torch_files import load_legacy

    return load_legacy(contents)


def _allowlist() -> dict[tuple[str, str], Any]:
    allowed: dict[tuple[str, str], Any] = {}

    def allow(modules: str, names: str, stand_in: Any) -> None:
        allowed.update({(m, name): stand_in for m in modules.split() for name in names.split()})

    for plain in (bool, complex, dict, float, frozenset, int, list, object, set, tuple):
        allow("builtins __builtin__", plain.__name__, plain)
    allow("builtins __builtin__", "bytes", lambda: b"")
    allow("_codecs", "encode", lambda text, encoding: str.encode(text, "latin1"))
    allow("copyreg copy_reg", "_reconstructor", _reconstruct)
    allow("collections", "OrderedDict", collections.OrderedDict)
    allow("collections", "defaultdict", lambda factory=None: {})

    allow("numpy", "dtype", stand_ins.Dtype)
    allow("numpy numpy.matrixlib.defmatrix", "ndarray matrix", StandIn)
    allow("numpy.core.multiarray numpy._core.multiarray", "_reconstruct", stand_ins.Array)
    allow("numpy.core.multiarray numpy._core.multiarray", "scalar", stand_ins.scalar)
    allow("numpy.core.numeric numpy._core.numeric", "_frombuffer", stand_ins.array_from_buffer)
    for form, matrix in stand_ins.SPARSE_FORMATS.items():
        modules = f"scipy.sparse scipy.sparse.{form} scipy.sparse._{form} scipy.sparse._arrays"
        allow(modules, f"{form}_matrix {form}_array", matrix)

    for graph in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph):
        allow(f"networkx.classes.{graph.__name__.lower()}", graph.__name__, graph)
    allow("networkx.classes.filters", "no_filter", nx.NoFilter)
    allow("networkx.classes.filters", "show_nodes", nx.ShownNodes)
    allow("networkx.classes.function", "frozen", StandIn)
    allow("networkx.classes.coreviews", "FilterAtlas", nx.FilteredNodes)
    allow(
        "networkx.classes.coreviews", "FilterAdjacency FilterMultiAdjacency", nx.FilteredAdjacency
    )
    # A graph caches the views through which it has been looked at.
    allow("networkx.classes.coreviews", "AtlasView AdjacencyView MultiAdjacencyView", StandIn)
    views = (
        "NodeView EdgeView InEdgeView OutEdgeView MultiEdgeView InMultiEdgeView OutMultiEdgeView "
        "DegreeView DiDegreeView InDegreeView OutDegreeView MultiDegreeView DiMultiDegreeView "
        "InMultiDegreeView OutMultiDegreeView"
    )
    allow("networkx.classes.reportviews", views, StandIn)

    storages = {"Bool": "?", "Byte": "u1", "Char": "i1", "Short": "i2", "Int": "i4", "Long": "i8"}
    storages |= {"BFloat16": "bfloat16", "Half": "f2", "Float": "f4", "Double": "f8"}
    for name, code in storages.items():
        allow("torch torch.cuda", f"{name}Storage", code)
    allow("torch", "Size", tuple)
    allow("torch._utils", "_rebuild_tensor _rebuild_tensor_v2", stand_ins.Tensor)
    allow("torch._utils", "_rebuild_parameter", lambda tensor, *flags: tensor)
    allow("torch.storage", "_load_from_bytes", _nested_storage)
    allow("torch_geometric.data.data", "Data", stand_ins.Data)
    allow("torch_geometric.data.data", "DataEdgeAttr DataTensorAttr", StandIn)
    allow("torch_geometric.data.storage", "GlobalStorage", stand_ins.Store)
    return allowed


ALLOWED = _allowlist()


class _Unpickler(pickle.Unpickler):
    def __init__(self, contents: bytes, storages: Callable[[Any], Any] | None) -> None:
        # Latin-1 passes the bytes of Python 2's arrays through unchanged.
        super().__init__(io.BufferedReader(io.BytesIO(contents), 1 << 16), encoding="latin1")
        self.storages = storages

    def find_class(self, module: str, name: str) -> Any:
        found = ALLOWED.get((module, name))
        if found is None:
            raise InputError(
                f"the pickle names {module}.{name}, which is not on the allowlist, and nothing was "
                "run; if you trust the file, load it yourself and pass the graphs to GraphSet"
            )
        if isinstance(found, (type, str)):
            return found
        # A pickle can set the attributes of a function, so it gets one that is thrown away.
        return lambda *arguments: found(*arguments)

    def persistent_load(self, identifier: Any) -> Any:
        if self.storages is None:
            raise ValueError("it refers to data outside itself")
        return self.storages(identifier)


def load(
    contents: Contents, start: int = 0, storages: Callable[[Any], Any] | None = None
) -> tuple[Any, int]:
    """The object whose pickle is at ``start``, and where that pickle ends."""
    end = start + core.measure_pickle(np.frombuffer(contents, np.uint8)[start:])
    return _Unpickler(contents[start:end], storages).load(), end


def load_all(contents: Contents) -> Any:
    """The object in a file, or a list if several were dumped one after another."""
    objects, end = [], 0
    while end < len(contents) and contents[end : end + 3].strip():
        loaded, end = load(contents, end)
        objects.append(loaded)
    return objects[0] if len(objects) == 1 else objects
