"""Find the graphs in whatever a pickle or an archive held."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge.graphs.arrays import Options, from_batch, from_edge_list, from_padded
from graphgauge.graphs.convert import convert
from graphgauge.graphs.geometric import from_collated
from graphgauge.graphs.parts import Part
from graphgauge.io.edges import EdgeList, edges_of_neighbors, edges_of_table
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.stubs import Data, Stub, settled
from graphgauge.io.tables import ColumnTable


def choose(loaded: object, split: str | None, table: EdgeOptions) -> object:
    """The set that ``split`` names, as an `EdgeList` if it is a list of edges or of neighbours."""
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
    if _is_neighbor_lists(value):
        rows = [[node, *partners] for node, partners in value.items()]
        # JSON turns the keys into text, and leaves the partners as numbers.
        as_text = all(isinstance(node, str) for node in value)
        return edges_of_neighbors([list(map(str, row)) for row in rows] if as_text else rows, table)
    if _is_list_of(value, _is_flat) and all(_is_flat(r) and len(r) == len(value[0]) for r in value):
        # As NumPy's text, every name would take as much room as the longest.
        value = np.array(value, object if str in map(type, value[0]) else None)
    if isinstance(value, np.ndarray) and value.ndim == 2 and len(value) != value.shape[1]:
        # An edge index has its ends in two rows.
        columns = list(value if len(value) == 2 else value.T)
        if len(columns) == 2 or table.source is not None:
            return edges_of_table(ColumnTable.of("an array of edges", [], columns), table)
    if _is_collated(value) and value[1] is None:
        # The data set of a single graph has no slices.
        return _as_data(value[0])
    return value


def no_splits(split: str | None) -> None:
    if split is not None:
        raise InputError(f"it holds one set of graphs and no splits, so leave out {split!r}")


def unknown_split(split: str | None, names: Sequence[str]) -> InputError:
    problem = "it holds several sets" if split is None else f"it has no split {split!r}"
    listed = ", ".join(names if len(names) <= 12 else [*names[:12], "…"])
    return InputError(f"{problem}; choose one of {listed}, by adding ::{names[0]} to the path")


def _splits(value: Any) -> dict[str, Any] | None:
    """The sets among which the caller must choose, by name or by position."""
    if _is_neighbor_lists(value):
        return None
    if isinstance(value, dict) and value and not _is_one_batch(value):
        return {str(name): item for name, item in value.items()}
    if _is_list_of(value, _is_set) and not _is_spectre_cache(value):
        return {str(position): item for position, item in enumerate(value)}
    return None


def convert_loaded(value: Any, options: Options) -> Part:
    value = settled(value)
    if isinstance(value, EdgeList):
        return from_edge_list(value, options)
    if isinstance(value, dict) and _is_one_batch(value):
        fields = {name: settled(array) for name, array in value.items()}
        if "batch" in fields:
            return from_batch(fields["edge_index"], fields["batch"], None, None, None)
        mask = fields.pop("node_mask")
        (batch,) = fields.values()
        return from_padded(batch, mask, None, options)
    if _is_collated(value):
        slices = {name: settled(starts) for name, starts in value[1].items()}
        return from_collated(_as_data(value[0])._store._mapping, slices, options)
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
    if not isinstance(value, tuple) or len(value) not in (2, 3):
        return False
    return isinstance(value[0], (Data, dict)) and isinstance(value[1], (dict, type(None)))


def _as_data(joined: Data | dict[str, object]) -> Data:
    if isinstance(joined, Data):
        return joined.settle()
    data = Data()
    data.__setstate__(joined)
    return data.settle()


def _is_flat(value: object) -> bool:
    if not isinstance(value, (list, tuple, set)):
        return False
    return all(isinstance(item, (int, float, str)) for item in value)


def _is_neighbor_lists(value: object) -> bool:
    # A dict of splits may list the numbers of its graphs.
    if not isinstance(value, dict) or {"train", "test"} <= value.keys():
        return False
    return all(map(_is_flat, value.values())) and any(value.values())


def _is_spectre_cache(value: Any) -> bool:
    """SPECTRE saves matrices, eigenvalues, eigenvectors, sizes and then a few numbers."""
    if not _is_list_of(value, _is_set) or len(value) < 2:
        return False
    return _is_list_of(settled(value[1]), lambda first: getattr(settled(first), "ndim", 0) == 1)


def _is_list_of(value: Any, test: Callable[[object], bool]) -> bool:
    return isinstance(value, (list, tuple)) and len(value) > 0 and test(value[0])


def _is_set(value: Any) -> bool:
    return _is_list_of(settled(value), _is_graph)


def _is_graph(value: Any) -> bool:
    value = _settled_item(value)
    if isinstance(value, list) and len(value) == 2 and getattr(value[0], "ndim", 0) == 1:
        value = value[1]
    is_object = isinstance(value, Stub) or hasattr(value, "is_multigraph")
    return is_object or getattr(value, "ndim", 0) == 2
