"""NumPy's ``.npy`` and ``.npz``, with their pickled parts read through the allowlist."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Callable

import numpy as np

from graphgauge.errors import InputError
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.convert import convert
from graphgauge.graphs.parts import Part
from graphgauge.readers import pickles
from graphgauge.readers.objects import graphs_in
from graphgauge.readers.stand_ins import Sparse, settled
from graphgauge.storage import Contents

MAGIC = b"\x93NUMPY"


def load_npy(contents: Contents) -> Any:
    """The array, as a view of ``contents``; ``numpy.load`` allocates whatever a header claims."""
    first = 10 if contents[6] == 1 else 12
    start = first + int.from_bytes(contents[8:first], "little")
    shape, fortran, dtype = _parse_header(contents[:start])
    if dtype.hasobject:
        return settled(pickles.load_all(contents[start:]))
    count = math.prod(shape)
    if min(shape, default=0) < 0 or count * dtype.itemsize > len(contents) - start:
        raise InputError(f"it is truncated: an array of the shape {shape} does not fit in it")
    if count * dtype.itemsize < len(contents) - start:
        raise InputError("more follows its first array; save a list of arrays with numpy.savez")
    return np.frombuffer(contents, dtype, count, start).reshape(
        shape, order="F" if fortran else "C"
    )


@lru_cache(maxsize=1024)
def _parse_header(header: bytes) -> Any:
    """Cached, because parsing takes longer than reading a small graph, and headers repeat."""
    file = io.BytesIO(header)
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)


def read_npz(
    names: Sequence[str], read: Callable[[str], bytes], split: str | None, options: Options
) -> Part:
    if split is None and all(re.fullmatch(r"arr_[0-9]+\.npy", name) for name in names):
        if len(names) == 1:
            return graphs_in(load_npy(read(names[0])), None, options)
        ordered = sorted(names, key=lambda name: int(name[4:-4]))
        return convert((load_npy(read(name)) for name in ordered), options)
    wanted = [f"{split}.npy"] if f"{split}.npy" in names else names
    arrays = {name[:-4]: load_npy(read(name)) for name in wanted}
    if {"format", "shape", "data"} <= arrays.keys():
        return graphs_in(Sparse.from_npz(arrays), split, options)
    return graphs_in(arrays, split, options)
