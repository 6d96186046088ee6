"""Validity, uniqueness and novelty beside PolyGraph, at scale, and on graphs full of symmetry."""

from __future__ import annotations

import graphgauge as gg
import networkx as nx
import numpy as np
from harness import case, duration, main, race, row, timed, verdict


@case
def planar():
    from polygraph.metrics import VUN

    train = gg.datasets.planar(4096, seed=0).to_networkx()
    fresh = gg.datasets.planar(896, seed=1).to_networkx()
    for graph in fresh[::4]:
        graph.add_edge(0, 1)
    generated = fresh + fresh[:64] + train[:64]

    def is_planar(graph):
        return nx.is_connected(graph) and nx.is_planar(graph)

    names = {"valid": "valid", "unique": "unique", "novel": "novel", "vun": "valid_unique_novel"}
    race(
        "V.U.N., 1,024 planar graphs against 4,096, from networkx",
        lambda: gg.vun(generated, train, "planar"),
        "PolyGraph",
        lambda: VUN(train, is_planar).compute(generated),
        target=50,
        agree=lambda ours, theirs: all(getattr(ours, a) == theirs[b] for a, b in names.items()),
    )


@case
def growth():
    seconds = []
    for count in (100_000, 1_000_000):
        upper = np.triu(
            np.random.default_rng(0).integers(4, size=(count, 12, 12), dtype="u1") < 1, 1
        )
        graphs = gg.GraphSet.from_adjacency(upper | upper.transpose(0, 2, 1))
        time, result = timed(lambda graphs=graphs: gg.vun(graphs))
        seconds.append(time)
        row(f"uniqueness, {count:,} graphs of 12 nodes", duration(time), f"{result.unique:.3f}")
    ratio = seconds[1] / seconds[0]
    row("ten times the graphs", f"{ratio:.1f}× the time", f"13× {verdict(ratio <= 13)}")


SYMMETRIC = {
    "star": lambda: nx.star_graph(100_000),
    "cycle": lambda: nx.cycle_graph(100_000),
    "binary tree": lambda: nx.balanced_tree(2, 16),
    "forest of equal trees": lambda: nx.disjoint_union_all([nx.balanced_tree(3, 3)] * 2000),
    "grid": lambda: nx.grid_2d_graph(300, 300),
    "torus": lambda: nx.grid_2d_graph(300, 300, periodic=True),
    "clique": lambda: nx.complete_graph(1000),
    "hypercube": lambda: nx.hypercube_graph(12),
    "random cubic graph": lambda: nx.random_regular_graph(3, 20_000, seed=0),
    "random 20-regular graph": lambda: nx.random_regular_graph(20, 2000, seed=0),
    "Paley graph": lambda: nx.Graph(nx.paley_graph(1009)),
    "rook's graph": lambda: nx.line_graph(nx.complete_bipartite_graph(30, 30)),
}


@case
def symmetric():
    for name, build in SYMMETRIC.items():
        matrix = nx.to_scipy_sparse_array(build())
        order = np.random.default_rng(0).permutation(matrix.shape[0])
        pair = gg.GraphSet([matrix, matrix[order][:, order]])
        time, classes = timed(lambda pair=pair: gg.isomorphism_classes(pair), budget=0.2)
        if classes.tolist() != [0, 0]:
            raise AssertionError(f"the two numberings of the {name} were not matched")
        row(f"isomorphism, {name}, {len(order):,} nodes", duration(time))


if __name__ == "__main__":
    main()
