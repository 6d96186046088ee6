"""A split as a folder of CSV files with a manifest."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from graphgauge import progress
from graphgauge._core import __version__
from graphgauge._core import links as core
from graphgauge._types import Ints, PathLike
from graphgauge.errors import InputError, check_seed, choice, whole
from graphgauge.io.atomic import atomic_file, write_text
from graphgauge.io.edges import EdgeList
from graphgauge.io.files import naming
from graphgauge.io.ids import Coded, Labels, find_ids
from graphgauge.io.tables import TextTable
from graphgauge.links.arrays import check_range
from graphgauge.links.network import KINDS, MOST_NODES, Network
from graphgauge.links.splits import ARRAYS, Split, assemble

FORMAT = "graphgauge-split"
VERSION = 1
MANIFEST = "manifest.json"

_NODE_FILES = {1: ["nodes.csv"], 2: ["sources.csv", "targets.csv"]}
_OWN_FILES = {MANIFEST, *_NODE_FILES[1], *_NODE_FILES[2], *(f"{name}.csv" for name in ARRAYS)}
#: Nodes are their own numbers, and are not listed; or they have whole numbers or text as ids.
_ID_TYPES = ("position", "integer", "text")
_FOLD_NAME = r"(?ai)(?:fold|split|seed|run)[-_ ]?(\d+)"
_TRAINING_FILE = r"(?i).*train.*\.(csv|tsv|txt|edgelist|npy|parquet|gz|bz2|xz)"
_ROWS_AT_ONCE = 1 << 22


def save_split(split: Split, folder: PathLike, overwrite: bool) -> None:
    network = split.network
    sizes = network._space.sides
    spellings = list(map(_spelling, network._labels)) or [(None, None)] * len(sizes)
    id_types = [_ID_TYPES[(text is not None) + (ids is not None)] for text, ids in spellings]
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"graphgauge {__version__}",
        "kind": network.kind,
        "nodes": [{"count": size, "ids": ids} for size, ids in zip(sizes, id_types)],
        "seed": split.seed,
        "settings": split.settings,
        "shapes": {name: getattr(split, name).shape[:-1] for name in ARRAYS},
    }
    rows = {name: network._checked(getattr(split, name), name)[0] for name in ARRAYS}
    with (
        _whole_folder(folder, overwrite) as draft,
        progress.stage("Saving", sum(map(len, rows.values()))),
    ):
        for name, size, spelling in zip(_NODE_FILES[len(sizes)], sizes, spellings):
            if network._labels:
                nodes = np.tile(np.arange(size), (2, 1)).T
                _write_pairs(draft / name, b"node,id\n", nodes, (None, None), spelling)
        for name, pairs in rows.items():
            _write_pairs(
                draft / f"{name}.csv", b"source,target\n", pairs, spellings[0], spellings[-1]
            )
            progress.advance(len(pairs))
        write_text(draft / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def save_folds(folds: Sequence[Split], folder: PathLike, overwrite: bool) -> None:
    """Write fold-1, fold-2 and so on, all or none, in place of whatever split was there."""
    with _whole_folder(folder, overwrite) as draft:
        for number, fold in enumerate(folds, 1):
            save_split(fold, draft / f"fold-{number}", False)


def _spelling(labels: Labels) -> tuple[bytes | None, Ints | None]:
    """Integer ids as they are, or others as CSV fields and the offsets of those."""
    if labels.dtype != object:
        return None, labels
    names = list(map(str, labels.tolist()))
    if len(set(names)) < len(names):
        raise InputError(
            "two nodes have ids that are the same as text, such as 7 and '7'; rename one"
        )
    needs_quotes = re.compile(r'[,"\r\n]|^[\s#%\ufeff]|\s$|^$').search
    quoted = ('"' + name.replace('"', '""') + '"' if needs_quotes(name) else name for name in names)
    try:
        fields = list(map(str.encode, quoted))
    except UnicodeError as cause:
        raise InputError(f"a node's id cannot be written as UTF-8: {cause}") from None
    return b"".join(fields), np.cumsum([0, *map(len, fields)], dtype=np.int64)


def _write_pairs(path: Path, header: bytes, pairs: Ints, sources: Any, targets: Any) -> None:
    with atomic_file(path) as file:
        file.write(header)
        for start in range(0, len(pairs), _ROWS_AT_ONCE):
            file.writelines(
                core.format_pairs(pairs[start : start + _ROWS_AT_ONCE], sources, targets)
            )


def check_destination(folder: PathLike, overwrite: bool) -> None:
    """Refuse a destination where saving would destroy something unasked."""
    if not os.path.lexists(folder):
        return
    with naming(folder):
        if not os.path.isdir(folder):
            raise InputError("it exists and is not a folder; choose another name")
        present = sorted(Path(folder).iterdir())
        are_folds = all(re.fullmatch(r"fold-\d+", path.name) and path.is_dir() for path in present)
        for saved in present if are_folds else [Path(folder)]:
            if (foreign := _foreign_file(saved)) is not None:
                raise InputError(
                    f"it holds {str(foreign.relative_to(folder))!r}, which is no part of a saved "
                    "split; choose a new or empty folder"
                )
        if present and not overwrite:
            raise InputError(
                "it already holds a split; pass overwrite=True (--overwrite) to replace it"
            )


def saved_files(folder: PathLike) -> list[str]:
    """The paths that belong to a split saved in ``folder``."""
    return [os.path.join(folder, name) for name in sorted(_OWN_FILES)]


def _foreign_file(folder: Path) -> Path | None:
    """Something in ``folder`` that saving a split did not put there."""
    present = sorted(folder.iterdir())
    foreign = [path for path in present if path.name not in _OWN_FILES or not path.is_file()]
    return next(iter(foreign or ([] if has_own_manifest(folder) else present)), None)


def has_own_manifest(folder: PathLike) -> bool | None:
    """Whether ``folder`` has the manifest of a saved split; None if it has one that is damaged."""
    try:
        return bool(json.loads(Path(folder, MANIFEST).read_bytes()).get("format") == FORMAT)
    except (OSError, AttributeError):
        return False
    except (ValueError, RecursionError):
        return None


@contextmanager
def _whole_folder(folder: PathLike, overwrite: bool) -> Iterator[Path]:
    """A draft folder beside ``folder``, which takes its place once it is complete."""
    check_destination(folder, overwrite)
    target = Path(folder).resolve()
    draft = target.parent / f".{target.name[:100]}.{os.urandom(6).hex()}.partial"
    replaced = draft.with_suffix(".replaced")
    try:
        draft.mkdir(parents=True)
        yield draft
        check_destination(folder, overwrite)
        if target == Path.cwd():
            # A shell would be left in a deleted folder. The manifest goes first and comes last.
            for name in sorted(os.listdir(target), key=MANIFEST.__ne__):
                path = target / name
                (shutil.rmtree if path.is_dir() and not path.is_symlink() else os.unlink)(path)
            for name in sorted(os.listdir(draft), key=MANIFEST.__eq__):
                os.rename(draft / name, target / name)
            return
        try:
            if target.exists():
                shutil.copymode(target, draft)
                target.rename(replaced)
            draft.rename(target)
        finally:
            if replaced.exists() and not target.exists():
                replaced.rename(target)
        shutil.rmtree(replaced, ignore_errors=True)
    except (OSError, InputError) as error:
        cause = error.__cause__ if isinstance(error, InputError) else error
        if not isinstance(cause, OSError):
            raise
        raise InputError(f"cannot write {folder}: {cause.strerror or cause}") from cause
    finally:
        with suppress(OSError):
            shutil.rmtree(draft)


def load_split(folder: PathLike) -> Split:
    """Read a folder that `Split.save` wrote.

    >>> import tempfile
    >>> from graphgauge import links
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     links.split([(i, i + 1) for i in range(20)]).save(folder)
    ...     load_split(folder)
    Split(train=17, val=1, test=2, negatives=uniform, seed=0)
    """
    if folds := fold_folders(folder):
        raise InputError(f"{folder} holds {len(folds)} splits; load one, such as {folds[0]}")
    return read_saved(folder)


def fold_folders(folder: PathLike) -> list[Path]:
    """The folders such as fold-1 or seed_0 in ``folder``, in order, unless it is a split itself."""
    if not os.path.isdir(folder) or has_own_manifest(folder) is not False:
        return []
    with naming(folder):
        paths = sorted(Path(folder).iterdir())
    if any(re.fullmatch(_TRAINING_FILE, path.name) for path in paths):
        return []
    numbers = {
        path: int(match[1])
        for path in paths
        if (match := re.fullmatch(_FOLD_NAME, path.name)) and path.is_dir()
    }
    return sorted(numbers, key=numbers.__getitem__)


def read_saved(folder: PathLike, *, may_grow: bool = False) -> Split:
    """The split in ``folder``. With ``may_grow``, rows may have been added to its files."""
    manifest = _read_manifest(Path(folder, MANIFEST))
    sizes = tuple(side["count"] for side in manifest["nodes"])
    text = [side["ids"] == "text" for side in manifest["nodes"]]
    labels = tuple(
        _read_nodes(Path(folder, name), side["count"], is_text)
        for name, side, is_text in zip(_NODE_FILES[len(sizes)], manifest["nodes"], text)
        if side["ids"] != "position"
    )
    nodes = Network(
        EdgeList(np.empty((0, 2), np.int64), sizes, labels), directed=manifest["kind"] == "directed"
    )
    arrays = {name: _read_pairs(Path(folder, f"{name}.csv"), nodes) for name in ARRAYS}
    for name, pairs in arrays.items():
        shape = manifest["shapes"][name]
        extra = len(pairs) - np.prod(shape, dtype=object)
        if extra < 0 or (extra and not may_grow):
            raise InputError(
                f"{Path(folder, name + '.csv')} has {len(pairs):,} rows, but the manifest says "
                f"{' × '.join(map(str, shape))}; it was cut short or edited"
            )
        has_grown_edges = len(shape) == 2 and len(arrays[name.removesuffix("_neg")]) > shape[0]
        if not extra and not has_grown_edges:
            arrays[name] = pairs.reshape(*shape, 2)
    with naming(folder):
        return assemble(nodes, arrays, manifest["seed"], manifest["settings"])


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path.parent} is not a saved split: there is no {path}")
    with naming(path):
        try:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
            choice("format", manifest["format"], [FORMAT])
            if manifest["version"] != VERSION:
                raise InputError(
                    f"it has format version {manifest['version']}, and this release reads "
                    f"{VERSION}; upgrade graphgauge"
                )
            sides = 1 + (choice("kind", manifest["kind"], KINDS) == "bipartite")
            unlisted = {
                choice("ids", side["ids"], _ID_TYPES) == "position" for side in manifest["nodes"]
            }
            for side in manifest["nodes"]:
                whole("the count of nodes", side["count"], 0, MOST_NODES)
            shapes = [
                [whole(name, size, 0, 2**31) for size in manifest["shapes"][name]]
                for name in ARRAYS
            ]
            if manifest["seed"] is not None:
                check_seed(manifest["seed"])
            axes = list(map(len, shapes))
            consistent = (
                len(manifest["nodes"]) == sides and len(unlisted) == 1 and set(axes[:3]) == {1}
            )
            if not (consistent and set(axes) <= {1, 2} and isinstance(manifest["settings"], dict)):
                raise TypeError
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError("it is damaged, or is not the manifest of a split") from None
    return manifest


def _read_table(path: Path, header: list[str], groups: list[list[int]], text: bool) -> list[Coded]:
    data = path.read_bytes()
    dialect = ord(","), "", False, True
    first = core.first_rows(data[:64].removeprefix(b"\xef\xbb\xbf"), 0, dialect, 1)
    if not first or first[0][1] != header or not data.endswith((b"\n", b"\r")):
        raise InputError(
            f"it must begin with {','.join(header)} and end with a line break; it is damaged"
        )
    start = data.index(header[-1].encode()) + len(header[-1])
    start += data.startswith(b'"', start)
    return TextTable("a saved split", 2, [], [], [], data, start, dialect).read(groups, text=text)[
        0
    ]


def _read_nodes(path: Path, count: int, text: bool) -> Labels:
    with naming(path):
        ((codes, ids),) = _read_table(path, ["node", "id"], [[1]], text)
        if not len(codes) == len(ids) == count or (count and text != (ids.dtype == object)):
            raise InputError(f"it must list {count:,} distinct ids, as the manifest says")
    return ids[codes[:, 0]]


def _read_pairs(path: Path, nodes: Network) -> Ints:
    with naming(path):
        text = any(labels.dtype == object for labels in nodes._labels)
        groups = [[0], [1]] if nodes.bipartite else [[0, 1]]
        columns = []
        for side, (codes, ids) in enumerate(_read_table(path, ["source", "target"], groups, text)):
            numbers = ids
            if nodes._labels:
                labels = nodes._labels[side]
                same_type = (labels.dtype == object) == (ids.dtype == object)
                numbers = find_ids(labels if same_type else labels.astype(str), ids)
            elif ids.dtype == object:
                raise InputError("its ids must be whole numbers, as the manifest says")
            if (numbers < 0).any():
                raise InputError(
                    f"the id {ids.tolist()[np.argmin(numbers)]!r} is not among the nodes"
                )
            columns.append(numbers[codes])
        pairs: Ints = np.concatenate(columns, axis=1) if nodes.bipartite else columns[0]
        check_range(pairs, "rows", nodes._space.shape)
    return pairs
