import datetime
import json

import numpy as np
import pandas as pd
import pytest
from event_cases import arcs_of, existing, random_events, rows_of, streams
from graphgauge import InputError, links
from graphgauge.links.baseline.time_baselines import TIME_BASELINES, History
from hypothesis import given
from hypothesis import strategies as st
from link_cases import KINDS, PARTS, ring


def popularity(split, rows, node, side, now, window):
    sides = [side] if split.network.bipartite else [0, 1]
    ages = [now - row[2] for row in rows for end in sides if row[end] == node]
    return sum(2 ** (-age / (window / 3)) for age in ages) if ages else 1


def brute_force(split, name, pair, now, window):
    if name == "recent_popularity":
        earlier = [row for row in rows_of(split) if row[2] < now]
        return popularity(split, earlier, pair[1], 1, now, window)
    since = now - window if name == "edgebank_window" else -np.inf
    return any([a, b] == pair and since <= time < now for a, b, time in arcs_of(split))


@given(streams, st.sampled_from(TIME_BASELINES), st.sampled_from(PARTS[1:]), st.integers(1, 30))
def test_each_event_is_scored_from_the_strictly_earlier_ones(events, name, part, window):
    split = links.split(events, 0.15, 0.15, negatives="historical", ratio=2)
    asked = np.concatenate([getattr(split, part)[:, None], getattr(split, f"{part}_neg")], axis=1)
    expected = [
        [brute_force(split, name, pair, now, window) for pair in row]
        for row, now in zip(asked.tolist(), getattr(split, f"{part}_times").tolist())
    ]
    found = np.column_stack(History(split, part, window).scores(name))
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-9, atol=1e-300)


def test_edgebank_on_a_long_stream(at_each_thread_count):
    events = random_events("directed", 150_000, 500, 40_000)
    split = links.split(events, ratio=3)
    first = np.full((500, 500), np.inf)
    np.minimum.at(first, tuple(events.pairs.T), events.times)
    expected = first[split.test_neg[..., 0], split.test_neg[..., 1]] < split.test_times[:, None]
    for found in at_each_thread_count(lambda: History(split, "test", None).scores("edgebank")):
        assert np.array_equal(found[1], expected)


def test_neither_the_order_of_rows_nor_the_unit_of_time_changes_a_figure():
    events = random_events()
    split = links.split(events, 0.2, 0.2, negatives="historical", ratio=6)
    expected = links.baselines(split, TIME_BASELINES, window=7).to_flat_dict()
    parts = {}
    for part in PARTS:
        order = np.random.default_rng(0).permutation(len(getattr(split, part)))
        for name in (part, f"{part}_neg", f"{part}_times"):
            parts[name] = getattr(split, name)[order]
        parts[f"{part}_times"] = parts[f"{part}_times"].astype("datetime64[D]")
    shuffled = links.Split.from_parts(**parts, directed=True, negatives="historical")
    for week in ("1w", "168 h", datetime.timedelta(7), np.timedelta64(7, "D")):
        found = links.baselines(shuffled, TIME_BASELINES, window=week).to_flat_dict()
        assert found == pytest.approx(expected)


def timed_network(kind):
    events = random_events(kind, 500, 60, 1000)
    options = {"directed": kind == "directed", "bipartite": kind == "bipartite"}
    return links.Network(events.pairs, times=events.times, **options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("part", PARTS[1:])
def test_baselines_of_a_network_see_all_earlier_parts_and_no_later_node(kind, part):
    network = timed_network(kind)
    split = links.split(network, 0.2, 0.2, by_time=True)
    rows = rows_of(split, *PARTS[: PARTS.index(part)])
    known, now = network.with_edges([row[:2] for row in rows]), max(row[2] for row in rows)
    sides = getattr(split, part), getattr(split, f"{part}_neg")
    report = links.baselines(split, part=part, window=90)

    name = "preferential_attachment"
    static = links.evaluate(*(links.score(known, pairs, name) for pairs in sides))
    assert report.metrics[name].roc_auc == static.roc_auc
    recent = [
        [np.prod([popularity(split, rows, p[e], e, now, 90) for e in (0, 1)]) for p in pairs]
        for pairs in sides
    ]
    assert report.metrics["recent_popularity"].roc_auc == pytest.approx(
        links.evaluate(*recent).roc_auc, abs=1e-3
    )
    assert "edgebank" not in report.metrics

    sources, targets = existing(split, part)
    pairs = [(a, b) for a in sources for b in targets if kind == "bipartite" or a != b]
    absent = network.with_edges(np.array(pairs)[~network.has_edges(pairs)]).edges
    every = links.evaluate(links.score(known, sides[0], name), links.score(known, absent, name))
    assert report.non_edges == report.exact[name].num_negatives == len(absent)
    assert report.exact[name].roc_auc == pytest.approx(every.roc_auc)


def test_repeated_events_all_count_and_stand_for_no_set_of_non_edges():
    split = links.split(random_events(nodes=12), 0.3, 0.1, ratio=3)
    report = links.baselines(split)
    assert split.network.with_edges(split.test).num_edges < len(split.test)
    assert report.metrics["edgebank"].num_positives == len(split.test)
    assert report.non_edges is None and not report.exact


@pytest.mark.parametrize(
    ("split", "options", "message"),
    [
        (lambda: links.split(ring(40)), {"heuristics": "edgebank"}, "need a split with times"),
        (lambda: links.split(ring(40)), {"window": 3}, "need a split with times"),
        (
            lambda: links.split(timed_network("directed"), by_time=True),
            {"heuristics": "edgebank"},
            "needs repeats",
        ),
        (lambda: links.split(random_events()), {"window": "7d"}, "a number above 0"),
        (lambda: links.split(random_events()), {"window": 0}, "a number above 0"),
        (lambda: links.split(random_events()), {"exact": True}, "own negatives"),
        (lambda: links.split(random_events(), negatives=None), {}, "own negatives"),
    ],
)
def test_refusals(split, options, message):
    with pytest.raises(InputError, match=message):
        links.baselines(split(), **options)


@pytest.mark.parametrize("clock", [lambda t: t, lambda t: t / 8, lambda t: t.astype("M8[D]")])
@pytest.mark.parametrize("count", [1, 4, 100])
def test_windows_divide_the_ranks_of_the_whole_part(clock, count):
    stream = random_events(count=600)
    split = links.split(links.Events(stream.pairs, clock(stream.times)), 0.4, 0.1, ratio=5)
    scores = np.random.default_rng(0).random((len(split.test), 6))
    report = links.compare({"model": (scores[:, 0], scores[:, 1:])}, split, metric="mrr")
    windows, ranks = report.over_time(count), report.metrics["model"].ranks
    bounds, values = windows.bounds, windows.values["model"]
    assert windows.counts.sum() == len(ranks) and len(values) == len(bounds) - 1 <= count
    for index, value in enumerate(values):
        is_last = index == len(values) - 1
        inside = (bounds[index] <= split.test_times) & (
            (split.test_times < bounds[index + 1]) | is_last
        )
        assert windows.counts[index] == inside.sum()
        assert (
            value == pytest.approx(np.mean(1 / ranks[inside])) if inside.any() else np.isnan(value)
        )
    assert np.nansum(values * windows.counts) / len(ranks) == pytest.approx(np.mean(1 / ranks))
    json.dumps(windows.to_dict(), allow_nan=False)
    assert len(windows.plot().axes) == 2 and "MRR by window" in windows.render()


def test_windows_with_shared_negatives():
    report = links.baselines(links.split(timed_network("undirected"), 0.3, by_time=True))
    windows = report.over_time(3)
    for name, values in windows.values.items():
        mean = np.average(values, weights=windows.counts)
        assert mean == pytest.approx(report.metrics[name].roc_auc)
    with pytest.raises(InputError, match="number of edges in each window"):
        report.over_time(metric="average_precision")
    with pytest.raises(InputError, match="split by time"):
        links.baselines(links.split(ring(40))).over_time()


@pytest.mark.parametrize("clock", [lambda t: t, lambda t: t / 7e5, lambda t: t.astype("M8[ns]")])
def test_score_files_are_joined_by_pair_and_time(tmp_path, clock):
    stream = random_events(nodes=15)
    split = links.split(links.Events(stream.pairs, clock(stream.times)), 0.2, 0.2, ratio=3)
    links.write_pairs(split, tmp_path / "pairs.csv")
    table = pd.read_csv(tmp_path / "pairs.csv")
    assert not table.duplicated().any() and table.duplicated(["source", "target"]).any()
    table["late"] = np.unique(table["time"], return_inverse=True)[1]
    positives, negatives = links.read_scores(table, split=split)["late"]
    moments = np.unique(np.concatenate([split.val_times, split.test_times]))
    assert (moments[positives.astype(int)] == split.test_times).all()
    assert (negatives == positives[:, None]).all()
    with pytest.raises(InputError, match=r"no score for 1 .* at "):
        links.read_scores(table[:-1], split=split)
    with pytest.raises(InputError, match="give each pair one score"):
        links.read_scores(table.drop(columns="time"), split=split)


def test_the_commands_on_the_uci_messages(cli, data, tmp_path):
    options = "--test", "0.15", "--val", "0.15", "--negatives", "historical", "--format", "json"
    made = cli("links", "split", data / "networks" / "ml_uci.csv", "-o", tmp_path / "s", *options)
    assert json.loads(made.stdout)["sizes"]["test"] == 8976
    assert cli("links", "audit", tmp_path / "s").exit_code == 0
    scored = cli(
        "links", "baselines", tmp_path / "s", "--heuristic", "edgebank", "--format", "json"
    )
    split = links.load_split(tmp_path / "s")
    first = {}
    for source, target, time in rows_of(split):
        first.setdefault((source, target), time)
    seen = [
        [first.get(tuple(pair), time) < time for pair in [edge, *negatives]]
        for edge, negatives, time in zip(split.test, split.test_neg.tolist(), split.test_times)
    ]
    seen = np.array(seen, float)
    expected = links.evaluate(seen[:, 0], seen[:, 1:]).mrr
    assert json.loads(scored.stdout)["metrics"]["edgebank"]["mrr"] == pytest.approx(expected)
