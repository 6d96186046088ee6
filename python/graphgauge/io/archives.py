"""NumPy's files and zip archives, with their pickled parts read through the allowlist."""

from __future__ import annotations

import io
import math
import re
import zipfile
from collections.abc import Collection
from functools import lru_cache
from typing import Any, Callable, NamedTuple

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.interrupts import interruptible
from graphgauge._core.runtime import check_memory
from graphgauge.io.files import check_expansion
from graphgauge.io.pickles import load_pickle, load_torch
from graphgauge.io.stubs import Sparse, settled


class Members(NamedTuple):
    """The files of an archive or a folder."""

    names: Collection[str]
    read: Callable[[str], bytes]


def load_npy(contents: bytes) -> Any:
    """The array, as a view of ``contents``; ``numpy.load`` allocates whatever a header claims."""
    first = 10 if contents[6] == 1 else 12
    start = first + int.from_bytes(contents[8:first], "little")
    shape, fortran, dtype = _parse_header(contents[:start])
    if dtype.hasobject:
        return settled(load_pickle(contents[start:]))
    count = math.prod(shape)
    if min(shape, default=0) < 0 or count * dtype.itemsize > len(contents) - start:
        raise InputError(f"it is truncated: an array of the shape {shape} does not fit in it")
    if count * dtype.itemsize < len(contents) - start:
        raise InputError("more follows its first array; save a list of arrays with numpy.savez")
    values = np.frombuffer(contents, dtype, count, start)
    return values.reshape(shape, order="F" if fortran else "C")


@lru_cache(maxsize=1024)
def _parse_header(header: bytes) -> Any:
    """Cached, because parsing takes longer than reading a small graph, and headers repeat."""
    file = io.BytesIO(header)
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)


def load_zip(contents: bytes, split: str | None) -> tuple[str, object]:
    """The format and the contents of torch's or NumPy's archive, or else its `Members`."""
    archive = zipfile.ZipFile(io.BytesIO(contents))
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]

    def read(name: str) -> bytes:
        size = archive.getinfo(name).file_size
        check_expansion(size)
        check_memory(2 * size)
        # Without a size, zipfile expands all that there is, whatever the archive has declared.
        return interruptible(lambda: archive.open(name).read(size + 1), size)

    if any(name.endswith("/data.pkl") for name in names):
        return "torch", load_torch(names, read, len(contents))
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError("it is an Excel workbook (xlsx) or another Office file; save it as CSV")
    if not all(name.endswith(".npy") for name in names):
        return "zip", Members(names, read)
    if split is None and all(re.fullmatch(r"arr_[0-9]+\.npy", name) for name in names):
        ordered = sorted(names, key=lambda name: int(name[4:-4]))
        # Each matrix is dropped once it is converted.
        each = (load_npy(read(name)) for name in ordered)
        return "npz", next(each) if len(names) == 1 else each
    wanted = [f"{split}.npy"] if f"{split}.npy" in names else names
    arrays = {name[:-4]: load_npy(read(name)) for name in wanted}
    if {"format", "shape", "data"} <= arrays.keys():
        return "npz", Sparse.of(arrays["format"].astype(str).item(), arrays)
    return "npz", arrays
