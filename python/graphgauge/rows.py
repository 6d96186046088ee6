"""Descriptor rows in the sparse form that the core works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.guards import checked
from graphgauge._base.types import Floats, Ints, RowArrays, SampleArrays
from graphgauge._core import mmd as core
from graphgauge._core.runtime import check_memory
from graphgauge.graphs.arrays import as_array, as_indices

#: Every sparse descriptor has this many columns, so that rows of any two sets line up.
SPARSE_WIDTH = 2**63 - 1
#: Standard errors sum fourth powers, which larger values could overflow.
_LARGEST = 1e70
_DENSE_BYTES = 16 * 2**30


@dataclass(frozen=True, eq=False)
class Rows:
    """One sparse vector for each graph. Unless it is stated, the width is just what they need."""

    arrays: RowArrays
    stated_width: int | None = None

    def __len__(self) -> int:
        return len(self.arrays.starts) - 1

    def __getitem__(self, indices: Any) -> Rows:
        """The rows of a slice, which share their memory if they are adjacent, or of an array."""
        starts, columns, values = self.arrays
        if isinstance(indices, slice):
            first, end, step = indices.indices(len(self))
            if step == 1:
                entries = slice(starts[first], starts[end])
                own_starts = starts[first : end + 1] - starts[first]
                part = RowArrays(own_starts, columns[entries], values[entries])
                return Rows(part, self.stated_width)
            indices = np.arange(first, end, step)
        indices = np.ascontiguousarray(indices, np.int64)
        return Rows(core.take_rows(self.arrays, indices), self.stated_width)

    @classmethod
    def concat(cls, parts: Sequence[Rows]) -> Rows:
        """The rows of all ``parts``, in order."""
        if len(parts) == 1:
            return parts[0]
        starts, columns, values = zip(*(part.arrays for part in parts))
        check_memory(16 * sum(map(len, values)))
        ends = np.cumsum(np.concatenate([[0], *map(np.diff, starts)]))
        arrays = RowArrays(ends, np.concatenate(columns), np.concatenate(values))
        return cls(arrays, max(part.width for part in parts))

    @cached_property
    def width(self) -> int:
        if self.stated_width is not None:
            return self.stated_width
        return int(self.arrays.columns.max(initial=0)) + 1

    @cached_property
    def groups(self) -> tuple[Ints, Floats]:
        """Where the distinct rows are, in an order that their content decides, and their counts."""
        return core.group_rows(self.arrays)

    @cached_property
    def merged(self) -> SampleArrays:
        """The distinct rows themselves, and their counts."""
        return self[self.groups[0]].arrays, self.groups[1]

    def sample(self, most: int, seed: int) -> Rows:
        """All rows, or a uniform choice of ``most`` of them."""
        return self if len(self) <= most else self[_uniform_choice(len(self), most, seed)]

    def to_numpy(self, width: int | None = None) -> Floats:
        """The rows as a dense matrix."""
        starts, columns, values = self.arrays
        width = self.width if width is None else width
        if 8 * len(self) * width > _DENSE_BYTES:
            raise InputError(
                f"{len(self):,} rows of {width:,} columns pass the limit of 16 GB for a dense "
                "matrix; use the descriptor's rows() method, whose result stays sparse"
            )
        check_memory(8 * len(self) * width + 8 * len(values))
        dense = np.zeros((len(self), width))
        dense[np.repeat(np.arange(len(self)), np.diff(starts)), columns] = values
        return dense

    def to_scipy(self) -> Any:
        """The rows as a SciPy CSR matrix."""
        from scipy.sparse import csr_matrix

        return csr_matrix(self.arrays[::-1], shape=(len(self), SPARSE_WIDTH))

    def to_matrix(self, width: int | None = None) -> Any:
        """What a user's function expects: SciPy CSR if the columns are hashes, and else dense."""
        hashed = (self.width if width is None else width) == SPARSE_WIDTH
        return self.to_scipy() if hashed else self.to_numpy(width)


@lru_cache(maxsize=4)
def _uniform_choice(count: int, most: int, seed: int) -> Ints:
    """Kept, since each descriptor of a set asks for the same."""
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


class GrowingRows:
    """Rows that arrive in parts. The buffers grow in place, so no row ever exists twice."""

    def __init__(self, first: Rows) -> None:
        self._whole: Rows | None = first
        self._width = first.width
        self._buffers: list[bytearray] = []

    def add(self, part: Rows) -> None:
        if self._whole is not None:
            self._buffers = [bytearray(array.data) for array in self._whole.arrays]
            self._whole = None
        starts, columns, values = part.arrays
        ends = starts[1:] + len(self._buffers[1]) // columns.itemsize
        for buffer, array in zip(self._buffers, (ends, columns, values)):
            buffer += array.data
        self._width = max(self._width, part.width)

    def result(self) -> Rows:
        if self._whole is None:
            starts, columns, values = self._buffers
            arrays = np.frombuffer(starts, np.int64), np.frombuffer(columns, np.int64)
            self._whole = Rows(RowArrays(*arrays, np.frombuffer(values)), self._width)
            self._buffers = []
        return self._whole


@checked
def as_rows(value: Any, name: str = "the rows") -> Rows:
    """Rows from a matrix, dense or sparse, or from a list of rows, which are padded with zeros."""
    if isinstance(value, Rows):
        return value
    rows = _from_sparse(value, name) if hasattr(value, "tocsr") else _from_dense(value, name)
    check_values(rows, name)
    return rows


def rows_of_arrays(arrays: tuple[Any, ...], name: str) -> Rows:
    """Rows from anyone's starts, columns and values. Entries of one row and column are added up."""
    from scipy.sparse import csr_matrix

    starts, columns = (as_indices(part, f"each index of {name}") for part in arrays[:2])
    values = as_array(arrays[2], name)
    if not (starts.ndim == 1 and len(starts) and columns.shape == values.shape == (starts[-1],)):
        raise InputError(f"{name} must have as many columns and values as its last start says")
    if starts[0] or (np.diff(starts) < 0).any():
        raise InputError(f"the starts of {name} must rise from 0")
    if columns.min(initial=0) < 0 or columns.max(initial=0) >= SPARSE_WIDTH:
        raise InputError(f"the columns of {name} must lie from 0 to 2⁶³ - 2")
    _check_matrix(values[None], name)
    matrix = csr_matrix((values.astype(float), columns, starts), (len(starts) - 1, SPARSE_WIDTH))
    return Rows(as_rows(matrix, name).arrays)


def check_values(rows: Rows, name: str) -> None:
    """Refuse NaN, infinity, and values whose powers would overflow."""
    starts, _, values = rows.arrays
    if not (values.min(initial=0) >= -_LARGEST and values.max(initial=0) <= _LARGEST):
        entry = np.argmin(np.abs(values) <= _LARGEST)
        row = np.searchsorted(starts, entry, side="right") - 1
        raise InputError(
            f"row {row} of {name} holds {values[entry]}; values must be finite and at most "
            f"{_LARGEST:g} in size"
        )


def _from_sparse(value: Any, name: str) -> Rows:
    _check_matrix(value, name)
    matrix = value.tocsr().astype(np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    arrays = RowArrays(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)
    return Rows(arrays, int(matrix.shape[1]))


def _from_dense(value: Any, name: str) -> Rows:
    if isinstance(value, (list, tuple)):
        value = _padded([np.atleast_1d(as_array(row, name)) for row in value], name)
    matrix = as_array(value, name)
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    _check_matrix(matrix, name)
    return Rows(core.rows_of_matrix(np.require(matrix, np.float64, ["C", "A"])), matrix.shape[1])


def _padded(rows: list[Any], name: str) -> Floats:
    width = max(map(len, rows), default=0)
    check_memory(8 * len(rows) * width)
    matrix = np.zeros((len(rows), width))
    for index, row in enumerate(rows):
        if row.ndim != 1 or row.dtype.kind not in "biuf":
            raise InputError(
                f"row {index} of {name} is not a list of numbers; to get rows from graphs, call a "
                "descriptor on them"
            )
        matrix[index, : len(row)] = row
    return matrix


def _check_matrix(matrix: Any, name: str) -> None:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a matrix of real numbers with one row for each graph, not "
            f"{matrix.dtype} of the shape {matrix.shape}"
        )
