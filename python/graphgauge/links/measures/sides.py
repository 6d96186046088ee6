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

    They can't be told from scores by their values. But edges are seldom most of the labelled pairs,
    labels are often in order, and a classifier's predictions agree with them row for row.
    """
    size, ones = len(first), [np.count_nonzero(each) for each in (first, second)]
    is_mixed = [min(count, size - count) >= (2 if size < _LONG else 1) for count in ones]
    above_half = [(2 * count - size) / size**0.5 for count in ones]
    if is_mixed[0] and (above_half[0] < _SIGMAS or _are_ordered(first)):
        return True
    if is_mixed[1] and (abs(above_half[1]) < _SIGMAS or _are_ordered(second)):
        return True
    return all(is_mixed) and abs(np.corrcoef(first, second)[0, 1]) > _SIGMAS / size**0.5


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
    return bool(np.corrcoef(high, labels == 1)[0, 1] > max(0.3, 5 / len(scores) ** 0.5))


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
