"""Writing a split as a folder of CSV files with a manifest, whole or not at all."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, PathLike
from graphgauge._core import __version__
from graphgauge._core import links as core
from graphgauge.io.atomic import atomic_file, write_text
from graphgauge.io.files import naming
from graphgauge.io.ids import Labels
from graphgauge.links.arrays import ARRAYS, Columns
from graphgauge.links.networks.network import Network

FORMAT = "graphgauge-split"
#: Version 2 adds relations and more columns. A split that has neither is written at version 1.
VERSIONS = (1, 2)
MANIFEST = "manifest.json"

NODE_FILES = {1: ["nodes.csv"], 2: ["sources.csv", "targets.csv"]}
RELATION_FILE = "relations.csv"
#: The first columns of a part's file, by their number.
HEADERS = {2: ["source", "target"], 3: ["head", "relation", "tail"]}
_OWN_FILES = {
    MANIFEST,
    RELATION_FILE,
    *NODE_FILES[1],
    *NODE_FILES[2],
    *map("{}.csv".format, ARRAYS),
}
#: Nodes are their own numbers, and are not listed; or they have whole numbers or text as ids.
ID_TYPES = ("position", "integer", "text")
_ROWS_AT_ONCE = 1 << 22


class Spelling(NamedTuple):
    """Ids as CSV fields and the offsets of those, or with no text, as whole numbers."""

    text: bytes | None
    numbers: Ints


def write_split(
    folder: PathLike,
    network: Network,
    arrays: Mapping[str, Ints],
    columns: Columns,
    seed: int | None,
    settings: dict[str, Any],
    overwrite: bool,
) -> None:
    sizes = network._space.sides
    sides: list[Spelling | None] = [spelling_of(labels) for labels in network._labels]
    sides = sides or [None] * len(sizes)
    manifest = {
        "format": FORMAT,
        "version": 2 if network.num_relations or columns else 1,
        "written_by": f"graphgauge {__version__}",
        "kind": network.kind,
        "nodes": list(map(_described, sizes, sides)),
        "seed": seed,
        "settings": settings,
        "shapes": {name: arrays[name].shape[:-1] for name in ARRAYS},
    }
    spellings = [sides[0], sides[-1]]
    id_files = list(zip(NODE_FILES[len(sizes)], ["node", "node"], sizes, sides))
    if network.num_relations:
        relations = spelling_of(network.relation_ids)
        spellings.insert(1, relations)
        id_files.append((RELATION_FILE, "relation", network.num_relations, relations))
        manifest["relations"] = _described(network.num_relations, relations)
    if columns:
        manifest["columns"] = {
            name: {title: str(values.dtype) for title, values in own.items()}
            for name, own in columns.items()
        }
    rows = {name: network._checked(arrays[name], name)[0] for name in ARRAYS}
    with (
        whole_folder(folder, overwrite) as draft,
        progress.stage("Saving", sum(map(len, rows.values()))),
    ):
        for name, title, size, spelling in id_files:
            if spelling is not None:
                numbers = np.arange(size)
                _write_table(draft / name, {title: (numbers, None), "id": (numbers, spelling)})
        for name, array in rows.items():
            table = dict(zip(HEADERS[network._width], zip(array.T, spellings)))
            for title, values in columns.get(name, {}).items():
                table[title] = values.ravel(), None
            _write_table(draft / f"{name}.csv", table)
            progress.advance(len(array))
        write_text(draft / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def _described(count: int, spelling: Spelling | None) -> dict[str, object]:
    if spelling is None:
        return {"count": count, "ids": "position"}
    return {"count": count, "ids": "integer" if spelling.text is None else "text"}


def spelling_of(labels: Labels) -> Spelling:
    if labels.dtype != object:
        return Spelling(None, labels)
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
    return Spelling(b"".join(fields), np.cumsum([0, *map(len, fields)], dtype=np.int64))


def _write_table(path: Path, table: Mapping[str, tuple[NDArray[Any], Spelling | None]]) -> None:
    """Write columns by their titles. One that has a spelling holds positions in it."""
    count = min(len(values) for values, _ in table.values())
    with atomic_file(path) as file:
        file.write(",".join(table).encode() + b"\n")
        for start in range(0, count, _ROWS_AT_ONCE):
            end = min(start + _ROWS_AT_ONCE, count)
            cells = [_cells(values[start:end], spelling) for values, spelling in table.values()]
            file.writelines(core.format_rows(cells, end - start))


def _cells(
    values: NDArray[Any], spelling: Spelling | None
) -> NDArray[Any] | tuple[Ints, bytes | None, Ints]:
    if values.dtype.kind == "M":
        dates = values.astype(bytes)
        starts = np.concatenate([[0], np.cumsum(np.char.str_len(dates))])
        return np.arange(len(dates)), dates.tobytes().replace(b"\0", b""), starts
    values = np.ascontiguousarray(values)
    return values if spelling is None else (values, *spelling)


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
def whole_folder(folder: PathLike, overwrite: bool) -> Iterator[Path]:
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
