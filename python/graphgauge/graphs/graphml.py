"""GraphML, read as a stream of tags, with only the attributes that are wanted as labels."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Callable, NoReturn
from xml.parsers import expat

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge._core import graphs as core
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.parts import Part, part_of, starts_of
from graphgauge.graphs.usual import with_usual_labels
from graphgauge.io.edges import EdgeList
from graphgauge.io.ids import as_labels

#: The attributes of a tag. The texts of its data are added, each under ("data", its key).
Tag = dict[Any, str]

_TRUE = ("true", "1")
_TYPES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(["byte", "short", "int", "integer", "long"], int),
    **dict.fromkeys(["float", "double"], float),
    "boolean": lambda text: text.strip().lower() in _TRUE,
}


@dataclass
class _Graph:
    directed: bool
    nodes: list[Tag] = field(default_factory=list)
    edges: list[Tag] = field(default_factory=list)

    def ends(self) -> tuple[list[int], list[int]]:
        numbers = {node["id"]: index for index, node in enumerate(self.nodes)}
        if len(numbers) < len(self.nodes):
            raise InputError("two nodes of a graph have one id")
        try:
            sources = [numbers[edge["source"]] for edge in self.edges]
            return sources, [numbers[edge["target"]] for edge in self.edges]
        except KeyError as missing:
            raise InputError(f"an edge lacks an endpoint, or its node {missing}") from None

    def are_arcs(self) -> list[bool]:
        default = "true" if self.directed else "false"
        return [edge.get("directed", default) in _TRUE for edge in self.edges]


class _Document:
    _graph: _Graph

    def __init__(self, contents: bytes, with_data: bool) -> None:
        self.keys: list[Tag] = []
        self.graphs: list[_Graph] = []
        self._open: list[tuple[str, Tag]] = [("", {})]
        self._prefix = ""
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda name: self._open.pop()
        parser.EntityDeclHandler = lambda *entity: _unsupported("XML entities")
        if with_data:
            parser.CharacterDataHandler = self._text
        parser.Parse(contents, True)
        if not self.graphs:
            raise InputError("it holds no graph")

    def _start(self, name: str, tag: Tag) -> None:
        parent, owner = self._open[-1]
        if not parent and name.endswith(":graphml"):
            self._prefix = name.removesuffix("graphml")
        name = name.removeprefix(self._prefix)
        self._open.append((name, tag))
        if name == "edge" and parent == "graph":
            self._graph.edges.append(tag)
        elif name == "node" and parent == "graph":
            self._graph.nodes.append(tag)
        elif name == "data":
            owner[name, tag.get("key")] = ""
        elif name == "graph" and parent == "graphml":
            self._graph = _Graph(tag.get("edgedefault") == "directed")
            self.graphs.append(self._graph)
        elif name == "key":
            self.keys.append(tag)
        elif name == "hyperedge" or (name == "graph" and parent in ("node", "edge")):
            _unsupported("hyperedges or nested graphs")
        elif parent == "" and name != "graphml":
            raise InputError(f"it is XML, but no GraphML or GEXF: it starts with <{name}>")

    def _text(self, text: str) -> None:
        (_, owner), (name, tag) = self._open[-2:]
        if name in ("data", "default"):
            slot = name, tag.get("key")
            owner[slot] = owner.get(slot, "") + text

    def discrete(self, kind: str) -> list[str]:
        """The attributes of nodes or edges that could be labels."""
        of_kind = [key for key in self.keys if key.get("for", "all") in (kind, "all")]
        exact = [key for key in of_kind if _TYPES.get(key.get("attr.type", "")) is not float]
        if kind == "node":
            exact = [key for key in exact if not self._repeats_ids(key)]
        return [key["attr.name"] for key in exact if key.get("attr.name", "weight") != "weight"]

    def _repeats_ids(self, key: Tag) -> bool:
        """Graphs that came from GML or GEXF give each node its own id as a label."""
        if key.get("attr.type", "string") != "string":
            return False
        nodes = (node for graph in self.graphs for node in graph.nodes)
        return all(node.get(("data", key.get("id"))) == node["id"] for node in nodes)

    def labels(self, kind: str, name: str | None, options: Options) -> Ints | None:
        """The values of the attribute ``name`` for every node or for every edge."""
        if name is None:
            return None
        of_kind = [key for key in self.keys if key.get("for", "all") in (kind, "all")]
        # networkx declares one key for each type that an attribute's values have.
        keys = [key for key in of_kind if key.get("attr.name") == name]

        def label(tag: Tag, number: int) -> int:
            texts = [(key, tag.get(("data", key["id"]))) for key in keys]
            for key, text in texts + [(key, key.get(("default", None))) for key in keys]:
                if text is not None:
                    parse = _TYPES.get(key.get("attr.type", ""), str)
                    return options.codes[parse(text) if text else ""]
            known = [key["attr.name"] for key in of_kind if "attr.name" in key]
            raise InputError(
                f"some {kind} of graph {number} has no attribute {name!r}; the file has {known}"
            )

        groups = (getattr(graph, f"{kind}s") for graph in self.graphs)
        return np.array([label(tag, n) for n, tags in enumerate(groups) for tag in tags], np.int64)


def _unsupported(what: str) -> NoReturn:
    raise InputError(f"it has {what}, which are not read")


def _refuse_one_way_arcs(graph: _Graph, number: int) -> None:
    arcs = {(edge["source"], edge["target"]) for edge in compress(graph.edges, graph.are_arcs())}
    if one_way := [arc for arc in arcs if arc[::-1] not in arcs]:
        raise InputError(
            f"graph {number} is directed, and has the arc {min(one_way)} without its reverse; "
            "pass symmetrize=True to ignore directions"
        )


def read_edge_list(contents: bytes) -> EdgeList:
    """The only graph, with its ids and directions."""
    graph, *others = _Document(contents, with_data=False).graphs
    if others:
        raise InputError(f"it holds {1 + len(others):,} graphs, not one; use read_graphs")
    pairs, are_arcs = np.array(graph.ends(), np.int64).T, np.array(graph.are_arcs(), bool)
    if are_arcs.any():
        pairs = np.concatenate([pairs, pairs[~are_arcs, ::-1]])
    ids = as_labels([node["id"] for node in graph.nodes])
    return EdgeList(pairs, (len(ids),), (ids,), directed=bool(are_arcs.any()))


def read(contents: bytes, options: Options) -> Part:
    return with_usual_labels(lambda own: _read(contents, own), options)


def _read(contents: bytes, options: Options) -> Part:
    node_key, edge_key = options.attributes("label", "label")
    document = _Document(contents, with_data=bool(node_key or edge_key) or b"label" in contents)
    ends = [graph.ends() for graph in document.graphs]
    for number, graph in enumerate([] if options.symmetrize else document.graphs):
        _refuse_one_way_arcs(graph, number)
    sources, targets = (
        np.array([end for ids in side for end in ids], np.int64) for side in zip(*ends)
    )
    labels = document.labels("node", node_key, options), document.labels("edge", edge_key, options)
    node_starts = starts_of([len(graph.nodes) for graph in document.graphs])
    edge_starts = starts_of([len(graph.edges) for graph in document.graphs])
    built = core.from_lists((sources, targets, *labels), node_starts, edge_starts, None, None, 0)
    unread = options.unread(document.discrete("node"), document.discrete("edge"))
    part = part_of(built, options.codes.names)._replace(unread=unread)
    return options.with_ids(part, ((tag["id"] for tag in each.nodes) for each in document.graphs))
