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
        # An unbiased baseline scatters around 0, so dividing by it means nothing.
        if protocol.estimator != "biased":
            return None, ()
        ratios, omitted = [], []
        for name, baseline in self.baselines.items():
            value, base = estimates[name].mmd2, baseline.mmd2
            if protocol.name in _DEFOG:
                value, base = abs(value), round(abs(base), 4)
            # A kernel that is not positive definite can make it negative, and reverse the ranking.
            if round(base, 4) > 0:
                ratios.append(value / base)
            else:
                omitted.append(name)
        return (fmean(ratios) if ratios else None), tuple(omitted)
