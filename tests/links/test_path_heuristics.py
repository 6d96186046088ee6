import re

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import KINDS, large_network, networks, random_network, ring
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

FAR = ("l3", "shortest_path", "katz", "ppr")


def matrix_of(network):
    """The adjacency matrix over all nodes; a bipartite network's targets follow its sources."""
    offset = network.num_nodes[0] if network.bipartite else 0
    matrix = np.zeros([np.sum(network.num_nodes)] * 2)
    matrix[network.edges[:, 0], network.edges[:, 1] + offset] = 1
    return matrix if network.directed else matrix + matrix.T


def assert_scores(network, heuristic, expected, short_by=0.0, rtol=1e-12):
    """Every pair scores as ``expected`` or ``short_by`` less, alone and among all the others."""
    offset = network.num_nodes[0] if network.bipartite else 0
    is_pair = ~np.eye(len(expected), dtype=bool)
    if network.bipartite:
        is_pair[offset:] = is_pair[:, :offset] = False
    pairs = np.argwhere(is_pair) - [0, offset]
    scores = links.score(network, pairs, heuristic)
    assert (scores <= expected[is_pair] * (1 + rtol)).all()
    assert (scores >= (expected * (1 - rtol) - short_by)[is_pair]).all()
    for row in range(0, len(pairs), len(pairs) // 7 + 1):
        assert links.score(network, pairs[[row]], heuristic) == scores[row]


def distances(matrix):
    return nx.floyd_warshall_numpy(nx.DiGraph(matrix))


@given(networks())
def test_l3_sums_over_walks_of_three_edges(network):
    matrix = matrix_of(network)
    weights = np.diag(np.maximum(matrix, matrix.T).sum(1).clip(1) ** -0.5)
    assert_scores(network, "l3", matrix @ weights @ matrix @ weights @ matrix, rtol=2**-32)


def test_equal_sums_of_unequal_l3_terms_tie():
    scores = []
    for first, second in [(2, 8), (4, 4), (3, 12), (6, 6)]:
        edges = [(0, 2), (2, 3), (3, 1), *((2, 4 + leaf) for leaf in range(first - 2))]
        edges += [(3, 2 + first + leaf) for leaf in range(second - 2)]
        scores.extend(links.score(links.Network(edges), [(0, 1)], "l3"))
    assert scores[0] == scores[1] == 0.25 and scores[2] == scores[3] == pytest.approx(1 / 6)


@given(networks(densities=(0.03, 0.08, 0.15, 0.5)))
def test_shortest_paths_match_networkx(network):
    assert_scores(network, "shortest_path", 1 / distances(matrix_of(network)).clip(1), rtol=0)


@given(networks(densities=(0.05, 0.1, 0.2, 0.9)), st.sampled_from([0.005, 0.04]), st.integers(1, 9))
def test_katz_counts_walks_and_is_within_its_bound_of_the_whole_series(network, beta, length):
    matrix, name = matrix_of(network), f"katz:beta={beta}:length={length}"
    longest, counted = np.maximum(distances(matrix), length), np.zeros_like(matrix)
    for edges in range(1, len(matrix) + length):
        counted += np.linalg.matrix_power(beta * matrix, edges) * (edges <= longest)
    assert_scores(network, name, counted)
    whole = np.linalg.inv(np.eye(len(matrix)) - beta * matrix) + 1e-15
    ratio = beta * np.linalg.norm(matrix, 2)
    assert_scores(network, name, whole, ratio ** (length + 1) / (1 - ratio) + 2e-15)


@pytest.mark.parametrize("kind", KINDS)
def test_katz_of_a_small_network_is_the_whole_series(kind):
    network = random_network(kind, 30, 0.2)
    matrix = matrix_of(network)
    whole = np.linalg.inv(np.eye(len(matrix)) - 0.005 * matrix) + 1e-15
    assert_scores(network, "katz", whole, 4e-15)


def test_katz_of_a_large_network_counts_five_edges():
    network = large_network(3000, 7000)
    usual = links.score(network, network.edges, "katz:beta=0.005:length=5")
    assert_array_equal(links.score(network, network.edges, "katz"), usual)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ratio", [0.3, 0.7, 0.95])
def test_katz_near_divergence_is_the_whole_series(kind, ratio):
    network = random_network(kind, 40, 0.5)
    matrix = matrix_of(network)
    beta = ratio / np.linalg.norm(matrix, 2)
    whole = np.linalg.inv(np.eye(len(matrix)) - beta * matrix) + 1e-15
    assert_scores(network, f"katz:beta={beta}", whole, 1e-8, rtol=1e-9)


@pytest.mark.parametrize("core", [40, 130])
def test_katz_of_a_large_network_with_a_dense_core_is_the_whole_series(core):
    edges = [*large_network(3000, 7000).edges, *np.argwhere(np.tri(core, k=-1))]
    network = links.Network(np.array(edges), 3000)
    matrix = 0.005 * sparse.csr_matrix(matrix_of(network))
    walks, whole = np.eye(3000, 1), 0
    for _ in range(100):
        walks = matrix @ walks
        whole += walks[1:, 0]
    found = links.score(network, [(0, node) for node in range(1, 3000)], "katz")
    assert_allclose(found, whole, rtol=1e-9, atol=1e-6)


def network_with_slow_series(kind):
    """Sparse and large, with a dense core and hubs. A ring of 60 nodes passes through node 0."""
    random, nodes = np.random.default_rng(0), 12_000
    edges = (11_900 * random.random((30_000, 2)) ** 3).astype(int)
    loop = np.array([0, *range(11_941, nodes), 0])
    parts = [edges, np.argwhere(random.random((190, 190)) < 0.6), np.c_[loop[:-1], loop[1:]]]
    size = (nodes, nodes) if kind == "bipartite" else nodes
    return links.Network(np.concatenate(parts), size, directed=kind == "directed")


@pytest.mark.parametrize("kind", KINDS)
def test_katz_with_its_hubs_eliminated_is_the_whole_series(kind, at_each_thread_count):
    network, sources = network_with_slow_series(kind), np.array([0, 7, 300, 5000, 11_000, 11_945])
    offset, size = 12_000 * network.bipartite, np.sum(network.num_nodes)
    ends = network.edges[:, 0], network.edges[:, 1] + offset
    matrix = sparse.csr_matrix((np.full(network.num_edges, 0.005), ends), (size, size))
    matrix = (matrix if network.directed else matrix + matrix.T).T
    walks, whole = 1.0 * (np.arange(size)[:, None] == sources), 0
    for _ in range(150):
        walks = matrix @ walks
        whole += walks
    rows = links.top_links(network, "katz", 12_000, sources=sources)
    expected = whole[rows.pairs[:, 1] + offset, np.searchsorted(sources, rows.pairs[:, 0])]
    assert (rows.scores <= expected * (1 + 1e-9)).all()
    assert_allclose(rows.scores, expected, rtol=0, atol=1e-6)
    assert_array_equal(rows.scores > 0, expected > 0)
    # Most scores are far below that bound, so their relative error matters too.
    is_near = expected > 0.005**8
    shortfalls = 1 - rows.scores[is_near] / expected[is_near]
    assert np.median(shortfalls) < 1e-4 and np.quantile(shortfalls, 0.99) < 0.05

    # The pairs of a few sources are summed from those, and the pairs of many from the hubs.
    assert_array_equal(links.score(network, rows.pairs, "katz"), rows.scores)
    pairs = np.concatenate([rows.pairs[::5], network.edges[::10]])
    for scores in at_each_thread_count(
        lambda: links.score(network.with_edges(network.edges), pairs, "katz")
    ):
        assert_array_equal(scores[: len(rows.scores[::5])], rows.scores[::5])


def test_katz_of_many_pairs_rounds_as_its_rows_do_at_a_huge_hub():
    """The hub's sum has thousands of equal terms, whose rounding errors do not cancel."""
    nodes, name = 20_000, "katz:beta=0.0067"
    others = np.random.default_rng(0).integers(nodes, size=(40_000, 2))
    network = links.Network(np.r_[np.c_[np.arange(1, nodes), np.zeros(nodes - 1, int)], others])
    rows = links.top_links(network, name, nodes, sources=np.arange(1, 17))
    assert_array_equal(links.score(network, rows.pairs, name), rows.scores)


def test_katz_with_its_hubs_eliminated_keeps_ties_and_distant_pairs():
    network = network_with_slow_series("undirected")
    # The short way from node 11,945 to the ring's other half leads through the hub.
    pairs = np.array([(11_945, node) for node in range(11_999, 11_975, -1)])
    mirrored = 11_941 + 11_999 - pairs
    for others in (network.edges[:0], network.edges[::10]):
        scores = links.score(network, np.concatenate([pairs, mirrored, others]), "katz")
        assert_array_equal(scores[:24], scores[24:48])
        assert (np.diff(scores[:24]) < 0).all()
        assert (scores[:24] > 0.999 * 0.005 ** np.arange(6, 30)).all()


def test_katz_beyond_whole_counts_keeps_ties_and_distant_pairs():
    tail = [(node, node + 1) for node in range(149, 260)]
    network = links.Network([*map(tuple, np.argwhere(np.tri(150, k=-1))), *tail])
    found = links.score(network, [(0, node) for node in range(1, 261)], "katz:length=20")
    assert len(set(found[:148])) == 1 and (np.diff(found[148:]) < 0).all()
    split = links.Split.from_parts(train=network.edges, test=[(0, 151), (3, 200)])
    assert links.rank(split, "katz:length=20").ranks[0] == 2


@pytest.mark.parametrize("length", [3, 4, 5, 6])
@pytest.mark.parametrize("kind", KINDS)
def test_katz_of_many_pairs_among_hubs_has_the_bits_of_each_alone(kind, length):
    """Many pairs share the walks through hubs."""
    random, nodes = np.random.default_rng(length), 1500
    edges = (1400 * random.random((5000, 2)) ** 5).astype(int)
    tail = np.arange(1390, 1420)
    edges = np.concatenate([edges, np.stack([tail, tail + 1], 1), np.stack([tail, tail], 1)])
    size = (nodes, nodes) if kind == "bipartite" else nodes
    network = links.Network(edges, size, directed=kind == "directed")
    pairs = (nodes * random.random((20_000, 2)) ** 2).astype(int)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    name = f"katz:beta=0.002:length={length}"
    scores = links.score(network, pairs, name)
    for rows in np.split(np.arange(600), 150):
        assert_array_equal(scores[rows], links.score(network, pairs[rows], name))
    matrix = 0.002 * sparse.csr_matrix(matrix_of(network))
    walks, expected = np.eye(matrix.shape[0], 20), 0
    for _ in range(length):
        walks = matrix.T @ walks
        expected += walks
    sources, targets = pairs[pairs[:, 0] < 20].T
    expected = expected[targets + nodes * network.bipartite, sources]
    assert_allclose(scores[pairs[:, 0] < 20][expected > 0], expected[expected > 0], rtol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_katz_is_refused_just_where_it_diverges(kind):
    network = random_network(kind, 60, 0.3)
    limit = 1 / np.linalg.norm(matrix_of(network), 2)
    assert links.score(network, network.edges, f"katz:beta={0.999 * limit}:length=5").all()
    with pytest.raises(InputError, match="all but diverges"):
        links.score(network, network.edges, f"katz:beta={0.999 * limit}")
    with pytest.raises(InputError, match="diverge") as refusal:
        links.score(network, network.edges, f"katz:beta={1.001 * limit}")
    assert links.score(network, network.edges, re.search("katz:.*", str(refusal.value))[0]).all()


@pytest.mark.parametrize(("length", "rtol"), [(9, 1e-13), (10, 1e-9), (30, 1e-9)])
def test_katz_on_either_side_of_the_walks_that_it_can_count(length, rtol):
    network = random_network("undirected", 101, 1.0)
    expected = sum(0.005**n * (100**n - (-1) ** n) / 101 for n in range(1, length + 1))
    assert_allclose(links.score(network, [(0, 1)], f"katz:length={length}"), expected, rtol=rtol)


@given(networks(), st.sampled_from([("ppr", 1e-6), ("ppr:tolerance=0.01", 0.01)]))
def test_ppr_is_within_its_bound_of_the_linear_system(network, setting):
    matrix = matrix_of(network)
    matrix = np.maximum(matrix, matrix.T)
    degrees = matrix.sum(1)
    ranks = 0.15 * np.linalg.inv(np.eye(len(matrix)) - 0.85 * matrix / degrees.clip(1)[:, None])
    bound = setting[1] * (degrees[:, None] + degrees) + 2e-15
    assert_scores(network, setting[0], ranks + ranks.T + 1e-15, bound)


def test_ppr_matches_networkx():
    graph = nx.karate_club_graph()
    options = {"weight": None, "tol": 1e-15, "max_iter": 1000}
    ranks = [nx.pagerank(graph, 0.85, {node: 1}, **options) for node in graph]
    ranks = np.array([[row[node] for node in graph] for row in ranks])
    assert_scores(links.Network(list(graph.edges)), "ppr:tolerance=1e-14", ranks + ranks.T, 0, 1e-9)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("heuristic", [*FAR[:3], "ppr:tolerance=1e-4"])
def test_a_score_does_not_depend_on_the_other_pairs(heuristic, directed, at_each_thread_count):
    network = large_network(3000, 7000, directed=directed)
    pairs = links.sample_negatives(network, 60, "corrupt", positives=network.edges[::300])
    pairs = np.concatenate([pairs.reshape(-1, 2), network.edges[::10]])
    alone = [links.score(network, [pair], heuristic)[0] for pair in pairs[::23]]
    for scores in at_each_thread_count(lambda: links.score(network, pairs, heuristic)):
        assert_array_equal(scores[::23], alone)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "heuristic", ["ppr", "ppr:tolerance=1e-4", "katz:beta=0.02:length=30", "shortest_path", "l3"]
)
def test_sources_that_are_walked_together_score_as_they_do_alone(kind, heuristic):
    """The network has a dense part, a long tail, a separate edge and isolated nodes."""
    tail = [(node + side, node + 1) for node in range(59, 130) for side in (0, 1)]
    edges = [*np.random.default_rng(0).integers(60, size=(1200, 2)), *tail, (132, 133)]
    network = links.Network(edges, (140, 140) if kind == "bipartite" else 140, kind == "directed")
    pairs = np.argwhere(1 - np.eye(140))
    alone = [links.score(network, own, heuristic) for own in np.split(pairs, 140)]
    assert_array_equal(links.score(network, pairs, heuristic), np.concatenate(alone))
    top = links.top_links(network, heuristic, 140, per_source=True)
    assert_array_equal(top.scores, links.score(network, top.pairs, heuristic))


@pytest.mark.parametrize("kind", KINDS)
def test_rows_of_l3_round_as_single_pairs_do(kind):
    """With so many long sums, some dozens come close to where they are rounded."""
    network = random_network(kind, 700, 0.4)
    top = links.top_links(network, "l3", 700, per_source=True)
    assert_array_equal(top.scores, links.score(network, top.pairs, "l3"))


def test_far_apart_nodes_keep_their_order():
    network, pairs = links.Network(ring(201)), [(0, node) for node in range(1, 101)]
    assert_array_equal(links.score(network, pairs, "shortest_path"), 1 / np.arange(1, 101))
    assert (np.diff(links.score(network, pairs, "katz")) < 0).all()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("katz:beta=0", "a beta from"),
        ("katz:beta=nan", "a beta from"),
        ("katz:0.01", "as in katz:beta="),
        ("katz:length=2.5", "whole length"),
        ("ppr:beta=0.1", "takes a tolerance"),
        ("l3:length=3", "only katz and ppr"),
        ("pagerank", "must be one of"),
        (None, "must be one of"),
    ],
)
def test_bad_settings_are_named(name, message):
    with pytest.raises(InputError, match=message):
        links.score(links.Network(ring(5)), [(0, 2)], name)


def test_ppr_puts_distant_nodes_above_those_of_other_components():
    network = links.Network([*ring(201), (201, 202)])
    scores = links.score(network, [(0, node) for node in (*range(1, 101), 201)], "ppr")
    assert (np.diff(scores) < 0).all() and scores[-1] == 0


def test_ppr_has_the_auc_of_the_exact_pagerank_on_the_power_grid(data):
    split = links.split(links.read_network(data / "networks" / "Power.mat"))
    # Solving the linear system gives 0.633. With 0 for every distant pair it would be 0.767.
    auc = links.baselines(split, "ppr", exact=False).metrics["ppr"].roc_auc
    assert auc == pytest.approx(0.633, abs=0.003)
