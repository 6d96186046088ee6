import json
import pickle

import graphgauge as gg
import networkx as nx
import numpy as np
import oracles
import pytest
import scipy.sparse
from molecule_cases import molecules
from numpy.testing import assert_allclose

K3, P3 = nx.complete_graph(3), nx.path_graph(3)
K3_AND_NODE = nx.disjoint_union(K3, nx.empty_graph(1))


def figures(report):
    return {name: score.mmd2 for name, score in report.scores.items()}


@pytest.fixture(scope="module")
def sets():
    return [gg.datasets.planar(30, nodes=(15, 25), seed=seed) for seed in range(3)]


@pytest.mark.parametrize(
    ("reference", "generated", "descriptor", "value"),
    [
        ([P3], [K3], "degree", 0.3985252),
        ([K3], [K3, P3], "spectral", 0.0996313),
        ([K3], [K3_AND_NODE], "degree", 0.0615335),
        (
            [nx.Graph({0: [1], 2: []}), nx.diamond_graph()],
            [K3_AND_NODE, nx.star_graph(3)],
            "degree",
            -0.0625371,
        ),
    ],
)
def test_small_cases(reference, generated, descriptor, value):
    report = gg.evaluate(reference, generated, protocol="gran")
    assert report.scores[descriptor].mmd2 == pytest.approx(value, abs=1e-7)


def test_published_tables(data, expected):
    def read(entry):
        graphs = gg.read_graphs(data / "graph-sets" / entry["file"], entry.get("split"))
        return graphs[slice(*entry.get("slice", [None]))]

    for row in expected["tables"]:
        sets = read(row["reference"]), read(row["generated"])
        found = figures(gg.evaluate(*sets, protocol=row["protocol"], descriptors=list(row["mmd2"])))
        assert found == pytest.approx(row["mmd2"], abs=expected["tolerance"]), row
        if row["protocol"] == "gdss":
            older = figures(gg.evaluate(*sets, protocol="graphrnn"))
            assert older == {name: found[name] for name in ("degree", "clustering", "orbit")}


def test_relabelled_trees_are_at_distance_zero():
    trees = gg.datasets.tree(30, nodes=(5, 60)).to_networkx()
    copies = [oracles.shuffled(tree, seed) for seed, tree in enumerate(trees)]
    assert_allclose(
        list(figures(gg.evaluate(trees, copies, protocol="spectre")).values()), 0, atol=1e-14
    )


def test_the_ratio_leaves_out_and_names_baselines_of_zero():
    reference, train = gg.datasets.tree(20, nodes=12), gg.datasets.tree(20, nodes=12, seed=1)
    report = gg.evaluate(reference, gg.datasets.lobster(20, nodes=12), train, protocol="spectre")
    kept = [s for s in report.scores.values() if round(s.baseline, 4) > 0]
    assert "clustering" in report.ratio_omits
    assert len(kept) + len(report.ratio_omits) == 5
    assert report.ratio == pytest.approx(np.mean([s.mmd2 / round(s.baseline, 4) for s in kept]))
    assert "The ratio leaves out Clustering" in str(report)


def test_a_negative_baseline_cannot_reverse_the_ratio():
    reference, train = (gg.datasets.planar(40, nodes=16, seed=seed) for seed in (32, 33))
    report = gg.evaluate(reference, gg.perturb(train, "rewire_edges", 0.2), train, "gran")
    assert report.scores["orbit"].baseline < -5e-5
    assert "orbit" in report.ratio_omits
    assert report.ratio > 1


def test_a_descriptor_object_keeps_the_kernel_of_its_name(sets):
    def protocol(name, descriptors):
        return gg.evaluate(*sets[:2], protocol=name, descriptors=descriptors).protocol

    assert protocol("gran", [gg.descriptors.Degree()]) == protocol("gran", ["degree"])
    coarse = protocol("gran", [gg.descriptors.Clustering(10)])
    assert (coarse.name, coarse.measures["clustering"].kernel.sigma) == ("gran, modified", 0.1)
    assert protocol("default", {"degree": gg.kernels.Energy()}).name == "default, modified"


def test_runs_are_sets_not_graphs(sets):
    assert len(gg.evaluate(sets[0], gg.Runs(each.to_networkx() for each in sets[1:]))) == 2
    for one_set in (sets[0], sets[0].to_networkx(), np.zeros((3, 2, 2)), "a.graphs", []):
        with pytest.raises(gg.InputError, match="a list of sets"):
            gg.Runs(one_set)


def test_measures_with_one_title_stay_apart(sets):
    report = gg.evaluate(*sets[:2], descriptors={"degree": "degree", "Degree": "orbit"})
    assert [row[1].value for row in report.tables()[0].rows] == list(figures(report).values())


def test_valid_unique_novel():
    report = gg.evaluate([K3], [P3, P3, K3, nx.complete_graph(5)], [K3], "gran", validity="planar")
    assert (report.valid, report.unique, report.novel, report.vun) == (0.75, 0.75, 0.75, 0.25)


def test_what_is_dropped_is_counted_and_shown():
    looped = nx.Graph([(0, 1), (1, 2), (2, 2)])
    report = gg.evaluate([K3], [K3, looped, nx.Graph()], protocol="gran", validity="connected")
    assert figures(report) == figures(gg.evaluate([K3], [K3, P3], protocol="gran"))
    assert report.dropped["generated"] == {"self_loops": 1, "repeated_edges": 0, "empty_graphs": 1}
    assert report.sizes == {"reference": 1, "generated": 2}
    assert report.valid == pytest.approx(2 / 3)
    assert "Dropped from generated: 1 self-loop, 1 empty graph." in str(report)


def test_a_report_records_how_it_was_made(sets):
    report = gg.evaluate(*sets, resamples=19, extras=gg.EXTRAS, validity="planar")
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert data["version"] == gg.__version__
    kernel = data["protocol"]["measures"]["clustering"]["kernel"]
    assert kernel == {"name": "energy_emd", "distance_scaling": 100}
    assert data["sizes"] == {"reference": 30, "generated": 30, "train": 30}
    assert data["scores"]["degree"]["neighbors"]["k"] == 5
    for words in ("MMD²", "default protocol", "unbiased", "EnergyEMD", "p-value", "Degree Fréchet"):
        assert words in str(report)
    assert figures(gg.evaluate(*sets[:2], protocol=report.protocol)) == figures(report)


def test_a_width_from_the_reference_is_recorded(sets):
    report = gg.evaluate(*sets, protocol=gg.Protocol({"spectral": gg.kernels.Gaussian("rms")}))
    x, y, train = (np.array([oracles.spectral(g) for g in each.to_networkx()]) for each in sets)
    kernel = gg.kernels.Gaussian(np.sqrt(2 * x.var(axis=0, ddof=1).sum()))
    score = report.scores["spectral"]
    assert score.sigma == pytest.approx(kernel.sigma)
    assert report.to_dict()["protocol"]["measures"]["spectral"]["kernel"]["sigma"] == score.sigma
    assert score.mmd2 == pytest.approx(oracles.mmd2(x, y, kernel), abs=1e-13)
    assert score.baseline == pytest.approx(oracles.mmd2(x, train, kernel), abs=1e-13)


def test_comm20_gives_defogs_figures():
    """The values are from DeFoG's Comm20SamplingMetrics, run on these same graphs."""
    graphs = gg.datasets.community(18)
    generated = gg.perturb(graphs[6:12], "rewire_edges", 0.1)
    report = gg.evaluate(graphs[:6], generated, graphs[12:], "comm20")
    wanted = [0.3190233, 0.1793998, 0.3068500, 0.3326985, 0.3313101]
    assert list(figures(report).values()) == pytest.approx(wanted, abs=1e-6)
    assert report.ratio == pytest.approx(6.737227, abs=1e-6)


def test_comm20_on_its_own_data_set(data):
    graphs = gg.read_graphs(data / "graph-sets" / "community_12_21_100.pt")
    report = gg.evaluate(graphs[:8], graphs[8:16], graphs[16:24], "comm20")
    wanted = [0.2248031, 0.2258702, 0.0379585, 0.2074039, 0.1798175]
    assert list(figures(report).values()) == pytest.approx(wanted, abs=1e-6)
    assert report.ratio == pytest.approx(6.953680, abs=1e-6)


def test_the_ratio_of_published_samples_is_defogs(data):
    folder = data / "graph-sets"
    sets = (
        folder / name for name in ("planar.pkl::test", "planar_digress.npz", "planar.pkl::train")
    )
    assert gg.evaluate(*sets, protocol="spectre").ratio == pytest.approx(5.631, abs=5e-4)


@pytest.mark.parametrize("protocol", ["default", "spectre", "comm20", "labelled", "nspdk"])
@pytest.mark.parametrize("count", [7, 40, 700])
def test_a_set_is_at_exactly_zero_from_itself(protocol, count):
    graphs = molecules(count, seed=count)
    biased = gg.Protocol(gg.Protocol.named(protocol).measures, "biased")
    assert set(figures(gg.evaluate(graphs, graphs, protocol=biased)).values()) == {0}


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_matrix])
def test_one_way_entries_of_matrices_are_counted(form, tmp_path):
    chain, collider = [[0, 1, 0], [0, 0, 1], [0, 0, 0]], [[0, 1, 0], [0, 0, 0], [0, 1, 0]]
    partly = [[1, 1, 0], [1, 0, 1], [0, 0, 0]]
    gg.GraphSet([form(collider), form(partly)]).save(tmp_path / "directed.graphs")
    report = gg.evaluate([form(chain)], tmp_path / "directed.graphs", protocol="gran")
    assert report.dropped["reference"]["one_way_entries"] == 2
    assert report.dropped["generated"]["one_way_entries"] == 3
    assert "generated are not symmetric: entries without a mirror image, 3 in all" in str(report)
    assert report.verdict.endswith("This ignores edge directions.")


def test_the_verdict_counts_graphs_without_nodes():
    good = gg.datasets.tree(10, seed=1).to_networkx()
    report = gg.evaluate(gg.datasets.tree(10), [*good, *[nx.Graph()] * 30], validity="tree")
    assert report.verdict == (
        "30 of the 40 generated graphs have no nodes. The others do not differ significantly from "
        "the reference; 25% of all are valid."
    )


def test_repeated_entries_of_a_sparse_matrix_are_one_way_once():
    matrix = scipy.sparse.coo_matrix(([1, 1, 1, 1], ([0, 0, 1, 2], [1, 1, 2, 1])), (3, 3))
    assert gg.GraphSet([matrix]).dropped["one_way_entries"] == 1


def test_extras_equal_their_functions(sets):
    report = gg.evaluate(
        *sets[:2], descriptors="spectral", extras=gg.EXTRAS, resamples=99, k=3, seed=4
    )
    x, y = (gg.descriptors.Spectral()(each) for each in sets[:2])
    score = report.scores["spectral"]
    interval = gg.mmd_interval(x, y, score.kernel, resamples=99, seed=4)
    assert score.neighbors == gg.neighbor_scores(x, y, k=3)
    assert score.frechet == gg.frechet_distance(x, y)
    assert score.pvalue == report.pvalue == gg.mmd_test(x, y, score.kernel, 99, 4).pvalue
    assert score.interval == (interval.low, interval.high)
    assert report.classifier == gg.classifier_score({"spectral": x}, {"spectral": y}, seed=4)


def test_custom_descriptors_and_kernels(sets):
    def edges(graphs):
        return graphs.num_edges

    protocol = gg.Protocol(
        {"size": (edges, lambda x, y: x @ y.T), "diameter": gg.descriptors.PerGraph(nx.diameter)},
        estimator="biased",
    )
    report = gg.evaluate(sets[0], sets[1], protocol=protocol)
    gap = sets[0].num_edges.mean() - sets[1].num_edges.mean()
    assert report.scores["size"].mmd2 == pytest.approx(gap**2)
    assert list(gg.evaluate(sets[0], sets[1], descriptors=["wl", edges]).scores) == ["wl", "edges"]


def test_an_evaluator_describes_the_reference_once(sets):
    seen = []

    def size(graphs):
        seen.append(len(graphs))
        return graphs.num_edges

    evaluator = gg.Evaluator(sets[0], descriptors=[size])
    reports = evaluator({"a": sets[1][:10], "b": sets[2][:20]})
    assert seen == [30, 10, 20]
    assert reports["b"] == gg.evaluate(sets[0], sets[2][:20], descriptors=[size])


def test_public_objects_can_be_pickled(sets):
    evaluator = gg.Evaluator(sets[0], sets[2], "spectre", validity="planar")
    report = evaluator(sets[1])
    assert pickle.loads(pickle.dumps(evaluator))(sets[1]) == report
    comparison = gg.compare(sets[0], {"a": sets[1], "b": sets[2]}, descriptors="degree")
    selection = gg.select(sets[0], descriptors="degree", repeats=1)
    for each in (report, comparison, comparison.reports, selection, report.protocol):
        assert pickle.loads(pickle.dumps(each)).to_dict() == each.to_dict()


def test_labelled_and_unlabelled_sets_are_not_compared(sets):
    labelled = gg.GraphSet([([0, 1], [[0, 1], [1, 0]])] * 2)
    with pytest.raises(
        gg.InputError, match="have node labels and graphs of the generated set have none"
    ):
        gg.evaluate(labelled, sets[0], descriptors="wl")
    assert gg.evaluate(labelled, sets[0]).sizes["reference"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"generated": []}, "the generated set is empty"),
        ({"generated": iter([])}, "the generated set is empty"),
        ({"generated": [nx.Graph()]}, "the generated set is empty"),
        ({"reference": []}, "the reference set is empty"),
        ({"train": []}, "the training set is empty"),
        ({"generated": {"m": []}}, "the generated set m is empty"),
        ({"generated": {}}, "no models"),
        ({"generated": {1: [K3, P3], "1": [K3, P3]}}, "the same name"),
        ({"descriptors": nx.density}, "PerGraph"),
        ({"generated": [K3]}, "needs at least two .* the generated set has one"),
        ({"generated": [np.zeros((2, 3))]}, "the generated set: .*square"),
        ({"generated": [np.full((2, 2), np.nan)]}, "NaN|nan"),
        ({"protocol": "grann"}, "protocol must be one of default, gran"),
        ({"descriptors": ["degre"]}, "must be one of size, degree"),
        ({"descriptors": []}, "descriptors is empty"),
        ({"protocol": "graphrnn", "descriptors": ["spectral"]}, "of the graphrnn protocol"),
        ({"validity": "round"}, "planar"),
        ({"resamples": -1}, "resamples"),
        ({"seed": -1}, "seed"),
        ({"executor": "localhost"}, "executor"),
        ({"extras": ["fid"]}, "an extra must be one of"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(gg.InputError, match=message):
        gg.evaluate(**{"reference": [K3, P3], "generated": [K3, P3], **arguments})
