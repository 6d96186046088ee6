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
from graphgauge._base.guards import checked
from graphgauge._base.types import Bools, Floats, Ints
from graphgauge._core import classifier as core
from graphgauge.report.result import Entry, Result
from graphgauge.rows import Rows, as_rows
from graphgauge.scores.columns import select_columns

#: Each set needs this many graphs, so that every fold of its training half has one.
MIN_GRAPHS = 8
#: The most training graphs from each set, whose rows are held densely. The others are held out.
MAX_TRAINING = 20_000
#: By default, splits times the graphs of the smaller set reach this, which evens out the noise.
_SPLIT_GRAPHS = 1024
_MOST_SPLITS = 32
_FOLDS = 4
#: The least probability counted, so that one confident mistake has a finite cost.
_FLOOR = 1e-10
#: With n graphs, training on them adds about this / n of the variance that scoring them has.
_TRAINING_NOISE = 32
#: A sample of n graphs may score 0 where the mean score is up to about twice this / √n.
_MISSED = 1.1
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
    #: Its standard error over fresh samples of both sets. The mean score of such samples lies
    #: within twice this, also if this sample missed a difference.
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


@checked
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
            orders = random.permutation(sizes[0]), random.permutation(sizes[1])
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
    sides: Mapping[str, tuple[Rows, Rows]], orders: tuple[Ints, Ints], half: int, model: Any
) -> _Split:
    if model is None:
        said = core.probabilities([(x.arrays, y.arrays) for x, y in sides.values()], orders, half)
    else:
        said = [_ask(model, rows, orders, half) for rows in sides.values()]
    validated, tested, scores = {}, {}, {}
    for name, (of_trained, of_held_out) in zip(sides, said):
        validated[name] = _balanced_mean(_log_likelihoods(of_trained, half))
        tested[name] = _log_likelihoods(of_held_out, len(orders[0]) - half)
        scores[name] = float(_distance(1 + _balanced_mean(tested[name])))
    best = max(validated, key=validated.__getitem__)
    by_graph = [np.full(len(order), np.nan) for order in orders]
    for likelihoods, order, held_out in zip(by_graph, orders, tested[best]):
        likelihoods[order[half:]] = held_out
    return _Split(best, scores, by_graph)


def _stderr(scores: Floats, splits: list[_Split]) -> float:
    """The spread over fresh samples, which more splits of the same graphs do not remove.

    Its constants come from simulation, which ``benches/calibration.py`` repeats.
    """
    tables = [np.array(side) for side in zip(*(split.likelihoods for split in splits))]
    size = min(table.shape[1] for table in tables)
    divergences, variances = np.ones(len(scores)), np.zeros(len(scores))
    for table in tables:
        count, means = np.count_nonzero(~np.isnan(table).all(axis=0)), np.nanmean(table, axis=1)
        seen = np.nanvar(table, axis=1, ddof=1) * (1 + _TRAINING_NOISE / size)
        # A small sample may hold no hard graph by luck. A surer classifier would lose more on one.
        unseen = (-1 - scores - means) ** 2 / count
        divergences += means / 2
        variances += (seen + unseen) / count / 4
    # The root has no slope at 0, so each split's error is carried through it as an interval.
    ends = [_distance(divergences + side * np.sqrt(variances)) for side in (-1, 1)]
    of_graphs = np.mean(ends[1] - ends[0]) / 2
    # Splits disagree where a difference is barely found, and there fresh graphs would too.
    between = scores.std(ddof=1) if len(scores) > 1 else 0.0
    of_training = between / 2
    of_splits = between / np.sqrt(len(scores))
    # A sample can miss a difference that others would find, and then shows no spread at all.
    graphs = min(size, 2 * MAX_TRAINING) + _TRAINING_NOISE
    least = _MISSED * (1 - scores.mean()) * np.sqrt((1 + 1 / len(scores)) / graphs)
    return float(max(np.linalg.norm([of_graphs, of_training, of_splits]), least))


def _distance(divergence: Floats | float) -> Floats:
    return np.asarray(np.sqrt(np.clip(divergence, 0, 1)))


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


def _ask(
    model: Any, sides: tuple[Rows, Rows], orders: tuple[Ints, Ints], half: int
) -> tuple[Floats, Floats]:
    """What ``core.probabilities`` gives, from the user's classifier."""
    progress.advance(1)
    columns, mean, spread = core.scaling((sides[0].arrays, sides[1].arrays), orders, half)
    trained = Rows.concat([rows[order[:half]] for rows, order in zip(sides, orders)])
    held_out = Rows.concat([rows[order[half:]] for rows, order in zip(sides, orders)])
    if not len(columns):
        return np.full(len(trained), 0.5), np.full(len(held_out), 0.5)

    def scaled(rows: Rows) -> Floats:
        matrix: Floats = select_columns(rows, columns).toarray()
        return (matrix - mean) / spread

    train, is_reference = scaled(trained), np.arange(2 * half) < half
    fitted = _fresh(model)
    fitted.fit(train, is_reference.astype(int))
    starts = range(0, len(held_out), _BLOCK_ROWS)
    blocks = (held_out[at : min(at + _BLOCK_ROWS, len(held_out))] for at in starts)
    tested = np.concatenate([_probabilities(fitted, scaled(block)) for block in blocks])
    return _cross_validate(model, train, is_reference), tested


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


def _log_likelihoods(said: Floats, references: int) -> list[Floats]:
    """For each set, from probabilities of which the first so many are of reference graphs."""
    of_own_set = said[:references], 1 - said[references:]
    return [np.log2(np.maximum(right, _FLOOR)) for right in of_own_set]


def _balanced_mean(sides: list[Floats]) -> float:
    """Each set weighs the same, whatever its size, as the Jensen-Shannon divergence requires."""
    return float(np.mean([side.mean() for side in sides]))
