"""Negatives for each positive and by degree, which no peer draws in the same way."""

from __future__ import annotations

import numpy as np
from graphgauge import links
from harness import case, duration, main, row, timed, verdict
from networks import power_law


@case
def hard_negatives_around_hubs():
    """Three hubs are linked to every node of a path. A quadratic method would take 100 times."""

    def seconds(nodes):
        path = np.arange(3, nodes)
        spokes = [np.stack([np.full_like(path, hub), path], axis=1) for hub in range(3)]
        network = links.Network(np.concatenate([*spokes, np.stack([path[:-1], path[1:]], axis=1)]))
        return timed(lambda: links.split(network, negatives="hard", ratio=20))[0]

    small, large = seconds(50_000), seconds(500_000)
    work, growth = "hard split, hubs of 500,000 edges", large / small
    row(work, duration(large), "", "", f"{growth:.0f}× a tenth", f"25× {verdict(growth < 25)}")


@case
def each_strategy():
    network = links.Network(power_law(200_000, 2_000_000), 200_000)
    for strategy in ("degree", "corrupt", "hard"):
        seconds = timed(lambda s=strategy: links.split(network, 10_000, 5000, negatives=s))[0]
        row(f"{strategy} split, 15,000 of 2 M edges held out", duration(seconds), "", "", "", "")


if __name__ == "__main__":
    main()
