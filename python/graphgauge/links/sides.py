"""Telling the two sides' scores from labels and scores, which most other tools take."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge.errors import InputError
from graphgauge.graphs.arrays import as_array
from graphgauge.links.arrays import Scores, as_scores

#: Fewer values than this show no pattern.
_FEWEST = 3
#: So many scores of 0 and 1 are not in order by chance.
_LONG = 16


def checked_scores(positive: ArrayLike, negative: ArrayLike) -> tuple[Scores, Scores]:
    """`as_scores`, unless one argument holds the true labels of the other."""
    given = as_array(positive, "positive_scores"), as_array(negative, "negative_scores")
    first, second = as_scores(*given)
    if first.shape != second.shape or len(first) < _FEWEST:
        return first, second
    # Scores of one model have one type, while labels are often integers beside floats.
    whole = [array.dtype.kind != "f" for array in given]
    if _are_labels(first) and not _are_binary(second):
        fractional = (second != np.floor(second)).any()
        ordered = len(first) >= _LONG and np.count_nonzero(np.diff(first)) == 1
        if fractional or ordered or whole == [True, False]:
            raise _labels_error("first")
    if whole == [False, True] and _are_labels(second) and not _are_binary(first):
        raise _labels_error("second")
    return first, second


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
        "links.evaluate(scores[labels == 1], scores[labels != 1]). If both do hold scores, "
        "double them, which changes no rank"
    )
