"""Writing a split as a folder of CSV files with a manifest, whole or not at all."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, PathLike
from graphgauge._core import __version__
from graphgauge._core import links as core
from graphgauge.io.atomic import atomic_file, write_text
from graphgauge.io.files import naming
from graphgauge.io.ids import Labels
from graphgauge.links.arrays import ARRAYS
from graphgauge.links.network import Network

FORMAT = "graphgauge-split"
VERSION = 1
MANIFEST = "manifest.json"

NODE_FILES = {1: ["nodes.csv"], 2: ["sources.csv", "targets.csv"]}
_OWN_FILES = {MANIFEST, *NODE_FILES[1], *NODE_FILES[2], *(f"{name}.csv" for name in ARRAYS)}
#: Nodes are their own numbers, and are not listed; or they have whole numbers or text as ids.
ID_TYPES = ("position", "integer", "text")
_ROWS_AT_ONCE = 1 << 22


def write_split(
    folder: PathLike,
    network: Network,
    arrays: Mapping[str, Ints],
    seed: int | None,
    settings: dict[str, Any],
    overwrite: bool,
) -> None:
    network._refuse_typed("saving")
    sizes = network._space.sides
    spellings = list(map(spelling_of, network._labels)) or [(None, None)] * len(sizes)
    id_types = [ID_TYPES[(text is not None) + (ids is not None)] for text, ids in spellings]
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"graphgauge {__version__}",
        "kind": network.kind,
        "nodes": [{"count": size, "ids": ids} for size, ids in zip(sizes, id_types)],
        "seed": seed,
        "settings": settings,
        "shapes": {name: arrays[name].shape[:-1] for name in ARRAYS},
    }
    rows = {name: network._checked(arrays[name], name)[0] for name in ARRAYS}
    with (
        whole_folder(folder, overwrite) as draft,
        progress.stage("Saving", sum(map(len, rows.values()))),
    ):
        for name, size, spelling in zip(NODE_FILES[len(sizes)], sizes, spellings):
            if network._labels:
                nodes = np.tile(np.arange(size), (2, 1)).T
                _write_pairs(draft / name, b"node,id\n", nodes, (None, None), spelling)
        for name, pairs in rows.items():
            _write_pairs(
                draft / f"{name}.csv", b"source,target\n", pairs, spellings[0], spellings[-1]
            )
            progress.advance(len(pairs))
        write_text(draft / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def spelling_of(labels: Labels) -> tuple[bytes | None, Ints | None]:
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
