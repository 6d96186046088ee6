import graphgauge as gg
import numpy as np
import pytest
from feature_cases import labelled, molecule
from graphgauge.scores import frechet
from scipy.linalg import sqrtm
from scipy.sparse import csr_matrix


def by_singular_values(x, y):
    a, b = ((side - side.mean(axis=0)) / np.sqrt(len(side) - 1) for side in (x, y))
    means = np.sum((x.mean(axis=0) - y.mean(axis=0)) ** 2)
    return means + np.sum(a**2) + np.sum(b**2) - 2 * np.linalg.norm(a @ b.T, "nuc")


def test_equals_the_matrix_square_root_formula():
    random = np.random.default_rng(0)
    x, y = (random.normal(size=(n, 6)) @ random.normal(size=(6, 6)) + n / 50 for n in (50, 80))
    a, b = np.cov(x.T), np.cov(y.T)
    expected = np.sum((x.mean(axis=0) - y.mean(axis=0)) ** 2) + np.trace(a + b - 2 * sqrtm(a @ b))
    assert gg.frechet_distance(x, y) == pytest.approx(expected.real, rel=1e-10)


@pytest.mark.parametrize("shape", [(2, 2, 1), (3, 40, 10), (30, 20, 10), (12, 9, 200), (9, 90, 95)])
@pytest.mark.parametrize("density", [0.15, 1])
def test_singular_and_sparse_rows(shape, density, monkeypatch):
    monkeypatch.setattr(frechet, "_BLOCK", 16)
    random = np.random.default_rng(1)
    x, y = (random.random((n, shape[2])) for n in shape[:2])
    x[x > density] = y[y > density] = 0
    expected = pytest.approx(by_singular_values(x, y), rel=1e-9)
    assert gg.frechet_distance(x, y) == expected
    assert gg.frechet_distance(csr_matrix(y), csr_matrix(x)) == expected


def test_equal_sets_of_large_singular_rows_give_zero():
    random = np.random.default_rng(2)
    x = 1e6 * random.normal(size=(200, 3)) @ random.normal(size=(3, 30))
    assert 0 <= gg.frechet_distance(x, x[::-1]) < 1e-10


@pytest.mark.parametrize("width", [5, 100])
def test_a_common_offset_costs_no_accuracy(width):
    x, y = np.random.default_rng(3).integers(9, size=(2, 20, width)).astype(float)
    assert gg.frechet_distance(x + 1e9, y + 1e9) == pytest.approx(by_singular_values(x, y))


def test_hashed_rows():
    rows = gg.descriptors.NSPDK()(labelled([molecule(seed) for seed in range(60)]))
    _, columns = np.unique(rows.indices, return_inverse=True)
    dense = csr_matrix((rows.data, columns, rows.indptr)).toarray()
    expected = by_singular_values(dense[:25], dense[25:])
    assert gg.frechet_distance(rows[:25], rows[25:]) == pytest.approx(expected, rel=1e-9)


def test_rows_of_zeros():
    assert gg.frechet_distance(np.zeros((3, 2)), np.zeros((4, 2))) == 0
    assert gg.frechet_distance(np.zeros((3, 1)), [[1.0], [3.0]]) == 6


def test_refusals():
    with pytest.raises(gg.InputError, match="two rows or more, and y has 1"):
        gg.frechet_distance([[1.0], [2.0]], [[1.0]])
    wide = csr_matrix((np.ones(5000), np.arange(5000), np.arange(5001)))
    with pytest.raises(gg.InputError, match="limited to 4,096"):
        gg.frechet_distance(wide, wide)
