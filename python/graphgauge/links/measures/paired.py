"""Paired tests between models, for any figure that is close to a sum over the scored pairs.

A model takes part through its `Influence` on each figure, and the pairs through their two ends.
Nothing here knows of scores, so ranks against all candidates fit as well.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphgauge._base.guards import guarded
from graphgauge._base.types import Floats, Ints
from graphgauge.io.ids import number_ids
from graphgauge.links.measures.figures import title_of
from graphgauge.report.result import Result

LEVEL = 0.05
#: With fewer scores on a side, DeLong's normal p-value is too small.
_ENOUGH_FOR_NORMAL = 30


class Influence(NamedTuple):
    """A figure, and what each pair adds to its error. Each side sums to 0."""

    value: float
    positives: Floats
    #: Empty if the negatives are no sample, or act only through their own positive.
    negatives: Floats
    #: The variance that belongs to no pair, and is independent between models.
    roughness: float = 0.0


class Model(Protocol):
    """One model's results in one run."""

    def influence(self, metric: str) -> Influence: ...


class Ends(NamedTuple):
    """The nodes of a run's pairs, as (k, 2) arrays. A number means the same node in every run."""

    positives: Ints
    negatives: Ints


@dataclass(frozen=True)
class Pair(Result):
    """The test of one model against another on one metric. It is two-sided.

    >>> from graphgauge import links
    >>> scores = {"a": ([4, 3, 1.5], [2, 1, 0]), "b": ([4, 1, 0.5], [2, 3, 0])}
    >>> links.compare(scores).pairs[0].verdict
    "a and b can't be told apart on AUC in this run (p = 0.35)"
    """

    first: str
    second: str
    metric: str
    #: The first model's figure less the second's; over several runs, the mean of that.
    difference: float
    stderr: float
    pvalue: float
    #: The p-value after Holm's correction for all pairs of the models.
    holm_pvalue: float
    #: The number of runs. One run tests two trained models, and cannot speak for other seeds.
    runs: int = 1

    @property
    def winner(self) -> str | None:
        """The better model, if `holm_pvalue` is below 5%."""
        if self.holm_pvalue >= LEVEL:
            return None
        return self.first if self.difference > 0 else self.second

    @property
    def verdict(self) -> str:
        """The outcome in words."""
        detail = f"on {self._scope} ({stated(self.holm_pvalue)})"
        if self.winner is None:
            return f"{self.first} and {self.second} can't be told apart {detail}"
        loser = self.second if self.difference > 0 else self.first
        return f"{self.winner} is better than {loser} {detail}"

    @property
    def _scope(self) -> str:
        runs = "in this run" if self.runs == 1 else f"over {self.runs} runs"
        return f"{title_of(self.metric)} {runs}"

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "winner": self.winner, "verdict": self.verdict}


def stated(pvalue: float) -> str:
    return "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.2g}"


def holm(pvalues: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the same order."""
    order = np.argsort(pvalues)
    scaled = np.take(pvalues, order) * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return list(adjusted[np.argsort(order)].tolist())


class _Sums(NamedTuple):
    """Influence summed by distinct pair, in pieces, and by node if the nodes are known."""

    pairs: Sequence[Floats]
    nodes: Floats | None = None

    def __sub__(self, other: _Sums) -> _Sums:
        pairs = [ours - theirs for ours, theirs in zip(self.pairs, other.pairs)]
        if self.nodes is None or other.nodes is None:
            return _Sums(pairs)
        return _Sums(pairs, self.nodes - other.nodes)

    def independent_variance(self) -> float:
        return sum(map(_sum_of_squares, self.pairs))

    def variance(self) -> float:
        """The sum of the products of all pairs that share a node, each with itself included."""
        if self.nodes is None:
            return self.independent_variance()
        # A pair meets itself at both of its nodes.
        return _sum_of_squares(self.nodes) - self.independent_variance()

    def larger_variance(self) -> float:
        """`variance` is noisy, and is not believed below that of independent pairs."""
        return max(self.variance(), self.independent_variance())

    def degrees_of_freedom(self, variance: float) -> float:
        """Satterthwaite's: few, if a few hubs or top negatives make up most of ``variance``."""
        terms = self.pairs if self.nodes is None else [self.nodes]
        fourth_powers = sum(_sum_of_squares(np.square(term)) for term in terms)
        return max(1.0, 2 * variance**2 / fourth_powers) if fourth_powers else math.inf


def _sum_of_squares(values: Floats) -> float:
    # Unlike a BLAS dot product, this adds in the same order at any thread count.
    return float(np.einsum("i,i", values, values))


class PairSums:
    """Sums the influence of one run, or of several together, by pair and by node."""

    def __init__(self, runs: Sequence[Ends]) -> None:
        listed = [ends.positives for ends in runs] + [ends.negatives for ends in runs]
        nodes, ids = number_ids(np.concatenate(listed))
        self.first, self.second = np.minimum(*nodes.T), np.maximum(*nodes.T)
        self.pair = number_ids(self.first * len(ids) + self.second)[0]
        self.count = len(ids)

    def sums(self, runs: Sequence[Influence]) -> _Sums:
        values = np.concatenate([run.positives for run in runs] + [run.negatives for run in runs])
        used = slice(len(values))
        nodes = np.bincount(self.first[used], values, self.count)
        nodes += np.bincount(self.second[used], values, self.count)
        return _Sums([np.bincount(self.pair[used], values).astype(float)], nodes.astype(float))

    def variance(self, run: Influence) -> float:
        """That of one model's figure."""
        return self.sums([run]).larger_variance() + run.roughness


def _sums_by_position(runs: Sequence[Influence]) -> _Sums:
    """Without nodes, only its position can show that a pair is in several runs."""
    pieces: dict[tuple[int, int, int], Floats] = {}
    for run in runs:
        for side, values in enumerate((run.positives, run.negatives)):
            key = side, len(run.positives), len(run.negatives)
            pieces[key] = pieces[key] + values if key in pieces else values
    return _Sums(list(pieces.values()))


class _Summed(NamedTuple):
    """One model's influence on one figure, ready to be set against any other model's."""

    values: Floats
    roughness: float
    each: list[_Sums]
    together: _Sums
    #: The fewest pairs on a side that varies.
    size: int
    #: Whether the negatives have terms of their own.
    two_samples: bool


@dataclass(eq=False)
class PairedTests:
    """Every paired test between some models, worked out when a metric is first asked for."""

    #: Each model's runs, in the same order.
    models: Mapping[str, Sequence[Model]]
    ends: Sequence[Ends] | None = None
    #: Held-out edges for each training edge, which says how much the runs' training sets overlap.
    overlap: float = 0.0
    _found: dict[str, list[Pair]] = field(default_factory=dict)

    def pairs(self, metric: str) -> list[Pair]:
        """A test for every two models, in the order of the models."""
        if len(self.models) < 2:
            return []
        if metric not in self._found:
            summed = {name: self._summed(runs, metric) for name, runs in self.models.items()}
            names = list(combinations(summed, 2))
            tests = [self._test(summed[a], summed[b], metric) for a, b in names]
            adjusted = holm([pvalue for *_, pvalue in tests])
            self._found[metric] = [
                Pair(*two, metric, *test, pvalue, len(self.models[two[0]]))
                for two, test, pvalue in zip(names, tests, adjusted)
            ]
        return list(self._found[metric])

    def best(self, metric: str) -> str | None:
        """The model that beats every other, if there is one."""
        winners = [pair.winner for pair in self.pairs(metric)]
        for name in self.models:
            if winners and winners.count(name) == len(self.models) - 1:
                return name
        return None

    @cached_property
    def _nodes(self) -> tuple[list[PairSums], PairSums] | None:
        if self.ends is None:
            return None
        each = [PairSums([ends]) for ends in self.ends]
        return each, each[0] if len(each) == 1 else PairSums(self.ends)

    @guarded
    def _summed(self, runs: Sequence[Model], metric: str) -> _Summed:
        found = [run.influence(metric) for run in runs]
        if self._nodes is None:
            each = [_sums_by_position([run]) for run in found]
            together = _sums_by_position(found)
        else:
            each = [nodes.sums([run]) for nodes, run in zip(self._nodes[0], found)]
            together = each[0] if len(found) == 1 else self._nodes[1].sums(found)
        sizes = [len(side) for run in found for side in (run.positives, run.negatives)]
        values = np.array([run.value for run in found])
        roughness = sum(run.roughness for run in found) / len(found)
        return _Summed(values, roughness, each, together, min(filter(None, sizes)), all(sizes))

    def _test(self, first: _Summed, second: _Summed, metric: str) -> tuple[float, float, float]:
        """The difference, its standard error, and the p-value."""
        differences = first.values - second.values
        difference = float(differences.mean())
        if first.size < 2:
            return difference, math.inf, 1.0
        together, roughness = first.together - second.together, first.roughness + second.roughness
        freedom = None
        if len(differences) > 1:
            each = [ours - theirs for ours, theirs in zip(first.each, second.each)]
            variance, freedom = _over_runs(differences, each, together, roughness, self.overlap)
        else:
            variance = together.larger_variance() + roughness
        stderr = math.sqrt(variance)
        if abs(difference) < _ROUNDING:
            return difference, stderr, 1.0
        # Even if every pair favours the same model, a sign test can say no more than this.
        least = 2.0 ** (1 - first.size * len(differences))
        if stderr < _ROUNDING:
            return difference, stderr, least
        is_delongs = self.ends is None and metric == "roc_auc" and len(differences) == 1
        if is_delongs and first.two_samples and first.size >= _ENOUGH_FOR_NORMAL:
            # DeLong's test, as it is published.
            return difference, stderr, math.erfc(abs(difference) / stderr / math.sqrt(2))
        from scipy.special import stdtr

        if freedom is None:
            freedom = min(together.degrees_of_freedom(variance), first.size - 1)
        return difference, stderr, max(float(2 * stdtr(freedom, -abs(difference) / stderr)), least)


#: Figures lie in [0, 1], where anything smaller comes from the order of a sum.
_ROUNDING = 1e-13


def _over_runs(
    differences: Floats, each: Sequence[_Sums], together: _Sums, roughness: float, overlap: float
) -> tuple[float, float]:
    """The variance of the mean of ``differences``, and its degrees of freedom.

    The spread between runs misses whatever they share, so their covariance is added. That is
    measured through the pairs and nodes that they have in common, and is at least what Nadeau and
    Bengio allow for overlapping training sets.
    """
    runs, spread = len(differences), float(differences.var(ddof=1))
    shared = 0.0
    for variance_of in (_Sums.variance, _Sums.independent_variance):
        within = sum(map(variance_of, each))
        if within > 0:
            correlation = (variance_of(together) - within) / (within * (runs - 1))
            shared = max(shared, correlation * (within / runs + roughness))
    if shared <= overlap * spread:
        return spread * (1 / runs + overlap), runs - 1
    variance = spread / runs + shared
    pooled = together.larger_variance()
    shared_freedom = together.degrees_of_freedom(pooled)
    doubt = (spread / runs) ** 2 / (runs - 1) + shared**2 / shared_freedom
    return variance, variance**2 / doubt if doubt else math.inf
