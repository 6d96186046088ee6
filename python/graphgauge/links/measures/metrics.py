"""`Metrics`, the result of `evaluate`: its table, its plain data and its chart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.records import plain
from graphgauge.links.measures.measured import Confusion, Measured
from graphgauge.links.measures.plots import Matrix, Method, overview
from graphgauge.links.networks.network import Network
from graphgauge.report.figures import Where
from graphgauge.report.numbers import Number
from graphgauge.report.page import Block
from graphgauge.report.result import Entry, Illustrated
from graphgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Metrics(Measured, Illustrated):
    """Every metric of one set of scores; `evaluate` makes it.

    >>> from graphgauge import links
    >>> metrics = links.evaluate([0.99, 0.95, 0.93, 0.60], [0.90, 0.70, 0.20])
    >>> metrics
    Metrics(roc_auc=0.8333, average_precision=0.9167, mrr=0.8333)
    >>> metrics.at_threshold(0.89).precision, metrics.hits(1)
    (0.75, 0.75)
    """

    _PAGE_TITLE = "Link prediction"

    def at_true_prevalence(self, non_edges: int | Network) -> Metrics:
        """These metrics with the negatives, a uniform sample, standing for all ``non_edges``.

        It changes precision, F1 and average precision, and leaves AUC, MRR and hits as they are.
        Each changed metric is given only if the sample puts it within 25% of its exact value.
        Otherwise, asking for it raises an `InputError` that says how to draw enough negatives.

        Args:
            non_edges: Their number, or the original network.

        Returns:
            New metrics of the same scores.

        Raises:
            InputError: If each positive has its own negatives, or they outnumber ``non_edges``.

        >>> from graphgauge import links
        >>> true = links.evaluate([900.5, 100.5], range(1000)).at_true_prevalence(50_000)
        >>> true.at_threshold(100).precision
        4.4...e-05
        >>> true.at_threshold(900).precision
        Traceback (most recent call last):
        graphgauge.InputError: precision at the true prevalence needs about ...
        """
        if isinstance(non_edges, Network) and non_edges.num_relations:
            raise InputError(
                "a knowledge graph's negatives are uniform only within each relation, so they "
                "cannot stand for all non-edges; use links.exact_metrics"
            )
        count = non_edges.num_non_edges if isinstance(non_edges, Network) else non_edges
        count = check_int("non_edges", count, self.num_negatives)
        if self.per_positive:
            raise InputError("the true prevalence needs shared, uniform negatives, of shape (n,)")
        return replace(self, _non_edges=count if count > self.num_negatives else None)

    def plot(self, *, threshold: float | None = None, ax: Where = None) -> Figure:
        """The ROC and precision-recall curves, and the scores.

        Args:
            threshold: Adds the confusion matrix above this score.
            ax: One matplotlib axes to draw in, or one for each panel.

        Returns:
            The figure.
        """
        confusion = None if threshold is None else self.at_threshold(threshold)
        return overview({"scores": self._chart(confusion)}, ax)

    def tables(self, format: str = "table") -> list[Table]:
        rows: list[list[Cell]] = []
        for entry in self._entries():
            ends = (None if end is None else Number(end, is_share=True) for end in entry[4:6])
            rows.append([entry.metric, Number(entry.value, is_share=True), *ends])
        return [Table(["Metric", "Value", "95% low", "95% high"], rows, upright=True)]

    def to_dict(self) -> dict[str, Any]:
        """The counts and the usual metrics as plain Python values."""
        hits = self._usual_hits()
        figures = {**self._headline(), "auc_interval": self.auc_interval(), "hits": hits}
        return {**super().to_dict(), **plain(figures)}

    def __repr__(self) -> str:
        figures = (f"{name}={value:.4g}" for name, value in self._headline().items())
        return f"Metrics({', '.join(figures)})"

    def _headline(self) -> dict[str, float]:
        names = ["roc_auc", "average_precision", "mrr"]
        if not self._has_average_precision:
            names.remove("average_precision")
        return {name: getattr(self, name) for name in names}

    def _usual_hits(self) -> dict[int, float]:
        return {k: self.hits(k) for k in (1, 3, 10, 20, 50, 100) if k <= self._rivals}

    def _entries(self) -> Iterator[Entry]:
        for name, value in self._headline().items():
            interval = self.auc_interval() if name == "roc_auc" else ()
            yield Entry(None, name, value, None, *interval)
        yield from (Entry(None, f"hits@{k}", share) for k, share in self._usual_hits().items())

    def _pictures(self) -> list[Block]:
        return [self.plot()]

    def _chart(self, confusion: Confusion | None) -> Method:
        try:
            precision, recall, _ = self.pr_curve()
        except InputError:
            # Too few negatives support no point at the true prevalence.
            precision = recall = np.full(1, np.nan)
        matrix = None
        if confusion is not None and not confusion.predicts_every_pair:
            counts = [[confusion.tp, confusion.fn], [round(confusion.fp), round(confusion.tn)]]
            matrix = Matrix(counts, confusion.threshold, confusion.f1)
        curves = self.roc_curve()[:2], (recall, precision)
        areas = self.roc_auc, self._headline().get("average_precision")
        return Method(curves, areas, self._sorted, matrix)
