"""The first lines of a diagnosis."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from graphgauge.evaluation import wording
from graphgauge.evaluation.copies import exceeds
from graphgauge.evaluation.diagnosis.differences import FeatureDifference
from graphgauge.evaluation.diagnosis.findings import Diagnosed
from graphgauge.evaluation.diagnosis.floor import FEWEST_REAL, RATIO
from graphgauge.report.numbers import decimals_for, format_number
from graphgauge.report.table import listed

#: Samples repeat if they hold at most this share of the reference's distinct graphs.
_REPEATING = 0.6
#: The level at which samples are said to equal training graphs too often.
_TOO_OFTEN = 0.01


def verdict(found: Diagnosed) -> str:
    """What differs; then any odd, invalid or copied samples; then the ratio against its floor."""
    remarks = [*_on_faults(found), *_on_repeats(found)]
    opening = _on_features(found, bool(remarks))
    sentences = [opening, *remarks, *_on_copies(found), *_on_ratio(found)]
    return " ".join(sentences) + wording.unseen([found.report])


def _on_features(found: Diagnosed, has_remarks: bool) -> str:
    report = found.report
    if found.differences:
        # Eigenvalues say least to most readers.
        plain = [each for each in found.differences if each.column != "spectral"]
        plain = plain or list(found.differences)
        # Each column's first, as far as a sentence allows.
        count = min(max(len({each.column for each in plain}), 3), 4)
        words = listed([f"{each.words} ({_amounts(each)})" for each in plain[:count]])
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


def _amounts(difference: FeatureDifference) -> str:
    """Both figures, with the digits that show their gap, since a sure gap may still be small."""
    unit = difference._feature.unit
    scale, mark = (100, "%") if unit.startswith("fraction") else (1, "")
    own, real = scale * difference.generated, scale * difference.real
    decimals = max(decimals_for(abs(own - real) / 2) or 0, 0)
    amounts = f"{own:,.{decimals}f}{mark} against {real:,.{decimals}f}{mark}"
    if unit == "per node":
        amounts += " per node"
    return amounts if difference.unit == unit else f"a deviation of {amounts}"


def _on_faults(found: Diagnosed) -> Iterator[str]:
    samples = len(found.outliers)
    faults = [
        (count, singular if count == 1 else plural)
        for count, singular, plural in _faults(found)
        if count
    ]
    if faults and samples == 1:
        yield f"The sample {listed([words for _, words in faults])}."
    elif faults:
        counted = listed([f"{count:,} {words}" for count, words in faults])
        yield f"Of the {samples:,} samples, {counted}."


def _faults(found: Diagnosed) -> Iterator[tuple[int, str, str]]:
    """How many samples have each fault, with its words for one and for several."""
    yield len(found.outliers) - found.report.sizes["generated"], "has no nodes", "have no nodes"
    far = "far outside the reference"
    yield found._reach.far_outside, f"lies {far}", f"lie {far}"
    if found.is_valid is not None:
        test = f"the validity test ({found.report.validity})"
        yield int(np.count_nonzero(~found.is_valid)), f"fails {test}", f"fail {test}"
    if found._copies is not None and not found._copies.may_be_chance:
        count = int(np.count_nonzero(found._copies.flags))
        yield count, "is a near copy of a training graph", "are near copies of training graphs"


def _on_repeats(found: Diagnosed) -> Iterator[str]:
    if found._variety is not None:
        among, real, own = found._variety
        if among >= FEWEST_REAL and own <= _REPEATING * real:
            yield (
                f"Samples repeat: among {among}, {own / among:.0%} are distinct, against "
                f"{real / among:.0%} in the reference."
            )


def _on_copies(found: Diagnosed) -> Iterator[str]:
    copies = found._copies
    if copies is None:
        return
    if not len(copies.held_out_distances):
        yield "There are too few real graphs to judge near copies by."
        return
    has_nodes = np.isfinite(found.distances)
    own, real = copies.distances[has_nodes] == 0, copies.held_out_distances == 0
    shares = f"{own.mean():.0%} of the samples equal one, and {real.mean():.0%} of the reference"
    # Where no single copy stands out, their number still can.
    if (own & ~copies.flags[has_nodes]).any() and exceeds(own, real, 1, _TOO_OFTEN):
        yield f"The model returns training graphs more often than chance would: {shares}."
    elif np.median(copies.threshold[has_nodes]) < 0:
        yield f"Real graphs lie too near training graphs for most copies to stand out; {shares}."
    elif copies.flags.any():
        if copies.may_be_chance:
            yield (
                "Real graphs have near duplicates in the training set too, so the "
                f"{np.count_nonzero(copies.flags):,} among the samples may be chance."
            )
    elif own.any():
        yield f"No sample is nearer to a training graph than chance allows; {shares}."
    else:
        kind = "an exact" if copies.misses_edited else "a near"
        yield f"No sample is {kind} copy of a training graph."
    if copies.misses_edited:
        yield "Edited copies can't be ruled out: the search often misses them in such graphs."


def _on_ratio(found: Diagnosed) -> Iterator[str]:
    if RATIO in found.floor and found.report.ratio is not None:
        floor = found.floor[RATIO]
        ratio, low, high = (
            format_number(each, 2) for each in (found.report.ratio, floor.low, floor.high)
        )
        yield f"The ratio is {ratio}; with as many samples, a perfect sampler gets {low} to {high}."
