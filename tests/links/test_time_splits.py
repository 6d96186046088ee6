import datetime
import hashlib

import numpy as np
import pytest
from event_cases import arcs_of, existing, random_events, rows_of, streams
from graphgauge import InputError, links
from hypothesis import given
from hypothesis import strategies as st
from link_cases import ARRAYS, KINDS, PARTS, listed, ring
from scipy.stats import chisquare

FOR_EVENTS = ("uniform", "historical", "inductive")


def sizes(split):
    return [len(getattr(split, part)) for part in PARTS]


def at(times):
    return links.Events(ring(len(times)), times)


@given(
    st.lists(st.integers(0, 40), min_size=3, max_size=101),
    st.sampled_from([0.1, 0.15, 0.2, 0.3]),
    st.sampled_from([0.0, 0.05, 0.1, 0.15, 0.4]),
    st.sampled_from([1, 0.1, 1e9]),
)
def test_shares_cut_at_numpys_quantiles(ticks, test, val, unit):
    times = np.array(ticks) * unit
    a, b = np.quantile(times, [1 - val - test, 1 - test])
    expected = [sum(times <= a), sum((a < times) & (times <= b)), sum(times > b)]
    if not expected[2] or (val and not expected[1]):
        with pytest.raises(InputError, match="gets no events"):
            links.split(at(times), test, val, negatives=None)
    else:
        assert sizes(links.split(at(times), test, val, negatives=None)) == expected


def test_counts_and_cuts_keep_equal_times_together():
    events = at([1, 2, 3, 3, 3, 4, 5, 6, 6, 7])
    assert sizes(links.split(events, 3, 2, negatives=None)) == [5, 2, 3]
    assert sizes(links.split(events, 2, 5, negatives=None)) == [5, 4, 1]
    assert sizes(links.split(events, cuts=(3, 5.5), negatives=None)) == [5, 2, 3]
    assert sizes(links.split(events, cuts=4, negatives=None)) == [6, 0, 4]


@pytest.mark.parametrize(
    "cut", ["1970-01-21", datetime.date(1970, 1, 21), np.datetime64("1970-01-21T12:00")]
)
def test_cuts_by_date(cut):
    days = np.arange(30).astype("datetime64[D]")
    for source in (at(days), links.Network(ring(30), times=days)):
        split = links.split(source, cuts=(cut, "1970-01-25"))
        assert sizes(split) == [21, 4, 5] and split.settings["cuts"] == ["1970-01-21", "1970-01-25"]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([5] * 20, {}, "all have the time 5"),
        ([1] * 5 + [2] * 15, {}, "15 of the 20 events have the time 2.*from 1 to below 2"),
        (range(20), {"test": 0.6, "val": 0.4}, "none of the 20 events for training"),
        (range(20), {"test": 1_600_000_000}, "with cuts="),
        (range(20), {"test": "2024-01-01"}, "cuts="),
        (range(20), {"cuts": 19}, "nothing for test.*from 0 to below 19"),
        (range(20), {"cuts": -1}, "nothing for training"),
        (range(20), {"cuts": (9, 5)}, "nothing for validation"),
        (range(20), {"cuts": (1, 2, 3)}, "the last time of training"),
        (range(20), {"cuts": "2024-01-01"}, "must be numbers from 0"),
        (range(20), {"cuts": 9, "test": 0.3}, "not both"),
        (np.arange(20).astype("datetime64[D]"), {"cuts": 5}, "must be dates from 1970-01-01"),
        (range(20), {"negatives": "hard"}, "uniform, historical, inductive"),
        (range(20), {"ratio": 0.5}, "whole number"),
        (range(20), {"ratio": 10**9}, "pass ratio=17"),
        (range(20), {"keep_connected": True}, "time alone"),
        (range(20), {"replace": "source"}, "keep the source"),
    ],
)
def test_impossible_requests_say_what_is_possible(times, options, message):
    with pytest.raises(InputError, match=message):
        links.split(at(np.array(times)), **options)


def test_a_network_has_no_past_to_draw_from():
    with pytest.raises(InputError, match=r"links\.Events"):
        links.split(links.Network(ring(30), times=range(30)), negatives="historical", by_time=True)
    with pytest.raises(InputError, match=r"events\.network"):
        links.folds(random_events())


def choices(split, part, strategy):
    """For each event, by brute force: its pool, and the targets that its source has not had."""
    arcs, trained = arcs_of(split), arcs_of(split, "train")
    nodes = existing(split, part)[1]
    for source, _, time in rows_of(split, part):
        closed = {b for a, b, t in arcs if (a, t) == (source, time)}
        if not split.network.bipartite:
            closed.add(source)
        had = pool = {b for a, b, _ in trained if a == source}
        if strategy == "uniform" or part == "train":
            had = pool = set()
        elif strategy == "inductive":
            had = {b for a, b, t in arcs if a == source and t < time}
            pool = had - pool
        yield source, pool - closed, nodes - had - closed


@given(streams, st.sampled_from(FOR_EVENTS), st.sampled_from([1, 2, 5, 12, 19, 40]))
def test_negatives_follow_the_rule(events, strategy, ratio):
    bare = links.split(events, 0.2, 0.2, negatives=None)
    room = min(len(a) + len(b) for part in PARTS[1:] for _, a, b in choices(bare, part, strategy))
    if room < ratio:
        with pytest.raises(InputError, match=f"pass ratio={room} "):
            links.split(events, 0.2, 0.2, negatives=strategy, ratio=ratio)
        usual = 1 if strategy == "uniform" else 20
        assert links.split(events, 0.2, 0.2, negatives=strategy).settings["ratio"] == min(
            room, usual
        )
        return
    split = links.split(events, 0.2, 0.2, negatives=strategy, ratio=ratio, train_ratio=2)
    assert links.audit(split).ok
    for part, each in zip(PARTS, (2, ratio, ratio)):
        drawn = getattr(split, f"{part}_neg")
        assert drawn.shape == (len(getattr(split, part)), each, 2)
        for row, (source, pool, fresh) in zip(drawn, choices(split, part, strategy)):
            targets = set(row[:, 1].tolist())
            assert (row[:, 0] == source).all() and len(targets) == each and targets <= pool | fresh
            wanted = min(len(pool), each // 2 if strategy == "historical" else each)
            assert len(targets & pool) == max(wanted, each - len(fresh))


@pytest.mark.parametrize("ratio", [2, 8, 36, 60])
def test_targets_are_equally_likely_within_each_kind(ratio):
    """Node 0 had the targets 1 to 40 and not 41 to 80. The ratios reach each way of drawing."""
    pairs = [(0, n) for n in range(1, 41)] + [(n, 81) for n in range(41, 81)] + [(0, 81)] * 3000
    events = links.Events(pairs, range(len(pairs)))
    split = links.split(events, cuts=79, negatives="historical", ratio=ratio)
    counts = np.bincount(split.test_neg[..., 1].ravel())
    assert len(counts) == 81 and counts[0] == 0 and counts[1:41].sum() == counts[41:].sum()
    assert chisquare(counts[1:]).pvalue > 0.001


def given_to_training(split):
    ids = split.network.ids_of
    return ids(split.train).tolist(), split.train_times.tolist(), ids(split.train_neg).tolist()


def two_futures(kind, seed):
    """Lists of named pairs that agree up to the time 39, and not in their later nodes."""
    past = random_events(kind, 150, 60, 40, seed)
    for future in (random_events(kind, 60, 60, 20, seed + 1), random_events(kind, 90, 99, 20)):
        pairs = np.concatenate([future.pairs, past.pairs]).astype(str)
        yield pairs, np.concatenate([future.times + 40, past.times])


@given(st.sampled_from(KINDS), st.sampled_from(FOR_EVENTS), st.integers(0, 999))
def test_nothing_given_to_training_depends_on_a_later_event(kind, strategy, seed):
    options = {"directed": kind == "directed", "bipartite": kind == "bipartite"}
    first, second = (
        links.split(
            links.Events(pairs, times, **options),
            cuts=(39, 49),
            negatives=strategy,
            seed=seed,
            train_ratio=3,
        )
        for pairs, times in two_futures(kind, seed)
    )
    assert given_to_training(first) == given_to_training(second) and first.train_neg.size


@given(
    st.sampled_from(KINDS),
    st.sampled_from(["uniform", "degree", "corrupt", "hard"]),
    st.integers(0, 999),
)
def test_nor_on_a_later_edge_and_negatives_use_existing_nodes(kind, strategy, seed):
    options = {"directed": kind == "directed", "bipartite": kind == "bipartite"}
    networks = [links.Network(p, times=t, **options) for p, t in two_futures(kind, seed)]
    splits = [links.split(n, cuts=(39, 49), negatives=strategy, seed=seed) for n in networks]
    assert given_to_training(splits[0]) == given_to_training(splits[1])
    for network, split in zip(networks, splits):
        assert links.audit(split).ok
        for part in PARTS:
            negatives, (sources, targets) = getattr(split, f"{part}_neg"), existing(split, part)
            assert negatives.size and all(
                a in sources and b in targets for a, b in listed(negatives)
            )
            assert not (split.pruned if part == "train" else network).has_edges(negatives).any()
            times = network.times[network.positions(getattr(split, part))]
            assert np.array_equal(getattr(split, f"{part}_times"), times)


def test_features_follow_their_nodes_past_those_that_do_not_exist():
    """The even nodes lie on a ring, and two have like features if they are 20 apart."""
    network = links.Network(2 * np.array(ring(40, (1, 2))), 80, times=range(80))
    features = np.eye(20)[np.arange(80) % 20]
    options = {"negatives": "hard", "heuristic": [], "features": features, "ratio": 2}
    split = links.split(network, 2, 0, by_time=True, **options)
    assert (split.test_neg % 2 == 0).all() and (np.diff(split.test_neg) % 20 == 0).all()


@pytest.mark.parametrize(
    ("strategy", "golden"),
    [("uniform", "8186f871aa7e"), ("historical", "ac93ce8d06ff"), ("inductive", "4083fdf8ea98")],
)
def test_a_seed_gives_the_same_bytes_at_any_thread_count(at_each_thread_count, strategy, golden):
    events = random_events("undirected", 100_000, 2000, 5000)

    def digest():
        split = links.split(events, negatives=strategy, seed=7)
        arrays = (getattr(split, name).astype("<i8").tobytes() for name in ARRAYS)
        return hashlib.sha256(b"".join(arrays)).hexdigest()[:12]

    assert at_each_thread_count(digest) == [golden] * 3


def test_bitcoin_negatives_use_existing_nodes_and_recency_is_a_baseline(data):
    network = links.read_network(data / "networks" / "soc-sign-bitcoinotc.csv", time=True)
    split = links.split(network, by_time=True)
    for part in PARTS:
        assert set(getattr(split, f"{part}_neg").ravel().tolist()) <= existing(split, part)[0]
    # The rule that used to beat every baseline: when each end was last active, if ever.
    last = np.full(network.num_nodes, -np.inf)
    np.maximum.at(last, split.train.ravel(), np.repeat(split.train_times, 2))
    last[np.isinf(last)] = last.max()
    rule = links.evaluate(last[split.test].min(axis=1), last[split.test_neg].min(axis=1))
    found = links.baselines(split, ["recent_popularity"]).metrics["recent_popularity"]
    assert found.roc_auc > rule.roc_auc > 0.9


TRAIN = {"train": [("a", "b"), ("b", "c"), ("a", "b")], "train_times": [1, 2, 3]}


def test_a_repeated_event_is_no_leak():
    report = links.audit(**TRAIN, test=[("a", "b")], test_times=[4], test_neg=[[("b", "c")]])
    assert report.ok and report.late_events == report.leaked_edges == 0
    assert not links.audit(**TRAIN, test=[("a", "b")], test_times=[4], by_node=True).ok
    assert not links.audit(train=TRAIN["train"], test=[("a", "b")]).ok


def test_audit_finds_late_training_events_shared_events_and_false_negatives():
    late = links.audit(**TRAIN, test=[("c", "a"), ("c", "a")], test_times=[9, 1.5])
    assert not late.ok and (late.late_events, late.leaked_edges) == (2, 0)
    assert "b, c at 2" in late.render()
    shared = links.audit(**TRAIN, test=[("b", "a")], test_times=[3])
    assert not shared.ok and (shared.late_events, shared.leaked_edges) == (0, 1)
    test = {"test": [("a", "b"), ("a", "c")], "test_neg": [[("a", "c")], [("a", "b")]]}
    assert links.audit(**TRAIN, **test, test_times=[4, 4]).false_negatives == 2
    assert links.audit(**TRAIN, **test, test_times=[4, 5]).ok


def test_audit_reads_the_times_of_other_tools_files(tmp_path):
    (tmp_path / "train.csv").write_text("src,dst,ts\n1,2,2024-01-01\n2,3,2024-03-01\n")
    (tmp_path / "test.csv").write_text("src,dst,ts\n1,2,2024-02-01\n")
    (tmp_path / "test_neg.csv").write_text("src,dst\n1,3\n")
    report = links.audit(tmp_path, read_options={"time": "ts"})
    assert (report.late_events, report.leaked_edges, report.false_negatives) == (1, 0, 0)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({}, "test_times"),
        ({"test_times": [4, 5]}, "each of the 1 rows"),
        ({"test_times": ["2024-01-01"]}, "all numbers or all dates"),
        ({"test_times": [4], "test_neg": [("a", "c"), ("c", "a"), ("b", "a")]}, None),
    ],
)
def test_own_parts_need_a_time_for_each_row(parts, message):
    given = {**TRAIN, "test": [("a", "b"), ("c", "b")][: 1 if message else 2], **parts}
    if message is None:
        given["test_times"], message = [4, 5], "as many negatives"
    with pytest.raises(InputError, match=message):
        links.Split.from_parts(**given)
