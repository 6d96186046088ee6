import hashlib
import multiprocessing
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import (
    ARRAYS,
    PARTS,
    large_network,
    listed,
    networks,
    non_edges,
    random_network,
    ring,
)
from scipy.stats import chisquare


def digest(**options):
    network = large_network()
    if options.get("by_time"):
        network = links.Network(network.edges, times=network.edges.sum(axis=1) % 97)
    split = links.split(network, seed=7, **options)
    arrays = (getattr(split, name).astype("<i8").tobytes() for name in ARRAYS)
    return hashlib.sha256(b"".join(arrays)).hexdigest()[:12]


def components(network):
    offset = network.num_nodes[0] if network.bipartite else 0
    graph = nx.empty_graph(sum(network.num_nodes) if network.bipartite else network.num_nodes)
    graph.add_edges_from(listed(network.edges + np.array([0, offset])))
    return nx.number_connected_components(graph), len(graph)


@given(networks(densities=(0.05, 0.15)), st.floats(0, 0.5), st.floats(0, 0.3), st.integers(0, 99))
def test_parts_divide_the_edges_and_negatives_never_repeat(network, test, val, seed):
    if network.num_edges > network.num_non_edges:
        with pytest.raises(InputError, match=f"only {network.num_non_edges} exist"):
            links.split(network, test, val)
        return
    split = links.split(network, test, val, seed=seed)
    assert (len(split.test), len(split.val)) == tuple(
        round(f * network.num_edges) for f in (test, val)
    )
    assert sorted(p for part in PARTS for p in listed(getattr(split, part))) == listed(
        network.edges
    )
    negatives = {pair for part in PARTS for pair in listed(getattr(split, f"{part}_neg"))}
    assert len(negatives & non_edges(network)) == network.num_edges
    assert all(getattr(split, part).shape == getattr(split, f"{part}_neg").shape for part in PARTS)
    assert listed(split.pruned.edges) == sorted(listed(split.train))
    assert split.pruned.num_nodes == network.num_nodes


@pytest.mark.parametrize("again", [lambda a, b: (b, a), lambda a, b: (a, b)])
def test_rows_listed_twice_do_not_leak(again):
    split = links.split(links.Network(ring(40) + [again(*edge) for edge in ring(40)]), 0.3, 0.2)
    held_out = set(listed(split.test, "undirected") + listed(split.val, "undirected"))
    assert len(held_out) == 20 and not held_out & set(listed(split.train, "undirected"))


def test_a_path_gives_different_negatives():
    for seed in range(30):
        split = links.split([(0, 1), (1, 2), (2, 3)], 1, 1, seed=seed)
        assert (
            len({*listed(split.val_neg), *listed(split.test_neg)} & {(0, 2), (0, 3), (1, 3)}) == 2
        )


def test_each_edge_is_held_out_equally_often():
    network = links.Network(ring(12))
    counts = Counter(listed([links.split(network, 1, 1, seed=seed).test for seed in range(1500)]))
    assert len(counts) == 12 and chisquare(list(counts.values())).pvalue > 1e-4
    large = large_network()
    places = large.positions(links.split(large, negatives=None).test)
    assert chisquare(np.bincount(places * 50 // large.num_edges)).pvalue > 1e-4


def test_keep_connected_spares_bridges():
    network = links.Network([(0, 1), (1, 2), (0, 2), (2, 3), (4, 5)])
    held = {listed(links.split(network, 1, 0, True, seed=seed).test)[0] for seed in range(40)}
    assert held == {(0, 1), (1, 2), (0, 2)}
    with pytest.raises(InputError, match="at most 1 "):
        links.split(network, 2, 0, keep_connected=True)


@given(networks(), st.floats(0, 1))
def test_keep_connected_keeps_every_component(network, share):
    count, nodes = components(network)
    spare = network.num_edges - (nodes - count)
    held = round(share * spare)
    split = links.split(network, held - held // 3, held // 3, True, None)
    assert components(split.pruned)[0] == count
    assert sorted(p for part in PARTS for p in listed(getattr(split, part))) == listed(
        network.edges
    )
    with pytest.raises(InputError, match=f"at most {spare} "):
        links.split(network, spare + 1, 0, True, None)


@given(
    st.lists(st.integers(0, 6), min_size=30, max_size=30), st.integers(0, 12), st.integers(0, 12)
)
def test_by_time_holds_out_the_latest(times, test, val):
    network = links.Network(ring(30), times=np.array(times, "datetime64[D]"))
    split = links.split(network, test, val, by_time=True)
    assert (len(split.test), len(split.val)) == (test, val)
    in_order = [sorted(network.times[network.positions(getattr(split, part))]) for part in PARTS]
    assert [time for part in in_order for time in part] == sorted(network.times)


def test_folds_test_each_edge_once():
    network = random_network("directed", 30, 0.1)
    folds = links.folds(network, 4, val=3)
    assert sorted(pair for fold in folds for pair in listed(fold.test)) == listed(network.edges)
    assert all(links.audit(fold).ok and len(fold.val) == 3 for fold in folds)
    assert all(len(fold.train) + 3 + len(fold.test) == network.num_edges for fold in folds)


@pytest.mark.parametrize("strategy", ["uniform", "degree", "corrupt", "hard"])
@pytest.mark.parametrize("kind", ["undirected", "directed"])
def test_every_strategy_passes_the_audit(strategy, kind):
    split = links.split(random_network(kind, 90, 0.06), negatives=strategy, ratio=4)
    report = links.audit(split)
    assert report.ok and (strategy == "degree" or report.repeated_pairs == 0)
    assert split.test_neg.size == 4 * split.test.size


def test_blind_training_negatives_ignore_held_out_edges():
    network = random_network("undirected", 40, 0.3)
    split = links.split(network, 0.4, 0.1, blind_train=True)
    assert network.has_edges(split.train_neg).any()
    assert not split.pruned.has_edges(split.train_neg).any()
    assert not network.has_edges(split.test_neg).any() and links.audit(split).ok


@pytest.mark.parametrize("strategy", ["uniform", "degree", "corrupt"])
def test_blind_training_negatives_meet_both_held_out_classes_alike(strategy):
    network = random_network("undirected", 120, 0.3)
    split = links.split(network, 0.3, 0.1, negatives=strategy, blind_train=True)
    drawn = network.with_edges(split.train_neg)
    edges, negatives = (drawn.has_edges(pairs).mean() for pairs in (split.test, split.test_neg))
    assert edges > 0.1 and negatives == pytest.approx(edges, abs=0.07)
    assert links.audit(split).ok


@pytest.mark.parametrize(
    ("options", "golden"),
    [
        ({}, "9bfdede4431f"),
        ({"keep_connected": True}, "adf76d18158a"),
        ({"by_time": True}, "3667ff9b1b6d"),
        ({"blind_train": True, "ratio": 2}, "12add226eb9d"),
        ({"keep_connected": True, "negatives": "degree"}, "a9d9c335bf50"),
        ({"by_time": True, "negatives": "corrupt", "ratio": 3}, "db5bf433dcba"),
        ({"test": 600, "val": 0, "negatives": "hard", "ratio": 4}, "a2850c9a220d"),
    ],
)
def test_a_seed_gives_the_same_bytes_at_any_thread_count(at_each_thread_count, options, golden):
    assert at_each_thread_count(lambda: digest(**options)) == [golden] * 3


def test_a_seed_gives_the_same_small_split():
    split = links.split(ring(10), 2, 1, seed=3)
    assert (split.test.tolist(), split.test_neg.tolist()) == ([[7, 8], [0, 9]], [[0, 5], [1, 4]])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_and_python_threads_agree():
    expected = digest()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(digest).get(60) == expected
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(lambda _: digest(), range(3))) == {expected}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": 0.7, "val": 0.7}, "only 20"),
        ({"test": 1.5}, "test.*from 0 to 1"),
        ({"val": -1}, "val must be"),
        ({"negatives": "easy"}, "uniform, degree, corrupt, hard"),
        ({"ratio": 50}, "only 170 exist"),
        ({"ratio": float("nan")}, "ratio must be"),
        ({"negatives": "corrupt", "ratio": 0.5}, "whole number"),
        ({"negatives": "corrupt", "ratio": 35}, "only 34 exist for it"),
        ({"negatives": "corrupt", "ratio": 34, "test": 15}, "or use blind_train"),
        ({"replace": "target"}, "goes with corrupt or hard"),
        ({"by_time": True}, "needs times"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_impossible_requests_say_what_is_possible(options, message):
    with pytest.raises(InputError, match=message):
        links.split(ring(20), **options)
