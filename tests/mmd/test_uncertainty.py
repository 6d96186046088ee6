"""Standard errors, tests and intervals, against brute force and by seeded simulation."""

from itertools import combinations

import graphgauge as gg
import numpy as np
import oracles
import pytest
from graphgauge.kernels import Energy, Gaussian, Linear
from numpy.testing import assert_allclose, assert_array_equal

each_kernel = pytest.mark.parametrize("kernel", oracles.KERNELS, ids=lambda kernel: kernel.name)
each_estimator = pytest.mark.parametrize("estimator", ["unbiased", "biased"])


def assert_drawn_evenly_from(values, possible):
    gaps = np.abs(np.subtract.outer(values, possible))
    assert gaps.min(axis=1).max() < 1e-12
    assert abs(np.mean(values) - np.mean(possible)) < 4 * np.std(possible) / len(values) ** 0.5
    assert gaps.min(axis=0).max() < 1e-12


@each_kernel
@each_estimator
def test_permutations_are_the_divisions_of_the_pooled_rows(kernel, estimator):
    rows = oracles.random_rows(0, 7, 5)
    possible = [
        oracles.mmd2(rows[list(first)], np.delete(rows, first, axis=0), kernel, estimator)
        for first in combinations(range(7), 3)
    ]
    test = gg.mmd_test(rows[:3], rows[3:], kernel, estimator=estimator)
    assert test.statistic == pytest.approx(possible[0], abs=1e-13)
    assert_drawn_evenly_from(test.null_distribution, possible)
    assert test.pvalue == (1 + np.sum(test.null_distribution >= possible[0] - 1e-12)) / 1000


@each_kernel
@each_estimator
def test_subsamples_are_the_pairs_of_subsets(kernel, estimator):
    x, y = oracles.random_rows(0, 4, 5), oracles.random_rows(1, 5, 5)
    possible = [
        oracles.mmd2(x[list(a)], y[list(b)], kernel, estimator)
        for a in combinations(range(4), 2)
        for b in combinations(range(5), 2)
    ]
    interval = gg.mmd_interval(x, y, kernel, estimator=estimator, resamples=1500)
    assert_drawn_evenly_from(interval.subsamples, possible)


@each_estimator
def test_resampling_over_many_blocks_equals_a_custom_kernel(estimator, at_each_thread_count):
    x, y = oracles.random_rows(0, 330, 60, 0.2), oracles.random_rows(1, 290, 60, 0.2)
    kernel = oracles.KERNELS[4]

    def resampled(kernel):
        test = gg.mmd_test(x, y, kernel, 150, estimator=estimator)
        halves, small = (
            gg.mmd_interval(x, y, kernel, estimator=estimator, resamples=150, size=size).subsamples
            for size in (None, 10)
        )
        return np.concatenate([[test.statistic], test.null_distribution, halves, small])

    first, *others = at_each_thread_count(lambda: resampled(kernel))
    assert_array_equal(others, [first, first])
    assert first[0] == pytest.approx(oracles.mmd2(x, y, kernel, estimator), abs=1e-13)
    assert_allclose(first, resampled(lambda a, b: oracles.kernel_matrix(kernel, a, b)), atol=1e-13)


def test_seeded_permutations_do_not_change():
    rows = [[1.0], [2.0], [4.0], [8.0], [16.0]]
    null = gg.mmd_test(
        rows[:2], rows[2:], Energy(), 4, seed=7, estimator="biased"
    ).null_distribution
    assert null.round(3).tolist() == [2.611, 2.333, 6.222, 2.333]


def test_equal_rows_give_a_pvalue_of_one():
    assert gg.mmd_test([[0.1]] * 9, [[0.1]] * 7, Gaussian(0.3)).pvalue == 1
    assert gg.aggregated_test(*[gg.datasets.tree(9)] * 2, descriptors="clustering").pvalue == 1


@pytest.fixture(scope="module")
def null_reports():
    return [
        gg.evaluate(graphs[:20], graphs[20:], resamples=99, seed=seed)
        for seed in range(400)
        for graphs in [gg.datasets.erdos_renyi(40, nodes=20, p=0.3, seed=seed)]
    ]


def test_a_true_null(null_reports):
    scores = [list(report.scores.values()) for report in null_reports]
    values, errors, pvalues, intervals = (
        np.array([[getattr(score, field) for score in each] for each in scores])
        for field in ("mmd2", "stderr", "pvalue", "interval")
    )
    assert (np.abs(values.mean(axis=0)) < 3 * values.std(axis=0) / 20).all()
    assert pvalues.min() > 0
    assert 0.03 <= np.mean(pvalues <= 0.05) <= 0.07
    assert 0.025 <= np.mean([report.pvalue <= 0.05 for report in null_reports]) <= 0.075
    assert 0.9 <= np.mean((intervals[..., 0] <= 0) & (intervals[..., 1] >= 0)) <= 0.99
    assert_allclose(np.median(errors, axis=0), values.std(axis=0), rtol=0.2)
    assert_allclose(errors.mean(axis=0), values.std(axis=0), rtol=0.25)
    # The spread of 400 values this skewed is itself uncertain by about 8%.
    assert (np.sqrt(np.mean(errors**2, axis=0)) < 1.3 * values.std(axis=0)).all()


def test_the_aggregated_test_keeps_its_level_and_has_power():
    def rejects(p, seed):
        x = gg.datasets.erdos_renyi(20, nodes=20, p=0.3, seed=2 * seed)
        y = gg.datasets.erdos_renyi(20, nodes=20, p=p, seed=2 * seed + 1)
        return gg.aggregated_test(x, y, resamples=99, seed=seed).pvalue <= 0.05

    assert 0.025 <= np.mean([rejects(0.3, seed) for seed in range(400)]) <= 0.075
    assert np.mean([rejects(0.36, seed) for seed in range(30)]) > 0.8


@pytest.mark.parametrize("estimator", ["unbiased", "biased", "paired", "linear"])
@pytest.mark.parametrize("kernel", [Gaussian(2), Linear()], ids=str)
def test_the_standard_error_is_the_spread_over_samples(estimator, kernel):
    samples = np.random.default_rng(0).normal(size=(500, 2, 40, 3))
    estimates = [gg.mmd_estimate(x, y + 0.5, kernel, estimator) for x, y in samples]
    typical = np.sqrt(np.mean([each.stderr**2 for each in estimates]))
    assert typical == pytest.approx(np.std([each.mmd2 for each in estimates]), rel=0.1)


@pytest.mark.parametrize("shift", [0, 0.1, 0.3, 0.5, 2])
@pytest.mark.parametrize("width", [1, 2, 10])
def test_intervals_cover_a_known_distance(shift, width):
    samples, truth = np.random.default_rng(1).normal(size=(400, 2, 40, width)), width * shift**2
    intervals = [gg.mmd_interval(x, y + shift, Linear(), resamples=199) for x, y in samples]
    assert 0.9 <= np.mean([each.low <= truth <= each.high for each in intervals]) <= 0.99


def test_too_few_rows_have_no_standard_error():
    assert gg.mmd_estimate([1, 2, 3], [1, 2, 3, 5], Energy()).stderr is None
    with pytest.raises(gg.InputError, match="four graphs"):
        gg.mmd_interval([1, 2, 3], [1, 2, 3, 5], Energy())


class TestApproximate:
    x, y = np.random.default_rng(2).normal(size=(2, 3000, 3)) + np.array([0, 0.1])[:, None, None]

    @each_estimator
    @pytest.mark.parametrize("rows", [3000, 700, 40])
    def test_its_error_is_honest(self, estimator, rows):
        x, budget = self.x[:rows], gg.Approximate(pairs=1.5e5)
        exact = gg.mmd_estimate(x, self.y, Gaussian(), estimator)
        rough = [
            gg.mmd_estimate(x, self.y, Gaussian(), estimator, approximate=budget, seed=seed)
            for seed in range(100)
        ]
        misses = np.array([each.mmd2 - exact.mmd2 for each in rough])
        claimed = np.mean([each.approximation_error for each in rough])
        assert np.sqrt(np.mean(misses**2)) == pytest.approx(claimed, rel=0.25)
        assert np.mean(np.abs(misses) <= [2 * each.stderr for each in rough]) >= 0.9

    def test_sorting_and_threads_change_nothing(self, at_each_thread_count):
        def estimate(x):
            return gg.mmd_estimate(x, self.y, Gaussian(), approximate=True)

        first = estimate(self.x)
        assert first.approximation_error > 0
        assert (
            at_each_thread_count(lambda: estimate(self.x[np.argsort(self.x[:, 0])])) == [first] * 3
        )

    @pytest.mark.parametrize("error", [1e-2, 2e-4, 1e-9])
    def test_a_target_error_is_met(self, error):
        rough = gg.mmd_estimate(self.x, self.y, Gaussian(), approximate=gg.Approximate(error))
        assert rough.approximation_error <= error
        assert abs(rough.mmd2 - gg.mmd2(self.x, self.y, Gaussian())) <= 4 * error

    def test_a_budget_that_is_too_small_says_what_would_do(self):
        with pytest.raises(gg.InputError, match="at least 96,000 pairs"):
            gg.mmd2(self.x, self.y, Gaussian(), approximate=gg.Approximate(pairs=1000))

    def test_a_report_says_so(self):
        sets = [gg.datasets.erdos_renyi(1500, nodes=15, p=0.3, seed=seed) for seed in (0, 1)]
        assert "approximate" in str(gg.evaluate(*sets, protocol="gran", approximate=True))
        assert "approximate" not in str(gg.evaluate(*sets, protocol="gran"))
        # The default's exact sums are less work than any approximation.
        assert gg.evaluate(*sets, approximate=True).scores == gg.evaluate(*sets).scores
