"""Figures at the true prevalence are within 25% of the exact ones, or are not given."""

import json
import re
from contextlib import suppress
from itertools import product

import networkx as nx
import numpy as np
import pytest
import scipy.io
from graphgauge import InputError, links
from pytest import approx


def generated():
    return links.Network(nx.powerlaw_cluster_graph(300, 3, 0.6, seed=0))


def real(data, name):
    path = data / "networks" / name
    return (
        links.Network(scipy.io.loadmat(path)["net"]) if ".mat" in name else links.read_network(path)
    )


def sampled(split, heuristic, negatives):
    sides = (links.score(split.pruned, pairs, heuristic) for pairs in (split.test, negatives))
    return links.evaluate(*sides).at_true_prevalence(split.network)


def errors_of_what_is_given(network, seeds, shares):
    """Relative errors, by figure."""
    errors = {"ap": [], "top": [], "precision": [], "f1": [], "curve": []}
    for seed in range(seeds):
        split = links.split(network, negatives=None, seed=seed)
        exact = {name: links.exact_metrics(split, name) for name in links.HEURISTICS[:5]}
        for share in shares:
            pairs = links.sample_negatives(network, round(share * network.num_non_edges), seed=seed)
            for name, right in exact.items():
                true, curve = sampled(split, name, pairs), right.pr_curve()
                with suppress(InputError):
                    errors["ap"].append(true.average_precision / right.average_precision)
                with suppress(InputError):
                    errors["f1"].append(true.best_f1().f1 / right.best_f1().f1)
                for k in (10, 100, 3000):
                    with suppress(InputError):
                        errors["top"].append(
                            (true.precision_at(k) + 1e-9) / (right.precision_at(k) + 1e-9)
                        )
                for threshold in curve.thresholds[:: len(curve.thresholds) // 10 + 1]:
                    with suppress(InputError):
                        ours, theirs = true.at_threshold(threshold), right.at_threshold(threshold)
                        if theirs.tp:
                            errors["precision"].append(ours.precision / theirs.precision)
                            errors["f1"].append(ours.f1 / theirs.f1)
                with suppress(InputError):
                    points = true.pr_curve()
                    shared = np.isin(points.thresholds, links.score(split.pruned, split.test, name))
                    places = np.searchsorted(curve.thresholds, points.thresholds[shared])
                    errors["curve"].extend(points.precision[shared] / curve.precision[places])
    return {figure: abs(np.array(ratios) - 1) for figure, ratios in errors.items()}


def test_whatever_is_given_is_close():
    found = errors_of_what_is_given(generated(), 15, (0.002, 0.02, 0.1, 0.3, 0.6, 0.9))
    for errors in found.values():
        assert len(errors) > 50 and errors.max() <= 0.25


@pytest.mark.parametrize(
    ("name", "seeds", "shares"),
    [
        ("cora.cites", 2, (0.00015, 0.003, 0.03, 0.2)),
        ("Power.mat", 2, (0.00006, 0.003, 0.06)),
        ("USAir.mat", 8, (0.004, 0.04, 0.2, 0.5, 0.9)),
    ],
)
def test_whatever_is_given_is_close_on_real_networks(data, name, seeds, shares):
    for errors in errors_of_what_is_given(real(data, name), seeds, shares).values():
        assert len(errors) and errors.max() <= 0.25


def assert_withheld_at_one_negative_each(network):
    split = links.split(network)
    true = sampled(split, "adamic_adar", split.test_neg)
    asks = (
        lambda: true.average_precision,
        lambda: true.at_threshold(1).precision,
        lambda: true.precision_at(10),
        true.best_f1,
    )
    for ask in asks:
        with pytest.raises(
            InputError, match=r"true prevalence needs (?=.*ratio).*these scores have 1;"
        ):
            ask()
    assert "average_precision" not in {*true.to_dict(), *re.findall(r"\w+", repr(true))}
    assert true.roc_auc > 0.6 and len(true.plot().axes) == 3
    methods = {"aa": links.baselines(split).metrics["adamic_adar"]}
    by_hand = links.Comparison(methods, threshold=1, non_edges=network.num_non_edges)
    for result in (links.baselines(split, ["adamic_adar", "jaccard"]), by_hand):
        assert "AP at true" not in str(result) and "true_prevalence" not in json.dumps(
            result.to_dict()
        )
    assert "ratio" in str(by_hand)


def test_one_negative_for_each_edge_supports_nothing():
    assert_withheld_at_one_negative_each(generated())


def test_cora_has_no_true_figures_by_default(data):
    network = real(data, "cora.cites")
    assert_withheld_at_one_negative_each(network)
    exact = links.baselines(links.split(network)).exact
    assert exact["adamic_adar"].average_precision == approx(0.026, abs=0.001)
    assert exact["common_neighbors"].average_precision > exact["jaccard"].average_precision


def outcomes_of_following_the_advice(network, seeds):
    asks = (
        lambda true: true.average_precision,
        lambda true: true.precision_at(100),
        lambda true: true.at_threshold(0.1),
        lambda true: true.best_f1(),
    )
    outcomes = []
    for seed, name, ask in product(range(seeds), links.HEURISTICS[:5], asks):
        split = links.split(network, seed=seed)
        try:
            ask(sampled(split, name, split.test_neg))
            continue
        except InputError as refusal:
            advice = str(refusal)
        count = int(re.search(r"links\.sample_negatives\(network, (\d+)\)", advice)[1])
        assert "ratio" in advice and ("exact_metrics" in advice) == (count == network.num_non_edges)
        followed = [sampled(split, name, links.sample_negatives(network, count))]
        if "split with" in advice:
            options = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", advice)}
            again = links.split(network, seed=seed, **options)
            followed.append(sampled(again, name, again.test_neg))
        for true in followed:
            outcomes.append(False)
            with suppress(InputError):
                ask(true)
                outcomes[-1] = True
        assert outcomes[-len(followed)] or ask is not asks[0]
    return outcomes


def test_following_the_advice_gives_the_figure():
    outcomes = outcomes_of_following_the_advice(generated(), 4)
    assert len(outcomes) > 80 and np.mean(outcomes) > 0.97


def test_following_the_advice_gives_the_figure_on_usair(data):
    assert np.mean(outcomes_of_following_the_advice(real(data, "USAir.mat"), 3)) > 0.97


def test_no_more_negatives_are_advised_than_can_be_listed():
    true = links.evaluate([2.0, 3.0], [0.0, 1.0]).at_true_prevalence(10**12)
    with pytest.raises(InputError, match=r"have 1; that ratio is too high .*exact_metrics"):
        _ = true.average_precision


def test_supported_figures_reach_the_table_and_the_json():
    split = links.split(generated(), val=10, ratio=430, train_ratio=0)
    result = links.baselines(split, "jaccard")
    (row,), (at,) = (table.to_dict()["rows"] for table in result.tables()[:2])
    true = result.to_dict()["metrics"]["jaccard"]["true_prevalence"]
    exact = result.exact["jaccard"].average_precision
    assert row["AP at true prevalence"] == true["average_precision"] == approx(exact, rel=0.25)
    assert at.get("Precision at true prevalence") == true.get("at_threshold", {}).get("precision")
    low = links.Comparison(result.metrics, 0, split.network.num_non_edges).tables()[1]
    right = result.exact["jaccard"].at_threshold(0).precision
    assert low.to_dict()["rows"][0]["Precision at true prevalence"] == approx(right, rel=0.05)
