"""How far each graph lies from the nearest one of another set, in the default's distances.

A graph's own term in MMD² would not do: it is about 0 for a lone graph, however far out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphgauge._base.types import Floats, Ints
from graphgauge._core import mmd as core
from graphgauge.evaluation.diagnosis.floor import FEWEST_REAL, with_terms
from graphgauge.evaluation.findings import Findings
from graphgauge.mmd.problem import Problem
from graphgauge.protocols import PROTOCOLS
from graphgauge.rows import Rows

#: All pairs are measured unless both sets are larger than this.
ALL_PAIRS = 2048
#: Larger sets are searched in so many rounds, for so many graphs of each, which takes linear time.
_ROUNDS, _BATCH = 4, 256
#: So many reference graphs show how far real graphs lie from each other.
PROBES = 200
#: An outlier lies at least this many times as far as any real graph does.
_FAR = 2.5
#: It is also this far, since in a family that repeats every real graph may have a duplicate.
_LEAST_FAR = 0.25
#: Real data has rare odd graphs, which a reference may lack. Those of ENZYMES lie up to about this
#: many times as far as the average two reference graphs are apart.
_ODD = 3.5
#: Samples within that distance count only if chance would so seldom put as many of them there.
_CHANCE = 0.01

#: A set's rows in each column.
Columns = Sequence[Rows]


class Reach(NamedTuple):
    """How far real graphs lie from each other, and how many samples lie far beyond that."""

    #: The distance of the least typical probe from the rest of the reference, if there are enough.
    real: float | None
    far_outside: int


class Distances:
    """From each column's rows of two sets. 1 is the mean distance between the sets' graphs."""

    def __init__(self, problems: Mapping[str, Problem], report: Findings) -> None:
        self._specs = [each.spec for each in problems.values()]
        # Columns have different units. One in which all graphs are equal has no say.
        within, means = zip(*(_mean_distances(*each, report) for each in problems.items()))
        self._weights = [1 / (mean * np.count_nonzero(means)) if mean else 0.0 for mean in means]
        self._apart = float(np.dot(self._weights, within))
        self._generator = np.random.default_rng([report.seed, 2])
        self._reference = [each.x for each in problems.values()]
        generated = [each.y for each in problems.values()]
        #: For each reference graph, and for each generated graph.
        self.to_generated, self.to_reference = self._between(self._reference, generated)

    def reach(self) -> Reach:
        reference, size = self._reference, len(self.to_generated)
        if size < FEWEST_REAL:
            return Reach(None, 0)
        # More samples reach farther by chance.
        samples = len(self.to_reference)
        more = max(samples / size, 1) ** 0.3
        reach = self.to_reference / more
        probes = self._generator.permutation(size)[:PROBES]
        among, _ = self._search(reference, probes, reference)
        farthest = float(among.max())
        # The other reference graphs can only raise the bar, so they matter only if it is passed.
        if size > PROBES and reach.max() > _FAR * farthest:
            among, _ = self._between(reference, reference)
        is_far = reach > max(_FAR * among.max(), _LEAST_FAR)
        # If all graphs are alike, this is the chance that the farthest so many are all samples.
        if (samples / (samples + size)) ** np.count_nonzero(is_far) > _CHANCE:
            is_far &= self.to_reference > _ODD * self._apart * more**0.5
        return Reach(farthest, int(np.count_nonzero(is_far)))

    def _between(self, *sets: Columns) -> list[Floats]:
        """For each graph of two sets, the distance to the nearest graph of the other.

        A search makes one graph's distance exact, and bounds those of the whole other set. Large
        sets are searched first for random graphs, and then for those that still seem farthest. So
        a rare kind of graph finds its like, if the other set has any.
        """
        sizes = [len(each[0]) for each in sets]
        if min(sizes) <= ALL_PAIRS:
            return self._search(sets[0], np.arange(sizes[0]), sets[1])
        bounds = [np.full(size, np.inf) for size in sizes]
        waiting = [self._generator.permutation(size) for size in sizes]
        for turn in range(_ROUNDS):
            for own, other in ((0, 1), (1, 0)):
                order = waiting[own]
                if turn > 0:
                    order = order[np.argsort(-bounds[own][order], kind="stable")]
                batch, waiting[own] = order[:_BATCH], order[_BATCH:]
                bounds[own][batch], across = self._search(sets[own], batch, sets[other])
                np.minimum(bounds[other], across, out=bounds[other])
        return bounds

    def _search(self, own: Columns, chosen: Ints, others: Columns) -> list[Floats]:
        """The least distances between some of a set's graphs and all ``others``, on each side."""
        # The default's kernels are negated distances.
        parts = [
            (rows[chosen].arrays, theirs.arrays, spec, -weight)
            for rows, theirs, spec, weight in zip(own, others, self._specs, self._weights)
        ]
        return core.least_distances(parts, chosen if own is others else None)


def _mean_distances(name: str, problem: Problem, report: Findings) -> tuple[float, float]:
    """Within the reference and between the sets; the report has them if the column is its own."""
    estimate = None
    if report.protocol.measures.get(name) == PROTOCOLS["default"].measures[name]:
        estimate = report.scores[name]._estimate
    _, ((within, _), _, across) = with_terms(problem, estimate)
    return -within.mean, -across.mean
