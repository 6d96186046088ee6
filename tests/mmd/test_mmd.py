import math
from fractions import Fraction

import graphgauge as gg
import numpy as np
import oracles
import pytest
import scipy.sparse
from graphgauge.kernels import Energy, Gaussian, GaussianEMD, GaussianTV, Laplacian, Linear
from graphgauge.mmd import exact
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

ESTIMATORS = ["unbiased", "biased", "paired", "linear"]
each_kernel = pytest.mark.parametrize("kernel", oracles.KERNELS, ids=lambda kernel: kernel.name)


@st.composite
def two_sets(draw, equal=False):
    """Narrow, dense, sparse and wide rows, with and without signs and copies."""
    width, filled = draw(st.sampled_from([(1, 1), (5, 0.5), (40, 1), (200, 0.2), (4000, 0.01)]))
    signed, copies, seed = draw(st.booleans()), draw(st.booleans()), draw(st.integers(0, 2**20))
    m = draw(st.integers(2, 150))
    n = m if equal else draw(st.integers(2, 150))
    rows = oracles.random_rows(seed, m + n, width, filled, signed, copies)
    return rows[:m], rows[m:]


@each_kernel
@settings(max_examples=25)
@given(sets=two_sets())
def test_matrices_equal_scipy(kernel, sets):
    assert_allclose(kernel(*sets), oracles.kernel_matrix(kernel, *sets), rtol=1e-10, atol=1e-13)


@each_kernel
@settings(max_examples=25)
@given(data=st.data(), estimator=st.sampled_from(ESTIMATORS))
def test_estimators_equal_their_definitions(kernel, data, estimator):
    x, y = data.draw(two_sets(equal=estimator in ("paired", "linear")))
    expected = oracles.mmd2(x, y, kernel, estimator)
    assert gg.mmd2(x, y, kernel, estimator) == pytest.approx(expected, abs=1e-12)


@each_kernel
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_custom_kernels_and_blocks_give_the_same_estimate(kernel, estimator, monkeypatch):
    x, y = (oracles.random_rows(seed, 230, 30, 0.2, copies=True) for seed in (1, 2))
    whole = gg.mmd_estimate(x, y, kernel, estimator)
    monkeypatch.setattr(exact, "BLOCK_ROWS", 33)
    monkeypatch.setattr(exact, "CUSTOM_BLOCK_ROWS", 50)
    for same in (kernel, lambda a, b: oracles.kernel_matrix(kernel, a, b)):
        estimate = gg.mmd_estimate(x, y, same, estimator)
        assert estimate.mmd2 == pytest.approx(whole.mmd2, abs=1e-13)
        assert estimate.stderr == pytest.approx(whole.stderr, rel=1e-6)


@each_kernel
def test_many_blocks_and_threads(kernel, at_each_thread_count):
    x, y = oracles.random_rows(1, 1300, 60, 0.2), oracles.random_rows(2, 1100, 60, 0.25)
    first, *others = at_each_thread_count(lambda: gg.mmd_estimate(x, y, kernel))
    assert first.mmd2 == pytest.approx(oracles.mmd2(x, y, kernel), abs=1e-13)
    assert others == [first, first]


@each_kernel
@pytest.mark.parametrize(
    ("width", "totals", "divided"),
    [
        (40, [64], True),
        (40, [255], True),
        (40, [256], True),
        (40, range(1, 10), True),
        (40, [65_534], True),
        (40, [65_536], True),
        (40, [255], False),
        (40, [257], False),
        (3000, [30], False),
    ],
)
def test_histograms_that_are_summed_as_counts(kernel, width, totals, divided):
    random = np.random.default_rng(0)
    sizes = random.choice(totals, 300)
    rows = np.array([random.multinomial(size, random.dirichlet([0.1] * width)) for size in sizes])
    # Two rows with everything in one bin have the largest overlap that there can be.
    rows[[0, -1]], sizes[[0, -1]] = np.eye(width)[0] * max(totals), max(totals)
    rows = rows / sizes[:, None] if divided else rows.astype(float)
    x, y = rows[:140], rows[140:]
    assert_allclose(kernel(x, y), oracles.kernel_matrix(kernel, x, y), rtol=1e-10, atol=1e-13)


@pytest.mark.parametrize("kind", [GaussianTV, Laplacian, Gaussian])
@pytest.mark.parametrize(("width", "total"), [(30, 64), (300, 768), (30, 3000)])
def test_large_sets_of_counts_use_tables_of_kernel_values(kind, width, total, at_each_thread_count):
    random = np.random.default_rng(total)
    x, y = (
        random.multinomial(total, random.dirichlet([5] * width), count) / total
        for count in (701, 643)
    )
    x, y = np.vstack([x, x[:90], x[:7]]), np.vstack([y, y[:40]])
    # More kernels than get a table.
    kernels = [kind(sigma) for sigma in np.geomspace(0.05, 2, 19)]
    first, *others = at_each_thread_count(lambda: list(gg.mmd2_sweep(x, y, kernels)))
    assert others == [first, first]
    for index in (0, 18):
        expected = pytest.approx(oracles.mmd2(x, y, kernels[index]), abs=1e-13)
        assert first[index] == expected
        assert gg.mmd2_sweep(x, y, [kernels[index]])[0] == expected


@pytest.mark.parametrize("estimator", ["unbiased", "biased"])
def test_a_sweep_equals_its_single_values(estimator):
    x, y = (oracles.random_rows(seed, 150, 50, 0.2, copies=True) for seed in (1, 2))
    kernels = [*oracles.KERNELS, Gaussian(0.01), Laplacian(30), lambda a, b: a @ b.T]
    expected = [gg.mmd2(x, y, kernel, estimator) for kernel in kernels]
    assert_allclose(gg.mmd2_sweep(x, y, kernels, estimator), expected, atol=1e-13)


@pytest.mark.parametrize(("width", "count"), [(3, 12), (100, 12), (3, 700)])
def test_large_rows_that_differ_little_do_not_cancel(width, count):
    random = np.random.default_rng(0)
    rows = np.zeros((2 * count, width))
    rows[:, 0] = 1e9 + random.integers(4, size=2 * count)
    rows[np.arange(2 * count), random.integers(1, width, size=2 * count)] = 1
    x, y = rows[:count], rows[count:]
    gap = [(Fraction(int(a)) - int(b)) / count for a, b in zip(x.sum(axis=0), y.sum(axis=0))]
    assert gg.mmd2(x, y, Linear(), "biased") == pytest.approx(
        float(sum(g * g for g in gap)), abs=1e-6
    )
    for kernel in (Gaussian(1), Laplacian(1), Energy()):
        assert gg.mmd2(x, y, kernel) == pytest.approx(oracles.mmd2(x, y, kernel), abs=1e-13)


def test_linear_from_means_has_the_standard_error_of_the_full_sum():
    x, y = np.random.default_rng(0).normal(size=(2, 1500, 4))
    for shift in (0, 0.3):
        by_means = gg.mmd_estimate(x, y + shift, Linear())
        by_pairs = gg.mmd_estimate(x, y + shift, lambda a, b: a @ b.T)
        assert by_means.mmd2 == pytest.approx(by_pairs.mmd2, abs=1e-12)
        assert by_means.stderr == pytest.approx(by_pairs.stderr, rel=0.1)


def test_earth_movers_distance_is_exact():
    value = gg.mmd2([[1, 0, 0]], [[0, 0, 1]], GaussianEMD(1), "biased")
    assert value == pytest.approx(2 - 2 / math.e**2, abs=1e-15)


def test_every_form_of_rows_is_the_same():
    x, y = oracles.random_rows(1, 20, 8, 0.5).astype(np.float32), oracles.random_rows(2, 20, 5)
    expected = Gaussian()(x.astype(float), np.pad(y, ((0, 0), (0, 3))))
    ragged = [np.trim_zeros(row, "b") for row in x]
    for form in (x, np.asfortranarray(x), scipy.sparse.coo_matrix(x), x.tolist(), ragged):
        assert_array_equal(Gaussian()(form, y), expected)


def test_the_rms_width():
    x = oracles.random_rows(0, 50, 30, 0.3, copies=True)
    sigma = math.sqrt(2 * x.var(axis=0, ddof=1).sum())
    assert_allclose(Gaussian("rms")(x), Gaussian(sigma)(x))
    assert Gaussian("rms")([[0.1]] * 3, [[1.1]])[0, 0] == pytest.approx(math.exp(-0.5))


@pytest.mark.parametrize("kind", [Gaussian, Laplacian, GaussianTV, GaussianEMD])
def test_extreme_widths_give_no_nan(kind):
    assert_array_equal(kind(1e-300)([[0.0], [1.0]]), np.eye(2))
    assert_array_equal(kind(1e300)([[0.0], [1.0]]), np.ones((2, 2)))


def test_rows_of_zeros():
    assert gg.mmd2(np.zeros((3, 4)), np.zeros((2, 0)), Gaussian()) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gg.mmd2([], [[1], [2]], Linear()), "x is empty"),
        (lambda: gg.mmd2([[1], [2]], [[1]], Linear()), "at least two .* y has one"),
        (lambda: gg.mmd2([[1], [np.nan]], [[1], [2]], Linear()), "row 1 of x holds nan"),
        (lambda: gg.mmd2([[1], [2]], [[np.inf], [2]], Linear()), "row 0 of y holds inf"),
        (lambda: gg.mmd2([[1], [2]], [[1], [2], [3]], Linear(), "paired"), "equal size"),
        (lambda: gg.mmd2([[1], [2]], [[1], [2]], Linear(), "best"), "estimator must be one of"),
        (lambda: gg.mmd2([[1], [2]], [[1], [2]], "rbf"), "a kernel is one of"),
        (lambda: gg.mmd2([[1], [2]], [[1], [2]], lambda a, b: 1.0), "2 × 2 matrix"),
        (lambda: gg.mmd2([[1], [2]], [[1], [2]], lambda a, b: np.full((2, 2), np.nan)), "NaN"),
        (lambda: gg.mmd2(np.zeros((2, 2, 2)), [[1], [2]], Linear()), "one row for each graph"),
        (lambda: gg.mmd2([["a"], ["b"]], [[1], [2]], Linear()), "not a list of numbers"),
        (lambda: Gaussian(0), "sigma must be"),
        (lambda: Laplacian(-1), "sigma must be"),
        (lambda: GaussianTV(float("nan")), "sigma must be"),
        (lambda: GaussianEMD(1, 0), "distance_scaling must be"),
        (lambda: Linear()(np.zeros(60_000), np.zeros(60_000)), "limit of 16 GB"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(gg.InputError, match=message):
        call()
