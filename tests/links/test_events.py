import datetime
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from event_cases import random_events, rows_of
from graphgauge import InputError, links
from link_cases import ARRAYS, PARTS

PAIRS = [(1, 2), (3, 1), (1, 2), (2, 2), (2, 3)]
TIMES = [50, 10, 30, 20, 30]
SORTED = [(3, 1, 10), (1, 2, 30), (2, 3, 30), (1, 2, 50)]
DAYS = [f"2024-02-{time // 10:02}" for time in TIMES]


def listed(events):
    ids = events.network.ids_of(events.pairs).tolist()
    return [(*pair, time) for pair, time in zip(ids, events.times.tolist())]


def test_rows_are_sorted_stably_with_repeats_and_without_loops():
    pairs, times = np.array(PAIRS), np.array(TIMES)
    events = links.Events(pairs, times)
    pairs[:], times[:] = 0, 0
    assert listed(events) == listed(pickle.loads(pickle.dumps(events))) == SORTED
    assert events.rows.tolist() == [1, 2, 4, 0] and len(events) == 4
    assert events.notes == ("Dropped 1 self-loop.",)
    assert len(links.Events(PAIRS, TIMES, bipartite=True)) == 5


@pytest.mark.parametrize("count", [50, 100_000])
@pytest.mark.parametrize(
    "values",
    [
        [-(2**63), -1, 0, 1, 2, 3, 2**63 - 2, 2**63 - 1],
        [-1e300, -1.5, -5e-324, -0.0, 0.0, 1.0, np.nextafter(1, 2), 1e300],
        np.arange(-999, 999).astype("datetime64[s]"),
        np.arange(999, dtype=">f4"),
    ],
)
def test_the_order_is_that_of_a_stable_sort(count, values):
    times = np.random.default_rng(0).choice(values, 2 * count)[::2]
    events = links.Events(np.tile([0, 1], (count, 1)), times)
    assert np.array_equal(events.rows, np.argsort(times, kind="stable"))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames(frame):
    sources, targets = map(list, zip(*PAIRS))
    table = frame({"ts": TIMES, "src": sources, "dst": targets})
    assert listed(links.Events(table)) == SORTED
    odd = frame({"a": sources, "b": targets, "when": TIMES})
    assert listed(links.Events(odd, source="a", target="b", time="when")) == SORTED
    assert listed(links.Events(frame({"src": sources, "dst": targets}), TIMES)) == SORTED
    dates = list(map(datetime.datetime.fromisoformat, DAYS))
    dated = links.Events(frame({"src": sources, "dst": targets, "date": dates}))
    assert (dated.times == np.array(DAYS, "datetime64")[[1, 2, 4, 0]]).all()


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        np.array(DAYS, "datetime64[D]"),
        list(map(datetime.date.fromisoformat, DAYS)),
        pd.Series(pd.to_datetime(DAYS)),
        pd.Series(pd.to_datetime(DAYS, utc=True)).dt.tz_convert("Asia/Tokyo"),
    ],
)
def test_dates_in_any_form(days):
    assert (links.Events(PAIRS, days).times == np.array(DAYS, "datetime64")[[1, 2, 4, 0]]).all()


LAYOUTS = {
    "DyGLib": (",u,i,ts,label,idx\n", "{row},{0},{1},{2}.0,0,{row}\n"),
    "SNAP": ("", "{0} {1} {2}\n"),
    "SNAP with comments": ("# Temporal network\n# SRC DST UNIXTS\n", "{0}\t{1}\t{2}\r\n"),
    "TGB": ("timestamp,source,destination,weight\n", "{2},{0},{1},0.5\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_usual_layouts_need_no_option(tmp_path, layout):
    header, line = LAYOUTS[layout]
    text = header + "".join(line.format(*row, row=n) for n, row in enumerate(SORTED))
    (tmp_path / "events").write_bytes(text.encode())
    events = links.Events(tmp_path / "events")
    assert listed(events) == SORTED and events.network.directed and events.times.dtype == np.int64


@pytest.mark.parametrize("features", [1, 2, 172])
def test_jodie_has_two_sides_and_more_columns_than_names(tmp_path, features):
    header = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
    rows = [(0, 0, 0.0), (1, 1, 36.5), (0, 0, 77.0)]
    lines = [f"{u},{i},{t},{u}{',-0.17' * features}\n" for u, i, t in rows]
    (tmp_path / "wikipedia.csv").write_text(header + "".join(lines))
    events = links.Events(tmp_path / "wikipedia.csv")
    assert listed(events) == rows and events.num_nodes == (2, 2)


def test_nanoseconds_keep_every_digit(tmp_path):
    times = [1_700_000_000_000_000_001 + step for step in range(3)]
    (tmp_path / "a.csv").write_text("src,dst,time\n" + "".join(f"1,2,{t}\n" for t in times))
    frame = pd.DataFrame({"src": 1, "dst": 2, "time": times})
    assert links.Events(tmp_path / "a.csv").times.tolist() == times
    assert links.Events(frame).times.tolist() == times
    frame["time"] = pd.to_datetime(frame["time"])
    assert links.Events(frame).times.astype(np.int64).tolist() == times


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("20 7 9\n40 9 3\n60 3 7\n", "choose it with time="),
        ("6,2,4,1289241911\n6,5,2,1289241941\n", "choose it with time="),
        ("src,dst\n1,2\n", "choose it with time="),
        ("src,dst,time\n1,2,31/01/2024\n", "a date such as 2024-01-31"),
        ("src,dst,time\n1,2,0\n2,3,114 878\n", "the time '114 878'"),
        ("src,dst,time\n1,2,2024-02-30\n", "not a date such as"),
        ("src,dst,time\n1,2,5\n2,3,\n", "line 3"),
        ("src,dst,time\n1,2,5\n2,3,inf\n", "infinite"),
    ],
)
def test_unreadable_times_in_files(tmp_path, text, message):
    (tmp_path / "events.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        links.Events(tmp_path / "events.txt")


@pytest.mark.parametrize(
    ("pairs", "times", "message"),
    [
        (PAIRS, None, "need times"),
        (PAIRS, TIMES[1:], "each of the 5 rows"),
        (PAIRS, [1, 2, np.nan, 4, 5], r"times\[2\] is missing"),
        (PAIRS, [1, 2, 3, None, 5], r"times\[3\] is missing"),
        (PAIRS, np.array([*DAYS[:4], "NaT"], "datetime64"), r"times\[4\] is missing"),
        (PAIRS, [*DAYS[:4], "Monday"], "'Monday' must be a number, or a date"),
        (PAIRS, [True] * 5, "not bool"),
        ([(1, 1)], [0], "two different nodes"),
        ([], [], "two different nodes"),
        ([(0, -1)], [0], "the node -1"),
        ([(0, 10**12)], [0], "look like ids"),
    ],
)
def test_bad_arrays(pairs, times, message):
    with pytest.raises(InputError, match=message):
        links.Events(pairs, times)


@pytest.mark.parametrize(
    "clock",
    [
        lambda t: t - 2**62,
        lambda t: t / 7,
        lambda t: t.astype("datetime64[D]"),
        lambda t: (t + 1_700_000_000 * 10**9).astype("datetime64[ns]"),
    ],
)
@pytest.mark.parametrize("val", [0.0, 0.2])
def test_saved_splits_keep_repeats_and_times(tmp_path, clock, val):
    stream = random_events()
    events = links.Events(np.char.add("n", stream.pairs.astype(str)), clock(stream.times))
    split = links.split(events, 0.2, val, negatives="historical", ratio=4)
    split.save(tmp_path / "split")
    loaded = links.load_split(tmp_path / "split")
    assert (tmp_path / "split" / "test.csv").read_text().startswith("source,target,time\n")
    assert rows_of(loaded) == rows_of(split) and loaded.test_times.dtype == events.times.dtype
    assert all(np.array_equal(getattr(loaded, name), getattr(split, name)) for name in ARRAYS)
    assert loaded.settings == split.settings and links.audit(tmp_path / "split").ok
    assert not any("leak" in note for note in loaded.network.notes)
    assert links.baselines(loaded).to_flat_dict() == links.baselines(split).to_flat_dict()


def test_the_uci_messages(data):
    expected = json.loads((data / "expected-more.json").read_text())["networks"]["ml_uci.csv"]
    path = data / "networks" / "ml_uci.csv"
    for source in (path, pd.read_csv(path)):
        events = links.Events(source)
        split = links.split(events, test=0.15, val=0.15, negatives="historical", ratio=20)
        sizes = {part: len(getattr(split, part)) for part in PARTS}
        assert {"nodes": events.num_nodes, "events": len(events), **sizes} == expected
        assert split.test_neg.shape == (8976, 20, 2) and links.audit(split).ok
