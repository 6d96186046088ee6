import bz2
import gc
import gzip
import lzma
import os
import pickle
import subprocess
import sys

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from graphs import samples
from graphs.helpers import graph_lists, molecule, structure, structure_of_networkx, totals
from graphs.samples import FILES, GRAPHS, MATRICES, Call, written
from hypothesis import given, settings

EXPECTED = structure_of_networkx(GRAPHS)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def write_and_read(name, contents, **options):
        path = tmp_path_factory.mktemp("read") / name
        path.write_bytes(contents)
        return gg.read_graphs(path, **options)

    return write_and_read


def test_public_files(data, expected):
    for name, facts in expected["files"].items():
        graphs = gg.read_graphs(data / "graph-sets" / name)
        assert totals(graphs) == (facts["graphs"], facts["nodes"], facts["edges"]), name
    for name in ("planar.pkl", "sbm.pkl", "tree.pkl"):
        path = data / "graph-sets" / name
        assert gg.read_graphs(f"{path}::test") == gg.GraphSet(
            pickle.loads(path.read_bytes())["test"]
        )


@pytest.mark.parametrize("name", FILES)
def test_every_format_plain_and_compressed(name, read):
    assert structure(read(name, FILES[name])) == EXPECTED
    for suffix, module in {"gz": gzip, "bz2": bz2}.items():
        assert structure(read(f"{name}.{suffix}", module.compress(FILES[name]))) == EXPECTED
    assert gc.isenabled()


def test_binary_formats_are_known_by_their_contents(read):
    for name in ("networkx5.pkl", "stack.npy", "separate.npz", "tensors.pt", "samples.txt"):
        assert structure(read("samples", lzma.compress(FILES[name], preset=0))) == EXPECTED


@given(graphs=graph_lists())
@settings(max_examples=12)
def test_text_formats_of_any_graphs(graphs, read):
    expected = structure_of_networkx(graphs)
    assert structure(read("a.g6", b"".join(map(nx.to_graph6_bytes, graphs)))) == expected
    assert structure(read("a.s6", b"".join(map(nx.to_sparse6_bytes, graphs)))) == expected
    matrices = [nx.to_numpy_array(graph, dtype=int) for graph in graphs]
    assert structure(read("a.txt", samples.digress(matrices))) == expected


def test_the_padding_of_sparse6_is_no_edge(read):
    graphs = [graph for graph in nx.graph_atlas_g()[:53] if len(graph)]
    converted = read("atlas.s6", b"".join(map(nx.to_sparse6_bytes, graphs)))
    assert structure(converted) == structure_of_networkx(graphs)
    assert converted.dropped == {"self_loops": 0, "repeated_edges": 0}


@pytest.mark.parametrize("name", ["samples.txt", "plain.g6"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\n" + text.replace(b"\n", b" \t\n\n"),
        lambda text: text.replace(b" \n", b"\n").replace(b"1 ", b"1.0\t").rstrip(),
    ],
)
def test_text_as_people_save_it(name, change, read):
    assert structure(read(name, change(FILES[name]))) == EXPECTED


def test_labels_of_files(read):
    (graph,) = read("a.txt", samples.digress([[[0, 3], [3, 0]]])).to_networkx()
    assert (list(graph.nodes("label")), graph.edges[0, 1]) == ([(0, 0), (1, 1)], {"label": 3})
    graph = read("tu.zip", FILES["tu.zip"]).to_networkx()[1]
    assert [label for _, label in graph.nodes("label")] == [0, -1, 0, -1, 0]
    assert all(label == a + b + 10 for a, b, label in graph.edges(data="label"))
    for name in ("samples.txt", "tu.zip", "pairs.pkl"):
        graphs = read(name, FILES[name], edge_labels=False)
        assert graphs.has_node_labels and not graphs.has_edge_labels
    options = {"node_labels": "atom", "edge_labels": "bond"}
    for name, contents in {
        "a.pkl": pickle.dumps(molecule()),
        "a.graphml": samples.graphml([molecule()]),
    }.items():
        assert read(name, contents, **options) == gg.GraphSet(molecule(), **options)


def test_large_tu_files_are_read_in_pieces(tmp_path):
    graphs = gg.datasets.planar(300)
    for name, text in samples.tu_files(graphs.to_networkx()).items():
        (tmp_path / name).write_text(text)
    assert gg.read_graphs(tmp_path).drop_labels() == graphs
    with (tmp_path / "S_A.txt").open("a") as file:
        file.write("7\n")
    with pytest.raises(gg.InputError, match=f"S_A.txt: line {2 * graphs.num_edges.sum() + 1}: "):
        gg.read_graphs(tmp_path)


@pytest.mark.parametrize(
    ("name", "contents", "split"),
    [
        ("a.pkl", pickle.dumps({"train": GRAPHS[:1], "test": GRAPHS}), "test"),
        ("a.pkl", pickle.dumps((MATRICES[:1], MATRICES)), "1"),
        ("a.npz", written(np.savez, train=MATRICES[:1], test=MATRICES), "test"),
    ],
    ids=["dict", "tuple", "npz"],
)
def test_splits(name, contents, split, tmp_path):
    path = tmp_path / name
    path.write_bytes(contents)
    assert structure(gg.read_graphs(path, split)) == EXPECTED
    assert structure(gg.read_graphs(f"{path}::{split}")) == EXPECTED
    for wrong in (None, "val"):
        with pytest.raises(gg.InputError, match=f"choose one of .*{split}"):
            gg.read_graphs(path, wrong)


def test_folders_are_read_in_natural_order(tmp_path):
    (tmp_path / "test").mkdir()
    for name in ("README.md", ".DS_Store"):
        (tmp_path / "test" / name).write_text("not a graph")
    for number, graph in zip((2, 10, 11), GRAPHS):
        nx.write_graphml(graph, tmp_path / "test" / f"g{number}.graphml")
    assert structure(gg.read_graphs(tmp_path / "test")) == EXPECTED
    assert structure(gg.read_graphs(f"{tmp_path}::test")) == EXPECTED
    (tmp_path / "test" / "g3.graphml").write_text("<graphml><graph")
    with pytest.raises(gg.InputError, match=r"g3\.graphml"):
        gg.read_graphs(tmp_path, "test")


def test_a_folder_of_edge_lists(tmp_path):
    path = nx.path_graph(12)
    path.add_edge(0, 1, weight=2, colour="dark red")
    nx.write_edgelist(path, tmp_path / "1.edgelist")
    nx.write_edgelist(path, tmp_path / "2.txt.gz", data=False)
    nx.write_edgelist(path, tmp_path / "3.tsv.bz2", data=False, delimiter="\t")
    (tmp_path / "4.csv").write_text("source,target\na,b\nb,a\nb,c\nb,c\nc,c\n")
    (tmp_path / "5.txt").write_text("% bip\n1 1\n1 2\n")
    (tmp_path / "6.txt").write_text("")
    (tmp_path / "7.mtx").write_text(
        "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n"
    )
    graphs = gg.read_graphs(tmp_path)
    others = [(3, [(0, 1), (1, 2)]), (3, [(0, 1), (0, 2)]), (0, []), (3, [(0, 1)])]
    assert structure(graphs) == structure_of_networkx([path] * 3) + others
    assert graphs.dropped == {"self_loops": 1, "repeated_edges": 1}
    (tmp_path / "8.txt").write_text("0 1 {}\n1 2 {}\n3\n3 4 {}\n")
    with pytest.raises(gg.InputError, match=f"{tmp_path.name}.8.txt.*line 3"):
        gg.read_graphs(tmp_path)


def test_graphml_as_other_tools_write_it(read):
    contents = b"""<graphml xmlns:y="y">
      <key id="k" for="node" attr.name="kind" attr.type="int"><default> 7 </default></key>
      <key id="s" for="node" yfiles.type="nodegraphics"/>
      <key id="b" for="all" attr.name="bond" attr.type="boolean"/>
      <graph edgedefault="directed">
        <edge source="b" target="a" directed="false"><data key="b">True</data></edge>
        <node id="a"><data key="s"><y:node id="c"/></data></node>
        <node id="b"><data key="k">3</data></node><node id="alone"/>
      </graph></graphml>"""
    (graph,) = read("a.xml", contents, node_labels="kind", edge_labels="bond").to_networkx()
    assert list(graph.nodes("label")) == [(0, 7), (1, 3), (2, 7)]
    assert list(graph.edges(data="label")) == [(0, 1, 1)]
    with pytest.raises(gg.InputError, match=r"no attribute 'atom'.*kind"):
        read("a.xml", contents, node_labels="atom")
    directed = contents.replace(b'directed="false"', b"")
    with pytest.raises(gg.InputError, match="symmetrize"):
        read("a.xml", directed)
    assert structure(read("a.xml", directed, symmetrize=True)) == [(3, [(0, 1)])]


def test_an_empty_shard_is_not_passed_over(tmp_path):
    (tmp_path / "1.g6").write_text("Bw")
    (tmp_path / "2.g6").write_text("")
    with pytest.raises(gg.InputError, match=r"2\.g6: it is empty"):
        gg.read_graphs(tmp_path)


def test_tu_files_from_a_spreadsheet(read):
    members = {"S_A.txt": '\ufeff"1";" 2"\r\n;\r\n', "S_graph_indicator.txt": "1.0\n1e0\n2"}
    assert structure(read("a.zip", samples.archive(members))) == [(2, [(0, 1)]), (1, [])]


def test_one_sparse_matrix(read):
    for form in (sp.csr_matrix, sp.coo_matrix):
        contents = written(sp.save_npz, form(MATRICES[0] * 0.7))
        assert structure(read("a.npz", contents, threshold=0.5)) == EXPECTED[:1]


def test_pickles_of_graphs_that_have_been_used(read):
    graphs = [kind(GRAPHS[0]) for kind in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)]
    graphs.append(nx.relabel_nodes(GRAPHS[0], {node: np.int64(node) for node in GRAPHS[0]}))
    graphs.append(graphs[0].subgraph(range(5)).subgraph(range(5)))
    for graph in graphs:
        graph.graph["positions"] = np.zeros((5, 2)), np.float32(1), np.str_("é"), {1, 2}
        for view in ("nodes", "edges", "adj", "degree", "in_edges", "out_degree", "pred"):
            getattr(graph, view, None)
    assert structure(read("a.pkl", pickle.dumps(graphs))) == EXPECTED[:1] * 6


def test_a_pickle_from_networkx_1_on_python_2(read):
    contents = (
        b"(lp0\nccopy_reg\n_reconstructor\np1\n(cnetworkx.classes.graph\nGraph\np2\n"
        b"c__builtin__\nobject\np3\nNtp4\nRp5\n(dp6\nS'node'\np7\n(dI0\n(dsI1\n(dsI2\n(dss"
        b"S'adjlist_dict_factory'\nc__builtin__\ndict\nsS'adj'\n(dI0\n(dI1\n(dssI1\n(dI0\n(dssI2\n(dssba."
    )
    assert structure(read("old.dat.pkl", contents)) == [(3, [(0, 1)])]


@pytest.mark.parametrize("form", ["a.pkl", "a.npy", "a.npz", "a.pt"])
def test_a_pickle_cannot_run_code(form, read, tmp_path):
    trace = tmp_path / "trace"
    for call in (Call(os.system, (f"touch {trace}",)), Call(np.save, (str(trace), 1))):
        contents = {
            "a.pkl": pickle.dumps([call]),
            "a.npy": written(np.save, samples.ragged([call])),
            "a.npz": written(np.savez, samples.ragged([call])),
            "a.pt": samples.archive({"a/data.pkl": pickle.dumps(call)}),
        }
        with pytest.raises(gg.InputError, match=r"(system|save), which is not on the allowlist"):
            read(form, contents[form])
    assert not list(tmp_path.iterdir())


def test_a_pickle_cannot_change_the_reader(read):
    for target in (b"networkx.classes.graph\nGraph", b"numpy.core.multiarray\nscalar"):
        with pytest.raises(gg.InputError):
            read("a.pkl", b"c" + target + b"\n(N(dVis_directed\nNsV__defaults__\n(I1\ntstb.")
    assert structure(read("a.pkl", FILES["networkx2.pkl"])) == EXPECTED


def test_no_library_is_imported_to_read_its_files(tmp_path):
    for name in ("networkx5.pkl", "csr.pkl", "tensors.pt"):
        (tmp_path / name).write_bytes(FILES[name])
    script = "import graphgauge, sys; graphgauge.read_graphs('.'); print(*sys.modules)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert not {b"networkx", b"scipy", b"torch"} & set(modules.split())


BAD_FILES = {
    "empty.pkl": (b"", "it is empty"),
    "empty.g6": (b"\n", "it is empty"),
    "pointer.pkl": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "page.npz": (b"<!DOCTYPE html>", "a web page"),
    "text.npz": (b"1 2", "does not start as a .npz"),
    "numbers.pkl": (pickle.dumps([1, 2]), "graph 0 is of the type int"),
    "directed.pkl": (pickle.dumps([nx.DiGraph([(0, 1)])]), "symmetrize"),
    "fractions.npy": (written(np.save, np.full((1, 2, 2), 0.5)), "threshold"),
    "appended.npy": (FILES["stack.npy"] * 2, "more follows"),
    "outside.pt": (samples.torch_file(MATRICES, offset=1), "damaged"),
    "short.txt": (FILES["samples.txt"][:-8], "line 29: expected 5 numbers in graph 2, but found 2"),
    "word.txt": (b"N=1\nX:\nC\nE:\n0\n", 'line 3: expected a whole number, but found "C"'),
    "long.txt": (b"N=1\nX:\n0\nE:\n0\n0\n", "line 6: graph 0 goes on"),
    "short.g6": (b"Bw\nD?\n", "line 2: a graph of 5 nodes needs 2"),
    "digraph.d6": (b"&B?o\n", "digraph6"),
    "wide.g6": ("Bw\n".encode("utf-16"), "UTF-16"),
    "entity.graphml": (b'<!DOCTYPE a [<!ENTITY b "c">]><graphml/>', "entities"),
    "nested.graphml": (b"<graphml><graph><node id='a'><graph/></node></graph></graphml>", "nested"),
    "stray.graphml": (b"<graphml><graph><edge source='a' target='b'/></graph></graphml>", "'a'"),
    "other.xml": (b"<?xml version='1.0'?><svg><graph/></svg>", "no GraphML"),
    "other.zip": (samples.archive({"a.csv": "1,2"}), "unpack it"),
    "S_A.txt": (b"1, 2\n", "pass the folder"),
    "zero.zip": (
        samples.archive({"S_A.txt": "0, 1", "S_graph_indicator.txt": "1\n1"}),
        "numbered from 1",
    ),
    "no_edges.zip": (samples.archive({"S_A.txt": "", "S_graph_indicator.txt": "1"}), "is empty"),
    "missing.zip": (samples.archive({"S_graph_indicator.txt": "1"}), r"\*_A.txt"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_named_with_their_fault(name, read):
    contents, message = BAD_FILES[name]
    with pytest.raises(gg.InputError, match=f"cannot read .*{name}: .*{message}"):
        read(name, contents)


def test_bad_paths(tmp_path, read):
    for path, message in [
        (tmp_path / "none.pkl", "No such file"),
        (tmp_path, "folder is empty"),
        (3, "path"),
    ]:
        with pytest.raises(gg.InputError, match=message):
            gg.read_graphs(path)
    with pytest.raises(gg.InputError, match="no splits"):
        read("a.g6", b"Bw", split="test")
