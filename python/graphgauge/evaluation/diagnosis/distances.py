"""How far each graph lies from the nearest one of another set, in the default's distances.

A graph's own term in MMD² would not do: it is about 0 for a lone graph, however far out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphgauge._base.types import Floats, Ints
from graphgauge.evaluation.diagnosis.floor import FEWEST_REAL
from graphgauge.evaluation.findings import Findings
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.problem import Problem
from graphgauge.protocols import PROTOCOLS
from graphgauge.rows import Rows

#: The graphs of a set among which the nearest is sought, so that time is linear in the sets.
LANDMARKS = 200
_BLOCK = 1024
#: A stray lies at least this many times as far as any real graph does.
_FAR = 2.5


class Reach(NamedTuple):
    """How far real graphs lie from each other, and how many samples lie far beyond that."""

    #: The distance of the reference's least typical landmark from the rest, if there are enough.
    real: float | None
    strays: int


class Distances:
    """From each column's rows of two sets. 1 is the mean distance between the sets' graphs."""

    def __init__(self, problems: Mapping[str, Problem], report: Findings) -> None:
        self._problems = list(problems.values())
        # Columns have different units. One in which all graphs are equal has no say.
        means = [_mean_distance(name, problem, report) for name, problem in problems.items()]
        self._weights = [1 / (mean * np.count_nonzero(means)) if mean else 0.0 for mean in means]
        self._x, y = [each.x for each in self._problems], [each.y for each in self._problems]
        generator = np.random.default_rng([report.seed, 2])
        self._of_x, of_y = (generator.permutation(len(s[0]))[:LANDMARKS] for s in (self._x, y))
        self._landmarks = [rows[self._of_x] for rows in self._x]
        #: For each generated graph, and for each reference graph.
        self.to_reference = self._nearest(y, self._landmarks)
        self.to_generated = self._nearest(self._x, [rows[of_y] for rows in y])

    def reach(self) -> Reach:
        size = len(self._x[0])
        if size < FEWEST_REAL:
            return Reach(None, 0)
        # More samples reach farther by chance.
        reach = self.to_reference / max(len(self.to_reference) / size, 1) ** 0.3
        among = self._nearest(self._landmarks, self._landmarks, np.arange(len(self._of_x)))
        farthest = float(among.max())
        if size > LANDMARKS and reach.max() > _FAR * among.max():
            among = self._nearest(self._x, self._landmarks, self._of_x)
        # A family with a long tail gets a wider margin.
        margin = max(_FAR, among.max() / (among.mean() or 1))
        return Reach(farthest, int(np.count_nonzero(reach > margin * among.max())))

    def _nearest(
        self, graphs: Sequence[Rows], others: Sequence[Rows], selves: Ints | None = None
    ) -> Floats:
        """``selves`` says where the ``others`` stand among the ``graphs``, if they do."""
        found = []
        for first in range(0, len(graphs[0]), _BLOCK):
            end = min(first + _BLOCK, len(graphs[0]))
            total = np.zeros((end - first, len(others[0])))
            for problem, weight, rows, own in zip(self._problems, self._weights, graphs, others):
                if weight:
                    values = problem.kernel.matrix(rows[first:end], own, problem.width)
                    total -= np.multiply(values, weight, out=values)
            if selves is not None:
                total[np.arange(first, end)[:, None] == selves] = np.inf
            found.append(total.min(axis=1))
        return np.concatenate(found)


def _mean_distance(name: str, problem: Problem, report: Findings) -> float:
    """Between the two sets' rows; the report has it if this column is among its own."""
    estimate = None
    if report.protocol.measures.get(name) == PROTOCOLS["default"].measures[name]:
        estimate = report.scores[name]._estimate
    if estimate is None or estimate._terms is None:
        (estimate,) = Estimating("biased")([problem])
    assert estimate._terms is not None
    return -estimate._terms[2].mean
