"""What a diagnosis found, as data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphgauge._base.types import Bools, Floats, Ints
from graphgauge.evaluation.copies import Copies
from graphgauge.evaluation.diagnosis.differences import FeatureDifference
from graphgauge.evaluation.diagnosis.distances import Reach
from graphgauge.evaluation.diagnosis.floor import RATIO, Floor, Noise
from graphgauge.evaluation.report import Report
from graphgauge.graphs import GraphSet

#: The graphs of each kind that are kept for tables and drawings.
KEPT = 12


class Exhibit(NamedTuple):
    """One graph that is worth a look."""

    position: int
    distance: float
    #: The graphs that are shown with it, and its place among them. ``None`` for saved rows.
    place: tuple[GraphSet, int] | None
    #: What is odd about it.
    remark: str = ""

    @property
    def graph(self) -> GraphSet | None:
        """Cut out only when it is drawn, which most diagnoses never are."""
        return None if self.place is None else self.place[0][self.place[1]]


class Variety(NamedTuple):
    """The distinct graphs among equally many of each set."""

    among: int
    reference: int
    generated: int


class NearPair(NamedTuple):
    """A generated graph and the nearest training graph."""

    sample: Exhibit
    original: Exhibit


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosed:
    """The fields of a ``Diagnosis``. Positions count every graph of a set, from 0."""

    #: What ``evaluate`` gives for the same arguments.
    report: Report
    #: The features that differ beyond noise.
    differences: tuple[FeatureDifference, ...]
    #: The positions of the generated graphs, least like the reference first.
    outliers: Ints
    #: Each generated graph's distance to the reference; infinite if it has no nodes.
    distances: Floats
    #: The positions of the reference graphs, least like the generated ones first.
    uncovered: Ints
    #: Whether each generated graph passes ``validity``, if that was given.
    is_valid: Bools | None
    #: Whether each generated graph is a near copy of a training graph, if there are such graphs.
    near_copies: Bools | None
    #: The position of each generated graph's nearest training graph.
    nearest_train: Ints | None
    #: The edits that were found to turn it into that graph.
    edits: Ints | None
    #: What a perfect sampler would score in each column and in the ratio, with as many samples.
    floor: dict[str, Floor]
    _noise: Noise
    #: The graphs that features are compared with: the reference, and perhaps training graphs.
    _real: int
    _reach: Reach
    _variety: Variety | None
    _shown_outliers: tuple[Exhibit, ...]
    _shown_uncovered: tuple[Exhibit, ...]
    _shown_pairs: tuple[NearPair, ...]
    _copies: Copies | None

    def _is_invalid(self, sample: Exhibit) -> bool:
        return self.is_valid is not None and not self.is_valid[sample.position]

    @property
    def _edits(self) -> dict[str, Ints]:
        """How far each set's graphs lie from the training set, where that is known."""
        assert self._copies is not None
        own = self._copies.distances[np.isfinite(self.distances)]
        sets = {"Reference": self._copies.held_out_distances, "Generated": own}
        return {name: edits for name, edits in sets.items() if len(edits)}

    @property
    def _scores(self) -> dict[str, float]:
        """The model's MMD² in each column, and its ratio."""
        scores = {name: score.mmd2 for name, score in self.report.scores.items()}
        if self.report.ratio is not None:
            scores[RATIO] = self.report.ratio
        return scores
