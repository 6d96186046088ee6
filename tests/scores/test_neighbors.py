import graphgauge as gg
import networkx as nx
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist


def brute_force(x, y, k):
    radii = [np.sort(cdist(rows, rows), axis=1)[:, k] * (1 + 1e-10) for rows in (x, y)]
    across = cdist(x, y)
    inside = across <= radii[0][:, None]
    recall = (across <= radii[1]).any(axis=1).mean()
    return inside.any(axis=0).mean(), recall, inside.sum() / (k * len(y)), inside.any(axis=1).mean()


@given(
    st.integers(0, 2**20),
    st.tuples(st.integers(9, 300), st.integers(9, 300)),
    st.sampled_from([(2, 1), (40, 1), (100, 0.05)]),
    st.booleans(),
    st.integers(1, 8),
)
def test_equal_brute_force(seed, sizes, shape, with_ties, k):
    rows = oracles.random_rows(seed, sum(sizes), *shape, copies=with_ties)
    rows = rows.round(1) if with_ties else rows
    x, y = rows[: sizes[0]], rows[sizes[0] :]
    found = gg.neighbor_scores(x, y, k=k)
    expected = brute_force(x, y, k)
    assert (found.precision, found.recall, found.density, found.coverage) == pytest.approx(expected)


def test_many_blocks(at_each_thread_count):
    x, y = oracles.random_rows(0, 1300, 6), oracles.random_rows(1, 1200, 6)
    for found in at_each_thread_count(lambda: gg.neighbor_scores(x, y)):
        assert tuple(found.to_dict().values())[:4] == pytest.approx(brute_force(x, y, 5))


def test_copies_cover_themselves():
    rows = gg.descriptors.Spectral()([nx.complete_graph(3)] * 10)
    assert gg.neighbor_scores(rows, rows, k=5).coverage == 1


def test_too_few_rows():
    with pytest.raises(gg.InputError, match="generated set needs 6 graphs, and has 5"):
        gg.neighbor_scores(range(9), range(5))


@pytest.mark.parametrize("kernel", oracles.KERNELS, ids=lambda kernel: kernel.name)
def test_the_kernel_check_agrees_with_theory(kernel):
    rows = gg.descriptors.Degree()(gg.datasets.erdos_renyi(200, nodes=20, p=0.3))
    assert gg.check_kernel(rows, kernel).positive_semidefinite == kernel.valid
