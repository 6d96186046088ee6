"""What was found about one generated set, as data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from graphgauge._base.errors import InputError
from graphgauge._base.records import plain
from graphgauge._core import __version__
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.kernels import Kernel
from graphgauge.mmd import Approximate, Estimate
from graphgauge.protocols import Protocol
from graphgauge.report.result import Result
from graphgauge.scores.classifier import ClassifierScore
from graphgauge.scores.definiteness import KernelCheck
from graphgauge.scores.neighbors import NeighborScores
from graphgauge.validity import VUN

#: What tables call a model that was given no name.
ONLY_MODEL = "Generated"


@dataclass(frozen=True)
class Score(Result):
    """One descriptor's metrics. What was not asked for is ``None``."""

    #: The squared MMD between the reference and the generated set.
    mmd2: float
    #: Its standard deviation over fresh samples; ``None`` below four graphs a side.
    stderr: float | None
    #: The kernel, with the bandwidth that was used.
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
        """The kernel's bandwidth, if it has one."""
        return getattr(self.kernel, "sigma", None)


@dataclass(frozen=True, repr=False)
class Findings:
    """The fields of a ``Report``."""

    scores: dict[str, Score]
    #: The protocol, with every bandwidth worked out.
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
    #: For ``"node"`` and ``"edge"``, the metrics that used such labels, if any did.
    labels: dict[str, list[str]]
    #: For labels that the sets have and no figure used, the reason.
    labels_ignored: dict[str, str]
    approximate: Approximate | None
    resamples: int
    seed: int
    _described: tuple[Descriptions, Descriptions] = field(compare=False)
    #: For each set, how its files were read.
    _readings: dict[str, tuple[str, ...]] = field(compare=False)
    _why_no_novelty: str | None = None
    version: str = __version__

    @property
    def valid(self) -> float | None:
        """The fraction of generated graphs that pass ``validity``."""
        return None if self.shares is None else self.shares.valid

    @property
    def unique(self) -> float | None:
        """The fraction that are the first of their isomorphism class."""
        return None if self.shares is None else self.shares.unique

    @property
    def novel(self) -> float | None:
        """The fraction that are isomorphic to no training graph."""
        return None if self.shares is None else self.shares.novel

    @property
    def vun(self) -> float | None:
        """The fraction that are valid, unique and novel at once."""
        return None if self.shares is None else self.shares.vun


Run = TypeVar("Run")
#: Each model's findings, one for each of its sample sets.
RunsByModel = Mapping[str, Sequence[Findings]]


def shared_columns(reports: Sequence[Findings]) -> list[str]:
    """The columns that all of some sets could supply."""
    return [name for name in reports[0].scores if all(name in each.scores for each in reports)]


def is_biased_by_size(runs: RunsByModel) -> bool:
    """Whether the sets differ in size under a biased estimator, which favours the larger ones."""
    sizes = {report.sizes["generated"] for reports in runs.values() for report in reports}
    return len(sizes) > 1 and first_of(runs).protocol.estimator == "biased"


def first_of(runs: RunsByModel) -> Findings:
    """Any one, for what all share: the reference, the training set and the options."""
    return next(iter(runs.values()))[0]


def each_run(runs: Mapping[str, Sequence[Run]]) -> dict[str, Run]:
    """Every report under a name of its own."""
    named = {
        model if len(reports) == 1 else f"{model} ({number})": report
        for model, reports in runs.items()
        for number, report in enumerate(reports, 1)
    }
    if len(named) < sum(map(len, runs.values())):
        raise InputError("a model has the name of another model's numbered run; rename it")
    return named


class NamedRuns(Mapping[str, Run]):
    """The reports of several models, each under the name that `each_run` gives it."""

    def __init__(self, runs: dict[str, list[Run]]) -> None:
        self._runs = runs
        self._by_name = each_run(runs)

    @property
    def runs(self) -> dict[str, list[Run]]:
        """Each model's reports, one for each of its sample sets."""
        return self._runs

    def to_dict(self) -> dict[str, Any]:
        """Each report as plain data."""
        return {name: plain(report) for name, report in self.items()}

    def __getitem__(self, name: str) -> Run:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)
