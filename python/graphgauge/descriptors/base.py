"""What all descriptors share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.settings import Settings
from graphgauge._base.types import RowArrays
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.kernels import EnergyTV, Kernel
from graphgauge.rows import SPARSE_WIDTH, Rows, as_rows, rows_of_arrays

PER_GRAPH = "if it describes one networkx graph at a time, wrap it in descriptors.PerGraph"


class Axis(NamedTuple):
    """How plots show a descriptor's columns."""

    label: str = "feature"
    #: For a histogram, the upper end of the range from 0 that its bins divide.
    span: float | None = None
    #: Further properties of matplotlib's axes.
    settings: Mapping[str, object] = {}


@dataclass(frozen=True)
class Descriptor(Settings, ABC):
    """A frozen dataclass whose fields are its settings. Call it on graphs to get their rows.

    A subclass defines ``compute``, and then works wherever a built-in descriptor does.

    >>> import networkx as nx
    >>> class Density(Descriptor):
    ...     name = "density"
    ...     def compute(self, graphs):
    ...         return graphs.num_edges / graphs.num_nodes.clip(1)
    >>> Density()([nx.path_graph(4)])
    array([[0.75]])
    """

    #: Its heading in tables; by default its name.
    title: ClassVar[str] = ""
    axis: ClassVar[Axis] = Axis()
    #: Whether columns are hashes or labels, so that a call returns a SciPy CSR matrix.
    sparse: ClassVar[bool] = False
    #: The kind of label, ``"node"`` or ``"edge"``, without which it says nothing of its own.
    needs_labels: ClassVar[str | None] = None

    @property
    def width(self) -> int | None:
        """The number of columns, if the settings fix it."""
        return SPARSE_WIDTH if self.sparse else None

    @property
    def default_kernel(self) -> Kernel:
        """The kernel that goes with it unless a protocol names another."""
        return EnergyTV()

    @property
    def sees_labels(self) -> tuple[str, ...]:
        """The kinds of label that change its rows."""
        return () if self.needs_labels is None else (self.needs_labels,)

    @abstractmethod
    def compute(self, graphs: GraphSet) -> Any:
        """One row for each graph: a matrix, or the starts, columns and values of a sparse one.

        A row must depend on its graph alone, since sets may arrive in batches.
        """

    def rows(self, graphs: Any) -> Rows:
        """The rows in sparse form, which kernels and estimators take as they are.

        >>> import graphgauge as gg, networkx as nx
        >>> gg.descriptors.Degree().rows([nx.star_graph(100_000)]).arrays.columns
        array([     1, 100000])
        """
        graphs = as_graphs(graphs)
        if type(self).__call__ is Descriptor.__call__:
            return self._computed(graphs)
        return self._checked(self(graphs), len(graphs))

    def __call__(self, graphs: Any) -> Any:
        """One float64 row for each graph."""
        return self._computed(as_graphs(graphs)).to_matrix()

    def _computed(self, graphs: GraphSet) -> Rows:
        result = self.compute(graphs)
        if self.is_builtin and isinstance(result, RowArrays):
            return Rows(result, self.width)
        return self._checked(result, len(graphs))

    @property
    def _label(self) -> str:
        """What messages and reports call it."""
        return self.name

    @property
    def num_bins(self) -> int | None:
        """Its setting ``bins``, if it has one."""
        return next((getattr(self, f.name) for f in fields(self) if f.name == "bins"), None)

    def with_bins(self, bins: int) -> Descriptor:
        """This descriptor with another number of bins, or itself if it has no such setting."""
        if self.num_bins is None:
            return self
        other = copy(self)
        object.__setattr__(other, "bins", bins)
        other.__post_init__()
        return other

    def _checked(self, result: Any, count: int) -> Rows:
        label = f"the result of {self._label}"
        is_arrays = isinstance(result, tuple) and len(result) == 3
        # For three graphs, it may also be their three rows.
        if is_arrays and count == 3:
            starts = np.ravel(result[0])
            is_arrays = len(starts) == 4 and starts[0] == 0 and starts[-1] == np.size(result[1])
        rows = rows_of_arrays(result, label) if is_arrays else as_rows(result, label)
        if len(rows) != count:
            raise InputError(f"{label} has {len(rows):,} rows for {count:,} graphs; {PER_GRAPH}")
        if self.width is None:
            return rows
        if rows.arrays.columns.max(initial=-1) >= self.width:
            raise InputError(f"{label} has more columns than its width of {self.width:,}")
        return Rows(rows.arrays, self.width)

    def _check_whole(self, field: str, low: int, high: int) -> None:
        object.__setattr__(self, field, check_int(field, getattr(self, field), low, high))


class Joint(Descriptor):
    """A descriptor that shares its work with the others of its family."""

    @property
    @abstractmethod
    def family(self) -> str:
        """Descriptors of one family can be computed together."""

    @abstractmethod
    def compute_jointly(
        self, members: Sequence[Descriptor], graphs: GraphSet
    ) -> dict[Descriptor, RowArrays]:
        """The rows of all ``members`` of this family, which are distinct."""

    def compute(self, graphs: GraphSet) -> RowArrays:
        return self.compute_jointly([self], graphs)[self]
