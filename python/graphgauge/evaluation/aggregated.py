"""One test over several descriptors and bandwidths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphgauge._base.guards import checked
from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation.columns import REFERENCE, supplied_columns
from graphgauge.evaluation.sources import Graphs, Plan
from graphgauge.kernels import Gaussian
from graphgauge.mmd.differences import LEVEL
from graphgauge.mmd.permutations import joint_pvalue, permuted, pvalues
from graphgauge.mmd.problem import check_sizes
from graphgauge.protocols import Descriptors, as_protocol
from graphgauge.report.result import Entry, Result
from graphgauge.rows import Rows

#: The widths tried, as multiples of the root mean square distance of both sets together.
_WIDTHS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True)
class AggregatedTest(Result):
    """The p-value over all settings, and the setting that gave the strongest evidence."""

    pvalue: float
    descriptor: str
    sigma: float
    #: Each descriptor's p-value at each σ. The smallest of these is not a p-value.
    pvalues: dict[str, dict[float, float]]

    @property
    def verdict(self) -> str:
        """The test at the 5% level, in words."""
        if self.pvalue > LEVEL:
            return "The sets can't be told apart."
        return f"The sets differ, most clearly in {title_of(self.descriptor)}."

    def _entries(self) -> list[Entry]:
        return [Entry(None, "pvalue", self.pvalue), Entry(None, "sigma", self.sigma)]


@checked
def aggregated_test(
    reference: Graphs,
    generated: Graphs,
    *,
    descriptors: Descriptors | None = None,
    labels: bool | None = None,
    resamples: int = 999,
    seed: int = 0,
) -> AggregatedTest:
    """Test whether two sets of graphs have one distribution, with no bandwidth to choose.

    It tries six Gaussian widths on each descriptor, and keeps its level because the same search is
    made under every permutation (MMDAgg, Schrab et al., 2023).

    Args:
        reference, generated, descriptors, labels: As in ``evaluate``.
        resamples: The permutations.
        seed: Seeds them.

    Returns:
        The p-value, and the setting that gave the strongest evidence.

    Raises:
        InputError: If a set has fewer than two graphs, or the sets' labels can't be compared.

    >>> import graphgauge as gg
    >>> planar = gg.datasets.planar(40)
    >>> rewired = gg.perturb(gg.datasets.planar(40, seed=1), "rewire_edges", 0.05)
    >>> gg.aggregated_test(planar, rewired).pvalue
    0.001
    """
    protocol = as_protocol("default", descriptors)
    sources = {REFERENCE: reference, "the generated set": generated}
    sets = {name: Plan.of(protocol, labels).describe(each, name) for name, each in sources.items()}
    check_sizes({name: len(each) for name, each in sets.items()}, "unbiased")
    protocol, _ = supplied_columns(protocol, sets, labels)
    x, y = sets.values()
    settings, parts = [], []
    for name, (descriptor, _) in protocol.measures.items():
        # Widths from the pooled rows are the same under every permutation, as the level requires.
        pooled = Gaussian("rms").fitted(Rows.concat([x[descriptor], y[descriptor]]))
        sigmas = [factor * pooled.spec(0)[1] for factor in _WIDTHS]
        kernels = [Gaussian(sigma) for sigma in sigmas]
        parts.append(permuted(x[descriptor], y[descriptor], kernels, "unbiased", resamples, seed))
        settings += [(name, sigma) for sigma in sigmas]
    values = np.vstack(parts)
    single = pvalues(values)[:, 0]
    by_descriptor: dict[str, dict[float, float]] = {name: {} for name in protocol.measures}
    for (name, sigma), pvalue in zip(settings, single.tolist()):
        by_descriptor[name][sigma] = pvalue
    excess = values[:, 0] / np.maximum(values[:, 1:].std(axis=1), 1e-14)
    name, sigma = settings[np.lexsort((-excess, single))[0]]
    return AggregatedTest(joint_pvalue(values), name, sigma, by_descriptor)
