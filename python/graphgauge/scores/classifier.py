"""A lower bound on the Jensen-Shannon distance, from a classifier's held-out log-likelihood.

The method is PolyGraph Discrepancy (Krimmel et al., ICLR 2026).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, import_extra
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge.report.result import Entry, Result
from graphgauge.rows import Rows, as_rows
from graphgauge.scores.columns import select_columns
from graphgauge.scores.ridge import CalibratedRidge

#: Each set needs this many graphs, so that every fold of its training half has one.
MIN_GRAPHS = 8
#: The classifier sees this many columns at most: those that most training graphs have.
MAX_COLUMNS = 1024
#: The most training graphs from each set, whose rows are held densely. The others are held out.
MAX_TRAINING = 20_000
#: By default, splits times the graphs of the smaller set reach this, which evens out the noise.
_SPLIT_GRAPHS = 1024
_MOST_SPLITS = 32
_FOLDS = 4
#: The least probability counted, so that one confident mistake has a finite cost.
_FLOOR = 1e-10
#: The log₂-likelihood of a graph whose own set is given a probability of ¼.
_MISTAKE = -2.0
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class ClassifierScore(Result):
    """How well a classifier tells generated graphs from the reference: 0 not at all, 1 always."""

    #: The mean over the splits of the held-out score of the descriptor that each one chose.
    score: float
    #: The descriptor that most often did best on the training half.
    descriptor: str
    #: Every descriptor's mean held-out score. Their maximum is biased upwards; ``score`` is not.
    by_descriptor: dict[str, float]
    #: How far ``score`` would vary over fresh samples of both sets, as a standard deviation.
    stderr: float
    #: The number of splits.
    splits: int

    def _entries(self) -> list[Entry]:
        own = [Entry(None, f"by_descriptor/{name}", v) for name, v in self.by_descriptor.items()]
        return [Entry(None, "score", self.score, self.stderr), *own]


class _Split(NamedTuple):
    """What one division into training and held-out graphs found."""

    descriptor: str
    scores: dict[str, float]
    #: For each set, the log₂-likelihood of each graph under that descriptor; NaN if trained on.
    likelihoods: list[Floats]


def classifier_score(
    reference: Mapping[str, Any],
    generated: Mapping[str, Any],
    *,
    classifier: Any = None,
    seed: int = 0,
    splits: int | None = None,
) -> ClassifierScore:
    """One score in [0, 1] from the descriptor rows of two sets, each given by descriptor name.

    A classifier learns from equally many graphs of each set, half of the smaller one up to 20,000,
    and is scored on all the others. Cross-validation on the training graphs picks the descriptor.
    The score is the mean over several such splits.

    Args:
        reference: The rows of each descriptor, by its name.
        generated: The same.
        classifier: Any scikit-learn classifier, which is copied. The default is a calibrated kernel
            ridge model.
        seed: Seeds the splits.
        splits: How many. By default 1,024 over the size of the smaller set, rounded up; at most 32.

    Returns:
        The score with its standard error, the descriptor chosen most often, and each one's score.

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
    if splits is None:
        splits = min(-(-_SPLIT_GRAPHS // min(sizes)), _MOST_SPLITS)
    splits = check_int("splits", splits, 1)
    found = []
    with progress.stage("classifier", splits * len(sides)):
        for _ in range(splits):
            orders = [random.permutation(size) for size in sizes]
            model = (
                None if classifier is None else _prepare(classifier, int(random.integers(2**31)))
            )
            found.append(_split(sides, orders, half, model))
    # Each split keeps its own choice: a common one would have seen every held-out graph.
    scores = np.array([split.scores[split.descriptor] for split in found])
    return ClassifierScore(
        score=float(scores.mean()),
        descriptor=Counter(split.descriptor for split in found).most_common(1)[0][0],
        by_descriptor={name: float(np.mean([s.scores[name] for s in found])) for name in sides},
        stderr=_stderr(scores, found),
        splits=splits,
    )


def _split(
    sides: Mapping[str, tuple[Rows, Rows]], orders: list[Ints], half: int, model: Any
) -> _Split:
    validated, tested, scores = {}, {}, {}
    for name, rows in sides.items():
        validation, tested[name] = _likelihoods(rows, orders, half, model)
        validated[name] = _balanced_mean(validation)
        scores[name] = _distance(1 + _balanced_mean(tested[name]))
        progress.advance(1)
    best = max(validated, key=validated.__getitem__)
    by_graph = [np.full(len(order), np.nan) for order in orders]
    for likelihoods, order, held_out in zip(by_graph, orders, tested[best]):
        likelihoods[order[half:]] = held_out
    return _Split(best, scores, by_graph)


def _stderr(scores: Floats, splits: list[_Split]) -> float:
    """The spread over fresh samples, which more splits of the same graphs do not remove."""
    variance = 0.0
    for side in zip(*(split.likelihoods for split in splits)):
        table = np.array(side)
        by_graph = np.nanmean(table[:, ~np.isnan(table).all(axis=0)], axis=0)
        # A small sample may hold no hard graph by luck, and would then claim to have no error.
        by_graph = np.append(by_graph, _MISTAKE)
        variance += by_graph.var(ddof=1) / len(by_graph) / 4
    # The root has no slope at 0, so the divergence's error is carried through it as an interval.
    divergence, error = scores.mean() ** 2, np.sqrt(variance)
    of_graphs = (_distance(divergence + error) - _distance(divergence - error)) / 2
    of_splits = scores.std(ddof=1) / np.sqrt(len(scores)) if len(scores) > 1 else 0.0
    return float(np.hypot(of_graphs, of_splits))


def _distance(divergence: float) -> float:
    return float(np.sqrt(np.clip(divergence, 0, 1)))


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
) -> tuple[list[Floats], list[Floats]]:
    """Each set's log₂-likelihoods: of training graphs by cross-validation, and of the others."""
    matrices = _narrow(sides, [order[:half] for order in orders])
    train = np.vstack([matrix[order[:half]].toarray() for matrix, order in zip(matrices, orders)])
    is_reference = np.arange(2 * half) < half
    varies = np.ptp(train, axis=0) > 0
    if not varies.any():
        return [np.full(half, -1.0)] * 2, [np.full(len(order) - half, -1.0) for order in orders]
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
    return _log_likelihoods(validation[:half], validation[half:]), _log_likelihoods(*tested)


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


def _log_likelihoods(reference: Floats, generated: Floats) -> list[Floats]:
    return [np.log2(np.maximum(right, _FLOOR)) for right in (reference, 1 - generated)]


def _balanced_mean(sides: list[Floats]) -> float:
    """Each set weighs the same, whatever its size, as the Jensen-Shannon divergence requires."""
    return float(np.mean([side.mean() for side in sides]))
