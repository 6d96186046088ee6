"""What the training set adds to a report: baselines, the ratio, and novelty."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean

from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.mmd import Estimate
from graphgauge.protocols import Protocol
from graphgauge.validity import VUN, Certificates, tally
from graphgauge.validity.isomorphism import counted_labels, recertified
from graphgauge.validity.shares import shares_of

#: The protocols whose ratio is the one in DeFoG's tables.
_DEFOG = ("spectre", "comm20")


class Training:
    """A described training set, with its MMD² from the reference in each column."""

    def __init__(self, described: Descriptions, baselines: dict[str, Estimate]) -> None:
        self.described, self.baselines = described, baselines
        certificates = described.certificates
        self.shares = tally(certificates) if certificates else None
        self._by_labels: dict[tuple[str, ...], Sequence[Certificates]] = {}

    def shares_with_novelty(self, generated: Descriptions, labels: bool | None) -> VUN:
        """A model's shares. Novelty counts only the kinds of label that both sets have."""
        train, own = self.described, generated.certificates or []
        kinds = tuple(counted_labels(labels, generated.labels, train.labels))
        if kinds not in self._by_labels:
            self._by_labels[kinds] = recertified(train.certificates or [], train.graphs, kinds)
        return shares_of(own, recertified(own, generated.graphs, kinds), self._by_labels[kinds])

    def ratio(
        self, protocol: Protocol, estimates: Mapping[str, Estimate]
    ) -> tuple[float | None, tuple[str, ...]]:
        """The mean of MMD² over its baseline, and the columns that it leaves out."""
        if protocol.estimator != "biased":
            return None, ()
        divisors = self.divisors(protocol)
        values = {name: estimates[name].mmd2 for name in divisors}
        if protocol.name in _DEFOG:
            values = {name: abs(value) for name, value in values.items()}
        ratios = [value / divisors[name] for name, value in values.items()]
        omitted = tuple(name for name in self.baselines if name not in divisors)
        return (fmean(ratios) if ratios else None), omitted

    def divisors(self, protocol: Protocol) -> dict[str, float]:
        """The baseline of each column that the ratio counts."""
        # An unbiased baseline scatters around 0, so dividing by it means nothing.
        if protocol.estimator != "biased":
            return {}
        bases = {name: baseline.mmd2 for name, baseline in self.baselines.items()}
        if protocol.name in _DEFOG:
            bases = {name: round(abs(base), 4) for name, base in bases.items()}
        # A kernel that is not positive definite can make it negative, and reverse the ranking.
        return {name: base for name, base in bases.items() if round(base, 4) > 0}
