import json

import numpy as np
import pytest
from graphgauge import InputError, links
from graphgauge.compat.ogb import Evaluator
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import norm
from sklearn import metrics as sk

SCORE = st.sampled_from([-np.inf, -1.0, -0.0, 0.0, 0.5, 2.0, np.inf]) | st.floats(allow_nan=False)
SCORES = st.lists(SCORE, min_size=1, max_size=30).map(np.array)


def labelled(positives, negatives):
    """Labels, and ranks in place of the scores, since scikit-learn refuses infinities."""
    labels = np.repeat([1, 0], [len(positives), len(negatives)])
    return labels, np.unique(np.concatenate([positives, negatives]), return_inverse=True)[1]


@given(SCORES, SCORES)
def test_areas_and_curves_match_scikit_learn(positives, negatives):
    metrics, truth = links.evaluate(positives, negatives), labelled(positives, negatives)
    assert metrics.roc_auc == approx(sk.roc_auc_score(*truth))
    assert metrics.average_precision == approx(sk.average_precision_score(*truth))
    np.testing.assert_allclose(
        metrics.roc_curve()[:2], sk.roc_curve(*truth, drop_intermediate=False)[:2]
    )
    np.testing.assert_allclose(metrics.pr_curve()[:2], sk.precision_recall_curve(*truth)[:2])
    assert metrics.pr_curve().thresholds.tolist() == sorted({*positives, *negatives})
    json.dumps(metrics.to_dict(), allow_nan=False)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int8, bool])
def test_large_input_in_any_type(dtype, at_each_thread_count):
    random = np.random.default_rng(0)
    positives, negatives = (
        random.normal(mean, 2, 280_000).round(4).astype(dtype)[::2] for mean in (1, 0)
    )
    truth = labelled(positives.astype(float), negatives.astype(float))
    first, *others = at_each_thread_count(lambda: links.evaluate(positives, negatives).to_dict())
    assert others == [first, first]
    assert first["roc_auc"] == approx(sk.roc_auc_score(*truth), abs=1e-12)
    assert first["average_precision"] == approx(sk.average_precision_score(*truth), abs=1e-12)
    for k in (1, 50, 70_000):
        assert links.hits(positives, negatives, k) == np.mean(positives > np.sort(negatives)[-k])


@given(SCORES, SCORES, st.integers(1, 60))
def test_ranks_match_brute_force(positives, negatives, k):
    above, reached = (
        (compare(negatives, positives[:, None])).sum(1)
        for compare in (np.greater, np.greater_equal)
    )
    ranks = {
        "optimistic": above + 1,
        "pessimistic": reached + 1,
        "average": (above + reached) / 2 + 1,
    }
    for ties, rank in ranks.items():
        rows = links.evaluate(positives, np.tile(negatives, (len(positives), 1)), ties=ties)
        assert rows.ranks.tolist() == rank.tolist() and rows.hits(k) == np.mean(rank <= k)
        shared = links.evaluate(positives, negatives, ties=ties)
        assert shared.mrr == approx(np.mean(1 / rank)) == rows.mrr
    assert rows.roc_auc == approx(shared.roc_auc)
    if k <= len(negatives):
        expected = np.mean(positives > np.sort(negatives)[-k])
        assert shared.hits(k) == expected == links.hits(positives, negatives, k)
    labels, scores = labelled(positives, negatives)
    if k <= len(scores):
        shares = [labels[scores == score].mean() for score in np.sort(scores)[-k:]]
        assert shared.precision_at(k) == approx(np.mean(shares))


@given(SCORES, SCORES, SCORE)
def test_thresholds_match_brute_force(positives, negatives, threshold):
    def f1(tp, fp):
        return 2 * tp / (tp + fp + len(positives))

    metrics = links.evaluate(positives, negatives)
    at = metrics.at_threshold(threshold)
    assert (at.tp, at.fp) == ((positives > threshold).sum(), (negatives > threshold).sum())
    assert (at.tp + at.fn, at.fp + at.tn) == (len(positives), len(negatives))
    assert at.f1 == approx(f1(at.tp, at.fp))
    cuts = [-np.inf, *positives, *negatives]
    best = max(f1((positives > cut).sum(), (negatives > cut).sum()) for cut in cuts)
    assert metrics.best_f1().f1 == approx(best)


def test_known_answers():
    at = links.evaluate([0.99, 0.95, 0.93, 0.60], [0.90, 0.70, 0.20]).at_threshold(0.89)
    assert (at.tp, at.fp, at.fn, at.tn, at.precision, at.recall) == (3, 1, 1, 2, 0.75, 0.75)
    assert links.evaluate([1], [[1, 1, 1, 1]]).mrr == 1 / 3
    assert links.evaluate(np.float32([0.1]), np.float32([0])).at_threshold(0.1).tp == 0
    assert links.evaluate([-np.inf, 0], [-1]).best_f1().f1 == 2 / 3
    assert links.evaluate([[1], [3]], [[2], [0]]).roc_auc == 0.75


@pytest.mark.parametrize("size", [40, 70_000])
def test_delong_interval_matches_its_definition(size):
    random = np.random.default_rng(1)
    positives, negatives = random.normal(0.5, 1, size).round(1), random.normal(0, 1, 60).round(1)
    wins = (positives[:, None] > negatives) + 0.5 * (positives[:, None] == negatives)
    variance = wins.mean(1).var(ddof=1) / size + wins.mean(0).var(ddof=1) / 60
    expected = norm.interval(0.9, wins.mean(), variance**0.5)
    assert links.evaluate(positives, negatives).auc_interval(0.9) == approx(expected, abs=1e-10)


@given(SCORES, SCORES)
def test_true_prevalence_is_that_of_repeated_negatives(positives, negatives):
    # So many copies that the sample supports every figure with a negative above its threshold.
    negatives = np.repeat(np.append(negatives, np.inf), 1000)
    weighted = links.evaluate(positives, negatives).at_true_prevalence(7 * len(negatives))
    repeated = links.evaluate(positives, np.repeat(negatives, 7))
    assert weighted.average_precision == approx(repeated.average_precision)
    assert weighted.precision_at(6000) == approx(repeated.precision_at(6000))
    assert weighted.at_threshold(0).to_dict() == approx(repeated.at_threshold(0).to_dict())
    assert weighted.best_f1().f1 == approx(repeated.best_f1().f1)


def test_changed_rows_are_noticed():
    negatives = np.zeros((3, 4))
    metrics = links.evaluate([1.0, 2, 3], negatives)
    negatives[1, 2] = 0.5
    with pytest.raises(InputError, match="changed"):
        metrics.at_threshold(0)


@pytest.mark.parametrize(
    ("positives", "negatives", "message"),
    [
        ([1, np.nan], [0], r"positive_scores\[1\] is NaN"),
        ([1], [0] * 500 + [np.nan] + [0] * 99, r"negative_scores\[500\] is NaN"),
        ([np.nan], [[0, 0]], r"positive_scores\[0\] is NaN"),
        ([1, 1], [[0, 0], [np.nan, 0]], r"negative_scores\[1, 0\] is NaN"),
        ([], [1], "positive_scores is empty"),
        ([1, 2], [[1, 2, 3]], r"\(2, k\)"),
        (["a"], [1], "real numbers"),
    ],
)
def test_bad_scores_are_named(positives, negatives, message):
    for call in (links.evaluate, lambda *sides: links.hits(*sides, 1)):
        with pytest.raises(InputError, match=message):
            call(positives, negatives)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 1, 0, 0], [0.9, 0.8, 0.1, 0.2]),
        (np.float32([1, 0, 1, 0]), np.float32([2.5, -1, 0.5, 0])),
        ([True, False, True], [3.0, 0.0, 2.0]),
        ([[1], [-1], [1]], [[0.9], [0.3], [0.7]]),
        ([1] * 10 + [0] * 10, range(20)),
        ([0.9, 0.8, 0.1, 0.2], [1, 1, 0, 0]),
        ([0.9, 0.8, 0.1, 0.2], [1.0, 1.0, 0.0, 0.0]),
        ([0.9, 0.8, 0.1, 0.2], [[1.0], [1.0], [0.0], [0.0]]),
        ([1, 1, 0, 0], [[0.9], [0.8], [0.1], [0.2]]),
        ([1, 1, 0, 0], [[0.1, 0.9], [0.2, 0.8], [0.9, 0.1], [0.8, 0.2]]),
        ([1, 0] * 10, [[0.0, 1.0], [1.0, 0.0]] * 10),
        (np.linspace(0, 1, 400), np.repeat([1.0, 0.0], 200)),
        (np.linspace(0, 1, 400), np.tile([1.0] + [0.0] * 19, 20)),
        (np.arange(400.0) % 7, np.repeat([1.0, 0.0], 200)),
        (np.tile([3.0, 0, 0, 1], 100), np.tile([1.0, 0, 0, 1], 100)),
        (np.tile([1.0, 0, 0, 1], 100), np.tile([3.0, 0, 0, 1], 100)),
    ],
)
def test_labels_and_scores_are_refused_with_the_right_call(first, second):
    calls = links.evaluate, lambda *s: links.hits(*s, 1), lambda *s: links.compare({"a": s})
    for call in calls:
        with pytest.raises(InputError, match=r"links.evaluate\(scores\[labels == 1\], scores"):
            call(first, second)


@pytest.mark.parametrize("size", [4, 40, 4000])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_labels_beside_hard_predictions_get_a_question(size, is_sorted):
    random = np.random.default_rng(0)
    for positives in {2, size // 2, max(size // 10, 2)}:
        labels = np.arange(size) < positives
        labels = labels if is_sorted else random.permutation(labels)
        guess = random.random(size)
        for predicted in (labels, labels ^ (guess < 0.2), guess < 0.1, guess < 0, guess < 1):
            for form in (predicted, 1.0 * predicted[:, None], 2 * predicted - 1):
                with pytest.raises(InputError, match=r"labels and predictions.*labels == 1.*doub"):
                    links.evaluate(1 * labels, form)
        for pair in ((labels, labels), (~labels, ~labels), (labels ^ (guess < 0.001), labels)):
            with pytest.raises(InputError, match="labels and predictions"):
                links.compare({"a": pair})


@pytest.mark.parametrize("edges", [0.1, 0.3, 0.48])
@pytest.mark.parametrize("rates", [(0.9, 0.1), (0.55, 0.45), (0.16, 0.002), (0.99, 0.8)])
def test_shuffled_labels_beside_any_useful_predictions_get_a_question(edges, rates):
    random = np.random.default_rng(0)
    labels = random.random(5000) < edges
    with pytest.raises(InputError, match="labels and predictions"):
        links.evaluate(labels, random.random(5000) < np.where(labels, *rates))


@pytest.mark.parametrize("rates", [(0.46, 0.006), (0.16, 0), (0.26, 0.02), (0.9, 0.5), (0.7, 0.65)])
def test_a_thresholded_heuristic_and_edgebank_need_no_question(rates):
    random = np.random.default_rng(0)
    edges, negatives = (random.random(2000) < rate for rate in rates)
    if rates[0] > 0.5 < rates[1]:
        # As with historical negatives, a source with no past scores 0 on both sides.
        edges[::20] = negatives[::20] = False
    auc = (1 + edges.mean() - negatives.mean()) / 2
    assert links.evaluate(edges, negatives).roc_auc == approx(auc)


def test_each_answer_about_scores_of_zero_and_one_works(tmp_path):
    split = links.split(links.Network([(i, i + 1) for i in range(100)]), test=10, val=0)
    sides = 1 * (np.arange(10) < 5), 1 * (np.arange(10) < 1)
    np.savez(tmp_path / "a.npz", y_pred_pos=sides[0], y_pred_neg=sides[1])
    assert links.evaluate(*(2 * side for side in sides)).roc_auc == approx(0.7)
    assert links.compare({"a": sides}, split).metrics["a"].roc_auc == approx(0.7)
    assert links.read_scores(tmp_path / "a.npz")["a"][0].tolist() == sides[0].tolist()


def test_scores_of_zero_and_one_are_still_scores():
    assert links.evaluate([1, 1, 0, 1], [0, 1, 0, 0]).roc_auc == 0.75
    assert links.evaluate([1.0, 0.0, 1.0], [0.0, 2.0, 0.0]).roc_auc == approx(5 / 9)
    assert links.evaluate([1.0, 1.0, 1.0], [0.5, 0.2, 0.1]).roc_auc == 1
    sides = {"y_pred_pos": np.array([1.0, 1, 0, 0]), "y_pred_neg": np.array([0.9, 0.8, 0.1, 0.2])}
    assert Evaluator("ogbl-vessel").eval(sides) == {"rocauc": 0.5}


@pytest.mark.parametrize("size", [5, 40, 400, 4000])
def test_counts_that_are_0_or_1_on_one_side_are_still_scores(size):
    random = np.random.default_rng(0)
    for _ in range(50):
        counts = random.poisson(1.5, size).astype(float)
        edges, negatives = (1.0 * (random.random(size) < share) for share in (0.7, 0.1))
        assert links.evaluate(counts, negatives).num_positives == size
        # So few could as well be labels and predictions, and need the answer to that question.
        scale = 2 if size < 100 else 1
        assert links.evaluate(scale * edges, scale * negatives[:, None]).per_positive
        assert links.evaluate(edges, 1.0 * (random.random((size, 2)) < 0.1)).per_positive
    # Jaccard's score is 1 for two leaves of one node.
    assert links.evaluate([0.5, 0.2, 0.0, 0.25], [0.0, 1.0, 0.0, 0.0]).roc_auc == approx(21 / 32)


def test_hits_needs_enough_negatives():
    with pytest.raises(InputError, match="needs at least 20 negatives, but there are 2"):
        links.evaluate([1], [0, 0]).hits(20)


@pytest.mark.parametrize("scores", [[1.0, 1.0], [np.inf, -np.inf], [1e300, -1e300], [0.3, 0.9]])
def test_plots_take_any_scores(scores):
    figure = links.evaluate(scores, scores[::-1]).plot()
    assert len(figure.axes) == 3
    assert np.isfinite(figure.axes[2].get_xlim()).all()
