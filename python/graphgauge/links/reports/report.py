"""Several methods' metrics on one split."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphgauge._base.errors import InputError
from graphgauge._base.records import plain
from graphgauge.links.measures.figures import columns, parse, title_of, value_of
from graphgauge.links.measures.influence import Scored
from graphgauge.links.measures.measured import Confusion
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.measures.paired import PairedTests
from graphgauge.links.measures.plots import overview
from graphgauge.links.reports.origin import Origin, describe
from graphgauge.links.reports.presenting import Presented
from graphgauge.links.reports.windows import Windows, by_window
from graphgauge.links.splits.new_ends import CLASSES, fitting, title_of_class
from graphgauge.report.figures import Where
from graphgauge.report.numbers import Number
from graphgauge.report.result import Entry, entries_of
from graphgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


TRUE_AP = "AP at true prevalence"
AT_THRESHOLD = ("precision", "recall", "f1")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Presented):
    """Tables and plots of the `Metrics` of one or more methods, by name.

    `compare` and `baselines` make one with paired tests. One that is made directly has none, and
    so nothing in bold.

    Args:
        metrics: Each method's result of `evaluate`.
        threshold: Adds the confusion matrices above this score.
        non_edges: The number that uniform negatives were drawn from. It adds metrics at the true
            prevalence, where the negatives support them.
        k: The cutoffs for Hits@k and P@k.
        exact: The same methods against all non-edges.
        notes: Lines to put under the first table.
        validation: The same methods on validation pairs. Without a ``threshold``, each one's
            threshold is that of its best F1 there.
        metric: A metric that the tables must show, named as in `compare`.
        by_new_nodes: In a split by node, the same methods on the pairs with 1 and 2 new nodes.

    Raises:
        InputError: If a method has no `Metrics`, or has validation scores alone.

    >>> from graphgauge import links
    >>> comparison = Comparison({"gcn": links.evaluate([0.9, 0.4], [0.5, 0.1])}, threshold=0.45)
    >>> [table.title for table in comparison.tables()]
    ['2 edges against 2 negatives', 'Predicting an edge above 0.45']
    """

    metrics: Mapping[str, Metrics]
    threshold: float | None = None
    non_edges: int | None = None
    k: Sequence[int] | None = None
    exact: Mapping[str, Metrics] = field(default_factory=dict)
    notes: Sequence[str] = ()
    validation: Mapping[str, Metrics] = field(default_factory=dict)
    metric: str = "roc_auc"
    _origin: Origin | None = None
    _tests: PairedTests | None = None
    _exact_tests: PairedTests | None = None
    by_new_nodes: Mapping[int, Mapping[str, Metrics]] = field(default_factory=dict)
    _scored: Mapping[str, Scored] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("metrics", "exact", "validation"):
            methods = getattr(self, name)
            is_mapping = isinstance(methods, Mapping) and bool(methods or name != "metrics")
            if not is_mapping or not all(isinstance(m, Metrics) for m in methods.values()):
                raise InputError(f"{name} must map at least one name to a result of links.evaluate")
        for name in self.validation:
            if name not in self.metrics:
                raise InputError(f"{name!r} has validation scores, but no test scores")
        parse(self.metric)

    @cached_property
    def confusions(self) -> dict[str, Confusion]:
        """Each method's confusion matrix, unless it has no threshold or predicts every pair."""
        found = {}
        for name, metrics in self.metrics.items():
            threshold = self.threshold
            if threshold is None and name in self.validation:
                threshold = self.validation[name]._best_threshold
            if threshold is not None:
                found[name] = metrics.at_threshold(threshold)
        return {name: each for name, each in found.items() if not each.predicts_every_pair}

    def plot(self, *, ax: Where = None) -> Figure:
        """All methods' curves on shared charts, and each one's histogram and confusion matrix.

        Args:
            ax: One matplotlib axes to draw in, or one for each panel.

        Returns:
            The figure.
        """
        charts = {name: m._chart(self.confusions.get(name)) for name, m in self.metrics.items()}
        return overview(charts, ax)

    def over_time(self, windows: int = 10, metric: str | None = None) -> Windows:
        """Each method's metric in windows of equal length, for a split by time.

        Args:
            windows: How many to divide the scored part into.
            metric: Named as in `compare`; by default that of the verdict.

        Returns:
            The metrics, as a table and a plot.

        Raises:
            InputError: If the comparison was made without a split by time and its negatives.

        >>> from graphgauge import links
        >>> events = links.Events([(i % 7, 7 + i % 5) for i in range(200)], range(200))
        >>> links.baselines(links.split(events), "edgebank").over_time(2).counts
        array([10, 10])
        """
        return by_window(self._origin, self._scored, windows, metric or self.metric)

    def _entries(self) -> Iterator[Entry]:
        names = columns(self.metrics.values(), self.k, self.metric)
        for method, metrics in self.metrics.items():
            yield Entry(method, "roc_auc", metrics.roc_auc, None, *metrics.auc_interval())
            figures = {name: value_of(metrics, name) for name in names[1:]}
            if self._has_true_ap:
                figures["true_average_precision"] = self._true[method].average_precision
            for name in AT_THRESHOLD if method in self.confusions else ():
                figures[name] = getattr(self.confusions[method], name)
            for name in (
                columns(self.exact.values(), self.k, self.metric) if method in self.exact else ()
            ):
                figures[f"exact/{name}"] = value_of(self.exact[method], name)
            for count, methods in self.by_new_nodes.items():
                for name in self._class_columns(count):
                    figures[f"{CLASSES[count]}/{name}"] = value_of(methods[method], name)
            yield from entries_of(figures, method)

    def to_dict(self) -> dict[str, Any]:
        """Each method's metrics, the tests and the split's record, as plain Python values."""
        methods = {name: self._figures(metrics) for name, metrics in self.metrics.items()}
        for name, figures in methods.items():
            if name in self.confusions:
                figures["at_threshold"] = self.confusions[name]
            if true := self._true_figures(name):
                figures["true_prevalence"] = true
        data = {
            "metrics": methods,
            "exact": {name: self._figures(metrics) for name, metrics in self.exact.items()},
            "non_edges": self.non_edges,
            "split": self._origin,
            **self._tests_as_dict(),
            "notes": [*self.notes, *self._left_out()],
        }
        for count, own in self.by_new_nodes.items():
            names = self._class_columns(count)
            data[CLASSES[count]] = {name: self._figures(m, names) for name, m in own.items()}
        return dict(plain(data))

    @cached_property
    def _true(self) -> dict[str, Metrics]:
        """The methods at the true prevalence, if it is known."""
        if not self.non_edges:
            return {}
        return {name: m.at_true_prevalence(self.non_edges) for name, m in self.metrics.items()}

    @property
    def _has_true_ap(self) -> bool:
        return bool(self._true) and all(m._has_average_precision for m in self._true.values())

    def _true_confusion(self, name: str) -> Confusion | None:
        if name not in self._true or name not in self.confusions:
            return None
        true, at = self._true[name], self.confusions[name]
        if true._sample is not None and not true._sample.precision(at.tp, int(at.fp)).supported:
            return None
        return true.at_threshold(at.threshold)

    def _figures(self, metrics: Metrics, names: Sequence[str] = ()) -> dict[str, Any]:
        figures = {**metrics.to_dict(), "precision_at": {}}
        for name in names or columns([metrics], self.k, self.metric):
            kind, k = parse(name)
            if k:
                group = "hits" if kind == "hits" else "precision_at"
                figures[group][str(k)] = value_of(metrics, name)
        return figures

    def _class_columns(self, count: int) -> list[str]:
        names = columns(self.metrics.values(), self.k, self.metric)
        return fitting(names, self.by_new_nodes[count].values())

    def _true_figures(self, name: str) -> dict[str, Any]:
        if name not in self._true:
            return {}
        figures = self._figures(self._true[name])
        figures["at_threshold"] = self._true_confusion(name)
        changed = ("average_precision", "precision_at", "at_threshold")
        return {key: figures[key] for key in changed if figures.get(key)}

    def _left_out(self) -> list[str]:
        """Why figures that a reader may look for are not there."""
        notes = []
        samples = [m._sample for m in self._true.values() if m._sample is not None]
        if samples and not self.exact and not self._has_true_ap:
            estimates = [sample.average_precision() for sample in samples]
            neediest = max(estimates, key=lambda estimate: estimate.ratio_needed)
            notes.append(f"Average precision at the true prevalence would need {neediest.need()}.")
        for name in self.validation if self.threshold is None else self.metrics:
            if name not in self.confusions:
                notes.append(f"{name} has no confusion matrix: its threshold predicts every pair.")
        return notes

    def _method_tables(self) -> dict[str, Table]:
        notes = [*self.notes, *self._left_out()]
        if self._origin is not None:
            notes.insert(0, describe([self._origin]))
        true = self._true if self._has_true_ap else {}
        tables = {"ranking": self._ranking_table(self.metrics, self._tests, true, notes)}
        for count, methods in self.by_new_nodes.items():
            table = self._ranking_table(methods, None, {}, (), self._class_columns(count))
            kind = title_of_class(count)
            tables[kind] = replace(table, title=f"{kind}: {table.title}")
        if self.confusions:
            tables["threshold"] = self._threshold_table()
        if self.exact:
            tables["exact"] = self._ranking_table(self.exact, self._exact_tests, {}, ())
        return tables

    def _method_of_test(self) -> str:
        if self._tests is not None and self._tests.ends is not None:
            return "in one run, allowing for pairs that share a node"
        return "in one run, taking pairs as independent since their nodes were not given"

    def _ranking_table(
        self,
        methods: Mapping[str, Metrics],
        tests: PairedTests | None,
        true: Mapping[str, Metrics],
        notes: Sequence[str],
        names: Sequence[str] = (),
    ) -> Table:
        names = names or columns(methods.values(), self.k, self.metric)
        best = {name: None if tests is None else tests.best(name) for name in names}
        rows: list[list[Cell]] = []
        for method, metrics in methods.items():
            auc, *others = (_share(value_of(metrics, n), best[n] == method) for n in names)
            rows.append([method, auc, *map(_share, metrics.auc_interval()), *others])
            if true:
                sample = true[method]._sample
                error = None if sample is None else sample.average_precision().stderr
                rows[-1].append(Number(true[method].average_precision, error, is_share=True))
        titles = ["Method", "AUC", "95% low", "95% high", *map(title_of, names[1:])]
        if true:
            titles.append(TRUE_AP)
        return Table(titles, rows, sizes_of(list(methods.values())) or "Ranking metrics", notes)

    def _threshold_table(self) -> Table:
        titles = ["Method", "Threshold", "TP", "FP", "FN", "TN", "Precision", "Recall", "F1"]
        rows: list[list[Cell]] = []
        for name, at in self.confusions.items():
            shares = map(_share, (at.precision, at.recall, at.f1))
            rows.append([name, at.threshold, at.tp, at.fp, at.fn, at.tn, *shares])
        true = list(filter(None, map(self._true_confusion, self.confusions)))
        if len(true) == len(rows):
            titles.append("Precision at true prevalence")
            for row, (name, sampled), at in zip(rows, self.confusions.items(), true):
                sample = self._true[name]._sample
                error = sample.precision(sampled.tp, int(sampled.fp)).stderr if sample else None
                row.append(Number(at.precision, error, is_share=True))
        sizes = sizes_of(list(self.metrics.values()))
        return Table(titles, rows, threshold_title(self.threshold, sizes))


def _share(value: float, best: bool = False) -> Number:
    return Number(value, best=best, is_share=True)


def threshold_title(threshold: float | None, sizes: str) -> str:
    if threshold is not None:
        return f"Predicting an edge above {threshold}"
    return f"{sizes or 'Test pairs'}, at thresholds chosen on validation pairs"


def sizes_of(every: Sequence[Metrics]) -> str:
    """How many edges were ranked against what, if that is the same in all."""
    first = every[0]
    if len({(metrics.num_positives, metrics.num_negatives) for metrics in every}) > 1:
        return ""
    if first.per_positive:
        rivals = f"{first._rivals:,} negative{'s' * (first._rivals != 1)} each"
    elif first._sorted.before is not None:
        rivals = f"all {first.num_negatives:,} non-edges"
    else:
        rivals = f"{first.num_negatives:,} negatives"
    return f"{first.num_positives:,} edges against {rivals}"
