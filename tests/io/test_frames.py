"""A frame, a Parquet file and a CSV file are the same table."""

import sys
from datetime import date, datetime, timezone

import graphgauge as gg
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from graphgauge import InputError, links
from link_cases import id_pairs

FRAMES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]
TABLES = {
    "ids with gaps": {"source": [10, 5000, 10], "target": [5000, 2**40, 7]},
    "target first": {"target": [1, 2, 3], "weight": [0.5, 1.0, 2.0], "source": [2, 3, 4]},
    "two sides": {"userId": [1, 1, 2], "movieId": [1, 2, 1], "rating": [5, 3, 4]},
    "text": {"from": ["b", " a", "007"], "to": ["a", "7", "b"]},
    "digits as text": {"from": ["1", "10", "2"], "to": ["2", "1", "3"]},
    "floats beside integers": {"from": [1.0, 10.0, 2.0], "to": [2, 1, 3]},
    "text beside integers": {"from": ["a", "1", "b"], "to": [2, 2, 1]},
}


def facts(network):
    return network.kind, network.num_nodes, id_pairs(network)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("name", TABLES)
def test_a_frame_gives_what_its_csv_gives(name, frame, tmp_path):
    pd.DataFrame(TABLES[name]).to_csv(tmp_path / "a.csv")
    pd.DataFrame(TABLES[name], index=[5, 3, 9]).to_parquet(tmp_path / "a.parquet")
    expected = facts(links.read_network(tmp_path / "a.csv", True))
    assert facts(links.Network(frame(TABLES[name]), directed=True)) == expected
    assert facts(links.Network.from_ids(frame(TABLES[name]), directed=True)) == expected
    assert facts(links.read_network(tmp_path / "a.parquet", True)) == expected
    graphs = gg.GraphSet(frame(TABLES[name]))
    assert graphs == gg.GraphSet(tmp_path / "a.csv") == gg.read_graphs(tmp_path / "a.parquet")


def test_the_known_values():
    assert links.Network(pd.DataFrame(TABLES["ids with gaps"])).num_nodes == 4
    arcs = links.Network(pl.DataFrame(TABLES["target first"]), directed=True)
    assert id_pairs(arcs) == {(2, 1), (3, 2), (4, 3)}
    assert arcs.notes == ("Read a frame; the endpoints: 'source', 'target'; ignored: 'weight'.",)
    assert links.Network(pa.table(TABLES["two sides"])).num_nodes == (2, 2)


@pytest.mark.parametrize("frame", FRAMES)
def test_columns_and_times(frame):
    noon = [datetime(2024, 1, day, 12) for day in (9, 3)]
    for times in ([9, 3], noon, [t.replace(tzinfo=timezone.utc) for t in noon], map(str, noon)):
        table = frame({"c": [0, 0], "b": [2, 3], "a": [1, 2], "t": list(times)})
        network = links.Network(table, source="a", target="b", time="t")
        assert id_pairs(network) == {(1, 2), (2, 3)}
        found = network.times.astype("M8[us]") if network.times.dtype.kind == "M" else network.times
        assert found.tolist() in ([9, 3], noon)
    days = frame({"from": [1], "to": [2], "date": [date(2024, 1, 9)]})
    assert links.Network(days, time=True).times[0] == np.datetime64("2024-01-09")
    with pytest.raises(InputError, match=r"'c', 'b', 'a', 't'.*source="):
        links.Network(table)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("ends", [[1, None], [1.0, float("nan")], ["a", None]])
def test_a_missing_end_is_refused_with_its_row(frame, ends):
    with pytest.raises(InputError, match=r"row 1.*'target'"):
        links.Network(frame({"source": [5, 6], "target": ends}))


def test_pandas_own_types():
    frame = pd.DataFrame({0: pd.Categorical(["a", "b"]), 1: pd.array([1, 2], "Int64")})
    assert id_pairs(links.Network(frame, directed=True)) == {("a", "1"), ("b", "2")}
    assert gg.GraphSet(pd.DataFrame(1 - np.eye(3))).num_edges.tolist() == [3]
    with pytest.raises(InputError, match="frame"):
        links.Network(pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_a_size_makes_the_ids_node_numbers():
    frame = pd.DataFrame({"target": [4, 4], "source": [0, 2]})
    network = links.Network(frame, 6, directed=True)
    assert network.num_nodes == 6 and network.edges.tolist() == [[0, 4], [2, 4]]
    assert network.has_edges(frame).all()
    assert links.Split.from_parts(train=frame, directed=True).train.tolist() == [[0, 4], [2, 4]]
    text = frame.astype(str)
    assert links.Network(text).numbers_of(text).tolist() == [[0, 2], [1, 2]]


def test_only_a_table_has_columns():
    with pytest.raises(InputError, match="only a frame or a file"):
        links.Network([(0, 1)], source=1, target=0)


@pytest.mark.parametrize("frame", FRAMES)
def test_scores(frame, tmp_path):
    table = {"label": [True, False, False], "gcn": [0.9, 0.25, 0.5], "sage": ["1", "2.5", "3"]}
    pd.DataFrame(table).to_parquet(tmp_path / "scores.parquet")
    for source in (frame(table), tmp_path / "scores.parquet"):
        found = links.read_scores(source)
        assert [side.tolist() for side in found["gcn"]] == [[0.9], [0.25, 0.5]]
        assert [side.tolist() for side in found["sage"]] == [[1], [2.5, 3]]


def test_parquet_names_its_extra(tmp_path, monkeypatch):
    pd.DataFrame(TABLES["text"]).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="'parquet' extra"):
        links.read_network(tmp_path / "a.parquet")
