"""The default protocol: its definition, its sums by column, its errors and its rankings."""

from collections import Counter
from itertools import combinations

import graphgauge as gg
import numpy as np
import oracles
import pytest
import scipy.sparse
from graphgauge.kernels import EnergyEMD, EnergyLog, EnergyTV
from hypothesis import given, settings
from hypothesis import strategies as st
from molecule_cases import molecule_graphs
from numpy.testing import assert_allclose
from scipy.stats import energy_distance, wasserstein_distance

BY_COLUMN = [kernel for kernel in oracles.KERNELS if kernel.by_column]
each_kernel = pytest.mark.parametrize("kernel", BY_COLUMN, ids=str)


def figures(report):
    return {name: score.mmd2 for name, score in report.scores.items()}


def energy(distance, x, y):
    def mean(a, b):
        pairs = [(p, q) for i, p in enumerate(a) for j, q in enumerate(b) if a is not b or i != j]
        return np.mean([distance(p, q) for p, q in pairs])

    return 2 * mean(x, y) - mean(x, x) - mean(y, y)


def logarithms(a, b):
    return np.abs(np.log1p(a) - np.log1p(b)).mean()


def earth_movers(bin_width):
    return lambda a, b: bin_width * wasserstein_distance(range(len(a)), range(len(b)), a, b)


def total_variation(a, b):
    totals = sum(a.values()), sum(b.values())
    return sum(abs(a[key] / totals[0] - b[key] / totals[1]) for key in a.keys() | b.keys()) / 2


def subtrees(graph):
    colours = dict(graph.nodes(data="label"))
    counts = Counter(colours.values())
    for _ in range(3):
        colours = {v: (colours[v], *sorted(colours[u] for u in graph[v])) for v in graph}
        counts.update(colours.values())
    return counts


DEFINITION = {
    "size": (lambda g: np.array([len(g), g.number_of_edges()]), logarithms),
    "degree": (oracles.degree, earth_movers(1)),
    "clustering": (oracles.clustering, earth_movers(0.01)),
    "orbit": (oracles.orbit, logarithms),
    "spectral": (oracles.spectral, earth_movers(0.01)),
    "node_labels": (
        lambda g: Counter(label for _, label in g.nodes(data="label")),
        total_variation,
    ),
    "edge_labels": (lambda g: Counter(edge[2] for edge in g.edges(data="label")), total_variation),
    "wl": (subtrees, total_variation),
}


def test_the_default_protocol_follows_its_definition():
    graphs = [molecule_graphs(count, seed) for seed, count in enumerate((12, 9, 10))]
    report = gg.evaluate(*(gg.GraphSet(g, node_labels=True, edge_labels=True) for g in graphs))
    assert list(report.scores) == list(DEFINITION)
    for name, (describe, distance) in DEFINITION.items():
        x, y, train = ([describe(graph) for graph in each] for each in graphs)
        assert report.scores[name].mmd2 == pytest.approx(energy(distance, x, y), abs=1e-13)
        assert report.scores[name].baseline == pytest.approx(energy(distance, x, train), abs=1e-13)
    assert report.ratio is None


@st.composite
def many_rows(draw):
    """More distinct rows than are summed pair by pair: fractions, or counts with few levels."""
    width, filled = draw(st.sampled_from([(1, 1), (6, 0.5), (30, 1), (300, 0.1), (3000, 0.01)]))
    m, n, seed = draw(st.integers(100, 400)), draw(st.integers(2, 400)), draw(st.integers(0, 999))
    signed, copies = draw(st.booleans()), draw(st.booleans())
    rows = oracles.random_rows(seed, m + n, width, filled, signed, copies)
    if draw(st.booleans()):
        rows = np.ceil(3 * rows / np.abs(rows).max()) / 7
    return (rows[:m], rows[m:]) if draw(st.booleans()) else (rows[m:], rows[:m])


@each_kernel
@settings(max_examples=40)
@given(sets=many_rows(), estimator=st.sampled_from(["unbiased", "biased"]))
def test_sums_by_column_equal_sums_over_pairs(kernel, sets, estimator):
    found = gg.mmd_estimate(*sets, kernel, estimator)
    by_pairs = gg.mmd_estimate(*sets, lambda a, b: oracles.kernel_matrix(kernel, a, b), estimator)
    scale = np.abs(oracles.kernel_matrix(kernel, *sets)).mean()
    assert found.mmd2 == pytest.approx(by_pairs.mmd2, abs=1e-12 * max(scale, 1))
    assert (found.stderr or 0) == pytest.approx(by_pairs.stderr or 0, rel=0.2)


@each_kernel
def test_many_bands_threads_and_orders_change_no_bit(kernel, at_each_thread_count):
    random = np.random.default_rng(0)
    x, y = (random.poisson(rate, (6000, 60)) / 30 for rate in (0.5, 0.51))
    first, *others = at_each_thread_count(lambda: gg.mmd_estimate(x, y, kernel))
    assert others == [first, first]
    assert gg.mmd_estimate(x[::-1], random.permutation(y), kernel) == first
    assert gg.mmd2_sweep(x, y, [kernel])[0] == first.mmd2


def test_a_hundred_thousand_rows_equal_scipy():
    random = np.random.default_rng(0)
    x, y = random.poisson(0.3, (100_000, 4)) * random.random((100_000, 4)), random.random((9000, 4))

    def scipys(a, b):
        return sum(energy_distance(p, q) ** 2 for p, q in zip(a.T, b.T))

    assert gg.mmd2(x, y, EnergyTV(), "biased") == pytest.approx(scipys(x, y) / 2, rel=1e-10)
    for a, b in ((x, y), (x.round(1), y.round(1))):
        wanted = scipys(a.cumsum(axis=1), b.cumsum(axis=1))
        assert gg.mmd2(a, b, EnergyEMD(), "biased") == pytest.approx(wanted, rel=1e-10)


def test_hashed_columns_are_summed_like_narrow_ones():
    narrow = scipy.sparse.random(900, 5000, 0.04, "csr", random_state=0)
    columns = np.sort(np.random.default_rng(0).integers(2**62, size=5000))[narrow.indices]
    wide = scipy.sparse.csr_matrix((narrow.data, columns, narrow.indptr), (900, 2**63 - 1))
    kernel, dense = EnergyTV(normalize=True), narrow.toarray()
    wanted = oracles.mmd2(dense[:400], dense[400:], kernel)
    assert gg.mmd2(wide[:400], wide[400:], kernel) == pytest.approx(wanted, abs=1e-13)
    for needs_order in (EnergyEMD(), EnergyLog()):
        with pytest.raises(gg.InputError, match="use EnergyTV"):
            gg.mmd2(wide[:400], wide[400:], needs_order)


def test_a_huge_constant_column_costs_no_digits():
    x, y = np.random.default_rng(0).random((2, 300, 3))
    shifted = (np.column_stack([np.full(300, 1e15), rows]) for rows in (x, y))
    assert gg.mmd2(*shifted, EnergyTV()) == pytest.approx(gg.mmd2(x, y, EnergyTV()), abs=1e-14)


def test_resampling_a_large_set_by_column_keeps_its_scale():
    x, y = np.random.default_rng(0).poisson(3, (2, 20_000, 2))
    estimate = gg.mmd_estimate(x, y, EnergyLog())
    test = gg.mmd_test(x, y, EnergyLog(), resamples=99)
    assert test.statistic == pytest.approx(estimate.mmd2, abs=1e-14)
    assert abs(test.null_distribution.mean()) < 0.4 * test.null_distribution.std()
    assert 0.6 < test.null_distribution.std() / estimate.stderr < 1.6
    interval = gg.mmd_interval(x, y + 1, EnergyLog(), resamples=30)
    assert interval.subsamples.mean() == pytest.approx(interval.mmd2, rel=0.02)


def test_the_bins_barely_matter():
    x, y = gg.datasets.planar(60), gg.perturb(gg.datasets.planar(60, seed=1), "rewire_edges", 0.3)
    for kind in (gg.descriptors.Spectral, gg.descriptors.Clustering):
        reports = [gg.evaluate(x, y, descriptors=kind(bins)) for bins in (50, 200, 1000)]
        values = [report.scores[kind.name].mmd2 for report in reports]
        assert_allclose(values, values[-1], rtol=0.03)
        assert reports[0].protocol.name == "default"


def test_nearly_perfect_graphs_beat_random_ones_on_every_column():
    reference = gg.datasets.planar(40)
    rewired = gg.perturb(gg.datasets.planar(40, seed=1), "rewire_edges", 0.05)
    names = ["size", "degree", "clustering", "orbit", "spectral", "wavelet", "orbit5", "wl", "gin"]
    near, far = (
        figures(gg.evaluate(reference, graphs, descriptors=names))
        for graphs in (rewired, gg.datasets.erdos_renyi(40, p=0.5))
    )
    assert [name for name in names if near[name] >= far[name]] == []


def test_trees_of_other_sizes_are_told_apart():
    for seed in range(5):
        small, large = (
            gg.datasets.tree(40, seed=seed),
            gg.datasets.tree(40, nodes=80, seed=9 + seed),
        )
        report = gg.evaluate(small, large, resamples=99)
        assert report.scores["size"].mmd2 == pytest.approx(np.log(81 / 65) + np.log(80 / 64))
        assert report.pvalue == 0.01


FAMILIES = {
    "planar": {"nodes": (20, 30)},
    "tree": {"nodes": 25},
    "lobster": {"nodes": (10, 40)},
    "sbm": {"blocks": (2, 3), "block_nodes": (10, 15)},
    "community": {},
    "grid": {"rows": (4, 6), "columns": (4, 6)},
    "barabasi_albert": {"nodes": 25},
    "watts_strogatz": {"nodes": 25},
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("sample", "errors"), [(0, 1), (1, 2)], ids=["same graphs", "fresh graphs"]
)
def test_a_worse_model_never_ranks_ahead_unless_the_descriptor_turns_back(family, sample, errors):
    """Fresh graphs differ by chance too, which among so many pairs passes one error."""

    def make(count, seed):
        return getattr(gg.datasets, family)(count, seed=seed, **FAMILIES[family])

    def at_levels(graphs, kind):
        return [gg.perturb(graphs, kind, p, seed=3) for p in (0.02, 0.05, 0.1, 0.2, 0.5, 1)]

    def mean_row(graphs, descriptor):
        rows = descriptor(graphs)
        if descriptor.default_kernel == EnergyLog():
            return np.log1p(rows).mean(axis=0)
        return np.pad(rows.mean(axis=0), (0, 200 - rows.shape[1])).cumsum()

    reference, fresh = make(100, 0), make(100, sample)
    evaluator, checked = gg.Evaluator(reference), 0
    for kind in ("add_edges", "remove_edges", "rewire_edges", "add_nodes", "mix", "collapse"):
        sets = at_levels(fresh, kind)
        reports = [evaluator(graphs) for graphs in sets]
        for name, (descriptor, _) in evaluator.protocol.measures.items():
            # A turn shows in the mean row, with no kernel or estimator: some columns come back.
            start = mean_row(reference, descriptor)
            noise = np.abs(mean_row(fresh, descriptor) - start)
            moved = [np.abs(mean_row(graphs, descriptor) - start) for graphs in sets]
            scores = [report.scores[name] for report in reports]
            for better, worse in combinations(range(len(sets)), 2):
                came_back = (moved[better] - moved[worse] - 2 * noise).clip(0).sum()
                if came_back <= 0.05 * moved[better].sum():
                    error = np.hypot(scores[better].stderr, scores[worse].stderr)
                    lead = scores[better].mmd2 - scores[worse].mmd2
                    assert lead <= errors * error + 1e-12, (kind, name, better, worse)
                    checked += 1
    assert checked > 0.75 * 6 * 5 * 15


@pytest.mark.parametrize("level", [0, 0.02, 0.1])
@pytest.mark.parametrize("count", [40, 200])
def test_standard_errors_are_within_a_quarter_of_the_spread(level, count):
    pools = gg.datasets.erdos_renyi(2 * 300 * count, nodes=(12, 16), p=0.3)
    x, y = gg.describe(pools[::2]), gg.describe(gg.perturb(pools[1::2], "remove_edges", level))
    for descriptor in x.rows:
        parts = (slice(first, first + count) for first in range(0, len(x), count))
        found = [
            gg.mmd_estimate(x[descriptor][part], y[descriptor][part], descriptor.default_kernel)
            for part in parts
        ]
        spread = np.std([each.mmd2 for each in found])
        assert np.mean([each.stderr for each in found]) == pytest.approx(spread, rel=0.25)


def test_a_rare_kind_of_graph_reaches_the_standard_error():
    random = np.random.default_rng(0)
    x, y = 1e-6 * random.random((2, 2000, 2))
    x[:6, 0] += 1
    y[:6, 0] += 1
    by_pairs = gg.mmd_estimate(x, y, lambda a, b: oracles.kernel_matrix(EnergyTV(), a, b))
    assert gg.mmd_estimate(x, y, EnergyTV()).stderr == pytest.approx(by_pairs.stderr, rel=0.1)
