"""The result of ``diagnose``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphgauge._base.errors import InputError, check_int, choice, positive
from graphgauge.evaluation.diagnosis import galleries, plots, tables
from graphgauge.evaluation.diagnosis.findings import KEPT, Diagnosed
from graphgauge.evaluation.diagnosis.floor import FEWEST_REAL, Floor
from graphgauge.evaluation.diagnosis.verdict import verdict
from graphgauge.evaluation.findings import ONLY_MODEL
from graphgauge.report.figures import Where
from graphgauge.report.page import Block
from graphgauge.report.result import Entry, Illustrated
from graphgauge.report.table import Table, paragraph

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Illustrated, Diagnosed):
    """Why a model scores as it does. Print it, or write its page with ``save_html``."""

    _PAGE_TITLE = "Diagnosis of the generated graphs"

    @property
    def verdict(self) -> str:
        """What was found, in plain words."""
        return verdict(self)

    def floor_at(self, samples: int) -> dict[str, Floor]:
        """What a perfect sampler would score against this reference with so many samples.

        Args:
            samples: Its number of samples.

        Returns:
            The ``mean``, ``low`` and ``high`` of each column, and of the ratio if there is one.

        Raises:
            InputError: If the real graphs are too few for a floor.

        >>> import graphgauge as gg
        >>> found = gg.diagnose(gg.datasets.tree(40), gg.datasets.tree(40, seed=1), protocol="gran")
        >>> found.floor_at(10)["degree"].mean > found.floor_at(500)["degree"].mean
        True
        """
        self._check_floor()
        least = 1 if self.report.protocol.estimator == "biased" else 2
        return self._noise.floors(check_int("samples", samples, least, 10**12))

    def samples_needed(self, metric: str, gap: float) -> int:
        """How many samples each of two models like this one needs to settle which is better.

        With that many, a test at 5% on this reference finds the gap four times in five.

        Args:
            metric: A column, or ``"ratio"``.
            gap: How far the two models' scores truly lie apart.

        Returns:
            The samples of each model.

        Raises:
            InputError: If there is no such metric, or the real graphs are too few.

        >>> import graphgauge as gg
        >>> found = gg.diagnose(gg.datasets.tree(40), gg.datasets.tree(40, seed=1))
        >>> found.samples_needed("degree", 0.001) > found.samples_needed("degree", 0.01)
        True
        """
        self._check_floor()
        metric = choice("metric", metric, self.floor)
        return self._noise.samples_needed(metric, positive("gap", gap))

    def _check_floor(self) -> None:
        if not self.floor:
            raise InputError(
                f"a noise floor needs {FEWEST_REAL} real graphs, with 4 in the reference"
            )

    def plot_features(self, count: int = 6, *, ax: Where = None) -> Figure:
        """How the features that differ most are distributed in each set, with their graphlets.

        Args:
            count: The most features to show.
            ax: One matplotlib axes to draw in, or one for each feature.

        Raises:
            InputError: If no feature differs.
        """
        return plots.features(self, check_int("count", count, 1), ax)

    def plot_outliers(self, count: int = 6, *, ax: Where = None) -> Figure:
        """The generated graphs that are least like the reference. Invalid ones are framed.

        Args:
            count: The graphs, up to 12.
            ax: One matplotlib axes to draw in, or one for each graph.

        Raises:
            InputError: If the set is saved rows.
        """
        return galleries.outliers(self, check_int("count", count, 1, KEPT), ax)

    def plot_uncovered(self, count: int = 6, *, ax: Where = None) -> Figure:
        """The reference graphs that are least like the generated ones; see ``plot_outliers``."""
        return galleries.uncovered(self, check_int("count", count, 1, KEPT), ax)

    def plot_copies(self, count: int = 3, *, ax: Where = None) -> Figure:
        """The samples nearest to training graphs, each beside its own, with their changes marked.

        Args:
            count: The pairs, up to 12.
            ax: One matplotlib axes to draw in, or two for each pair.

        Raises:
            InputError: Without a training set, or if a set is saved rows.
        """
        return galleries.copies(self, check_int("count", count, 1, KEPT), ax)

    def plot_floor(self, *, ax: Where = None) -> Figure:
        """Each score, over what a perfect sampler would score with fewer or more samples.

        Args:
            ax: One matplotlib axes to draw in, or one for each metric.

        Raises:
            InputError: If the real graphs are too few for a floor.
        """
        self._check_floor()
        return plots.floor(self, ax)

    def tables(self, format: str = "table") -> list[Table]:
        return list(tables.tables(self))

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **super().to_dict()}

    def _entries(self) -> Iterator[Entry]:
        yield from self.report._entries()
        for name, floor in self.floor.items():
            yield Entry(ONLY_MODEL, f"floor/{name}", floor.mean, None, floor.low, floor.high)
        yield Entry(ONLY_MODEL, "differences", len(self.differences))
        if self.near_copies is not None:
            yield Entry(ONLY_MODEL, "near_copies", float(self.near_copies.mean()))

    def _page_opening(self) -> str:
        return paragraph(self.verdict, "html")

    def _pictures(self) -> Iterable[Block]:
        return plots.page(self)

    def __repr__(self) -> str:
        return self.render()
