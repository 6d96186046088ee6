"""Named arrays in a file of NumPy, torch or pickle."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import PathLike
from graphgauge.io import formats
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import open_file, reading
from graphgauge.io.stubs import settled


def load_arrays(
    path: PathLike, advice: str = "numpy.savez or torch.save", single: str | None = None
) -> Mapping[str, object]:
    """The file's dictionary. A file of one array is taken only if that has the name ``single``."""
    with reading(path):
        format, data = open_file(path)
        found = None
        if format in ("npy", "zip", "torch", "pickle"):
            found = settled(formats.load(format, data, None, EdgeOptions())[1])
        if single is not None and isinstance(found, np.ndarray):
            return {single: found}
        if not isinstance(found, Mapping):
            raise InputError(
                f"it must be a NumPy or torch file with a dictionary of arrays; use {advice}"
            )
        return {key: settled(value) for key, value in found.items()}
