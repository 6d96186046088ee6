"""The statistics of a graph beside igraph, and beside CELL's own code."""

import importlib.util

import graphgauge as gg
import igraph
import networkx as nx
import numpy as np
import pytest
from molecule_originals import FOLDER
from scipy import sparse

GRAPHS = {
    "hubs": nx.powerlaw_cluster_graph(900, 3, 0.4, seed=0),
    "planar": gg.datasets.planar(1, nodes=700).to_networkx()[0],
    "pieces": nx.disjoint_union(nx.barabasi_albert_graph(300, 1, seed=0), nx.wheel_graph(40)),
}
each_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


def check(graph, theirs, **tolerance):
    ours = gg.statistics(graph)
    theirs = {name: float(value) for name, value in theirs.items()}
    assert {name: ours[name].item() for name in theirs} == pytest.approx(theirs, **tolerance)


@each_graph
def test_igraph(graph):
    other = igraph.Graph(len(graph), list(graph.edges))
    theirs = {
        "components": len(other.connected_components()),
        "triangles": len(other.list_triangles()),
        "four_cliques": len(other.cliques(4, 4)),
        "assortativity": other.assortativity_degree(),
        "transitivity": other.transitivity_undirected(),
        "mean_clustering": other.transitivity_avglocal_undirected(mode="zero"),
        "path_length": other.average_path_length(),
        "diameter": other.diameter(),
    }
    check(graph, theirs, rel=1e-10)


def of_cell(name):
    path = FOLDER / "CELL" / "src" / "cell" / f"{name}.py"
    if not path.exists():
        pytest.skip("GRAPHGAUGE_ORIGINALS has no checkout named CELL")
    pytest.importorskip("powerlaw")
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def matrix_of(graph):
    return sparse.csr_matrix(nx.to_scipy_sparse_array(graph, dtype=float))


@pytest.mark.filterwarnings("ignore")
@each_graph
def test_cell(graph, monkeypatch):
    monkeypatch.setattr(nx, "from_scipy_sparse_matrix", nx.from_scipy_sparse_array, raising=False)
    theirs = of_cell("graph_statistics").compute_graph_statistics(matrix_of(graph))
    names = (
        "max_degree min_degree mean_degree largest_component wedges claws triangles squares "
        "power_law_exponent gini edge_entropy assortativity transitivity path_length"
    )
    check(graph, dict(zip(names.split(), theirs.values())), rel=1e-10)


@each_graph
def test_cells_overlap(graph):
    reference = matrix_of(graph)
    samples = [matrix_of(g) for g in gg.perturb([graph] * 2, "rewire_edges", 0.4).to_networkx()]
    theirs = [of_cell("utils").edge_overlap(reference, sample) for sample in samples]
    ours = gg.statistics(samples, reference)["edge_overlap"]
    assert np.array_equal(ours, np.divide(theirs, len(graph.edges)))
