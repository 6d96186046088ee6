"""PolyGraph's MMD benchmarks, its discrepancy, their intervals, and its ``VUN``.

>>> import networkx as nx
>>> scores = GaussianTVMMD2Benchmark([nx.path_graph(3)]).compute([nx.complete_graph(3)])
>>> list(scores), round(scores["degree"], 7)
(['orbit', 'clustering', 'degree', 'spectral'], 0.3985252)
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_int, choice, share
from graphgauge._base.guards import checked
from graphgauge._base.records import Record
from graphgauge._base.types import Floats, Ints
from graphgauge.compat._statistics import with_nodes
from graphgauge.compat._validity import Judged
from graphgauge.descriptors import Clustering, Degree, Descriptor, Orbit, RandomGIN, Spectral
from graphgauge.descriptors.catalog import describe_together
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.intervals import subsampled
from graphgauge.mmd.largest import largest_mmd2, standardized
from graphgauge.mmd.permutations import check_resamples
from graphgauge.mmd.problem import Problem, check_sizes
from graphgauge.protocols import PROTOCOLS, Protocol
from graphgauge.rows import Rows
from graphgauge.scores.classifier import MIN_GRAPHS, classifier_score
from graphgauge.validity import binomial_interval, certify

__all__ = [
    "VUN",
    "BinomConfidenceInterval",
    "GaussianTVMMD2Benchmark",
    "GaussianTVMMD2BenchmarkInterval",
    "MetricCollection",
    "MetricInterval",
    "RBFMMD2Benchmark",
    "RBFMMD2BenchmarkInterval",
    "StandardPGD",
    "StandardPGDInterval",
]

_ORDER = ("orbit", "clustering", "degree", "spectral")
_GAUSSIAN_TV = PROTOCOLS["gran"].only(_ORDER)
_RBF = PROTOCOLS["rbf"].only([*_ORDER, "gin"])
_PGD: dict[str, Descriptor] = {
    "orbit4": Orbit(),
    "orbit5": Orbit(5),
    "clustering": Clustering(),
    "degree": Degree(),
    "spectral": Spectral(),
    "gin": RandomGIN(),
}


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
    """A fraction, with its Clopper-Pearson interval unless it involves uniqueness."""

    mle: float
    low: float | None
    high: float | None


def _describe(graphs: Any, name: str, descriptors: Iterable[Descriptor]) -> dict[Descriptor, Rows]:
    kept = with_nodes(graphs).drop_labels()
    check_sizes({name: len(kept)}, "biased")
    return describe_together(kept, descriptors)


class _Described:
    """A reference that is described once, under a protocol."""

    _protocol: Protocol

    def __init__(self, reference_graphs: Any) -> None:
        descriptors = self._protocol.descriptors
        self._reference = _describe(reference_graphs, "reference_graphs", descriptors)
        self._estimate = Estimating("biased")

    def _problems(self, generated_graphs: Any) -> dict[str, Problem]:
        generated = _describe(generated_graphs, "generated_graphs", self._reference)
        return {
            name: Problem(self._reference[descriptor], generated[descriptor], kernel)
            for name, (descriptor, kernel) in self._protocol.measures.items()
        }


class _Benchmark(_Described):
    def compute(self, generated_graphs: Any) -> dict[str, float]:
        """MMD² by descriptor."""
        problems = self._problems(generated_graphs)
        estimates = self._estimate(list(problems.values()))
        return {name: estimate.mmd2 for name, estimate in zip(problems, estimates)}


class _Subsampled(_Described):
    def __init__(
        self,
        reference_graphs: Any,
        subsample_size: int,
        num_samples: int = 500,
        coverage: float | None = 0.95,
    ) -> None:
        super().__init__(reference_graphs)
        self._size = check_int("subsample_size", subsample_size, 1, len(self._reference[Degree()]))
        self._count = check_int("num_samples", num_samples, 1)
        self._coverage = None if coverage is None else share("coverage", coverage)

    def compute(self, generated_graphs: Any) -> dict[str, MetricInterval]:
        """The interval of MMD² by descriptor."""
        problems = self._problems(generated_graphs)
        totals = len(problems["degree"].x), len(problems["degree"].y)
        size = check_int("subsample_size", self._size, 1, min(totals))
        members = _draw(totals, size, check_resamples(self._count, sum(totals)))
        return {
            name: MetricInterval.from_samples(self._values(problem, members), self._coverage)
            for name, problem in problems.items()
        }

    def _values(self, problem: Problem, members: tuple[Ints, Ints]) -> Floats:
        return subsampled(problem, "biased", self._count, 0, self._size, members)


@lru_cache(maxsize=1)
@checked
def _draw(totals: tuple[int, int], size: int, count: int) -> tuple[Ints, Ints]:
    """PolyGraph's subsamples depend on the sizes alone, and drawing them outlasts using them."""
    random = np.random.default_rng(42)
    members = np.empty((2, count, size), np.int64)
    for sample in range(count):
        for side, total in enumerate(totals):
            members[side, sample] = random.choice(total, size, replace=False)
    return members[0].ravel(), members[1].ravel()


class GaussianTVMMD2Benchmark(_Benchmark):
    """The ``gran`` protocol: the biased MMD² of orbits, clustering, degrees and spectra."""

    _protocol = _GAUSSIAN_TV


class GaussianTVMMD2BenchmarkInterval(_Subsampled):
    """The same over ``num_samples`` pairs of subsamples, which are those that PolyGraph draws."""

    _protocol = _GAUSSIAN_TV


class RBFMMD2Benchmark(_Benchmark):
    """The ``rbf`` protocol: the largest MMD² over ten widths, for those four and a random GIN.

    >>> import networkx as nx
    >>> RBFMMD2Benchmark([nx.path_graph(3)]).compute([nx.complete_graph(3)])["degree"]
    2.0
    """

    _protocol = _RBF


class RBFMMD2BenchmarkInterval(_Subsampled):
    """The same over ``num_samples`` pairs of subsamples, which are those that PolyGraph draws."""

    _protocol = _RBF

    def _values(self, problem: Problem, members: tuple[Ints, Ints]) -> Floats:
        # Each pair has its own widths, but the whole reference sets the scale of the columns.
        whole = standardized(problem)
        draws = zip(*(side.reshape(-1, self._size) for side in members))
        pairs = (Problem(whole.x[i], whole.y[j], whole.kernel) for i, j in draws)
        return np.array([largest_mmd2(pair, "biased") for pair in pairs])


def _pgd_rows(graphs: Any, name: str) -> dict[str, Rows]:
    rows = _describe(graphs, name, _PGD.values())
    return {key: rows[descriptor] for key, descriptor in _PGD.items()}


class StandardPGD:
    """``classifier_score`` on PolyGraph's six descriptors. The default classifier is not TabPFN.

    >>> import graphgauge as gg
    >>> StandardPGD(gg.datasets.planar(40)).compute(gg.datasets.tree(40))["pgd"] > 0.8
    True
    """

    def __init__(self, reference_graphs: Any, variant: str = "jsd", classifier: Any = None) -> None:
        choice("variant", variant, ["jsd"])
        self._reference = _pgd_rows(reference_graphs, "reference_graphs")
        self._classifier = classifier

    def compute(self, generated_graphs: Any) -> dict[str, Any]:
        """The score as ``pgd``, its ``pgd_descriptor``, and all descriptors' ``subscores``."""
        generated = _pgd_rows(generated_graphs, "generated_graphs")
        found = classifier_score(self._reference, generated, classifier=self._classifier)
        return {
            "pgd": found.score,
            "pgd_descriptor": found.descriptor,
            "subscores": found.by_descriptor,
        }


class StandardPGDInterval:
    """The same over ``num_samples`` pairs of subsamples, each of at most half of its set."""

    def __init__(
        self,
        reference_graphs: Any,
        subsample_size: int,
        num_samples: int = 10,
        classifier: Any = None,
    ) -> None:
        self._reference = _pgd_rows(reference_graphs, "reference_graphs")
        self._size = check_int("subsample_size", subsample_size, MIN_GRAPHS)
        self._count = check_int("num_samples", num_samples, 1)
        self._classifier = classifier
        self._check_size(self._reference, "reference_graphs")

    def compute(self, generated_graphs: Any) -> dict[str, Any]:
        """Intervals of ``pgd`` and ``subscores``, and how often each descriptor was chosen."""
        generated = _pgd_rows(generated_graphs, "generated_graphs")
        self._check_size(generated, "generated_graphs")
        random, found = np.random.default_rng(0), []
        for _ in range(self._count):
            x, y = self._subsample(self._reference, random), self._subsample(generated, random)
            # The spread is over single splits, as in PolyGraph.
            found.append(classifier_score(x, y, classifier=self._classifier, splits=1))
        chosen = [each.descriptor for each in found]
        subscores = {key: np.array([each.by_descriptor[key] for each in found]) for key in _PGD}
        return {
            "pgd": MetricInterval.from_samples(np.array([each.score for each in found])),
            "subscores": {key: MetricInterval.from_samples(subscores[key]) for key in _PGD},
            "pgd_descriptor": {key: chosen.count(key) / self._count for key in _PGD},
        }

    def _check_size(self, side: dict[str, Rows], name: str) -> None:
        count = len(side["degree"])
        if count < 2 * self._size:
            raise InputError(
                f"{name} needs twice subsample_size, {2 * self._size:,} graphs, and has {count:,}"
            )

    def _subsample(self, side: dict[str, Rows], random: np.random.Generator) -> dict[str, Rows]:
        members = random.choice(len(side["degree"]), self._size, replace=False)
        return {key: rows[members] for key, rows in side.items()}


class MetricCollection:
    """Several metrics that are computed on the same graphs.

    >>> import networkx as nx
    >>> MetricCollection({"vun": VUN([])}).compute([nx.path_graph(3)])["vun"]["unique"]
    1.0
    """

    def __init__(self, metrics: Mapping[str, Any]) -> None:
        self._metrics = metrics

    def compute(self, generated_graphs: Any) -> dict[str, Any]:
        """Each metric's result, under its name."""
        return {name: metric.compute(generated_graphs) for name, metric in self._metrics.items()}


class VUN:
    """The fractions of generated graphs that are valid, unique, novel, and each combination.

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
