"""The parts of anyone's split, from separate edge lists."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphgauge._types import Ints, PathLike
from graphgauge.errors import InputError
from graphgauge.links.files.columns import KNOWN_NAMES, LABEL_NAMES
from graphgauge.links.files.edge_lists import read_rows
from graphgauge.links.files.sheet import load, naming, open_sheet, simplified
from graphgauge.links.files.splits import FORMAT, MANIFEST, read_saved
from graphgauge.links.labels import number_ids
from graphgauge.links.network import Network
from graphgauge.links.sources import Listed

_PART_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_NEGATIVE_WORDS = {"neg", "negs", "negative", "negatives", "false"}
_FILLER_WORDS = {"pos", "positive", "positives", "edge", "edges", "links", "pairs"}
_EXTENSIONS = {"csv", "tsv", "txt", "edgelist", "gz"}


def read_parts(
    folder: PathLike | None,
    files: Mapping[str, PathLike],
    directed: bool | None,
    bipartite: bool | None,
    options: Mapping[str, Any],
) -> tuple[Network, dict[str, Ints], dict[str, Any]]:
    """A network of the nodes alone, the rows of each part, and the split's settings, if any."""
    if folder is not None and _is_saved_split(folder):
        if files or options or directed is not None or bipartite is not None:
            raise InputError(f"the manifest in {folder} describes its split; pass the folder alone")
        manifest, nodes, arrays = read_saved(folder)
        return nodes, arrays, manifest["settings"]
    paths = {**({} if folder is None else _find_parts(folder)), **files}
    if "train" not in paths:
        where = "" if folder is None else f" in {folder}"
        raise InputError(
            f"there is no file of training edges{where}; name it with train= (--train)"
        )
    parts: dict[str, Listed] = {}
    for name in sorted(paths, key="train".__ne__):
        _refuse_labels(paths[name], options)
        parts[name] = read_rows(paths[name], bool(directed), bipartite=bipartite, **options).listed
        bipartite = len(parts[name].sizes) == 2
    pairs = {name: np.empty_like(part.pairs) for name, part in parts.items()}
    sides = []
    for side, columns in enumerate([slice(0, 1), slice(1, 2)] if bipartite else [slice(0, 2)]):
        ids = [part.labels[side] for part in parts.values()]
        if any(array.dtype == object for array in ids):
            ids = [
                array if array.dtype == object else array.astype(str).astype(object)
                for array in ids
            ]
        codes, labels = number_ids(np.concatenate(ids))
        sides.append(labels)
        for name, numbers in zip(parts, np.split(codes, np.cumsum(list(map(len, ids))))):
            pairs[name][:, columns] = numbers[parts[name].pairs[:, columns]]
    listed = Listed(np.empty((0, 2), np.int64), tuple(map(len, sides)), tuple(sides))
    return Network(listed, directed=directed), pairs, {}


def _is_saved_split(folder: PathLike) -> bool:
    """Whether the manifest is ours. One that cannot be parsed counts, so that this is reported."""
    try:
        return bool(json.loads(Path(folder, MANIFEST).read_bytes()).get("format") == FORMAT)
    except (OSError, AttributeError):
        return False
    except (ValueError, RecursionError):
        return True


def _find_parts(folder: PathLike) -> dict[str, Path]:
    """Files with names such as train.csv, valid_neg.txt and test_edges_false.tsv.gz."""
    found: dict[str, Path] = {}
    with naming(folder):
        for name in sorted(os.listdir(folder)):
            words = set(re.findall(r"[a-z0-9]+", name.lower())) - _FILLER_WORDS - _EXTENSIONS
            rest = words - _NEGATIVE_WORDS
            if len(rest) == 1 and rest <= set(_PART_WORDS) and not name.startswith("."):
                part = _PART_WORDS[min(rest)] + "_neg" * (rest != words)
                if part in found:
                    raise InputError(f"both {found[part].name} and {name} could be the part {part}")
                found[part] = Path(folder, name)
        if len(found) == 1:
            raise InputError(
                f"only {min(found.values()).name} is named like a part of a split; name the files "
                "with train=, test= and so on (--train, --test)"
            )
    return found


def _refuse_labels(path: PathLike, options: Mapping[str, Any]) -> None:
    """Negatives that sit in the same file as the edges would be taken for edges."""
    layout = {name: options.get(name) for name in ("delimiter", "header", "comments")}
    with naming(path):
        sheet = open_sheet(load(path, options.get("encoding")), KNOWN_NAMES, **layout)
        for column, name in enumerate(sheet.header):
            if simplified(name) in LABEL_NAMES and len(sheet.read([[column]])[0][0][1]) > 1:
                raise InputError(
                    f"its column {name!r} mixes labels; put the negatives in a file of their own"
                )
