"""The tables of a diagnosis, and the notes under them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation import wording
from graphgauge.evaluation.diagnosis.distances import ALL_PAIRS, PROBES
from graphgauge.evaluation.diagnosis.findings import Diagnosed, Exhibit
from graphgauge.evaluation.diagnosis.floor import FEWEST_REAL, RATIO
from graphgauge.report.numbers import Number
from graphgauge.report.table import Cell, Table, listed

OUTLIERS = "Generated graphs least like the reference"
UNCOVERED = "Reference graphs that the samples cover least"
NEAREST = "Generated graphs nearest to the training set"

_LISTED, _LISTED_GRAPHS = 10, 6
#: The gap that "samples needed" is for, as a share of the score.
_CLOSE = 0.1


def title(metric: str) -> str:
    return "Ratio" if metric == RATIO else title_of(metric)


def tables(found: Diagnosed) -> Iterator[Table]:
    yield scores_table(found)
    if found.differences:
        yield differences_table(found)
    outliers = [
        each._replace(remark=f"{each.remark} (invalid)") if found._is_invalid(each) else each
        for each in found._shown_outliers
    ]
    yield _graphs(OUTLIERS, outliers, [distance_note(found), *invalid_note(found)])
    yield _graphs(UNCOVERED, found._shown_uncovered, [])
    if found._shown_pairs:
        yield pairs_table(found)


def scores_table(found: Diagnosed) -> Table:
    report, scores = found.report, found._scores
    columns: dict[str, list[Cell]] = {
        "Metric": [title(name) for name in scores],
        "Generated": [Number(value, digits=3) for value in scores.values()],
    }
    notes = [f"A noise floor needs {FEWEST_REAL} real graphs, with 4 in the reference."]
    if found.floor:
        for heading, field in (("Perfect sampler", "mean"), ("Low", "low"), ("High", "high")):
            columns[heading] = [Number(getattr(found.floor[k], field), digits=2) for k in scores]
        notes = ["A perfect sampler, with as many samples, scores Low to High nine times in ten."]
        if report.protocol.estimator != "biased":
            notes.append("An unbiased MMD² can be negative.")
        needed: list[Cell] = [_samples_needed(found, name) for name in scores]
        if any(needed):
            columns["Samples needed"] = needed
            blank = " Blank where the score may be 0." if None in needed else ""
            notes.append(
                "Samples needed: by each of two such models, to settle a gap of 10% on this "
                f"reference.{blank}"
            )
        if found._noise.sources == ("train",):
            notes.append("The training set differs from the reference; the sampler follows it.")
    notes += wording.notes(report.runs, with_stderr=False)
    if "train" in report.sizes and found.near_copies is None:
        notes.append("Near copies need the graphs of all three sets, not their saved rows.")
    heading = f"MMD² under the {report.protocol.name} protocol, and its noise floor"
    return Table(list(columns), list(zip(*columns.values())), heading, notes, upright=True)


def above_floor(found: Diagnosed) -> str:
    """Which scores exceed their range, and how little that may mean."""
    if not found.floor:
        return "Even real graphs would not score 0 every time."
    above = [title(k) for k, value in found._scores.items() if value > found.floor[k].high + 1e-12]
    if not above:
        return "No score lies above the range of a perfect sampler with as many samples."
    return (
        f"Above the range of a perfect sampler with as many samples: {listed(above)}. "
        "Chance alone puts one score in twenty there."
    )


def _samples_needed(found: Diagnosed, metric: str) -> int | None:
    """Nothing for an unbiased score that may truly be 0, since a tenth of it means nothing."""
    value, least = found._scores[metric], 0.0
    if found.report.protocol.estimator != "biased":
        least = max(found.floor[metric].high, 2 * (found.report.scores[metric].stderr or 0), 0)
    if value <= least:
        return None
    needed = found._noise.samples_needed(metric, _CLOSE * value)
    return int(float(f"{needed:.2g}"))


def differences_table(found: Diagnosed) -> Table:
    rows: list[list[Cell]] = []
    for each in found.differences[:_LISTED]:
        rows.append(
            [each.words, each.unit, each.real, each.generated, Number(each.pvalue, digits=2)]
        )
    more = found._real - found.report.sizes["reference"]
    real = f"the reference and {more:,} training graphs" if more else "the reference"
    notes = [f"Real graphs are {real}. The p-values allow for the number of features."]
    if len(found.differences) > _LISTED:
        notes.append(f"These are the first {_LISTED} of {len(found.differences)} differences.")
    if any(each.column == "spectral" for each in found.differences[:_LISTED]):
        notes.append(
            "Eigenvalues are the normalised Laplacian's. Each small one marks a part that is "
            "loosely tied to the rest."
        )
    return Table(
        ["The samples have", "Unit", "Real", "Generated", "p"], rows, "What differs", notes
    )


def distance_note(found: Diagnosed) -> str:
    sizes = found.report.sizes
    sentences = [
        "Positions count from 0.",
        "A distance is to the other set's nearest graph; the average pair is 1 apart.",
    ]
    if min(sizes["reference"], sizes["generated"]) > ALL_PAIRS:
        sentences.append("In sets this large it is the nearest found, so it may be too high.")
    if found._reach.real is not None:
        count, real = min(sizes["reference"], PROBES), found._reach.real
        sentences.append(f"Even among {count} reference graphs, one is {real:.2f} from the rest.")
    if np.isinf(found.distances).any():
        sentences.append("Graphs without nodes are not shown.")
    return " ".join(sentences)


def invalid_note(found: Diagnosed) -> Iterator[str]:
    if found.is_valid is not None and not found.is_valid.all():
        positions = [f"#{each}" for each in np.flatnonzero(~found.is_valid)[: _LISTED + 1]]
        if len(positions) > _LISTED:
            positions[-1] = f"{np.count_nonzero(~found.is_valid) - _LISTED:,} more"
        yield f"Invalid: {listed(positions)}."


def _graphs(heading: str, exhibits: Sequence[Exhibit], notes: list[str]) -> Table:
    rows: list[list[Cell]] = [
        [each.position, Number(each.distance, decimals=2), each.remark]
        for each in exhibits[:_LISTED_GRAPHS]
    ]
    return Table(["Position", "Distance", "Stands out for"], rows, heading, notes)


def on_copy(found: Diagnosed, sample: Exhibit) -> str:
    copies = found._copies
    assert copies is not None
    if copies.flags[sample.position]:
        return "a near copy, perhaps by chance" if copies.may_be_chance else "a near copy"
    if copies.threshold[sample.position] < 0:
        return "may be chance"
    return "no exact copy" if copies.misses_edited else "no copy"


def pairs_table(found: Diagnosed) -> Table:
    copies = found._copies
    assert copies is not None
    rows: list[list[Cell]] = []
    for sample, original in found._shown_pairs[:_LISTED_GRAPHS]:
        limit = int(copies.threshold[sample.position])
        answer = on_copy(found, sample)
        limits = limit if limit >= 0 else None
        rows.append([sample.position, original.position, sample.distance, limits, answer])
    notes = [
        "An edit adds, removes or relabels a node or an edge. A near copy is within the limit; "
        "without one, even an equal graph may be chance.",
        "The edits are those of the best node matching found, so fewer may do.",
        "Near copies come first, and then the smallest fraction of changed nodes and edges.",
    ]
    for name, edits in found._edits.items():
        middle = round(np.median(edits))
        notes.append(
            f"{name} graphs lie {edits.min():,} to {edits.max():,} edits from the training set, "
            f"with a median of {middle:,}."
        )
    columns = ["Position", "Training graph", "Edits", "Limit", "Verdict"]
    return Table(columns, rows, NEAREST, notes)
