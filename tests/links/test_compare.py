import csv
import json
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import scipy.io
from graphgauge import InputError, links
from graphgauge.links.measures.paired import holm
from link_cases import random_network
from pytest import approx
from scipy import stats
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve

METRICS = ("roc_auc", "average_precision", "mrr", "hits@10", "precision@50")


@pytest.fixture(scope="module")
def network():
    return links.Network(nx.powerlaw_cluster_graph(250, 6, 0.6, seed=0))


def model(random, skill=1.0, sizes=(150, 200), digits=8):
    return tuple(random.normal(m, 1, n).round(digits) for m, n in zip((skill, 0), sizes))


def placements(positives, negatives):
    wins = (positives[:, None] > negatives) + 0.5 * (positives[:, None] == negatives)
    return wins.mean(1), wins.mean(0)


def with_node_errors(split, errors, skill=1.0):
    pairs = split.test, split.test_neg
    return tuple(mean + errors[p].sum(-1) for mean, p in zip((skill, 0), pairs))


@pytest.mark.parametrize("digits", [0, 1, 8])
@pytest.mark.parametrize("sizes", [(30, 35), (150, 200), (70_000, 40)])
def test_the_auc_test_is_delongs(sizes, digits, at_each_thread_count):
    random = np.random.default_rng(0)
    scores = {"A": model(random, 1, sizes, digits), "B": model(random, 0.8, sizes, digits)}
    gaps = [a - b for a, b in zip(placements(*scores["A"]), placements(*scores["B"]))]
    stderr = sum(gap.var(ddof=1) / len(gap) for gap in gaps) ** 0.5
    pair, *others = at_each_thread_count(lambda: links.compare(scores).pairs[0])
    assert others == [pair, pair]
    assert (pair.difference, pair.stderr) == approx((gaps[0].mean(), stderr))
    assert (
        pair.pvalue == pair.holm_pvalue == approx(2 * stats.norm.sf(abs(gaps[0].mean()) / stderr))
    )


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_with_a_split_the_variance_is_over_all_pairs_that_share_a_node(kind):
    split, random = links.split(random_network(kind, 40, 0.3), 0.3), np.random.default_rng(0)
    scores = {
        name: (random.normal(size=40)[split.test].sum(1), random.normal(size=len(split.test_neg)))
        for name in "AB"
    }
    gaps = [a - b for a, b in zip(placements(*scores["A"]), placements(*scores["B"]))]
    shares = np.concatenate([(g - g.mean()) / (len(g) * (len(g) - 1)) ** 0.5 for g in gaps])
    pairs = np.concatenate([split.test, split.test_neg])
    pairs[:, 1] += 1000 * (kind == "bipartite")
    touching = (pairs[:, None, :, None] == pairs[None, :, None, :]).any(axis=(2, 3))
    assert shares @ touching @ shares > shares @ shares
    assert links.compare(scores, split).pairs[0].stderr ** 2 == approx(shares @ touching @ shares)


@pytest.mark.parametrize("metric", ["average_precision", "hits@50", "precision@400"])
def test_standard_errors_are_those_of_new_samples(metric):
    random, pairs = np.random.default_rng(0), []
    for _ in range(300):
        common = model(random, 1.5, (500, 1000))
        scores = {m: tuple(s + random.normal(0, 0.7, len(s)) for s in common) for m in "AB"}
        pairs.append(links.compare(scores, metric=metric).pairs[0])
    spread = np.std([pair.difference for pair in pairs])
    assert 0.9 < np.mean([pair.stderr for pair in pairs]) / spread < 1.25


@pytest.mark.parametrize("options", [{}, {"negatives": "corrupt", "ratio": 12}])
def test_the_level_holds_when_errors_are_tied_to_nodes(network, options):
    split, random = links.split(network, 0.25, **options), np.random.default_rng(0)
    plain, corrected = [], []
    for _ in range(250):
        scores = {name: with_node_errors(split, random.normal(size=250)) for name in "AB"}
        plain.append(links.compare(scores).pairs[0].pvalue)
        corrected.append([links.compare(scores, split).pairs_on(m)[0].pvalue for m in METRICS])
    assert np.mean(np.array(plain) < 0.05) > 0.12
    assert (np.mean(np.array(corrected) < 0.05, axis=0) < 0.085).all()


def test_the_level_of_hits_holds_with_few_distinct_scores():
    random = np.random.default_rng(0)
    results = [
        links.compare({m: model(random, 2, (400, 300), 0) for m in "AB"}) for _ in range(300)
    ]
    for metric in ("hits@1", "hits@3", "hits@20"):
        assert np.mean([result.pairs_on(metric)[0].pvalue < 0.05 for result in results]) < 0.08


@pytest.mark.parametrize("plan", ["seeds", "folds", "one split"])
def test_the_level_holds_over_runs_that_share_errors(network, plan):
    splits = {
        "seeds": [links.split(network, 0.4, seed=seed) for seed in range(5)],
        "folds": links.folds(network, 5),
        "one split": [links.split(network, 0.2)] * 5,
    }[plan]
    random, plain, corrected = np.random.default_rng(0), [], []
    for _ in range(150):
        errors = random.normal(size=(2, 1, 250)) + random.normal(size=(2, 5, 250))
        scores = {m: list(map(with_node_errors, splits, own)) for m, own in zip("AB", errors)}
        result = links.compare(scores, splits)
        aucs = [[run.metrics[name].roc_auc for run in result.runs] for name in "AB"]
        plain.append(stats.ttest_rel(*aucs).pvalue < 0.05)
        corrected.append(result.pairs[0].pvalue < 0.05)
    assert np.mean(corrected) < 0.09 and np.mean(plain) > 0.15


def test_a_real_difference_is_found_on_every_metric(network):
    split, random = links.split(network, 0.25), np.random.default_rng(0)
    skills = {"weak": 0.5, "strong": 6}
    scores = {m: with_node_errors(split, random.normal(size=250), s) for m, s in skills.items()}
    result = links.compare(scores, split)
    assert [result.pairs_on(metric)[0].winner for metric in METRICS[:4]] == ["strong"] * 4
    assert result.verdict == "strong is better than weak on AUC in this run (p < 0.001)."


def test_repeating_a_run_adds_no_evidence(network):
    split, random = links.split(network), np.random.default_rng(0)
    scores = {name: with_node_errors(split, random.normal(size=250)) for name in "AB"}
    repeated = {name: [sides] * 20 for name, sides in scores.items()}
    for given in (split, None):
        for metric in METRICS:
            once, often = (links.compare(s, given).pairs_on(metric)[0] for s in (scores, repeated))
            assert often.stderr == approx(once.stderr)


def test_runs_give_means_deviations_and_at_least_nadeau_and_bengios_variance():
    random = np.random.default_rng(0)
    scores = {
        m: [model(random, s, (150 + r, 200)) for r in range(5)] for m, s in {"A": 2, "B": 1}.items()
    }
    result = links.compare(scores, metric="average_precision")
    found = {
        name: np.array(
            [
                average_precision_score(np.repeat([1, 0], list(map(len, run))), np.concatenate(run))
                for run in runs
            ]
        )
        for name, runs in scores.items()
    }
    assert result.means["A"]["average_precision"] == approx(
        (found["A"].mean(), found["A"].std(ddof=1))
    )
    gaps = found["A"] - found["B"]
    statistic = gaps.mean() / (gaps.var(ddof=1) * (1 / 5 + 1 / 4)) ** 0.5
    assert result.pairs[0].pvalue == approx(2 * stats.t.sf(statistic, 4))
    assert r"A & \textbf{0.9" in result.render("latex") and r"$\pm$" in result.render("latex")
    row = next(csv.DictReader(result.render("csv").splitlines()))
    assert (float(row["AP"]), float(row["AP spread"])) == result.means["A"]["average_precision"]


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == approx([0.04, 0.09, 0.09, 0.025, 0.9])
    random = np.random.default_rng(0)
    pairs = links.compare({name: model(random) for name in "ABCD"}).pairs
    assert [(pair.first, pair.second) for pair in pairs] == list(combinations("ABCD", 2))
    assert [pair.holm_pvalue for pair in pairs] == holm([pair.pvalue for pair in pairs])


def bold(table):
    return {row[0] for row in table.rows if any(getattr(cell, "best", False) for cell in row)}


def test_bold_means_best_beyond_noise():
    random = np.random.default_rng(0)
    good, poor = model(random, 3), model(random, 0.2)
    twin = tuple(side + random.normal(0, 0.2, len(side)) for side in good)
    assert bold(links.compare({"good": good, "poor": poor}).tables()[0]) == {"good"}
    level = links.compare({"poor": poor, "good": good, "twin": twin})
    assert not bold(level.tables()[0])
    assert "but can't be told apart from" in level.verdict
    assert level.verdict.endswith("It is better than poor.")
    untested = links.Comparison({"good": links.evaluate(*good), "poor": links.evaluate(*poor)})
    assert not bold(untested.tables()[0]) and "pairs" not in untested.to_dict()
    with pytest.raises(InputError, match=r"links\.compare"):
        _ = untested.pairs


def test_bold_against_all_non_edges(network):
    split = links.split(network, 0.3)
    apart = links.baselines(split, ["jaccard", "resource_allocation"]).tables()[2]
    assert "all" in apart.title and bold(apart) == {"resource_allocation"}
    twins = links.baselines(split, ["common_neighbors", "common_neighbours"])
    assert not any(map(bold, twins.tables())) and twins.pairs[0].pvalue == 1


@pytest.mark.parametrize(
    ("first", "second", "pvalue"),
    [
        (([1], [0]), ([0], [1]), 1),
        (([3, 4], [0, 1]), ([0, 2.5], [2, 3]), 0.5),
        (([2, 3], [0, 1]), ([0, 0], [0, 0]), 0.5),
        (([np.inf, 1], [-np.inf, 2]), ([np.inf, 1], [-np.inf, 2]), 1),
    ],
)
def test_tiny_samples_prove_nothing(first, second, pvalue):
    result = links.compare({"a": first, "b": second}, k=1)
    assert result.pairs[0].pvalue == pvalue and not any(map(bold, result.tables()))
    json.dumps(result.to_dict(), allow_nan=False)


def test_later_changes_to_the_scores_change_nothing():
    random = np.random.default_rng(0)
    scores = {name: model(random) for name in "AB"}
    expected, result = links.compare(scores).to_dict(), links.compare(scores)
    random.shuffle(scores["A"][0])
    assert result.to_dict() == expected


def assert_thresholds_come_from_validation(split):
    result = links.baselines(split)
    assert len(result.confusions) >= 4
    for name, at in result.confusions.items():
        val, val_neg, test, test_neg = (
            links.score(split.pruned, getattr(split, part), name)
            for part in ("val", "val_neg", "test", "test_neg")
        )
        truth, scores = np.repeat([1, 0], [len(val), len(val_neg)]), np.append(val, val_neg)
        precision, recall, cuts = precision_recall_curve(truth, scores)
        f1 = 2 * precision * recall / (precision + recall).clip(1e-300)
        best = f1[:-1][cuts > scores.min()].max()
        assert f1_score(truth, scores > at.threshold) == approx(best)
        assert (at.tp, at.fp) == ((test > at.threshold).sum(), (test_neg > at.threshold).sum())
        assert at.fn + at.tn > 0
    titles = " ".join(axes.get_title() for axes in result.plot().axes)
    shown = f"{result} {json.dumps(result.to_dict())} {titles}".lower()
    assert not any(text in shown for text in ("best f1", "best_f1", "-inf"))
    assert not links.baselines(split, part="val").confusions


def test_thresholds_come_from_validation():
    # With so few triangles, predicting every pair has the best F1 of all.
    split = links.split(links.Network(nx.powerlaw_cluster_graph(400, 2, 0.4, seed=0)))
    assert links.baselines(split).validation["adamic_adar"].best_f1().threshold == -np.inf
    assert_thresholds_come_from_validation(split)


def test_thresholds_on_cora_come_from_validation(data):
    split = links.split(links.read_network(data / "networks" / "cora.cites"))
    assert_thresholds_come_from_validation(split)


def test_a_threshold_that_predicts_every_pair_has_no_matrix():
    scores = {"a": ([3, 2], [1, 2]), "flat": ([1, 1], [1, 1])}
    for options in ({"validation": scores}, {"threshold": 0}):
        result = links.compare(scores, **options)
        assert list(result.confusions) == (["a"] if "validation" in options else [])
        assert "flat has no confusion matrix" in str(result)
        assert "at_threshold" not in result.to_dict()["metrics"]["flat"]
        assert len(result.plot().axes) == 4 + len(result.confusions)
        assert len(result.render("csv").splitlines()) == 3
    assert not links.compare(scores).confusions


def test_a_report_records_the_network_the_seed_and_the_negatives(network):
    split = links.split(network, negatives="corrupt", ratio=7, seed=31)
    result = links.baselines(split, "jaccard")
    record = result.to_dict()["split"]
    assert (record["seed"], record["part"], record["settings"]) == (31, "test", split.settings)
    assert record["network"]["num_edges"] == network.num_edges
    renamed = links.baselines(links.split(links.Network(249 - network.edges)), "jaccard")
    assert renamed.to_dict()["split"]["network"]["checksum"] != record["network"]["checksum"]
    for format in ("markdown", "latex", "html"):
        assert f"{network!r}, with seed 31; corrupt negatives, 7 for each" in result.render(format)


def assert_five_seeds_give_a_verdict(edges, cli, tmp_path):
    names = ["resource_allocation", "preferential_attachment"]
    np.savetxt(tmp_path / "edges.txt", edges, "%d")
    network = links.read_network(tmp_path / "edges.txt")
    result = links.baselines([links.split(network, seed=seed) for seed in range(5)], names)
    assert result.verdict.startswith(f"{names[0]} is better than {names[1]} on AUC")
    assert bold(result.tables()[0]) == {names[0]} and "seeds 0, 1, 2, 3, 4" in str(result)
    folders = [tmp_path / f"seed-{seed}" for seed in range(5)]
    for seed, folder in enumerate(folders):
        cli("links", "split", tmp_path / "edges.txt", "-o", folder, "--seed", seed)
    words = "links", "baselines", *folders, "--heuristic", names[0], "--heuristic", names[1]
    assert json.loads(cli(*words, "--format", "json").stdout) == result.to_dict()
    printed = cli(*words, "--html", tmp_path / "page.html").stdout
    assert result.verdict in printed and "±" in printed
    assert "<img" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_five_seeds_give_a_verdict(cli, tmp_path):
    edges = list(nx.powerlaw_cluster_graph(300, 4, 0.9, seed=0).edges)
    assert_five_seeds_give_a_verdict(edges, cli, tmp_path)


def test_five_seeds_on_usair_give_a_verdict(data, cli, tmp_path):
    network = links.Network(scipy.io.loadmat(data / "networks" / "USAir.mat")["net"])
    assert_five_seeds_give_a_verdict(network.edges, cli, tmp_path)


def test_baselines_take_folds_and_other_tools_folders(network, cli, tmp_path):
    folds = links.folds(network, 3)
    np.savetxt(tmp_path / "edges.txt", network.edges, "%d")
    cli("links", "split", tmp_path / "edges.txt", "-o", tmp_path / "cross", "--folds", 3)
    assert links.baselines(tmp_path / "cross").means == links.baselines(folds).means
    (tmp_path / "theirs").mkdir()
    for name in ("train", "test", "test_neg"):
        np.savetxt(tmp_path / "theirs" / f"{name}.txt", getattr(folds[0], name) + 10, "%d")
    theirs = json.loads(cli("links", "baselines", tmp_path / "theirs", "--format", "json").stdout)
    ours = links.baselines(folds[0]).to_dict()
    assert theirs["exact"] == ours["exact"] and theirs["verdict"] == ours["verdict"]
    assert theirs["split"]["seed"] is None and theirs["non_edges"] is None


SIDES = [3, 2, 4], [1, 2]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({}, {}, "at least one name"),
        ({"a": links.evaluate(*SIDES)}, {}, r"models\['a'\] must be \(positive_scores"),
        ({"a": SIDES, "b": ([1, 2], [1, 2])}, {}, r"same pairs.*\(3,\) and \(2,\)"),
        ({"a": [SIDES] * 2, "b": [SIDES] * 3}, {}, "'a' has 2 and 'b' has 3"),
        (
            {"a": [SIDES, ([1, 2], [0, np.nan])]},
            {},
            r"models\['a'\]\[1\]: negative_scores\[1\] is NaN",
        ),
        ({"a": SIDES}, {"metric": "f1"}, "metric must be"),
        ({"a": SIDES}, {"validation": {"b": SIDES}}, "'b' has validation scores"),
        ({"a": SIDES}, {"validation": {"a": SIDES}, "part": "val"}, "part that chose them"),
        ({"a": SIDES}, {"split": links.split([(0, i) for i in range(1, 21)])}, r"need \(2,\)"),
        ({"a": SIDES}, {"split": links.folds([(0, i) for i in range(1, 21)], 2)}, "list of 2 runs"),
    ],
)
def test_bad_requests_are_named(models, options, message):
    with pytest.raises(InputError, match=message):
        links.compare(models, **options)


@pytest.mark.parametrize("shape", [(3, 20), (5, 20), (8, 20), (8, 200)])
@pytest.mark.parametrize("each", [False, True])
def test_the_level_holds_with_few_positives(shape, each):
    random, sizes = np.random.default_rng(0), (shape[0], shape if each else shape[1])
    tests = [links.compare({m: model(random, 1, sizes) for m in "AB"}).pairs[0] for _ in range(500)]
    assert np.mean([test.pvalue < 0.05 for test in tests]) < 0.065
    assert min(test.pvalue for test in tests) >= 2 ** (1 - shape[0])


def test_negatives_for_each_positive_get_students_p_value():
    random = np.random.default_rng(0)
    (pair,) = links.compare({m: model(random, 1, (40, (40, 20))) for m in "AB"}).pairs
    assert pair.pvalue >= 2 * stats.t.sf(abs(pair.difference) / pair.stderr, 39) - 1e-12


def test_equal_runs_have_no_deviation():
    random = np.random.default_rng(0)
    for _ in range(20):
        sides = model(random)
        result = links.compare({"a": [sides] * 3})
        assert result.means["a"]["roc_auc"] == (links.evaluate(*sides).roc_auc, 0)
        assert not any(mean.std for mean in result.means["a"].values()) and "e-1" not in str(result)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"negatives": "hard"}, "negatives='uniform' and negatives='hard'"),
        ({}, {"negatives": "degree"}, "how negatives were drawn"),
        ({}, {"ratio": 5}, "ratio of negatives, 1 and 5"),
        ({"negatives": "corrupt"}, {"negatives": "corrupt", "replace": "target"}, "replace"),
        ({}, {"keep_connected": True}, "keep_connected"),
        ({}, {"test": 0.3}, "how many edges"),
    ],
)
def test_unlike_splits_are_not_averaged(network, first, second, message):
    with pytest.raises(InputError, match=f"runs 1 and 2 differ in .*{message}"):
        links.baselines([links.split(network, **first), links.split(network, **second)], "jaccard")


def as_given(split):
    return links.Split.from_parts(train=split.train, test=split.test, test_neg=split.test_neg)


def test_runs_need_one_network(network):
    seeds = [links.split(links.Network(network.edges), seed=seed) for seed in range(2)]
    other = links.split(links.Network(249 - network.edges))
    for form in (lambda split: split, as_given):
        assert len(links.baselines(list(map(form, seeds)), "jaccard").runs) == 2
        with pytest.raises(InputError, match="runs 1 and 3 differ in their network"):
            links.baselines(list(map(form, [*seeds, other])), "jaccard")


@pytest.mark.parametrize("negatives", [(50, 1), 500])
def test_unlike_scores_are_not_averaged(negatives):
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"differ in .*negatives"):
        links.compare({"a": [model(random, 1, (50, 50)), model(random, 1, (50, negatives))]})


def both_ways(rows):
    return np.concatenate([rows, rows[..., ::-1]])


@pytest.mark.parametrize("negatives", ["uniform", "degree", "corrupt"])
def test_pairs_listed_both_ways_count_once(network, negatives):
    made = links.split(network, negatives=negatives, ratio=3)
    parts = {name: getattr(made, name) for name in ("train", "val", "test", "val_neg", "test_neg")}
    once = links.Split.from_parts(**parts)
    twice = links.Split.from_parts(**{name: both_ways(rows) for name, rows in parts.items()})

    def compared(split):
        def scores(part):
            sides = getattr(split, part), getattr(split, f"{part}_neg")
            names = "jaccard", "preferential_attachment"
            return {n: tuple(links.score(split.pruned, s, n) for s in sides) for n in names}

        return links.compare(scores("test"), split, validation=scores("val"))

    for report in (compared, links.baselines):
        ours, right = report(twice), report(once)
        assert ours.metrics["jaccard"].num_negatives == made.test_neg.size // 2
        assert ours.to_flat_dict() == approx(right.to_flat_dict())
        assert [pair.pvalue for pair in ours.pairs] == approx([pair.pvalue for pair in right.pairs])
        assert ours.confusions == right.confusions
        assert "count once" in str(ours) and "count once" not in str(right)
    assert links.exact_metrics(twice).to_dict() == links.exact_metrics(made).to_dict()


def test_a_directed_edge_and_its_reverse_are_two_edges():
    parts = {"train": [(0, 1)], "test": [(1, 2), (2, 1), (1, 2)], "test_neg": [(0, 2), (2, 0)]}
    for directed, counts in ((True, (2, 2)), (False, (1, 1))):
        split = links.Split.from_parts(**parts, directed=directed)
        metrics = links.compare({"a": ([5, 4, 0], [3, 2])}, split).metrics["a"]
        assert (metrics.num_positives, metrics.num_negatives, metrics.roc_auc) == (*counts, 1)
