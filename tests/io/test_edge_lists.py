import csv
import gzip
import io
import random

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import id_pairs
from scipy import io as scipy_io
from scipy import sparse

NUMBERS = {(1, 20), (20, 300), (1, 300)}
NAMES = {("Ann Lee", "Bob"), ("Bob", "Cy"), ("Ann Lee", "Cy")}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("edges") / "edges.csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return links.read_network(path, **{"directed": True, **options})

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        "1,20\n20,300\n1,300",
        "1,20.0\n20,300.0\n1,300.0\n",
        "1.0,20.0\n20.0,300.0\n1.0,300.0\n",
        "1.0e+00 2.0e+01\n2.0e+01 3.0e+02\n1.0e+00 3.0e+02\n",
        "\ufeffsource,target\n1,20\n20,300\n1,300\n",
        "Weight;Target;Source\n0,5;20;1\n1,5;300;20\n2;300;1\n",
        "1;20;0,5\n20;300;1,5\n1;300;2,5\n",
        "1 20 0,5\n20 300 1,5\n1 300 2,5\n",
        "  1   20\n20\t300 \n\n1 300 # last\n",
        "# Nodes: 3\n# FromNodeId\tToNodeId\n1\t20\n20\t300\n#7\t8\n1\t300\n",
        '# a "stray quote\n#Random graph\n1 20\n20 300\n1 300\n',
        "# weight,to,from\n5,20,1\n5,300,20\n5,300,1\n",
        "My network,,\n,,\nfrom,to,weight\n1,20,1\n,,\n20,300,\n1,300,2\n,,\n",
        "Exported in May, by me\nsource,target\n1,20\n20,300\n1,300\n",
        "The edges of my network\n1 20\n20 300\n1 300\n",
        "sep=;\nleft;right\n1;20\n20;300\n1;300\n",
        ",0,1\n0,1,20\n1,20,300\n2,1,300\n",
        ",,source,target\n,,1,20\n,,20,300\n,,1,300\n",
        '"source","target"\n"1","20"\n"20", "300"\n 1 , 300\xa0\n',
        "source,target\n1,20\nsource,target\n20,300\n1,300\n",
        "1 20 {'weight': 1, 'sign': 2}\n20 300 {}\n1 300 {'weight': 1, 'sign': 2}\n",
        'src|dst|note\n1|20|"two\nlines"\n20|300|5" disk\n1|300|\n',
    ],
)
def test_numbers_as_people_save_them(read, text, line_end):
    network = read(text.replace("\n", line_end))
    assert id_pairs(network) == NUMBERS and network.labels.tolist() == [1, 20, 300]


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee,Bob\nBob,Cy\nAnn Lee,Cy\n",
        "0,1\nAnn Lee,Bob\nBob,Cy\nAnn Lee,Cy\n",
        "Source,Target,Label\nAnn Lee,Bob,friend\nBob,Cy,\nAnn Lee,Cy,foe\n",
        "Ann Lee\tBob\nBob\tCy\nAnn Lee\tCy\n",
        '"Ann Lee" Bob\nBob Cy\n"Ann Lee" Cy\n',
        "Friends\n\nSource;Target\nAnn Lee;Bob\nBob;Cy\nAnn Lee;Cy\n",
        "weight,person,friend\n1,Ann Lee,Bob\n2,Bob,Cy\n3,Ann Lee,Cy\n",
        "#node1\tnode2\tscore\nAnn Lee\tBob\t1\nBob\tCy\t1\n# end\nAnn Lee\tCy\t1\n",
    ],
)
def test_names_as_people_save_them(read, text):
    assert id_pairs(read(text)) == NAMES == id_pairs(read(gzip.compress(text.encode(), mtime=0)))


def test_ids_stay_as_they_are_written(read):
    assert read("007,7\n7,NA\n").labels.tolist() == ["007", "7", "NA"]
    assert read("1,{a},5\n2,{a},6\n", source=0, target=1).labels.tolist() == ["1", "2", "{a}"]
    assert read("1;4.000\n4;1\n").labels.tolist() == ["1", "4", "4.000"]
    assert read(f"1,{2**63}\n-5,1\n").labels.tolist() == ["-5", "1", str(2**63)]


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("person,friend\nAnn,Bob\nBob,Cy\n", "line 1.*header=True", {"header": True}, 2),
        ("Dee,Eve\nAnn,Bob\nBob,Cy\n", "header=False", {"header": False}, 3),
        ("SRC,EGFR\nBRCA1,BARD1\nKRAS,GRB2\n", "header=False", {"header": False}, 3),
        ("1 2 1\n2 3 0\n", "0 and 1.*source=", {"source": 0, "target": 1}, 2),
        ("x,y,z\n1,2,3\n", "'x', 'y', 'z'.*source=", {"source": "z", "target": "X"}, 1),
        ("6 9\n" + "0 1\n1 2\n4 5\n" * 3, "numbers of nodes.*skip=1", {"skip": 1}, 3),
        ("a pp b\nb pp c\n", "third column.*source=", {"source": 0, "target": 2}, 2),
        ("0.5,1,2\n0.25,2,3\n", "fractions", {"source": 1, "target": 2}, 2),
        ("Lee, A;Roe, B\nRoe, B;Poe, C\n", "delimiter=", {"delimiter": ";"}, 2),
        ("a,b\n#c,a\nb,c\n", "line 2.*comments=", {"comments": ""}, 3),
        ("a,b\n#c,a\nb,c\n", "line 2.*comments=", {"comments": "#"}, 2),
        ("1,2\n".encode("utf-16"), "encoding=", {"encoding": "utf-16"}, 1),
        ("é,b\nb,c\n".encode("cp1252"), "encoding=", {"encoding": "cp1252"}, 2),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    read, content, message, options, expected
):
    with pytest.raises(InputError, match=rf"edges\.csv.*{message}"):
        read(content)
    assert read(content, **options).num_edges == expected


MATRIX = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("source,target\n", "no rows"),
        ("1\n2\n", "two columns"),
        ("1,2\r\n3,\r\n4,5\r\n", "line 2: column 2 is empty"),
        ("source,target\nLee, Ann,Bob\nBob,Cy\n", "line 2: there are 3 columns"),
        ("1 2\n2 3\n3 4 5 6\n", "line 3: there are 4 columns"),
        ('1,2\n2,3\n"3,4\n4,5\n', "line 3: a quote is never closed"),
        ('1,2\n"2,3\n3",4\n', "line 2.*stray quote"),
        ("0,1,1\n1,0,0\n1,0,0\n", "like a matrix"),
        ("0 1 2 3 4 5 6\n1 2 3 4 5 6 7\n", "edge index"),
        ("source,target,label\n1,2,1\n2,3,0\n", "mixes labels"),
        ("source,target,label\n1,2,0\n2,3,0\n", "not edges"),
        ("source,target\n#DIV/0!,2\n2,3\n", "line 2: this could be a comment"),
        ("#N/A,2\n2,3\n", "line 1: this could be a comment"),
        ("source,target\nplay,##ing\n##ing,field\n", "line 3: this could be a comment"),
        ("source\ttarget\nper\t%\n%\tof\n", "line 3: this could be a comment"),
        ("source,target\nann,#12\n#12,bo\n", "line 3: this could be a comment"),
        ("source,target\n1,2\nTotal,1\n", "summary row"),
        (gzip.compress(b"1,2\n" * 99, mtime=0)[:-9], "truncated"),
        (gzip.compress(b"1,2\n" * 10**7, mtime=0), "expands"),
        (f"{MATRIX}{10**12} {10**12} 1\n1 2\n", "claims 1,000,000,000,000 nodes"),
        (f"{MATRIX}{10**9} {10**9} {10**12}\n1 2\n", "claims 1,000,000,000 nodes"),
        (f"{MATRIX}3 3 2\n1 2\n", "truncated or damaged"),
        (f"{MATRIX}3 3 1\n0 2\n", "truncated or damaged.*index"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_file_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv"):
        links.read_network(tmp_path / "absent.csv")


NAME = st.text(
    st.characters(exclude_categories=["C", "Z"], include_characters=" "), min_size=1, max_size=6
)


@given(
    st.lists(st.tuples(*[NAME.filter(lambda name: name == name.strip())] * 2), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes(read, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(
        [("source", "target"), *rows]
    )
    found = {(str(a), str(b)) for a, b in id_pairs(read(text.getvalue()))}
    assert found == {(a, b) for a, b in rows if a != b}


@pytest.mark.parametrize("line", ["{},{},\n", "n{},{},\n", '{},{},"a\nb\nc"\n'])
def test_a_file_of_several_pieces(read, line, at_each_thread_count):
    rows = np.random.default_rng(0).integers(10**9, 10**9 + 10**5, size=(120_000, 2))
    text = "source,target,note\n" + "".join(line.format(*row) for row in rows.tolist())
    expected = {tuple(line.format(*row).split(",")[:2]) for row in rows.tolist()}
    first, *others = at_each_thread_count(lambda: read(text, bipartite=False))
    assert {(str(a), str(b)) for a, b in id_pairs(first)} == {(a, b) for a, b in expected if a != b}
    assert all(np.array_equal(first.edges, other.edges) for other in others)
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1}:"):
        read(text + "5,\n")


def test_files_from_networkx_and_scipy(tmp_path):
    graph = nx.les_miserables_graph()
    nx.write_edgelist(graph, tmp_path / "graph.txt")
    assert id_pairs(links.read_network(tmp_path / "graph.txt")) == {
        tuple(sorted(e)) for e in graph.edges
    }
    for matrix in (nx.to_scipy_sparse_array(graph), sparse.random(9, 5, 0.3, random_state=0)):
        scipy_io.mmwrite(tmp_path / "matrix.mtx", matrix)
        found, expected = (
            links.read_network(tmp_path / "matrix.mtx", True),
            links.Network(matrix, None, True),
        )
        assert found.num_nodes == expected.num_nodes
        np.testing.assert_array_equal(found.edges, expected.edges)


def test_sides_and_times(read):
    assert (
        read("% bip\n1 1\n2 1\n").num_nodes
        == (2, 1)
        == read("user_id,item_id\n1,1\n2,1\n").num_nodes
    )
    turned = read("user_id,item_id\n1,1\n2,1\n", source="item_id", target="user_id")
    assert turned.num_nodes == (1, 2)
    assert read("1 2 1 50\n2 3 1 40\n", time=3).times.tolist() == [50, 40]
    dated = read("from,to,date\n1,2,2024-01-31 12:00+02:00\n2,3,2024-01-31T11:00Z\n", time=True)
    assert dated.times[1] - dated.times[0] == np.timedelta64(1, "h")
    with pytest.raises(InputError, match="source="):
        read("target,weight,date\n1,2,2024-01-31\n", time=True)
    with pytest.raises(InputError, match="01/02/2024"):
        read("from,to,date\n1,2,01/02/2024\n", time="date")


def test_notes_say_what_was_merged_or_dropped(read):
    notes = read("Title\nleft,right\n1,2\n2,1\n3,3\n", directed=False).notes
    assert [note.split()[0] for note in notes] == ["Ignored", "Read", "Merged", "Dropped"]
    assert read("1,2\n2,x\n").notes[1] == "Most ids are numbers, but 'x' is a node too."


def test_damaged_files_give_a_result_or_an_input_error(tmp_path):
    samples = [
        b'title\nsource,target,time,label\n"a b",c,2020-01-01,1\nc,d,2021-01-01,0\n',
        b"# x\ty\n1\t2\t0.5\t1\n2\t3\t1e3\t0\n",
        b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.0\n3 1 0\n",
        gzip.compress(b"label;score\n1;0,5\n0;0,25\n", mtime=0),
    ]
    pieces = [bytes([b]) for b in b',;\t "\n\r#%{-.0\xff\0'] + [
        "²".encode(),
        b"9" * 5000,
        b"nan",
        b"",
    ]
    readers = [links.read_network, lambda path: links.read_network(path, time=2), links.read_scores]
    generator, path, refused = random.Random(0), tmp_path / "damaged", 0
    for _ in range(4000):
        data = generator.choice(samples)
        for _ in range(generator.randint(1, 4)):
            at = generator.randint(0, len(data))
            data = (
                data[:at]
                + generator.choice(pieces)
                + data[at + generator.choice([0, 1, 1, 5, 99]) :]
            )
        path.write_bytes(data)
        try:
            generator.choice(readers)(path)
        except InputError as error:
            assert "damaged" in str(error)
            refused += 1
    assert 1000 < refused < 3900


def test_real_networks(data, expected):
    for name, facts in expected["networks"].items():
        network = links.read_network(data / "networks" / name)
        if "left" in facts:
            assert (*network.num_nodes, network.num_edges) == (
                facts["left"],
                facts["right"],
                facts["edges"],
            )
            continue
        assert (network.num_nodes, network.num_edges) == (facts["nodes"], facts["undirected_edges"])
        arcs = facts.get("directed_edges", 2 * network.num_edges)
        assert links.read_network(data / "networks" / name, directed=True).num_edges == arcs
