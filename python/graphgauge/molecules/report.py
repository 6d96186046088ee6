"""The result of evaluating one model's molecules, and of several models'."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from graphgauge.evaluation.findings import ONLY_MODEL, NamedRuns, each_run
from graphgauge.molecules import plots
from graphgauge.molecules.protocols import PROTOCOLS
from graphgauge.molecules.set import Molecules
from graphgauge.report.figures import Where
from graphgauge.report.numbers import Number
from graphgauge.report.page import Block, Heading
from graphgauge.report.result import Entry, Illustrated
from graphgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Presented(Illustrated):
    """What one report and several share."""

    _PAGE_TITLE = "Generated molecules against the reference"

    @property
    def runs(self) -> dict[str, list[Report]]:
        """Each model's reports, one for each of its sample sets."""
        raise NotImplementedError

    def tables(self, format: str = "table") -> list[Table]:
        """One table: with a row for each metric on a screen, and for each model in a paper."""
        reports = [report for runs in self.runs.values() for report in runs]
        protocol = PROTOCOLS[reports[0].protocol]
        lines: list[Sequence[Cell]] = []
        for key, column in protocol.columns.items():
            if not any(key in report.scores for report in reports):
                continue
            in_percent = protocol.percent and column.is_share
            numbers = [_mean(runs, key, 100 if in_percent else 1) for runs in self.runs.values()]
            found = [number.value for number in numbers if number]
            best = (max if column.higher_is_better else min)(found, default=None)
            cells = [
                number
                and replace(
                    number,
                    best=len(set(found)) > 1 and number.value == best,
                    is_share=column.is_share and not in_percent,
                )
                for number in numbers
            ]
            unit, arrow = " (%)" if in_percent else "", "↑" if column.higher_is_better else "↓"
            lines.append([f"{column.heading}{unit} {arrow}", *cells])
        title = f"{protocol.title} protocol, RDKit {reports[0].rdkit}"
        if format in ("table", "html"):
            return [Table(["Metric", *self.runs], lines, title, self._notes(), upright=True)]
        header, *rows = zip(["Model", *self.runs], *lines)
        return [Table(list(map(str, header)), rows, title, self._notes())]

    def plot_molecules(self, count: int = 6, *, ax: Where = None) -> Figure:
        """A few valid molecules of the reference and of every model, chosen at random.

        Args:
            count: The molecules of each set, up to 12.
            ax: One matplotlib axes to draw in, or one for each molecule.
        """
        return plots.molecules(*self._sets(), count, ax)

    def plot_properties(self, *, ax: Where = None) -> Figure:
        """The distributions of logP, SA, QED and weight in the reference and in every model.

        Args:
            ax: One matplotlib axes to draw in, or four.
        """
        return plots.properties(*self._sets(), ax)

    def _sets(self) -> tuple[Molecules | None, dict[str, Molecules]]:
        first = {name: runs[0] for name, runs in self.runs.items()}
        reference = next(iter(first.values()))._reference
        return reference, {name: report._generated for name, report in first.items()}

    def _notes(self) -> list[str]:
        reports = each_run(self.runs)
        sizes = ", ".join(f"{name} {r.sizes['generated']:,}" for name, r in reports.items())
        others = next(iter(reports.values())).sizes.items()
        sizes += "".join(f"; {name} {size:,}" for name, size in others if name != "generated")
        notes = [f"Samples: {sizes}."]
        if len(reports) > len(self.runs):
            notes.append("± is the standard deviation between a model's runs.")
        for note in dict.fromkeys(note for report in reports.values() for note in report.notes):
            names = [name for name, report in reports.items() if note in report.notes]
            notes.append(note if len(names) == len(reports) else f"{', '.join(names)}: {note}")
        return notes

    def _entries(self) -> Iterator[Entry]:
        for name, runs in self.runs.items():
            for key in runs[0].scores:
                if number := _mean(runs, key):
                    yield Entry(name, key, number.value, std=number.spread)

    def _pictures(self) -> Iterator[Block]:
        reference, models = self._sets()
        if reference is None and not any(found.valid.any() for found in models.values()):
            return
        yield Heading("Molecules", "Valid samples, chosen at random from each model's first run.")
        yield self.plot_molecules()
        yield Heading("Properties", "A model's curves should follow the reference's.")
        yield self.plot_properties()

    def __repr__(self) -> str:
        return self.render()


@dataclass(frozen=True, repr=False, eq=False)
class Report(_Presented):
    """The metrics of one generated set. Print it, or read ``scores``."""

    protocol: str
    #: The figures by key, never as percentages. One that the molecules are too few for is NaN.
    scores: dict[str, float]
    #: The number of samples in each set that was used.
    sizes: dict[str, int]
    #: The release of RDKit.
    rdkit: str
    notes: tuple[str, ...]
    _generated: Molecules
    _reference: Molecules | None

    @property
    def runs(self) -> dict[str, list[Report]]:
        return {ONLY_MODEL: [self]}


class Reports(NamedRuns[Report], _Presented):
    """The reports of several models by name. The sets of one model are ``"A (1)"``, ``"A (2)"``."""


def _mean(runs: Sequence[Report], key: str, scale: int = 1) -> Number | None:
    """A figure's mean and deviation over the runs, if each of them has it."""
    values = [scale * report.scores.get(key, math.nan) for report in runs]
    if any(map(math.isnan, values)):
        return None
    return Number(statistics.fmean(values), statistics.stdev(values) if len(runs) > 1 else None)
