"""Ctrl-C, forks, Python threads, failed writes, and what importing costs."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import graphgauge as gg
import numpy as np
import pytest
from chemnet_cases import random_layers
from graphgauge._base.types import RowArrays
from graphgauge.descriptors.features import nspdk_mmd
from graphgauge.molecules import chemnet, tanimoto
from graphgauge.rows import Rows


def table(seed=0):
    sets = (gg.datasets.planar(300, nodes=20, seed=seed + side) for side in (0, 1))
    return gg.evaluate(*sets, resamples=19).to_dict()


def normal_rows(count):
    return np.random.default_rng(0).normal(size=(2, count, 30))


def wide_rows(count, entries):
    """Two sets of sparse rows, which share few columns."""
    gaps = np.random.default_rng(0).integers(1, 2**40, (count, entries))
    columns = gaps.cumsum(axis=1, out=gaps).ravel()
    rows = Rows(RowArrays(np.arange(count + 1) * entries, columns, np.full(len(columns), 0.1)))
    return rows[1:], rows[:-1]


def linear_mmd(sides):
    return gg.mmd2(*sides, gg.kernels.Linear())


def fingerprints():
    return np.random.default_rng(0).integers(256, size=(200_000, 128), dtype=np.uint8)


def activations(strings):
    layers = random_layers(units=(128, 512))
    return chemnet.of_tensors([state for _, (state, _, _) in layers]).activations(strings, "fcd")


def star_with_embeddings(nodes=300_000):
    edges = np.stack([np.arange(1, nodes), np.zeros(nodes - 1, int)], axis=1)
    vectors = np.random.default_rng(0).standard_normal((nodes, 32), np.float32)
    split = gg.links.Split.from_parts(train=edges[:1], test=edges[1:], directed=True)
    return split, gg.links.Embeddings(vectors)


@pytest.mark.parametrize(
    ("make", "call"),
    [
        (lambda: normal_rows(150_000), lambda rows: gg.mmd2(*rows, gg.kernels.Gaussian())),
        (lambda: normal_rows(30_000), lambda rows: gg.mmd_test(*rows, gg.kernels.Gaussian())),
        (lambda: normal_rows(100_000), lambda rows: gg.neighbor_scores(*rows)),
        (lambda: gg.datasets.tree(20_000, nodes=250), gg.descriptors.Wavelet()),
        (lambda: gg.datasets.tree(1, nodes=2500), gg.descriptors.Wavelet()),
        (lambda: gg.datasets.erdos_renyi(1, nodes=4000, p=0.6), gg.descriptors.Orbit()),
        (lambda: wide_rows(2000, 10_000), lambda sides: [linear_mmd(sides) for _ in range(99)]),
        (lambda: wide_rows(10, 2_000_000), lambda sides: [linear_mmd(sides) for _ in range(99)]),
        (lambda: gg.datasets.tree(100_000, nodes=100), lambda graphs: nspdk_mmd(graphs, graphs)),
        (fingerprints, lambda rows: tanimoto.nearest(rows, rows, skip_self=True)),
        (fingerprints, tanimoto.mean_powers),
        (lambda: [f"{number:b}".replace("0", "C") for number in range(200_000)], activations),
        (lambda: ["C" * 100_000], activations),
        (star_with_embeddings, lambda given: gg.links.rank(*given)),
        (star_with_embeddings, lambda given: gg.links.rank(*given, k=5)),
        (star_with_embeddings, lambda given: gg.links.top_links(given[0].network, "jaccard", 5)),
    ],
)
def test_ctrl_c_stops_a_long_call(make, call):
    data, sent = make(), []

    def interrupt():
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    # The timer is a Python thread, so it fires only if the call has released the GIL.
    timer = threading.Timer(0.4, interrupt)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        call(data)
        timer.cancel()
    assert time.monotonic() - sent[0] < 1
    assert gg.mmd2([0], [1], gg.kernels.Linear(), "biased") == 1


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_work_after_its_parent():
    ours = table()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(table, [0, 0]).get(timeout=60) == [ours, ours]


def test_python_threads_can_call_at_once():
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(table, range(8))) == [table(seed) for seed in range(8)]


def test_a_full_disk_keeps_the_old_file(tmp_path):
    path = tmp_path / "kept.rows"
    gg.describe(gg.datasets.tree(3)).save(path)
    larger, limits = gg.describe(gg.datasets.tree(500)), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(gg.InputError, match="cannot write"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert len(gg.Descriptions.load(path)) == 3


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env={**os.environ, **environment}, text=True).split()


def test_the_usual_table_imports_nothing_heavy():
    code = "import sys, graphgauge as gg; t = gg.datasets.tree(9); str(gg.evaluate(t, t))"
    heavy = {"scipy", "networkx", "click", "rich", "matplotlib", "sklearn", "torch", "distributed"}
    assert not heavy & set(python(code + "; print(*sys.modules)"))


def test_the_thread_count_can_come_from_the_environment():
    code = "import graphgauge as gg; print(gg.get_num_threads())"
    assert python(code, GRAPHGAUGE_NUM_THREADS="3") == ["3"]


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(gg.InputError, match=r"pip install '\.\[plot\]'"):
        gg.evaluate(*[gg.datasets.tree(9)] * 2).plot_descriptors()


def test_every_public_name_loads():
    assert all(getattr(gg, name) is not None for name in gg.__all__)
    assert not hasattr(gg, "missing")
