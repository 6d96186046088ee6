"""OGB's layouts: the splits that ``get_edge_split`` returns, and the files that it reads."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, PathLike
from graphgauge.graphs.arrays import as_indices
from graphgauge.io.archives import load_npy
from graphgauge.io.files import open_file, reading
from graphgauge.io.formats import MOST_ISOLATED
from graphgauge.io.stubs import settled
from graphgauge.links.splits.array_files import load_arrays
from graphgauge.links.splits.split import Split

_PARTS = {"train": "train", "valid": "val", "test": "test"}
#: The keys of the columns, where a part has no ``edge``.
_COLUMNS = ("source_node", "target_node"), ("head", "relation", "tail")


def load_ogb_folder(folder: PathLike) -> Mapping[str, object] | None:
    """What ``get_edge_split`` would return, if ``folder`` is one such as ogbl_collab/split/time."""
    if (whole := Path(folder, "split_dict.pt")).is_file():
        return load_arrays(whole)
    paths = {part: Path(folder, f"{part}.pt") for part in _PARTS}
    if not all(path.is_file() for path in paths.values()):
        return None
    return {part: load_arrays(path) for part, path in paths.items()}


def ogb_split(
    parts: Mapping[str, object],
    files: Mapping[str, PathLike],
    directed: bool | None,
    bipartite: bool | None,
) -> Split:
    """``files`` replace parts, as HeaRT's negatives replace those of OGB's data sets."""
    arrays: dict[str, Ints] = {}
    for theirs, ours in _PARTS.items():
        part = parts.get(theirs)
        if not isinstance(part, Mapping):
            raise InputError(
                "a dictionary must be as OGB's get_edge_split gives it, with one of arrays under "
                "each of train, valid and test; Split.from_parts takes other arrays"
            )
        arrays[ours], arrays[f"{ours}_neg"] = _edges_and_negatives(part, theirs)
        if directed is None and not bipartite and ("source_node" in part or "relation" in part):
            directed = True
    for name, path in files.items():
        with reading(path):
            format, data = open_file(path)
            if format != "npy":
                raise InputError("beside OGB's arrays, a part must be a .npy file of node numbers")
            arrays[name] = as_indices(np.atleast_1d(load_npy(data)), name)
    sources, targets = (
        max(int(rows[..., end].max()) if rows.size else -1 for rows in arrays.values()) + 1
        for end in (0, -1)
    )
    highest = max(int(rows.max(initial=0)) for rows in arrays.values())
    if highest > sum(rows.size for rows in arrays.values()) + MOST_ISOLATED:
        raise InputError(
            f"OGB's arrays have the number {highest:,}, so over {MOST_ISOLATED:,} nodes would be "
            "in no pair; if that is right, pass the arrays and num_nodes to Split.from_parts"
        )
    size = (sources, targets) if bipartite else max(sources, targets)
    return Split.from_parts(**arrays, num_nodes=size, directed=directed)  # type: ignore[arg-type]


def _edges_and_negatives(part: Mapping[str, object], name: str) -> tuple[Ints, Ints]:
    def numbers(key: str, axes: int, rows: int | None = None) -> Ints:
        label = f"{name}[{key!r}]"
        array = as_indices(settled(part[key]), label)
        if array.ndim != axes or rows not in (None, len(array)):
            shape = f"({'edges' if rows is None else rows},{' k' if axes == 2 else ''})"
            raise InputError(f"{label} must have the shape {shape}, not {array.shape}")
        return array

    if "edge" in part:
        edges = numbers("edge", 2)
        listed = as_indices(settled(part.get("edge_neg", edges[:0])), f"{name}['edge_neg']")
        return edges, np.atleast_1d(listed)
    keys = next((keys for keys in _COLUMNS if set(keys) <= set(part)), None)
    if keys is None:
        raise InputError(
            f"{name} needs edge, or source_node and target_node, or head, relation and tail"
        )
    if "head_type" in part:
        raise InputError(
            f"{name} numbers the entities of each type from 0; add an offset for each type to the "
            "heads, the tails and their negatives, and drop head_type"
        )
    count = len(numbers(keys[0], 1))
    edges = np.stack([numbers(key, 1, count) for key in keys], axis=1)
    negatives = []
    for column, key in enumerate(keys):
        if f"{key}_neg" in part:
            replacements = numbers(f"{key}_neg", 2, count)
            negatives.append(np.repeat(edges[:, None], replacements.shape[1], axis=1))
            negatives[-1][..., column] = replacements
    return edges, np.concatenate(negatives, axis=1) if negatives else edges[:0]
