"""The tables of reports: upright for a terminal, in a paper's layout, and long for CSV."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from graphgauge.errors import InputError
from graphgauge.output.table import Cell, Number, Table, format_number

if TYPE_CHECKING:
    from graphgauge.evaluation.report import Report, Score

    RunsByModel = Mapping[str, Sequence[Report]]

TRAINING = "Training set"

_TITLES = {
    "size": "Size",
    "degree": "Degree",
    "clustering": "Clustering",
    "orbit": "Orbit",
    "spectral": "Spectral",
    "wavelet": "Wavelet",
    "orbit5": "Orbit (5)",
    "node_labels": "Node labels",
    "edge_labels": "Edge labels",
    "wl": "WL",
    "nspdk": "NSPDK",
    "gin": "GIN",
}
_SHARES = {"valid": "Valid", "unique": "Unique", "novel": "Novel", "vun": "V.U.N."}
_NEIGHBORS = ("precision", "recall", "density", "coverage")


def title_of(name: str) -> str:
    """A measure's name as a heading."""
    return _TITLES.get(name, name)


@dataclass(frozen=True)
class _Figure:
    """One figure of one report."""

    title: str
    value: float
    lower_is_better: bool = True
    stderr: float | None = None
    training: Number | None = None
    #: For an MMD², its score.
    score: Score | None = None

    @property
    def kernel(self) -> str:
        return "" if self.score is None else str(self.score.kernel)


def _figures(report: Report) -> Iterator[_Figure]:
    """The figures in the usual order of a paper's columns."""
    order = {name: place for place, name in enumerate(_TITLES)}
    scores = dict(sorted(report.scores.items(), key=lambda item: order.get(item[0], len(order))))
    for name, score in scores.items():
        training = None if score.baseline is None else Number(score.baseline, score.baseline_stderr)
        yield _Figure(title_of(name), score.mmd2, True, score.stderr, training, score)
    if report.ratio is not None:
        yield _Figure("Ratio", report.ratio, training=Number(1.0))
    for name, title in _SHARES.items():
        if getattr(report, name) is not None:
            own = getattr(report.train_shares, name, None)
            yield _Figure(
                title, getattr(report, name), False, None, None if own is None else Number(own)
            )
    if report.classifier is not None:
        yield _Figure("Classifier", report.classifier.score)
    for name, score in scores.items():
        for part in _NEIGHBORS if score.neighbors else ():
            yield _Figure(f"{title_of(name)} {part}", getattr(score.neighbors, part), False)
        if score.frechet is not None:
            yield _Figure(f"{title_of(name)} Fréchet", score.frechet)


def each_run(runs: RunsByModel) -> dict[str, Report]:
    """Every report under a name of its own."""
    named = {
        model if len(reports) == 1 else f"{model} ({number})": report
        for model, reports in runs.items()
        for number, report in enumerate(reports, 1)
    }
    if len(named) < sum(map(len, runs.values())):
        raise InputError("a model has the name of another model's numbered run; rename it")
    return named


def for_format(runs: RunsByModel, format: str) -> list[Table]:
    """The tables that suit a format."""
    reports = each_run(runs)
    if format == "csv":
        return [_long(reports)]
    main = _paper(runs) if format in ("markdown", "latex") else _upright(runs)
    tests = [_tests(reports)] if next(iter(reports.values())).resamples else []
    has_shares = format != "latex" and any(each.shares for each in reports.values())
    return [main, *([_share_intervals(reports)] if has_shares else []), *tests]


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
    has_training = "train" in next(iter(runs.values()))[0].sizes
    lines = []
    for by_model in found.values():
        first = next(iter(by_model.values()))[0]
        cells = {model: _cell(figures, with_stderr) for model, figures in by_model.items()}
        best = (min if first.lower_is_better else max)(cell.value for cell in cells.values())
        marked = {m: replace(c, best=len(runs) > 1 and c.value == best) for m, c in cells.items()}
        training = first.training and replace(
            first.training, spread=first.training.spread if with_stderr else None
        )
        lines.append((first, [training] * has_training + [marked.get(model) for model in runs]))
    return lines


def _cell(figures: Sequence[_Figure], with_stderr: bool) -> Number:
    values = [figure.value for figure in figures]
    if len(values) > 1:
        return Number(statistics.fmean(values), statistics.stdev(values))
    return Number(values[0], figures[0].stderr if with_stderr else None)


def _headings(runs: RunsByModel) -> list[str]:
    return [TRAINING] * ("train" in next(iter(runs.values()))[0].sizes) + list(runs)


def _upright(runs: RunsByModel) -> Table:
    rows: list[list[Cell]] = []
    for figure, cells in _lines(runs, with_stderr=True):
        digits = 6 if figure.kernel and len(runs) == 1 else 4
        shown = [cell and replace(cell, digits=digits) for cell in cells]
        rows.append([figure.title, *shown, figure.kernel])
    return Table(["", *_headings(runs), "Kernel"], rows, _title(runs), _notes(runs, True))


def _paper(runs: RunsByModel) -> Table:
    lines = _lines(runs, with_stderr=False)
    rows = list(zip(_headings(runs), *(cells for _, cells in lines)))
    kernels = "; ".join(f"{figure.title}: {figure.kernel}" for figure, _ in lines if figure.kernel)
    columns = ["Model", *(figure.title for figure, _ in lines)]
    return Table(columns, rows, _title(runs), [f"Kernels. {kernels}.", *_notes(runs, False)])


def _long(reports: Mapping[str, Report]) -> Table:
    rows: list[list[Cell]] = []
    for model, report in reports.items():
        intervals = {
            _SHARES[k]: v for k, v in (report.shares.intervals if report.shares else {}).items()
        }
        for figure in _figures(report):
            score = figure.score
            low, high = (score.interval if score else intervals.get(figure.title)) or (None, None)
            rows.append(
                [
                    *(model, figure.title, "MMD²" if score else None, figure.value, figure.stderr),
                    *(low, high, score.pvalue if score else None),
                    figure.training.value if figure.training else None,
                    *((score.kernel.name, score.sigma) if score else (None, None)),
                ]
            )
    columns = [
        "model",
        "measure",
        "statistic",
        "value",
        "stderr",
        "low",
        "high",
        "pvalue",
        "baseline",
        "kernel",
        "sigma",
    ]
    runs = {name: [report] for name, report in reports.items()}
    return Table(columns, rows, notes=[_title(runs), *_notes(runs, False)])


def _share_intervals(reports: Mapping[str, Report]) -> Table:
    found = {name: each.shares.intervals for name, each in reports.items() if each.shares}
    keys = [key for key in _SHARES if any(key in each for each in found.values())]
    rows = [
        [name, *("{:.3f} to {:.3f}".format(*each[key]) if key in each else "" for key in keys)]
        for name, each in found.items()
    ]
    return Table(["Model", *(_SHARES[key] for key in keys)], rows, "95% intervals of the shares")


def _tests(reports: Mapping[str, Report]) -> Table:
    rows: list[list[Cell]] = []
    for model, report in reports.items():
        for name, score in report.scores.items():
            rows.append(
                [model, title_of(name), score.mmd2, *(score.interval or (None, None)), score.pvalue]
            )
        rows.append([model, "All together", None, None, None, report.pvalue])
    first = next(iter(reports.values()))
    title = (
        f"Permutation tests and 95% intervals ({first.resamples:,} resamples, seed {first.seed})"
    )
    note = "A small p-value says that the model's graphs can be told from the reference."
    return Table(["Model", "Descriptor", "MMD²", "Low", "High", "p-value"], rows, title, [note])


def _title(runs: RunsByModel) -> str:
    first = next(iter(runs.values()))[0]
    protocol = first.protocol
    return (
        f"MMD² from the reference, lower is better ({protocol.name} protocol, "
        f"{protocol.estimator} estimator, graphgauge {first.version})"
    )


def _notes(runs: RunsByModel, with_stderr: bool) -> list[str]:
    reports = each_run(runs)
    first = next(iter(reports.values()))
    sets = [("reference", first, "reference")]
    sets += [("training", first, "train")] * ("train" in first.sizes)
    single = list(reports) == ["Generated"]
    sets += [("generated" if single else name, each, "generated") for name, each in reports.items()]
    notes = ["Graphs: " + ", ".join(f"{name} {r.sizes[key]:,}" for name, r, key in sets) + "."]
    for name, report, key in sets:
        counts = {what.replace("_", " "): n for what, n in report.dropped[key].items() if n}
        one_way = counts.pop("one way entries", 0)
        if one_way:
            notes.append(
                f"The matrices of {name} are not symmetric: one-way entries, {one_way:,} in all, "
                "were read as undirected edges."
            )
        if counts:
            listed = ", ".join(
                f"{n:,} {what[: -1 if n == 1 else None]}" for what, n in counts.items()
            )
            notes.append(f"Dropped from {name}: {listed.replace('self loop', 'self-loop')}.")
    spreads = []
    if with_stderr and any(score.stderr is not None for score in first.scores.values()):
        spreads.append("the standard error")
    if len(reports) > len(runs):
        spreads.append("for a model with several sample sets, the deviation between them")
    if spreads:
        notes.append(f"± is {' or, '.join(spreads)}.".replace("is for", "is, for"))
    if first.ratio_omits:
        omitted = ", ".join(map(title_of, first.ratio_omits))
        notes.append(f"The ratio leaves out {omitted}, whose baseline is not above 0.0000.")
    if first.validity:
        notes.append(f"The validity test is {first.validity}.")
    # A note that holds for every model stands once, without their names.
    own = {name: list(_notes_on(report)) for name, report in reports.items()}
    common = [note for note in own[next(iter(own))] if all(note in each for each in own.values())]
    named = [f"{name}: {note}" for name, each in own.items() for note in each if note not in common]
    return notes + common + named


def _notes_on(report: Report) -> Iterator[str]:
    for reason in dict.fromkeys(report.left_out.values()):
        columns = [title_of(name) for name, own in report.left_out.items() if own == reason]
        yield f"Left out: {', '.join(columns)} ({reason})."
    for kind, figures in report.labels.items():
        uses = ["uniqueness and novelty" if f == "isomorphism" else title_of(f) for f in figures]
        yield f"{kind.title()} labels were used for: {', '.join(uses)}."
    for kind, reason in report.labels_passed_over.items():
        yield f"{kind.title()} labels were passed over: {reason}."
    if "train" in report.sizes and report.novel is None:
        yield "Novelty needs the graphs themselves, not their saved rows."
    if report.classifier is not None:
        yield f"The classifier did best on {title_of(report.classifier.descriptor)}."
    errors = [score.approximation_error for score in report.scores.values()]
    if any(error != 0 for error in errors):
        largest = format_number(max(error or 0.0 for error in errors), digits=2)
        yield (
            f"MMD² is approximate (seed {report.seed}); its standard deviation around the "
            f"exact value is at most {largest}."
        )
    checks = {
        name: score.kernel_check for name, score in report.scores.items() if score.kernel_check
    }
    failed = [
        f"{title_of(name)} (eigenvalue {format_number(check.smallest_eigenvalue, digits=2)})"
        for name, check in checks.items()
        if not check.positive_semidefinite
    ]
    if failed:
        yield (
            f"The kernel matrix is not positive semi-definite on these graphs, so MMD is "
            f"no distance, for {', '.join(failed)}."
        )
    elif checks:
        yield "Every kernel matrix is positive semi-definite on the graphs checked."
