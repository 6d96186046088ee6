"""`read_network` and `read_graphs` open the same files."""

import bz2
import json
import lzma
import pickle
import subprocess
import sys

import graphgauge as gg
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from graphgauge import InputError, links
from graphs import samples
from graphs.helpers import structure, structure_of_networkx
from graphs.samples import written
from io_cases import EDGES, GRAPH, MATRIX, NETWORK_FILES, by_networkx
from link_cases import id_pairs


@pytest.fixture
def path_of(tmp_path):
    def write(name, contents):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", NETWORK_FILES)
def test_both_readers_open_every_format(name, path_of):
    contents = NETWORK_FILES[name]
    for path in (path_of(name, contents), path_of(f"{name}.bz2", bz2.compress(contents))):
        network, graphs = links.read_network(path), gg.read_graphs(path)
        assert (network.kind, network.num_nodes) == ("undirected", len(GRAPH))
        assert network.edges.tolist() == EDGES
        ((size, edges),) = structure(graphs)
        assert size == len(GRAPH) and nx.is_isomorphic(nx.Graph(edges), GRAPH)
        assert network.notes[0].startswith("Read ") and graphs.notes[0].startswith("Read ")
        assert not graphs._part.unread and not any(graphs.dropped.values())


def test_our_format_and_folders_are_networks_too(tmp_path):
    gg.GraphSet(GRAPH).save(tmp_path / "a.graphs")
    for path in (tmp_path / "a.graphs", tmp_path):
        assert links.read_network(path).edges.tolist() == EDGES
    gg.GraphSet([GRAPH, GRAPH]).save(tmp_path / "a.graphs")
    with pytest.raises(InputError, match=r"2 graphs.*read_graphs"):
        links.read_network(tmp_path / "a.graphs")


@pytest.mark.parametrize("suffix", ["gml", "gexf", "graphml", "pajek"])
def test_names_directions_and_isolated_nodes_are_kept(suffix, path_of):
    graph = nx.DiGraph([("Ann Lee", "Bo"), ("Cy", "Bo")])
    graph.add_node("Dee")
    path = path_of("graph", by_networkx(suffix, graph))
    network = links.read_network(path)
    assert (network.kind, network.num_nodes) == ("directed", 4)
    assert id_pairs(network) == set(graph.edges)
    assert not links.read_network(path, False).directed
    with pytest.raises(InputError, match="symmetrize"):
        gg.read_graphs(path)
    assert structure(gg.read_graphs(path, symmetrize=True)) == structure_of_networkx([graph])


@pytest.mark.parametrize("suffix", ["gml", "gexf", "graphml"])
def test_attributes_are_labels_or_are_recorded_as_unread(suffix, path_of):
    graph = nx.Graph([(0, 1, {"bond": 2})])
    nx.set_node_attributes(graph, {0: "C", 1: "O"}, "atom")
    path, labels = (
        path_of("a", by_networkx(suffix, graph)),
        {"node_labels": "atom", "edge_labels": "bond"},
    )
    assert gg.read_graphs(path)._part.unread == {("node", "atom"), ("edge", "bond")}
    assert gg.read_graphs(path, **labels) == gg.GraphSet(graph, **labels)


def test_files_as_other_tools_write_them(path_of):
    nodes = 'node [ id 1 label "a" ] node [ id 2 label "a" ]'
    edge = "edge [ source 1 target 2 ]"
    gml = path_of("a", f'Creator "x"\ngraph\n[ {nodes} {edge} {edge} ]')
    assert gg.read_graphs(gml).dropped["repeated_edges"] == 1
    assert links.read_network(gml).labels.tolist() == [1, 2]
    pajek = '% note\r\n*Vertices 2\r\n1 "a"\r\n2 "b"\r\n\r\n*Arcs\r\n*Edges\r\n1 2 1\r\n'
    assert repr(links.read_network(path_of("a.net", pajek))).endswith("1 edges, undirected)")
    assert links.read_network(path_of("a.net", "*Vertices 3\n*Edges\n1 2\n")).num_nodes == 3
    d3 = {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]}
    splits = path_of("a.json", json.dumps({"train": [d3, d3], "test": [d3]}))
    assert len(gg.read_graphs(splits, "train")) == 2
    assert links.read_network(f"{splits}::test").num_edges == 1


def test_a_matlab_file_with_several_variables(path_of):
    def matlab(**variables):
        return path_of("a.mat", written(scipy.io.savemat, variables))

    net = sp.csc_matrix(MATRIX)
    for path in (matlab(net=net, group=np.ones((len(GRAPH), 3))), matlab(Problem={"A": net})):
        assert links.read_network(path).edges.tolist() == EDGES
    path = matlab(net=net, other=np.eye(3))
    assert links.read_network(f"{path}::net").edges.tolist() == EDGES
    with pytest.raises(InputError, match="2 graphs"):
        links.read_network(path)


def test_an_array_that_is_not_square(path_of):
    path = path_of("a.npy", written(np.save, [[1, 0, 2], [0, 1, 3], [1, 1, 0], [0, 0, 4]]))
    with pytest.raises(InputError, match=r"bipartite=True.*source="):
        links.read_network(path)
    assert links.read_network(path, bipartite=True).num_nodes == (4, 3)
    assert id_pairs(links.read_network(path, source=0, target=2)) == {
        (1, 2),
        (0, 3),
        (0, 1),
        (0, 4),
    }


WEIGHTS = np.array([[0, 0.9, 0.5], [0.9, 0, 0], [0.5, 0, 0]])
WEIGHTED = {
    "a.mtx": written(scipy.io.mmwrite, sp.coo_matrix(WEIGHTS)),
    "dense.mtx": written(scipy.io.mmwrite, WEIGHTS),
    "a.txt": "0 1 0.9\n0 2 0.5\n",
    "a.csv": "weight;to;from;note\n0,9;1;0;x\n0,5;2;0;y\n",
    "networkx.txt": "0 1 {'weight': 0.9}\n0 2 {'a': 1, 'weight': np.float64(0.5)}\n",
    "a.npy": written(np.save, WEIGHTS),
    "a.npz": written(sp.save_npz, sp.csr_matrix(WEIGHTS)),
    "a.mat": written(scipy.io.savemat, {"A": WEIGHTS}),
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_a_threshold_is_applied(name, path_of):
    path = path_of(name, WEIGHTED[name])
    assert structure(gg.read_graphs(path, threshold=0.5)) == [(3, [(0, 1)])]
    network = links.read_network(path, threshold=0.5)
    assert (network.num_nodes, network.edges.tolist()) == (3, [[0, 1]])
    assert links.read_network(path).num_edges == 2


def test_a_threshold_needs_to_know_its_column(path_of):
    path = path_of("a.txt", "0 1 0.9 0.1\n0 2 0.5 0.8\n")
    with pytest.raises(InputError, match="weight="):
        gg.read_graphs(path, threshold=0.5)
    assert structure(gg.read_graphs(path, threshold=0.5, weight=3)) == [(3, [(0, 2)])]


def test_matrices_in_files_count_their_one_way_entries(path_of):
    arcs = sp.coo_matrix(([1, 1], ([0, 1], [1, 2])), (3, 3))
    for contents in (written(scipy.io.mmwrite, arcs), written(scipy.io.savemat, {"A": arcs})):
        assert gg.read_graphs(path_of("a", contents)).dropped["one_way_entries"] == 2


def test_a_matrix_market_banner_with_one_percent_sign(path_of):
    path = path_of("a.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n4 4 1\n2 1")
    assert structure(gg.read_graphs(path)) == [(4, [(0, 1)])]
    assert id_pairs(links.read_network(path)) == {(1, 2)}


@pytest.mark.parametrize("prefix", ["", "g:"])
def test_graphml_by_its_schema(prefix, path_of):
    text = """<@graphml xmlns:g="http://graphml.graphdrawing.org/xmlns">
      <@key id="k" for="node" attr.name="kind" attr.type="short"/>
      <@key id="t" for="node" attr.name="tag" attr.type="string"><@default>x</@default></@key>
      <@graph edgedefault="undirected">
        <@node id="a"><@data key="k">6</@data><@data key="t"/></@node>
        <@node id="b"><@data key="k">8</@data></@node>
        <@edge source="b" target="a" directed="1"/>
      </@graph></@graphml>"""
    path = path_of("a.graphml", text.replace("@", prefix))
    assert id_pairs(links.read_network(path)) == {("b", "a")}
    for name, labels in {"kind": [6, 8], "tag": ["", "x"]}.items():
        (graph,) = gg.read_graphs(path, node_labels=name, symmetrize=True).to_networkx()
        assert [label for _, label in graph.nodes("label")] == labels


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (samples.archive({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "xlsx.*as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Excel.*as CSV"),
        (b"\x89HDF\r\n\x1a\n", "HDF5.*export"),
        (b"MATLAB 7.3 MAT-file", "with -v7"),
        (written(lambda file: pd.DataFrame({"a": [1]}).to_feather(file)), "Arrow.*read_table"),
        (b"\x28\xb5\x2f\xfd\0", "Zstandard.*unpack"),
        (lzma.compress(bytes(257) + b"ustar\0"), "tar archive"),
        (b"digraph G {\n a -> b;\n}", "DOT"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"%%MatrixMarket matrix coordinate real general\n%\n", "no line of sizes"),
        (pickle.dumps({"train": [0, 1], "test": [2]}), "several sets"),
        (b"\x01\x02\0\x03", "nor in a binary format"),
        (b"*Vertices 2\n1 a\n2 b\n*Edgeslist\n1 2 1\n", "Pajek sections"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named_with_what_to_do(contents, message, path_of):
    for read in (links.read_network, gg.read_graphs):
        with pytest.raises(InputError, match=f"cannot read .*other: .*{message}"):
            read(path_of("other", contents))


def test_functions_take_paths(path_of):
    path = path_of("a.gml", NETWORK_FILES["a.gml"])
    assert gg.GraphSet(path) == gg.GraphSet(GRAPH) and len(gg.GraphSet([path, str(path)])) == 2
    assert gg.perturb(path, "remove_edges", 0.5) == gg.perturb(GRAPH, "remove_edges", 0.5)
    assert gg.isomorphism_classes([path, path]).tolist() == [0, 0]
    assert gg.is_valid(path, "tree").tolist() == [False]
    assert gg.vun(path, train=path).novel == 0
    assert len(gg.descriptors.Degree()(path)) == 1
    assert links.split(path, 0.2, 0).test.tolist() == links.split(GRAPH, 0.2, 0).test.tolist()
    assert links.score(str(path), [(0, 2)]) == links.score(GRAPH, [(0, 2)])
    assert len(links.folds(path, 2)) == len(links.sample_negatives(path, 2)) == 2


def test_text_in_a_file_is_never_opened_as_a_path(path_of):
    path = path_of("a.pkl", pickle.dumps([str(path_of("a.g6", "Bw"))]))
    for read in (links.read_network, gg.read_graphs):
        with pytest.raises(InputError, match="of the type str"):
            read(path)


def run(script, *arguments):
    """In a process of its own, since the fault would kill it."""
    command = [sys.executable, "-c", f"import graphgauge as gg, sys\n{script}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_file_can_be_overwritten_once_it_is_read(tmp_path):
    script = """
graphs, path = gg.datasets.planar(3000), sys.argv[1]
graphs.save(path)
loaded = gg.read_graphs(path)
open(path, "wb").close()
assert loaded == graphs
"""
    assert run(script, tmp_path / "a.graphs").returncode == 0


@pytest.mark.parametrize(
    "nested",
    [
        b")" + b"\x85" * 300_000,
        b"(" * 150_000 + b"t" * 150_000,
        b")" + b"q\x000h\x00\x85" * 100_000,
    ],
    ids=["short", "marked", "through the memo"],
)
def test_a_nested_pickle_is_refused(nested, path_of):
    path = path_of("a.pkl", b"\x80\x02}" + nested + b"Ns.")
    assert "nested more than 100 deep" in run("gg.read_graphs(sys.argv[1])", path).stderr


def test_the_newer_public_networks(data):
    expected = json.loads((data / "expected-more.json").read_text())["networks"]
    folder = data / "networks"
    for name, facts in expected.items():
        if "undirected_edges" in facts:
            counts = facts["nodes"], facts["undirected_edges"]
            network, graphs = links.read_network(folder / name), gg.read_graphs(folder / name)
            assert (network.num_nodes, network.num_edges) == counts
            assert (*graphs.num_nodes, *graphs.num_edges) == counts
    lastfm = links.read_network(folder / "lastfm/train.txt", bipartite=True)
    assert [*lastfm.num_nodes, lastfm.num_edges] == list(expected["lastfm/train.txt"].values())
    with pytest.raises(InputError, match="numbered separately"):
        links.read_network(folder / "lastfm/train.txt")
    uci = links.read_network(folder / "ml_uci.csv", source="u", target="i", time="ts")
    assert uci.num_nodes == expected["ml_uci.csv"]["nodes"]
    rows = uci.num_edges + uci.merged_repeats + uci.dropped_loops
    assert rows == expected["ml_uci.csv"]["events"]
    for name in ("nations", "umls"):
        report = links.audit(data / "knowledge-graphs" / name)
        assert (report.leaked_edges, report.unseen_test_nodes) == (0, 0)


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_gexf, nx.write_graphml, nx.write_pajek])
def test_a_threshold_is_refused_where_weights_are_not_read(write, tmp_path):
    graph = nx.Graph([("a", "b", {"weight": 0.9}), ("b", "c", {"weight": 0.1})])
    write(graph, tmp_path / "graph")
    for read in (gg.read_graphs, links.read_network):
        with pytest.raises(InputError, match="threshold"):
            read(tmp_path / "graph", threshold=0.5)


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_gexf, nx.write_graphml])
def test_a_threshold_for_another_set_passes_over_graphs_without_weights(write, tmp_path):
    write(nx.path_graph(3), tmp_path / "graph")
    assert gg.read_graphs(tmp_path / "graph", threshold=0.5).num_edges.tolist() == [2]


def test_a_report_says_how_its_tables_were_read(tmp_path):
    (tmp_path / "lists").mkdir()
    for size in (3, 4, 5):
        rows = "".join(f"{node},{node + 1},0.5\n" for node in range(size))
        (tmp_path / "lists" / f"{size}.csv").write_text("source,target,weight\n" + rows)
    gg.datasets.tree(5).save(tmp_path / "trees.graphs")
    notes = gg.evaluate(tmp_path / "trees.graphs", tmp_path / "lists").tables()[0].notes
    (reading,) = (note for note in notes if "Read" in note)
    assert reading.startswith("For generated: ")
    assert "ignored" in reading and "weight" in reading
