"""What a diagnosis says: its verdict and its tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation import wording
from graphgauge.evaluation.diagnosis.distances import LANDMARKS
from graphgauge.evaluation.diagnosis.findings import Diagnosed, Exhibit
from graphgauge.evaluation.diagnosis.floor import FEWEST_REAL, RATIO
from graphgauge.report.numbers import Number, format_number
from graphgauge.report.table import Cell, Table, listed

OUTLIERS = "Generated graphs least like the reference"
UNCOVERED = "Reference graphs that the samples cover least"
NEAREST = "Generated graphs nearest to the training set"

_LISTED, _LISTED_GRAPHS = 10, 6
#: The gap that "samples needed" is for, as a share of the figure.
_CLOSE = 0.1
#: Samples repeat if they hold at most this share of the reference's distinct graphs.
_REPEATING = 0.6


def verdict(found: Diagnosed) -> str:
    """What differs; then any odd, invalid or copied samples; then the ratio against its floor."""
    faults = [
        f"{count:,} {singular if count == 1 else plural}"
        for count, singular, plural in _faults(found)
        if count
    ]
    remarks = [f"Of the {len(found.outliers):,} samples, {listed(faults)}."] if faults else []
    remarks += _on_repeats(found)
    opening = _on_features(found, bool(remarks))
    return " ".join([opening, *remarks, *_on_copies(found), *_on_ratio(found)])


def _on_features(found: Diagnosed, has_remarks: bool) -> str:
    report = found.report
    if found.differences:
        # Eigenvalues say least to most readers.
        plain = [each for each in found.differences if each.column != "spectral"]
        plain = plain or list(found.differences)
        # Each column's first, as far as a sentence allows.
        count = min(max(len({each.column for each in plain}), 3), 4)
        words = listed([each.words for each in plain[:count]])
        return f"Compared with real graphs, the generated ones have {words}."
    differing = wording.differing_columns([report])
    if differing:
        return (
            f"The generated graphs differ from the reference in {listed(differing)}, though no "
            "single feature shows it."
        )
    if min(report.sizes["reference"], report.sizes["generated"]) < 4:
        return "There are too few graphs to say what differs."
    subject = "On the whole, nothing" if has_remarks else "Nothing"
    return f"{subject} differs from the reference beyond noise, with this many graphs."


def _faults(found: Diagnosed) -> Iterator[tuple[int, str, str]]:
    """How many samples have each fault, with its words for one and for several."""
    yield len(found.outliers) - found.report.sizes["generated"], "has no nodes", "have no nodes"
    yield found._strays, "lies far outside the reference", "lie far outside the reference"
    if found.is_valid is not None:
        test = f"the validity test ({found.report.validity})"
        yield int(np.count_nonzero(~found.is_valid)), f"fails {test}", f"fail {test}"
    if found.near_copies is not None:
        count = int(np.count_nonzero(found.near_copies))
        yield count, "is a near copy of a training graph", "are near copies of training graphs"


def _on_repeats(found: Diagnosed) -> Iterator[str]:
    if found._variety is not None:
        among, real, own = found._variety
        if among >= FEWEST_REAL and own <= _REPEATING * real:
            yield f"Samples repeat: {own} in {among} are distinct, against {real} in the reference."


def _on_copies(found: Diagnosed) -> Iterator[str]:
    copies = found._copies
    if copies is None:
        return
    has_nodes = np.isfinite(found.distances)
    if not len(copies.held_out_distances):
        yield "There are too few real graphs to judge near copies by."
    elif np.median(copies.threshold[has_nodes]) < 0:
        own, real = (
            np.mean(copies.distances[has_nodes] == 0),
            np.mean(copies.held_out_distances == 0),
        )
        yield (
            f"Real graphs come too near the training set for most copies to stand out; {own:.0%} "
            f"of the samples equal a training graph, and {real:.0%} of the reference."
        )
    elif not copies.flags.any():
        yield "No sample is a near copy of a training graph."


def _on_ratio(found: Diagnosed) -> Iterator[str]:
    if RATIO in found.floor and found.report.ratio is not None:
        floor = found.floor[RATIO]
        ratio, low, high = (
            format_number(each, 2) for each in (found.report.ratio, floor.low, floor.high)
        )
        yield f"The ratio is {ratio}; with as many samples, a perfect sampler gets {low} to {high}."


def title(figure: str) -> str:
    return "Ratio" if figure == RATIO else title_of(figure)


def tables(found: Diagnosed) -> Iterator[Table]:
    yield scores_table(found)
    if found.differences:
        yield differences_table(found)
    outliers = [
        each._replace(remark=f"{each.remark} (invalid)") if found._is_invalid(each) else each
        for each in found._shown_outliers
    ]
    yield _graphs(OUTLIERS, outliers, [distance_note(found)])
    yield _graphs(UNCOVERED, found._shown_uncovered, [])
    if found._shown_pairs:
        yield pairs_table(found)


def scores_table(found: Diagnosed) -> Table:
    report, figures = found.report, found._figures
    columns: dict[str, list[Cell]] = {
        "Figure": [title(name) for name in figures],
        "Generated": [Number(value, digits=3) for value in figures.values()],
    }
    notes = [f"A noise floor needs {FEWEST_REAL} real graphs, with 4 in the reference."]
    if found.floor:
        for heading, field in (("Perfect sampler", "mean"), ("Low", "low"), ("High", "high")):
            columns[heading] = [Number(getattr(found.floor[k], field), digits=2) for k in figures]
        notes = ["A perfect sampler, with as many samples, scores Low to High nine times in ten."]
        needed: list[Cell] = [_samples_needed(found, name) for name in figures]
        if any(needed):
            columns["Samples needed"] = needed
            notes.append(
                "Samples needed: by each of two such models, to settle a gap of 10% on this "
                "reference."
            )
        if found._noise.sources == ("train",):
            notes.append("The training set differs from the reference; the sampler follows it.")
    notes += wording.notes(report.runs, with_stderr=False)
    if "train" in report.sizes and found.near_copies is None:
        notes.append("Near copies need the graphs of all three sets, not their saved rows.")
    heading = f"MMD² under the {report.protocol.name} protocol, and its noise floor"
    return Table(list(columns), list(zip(*columns.values())), heading, notes, upright=True)


def _samples_needed(found: Diagnosed, figure: str) -> int | None:
    """Nothing for an unbiased figure that may truly be 0, since a tenth of it means nothing."""
    value, least = found._figures[figure], 0.0
    if found.report.protocol.estimator != "biased":
        least = max(found.floor[figure].high, 2 * (found.report.scores[figure].stderr or 0), 0)
    if value <= least:
        return None
    needed = found._noise.samples_needed(figure, _CLOSE * value)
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
    is_sampled = max(sizes["reference"], sizes["generated"]) > LANDMARKS
    among = f" among up to {LANDMARKS}, chosen at random" if is_sampled else ""
    return (
        f"Positions count from 0. A distance is to the other set's nearest graph{among}; the "
        "average pair is 1 apart. Even a perfect sampler has its least typical graphs."
    )


def _graphs(heading: str, exhibits: Sequence[Exhibit], notes: list[str]) -> Table:
    rows: list[list[Cell]] = [
        [each.position, Number(each.distance, decimals=2), each.remark]
        for each in exhibits[:_LISTED_GRAPHS]
    ]
    return Table(["Position", "Distance", "Stands out for"], rows, heading, notes)


def on_copy(found: Diagnosed, sample: Exhibit) -> str:
    assert found._copies is not None
    if found._copies.flags[sample.position]:
        return "a near copy"
    return "no copy" if found._copies.threshold[sample.position] >= 0 else "may be chance"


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
        "An edit adds, removes or relabels a node or an edge. A near copy is within the limit."
    ]
    real = copies.held_out_distances
    if len(real):
        notes.append(
            f"Reference graphs lie {real.min():,} to {real.max():,} edits from the training set."
        )
    columns = ["Position", "Training graph", "Edits", "Limit", "Verdict"]
    return Table(columns, rows, NEAREST, notes)
