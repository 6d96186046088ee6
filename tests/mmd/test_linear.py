"""The linear kernel's sums, which go through the columns in bands."""

import graphgauge as gg
import numpy as np
import pytest
import scipy.sparse
from graphgauge.kernels import Gaussian, Linear
from graphgauge.rows import as_rows


def sparse_rows(count, entries, width, seed):
    """With common and rare columns, repeated rows and an empty one."""
    random = np.random.default_rng(seed)
    columns = (width * random.random(count * entries) ** 6).astype(int)
    rows = np.repeat(np.arange(count), entries)
    values = random.normal(seed / 10, 1, len(rows)) * (rows > 0)
    matrix = scipy.sparse.csr_matrix((values, (rows, columns)), (count, width))
    return matrix[[*range(count), *range(count // 10)]]


def from_products(x, y):
    xx, yy, xy = ((a @ b.T).toarray() for a, b in ((x, x), (y, y), (x, y)))
    within = [(k.sum() - k.trace()) / (len(k) * (len(k) - 1)) for k in (xx, yy)]
    return sum(within) - 2 * xy.mean()


@pytest.mark.parametrize("width", [3000, 2_000_000])
@pytest.mark.parametrize(("m", "n", "entries"), [(30, 50, 5000), (700, 600, 200), (5, 900, 300)])
def test_many_bands_equal_the_matrix(m, n, entries, width, at_each_thread_count):
    x, y = sparse_rows(m, entries, width, 1), sparse_rows(n, entries, width, 2)
    (found,) = set(at_each_thread_count(lambda: gg.mmd_estimate(x, y, Linear())))
    assert found.mmd2 == pytest.approx(from_products(x, y), rel=1e-9)
    assert gg.mmd_estimate(x[::-1], y[::-1], Linear()) == found
    assert gg.mmd2(y, y, Linear(), "biased") == 0


def test_the_error_of_few_wide_rows_is_that_of_all_pairs():
    x, y = sparse_rows(30, 5000, 20_000, 1), sparse_rows(50, 5000, 20_000, 2)
    expected = gg.mmd_estimate(x.toarray(), y.toarray(), lambda a, b: a @ b.T)
    assert gg.mmd_estimate(x, y, Linear()).stderr == pytest.approx(expected.stderr, rel=1e-9)


@pytest.mark.parametrize("constant", [1e9 + 0.1, -1e18 / 3, 1e60])
@pytest.mark.parametrize(("count", "width"), [(20, 4), (700, 4), (20, 500), (700, 500)])
def test_a_huge_constant_column_changes_nothing(constant, count, width):
    x, y = (sparse_rows(count + seed, 5, width, seed).toarray() for seed in (1, 2))
    shifted = [np.insert(rows, 2, constant, axis=1) for rows in (x, y)]
    expected, found = gg.mmd_estimate(x, y, Linear()), gg.mmd_estimate(*shifted, Linear())
    assert found.mmd2 == pytest.approx(expected.mmd2, rel=1e-9)
    # The rows that stand for the rest in the error are chosen by their content.
    assert found.stderr == pytest.approx(expected.stderr, rel=0.1)
    widths = [Gaussian("rms").fitted(as_rows(rows)).sigma for rows in (x, shifted[0])]
    assert widths[1] == pytest.approx(widths[0], rel=1e-12)


def test_small_differences_on_a_huge_column_are_kept():
    random = np.random.default_rng(0)
    x, y = random.integers(64, size=(2, 900, 3)) / 8
    expected = gg.mmd2(x, y + 1, Linear())
    assert gg.mmd2(x + 2.0**49, y + 1 + 2.0**49, Linear()) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("width", [4, 500])
def test_a_huge_constant_column_changes_no_test_or_interval(width):
    def figures(x, y):
        return [
            gg.mmd_test(x, y, Linear(), resamples=99).pvalue,
            *gg.mmd_interval(x, y, Linear(), resamples=20).subsamples,
            *(gg.mmd2(x, y, Linear(), estimator) for estimator in ("biased", "paired", "linear")),
        ]

    x, y = (sparse_rows(60, 5, width, seed).toarray() for seed in (1, 2))
    shifted = [np.insert(rows, 2, 1e18 / 3, axis=1) for rows in (x, y)]
    assert figures(*shifted) == pytest.approx(figures(x, y), rel=1e-9)
