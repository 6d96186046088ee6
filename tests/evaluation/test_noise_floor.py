"""The noise floor against true samplers, and the samples that settle a comparison."""

from dataclasses import replace

import graphgauge as gg
import numpy as np
import pytest
from graphgauge import datasets, kernels

COLUMNS = ["degree", "clustering", "orbit"]


def sampler(graphs, protocol, seed=0):
    """Draws sets of rows, without replacement, from a pool that stands for the generator."""
    pool = gg.describe(graphs, protocol=protocol)
    generator = np.random.default_rng(seed)

    def draw(*sizes):
        order = generator.choice(len(pool), sum(sizes), replace=False)
        parts = np.split(order, np.cumsum(sizes)[:-1])
        return [replace(pool, rows={d: r[part] for d, r in pool.rows.items()}) for part in parts]

    return draw


def figures(report):
    values = {name: score.mmd2 for name, score in report.scores.items()}
    return values if report.ratio is None else {**values, "ratio": report.ratio}


def protocol_of(estimator):
    if estimator == "biased":
        return gg.Protocol.named("gran").only(COLUMNS)
    measures = {"degree": kernels.Linear(), "clustering": "clustering", "orbit": kernels.Energy()}
    return gg.Protocol(measures, estimator)


@pytest.fixture(scope="module")
def pool():
    return datasets.planar(6000, nodes=16)


@pytest.mark.parametrize(
    ("estimator", "reference", "train", "samples"),
    [
        ("biased", 40, 0, 40),
        ("biased", 40, 128, 10),
        ("biased", 40, 128, 400),
        ("unbiased", 60, 0, 20),
        ("unbiased", 30, 300, 100),
        ("paired", 50, 50, 50),
        ("linear", 60, 60, 60),
    ],
)
def test_a_true_sampler_lands_in_the_range(pool, estimator, reference, train, samples):
    protocol = protocol_of(estimator)
    draw, sides, values, means = sampler(pool, protocol), [], [], []
    for run in range(120):
        x, y, known = draw(reference, samples, train)
        found = gg.diagnose(x, y, known if train else None, run, protocol=protocol)
        for name, value in figures(found.report).items():
            floor = found.floor[name]
            sides.append((value < floor.low, value > floor.high))
            values.append(value / floor.high)
            means.append(floor.mean / floor.high)
    assert np.mean(sides, axis=0) == pytest.approx([0.055, 0.055], abs=0.04)
    if estimator == "biased":
        assert np.mean(values) == pytest.approx(np.mean(means), rel=0.1)


def test_the_training_set_shows_where_this_reference_lies(pool):
    """With many samples the floor is mostly the reference's own error, which differs by draw."""
    protocol = protocol_of("biased")
    draw, floors, values = sampler(pool, protocol), [], []
    for _ in range(30):
        found = gg.diagnose(*draw(20, 1000, 1000), protocol=protocol)
        floors.append(found.floor["clustering"].mean)
        values.append(found.report.scores["clustering"].mmd2)
    assert np.corrcoef(floors, values)[0, 1] > 0.9


def test_a_sampler_follows_a_training_set_that_is_unlike_the_reference(pool):
    protocol = protocol_of("biased")
    draw, reference = sampler(pool, protocol), datasets.planar(40, nodes=20)
    inside = []
    for _ in range(60):
        found = gg.diagnose(reference, *draw(30, 100), protocol=protocol)
        inside.append(found.floor["ratio"].low < found.report.ratio < found.floor["ratio"].high)
    assert "the sampler follows it" in str(found)
    assert 0.8 <= np.mean(inside) < 1


def test_the_reference_as_training_set_adds_nothing():
    reference, samples = datasets.planar(30, nodes=16), datasets.planar(30, nodes=16, seed=1)
    alone = gg.diagnose(reference, samples, protocol="gran")
    assert gg.diagnose(reference, samples, reference[::-1], protocol="gran").floor == alone.floor
    assert alone.floor_at(30) == alone.floor


@pytest.mark.parametrize("shared", [40, 10])
def test_a_training_set_that_holds_reference_graphs_says_nothing_of_their_error(shared):
    reference, samples, others = (datasets.planar(40, seed=seed) for seed in range(3))
    train = gg.GraphSet.concat([others, reference[:shared]])
    alone, found = (gg.diagnose(reference, samples, each).floor for each in (None, train))
    assert all(found[name] == floor for name, floor in alone.items())
    assert gg.diagnose(reference, samples, others).floor["degree"] != alone["degree"]


def test_a_users_kernel_has_the_floor_of_the_builtin_one():
    sets = [datasets.planar(30, nodes=16, seed=seed) for seed in range(3)]
    own, builtin = (
        gg.diagnose(*sets, protocol=gg.Protocol({"degree": kernel}, "biased")).floor["degree"]
        for kernel in (kernels.Custom(lambda x, y: x @ y.T), kernels.Linear())
    )
    assert own.to_dict() == pytest.approx(builtin.to_dict())


@pytest.mark.parametrize("level", [0.0, 0.03])
@pytest.mark.parametrize("figure", ["clustering", "ratio"])
def test_the_samples_needed_make_the_gap_2_8_errors_wide(pool, level, figure):
    protocol = protocol_of("biased")
    reference, train = sampler(pool, protocol)(40, 128)
    draw = sampler(gg.perturb(pool, "rewire_edges", level), protocol, seed=1)
    evaluator = gg.Evaluator(reference, train, protocol)
    deviation = np.std([figures(evaluator(*draw(100)))[figure] for _ in range(200)])
    found = gg.diagnose(reference, *draw(400), train, protocol=protocol)
    assert 65 <= found.samples_needed(figure, 2.8 * 2**0.5 * deviation) <= 150


def test_the_standard_planar_split(data):
    path = data / "graph-sets" / "planar.pkl"
    reference, train = (gg.read_graphs(path, split) for split in ("test", "train"))
    found = gg.diagnose(reference, datasets.planar(512), train, protocol="spectre")
    assert found.floor["ratio"].low < found.report.ratio < found.floor["ratio"].high
    evaluator = gg.Evaluator(reference, train, "spectre")
    few = np.mean([evaluator(datasets.planar(10, seed=seed)).ratio for seed in range(30)])
    assert found.floor_at(10)["ratio"].mean == pytest.approx(few, rel=0.2)
