"""Several methods' metrics over several seeds or folds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphgauge._base.records import plain
from graphgauge.links.measures.figures import columns, title_of, value_of
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.measures.paired import PairedTests
from graphgauge.links.measures.plots import over_runs
from graphgauge.links.reports.origin import describe
from graphgauge.links.reports.presenting import Presented
from graphgauge.links.reports.report import (
    AT_THRESHOLD,
    TRUE_AP,
    Comparison,
    sizes_of,
    threshold_title,
)
from graphgauge.links.splits.new_ends import CLASSES, fitting, title_of_class
from graphgauge.report.figures import Where
from graphgauge.report.numbers import Number
from graphgauge.report.result import Entry
from graphgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Each method's figures by name, with one value for each run.
_Values = dict[str, dict[str, list[float]]]
_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "true_average_precision": TRUE_AP,
}


class Mean(NamedTuple):
    """A figure's mean over the runs, and its sample standard deviation."""

    mean: float
    std: float


@dataclass(frozen=True, eq=False, repr=False)
class RunsComparison(Presented):
    """Methods over several seeds or folds, paired by run; `compare` and `baselines` make it.

    >>> from graphgauge import links
    >>> ring = links.Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> result = links.baselines(links.folds(ring, 5), ["jaccard", "preferential_attachment"])
    >>> len(result.runs), result.pairs[0].winner, result.means["jaccard"]["roc_auc"].mean > 0.7
    (5, 'jaccard', True)
    """

    runs: Sequence[Comparison]
    metric: str = "roc_auc"
    _tests: PairedTests | None = None
    _exact_tests: PairedTests | None = None

    @property
    def means(self) -> dict[str, dict[str, Mean]]:
        """Each method's ``mean`` and ``std`` for each metric, such as ``mrr`` or ``hits@20``."""
        at_threshold = self._at_threshold()
        values = {
            name: {**own, **at_threshold.get(name, {})} for name, own in self._ranking().items()
        }
        return _means(values)

    def plot(self, *, ax: Where = None) -> Figure:
        """Every run's value of each metric, with a line through the methods of one run.

        Args:
            ax: One matplotlib axes to draw in, or one for each metric.

        Returns:
            The figure.
        """
        values = self._ranking()
        names = next(iter(values.values()))
        return over_runs({_title(n): {m: own[n] for m, own in values.items()} for n in names}, ax)

    def _entries(self) -> Iterator[Entry]:
        groups = {"": self.means, "exact/": _means(self._exact())}
        groups.update({f"{CLASSES[n]}/": _means(own) for n, own in self._by_new_nodes().items()})
        for prefix, means in groups.items():
            for method, own in means.items():
                yield from (Entry(method, prefix + n, m.mean, std=m.std) for n, m in own.items())

    def to_dict(self) -> dict[str, Any]:
        """The means, the tests and each run's own report, as plain Python values."""

        def named(means: Mapping[str, Mapping[str, Mean]]) -> dict[str, object]:
            return {m: {n: mean._asdict() for n, mean in own.items()} for m, own in means.items()}

        data = {
            "means": named(self.means),
            "exact_means": named(_means(self._exact())),
            **self._tests_as_dict(),
            "runs": self.runs,
        }
        for count, values in self._by_new_nodes().items():
            data[f"{CLASSES[count]}_means"] = named(_means(values))
        return dict(plain(data))

    def _values(self, runs: Sequence[Mapping[str, Metrics]], names: Sequence[str] = ()) -> _Values:
        every = [metrics for run in runs for metrics in run.values()]
        names = names or columns(every, self.runs[0].k, self.metric)
        return {m: {n: [value_of(run[m], n) for run in runs] for n in names} for m in runs[0]}

    def _ranking(self) -> _Values:
        values = self._values([run.metrics for run in self.runs])
        if all(run._has_true_ap for run in self.runs):
            for method, own in values.items():
                true = [run._true[method].average_precision for run in self.runs]
                own["true_average_precision"] = true
        return values

    def _exact(self) -> _Values:
        runs = [run.exact for run in self.runs]
        return self._values(runs) if all(runs) else {}

    def _by_new_nodes(self) -> dict[int, _Values]:
        """Each class of a split by node, over the runs that have it."""
        every = [metrics for run in self.runs for metrics in run.metrics.values()]
        found = {}
        for count in CLASSES:
            if runs := self._runs_of_class(count):
                own = [metrics for run in runs for metrics in run.values()]
                names = fitting(columns(every, self.runs[0].k, self.metric), own)
                found[count] = self._values(runs, names)
        return found

    def _runs_of_class(self, count: int) -> list[Mapping[str, Metrics]]:
        return [run.by_new_nodes[count] for run in self.runs if count in run.by_new_nodes]

    def _at_threshold(self) -> _Values:
        """Only methods with a confusion matrix in every run, since a mean of some would flatter."""
        return {
            method: {
                name: [getattr(run.confusions[method], name) for run in self.runs]
                for name in AT_THRESHOLD
            }
            for method in self.runs[0].metrics
            if all(method in run.confusions for run in self.runs)
        }

    def _method_tables(self) -> dict[str, Table]:
        notes = list(dict.fromkeys(note for run in self.runs for note in run.notes))
        if origins := [run._origin for run in self.runs if run._origin is not None]:
            notes.insert(0, describe(origins))
        at_threshold, exact = self._at_threshold(), self._exact()
        for name in self.runs[0].metrics:
            has_threshold = all(r.threshold is not None or name in r.validation for r in self.runs)
            if has_threshold and name not in at_threshold:
                notes.append(f"{name} has no F1: in some run its threshold predicts every pair.")
        title = self._title([run.metrics for run in self.runs])
        tables = {"ranking": _table(self._ranking(), self._tests, title, notes)}
        for count, values in self._by_new_nodes().items():
            kind, sizes = title_of_class(count), self._title(self._runs_of_class(count))
            tables[kind] = _table(values, None, f"{kind}: {sizes}")
        if at_threshold:
            title = threshold_title(self.runs[0].threshold, title)
            tables["threshold"] = _table(at_threshold, None, title)
        if exact:
            title = self._title([run.exact for run in self.runs])
            tables["exact"] = _table(exact, self._exact_tests, title)
        return tables

    def _title(self, runs: Sequence[Mapping[str, Metrics]]) -> str:
        every = [next(iter(run.values())) for run in runs]
        sizes = sizes_of(every) or f"about {sizes_of(every[:1])}"
        return f"Mean ± standard deviation over {len(runs)} runs of {sizes}"

    def _method_of_test(self) -> str:
        if self._tests is not None and self._tests.ends is not None:
            return "by run, allowing for the nodes and training edges that runs share"
        return "by run, allowing for overlap, though the pairs' nodes were not given"


def mean_of(runs: Sequence[float]) -> Mean:
    if min(runs) == max(runs):
        # Their sum would be rounded, and leave a deviation.
        return Mean(float(runs[0]), 0.0)
    return Mean(float(np.mean(runs)), float(np.std(runs, ddof=1)))


def _means(values: _Values) -> dict[str, dict[str, Mean]]:
    return {
        method: {name: mean_of(runs) for name, runs in own.items()}
        for method, own in values.items()
    }


def _title(name: str) -> str:
    return _TITLES.get(name) or title_of(name)


def _table(
    values: _Values, tests: PairedTests | None, title: str, notes: Sequence[str] = ()
) -> Table:
    names = list(next(iter(values.values())))
    best = {name: tests.best(name) for name in names if tests is not None and name not in _TITLES}
    rows: list[list[Cell]] = [
        [method, *(Number(*own[name], best.get(name) == method, is_share=True) for name in names)]
        for method, own in _means(values).items()
    ]
    return Table(["Method", *map(_title, names)], rows, title, notes)
