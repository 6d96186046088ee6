"""From arrays of scores to their `Metrics`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import choice
from graphgauge._base.guards import checked, guarded
from graphgauge._base.types import Floats, Ints
from graphgauge._core import links as core
from graphgauge.links.arrays import Scores, nan_error
from graphgauge.links.measures.large_integers import Levels, as_floats
from graphgauge.links.measures.measured import TIES, check_hits
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.measures.ordered import PerPositive, Sorted, Unsorted, sort_sides
from graphgauge.links.measures.sides import checked_scores


@guarded
def evaluate(
    positive_scores: ArrayLike, negative_scores: ArrayLike, *, ties: str = "average"
) -> Metrics:
    """Evaluate the scores of held-out edges against those of negatives. Higher is likelier.

    Args:
        positive_scores: One for each held-out edge.
        negative_scores: Shared, (n,), or for each positive its own, (p, k).
        ties: Whether a positive ranks in the middle of the negatives that it ties with
            (``average``), before them (``optimistic``) or after them (``pessimistic``).

    Returns:
        Every metric, each computed when it is asked for.

    Raises:
        InputError: If a score is NaN, a side is empty, or the arguments are labels and scores, as
            scikit-learn takes them.

    >>> evaluate([1], [[1, 1, 1, 1]]).mrr
    0.333...
    """
    return measure(*checked_scores(positive_scores, negative_scores), ties)


@checked
def hits(positive_scores: ArrayLike, negative_scores: ArrayLike, k: int) -> float:
    """``evaluate(positive_scores, negative_scores).hits(k)`` in one pass, with no sort.

    Args:
        positive_scores, negative_scores: As in `evaluate`.
        k: The cutoff.

    Returns:
        The fraction of the positives that are hits.

    Raises:
        InputError: As `evaluate` does, and if there are fewer than ``k`` negatives.

    >>> hits([0.9, 0.5], [0.7, 0.5, 0.1], 2)
    0.5
    """
    return measure_hits(*checked_scores(positive_scores, negative_scores), k)


def measure(positives: Scores, negatives: Scores, ties: str = "average") -> Metrics:
    """`evaluate` for arrays from `as_scores` that are known to be the two sides' scores."""
    tie_share = TIES[choice("ties", ties, TIES)]
    (positives, negatives), levels = as_floats([positives, negatives])
    scores: Sorted | PerPositive
    if negatives.ndim == 1:
        scores = sort_sides(positives, negatives)
    else:
        ranked = core.row_ranks(positives, negatives.ravel(), tie_share)
        if ranked is None:
            raise nan_error(positives, negatives)
        scores = PerPositive(positives.copy(), negatives, *ranked)
    single = positives.dtype == np.float32
    return Metrics(len(positives), negatives.size, ties, scores, single, levels)


def measure_later(
    positives: Floats, negatives: Floats, ties: str, single: bool, levels: Levels | None
) -> Metrics:
    """`measure` for private copies with no NaN, which are sorted only once a figure needs it."""
    if negatives.ndim == 2:
        return replace(
            measure(positives, negatives, ties), _single_precision=single, _levels=levels
        )
    scores = Unsorted(positives, negatives)
    return Metrics(
        len(positives), len(negatives), choice("ties", ties, TIES), scores, single, levels
    )


def measure_hits(positives: Scores, negatives: Scores, k: int) -> float:
    """The same for `hits`."""
    if negatives.ndim == 2:
        return measure(positives, negatives).hits(k)
    (positives, negatives), _ = as_floats([positives, negatives])
    count = core.count_hits(positives, negatives, check_hits(k, len(negatives)))
    if count is None:
        raise nan_error(positives, negatives)
    return count / len(positives)


def from_counts(positives: Floats, scores: Floats, counts: Ints) -> Metrics:
    """The metrics of sorted ``positives`` against ``counts`` negatives at each rising score."""
    before = np.concatenate([[0], np.cumsum(counts)])
    return Metrics(len(positives), int(before[-1]), "average", Sorted(positives, scores, before))
