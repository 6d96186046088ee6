"""The ``SamplingMetrics`` classes that DeFoG's ``main.py`` imports; see docs/switching.md."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from graphgauge.compat._sampling import SamplingMetrics, publish
from graphgauge.compat.spectre import compute_ratios

__all__ = [
    "Comm20SamplingMetrics",
    "PlanarSamplingMetrics",
    "SBMSamplingMetrics",
    "SpectreSamplingMetrics",
    "TreeSamplingMetrics",
]

_MMDS = ("degree", "clustering", "orbit", "spectre", "wavelet")


class SpectreSamplingMetrics(SamplingMetrics):
    """Scores samples against a data module, on the metrics that ``metrics_list`` names."""

    def forward(
        self,
        generated_graphs: Iterable[Any],
        ref_metrics: Mapping[str, Mapping[str, float] | None],
        name: str,
        current_epoch: int,
        val_counter: int,
        local_rank: int,
        test: bool = False,
        labels: object = None,
    ) -> dict[str, float]:
        """The metrics of (node types, edge types) pairs, with their ratios to ``ref_metrics``.

        They are also printed and logged, and the graphs' matrices are saved.
        """
        signed, accuracies, fractions = self._score(generated_graphs, test)
        mmds = {key: abs(value) for key, value in signed.items()}
        ratios = compute_ratios(mmds, ref_metrics["test" if test else "val"], _MMDS)
        log = {**mmds, **accuracies, **fractions, **ratios}
        publish(log, {**mmds, **accuracies}, local_rank)
        return log


class Comm20SamplingMetrics(SpectreSamplingMetrics):
    """Five MMDs with GraphRNN's kernels."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=True, metrics_list=[*_MMDS])


class PlanarSamplingMetrics(SpectreSamplingMetrics):
    """Five MMDs with GRAN's kernels, and the fraction of planar graphs."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=False, metrics_list=[*_MMDS, "planar"])


class SBMSamplingMetrics(SpectreSamplingMetrics):
    """Five MMDs with GRAN's kernels, and the fraction of block models."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=False, metrics_list=[*_MMDS, "sbm"])


class TreeSamplingMetrics(SpectreSamplingMetrics):
    """Five MMDs with GRAN's kernels, and the fraction of trees."""

    def __init__(self, datamodule: Any) -> None:
        super().__init__(datamodule, compute_emd=False, metrics_list=[*_MMDS, "tree"])
