"""Forks, Python threads, failed writes, and what importing costs."""

import multiprocessing
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import graphgauge as gg
import pytest


def table(seed=0):
    sets = (gg.datasets.planar(300, nodes=20, seed=seed + side) for side in (0, 1))
    return gg.evaluate(*sets, resamples=19).to_dict()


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
