from collections import Counter

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphs.helpers import digest, graph_lists, structure, with_random_labels
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

GOLDEN = {
    "add_edges": 1768223937,
    "remove_edges": 3647697717,
    "rewire_edges": 2558384428,
    "add_nodes": 789223827,
    "mix": 3937025641,
    "collapse": 2081613745,
    "relabel_nodes": 1123527431,
    "relabel_edges": 2902654099,
}

levels = st.sampled_from([0.01, 0.3, 1.0])


@pytest.fixture(scope="module")
def labelled():
    return with_random_labels(gg.datasets.planar(60, nodes=(8, 20)).to_networkx())


def is_binomial(successes, trials, p):
    return stats.binomtest(int(successes), int(trials), p).pvalue > 0.001


@pytest.mark.parametrize("kind", gg.PERTURBATIONS)
def test_a_seed_fixes_the_result(kind, labelled, at_each_thread_count):
    for result in at_each_thread_count(lambda: gg.perturb(labelled, kind, 0.3, seed=1)):
        assert digest(result) == GOLDEN[kind]
    assert gg.perturb(labelled, kind, 0.3, seed=2) != result
    assert gg.perturb(labelled, kind, 0, nodes=0) == labelled
    assert {label for g in result.to_networkx() for _, label in g.nodes("label")} == set("CNO")


@pytest.mark.parametrize("kind", ["add_edges", "remove_edges", "rewire_edges", "add_nodes"])
def test_copies_of_a_graph_change_independently(kind):
    copies = gg.perturb([nx.cycle_graph(40)] * 100, kind, 0.5)
    assert len({tuple(edges) for _, edges in structure(copies)}) == 100


@pytest.mark.parametrize("p", [0.02, 0.3])
def test_levels_are_probabilities(p):
    # The data and the changes share a seed, and must be independent all the same.
    graphs = gg.datasets.erdos_renyi(400, nodes=40, p=0.3, seed=0)
    edges = graphs.num_edges.sum()

    def change(kind):
        return gg.perturb(graphs, kind, p, seed=0).num_edges.sum() - edges

    assert is_binomial(change("add_edges"), 400 * 780 - edges, p)
    assert is_binomial(-change("remove_edges"), edges, p)
    assert is_binomial(change("add_nodes"), 400 * sum(range(40, 45)), p)
    ring = gg.GraphSet(nx.cycle_graph(20_000))
    ((_, rewired),) = structure(gg.perturb(ring, "rewire_edges", p))
    assert is_binomial(sum(b - a > 1 for a, b in rewired), 20_000, p)


@given(graphs=graph_lists(), level=levels)
@settings(max_examples=15)
def test_what_each_kind_keeps(graphs, level):
    source = with_random_labels(graphs)

    def changed(kind):
        return zip(graphs, gg.perturb(source, kind, level).to_networkx())

    def edges(graph):
        return set(graph.edges(data="label"))

    assert all(edges(old) <= edges(new) for old, new in changed("add_edges"))
    assert all(edges(old) >= edges(new) for old, new in changed("remove_edges"))
    for old, new in changed("add_nodes"):
        assert len(new) == len(old) + 5
        assert {edge for edge in edges(new) if edge[1] in old} == edges(old)
    for old, new in (*changed("rewire_edges"), *changed("mix")):
        assert list(old.nodes("label")) == list(new.nodes("label"))
        assert Counter(edge[2] for edge in edges(old)) == Counter(edge[2] for edge in edges(new))


def test_a_rewired_end_is_uniform():
    graph = nx.empty_graph(6)
    graph.add_edge(0, 1)
    moved = Counter(
        edges[0] for _, edges in structure(gg.perturb([graph] * 2000, "rewire_edges", 1))
    )
    assert set(moved) == {(kept, new) for kept in (0, 1) for new in range(2, 6)}
    assert stats.chisquare(list(moved.values())).pvalue > 0.001


def test_rewiring_full_and_nearly_full_graphs():
    full = gg.GraphSet([nx.complete_graph(size) for size in (2, 5, 130)])
    assert gg.perturb(full, "rewire_edges", 1) == full
    dense = gg.datasets.erdos_renyi(3, nodes=130, p=0.97)
    rewired = gg.perturb(dense, "rewire_edges", 1)
    assert rewired != dense and (rewired.num_edges == dense.num_edges).all()


def test_mix_replaces_a_share_with_uniform_graphs():
    trees = gg.datasets.tree(50)
    assert sum(a != b for a, b in zip(trees, gg.perturb(trees, "mix", 0.3))) == 15
    mixed = gg.perturb([nx.path_graph(4)] * 2000, "mix", 1)
    counts = Counter(tuple(edges) for _, edges in structure(mixed))
    assert len(counts) == 20 and stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(("level", "distinct"), [(0.2, 40), (0.9, 5), (1, 3)])
def test_collapse_loses_diversity(level, distinct):
    trees = gg.datasets.tree(50)
    left = set(map(digest, gg.perturb(trees, "collapse", level)))
    assert len(left) == distinct and left <= set(map(digest, trees))


@pytest.mark.parametrize(
    ("kind", "column", "copies"), [("relabel_nodes", 3, 1), ("relabel_edges", 4, 2)]
)
def test_relabelling_changes_only_its_labels(kind, column, copies, labelled):
    before, after = labelled.arrays, gg.perturb(labelled, kind, 0.4).arrays
    assert [np.array_equal(*pair) for pair in zip(before, after)] == [i != column for i in range(5)]
    changes = before[column] != after[column]
    assert is_binomial(changes.sum() // copies, len(changes) // copies, 0.4)
    assert set(after[column]) == set(before[column])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("shuffle", 0.1), "kind must be one of"),
        (("add_edges", 1.1), "level"),
        (("add_edges", float("nan")), "level"),
        (("add_edges", 0.5), "limit"),
        (("relabel_nodes", 0.5), "needs node labels"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gg.InputError, match=message):
        gg.perturb(gg.datasets.tree(1, nodes=100_000), *arguments)
