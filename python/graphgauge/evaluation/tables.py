"""The tables of reports: upright for a terminal, in a paper's layout, and long for CSV."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from graphgauge.descriptors.catalog import NAMED, title_of
from graphgauge.evaluation.findings import (
    Findings,
    RunsByModel,
    Score,
    each_run,
    first_of,
    is_biased_by_size,
)
from graphgauge.evaluation.wording import notes
from graphgauge.report.numbers import Number, decimals_for
from graphgauge.report.result import Entry
from graphgauge.report.table import Cell, Table
from graphgauge.validity.shares import SHARES

TRAINING = "Training set"

_NEIGHBORS = ("precision", "recall", "density", "coverage")


@dataclass(frozen=True)
class _Figure:
    """One figure of one report."""

    name: str
    title: str
    number: Number
    lower_is_better: bool = True
    training: Number | None = None
    interval: tuple[float | None, float | None] = (None, None)
    #: For an MMD², its score.
    score: Score | None = None

    def entry(self, model: str) -> Entry:
        pvalue = self.score.pvalue if self.score else None
        baseline = self.training.value if self.training else None
        value, stderr = self.number.value, self.number.spread
        return Entry(model, self.name, value, stderr, *self.interval, pvalue, baseline)


def _figures(report: Findings) -> Iterator[_Figure]:
    """The figures in the usual order of a paper's columns."""
    order = {name: place for place, name in enumerate(NAMED)}
    scores = dict(sorted(report.scores.items(), key=lambda item: order.get(item[0], len(order))))
    for name, score in scores.items():
        training = None if score.baseline is None else Number(score.baseline, score.baseline_stderr)
        number, interval = Number(score.mmd2, score.stderr), score.interval or (None, None)
        yield _Figure(name, title_of(name), number, True, training, interval, score)
    if report.ratio is not None:
        yield _Figure("ratio", "Ratio", Number(report.ratio), training=Number(1.0))
    for name, interval in report.shares.intervals.items() if report.shares else ():
        own = getattr(report.train_shares, name, None)
        training = None if own is None else Number(own, is_share=True)
        number = Number(getattr(report, name), is_share=True)
        yield _Figure(name, SHARES[name], number, False, training, interval)
    if report.classifier is not None:
        number = Number(report.classifier.score, report.classifier.stderr, is_share=True)
        yield _Figure("classifier", "Classifier", number)
    for name, score in scores.items():
        for part in _NEIGHBORS if score.neighbors else ():
            number = Number(getattr(score.neighbors, part), is_share=part != "density")
            yield _Figure(f"{name}/{part}", f"{title_of(name)} {part}", number, False)
        if score.frechet is not None:
            yield _Figure(f"{name}/frechet", f"{title_of(name)} Fréchet", Number(score.frechet))


def entries(runs: RunsByModel) -> Iterator[Entry]:
    """Every figure of every run."""
    for model, report in each_run(runs).items():
        yield from (figure.entry(model) for figure in _figures(report))
        if report.pvalue is not None:
            yield Entry(model, "pvalue", report.pvalue)


def for_format(runs: RunsByModel, format: str) -> list[Table]:
    """The tables that suit a format."""
    reports = each_run(runs)
    if format == "csv":
        return [_long(reports)]
    tables = [_paper(runs) if format in ("markdown", "latex") else _upright(runs)]
    if any(each.shares for each in reports.values()):
        tables.append(_share_intervals(reports))
    if first_of(runs).resamples:
        tables.append(_tests(reports))
    return tables


def _lines(runs: RunsByModel, with_stderr: bool) -> list[tuple[_Figure, list[Number | None]]]:
    """For each figure, a cell for the training set if there is one, and one for each model."""
    found: dict[tuple[str, int], dict[str, list[_Figure]]] = {}
    for model, reports in runs.items():
        for report in reports:
            # A user's measure may have the title of another figure.
            seen: Counter[str] = Counter()
            for figure in _figures(report):
                seen[figure.title] += 1
                line = found.setdefault((figure.title, seen[figure.title]), {})
                line.setdefault(model, []).append(figure)
    lines = []
    for by_model in found.values():
        first = next(iter(by_model.values()))[0]
        cells = {model: _cell(figures) for model, figures in by_model.items()}
        best = (min if first.lower_is_better else max)(cell.value for cell in cells.values())
        has_best = len(runs) > 1
        if first.score is not None or first.name == "ratio":
            has_best = has_best and not is_biased_by_size(runs)
        numbers = [first.training] if "train" in first_of(runs).sizes else []
        if not with_stderr:
            numbers = [number and replace(number, spread=None) for number in numbers]
        for model in runs:
            cell = cells.get(model)
            if cell is not None:
                spread = cell.spread if with_stderr or len(by_model[model]) > 1 else None
                cell = replace(cell, spread=spread, best=has_best and cell.value == best)
            numbers.append(cell)
        lines.append((first, numbers))
    return lines


def _cell(figures: Sequence[_Figure]) -> Number:
    first, values = figures[0].number, [figure.number.value for figure in figures]
    if len(values) == 1:
        return first
    return replace(first, value=statistics.fmean(values), spread=statistics.stdev(values))


def _headings(runs: RunsByModel) -> list[str]:
    return [TRAINING, *runs] if "train" in first_of(runs).sizes else list(runs)


def _upright(runs: RunsByModel) -> Table:
    rows: list[list[Cell]] = [
        [figure.title, *cells, str(figure.score.kernel) if figure.score else ""]
        for figure, cells in _lines(runs, with_stderr=True)
    ]
    columns = ["", *_headings(runs), "Kernel"]
    return Table(columns, rows, _title(runs), notes(runs, with_stderr=True), upright=True)


def _paper(runs: RunsByModel) -> Table:
    lines = _lines(runs, with_stderr=False)
    rows = list(zip(_headings(runs), *(cells for _, cells in lines)))
    kernels = "; ".join(f"{each.title}: {each.score.kernel}" for each, _ in lines if each.score)
    columns = ["Model", *(figure.title for figure, _ in lines)]
    return Table(columns, rows, _title(runs), [f"Kernels. {kernels}.", *notes(runs, False)])


def _long(reports: Mapping[str, Findings]) -> Table:
    rows: list[list[Cell]] = []
    for model, report in reports.items():
        for figure in _figures(report):
            score = figure.score
            kernel = (score.kernel.name, score.sigma) if score else (None, None)
            statistic = "MMD²" if score else None
            rows.append([model, figure.title, statistic, *figure.entry(model)[2:-1], *kernel])
    columns = ["model", "measure", "statistic", *Entry._fields[2:-1], "kernel", "sigma"]
    runs = {name: [report] for name, report in reports.items()}
    return Table(columns, rows, notes=[_title(runs), *notes(runs, False)])


def _share_intervals(reports: Mapping[str, Findings]) -> Table:
    found = {name: each.shares.intervals for name, each in reports.items() if each.shares}
    keys = [key for key in SHARES if any(key in each for each in found.values())]
    rows = [
        [name, *("{:.3f} to {:.3f}".format(*each[key]) if key in each else "" for key in keys)]
        for name, each in found.items()
    ]
    return Table(["Model", *(SHARES[key] for key in keys)], rows, "95% confidence intervals")


def _tests(reports: Mapping[str, Findings]) -> Table:
    rows: list[list[Cell]] = []
    for model, report in reports.items():
        for name, score in report.scores.items():
            ends = [_like(end, score) for end in score.interval or (None, None)]
            rows.append([model, title_of(name), _like(score.mmd2, score), *ends, score.pvalue])
        rows.append([model, "All together", None, None, None, report.pvalue])
    first = next(iter(reports.values()))
    title = (
        f"Permutation tests and 95% intervals ({first.resamples:,} resamples, seed {first.seed})"
    )
    note = "A small p-value says that the model's graphs differ from the reference."
    return Table(["Model", "Descriptor", "MMD²", "Low", "High", "p-value"], rows, title, [note])


def _like(value: float | None, score: Score) -> Number | None:
    """A value with the decimals that a score's error supports."""
    return None if value is None else Number(value, decimals=decimals_for(score.stderr))


def _title(runs: RunsByModel) -> str:
    first = first_of(runs)
    protocol = first.protocol
    return (
        f"MMD² from the reference, lower is better ({protocol.name} protocol, "
        f"{protocol.estimator} estimator, graphgauge {first.version})"
    )
