import json
import pickle

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from feature_cases import label, labelled, molecule, planar
from graphgauge._core import classifier as core
from graphgauge.rows import as_rows
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def normal(count, seed, mean=0.0, spread=1.0):
    rows = np.random.default_rng(seed).normal(size=(count, 3))
    rows[:, 0] = mean + spread * rows[:, 0]
    return rows


def score(x, y, **options):
    return gg.classifier_score({"x": x}, {"x": y}, **options).score


def true_distance(mean, spread):
    def integrand(x):
        p, q = norm.pdf(x), norm.pdf(x, mean, spread)
        return (p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))) / 2

    return np.sqrt(quad(integrand, -9, 12)[0])


def described(graphs):
    kinds = gg.descriptors.Degree(), gg.descriptors.Orbit(), gg.descriptors.WeisfeilerLehman(1)
    return {kind.name: kind(graphs) for kind in kinds}


@pytest.fixture(scope="module")
def planar_graphs():
    return gg.GraphSet([planar(seed) for seed in range(400)])


@pytest.mark.parametrize(("mean", "spread"), [(1, 1), (3, 1), (0, 3)])
@pytest.mark.parametrize("sizes", [(1500, 1500), (6000, 600), (600, 6000)])
def test_is_close_to_the_jensen_shannon_distance(mean, spread, sizes):
    x, y = normal(sizes[0], 0), normal(sizes[1], 1, mean, spread)
    assert score(x, y, splits=1) == pytest.approx(true_distance(mean, spread), abs=0.05)
    # The true densities, on these very samples, give what the score is a lower bound of.
    p, q = norm().pdf, norm(mean, spread).pdf
    right = [own(v) / (p(v) + q(v)) for own, v in ((p, x[:, 0]), (q, y[:, 0]))]
    ideal = np.sqrt(1 + np.mean([np.log2(each).mean() for each in right]))
    assert ideal - 0.05 < score(x, y) < ideal + 0.02


def test_default_classifier_is_calibrated():
    x, y = (
        np.vstack([normal(1000, i, mean), normal(5000, i + 2, mean)])
        for i, mean in enumerate([1.5, 0])
    )
    ((_, said),) = core.probabilities(
        [(as_rows(x).arrays, as_rows(y).arrays)], (np.arange(6000),) * 2, 1000
    )
    for low in np.arange(0, 1, 0.2):
        inside = (low <= said) & (said < low + 0.2)
        assert np.mean(np.flatnonzero(inside) < 5000) == pytest.approx(
            said[inside].mean(), abs=0.06
        )


def test_two_halves_score_near_zero(planar_graphs):
    halves = described(planar_graphs[:200]), described(planar_graphs[200:])
    assert np.mean([gg.classifier_score(*halves, seed=seed).score for seed in range(4)]) < 0.08


def test_planar_against_random_scores_near_one(planar_graphs):
    random = [nx.gnm_random_graph(40, 107, seed=seed) for seed in range(200)]
    assert gg.classifier_score(described(planar_graphs), described(random)).score > 0.98


def test_rises_with_perturbation(planar_graphs):
    reference, levels = described(planar_graphs[:200]), (0, 0.005, 0.02, 0.2)
    perturbed = [gg.perturb(planar_graphs[200:], "rewire_edges", level) for level in levels]
    scores = [gg.classifier_score(reference, described(graphs)).score for graphs in perturbed]
    assert np.all(np.diff(scores) > 0.03)


def test_hashed_rows_wider_than_the_classifier_sees():
    nspdk = gg.descriptors.NSPDK()
    rows = nspdk(labelled([molecule(seed) for seed in range(300)]))
    other = nspdk(labelled([label(molecule(seed), seed, atoms=2) for seed in range(300, 400)]))
    assert score(rows[:150], rows[150:]) < 0.15
    assert score(rows, other) > 0.8


def test_the_descriptor_is_chosen_without_the_held_out_graphs():
    reference, generated = (
        {name: normal(40, 10 * side + name) for name in range(10)} for side in range(2)
    )
    results = [gg.classifier_score(reference, generated, seed=seed, splits=1) for seed in range(10)]
    assert all(result.score == result.by_descriptor[result.descriptor] for result in results)
    assert any(result.score < max(result.by_descriptor.values()) for result in results)
    generated[4] = normal(40, 99, mean=4)
    assert gg.classifier_score(reference, generated).descriptor == 4


@pytest.mark.parametrize("classifier", [None, LogisticRegression()], ids=repr)
def test_duplicates(classifier):
    x = normal(200, 0)
    assert score(x, x, classifier=classifier) < 0.05
    assert score(np.ones((20, 2)), np.ones((9, 2)), classifier=classifier) == 0
    assert score(np.zeros((20, 2)), np.zeros((9, 2)), classifier=classifier) == 0
    assert score(np.ones((99, 2)), np.full((99, 2), 2), classifier=classifier) > 0.97


def test_a_collapsed_model_scores_high():
    assert score(normal(300, 0), np.tile(normal(1, 1), (300, 1))) > 0.85


@pytest.mark.parametrize(
    "classifier",
    [None, GaussianNB(), LinearSVC(), make_pipeline(RandomForestClassifier(5))],
    ids=lambda classifier: type(classifier).__name__,
)
def test_any_classifier_is_seeded_and_left_unchanged(classifier):
    before = pickle.dumps(classifier)
    x, y = normal(200, 0), normal(120, 1, mean=7)
    first, second = (score(x, y, classifier=classifier, seed=5, splits=2) for _ in range(2))
    assert first == second > 0.8
    assert 0 <= score(x[:8], y[:8], classifier=classifier, splits=2) <= 1
    assert pickle.dumps(classifier) == before


def test_golden_result():
    sides = {"x": normal(100, 0)}, {"x": normal(100, 1, mean=2)}
    result = gg.classifier_score(*sides, seed=3, splits=1)
    expected = pytest.approx(0.633121, abs=1e-5)
    assert json.loads(json.dumps(pickle.loads(pickle.dumps(result)).to_dict())) == {
        "score": expected,
        "descriptor": "x",
        "by_descriptor": {"x": expected},
        "stderr": result.stderr,
        "splits": 1,
    }


def test_the_seed_matters_little():
    x, y = normal(40, 0), normal(40, 1, mean=1)
    single = np.std([score(x, y, seed=seed, splits=1) for seed in range(20)])
    assert np.std([score(x, y, seed=seed) for seed in range(6)]) < single / 3


@pytest.mark.parametrize(("sizes", "mean"), [((40, 40), 1), ((40, 40), 3), ((600, 100), 1)])
def test_the_error_is_the_spread_over_fresh_samples(sizes, mean):
    results = [
        gg.classifier_score({"x": normal(sizes[0], i)}, {"x": normal(sizes[1], 99 + i, mean)})
        for i in range(24)
    ]
    spread = np.std([result.score for result in results], ddof=1)
    assert 2 / 3 < np.mean([result.stderr for result in results]) / spread < 3 / 2


def test_the_error_covers_a_difference_that_is_barely_found():
    results = [
        gg.classifier_score({"x": normal(40, i)}, {"x": normal(40, 999 + i, 1)}) for i in range(80)
    ]
    scores, errors = np.transpose([(result.score, result.stderr) for result in results])
    assert scores.min() < 0.05 < 0.4 < scores.max()
    assert 0.8 < errors.mean() / scores.std(ddof=1) < 1.25


@pytest.mark.parametrize(
    ("size", "mean", "spread"), [(40, 0, 1.35), (128, 0.4, 1), (1024, 0.15, 1)]
)
def test_the_error_covers_where_a_sample_may_miss_the_difference(size, mean, spread):
    results = [
        gg.classifier_score({"x": normal(size, i)}, {"x": spread * normal(size, 999 + i, mean)})
        for i in range(40)
    ]
    scores, errors = np.transpose([(result.score, result.stderr) for result in results])
    assert scores.min() < 0.1 * scores.mean()
    assert np.mean(np.abs(scores - scores.mean()) <= 2 * errors) >= 0.92
    assert errors.mean() < 2 * scores.std(ddof=1)


def test_sets_that_are_alike_are_not_told_apart():
    results = [
        gg.classifier_score({"x": normal(40, i)}, {"x": normal(40, 99 + i)}) for i in range(30)
    ]
    errors = np.array([result.stderr for result in results])
    assert errors.max() < 1 / np.sqrt(40)
    assert np.mean([result.score < 2 * result.stderr for result in results]) >= 0.9


def test_the_thread_count_changes_no_digit(at_each_thread_count):
    sides = [{"a": normal(1200, side), "b": normal(1200, 2 + side, side)} for side in range(2)]
    first, *others = at_each_thread_count(lambda: gg.classifier_score(*sides))
    assert others == [first, first]


def test_rows_of_any_scale():
    x, y = normal(30, 0), normal(30, 1, mean=3)
    for scale in (1e-70, 1e69):
        assert score(scale * x, scale * y) == pytest.approx(score(x, y), abs=1e-6)
    assert 0 <= score(1e-300 * x, 1e-300 * y) <= 1


def test_a_sample_without_hard_graphs_still_has_an_error():
    for x, y in (normal(40, 0), normal(40, 1, mean=20)), (np.ones((40, 2)), np.ones((40, 2))):
        assert gg.classifier_score({"x": x}, {"x": y}).stderr > 0.015


def test_reports_show_the_error():
    sets = gg.datasets.tree(20), gg.datasets.tree(20, seed=1)
    report = gg.evaluate(*sets, descriptors="degree", extras=["classifier"])
    found = report.classifier
    assert report.to_flat_dict()["classifier/stderr"] == found.stderr > 0
    assert found.to_flat_dict()["score/stderr"] == found.stderr
    assert "±" in next(line for line in str(report).splitlines() if line.startswith("Classifier"))


def test_refusals():
    x = normal(20, 0)
    for reference, generated, options, message in [
        (x, x, {}, "must map descriptor names"),
        ({"a": x}, {"b": x}, {}, "give the same ones"),
        ({"a": x}, {"a": x[:7]}, {}, "8 generated graphs or more, not 7"),
        ({"a": x, "b": x[1:]}, {"a": x, "b": x}, {}, "one row for each reference graph"),
        ({"a": x}, {"a": x}, {"classifier": LogisticRegression}, "scikit-learn classifier"),
        ({"a": x}, {"a": x}, {"seed": -1}, "seed"),
        ({"a": x}, {"a": x}, {"splits": 0}, "splits"),
    ]:
        with pytest.raises(gg.InputError, match=message):
            gg.classifier_score(reference, generated, **options)
