"""``diagnose`` finds what was planted, claims nothing in noise, and takes any form of set."""

import json
import pickle
import re

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge import datasets
from graphgauge._core import mmd as core
from graphgauge.report.drawings import edges_of, layout
from matplotlib.figure import Figure

FAMILIES = {
    "planar": lambda count, seed: datasets.planar(count, nodes=40, seed=seed),
    "tree": lambda count, seed: datasets.tree(count, nodes=40, seed=seed),
    "community": lambda count, seed: datasets.community(count, nodes=(30, 50), seed=seed),
}
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
planar = FAMILIES["planar"]
REFERENCE, SAMPLES, TRAIN = planar(40, 0), planar(40, 1), planar(80, 2)
REWIRED = gg.perturb(SAMPLES, "rewire_edges", 0.1)


def planted(graphs, places, others):
    graphs = graphs.to_networkx()
    for place, other in zip(places, gg.GraphSet(others).to_networkx()):
        graphs[place] = other
    return graphs


def words(found):
    return [each.words for each in found.differences]


def labelled(graphs, shares, seed):
    generator, graphs = np.random.default_rng(seed), graphs.to_networkx()
    for graph in graphs:
        atoms = generator.choice(["C", "N", "<b>$O$"], len(graph), p=shares).tolist()
        nx.set_node_attributes(graph, dict(enumerate(atoms)), "label")
    return gg.GraphSet(graphs, node_labels=True)


@each_family
@pytest.mark.parametrize("places", [[17], [3, 20, 21, 58]])
def test_planted_outliers_come_first(family, places):
    samples = family(60, 1)
    random = gg.perturb(samples[places], "mix", 1.0)
    found = gg.diagnose(family(60, 0), planted(samples, places, random))
    assert sorted(found.outliers[: len(places)]) == places
    assert sorted(found.outliers) == list(range(60))
    assert (np.diff(found.distances[found.outliers]) <= 0).all()


@each_family
def test_planted_near_copies_are_found(family):
    train, places, originals = family(100, 2), [2, 11, 12, 39], [70, 5, 99, 31]
    generator, copies = np.random.default_rng(0), []
    for graph in train[originals].to_networkx():
        graph.add_edge(*list(nx.non_edges(graph))[generator.integers(200)])
        copies.append(nx.to_numpy_array(graph, generator.permutation(len(graph)).tolist()))
    found = gg.diagnose(family(40, 0), planted(family(40, 1), places, copies), train)
    assert found.near_copies.dtype == bool
    assert found.near_copies[places].all() and found.near_copies.sum() <= len(places) + 2
    assert found.nearest_train[places].tolist() == originals
    assert "near copies of training graphs" in found.verdict


def test_copies_that_each_may_be_chance_are_told_by_their_number():
    reference, samples, train = (
        datasets.erdos_renyi(200, nodes=7, p=0.5, seed=seed) for seed in range(3)
    )
    assert "returns training graphs" not in gg.diagnose(reference, samples, train).verdict
    found = gg.diagnose(reference, gg.GraphSet.concat([samples[:120], train[:80]]), train)
    assert found.near_copies.sum() < 10
    assert "returns training graphs" in found.verdict
    assert f"{np.mean(found.edits == 0):.0%} of the samples equal one" in found.verdict


def test_distances_are_to_the_nearest_graph_in_each_columns_own_unit():
    found = gg.diagnose(REFERENCE, REWIRED)
    measures = found.report.protocol.measures.values()
    matrices = [-kernel(d.rows(REWIRED), d.rows(REFERENCE)) for d, kernel in measures]
    total = np.mean([each / each.mean() for each in matrices], axis=0)
    assert found.distances == pytest.approx(total.min(axis=1))
    assert found.uncovered.tolist() == np.argsort(-total.min(axis=0)).tolist()


def test_an_outlier_is_told_among_many_graphs():
    samples = planted(planar(1100, 1), [1090], datasets.tree(1, nodes=40))
    found = gg.diagnose(planar(1100, 0), samples)
    assert found.outliers[0] == 1090
    assert "1 lies far outside the reference" in found.verdict


def test_a_few_mild_outliers_may_be_real_but_many_are_told():
    reference, samples = (datasets.community(40, seed=seed) for seed in (2, 3))
    for count, is_told in ((1, False), (8, True)):
        odd = datasets.tree(count, nodes=40)
        found = gg.diagnose(reference, gg.GraphSet.concat([odd, samples[count:]]))
        assert sorted(found.outliers[:count]) == list(range(count))
        assert ("far outside" in found.verdict) == is_told


def test_the_odd_graphs_of_enzymes_are_seldom_far_outside_but_planted_ones_are(data):
    graphs = gg.read_graphs(data / "graph-sets" / "enzymes_views.pkl").drop_labels()
    random, clique, real, planted = np.random.default_rng(0), nx.complete_graph(30), 0, 0
    for _ in range(10):
        mixed = graphs[random.permutation(len(graphs))]
        real += "far outside" in gg.diagnose(mixed[:280], mixed[280:]).verdict
        planted += "1 lies far" in gg.diagnose(mixed[:280], [mixed[280:], clique]).verdict
    assert (real, planted) == (0, 10)


def test_the_verdict_does_not_rule_out_copies_that_the_search_would_miss():
    graphs = gg.GraphSet([nx.random_regular_graph(3, 40, seed) for seed in range(80)])
    found = gg.diagnose(graphs[:20], graphs[20:40], graphs[40:])
    assert "No sample is an exact copy" in found.verdict and "can't be ruled out" in found.verdict
    assert "no copy" not in str(found)
    verdict = gg.diagnose(REFERENCE, SAMPLES, TRAIN).verdict
    assert "No sample is a near copy" in verdict and "ruled out" not in verdict


def test_near_duplicates_that_real_graphs_have_too_are_not_blamed_on_the_model(data):
    graphs = gg.read_graphs(data / "graph-sets" / "ENZYMES")
    part = np.random.default_rng(0).integers(10, size=len(graphs))
    reference, fresh, train = graphs[part == 4], graphs[part < 4], graphs[part > 4]
    found = gg.diagnose(reference, fresh, train)
    assert found.near_copies.any() and "among the samples may be chance" in found.verdict
    assert "are near copies" not in found.verdict
    assert "are near copies" in gg.diagnose(reference, [fresh, train[:40]], train).verdict


def test_distances_within_and_between_long_sets_are_exact():
    reference, samples = (datasets.planar(n, nodes=(8, 12), seed=n) for n in (200, 300))
    found = gg.diagnose(reference, samples)
    within, across = 0, 0
    for descriptor, kernel in found.report.protocol.measures.values():
        x, y = descriptor.rows(reference), descriptor.rows(samples)
        unit = 5 * kernel(y, x).mean()
        within, across = within + kernel(x, x) / unit, across + kernel(y, x) / unit
    assert found.distances == pytest.approx(across.min(axis=1))
    np.fill_diagonal(within, np.inf)
    assert f"one is {within.min(axis=1).max():.2f} from the rest" in " ".join(str(found).split())


@pytest.mark.parametrize("size", [2000, 6000], ids=["all pairs", "searched"])
def test_a_rare_mode_is_odd_only_if_the_other_set_lacks_it(size):
    def graphs(own, seed):
        shared = datasets.tree(4, nodes=20, seed=seed)
        return gg.GraphSet.concat([own, shared, datasets.planar(size - 8, nodes=20, seed=seed)])

    dropped = datasets.planar(4, nodes=24)
    invented = gg.perturb(datasets.planar(4, nodes=20, seed=2), "rewire_edges", 0.4)
    found = gg.diagnose(graphs(dropped, 0), graphs(invented, 1))
    assert sorted(found.uncovered[:4]) == sorted(found.outliers[:4]) == [0, 1, 2, 3]
    assert ("may be too" in " ".join(str(found).split())) == (size > 2048)


def test_many_equal_outliers_come_first():
    grids = [datasets.grid(1, rows=5, columns=8)] * 30
    found = gg.diagnose(REFERENCE, gg.GraphSet.concat([SAMPLES, *grids]))
    assert sorted(found.outliers[:30]) == list(range(40, 70))


def test_a_close_relative_is_no_outlier_where_every_real_graph_has_a_duplicate():
    def grids(sides):
        return gg.GraphSet([nx.grid_2d_graph(rows, 10) for rows in sides])

    sides = [rows for rows in range(4, 30) if rows != 20] * 2
    assert "far outside" not in gg.diagnose(grids(sides), grids([*sides, 20])).verdict


def test_a_dropped_mode_is_uncovered():
    modes = [datasets.planar(10, nodes=nodes) for nodes in (20, 40, 80)]
    samples = [datasets.planar(15, nodes=nodes, seed=1) for nodes in (20, 80)]
    found = gg.diagnose(gg.GraphSet.concat(modes), gg.GraphSet.concat(samples))
    assert sorted(found.uncovered[:10]) == list(range(10, 20))


def test_differences_are_named_with_their_figures():
    found = gg.diagnose(REFERENCE, REWIRED)
    by_words = {each.words: each for each in found.differences}
    triangles, threes = by_words["too few triangles"], by_words["too many nodes of degree 3"]
    for graphs, side in ((REFERENCE, "real"), (REWIRED, "generated")):
        graphs = graphs.to_networkx()
        counts = [sum(nx.triangles(graph).values()) / 3 / 40 for graph in graphs]
        assert getattr(triangles, side) == pytest.approx(np.mean(counts))
        shares = [nx.degree_histogram(graph)[3] / 40 for graph in graphs]
        assert getattr(threes, side) == pytest.approx(np.mean(shares))
    amounts = f"({triangles.generated:.2f} against {triangles.real:.2f} per node)"
    assert f"too few triangles {amounts}" in found.verdict


def test_every_graphlet_is_counted_and_drawn_as_itself():
    sparse, dense = (datasets.erdos_renyi(20, nodes=9, p=p, seed=1) for p in (0.12, 0.55))
    graphlets = [each for each in gg.diagnose(sparse, dense).differences if each.column == "orbit"]
    assert len(graphlets) == 8
    for each in graphlets:
        shape = nx.Graph(each._feature.graphlet)

        def matches(graph, shape=shape):
            return len(list(nx.isomorphism.GraphMatcher(graph, shape).subgraph_isomorphisms_iter()))

        mean = np.mean([matches(graph) for graph in dense.to_networkx()]) / matches(shape) / 9
        assert each.generated == pytest.approx(mean), each.words


def test_too_little_variety_and_repeats_are_told():
    narrow = gg.diagnose(datasets.tree(60, nodes=(20, 60)), datasets.tree(60, nodes=(37, 40)))
    assert "too little variety in the number of nodes" in words(narrow)
    collapsed = gg.diagnose(REFERENCE, gg.perturb(SAMPLES, "collapse", 1.0))
    assert "among 40, 8% are distinct, against 100%" in collapsed.verdict


@pytest.mark.parametrize(("reference", "samples"), [(30, 30), (150, 10), (15, 80)])
def test_two_samples_of_one_generator_are_told_that_nothing_differs(reference, samples):
    def graphs(count, seed):
        if seed % 4 < 2:
            return datasets.erdos_renyi(count, nodes=(6, 16), p=0.2, seed=seed)
        return datasets.planar(count, nodes=14, seed=seed)

    found = [
        gg.diagnose(graphs(reference, 2 * run), graphs(samples, 2 * run + 1), seed=run)
        for run in range(150)
    ]
    # The features' level is 2%, which gives over 8 in 150 once in 300 times.
    assert sum(bool(each.differences) for each in found) <= 8
    assert sum(each.verdict.startswith("Nothing differs") for each in found) >= 0.9 * 150


def test_a_set_against_itself_has_nothing_odd():
    found = gg.diagnose(REFERENCE, REFERENCE)
    assert found.verdict.startswith("Nothing differs") and found.distances.max() < 1e-9
    assert {remark for _, _, remark in found.tables()[1].rows} == {""}


def test_the_verdict_says_what_it_did_not_see():
    found = gg.diagnose(labelled(REFERENCE, [0.6, 0.3, 0.1], 0), SAMPLES)
    assert found.verdict.endswith("This ignores node labels.")


def test_training_graphs_join_the_real_ones_only_if_they_are_alike():
    assert "and 80 training graphs" in str(gg.diagnose(REFERENCE, REWIRED, TRAIN))
    assert "Real graphs are the reference." in str(gg.diagnose(REFERENCE, REWIRED, REFERENCE))
    # The degree column can't see these sizes.
    small, large = (datasets.watts_strogatz(40, nodes=nodes, p=0.0) for nodes in (20, 30))
    protocol = gg.Protocol({"degree": "degree"})
    mixed = gg.GraphSet.concat([small, datasets.planar(5)])
    other = gg.GraphSet.concat([large, datasets.planar(5, seed=1)])
    assert not gg.diagnose(mixed, mixed, other, protocol=protocol).differences


def test_labels_are_named_and_stay_text(tmp_path):
    reference = labelled(REFERENCE, [0.6, 0.3, 0.1], 0)
    samples = labelled(SAMPLES, [0.45, 0.3, 0.25], 1)
    found = gg.diagnose(reference, samples)
    assert {"too many nodes labelled <b>$O$", "too few nodes labelled C"} == set(words(found))
    found.save_html(tmp_path / "page.html")
    assert "<b>$O$" not in (tmp_path / "page.html").read_text(encoding="utf-8")
    for protocol in ("default", "nspdk"):
        assert not gg.diagnose(reference, samples, protocol=protocol, labels=False).differences
    assert words(gg.diagnose(reference, samples, protocol="gran")) == words(found)


@pytest.mark.parametrize("protocol", ["default", "spectre", "graphrnn", "nspdk"])
def test_the_report_is_that_of_evaluate(protocol):
    options = {"protocol": protocol, "validity": "planar"}
    found = gg.diagnose(REFERENCE, REWIRED, TRAIN, **options)
    assert found.report.to_dict() == gg.evaluate(REFERENCE, REWIRED, TRAIN, **options).to_dict()
    assert found.is_valid.tolist() == gg.is_valid(REWIRED, "planar").tolist()
    default = gg.diagnose(REFERENCE, REWIRED, TRAIN)
    assert (words(found), found.outliers.tolist()) == (words(default), default.outliers.tolist())


def test_every_form_of_a_set_gives_one_diagnosis(tmp_path):
    paths = [tmp_path / "a.graphs", tmp_path / "b.graphs"]
    REWIRED[:25].save(paths[0])
    REWIRED[25:].save(paths[1])
    graphs = REWIRED.to_networkx()
    wanted = gg.diagnose(REFERENCE, REWIRED, TRAIN).to_dict()
    matrices = np.array([nx.to_numpy_array(graph) for graph in graphs])
    for form in (graphs, iter(graphs), matrices, paths, gg.Shards(paths)):
        assert gg.diagnose(REFERENCE, form, TRAIN).to_dict() == wanted

    for form in (gg.describe(REWIRED), [gg.describe(REWIRED[:25]), REWIRED[25:]]):
        found = gg.diagnose(REFERENCE, form, TRAIN)
        assert found.outliers.tolist() == wanted["outliers"]
        assert found.near_copies is None and "saved rows" in str(found)
    found.save_html(tmp_path / "page.html")
    with pytest.raises(gg.InputError, match="descriptor rows"):
        found.plot_outliers()


def test_graphs_without_nodes_keep_their_positions():
    tree = datasets.tree(1, nodes=40).to_networkx()
    samples = [*SAMPLES[:5].to_networkx(), nx.Graph(), *tree, *TRAIN[[7]].to_networkx()]
    reference, train = ([nx.Graph(), *each.to_networkx()] for each in (REFERENCE, TRAIN))
    found = gg.diagnose(reference, samples, train, validity="planar")
    assert found.outliers[:2].tolist() == [5, 6]
    assert found.uncovered[-1] == 0
    assert np.flatnonzero(~found.is_valid).tolist() == [5]
    assert found.near_copies[7] and found.nearest_train[7] == 8 and not found.near_copies[5]
    assert "1 has no nodes" in found.verdict
    json.dumps(found.to_dict(), allow_nan=False)
    assert found.plot_outliers(1).axes[0].get_title().startswith("#6,")
    assert "Invalid: #5." in str(found) and not re.search(r"\binf\b", str(found))


@pytest.mark.parametrize(
    ("reference", "samples", "protocol"),
    [
        (datasets.tree(2), datasets.planar(2), "default"),
        (datasets.tree(1), datasets.planar(1), "gran"),
        (datasets.tree(12, nodes=9), datasets.planar(1, nodes=9), "gran"),
        ([nx.empty_graph(1)] * 12, [nx.empty_graph(1)] * 11 + [nx.Graph()], "default"),
        ([nx.path_graph(3)] * 12, [nx.empty_graph(3)] * 12, "gran"),
        (datasets.tree(4, nodes=600), datasets.tree(4, nodes=700), "default"),
    ],
    ids=["two", "one", "one sample", "one node", "no edges", "large"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_sets_get_a_page(reference, samples, protocol, tmp_path):
    found = gg.diagnose(reference, samples, reference, protocol=protocol)
    found.save_html(tmp_path / "page.html")
    assert found.verdict in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not re.search(r"\bnan\b", str(found))
    assert sorted(found.outliers) == list(range(len(samples)))


def test_refusals():
    with pytest.raises(gg.InputError, match="each model"):
        gg.diagnose(REFERENCE, {"a": SAMPLES})
    with pytest.raises(gg.InputError, match="the generated set is empty"):
        gg.diagnose(REFERENCE, [nx.Graph()] * 3)
    with pytest.raises(gg.InputError, match="pass the graphs themselves"):
        gg.diagnose(gg.describe(REFERENCE[:4], protocol="nspdk"), SAMPLES[:4], protocol="nspdk")
    found = gg.diagnose(REFERENCE, SAMPLES)
    assert found.near_copies is None and found.is_valid is None
    for call, message in (
        (found.plot_copies, "train="),
        (found.plot_features, "no feature differs"),
        (lambda: found.samples_needed("ratio", 1), "metric"),
        (lambda: found.floor_at(1), "samples"),
        (lambda: gg.diagnose(REFERENCE[:5], SAMPLES).floor_at(9), "10 real graphs"),
    ):
        with pytest.raises(gg.InputError, match=message):
            call()


def test_threads_change_nothing(at_each_thread_count):
    first, *others = at_each_thread_count(lambda: gg.diagnose(REFERENCE, REWIRED, TRAIN).to_dict())
    assert others == [first, first]


def test_plots_mark_invalid_graphs_and_changed_edges():
    copy = TRAIN[[3]].to_networkx()[0]
    copy.remove_edge(*next(iter(copy.edges)))
    shuffled = nx.to_numpy_array(copy, np.random.default_rng(0).permutation(40).tolist())
    samples = planted(SAMPLES, [4, 9], [nx.to_numpy_array(nx.complete_graph(9)), shuffled])
    found = pickle.loads(pickle.dumps(gg.diagnose(REFERENCE, samples, TRAIN, validity="planar")))
    panels = Figure().subplots(1, 2)
    assert found.plot_outliers(2, ax=panels) is panels[0].figure
    assert re.fullmatch("#4, .*invalid", panels[0].get_title())
    assert "invalid" not in panels[1].get_title()

    sample, original = found.plot_copies(1).axes
    assert (sample.get_title(), original.get_title()) == ("#9, a near copy", "training #3")
    assert sample.get_xlabel() == "its own: edges 0, nodes 0"
    assert original.get_xlabel() == "its own: edges 1, nodes 0"
    places = [sorted(map(tuple, each.collections[0].get_offsets())) for each in (sample, original)]
    assert places[0] == places[1]
    assert len(found.plot_uncovered(3).axes) == 3
    assert len(found.plot_floor().axes) == 5


def test_a_relabelled_node_is_ringed():
    reference, train = (labelled(each, [0.6, 0.3, 0.1], 0) for each in (REFERENCE, TRAIN[:20]))
    samples = train[:2].to_networkx()
    samples[0].nodes[5]["label"] = samples[1].nodes[5]["label"] = "S"
    found = gg.diagnose(reference, gg.GraphSet(samples, node_labels=True), train)
    sample, original = found.plot_copies(1).axes
    assert sample.get_xlabel() == original.get_xlabel() == "its own: edges 0, nodes 1"
    ring = sample.lines[-1].get_xydata().tolist()
    assert ring == [sample.collections[0].get_offsets()[5].tolist()]


def test_a_layout_follows_the_graphs_distances():
    points = layout(10, edges_of(nx.path_graph(10)))
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx(range(10), abs=0.1)
    apart = layout(7, edges_of(nx.star_graph(4)))
    assert min(np.linalg.norm(apart[i] - apart[j]) for i in range(7) for j in range(i)) > 0.5
    # Each component keeps its own shape.
    paths = layout(12, edges_of(nx.disjoint_union_all([nx.path_graph(4)] * 3)))
    assert np.linalg.norm(paths[3::4] - paths[::4], axis=1) == pytest.approx([3] * 3, abs=0.05)


def test_permuted_sums_are_of_subsets_of_the_rows():
    sums = core.permuted_sums(np.eye(70), 30, (99, 0)).reshape(100, 70)
    assert sums[0].tolist() == [1] * 30 + [0] * 40
    assert set(sums.ravel()) == {0, 1} and set(sums.sum(axis=1)) == {30}
    assert len(np.unique(sums, axis=0)) == 100


def test_the_command(cli, tmp_path):
    paths = [tmp_path / f"{name}.graphs" for name in "abc"]
    for graphs, path in zip((REFERENCE, REWIRED, TRAIN), paths):
        graphs.save(path)
    given = ["diagnose", *paths[:2], "--train", paths[2], "--protocol", "gran"]
    found = gg.diagnose(REFERENCE, REWIRED, TRAIN, 3, protocol="gran", validity="planar")
    more = ["--validity", "planar", "--seed", 3, "--html", tmp_path / "page.html"]
    printed = json.loads(cli(*given, *more, "--format", "json").stdout)
    assert printed == found.to_dict()
    assert found.verdict in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "What differs" in cli(*given).stdout
    assert cli(*given, "--html", paths[0]).exit_code == 2


def test_digress_planar_page_opens_with_what_differs(data, tmp_path):
    folder = data / "graph-sets"
    sets = [
        folder / "planar.pkl::test",
        folder / "planar_digress.npz",
        folder / "planar.pkl::train",
    ]
    gg.diagnose(*sets, validity="planar").save_html(tmp_path / "page.html")
    opening = (tmp_path / "page.html").read_text(encoding="utf-8").partition("<h2>")[0]
    assert (
        "too many edges (179.5 against 177.9)" in opening and "6 fail the validity test" in opening
    )
