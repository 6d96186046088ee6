"""The text formats: DiGress's dumps, graph6, TU data sets and edge lists."""

from __future__ import annotations

import codecs
import re
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Callable

import numpy as np
from numpy.typing import NDArray

from graphgauge._core import graphs as core
from graphgauge._types import Ints
from graphgauge.errors import InputError, whole
from graphgauge.graphs.arrays import Options, from_batch
from graphgauge.graphs.convert import chosen_labels
from graphgauge.graphs.parts import Part, part_of
from graphgauge.storage import Contents

# What networkx.write_edgelist puts after each edge, unless it is told not to.
_NETWORKX_ATTRIBUTES = re.compile(rb"[ \t,]\{[^\r\n]*")


def _characters(contents: Contents) -> NDArray[np.uint8]:
    if contents[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        raise InputError("it is UTF-16 text; save it as UTF-8")
    return np.frombuffer(contents, np.uint8)[3 * (contents[:3] == codecs.BOM_UTF8) :]


def read_digress(contents: Contents, options: Options) -> Part:
    labels = options.node_labels is not False, options.edge_labels is not False
    return part_of(core.read_digress(_characters(contents), *labels))


def read_graph6(contents: Contents) -> Part:
    return part_of(core.read_graph6(_characters(contents)))


def read_edge_list(path: Path, contents: Contents) -> Part:
    """One graph, of the nodes that its edges name. An empty file is a graph without nodes."""
    from graphgauge.links.files.edge_lists import read_rows
    from graphgauge.links.files.sheet import open_sheet

    data = contents[:].removeprefix(codecs.BOM_UTF8).rstrip()
    if not data:
        return from_batch((), (), 1, None, None)
    sizes: tuple[int, ...]
    if data.endswith(b"}"):
        sheet = open_sheet(_NETWORKX_ATTRIBUTES.sub(b"", data), (), header=False)
        if sheet.width != 2:
            raise InputError(f"each line needs two nodes before its attributes, not {sheet.width}")
        ((pairs, ids),), _ = sheet.read([[0, 1]])
        sizes = (len(ids),)
    elif path.suffix.lower() in (".bz2", ".xz"):
        # The reader of tables takes a path, and expands only gzip.
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, path.stem).write_bytes(contents)
            pairs, sizes, *_ = read_rows(Path(folder, path.stem)).listed
    else:
        pairs, sizes, *_ = read_rows(path).listed
    nodes = whole("the number of nodes", sum(sizes), 0, core.MAX_NODES)
    # The second side of a bipartite network follows the first.
    edges = pairs + np.array([0, sum(sizes[:-1])])
    return from_batch(edges.T, np.zeros(nodes, np.int64), 1, None, None)


def is_tu_set(names: Collection[str]) -> bool:
    roles = ("graph_indicator", "graph_labels", "node_labels")
    return any(_tu_files(names, role) for role in roles)


def _tu_files(names: Collection[str], role: str) -> list[str]:
    endings = tuple(f"_{role}.txt{compression}" for compression in ("", ".gz", ".bz2", ".xz"))
    return [name for name in names if name.endswith(endings)]


def read_tu(names: Collection[str], read: Callable[[str], Contents], options: Options) -> Part:
    """Read the files of a TU data set, in which nodes and graphs are numbered from 1."""

    def table(role: str, columns: int | None = None) -> tuple[str, Ints]:
        found = _tu_files(names, role)
        if len(found) != 1:
            raise InputError(f"a TU data set needs one file named *_{role}.txt, not {len(found)}")
        try:
            values, width = core.read_integers(_characters(read(found[0])))
        except InputError as cause:
            raise InputError(f"{found[0]}: {cause}") from None
        if not width:
            raise InputError(f"{found[0]} is empty")
        if columns not in (None, width):
            raise InputError(f"{found[0]} must have {columns} numbers on each line, not {width}")
        return found[0], values.reshape(-1, width)

    def labels(role: str, count: int) -> Ints | None:
        if getattr(options, role) is False or not _tu_files(names, role):
            return None
        name, values = table(role)
        return options.codes.column(values, count, name)

    graph_of, edges = table("graph_indicator", 1)[1].ravel(), table("A", 2)[1]
    sources, targets = np.ascontiguousarray(edges.T)
    columns = (
        sources,
        targets,
        labels("node_labels", len(graph_of)),
        labels("edge_labels", len(edges)),
    )
    built = core.from_batch(columns, graph_of, None, 1)
    return chosen_labels(part_of(built, options.codes.names), options)
