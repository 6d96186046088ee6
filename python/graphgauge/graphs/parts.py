"""The contents of a set of graphs, and how they are cut and joined."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import GraphArrays, Ints
from graphgauge._core import graphs as core

NO_LOSSES: Ints = np.zeros((0, 4), np.int64)


class Part(NamedTuple):
    """Some graphs, with what is known of where they came from."""

    arrays: GraphArrays
    #: The position, self-loops, repeated edges and one-way entries of each graph that has any.
    losses: Ints
    #: The labels that are not their own numbers.
    names: Mapping[int, Any]
    #: The kind and name of each attribute that could have been read as labels, and was not.
    unread: frozenset[tuple[str, str]] = frozenset()
    #: How the files were read, if these graphs come from any.
    notes: tuple[str, ...] = ()
    #: Whether nodes had ids, or other positions, so that their present positions mean nothing.
    renumbered: bool = False
    #: If `Options.keeps_ids`, those ids by the position of their graph. Cutting does not keep them.
    ids: Mapping[int, Collection[object]] | None = None
    #: The kind and name of each attribute that was read as labels without being named.
    unasked: frozenset[tuple[str, str]] = frozenset()

    @property
    def size(self) -> int:
        return len(self.arrays.node_starts) - 1

    @property
    def label_kinds(self) -> tuple[bool, bool]:
        return self.arrays.node_labels is not None, self.arrays.edge_labels is not None

    def has_labels(self, kind: str) -> bool:
        return self.label_kinds[0 if kind == "node" else 1]

    def keep_labels(self, nodes: bool, edges: bool) -> Part:
        arrays = self.arrays._replace(
            node_labels=self.arrays.node_labels if nodes else None,
            edge_labels=self.arrays.edge_labels if edges else None,
        )
        return self._replace(arrays=arrays)

    def cut(self, start: int, stop: int) -> Part:
        """A run of the graphs, which shares their edges and labels."""
        node_starts, arc_starts, neighbors, node_labels, edge_labels = self.arrays
        nodes = slice(node_starts[start], node_starts[stop])
        arcs = slice(arc_starts[nodes.start], arc_starts[nodes.stop])
        arrays = GraphArrays(
            node_starts[start : stop + 1] - nodes.start,
            arc_starts[nodes.start : nodes.stop + 1] - arcs.start,
            neighbors[arcs],
            None if node_labels is None else node_labels[nodes],
            None if edge_labels is None else edge_labels[arcs],
        )
        return self._replace(arrays=arrays, losses=self._losses_of(range(start, stop)))

    def take(self, indices: Ints) -> Part:
        return self._replace(
            arrays=core.take(self.arrays, indices), losses=self._losses_of(indices)
        )

    def _losses_of(self, indices: Ints | range) -> Ints:
        if not len(self.losses):
            return NO_LOSSES
        wanted = np.asarray(indices, np.int64)
        rows = np.minimum(np.searchsorted(self.losses[:, 0], wanted), len(self.losses) - 1)
        found = np.flatnonzero(self.losses[rows, 0] == wanted)
        return np.column_stack([found, self.losses[rows[found], 1:]])


def part_of(built: tuple[GraphArrays, Ints], names: Mapping[int, Any] | None = None) -> Part:
    """Wrap what the core has built."""
    return Part(built[0], built[1].reshape(-1, 4), names or {})


def starts_of(counts: Any) -> Ints:
    """The offsets of consecutive runs with these lengths."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def join(parts: Sequence[Part]) -> Part:
    """The graphs of all ``parts``, in order."""
    parts = [part for part in parts if part.size] or parts[:1]
    if not parts:
        start = np.zeros(1, np.int64)
        return Part(GraphArrays(start, start, np.zeros(0, np.uint32)), NO_LOSSES, {})
    if len(parts) == 1:
        return parts[0]
    for kind in ("node", "edge"):
        if any(part.unasked for part in parts):
            parts = _unread_unless_all_have(parts, kind)
        if any(part.has_labels(kind) for part in parts):
            parts = [_labelled_if_empty(part, kind) for part in parts]
    firsts = starts_of([part.size for part in parts])
    kinds = parts[0].label_kinds
    for first, part in zip(firsts, parts):
        if part.label_kinds != kinds:
            kind = "node" if part.label_kinds[0] != kinds[0] else "edge"
            raise InputError(
                f"only one of graph 0 and graph {first} has {kind} labels; "
                f"label both, or drop the labels with {kind}_labels=False"
            )
    node_starts, arc_starts, *columns = zip(*(part.arrays for part in parts))
    joined: Any = (None if pieces[0] is None else np.concatenate(pieces) for pieces in columns)
    arrays = GraphArrays(_chain(node_starts), _chain(arc_starts), *joined)
    losses = [
        p.losses + np.array([first, 0, 0, 0]) for first, p in zip(firsts, parts) if len(p.losses)
    ]
    names = {code: name for part in parts for code, name in part.names.items()}
    unread = frozenset(attribute for part in parts for attribute in part.unread)
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    renumbered = any(part.renumbered for part in parts)
    whole = Part(arrays, np.concatenate([NO_LOSSES, *losses]), names, unread, notes, renumbered)
    whole = whole._replace(unasked=frozenset(each for part in parts for each in part.unasked))
    if not renumbered or any(part.renumbered and part.ids is None for part in parts):
        return whole
    placed = zip(firsts.tolist(), parts)
    ids = {first + at: each for first, part in placed for at, each in (part.ids or {}).items()}
    return whole._replace(ids=ids)


def _labelled_if_empty(part: Part, kind: str) -> Part:
    """Graphs without nodes lack no node labels, nor those without edges any edge labels."""
    empty = np.zeros(0, np.int64)
    if kind == "node" and not part.arrays.node_starts[-1]:
        return part._replace(arrays=part.arrays._replace(node_labels=empty))
    if kind == "edge" and not len(part.arrays.neighbors):
        return part._replace(arrays=part.arrays._replace(edge_labels=empty))
    return part


def _unread_unless_all_have(parts: Sequence[Part], kind: str) -> Sequence[Part]:
    """Labels that nobody asked for are no reason to refuse graphs that lack them."""
    if all(_labelled_if_empty(part, kind).has_labels(kind) for part in parts):
        return parts
    kept = []
    for part in parts:
        if given_up := {each for each in part.unasked if each[0] == kind}:
            part = part.keep_labels(kind != "node", kind != "edge")._replace(
                unread=part.unread | given_up, unasked=part.unasked - given_up
            )
        kept.append(part)
    return kept


def _chain(offsets: Sequence[Ints]) -> Ints:
    chained = np.zeros(1 + sum(len(starts) - 1 for starts in offsets), np.int64)
    last = 0
    for starts in offsets:
        np.add(starts[1:], chained[last], out=chained[last + 1 : last + len(starts)])
        last += len(starts) - 1
    return chained
