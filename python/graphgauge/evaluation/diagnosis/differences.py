"""Which features differ between two sets, beyond what so many features do by chance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graphgauge._base.records import Record
from graphgauge._base.types import Floats, Ints
from graphgauge._core import mmd as core
from graphgauge.evaluation.diagnosis.features import Feature
from graphgauge.mmd.differences import LEVEL

_PERMUTATIONS = 399
#: The columns' own tests have the rest of the level.
_FEATURE_LEVEL = 0.4 * LEVEL
#: Triangles explain the larger graphlets that hold them, so they lead if nearly as clear.
_HEAD_START = {"triangles": 1.25}


@dataclass(frozen=True)
class FeatureDifference(Record):
    """One way in which the generated graphs differ from real ones."""

    #: Such as "too few triangles".
    words: str
    #: The protocol's column that it comes from, or ``"statistics"``.
    column: str
    unit: str
    #: The mean of each kind of graph, or the standard deviation if the unit says so.
    real: float
    generated: float
    #: From a permutation test that allows for all features.
    pvalue: float
    _feature: Feature = field(repr=False, compare=False)


def differences_of(features: Sequence[Feature], first: int, seed: int) -> list[FeatureDifference]:
    """What sets the ``first`` graphs apart from the others. Columns take turns, clearest first."""
    if not features:
        return []
    values = _scaled(features)
    distances = np.abs(values - np.median(values, axis=1, keepdims=True))
    excess, pvalues = (each.reshape(2, -1) for each in _test([*values, *distances], first, seed))
    found = []
    for index, feature in enumerate(features):
        # A shift in the mean also changes the distances from the median, so it comes first.
        test = 0 if pvalues[0, index] <= _FEATURE_LEVEL else 1
        if pvalues[test, index] > _FEATURE_LEVEL:
            continue
        own = _difference(feature, first, test == 1, float(pvalues[test, index]))
        # A few extreme graphs can turn the plain figures against the test; then neither is told.
        if (own.generated - own.real) * excess[test, index] > 0:
            found.append((abs(excess[test, index]) * _HEAD_START.get(feature.name, 1), own))
    found.sort(key=lambda pair: -pair[0])
    return _in_turns([own for _, own in found], [feature.column for feature in features])


def _difference(feature: Feature, first: int, in_spread: bool, pvalue: float) -> FeatureDifference:
    summary = np.std if in_spread else np.mean
    real, generated = (float(summary(each)) for each in np.split(feature.values, [first]))
    if in_spread:
        amount = "much" if generated > real else "little"
        what = f"the number of {feature.name}" if feature.is_plural else feature.name
        words = f"too {amount} variety in {what}"
        unit = f"{feature.unit}, deviation"
    else:
        words, unit = f"too {feature.odd(generated > real, 'a ')}", feature.unit
    return FeatureDifference(words, feature.column, unit, real, generated, pvalue, feature)


def _in_turns(found: list[FeatureDifference], columns: list[str]) -> list[FeatureDifference]:
    """Every column's first, then every column's second, so that no one column fills the top."""
    seen: Counter[str] = Counter()
    places = []
    for each in found:
        places.append((seen[each.column], columns.index(each.column)))
        seen[each.column] += 1
    return [each for _, each in sorted(zip(places, found))]


def _scaled(features: Sequence[Feature]) -> Floats:
    return np.array([np.log1p(each.values) if each.is_count else each.values for each in features])


def _test(variables: Sequence[Floats], first: int, seed: int) -> tuple[Floats, Floats]:
    """How far each variable's mean over the later graphs lies above chance, and its p-value.

    Each is set against the largest of all variables in every permutation (Westfall and Young).
    """
    matrix = np.column_stack(variables)
    matrix -= matrix.mean(axis=0)
    deviations = matrix.std(axis=0)
    matrix /= np.where(deviations > 1e-12, deviations, np.inf)
    sums = core.permuted_sums(matrix, first, (_PERMUTATIONS, seed)).reshape(_PERMUTATIONS + 1, -1)
    # A rare feature has a long tail by chance. Scaled by a high moment, it drowns no other.
    squares = sums * sums
    sizes = np.abs(sums) / np.maximum((squares * squares * squares).mean(axis=0) ** (1 / 6), 1e-6)
    pvalues = (sizes.max(axis=1, keepdims=True) >= sizes[0] - 1e-9).mean(axis=0)
    return -sums[0], pvalues


def oddities(features: Sequence[Feature], graphs: Ints, others: slice) -> list[str]:
    """For some graphs, the feature in which each lies farthest from the ``others``."""
    # Bands of the spectrum can't be seen in a drawing.
    features = [each for each in features if each.column != "spectral"]
    if not features:
        return [""] * len(graphs)
    values = _scaled(features)
    usual = values[:, others]
    # Where the others are all alike, the largest change wins.
    scales = usual.std(axis=1) + 0.25 * values.std(axis=1)
    gaps = (values[:, graphs].T - usual.mean(axis=1)) / np.maximum(scales, 1e-12)
    return [
        features[index].odd(own[index] > 0) for own, index in zip(gaps, np.abs(gaps).argmax(axis=1))
    ]
