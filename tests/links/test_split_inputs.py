"""Splits that were made elsewhere: arrays, folders and PyG's data objects."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from graphgauge import InputError, links
from graphgauge.links.splits.inputs import as_splits
from graphgauge.links.splits.split import save_folds
from link_cases import ARRAYS, KINDS, PARTS, listed, random_network


def arrays_of(split):
    return {name: getattr(split, name) for name in ARRAYS}


def in_ids(split, name):
    return split.network.ids_of(getattr(split, name)).tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("negatives", ["uniform", "corrupt"])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, lambda a: a.astype(np.int32)])
def test_own_arrays_give_the_same_split_and_can_be_saved(tmp_path, kind, negatives, form):
    made = links.split(random_network(kind, 40, 0.1), negatives=negatives, ratio=3)
    parts = {name: form(rows) for name, rows in arrays_of(made).items()}
    size = made.network.num_nodes
    own = links.Split.from_parts(**parts, num_nodes=size, directed=kind == "directed")
    own.save(tmp_path)
    for split in (own, links.load_split(tmp_path)):
        assert split.to_dict() == {
            **made.to_dict(),
            "seed": None,
            "settings": {"negatives": "given"},
        }
        assert repr(split.network) == repr(made.network)
        assert listed(split.pruned.edges) == listed(made.pruned.edges)
        assert links.audit(split).to_dict() == links.audit(made).to_dict()


def test_negatives_are_called_uniform_only_by_the_user():
    parts = {"train": [(0, 1), (1, 2)], "test": [(2, 3)]}
    assert links.Split.from_parts(**parts).settings == {"negatives": None}
    said = links.Split.from_parts(**parts, test_neg=[(0, 3)], negatives="uniform")
    assert said.settings == {"negatives": "uniform"}


def test_a_leak_stays_and_is_pointed_out():
    split = links.Split.from_parts(train=[(0, 1), (1, 2)], test=[(2, 1), (2, 3)])
    assert links.audit(split).leaked_edges == 1 and "leak: 1." in str(split.tables()[0])


def test_text_ids_and_negatives_for_each_training_edge(tmp_path):
    negatives = [[("a", "c"), ("a", "d")]]
    links.Split.from_parts(train=[("b", "a")], test=[("c", "b")], train_neg=negatives).save(
        tmp_path
    )
    split = links.load_split(tmp_path)
    assert in_ids(split, "train") == [["b", "a"]]
    assert in_ids(split, "train_neg") == [[["a", "c"], ["a", "d"]]]


def test_a_split_does_not_follow_later_changes_to_the_arrays():
    train = np.array([[0, 1], [1, 2]])
    split = links.Split.from_parts(train=train)
    train[0] = 2, 0
    assert listed(split.train) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"test": [(0, 1, 2)]}, "test has three columns"),
        ({"train": np.zeros((5, 3), int), "val": [(0, 1)]}, "train has three columns"),
        ({"test": np.zeros((2, 5), int)}, "test must have the shape.*transpose"),
        ({"test": np.zeros((1, 1, 2), int)}, r"test must have the shape \(edges, 2\)"),
        ({"val": [(0, 1), (0, 9)]}, r"val\[1\] has the node 9"),
        ({"test": [(2, 3)], "test_neg": np.zeros((2, 4, 2), int)}, r"\(1, k, 2\)"),
        ({"test": [("a", "b")]}, "same ids"),
        ({"negatives": "easy"}, "negatives must be one of"),
    ],
)
def test_bad_parts_are_named(parts, message):
    with pytest.raises(InputError, match=message):
        links.Split.from_parts(**{"train": [(0, 1)], "num_nodes": 4, **parts})


def test_folds_in_a_list_or_a_folder(tmp_path, cli):
    folds = links.folds(random_network("undirected", 40, 0.2), 11)
    save_folds(folds, tmp_path, False)
    assert [split.to_dict() for split in as_splits(tmp_path)] == [f.to_dict() for f in folds]
    assert as_splits(folds) == folds and as_splits(folds[0]) == folds[:1]
    assert links.audit(folds).ok and cli("links", "audit", tmp_path).exit_code == 0
    with pytest.raises(InputError, match="holds 11 splits"):
        links.load_split(tmp_path)
    source, target = folds[9].test[0]
    with open(tmp_path / "fold-10/train.csv", "a") as file:
        file.write(f"{source},{target}\n")
    result = cli("links", "audit", tmp_path, "--format", "json")
    assert result.exit_code == 1 and json.loads(result.stdout)["leaked_edges"] == 1
    assert f"{source}, {target} (split 10)" in result.stdout
    with pytest.raises(InputError, match="cut short or edited"):
        as_splits(tmp_path)


def test_a_folder_in_the_layout_of_heart(tmp_path):
    made = links.split(random_network("undirected", 40, 0.2), negatives="hard", ratio=4)
    for part, name in zip(PARTS, ("train", "valid", "test")):
        np.savetxt(tmp_path / f"{name}_pos.txt", getattr(made, part), "%d", "\t")
    np.save(tmp_path / "heart_valid_samples.npy", made.val_neg)
    np.save(tmp_path / "heart_test_samples.npy", made.test_neg)
    (tmp_path / "gnn_feature").touch()
    (split,) = as_splits(tmp_path)
    assert in_ids(split, "test_neg") == made.test_neg.tolist() and links.audit(tmp_path).ok
    assert split.settings == {"negatives": "given"}
    np.savetxt(tmp_path / "test_neg.txt", made.train_neg, "%d", "\t")
    (split,) = as_splits(tmp_path)
    assert in_ids(split, "test_neg") == made.train_neg.tolist()
    assert "Ignored heart_test_samples.npy" in split.network.notes[0]
    (split,) = as_splits(tmp_path, test_neg=tmp_path / "heart_test_samples.npy")
    assert in_ids(split, "test_neg") == made.test_neg.tolist()


def test_a_folder_in_the_layout_of_lightgcn(tmp_path):
    (tmp_path / "train.txt").write_text("0 0 1 2 3 \r\n1 1\r\n\r\n2 0 3\r\n")
    (tmp_path / "test.txt").write_text("0 4\n1\n2 2\n")
    with pytest.raises(InputError, match="--bipartite"):
        as_splits(tmp_path)
    assert links.audit(tmp_path, bipartite=True).ok
    assert as_splits(tmp_path, bipartite=False)[0].network.num_edges == 5
    for side in ("user", "item"):
        (tmp_path / f"{side}_list.txt").touch()
    (split,) = as_splits(tmp_path)
    assert split.network.num_nodes == (3, 5) and len(split.train) == 7
    assert in_ids(split, "test") == [[0, 4], [2, 2]]
    (tmp_path / "test.txt").write_text("0 4\n1 x\n")
    with pytest.raises(InputError, match=r"test\.txt: line 2"):
        as_splits(tmp_path)


def test_loops_are_audited_but_not_scored(tmp_path):
    files = {"train.txt": "1 2\n2 3\n", "test.txt": "3 3\n3 4\n", "test_neg.txt": "1 1\n1 4\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (split,) = as_splits(tmp_path)
    assert (in_ids(split, "test"), in_ids(split, "test_neg")) == ([[3, 4]], [[1, 4]])
    assert sum(note.startswith("Dropped the self-loops") for note in split.network.notes) == 2
    assert links.audit(tmp_path).false_negatives == 1


def like_pyg(split, split_labels=False):
    """The attributes that RandomLinkSplit gives; tests/peers has the real thing."""
    parts = []
    for part in PARTS:
        messages = np.concatenate([split.train, split.val]) if part == "test" else split.train
        if not split.network.directed:
            messages = np.concatenate([messages, messages[:, ::-1]])
        sides = getattr(split, part), getattr(split, f"{part}_neg")
        data = SimpleNamespace(edge_index=messages.T, num_nodes=split.network.num_nodes)
        if split_labels:
            data.pos_edge_label_index, data.neg_edge_label_index = sides[0].T, sides[1].T
        else:
            data.edge_label_index = np.concatenate(sides).T
            data.edge_label = np.repeat([1.0, 0.0], list(map(len, sides)))
        parts.append(data)
    return tuple(parts)


@pytest.mark.parametrize("kind", ["undirected", "directed"])
@pytest.mark.parametrize("split_labels", [False, True])
def test_the_data_objects_of_pyg(kind, split_labels):
    made = links.split(random_network(kind, 40, 0.1))
    parts = like_pyg(made, split_labels)
    (split,) = as_splits(parts)
    assert repr(split.network) == repr(made.network) and len(as_splits([parts, parts])) == 2
    assert listed(split.train) == sorted(listed(made.train))
    assert all(listed(getattr(split, name)) == listed(getattr(made, name)) for name in ARRAYS[1:])
    assert links.audit(parts).ok
    parts[2].edge_index = np.concatenate([parts[2].edge_index, made.test[:2].T], axis=1)
    assert links.audit(parts).leaked_edges == 2


@pytest.mark.parametrize("source", [None, [], 7, np.zeros((3, 2)), [[(0, 1)]]])
def test_what_is_no_split_is_refused(source):
    with pytest.raises(InputError, match="from_parts"):
        as_splits(source)


class Typed(dict):
    """What is used of a HeteroData."""

    @property
    def edge_types(self):
        return [key for key in self if isinstance(key, tuple)]


def test_held_out_edges_in_a_reverse_relation_leak():
    made = links.split(random_network("directed", 40, 0.1))

    def leaks(rows):
        back = SimpleNamespace(edge_index=rows[:, ::-1].T)
        nodes = SimpleNamespace(num_nodes=40)
        stores = {"u": nodes, "i": nodes, ("i", "back", "u"): back}
        parts = [Typed({**stores, ("u", "to", "i"): store}) for store in like_pyg(made)]
        return links.audit(parts).leaked_edges

    assert leaks(made.train) == 0
    assert leaks(np.concatenate([made.train[1:], made.test[:3]])) == 3
    assert leaks(made.network.edges) == len(made.val) + len(made.test)
    assert leaks(made.network.edges[::2]) == 0
