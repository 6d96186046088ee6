"""The largest MMD² over widths that both sets scale, and what it refuses."""

import json

import graphgauge as gg
import numpy as np
import pytest
from graphgauge.compat.polygraph import RBFMMD2Benchmark
from graphgauge.kernels import LargestGaussian
from scipy.spatial.distance import cdist

A, B, C = (gg.datasets.planar(20 + seed, nodes=(12, 20), seed=seed) for seed in range(3))
BAD = gg.datasets.tree(15, nodes=16)


def plainly(x, y):
    xx, yy, xy = (cdist(a, b, "sqeuclidean") for a, b in ((x, x), (y, y), (x, y)))
    values = []
    for factor in (0.01, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10):
        means = [np.exp(-block / (2 * factor**2 * xy.mean())).mean() for block in (xx, yy, xy)]
        values.append(means[0] + means[1] - 2 * means[2])
    return max(values)


@pytest.mark.parametrize("sizes", [(1, 1), (1, 30), (25, 40)])
@pytest.mark.parametrize("shift", [0, 0.7, 9])
def test_the_rule(sizes, shift):
    random = np.random.default_rng(0)
    x, y = (random.normal(1e4, [1, 5, 0], (size, 3)) for size in sizes)
    y += shift
    assert gg.mmd2(x, y, LargestGaussian(), "biased") == pytest.approx(plainly(x, y), abs=1e-9)
    spread = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    wanted = plainly(x / spread, y / spread)
    assert gg.mmd2(x, y, LargestGaussian(True), "biased") == pytest.approx(wanted, abs=1e-9)


def test_equal_rows_and_hashed_columns():
    assert gg.mmd2(np.full((3, 2), 0.1), np.full((7, 2), 0.1), LargestGaussian(), "biased") == 0
    x, y = (gg.descriptors.WeisfeilerLehman(1)(graphs) for graphs in (A, BAD))
    used = np.union1d(x.indices, y.indices)
    narrow = [np.zeros((side.shape[0], len(used))) for side in (x, y)]
    for dense, side in zip(narrow, (x.tocoo(), y.tocoo())):
        dense[side.row, np.searchsorted(used, side.col)] = side.data
    assert gg.mmd2(x, y, LargestGaussian(), "biased") == pytest.approx(plainly(*narrow))


def test_reports(tmp_path):
    evaluator = gg.Evaluator(A, train=C, protocol="rbf")
    reports = evaluator({"good": B, "bad": BAD})
    for name, graphs in {"good": B, "bad": BAD}.items():
        scores = reports[name].scores
        assert {key: each.mmd2 for key, each in scores.items()} == RBFMMD2Benchmark(A).compute(
            graphs
        )
        assert {each.stderr for each in scores.values()} == {None}
    report, orbits = reports["bad"], gg.descriptors.Orbit()
    assert report.scores["orbit"].baseline == pytest.approx(plainly(orbits(A), orbits(C)))
    assert report.ratio > 3 * reports["good"].ratio
    assert "were not tested" in report.verdict
    # A saved protocol keeps the rule, and not the widths that one model chose.
    reports["good"].protocol.save(tmp_path / "p.json")
    saved = gg.evaluate(gg.describe(A, protocol="rbf"), BAD, protocol=tmp_path / "p.json")
    assert saved.scores["gin"].mmd2 == report.scores["gin"].mmd2


def test_it_can_stand_beside_a_fixed_kernel():
    mixed = gg.Protocol({"degree": LargestGaussian(), "orbit": "orbit"})
    scores = gg.evaluate(A, BAD, protocol=mixed).scores
    assert scores["degree"].stderr is None
    assert scores["orbit"] == gg.evaluate(A, BAD).scores["orbit"]


def planar(count, seed):
    return gg.datasets.planar(count, nodes=16, seed=seed)


@pytest.mark.parametrize("count", [10, 100])
def test_the_noise_floor_is_what_fresh_samples_score(count):
    reference, train = planar(40, 0), planar(200, 1)
    protocol = gg.Protocol.named("rbf").only(["degree", "orbit", "gin"])
    evaluator = gg.Evaluator(reference, protocol=protocol)
    fresh = [evaluator(planar(count, seed)).scores for seed in range(2, 42)]
    found = gg.diagnose(reference, BAD, train, protocol=protocol)
    for name in protocol.measures:
        floor, scores = found.floor_at(count)[name], np.array([each[name].mmd2 for each in fresh])
        assert floor.mean == pytest.approx(scores.mean(), rel=0.2)
        assert np.mean((0.99 * floor.low <= scores) & (scores <= 1.01 * floor.high)) >= 0.75
    assert found.samples_needed("ratio", 0.1) > found.samples_needed("ratio", 1)


def test_the_floor_follows_a_training_set_that_differs():
    found = gg.diagnose(A, BAD, gg.datasets.tree(40, nodes=16, seed=1), protocol="rbf")
    assert found.floor["ratio"].low < found.report.ratio < found.floor["ratio"].high
    assert "the sampler follows it" in " ".join(str(found).split())
    assert gg.diagnose(A, BAD[:1], protocol="rbf").floor["degree"].mean > 1


X = np.arange(8.0)
REFUSED = {
    "resamples": lambda: gg.Evaluator(A, protocol="rbf", resamples=99),
    "approximate": lambda: gg.evaluate(A, B, protocol="rbf", approximate=True),
    "kernel check": lambda: gg.evaluate(A, B, protocol="rbf", extras=["kernel_check"]),
    "compare": lambda: gg.compare(A, {"a": B, "b": C}, protocol="rbf"),
    "select": lambda: gg.select(A, protocol="rbf", descriptors="degree", repeats=1),
    "test": lambda: gg.mmd_test(X, X, LargestGaussian()),
    "interval": lambda: gg.mmd_interval(X, X, LargestGaussian()),
    "sweep": lambda: gg.mmd2_sweep(X, X, [LargestGaussian()]),
    "linear": lambda: gg.mmd2(X, X, LargestGaussian(), "linear"),
    "matrix": lambda: LargestGaussian()(X),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_needs_one_kernel_is_refused(name):
    with pytest.raises(gg.InputError, match="LargestGaussian"):
        REFUSED[name]()


def test_the_command(cli, tmp_path):
    paths = [tmp_path / f"{name}.graphs" for name in ("reference", "good", "bad")]
    for graphs, path in zip((A, B, BAD), paths):
        graphs.save(path)
    words = "evaluate", *paths, "--protocol", "rbf", "--descriptors", "degree"
    found = json.loads(cli(*words, "--format", "json", "--html", tmp_path / "page.html").stdout)
    wanted = RBFMMD2Benchmark(A).compute(BAD)["degree"]
    assert found["reports"]["bad"]["scores"]["degree"]["mmd2"] == wanted
    assert "LargestGaussian" in (tmp_path / "page.html").read_text(encoding="utf-8")
    refused = cli(*words, "--stability")
    assert refused.exit_code == 2
    assert "winner maps" in refused.stderr
