"""Graphs from PyTorch Geometric's ``Data`` and ``Batch``, without importing it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Ints
from graphgauge._core import graphs as core
from graphgauge.graphs.arrays import Options, as_array, as_edge_index, as_indices, from_batch
from graphgauge.graphs.labels import as_whole_numbers
from graphgauge.graphs.parts import Part, part_of, starts_of


def _fields(data: Any, number: int) -> Mapping[str, Any]:
    # Each attribute of a Data takes a microsecond to look up; its dict takes none.
    fields: Mapping[str, Any] = getattr(vars(data).get("_store"), "_mapping", vars(data))
    if fields.get("edge_index") is None and ("adj_t" in fields or "adj" in fields):
        raise InputError(f"graph {number} has no edge_index; pass its adjacency matrix instead")
    return fields


def _attribute(fields: Mapping[str, Any], name: str, number: int) -> Any:
    if fields.get(name) is None:
        raise InputError(
            f"graph {number} has no attribute {name!r} to take labels from; it has {list(fields)}"
        )
    return fields[name]


def _num_nodes(data: Any, fields: Mapping[str, Any], number: int) -> int:
    if "num_nodes" not in fields and fields.get("x") is not None:
        count = fields["x"].shape[0]
    else:
        count = fields.get("num_nodes") or data.num_nodes
    if type(count) is int and 0 <= count <= core.MAX_NODES:
        return count
    count = count.item() if hasattr(count, "item") else count
    return check_int(f"num_nodes of graph {number}", count, 0, core.MAX_NODES)


def from_data(items: Sequence[Any], options: Options, first: int) -> Part:
    fields = [_fields(data, number) for number, data in enumerate(items, first)]
    sizes = [_num_nodes(*both, number) for number, both in enumerate(zip(items, fields), first)]
    lists = []
    for number, graph in enumerate(fields, first):
        given = graph.get("edge_index")
        edges = as_array(() if given is None else given, "edge_index")
        if edges.ndim != 2 or len(edges) != 2:
            edges = as_edge_index(edges, f"edge_index of graph {number}")
        lists.append(edges)
    lengths = [edges.shape[1] for edges in lists]

    joined = {**fields[0], "edge_index": np.concatenate(lists, axis=1)}
    for name, counts in zip(options.attributes("x", "edge_attr"), (sizes, lengths)):
        if name is not None:
            joined[name] = _joined_labels(fields, name, counts, first)
    return _from_joined(joined, starts_of(sizes), starts_of(lengths), options, first)


def _joined_labels(
    fields: Sequence[Mapping[str, Any]], name: str, counts: list[int], first: int
) -> NDArray[Any]:
    pieces: list[NDArray[Any]] = []
    for number, (graph, count) in enumerate(zip(fields, counts), first):
        if count:
            pieces.append(as_array(_attribute(graph, name, number), name))
            if pieces[-1].shape != (count, *pieces[0].shape[1:]):
                raise InputError(
                    f"{name} of graph {number} has the shape {pieces[-1].shape}, but {count:,} "
                    "labels like those of the other graphs are needed"
                )
    return np.concatenate(pieces or [np.zeros(0)])


def _from_joined(
    fields: Mapping[str, Any], node_starts: Ints, edge_starts: Ints, options: Options, first: int
) -> Part:
    """Read attributes that are joined over all graphs, with nodes numbered within each."""

    def column(name: str | None, count: int) -> Ints | None:
        if name is None:
            return None
        return options.codes.column(as_array(_attribute(fields, name, first), name), count, name)

    sources, targets = as_edge_index(_attribute(fields, "edge_index", first), "edge_index")
    if edge_starts[-1] != len(sources):
        raise InputError("the slices of the data set do not match its edges")
    node_key, edge_key = options.attributes("x", "edge_attr")
    columns = sources, targets, column(node_key, node_starts[-1]), column(edge_key, len(sources))
    built = core.from_lists(columns, node_starts, edge_starts, None, None, first)
    return _noting_unread(part_of(built, options.codes.names), fields, options)


def _noting_unread(part: Part, fields: Mapping[str, Any], options: Options) -> Part:
    """Features count as possible labels if their first rows are whole numbers, and not all 1."""

    def discrete(name: str) -> list[str]:
        if not getattr(fields.get(name), "ndim", 0):
            return []
        whole_rows = as_whole_numbers(as_array(fields[name], name)[:256])
        return [] if whole_rows is None or (whole_rows == 1).all() else [name]

    return part._replace(unread=options.unread(discrete("x"), discrete("edge_attr")))


def from_data_batch(batch: Any, options: Options, first: int) -> Part:
    fields = _fields(batch, first)
    keys = options.attributes("x", "edge_attr")
    nodes, edges = (None if key is None else _attribute(fields, key, first) for key in keys)
    graph_of = _attribute(fields, "batch", first)
    part = from_batch(fields.get("edge_index", ()), graph_of, batch.num_graphs, nodes, edges)
    return _noting_unread(part, fields, options)


def from_collated(fields: Mapping[str, Any], slices: Mapping[str, Any], options: Options) -> Part:
    """Read the joined attributes of an in-memory data set, and where each graph starts."""
    _attribute(fields, "edge_index", 0)
    edge_starts = as_indices(slices["edge_index"], "slices")
    if fields.get("_num_nodes") is not None:
        node_starts = starts_of(as_indices(fields["_num_nodes"], "num_nodes"))
    elif per_node := [name for name in ("x", "pos", "node_type") if name in slices]:
        node_starts = as_indices(slices[per_node[0]], "slices")
    else:
        raise InputError("the data set has neither x nor num_nodes, so its node counts are unknown")
    for starts in (node_starts, edge_starts):
        descends = (np.diff(starts) < 0).any() or starts.min() < 0
        if starts.shape != (len(edge_starts),) or starts[0] or descends:
            raise InputError("the slices of the data set are out of order")
    return _from_joined(fields, node_starts, edge_starts, options, 0)


def from_dataset(dataset: Any, options: Options) -> Part | None:
    """Read an in-memory data set at once, unless its graphs may differ from what it stores."""
    data, slices = getattr(dataset, "_data", None), getattr(dataset, "slices", None)
    owners = (type(dataset).get, type(dataset).__getitem__)
    if slices is None or not hasattr(type(data), "edge_index") or dataset.transform is not None:
        return None
    if not all(method.__module__.startswith("torch_geometric.data.") for method in owners):
        return None
    fields = {**_fields(data, 0), "_num_nodes": getattr(data, "_num_nodes", None)}
    if "edge_index" not in slices or (fields["_num_nodes"] is None and "x" not in slices):
        return None
    whole_set = from_collated(fields, slices, options)
    indices = np.asarray(dataset.indices(), np.int64)
    return whole_set.take(np.arange(whole_set.size)[indices])
