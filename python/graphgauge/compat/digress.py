"""The ``SamplingMetrics`` classes that DiGress's ``main.py`` imports; see docs/switching.md."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from graphgauge.compat._sampling import SamplingMetrics, publish

__all__ = [
    "Comm20SamplingMetrics",
    "PlanarSamplingMetrics",
    "SBMSamplingMetrics",
    "SpectreSamplingMetrics",
]

_MMDS = ("degree", "clustering", "orbit")


class SpectreSamplingMetrics(SamplingMetrics):
    """Scores samples against a data module, on the metrics that ``metrics_list`` names."""

    def forward(
        self,
        generated_graphs: Iterable[Any],
        name: str,
        current_epoch: int,
        val_counter: int,
        local_rank: int = 0,
        test: bool = False,
    ) -> None:
        """Print and log the metrics of (node types, edge types) pairs, and save their matrices."""
        mmds, accuracies, fractions = self._score(generated_graphs, test, usual_kind="planar")
        log, summary = {**mmds, **accuracies, **fractions}, {**mmds, **accuracies}
        # Dashboards rely on DiGress's keys: degree is in the summary alone, as is "sbmacc".
        log.pop("degree", None)
        if "sbm_acc" in summary:
            summary["sbmacc"] = summary.pop("sbm_acc")
        publish(log, summary, local_rank)


class Comm20SamplingMetrics(SpectreSamplingMetrics):
    """Degree, clustering and orbits, with GraphRNN's kernels."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=True, metrics_list=[*_MMDS])


class PlanarSamplingMetrics(SpectreSamplingMetrics):
    """Four MMDs with GRAN's kernels, and the fraction of planar graphs."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=False, metrics_list=[*_MMDS, "spectre", "planar"])


class SBMSamplingMetrics(SpectreSamplingMetrics):
    """Four MMDs with GRAN's kernels, and the fraction of block models."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=False, metrics_list=[*_MMDS, "spectre", "sbm"])
