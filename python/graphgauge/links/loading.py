"""Reading the folders that `Split.save` writes."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_int, check_seed, choice
from graphgauge._base.types import Ints, PathLike
from graphgauge._core import links as core
from graphgauge.io.edges import EdgeList
from graphgauge.io.files import naming
from graphgauge.io.ids import Coded, Labels, find_ids
from graphgauge.io.tables import TextTable
from graphgauge.links.arrays import ARRAYS, check_range
from graphgauge.links.network import KINDS, Network
from graphgauge.links.nodes import MOST_NODES
from graphgauge.links.saving import (
    FORMAT,
    ID_TYPES,
    MANIFEST,
    NODE_FILES,
    VERSION,
    has_own_manifest,
)
from graphgauge.links.splits import Split, assemble

_FOLD_NAME = r"(?ai)(?:fold|split|seed|run)[-_ ]?(\d+)"
_TRAINING_FILE = r"(?i).*train.*\.(csv|tsv|txt|edgelist|npy|parquet|gz|bz2|xz)"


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
        for name, side, is_text in zip(NODE_FILES[len(sizes)], manifest["nodes"], text)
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
                choice("ids", side["ids"], ID_TYPES) == "position" for side in manifest["nodes"]
            }
            for side in manifest["nodes"]:
                check_int("the count of nodes", side["count"], 0, MOST_NODES)
            shapes = [
                [check_int(name, size, 0, 2**31) for size in manifest["shapes"][name]]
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
