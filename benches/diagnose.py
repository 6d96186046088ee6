"""What `diagnose` costs beyond `evaluate`, how it grows, and how well its claims hold."""

from __future__ import annotations

import math
import os
import statistics
import tempfile
from pathlib import Path
from typing import Any

import graphgauge as gg
import numpy as np
from harness import case, duration, main, row, timed, verdict

SIDE = 1000
FAMILIES = {
    "planar graphs": gg.datasets.planar,
    "trees": gg.datasets.tree,
    "block models": gg.datasets.sbm,
}


def beside_evaluate(work: str, *sets: Any, **options: Any) -> None:
    """Taking turns, they share any drift."""
    calls = [lambda f=f: f(*sets, **options) for f in (gg.diagnose, gg.evaluate)]
    turns = [[timed(call, budget=0.1, least=1)[0] for call in calls] for _ in range(5)]
    ours, plain = map(statistics.median, zip(*turns))
    goal = f"3× at most {verdict(ours <= 3 * plain)}"
    row(work, duration(ours), "evaluate", duration(plain), f"{ours / plain:.1f}× its time", goal)


@case
def against_evaluate() -> None:
    for name, family in FAMILIES.items():
        sets = [family(SIDE, seed=seed) for seed in range(3)]
        beside_evaluate(f"{SIDE:,} {name} a side", *sets[:2])
        beside_evaluate("  with as many training graphs", *sets)
    sets = [gg.datasets.planar(SIDE, seed=seed) for seed in range(3)]
    beside_evaluate("planar graphs, from networkx", *(each.to_networkx() for each in sets))
    beside_evaluate("planar graphs, spectre", *sets, protocol="spectre", validity="planar")
    small = [gg.datasets.erdos_renyi(SIDE, nodes=9, p=0.3, seed=seed) for seed in range(2)]
    beside_evaluate("graphs of 9 nodes", *small)


@case
def with_the_training_set() -> None:
    reference, samples = (gg.datasets.planar(SIDE, seed=seed) for seed in range(2))
    train, last = gg.datasets.planar(64_000, seed=2), None
    for size in (1000, 4000, 16_000, 64_000):
        seconds, _ = timed(lambda n=size: gg.diagnose(reference, samples, train[:n]), budget=0.5)
        growth = ["", ""]
        if last is not None:
            allowed = 4 * math.log(size) / math.log(size / 4)
            goal = f"{allowed:.1f}× at most {verdict(seconds <= allowed * last)}"
            growth = [f"{seconds / last:.1f}× the last", goal]
        row(f"{size:,} training graphs", duration(seconds), *growth)
        last = seconds


@case
def page() -> None:
    for nodes in (64, 500, 3000):
        reference, train = (gg.datasets.planar(12, nodes=nodes, seed=seed) for seed in range(2))
        found = gg.diagnose(reference, gg.perturb(train, "rewire_edges", 0.02), train)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "page.html")
            seconds, _ = timed(lambda: found.save_html(path), budget=0, least=1)  # noqa: B023
            row(
                f"the page, {nodes:,} nodes", duration(seconds), f"{path.stat().st_size // 1000} kB"
            )


@case
def claims_on_noise() -> None:
    """Both sets come from one generator, so every finding is a false alarm."""
    runs = 500
    for name, family in FAMILIES.items():
        alarms, features, inside = 0, 0, []
        for run in range(runs):
            found = gg.diagnose(family(40, seed=2 * run), family(40, seed=2 * run + 1), seed=run)
            alarms += not found.verdict.startswith("Nothing differs")
            features += bool(found.differences)
            for column, floor in found.floor.items():
                if floor.low < floor.high:
                    inside.append(floor.low <= found.report.scores[column].mmd2 <= floor.high)
        row(
            f"40 {name} a side",
            f"any finding {alarms / runs:.1%}",
            f"a feature {features / runs:.1%}",
            f"within the floor {np.mean(inside):.0%}",
        )


@case
def far_outside() -> None:
    """How often real graphs are called far outside, and how often a planted graph is."""
    pools = {name: family(600) for name, family in FAMILIES.items()}
    if "GRAPHGAUGE_DATA" in os.environ:
        folder = Path(os.environ["GRAPHGAUGE_DATA"], "graph-sets")
        pools["ENZYMES"] = gg.read_graphs(folder / "ENZYMES").drop_labels()
        pools["Ego-small"] = gg.read_graphs(folder / "ego_small.pkl")
    runs, random = 200, np.random.default_rng(1)
    dense = gg.datasets.erdos_renyi(runs, nodes=40, p=0.5)
    for name, pool in pools.items():
        shares = []
        for size, planted in ((40, 0), (100, 0), (40, 1)):
            said = 0
            for run in range(runs):
                drawn = pool[random.permutation(len(pool))[: 2 * size]]
                samples = gg.GraphSet.concat([drawn[size + planted :], dense[run : run + planted]])
                said += "far outside" in gg.diagnose(drawn[:size], samples, seed=run).verdict
            shares.append(f"{planted} planted among {size}: {said / runs:.1%}")
        row(name, *shares)


@case
def floor_of_the_planar_split() -> None:
    if "GRAPHGAUGE_DATA" not in os.environ:
        row("the planar split", "needs GRAPHGAUGE_DATA")
        return
    path = Path(os.environ["GRAPHGAUGE_DATA"], "graph-sets", "planar.pkl")
    reference, train = (gg.read_graphs(path, split) for split in ("test", "train"))
    evaluator = gg.Evaluator(reference, train, "spectre")
    found = gg.diagnose(reference, gg.datasets.planar(40), train, protocol="spectre")
    for samples, runs in ((10, 200), (40, 100), (512, 20)):
        ratios = [evaluator(gg.datasets.planar(samples, seed=run)).ratio for run in range(runs)]
        fresh = np.mean(ratios), *np.quantile(ratios, [0.05, 0.95])
        floor = found.floor_at(samples)["ratio"].to_dict().values()
        spans = ["{:.2f} ({:.2f} to {:.2f})".format(*each) for each in (fresh, floor)]
        row(f"the ratio with {samples} samples", spans[0], "floor", spans[1])


if __name__ == "__main__":
    main()
