"""Telling the two sides' scores from labels and scores, which most other tools take."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools
from graphgauge.graphs.arrays import as_array
from graphgauge.links.arrays import Scores, as_scores

#: Fewer values than this show no pattern.
_FEWEST = 3
#: So many scores of 0 and 1 are not in order by chance.
_LONG = 16
#: So many scores of exactly 1 are no stray few.
_MANY = 8
#: So many standard deviations are beyond chance.
_SIGMAS = 3
#: So high a correlation is that of predictions with their labels.
_STRONG = 0.3
#: In fewer rows it can't be told from none.
_TELLING = 100
_RIGHT_CALL = "links.evaluate(scores[labels == 1], scores[labels != 1])"
_BOTH_BINARY = (
    "the two arguments hold only 0 and 1, row for row, and could be true labels and predictions. "
    f"If they are, call {_RIGHT_CALL}. If they are the scores of the edges and of the negatives, "
    "as EdgeBank's are, double them, which changes no rank, or give them to links.compare with "
    "their split"
)


def checked_scores(
    positive: ArrayLike, negative: ArrayLike, *, are_vouched: bool = False
) -> tuple[Scores, Scores]:
    """`as_scores`, unless one argument holds the true labels of the other.

    Two lists of 0 and 1 pass if they ``are_vouched`` for, by their names or by a split's shapes.
    """
    given = as_array(positive, "positive_scores"), as_array(negative, "negative_scores")
    first, second = as_scores(*given)
    # A classifier gives a list, a column, or a column for each class.
    if len(first) != len(second) or len(first) < _FEWEST or second.size > 2 * len(first):
        return first, second
    # Scores of one model have one type, while labels are often integers beside floats.
    whole = [array.dtype.kind != "f" for array in given]
    columns = second.reshape(len(first), -1)
    if columns.shape[1] == 1 and _are_binary(first) and _are_binary(columns):
        if not are_vouched and _may_be_predictions(first == 1, columns[:, 0] == 1):
            raise InputError(_BOTH_BINARY)
        return first, second
    if _are_labels(first) and _label_edges(first, columns, whole == [True, False]):
        raise _labels_error("first")
    if columns.shape[1] == 1 and _label_negatives(columns[:, 0], first, whole == [False, True]):
        raise _labels_error("second")
    return first, second


def _may_be_predictions(first: Bools, second: Bools) -> bool:
    """Whether two lists of 0 and 1 could be labels and predictions, in either order.

    Labels are often in order, or have a whole number of negatives for each edge. Predictions agree
    with them row for row, or at least have about as many ones. Scores do neither.
    """
    size, ones = len(first), [np.count_nonzero(each) for each in (first, second)]
    is_mixed = [min(count, size - count) >= (2 if size < _LONG else 1) for count in ones]
    if any(mixed and _are_ordered(each) for mixed, each in zip(is_mixed, (first, second))):
        return True
    chance = _SIGMAS / size**0.5
    correlation = abs(np.corrcoef(first, second)[0, 1]) if all(is_mixed) else 0
    is_balanced = [
        mixed and abs(2 * count / size - 1) < chance for mixed, count in zip(is_mixed, ones)
    ]
    # Edges are seldom most of the labelled pairs.
    if not (any(is_balanced) or (is_mixed[0] and 2 * ones[0] < size)):
        # An edge and its own negative share a node, so their scores are a little correlated.
        return bool(correlation > max(_STRONG, chance))
    has_whole_ratio = (is_mixed[0] and size % ones[0] == 0) or 2 * ones[1] == size
    have_one_rate = abs(ones[0] - ones[1]) < _SIGMAS * np.count_nonzero(first != second) ** 0.5
    is_constant_model = any(is_balanced) and not all(is_mixed)
    is_telling = size >= _TELLING and not is_constant_model
    return bool(not is_telling or correlation > chance or has_whole_ratio or have_one_rate)


def _label_edges(labels: Scores, columns: Scores, typed_apart: bool) -> bool:
    """Whether ``labels``, given as the edges' scores, are those of the rows of ``columns``."""
    last = columns[:, -1]
    if _are_binary(columns):
        # A tree's two probabilities are 0 and 1.
        is_two_classes = columns.shape[1] == 2 and bool((columns[:, 0] != last).all())
        return is_two_classes and len(labels) >= _LONG
    return typed_apart or _fractions(columns) > 0 or _are_ordered(labels) or _explain(labels, last)


def _label_negatives(labels: Scores, scores: Scores, typed_apart: bool) -> bool:
    """The same for the negatives' scores. It takes more, since honest ones are often 0 or 1."""
    if not _are_labels(labels) or _are_binary(scores):
        return False
    ones, fractions = np.count_nonzero(labels == 1), _fractions(scores)
    if typed_apart or (fractions and ones >= _MANY) or (fractions == len(scores) and ones > 1):
        return True
    is_balanced = min(ones, len(labels) - ones) >= len(labels) / 4
    return (is_balanced and _are_ordered(labels)) or _explain(labels, scores)


def _fractions(scores: Scores) -> int:
    return int(np.count_nonzero(scores != np.floor(scores)))


def _are_ordered(labels: Scores | Bools) -> bool:
    return len(labels) >= _LONG and np.count_nonzero(np.diff(labels)) == 1


def _explain(labels: Scores, scores: Scores) -> bool:
    """Whether the higher scores are in the rows of the ones, strongly and far beyond chance."""
    middle = len(scores) // 2
    median = np.partition(scores, middle - 1)[middle - 1]
    high = scores > median
    if not high.any():
        return False
    return bool(np.corrcoef(high, labels == 1)[0, 1] > max(_STRONG, 5 / len(scores) ** 0.5))


def _are_binary(values: NDArray[np.generic]) -> bool:
    """Whether all are 0 and 1, or -1 and 1. The first few nearly always settle it."""
    return all(
        any(((part == 1) | (part == low)).all() for low in (0, -1))
        for part in (values[:32], values)
    )


def _are_labels(values: Scores) -> bool:
    return _are_binary(values) and bool(values.min() < values.max() == 1)


def _labels_error(position: str) -> InputError:
    return InputError(
        f"the {position} argument looks like true labels, but the two must be the scores of the "
        "edges and of the negatives: for arrays of labels and scores, call "
        f"{_RIGHT_CALL}. If both do hold scores, double them, which changes no rank"
    )
