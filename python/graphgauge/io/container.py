"""The container of graphgauge's own files: a JSON header, then aligned arrays.

docs/graph-files.md gives the layout.
"""

from __future__ import annotations

import json
import math
import os
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import PathLike
from graphgauge._core import graphs as core
from graphgauge.io.atomic import atomic_file
from graphgauge.io.files import open_file, reading

MAGIC = b"\x89GGAUGE\n"
VERSION = 1

# The magic, the version, the header's checksum and the header's length.
_PREFIX = struct.Struct("<8sIIQ")
_ALIGNMENT = 64
_DTYPES = frozenset(["|b1", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8"])


def write_arrays(
    path: PathLike, kind: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write a file of this ``kind``, whole or not at all. ``header`` must suit JSON."""
    stored = {name: np.require(a, a.dtype.newbyteorder("<"), "C") for name, a in arrays.items()}
    entries, offset = {}, 0
    for name, array in stored.items():
        if array.dtype.str not in _DTYPES:
            raise TypeError(f"{name} has the dtype {array.dtype}, which can't be stored")
        entries[name] = {
            "dtype": array.dtype.str,
            "shape": array.shape,
            "offset": offset,
            "crc32": _checksum(array),
        }
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
    text = json.dumps({"kind": kind, "header": dict(header), "arrays": entries}).encode()
    text += b" " * (-(_PREFIX.size + len(text)) % _ALIGNMENT)
    with atomic_file(path) as file:
        file.write(_PREFIX.pack(MAGIC, VERSION, _checksum(text), len(text)) + text)
        for array in stored.values():
            file.write(array.data)
            file.write(bytes(-array.nbytes % _ALIGNMENT))


def read_arrays(path: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the read-only arrays of a file of this ``kind``."""
    with reading(path):
        return unpack_arrays(open_file(path)[1], kind)


def stored_kind(path: PathLike) -> str | None:
    """The kind of one of our files, or ``None`` for anything else, such as a folder or a pipe."""
    if not os.path.isfile(path):
        return None
    with reading(path), open(path, "rb") as file:
        prefix = file.read(_PREFIX.size)
        if not prefix.startswith(MAGIC):
            return None
        length = min(int.from_bytes(prefix[16:], "little"), os.path.getsize(path))
        return str(_table_of_contents(prefix + file.read(length))[0]["kind"])


def unpack_arrays(contents: bytes, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """``read_arrays`` for the bytes of a file."""
    table, start = _table_of_contents(contents)
    if table["kind"] != kind:
        raise InputError(f"it holds {table['kind']}, not {kind}")
    arrays = {}
    for name, entry in table["arrays"].items():
        try:
            shape, offset = entry["shape"], entry["offset"]
            if entry["dtype"] not in _DTYPES or min([offset, *shape]) < 0 or offset % _ALIGNMENT:
                raise ValueError
            array = np.frombuffer(contents, entry["dtype"], math.prod(shape), start + offset)
            intact = _checksum(array) == entry["crc32"]
            arrays[name] = np.require(array, None, "A").reshape(shape)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise InputError(f"it is truncated or damaged: {name} does not fit in it") from None
        if not intact:
            raise InputError(f"it is damaged: the checksum of {name} is wrong")
    return table["header"], arrays


def _checksum(values: bytes | NDArray[Any]) -> int:
    return core.crc32(np.frombuffer(values, np.uint8))


def _table_of_contents(contents: bytes) -> tuple[dict[str, Any], int]:
    """The parsed header, and the offset at which the arrays start."""
    if contents[: len(MAGIC)] != MAGIC or len(contents) < _PREFIX.size:
        raise InputError("it is not a whole file written by graphgauge")
    _, version, checksum, length = _PREFIX.unpack_from(contents)
    if version != VERSION:
        raise InputError(
            f"it has format version {version}, and this release reads {VERSION}; upgrade graphgauge"
        )
    text = bytes(contents[_PREFIX.size : min(_PREFIX.size + length, len(contents))])
    try:
        table = json.loads(text) if _checksum(text) == checksum else None
    except (ValueError, RecursionError):
        table = None
    fields = {"kind": str, "header": dict, "arrays": dict}
    if not isinstance(table, dict) or any(type(table.get(k)) is not t for k, t in fields.items()):
        raise InputError("its header is truncated or damaged")
    return table, _PREFIX.size + length
