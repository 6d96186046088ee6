"""``diagnose``: describes each set once, and gathers the findings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, Ints
from graphgauge.evaluation.columns import REFERENCE, supplied_columns
from graphgauge.evaluation.copies import Copies, find_copies
from graphgauge.evaluation.diagnosis.differences import differences_of, oddities
from graphgauge.evaluation.diagnosis.distances import Distances
from graphgauge.evaluation.diagnosis.features import Feature, features_of
from graphgauge.evaluation.diagnosis.findings import KEPT, Exhibit, NearPair, Variety
from graphgauge.evaluation.diagnosis.floor import BOTH, Noise
from graphgauge.evaluation.diagnosis.result import Diagnosis
from graphgauge.evaluation.diagnosis.sets import KeptSet
from graphgauge.evaluation.evaluator import Evaluator, Runs
from graphgauge.evaluation.sources import Graphs
from graphgauge.mmd.problem import Problem
from graphgauge.protocols import PROTOCOLS, Protocol, ProtocolLike
from graphgauge.rows import Rows
from graphgauge.validity import Validity, isomorphism_classes

_GENERATED = "the generated set"
#: Training graphs make up the real ones to this many. More would cost time, and add little.
_ENOUGH_REAL = 500
_MOST_COUNTED = 200


class _KeepingEvaluator(Evaluator):
    _KEEPS_ALL = True


@checked
def diagnose(
    reference: Graphs,
    generated: Graphs,
    train: Graphs | None = None,
    seed: int = 0,
    *,
    protocol: ProtocolLike = "default",
    validity: Validity | None = None,
    labels: bool | None = None,
) -> Diagnosis:
    """Say what is wrong with a model's samples, and how well a perfect sampler would score.

    Args:
        reference, generated: One set each, in any form that ``evaluate`` takes.
        train: Adds near copies and the ratio, and sharpens the noise floor.
        seed: Seeds every random choice.
        protocol: That of the scores and their noise floor. Features and outliers always come from
            the default protocol's descriptors.
        validity: As in ``is_valid``; invalid graphs are marked.
        labels: As in ``evaluate``.

    Returns:
        The findings. Print them, or draw them with ``save_html``.

    Raises:
        InputError: If ``evaluate`` would refuse the sets, or ``generated`` holds several models.

    >>> import graphgauge as gg
    >>> samples = gg.GraphSet.concat([gg.datasets.planar(30, seed=1), gg.datasets.tree(1)])
    >>> int(gg.diagnose(gg.datasets.planar(40), samples).outliers[0])
    30
    """
    if isinstance(generated, (Mapping, Runs)):
        raise InputError("diagnose takes one set of generated graphs; call it for each model")
    evaluator = _KeepingEvaluator(
        reference, train, protocol, validity=validity, seed=seed, labels=labels
    )
    described = evaluator._describe(generated, _GENERATED)
    report, training = evaluator._report(described, _GENERATED), evaluator._training
    noise, seed = Noise(report, evaluator.reference, described, training), report.seed

    real, model = KeptSet(evaluator.reference, labels), KeptSet(described, labels)
    known = None if training is None else KeptSet(training.described, labels)
    sets = {REFERENCE: real.described, _GENERATED: model.described}
    if not set(PROTOCOLS["default"].descriptors).intersection(*(s.rows for s in sets.values())):
        raise InputError(
            "diagnose reads features from the default protocol's descriptors, and these saved rows "
            "have none of them in common; pass the graphs themselves"
        )
    default, _ = supplied_columns(PROTOCOLS["default"], sets, labels)
    features, size = _features(default, real, known if noise.sources == BOTH else None, model, seed)

    problems = {
        name: Problem(real.described[descriptor], model.described[descriptor], kernel)
        for name, (descriptor, kernel) in default.measures.items()
    }
    between = Distances(problems, report)
    distances = model.by_position(between.to_reference, np.inf)
    gaps = real.by_position(between.to_generated, -np.inf)
    outliers, uncovered = (np.argsort(-each, kind="stable") for each in (distances, gaps))
    copies, pairs = _copies(model, known, real)
    return Diagnosis(
        report=report,
        differences=tuple(differences_of(features, size, seed)),
        outliers=outliers,
        distances=distances,
        uncovered=uncovered,
        is_valid=None if report.shares is None else report.shares.is_valid,
        near_copies=None if copies is None else copies.flags,
        nearest_train=None if copies is None else copies.nearest,
        edits=None if copies is None else copies.distances,
        floor=noise.floors(len(described)),
        _noise=noise,
        _real=size,
        _reach=between.reach(),
        _variety=_variety(real, model, seed),
        _shown_outliers=_exhibits(model, outliers, distances, features, size, slice(size)),
        _shown_uncovered=_exhibits(real, uncovered, gaps, features, 0, slice(size, None)),
        _shown_pairs=pairs,
        _copies=copies,
    )


def _features(
    default: Protocol, real: KeptSet, known: KeptSet | None, model: KeptSet, seed: int
) -> tuple[list[Feature], int]:
    """The features of the real graphs and then of the samples, and how many are real.

    Training graphs join the reference's, unless some feature tells the two apart.
    """
    size = len(real.described)
    is_usable = known is not None and set(default.descriptors) <= set(known.described.rows)
    if known is not None and is_usable and size < _ENOUGH_REAL:
        end = min(_ENOUGH_REAL, size + len(known.described))
        generator = np.random.default_rng([seed, 4])
        chosen = generator.choice(len(known.described), end - size, replace=False)
        features = _pooled_features(default, [(real, None), (known, chosen), (model, None)])
        of_real = [replace(each, values=each.values[:end]) for each in features]
        if not differences_of(of_real, size, seed):
            return features, end
    return _pooled_features(default, [(real, None), (model, None)]), size


def _pooled_features(
    default: Protocol, parts: Sequence[tuple[KeptSet, Ints | None]]
) -> list[Feature]:
    """The features of some graphs of each set, or of all for ``None``, one set after another."""
    columns: dict[str, list[Rows]] = {name: [] for name in default.measures}
    sets = []
    for kept, chosen in parts:
        graphs = kept.with_rows
        sets.append(graphs if graphs is None or chosen is None else graphs[chosen])
        for name, measure in default.measures.items():
            rows = kept.described[measure.descriptor]
            columns[name].append(rows if chosen is None else rows[chosen])
    return features_of({name: Rows.concat(rows) for name, rows in columns.items()}, sets)


def _exhibits(
    own: KeptSet,
    order: Ints,
    distances: Floats,
    features: Sequence[Feature],
    first: int,
    others: slice,
) -> tuple[Exhibit, ...]:
    """The farthest graphs with nodes of a set, whose features begin at ``first``."""
    shown = order[np.isfinite(distances[order])][:KEPT]
    remarks = oddities(features, first + np.searchsorted(own.positions, shown), others)
    # Nothing is odd about a graph that the other set has too.
    return tuple(
        Exhibit(position, distance, place, remark if distance > 1e-9 else "")
        for position, distance, place, remark in zip(
            shown.tolist(), distances[shown].tolist(), own.each(shown), remarks
        )
    )


def _variety(real: KeptSet, model: KeptSet, seed: int) -> Variety | None:
    """How many of each set's graphs are distinct, if many samples may be repeats."""
    # Distinct rows belong to distinct graphs, which mostly saves the test of isomorphism.
    distinct = max(len(rows.groups[1]) for rows in model.described.rows.values())
    if real.with_rows is None or model.with_rows is None or distinct > 0.8 * len(model.with_rows):
        return None
    generator = np.random.default_rng([seed, 3])
    among, counts = min(len(real.described), len(model.described), _MOST_COUNTED), []
    for graphs in (real.with_rows, model.with_rows):
        chosen = graphs[generator.choice(len(graphs), among, replace=False)]
        counts.append(len(np.unique(isomorphism_classes(chosen))))
    return Variety(among, *counts)


def _copies(
    model: KeptSet, known: KeptSet | None, real: KeptSet
) -> tuple[Copies | None, tuple[NearPair, ...]]:
    """The verdicts, and the pairs to show: near copies first, by their share of changed parts."""
    if known is None or known.graphs is None or model.graphs is None or real.graphs is None:
        return None, ()
    copies, own = find_copies(model.graphs, known.graphs, real.graphs), model.positions
    changed = copies.distances[own] / (model.graphs.num_nodes + model.graphs.num_edges)[own]
    shown = own[np.lexsort([changed, ~copies.flags[own]])[:KEPT]]
    edits, nearest = copies.distances[shown].tolist(), copies.nearest[shown]
    samples = map(Exhibit, shown.tolist(), edits, model.each(shown))
    originals = map(Exhibit, nearest.tolist(), edits, known.each(nearest))
    return copies, tuple(map(NearPair, samples, originals))
