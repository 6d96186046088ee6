"""MATLAB's files. SciPy reads them, once it is clear that damage would not crash it."""

from __future__ import annotations

import io
import math
import struct
import zlib
from collections.abc import Iterator

from graphgauge._core.runtime import check_memory
from graphgauge.io import files

_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _LAST_NUMERIC = 1, 2, 3, 5, 15
_COMPLEX = 0x800


def load_matlab(data: bytes, split: str | None) -> object:
    """The variables by name, or the only square matrix among them."""
    import scipy.io

    _check(memoryview(data)[128:], "<" if data[126:128] == b"IM" else ">")
    variables = {}
    for name, value in scipy.io.loadmat(io.BytesIO(data), simplify_cells=True).items():
        if isinstance(value, dict):
            variables.update({f"{name}.{field}": item for field, item in value.items()})
        elif not name.startswith("__"):
            variables[name] = value
    for value in variables.values():
        if hasattr(value, "check_format"):
            value.check_format()
    shapes = {name: getattr(value, "shape", ()) for name, value in variables.items()}
    square = [name for name, shape in shapes.items() if len(shape) == 2 and len(set(shape)) == 1]
    return variables[square[0]] if split is None and len(square) == 1 else variables


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the bytes of each element."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        start, at = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        if kind >> 16:  # a small element shares its eight bytes with its tag
            kind, size, start, at = kind & 0xFFFF, kind >> 16, start - 4, start
        if start + size > min(at, len(data)):
            raise ValueError("an element runs past its end")
        yield kind, data[start : start + size]


def _expanded(packed: memoryview, order: str) -> memoryview:
    """The one element that is compressed here. Its tag tells its size."""
    size = 8 + struct.unpack(f"{order}II", zlib.decompressobj().decompress(packed, 8))[1]
    files.check_expansion(size)
    check_memory(2 * size)
    return memoryview(zlib.decompressobj().decompress(packed, size))


def _check(data: memoryview, order: str) -> None:
    """SciPy trusts the type of each element, and the number of elements that an array claims."""
    for kind, body in _elements(data, order):
        if kind == _COMPRESSED:
            _check(_expanded(body, order), order)
        elif kind == _MATRIX and body:
            (_, flags), (_, shape), *rest = _elements(body, order)
            bits, kinds = struct.unpack(f"{order}II", flags)[0], [kind for kind, _ in rest]
            if bits & 0xFF in (_CELL, _STRUCT, _OBJECT):
                fits = math.prod(struct.unpack(f"{order}{len(shape) // 4}i", shape)) <= len(body)
            else:
                arrays = (3 if bits & 0xFF == _SPARSE else 1) + bool(bits & _COMPLEX)
                is_whole = len(kinds) == 1 + arrays and _MATRIX not in kinds and len(shape) >= 8
                fits = is_whole or bits & 0xFF > _LAST_NUMERIC
            if not fits or _COMPRESSED in kinds:
                raise ValueError("an array does not match its header")
            _check(body, order)
        elif kind != _MATRIX and kind not in _PLAIN_TYPES:
            raise ValueError("an element has an unknown type")
