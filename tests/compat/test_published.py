"""The numbers that the tools' own code gave on public data sets."""

from functools import cache

import graphgauge as gg
import pytest
from graphgauge.compat import gdss, ggme, gran, graphrnn, polygraph, spectre


@cache
def read(path, split):
    return gg.read_graphs(path, split=split).to_networkx()


def load(data, source):
    graphs = read(data / "graph-sets" / source["file"], source.get("split"))
    return graphs[slice(*source.get("slice", [None]))]


def tables(data, expected, protocol):
    rows = [row for row in expected["tables"] if row["protocol"] == protocol]
    assert rows
    return [(load(data, r["reference"]), load(data, r["generated"]), r["mmd2"]) for r in rows]


def usual(module, ref, pred, **options):
    return {
        "degree": module.degree_stats(ref, pred, **options),
        "clustering": module.clustering_stats(ref, pred, **options),
        "orbit": module.orbit_stats_all(ref, pred, **options),
    }


def test_spectre(data, expected):
    for ref, pred, table in tables(data, expected, "spectre"):
        values, vectors = zip(*map(spectre.compute_list_eigh, (ref, pred)))
        assert {
            **usual(spectre, ref, pred),
            "spectral": spectre.spectral_stats(ref, pred),
            "wavelet": spectre.spectral_filter_stats(vectors[0], values[0], vectors[1], values[1]),
        } == pytest.approx(table, abs=1e-6)


def test_gran_and_polygraph(data, expected):
    for ref, pred, table in tables(data, expected, "gran"):
        found = {**usual(gran, ref, pred), "spectral": gran.spectral_stats(ref, pred)}
        assert found == pytest.approx(table, abs=1e-6)
        assert polygraph.GaussianTVMMD2Benchmark(ref).compute(pred) == pytest.approx(found)


def test_earth_movers_tables(data, expected):
    for ref, pred, table in tables(data, expected, "gdss"):
        renamed = {name.replace("clustering", "cluster"): value for name, value in table.items()}
        assert gdss.eval_graph_list(ref, pred, list(renamed)) == pytest.approx(renamed, abs=1e-6)
        for found in (usual(graphrnn, ref, pred), usual(spectre, ref, pred, compute_emd=True)):
            assert found == pytest.approx({name: table[name] for name in found}, abs=1e-6)
        if "spectral" in table:
            found = spectre.spectral_stats(ref, pred, compute_emd=True)
            assert found == pytest.approx(table["spectral"], abs=1e-6)


def test_ggme(data, expected):
    assert expected["ggme"]
    for row in expected["ggme"]:
        sides = load(data, row["reference"]), load(data, row["generated"])
        functions = getattr(ggme, row["function"]), getattr(ggme, row["kernel"])
        found = ggme.evaluate_mmd(*sides, *functions, sigma=row["sigma"], density=row["density"])
        assert found == pytest.approx(row["value"], rel=1e-6)


def test_validity(data, expected):
    (row,) = expected["validity"]
    generated, train = load(data, row["generated"]), load(data, row["train"])
    assert spectre.eval_acc_planar_graph(generated) == row["valid"]
    assert spectre.eval_fraction_unique_non_isomorphic_valid(
        generated, train, spectre.is_planar_graph
    ) == (row["unique"], row["novel"], row["vun"])
