"""The one opener: it expands a file, tells its format, and names it in errors."""

from __future__ import annotations

import importlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import PathLike
from graphgauge._core.runtime import CheckedArrays, check_memory

#: The most bytes to which a compressed file, or a member of an archive, may expand.
MOST_EXPANDED = 1 << 32
#: A compressed table may expand by this factor.
_TABLE_EXPANSION = 200
_LARGE = 1 << 22

_COMPRESSION = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8))|(?P<lzma>\xfd7zXZ)"
)
#: How each format starts.
_BINARY_FORMATS = {
    "graphgauge": rb"\x89GGAUGE\n",
    "zip": rb"PK\x03\x04",
    "npy": rb"\x93NUMPY",
    "torch": rb"\x80.{1,10}\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19",
    "pickle": rb"\x80",
    "MATLAB": rb"MATLAB 5",
    "Parquet": rb"PAR1\x15",
    "GEXF": rb"(\xef\xbb\xbf)?\s*(<[?!].*)?<gexf",
    "GraphML": rb"(\xef\xbb\xbf)?\s*<(\?xml|(\w+:)?graphml)",
}
_TEXT_FORMATS = {
    "Matrix Market": rb"(?i:%+ ?matrixmarket)",
    "DiGress": rb"N=",
    "graph6": rb">>(graph|sparse)6<<",
    "GML": rb"((Creator|Version|#)[^\n]*\n\s*){0,9}graph\s*\[",
    "Pajek": rb"(%[^\n]*\n\s*){0,9}\*(?i:vertices|network)\s",
    "JSON": rb'\{\s*"|\[\s*\{|\[\s*\[',
}
_EXPORT = "export the edges as CSV or Parquet, or load them yourself and pass the object"
_UNPACK = "unpack it, or compress it with gzip, bzip2 or xz"
_OTHER_FORMATS = {
    "a Git LFS pointer; fetch the real file with git lfs pull": rb"version https://git-lfs",
    "a web page; download the raw file": rb"\s*(?i:<!doctype html|<html)",
    "an Excel or other Office file; save the sheet as CSV": rb"\xd0\xcf\x11\xe0",
    "a MATLAB 7.3 file; save it again with -v7": rb"MATLAB 7\.3",
    "an Arrow file; pass the frame that pyarrow.feather.read_table gives": rb"ARROW1\0",
    f"an HDF5 file; {_EXPORT}": rb"\x89HDF",
    f"an SQLite database; {_EXPORT}": rb"SQLite format 3",
    f"an R data file; {_EXPORT}": rb"(RDX\d\n)?X\n\0",
    f"a Graphviz DOT file; {_EXPORT}": rb'\s*(strict )?(di)?graph[\w" ]*\s*\{\s',
    f"a PDF file; {_EXPORT}": rb"%PDF-",
    f"compressed with Zstandard, 7-Zip or RAR; {_UNPACK}": rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    "a tar archive; unpack it": rb".{257}ustar[\0 ]",
}
_STARTS = {
    **_BINARY_FORMATS,
    **_OTHER_FORMATS,
    **{name: rb"\s*(?:%s)" % start for name, start in _TEXT_FORMATS.items()},
}
_ANY_START = b"(?s)" + b"|".join(b"(?P<n%d>%s)" % each for each in enumerate(_STARTS.values()))
#: For files whose first bytes do not tell.
_SUFFIXES = {
    **dict.fromkeys([".pkl", ".pickle", ".gpickle", ".p", ".pt", ".pth"], "pickle"),
    **dict.fromkeys([".g6", ".s6", ".d6", ".graph6", ".sparse6"], "graph6"),
    **{".graphml": "GraphML", ".gexf": "GEXF", ".gml": "GML", ".json": "JSON"},
    ".adjlist": "lists",
}
_BINARY_SUFFIXES = {".graphs", ".npy", ".npz", ".zip", ".parquet"}


class YieldingFile(io.BytesIO):
    """For a parser that keeps the GIL, and sees Ctrl-C only when it asks Python code for more."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size)

    def readinto(self, buffer: Any) -> int:
        return super().readinto(buffer)


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put a file's name in front of any complaint about what it says. A frame has no name."""
    name = os.fspath(path) if isinstance(path, (str, os.PathLike)) else "the table"
    try:
        yield
    except OSError as cause:
        raise InputError(f"cannot read {name}: {cause.strerror or cause}") from None
    except InputError as cause:
        if str(cause).startswith("cannot read "):
            raise
        raise InputError(f"{name}: {cause}") from None


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Name the file in any error. Libraries raise errors of every type at a damaged file."""
    if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
        raise InputError(f"path must name a file or a folder, not {path!r:.80}")
    try:
        with CheckedArrays():
            yield
    except InputError as cause:
        if str(cause).startswith("cannot read "):
            raise
        raise InputError(f"cannot read {path}: {cause}") from None
    except MemoryError:
        raise InputError(f"cannot read {path}: it needs more memory than there is") from None
    except Exception as cause:
        reason = getattr(cause, "strerror", None) or f"it is truncated or damaged ({cause!s:.200})"
        raise InputError(f"cannot read {path}: {reason}") from cause


def path_and_split(path: PathLike, split: str | None) -> tuple[str, str | None]:
    """A path such as ``~/planar.pkl::test`` as a file's name, and what to take from that file."""
    name = os.path.expanduser(path)
    if "::" not in name or os.path.exists(name):
        return name, None if split is None else str(split)
    name, _, named = name.rpartition("::")
    if split not in (None, named):
        raise InputError(f"it names the split {named!r}, but split is {split!r}")
    return name, named


def open_file(path: PathLike, encoding: str | None = None) -> tuple[str, bytes]:
    """A file's format and its bytes, of which those of text are UTF-8.

    The bytes are read, and never mapped into memory, so the file is free to change afterwards.
    """
    with open(os.path.expanduser(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size >= _LARGE and re.match(_BINARY_FORMATS["graphgauge"], file.peek()):
            # NumPy's memory comes in huge pages, which fill twice as fast. It is only sliced.
            buffer = np.empty(size, np.uint8).data
            return "graphgauge", cast(bytes, buffer[: file.readinto(buffer)].toreadonly())
        check_memory(size)
        data = file.read()
    suffix = os.path.splitext(re.sub(r"\.(gz|bz2|xz)$", "", os.fspath(path).lower()))[1]
    if compression := _COMPRESSION.match(data):
        data = _expand(data, str(compression.lastgroup), suffix)
    format = _format_of(data, suffix)
    if format not in _BINARY_FORMATS and (encoding or not data.isascii() or b"\0" in data[:4096]):
        data = _as_utf8(data, encoding)
        format = _format_of(data, suffix)
    return format, data


def check_expansion(size: int) -> None:
    if size > MOST_EXPANDED:
        raise InputError("it expands past the limit of 4 GiB; store it uncompressed or in shards")


def _expand(packed: bytes, module: str, suffix: str) -> bytes:
    expanded = io.BytesIO()
    with importlib.import_module(module).open(io.BytesIO(packed)) as file:
        is_table = _format_of(file.peek(1024), suffix) in ("table", "lists", "Matrix Market")
        while expanded.write(file.read(1 << 22)):
            check_memory(expanded.tell() // 4)
            if not is_table:
                check_expansion(expanded.tell())
            elif expanded.tell() > _TABLE_EXPANSION * len(packed) + (1 << 24):
                raise InputError(f"it expands more than {_TABLE_EXPANSION} times; unpack it first")
    return expanded.getvalue()


def _format_of(data: bytes, suffix: str) -> str:
    if start := re.match(_ANY_START, data[:1024]):
        format = list(_STARTS)[int(str(start.lastgroup)[1:])]
        if format in _OTHER_FORMATS:
            raise InputError(f"it is {format}")
        return format
    format = _SUFFIXES.get(suffix, "table")
    if (format != "table" or suffix in _BINARY_SUFFIXES) and (not data or data.isspace()):
        raise InputError("it is empty")
    # The oldest protocols of pickle have no mark of their own.
    if suffix in _BINARY_SUFFIXES or (format == "pickle" and data[:1] not in b"(]}c"):
        raise InputError(f"it does not start as a {suffix} file does")
    return format


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    check_memory(2 * len(data))
    try:
        data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
        if b"\0" not in data[:4096]:
            return data
        cause = "it has zero bytes"
    except (LookupError, UnicodeError) as error:
        cause = str(error)
    raise InputError(
        f"it is neither {encoding or 'UTF-8'} text nor in a binary format that is read ({cause}). "
        "If it is other text, such as UTF-16, name its encoding, as in encoding='utf-16' or "
        "encoding='cp1252' (--encoding)"
    )
