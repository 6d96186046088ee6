"""The figures that other tools' own code gave for small inputs, natively and from the drop-ins."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import graphgauge as gg
import networkx as nx
import pytest
import recorded
from graphgauge import links, molecules
from graphgauge.compat import defog, digress, gdss, gran, graphrnn, ogb, polygraph, tgb

GRAPHS, LINKS, MOLECULES = (
    each["figures"] for each in (recorded.GRAPHS, recorded.LINKS, recorded.MOLECULES)
)
#: The tools' names for columns, where ours differ.
COLUMNS = {"cluster": "clustering", "spectre": "spectral"}
each_family = pytest.mark.parametrize("family", recorded.FAMILIES)


def close(figures):
    """GDSS rounds to six places, DiGress divides by a sum plus 1e-6, and torch has 24 bits."""
    return pytest.approx(figures, rel=1e-6, abs=1e-6)


def sides(family):
    return recorded.graphs(family, "reference"), recorded.graphs(family, "generated")


@pytest.mark.parametrize(
    ("protocol", "tool", "family"),
    [
        *(("gran", tool, family) for tool in ("GRAN", "PolyGraph") for family in recorded.FAMILIES),
        *(("graphrnn", "GraphRNN", family) for family in recorded.FAMILIES),
        *(("gdss", "GDSS", family) for family in recorded.FAMILIES),
        ("gran", "DiGress", "planar"),
        ("spectre", "DeFoG", "planar"),
        ("comm20", "DeFoG", "community"),
    ],
)
def test_protocols(protocol, tool, family):
    expected = {COLUMNS.get(key, key): value for key, value in GRAPHS[tool][family].items()}
    scores = gg.evaluate(*sides(family), protocol=protocol).scores
    columns = gg.Protocol.named(protocol).measures
    assert {key: scores[key].mmd2 for key in columns} == close({k: expected[k] for k in columns})


def test_validity_and_ratio():
    expected, train = GRAPHS["DeFoG"]["planar"], recorded.graphs("planar", "train")
    report = gg.evaluate(*sides("planar"), train, protocol="spectre", validity="planar")
    assert report.valid == close(expected["planar_acc"])
    assert report.unique == close(expected["sampling/frac_unique"])
    assert report.novel == close(expected["sampling/frac_non_iso"])
    assert report.vun == close(expected["sampling/frac_unic_non_iso_valid"])
    assert report.ratio == close(expected["average_ratio"])


@each_family
@pytest.mark.parametrize(("module", "tool"), [(gran, "GRAN"), (graphrnn, "GraphRNN")])
def test_statistics(module, tool, family):
    for key, value in GRAPHS[tool][family].items():
        statistic = getattr(module, "orbit_stats_all" if key == "orbit" else f"{key}_stats")
        assert statistic(*sides(family)) == close(value)


@each_family
def test_gdss_and_polygraph(family):
    reference, generated = sides(family)
    expected = GRAPHS["GDSS"][family]
    assert gdss.eval_graph_list(reference, generated, list(expected)) == close(expected)
    found = polygraph.GaussianTVMMD2Benchmark(reference).compute(generated)
    assert found == close(GRAPHS["PolyGraph"][family])


@pytest.mark.parametrize(("family", "name"), [("planar", "Planar"), ("community", "Comm20")])
def test_sampling_metrics(family, name, monkeypatch, tmp_path):
    def loader(part):
        return lambda: [SimpleNamespace(to_data_list=lambda: recorded.graphs(family, part))]

    def samples(part):
        return [(None, nx.to_numpy_array(graph)) for graph in recorded.graphs(family, part)]

    monkeypatch.chdir(tmp_path)
    wandb = SimpleNamespace(run=SimpleNamespace(summary={}), log=Mock())
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    data = SimpleNamespace(
        train_dataloader=loader("train"),
        val_dataloader=loader("reference"),
        test_dataloader=loader("reference"),
    )
    getattr(digress, f"{name}SamplingMetrics")(data)(samples("generated"), "run", 0, -1)
    assert wandb.run.summary | wandb.log.call_args.args[0] == close(GRAPHS["DiGress"][family])

    metrics = getattr(defog, f"{name}SamplingMetrics")(data)
    baseline = metrics(samples("train"), {"val": None}, "run", 0, -1, 0)
    found = metrics(samples("generated"), {"val": baseline}, "run", 0, -1, 0)
    # A ratio magnifies the effect of DeFoG's 1e-6.
    assert found == pytest.approx(GRAPHS["DeFoG"][family], rel=1e-5)


def test_ogb_and_tgb():
    expected = LINKS["OGB"]["values"]
    assert recorded.ogb_figures(ogb.Evaluator) == close(expected)
    assert recorded.tgb_figures(tgb.Evaluator) == close(LINKS["TGB"]["values"])
    positives, negatives = recorded.arrays("scores").values()
    assert links.evaluate(positives, negatives).mrr == close(expected["mrr_list"])
    assert links.evaluate(positives, negatives.ravel()).roc_auc == close(expected["rocauc"])


def test_pyg():
    given, expected = recorded.arrays("ratings"), LINKS["PyG"]["values"]
    nodes = len(given["users"]), len(given["items"])
    split = links.Split.from_parts(train=given["train"], test=given["test"], num_nodes=nodes)
    ranking = links.rank(split, links.Embeddings(given["users"], given["items"]), 10)
    assert {key: ranking.values(key).mean() for key in expected} == close(expected)


@pytest.mark.parametrize("model", recorded.TRIPLE_MODELS)
def test_pykeen(model):
    given, (entities, relations) = recorded.arrays("triples"), recorded.embeddings(model)
    parts = {name: given[name] for name in ("train", "val", "test")}
    split = links.Split.from_parts(**parts, num_nodes=len(entities))
    ranking = links.rank(split, links.Embeddings(entities, None, relations, model.lower()))
    assert {
        "inverse_harmonic_mean_rank": ranking.mrr,
        "arithmetic_mean_rank": ranking.mean_rank,
        "hits_at_3": ranking.hits(3),
    } == close(LINKS["PyKEEN"][model])


def test_moses():
    """FCD is left out, since ChemNet's weights are in another package."""
    keys = {"valid": "valid", "novel": "Novelty", "int_div": "IntDiv", "int_div2": "IntDiv2"}
    keys |= {name.lower(): name for name in ("Filters", "logP", "SA", "QED", "weight")}
    for name in ("SNN", "Frag", "Scaf"):
        keys |= {name.lower(): f"{name}/Test", f"{name.lower()}_sf": f"{name}/TestSF"}
    given, expected = recorded.MOLECULES["inputs"], MOLECULES["MOSES"]["values"]
    sets = given["test"], given["generated"], given["train"]
    found = molecules.evaluate(*sets, metrics=keys, scaffolds=given["test_scaffolds"]).scores
    assert found == close({ours: expected[theirs] for ours, theirs in keys.items()})


def test_digress_molecules():
    generated = molecules.Molecules.from_graphs(recorded.samples(), recorded.ATOMS)
    report = molecules.evaluate(None, generated, recorded.MOLECULES["inputs"]["train"], "digress")
    assert report.scores == close(MOLECULES["DiGress"]["values"])
