"""Ctrl-C stops every call within a second."""

import gc
import hashlib
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from unittest import mock

import graphgauge as gg
import numpy as np
import pandas as pd
import pytest
import scipy.io
from chemnet_cases import random_layers
from graphgauge import datasets, descriptors, kernels, links
from graphgauge._base.guards import guarded
from graphgauge._base.interrupts import interruptible
from graphgauge.descriptors.features import nspdk_mmd
from graphgauge.evaluation.copies import find_copies
from graphgauge.io import formats, pickles
from graphgauge.io.ends import EdgeOptions
from graphgauge.molecules import chemnet, tanimoto
from graphs.samples import written
from large_inputs import (
    in_child,
    normal_rows,
    random_edges,
    random_network,
    star_with_embeddings,
    wide_rows,
)


def nothing():
    return None


def fingerprints():
    return np.random.default_rng(0).integers(256, size=(200_000, 128), dtype=np.uint8)


def activations(strings):
    layers = random_layers(units=(128, 512))
    return chemnet.of_tensors([state for _, (state, _, _) in layers]).activations(strings, "fcd")


def mmd(kernel):
    return lambda sides: gg.mmd2(*sides, kernel)


def permutations(kernel, resamples):
    return lambda sides: gg.mmd_test(*sides, kernel, resamples=resamples)


def dense_graph():
    return datasets.erdos_renyi(1, nodes=3000, p=0.6)


#: What makes the input, and the call.
CASES = {
    "kernel sums": (lambda: normal_rows(50_000), mmd(kernels.Gaussian())),
    "a fitted width": (lambda: wide_rows(1000, 8000), mmd(kernels.Gaussian("rms"))),
    "linear sums": (lambda: wide_rows(1000, 8000), mmd(kernels.Linear())),
    "linear sums of few rows": (lambda: wide_rows(10, 800_000), mmd(kernels.Linear())),
    "permutations": (lambda: normal_rows(30_000), permutations(kernels.Gaussian(), 999)),
    "many permutations": (lambda: normal_rows(20_000, 2), permutations(kernels.Energy(), 99_999)),
    "wide permutations": (lambda: wide_rows(1000, 8000), permutations(kernels.Linear(), 999)),
    "neighbours": (lambda: normal_rows(50_000), lambda rows: gg.neighbor_scores(*rows)),
    "Fréchet": (lambda: normal_rows(2500, 2500), lambda rows: gg.frechet_distance(*rows)),
    "the classifier": (
        lambda: [{"rows": rows} for rows in normal_rows(2500, 1024)],
        lambda sides: gg.classifier_score(*sides),
    ),
    "many spectra": (lambda: datasets.tree(2000, nodes=250), descriptors.Wavelet()),
    "one spectrum": (lambda: datasets.tree(1, nodes=2500), descriptors.Wavelet()),
    "orbits": (dense_graph, descriptors.Orbit()),
    "five-node orbits": (dense_graph, descriptors.Orbit(size=5)),
    "GIN": (
        lambda: datasets.grid(1, rows=500, columns=500),
        descriptors.RandomGIN(rounds=16, hidden=128),
    ),
    "WL": (lambda: datasets.tree(1, nodes=400_000), descriptors.WeisfeilerLehman(100)),
    "NSPDK": (lambda: datasets.tree(20_000, nodes=100), lambda graphs: nspdk_mmd(graphs, graphs)),
    "large copies": (lambda: datasets.tree(3, nodes=200_000), lambda trees: find_copies(*trees)),
    "a large random graph": (nothing, lambda _: datasets.erdos_renyi(1, nodes=30_000, p=0.1)),
    "a large small world": (nothing, lambda _: datasets.watts_strogatz(1, nodes=10**6, k=40)),
    "a large planar graph": (nothing, lambda _: datasets.planar(1, nodes=10**6)),
    "a perturbation": (
        lambda: datasets.tree(1, nodes=30_000),
        lambda graphs: gg.perturb(graphs, "add_edges", 0.1),
    ),
    "nearest Tanimoto": (fingerprints, lambda rows: tanimoto.nearest(rows, rows, skip_self=True)),
    "mean Tanimoto": (fingerprints, tanimoto.mean_powers),
    "ChemNet": (lambda: [f"{number:b}".replace("0", "C") for number in range(50_000)], activations),
    "a long SMILES": (lambda: ["C" * 100_000], activations),
    "ranks": (star_with_embeddings, lambda given: links.rank(*given)),
    "top ranks": (star_with_embeddings, lambda given: links.rank(*given, k=5)),
    "top links": (
        star_with_embeddings,
        lambda given: links.top_links(given[0].network, "jaccard", 5),
    ),
    "Katz": (
        lambda: random_network(100_000, 1_000_000),
        lambda network: links.score(network, network.edges, "katz:beta=0.04"),
    ),
    "path lengths": (lambda: datasets.grid(1, rows=500, columns=500), gg.statistics),
    "near copies": (lambda: datasets.tree(20_000), lambda graphs: find_copies(*[graphs] * 3)),
    "a diagnosis": (lambda: datasets.tree(20_000), lambda graphs: gg.diagnose(*[graphs] * 3)),
    "a selection": (lambda: datasets.grid(100), gg.select),
    "SBM validity": (lambda: datasets.sbm(2000), lambda graphs: gg.is_valid(graphs, "sbm")),
    "a split": (lambda: random_network(300_000, 3_000_000), lambda net: links.split(net, ratio=50)),
    "hard negatives": (
        lambda: random_network(100_000, 1_000_000),
        lambda network: links.split(network, negatives="hard"),
    ),
    "all non-edges": (star_with_embeddings, lambda given: links.exact_metrics(*given)),
    "large integers": (
        lambda: np.random.default_rng(0).integers(2**62, size=(2, 4_000_000)),
        lambda sides: links.evaluate(*sides),
    ),
    "a long pickle": (lambda: b"(" + b"(I1\nI2\nl" * 6_000_000 + b"l.", pickles.load_pickle),
    "a long JSON list": (
        lambda: b"[" + b"[1,2]," * 8_000_000 + b"[1,2]]",
        lambda data: formats.load("JSON", data, None, EdgeOptions()),
    ),
    "a long JSON list of names": (
        lambda: b'{"edges": [' + b'["a","b"],' * 8_000_000 + b'["a","b"]]}',
        lambda data: formats.load("JSON", data, None, EdgeOptions()),
    ),
    "PageRank": (
        lambda: random_network(300_000, 2_000_000),
        lambda network: links.score(network, [[0, 1]], "ppr:tolerance=1e-15"),
    ),
}


def seconds_to_stop(make, call, delay=0.2):
    """Send SIGINT after ``delay`` seconds of work, and time the rest.

    A busy machine stretches the clock, and many threads the processor time, so the lesser counts.
    """
    # Python drops a KeyboardInterrupt that is raised in a callback of the collector. Hypothesis
    # leaves one here, and the garbage of earlier tests has others.
    gc.callbacks.clear()
    gc.freeze()
    gg.set_num_threads(2)
    data, looked = make(), [time.monotonic()]
    due = time.process_time() + delay

    def interrupt():
        while time.process_time() < due:
            looked.append(time.monotonic())
            time.sleep(0.005)
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt, daemon=True).start()
        while True:
            call(data)
    seconds = min(time.process_time() - due, time.monotonic() - looked[-1])
    assert gg.mmd2([0], [1], kernels.Linear(), "biased") == 1
    return seconds


@pytest.mark.parametrize("case", CASES)
def test_ctrl_c_stops_a_long_call(case):
    seconds = in_child(seconds_to_stop, *CASES[case])
    assert isinstance(seconds, float) and seconds < 1


def endless_step(*arguments, **options):
    """Like a library's, it gives up the GIL and looks for no signal."""
    hashlib.pbkdf2_hmac("sha1", b"", b"", 2**31 - 1)


def test_a_failed_call_leaves_no_cycle_for_the_collector():
    threads = []

    def fail():
        threads.append(weakref.ref(threading.current_thread()))
        raise MemoryError

    gc.disable()
    try:
        with suppress(MemoryError):
            interruptible(fail)
        deadline = time.monotonic() + 5
        while threads[0]() is not None and time.monotonic() < deadline:
            time.sleep(0.001)
        assert threads[0]() is None
    finally:
        gc.enable()


def matrix_market():
    return b"%%MatrixMarket matrix coordinate pattern general\n2 2 300000\n" + b"1 2\n" * 300_000


def constant_table():
    return written(pd.DataFrame(np.ones((600_000, 2), int), columns=["from", "to"]).to_parquet)


#: A file that is small or well compressed, and the function that takes long on a larger one.
READERS = {
    "zip": (lambda: written(np.savez_compressed, np.eye(400)), "zipfile.ZipExtFile.read"),
    "MATLAB": (lambda: written(scipy.io.savemat, {"A": np.eye(3)}), "scipy.io.loadmat"),
    "Matrix Market": (matrix_market, "scipy.io.mmread"),
    "Parquet": (constant_table, "pyarrow.parquet.ParquetFile.read"),
}


@pytest.mark.parametrize("case", READERS)
def test_ctrl_c_does_not_wait_for_a_reader(case, tmp_path, monkeypatch):
    contents, step = READERS[case]
    (tmp_path / "file").write_bytes(contents())
    monkeypatch.setattr(step, endless_step)
    assert in_child(seconds_to_stop, lambda: tmp_path / "file", links.read_network) < 1


def many_scores():
    return np.random.default_rng(0).random((2, 1_100_000))


#: A large input, the call, and one of its steps.
STEPS = {
    "a network": (lambda: random_edges(1000, 1_100_000), links.Network, "numpy.count_nonzero"),
    "ids": (
        lambda: random_edges(1000, 1_100_000),
        links.Network.from_ids,
        "graphgauge._core.links.number_integers",
    ),
    "a curve": (lambda: links.evaluate(*many_scores()), links.Metrics.pr_curve, "numpy.append"),
    "paired tests": (
        lambda: links.compare(dict.fromkeys("ab", tuple(many_scores()))),
        lambda comparison: comparison.pairs(),
        "graphgauge.links.measures.influence.Scored.influence",
    ),
    "near copies": (
        lambda: datasets.tree(1, nodes=70_000),
        lambda graphs: find_copies(*[graphs] * 3),
        "graphgauge._core.structure.near_graphs",
    ),
}


@pytest.mark.parametrize("case", STEPS)
def test_ctrl_c_does_not_wait_for_a_step(case, monkeypatch):
    make, call, step = STEPS[case]
    given = make()
    monkeypatch.setattr(step, endless_step)
    assert in_child(seconds_to_stop, lambda: given, call) < 1


def test_what_may_be_tied_to_a_thread_stays_on_it():
    thread, large = guarded(lambda *_, **__: threading.current_thread()), np.empty(1 << 22)
    here = threading.current_thread()
    assert thread([{"edges": large}], "uniform", seed=0) is not here
    assert thread(large[:1000]) is thread(large, model=print) is thread(large, iter([])) is here


def test_a_call_is_made_even_if_no_thread_can_start(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", mock.Mock(side_effect=RuntimeError))
    assert gg.frechet_distance([[0.0], [2.0]], [[3.0], [5.0]]) == pytest.approx(9)


ABANDONING = """
import os, signal, threading, time, numpy as np
from graphgauge._base.interrupts import interruptible

def products():
    matrix = np.ones((1500, 1500))
    os.kill(os.getpid(), signal.SIGINT)
    while True:
        matrix @ matrix

def endless_step():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    time.sleep(999)
"""


def exit_status(script):
    threaded = {**os.environ, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-c", ABANDONING + script]
    return subprocess.run(command, env=threaded, capture_output=True, timeout=120).returncode


@pytest.mark.parametrize("then", ["pass", "os.fork() and os.wait()"])
def test_a_script_goes_on_after_a_step_is_abandoned(then):
    assert exit_status(f"try: interruptible(products)\nexcept KeyboardInterrupt: {then}") == 0


def test_neither_a_dying_script_nor_the_command_waits_for_the_step():
    assert exit_status("interruptible(endless_step)") == -signal.SIGINT
    command = """
from graphgauge.cli import demo, main
demo.command.callback = lambda **_: interruptible(endless_step)
main(["demo"])
"""
    assert exit_status(command) == 130
