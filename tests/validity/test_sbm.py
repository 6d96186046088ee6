import math
import pickle
from collections import Counter

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.compat import spectre
from graphgauge.validity import SBM
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2


def planted(sizes, seed, inside=0.3, between=0.005):
    blocks = np.repeat(np.arange(len(sizes)), sizes)
    draws = np.random.RandomState(seed).random_sample((len(blocks), len(blocks)))
    upper = np.triu(draws < np.where(blocks[:, None] == blocks, inside, between), 1)
    return upper | upper.T, blocks


def partitions(total, most_parts):
    """As graph-tool 2.43 to 2.68 count them. The exact count would start at `part`."""
    ways = [1] * (total + 1)
    for part in range(2, most_parts + 1):
        for amount in range(2 * part, total + 1):
            ways[amount] += ways[amount - part]
    return ways[total]


def description_length(matrix, blocks):
    """The directed degree-corrected model, in whole numbers."""
    f = math.factorial
    members = np.eye(blocks.max() + 1, dtype=int)[blocks]
    arcs, degrees = (members.T @ matrix @ members).tolist(), matrix.sum(0).tolist()
    nodes, count, total = len(matrix), len(arcs), sum(degrees)
    above = nodes * f(nodes) * math.comb(nodes - 1, count - 1)
    above *= math.comb(count**2 + total - 1, total)
    below = math.prod(f(degree) for degree in degrees) ** 2
    for row, size in zip(arcs, members.sum(0).tolist()):
        above *= (f(sum(row)) * partitions(sum(row), size) * f(size)) ** 2
        below *= f(size) * math.prod(map(f, row))
    below *= math.prod(map(f, Counter(zip(blocks, degrees)).values())) ** 2
    return math.log(above) - math.log(below)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), st.floats(0, 1), st.integers(0, 999))
def test_the_length_is_that_of_the_blocks_and_no_single_move_shortens_it(sizes, inside, seed):
    matrix, _ = planted(sizes, seed, inside, 0.05)
    fits = SBM().fit([matrix], seed=seed)
    blocks, length = fits.blocks[0], fits.description_length[0]
    assert length == pytest.approx(description_length(matrix, blocks), abs=1e-8)
    for node in range(0, len(blocks), 3):
        for block in range(fits.num_blocks[0]):
            moved = np.where(np.arange(len(blocks)) == node, block, blocks)
            moved = np.unique(moved, return_inverse=True)[1]
            assert description_length(matrix, moved) > length - 1e-6


def test_the_fit_is_at_least_as_short_as_the_truth():
    graphs = [planted([20 + seed, 30, 25, 40, 22][: 2 + seed % 4], seed) for seed in range(20)]
    fits = SBM().fit([matrix for matrix, _ in graphs])
    assert np.all(fits.description_length < [description_length(*g) + 1e-6 for g in graphs])
    assert sum(np.array_equal(found, g[1]) for found, g in zip(fits.blocks, graphs)) >= 15


@pytest.mark.parametrize(
    ("seed", "length", "smallest"),
    [
        (25, 1547.9210, 10),
        (125, 1466.3926, 11),
        (175, 1594.1011, 17),
        (225, 1537.2811, 11),
        (239, 1513.7028, 13),
        (272, 1501.7031, 10),
        (363, 1608.1292, 10),
        (370, 1622.9640, 10),
    ],
)
def test_the_small_blocks_that_graph_tool_finds_are_found(seed, length, smallest):
    """The values are the best fits of graph-tool 2.53, run by DiGress's `is_sbm_graph`."""
    matrix, _ = planted([28, 36], seed)
    for search_seed in range(3):
        fits = SBM().fit([matrix], seed=search_seed)
        assert fits.description_length[0] == pytest.approx(length, abs=1e-4)
        assert np.bincount(fits.blocks[0]).min() == smallest
        assert not fits.valid[0]


@pytest.mark.parametrize(
    ("sizes", "seed", "inside", "between", "published"),
    [
        ([25, 30], 0, 0.3, 0.005, 0.9576331946333614),
        ([25, 30, 35], 1, 0.3, 0.005, 0.954439241719603),
        ([25, 30, 35], 1, 0.4, 0.02, 0.8240288249411207),
        ([20, 40, 25, 30, 35], 2, 0.3, 0.005, 0.9738998507240688),
        ([20, 40, 25, 30, 35], 2, 0.3, 0, 0.9587605864682988),
    ],
)
def test_the_tail_probability_is_the_published_one(sizes, seed, inside, between, published):
    """The values are those of DiGress's `is_sbm_graph` with `strict=False`."""
    matrix, blocks = planted(sizes, seed)
    fits = SBM(p_inside=inside, p_between=between).fit([matrix])
    assert np.array_equal(fits.blocks[0], blocks)
    assert fits.tail_probability[0] == pytest.approx(published, abs=1e-12)
    drop_in = spectre.is_sbm_graph(nx.from_numpy_array(matrix), inside, between, strict=False)
    assert drop_in == fits.tail_probability[0]


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5), st.floats(0, 1), st.integers(0, 999))
def test_the_tail_probability_follows_its_definition(sizes, wanted, seed):
    matrix, _ = planted(sizes, seed, 0.8, 0.05)
    fits = SBM(p_inside=0.7, p_between=wanted).fit([matrix])
    members = np.eye(fits.num_blocks[0])[fits.blocks[0]]
    sizes = members.sum(0)
    found = members.T @ matrix @ members / (np.outer(sizes, sizes) - np.diag(sizes) + 1e-6)
    inside = found.diagonal()
    between = found - np.diag(inside)
    wald = (between - wanted) @ (between - wanted) / (between @ (1 - between) + 1e-6)
    np.fill_diagonal(wald, (inside - 0.7) ** 2 / (inside * (1 - inside) + 1e-6))
    assert fits.tail_probability[0] == pytest.approx(chi2.sf(abs(wald), 1).mean(), abs=1e-7)


def test_blocks_with_few_edges_between_them_are_judged_as_published():
    sizes = [np.random.RandomState(seed).randint(20, 41, 2 + seed % 4) for seed in range(200)]
    graphs = [planted(each, seed, between=0.002)[0] for seed, each in enumerate(sizes)]
    valid = gg.is_valid(graphs, "sbm")
    assert valid.mean() == pytest.approx(0.8, abs=0.05)
    # Those of the first 50 that DiGress's `is_sbm_graph` rejects.
    assert np.flatnonzero(~valid[:50]).tolist() == [10, 15, 22, 24, 29, 32, 33, 40]


@pytest.mark.parametrize(
    ("graph", "settings"),
    [
        (planted([30] * 3, 0, inside=0.7), {"p_inside": 0.7}),
        (planted([30] * 3, 0, inside=0.7), {"threshold": 0.5}),
        (planted([35] * 3, 0, between=0.08), {"p_between": 0.08}),
        (planted([30] * 6, 1), {"num_blocks": (6, 6)}),
        (planted([30, 30, 41], 0), {"block_size": (30, 41)}),
        (planted([19, 35, 35], 0), {"block_size": (19, 35)}),
    ],
)
def test_each_setting_decides_a_verdict(graph, settings):
    test = pickle.loads(pickle.dumps(SBM(**settings)))
    assert not gg.is_valid([graph[0]], "sbm")[0]
    assert gg.is_valid([graph[0]], test)[0]


def test_only_the_seed_and_the_isomorphism_class_matter(at_each_thread_count):
    graphs = [planted([25, 25, 25], seed, 0.2, 0.03)[0] for seed in range(10)]
    first, *others = at_each_thread_count(lambda: SBM().fit(graphs, seed=3).to_dict())
    assert others == [first, first]
    lengths = first["description_length"]
    mirrored = SBM().fit([matrix[::-1, ::-1] for matrix in graphs[:2:-1]], seed=3)
    assert mirrored.description_length.tolist() == lengths[:2:-1]
    assert SBM().fit(graphs, seed=4).description_length.tolist() != lengths


def test_seeded_fits_are_pinned():
    fits = SBM().fit([planted([25, 25, 25], seed, 0.2, 0.03)[0] for seed in range(4)], seed=3)
    assert fits.description_length.round(4).tolist() == [1635.0949, 1683.7362, 1586.1663, 1546.4814]


def test_graphs_without_structure():
    fits = SBM().fit([nx.empty_graph(n) for n in (0, 1, 60)] + [nx.complete_graph(200)])
    assert fits.num_blocks.tolist() == [0, 1, 1, 1]
    assert [len(blocks) for blocks in fits.blocks] == [0, 1, 60, 200]
    assert np.isfinite([fits.description_length, fits.tail_probability]).all()
    assert not fits.valid.any()
    assert SBM().fit([]).blocks == ()


def test_the_drop_in_gives_the_originals_values_on_degenerate_graphs():
    graphs = [nx.empty_graph(60), nx.path_graph(2), nx.complete_graph(50), nx.barbell_graph(25, 0)]
    tails = [spectre.is_sbm_graph(graph, strict=False) for graph in graphs]
    assert tails == pytest.approx([0, 0, 0, 0.4420679538269051], abs=1e-12)
    assert spectre.eval_acc_sbm_graph(graphs) == 0


def test_an_isolated_node_counts_wherever_it_stands():
    matrix, _ = planted([19, 30], 3)
    graphs = [matrix, np.pad(matrix, (1, 0)), np.pad(matrix, (0, 1))]
    assert gg.is_valid(graphs, "sbm").tolist() == [False, True, True]


def test_a_huge_graph_is_invalid_and_its_fit_is_refused():
    graphs = [nx.path_graph(3), nx.path_graph(1001)]
    assert not gg.is_valid(graphs, "sbm").any()
    with pytest.raises(gg.InputError, match="graph 1 has 1001 nodes"):
        SBM().fit(graphs)


@pytest.mark.parametrize(
    "settings", [{"p_inside": 2}, {"num_blocks": 3}, {"block_size": (9, 8)}, {"threshold": None}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(gg.InputError, match=next(iter(settings))):
        SBM(**settings)


def test_verdicts_on_the_public_sets_agree_with_graph_tool(data, expected):
    for entry in expected["sbm_votes"]["sets"]:
        graphs = gg.read_graphs(
            data / "graph-sets" / entry["graphs"]["file"], split=entry["graphs"].get("split")
        )
        published = np.array(entry["votes"]) >= 2
        assert np.sum(gg.is_valid(graphs, "sbm") != published) <= 1


def test_the_share_of_valid_training_graphs_is_the_published_one(data):
    graphs = gg.read_graphs(data / "graph-sets" / "sbm.pkl", split="train")
    assert gg.is_valid(graphs, "sbm").mean() == pytest.approx(0.92, abs=0.005)
