"""Several methods' metrics side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphgauge._types import PathLike
from graphgauge.errors import InputError
from graphgauge.links.metrics import Metrics
from graphgauge.output.table import Cell, Number, Table
from graphgauge.results import Result, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """Tables and plots of the `Metrics` of one or more methods, by name.

    ``threshold`` adds confusion matrices. ``non_edges``, the number that uniform negatives were
    drawn from, adds precision at the true prevalence. ``k`` lists the cuts for Hits@k and P@k.

    >>> from graphgauge import links
    >>> comparison = Comparison({"gcn": links.evaluate([0.9, 0.4], [0.5, 0.1])}, threshold=0.45)
    >>> [table.title for table in comparison.tables()]
    ['2 edges against 2 negatives', 'Predicting an edge above 0.45']
    """

    metrics: Mapping[str, Metrics]
    threshold: float | None = None
    non_edges: int | None = None
    k: Sequence[int] | None = None
    #: The same methods against all non-edges.
    exact: Mapping[str, Metrics] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        values = self.metrics.values() if isinstance(self.metrics, Mapping) else ()
        if not values or not all(isinstance(item, Metrics) for item in values):
            raise InputError("metrics must map at least one name to a result of links.evaluate")

    def tables(self) -> list[Table]:
        """The ranking metrics, then any confusion matrices, then any metrics on all non-edges."""
        tables = [self._ranking_table(self.metrics, self.non_edges, self.notes)]
        if self.threshold is not None:
            tables.append(self._threshold_table(self.threshold))
        if self.exact:
            tables.append(self._ranking_table(self.exact, None, ()))
        return tables

    def plot(self) -> Figure:
        """All methods' curves on shared charts, and each one's histogram and confusion matrix."""
        from graphgauge.links.plots import overview

        return overview(self.metrics, self.threshold)

    def save_html(self, path: PathLike, *, title: str = "Link prediction") -> None:
        """Write the tables and the plots as one self-contained page."""
        from graphgauge.output.page import write_page

        write_page(path, title, [*self.tables(), self.plot()])

    def to_dict(self) -> dict[str, Any]:
        """Each method's figures as plain Python values."""

        def figures(metrics: Metrics) -> dict[str, Any]:
            entry = metrics.to_dict()
            hits, precisions = self._cuts([metrics])
            entry["hits"].update({str(k): metrics.hits(k) for k in hits})
            entry["precision_at"] = {k: metrics.precision_at(k) for k in precisions}
            if self.threshold is not None and metrics._sorted.before is None:
                entry["at_threshold"] = metrics.at_threshold(self.threshold)
            return entry

        methods = {name: figures(metrics) for name, metrics in self.metrics.items()}
        for name, metrics in self.metrics.items() if self.non_edges else ():
            true = figures(metrics.at_true_prevalence(self.non_edges or 0))
            changed = ("average_precision", "precision_at", "best_f1", "at_threshold")
            methods[name]["true_prevalence"] = {key: true[key] for key in changed if key in true}
        exact = {name: figures(metrics) for name, metrics in self.exact.items()}
        data = {
            "metrics": methods,
            "exact": exact,
            "non_edges": self.non_edges,
            "notes": self.notes,
        }
        return dict(plain(data))

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    def _repr_html_(self) -> str:
        return "".join(table.render("html") for table in self.tables())

    def _cuts(self, methods: Sequence[Metrics]) -> tuple[Sequence[int], Sequence[int]]:
        """The cuts for hits and for precision: those asked for, or usual ones that fit."""
        if self.k is not None:
            return self.k, self.k
        rivals = min(m.num_negatives // (m.num_positives if m.per_positive else 1) for m in methods)
        hits = (1, 10) if methods[0].per_positive else (20,)
        positives = min(metrics.num_positives for metrics in methods)
        return [k for k in hits if k <= rivals], [k for k in (100,) if k <= positives]

    def _ranking_table(
        self, methods: Mapping[str, Metrics], non_edges: int | None, notes: Sequence[str]
    ) -> Table:
        every = list(methods.values())
        hits, precisions = self._cuts(every)
        columns = {
            "AUC": [m.roc_auc for m in every],
            "AP": [m.average_precision for m in every],
            "MRR": [m.mrr for m in every],
            **{f"Hits@{k}": [m.hits(k) for m in every] for k in hits},
            **{f"P@{k}": [m.precision_at(k) for m in every] for k in precisions},
            "Best F1": [m.best_f1().f1 for m in every],
        }
        if non_edges:
            columns["True AP"] = [m.at_true_prevalence(non_edges).average_precision for m in every]
            notes = [_prevalence_note(every, non_edges), *notes]
        rows: list[list[Cell]] = []
        for index, (name, metrics) in enumerate(methods.items()):
            auc, *others = (
                Number(values[index], best=len(values) > 1 and values[index] == max(values))
                for values in columns.values()
            )
            rows.append([name, auc, *metrics.auc_interval(), *others])
        first = every[0]
        rivals = f"{first.num_negatives:,} negatives"
        if first.per_positive:
            rivals = f"{first.num_negatives // first.num_positives:,} negatives each"
        elif first._sorted.before is not None:
            rivals = f"all {first.num_negatives:,} non-edges"
        same = len({(m.num_positives, m.num_negatives) for m in every}) == 1
        title = f"{first.num_positives:,} edges against {rivals}" if same else "Ranking metrics"
        names = ["Method", "AUC", "95% low", "95% high", *list(columns)[1:]]
        return Table(names, rows, title, notes)

    def _threshold_table(self, threshold: float) -> Table:
        columns = ["Method", "TP", "FP", "FN", "TN", "Precision", "Recall", "F1"]
        rows: list[list[Cell]] = []
        for name, metrics in self.metrics.items():
            at = metrics.at_threshold(threshold)
            rows.append([name, at.tp, at.fp, at.fn, at.tn, at.precision, at.recall, at.f1])
            if self.non_edges:
                true = metrics.at_true_prevalence(self.non_edges)
                rows[-1].append(true.at_threshold(threshold).precision)
        columns += ["True precision"] * bool(self.non_edges)
        return Table(columns, rows, f"Predicting an edge above {threshold}")


def _prevalence_note(methods: Sequence[Metrics], non_edges: int) -> str:
    note = f"True AP is an estimate in which the negatives stand for all {non_edges:,} non-edges."
    unmatched = max(metrics.hits(1) for metrics in methods)
    if unmatched and methods[0].num_negatives < non_edges:
        note += (
            f" It runs high here: up to {100 * unmatched:.3g}% of the edges outscore every sampled "
            "negative, and so count as precision 1. More negatives correct that."
        )
    return note
