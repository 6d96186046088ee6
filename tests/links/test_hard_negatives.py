"""Hard negatives by path heuristics, by several heuristics, and by features."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from graphgauge import InputError, links
from link_cases import KINDS, large_network, random_network
from numpy.testing import assert_array_equal


def rivals_of(network, node, column):
    """The pairs that keep ``node`` in ``column`` and are no edge."""
    sizes = network.num_nodes if network.bipartite else [network.num_nodes] * 2
    others = np.arange(sizes[1 - column])
    others = others if network.bipartite else others[others != node]
    pairs = np.insert(others[:, None], column, node, axis=1)
    return pairs[~network.has_edges(pairs)]


def assert_best(network, measures, count, **options):
    """No pair that was left out has a better rank, by any measure, than one that was drawn."""
    positives = network.edges[::5]
    for column, replace in enumerate(["target", "source"]):
        drawn = links.sample_negatives(
            network, count, "hard", positives=positives, replace=replace, **options
        )
        assert not network.has_edges(drawn).any()
        for node, row in zip(positives[:, column], drawn):
            rivals, ranks = rivals_of(network, node, column), np.inf
            for measure in measures:
                scores = measure(rivals, column)
                places = (scores >= scores[:, None]).sum(1)
                ranks = np.minimum(ranks, np.where(scores > 0, places, np.inf))
            is_drawn = np.isin(rivals.sum(1), row.sum(1))
            assert is_drawn.sum() == count and ranks[is_drawn].max() <= ranks[~is_drawn].min()


def by(network, name):
    return lambda pairs, _: links.score(network, pairs, name)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("names", [["l3"], ["shortest_path"], ["katz"], ["katz", "l3"]])
@pytest.mark.parametrize("count", [2, 25])
def test_path_heuristics_rank_at_either_end(kind, names, count):
    network = random_network(kind, 90, 0.04)
    assert_best(network, [by(network, name) for name in names], count, heuristic=names)


@pytest.mark.parametrize("count", [3, 30])
def test_the_best_rank_of_three_measures_counts(count):
    network = random_network("undirected", 70, 0.15)
    features = np.random.default_rng(0).normal(size=(70, 6))
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    matrix = np.zeros((70, 70))
    matrix[tuple(network.edges.T)] = matrix[tuple(network.edges.T[::-1])] = 1
    walks = np.linalg.inv(np.eye(70) - 0.85 * matrix / matrix.sum(1, keepdims=True))
    measures = [
        by(network, "resource_allocation"),
        lambda pairs, kept: walks[pairs[:, kept], pairs[:, 1 - kept]],
        lambda pairs, _: (unit[pairs[:, 0]] * unit[pairs[:, 1]]).sum(1),
    ]
    names = ["resource_allocation", "ppr:tolerance=1e-13"]
    assert_best(network, measures, count, heuristic=names, features=features)
    assert_best(network, measures[2:], count, heuristic=[], features=features)


@pytest.mark.parametrize("heuristic", links.HEURISTICS[:4])
def test_a_large_hub_beside_smaller_ones(heuristic):
    leaves = np.arange(5, 1300)
    spokes = [*((0, leaf) for leaf in leaves), *zip(1 + leaves % 4, leaves)]
    extra = np.random.default_rng(0).integers(5, 1300, (300, 2))
    network = links.Network([*spokes, *extra])
    positives = network.edges[::3]
    options = {"positives": positives, "replace": "source", "heuristic": heuristic}
    scores = links.score(network, links.sample_negatives(network, 4, "hard", **options), heuristic)
    for node, drawn in zip(positives[::9, 1], scores[::9]):
        best = np.sort(links.score(network, rivals_of(network, node, 1), heuristic))
        assert_array_equal(np.sort(drawn), best[-4:])


def test_a_bipartite_split_has_hard_negatives_by_l3():
    network = random_network("bipartite", 80, 0.1)
    split = links.split(network, negatives="hard", ratio=4)
    named = links.split(network, negatives="hard", ratio=4, heuristic="l3")
    assert_array_equal(split.test_neg, named.test_neg)
    easy = links.split(network, negatives="corrupt", ratio=4).test_neg
    hard, random = (links.score(split.pruned, p, "l3").mean() for p in (split.test_neg, easy))
    assert hard > 2 * random and links.audit(split).ok and "hard_by" not in split.settings


def test_a_split_records_what_ranked_and_no_thread_count_changes_it(at_each_thread_count, tmp_path):
    network = large_network(1500, 5000)
    features = scipy.sparse.random(1500, 40, 0.1, random_state=0) > 0
    options = {"negatives": "hard", "ratio": 6, "heuristic": ["jaccard", "ppr:tolerance=1e-3"]}
    split = links.split(network, **options, features=features.toarray())
    for other in at_each_thread_count(lambda: links.split(network, **options, features=features)):
        assert_array_equal(other.test_neg, split.test_neg)
    split.save(tmp_path / "split")
    recorded = links.load_split(tmp_path / "split").settings["hard_by"]
    assert recorded == [*options["heuristic"], "features"]
    assert links.folds(network, 3, **options)[0].settings["hard_by"] == recorded[:2]
    with pytest.raises(InputError, match="how negatives were drawn"):
        links.baselines([split, links.split(network, negatives="hard", ratio=6)], ["jaccard"])


@pytest.mark.parametrize("prefix", ["", "n"])
@pytest.mark.parametrize("header", ["", "id,x,y,z\n"])
def test_a_file_of_features_is_joined_by_id(prefix, header, tmp_path):
    numbered, random = random_network("undirected", 40, 0.2), np.random.default_rng(0)
    network = links.Network.from_ids(
        [[f"n{3 * n}" if prefix else 3 * n for n in edge] for edge in numbered.edges.tolist()]
    )
    features = random.integers(1, 99, (120, 3))
    rows = [f"{prefix}{i},{','.join(map(str, features[i]))}\n" for i in random.permutation(120)]
    (tmp_path / "x.csv").write_text(header + "".join(rows))
    np.save(tmp_path / "x.npy", features)

    def drawn(features):
        return links.sample_negatives(network, 3, "hard", heuristic=[], features=features)

    ordered = features[[int(str(label).lstrip("n")) for label in network.labels]]
    assert_array_equal(drawn(tmp_path / "x.csv"), drawn(ordered))
    if not prefix:
        assert_array_equal(drawn(tmp_path / "x.npy"), drawn(ordered))
    for kept, message in [(rows[:20], "no row for the node"), (rows + rows[:1], "recurs")]:
        (tmp_path / "x.csv").write_text(header + "".join(kept))
        with pytest.raises(InputError, match=message):
            drawn(tmp_path / "x.csv")


def test_the_index_of_pandas_is_neither_an_id_nor_a_feature(tmp_path):
    network, random = random_network("undirected", 40, 0.2), np.random.default_rng(0)
    features, order = random.normal(size=(40, 3)), random.permutation(40)
    frame = pd.DataFrame(features[order], columns=["a", "b", "c"]).assign(node_id=order)
    frame.to_csv(tmp_path / "x.csv")
    drawn = [
        links.sample_negatives(network, 3, "hard", features=given)
        for given in (tmp_path / "x.csv", features)
    ]
    assert_array_equal(*drawn)


def test_the_command_takes_heuristics_and_features(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = random_network("undirected", 40, 0.2)
    features = np.random.default_rng(0).normal(size=(40, 3))
    np.savetxt("edges.txt", network.edges, "%d")
    np.save("x.npy", features)
    options = [
        "--negatives",
        "hard",
        "--heuristic",
        "l3",
        "--heuristic",
        "ppr",
        "--features",
        "x.npy",
    ]
    assert cli("links", "split", "edges.txt", "-o", "out", *options).exit_code == 0
    expected = links.split(network, negatives="hard", heuristic=["l3", "ppr"], features=features)
    assert_array_equal(links.load_split("out").test_neg, expected.test_neg)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("undirected", {"features": np.ones((29, 2))}, r"shape \(30, width\)"),
        ("undirected", {"features": np.full((30, 2), np.nan)}, "node 0 are not all finite"),
        ("undirected", {"features": np.ones((30, 0))}, "empty or all 0"),
        ("undirected", {"heuristic": []}, "at least one"),
        ("undirected", {"heuristic": "katz:beta=0.9"}, "diverges"),
        ("undirected", {"heuristic": "ppr", "negatives": "corrupt"}, "go with hard"),
        ("bipartite", {"heuristic": "jaccard"}, "is 0 for every pair"),
        ("bipartite", {"features": np.ones((30, 2))}, "nodes of one kind"),
    ],
)
def test_bad_requests_are_named(kind, options, message):
    with pytest.raises(InputError, match=message):
        links.split(random_network(kind, 30, 0.2), **{"negatives": "hard", **options})
