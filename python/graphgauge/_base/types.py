"""Types shared by the package and the stubs of its core."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sized
from typing import NamedTuple, Optional, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
PathLike = Union[str, "os.PathLike[str]"]

#: Anything that ``GraphSet`` takes, or a path. networkx, SciPy and torch have no common type.
GraphsLike = Union[Iterable[object], PathLike]
#: One row for each graph: a dense or sparse matrix, or a list of rows.
RowsLike = Union[ArrayLike, Sized]


class GraphArrays(NamedTuple):
    """A set of graphs in compressed sparse row form; see ``src/graph/mod.rs``."""

    node_starts: Ints
    arc_starts: Ints
    neighbors: NDArray[np.uint32]
    node_labels: Ints | None = None
    edge_labels: Ints | None = None


class RowArrays(NamedTuple):
    """Rows in compressed sparse row form; see ``src/rows/mod.rs``."""

    starts: Ints
    columns: Ints
    values: Floats


class Margins(NamedTuple):
    """The row sums, column sums and sum of squares of a kernel; see ``src/kernels/sums.rs``."""

    rows: Floats
    columns: Floats
    squares: float


class Term(NamedTuple):
    """One of the three means in MMD², with what its error needs; see ``src/mmd/term.rs``."""

    mean: float
    row_means: Floats
    column_means: Floats
    residual: float
    pairs: float
    diagonal: float


class Space(NamedTuple):
    """The pairs of nodes that could be edges of a network; see ``src/links/pairs.rs``."""

    #: ``undirected``, ``directed`` or ``bipartite``.
    kind: str
    sources: int
    targets: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.sources, self.targets

    @property
    def sides(self) -> tuple[int, ...]:
        """The number of nodes; one for each side if the network is bipartite."""
        return self.shape if self.kind == "bipartite" else (self.sources,)


class EventDraw(NamedTuple):
    """Which negatives to draw for which events; see ``src/links/events/negatives.rs``."""

    space: Space
    events: Ints
    is_later: Bools
    trained: int
    part: tuple[int, int]
    candidates: NDArray[np.uint32]
    strategy: str
    each: int
    pooled: int
    top_up: bool
    seed: int


#: Distinct rows, and how often each occurs.
SampleArrays = tuple[RowArrays, Floats]
#: Rows against rows or, with ``None``, themselves; or a kernel matrix and whether it is the latter.
PairArrays = Union[tuple[RowArrays, Optional[RowArrays]], tuple[Floats, bool]]
#: A kernel's name, its width σ or what its distance is divided by, and the number of columns.
KernelSpec = tuple[str, float, int]
#: A sample, another or ``None`` for its own pairs, and kernels that share a distance.
WholeTerms = tuple[SampleArrays, Optional[SampleArrays], list[KernelSpec]]
#: Rows, where the distinct ones are, and how often each occurs.
GroupedArrays = tuple[RowArrays, Ints, Floats]
#: A sample's own term, and the weights of its rows.
Side = tuple[Term, Floats]
