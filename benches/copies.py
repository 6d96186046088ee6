"""Near copies: how often the verdict is right, its cost, and its growth with the training set."""

from __future__ import annotations

import random
import sys
from pathlib import Path

import graphgauge as gg
from graphgauge.evaluation.copies import find_copies
from harness import case, duration, main, row, timed, verdict

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from copy_cases import planted

FAMILIES = {
    "planar graphs": gg.datasets.planar,
    "block models": gg.datasets.sbm,
    "trees": gg.datasets.tree,
    "lobsters": gg.datasets.lobster,
    "small communities": gg.datasets.community,
    "repeated grids": lambda count, seed: gg.datasets.grid(
        count, rows=(5, 9), columns=(5, 9), seed=seed
    ),
}


@case
def verdicts():
    """The share flagged of 100 copies among 300 fresh samples, and of 1,000 fresh ones alone."""
    row("graphs", "exact", "one change", "three changes", "fresh")
    for name, make in FAMILIES.items():
        train, held_out, fresh = make(200, seed=0), make(40, seed=1), make(1000, seed=2)
        shares = []
        for changes in (0, 1, 3):
            copies, _ = planted(train[:100].to_networkx(), changes, random.Random(0))
            found = find_copies(gg.GraphSet([*copies, fresh[:300]]), train, held_out)
            shares.append(f"{found.flags[:100].mean():.0%}")
        row(name, *shares, f"{find_copies(fresh, train, held_out).flags.mean():.1%}")


@case
def against_evaluate():
    for name, make in FAMILIES.items():
        sets = [make(1000, seed=seed) for seed in range(3)]
        whole, _ = timed(lambda sets=sets: gg.evaluate(*sets))
        time, _ = timed(lambda sets=sets: find_copies(*sets[1:], sets[0]))
        row(f"1,000 {name} a side", duration(time), f"{time / whole:.1f}× evaluate")


@case
def growth():
    for name, make in FAMILIES.items():
        samples, reference, seconds = make(1000, seed=1), make(100, seed=2), []
        for count in (1000, 10_000, 100_000):
            sets = samples, make(count, seed=0), reference
            time, found = timed(lambda sets=sets: find_copies(*sets), budget=0, least=1)
            seconds.append(time)
            row(f"1,000 {name} against {count:,}", duration(time), f"{found.flags.sum()} flagged")
        ratio = seconds[2] / seconds[1]
        row("ten times the graphs", f"{ratio:.1f}× the time", f"12.5× {verdict(ratio <= 12.5)}")


if __name__ == "__main__":
    main()
