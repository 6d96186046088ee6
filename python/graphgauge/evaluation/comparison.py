"""Ranking several models, and saying how far the ranking can be trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._base.errors import InputError, check_int, several
from graphgauge._base.guards import checked
from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation import grids
from graphgauge.evaluation.evaluator import Evaluator, Runs
from graphgauge.evaluation.findings import RunsByModel, Score, is_biased_by_size, shared_columns
from graphgauge.evaluation.report import Presented, Report, Reports
from graphgauge.evaluation.sources import Graphs
from graphgauge.evaluation.stability import MAP_GRAPHS, Stability, map_winners
from graphgauge.evaluation.wording import verdict
from graphgauge.graphs.inventory import LABEL_KINDS
from graphgauge.kernels import LargestGaussian
from graphgauge.mmd import Estimate
from graphgauge.mmd.differences import LEVEL, Difference, difference_of_runs
from graphgauge.mmd.estimates import unbiased
from graphgauge.protocols import ProtocolLike, as_protocol
from graphgauge.report.figures import Where
from graphgauge.report.page import Block
from graphgauge.report.result import Result
from graphgauge.report.table import Cell, Table, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Pair(Result):
    """Two models, of which the ``first`` is ranked higher."""

    first: str
    second: str
    differences: dict[str, Difference]
    #: The descriptors on which each is closer to the reference, at 5% over all descriptors.
    first_closer: list[str]
    second_closer: list[str]

    @property
    def distinguishable(self) -> bool:
        return bool(self.first_closer or self.second_closer)

    @property
    def verdict(self) -> str:
        """The comparison in words."""
        if not self.distinguishable:
            return f"{self.first} and {self.second} can't be told apart"
        sides = ((self.first, self.first_closer), (self.second, self.second_closer))
        return "; ".join(
            f"{model} is closer on {', '.join(map(title_of, names))}"
            for model, names in sides
            if names
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            "distinguishable": self.distinguishable,
            "verdict": self.verdict,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Presented):
    """Several models under one protocol, and under the settings around it."""

    reports: Reports
    #: The models, best first, by their mean rank over the descriptors.
    ranking: list[str]
    mean_ranks: dict[str, float]
    pairs: list[Pair]
    stability: Stability | None

    @property
    def runs(self) -> dict[str, list[Report]]:
        return self.reports.runs

    @property
    def verdict(self) -> str:
        """Which model is significantly closest, if any is, and what was found about it."""
        best = self.ranking[0]
        own = [pair for pair in self.pairs if pair.first == best]
        level = [pair.second for pair in own if not pair.distinguishable]
        mixed = [pair.second for pair in own if pair.second_closer]
        doubts = []
        if level:
            doubts.append(f"can't be told apart from {listed(level)}")
        if mixed:
            doubts.append(f"is farther than {listed(mixed)} on some descriptors")
        ranked = f"{best} is significantly closer to the reference than any other model."
        if doubts:
            ranked = f"No model is best: {best} {', and '.join(doubts)}."
        return f"{ranked} {verdict({best: self.runs[best]})}"

    def tables(self, format: str = "table") -> list[Table]:
        maps = [] if self.stability is None else self.stability.tables()
        return [*super().tables(format), self._ranking_table(), *maps]

    def plot_winners(self, *, ax: Where = None) -> Figure:
        """The map of which model wins, for each descriptor and kernel.

        Args:
            ax: One matplotlib axes to draw in, or one for each map.

        Raises:
            InputError: If the comparison was made with ``stability=False``.
        """
        if self.stability is None:
            raise InputError("there are no winner maps: compare with stability=True")
        return self.stability.plot(ax=ax)

    def _pictures(self) -> Iterable[Block]:
        maps = () if self.stability is None else self.stability._pictures()
        return [*maps, *super()._pictures()]

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "verdict": self.verdict}

    def _ranking_table(self) -> Table:
        verdicts = {(pair.first, pair.second): pair.verdict for pair in self.pairs}
        steps = list(zip(self.ranking, self.ranking[1:]))
        rows: list[list[Cell]] = [
            [place, model, self.mean_ranks[model], verdicts.get(step, "")]
            for place, model, step in zip(self._places(), self.ranking, [*steps, ("", "")])
        ]
        notes = [
            "Models are compared in pairs on their shared reference, at 5% over all descriptors. "
            "Those that can't be told apart share a rank."
        ]
        notes += [
            f"{pair.verdict} either."
            for pair in self.pairs
            if not pair.distinguishable and (pair.first, pair.second) not in steps
        ]
        if is_biased_by_size(self.runs):
            notes.append("Since the sets differ in size, the ranks are those of the unbiased MMD².")
        return Table(["Rank", "Model", "Mean rank", "Against the next"], rows, "Ranking", notes)

    def _places(self) -> list[int]:
        """A model shares the rank above it unless it differs from a model that has that rank."""
        apart = {(pair.first, pair.second) for pair in self.pairs if pair.distinguishable}
        places, start = [], 0
        for position, model in enumerate(self.ranking):
            if any((other, model) in apart for other in self.ranking[start:position]):
                start = position
            places.append(start + 1)
        return places


class _MappingEvaluator(Evaluator):
    _EXAMPLES = MAP_GRAPHS


@checked
def compare(
    reference: Graphs,
    models: Mapping[str, Graphs | Runs],
    train: Graphs | None = None,
    protocol: ProtocolLike = "default",
    *,
    stability: bool = True,
    bins: Iterable[int] = grids.BINS,
    sigmas: Iterable[float] | None = None,
    **options: Any,
) -> Comparison:
    """Rank ``models``, a dict from names to sets, and test every pair of them.

    Args:
        reference, train, protocol: As in ``evaluate``.
        models: Each model's set, or ``Runs``.
        stability: Whether to map which model wins across σ and bins.
        bins: The bin counts of the maps.
        sigmas: Their bandwidths; by default a wide logarithmic grid around the data's distances.
        **options: The other options of ``evaluate``.

    Returns:
        The reports, the ranking, the paired tests and the maps.

    Raises:
        InputError: If there are fewer than two models, under the ``rbf`` protocol, and as
            ``evaluate`` does.

    >>> import graphgauge as gg
    >>> models = {"random": gg.datasets.erdos_renyi(40), "planar": gg.datasets.planar(40, seed=1)}
    >>> comparison = gg.compare(gg.datasets.planar(40), models)
    >>> comparison.ranking, comparison.pairs[0].distinguishable
    (['planar', 'random'], True)
    """
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError("compare needs a dict of at least two models; for one, use evaluate")
    if not as_protocol(protocol, options.get("descriptors")).has_errors:
        raise LargestGaussian.refusal("paired tests and winner maps")
    grid, counts = grids.given_widths(sigmas), [check_int("bins", n, 1) for n in several(bins)]
    evaluator = (_MappingEvaluator if stability else Evaluator)(
        reference, train, protocol, **options
    )
    reports = _with_matching_labels(evaluator(models))
    columns = shared_columns(list(reports.values()))
    if not columns:
        raise InputError("the models' saved rows have no column in common; describe them alike")
    ranks = _mean_ranks(reports.runs, columns)
    ranking = list(ranks)
    pairs = [_pair(a, b, reports.runs) for a, b in combinations(ranking, 2)]
    maps = None
    if stability:
        sets = {name: [each._described[1] for each in runs] for name, runs in reports.runs.items()}
        sizes = (each.sizes[key] for each in reports.values() for key in ("reference", "generated"))
        excerpt, subsampled = evaluator.reference.excerpt(), max(sizes) > MAP_GRAPHS
        maps = map_winners(
            evaluator.protocol.only(columns), excerpt, sets, counts, grid, subsampled
        )
    return Comparison(reports, ranking, ranks, pairs, maps)


def _with_matching_labels(reports: Reports) -> Reports:
    """A model with just the reference's one label scores 0, where a rival is scored on others."""
    measures = {name: m for each in reports.values() for name, m in each.protocol.measures.items()}

    def filled(report: Report) -> Report:
        reference, generated = (each.labels for each in report._described)
        for kind in LABEL_KINDS:
            name, own = f"{kind}_labels", generated.values.get(kind, ())
            matches = len(own) == 1 and own == reference.values.get(kind)
            if matches and name in measures and name in report.left_out:
                zero = Score(0.0, 0.0, measures[name].kernel, _estimate=Estimate(0.0, 0.0))
                report = replace(
                    report,
                    scores={**report.scores, name: zero},
                    left_out={key: why for key, why in report.left_out.items() if key != name},
                )
        return report

    return Reports({model: list(map(filled, runs)) for model, runs in reports.runs.items()})


def _mean_ranks(runs: RunsByModel, columns: Sequence[str]) -> dict[str, float]:
    """Best first. Equal mean ranks are ordered by MMD², scaled to [0, 1] for each descriptor."""
    without_bias = is_biased_by_size(runs)

    def value(score: Score) -> float:
        return unbiased(score._estimate) if without_bias and score._estimate else score.mmd2

    values = np.array(
        [
            np.mean([[value(r.scores[name]) for name in columns] for r in each], axis=0)
            for each in runs.values()
        ]
    )
    gaps = values[:, None] - values[None]
    ranks = (0.5 + (gaps > 1e-12).sum(axis=1) + (np.abs(gaps) <= 1e-12).sum(axis=1) / 2).mean(
        axis=1
    )
    scaled = (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-12)
    names = list(runs)
    return {names[i]: float(ranks[i]) for i in np.lexsort((scaled.mean(axis=1), ranks))}


def _pair(first: str, second: str, runs: RunsByModel) -> Pair:
    columns = shared_columns([*runs[first], *runs[second]])

    def estimates(model: str, name: str) -> list[Estimate]:
        found = (report.scores[name]._estimate for report in runs[model])
        return [estimate for estimate in found if estimate is not None]

    differences = {
        n: difference_of_runs(estimates(first, n), estimates(second, n)) for n in columns
    }
    clear = {n: d.value for n, d in differences.items() if d.pvalue * len(columns) < LEVEL}
    closer = [[name for name, value in clear.items() if sign * value < 0] for sign in (1, -1)]
    return Pair(first, second, differences, closer[0], closer[1])
