"""What a file of graphs holds, in any format. SciPy and networkx read the formats they know."""

from __future__ import annotations

import io
import json
import re
import warnings
from typing import Any, Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.interrupts import LARGE, interruptible
from graphgauge.io import archives, pickles
from graphgauge.io.edges import EdgeList, edges_of_lists, edges_of_matrix, edges_of_text
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import YieldingFile
from graphgauge.io.matlab import load_matlab

#: A Matrix Market header may claim this many nodes more than its entries can touch.
MOST_ISOLATED = 10_000_000


def load(format: str, data: bytes, split: str | None, options: EdgeOptions) -> tuple[str, object]:
    """An opened file's format, and its edge list or objects, or the bytes that others parse."""
    if format in ("graphgauge", "graph6", "DiGress", "GraphML"):
        return format, data
    # MATLAB compresses each variable, so the size of its file says nothing.
    size = None if format == "MATLAB" else len(data)
    return interruptible(lambda: _load(format, data, split, options), size)


def _load(format: str, data: bytes, split: str | None, options: EdgeOptions) -> tuple[str, object]:
    if format == "zip":
        return archives.load_zip(data, split)
    if format == "lists" or (format == "table" and options.lists):
        return "lists", edges_of_lists(data, options)
    if format in ("table", "Parquet"):
        return "table", edges_of_text(format, data, options)
    if format == "Matrix Market":
        return format, _matrix_market(data, options)
    if format == "MATLAB":
        return format, load_matlab(data, split)
    return format, _LOADERS[format](data)


def _matrix_market(data: bytes, options: EdgeOptions) -> EdgeList:
    import scipy.io

    # SciPy needs the banner spelled exactly, and allocates whatever the header claims.
    banner = re.match(rb"(?i)\s*%+ ?matrixmarket([^\r\n]*)", data)
    assert banner is not None
    spelled = b" ".join([b"%%MatrixMarket", *banner[1].lower().split()])
    if banner[0] != spelled or b"\r" in data or not data.endswith(b"\n"):
        body = data[banner.end() :].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        data = spelled + body + b"\n"
    # Without a line of sizes, old versions of SciPy wait for one for ever.
    if b"\0" in data or not re.search(rb"(?m)^[ \t]*\d", data):
        raise InputError("it is damaged: it has zero bytes, or no line of sizes")
    rows, columns, entries, _, _, symmetry = scipy.io.mminfo(io.BytesIO(data))
    if max(rows, columns) > min(2 * entries, len(data)) + MOST_ISOLATED:
        raise InputError(
            f"its header claims {max(rows, columns):,} nodes, but at most {MOST_ISOLATED:,} may be "
            "without an edge; correct the header, or remove it to read a plain edge list"
        )
    if entries > len(data):
        raise InputError(f"it is truncated: its header promises {entries:,} entries")
    if symmetry != "general" and rows != columns:
        raise InputError(f"a {symmetry} matrix must be square, not {rows} by {columns}")
    edges = edges_of_matrix(scipy.io.mmread(YieldingFile(data)), options)
    return edges._replace(labels=tuple(np.arange(1, size + 1) for size in edges.sizes))


def _gml(data: bytes) -> object:
    import networkx as nx

    # networkx refuses a repeated edge unless the file says that it is a multigraph.
    text = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", data.decode(), count=1)
    graph = nx.parse_gml(text.replace(" multigraph 0", " "), label=None)
    names = dict(graph.nodes(data="label"))
    are_names = None not in names.values() and len(set(names.values())) == len(names)
    return nx.relabel_nodes(graph, names) if are_names else graph


def _gexf(data: bytes) -> object:
    import networkx as nx

    graph = nx.read_gexf(io.BytesIO(data))
    for *_, attributes in graph.edges(data=True):
        attributes.pop("id", None)
    return graph


def _pajek(data: bytes) -> object:
    import networkx as nx

    lines = [line.strip() for line in data.decode().splitlines()]
    text = "".join(f"{line}\n" for line in lines if line and not line.startswith("%"))
    text = re.sub(r"(?im)^\*(arcs|edges).*\n(?=\*|\Z)", "", text)
    sections = set(re.findall(r"(?m)^\*(\w+)", text.lower())) - {"network", "vertices"}
    if len(sections) > 1 or sections - {"arcs", "edges", "matrix"}:
        raise InputError(f"it has the Pajek sections {sorted(sections)}; use *Edges or *Arcs alone")
    heading = re.search(r"(?im)^\*vertices\s+(\d+).*\n", text)
    count = int(heading[1]) if heading else -1
    if heading and text.startswith("*", heading.end()) and count <= len(text):
        # networkx needs a line for each vertex, which Pajek lets a file leave out.
        listed = "".join(f"{node} {node}\n" for node in range(1, count + 1))
        text = text[: heading.end()] + listed + text[heading.end() :]
    graph = nx.parse_pajek(text.splitlines())
    if count != len(graph):
        raise InputError("its *Vertices must list each node once, with a label of its own")
    for _, attributes in graph.nodes(data=True):
        for drawing in ("id", "x", "y", "shape"):
            attributes.pop(drawing, None)
    return graph


def _node_link(value: dict[str, Any]) -> object:
    """A graph in place of each JSON object that is one."""
    if "nodes" not in value or not {"links", "edges"} & value.keys():
        return value
    import networkx as nx

    edges = value["links" if "links" in value else "edges"]
    with warnings.catch_warnings():
        # Some versions of networkx announce a change of the name that they look for.
        warnings.simplefilter("ignore", FutureWarning)
        graph = nx.node_link_graph({**value, "links": edges, "edges": edges})
    if len(graph) != len(value["nodes"]):
        raise InputError("its nodes need distinct ids, and each link must join two of those")
    return graph


def _json(data: bytes) -> object:
    return json.loads(
        data, cls=_Stepwise if len(data) >= 4 * LARGE else None, object_hook=_node_link
    )


class _Stepwise(json.JSONDecoder):
    """The parser in C never lets Ctrl-C through, so it gets the items of a list one at a time."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        parse_item, parse_list = self.scan_once, self.parse_array  # type: ignore[has-type]
        self.parse_array = lambda start, _, *rest: parse_list(start, parse_item, *rest)
        self.scan_once = json.scanner.py_make_scanner(self)  # type: ignore[attr-defined]


_LOADERS: dict[str, Callable[[bytes], object]] = {
    "npy": archives.load_npy,
    "pickle": pickles.load_pickle,
    "torch": pickles.load_legacy_torch,
    "GML": _gml,
    "GEXF": _gexf,
    "Pajek": _pajek,
    "JSON": _json,
}
