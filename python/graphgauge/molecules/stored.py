"""The file of a prepared set: named arrays in our container, of which some hold text."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, import_extra
from graphgauge._base.types import PathLike
from graphgauge.io.container import unpack_arrays, write_arrays

Array = NDArray[np.generic]

KIND = "molecules"
VERSION = 1


def rdkit_release() -> str:
    """The release of RDKit in use."""
    return str(import_extra("rdkit", "molecules").__version__)


def save(path: PathLike, arrays: Mapping[str, Array]) -> None:
    """Write the arrays. Those of strings are stored as lines."""
    texts = [name for name, array in arrays.items() if array.dtype == object]
    stored = dict(arrays)
    for name in texts:
        lines = "".join(f"{text}\n" for text in arrays[name].tolist())
        stored[name] = np.frombuffer(lines.encode(), np.uint8)
    write_arrays(path, KIND, {"version": VERSION, "rdkit": rdkit_release(), "texts": texts}, stored)


def load(contents: bytes) -> tuple[dict[str, Array], str]:
    """The arrays of a file, and the release of RDKit that made them."""
    header, arrays = unpack_arrays(contents, KIND)
    if header["version"] != VERSION:
        raise InputError(
            f"its molecules are stored in version {header['version']}, and this release reads "
            f"{VERSION}; upgrade graphgauge"
        )
    for name in header["texts"]:
        arrays[name] = np.array(arrays[name].tobytes().decode().split("\n")[:-1], object)
    return arrays, header["rdkit"]
