"""The files that ``torch.save`` writes, read without torch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

from graphgauge.readers import pickles
from graphgauge.readers.stand_ins import Storage
from graphgauge.storage import Contents

_LEGACY_MAGIC = b"\x8a\x0a" + 0x1950A86A20F9469CFC6C.to_bytes(10, "little")


class _Storages(dict[str, Storage]):
    """The storages that a pickle refers to, by their keys."""

    def __call__(self, identifier: Any) -> Storage:
        _, code, key, *_ = identifier
        if key not in self:
            self[key] = Storage(code)
        return self[key]


def load_archive(names: Sequence[str], read: Callable[[str], bytes]) -> Any:
    """The zip format: a pickle, and one member for each storage."""
    root = next(name for name in names if name.endswith("/data.pkl")).removesuffix("data.pkl")
    big_endian = f"{root}byteorder" in names and read(f"{root}byteorder") == b"big"
    storages = _Storages()
    loaded, _ = pickles.load(read(f"{root}data.pkl"), 0, storages)
    for key, storage in storages.items():
        storage.fill(read(f"{root}data/{key}"), ">" if big_endian else "<")
    return loaded


def is_legacy(head: bytes) -> bool:
    return head.startswith(b"\x80") and _LEGACY_MAGIC in head[:23]


def load_legacy(contents: Contents) -> Any:
    """The format before torch 1.6: five pickles, then each storage after its length."""
    end, storages = 0, _Storages()
    for _ in ("magic", "version", "system"):
        _, end = pickles.load(contents, end)
    loaded, end = pickles.load(contents, end, storages)
    keys, end = pickles.load(contents, end)
    for key in keys:
        start = end + 8
        end = start + int.from_bytes(contents[end:start], "little") * storages[key].dtype.itemsize
        if end > len(contents):
            raise ValueError("a storage runs past the end")
        storages[key].fill(contents[start:end])
    return loaded
