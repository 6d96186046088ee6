"""SBM validity beside graph-tool: how often the verdicts agree, and how long each takes.

Run it in a Python that has graph-tool. graph-tool needs minutes for its verdicts, so they are kept
in the file that GRAPHGAUGE_SBM_VOTES names (by default in the temporary folder) and reused.
"""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

import graph_tool.all as gt
import graphgauge as gg
import numpy as np
from harness import case, main, race, row, verdict
from scipy.stats import chi2

GRAPHS = 320
#: Density inside blocks, density between blocks, share of edges rewired, and nodes added.
FAMILIES = {
    "clean": (0.3, 0.005, 0, 0),
    "2% of edges rewired": (0.3, 0.005, 0.02, 0),
    "10% of edges rewired": (0.3, 0.005, 0.1, 0),
    "15% of edges removed": (0.255, 0.00425, 0, 0),
    "denser blocks": (0.38, 0.005, 0, 0),
    "more edges between blocks": (0.3, 0.012, 0, 0),
    "3 nodes added": (0.3, 0.005, 0, 3),
    "weak blocks": (0.2, 0.02, 0, 0),
}


def sample(index):
    """The family and the adjacency matrix of one graph."""
    rng = np.random.default_rng([2024, index])
    family = list(FAMILIES)[index % len(FAMILIES)]
    inside, between, rewired, added = FAMILIES[family]
    sizes = rng.integers(20, 41, rng.integers(2, 6))
    block = rng.permutation(np.repeat(np.arange(-1, len(sizes)), [added, *sizes]))
    density = np.where(block[:, None] == block, inside, between)
    density[block < 0] = density[:, block < 0] = 0.05
    upper = np.triu(rng.random(density.shape) < density, 1)
    matrix = upper | upper.T
    for edge in np.argwhere(upper):
        if rng.random() < rewired:
            kept, old = rng.permutation(edge)
            new = rng.choice(np.setdiff1d(np.flatnonzero(~matrix[kept]), kept))
            matrix[[kept, old], [old, kept]] = False
            matrix[[kept, new], [new, kept]] = True
    return family, matrix


def published_test(matrix, seed):
    """graph-tool's fit, to a directed graph with both arcs of each edge, and the verdict on it."""
    gt.seed_rng(seed)
    np.random.seed(seed)
    graph = gt.Graph()
    graph.add_vertex(len(matrix))
    graph.add_edge_list(np.argwhere(matrix))
    state = gt.minimize_blockmodel_dl(graph)
    for _ in range(100):
        state.multiflip_mcmc_sweep(beta=np.inf, niter=10)
    blocks = np.unique(state.get_blocks().a, return_inverse=True)[1]
    members = np.eye(blocks.max() + 1)[blocks]
    sizes = members.sum(0)
    density = members.T @ matrix @ members / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    wanted = np.where(np.eye(len(sizes)), 0.3, 0.005)
    tail = chi2.sf((density - wanted) ** 2 / (density * (1 - density) + 1e-6), 1).mean()
    valid = 2 <= len(sizes) <= 5 and sizes.min() >= 20 and sizes.max() <= 40 and tail > 0.9
    return {"valid": bool(valid), "length": state.entropy(), "blocks": blocks.tolist()}


def votes():
    """For each graph two runs of graph-tool, and a third if they differ."""
    default = Path(tempfile.gettempdir()) / "graphgauge-sbm-votes.jsonl"
    path = Path(os.environ.get("GRAPHGAUGE_SBM_VOTES", default))
    path.touch()
    known = [json.loads(line) for line in path.read_text().splitlines()]
    for index in range(len(known), GRAPHS):
        matrix = sample(index)[1]
        runs = [published_test(matrix, seed) for seed in (1, 2)]
        if runs[0]["valid"] != runs[1]["valid"]:
            runs.append(published_test(matrix, 3))
        known.append(runs)
        with path.open("a") as lines:
            print(json.dumps(runs), file=lines)
    return known


def percent(flags):
    return f"{100 * np.mean(flags):.1f}%"


@case
def agreement():
    runs = votes()
    families, matrices = zip(*map(sample, range(GRAPHS)))
    fits = gg.validity.SBM().fit(matrices)
    majority = np.array([sum(run["valid"] for run in each) >= 2 for each in runs])
    repeatable = np.array([len(each) == 2 for each in runs])
    excess = fits.description_length - [min(run["length"] for run in each) for each in runs]
    row("Graphs", "Count", "Valid by graph-tool", "Valid here", "Agree", "graph-tool runs agree")
    for family in (*FAMILIES, "all"):
        chosen = np.array([family in (own, "all") for own in families])
        columns = (majority, fits.valid, fits.valid == majority, repeatable)
        row(family, str(chosen.sum()), *(percent(column[chosen]) for column in columns))
    row("second half, not used in tuning", percent((fits.valid == majority)[GRAPHS // 2 :]))
    row("agreement of 95%", verdict(np.mean(fits.valid == majority) >= 0.95))
    row("shorter description than graph-tool's best", percent(excess < -1e-3))
    row("longer description", percent(excess > 1e-3))


@case
def speed():
    matrices = [sample(index)[1] for index in range(0, 12 * len(FAMILIES), len(FAMILIES))]
    race(
        f"SBM validity, {len(matrices)} graphs",
        lambda: gg.is_valid(matrices, "sbm"),
        "graph-tool",
        lambda: [published_test(matrix, 1)["valid"] for matrix in matrices],
        target=50,
        agree=lambda ours, theirs: np.sum(ours != theirs) <= 1,
    )


if __name__ == "__main__":
    main()
