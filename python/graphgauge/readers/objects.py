"""Find the graphs in whatever a pickle or an archive held."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphgauge.errors import InputError
from graphgauge.graphs.arrays import Options, from_batch, from_padded
from graphgauge.graphs.convert import chosen_labels, convert
from graphgauge.graphs.geometric import from_collated
from graphgauge.graphs.parts import Part
from graphgauge.readers.stand_ins import Data, StandIn, settled


def graphs_in(loaded: Any, split: str | None, options: Options) -> Part:
    value = settled(loaded)
    splits = _splits(value)
    if splits is None:
        no_splits(split)
    elif split in splits:
        value = settled(splits[split])
    elif split is None and len(splits) == 1:
        value = settled(*splits.values())
    elif split is None and isinstance(value, dict) and all(map(_is_graph, splits.values())):
        value = list(splits.values())
    else:
        raise unknown_split(split, list(splits))
    return chosen_labels(_read(value, options), options)


def no_splits(split: str | None) -> None:
    if split is not None:
        raise InputError(f"it holds one set of graphs and no splits, so leave out {split!r}")


def unknown_split(split: str | None, names: Sequence[str]) -> InputError:
    problem = "it holds several sets" if split is None else f"it has no split {split!r}"
    listed = ", ".join(names[:12]) + ", …" * (len(names) > 12)
    return InputError(f"{problem}; choose one of {listed}, by adding ::{names[0]} to the path")


def _splits(value: Any) -> dict[str, Any] | None:
    """The sets among which the caller must choose, by name or by position."""
    if isinstance(value, dict) and value and not _is_one_batch(value):
        return {str(name): item for name, item in value.items()}
    if _is_list_of(value, _is_set) and not _is_spectre_cache(value):
        return {str(position): item for position, item in enumerate(value)}
    return None


def _read(value: Any, options: Options) -> Part:
    if isinstance(value, dict) and _is_one_batch(value):
        fields = {name: settled(array) for name, array in value.items()}
        if "batch" in fields:
            return from_batch(fields["edge_index"], fields["batch"], None, None, None)
        mask = fields.pop("node_mask")
        (batch,) = fields.values()
        return from_padded(batch, mask, None, options)
    if _is_collated(value):
        fields = value[0].settle()._store._mapping if isinstance(value[0], Data) else value[0]
        both = ({key: settled(item) for key, item in each.items()} for each in (fields, value[1]))
        return from_collated(next(both), next(both), options)
    if _is_spectre_cache(value):
        value = settled(value[0])
    if isinstance(value, (list, tuple)):
        value = [_settled_item(item) for item in value]
    return convert(value, options)


def _settled_item(item: Any) -> Any:
    item = settled(item)
    return list(map(settled, item)) if isinstance(item, (list, tuple)) and len(item) == 2 else item


def _is_one_batch(value: dict[Any, Any]) -> bool:
    return {"edge_index", "batch"} <= value.keys() or ("node_mask" in value and len(value) == 2)


def _is_collated(value: Any) -> bool:
    """Whether this is what PyG's in-memory data sets save: one joined graph, and its slices."""
    pair = isinstance(value, tuple) and len(value) in (2, 3)
    return pair and isinstance(value[0], (Data, dict)) and isinstance(value[1], dict)


def _is_spectre_cache(value: Any) -> bool:
    """SPECTRE saves matrices, eigenvalues, eigenvectors, sizes and then a few numbers."""
    if not _is_list_of(value, _is_set) or len(value) < 2:
        return False
    return _is_list_of(settled(value[1]), lambda first: getattr(settled(first), "ndim", 0) == 1)


def _is_list_of(value: Any, test: Any) -> bool:
    return isinstance(value, (list, tuple)) and len(value) > 0 and test(value[0])


def _is_set(value: Any) -> bool:
    return _is_list_of(settled(value), _is_graph)


def _is_graph(value: Any) -> bool:
    value = _settled_item(value)
    if isinstance(value, list) and len(value) == 2 and getattr(value[0], "ndim", 0) == 1:
        value = value[1]
    return isinstance(value, StandIn) or (isinstance(value, np.ndarray) and value.ndim == 2)
