"""Reading the folders that `Split.save` writes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, check_int, check_seed, choice
from graphgauge._base.types import Ints, PathLike
from graphgauge._core import links as core
from graphgauge.io.edges import EdgeList
from graphgauge.io.files import naming
from graphgauge.io.ids import Coded, Labels, find_ids
from graphgauge.io.tables import TextTable
from graphgauge.links.arrays import ARRAYS, check_range
from graphgauge.links.networks.network import KINDS, Network
from graphgauge.links.networks.nodes import MOST_NODES
from graphgauge.links.splits.saving import (
    FORMAT,
    HEADERS,
    ID_TYPES,
    MANIFEST,
    NODE_FILES,
    RELATION_FILE,
    VERSIONS,
    has_own_manifest,
)
from graphgauge.links.splits.split import Split, assemble

_FOLD_NAME = r"(?ai)(?:fold|split|seed|run)[-_ ]?(\d+)"
_COLUMN_TYPE = r"int64|float64|datetime64\[\w+\]"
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
    nodes = _read_nodes(Path(folder), manifest)
    arrays: dict[str, Ints] = {}
    columns: dict[str, dict[str, NDArray[Any]]] = {}
    for name in ARRAYS:
        path, shape = Path(folder, f"{name}.csv"), manifest["shapes"][name]
        types = manifest["columns"].get(name, {})
        with naming(path):
            table = _open_table(path, [*HEADERS[nodes._width], *types])
            rows = _read_rows(table, nodes)
            own = {
                title: _read_column(table, column, dtype)
                for column, (title, dtype) in enumerate(types.items(), nodes._width)
            }
        extra = len(rows) - np.prod(shape, dtype=object)
        if extra < 0 or (extra and not may_grow):
            raise InputError(
                f"{path} has {len(rows):,} rows, but the manifest says "
                f"{' × '.join(map(str, shape))}; it was cut short or edited"
            )
        if extra or (len(shape) == 2 and len(arrays[name.removesuffix("_neg")]) > shape[0]):
            shape = [len(rows)]
        arrays[name] = rows.reshape(*shape, nodes._width)
        if own:
            columns[name] = {title: values.reshape(shape) for title, values in own.items()}
    with naming(folder):
        return assemble(nodes, arrays, manifest["seed"], manifest["settings"], columns=columns)


def _read_nodes(folder: Path, manifest: Mapping[str, Any]) -> Network:
    """The network with its nodes and relations, and no edge."""
    sides = manifest["nodes"]
    labels = tuple(
        _read_ids(folder / name, "node", side)
        for name, side in zip(NODE_FILES[len(sides)], sides)
        if side["ids"] != "position"
    )
    listed = EdgeList(np.empty((0, 2), np.int64), tuple(side["count"] for side in sides), labels)
    if "relations" in manifest:
        ids = _read_ids(folder / RELATION_FILE, "relation", manifest["relations"])
        listed = listed._replace(relations=Coded(np.empty(0, np.int64), ids))
    with naming(folder):
        return Network(listed, directed=manifest["kind"] == "directed")


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path.parent} is not a saved split: there is no {path}")
    with naming(path):
        try:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
            choice("format", manifest["format"], [FORMAT])
            if manifest["version"] not in VERSIONS:
                raise InputError(
                    f"it has format version {manifest['version']}, and this release reads "
                    f"up to {VERSIONS[-1]}; upgrade graphgauge"
                )
            sides = 1 + (choice("kind", manifest["kind"], KINDS) == "bipartite")
            unlisted = {
                choice("ids", side["ids"], ID_TYPES) == "position" for side in manifest["nodes"]
            }
            for side in manifest["nodes"]:
                check_int("the count of nodes", side["count"], 0, MOST_NODES)
            if "relations" in manifest:
                check_int("the count of relations", manifest["relations"]["count"], 1)
                choice("the ids of relations", manifest["relations"]["ids"], ID_TYPES[1:])
            for types in manifest.setdefault("columns", {}).values():
                if not all(re.fullmatch(_COLUMN_TYPE, dtype) for dtype in types.values()):
                    raise TypeError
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
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError("it is damaged, or is not the manifest of a split") from None
    return manifest


def _open_table(path: Path, header: list[str]) -> TextTable:
    data = path.read_bytes()
    dialect = ord(","), "", False, True
    first = core.first_rows(data[:256].removeprefix(b"\xef\xbb\xbf"), 0, dialect, 1)
    if not first or first[0][1] != header or not data.endswith((b"\n", b"\r")):
        raise InputError(
            f"it must begin with {','.join(header)} and end with a line break; it is damaged"
        )
    start = re.split(rb"[\r\n]", data[:256])[0]
    return TextTable("a saved split", len(header), [], [], [], data, len(start), dialect)


def _read_ids(path: Path, title: str, described: Mapping[str, Any]) -> Labels:
    count, text = described["count"], described["ids"] == "text"
    with naming(path):
        ((codes, ids),) = _open_table(path, [title, "id"]).read([[1]], text=text)[0]
        if not len(codes) == len(ids) == count or (count and text != (ids.dtype == object)):
            raise InputError(f"it must list {count:,} distinct ids, as the manifest says")
    return ids[codes[:, 0]]


def _read_rows(table: TextTable, nodes: Network) -> Ints:
    text = any(labels.dtype == object for labels in nodes._labels)
    groups = [[0], [1]] if nodes.bipartite else [[0, nodes._width - 1]]
    sides = zip(table.read(groups, text=text)[0], nodes._labels or (None, None))
    ends = [_numbers(coded, labels, "nodes") for coded, labels in sides]
    pairs: Ints = np.concatenate(ends, axis=1) if nodes.bipartite else ends[0]
    check_range(pairs, "rows", nodes._space.shape)
    if not nodes.num_relations:
        return pairs
    (coded,) = table.read([[1]], text=nodes.relation_ids.dtype == object)[0]
    return np.insert(pairs, 1, _numbers(coded, nodes.relation_ids, "relations")[:, 0], axis=1)


def _numbers(coded: Coded, labels: Labels | None, owners: str) -> Ints:
    codes, ids = coded
    numbers = ids
    if labels is not None:
        same_type = (labels.dtype == object) == (ids.dtype == object)
        numbers = find_ids(labels if same_type else labels.astype(str), ids)
    elif ids.dtype == object:
        raise InputError("its ids must be whole numbers, as the manifest says")
    if (numbers < 0).any():
        raise InputError(f"the id {ids.tolist()[np.argmin(numbers)]!r} is not among the {owners}")
    return numbers[codes]


def _read_column(table: TextTable, column: int, dtype: str) -> NDArray[Any]:
    if dtype == "float64":
        return table.read([], [column])[1][0]
    ((codes, values),) = table.read([[column]], text=dtype != "int64")[0]
    try:
        return values.astype(dtype)[codes[:, 0]]
    except (ValueError, TypeError, OverflowError) as cause:
        raise InputError(f"column {column + 1} must hold {dtype} values: {cause}") from None
