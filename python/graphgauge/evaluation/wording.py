"""What a report says in words: its verdict, and the notes under its table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation.columns import NO_LABELS
from graphgauge.evaluation.findings import (
    ONLY_MODEL,
    Findings,
    RunsByModel,
    each_run,
    is_biased_by_size,
    shared_columns,
)
from graphgauge.graphs.inventory import LABEL_KINDS
from graphgauge.mmd.differences import LEVEL, pvalue_bound
from graphgauge.report.numbers import format_number
from graphgauge.report.table import listed

_MOST_READINGS = 3
_SHARES = {"vun": "valid, unique and novel", "valid": "valid", "novel": "novel", "unique": "unique"}


def verdict(runs: RunsByModel) -> str:
    """A sentence for each model on whether it differs from the reference, and on its shares."""
    return " ".join(_verdict_on(name, reports) for name, reports in runs.items())


def differing_columns(reports: Sequence[Findings]) -> list[str]:
    """The headings of the columns in which one model's sets can be told from the reference."""
    pvalues = _pvalues(reports)
    tests = len(pvalues) * len(reports)
    return [title_of(name) for name, pvalue in pvalues.items() if pvalue * tests < LEVEL]


def _pvalues(reports: Sequence[Findings]) -> dict[str, float]:
    return {name: min(_pvalue(each, name) for each in reports) for name in shared_columns(reports)}


def _verdict_on(model: str, reports: Sequence[Findings]) -> str:
    subject = "The generated graphs" if model == ONLY_MODEL else f"The graphs of {model}"
    differing = differing_columns(reports)
    if differing:
        found = f"differ from the reference in {listed(differing)}"
    elif not reports[0].protocol.has_errors:
        found = "were not tested against the reference, since LargestGaussian has no standard error"
    elif all(map(math.isinf, _pvalues(reports).values())):
        found = "or the reference are too few to say whether they differ"
    elif any(
        report.pvalue is not None and report.pvalue * len(reports) <= LEVEL for report in reports
    ):
        found = "differ from the reference, though in no single descriptor"
    else:
        found = "do not differ significantly from the reference"
    empty = sum(report.dropped["generated"]["empty_graphs"] for report in reports)
    if empty:
        total = empty + sum(report.sizes["generated"] for report in reports)
        subject = f"{empty:,} of the {total:,} {subject[4:]} have no nodes. The others"
    for name, words in _SHARES.items():
        shares = [getattr(report, name) for report in reports]
        if None not in shares:
            # Rounded down, so that a set with faults never reads as 100%.
            percent = math.floor(1000 * fmean(shares) + 1e-9) / 10
            found += f"; {percent:g}%{' of all' if empty else ''} are {words}"
            break
    return f"{subject} {found}.{unseen(reports)}"


def unseen(reports: Sequence[Findings]) -> str:
    """What the graphs have that no figure saw, and so the verdict does not cover."""
    ignored = [
        f"{kind} labels"
        for kind in LABEL_KINDS
        if any(kind in each.labels_ignored and kind not in each.labels for each in reports)
    ]
    if any("one_way_entries" in counts for each in reports for counts in each.dropped.values()):
        ignored.append("edge directions")
    return f" This ignores {listed(ignored)}." if ignored else ""


def _pvalue(report: Findings, column: str) -> float:
    """The permutation test's, unless it has too few resamples to be small enough."""
    score = report.scores[column]
    bound = math.inf if score._estimate is None else pvalue_bound(score._estimate)
    if score.pvalue is None:
        return bound
    return min(bound, score.pvalue) if score.pvalue * (report.resamples + 1) < 1.5 else score.pvalue


def notes(runs: RunsByModel, with_stderr: bool) -> list[str]:
    reports = each_run(runs)
    first = next(iter(reports.values()))
    sets = [("reference", first, "reference")]
    if "train" in first.sizes:
        sets.append(("training", first, "train"))
    single = list(reports) == [ONLY_MODEL]
    sets += [("generated" if single else name, each, "generated") for name, each in reports.items()]
    notes = ["Graphs: " + ", ".join(f"{name} {r.sizes[key]:,}" for name, r, key in sets) + "."]
    for name, report, key in sets:
        notes += how_read(name, report._readings[key])
        counts = {what.replace("_", " "): n for what, n in report.dropped[key].items() if n}
        one_way = counts.pop("one way entries", 0)
        if one_way:
            notes.append(
                f"The matrices of {name} are not symmetric: entries without a mirror image, "
                f"{one_way:,} in all, were read as undirected edges."
            )
        if counts:
            listed = ", ".join(
                f"{n:,} {what[: -1 if n == 1 else None]}" for what, n in counts.items()
            )
            notes.append(f"Dropped from {name}: {listed.replace('self loop', 'self-loop')}.")
    spreads = []
    has_stderr = any(score.stderr is not None for score in first.scores.values())
    if with_stderr and (has_stderr or first.classifier is not None):
        spreads.append("the standard error")
    if len(reports) > len(runs):
        spreads.append("for a model with several sample sets, the deviation between them")
    if spreads:
        notes.append(f"± is {' or, '.join(spreads)}.".replace("is for", "is, for"))
    if len(runs) > 1 and is_biased_by_size(runs):
        notes.append(
            "The sets differ in size, and a biased MMD² is larger for smaller sets, so none is "
            "marked as best."
        )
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


def how_read(name: str, readings: Sequence[str]) -> list[str]:
    """How a set's tables were read. A format that describes itself leaves nothing to say."""
    choices = [note for note in readings if not note.endswith(" format.")]
    if len(choices) > _MOST_READINGS:
        choices[_MOST_READINGS:] = ["The notes of read_graphs have the other readings."]
    return [f"For {name}: {' '.join(choices)}"] if choices else []


def _notes_on(report: Findings) -> Iterator[str]:
    for reason in dict.fromkeys(own for own in report.left_out.values() if own != NO_LABELS):
        columns = [title_of(name) for name, own in report.left_out.items() if own == reason]
        yield f"Left out: {', '.join(columns)} ({reason})."
    for kind, figures in report.labels.items():
        yield f"{kind.title()} labels were used for: {', '.join(map(title_of, figures))}."
    for kind, reason in report.labels_ignored.items():
        where = " in novelty" if kind in report.labels else ""
        yield f"{kind.title()} labels were ignored{where}: {reason}."
    if report._why_no_novelty is not None:
        yield f"Novelty is left out: {report._why_no_novelty}."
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
