"""Graphs from files, folders and frames."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.guards import guarded
from graphgauge._base.types import PathLike
from graphgauge._core import graphs as core
from graphgauge.graphs import graphml, stored
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.convert import chosen_labels, convert
from graphgauge.graphs.export import collector_paused
from graphgauge.graphs.objects import choose, convert_loaded, no_splits, unknown_split
from graphgauge.graphs.parts import Part, join, part_of
from graphgauge.graphs.tu import is_tu_set, read_tu
from graphgauge.io.archives import Members
from graphgauge.io.edges import EdgeList, edges_of_table
from graphgauge.io.ends import EdgeOptions, named_ends
from graphgauge.io.files import open_file, path_and_split, reading
from graphgauge.io.formats import load
from graphgauge.io.smiles import refuse_molecule_file
from graphgauge.io.tables import frame_table

_NOT_GRAPHS = re.compile(r"\.|~\$|__MACOSX$|(readme|licen[cs]e)\b|thumbs\.db$|desktop\.ini$", re.I)


@guarded
def read_path(path: PathLike, split: str | None, options: Options, table: EdgeOptions) -> Part:
    with reading(path), collector_paused():
        name, split = path_and_split(path, split)
        with progress.stage(f"Reading {os.path.basename(name)}"):
            if name.endswith("_A.txt"):
                raise InputError("it is one file of a TU data set; pass the folder of all of them")
            if os.path.isdir(name):
                return _read_folder(Path(name), split, options, table)
            return as_part(*contents_of(name, split, table, as_set=True), options)


def read_frame(frame: object, options: Options) -> Part:
    """A table of edges or, if it is square and does not name two ends, an adjacency matrix."""
    table = frame_table(frame)
    if table.columns and len(table.columns[0]) == table.width and not named_ends(table):
        return convert(np.stack(list(map(table.array, range(table.width))), axis=1), options)
    return as_part(
        "table", edges_of_table(table, EdgeOptions(threshold=options.threshold)), options
    )


def contents_of(
    path: PathLike,
    split: str | None,
    table: EdgeOptions,
    *,
    may_be_empty: bool = False,
    as_set: bool = False,
) -> tuple[str, object]:
    """A file's format, and the one set or edge list that ``split`` chooses in it."""
    format, data = open_file(path, table.encoding)
    if format == "table" and (not data or data.isspace()):
        if not may_be_empty:
            raise InputError("it is empty, and has no rows")
        return format, EdgeList(np.zeros((0, 2), np.int64), (0,))
    if as_set and format == "table" and table.source is None:
        refuse_molecule_file(data)
    format, loaded = load(format, data, split, table)
    return format, choose(loaded, split, table)


def as_part(format: str, contents: Any, options: Options) -> Part:
    """What `contents_of` found, as graphs."""
    if options.threshold is not None and _has_unread_weights(format, contents):
        raise InputError(
            f"threshold applies to matrices and edge lists, and no weights are read from {format}; "
            "leave it out, or save the graph in one of those forms"
        )
    if isinstance(contents, Members):
        if not is_tu_set(contents.names):
            raise InputError("it is a zip archive, but no .npz, .pt or TU file; unpack it")
        format, part = "TU", read_tu(contents, options)
    elif format == "DiGress":
        labels = options.node_labels is not False, options.edge_labels is not False
        part = part_of(core.read_digress(np.frombuffer(contents, np.uint8), *labels))
    elif format == "graph6":
        part = part_of(core.read_graph6(np.frombuffer(contents, np.uint8)))
    elif format == "GraphML":
        part = graphml.read(contents, options)
    elif format == "graphgauge":
        part = stored.load(contents)
    else:
        part = convert_loaded(contents, options)
    notes = part.notes or (f"Read the {format} format.",)
    return chosen_labels(part, options)._replace(notes=notes)


def _has_unread_weights(format: str, contents: Any) -> bool:
    if format == "GraphML":
        return re.search(rb"attr\.name\s*=\s*.weight\b", contents) is not None
    graphs = contents if isinstance(contents, list) else [contents]
    return format in ("GML", "GEXF", "Pajek", "JSON") and any(
        "weight" in attributes
        for graph in graphs
        if hasattr(graph, "is_multigraph")
        for *_, attributes in graph.edges(data=True)
    )


def _read_folder(folder: Path, split: str | None, options: Options, table: EdgeOptions) -> Part:
    entries = [entry for entry in folder.iterdir() if not _NOT_GRAPHS.match(entry.name)]
    entries.sort(key=_natural_order)
    files = {entry.name: entry for entry in entries if not entry.is_dir()}
    folders = [entry for entry in entries if entry.name not in files]
    if is_tu_set(files):
        no_splits(split)
        return as_part("TU", Members(files, lambda name: open_file(files[name])[1]), options)
    if not entries:
        raise InputError("the folder is empty")
    if split is not None or not files:
        splits = {entry.name.split(".")[0]: entry for entry in [*files.values(), *folders]}
        if split not in splits:
            raise unknown_split(split, list(splits))
        files = {name: file for name, file in files.items() if name.split(".")[0] == split}
        if splits[split] in folders:
            return _read_folder(splits[split], None, options, table)
    parts = []
    for file in files.values():
        with reading(file):
            may_be_empty = file.suffix != ".mtx"
            parts.append(
                as_part(*contents_of(file, None, table, may_be_empty=may_be_empty), options)
            )
    return join(parts)


def _natural_order(path: Path) -> tuple[list[object], str]:
    """Puts graph_2 before graph_10."""
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name
