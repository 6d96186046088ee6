"""What `diagnose` costs beyond `evaluate`, how it grows with the training set, and its page."""

from __future__ import annotations

import math
import statistics
import tempfile
from pathlib import Path
from typing import Any

import graphgauge as gg
from harness import case, duration, main, row, timed, verdict

SIDE = 1000
FAMILIES = {
    "planar graphs": gg.datasets.planar,
    "trees": gg.datasets.tree,
    "block models": gg.datasets.sbm,
}


def beside_evaluate(work: str, *sets: Any, **options: Any) -> None:
    """Both print their result. Taking turns, they share any drift."""
    calls = [lambda f=f: str(f(*sets, **options)) for f in (gg.diagnose, gg.evaluate)]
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


if __name__ == "__main__":
    main()
