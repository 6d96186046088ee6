"""Sets of graphs in graphgauge's own file format."""

from __future__ import annotations

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import GraphArrays, PathLike
from graphgauge._core import graphs as core
from graphgauge.graphs.labels import Codes
from graphgauge.graphs.parts import Part
from graphgauge.io import container

KIND = "graphs"

_COLUMNS = {
    "node_starts": np.int64,
    "arc_starts": np.int64,
    "neighbors": np.uint32,
    "node_labels": np.int64,
    "edge_labels": np.int64,
}


def save(part: Part, path: PathLike) -> None:
    arrays = {name: array for name, array in zip(_COLUMNS, part.arrays) if array is not None}
    names = [part.names[code] for code in sorted(part.names)]
    header = {"label_names": names, "renumbered": part.renumbered}
    arrays["dropped"] = part.losses[:, :3]
    if part.losses[:, 3].any():
        arrays["one_way_entries"] = part.losses[:, 3]
    container.write_arrays(path, KIND, header, arrays)


def load(contents: bytes) -> Part:
    """The graphs in the bytes of a file, checked so that no file can upset the core."""
    header, arrays = container.unpack_arrays(contents, KIND)
    for name, dtype in _COLUMNS.items():
        if name not in arrays and name.endswith("labels"):
            continue
        if name not in arrays or arrays[name].dtype != dtype or arrays[name].ndim != 1:
            raise InputError(f"it is damaged: {name} is missing or of the wrong type")
    losses, names = arrays.get("dropped"), header.get("label_names")
    if (
        losses is None
        or losses.dtype != np.int64
        or losses.shape[1:] != (3,)
        or type(names) is not list
    ):
        raise InputError("it is damaged: dropped or label_names is missing or of the wrong type")
    one_way = arrays.get("one_way_entries", np.zeros(len(losses), np.int64))
    if one_way.dtype != np.int64 or one_way.shape != (len(losses),):
        raise InputError("it is damaged: one_way_entries is of the wrong type")
    columns = GraphArrays(**{name: arrays[name] for name in _COLUMNS if name in arrays})
    core.validate(columns)
    codes = Codes()
    for name in names:
        codes.encode(name, "the file")
    # Version 0.1.0 did not record this, so its positions may mean nothing.
    renumbered = bool(header.get("renumbered", True))
    return Part(columns, np.column_stack([losses, one_way]), codes.names, renumbered=renumbered)
