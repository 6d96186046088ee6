"""What all descriptors share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from graphgauge._types import RowArrays
from graphgauge.errors import whole
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.rows import SPARSE_WIDTH, Rows


@dataclass(frozen=True)
class Descriptor(ABC):
    """A frozen dataclass whose fields are its settings. Call it on graphs to get their rows."""

    #: Its name in protocols, reports and the command.
    name: ClassVar[str]
    #: Whether columns are hashes or labels, so that a call returns a SciPy CSR matrix.
    sparse: ClassVar[bool] = False

    @property
    def width(self) -> int | None:
        """The number of columns, if the settings fix it."""
        return SPARSE_WIDTH if self.sparse else None

    @abstractmethod
    def compute(self, graphs: GraphSet) -> RowArrays:
        """The sparse rows of ``graphs``. A graph with no nodes has a row of zeros."""

    def rows(self, graphs: Any) -> Rows:
        """The rows in sparse form, which kernels and estimators take as they are.

        >>> import graphgauge as gg, networkx as nx
        >>> gg.descriptors.Degree().rows([nx.star_graph(100_000)]).arrays[1]
        array([     1, 100000])
        """
        return Rows(self.compute(as_graphs(graphs)), self.width)

    def __call__(self, graphs: Any) -> Any:
        """One float64 row for each graph."""
        return self.rows(graphs).to_matrix()

    def to_dict(self) -> dict[str, Any]:
        """The name and the settings."""
        return {"name": self.name, **{f.name: getattr(self, f.name) for f in fields(self)}}

    def _check_whole(self, field: str, low: int, high: int) -> None:
        object.__setattr__(self, field, whole(field, getattr(self, field), low, high))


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
