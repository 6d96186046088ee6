"""SBM validity beside DiGress's own test: how often the verdicts agree, and how long each takes.

Run it in a Python that has graph-tool 2.53 to 2.68, since other releases measure a description
differently, with GRAPHGAUGE_DIGRESS naming a checkout of DiGress. If GRAPHGAUGE_DATA names the
folder of public data sets, the standard SBM set is compared too. graph-tool needs minutes for its
verdicts, so they are kept in the file that GRAPHGAUGE_SBM_VOTES names (by default in the temporary
folder) and reused.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
import sbm_published as published
from graphgauge.compat import spectre
from harness import case, main, race, row, verdict

GRAPHS_IN_A_FAMILY = 20
#: Description lengths closer than this, in nats, count as equal.
SAME_LENGTH = 1e-3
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
    "fewer edges between blocks": (0.3, 0.002, 0, 0),
}


def sample(index):
    """The family and the adjacency matrix of one graph."""
    rng = np.random.default_rng([2025, index])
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


def checkout():
    if "GRAPHGAUGE_DIGRESS" not in os.environ:
        sys.exit("Set GRAPHGAUGE_DIGRESS to the folder of a checkout of cvignac/DiGress.")
    return Path(os.environ["GRAPHGAUGE_DIGRESS"])


def read_matrices(path, split=None):
    graphs = gg.read_graphs(path, split=split).to_networkx()
    return [nx.to_numpy_array(graph, weight=None) > 0 for graph in graphs]


def digress_samples():
    return read_matrices(checkout() / "generated_samples" / "generated_samples_sbm.txt")


def graph_sets():
    sets = {"DiGress's samples": digress_samples()}
    if "GRAPHGAUGE_DATA" in os.environ:
        path = Path(os.environ["GRAPHGAUGE_DATA"]) / "graph-sets" / "sbm.pkl"
        for split in ("train", "test"):
            sets[f"standard set, {split}"] = read_matrices(path, split)
    for family, matrix in map(sample, range(GRAPHS_IN_A_FAMILY * len(FAMILIES))):
        sets.setdefault(family, []).append(matrix)
    return sets


def compare(test, matrices):
    """For each graph, the flags whose shares are the columns of the table."""
    default = Path(tempfile.gettempdir()) / "graphgauge-digress-votes.jsonl"
    path = Path(os.environ.get("GRAPHGAUGE_SBM_VOTES", default))
    runs = list(published.cached_runs(test, matrices, path))
    majority = np.array([sum(run["valid"] for run in each) >= 2 for each in runs])
    fits = gg.validity.SBM().fit(matrices)
    excess = fits.description_length - [min(run["length"] for run in each) for each in runs]
    columns = {
        "Valid by DiGress": majority,
        "Valid here": fits.valid,
        "Agree": fits.valid == majority,
        "Runs agree": [len(each) == 2 for each in runs],
        "Shorter here": excess < -SAME_LENGTH,
        "Longer here": excess > SAME_LENGTH,
    }
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def print_shares(name, flags):
    row(name, str(len(flags)), *(f"{flags[column].mean():.1%}" for column in flags.dtype.names))


@case
def agreement():
    test = published.load_test(checkout())
    sets = {name: compare(test, matrices) for name, matrices in graph_sets().items()}
    every = np.concatenate(list(sets.values()))
    row("Graphs", "Count", *every.dtype.names)
    for name, flags in sets.items():
        print_shares(name, flags)
    print_shares("all", every)
    first, second = zip(*(np.array_split(flags, 2) for flags in sets.values()))
    print_shares("first halves", np.concatenate(first))
    print_shares("second halves, not used in tuning", np.concatenate(second))
    row("agreement of 95%", verdict(every["Agree"].mean() >= 0.95))


@case
def formula():
    """The drop-in's tail probability beside DiGress's, for the same blocks."""
    test = published.load_test(checkout())
    matrices = [matrix for each in graph_sets().values() for matrix in each[:10]]
    fits = gg.validity.SBM().fit(matrices)
    for densities in ({}, {"p_intra": 0.4, "p_inter": 0.05}, {"p_intra": 1, "p_inter": 0}):
        errors = [
            spectre.is_sbm_graph(matrix, strict=False, **densities)
            - published.tail_probability(test, matrix, blocks, **densities)
            for matrix, blocks in zip(matrices, fits.blocks)
        ]
        worst = np.abs(errors).max()
        row(f"tail probability {densities}", f"off by {worst:.1e} at most", verdict(worst < 1e-9))


@case
def speed():
    test = published.load_test(checkout())
    matrices = digress_samples()[:12]
    race(
        f"SBM validity, {len(matrices)} of DiGress's samples",
        lambda: gg.is_valid(matrices, "sbm"),
        "DiGress, with graph-tool",
        lambda: [published.run(test, matrix, 1)["valid"] for matrix in matrices],
        target=50,
        agree=lambda ours, theirs: np.sum(ours != theirs) <= 1,
    )


if __name__ == "__main__":
    main()
