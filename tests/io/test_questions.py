"""Evidence of another layout leads to a question, and the options that it names answer it."""

import numpy as np
import pytest
from graphgauge import InputError, links, read_graphs
from link_cases import id_pairs


def lines(rows, delimiter=" "):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def path_of(tmp_path):
    def write(text, name="edges.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


RANDOM = np.random.default_rng(0)
PAIRS = [(a, b) for a, b in RANDOM.integers(300, size=(520, 2)).tolist() if a != b][:500]
TYPES = RANDOM.integers(1, 3, size=500).tolist()
TRIPLES = [(10, "is_a", 20), (11, "is_a", 21), (12, "part_of", 20)]
OUTER, INNER, FIRST = ({"source": a, "target": b} for a, b in [(0, 2), (1, 2), (0, 1)])
PATH = [(0, 1), (1, 2), (2, 3)]
APART = [(user % 70, 1000 + user % 90) for user in range(200)]

QUESTIONS = {
    "a relation between numbers": (
        lines(TRIPLES),
        "type of edge.*source=",
        OUTER,
        [(10, 20), (11, 21), (12, 20)],
    ),
    "a row of units": (
        lines([("source", "target"), ("id", "no."), *PAIRS]),
        "row of units.*remove it or, to keep it.*source=",
        FIRST,
        [("id", "no."), *((str(a), str(b)) for a, b in PAIRS)],
    ),
    "a row of units below unusual names": (
        lines([("a", "b"), ("c", "d"), *PAIRS]),
        "row of units.*remove it or, to keep it.*source=",
        {**FIRST, "skip": 2},
        PAIRS,
    ),
    "numbered types first": (
        lines((kind, *pair) for kind, pair in zip(TYPES, PAIRS)),
        "only 2 values.*source=",
        INNER,
        PAIRS,
    ),
    "named types first": (
        lines((f"type{kind}", *pair) for kind, pair in zip(TYPES, PAIRS)),
        "type of edge.*source=",
        INNER,
        PAIRS,
    ),
    "numbered triples": (
        lines((a, row % 30, b) for row, (a, b) in enumerate(PAIRS)),
        "only 30 values.*source=",
        OUTER,
        PAIRS,
    ),
    "triples with labels": (
        lines((*row, label) for row, label in zip(TRIPLES, [1, 0, 1])),
        "type of edge.*column 4.*negatives.*weight=.*threshold=0.*source=",
        {**OUTER, "weight": 3, "threshold": 0},
        [(10, 20), (12, 20)],
    ),
    "labels after a weight": (
        "1 2 0.5 1\n2 3 0.7 0\n",
        "column 4.*negatives",
        FIRST,
        [(1, 2), (2, 3)],
    ),
    "an index": ("0,5,6\n1,5,7\n2,6,7\n", "index.*source=", INNER, [(5, 6), (5, 7), (6, 7)]),
    "two sides": (lines(APART), "share no id.*bipartite=", {"bipartite": True}, APART),
    "one side": (lines(APART), "bipartite=False", {"bipartite": False}, APART),
    "two counts": ("4 3\n0 1\n1 2\n2 3\n", "line 1.*skip=1", {"skip": 1}, PATH),
    "counts below a comment": ("# 4\n4 3\n0 1\n1 2\n2 3\n", "line 2.*skip=2", {"skip": 2}, PATH),
    "an edge like counts": ("4 3\n" + lines(PATH), "header=F", {"header": False}, [(4, 3), *PATH]),
    "one count": ("3\n0 1 0\n1 2 0\n2 3 1\n", "line 1.*skip=1", {"skip": 1, **FIRST}, PATH),
    "a label that is no truth": (
        ",u,i,ts,label\n0,1,2,5,0\n1,2,3,6,1\n",
        "source=",
        {"source": "u", "target": "i", "time": "ts"},
        [(1, 2), (2, 3)],
    ),
    "a node named like a total": (
        "source,target\ncat,dog\ndog,bird\ncount,cat\n",
        "summary row.*source=",
        {"source": "source", "target": "target"},
        [("cat", "dog"), ("dog", "bird"), ("count", "cat")],
    ),
    "a short header": (
        "user_id,item_id,timestamp,state_label,features\n0,0,1,0,.1,.2,.3\n1,0,2,0,.1,.2,.3\n",
        "5 names.*source=",
        {"source": "user_id", "target": "item_id"},
        [(0, 0), (1, 0)],
    ),
    "R's names of rows": ('"from" "to"\n"1" 5 6\n"2" 6 7\n', "2 names", INNER, [(5, 6), (6, 7)]),
    "two colons": ("1::2::5\n2::3::4\n", "delimiter='::'", {"delimiter": "::"}, [(1, 2), (2, 3)]),
    "a user and its items": (
        "0 0 1 2 3\n1 1\n2 0 3\n",
        "lists=True.*bipartite=True",
        {"lists": True, "bipartite": True},
        [(0, 0), (0, 1), (0, 2), (0, 3), (1, 1), (2, 0), (2, 3)],
    ),
    "short lists": ("0 1 2\n1\n2 3\n", "lists=True", {"lists": True}, [(0, 1), (0, 2), (2, 3)]),
    "lists of names": (
        "a x y\nb x\nc y z\n",
        "lists=True",
        {"lists": True, "header": False},
        [("a", "x"), ("a", "y"), ("b", "x"), ("c", "y"), ("c", "z")],
    ),
    "a column of types": (
        "from,relation,to\na,r,b\nb,s,c\n",
        "'relation'.*type.*relation=.*source=",
        {"source": "from", "target": "to"},
        [("a", "b"), ("b", "c")],
    ),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_names_the_options_that_answer_it(name, path_of):
    text, question, answer, pairs = QUESTIONS[name]
    with pytest.raises(InputError, match=rf"edges\.txt.*{question}"):
        links.read_network(path_of(text))
    network = links.read_network(path_of(text), True, **answer)
    assert id_pairs(network) == set(pairs)
    assert any(note.startswith("Read ") for note in network.notes)
    assert read_graphs(path_of(text), **answer).num_nodes == np.sum(network.num_nodes)


def test_the_commands_take_the_same_answers(path_of, cli, tmp_path):
    path = path_of("500\n" + lines((kind, *pair) for kind, pair in zip(TYPES, PAIRS)))
    for words in (("links", "split", path), ("describe", path)):
        output = "-o", tmp_path / words[0]
        assert "--skip 1" in cli(*words, *output).stderr
        assert "--source" in cli(*words, *output, "--skip", 1).stderr
        assert cli(*words, *output, "--skip", 1, "--source", 2, "--target", 3).exit_code == 0


def test_names_are_not_moved_by_a_column_that_has_none(path_of):
    with pytest.raises(InputError, match="lacks one name"):
        links.read_network(path_of('"from" "to"\n"1" 5 6\n"2" 6 7\n'), source="from", target="to")


def test_an_audit_of_triples_asks_before_it_finds_leaks(path_of, tmp_path):
    path_of(lines(TRIPLES), "train.txt")
    path_of("10 is_a 21\n", "test.txt")
    with pytest.raises(InputError, match="source="):
        links.audit(tmp_path)
    assert links.audit(tmp_path, read_options=OUTER).ok


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(0, 1)\n(1, 2)\n", "tuples"),
        ("[0, 1]\n[1, 2]\n", "tuples"),
        ("(0, 0) (0, 1)\n(0, 0) (1, 0)\n", "tuples"),
        ("(0, 0) (0, 1) {}\n(0, 0) (1, 0) {}\n", "tuples"),
        ("1 2\n2 nan\n3 4\n", "line 2.*'nan'"),
        ("# nan\nfrom,to\n1.0,2.0\nNaN,3.0\n", "line 4.*'NaN'"),
        ("#N/A\t3\n1\t2\n2\t3\n", "line 1.*comments="),
    ],
)
def test_what_is_no_id_is_refused(text, message, path_of):
    for read in (links.read_network, read_graphs):
        with pytest.raises(InputError, match=message):
            read(path_of(text))


def test_quoted_tuples_are_ids(path_of):
    network = links.read_network(path_of('"(0, 0)","(0, 1)"\n"(0, 0)","(1, 0)"\n'))
    assert network.labels.tolist() == ["(0, 0)", "(0, 1)", "(1, 0)"]


def test_a_dropped_loop_points_to_two_sides(path_of):
    path = path_of("1 2 5\n2 1 3\n1 1 4\n")
    how, _, loops = links.read_network(path).notes
    assert how == (
        "Read text separated by spaces, with no header; the endpoints: column 1, column 2; "
        "ignored: column 3."
    )
    assert loops.startswith("Dropped 1 self-loop.") and "bipartite=True" in loops
    assert links.read_network(path, bipartite=False).notes[-1] == "Dropped 1 self-loop."
    assert links.read_network(path, bipartite=True).num_edges == 3


def test_weights_and_times_raise_no_question(path_of):
    stamps = 10**9 + np.arange(500)
    for third in (TYPES, stamps, RANDOM.random(500)):
        text = lines((*pair, value) for pair, value in zip(PAIRS, third))
        assert id_pairs(links.read_network(path_of(text), True)) == set(PAIRS)
