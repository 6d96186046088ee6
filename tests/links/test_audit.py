import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import ARRAYS, PARTS, listed, random_network
from sklearn.metrics import roc_auc_score

ROWS = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 6)).filter(lambda p: p[0] != p[1]), max_size=6
)


@given(st.fixed_dictionaries(dict.fromkeys(ARRAYS, ROWS)), st.booleans())
def test_counts_match_sets(parts, directed):
    sets = {
        name: set(listed(rows, "directed" if directed else "undirected"))
        for name, rows in parts.items()
    }
    edges, negatives = ([sets[name] for name in names] for names in (PARTS, ARRAYS[3:]))
    report = links.audit(directed=directed, **parts)
    for count, (a, b, c) in ((report.leaked_edges, edges), (report.shared_negatives, negatives)):
        assert count == len(a & b | a & c | b & c)
    assert report.false_negatives == len(set.union(*edges) & set.union(*negatives))
    assert report.repeated_pairs == sum(len(parts[name]) - len(sets[name]) for name in ARRAYS)
    assert report.unseen_test_nodes == len(
        set(np.ravel(parts["test"])) - set(np.ravel(parts["train"]))
    )
    assert report.ok == (
        report.leaked_edges + report.shared_negatives + report.false_negatives == 0
    )


def test_degree_auc_matches_scikit_learn():
    split = links.split(random_network("undirected", 80, 0.1))
    degrees = np.bincount(split.train.ravel(), minlength=80)
    scores = degrees[np.concatenate([split.test, split.test_neg])].prod(axis=1)
    expected = roc_auc_score(np.repeat([1, 0], len(split.test)), scores)
    assert links.audit(split).degree_auc == pytest.approx(expected)


def test_a_loop_is_no_negative_unless_the_network_is_bipartite():
    parts = {"train": [("a", "b")], "test_neg": [("a", "a")]}
    assert links.audit(**parts).false_negatives == 1
    assert links.audit(**parts, bipartite=True).ok


def test_anyones_folder(tmp_path):
    (tmp_path / "train_pos.txt").write_text("1 2\n2 3\n3 4\n")
    (tmp_path / "valid.csv").write_text("source,target\n4,x\n")
    (tmp_path / "test_edges.tsv").write_text("3\t2\n")
    (tmp_path / "test_edges_false.tsv").write_text("4\t3\n1\t4\n")
    report = links.audit(tmp_path)
    assert (report.leaked_edges, report.false_negatives) == (1, 1)
    assert [finding.example for finding in report.findings if finding.count] == ["2, 3", "3, 4"]
    assert links.audit(tmp_path, directed=True).ok


def test_negatives_among_the_edges_are_not_taken_for_edges(tmp_path):
    for name in ("train.csv", "test.csv"):
        (tmp_path / name).write_text("source,target,label\n1,2,1\n1,3,0\n")
    with pytest.raises(InputError, match="mixes labels"):
        links.audit(tmp_path)


def folder_of(path, files):
    for name, text in {"train.txt": "1 2\n2 3\n3 4\n", "val.txt": "4 5\n", **files}.items():
        (path / name).write_text(text)
    return path


@pytest.mark.parametrize(
    "files",
    [
        {"test_set.txt": "1 2\n"},
        {"TestEdges.txt": "1 2\n", "train.py": ""},
        {"test_non_edges.txt": "1 2\n"},
        {"test.csv": "1.0,2.0\n"},
        {"test.csv": "1.0,2.0\n5,6\n7,8\n"},
    ],
)
def test_a_leak_is_found_however_it_is_saved(tmp_path, files):
    assert not links.audit(folder_of(tmp_path, files)).ok


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test_v2.txt": "1 2\n"}, "test_v2.txt is; name it"),
        ({"test_neg.npy": ""}, "test_neg.npy: it is empty"),
        ({"test_neg.pt": ""}, "test_neg.pt is; name it"),
        ({"test_neg.txt": "1 5 2 5 1 2\n"}, "more than one pair"),
        ({"test_neg.txt": "1 5 2\n"}, "more than one pair"),
        ({"test.txt": "1.0 2.0\n1.0 x\n"}, "different nodes"),
        ({"test.txt": "01 02\n"}, "different nodes"),
    ],
)
def test_a_folder_that_cannot_be_checked_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        links.audit(folder_of(tmp_path, files))


def test_absent_parts_are_not_called_sound(tmp_path):
    report = links.audit(folder_of(tmp_path, {"val.txt": "left right\n4 5\n"}))
    assert report.absent == ("test", "train_neg", "val_neg", "test_neg")
    assert [finding.check for finding in report.findings if finding.is_leak] == [
        "Edges in both train and val"
    ]
    assert report.notes[1] == (
        "val.txt: Read text separated by spaces, with a header; the endpoints: 'left', 'right'."
    )
    assert report.tables()[0].title == "No leak found in train, val"


def test_a_saved_split_that_was_cut_short_is_refused(tmp_path):
    links.split(random_network("undirected", 40, 0.1)).save(tmp_path)
    lines = (tmp_path / "test.csv").read_text().splitlines(keepends=True)
    (tmp_path / "test.csv").write_text("".join(lines[:-1]))
    with pytest.raises(InputError, match="cut short"):
        links.audit(tmp_path)


def test_degree_auc_is_that_of_preferential_attachment_when_directed():
    split = links.split(random_network("directed", 40, 0.3))
    expected = links.baselines(split).metrics["preferential_attachment"].roc_auc
    assert links.audit(split).degree_auc == expected
