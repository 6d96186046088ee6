"""What a perfect sampler would score, and how far a model's own scores scatter.

MMD² is a squared distance between two means in the kernel's space. A perfect sampler's mean is that
of the real graphs, plus an error from its own n samples and one from our knowing only N real
graphs. Draws from the real graphs, scaled to 1/n + 1/N, stand in for both errors.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphgauge._base.records import Record
from graphgauge._base.types import Floats, Ints, Side, Term
from graphgauge._core import mmd as core
from graphgauge.evaluation.copies import exceeds
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.evaluation.findings import Findings
from graphgauge.evaluation.training import Training
from graphgauge.kernels import Gaussian, Kernel, LargestGaussian, Linear
from graphgauge.mmd import largest
from graphgauge.mmd.differences import pvalue_bound
from graphgauge.mmd.estimates import Estimate, Estimating, unbiased
from graphgauge.mmd.problem import Problem
from graphgauge.rows import Rows, as_rows

RATIO = "ratio"
BOTH = ("reference", "train")
#: The real graphs that a floor needs, of which at least four are in the reference.
FEWEST_REAL = 10

_DRAWS = 500
_LANDMARKS = 160
#: The mean of more graphs than this is as good as normal, so it is rescaled and not drawn.
_MOST_DRAWN = 100
#: A training set is another distribution than the reference below this p-value.
_APART = 0.01
#: So many graphs of each set are enough to show that the two overlap.
_MOST_TESTED = 256
#: The standard deviations that a test at 5% needs to find a gap four times in five.
_DETECTED = 2.8


@dataclass(frozen=True)
class Floor(Record):
    """What a perfect sampler scores: on average, and nine times in ten from low to high."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class _Column:
    """One column's kernel on the landmarks, which are some of the real graphs."""

    #: U-centred, with a diagonal of 0, so that a graph that is drawn twice adds no likeness.
    centred: Floats
    #: Each landmark's squared distance from the mean.
    squares: Floats
    #: How far each landmark pulls the score up, given where this reference happens to lie.
    witness: Floats
    #: The score that infinitely many samples would get.
    limit: float
    #: The witness at each of the model's samples.
    of_samples: Floats


class Noise:
    """The sampling noise of a report's scores, for any number of samples."""

    def __init__(
        self,
        report: Findings,
        reference: Descriptions,
        generated: Descriptions,
        training: Training | None,
    ) -> None:
        self._estimator, self._seed = report.protocol.estimator, report.seed
        self._samples = len(generated)
        self._divisors = training.divisors(report.protocol) if training else {}
        #: Which sets stand for the real graphs.
        self.sources = _sources(report, reference, training)
        self._real = sum(report.sizes[name] for name in self.sources)
        self._columns: dict[str, _Column] = {}
        #: For each column under ``LargestGaussian``, the widths that a perfect sampler would try.
        self._widths: dict[str, list[_Column]] = {}
        if len(reference) < 4 or self._real < FEWEST_REAL:
            return
        generator = np.random.default_rng(self._seed)
        chosen = np.sort(generator.choice(self._real, min(self._real, _LANDMARKS), replace=False))
        for name, (descriptor, kernel) in report.protocol.measures.items():
            x = reference[descriptor]
            model, train, baseline = Problem(x, generated[descriptor], kernel), None, None
            if training is not None and "train" in self.sources:
                train = Problem(x, training.described[descriptor], kernel)
                baseline = training.baselines[name]
            if isinstance(kernel, LargestGaussian):
                self._columns[name], *self._widths[name] = self._of_widths(model, train, chosen)
            else:
                own = _Split(model, report.scores[name]._estimate)
                of_train = None if train is None else _Split(train, baseline)
                self._columns[name] = self._column(own, of_train, chosen)

    def _of_widths(self, model: Problem, train: Problem | None, chosen: Ints) -> list[_Column]:
        """The column at the width that the model chose, and then at those of a perfect sampler."""
        model = largest.standardized(model)
        train = None if train is None else largest.standardized(train)
        scores = largest.by_width(model, self._estimator)
        tried = largest.gaussians(model.x, model.x if train is None else train.y)

        def column(kernel: Kernel) -> _Column:
            of_train = None if train is None else _Split(replace(train, kernel=kernel), None)
            return self._column(_Split(replace(model, kernel=kernel), None), of_train, chosen)

        return [column(kernel) for kernel in (max(scores, key=scores.__getitem__), *tried)]

    def _column(self, model: _Split, train: _Split | None, chosen: Ints) -> _Column:
        x, kernel = model.problem.x, model.problem.kernel
        if train is None:
            rows, witness, limit, spread = x[chosen], np.zeros(len(chosen)), 0.0, model.spread(0)
        else:
            # Only the training set's share of the real graphs can lie apart from the reference.
            y = train.problem.y
            share = len(y) / self._real
            first = len(x) if self.sources == ("train",) else 0
            places = chosen + first
            rows = Rows.concat([x[places[places < len(x)]], y[places[places >= len(x)] - len(x)]])
            witness = share * np.concatenate([train.witness(0), train.witness(1)])[places]
            limit = share**2 * unbiased(train.estimate)
            spread = share * train.spread(1) + (1 - share) * train.spread(0)
        if self._estimator == "biased":
            limit += model.spread(0) / len(x)
        width = max(rows.width, (train or model).problem.width)
        centred, squares = _centred(kernel.block(rows, rows, width))
        return _Column(centred, squares - squares.mean() + spread, witness, limit, model.witness(1))

    def floors(self, samples: int) -> dict[str, Floor]:
        """The floor of each column, and of the ratio."""
        if not self._columns:
            return {}
        generator = np.random.default_rng([self._seed, 1])
        errors = self._errors(samples, generator)
        draws, means = {}, {}
        of_columns = self._draws(list(self._columns.values()), errors, samples)
        for name, column in self._columns.items():
            draws[name], means[name] = next(of_columns)
            if name in self._widths:
                tried = [each for each, _ in self._draws(self._widths[name], errors, samples)]
                draws[name] = np.max(tried, axis=0)
                means[name] = float(draws[name].mean())
            if self._estimator == "linear":
                deviation = math.sqrt(4 * np.mean(column.centred**2) / (samples // 2))
                draws[name] += generator.normal(0, deviation, _DRAWS)
        if self._divisors:
            draws[RATIO], means[RATIO] = self._as_ratio(draws), float(self._as_ratio(means))
        ends = np.quantile(list(draws.values()), [0.05, 0.95], axis=1).T.tolist()
        return {name: Floor(float(means[name]), *own) for name, own in zip(draws, ends)}

    def _draws(
        self, columns: Sequence[_Column], errors: Floats, samples: int
    ) -> Iterator[tuple[Floats, float]]:
        """For each column, a perfect sampler's figure for each of the ``errors``, and its mean."""
        factors = np.vstack([row for c in columns for row in (c.centred, c.witness, c.squares)])
        # After a product by NumPy, its threads would spin, and halve the speed of the core's.
        products = Linear().matrix(as_rows(errors), as_rows(factors), errors.shape[1])
        for column, own_products in zip(columns, np.hsplit(products, len(columns))):
            pairs = np.einsum("ij,ij->i", own_products[:, :-2], errors)
            with_witness, with_squares = own_products[:, -2:].T
            values = column.limit + 2 * with_witness
            if self._estimator == "biased":
                own = column.squares.mean() / samples
                draws = np.maximum(values + pairs + own + with_squares / samples, 0)
                yield draws, max(column.limit + own, 0)
            else:
                yield values + pairs * samples / (samples - 1), column.limit

    def _errors(self, samples: int, generator: np.random.Generator) -> Floats:
        """For each draw, the weights of the landmarks in a perfect sampler's error."""
        count = min(self._real, _LANDMARKS)
        variance = 1 / samples + 1 / self._real
        drawn = min(max(round(1 / variance), 1), _MOST_DRAWN)
        cells = generator.integers(count, size=(_DRAWS, drawn)) + count * np.arange(_DRAWS)[:, None]
        shares = np.bincount(cells.ravel(), minlength=_DRAWS * count).reshape(_DRAWS, count) / drawn
        errors: Floats = (shares - 1 / count) * math.sqrt(drawn * variance)
        return errors

    def samples_needed(self, metric: str, gap: float) -> int:
        """The samples with which two models like this one show a ``gap`` in a score."""
        matrices = {name: column.centred for name, column in self._columns.items()}
        witnesses = {name: column.of_samples for name, column in self._columns.items()}
        if metric in self._columns:
            centred, witness = matrices[metric], witnesses[metric]
        else:
            centred, witness = self._as_ratio(matrices), self._as_ratio(witnesses)
        # With n samples the score's variance is first / n + second / n².
        residual = float(np.mean(centred**2))
        first, second = 4 * max(float(witness.var()) - residual / self._samples, 0), 2 * residual
        if self._estimator == "linear":
            first += 8 * residual
        allowed = (gap / _DETECTED) ** 2 / 2
        needed = (first + math.sqrt(first**2 + 4 * allowed * second)) / (2 * allowed)
        return max(math.ceil(needed), 2)

    def _as_ratio(self, columns: Mapping[str, Floats | float]) -> Floats:
        ratio: Floats = np.array([columns[k] / base for k, base in self._divisors.items()]).mean(0)
        return ratio


def _sources(
    report: Findings, reference: Descriptions, training: Training | None
) -> tuple[str, ...]:
    """The training set counts if its graphs are others, and alone if it is unlike the reference."""
    if training is None or len(training.described) < 4:
        return ("reference",)
    if not set(report.scores) <= set(training.baselines):
        return ("reference",)
    descriptors = report.protocol.descriptors
    if all(_same(reference[each], training.described[each]) for each in descriptors):
        return ("reference",)
    finest = max(descriptors, key=lambda each: len(reference[each].groups[1]))
    if _overlap(reference[finest], training.described[finest]):
        return ("reference",)
    baselines = dict(training.baselines)
    for name, (descriptor, kernel) in report.protocol.measures.items():
        if isinstance(kernel, LargestGaussian):
            problem = Problem(reference[descriptor], training.described[descriptor], kernel)
            baselines[name] = _at_one_width(largest.standardized(problem))
    if min(map(pvalue_bound, baselines.values())) * len(baselines) < _APART:
        return ("train",)
    return BOTH


def _at_one_width(problem: Problem) -> Estimate:
    """An estimate that can be tested, as the largest of several cannot."""
    kernel = Gaussian(largest.distance_across(problem.x, problem.y))
    return Estimating("biased")([replace(problem, kernel=kernel)])[0]


def _same(x: Rows, y: Rows) -> bool:
    """Whether two sets have the same rows, in any order."""
    if not np.array_equal(x.groups[1], y.groups[1]):
        return False
    return all(map(np.array_equal, x.merged[0], y.merged[0]))


def _overlap(reference: Rows, train: Rows) -> bool:
    """Whether more reference rows are training rows than the training set's repeats explain."""
    groups = core.group_numbers(Rows.concat([reference, train]).arrays)
    own, known = np.split(groups, [len(reference)])
    counts = np.bincount(known, minlength=groups.max() + 1)
    own, known = (each[:: math.ceil(len(each) / _MOST_TESTED)] for each in (own, known))
    return exceeds(counts[own] > 0, counts[known] > 1, times=1, chance=_APART)


def with_terms(
    problem: Problem, estimate: Estimate | None
) -> tuple[Estimate, tuple[Side, Side, Term]]:
    """An estimate and its three terms. ``estimate`` serves if it has kept them."""
    if estimate is None or estimate._terms is None:
        (estimate,) = Estimating("biased")([problem])
    assert estimate._terms is not None
    return estimate, estimate._terms


class _Split:
    """An estimate, taken apart by graph. Side 0 is the reference."""

    def __init__(self, problem: Problem, estimate: Estimate | None) -> None:
        self.problem = problem
        self.estimate, ((xx, _), (yy, _), self._across) = with_terms(problem, estimate)
        self._within: tuple[Term, Term] = xx, yy

    def spread(self, side: int) -> float:
        """The mean squared distance of a set's graphs from their mean."""
        return self._within[side].diagonal - self._within[side].mean

    def witness(self, side: int) -> Floats:
        """Each graph's mean kernel value with the other set, less that with the reference."""
        rows, within = (self.problem.x, self.problem.y)[side], self._within[side]
        own = within.row_means
        if len(rows) > 2:
            # U-centring's factor, without which the origin of the kernel's space would matter.
            own = own + (own - within.mean) / (len(rows) - 2)
        values = own - self._across.column_means if side else self._across.row_means - own
        return values[core.group_numbers(rows.arrays)]


def _centred(matrix: Floats) -> tuple[Floats, Floats]:
    """A kernel matrix after U-centring (Székely and Rizzo, 2014), and its diagonal apart."""
    size = len(matrix)
    sums = matrix.sum(axis=1) - matrix.diagonal()
    shifts = (sums - sums.sum() / (2 * (size - 1))) / (size - 2)
    centred = matrix - shifts - shifts[:, None]
    diagonal = centred.diagonal().copy()
    np.fill_diagonal(centred, 0)
    return centred, diagonal
