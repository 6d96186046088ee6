"""The parts of anyone's split, from separate edge lists."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, PathLike
from graphgauge.io.archives import load_npy
from graphgauge.io.edges import EdgeList, holds_lists
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import naming, open_file, reading
from graphgauge.io.ids import Coded, Labels, find_ids, number_ids
from graphgauge.io.layout import open_table
from graphgauge.io.names import is_number
from graphgauge.io.times import Times
from graphgauge.links.arrays import PARTS
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.sources import from_file
from graphgauge.links.splits.parts import number_parts

PART_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_NEGATIVE_WORDS = {"neg", "negs", "negative", "negatives", "false", "non"}
_FILLER_WORDS = {
    *("pos", "positive", "positives", "true", "edge", "edges", "link", "links", "pairs"),
    *("set", "split", "data", "list", "graph", "csv", "tsv", "txt", "edgelist", "gz", "npy"),
    *("bz2", "xz", "parquet"),
}
_WORD = "|".join(sorted({*PART_WORDS, *_NEGATIVE_WORDS, *_FILLER_WORDS}, key=len, reverse=True))
_LIKE_A_PART = r"(?<![a-z])(train|test|valid|neg|non.?edge|h[eo]ld.?out|(e?val|dev|false)(?![a-z]))"
_HEART_SAMPLES = {"heart_valid_samples.npy": "val_neg", "heart_test_samples.npy": "test_neg"}
_NOT_DATA = r"\.(py|ipynb|sh|r|log|md|html|pdf|png|svg|ya?ml|toml)$"


def read_folder(
    folder: PathLike | None,
    files: Mapping[str, PathLike],
    directed: bool | None,
    bipartite: bool | None,
    options: Mapping[str, Any],
) -> tuple[Network, dict[str, Ints], list[str], dict[str, Times | None]]:
    """The nodes, arrays, notes and times of ``files``, and of the other parts in ``folder``."""
    found, notes = ({}, []) if folder is None else _find_parts(folder, files)
    paths = {**found, **files}
    if "train" not in paths:
        where = "" if folder is None else f" in {folder}"
        raise InputError(
            f"there is no file of training edges{where}; name it with train= (--train)"
        )
    options = dict(options)
    directed, bipartite = options.pop("directed", directed), options.pop("bipartite", bipartite)
    table = EdgeOptions(**options, bipartite=bipartite, keeps_relations=True)
    if not options and _looks_like_lists(paths["train"]):
        sided = _lists_are_sided(paths["train"]) if bipartite is None else bipartite
        table = replace(table, lists=True, bipartite=sided)
    elif not options and not bipartite and _holds_named_triples(paths["train"]):
        table = replace(table, relation=1, header=False)
    parts: dict[str, EdgeList] = {}
    shapes: dict[str, tuple[int, ...]] = {}
    for name in sorted(paths, key="train".__ne__):
        path = paths[name]
        if Path(path).suffix.lower() == ".npy":
            with reading(path):
                array = np.asarray(load_npy(open_file(path)[1]))
                if array.shape == (0,):
                    array = array.reshape(0, 2)
                if array.ndim not in (2, 3) or array.dtype == bool:
                    raise InputError("it must hold a row of ids for each edge")
                edges = number_parts({name: array}, bool(table.bipartite), are_ids=True)[0]
            shapes[name] = array.shape[:-1]
        else:
            time = table.time if name in PARTS else None
            edges = from_file(path, replace(table, part=name, time=time))
        if edges.mirrored:
            edges = edges._replace(pairs=Network(edges, directed=directed).edges)
        parts[name] = edges._replace(labels=edges.labels or tuple(map(np.arange, edges.sizes)))
        notes += [f"{Path(path).name}: {note}" for note in edges.notes]
        table = replace(table, bipartite=len(edges.sizes) == 2)
    nodes, arrays = _number_together(parts, paths, directed)
    loops = np.count_nonzero(arrays["train"][:, 0] == arrays["train"][:, -1])
    if loops and parts["train"].maybe_sides:
        notes.append(
            f"Training rows with one id in both columns: {loops:,}. If the columns are users and "
            "items, pass bipartite=True (--bipartite)."
        )
    for name, shape in shapes.items():
        arrays[name] = arrays[name].reshape(*shape, nodes._width)
    return nodes, arrays, notes, {name: parts[name].times for name in PARTS if name in parts}


def _holds_named_triples(path: PathLike) -> bool:
    """Whether it is laid out as the benchmarks of knowledge graphs are, beyond doubt.

    It has three columns and no header. The outer two share ids, and the middle one has words that
    neither has.
    """
    with suppress(InputError), reading(path):
        table = open_table(*open_file(path), EdgeOptions())
        if table.header or table.width != 3 or any(map(is_number, table.values(1))):
            return False
        (ends, nodes), (_, relations) = table.read([[0, 2], [1]], text=True)[0]
        is_head = np.bincount(ends[:, 0], minlength=len(nodes)) > 0
        return bool(is_head[ends[:, 1]].any() and (find_ids(nodes, relations) < 0).all())
    return False


def _looks_like_lists(path: PathLike) -> bool:
    # Whatever is wrong with the file is reported when it is read.
    with suppress(InputError), reading(path):
        return holds_lists(open_table(*open_file(path), EdgeOptions()))
    return False


def _lists_are_sided(path: PathLike) -> bool:
    """LightGCN's folders name their two sides. Other lists could be of one network's nodes."""
    if all(Path(path).with_name(f"{side}_list.txt").exists() for side in ("user", "item")):
        return True
    raise InputError(
        f"{path}: each row looks like a node and then all its neighbours; pass bipartite=True "
        "(--bipartite) if they are users and items, or else bipartite=False (--no-bipartite)"
    )


def _number_together(
    parts: Mapping[str, EdgeList], paths: Mapping[str, PathLike], directed: bool | None
) -> tuple[Network, dict[str, Ints]]:
    """A network of the nodes of all files, and each file's rows in its node numbers."""
    bipartite = len(parts["train"].sizes) == 2
    filled = {name: part for name, part in parts.items() if len(part.pairs)}
    typed = {name: part.relations for name, part in filled.items() if part.relations is not None}
    if typed and len(typed) < len(filled):
        untyped = min(set(filled) - set(typed))
        raise InputError(
            f"{paths[min(typed)]} has a relation in each row, and {paths[untyped]} none"
        )
    sides, ends = [], []
    for side, columns in enumerate([slice(0, 1), slice(1, 2)] if bipartite else [slice(0, 2)]):
        coded = {name: Coded(p.pairs[:, columns], p.labels[side]) for name, p in parts.items()}
        labels, numbers = _common_numbers(coded, paths)
        sides.append(labels)
        ends.append(numbers)
    arrays = {name: np.concatenate([side[name] for side in ends], axis=1) for name in parts}
    listed = EdgeList(np.empty((0, 2), np.int64), tuple(map(len, sides)), tuple(sides))
    if typed:
        labels, numbers = _common_numbers(typed, paths)
        listed = listed._replace(relations=Coded(np.empty(0, np.int64), labels))
        arrays.update({name: np.insert(arrays[name], 1, numbers[name], axis=1) for name in typed})
    return Network(listed, directed=directed), arrays


def _common_numbers(
    parts: Mapping[str, Coded], paths: Mapping[str, PathLike]
) -> tuple[Labels, dict[str, Ints]]:
    """The ids of all files, and each file's cells as positions among them."""
    ids = [part.values for part in parts.values()]
    if any(array.dtype == object for array in ids):
        ids = [a if a.dtype == object else a.astype(str).astype(object) for a in ids]
        _refuse_respelled(ids, [paths[name] for name in parts])
    codes, labels = number_ids(np.concatenate(ids))
    numbers = np.split(codes, np.cumsum(list(map(len, ids))))
    return labels, {name: own[part.codes] for (name, part), own in zip(parts.items(), numbers)}


def _refuse_respelled(ids: Sequence[Labels], paths: Sequence[PathLike]) -> None:
    """A leak would go unseen if a node were 7 in one place and 7.0 or 007 in another."""
    number = re.compile(r"0*([0-9]+)(\.0+)?").fullmatch
    files = [set(names.tolist()) for names in ids]
    first_seen: dict[str, tuple[str, PathLike]] = {}
    for names, path in zip(ids, paths):
        for match in filter(None, map(number, names.tolist())):
            name = match[0]
            other, place = first_seen.setdefault(match[1], (name, path))
            if other != name and (
                "." in other + name or not any({name, other} <= f for f in files)
            ):
                raise InputError(
                    f"{place} has the id {other!r} and {path} has {name!r}, which would be "
                    "different nodes; write each id in one way"
                )


def _find_parts(
    folder: PathLike, named: Mapping[str, PathLike]
) -> tuple[dict[str, Path], list[str]]:
    """Files with names such as train.csv, valid_neg.txt and test_edges_false.tsv.gz, and notes."""
    found: dict[str, Path] = {}
    taken = set(map(os.path.realpath, named.values()))
    samples: dict[str, Path] = {}
    with naming(folder):
        for name in sorted(os.listdir(folder)):
            path, lower = Path(folder, name), name.lower()
            if name.startswith(".") or os.path.realpath(path) in taken:
                continue
            words = set(re.findall(f"{_WORD}|[^\\W_]", lower)) - _FILLER_WORDS
            rest = words - _NEGATIVE_WORDS
            if lower in _HEART_SAMPLES:
                samples[_HEART_SAMPLES[lower]] = path
            elif len(rest) == 1 and rest <= set(PART_WORDS):
                part = PART_WORDS[min(rest)] + "_neg" * (rest != words)
                if part in found and part not in named:
                    raise InputError(f"both {found[part].name} and {name} could be the part {part}")
                found[part] = path
            elif re.search(_LIKE_A_PART, lower) and not re.search(_NOT_DATA, lower):
                raise InputError(
                    f"it is not clear which part of the split {name} is; name it with test=, "
                    "test_neg= and so on (--test, --test-neg), or, if it is none, name the parts "
                    "instead of the folder"
                )
        if len(found) == 1 and not named:
            raise InputError(
                f"only {min(found.values()).name} is named like a part of a split; name the files "
                "with train=, test= and so on (--train, --test)"
            )
    # HeaRT ships its hard negatives beside the shared ones of earlier benchmarks.
    notes = [
        f"Ignored {path.name}; to use it, name it with {part}= (--{part.replace('_', '-')})."
        for part, path in samples.items()
        if part in found or part in named
    ]
    return {**samples, **found}, notes
