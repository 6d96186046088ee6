"""The result of evaluating one model, and of several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphgauge._core import __version__
from graphgauge._types import PathLike
from graphgauge.evaluation import pages, plots, tables
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.kernels import Kernel
from graphgauge.mmd import Approximate, Estimate
from graphgauge.output.table import Table
from graphgauge.protocols import Protocol
from graphgauge.results import Result, plain
from graphgauge.scores.classifier import ClassifierScore
from graphgauge.scores.definiteness import KernelCheck
from graphgauge.scores.neighbors import NeighborScores
from graphgauge.validity import VUN

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Score(Result):
    """One descriptor's figures. What was not asked for is ``None``."""

    #: The squared MMD between the reference and the generated set.
    mmd2: float
    #: Its standard deviation over fresh samples; ``None`` below four graphs a side.
    stderr: float | None
    #: The kernel, with the width that was used.
    kernel: Kernel
    #: MMD² between the reference and the training set.
    baseline: float | None = None
    baseline_stderr: float | None = None
    #: From a permutation test of whether both sets have one distribution.
    pvalue: float | None = None
    #: The 95% subsampling interval.
    interval: tuple[float, float] | None = None
    #: The part of ``stderr`` that comes from leaving pairs out; 0 for an exact sum.
    approximation_error: float | None = 0.0
    neighbors: NeighborScores | None = None
    frechet: float | None = None
    kernel_check: KernelCheck | None = None
    _estimate: Estimate | None = field(default=None, repr=False, compare=False)

    @property
    def sigma(self) -> float | None:
        """The kernel's width, if it has one."""
        return getattr(self.kernel, "sigma", None)


class Presented:
    """Printing, plots and the HTML page, which one report and several share."""

    @property
    def runs(self) -> dict[str, list[Report]]:
        """Each model's reports, one for each of its sample sets."""
        raise NotImplementedError

    def tables(self, format: str = "table") -> list[Table]:
        """The tables that ``render`` prints."""
        return tables.for_format(self.runs, format)

    def render(self, format: str = "table") -> str:
        """The figures as ``table``, ``csv``, ``html``, or a paper's ``markdown`` or ``latex``."""
        return "\n\n".join(table.render(format) for table in self.tables(format))

    def plot_descriptors(self) -> Figure:
        """Each descriptor's mean for the reference, with its spread, and for every model."""
        return plots.descriptors(self.runs)

    def plot_graphs(self, count: int = 6) -> Figure:
        """A few graphs of the reference and of every model."""
        return plots.graphs(self.runs, count)

    def save_html(self, path: PathLike) -> None:
        """Write the tables and plots as one self-contained page."""
        pages.write_report(self, path)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


@dataclass(frozen=True, repr=False)
class Report(Presented, Result):
    """How far one generated set lies from the reference. Print it, or read ``scores``."""

    scores: dict[str, Score]
    #: The protocol, with every width worked out.
    protocol: Protocol
    #: The default protocol's columns that these sets could not supply, and why.
    left_out: dict[str, str]
    #: The graphs with nodes in the ``reference``, ``generated`` and ``train`` sets.
    sizes: dict[str, int]
    #: For each set, its ``self_loops``, ``repeated_edges``, ``empty_graphs`` and any
    #: ``one_way_entries`` of matrices.
    dropped: dict[str, dict[str, int]]
    #: The mean of MMD² / baseline. It needs a training set and a biased protocol.
    ratio: float | None
    #: The descriptors that the ratio leaves out, whose baseline is not above 0.0000.
    ratio_omits: tuple[str, ...]
    #: The permutation test over all descriptors together.
    pvalue: float | None
    #: Validity, uniqueness and novelty, with their intervals and the verdict on each graph.
    shares: VUN | None = field(compare=False)
    train_shares: VUN | None = field(compare=False)
    classifier: ClassifierScore | None
    validity: str | None
    #: For ``"node"`` and ``"edge"``, the figures that used such labels, if any did.
    labels: dict[str, list[str]]
    #: For labels that the sets have and no figure used, the reason.
    labels_passed_over: dict[str, str]
    approximate: Approximate | None
    resamples: int
    seed: int
    _described: tuple[Descriptions, Descriptions] = field(compare=False)
    version: str = __version__

    @property
    def valid(self) -> float | None:
        """The share of generated graphs that pass ``validity``."""
        return None if self.shares is None else self.shares.valid

    @property
    def unique(self) -> float | None:
        """The share that are the first of their isomorphism class."""
        return None if self.shares is None else self.shares.unique

    @property
    def novel(self) -> float | None:
        """The share that are isomorphic to no training graph."""
        return None if self.shares is None else self.shares.novel

    @property
    def vun(self) -> float | None:
        """The share that are valid, unique and novel at once."""
        return None if self.shares is None else self.shares.vun

    @property
    def runs(self) -> dict[str, list[Report]]:
        return {"Generated": [self]}

    def to_dict(self) -> dict[str, Any]:
        shares = {name: getattr(self, name) for name in ("valid", "unique", "novel", "vun")}
        return {**super().to_dict(), **shares}

    __repr__ = Presented.__str__


class Reports(Presented, Mapping[str, Report]):
    """The reports of several models by name. The sets of one model are ``"A (1)"``, ``"A (2)"``."""

    def __init__(self, runs: dict[str, list[Report]]) -> None:
        self._runs = runs
        self._by_name = tables.each_run(runs)

    @property
    def runs(self) -> dict[str, list[Report]]:
        return self._runs

    def to_dict(self) -> dict[str, Any]:
        """Each report as plain data."""
        return {name: plain(report) for name, report in self.items()}

    def __getitem__(self, name: str) -> Report:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    __repr__ = Presented.__str__
