"""Very large sets, each at one size and at ten times that size."""

from __future__ import annotations

import tempfile
import time
from functools import partial
from pathlib import Path

import graphgauge as gg
import numpy as np
from generators import polygraph_table, two_sets
from harness import case, duration, extra_memory, main, row, timed, verdict
from labelled import molecules

SHARD = 10_000
#: A protocol whose sums visit all pairs.
GAUSSIAN = gg.Protocol(
    dict.fromkeys(["degree", "clustering", "orbit", "spectral"], gg.kernels.Gaussian("rms"))
)


def graphs(count: int, seed: int) -> gg.GraphSet:
    return gg.datasets.erdos_renyi(count, nodes=(20, 40), p=0.2, seed=seed)


def shards(folder: str, count: int, side: int) -> list[Path]:
    size = min(SHARD, count // 4)
    paths = [Path(folder, f"{side}-{number}.graphs") for number in range(count // size)]
    for number, path in enumerate(paths):
        graphs(size, 2 * number + side).save(path)
    return paths


def once(call) -> tuple[float, float]:
    """The seconds and the extra gigabytes of one call."""
    start = time.perf_counter()
    memory, _ = extra_memory(call)
    return time.perf_counter() - start, memory / 1e9


@case
def exact_default() -> None:
    times = {}
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            table = partial(gg.evaluate, shards(folder, count, 0), shards(folder, count, 1))
            (_, memory), (times[count], _) = once(table), timed(table)
        figures = duration(times[count]), f"{memory:.2f} GB", f"4 GB {verdict(memory < 4)}"
        row(f"exact `default` table from shards, {count:,} a side", *figures)
    growth = times[1_000_000] / times[100_000]
    row("ten times the graphs", f"{growth:.1f}× the time", f"12× at most {verdict(growth <= 12)}")
    planar = two_sets(gg.datasets.planar, 4096)
    polygraph_table(planar[0][:2], planar[1][:2])
    peer, _ = timed(lambda: polygraph_table(*planar))
    row("PolyGraph, 4,096 planar graphs a side", duration(peer), verdict(times[1_000_000] < peer))


def beside_describing(
    work: str, x: gg.GraphSet, y: gg.GraphSet, protocol: str, most: float
) -> None:
    describing, _ = timed(lambda: [gg.describe(each, protocol=protocol) for each in (x, y)])
    whole, _ = timed(lambda: gg.evaluate(x, y, protocol=protocol))
    goal = f"{most:g}× at most {verdict(whole <= most * describing)}"
    row(work, duration(whole), f"{whole / describing:.2f}× the time of describing", goal)


@case
def sums() -> None:
    """Sums that take under half the time of describing make a table of 1.5 times that time."""
    for make, count in ((graphs, 100_000), (gg.datasets.planar, 4096), (gg.datasets.sbm, 1024)):
        x, y = make(count, seed=0), make(count, seed=1)
        beside_describing(f"`default`, {count:,} {make.__name__} a side", x, y, "default", 1.5)
    x, y = (
        gg.GraphSet(molecules(10_000, s, 24), node_labels=True, edge_labels=True) for s in (0, 1)
    )
    beside_describing("`default`, 10,000 molecules of 24 atoms a side", x, y, "default", 1.5)
    beside_describing("`labelled`, 10,000 molecules of 24 atoms a side", x, y, "labelled", 2)


@case
def all_pairs() -> None:
    speeds = {}
    for count in (4096, 10_000, 100_000):
        table = partial(gg.evaluate, graphs(count, 0), graphs(count, 1), protocol=GAUSSIAN)
        seconds, memory = once(table)
        if count < 100_000:
            seconds, _ = timed(table)
        speeds[count] = 2 * count**2 / seconds
        met = memory < 1.5 and speeds[count] >= speeds[4096]
        goal = f"1.5 GB and the first row's rate {verdict(met)}" if count == 100_000 else ""
        figures = duration(seconds), f"{memory:.2f} GB", f"{speeds[count] / 1e6:,.0f} M pairs/s"
        row(f"exact Gaussian table, {count:,} a side", *figures, goal)


@case
def approximate() -> None:
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            x, y = shards(folder, count, 0), shards(folder, count, 1)
            table = partial(gg.evaluate, x, y, protocol=GAUSSIAN, approximate=True)
            (_, memory), (seconds, _) = once(table), timed(table)
        figures = duration(seconds), f"{memory:.2f} GB", f"8 GB {verdict(memory < 8)}"
        row(f"approximate Gaussian table from shards, {count:,} a side", *figures)


@case
def approximate_error() -> None:
    reference = gg.describe(graphs(50_000, 0))
    for level in (0.0, 0.05):
        generated = gg.describe(gg.perturb(graphs(50_000, 1), "remove_edges", level))
        truth = gg.evaluate(reference, generated, protocol=GAUSSIAN).scores
        trials = [
            gg.evaluate(reference, generated, protocol=GAUSSIAN, approximate=True, seed=s).scores
            for s in range(50)
        ]
        for error in ("stderr", "approximation_error"):
            near = [
                abs(score.mmd2 - truth[name].mmd2) <= 2 * getattr(score, error)
                for scores in trials
                for name, score in scores.items()
                if score.approximation_error
            ]
            work = f"50,000 a side, {level:.0%} of edges removed: within 2 × `{error}` of exact"
            row(work, f"{np.mean(near):.1%}", f"90% {verdict(np.mean(near) >= 0.9)}")


@case
def describing() -> None:
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            paths = shards(folder, count, 0)
            reading, _ = timed(lambda paths=paths: [len(gg.read_graphs(path)) for path in paths])
            both, _ = timed(lambda paths=paths: gg.describe(paths))
        each = (
            f"{duration(reading / count)} to read",
            f"{duration(both / count)} to read and describe",
        )
        row(f"for each of {count:,} graphs in shards", *each)


@case
def threads() -> None:
    for count in (4096, 40_960):
        x, y, seconds = graphs(count, 0), graphs(count, 1), {}
        for threads in (1, 2):
            gg.set_num_threads(threads)
            seconds[threads], _ = timed(partial(gg.evaluate, x, y, protocol=GAUSSIAN))
        gain = seconds[1] / seconds[2]
        figures = duration(seconds[2]), f"{gain:.2f}×", f"1.8× {verdict(gain >= 1.8)}"
        row(f"two threads against one, {count:,} a side", *figures)


@case
def dask() -> None:
    from distributed import Client, LocalCluster

    for count in (10_000, 100_000):
        seconds, reports = {}, {}
        with tempfile.TemporaryDirectory() as folder:
            x, y = shards(folder, count, 0), shards(folder, count, 1)
            for workers in (1, 2):
                settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
                with (
                    LocalCluster(n_workers=workers, **settings) as cluster,
                    Client(cluster) as client,
                ):
                    client.run(gg.set_num_threads, 1)
                    seconds[workers], reports[workers] = timed(
                        partial(gg.evaluate, x, y, protocol=GAUSSIAN, executor=client),
                        least=1 if count > 10_000 else 3,
                    )
        assert reports[1] == reports[2]
        gain = seconds[1] / seconds[2]
        figures = duration(seconds[2]), f"{gain:.2f}×", f"1.6× {verdict(gain >= 1.6)}"
        row(f"two single-thread Dask workers against one, {count:,} a side", *figures)


if __name__ == "__main__":
    main()
