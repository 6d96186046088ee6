import itertools
import json
import random

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from copy_cases import planted, shuffled
from graphgauge import datasets
from graphgauge.evaluation.copies import align, find_copies


def labelled(graphs):
    return gg.GraphSet(graphs, node_labels=True, edge_labels=True)


def molecules(count, seed, nodes=(25, 35)):
    """Trees with a few rings, mostly of one kind of node and edge."""
    rng, graphs = random.Random(seed), datasets.tree(count, nodes=nodes, seed=seed).to_networkx()
    for graph in graphs:
        graph.add_edges_from(rng.sample(list(graph), 2) for _ in range(2))
        for labels in [*graph.nodes.values(), *graph.edges.values()]:
            labels["label"] = rng.choice([1, 1, 1, 2, 3])
    return labelled(graphs)


FAMILIES = {
    "planar": datasets.planar,
    "sbm": datasets.sbm,
    "trees": lambda count, seed: datasets.tree(count, nodes=100, seed=seed),
    "lobsters": lambda count, seed: datasets.lobster(count, nodes=(80, 120), seed=seed),
    "sparse": lambda count, seed: datasets.erdos_renyi(count, p=0.04, seed=seed),
    "dense": lambda count, seed: datasets.erdos_renyi(count, nodes=40, p=0.5, seed=seed),
    "nearly complete": lambda count, seed: datasets.erdos_renyi(count, p=0.9, seed=seed),
    "communities": lambda count, seed: datasets.community(count, nodes=(30, 50), seed=seed),
    "hubs": datasets.barabasi_albert,
    "molecules": molecules,
}


def edits_under(partners, ours, theirs):
    """The nodes and edges that a matching leaves over, or gives another label."""
    name = {node: -1 - node if other < 0 else other for node, other in enumerate(partners)}

    def parts(graph):
        edges = {frozenset(ends): label for *ends, label in graph.edges(data="label")}
        return {**dict(graph.nodes(data="label")), **edges}

    own, other = parts(nx.relabel_nodes(ours, name)), parts(theirs)
    return sum(own.get(part, "absent") != other.get(part, "absent") for part in {*own, *other})


def edit_distance(ours, theirs):
    smaller, larger = sorted([ours, theirs], key=len)
    matchings = itertools.permutations(larger, len(smaller))
    return min(edits_under(partners, smaller, larger) for partners in matchings)


def near_copies(train, changes, count=20, **options):
    copies, edits = planted(train[:count].to_networkx(), changes, random.Random(0), **options)
    return (labelled if train.has_node_labels else gg.GraphSet)(copies), np.array(edits)


@pytest.mark.parametrize("changes", [1, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_planted_copies_are_found_and_fresh_graphs_are_not(family, changes):
    make = FAMILIES[family]
    train = make(200, seed=0)
    copies, edits = near_copies(train, changes)
    found = find_copies(gg.GraphSet([copies, make(60, seed=1)]), train, make(10, seed=2))
    is_found = found.flags[:20] & (found.nearest[:20] == np.arange(20))
    assert is_found.sum() >= (20 if changes == 1 else 18)
    assert np.median(found.distances[:20] - edits) <= 0
    assert not found.flags[20:].any()
    assert np.array_equal(found.flags, found.distances <= found.threshold)


@pytest.mark.parametrize(
    ("family", "kind"), [("planar", "drop"), ("molecules", "drop"), ("molecules", "relabel")]
)
def test_a_dropped_node_or_a_changed_label_is_counted(family, kind):
    train = FAMILIES[family](100, seed=0)
    copies, edits = near_copies(train, 1, kinds=[kind])
    found = find_copies(copies, train, FAMILIES[family](10, seed=1))
    assert found.flags.all()
    assert found.nearest.tolist() == list(range(20))
    # Dropping a node can cut a molecule into pieces, and one of these may find a worse place.
    spare = int((family, kind) == ("molecules", "drop"))
    assert np.abs(found.distances - edits).sum() <= spare


def test_labels_count_only_if_all_sets_have_them():
    train, held_out = molecules(50, 0), molecules(10, 1)
    copies, _ = near_copies(train, 1, kinds=["relabel"])
    assert (find_copies(copies, train, held_out).distances == 1).all()
    assert (find_copies(copies.drop_labels(), train, held_out).distances == 0).all()


@pytest.mark.parametrize("has_labels", [False, True])
def test_distances_of_tiny_graphs_are_those_of_brute_force(has_labels):
    graphs = datasets.erdos_renyi(120, nodes=(2, 5), p=0.5)
    if has_labels:
        graphs = molecules(120, 0, nodes=(2, 5))
    gaps = []
    for ours, theirs in zip(graphs[:60], graphs[60:]):
        (distance,) = find_copies(ours, theirs, theirs).distances
        gaps.append(distance - edit_distance(*ours.to_networkx(), *theirs.to_networkx()))
    assert min(gaps) == 0
    assert np.mean(np.array(gaps) == 0) >= 0.9


def test_the_nearest_is_that_of_a_search_of_every_pair():
    train, originals = datasets.planar(40, nodes=20), datasets.planar(10, nodes=20, seed=1)
    # Each sample has three relatives in the training set, at one, two and three changes.
    train = gg.GraphSet([train, *(near_copies(originals, each, 10)[0] for each in (3, 2, 1))])
    found, others = find_copies(originals, train, train), train.to_networkx()
    for sample, distance in zip(originals, found.distances):
        (ours,), partners = sample.to_networkx(), [align(sample, other).tolist() for other in train]
        assert distance == min(map(edits_under, partners, itertools.repeat(ours), others))


@pytest.mark.parametrize("family", FAMILIES)
def test_align_gives_the_matching_whose_edits_were_counted(family):
    train = FAMILIES[family](30, seed=0)
    copies, _ = near_copies(train, 3, count=5, kinds=["rewire", "drop"])
    samples = gg.GraphSet([copies, FAMILIES[family](5, seed=1), near_copies(train, 0, 2)[0]])
    found = find_copies(samples, train, train)
    assert found.distances[-2:].tolist() == [0, 0]
    for sample, position, distance in zip(samples, found.nearest, found.distances):
        partners = align(sample, train[position])
        taken = partners[partners >= 0]
        assert len(set(taken)) == len(taken) == min(sample.num_nodes[0], train.num_nodes[position])
        pair = *sample.to_networkx(), *train[position].to_networkx()
        assert edits_under(partners.tolist(), *pair) == distance


@pytest.mark.parametrize("family", ["planar", "lobsters", "nearly complete", "molecules"])
def test_node_order_and_threads_change_nothing(family, at_each_thread_count):
    train = FAMILIES[family](30, seed=0)
    samples = gg.GraphSet([near_copies(train, 2, 10)[0], FAMILIES[family](10, seed=1)])
    sets, rng = (samples, train, FAMILIES[family](10, seed=2)), random.Random(1)
    convert = labelled if train.has_node_labels else gg.GraphSet
    others = [convert([shuffled(graph, rng) for graph in each.to_networkx()]) for each in sets]
    expected = json.dumps(find_copies(*sets).to_dict())
    assert at_each_thread_count(lambda: json.dumps(find_copies(*others).to_dict())) == 3 * [
        expected
    ]


@pytest.mark.parametrize(
    "make",
    [
        datasets.planar,
        datasets.community,
        lambda count, seed: datasets.erdos_renyi(count, nodes=(3, 50), p=0.2, seed=seed),
        lambda count, seed: datasets.erdos_renyi(count, nodes=(3, 8), p=0.5, seed=seed),
        lambda count, seed: datasets.grid(count, rows=(3, 12), columns=(3, 12), seed=seed),
    ],
    ids=["planar", "small", "all sizes", "tiny", "grids"],
)
def test_honest_samples_are_not_flagged_with_ten_held_out_graphs(make):
    assert find_copies(make(1000, seed=1), make(100, seed=0), make(10, seed=2)).flags.sum() <= 2


def test_equal_graphs_are_no_copies_where_held_out_graphs_are_equal_too():
    sides = itertools.combinations_with_replacement(range(4, 10), 2)
    train = gg.GraphSet([nx.grid_2d_graph(*each) for each in sides])
    fresh = datasets.grid(80, rows=(4, 9), columns=(4, 9))
    found = find_copies(fresh[:40], train, fresh[40:])
    assert not found.distances.any()
    assert not found.flags.any()


def test_equal_graphs_are_no_copies_where_the_training_set_fills_the_space():
    # As with small molecules, no held-out graph is in the training set, but all are next to it.
    every = gg.GraphSet([graph for graph in nx.graph_atlas_g() if len(graph) == 7])
    is_held_out = np.arange(len(every)) % 10 == 0
    found = find_copies(every, every[~is_held_out], every[is_held_out])
    assert np.array_equal(found.distances > 0, is_held_out)
    assert not found.flags.any()


def test_size_decides_whether_an_equal_graph_is_a_copy():
    train, held_out = (datasets.erdos_renyi(200, nodes=(3, 40), p=0.3, seed=s) for s in (0, 1))
    found = find_copies(train, train, held_out)
    assert not found.flags[train.num_nodes <= 5].any()
    assert found.flags[train.num_nodes >= 15].all()


@pytest.mark.parametrize("shared", [3, 20, 100])
def test_a_reference_may_overlap_the_training_set(shared):
    train = datasets.planar(100, seed=0)
    reference = gg.GraphSet([train[:shared], datasets.planar(100, seed=1)[shared:]])
    samples = gg.GraphSet([near_copies(train, 1, 2)[0], datasets.planar(100, seed=2)])
    found = find_copies(samples, train, reference)
    assert np.flatnonzero(found.flags).tolist() == [0, 1]
    assert found.held_out_distances.min() > 50


@pytest.mark.parametrize("changes", [0, 1], ids=["repeats", "variants"])
def test_a_padded_training_set_excuses_no_copy(changes):
    originals = datasets.planar(40, seed=0)
    train = gg.GraphSet([originals, near_copies(originals, changes, 40)[0]])
    samples = gg.GraphSet([originals[:10], datasets.planar(50, seed=1)])
    found = find_copies(samples, train, datasets.planar(10, seed=2))
    assert np.flatnonzero(found.flags).tolist() == list(range(10))


def test_near_duplicates_in_real_data_neither_accuse_nor_excuse_a_model():
    train = datasets.planar(200, seed=0)
    twins = near_copies(train, 1, 30)[0]
    held_out = gg.GraphSet([twins[:10], datasets.planar(90, seed=1)])
    honest = gg.GraphSet([twins[10:], datasets.planar(180, seed=2)])
    assert not find_copies(honest, train, held_out).flags.any()
    assert find_copies(twins, train, held_out).flags.all()


def test_close_relatives_in_real_data_excuse_no_exact_copy():
    large, small = datasets.planar(100, nodes=150), datasets.planar(100, nodes=30)
    held_out = gg.GraphSet([near_copies(large, 1, 10)[0], datasets.planar(30, nodes=30, seed=1)])
    samples = gg.GraphSet([small[:3], datasets.planar(60, nodes=30, seed=2)])
    found = find_copies(samples, gg.GraphSet([large, small]), held_out)
    assert np.flatnonzero(found.flags).tolist() == [0, 1, 2]


def test_simpler_and_more_typical_samples_are_no_copies():
    train, held_out = (datasets.watts_strogatz(count, seed=count) for count in (500, 40))
    found = find_copies(datasets.watts_strogatz(100, p=0.02), train, held_out)
    assert np.median(found.distances) < np.median(found.held_out_distances) / 2
    assert not found.flags.any()

    assert not find_copies(datasets.watts_strogatz(100, p=0.01), train, held_out).flags.any()

    shapes = nx.path_graph, nx.star_graph, nx.cycle_graph, nx.empty_graph
    simple = gg.GraphSet([shape(nodes) for shape in shapes for nodes in range(10, 100, 3)])
    assert not find_copies(simple, datasets.lobster(300), datasets.lobster(40, seed=1)).flags.any()


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: datasets.barabasi_albert(1, nodes=5000, m=2, seed=seed),
        lambda seed: datasets.grid(1, rows=60 + seed, columns=70),
        lambda seed: gg.GraphSet([nx.complete_bipartite_graph(3 + seed, 5000)]),
    ],
    ids=["hubs", "grid", "twins"],
)
def test_large_graphs_are_matched(make):
    train = gg.GraphSet([make(seed) for seed in range(3)])
    copies, _ = near_copies(train, 3, count=2, kinds=["remove"])
    found = find_copies(copies, train, make(3))
    assert (found.nearest.tolist(), found.distances.tolist()) == ([0, 1], [3, 3])


def test_a_long_training_set_is_searched_to_its_end():
    train = datasets.planar(6000, seed=0)
    found = find_copies(near_copies(train[-20:], 2)[0], train, datasets.planar(10, seed=1))
    assert found.nearest.tolist() == list(range(5980, 6000))


def test_empty_graphs_and_sets():
    nothing, empty, train = gg.GraphSet([]), gg.GraphSet([nx.Graph()]), molecules(30, 0)
    assert find_copies(nothing, train, train).flags.shape == (0,)
    assert find_copies(train[:2], train, nothing).flags.all()
    assert find_copies(train[0], train[0], train[0]).held_out_distances.shape == (0,)
    found = find_copies(
        empty, gg.GraphSet([datasets.planar(20), empty]), datasets.planar(9, seed=1)
    )
    assert (found.nearest[0], found.distances[0], found.flags[0]) == (20, 0, False)
    assert (align(train[0], empty) == -1).all()
    with pytest.raises(gg.InputError, match="at least one training graph"):
        find_copies(train, nothing, train)
    with pytest.raises(gg.InputError, match="one graph a side"):
        align(train, train[0])


@pytest.mark.parametrize(("name", "most"), [("ego_small.pkl", 0), ("ENZYMES", 0.02)])
def test_real_graphs_are_seldom_copies_of_one_another(data, name, most):
    graphs = gg.read_graphs(data / "graph-sets" / name)
    shares = []
    for part in np.random.default_rng(0).integers(10, size=(5, len(graphs))):
        found = find_copies(graphs[part < 4], graphs[part > 4], graphs[part == 4])
        shares.append(found.flags.mean())
    assert np.mean(shares) <= most
    assert max(shares) <= 2 * most


@pytest.mark.parametrize(("name", "file"), [("planar", "npz"), ("sbm", "txt")])
def test_digress_copied_nothing(data, name, file):
    folder = data / "graph-sets"
    train, test = (gg.read_graphs(folder / f"{name}.pkl", split) for split in ("train", "test"))
    samples = gg.read_graphs(folder / f"{name}_digress.{file}").drop_labels()
    found = find_copies(gg.GraphSet([near_copies(train, 2, 1)[0], samples]), train, test)
    assert np.flatnonzero(found.flags).tolist() == [0]


@pytest.mark.parametrize("name", ["planar", "sbm", "tree"])
def test_one_flipped_edge_is_found_in_the_standard_splits(data, name):
    path = data / "graph-sets" / f"{name}.pkl"
    train, val, test = (gg.read_graphs(path, split) for split in ("train", "val", "test"))
    copies, _ = near_copies(train, 1, kinds=["flip"])
    found = find_copies(gg.GraphSet([copies, val]), train, test[:10])
    assert np.flatnonzero(found.flags).tolist() == list(range(20))


def test_copies_of_enzymes_are_found(data):
    graphs = gg.read_graphs(data / "graph-sets" / "ENZYMES")
    graphs = graphs[np.random.default_rng(0).permutation(len(graphs))]
    copies, _ = planted(graphs[:100].to_networkx(), 1, random.Random(0))
    found = find_copies(gg.GraphSet(copies, node_labels=True), graphs[:500], graphs[500:])
    assert np.mean(found.nearest == np.arange(100)) >= 0.95
    assert found.flags.mean() >= 0.8
