"""Choosing a protocol by perturbation, and comparing models under it."""

import json

import graphgauge as gg
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scipy.stats import pearsonr, spearmanr


def random_graphs(p, seed, count=100):
    return gg.datasets.erdos_renyi(count, nodes=20, p=p, seed=seed)


@pytest.fixture(scope="module")
def selection():
    return gg.select(gg.datasets.planar(64, nodes=30))


@pytest.fixture(scope="module")
def comparison(selection):
    fresh = gg.datasets.planar(3 * 200, nodes=30, seed=1)
    levels = {"far": 0.3, "near": 0.0, "middle": 0.1}
    models = {
        name: gg.perturb(fresh[i::3], "rewire_edges", level)
        for i, (name, level) in enumerate(levels.items())
    }
    return gg.compare(
        gg.datasets.planar(200, nodes=30, seed=2), models, protocol=selection.protocol
    )


def test_every_descriptor_gets_a_valid_informative_setting(selection):
    assert list(selection.protocol.measures) == [
        "size",
        "degree",
        "clustering",
        "orbit",
        "spectral",
    ]
    assert all(candidate.kernel.valid for candidate in selection.table)
    for name, chosen in selection.chosen.items():
        rivals = [c for c in selection.table if c.name == name and c.correlation is not None]
        tied = [c for c in rivals if c.correlation >= rivals[0].correlation - 0.005]
        assert chosen in tied
        assert chosen.sensitivity == pytest.approx(max(c.sensitivity for c in tied))
        assert chosen.correlations["remove_edges" if name == "size" else "rewire_edges"] > 0.7
        assert 0 <= chosen.stability <= 1
    json.dumps(selection.to_dict(), allow_nan=False)


@pytest.mark.parametrize(("method", "oracle"), [("pearson", pearsonr), ("spearman", spearmanr)])
def test_correlations_equal_scipy(method, oracle):
    options = {"descriptors": "clustering", "perturbations": "remove_edges", "correlation": method}
    found = gg.select(gg.datasets.planar(30, nodes=20), repeats=1, **options)
    informative = [each for each in found.table if each.correlation is not None]
    assert len(informative) > 20
    for each in informative:
        (curve,) = each.to_dict()["curves"]
        assert each.correlation == pytest.approx(oracle(found.settings["levels"], curve)[0])


def test_level_zero_is_a_true_null():
    options = {"descriptors": "degree", "kernels": ["energy"], "perturbations": "add_nodes"}
    starts = [
        gg.select(random_graphs(0.3, seed, 20), levels=[0.5, 1], repeats=1, **options)
        .table[0]
        .to_dict()["curves"][0][0]
        for seed in range(100)
    ]
    assert np.std(starts) > 0
    assert abs(np.mean(starts)) < 3 * np.std(starts) / 10


def test_flat_curves_are_no_informative_setting():
    flat = gg.select(gg.datasets.tree(40), descriptors="clustering", perturbations="remove_edges")
    assert flat.protocol is None
    assert "no informative setting" in str(flat)
    assert all(getattr(each.kernel, "sigma", 1) > 0 for each in flat.table)


@pytest.mark.parametrize("seed", range(3))
def test_noise_alone_is_no_informative_setting(seed):
    # Replacing a uniformly random graph with another changes nothing.
    assert gg.select(random_graphs(0.3, seed), perturbations="mix", seed=seed).protocol is None


def test_a_large_reference_is_subsampled_by_seed(at_each_thread_count):
    def choose(seed):
        return gg.select(random_graphs(0.3, 0), descriptors="degree", max_graphs=30, seed=seed)

    first, *others = at_each_thread_count(lambda: choose(1).to_dict())
    assert others == [first, first]
    assert choose(2).to_dict()["table"] != first["table"]
    assert "a subsample of 30 of the 100" in str(choose(1))
    assert choose(1).protocol.notes["subsampled"]


def test_labelled_descriptors_are_tried_on_changed_labels():
    plain = gg.datasets.tree(40, nodes=10).to_networkx()
    for graph in plain:
        for node in graph:
            graph.nodes[node]["label"] = int(graph.degree[node] > 2)
    found = gg.select(gg.GraphSet(plain, node_labels=True), descriptors=["node_labels", "wl"])
    assert found.chosen["node_labels"].correlations["relabel_nodes"] > 0.9
    assert found.chosen["node_labels"].correlations["rewire_edges"] is None


def test_the_selected_protocol_ranks_generators_of_known_closeness(comparison):
    assert comparison.ranking == ["near", "middle", "far"]
    assert all(pair.first_closer and not pair.second_closer for pair in comparison.pairs)
    assert max(comparison.stability.shares, key=comparison.stability.shares.get) == "near"


def test_the_map_shows_that_settings_can_flip_the_winner():
    reference = random_graphs(0.3, 0, 400)
    models = {
        "collapsed": gg.perturb(random_graphs(0.3, 1, 400), "collapse", 1.0, prototypes=24),
        "denser": random_graphs(0.34, 2, 400),
        "far": random_graphs(0.5, 3, 400),
    }
    stability = gg.compare(reference, models, descriptors=["degree", "clustering"]).stability
    for each in stability.maps[-2:]:
        kernel = getattr(gg.kernels, each.kernel)(each.sigmas[3])
        describe = gg.descriptors.Clustering(each.bins[1])
        direct = [oracles.mmd2(describe(reference), describe(m), kernel) for m in models.values()]
        assert each.mmd2[1, 3] == pytest.approx(direct, abs=1e-13)
    winners = {
        frozenset((f.winner_before, f.winner_after)) for m in stability.maps for f in m.flips
    }
    assert {"collapsed", "denser"} in winners
    assert min(stability.shares["collapsed"], stability.shares["denser"]) > 0.1
    assert stability.shares["far"] == 0


@pytest.mark.parametrize("protocol", ["default", "gran"])
@pytest.mark.parametrize("p", [0.3, 0.36])
def test_two_samples_of_one_generator_have_no_winner(protocol, p):
    def has_a_winner(seed):
        models = {name: random_graphs(p, 3 * seed + i, 40) for i, name in enumerate("ab", 1)}
        found = gg.compare(random_graphs(0.3, 3 * seed, 40), models, protocol=protocol, bins=[10])
        return any(found.stability.shares.values())

    assert sum(map(has_a_winner, range(20))) <= 2


def gaussian_by_hand(x, y):
    return oracles.kernel_matrix(gg.kernels.Gaussian(0.37), x, y)


@pytest.mark.parametrize(
    "protocol",
    [
        "default",
        "gdss",
        gg.Protocol({"spectral": (gg.descriptors.Spectral(37), gg.kernels.Gaussian("rms"))}),
        gg.Protocol({"degree": ("degree", gaussian_by_hand), "orbit": gg.kernels.Linear()}),
    ],
)
def test_the_map_holds_the_protocols_own_setting(protocol):
    models = {"near": random_graphs(0.3, 1, 40), "far": random_graphs(0.4, 2, 40)}
    found = gg.compare(random_graphs(0.3, 0, 40), models, protocol=protocol, sigmas=[3], bins=[10])
    own = [each for each in found.stability.maps if each.own is not None]
    assert [each.descriptor for each in own] == list(found.reports["near"].scores)
    for each in own:
        figures = [found.reports[model].scores[each.descriptor].mmd2 for model in models]
        assert each.mmd2[each.own] == pytest.approx(figures, abs=1e-13)
        assert (each.winners[each.own] == 0) == (each.descriptor in found.pairs[0].first_closer)


def test_published_settings_stand_beside_the_default():
    found = gg.select(
        gg.datasets.planar(64, nodes=30),
        protocol=["default", "gran", "graphrnn"],
        descriptors=["orbit", "spectral"],
        perturbations="add_edges",
    )
    by_source = {(each.protocol, each.name): each for each in found.table}
    assert len(by_source) == len(found.table) == 5
    assert by_source["gran", "orbit"].kernel == gg.kernels.GaussianTV(30)
    # The published width saturates at once, and the default keeps rising.
    assert by_source["gran", "orbit"].correlation < 0.6
    assert found.chosen["orbit"] is by_source["default", "orbit"]
    assert "graphrnn: Gaussian, σ = 30" in str(found)
    assert [len(axes.lines) for axes in found.plot_curves().axes] == [3, 2]


def test_any_kernels_can_be_tried():
    kernels = [gg.kernels.Gaussian(0.37), gaussian_by_hand, gg.kernels.GaussianTV, "energy_log"]
    found = gg.select(
        random_graphs(0.3, 0, 20), descriptors="degree", kernels=kernels, sigmas=[1, 2]
    )
    curves = {str(each.kernel): each.to_dict()["curves"] for each in found.table}
    assert len(curves) == 5
    assert {"GaussianTV, σ = 1", "GaussianTV, σ = 2", "EnergyLog"} < set(curves)
    assert_allclose(curves["gaussian_by_hand"], curves["Gaussian, σ = 0.37"], atol=1e-13)


def test_a_users_perturbation_is_tried_like_a_built_in_one():
    def thinned(graphs, level, seed):
        return gg.perturb(graphs, "remove_edges", level, seed=seed).to_networkx()

    own, built_in = (
        gg.select(random_graphs(0.3, 0, 20), descriptors="degree", perturbations=given)
        for given in (thinned, {"thinned": "remove_edges"})
    )
    assert own.chosen["degree"].correlations["thinned"] > 0.95
    assert own.to_dict() == built_in.to_dict()


def test_equal_models_cannot_be_told_apart_and_the_paired_error_is_right():
    pairs = [
        gg.compare(
            random_graphs(0.3, 3 * seed, 40),
            {name: random_graphs(0.35, 3 * seed + i, 40) for i, name in enumerate("ab", 1)},
            stability=False,
        ).pairs[0]
        for seed in range(300)
    ]
    assert np.mean([pair.distinguishable for pair in pairs]) <= 0.07
    assert "can't be told apart" in next(p for p in pairs if not p.distinguishable).verdict
    for name in ("degree", "orbit"):
        values, errors = np.transpose(
            [(p.differences[name].value, p.differences[name].stderr) for p in pairs]
        )
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(np.sqrt(np.mean(values**2)), rel=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": random_graphs(0.3, 0, 7)}, "at least 8"),
        ({"reference": gg.datasets.tree(8, nodes=4000)}, "up to about 3,535 nodes"),
        ({"kernels": ["rbf"]}, "a kernel must be one of"),
        ({"levels": [0, 1]}, "two levels above 0"),
        ({"levels": [0.5, 2]}, "a level must be"),
        ({"perturbations": ["shake"]}, "a perturbation must be one of"),
        ({"perturbations": lambda graphs, level, seed: 3}, "must return graphs"),
        ({"perturbations": lambda graphs, level, seed: graphs[:1]}, "fewer than two graphs"),
        ({"perturbations": [lambda *a: a[0], lambda *a: a[0]]}, "name them in a dict"),
        ({"protocol": "graphrnn", "descriptors": "spectral"}, "of the graphrnn protocol"),
        ({"kernels": []}, "kernels is empty"),
        ({"correlation": "kendall"}, "correlation must be"),
        ({"bins": []}, "bins is empty"),
        ({"sigmas": [0]}, "a sigma must be"),
    ],
)
def test_bad_selections(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.select(**{"reference": random_graphs(0.3, 0, 20), **options})


def test_a_biased_protocol_does_not_tell_set_sizes_apart():
    def compared(seed):
        models = {count: random_graphs(0.3, 3 * seed + count, count) for count in (20, 400)}
        return gg.compare(random_graphs(0.3, 3 * seed), models, protocol="gran", stability=False)

    found = [compared(seed) for seed in range(30)]
    assert sum(each.pairs[0].distinguishable for each in found) <= 3
    assert "The sets differ in size" in str(found[0])
    assert "**" not in found[0].render("markdown").partition("Kernels")[0]


def test_more_samples_do_not_lift_a_worse_model():
    reference = random_graphs(0.3, 0, 200)
    models = {"right": random_graphs(0.3, 1, 10), "wrong": random_graphs(0.32, 2, 200)}
    options = {"descriptors": ["clustering", "spectral"], "stability": False}
    found = gg.compare(reference, models, protocol="gran", **options)
    right, wrong = found.reports.values()
    assert all(right.scores[name].mmd2 > wrong.scores[name].mmd2 for name in right.scores)
    assert found.ranking == ["right", "wrong"]
    unbiased = gg.Protocol(gg.Protocol.named("gran").measures, "unbiased")
    assert (
        found.mean_ranks == gg.compare(reference, models, protocol=unbiased, **options).mean_ranks
    )


def test_equal_models_share_a_rank():
    models = {name: random_graphs(0.3, seed, 40) for seed, name in enumerate("ab", 1)}
    models["dense"] = random_graphs(0.6, 3, 40)
    found = gg.compare(random_graphs(0.3, 0), models, stability=False)
    assert [row[0] for row in found.tables()[-1].rows] == [1, 1, 3]
    assert found.verdict.startswith("No model is best")


def test_one_value_stands_for_a_list_of_one():
    found = gg.select(random_graphs(0.3, 0, 20), descriptors="spectral", bins=10, sigmas=0.5)
    assert len(found.table) == 5


def test_one_model_is_no_comparison():
    with pytest.raises(gg.InputError, match="at least two models"):
        gg.compare(random_graphs(0.3, 0), {"only": random_graphs(0.3, 1)})
