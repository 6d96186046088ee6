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
    assert "Node labels were passed over: labels=False." in str(report)


@pytest.mark.parametrize("train", [lambda: TRAIN, lambda: (TRAIN[i::3] for i in range(3))])
def test_labels_that_one_set_lacks_are_passed_over(train):
    evaluator = gg.Evaluator(REFERENCE, train())
    for _ in range(2):
        report = evaluator(GENERATED.drop_labels())
        assert list(report.scores) == STRUCTURE
        assert report.novel == gg.vun(GENERATED, TRAIN, labels=False).novel
        assert (
            "the generated set has graphs without node labels" in report.labels_passed_over["node"]
        )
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
    assert "Node labels were passed over in novelty: the training set has" in str(report)


def test_a_placeholder_label_is_pointed_out():
    assert "only a placeholder" in str(gg.evaluate(REFERENCE, molecules(20, atoms="C")))


def test_a_reference_of_one_label_still_refuses_foreign_ones():
    with pytest.raises(gg.InputError, match="share no node label"):
        gg.evaluate(molecules(20, atoms="C"), molecules(20, atoms=(0, 1, 2)))
    assert (
        "node" in gg.evaluate(molecules(9, atoms="C"), molecules(9, atoms="N")).labels_passed_over
    )


def test_naming_the_bonds_does_not_excuse_the_atoms():
    bonds_only = gg.GraphSet(molecule_graphs(5), edge_labels=True)
    with pytest.raises(gg.InputError, match="node_labels='label'"):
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


def test_one_label_makes_no_column():
    report = gg.evaluate(molecules(20, atoms="C"), GENERATED)
    assert list(report.scores) == [*STRUCTURE, "edge_labels"]
    assert "no two different node labels" in report.left_out["wl"]


def test_a_protocol_of_structure_says_that_it_passed_over_labels():
    assert "Edge labels were passed over" in str(gg.evaluate(REFERENCE, GENERATED, protocol="gran"))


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
    source = graphs = molecule_graphs(5)
    if suffix:
        source = tmp_path
        for number, graph in enumerate(graphs):
            nx.write_graphml(graph, tmp_path / f"{number}{suffix}")
    with pytest.raises(gg.InputError, match="node_labels='label'"):
        gg.evaluate(source, source, protocol=protocol)
    assert "node_labels='label'" in gg.evaluate(source, source).labels_passed_over["node"]
    assert gg.evaluate(source, source, protocol="nspdk", labels=False).scores["nspdk"].mmd2 == 0
    declined = gg.GraphSet(graphs, node_labels=False, edge_labels=False)
    assert gg.evaluate(declined, declined, protocol="nspdk").labels_passed_over == {}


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
    assert "Node labels were passed over" in cli(*words, "--no-labels").stdout
