"""The result of evaluating one model, and of several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphgauge.evaluation import plots, tables, wording
from graphgauge.evaluation.findings import ONLY_MODEL, Findings, NamedRuns
from graphgauge.report.figures import Where
from graphgauge.report.page import Block
from graphgauge.report.result import Entry, Illustrated
from graphgauge.report.table import Table
from graphgauge.validity.shares import SHARES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Presented(Illustrated):
    """What one report and several share."""

    _PAGE_TITLE = "Generated graphs against the reference"

    @property
    def runs(self) -> dict[str, list[Report]]:
        """Each model's reports, one for each of its sample sets."""
        raise NotImplementedError

    @property
    def verdict(self) -> str:
        """What was found, in plain words."""
        return wording.verdict(self.runs)

    def tables(self, format: str = "table") -> list[Table]:
        return tables.for_format(self.runs, format)

    def plot_descriptors(self, *, ax: Where = None) -> Figure:
        """Each descriptor's mean for the reference, with its spread, and for every model.

        Args:
            ax: One matplotlib axes to draw in, or one for each descriptor.
        """
        return plots.descriptors(self.runs, ax)

    def plot_graphs(self, count: int = 6, *, ax: Where = None) -> Figure:
        """A few graphs of the reference and of every model.

        Args:
            count: The graphs of each set, up to 12.
            ax: One matplotlib axes to draw in, or one for each graph.

        Raises:
            InputError: If the sets are saved rows, or their graphs have over 500 nodes.
        """
        return plots.graphs(self.runs, count, ax)

    def _entries(self) -> Iterator[Entry]:
        return tables.entries(self.runs)

    def _pictures(self) -> Iterable[Block]:
        return plots.of_reports(self.runs)

    def __repr__(self) -> str:
        return self.render()


@dataclass(frozen=True, repr=False)
class Report(Presented, Findings):
    """How far one generated set lies from the reference. Print it, or read ``scores``."""

    @property
    def runs(self) -> dict[str, list[Report]]:
        return {ONLY_MODEL: [self]}

    def to_dict(self) -> dict[str, Any]:
        shares = {name: getattr(self, name) for name in SHARES}
        return {**super().to_dict(), **shares, "verdict": self.verdict}


class Reports(NamedRuns[Report], Presented):
    """The reports of several models by name. The sets of one model are ``"A (1)"``, ``"A (2)"``."""
