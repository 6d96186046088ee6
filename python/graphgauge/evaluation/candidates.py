"""Judging settings by how MMD² follows a growing perturbation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphgauge._base.records import plain
from graphgauge._base.types import Floats
from graphgauge.descriptors import Descriptor
from graphgauge.evaluation.trials import Trial
from graphgauge.kernels import Kernel
from graphgauge.report.result import Result

#: Correlations this close to the best are a tie, which sensitivity breaks.
NEAR_TIE = 0.005
#: A curve is flat unless it rises by this many standard deviations of the null.
_RISE = 3.0
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Candidate(Result):
    """One descriptor and kernel, and how it meets the three demands of O'Bray et al."""

    name: str
    descriptor: Descriptor
    kernel: Kernel
    #: The protocol that it was taken from, or ``None`` if the search proposed it.
    protocol: str | None
    #: Expressivity: the mean correlation of MMD² with the level; ``None`` if all curves are flat.
    correlation: float | None
    #: The same for each perturbation. A flat curve is ``None``, and counts as 0 in the mean.
    correlations: dict[str, float | None]
    #: Robustness: 1 less the share of its whole rise that MMD² makes at the smallest level.
    stability: float | None
    #: The rise at the smallest level, in standard deviations of the null.
    sensitivity: float | None
    #: Efficiency: the non-zero features of a reference graph, which set the work for each pair.
    cost: float
    #: MMD² by perturbation, repeat and level.
    _curves: Floats = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "curves": self._curves.mean(axis=1).tolist()}


def of_trial(
    trial: Trial,
    name: str,
    descriptor: Descriptor,
    tried: Sequence[tuple[str | None, Kernel]],
    method: str,
) -> list[Candidate]:
    """A candidate for each of some kernels, given with the protocols that they come from."""
    if not tried:
        return []
    rows = trial.reference[descriptor]
    kernels = [kernel.fitted(rows) for _, kernel in tried]
    curves, null = trial.curves(descriptor, kernels)
    judged = zip(*judge(curves, null, trial.levels, method))
    found = []
    for (protocol, _), kernel, own, figures in zip(tried, kernels, curves, judged):
        correlation, stability, sensitivity = summary(*figures)
        candidate = Candidate(
            name=name,
            descriptor=descriptor,
            kernel=kernel,
            protocol=protocol,
            correlation=correlation,
            correlations=dict(zip(trial.kinds, plain(figures[0]))),
            stability=stability,
            sensitivity=sensitivity,
            cost=len(rows.arrays.columns) / len(rows),
            _curves=own,
        )
        found.append(candidate)
    return found


def judge(
    curves: Floats, null: Floats, levels: Sequence[float], method: str
) -> tuple[Floats, Floats, Floats]:
    """Correlation, stability and sensitivity by kernel and perturbation; NaN for a flat curve.

    ``curves`` is indexed by kernel, perturbation, repeat and level; ``null`` by kernel and repeat.
    """
    rounding = _ROUNDING * np.maximum(1, np.abs(curves).max(axis=(1, 2, 3)))
    noise = np.maximum(np.sqrt(np.mean(null**2, axis=1)), rounding)[:, None]
    mean = curves.mean(axis=2)
    rise = mean[..., 1:] - mean[..., :1]
    # Narrow kernels have rare large values by chance, so nearly every repeat must show the rise.
    usual = np.quantile(curves[..., 1:], 0.25, axis=2, method="lower")
    flat = np.minimum(usual, rise).max(axis=2) <= _RISE * noise
    x, y = np.asarray(levels, float), curves
    if method == "spearman":
        x, y = _ranks(x), _ranks(y)
    x, y = x - x.mean(), y - y.mean(axis=3, keepdims=True)
    norms = np.maximum(np.linalg.norm(y, axis=3) * np.linalg.norm(x), np.finfo(float).tiny)
    correlation = np.clip(y @ x / norms, -1, 1).mean(axis=2)
    stability = 1 - np.clip(rise[..., 0] / np.maximum(rise.max(axis=2), noise), 0, 1)
    sensitivity = np.maximum(rise[..., 0], 0) / noise
    blank = np.where(flat, np.nan, 0.0)
    return correlation + blank, stability + blank, sensitivity + blank


def _ranks(values: Floats) -> Floats:
    """Ranks along the last axis. Equal values share their mean rank."""
    ranks: Floats = np.sign(values[..., :, None] - values[..., None, :]).sum(axis=-1) / 2
    return ranks


def summary(correlation: Floats, stability: Floats, sensitivity: Floats) -> list[float | None]:
    """One kernel's three figures over all perturbations."""
    rising = ~np.isnan(correlation)
    if not rising.any():
        return [None, None, None]
    # A geometric mean, so that the perturbation that is easiest to see does not decide alone.
    typical = np.expm1(np.log1p(np.nan_to_num(sensitivity)).mean())
    return [
        float(np.nan_to_num(correlation).mean()),
        float(stability[rising].mean()),
        float(typical),
    ]


def best(candidates: Sequence[Candidate]) -> Candidate | None:
    """The most sensitive of those that correlate about as well as any; then the cheapest."""
    top = max((each.correlation or 0 for each in candidates), default=0)
    if top <= 0:
        return None
    tied = [each for each in candidates if each.correlation and each.correlation >= top - NEAR_TIE]
    return max(tied, key=lambda each: (round(each.sensitivity or 0, 6), -each.cost))
