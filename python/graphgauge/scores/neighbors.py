"""Fidelity and diversity by nearest neighbours."""

from __future__ import annotations

from dataclasses import dataclass

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int
from graphgauge._base.guards import checked
from graphgauge._base.types import RowsLike
from graphgauge._core import mmd as core
from graphgauge.report.result import Result
from graphgauge.rows import as_rows


@dataclass(frozen=True)
class NeighborScores(Result):
    """Precision and density measure fidelity; recall and coverage measure diversity."""

    #: The share of generated rows that lie in some reference row's ball.
    precision: float
    #: The share of reference rows that lie in some generated row's ball.
    recall: float
    #: The mean number of reference balls around a generated row, divided by ``k``.
    density: float
    #: The share of reference balls that hold a generated row.
    coverage: float
    k: int


@checked
def neighbor_scores(reference: RowsLike, generated: RowsLike, *, k: int = 5) -> NeighborScores:
    """Precision, recall, density and coverage of two sets of rows, by Euclidean distance.

    A row's ball reaches to its ``k``-th nearest other row of the same set. Copies are neighbours at
    distance 0. Balls are closed: a row at the radius, to nine digits, is inside. So a set covers
    itself however many copies it has, and with many copies density can be far above 1.

    Args:
        reference: One row for each graph.
        generated: The same.
        k: The neighbour to which a ball reaches.

    Returns:
        The four scores.

    Raises:
        InputError: If a set has no more than ``k`` rows.

    >>> import graphgauge as gg
    >>> gg.neighbor_scores([0, 1, 2, 10, 11, 12], [0, 1, 2], k=1)
    NeighborScores(precision=1.0, recall=0.5, density=2.333..., coverage=0.5, k=1)
    """
    sides = {
        "reference": as_rows(reference, "reference"),
        "generated": as_rows(generated, "generated"),
    }
    k = check_int("k", k, 1)
    for name, rows in sides.items():
        if len(rows) <= k:
            raise InputError(
                f"with k = {k} neighbours, the {name} set needs {k + 1} graphs, and has {len(rows)}"
            )
    x, y = (rows.merged for rows in sides.values())
    m, n = len(x[1]), len(y[1])
    with progress.stage("nearest neighbours", m * m + n * n + m * n):
        balls = (x, core.neighbor_radii(x, k)), (y, core.neighbor_radii(y, k))
        precision, recall, density, coverage = core.neighbor_overlap(*balls, k)
    return NeighborScores(precision, recall, density, coverage, k)
