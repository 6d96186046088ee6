from collections import Counter

import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import assume, given
from hypothesis import strategies as st
from link_cases import PARTS, large_network, listed, networks, random_network, ring
from scipy.stats import chisquare

sided = networks(("directed", "bipartite"))
sizes = st.sampled_from([0, 1, 2, 10**15, 0.1, 0.25, 0.5])


@given(sided, sizes, sizes, st.booleans(), st.integers(0, 99))
def test_each_user_gives_its_share_or_count(network, test, val, by_time, seed):
    times = np.random.default_rng(seed).integers(6, size=network.num_edges)
    network = links.Network(network.edges, network.num_nodes, network.directed, times=times)
    expected = {}
    for user, degree in Counter(network.edges[:, 0].tolist()).items():
        tests, vals = (n if isinstance(n, int) else round(n * degree) for n in (test, val))
        tests = min(tests, degree - 1)
        vals = min(vals, degree - 1 - tests)
        expected[user] = [degree - vals - tests, vals, tests]
    totals = np.sum(list(expected.values()), axis=0)
    assume((totals[1] or not val) and (totals[2] or not test))
    split = links.split(network, test, val, False, None, seed, per_user=True, by_time=by_time)
    parts = [getattr(split, part) for part in PARTS]
    assert sorted(listed(np.concatenate(parts))) == listed(network.edges)
    for user, counts in expected.items():
        own = [sorted(network.times[network.positions(p[p[:, 0] == user])]) for p in parts]
        assert list(map(len, own)) == counts
        assert not by_time or (np.diff(np.concatenate(own)) >= 0).all()


@pytest.mark.parametrize("by_time", [False, True])
def test_a_users_edges_are_held_out_equally_often(by_time):
    network = links.Network(list(np.ndindex(300, 6)), (300, 6), times=np.zeros(1800))
    split = links.split(network, 1, 1, negatives=None, per_user=True, by_time=by_time)
    for part in (split.val, split.test):
        assert chisquare(np.bincount(part[:, 1], minlength=6)).pvalue > 0.001


@pytest.mark.parametrize("strategy", ["uniform", "degree", "corrupt", "hard"])
def test_negatives_of_the_latest_use_only_items_that_exist(strategy):
    # Each user's last two items are from later ranges, and the last ten items are unused.
    items = np.random.default_rng(0).integers(0, 8, (60, 7)) + 8 * np.arange(7)
    edges = np.stack([np.repeat(np.arange(60), 7), items.ravel()], axis=1)
    network = links.Network(edges, (60, 66), times=edges[:, 1])
    split = links.split(network, 1, 1, negatives=strategy, ratio=2, per_user=True, by_time=True)
    for part, known in zip(PARTS, (40, 48, 56)):
        assert getattr(split, f"{part}_neg")[..., 1].max() < known
    assert links.audit(split).ok
    seen = network.with_edges(np.concatenate([split.train, split.val]))
    scores = (links.score(seen, rows, "l3") for rows in (split.test, split.test_neg))
    assert links.baselines(split, "l3").metrics["l3"].roc_auc == links.evaluate(*scores).roc_auc


def test_threads_change_nothing(at_each_thread_count):
    network = large_network(directed=True)
    first, *others = at_each_thread_count(lambda: links.split(network, per_user=True).test)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("options", "split_options", "message"),
    [
        ({}, {}, "bipartite=True"),
        ({"directed": True}, {}, "the most that one has is 2"),
        ({"directed": True}, {"test": 1, "val": 0, "by_time": True}, "needs times"),
        ({"directed": True}, {"keep_connected": True}, "keep_connected"),
    ],
)
def test_impossible_requests_say_what_is_possible(options, split_options, message):
    with pytest.raises(InputError, match=message):
        links.split(links.Network(ring(9, (1, 2)), **options), per_user=True, **split_options)


def test_the_command_holds_out_each_users_latest(cli, tmp_path):
    edges = random_network("bipartite", 30, 0.3).edges
    table = np.column_stack([edges, edges[:, 1]])
    np.savetxt(tmp_path / "in.csv", table, "%d", ",", header="user,item,time", comments="")
    sizes = "--test", 1, "--val", 0, "--per-user", "--by-time", "--negatives", "none"
    assert cli("links", "split", tmp_path / "in.csv", "-o", tmp_path / "out", *sizes).exit_code == 0
    split = links.load_split(tmp_path / "out")
    counts = Counter(edges[:, 0].tolist())
    latest = {user: item for user, item in edges.tolist() if counts[user] > 1}
    assert sorted(listed(split.network.ids_of(split.test))) == list(latest.items())
    assert split.settings["per_user"]


@pytest.mark.parametrize(
    "times",
    [
        np.array([2**63, 0, 2**63 - 1], np.uint64),
        np.array([2**53 + 1, -5, 2**53]),
        np.array([0.5, -np.inf, 0.25], np.float32),
        np.array(["2024", "1900", "1999"], "datetime64[s]"),
    ],
)
def test_times_of_any_type_give_the_order(times):
    network = links.Network([(0, 0), (0, 1), (0, 2)], (1, 3), times=times)
    split = links.split(network, 1, 1, negatives=None, per_user=True, by_time=True)
    assert [listed(getattr(split, part)) for part in PARTS] == [[(0, 1)], [(0, 2)], [(0, 0)]]


def test_many_users_each_give_their_latest():
    edges = large_network(directed=True).edges
    network = links.Network(edges, 30_000, True, times=edges[:, 1])
    split = links.split(network, 1, 0, negatives=None, per_user=True, by_time=True)
    latest, degrees = dict(edges.tolist()), np.bincount(edges[:, 0])
    assert sorted(listed(split.test)) == [pair for pair in latest.items() if degrees[pair[0]] > 1]
