"""Labels count wherever the sets have them, and a report says which did."""

import graphgauge as gg
import networkx as nx
import pytest
from molecule_cases import molecule_graphs, molecules

STRUCTURE = ["size", "degree", "clustering", "orbit", "spectral"]
REFERENCE, GENERATED, TRAIN = (molecules(150, seed) for seed in range(3))


def test_other_atoms_on_the_same_skeletons_are_told_apart():
    report = gg.evaluate(REFERENCE, gg.perturb(REFERENCE, "relabel_nodes", 1.0), resamples=99)
    assert report.pvalue == report.scores["node_labels"].pvalue == 0.01
    assert report.scores["wl"].mmd2 > 5 * report.scores["wl"].stderr
    assert report.labels == {"node": ["node_labels", "wl"], "edge": ["edge_labels"]}
    assert "Node labels were used for: Node labels, WL." in str(report)
    assert gg.aggregated_test(REFERENCE, gg.perturb(REFERENCE, "relabel_nodes", 1.0)).pvalue < 0.01


def test_published_molecules(data):
    graphs = gg.read_graphs(data / "graph-sets" / "qm9_digress.txt")
    relabelled = gg.evaluate(graphs, gg.perturb(graphs, "relabel_nodes", 1.0)).scores
    assert all(
        relabelled[name].mmd2 > 20 * relabelled[name].stderr for name in ("node_labels", "wl")
    )
    parts = graphs[:1000], graphs[1000:2000], graphs[2000:]
    report = gg.evaluate(*parts, protocol="nspdk")
    assert report.unique > 0.99
    assert report.novel == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("protocol", ["default", "nspdk", "gran"])
def test_uniqueness_and_novelty_count_labels(protocol):
    same = {"node_match": dict.__eq__, "edge_match": dict.__eq__}
    generated, train = molecule_graphs(30, 1), molecule_graphs(30, 2) + molecule_graphs(30, 1)[:3]
    novel = [not any(nx.is_isomorphic(g, t, **same) for t in train) for g in generated]
    sets = (gg.GraphSet(each, node_labels=True, edge_labels=True) for each in (generated, train))
    report = gg.evaluate(REFERENCE, *sets, protocol)
    assert report.shares.is_novel.tolist() == novel
    assert report.labels["node"][-2:] == ["uniqueness", "novelty"]


@pytest.mark.parametrize("protocol", ["default", "nspdk"])
def test_labels_can_be_ignored(protocol):
    report = gg.evaluate(REFERENCE, GENERATED, TRAIN, protocol, labels=False)
    bare = gg.evaluate(*(each.drop_labels() for each in (REFERENCE, GENERATED, TRAIN)), protocol)
    assert (report.scores, report.unique, report.novel) == (bare.scores, bare.unique, bare.novel)
    assert report.novel < 0.5
    assert "Node labels were ignored: labels=False." in str(report)


@pytest.mark.parametrize("train", [lambda: TRAIN, lambda: (TRAIN[i::3] for i in range(3))])
def test_labels_that_one_set_lacks_are_passed_over(train):
    evaluator = gg.Evaluator(REFERENCE, train())
    for _ in range(2):
        report = evaluator(GENERATED.drop_labels())
        assert list(report.scores) == STRUCTURE
        assert report.novel == gg.vun(GENERATED, TRAIN, labels=False).novel
        assert "the generated set has graphs without node labels" in report.labels_ignored["node"]
        atoms_only = evaluator(molecules(150, 1, edge_labels=False))
        assert list(atoms_only.scores) == [*STRUCTURE, "node_labels", "wl"]
        assert atoms_only.shares.labels == ("node",)
        assert evaluator(GENERATED).novel == gg.vun(GENERATED, TRAIN).novel


def test_a_training_set_without_labels_has_no_baseline_for_them():
    report = gg.evaluate(REFERENCE, GENERATED, TRAIN.drop_labels())
    assert [
        name for name, score in report.scores.items() if score.baseline is not None
    ] == STRUCTURE
    assert report.novel == gg.vun(GENERATED, TRAIN, labels=False).novel
    assert report.unique == gg.vun(GENERATED).unique > gg.vun(GENERATED, labels=False).unique
    assert "Node labels were ignored in novelty: the training set has" in str(report)


@pytest.mark.parametrize("dummy", [0, 1])
def test_placeholders_do_not_make_copies_novel(dummy):
    train = molecules(30, atoms=(0, 1, 2), edge_labels=False)
    skeletons = [nx.to_numpy_array(graph) for graph in train.to_networkx()]
    copies = [([dummy] * len(matrix), matrix) for matrix in skeletons]
    report = gg.evaluate(train, copies, train, validity="connected")
    assert (report.novel, report.vun, report.valid) == (None, None, 1)
    assert "Novelty is left out: every generated node has the class 0" in str(report)
    assert gg.evaluate(train, copies, train, labels=False).novel == 0
    with pytest.raises(gg.InputError, match=r"labels=False \(--no-labels\) if that is a place"):
        gg.vun(copies, train)
    real = gg.GraphSet(copies, edge_labels=False)
    assert gg.evaluate(train, real, train, labels=True).novel == 1
    assert gg.vun(real, train, labels=True).novel == 1


def test_a_model_that_collapsed_to_one_atom_is_scored():
    report = gg.evaluate(REFERENCE, molecules(50, atoms="C"), TRAIN)
    assert "differ from the reference in Node labels" in report.verdict
    assert report.novel > 0.9


def written(graphs, folder):
    folder.mkdir()
    for number, graph in enumerate(graphs):
        nx.write_graphml(graph, folder / f"{number}.graphml")
    return folder


@pytest.mark.parametrize("form", ["list", "generator", "files"])
def test_an_attribute_called_label_is_read_unasked(form, tmp_path):
    def given(graphs, name):
        graphs = [nx.Graph(), nx.relabel_nodes(graphs[0].subgraph([0]), {0: "0"}), *graphs]
        if form == "files":
            return written(graphs, tmp_path / name)
        return graphs if form == "list" else iter(graphs)

    sets = molecule_graphs(30), molecule_graphs(30, 1, "NNNOC"), molecule_graphs(30, 2)
    found = gg.evaluate(*map(given, sets, "abc"))
    named = [
        gg.GraphSet(each, node_labels=True, edge_labels=True) for each in map(given, sets, "def")
    ]
    expected = gg.evaluate(*named)
    assert (found.scores, found.novel) == (expected.scores, expected.novel)
    assert "differ from the reference in Node labels" in found.verdict


def test_names_and_partial_labels_are_not_read_unasked():
    named = nx.convert_node_labels_to_integers(nx.path_graph("abcdefgh"), label_attribute="label")
    nx.set_edge_attributes(named, 1, "label")
    assert gg.GraphSet([named])._part.label_kinds == (False, True)
    nx.set_edge_attributes(named, {edge: edge[0] for edge in named.edges}, "label")
    assert gg.GraphSet([named])._part.label_kinds == (False, False)
    mixed = [*molecule_graphs(3), nx.path_graph(3)]
    for items in (mixed, iter(mixed)):
        graphs = gg.GraphSet(items)
        assert graphs == gg.GraphSet(mixed, node_labels=False, edge_labels=False)
        assert "node_labels='label'" in gg.evaluate(graphs, graphs).labels_ignored["node"]


@pytest.mark.parametrize(("nodes", "blanks"), [(4, 0), (20, 2)])
def test_names_are_not_read_from_small_graphs_or_with_a_few_blanks(nodes, blanks):
    graphs = [nx.path_graph(nodes) for _ in range(20)]
    for number, graph in enumerate(graphs):
        names = {node: f"person {number}.{node}" if node >= blanks else "" for node in graph}
        nx.set_node_attributes(graph, names, "label")
    assert not gg.GraphSet(graphs).has_node_labels
    assert gg.evaluate(graphs[:10], graphs[10:], graphs[:10]).novel == 0


def test_small_graphs_may_have_each_label_once():
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, dict(enumerate("CNOF")), "label")
    assert gg.GraphSet([graph] * 10).has_node_labels


@pytest.mark.parametrize(
    ("values", "are_labels"), [("010", True), ("012", False), ([0, 1, 2], True)]
)
def test_ids_as_text_are_no_labels(values, are_labels, tmp_path):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, dict(enumerate(values)), "label")
    for source in ([graph], written([graph], tmp_path / "graphs")):
        assert gg.GraphSet(source).has_node_labels == are_labels


def test_a_reference_of_one_label_still_refuses_foreign_ones():
    with pytest.raises(gg.InputError, match="share no node label"):
        gg.evaluate(molecules(20, atoms="C"), molecules(20, atoms=(0, 1, 2)))
    assert "node" in gg.evaluate(molecules(9, atoms="C"), molecules(9, atoms="N")).labels_ignored


def test_naming_the_bonds_does_not_excuse_the_atoms():
    bonds_only = gg.GraphSet(molecule_graphs(5, name="kind"), edge_labels="kind")
    with pytest.raises(gg.InputError, match="node_labels='kind'"):
        gg.evaluate(bonds_only, bonds_only, protocol="nspdk")


@pytest.mark.parametrize("count", [2, 20])
def test_graphs_without_edges_lack_no_edge_labels(count):
    atom = nx.Graph()
    atom.add_node(0, label="C")
    edgeless = gg.GraphSet([atom] * count, node_labels=True)
    found = gg.compare(REFERENCE, {"a": iter([edgeless, GENERATED]), "b": TRAIN}, sigmas=[1])
    assert {"node_labels", "edge_labels"} <= {each.descriptor for each in found.stability.maps}


def test_select_passes_over_families_that_cannot_take_labels():
    options = {"perturbations": "mix", "repeats": 1, "descriptors": ["degree", "wl"]}
    found = gg.select(REFERENCE, kernels=["energy_emd", "energy_tv"], **options)
    assert [each.name for each in found.table] == ["degree", "degree", "wl"]


def test_a_reference_of_one_label_has_a_column_only_for_other_labels():
    evaluator = gg.Evaluator(molecules(20, atoms="C"))
    assert list(evaluator(molecules(20, 1, "C")).scores) == [*STRUCTURE, "edge_labels"]
    report = evaluator(GENERATED)
    assert list(report.scores) == [*STRUCTURE, "node_labels", "edge_labels"]
    assert "differ from the reference in Node labels" in report.verdict
    assert "no two different node labels" in report.left_out["wl"]


def test_foreign_atoms_rank_below_the_one_label_of_the_reference():
    models = {"foreign": molecules(40, 1), "right": molecules(40, 1, "C")}
    found = gg.compare(molecules(40, atoms="C"), models, sigmas=[1], bins=[10], resamples=19)
    assert found.pairs[0].verdict == "right is closer on Node labels"
    assert found.reports["right"].scores["node_labels"].mmd2 == 0


def test_a_protocol_of_structure_says_that_it_passed_over_labels():
    assert "Edge labels were ignored" in str(gg.evaluate(REFERENCE, GENERATED, protocol="gran"))


def test_models_are_ranked_on_the_columns_that_all_supply(tmp_path):
    found = gg.compare(REFERENCE, {"labelled": GENERATED, "bare": TRAIN.drop_labels()})
    assert list(found.pairs[0].differences) == STRUCTURE
    assert "wl" in found.reports["labelled"].scores
    models = {"good": GENERATED, "bare": TRAIN.drop_labels(), "carbon": molecules(150, 3, "C")}
    pairs = gg.compare(REFERENCE, models, stability=False).pairs
    assert "good is closer on Node labels, WL" in " ".join(pair.verdict for pair in pairs)
    found.save_html(tmp_path / "page.html")
    assert "bare: Left out: Node labels, WL" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", [None, ".graphml"])
@pytest.mark.parametrize("protocol", ["nspdk", "labelled"])
def test_attributes_that_were_not_read_are_not_scored_as_bare_graphs(protocol, suffix, tmp_path):
    graphs = molecule_graphs(5, name="kind")
    source = written(graphs, tmp_path / "graphs") if suffix else graphs
    with pytest.raises(gg.InputError, match="node_labels='kind'"):
        gg.evaluate(source, source, protocol=protocol)
    report = gg.evaluate(source, source)
    assert "node_labels='kind'" in report.labels_ignored["node"]
    assert report.verdict.endswith("This ignores node labels and edge labels.")
    assert gg.evaluate(source, source, protocol="nspdk", labels=False).scores["nspdk"].mmd2 == 0
    declined = gg.GraphSet(graphs, node_labels=False, edge_labels=False)
    assert gg.evaluate(declined, declined, protocol="nspdk").labels_ignored == {}


@pytest.mark.parametrize("protocol", ["default", "nspdk", "labelled"])
def test_sets_that_share_no_label_are_refused(protocol, tmp_path):
    numbered = molecules(20, atoms=(0, 1, 2))
    gg.describe(numbered, protocol=protocol).save(tmp_path / "numbered.rows")
    for sets in ((numbered,), (tmp_path / "numbered.rows",), (GENERATED, numbered)):
        with pytest.raises(gg.InputError, match="share no node label"):
            gg.evaluate(REFERENCE, *sets, protocol=protocol)
    with pytest.raises(gg.InputError, match="share no node label"):
        gg.aggregated_test(REFERENCE, numbered)


def test_saved_rows_keep_their_label_columns(tmp_path):
    gg.describe(REFERENCE).save(tmp_path / "reference.rows")
    saved = gg.evaluate(tmp_path / "reference.rows", GENERATED)
    assert saved.to_dict() == gg.evaluate(REFERENCE, GENERATED).to_dict()
    assert (
        list(gg.evaluate(tmp_path / "reference.rows", GENERATED, labels=False).scores) == STRUCTURE
    )


def test_the_command_counts_labels_unless_told_not_to(cli, tmp_path):
    REFERENCE.save(tmp_path / "a.graphs")
    words = ["evaluate", tmp_path / "a.graphs", tmp_path / "a.graphs"]
    assert "Node labels were used" in cli(*words).stdout
    assert "Node labels were ignored" in cli(*words, "--no-labels").stdout
