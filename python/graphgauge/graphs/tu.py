"""The text files of a TU data set."""

from __future__ import annotations

import codecs
from collections.abc import Collection

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge._core import graphs as core
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.parts import Part, part_of
from graphgauge.io.archives import Members


def is_tu_set(names: Collection[str]) -> bool:
    roles = ("graph_indicator", "graph_labels", "node_labels")
    return any(_tu_files(names, role) for role in roles)


def _tu_files(names: Collection[str], role: str) -> list[str]:
    endings = tuple(f"_{role}.txt{compression}" for compression in ("", ".gz", ".bz2", ".xz"))
    return [name for name in names if name.endswith(endings)]


def read_tu(files: Members, options: Options) -> Part:
    """Read the files of a TU data set, in which nodes and graphs are numbered from 1."""

    def table(role: str, columns: int | None = None) -> tuple[str, Ints]:
        found = _tu_files(files.names, role)
        if len(found) != 1:
            raise InputError(f"a TU data set needs one file named *_{role}.txt, not {len(found)}")
        try:
            text = files.read(found[0]).removeprefix(codecs.BOM_UTF8)
            values, width = core.read_integers(np.frombuffer(text, np.uint8))
        except InputError as cause:
            raise InputError(f"{found[0]}: {cause}") from None
        if not width:
            raise InputError(f"{found[0]} is empty")
        if columns not in (None, width):
            raise InputError(f"{found[0]} must have {columns} numbers on each line, not {width}")
        return found[0], values.reshape(-1, width)

    def labels(role: str, count: int) -> Ints | None:
        if getattr(options, role) is False or not _tu_files(files.names, role):
            return None
        name, values = table(role)
        return options.codes.column(values, count, name)

    graph_of, edges = table("graph_indicator", 1)[1].ravel(), table("A", 2)[1]
    sources, targets = np.ascontiguousarray(edges.T)
    both = labels("node_labels", len(graph_of)), labels("edge_labels", len(edges))
    return part_of(
        core.from_batch((sources, targets, *both), graph_of, None, 1), options.codes.names
    )
