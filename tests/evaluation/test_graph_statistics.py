"""The readable figures of a graph, against networkx and NumPy, and the edge overlap."""

import json
import pickle
import warnings
from math import comb

import graphgauge as gg
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphgauge.io import container
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse


def plainly(graph):
    """Every figure of a graph that has a node."""
    degrees = np.sort([degree for _, degree in graph.degree]).astype(float)
    n, joined = len(degrees), degrees[degrees > 0]
    matrix = nx.to_scipy_sparse_array(graph, dtype=float, weight=None)
    common = sparse.triu(matrix @ matrix, 1).data
    distances = sparse.csgraph.shortest_path(matrix.toarray(), unweighted=True)
    distances = distances[np.isfinite(distances) & (distances > 0)]
    ends = np.array([(graph.degree[u], graph.degree[v]) for u, v in graph.edges]).reshape(-1, 2)
    shares, logs = joined / joined.sum(), np.log(joined / max(degrees[0], 1)).sum()
    wedges = sum(comb(int(degree), 2) for degree in degrees)
    cliques = sum(sum(nx.triangles(graph.subgraph(graph[v]).copy()).values()) for v in graph)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {
            "nodes": n,
            "edges": graph.number_of_edges(),
            "min_degree": degrees[0],
            "mean_degree": degrees.mean(),
            "max_degree": degrees[-1],
            "components": nx.number_connected_components(graph),
            "largest_component": max(map(len, nx.connected_components(graph))),
            "wedges": wedges,
            "claws": sum(comb(int(degree), 3) for degree in degrees),
            "triangles": sum(nx.triangles(graph).values()) / 3,
            "squares": common @ (common - 1) / 4,
            "four_cliques": cliques / 12,
            "power_law_exponent": 1 + len(joined) / logs if logs else np.nan,
            "gini": np.abs(degrees[:, None] - degrees).sum() / (2 * n * degrees.sum()),
            "edge_entropy": -shares @ np.log(shares) / np.log(n) if len(joined) else np.nan,
            "assortativity": np.corrcoef(np.vstack([ends, ends[:, ::-1]]).T)[0, 1],
            "transitivity": nx.transitivity(graph) if wedges else np.nan,
            "mean_clustering": nx.average_clustering(graph),
            "path_length": distances.mean(),
            "diameter": distances.max(initial=0),
        }


def check(graph):
    found = {name: values.item() for name, values in gg.statistics(graph).items()}
    assert found == pytest.approx(plainly(graph), rel=1e-10, abs=1e-12, nan_ok=True)


@given(st.integers(1, 24), st.sampled_from([0, 0.05, 0.15, 0.4, 1]), st.integers(0, 99))
def test_small_graphs(nodes, density, seed):
    check(nx.gnp_random_graph(nodes, density, seed=seed))


LARGER = {
    "one word": lambda: nx.cycle_graph(64),
    "one vector": lambda: nx.lollipop_graph(6, 250),
    "one source more": lambda: nx.cycle_graph(257),
    "grid": lambda: nx.grid_2d_graph(19, 31),
    "hubs": lambda: nx.powerlaw_cluster_graph(530, 3, 0.5, seed=0),
    "dense": lambda: nx.gnp_random_graph(260, 0.12, seed=0),
    "tree": lambda: gg.datasets.tree(1, nodes=400).to_networkx()[0],
    "pieces": lambda: nx.gnm_random_graph(700, 520, seed=0),
}


@pytest.mark.parametrize("name", LARGER)
def test_larger_graphs(name):
    check(LARGER[name]())


def test_a_set_is_its_graphs_at_any_thread_count(at_each_thread_count):
    graphs = gg.GraphSet.concat([gg.datasets.sbm(70), gg.datasets.planar(2, nodes=900)])
    first, *others = at_each_thread_count(lambda: gg.statistics(graphs).to_dict())
    assert others == [first, first]
    for name, values in gg.statistics(graphs[41]).items():
        assert first["statistics"][name][41] == values.item()


def test_cells_figures(data):
    wanted = json.loads((data / "expected-more.json").read_text())["statistics"]
    found = gg.statistics(data / "networks" / wanted.pop("file"))
    del wanted["source"]
    assert {name: found[name].item() for name in wanted} == pytest.approx(wanted, rel=0, abs=1e-8)


def test_counts_past_64_bits_do_not_wrap():
    leaves = 4_000_000
    edges = np.stack([np.zeros(leaves, int), np.arange(1, leaves + 1)])
    found = gg.statistics(gg.GraphSet.from_edge_index(edges, np.zeros(leaves + 1, int)))
    assert found["claws"].item() == float(comb(leaves, 3)) > 2**63
    assert (found["wedges"].item(), found["assortativity"].item()) == (comb(leaves, 2), -1)
    assert found["path_length"].item() == 2 * leaves / (leaves + 1)


def test_undefined_figures_are_left_out_of_means():
    found = gg.statistics([nx.Graph(), nx.cycle_graph(5), nx.star_graph(3)])
    assert found["triangles"].dtype == np.int64
    assert {str(values[0]) for values in found.values()} == {"0", "nan"}
    assert np.isnan(found["assortativity"]).tolist() == [True, True, False]
    assert found.to_flat_dict()["assortativity"] == -1
    assert "for 2 graphs, left out of the mean: power law exponent and assort" in str(found)
    regular = gg.statistics(nx.cycle_graph(5))
    assert "assortativity" not in regular.to_flat_dict()
    assert "nan" not in str(regular)
    assert regular.to_dict()["statistics"]["assortativity"] == [None]
    with pytest.raises(gg.InputError, match="the reference is empty"):
        gg.statistics(nx.cycle_graph(5), [])


def test_the_table_of_samples_beside_a_reference():
    found = gg.statistics([nx.complete_graph(4), nx.path_graph(4)], nx.cycle_graph(4), paths=False)
    assert "path_length" not in found
    assert found.reference["squares"].tolist() == [1]
    assert found.render("csv", columns=["triangles", "edge_overlap"]).splitlines() == [
        "Metric,Reference,Generated,Generated spread",
        f"Triangles,0,2.0,{np.std([4, 0], ddof=1)}",
        f"Edge overlap,,0.875,{np.std([1, 0.75], ddof=1)}",
    ]
    with pytest.raises(KeyError, match="a reference of one graph"):
        gg.statistics(nx.path_graph(4), [nx.path_graph(4)] * 2)["edge_overlap"]


REFERENCE, SAMPLE = (nx.gnp_random_graph(12, 0.4, seed=seed) for seed in (0, 1))
SAMPLE.remove_edges_from(list(SAMPLE.edges(3)))
OVERLAP = len(nx.intersection(REFERENCE, SAMPLE).edges) / len(REFERENCE.edges)


def shuffled(graph):
    """The same graph, with its nodes in another order."""
    other = nx.Graph()
    other.add_nodes_from(np.random.default_rng(len(graph.edges)).permutation(list(graph)).tolist())
    other.add_edges_from(graph.edges)
    return other


def saved(name, write):
    def form(graph, folder):
        write(graph, str(folder / name))
        return folder / name

    return form


def dump(graph, path):
    with open(path, "wb") as file:
        pickle.dump(graph, file)


ROWS = {
    "dense": lambda graph, _: nx.to_numpy_array(graph),
    "set": lambda graph, _: gg.GraphSet(nx.to_scipy_sparse_array(graph)),
    "mtx": saved("g.mtx", lambda g, path: io.mmwrite(path, nx.to_scipy_sparse_array(g))),
    "graph6": saved("g.g6", nx.write_graph6),
}
IDS = {
    "networkx": lambda graph, _: shuffled(graph),
    "view": lambda graph, _: shuffled(graph).subgraph(range(12)),
    "frame": lambda graph, _: pd.DataFrame(list(graph.edges), columns=["source", "target"]),
    "edge list": saved("g.txt", lambda g, path: nx.write_edgelist(g, path, data=False)),
    "GraphML": saved("g.graphml", lambda g, path: nx.write_graphml(shuffled(g), path)),
    "GML": saved("g.gml", lambda g, path: nx.write_gml(shuffled(g), path)),
    "pickle": saved("g.pkl", lambda g, path: dump(shuffled(g), path)),
}
FORMS = {**ROWS, **IDS}


@pytest.mark.parametrize("sample", FORMS)
@pytest.mark.parametrize("reference", FORMS)
def test_the_overlap_is_right_or_absent_in_any_two_forms(reference, sample, tmp_path_factory):
    found = gg.statistics(
        FORMS[sample](SAMPLE, tmp_path_factory.mktemp("sample")),
        FORMS[reference](REFERENCE, tmp_path_factory.mktemp("reference")),
    )
    if sample in ROWS and reference in IDS and reference not in ("frame", "edge list"):
        # Row 3 could be the node 3, or the fourth node.
        assert "edge_overlap" not in found
        assert "rows of a matrix" in found.no_overlap
    else:
        assert found["edge_overlap"].tolist() == [OVERLAP]


def test_names_and_mixed_forms():
    named = [nx.relabel_nodes(shuffled(graph), "n{}".format) for graph in (SAMPLE, REFERENCE)]
    assert gg.statistics(iter(named), named[1])["edge_overlap"].tolist() == [OVERLAP, 1]
    mixed = [nx.to_numpy_array(SAMPLE), shuffled(REFERENCE), shuffled(SAMPLE)]
    assert gg.statistics(mixed, REFERENCE)["edge_overlap"].tolist() == [OVERLAP, 1, OVERLAP]
    assert gg.statistics(REFERENCE, nx.Graph(SAMPLE.edges))["edge_overlap"].item() == (
        pytest.approx(OVERLAP * len(REFERENCE.edges) / len(SAMPLE.edges))
    )


def test_no_overlap_where_it_would_be_a_guess(tmp_path):
    matrix = nx.to_numpy_array(REFERENCE)
    gg.GraphSet(shuffled(SAMPLE)).save(tmp_path / "saved.graphs")
    from_one = nx.relabel_nodes(nx.path_graph(11), lambda node: node + 1)
    for sample, reference, reason in [
        (gg.GraphSet(shuffled(SAMPLE)), REFERENCE, "know the ids"),
        (tmp_path / "saved.graphs", REFERENCE, "know the ids"),
        (gg.GraphSet(nx.to_numpy_array(SAMPLE)).largest_component(), REFERENCE, "know the ids"),
        (matrix[1:, 1:], matrix, "11 nodes and the reference has 12"),
        (matrix[1:, 1:], REFERENCE, "11 nodes and the reference has 12"),
        (from_one, matrix, "no sample has a node 0"),
        (nx.Graph([(0, "a")]), REFERENCE, "such as the sample's 'a'"),
        (SAMPLE, nx.empty_graph(12), "no edges"),
    ]:
        found = gg.statistics(sample, reference)
        assert reason in " ".join(str(found).split())
        with pytest.raises(KeyError, match=reason):
            found["edge_overlap"]


def test_sets_of_the_first_release_have_no_overlap_since_they_may_have_had_ids(tmp_path):
    graphs, path = gg.GraphSet(nx.to_numpy_array(SAMPLE)), tmp_path / "saved.graphs"
    graphs.save(path)
    assert gg.statistics(path, REFERENCE)["edge_overlap"].item() == OVERLAP
    header, arrays = container.read_arrays(path, "graphs")
    container.write_arrays(path, "graphs", {"label_names": header["label_names"]}, arrays)
    unpickled = object.__new__(gg.GraphSet)
    unpickled.__setstate__((tuple(graphs.arrays), np.array([[0, 1, 2]]), {}))
    assert unpickled.dropped == {"self_loops": 1, "repeated_edges": 2}
    for old in (path, unpickled):
        assert "know the ids" in gg.statistics(old, REFERENCE).no_overlap
    assert gg.statistics(unpickled.to_networkx(), REFERENCE)["edge_overlap"].item() == OVERLAP


def test_the_command(cli, tmp_path):
    for name, graph in {"real": REFERENCE, "s1": SAMPLE, "s2": REFERENCE}.items():
        rows = [f"1,{u},{v}" for u, v in [*graph.edges, (0, 0)]]
        (tmp_path / f"{name}.csv").write_text("\n".join(["run,a,b", *rows]))
    words = (
        tmp_path / "s*.csv",
        "--reference",
        tmp_path / "real.csv",
        "--source",
        "a",
        "--target",
        "b",
    )
    found = json.loads(cli("statistics", *words, "--format", "json").stdout)
    assert found["statistics"]["edge_overlap"] == [OVERLAP, 1]
    assert found["reference"]["statistics"]["edges"] == [len(REFERENCE.edges)]
    text = cli("statistics", *words, "--no-paths", "--percent").stdout
    assert "Edge overlap (%)" in text
    assert "Dropped from the graphs: self-loops (2)." in text
    assert "Diameter" not in text
