"""`gg.statistics` beside igraph and NetworKit, each from graphs in its own form.

The peers compute only the four figures that both have a call for, and graphgauge all twenty.
"""

from __future__ import annotations

import time
from typing import Any

import graphgauge as gg
import igraph
import networkit as nk
import numpy as np
from harness import case, duration, main, row, timed, verdict

FIGURES = ("components", "mean_clustering", "assortativity", "path_length")
TARGET = 5


def with_igraph(graph: Any) -> list[float]:
    return [
        len(graph.connected_components()),
        graph.transitivity_avglocal_undirected(mode="zero"),
        graph.assortativity_degree(),
        graph.average_path_length(),
    ]


def with_networkit(graph: Any) -> list[float]:
    """Its assortativity takes each edge one way, and so is another number."""
    degrees = nk.centrality.DegreeCentrality(graph).run().scores()
    nk.correlation.Assortativity(graph, degrees).run()
    # The searches run on every core. For a connected graph, this is 1 over the mean distance.
    closeness = nk.centrality.Closeness(graph, True, nk.centrality.ClosenessVariant.GENERALIZED)
    return [
        nk.components.ConnectedComponents(graph).run().numberOfComponents(),
        np.mean(nk.centrality.LocalClusteringCoefficient(graph, True).run().scores()),
        np.nan,
        np.mean(np.reciprocal(closeness.run().scores())),
    ]


def beside_both(work: str, graphs: gg.GraphSet) -> None:
    seconds, found = timed(lambda: gg.statistics(graphs), budget=1.0)
    ours = np.column_stack([found[name] for name in FIGURES])
    for name, compute, convert in [
        ("igraph", with_igraph, lambda g: igraph.Graph(len(g), list(g.edges))),
        ("NetworKit", with_networkit, nk.nxadapter.nx2nk),
    ]:
        converted = [convert(graph.to_networkx()[0]) for graph in graphs]
        start = time.perf_counter()
        theirs = np.array([compute(graph) for graph in converted])
        peer_seconds = time.perf_counter() - start
        compared = ~np.isnan(theirs)
        np.testing.assert_allclose(ours[compared], theirs[compared], rtol=1e-9, atol=1e-12)
        ratio = peer_seconds / seconds
        goal = f"{TARGET}× {verdict(ratio >= TARGET)}"
        row(work, duration(seconds), name, duration(peer_seconds), f"{ratio:,.1f}×", goal)


@case
def small_graphs() -> None:
    beside_both("statistics of 10,000 planar graphs of 64 nodes", gg.datasets.planar(10_000))


@case
def scale_free_graph() -> None:
    graph = gg.datasets.barabasi_albert(1, nodes=20_000, m=3)
    beside_both("statistics of a scale-free graph of 20,000 nodes", graph)


@case
def planar_graph() -> None:
    """Long paths leave the searches less to share."""
    beside_both("statistics of a planar graph of 20,000 nodes", gg.datasets.planar(1, nodes=20_000))


if __name__ == "__main__":
    main()
