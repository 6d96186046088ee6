import numpy as np
import pytest
from graphgauge import InputError
from graphgauge.molecules.tanimoto import mean_powers, nearest


def similarities(a, b):
    shared = a.astype(float) @ b.T.astype(float)
    either = a.sum(1)[:, None] + b.sum(1) - shared
    return np.divide(shared, either, out=np.ones_like(shared), where=either > 0)


def fingerprints(count, bits, density, seed):
    """Noisy copies of a few patterns, with sizes that vary, repeats and empty rows."""
    random = np.random.default_rng(seed)
    patterns = np.random.default_rng(0).random((20, bits)) < density
    rows = patterns[random.integers(20, size=count)]
    rows &= random.random((count, bits)) < random.uniform(0.3, 1.2, (count, 1))
    rows |= random.random((count, bits)) < density * random.uniform(-0.1, 0.3, (count, 1))
    rows[random.random(count) < 0.01] = False
    return rows


def pack(rows):
    return np.packbits(np.asarray(rows, bool), axis=1)


SHAPES = [(3, 0.5), (64, 0.2), (166, 0.4), (1024, 0.04), (1024, 0.3), (4096, 0.01), (5000, 0.95)]


@pytest.mark.parametrize(("bits", "density"), SHAPES)
def test_all_match_the_full_matrix(bits, density):
    queries, references = fingerprints(150, bits, density, 1), fingerprints(1100, bits, density, 2)
    found = nearest(pack(queries), pack(references))
    np.testing.assert_array_equal(found, similarities(queries, references).max(1))
    own = similarities(references, references)
    expected = own.mean(1), (own**2).mean(1)
    np.testing.assert_allclose(mean_powers(pack(references)), expected, rtol=1e-13)
    np.fill_diagonal(own, 0)
    found = nearest(pack(references), pack(references), skip_self=True)
    np.testing.assert_array_equal(found, own.max(1))


def test_counts_at_the_limits_of_their_digits():
    sizes = [0, 1, 2, 7, 8, 9, 63, 64, 65, 255, 256, 257, 4095, 4096, 4097]
    rows = np.arange(4100) < np.array(sizes)[:, None]
    matrix = similarities(rows, rows)
    assert nearest(pack(rows), pack(rows)).tolist() == [1] * len(sizes)
    np.testing.assert_allclose(mean_powers(pack(rows))[0], matrix.mean(1), rtol=1e-14)
    for index in range(len(sizes)):
        found = nearest(pack(rows), pack(rows[index : index + 1]))
        np.testing.assert_array_equal(found, matrix[:, index])


@pytest.mark.parametrize("count", [63, 64, 65, 256, 257, 512, 513])
def test_every_lane_of_a_block_is_seen(count):
    rows = pack(np.eye(count))
    assert nearest(rows, rows).tolist() == [1] * count
    assert nearest(rows, rows, skip_self=True).tolist() == [0] * count


def test_empty_fingerprints_and_sets():
    empty, full = pack([[0, 0]]), pack([[1, 1]])
    assert nearest(np.vstack([empty, full]), empty).tolist() == [1, 0]
    assert nearest(empty, empty, skip_self=True).tolist() == [0]
    twice = np.vstack([empty, full, empty])
    assert nearest(twice, twice, skip_self=True).tolist() == [1, 0, 1]
    assert nearest(empty[:0], full).shape == (0,)
    assert np.shape(mean_powers(empty[:0])) == (2, 0)


def test_layout_and_threads_change_nothing(at_each_thread_count):
    rows = pack(fingerprints(700, 256, 0.1, 3))
    strided = np.asfortranarray(rows)
    for found in at_each_thread_count(
        lambda: (nearest(strided[::2], rows[1::2]), mean_powers(strided))
    ):
        np.testing.assert_array_equal(found[0], nearest(rows[::2].copy(), rows[1::2].copy()))
        np.testing.assert_array_equal(found[1], mean_powers(rows))


def test_bad_input_is_refused():
    rows = pack(np.eye(16))
    with pytest.raises(InputError, match="no references"):
        nearest(rows, rows[:0])
    with pytest.raises(InputError, match="as many queries"):
        nearest(rows, rows[:3], skip_self=True)
    with pytest.raises(InputError, match="not 0"):
        mean_powers(rows[:, :0])
