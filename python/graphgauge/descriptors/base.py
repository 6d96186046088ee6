"""What all built-in descriptors share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from graphgauge._types import RowArrays
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.rows import Rows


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
        return None

    @abstractmethod
    def compute(self, graphs: GraphSet) -> RowArrays:
        """The sparse rows of ``graphs``. A graph with no nodes has a row of zeros."""

    def __call__(self, graphs: Any) -> Any:
        """One float64 row for each graph."""
        rows = Rows(self.compute(as_graphs(graphs)))
        return rows.to_scipy() if self.sparse else rows.to_numpy(self.width)

    def to_dict(self) -> dict[str, Any]:
        """The name and the settings."""
        return {"name": self.name, **asdict(self)}
