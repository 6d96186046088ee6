"""PolyGraph's Gaussian-TV benchmark, its intervals, and its ``VUN``.

>>> import networkx as nx
>>> scores = GaussianTVMMD2Benchmark([nx.path_graph(3)]).compute([nx.complete_graph(3)])
>>> list(scores), round(scores["degree"], 7)
(['orbit', 'clustering', 'degree', 'spectral'], 0.3985252)
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from graphgauge._base.errors import check_int, share
from graphgauge._base.records import Record
from graphgauge._base.types import Floats, Ints
from graphgauge.compat._statistics import with_nodes
from graphgauge.compat._validity import Judged
from graphgauge.descriptors import Clustering, Degree, Descriptor, Orbit, Spectral
from graphgauge.descriptors.catalog import describe_together
from graphgauge.kernels import GaussianTV
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.intervals import subsampled
from graphgauge.mmd.permutations import check_resamples
from graphgauge.mmd.problem import Problem, check_sizes
from graphgauge.rows import Rows
from graphgauge.validity import binomial_interval, certify

__all__ = [
    "VUN",
    "BinomConfidenceInterval",
    "GaussianTVMMD2Benchmark",
    "GaussianTVMMD2BenchmarkInterval",
    "MetricInterval",
]

_SIGMAS: dict[Descriptor, float] = {Orbit(): 30, Clustering(): 0.1, Degree(): 1, Spectral(): 1}


@dataclass(frozen=True)
class MetricInterval(Record):
    """The mean, standard deviation and central quantiles of a metric over subsamples."""

    mean: float
    std: float
    low: float | None = None
    high: float | None = None
    coverage: float | None = None

    @classmethod
    def from_samples(cls, samples: Floats, coverage: float | None = None) -> MetricInterval:
        """The summary of ``samples``; without a ``coverage`` it has no ends."""
        mean, spread = float(np.mean(samples)), float(np.std(samples))
        if coverage is None:
            return cls(mean, spread)
        low, high = np.quantile(samples, [(1 - coverage) / 2, (1 + coverage) / 2]).tolist()
        return cls(mean, spread, low, high, coverage)


@dataclass(frozen=True)
class BinomConfidenceInterval(Record):
    """A share, with its Clopper-Pearson interval unless it involves uniqueness."""

    mle: float
    low: float | None
    high: float | None


def _describe(graphs: Any, name: str) -> dict[Descriptor, Rows]:
    kept = with_nodes(graphs)
    check_sizes({name: len(kept)}, "biased")
    return describe_together(kept, _SIGMAS)


def _problems(reference: dict[Descriptor, Rows], generated_graphs: Any) -> dict[str, Problem]:
    generated = _describe(generated_graphs, "generated_graphs")
    return {
        descriptor.name: Problem(reference[descriptor], generated[descriptor], GaussianTV(sigma))
        for descriptor, sigma in _SIGMAS.items()
    }


class GaussianTVMMD2Benchmark:
    """The biased MMD² of orbits, clustering, degrees and spectra, with GRAN's kernels."""

    def __init__(self, reference_graphs: Any) -> None:
        self._reference = _describe(reference_graphs, "reference_graphs")
        self._estimate = Estimating("biased")

    def compute(self, generated_graphs: Any) -> dict[str, float]:
        """MMD² by descriptor."""
        problems = _problems(self._reference, generated_graphs)
        estimates = self._estimate(list(problems.values()))
        return {name: estimate.mmd2 for name, estimate in zip(problems, estimates)}


class GaussianTVMMD2BenchmarkInterval:
    """The same over ``num_samples`` pairs of subsamples, which are those that PolyGraph draws."""

    def __init__(
        self,
        reference_graphs: Any,
        subsample_size: int,
        num_samples: int = 500,
        coverage: float | None = 0.95,
    ) -> None:
        self._reference = _describe(reference_graphs, "reference_graphs")
        self._size = check_int("subsample_size", subsample_size, 1, len(self._reference[Degree()]))
        self._count = check_int("num_samples", num_samples, 1)
        self._coverage = None if coverage is None else share("coverage", coverage)

    def compute(self, generated_graphs: Any) -> dict[str, MetricInterval]:
        """The interval of MMD² by descriptor."""
        problems = _problems(self._reference, generated_graphs)
        totals = len(problems["degree"].x), len(problems["degree"].y)
        size = check_int("subsample_size", self._size, 1, min(totals))
        members = _draw(totals, size, check_resamples(self._count, sum(totals)))
        return {
            name: MetricInterval.from_samples(
                subsampled(problem, "biased", self._count, 0, size, members), self._coverage
            )
            for name, problem in problems.items()
        }


@lru_cache(maxsize=1)
def _draw(totals: tuple[int, int], size: int, count: int) -> tuple[Ints, Ints]:
    """PolyGraph's subsamples depend on the sizes alone, and drawing them outlasts using them."""
    random = np.random.default_rng(42)
    members = np.empty((2, count, size), np.int64)
    for sample in range(count):
        for side, total in enumerate(totals):
            members[side, sample] = random.choice(total, size, replace=False)
    return members[0].ravel(), members[1].ravel()


class VUN:
    """The shares of generated graphs that are valid, unique, novel, and each combination.

    ``iso_timeout`` and ``n_jobs`` have no effect: isomorphism is always decided exactly.

    >>> import networkx as nx
    >>> VUN([nx.path_graph(3)]).compute([nx.path_graph(3), nx.path_graph(4)])
    {'unique': 1.0, 'novel': 0.5, 'unique_novel': 0.5}
    """

    def __init__(
        self,
        train_graphs: Any,
        validity_fn: Any = None,
        confidence_level: float | None = None,
        iso_timeout: int = 10,
        n_jobs: int = 1,
    ) -> None:
        self._train, self._validity = certify(train_graphs, labels=False), validity_fn
        level = confidence_level
        self._confidence = None if level is None else share("confidence_level", level)

    def compute(self, generated_graphs: Any) -> dict[str, Any]:
        """Each share, as a ``BinomConfidenceInterval`` if there is a confidence level."""
        judged = Judged(generated_graphs, self._train)
        unique, novel = judged.unique, judged.novel
        flags = {"unique": unique, "novel": novel, "unique_novel": unique & novel}
        if self._validity is not None:
            valid = judged.valid(self._validity)
            flags.update(valid=valid, valid_unique_novel=valid & unique & novel)
            flags.update(valid_novel=valid & novel, valid_unique=valid & unique)
        return {
            name: self._share(name, int(np.count_nonzero(flag)), len(flag))
            for name, flag in flags.items()
        }

    def _share(self, name: str, passed: int, count: int) -> Any:
        if self._confidence is None:
            return passed / count
        # Whether graphs are unique is no run of independent trials.
        if "unique" in name:
            return BinomConfidenceInterval(passed / count, None, None)
        ends = binomial_interval(passed, count, confidence=self._confidence)
        return BinomConfidenceInterval(passed / count, *ends)
