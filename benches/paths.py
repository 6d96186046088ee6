"""Path heuristics beside NetworKit and igraph, and the time of baselines and of hard negatives.

Where a peer would take an hour for all pairs, its time is that of a random sample, scaled up by
the number of searches that it needs. The row then says how large the sample was.
"""

from __future__ import annotations

import numpy as np
from graphgauge import links
from harness import case, duration, main, row, timed, verdict
from networks import power_law

NODES, EDGES, PAIRS = 100_000, 1_000_000, 100_000


def work_to_do():
    """A pruned graph of 1 M edges; and held-out edges and negatives, half each, in random order."""
    edges = power_law(NODES, EDGES + PAIRS // 2)
    split = links.split(links.Network(edges, NODES), PAIRS // 2, 0, train_ratio=0)
    pairs = np.concatenate([split.test, split.test_neg])
    return split.pruned, np.random.default_rng(0).permutation(pairs)


def networkit_graph(network):
    import networkit

    graph = networkit.Graph(NODES)
    graph.addEdges(tuple(links.to_edge_index(network.edges)))
    return graph


def beside_fastest(work: str, ours: float, peers: dict[str, float]) -> None:
    for name, seconds in peers.items():
        goal = f"5× {verdict(seconds >= 5 * ours)}" if seconds == min(peers.values()) else ""
        row(work, duration(ours), name, duration(seconds), f"{seconds / ours:,.1f}×", goal)


@case
def shortest_path():
    import igraph
    import networkit

    network, pairs = work_to_do()
    ours, scores = timed(lambda: links.score(network, pairs, "shortest_path"))
    theirs, other = networkit_graph(network), igraph.Graph(NODES, network.edges.tolist())

    def from_both_ends(sample):
        search = networkit.distance.BidirectionalBFS
        return [search(theirs, *pair, False).run().getDistance() for pair in sample.tolist()]

    def from_one_end(sample):
        return [other.distances(*pair)[0][0] for pair in sample.tolist()]

    sources = len(np.unique(pairs[:, 0]))
    peers = {}
    for name, peer, size, searches in [
        ("NetworKit, from both ends", from_both_ends, PAIRS, PAIRS),
        ("igraph, from 100 pairs", from_one_end, 100, sources),
    ]:
        seconds, found = timed(lambda p=peer, size=size: p(pairs[:size]), budget=0, least=1)
        distances = np.array(found, float)
        assert np.array_equal(scores[:size], np.where(distances < NODES, 1 / distances, 0)), name
        peers[name] = seconds * searches / size
    beside_fastest("shortest path, 100,000 pairs on 1 M edges", ours, peers)


@case
def katz():
    """igraph has no Katz index of pairs.

    NetworKit's gives lower values than the sum over walks, so ours are checked against SciPy.
    """
    import networkit
    import scipy.sparse

    network, pairs = work_to_do()
    ours, scores = timed(lambda: links.score(network, pairs, "katz:length=5"), budget=0, least=1)
    matrix = scipy.sparse.csr_matrix((np.ones(EDGES), tuple(network.edges.T)), (NODES, NODES))
    matrix = 0.005 * (matrix + matrix.T)
    for (source, target), score in zip(pairs[:20], scores):
        walks, total = np.eye(1, NODES, source)[0], 0.0
        for _ in range(5):
            walks = matrix @ walks
            total += walks[target]
        assert total == 0 or np.isclose(score, total, rtol=1e-10, atol=0)

    graph = networkit_graph(network)  # the index does not keep it alive
    index = networkit.linkprediction.KatzIndex(graph, 5, 0.005)
    sample = list(map(tuple, pairs[:30].tolist()))
    seconds = timed(lambda: [index.run(*pair) for pair in sample], budget=0, least=1)[0]
    # It is credited with one search for each source, and with every thread at full speed.
    searches = len(np.unique(pairs[:, 0])) / networkit.getMaxNumberOfThreads()
    scaled = seconds * searches / len(sample)
    beside_fastest("Katz, 100,000 pairs on 1 M edges", ours, {"NetworKit, from 30 pairs": scaled})


@case
def l3_and_pagerank():
    network, pairs = work_to_do()
    for name in ("l3", "ppr:tolerance=5e-5"):
        seconds = timed(lambda name=name: links.score(network, pairs, name), budget=0, least=1)[0]
        row(f"{name}, 100,000 pairs on 1 M edges", duration(seconds), "", "", "", "")


@case
def default_baselines():
    split = links.split(links.Network(power_law(NODES, EDGES), NODES))
    seconds = timed(lambda: str(links.baselines(split)))[0]
    row("default baselines and their tables, 1 M edges", duration(seconds), "", "", "", "")


@case
def hard_negatives_beside_smaller_hubs():
    """Each neighbour of one hub also has a hub of 600. A quadratic method would take 100 times."""

    def seconds(leaves):
        hubs = leaves // 600
        nodes = np.arange(leaves) + hubs + 1
        spokes = [np.stack([ends, nodes], axis=1) for ends in (0 * nodes, 1 + nodes % hubs)]
        network = links.Network(np.concatenate(spokes))
        return timed(lambda: links.split(network, negatives="hard", ratio=20))[0]

    small, large = seconds(30_000), seconds(300_000)
    work, growth = "hard split, a hub of 300,000 edges beside 500 others", large / small
    row(work, duration(large), "", "", f"{growth:.0f}× a tenth", f"25× {verdict(growth < 25)}")


if __name__ == "__main__":
    main()
