"""Parts of a split that are not edge lists: NumPy arrays, and a list of partners for each node."""

from __future__ import annotations

from itertools import chain
from pathlib import Path

import numpy as np

from graphgauge._types import PathLike
from graphgauge.errors import InputError
from graphgauge.links.files.sheet import load, naming
from graphgauge.links.sources import Listed, from_ids, number_parts

_SAMPLE_BYTES = 1 << 16


def read_array(path: PathLike, part: str, bipartite: bool) -> tuple[Listed, tuple[int, ...]]:
    """The rows of a ``.npy`` file, and their shape: (n, 2) or (p, k, 2)."""
    with naming(path):
        try:
            # Mapping the file checks the header's size against it before anything is allocated.
            array = np.array(np.lib.format.open_memmap(path, "r"))
        except ValueError as cause:
            raise InputError(f"it is not a whole NumPy array of ids: {cause}") from None
        return number_parts({part: array}, bipartite, are_ids=True)[0], array.shape


def holds_lists(path: PathLike) -> bool:
    """Whether the first rows are whole numbers, of uneven lengths, each for another node."""
    if Path(path).suffix.lower() == ".npy":
        return False
    with naming(path):
        data = load(path)
    end = data.find(b"\n", _SAMPLE_BYTES)
    sample = data if end < 0 else data[:end]
    if sample.translate(None, b"0123456789 \t\r\n"):
        return False
    rows = list(filter(None, map(bytes.split, sample.splitlines())))
    lengths = set(map(len, rows))
    # Up to four columns could be an edge with a weight and a time.
    return len(lengths) > 1 and max(lengths) > 4 and len({row[0] for row in rows}) == len(rows)


def read_lists(path: PathLike, bipartite: bool) -> Listed:
    """Rows of a node and then its partners, as LightGCN and its relatives store them."""
    with naming(path):
        lines = load(path).splitlines()
        for number, line in enumerate(lines, 1):
            if line.translate(None, b"0123456789 \t"):
                raise InputError(f"line {number}: a node and its partners must be whole numbers")
        rows = list(filter(None, map(bytes.split, lines)))
        try:
            ids = np.fromiter(map(int, chain.from_iterable(rows)), np.int64)
        except (OverflowError, ValueError):
            raise InputError("an id is too large for 64 bits") from None
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    starts = np.cumsum(lengths) - lengths
    pairs = np.stack([np.repeat(ids[starts], lengths - 1), np.delete(ids, starts)], axis=1)
    return from_ids(pairs, bipartite)
