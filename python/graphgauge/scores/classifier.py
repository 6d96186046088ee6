"""A lower bound on the Jensen-Shannon distance, from a classifier's held-out log-likelihood.

The method is PolyGraph Discrepancy (Krimmel et al., ICLR 2026).
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_seed, import_extra
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge.report.result import Result
from graphgauge.rows import Rows, as_rows
from graphgauge.scores.columns import select_columns
from graphgauge.scores.ridge import CalibratedRidge

#: Each set needs this many graphs, so that every fold of its training half has one.
MIN_GRAPHS = 8
#: The classifier sees this many columns at most: those that most training graphs have.
MAX_COLUMNS = 1024
#: The most training graphs from each set, whose rows are held densely. The others are held out.
MAX_TRAINING = 20_000
_FOLDS = 4
#: The least probability counted, so that one confident mistake has a finite cost.
_FLOOR = 1e-10
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class ClassifierScore(Result):
    """How well a classifier tells generated graphs from the reference: 0 not at all, 1 always."""

    #: The held-out score of the chosen descriptor.
    score: float
    #: The descriptor that did best on the training half.
    descriptor: str
    #: The held-out score of every descriptor. Their maximum is biased upwards; ``score`` is not.
    by_descriptor: dict[str, float]


def classifier_score(
    reference: Mapping[str, Any],
    generated: Mapping[str, Any],
    *,
    classifier: Any = None,
    seed: int = 0,
) -> ClassifierScore:
    """One score in [0, 1] from the descriptor rows of two sets, each given by descriptor name.

    A classifier learns from equally many graphs of each set, half of the smaller one up to 20,000,
    and is scored on all the others. Cross-validation on the training graphs picks the descriptor.

    Args:
        reference: The rows of each descriptor, by its name.
        generated: The same.
        classifier: Any scikit-learn classifier, which is copied. The default is a calibrated kernel
            ridge model.
        seed: Seeds the split.

    Returns:
        The score, the descriptor that gave it, and every descriptor's own.

    Raises:
        InputError: If a set has fewer than 8 graphs.

    >>> import graphgauge as gg, networkx as nx
    >>> def rows(p):
    ...     graphs = [nx.gnp_random_graph(20, p, seed=seed) for seed in range(100)]
    ...     return {"gin": gg.descriptors.RandomGIN()(graphs)}
    >>> gg.classifier_score(rows(0.2), rows(0.6)).score > 0.95
    True
    """
    random = np.random.default_rng(check_seed(seed))
    sides = _paired_rows(reference, generated)
    sizes = [len(rows) for rows in next(iter(sides.values()))]
    half = min(min(sizes) // 2, MAX_TRAINING)
    orders = [random.permutation(size) for size in sizes]
    model = None if classifier is None else _prepare(classifier, int(random.integers(2**31)))
    validated, held_out = {}, {}
    with progress.stage("classifier", len(sides)):
        for name, rows in sides.items():
            validated[name], likelihood = _likelihoods(rows, orders, half, model)
            held_out[name] = float(np.sqrt(np.clip(1 + likelihood, 0, 1)))
            progress.advance(1)
    best = max(validated, key=validated.__getitem__)
    return ClassifierScore(held_out[best], best, held_out)


def _paired_rows(reference: Any, generated: Any) -> dict[str, tuple[Rows, Rows]]:
    for side, given in (("reference", reference), ("generated", generated)):
        if not isinstance(given, Mapping) or not given:
            raise InputError(f"{side} must map descriptor names to rows, as in {{'degree': rows}}")
    if set(reference) != set(generated):
        raise InputError(
            f"reference has the descriptors {list(reference)} and generated has "
            f"{list(generated)}: give the same ones"
        )
    sides = {
        name: (
            as_rows(reference[name], f"reference[{name!r}]"),
            as_rows(generated[name], f"generated[{name!r}]"),
        )
        for name in reference
    }
    for index, side in enumerate(("reference", "generated")):
        sizes = {name: len(rows[index]) for name, rows in sides.items()}
        if len(set(sizes.values())) > 1:
            raise InputError(f"each descriptor needs one row for each {side} graph, not {sizes}")
        if min(sizes.values()) < MIN_GRAPHS:
            raise InputError(
                f"the classifier score needs {MIN_GRAPHS} {side} graphs or more, "
                f"not {min(sizes.values())}"
            )
    return sides


def _prepare(classifier: Any, seed: int) -> Any:
    """A copy of the user's classifier that is seeded and gives probabilities."""
    scores = hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")
    if isinstance(classifier, type) or not (scores and hasattr(classifier, "fit")):
        raise InputError(
            "classifier must be a scikit-learn classifier, such as LogisticRegression(), with fit "
            f"and either predict_proba or decision_function, not {classifier!r}"
        )
    model = _fresh(classifier)
    if hasattr(model, "get_params"):
        unset = [key for key, value in model.get_params().items() if value is None]
        model.set_params(**{key: seed for key in unset if key.split("__")[-1] == "random_state"})
    if hasattr(model, "predict_proba"):
        return model
    return import_extra("sklearn.calibration", "classifier").CalibratedClassifierCV(model, cv=3)


def _fresh(model: Any) -> Any:
    return import_extra("sklearn.base", "classifier").clone(model, safe=False)


def _likelihoods(
    sides: tuple[Rows, Rows], orders: list[Ints], half: int, model: Any
) -> tuple[float, float]:
    """The mean log₂-likelihood by cross-validation on the training graphs, and on the others."""
    matrices = _narrow(sides, [order[:half] for order in orders])
    train = np.vstack([matrix[order[:half]].toarray() for matrix, order in zip(matrices, orders)])
    is_reference = np.arange(2 * half) < half
    varies = np.ptp(train, axis=0) > 0
    if not varies.any():
        return -1.0, -1.0
    train = train[:, varies]
    mean, spread = train.mean(axis=0), np.maximum(train.std(axis=0), np.finfo(float).tiny ** 0.25)
    train = (train - mean) / spread

    if model is None:
        fitted: Any = CalibratedRidge().fit(train, is_reference)
        validation = fitted.left_out
    else:
        fitted = _fresh(model)
        fitted.fit(train, is_reference.astype(int))
        validation = _cross_validate(model, train, is_reference)

    def predict(matrix: Any) -> Floats:
        blocks = (matrix[i : i + _BLOCK_ROWS] for i in range(0, matrix.shape[0], _BLOCK_ROWS))
        scaled = ((block.toarray()[:, varies] - mean) / spread for block in blocks)
        return np.concatenate([_probabilities(fitted, block) for block in scaled])

    tested = [predict(matrix[order[half:]]) for matrix, order in zip(matrices, orders)]
    return _log_likelihood(validation[:half], validation[half:]), _log_likelihood(*tested)


def _narrow(sides: tuple[Rows, Rows], trained: list[Ints]) -> list[Any]:
    """Both sides as matrices over the columns that are most often non-zero in training graphs."""
    seen = [rows[indices].arrays.columns for rows, indices in zip(sides, trained)]
    columns, counts = np.unique(np.concatenate(seen), return_counts=True)
    kept = np.sort(columns[np.argsort(-counts, kind="stable")[:MAX_COLUMNS]])
    return [select_columns(rows, kept) for rows in sides]


def _cross_validate(model: Any, train: Floats, is_reference: Bools) -> Floats:
    """Each training graph's probability from a model that has not seen it. Folds are balanced."""
    folds = np.tile(np.arange(len(train) // 2) % _FOLDS, 2)
    probabilities = np.full(len(train), 0.5)
    for fold in range(_FOLDS):
        inside = folds != fold
        if np.ptp(train[inside], axis=0).any():
            fitted = _fresh(model)
            fitted.fit(train[inside], is_reference[inside].astype(int))
            probabilities[~inside] = _probabilities(fitted, train[~inside])
    return probabilities


def _probabilities(fitted: Any, rows: Floats) -> Floats:
    """The probability that each row is of a reference graph."""
    both = np.asarray(fitted.predict_proba(rows), dtype=float)
    if both.shape != (len(rows), 2) or not np.all((both >= 0) & (both <= 1)):
        raise InputError(
            "the classifier's predict_proba must give two probabilities for each row, and "
            f"{fitted!r} did not: try another classifier"
        )
    return both[:, 1]


def _log_likelihood(reference: Floats, generated: Floats) -> float:
    """Each set weighs the same, whatever its size, as the Jensen-Shannon divergence requires."""
    sides = (reference, 1 - generated)
    return float(np.mean([np.log2(np.maximum(right, _FLOOR)).mean() for right in sides]))
