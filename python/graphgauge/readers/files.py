"""Tell the formats apart, by their first bytes where possible, and read folders."""

from __future__ import annotations

import codecs
import importlib
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphgauge import storage
from graphgauge.errors import InputError
from graphgauge.graphs import stored
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.convert import chosen_labels
from graphgauge.graphs.export import collector_paused
from graphgauge.graphs.parts import Part, join
from graphgauge.readers import graphml, numpy_files, pickles, text, torch_files
from graphgauge.readers.objects import graphs_in, no_splits, unknown_split
from graphgauge.storage import Contents

#: The most bytes to which a compressed file, or a member of an archive, may expand.
MOST_EXPANDED = 1 << 32

_COMPRESSIONS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "lzma": re.compile(rb"\xfd7zXZ"),
}
_PICKLE_SUFFIXES = {".pkl", ".pickle", ".gpickle", ".p", ".pt", ".pth"}
_GRAPH6_SUFFIXES = {".g6", ".s6", ".d6", ".graph6", ".sparse6"}
_BINARY_SUFFIXES = {".graphs", ".npy", ".npz", ".zip"}
_SUFFIXES = _PICKLE_SUFFIXES | _GRAPH6_SUFFIXES | _BINARY_SUFFIXES | {".graphml", ".mtx"}
_NOT_GRAPHS = re.compile(r"\.|~\$|__MACOSX$|(readme|licen[cs]e)\b|thumbs\.db$|desktop\.ini$", re.I)


def read_path(path: Path, split: str | None, options: Options) -> Part:
    with collector_paused():
        with _blaming(path):
            if not path.is_dir():
                return _read_file(path, split, options)
        return _read_folder(path, split, options)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the file in any error. Libraries raise errors of every type at a damaged file."""
    try:
        yield
    except InputError as cause:
        message = str(cause) if str(path) in str(cause) else f"cannot read {path}: {cause}"
        raise InputError(message) from None
    except MemoryError:
        raise InputError(f"cannot read {path}: it needs more memory than there is") from None
    except Exception as cause:
        reason = getattr(cause, "strerror", None) or f"it is truncated or damaged ({cause!s:.200})"
        raise InputError(f"cannot read {path}: {reason}") from cause


def _read_folder(folder: Path, split: str | None, options: Options) -> Part:
    with _blaming(folder):
        entries = [entry for entry in folder.iterdir() if not _NOT_GRAPHS.match(entry.name)]
        entries.sort(key=_natural_order)
        files = {entry.name: entry for entry in entries if not entry.is_dir()}
        folders = [entry for entry in entries if entry.name not in files]
        if text.is_tu_set(files):
            no_splits(split)
            return text.read_tu(files, lambda name: _contents(files[name]), options)
        if not entries:
            raise InputError("the folder is empty")
        if split is not None or not files:
            splits = {entry.name.split(".")[0]: entry for entry in [*files.values(), *folders]}
            if split not in splits:
                raise unknown_split(split, list(splits))
            files = {name: file for name, file in files.items() if name.split(".")[0] == split}
            if splits[split] in folders:
                return _read_folder(splits[split], None, options)
    parts = []
    for file in files.values():
        with _blaming(file):
            parts.append(_read_file(file, None, options, in_folder=True))
    with _blaming(folder):
        return join(parts)


def _natural_order(path: Path) -> tuple[list[object], str]:
    """Puts graph_2 before graph_10."""
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name


def _contents(path: Path) -> Contents:
    contents = storage.contents_of(path)
    for module, magic in _COMPRESSIONS.items():
        if magic.match(contents):
            expanded = io.BytesIO()
            with importlib.import_module(module).open(io.BytesIO(contents)) as file:
                while expanded.write(file.read(1 << 22)):
                    _check_expansion(expanded.tell())
            return expanded.getvalue()
    return contents


def _check_expansion(size: int) -> None:
    if size > MOST_EXPANDED:
        raise InputError("it expands past the limit of 4 GiB; store it uncompressed or in shards")


def _read_file(path: Path, split: str | None, options: Options, in_folder: bool = False) -> Part:
    contents = _contents(path)
    head = contents[:256]
    suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix
    if head.startswith(b"PK\x03\x04"):
        return _read_archive(zipfile.ZipFile(io.BytesIO(contents)), split, options)
    if head.startswith(numpy_files.MAGIC):
        return graphs_in(numpy_files.load_npy(contents), split, options)
    if torch_files.is_legacy(head):
        return graphs_in(torch_files.load_legacy(contents), split, options)
    if head.startswith(b"\x80") or (head and suffix in _PICKLE_SUFFIXES and head[:1] in b"(]}c"):
        return graphs_in(pickles.load_all(contents), split, options)

    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith(storage.MAGIC):
        part = stored.load(contents)
    elif start.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer; fetch the real file with git lfs pull")
    elif not start and len(contents) == len(head) and (suffix in _SUFFIXES or not in_folder):
        raise InputError("it is empty")
    elif suffix in _BINARY_SUFFIXES | _PICKLE_SUFFIXES:
        raise InputError(f"it does not start as a {suffix} file does")
    elif start.startswith(b"N="):
        part = text.read_digress(contents, options)
    elif suffix in _GRAPH6_SUFFIXES or start.startswith((b">>graph6<<", b">>sparse6<<")):
        part = text.read_graph6(contents)
    elif suffix == ".graphml" or start.startswith((b"<?xml", b"<graphml")):
        part = graphml.read(contents, options)
    elif path.name.endswith("_A.txt"):
        raise InputError("it is one file of a TU data set; pass the folder that holds them all")
    else:
        try:
            part = text.read_edge_list(path, contents)
        except InputError as cause:
            # The reader of tables may suggest one of its own options.
            where = "; links.read_network has the options" * ("=" in str(cause))
            raise InputError(f"{cause} (read as an edge list{where})") from None
    no_splits(split)
    return chosen_labels(part, options)


def _read_archive(archive: zipfile.ZipFile, split: str | None, options: Options) -> Part:
    def read(name: str) -> bytes:
        _check_expansion(archive.getinfo(name).file_size)
        return archive.read(name)

    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    if any(name.endswith("/data.pkl") for name in names):
        return graphs_in(torch_files.load_archive(names, read), split, options)
    if text.is_tu_set(names):
        no_splits(split)
        return text.read_tu(names, read, options)
    if all(name.endswith(".npy") for name in names):
        return numpy_files.read_npz(names, read, split, options)
    raise InputError("it is a zip archive, but no .npz, .pt or TU file; unpack it into a folder")
