"""The figures that a report has only if they are asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Callable

from graphgauge._base.errors import choice, several
from graphgauge.mmd.problem import Problem
from graphgauge.rows import SPARSE_WIDTH, Rows
from graphgauge.scores.classifier import ClassifierScore, classifier_score
from graphgauge.scores.definiteness import KernelCheck, check_kernel
from graphgauge.scores.frechet import frechet_distance
from graphgauge.scores.neighbors import NeighborScores, neighbor_scores

EXTRAS = ("unique", "neighbors", "frechet", "classifier", "kernel_check")


@dataclass(frozen=True)
class Extras:
    """Which extras are wanted, with their settings."""

    names: frozenset[str]
    k: int
    classifier: object
    seed: int
    #: Whether the user chose the columns. The default's label columns can be too wide for some.
    own_columns: bool

    @staticmethod
    def named(names: Iterable[str]) -> frozenset[str]:
        return frozenset(choice("an extra", name, EXTRAS) for name in several(names))

    def of_column(self, problem: Problem) -> dict[str, Any]:
        """The wanted fields of a ``Score``."""
        return {name: f(self, problem) for name, f in _OF_COLUMN.items() if name in self.names}

    def classify(self, problems: Mapping[str, Problem]) -> ClassifierScore | None:
        if "classifier" not in self.names and self.classifier is None:
            return None
        reference = {key: problem.x for key, problem in problems.items()}
        generated = {key: problem.y for key, problem in problems.items()}
        return classifier_score(reference, generated, classifier=self.classifier, seed=self.seed)


def _neighbors(extras: Extras, problem: Problem) -> NeighborScores:
    return neighbor_scores(problem.x, problem.y, k=extras.k)


def _frechet(extras: Extras, problem: Problem) -> float | None:
    if problem.width == SPARSE_WIDTH and not extras.own_columns:
        return None
    return frechet_distance(problem.x, problem.y)


def _kernel_check(extras: Extras, problem: Problem) -> KernelCheck:
    pooled = Rows.concat([rows.sample(250, extras.seed) for rows in (problem.x, problem.y)])
    return check_kernel(pooled, problem.kernel)


_OF_COLUMN: dict[str, Callable[[Extras, Problem], object]] = {
    "neighbors": _neighbors,
    "frechet": _frechet,
    "kernel_check": _kernel_check,
}
