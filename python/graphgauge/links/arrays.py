"""Pairs and scores as the core takes them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array

FloatScores = NDArray[np.floating[Any]]
#: Floats, or integers that are too large for floats to tell apart.
Scores = NDArray[Union[np.floating[Any], np.integer[Any]]]

#: The arrays of a split.
PARTS = ("train", "val", "test")
HELD_OUT = PARTS[1:]
ARRAYS = (*PARTS, *(f"{part}_neg" for part in PARTS))
Parts = tuple[Ints, Ints, Ints]
#: More values for each row, by array and then by column: int64, float64 or datetime64.
Columns = Mapping[str, Mapping[str, NDArray[Any]]]


def check_pair_shape(array: NDArray[Any], name: str) -> NDArray[Any]:
    """``array``, if it has one pair in each row."""
    if array.ndim == 2 and array.shape[1] == 2:
        return array
    if array.size == 0 and array.ndim <= 2:
        return array.reshape(0, 2)
    hint = ""
    if array.ndim == 2 and array.shape[0] == 2:
        hint = "; pass the transpose of an edge index"
    elif array.ndim == 2 and array.shape[0] == array.shape[1]:
        hint = "; pass an adjacency matrix as a SciPy sparse matrix"
    raise InputError(f"{name} must have the shape (pairs, 2), not {array.shape}{hint}")


def as_pairs(value: Any, name: str) -> Ints:
    """Pairs of node numbers as int64, with contiguous rows, perhaps reversed, or columns."""
    array = check_pair_shape(as_array(value, name), name)
    if array.dtype != np.int64:
        array = _as_int64(array, name)
    readable = array.flags.c_contiguous or array.strides in ((16, -8), (8, array.strides[1]))
    return array if readable and array.flags.aligned else np.array(array, order="C")


def pairs_of(edge_index: object, name: str = "edge_index") -> NDArray[Any]:
    """An edge index as (m, 2) pairs, without a copy if it is on the CPU."""
    array = as_array(edge_index, name)
    if array.ndim != 2 or len(array) != 2:
        raise InputError(f"{name} must have the shape (2, edges), not {array.shape}")
    return array.T


def _as_int64(array: NDArray[Any], name: str) -> Ints:
    if array.dtype.kind not in "iuf" and array.size:
        raise InputError(
            f"{name} must hold node numbers, not {array.dtype} values; "
            "Network.numbers_of turns ids into numbers"
        )
    if array.dtype.kind == "f":
        # Past this, a float no longer tells neighbouring whole numbers apart.
        exact = 2.0 ** (min(np.finfo(array.dtype).nmant, 52) + 1)
        wrong = ~(np.abs(array) < exact) | (array != np.floor(array))
        if wrong.any():
            row = int(np.argmax(wrong.any(axis=1)))
            raise InputError(
                f"{name}[{row}] is {array[row].tolist()}, which is not exactly two whole numbers; "
                "pass integers"
            )
    return array.astype(np.int64)


def check_range(pairs: Ints, name: str, sizes: tuple[int, int], remedy: str = "") -> int:
    """Refuse a node that is not below its side's size. Returns the number of pairs (i, i)."""
    source, target, equal = core.survey(pairs)
    if len(pairs) and (source >= sizes[0] or target >= sizes[1]):
        row, side = np.argwhere((pairs < 0) | (pairs >= sizes))[0]
        nodes = "nodes" if sizes[0] == sizes[1] else ("sources", "targets")[side]
        raise InputError(
            f"{name}[{row}] has the node {pairs[row, side]}, but the {nodes} are numbered "
            f"from 0 to {sizes[side] - 1}{remedy}"
        )
    return equal


def as_scores(positive: Any, negative: Any) -> tuple[Scores, Scores]:
    """Contiguous scores of one float type, if that holds them: (p,), and (n,) or (p, k)."""
    arrays = as_array(positive, "positive_scores"), as_array(negative, "negative_scores")
    for name, array in zip(("positive_scores", "negative_scores"), arrays):
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold real numbers, not {array.dtype} values")
        if array.size == 0:
            raise InputError(f"{name} is empty; at least one score is needed on each side")
    first, second = arrays
    if first.shape[1:] == (1,):
        # A model with one output gives columns. Two of them are plain lists of scores.
        first, second = first[:, 0], second[:, 0] if second.shape[1:] == (1,) else second
    if first.ndim != 1:
        raise InputError(f"positive_scores must have the shape (p,), not {first.shape}")
    if second.ndim != 1 and (second.ndim != 2 or len(second) != len(first)):
        raise InputError(
            f"negative_scores must have the shape (n,), or ({len(first)}, k) for k negatives "
            f"for each positive, not {second.shape}"
        )
    single = all(array.dtype.kind == "f" and array.itemsize <= 4 for array in arrays)
    dtype = np.float32 if single else np.float64
    return _plain(first, dtype), _plain(second, dtype)


def are_large_integers(array: NDArray[Any]) -> bool:
    """Whether a float might stand for two of them."""
    if array.dtype.kind not in "iu" or array.itemsize < 8:
        return False
    return max(int(array.max(initial=0)), -int(array.min(initial=0))) > 2**53


def _plain(array: NDArray[Any], dtype: Any) -> Scores:
    if are_large_integers(array):
        return array
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    return np.array(array, dtype, order="C")


def nan_error(positive: Scores, negative: Scores) -> InputError:
    """The error that names the first NaN."""
    name, scores = (
        ("positive_scores", positive) if np.isnan(positive).any() else ("negative_scores", negative)
    )
    nans = np.isnan(scores)
    place = ", ".join(map(str, np.unravel_index(np.argmax(nans), nans.shape)))
    return InputError(
        f"{name}[{place}] is NaN ({np.count_nonzero(nans):,} of them in all), which has no rank; "
        "check the model, or give such pairs the score -inf"
    )


def to_edge_index(*pairs: Any) -> Ints:
    """Lists of pairs, one after another, as a contiguous (2, k) array in the manner of PyG.

    Args:
        pairs: Arrays of (source, target) rows, such as a split's ``train``.

    Returns:
        The sources above the targets.

    Raises:
        InputError: If an array does not hold pairs of node numbers.

    >>> edges = np.array([[0, 1], [1, 2]])
    >>> to_edge_index(edges, edges[:, ::-1])
    array([[0, 1, 1, 2],
           [1, 2, 0, 1]])
    """
    return core.edge_index([as_pairs(part, "pairs") for part in pairs])
