"""The statistics of each graph: the table of papers that generate one large graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Union

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, GraphsLike, Ints
from graphgauge._core import statistics as core
from graphgauge.evaluation.sources import Shards
from graphgauge.evaluation.wording import how_read
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.matching import places_in
from graphgauge.graphs.parts import Part
from graphgauge.graphs.set import take
from graphgauge.report.numbers import Number
from graphgauge.report.result import Entry, Result
from graphgauge.report.table import Cell, Table, listed

Values = Union[Ints, Floats]

_COUNTS = (
    *("nodes", "edges", "min_degree", "max_degree", "components", "largest_component"),
    *("wedges", "claws", "triangles", "squares", "four_cliques", "diameter"),
)
_OVERLAP = "edge_overlap"


@dataclass(frozen=True, eq=False, repr=False)
class Statistics(Result, Mapping[str, Values]):
    """A mapping from each statistic's name to its value for every graph; NaN where undefined."""

    statistics: dict[str, Values]
    #: The same for the reference, if there is one.
    reference: Statistics | None = None
    #: Why a single reference graph gave no ``edge_overlap``.
    no_overlap: str | None = None
    #: How the graphs were read.
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Values:
        if name == _OVERLAP and name not in self.statistics:
            reason = self.no_overlap or "it needs a reference of one graph"
            raise KeyError(f"there is no edge overlap: {reason}")
        return self.statistics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.statistics)

    def __len__(self) -> int:
        return len(self.statistics)

    def __repr__(self) -> str:
        return f"<Statistics of {_counted(len(self['nodes']))}: {', '.join(self)}>"

    def tables(self, format: str = "table") -> list[Table]:
        sets = self._sets()
        rows: list[list[Cell]] = [
            [name.replace("_", " ").capitalize(), *(each._cell(name) for each in sets.values())]
            for name in self
        ]
        notes = [note for title, each in sets.items() for note in each._notes(title)]
        if self.no_overlap is not None:
            notes.append(f"There is no edge overlap: {self.no_overlap}.")
        return [Table(["Metric", *sets], rows, notes=notes, upright=True)]

    def _sets(self) -> dict[str, Statistics]:
        if self.reference is None:
            return {"Graphs": self}
        return {"Reference": self.reference, "Generated": self}

    def _entries(self) -> Iterator[Entry]:
        for title, each in self._sets().items():
            for name in each:
                if summary := each._summary(name):
                    yield Entry(title, name, summary[0], std=summary[1])

    def _summary(self, name: str) -> tuple[float, float | None] | None:
        """The mean and the deviation over the graphs that have this statistic, if any do."""
        values = self.statistics.get(name, np.zeros(0))
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return (values.item(), None) if len(values) else None
        if values.min() == values.max():
            return values[0].item(), 0.0
        return float(values.mean()), float(values.std(ddof=1))

    def _cell(self, name: str) -> Cell:
        summary = self._summary(name)
        return None if summary is None else Number(*summary, is_share=name == _OVERLAP)

    def _notes(self, title: str) -> Iterator[str]:
        count = len(self["nodes"])
        if count > 1:
            yield f"{title}: the mean ± standard deviation of {_counted(count)}."
        undefined: dict[int, list[str]] = {}
        for name, values in self.items():
            if missing := int(np.isnan(values).sum()):
                undefined.setdefault(missing, []).append(name.replace("_", " "))
        for missing, names in undefined.items():
            where = "" if missing == count else f" for {_counted(missing)}, left out of the mean"
            yield f"{title}: undefined{where}: {listed(names)}."
        yield from self.notes


@checked
def statistics(
    graphs: GraphsLike | Shards,
    reference: GraphsLike | Shards | None = None,
    *,
    paths: bool = True,
) -> Statistics:
    """Degrees, small subgraphs, assortativity, path length and more, exactly, for each graph.

    Args:
        graphs: One graph or many, in any form that ``GraphSet`` takes, a path, or ``Shards``.
        reference: The same. Its values are shown beside theirs. If it is one graph on the same
            nodes, ``edge_overlap`` is the fraction of its edges that each of ``graphs`` has.
        paths: Whether to give ``path_length`` and ``diameter``, whose time grows as nodes × edges.

    Returns:
        One array for each statistic. It prints as a table of means and standard deviations.

    Raises:
        InputError: If a set is empty or can't be read.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.statistics([nx.complete_graph(4), nx.cycle_graph(4)])["triangles"]
    array([4, 0])
    >>> gg.statistics(nx.path_graph(4), reference=nx.cycle_graph(4))["edge_overlap"]
    array([0.75])
    """
    original = None if reference is None else _read(reference, "the reference", keeps_ids=True)
    is_single = original is not None and original.size == 1
    samples = _read(graphs, "the set of graphs", keeps_ids=is_single)
    figures, notes = _figures(samples, paths), _notes("the graphs", samples)
    if original is None:
        return Statistics(figures, notes=notes)
    no_overlap = None
    if is_single:
        try:
            figures[_OVERLAP] = _edge_overlap(samples, original)
        except InputError as reason:
            no_overlap = str(reason)
    beside = Statistics(_figures(original, paths), notes=_notes("the reference", original))
    return Statistics(figures, beside, no_overlap, notes)


def _read(source: GraphsLike | Shards, name: str, keeps_ids: bool) -> Part:
    items, reading = source, {}
    if isinstance(source, Shards):
        items, reading = source.paths, dict(source.options)
    # No statistic sees labels, so they need not be consistent.
    for kind in ("node_labels", "edge_labels"):
        reading.pop(kind, None)
    threshold, symmetrize = reading.pop("threshold", None), reading.pop("symmetrize", False)
    part = take(items, Options(False, False, threshold, symmetrize, keeps_ids), **reading)
    if part.size == 0:
        raise InputError(f"{name} is empty")
    return part


def _figures(graphs: Part, paths: bool) -> dict[str, Values]:
    figures: dict[str, Values] = {}
    with progress.stage("Statistics", graphs.size):
        for name, values in core.figures(graphs.arrays, bool(paths)):
            # The claws at a hub of 400,000 edges are past what a float holds exactly.
            is_exact = name in _COUNTS and values.max() < 2**53
            figures[name] = values.astype(np.int64) if is_exact else values
    return figures


def _edge_overlap(samples: Part, reference: Part) -> Floats:
    edges = len(reference.arrays.neighbors) // 2
    if edges == 0:
        raise InputError("the reference has no edges")
    places = places_in(reference, samples)
    return core.shared_edges(samples.arrays, reference.arrays, places) / edges


def _notes(name: str, graphs: Part) -> tuple[str, ...]:
    counts = graphs.losses.sum(axis=0).tolist()[1:]
    kinds = ("self-loops", "repeated edges", "the directions of one-way entries")
    notes = how_read(name, graphs.notes)
    if dropped := [f"{kind} ({count:,})" for kind, count in zip(kinds, counts) if count]:
        notes.append(f"Dropped from {name}: {listed(dropped)}.")
    return tuple(notes)


def _counted(graphs: int) -> str:
    return "1 graph" if graphs == 1 else f"{graphs:,} graphs"
