"""Streams, shards, saved rows and workers all give the result of one plain call."""

import logging
import os
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.io import container
from graphgauge.mmd import exact

FIXTURES = Path(__file__).parent.parent / "fixtures"
REFERENCE, GENERATED, TRAIN = (gg.datasets.planar(600, nodes=12, seed=seed) for seed in range(3))
OPTIONS = {"train": TRAIN, "validity": "planar", "protocol": "gran"}


@pytest.fixture(scope="module")
def whole():
    return gg.evaluate(REFERENCE, GENERATED, **OPTIONS).to_dict()


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for number in range(6):
        GENERATED[100 * number : 100 * (number + 1)].save(folder / f"{number}.graphs")
    return sorted(folder.iterdir())


def matrices(graphs):
    return np.array([nx.to_numpy_array(graph) for graph in graphs.to_networkx()])


def one_buffer_refilled(size):
    buffer = np.zeros((size, 12, 12))
    for batch in matrices(GENERATED).reshape(-1, size, 12, 12):
        buffer[:] = batch
        yield buffer


@pytest.mark.parametrize(
    "stream",
    [
        lambda: iter(GENERATED.to_networkx()),
        lambda: iter(matrices(GENERATED)),
        lambda: (matrix.tolist() for matrix in matrices(GENERATED)),
        lambda: (GENERATED[i : i + 70] for i in range(0, 700, 70)),
        lambda: (GENERATED[i : i + 2].to_networkx() for i in range(0, 600, 2)),
        lambda: one_buffer_refilled(4),
        lambda: one_buffer_refilled(50),
    ],
)
def test_streams(stream, whole):
    assert gg.evaluate(REFERENCE, stream(), **OPTIONS).to_dict() == whole


def test_a_sampler_that_changes_one_graph_in_place():
    def chain():
        graph = nx.path_graph(12)
        for node in range(2, 11):
            graph.add_edge(0, node)
            yield graph

    copies = [graph.copy() for graph in chain()]
    assert gg.GraphSet(chain()) == gg.GraphSet(copies)
    assert gg.evaluate(REFERENCE, chain()) == gg.evaluate(REFERENCE, copies)
    assert gg.GraphSet(iter(GENERATED.to_networkx())) == GENERATED


def test_updates(whole):
    evaluator = gg.Evaluator(REFERENCE, **OPTIONS)
    evaluator.update(REFERENCE)
    evaluator.reset()
    evaluator.update(GENERATED[:250])
    assert evaluator.compute().sizes["generated"] == 250
    with pytest.raises(gg.InputError):
        evaluator.update(iter([GENERATED, np.zeros((2, 3))]))
    evaluator.update(GENERATED[250:])
    assert evaluator.compute().to_dict() == whole


def test_batches_are_let_go():
    alive = weakref.WeakSet()

    def batches():
        for seed in range(20):
            assert len(alive) <= 60
            graphs = gg.datasets.tree(30, nodes=8, seed=seed).to_networkx()
            alive.update(graphs)
            yield graphs

    assert gg.evaluate(REFERENCE, batches()).sizes["generated"] == 600


def test_shards(shards, whole):
    assert gg.evaluate(REFERENCE, shards, **OPTIONS).to_dict() == whole
    assert gg.evaluate(REFERENCE, gg.Shards(shards), **OPTIONS).to_dict() == whole


def test_saved_rows_stand_in_for_graphs(tmp_path):
    paths = [tmp_path / "a.rows", tmp_path / "b.rows"]
    gg.describe(GENERATED[:200], protocol="spectre").save(paths[0])
    gg.describe([GENERATED[200:], nx.Graph()]).save(paths[1])
    report = gg.evaluate(gg.describe(REFERENCE), paths, TRAIN)
    whole = gg.evaluate(REFERENCE, GENERATED, TRAIN).scores
    assert report.scores == {name: score for name, score in whole.items() if name != "size"}
    assert "Left out: Size (not in the saved rows of the generated set)." in str(report)
    assert report.dropped["generated"]["empty_graphs"] == 1
    assert report.novel is None
    with pytest.raises(gg.InputError, match=r"b\.rows: .*Wavelet\(\) is needed"):
        gg.evaluate(REFERENCE, paths, protocol="spectre")
    with pytest.raises(gg.InputError, match=r"Spectral\(bins=200.*Spectral\(bins=50"):
        gg.evaluate(REFERENCE, paths, descriptors=[gg.descriptors.Spectral(50)])
    with pytest.raises(gg.InputError, match="validity needs the graphs"):
        gg.evaluate(REFERENCE, paths, validity="planar")
    with pytest.raises(gg.InputError, match="own Python code"):
        gg.describe(REFERENCE, descriptors=[lambda graphs: graphs.num_edges]).save(paths[0])
    assert len(gg.Descriptions.load(paths[0])) == 200


def test_version_1_of_saved_rows_opens():
    stored = gg.Descriptions.load(FIXTURES / "version-1.rows")
    graphs = [nx.path_graph(4), nx.wheel_graph(6), nx.complete_graph(3)]
    assert len(stored.rows) == 9
    for descriptor, rows in stored.rows.items():
        # Rows that a later release computes must line up with these.
        for kept, fresh in zip(rows.arrays, descriptor.rows(graphs).arrays):
            assert kept.tolist() == (
                pytest.approx(fresh) if kept.dtype == float else fresh.tolist()
            )


def test_the_default_scores_what_version_1_of_saved_rows_can_supply():
    graphs = [nx.path_graph(4), nx.wheel_graph(6), nx.complete_graph(3)]
    report = gg.evaluate(FIXTURES / "version-1.rows", GENERATED)
    assert list(report.scores) == ["degree", "clustering", "orbit", "spectral"]
    assert report.left_out["size"] == "not in the saved rows of the reference set"
    for name, score in report.scores.items():
        assert score.mmd2 == pytest.approx(gg.evaluate(graphs, GENERATED).scores[name].mmd2)


def test_an_error_in_a_file_that_was_read_ahead_names_it(shards, tmp_path):
    (tmp_path / "bad.graphs").write_bytes(shards[0].read_bytes()[:-100])
    with pytest.raises(gg.InputError, match=r"bad\.graphs"):
        gg.evaluate(REFERENCE, [*shards, tmp_path / "bad.graphs", *shards])


def test_damaged_rows_are_refused_or_harmless(tmp_path):
    path, random = tmp_path / "damaged.rows", np.random.default_rng(0)
    gg.describe(GENERATED[:5]).save(path)
    header, arrays = container.read_arrays(path, "descriptor rows")
    refused = 0
    for _ in range(200):
        name = random.choice(list(arrays))
        changed = arrays[name].copy()
        wrong = [np.nan, 0, 1e300, -1] if changed.dtype == float else [-1, 0, 3, 2**62]
        changed[random.integers(len(changed))] = wrong[random.integers(4)]
        container.write_arrays(path, "descriptor rows", header, {**arrays, name: changed})
        try:
            report = gg.evaluate(REFERENCE[:5], path)
        except gg.InputError:
            refused += 1
        else:
            assert all(np.isfinite(score.mmd2) for score in report.scores.values())
    assert refused > 100


def test_a_hub_keeps_rows_sparse():
    stars = gg.GraphSet([nx.star_graph(100_000)])
    trees = gg.datasets.tree(20_000, nodes=8)
    for protocol in ("default", "gran", "graphrnn"):
        report = gg.evaluate(trees, [stars, trees], protocol=protocol, descriptors="degree")
        assert abs(report.scores["degree"].mmd2) < 1e-4


def test_a_long_exact_run_says_how_long_and_what_is_quicker(monkeypatch, caplog):
    monkeypatch.setattr(exact, "BLOCK_ROWS", 100)
    monkeypatch.setattr(exact, "LONG_RUN", 0)
    with caplog.at_level(logging.WARNING, "graphgauge"):
        gg.evaluate(REFERENCE, GENERATED, protocol="gran")
    (message,) = caplog.messages
    assert "will take about" in message
    assert "--approximate" in message


def test_any_executor(shards, monkeypatch):
    monkeypatch.setattr(exact, "BLOCK_ROWS", 100)
    with ThreadPoolExecutor(3) as threads:
        spread = gg.evaluate(REFERENCE, shards, executor=threads, **OPTIONS)
    assert spread.to_dict() == gg.evaluate(REFERENCE, GENERATED, **OPTIONS).to_dict()


def test_dask(shards, monkeypatch, tmp_path, cli):
    from distributed import Client, LocalCluster, get_task_stream

    monkeypatch.setattr(exact, "BLOCK_ROWS", 200)
    us, marker = os.getpid(), tmp_path / "killed"

    def fatal_once(x, y):
        if os.getpid() != us and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x @ y.T

    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        with get_task_stream(client) as tasks:
            spread = gg.evaluate(REFERENCE, shards, executor=client, **OPTIONS)
        assert spread.to_dict() == gg.evaluate(REFERENCE, GENERATED, **OPTIONS).to_dict()
        assert {"_of_batch", "_sum_block"} <= {task["key"].split("-")[0] for task in tasks.data}

        words = ["evaluate", shards[0], "--shards", *shards, "--format", "json"]
        assert cli(*words, "--scheduler", cluster.scheduler_address).stdout == cli(*words).stdout

        with pytest.raises(gg.InputError, match=r"missing\.graphs"):
            gg.evaluate(REFERENCE, tmp_path / "missing.graphs", executor=client)

        own = {"descriptors": {"edges": lambda graphs: graphs.num_edges}}
        for options in ({}, own):
            spread = gg.evaluate(REFERENCE, shards, executor=client, **options)
            assert spread.scores == gg.evaluate(REFERENCE, GENERATED, **options).scores

        monkeypatch.setattr(exact, "CUSTOM_BLOCK_ROWS", 200)
        protocol = gg.Protocol({"orbit": ("orbit", fatal_once), "spectral": "spectral"})
        survived = gg.evaluate(REFERENCE, shards, protocol=protocol, executor=client)
        assert marker.exists()
        assert survived.to_dict() == gg.evaluate(REFERENCE, GENERATED, protocol=protocol).to_dict()
