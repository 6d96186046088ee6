"""A set's rows together with its graphs, so that a row can be traced to a drawing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphgauge._base.types import Floats, Ints
from graphgauge.descriptors.catalog import describe_together
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import with_labels
from graphgauge.protocols import PROTOCOLS
from graphgauge.validity.isomorphism import counted_labels


class KeptSet:
    """A set that was described with all its batches kept. It gains the default protocol's rows."""

    def __init__(self, described: Descriptions, labels: bool | None) -> None:
        kinds = [] if labels is False else counted_labels(None, described.labels)
        batches = [with_labels(each, kinds) for each in described.graphs]
        #: ``None`` if any of the set came as saved rows.
        self.graphs: GraphSet | None = None
        #: Where the graph of each row stands. Graphs without nodes have no row.
        self.positions: Ints = np.arange(len(described))
        #: The graphs that have rows.
        self.with_rows: GraphSet | None = None
        self.described = described
        if sum(np.count_nonzero(each.num_nodes) for each in batches) < len(described):
            return
        self.graphs = batches[0] if len(batches) == 1 else GraphSet.concat(batches)
        self.positions = np.flatnonzero(self.graphs.num_nodes)
        has_empty = len(self.positions) < len(self.graphs)
        self.with_rows = self.graphs[self.positions] if has_empty else self.graphs
        usable = {None, *described.labels.present.intersection(kinds)}
        missing = [
            each
            for each in PROTOCOLS["default"].descriptors
            if each not in described.rows and each.needs_labels in usable
        ]
        if missing:
            more = describe_together(self.with_rows, missing)
            self.described = replace(described, rows={**described.rows, **more})

    def by_position(self, values: Floats, of_empty: float) -> Floats:
        """A value for every graph, from one for every row."""
        spread = np.full(len(values if self.graphs is None else self.graphs), of_empty)
        spread[self.positions] = values
        return spread

    def each(self, positions: Ints) -> Sequence[tuple[GraphSet, int] | None]:
        """The place of each of these graphs in a copy, which does not keep the set alive."""
        if self.graphs is None:
            return [None] * len(positions)
        copied = self.graphs[positions]
        return [(copied, index) for index in range(len(positions))]
