"""Getting graphs in: conversion, files, data sets and perturbations."""

from __future__ import annotations

import pickle
import tempfile
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
import scipy.sparse as sp
from harness import case, duration, main, race, row, timed


def same_edges(ours, theirs):
    return ours.num_edges.tolist() == [graph.number_of_edges() for graph in theirs]


@case
def conversion():
    import networkit
    from torch_geometric.utils import from_networkx

    planar = gg.datasets.planar(8192)
    graphs = planar.to_networkx()
    race(
        "convert 8,192 planar networkx graphs",
        lambda: gg.GraphSet(graphs),
        "NetworKit",
        lambda: [networkit.nxadapter.nx2nk(graph) for graph in graphs],
        agree=lambda ours, theirs: ours.num_edges.tolist() == [g.numberOfEdges() for g in theirs],
    )
    race(
        "convert 40 planar networkx graphs",
        lambda: gg.GraphSet(graphs[:40]),
        "PyG",
        lambda: [from_networkx(graph) for graph in graphs[:40]],
        agree=lambda ours, theirs: (2 * ours.num_edges).tolist() == [g.num_edges for g in theirs],
    )
    dense = [nx.to_numpy_array(graph, dtype=np.float32) for graph in graphs[:512]]
    sparse = list(map(sp.csr_array, dense))
    for name, items, peer in [
        ("dense", dense, nx.from_numpy_array),
        ("SciPy", sparse, nx.from_scipy_sparse_array),
    ]:
        race(
            f"convert 512 {name} matrices",
            lambda items=items: gg.GraphSet(items),
            "networkx",
            lambda items=items, peer=peer: list(map(peer, items)),
            agree=same_edges,
        )


@case
def files():
    graphs = gg.datasets.planar(512).to_networkx()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "a.pkl").write_bytes(pickle.dumps(graphs))
        (folder / "a.g6").write_bytes(b"".join(map(nx.to_graph6_bytes, graphs)))
        (folder / "a.s6").write_bytes(b"".join(map(nx.to_sparse6_bytes, graphs)))
        np.savez(folder / "a.npz", *(nx.to_numpy_array(graph, dtype=bool) for graph in graphs))
        (folder / "lists").mkdir()
        for number, graph in enumerate(graphs):
            nx.write_edgelist(graph, folder / "lists" / f"{number:04}.txt", data=False)
        for file, peer_name, peer in [
            ("a.pkl", "pickle", lambda path: pickle.loads(path.read_bytes())),
            ("a.g6", "networkx", nx.read_graph6),
            ("a.s6", "networkx", nx.read_sparse6),
            ("a.npz", "networkx", lambda path: [*map(nx.from_numpy_array, np.load(path).values())]),
            ("lists", "networkx", lambda path: [*map(nx.read_edgelist, sorted(path.iterdir()))]),
        ]:
            race(
                f"read 512 planar graphs from {Path(file).suffix or 'a folder of edge lists'}",
                lambda file=file: gg.read_graphs(folder / file),
                peer_name,
                lambda file=file, peer=peer: peer(folder / file),
                agree=same_edges,
            )


@case
def growth():
    """Ten times the graphs should take ten times as long."""
    with tempfile.TemporaryDirectory() as folder:
        path, lines = Path(folder, "a.graphs"), Path(folder, "a.g6")
        few = gg.datasets.erdos_renyi(1000, nodes=(20, 40))
        text = b"".join(map(nx.to_graph6_bytes, few.to_networkx()))
        for count in (100_000, 1_000_000):

            def report(work, call, count=count):
                seconds, result = timed(call, budget=0)
                assert len(result) == count
                each = f"{duration(seconds / count)} a graph"
                row(
                    f"{work}, {count:,} graphs of 20 to 40 nodes",
                    duration(seconds),
                    each,
                    "",
                    "",
                    "",
                )
                return result

            graphs = report("generate", lambda n=count: gg.datasets.erdos_renyi(n, nodes=(20, 40)))
            report("rewire", lambda graphs=graphs: gg.perturb(graphs, "rewire_edges", 0.1))
            graphs.save(path)
            assert report("read our format", lambda: gg.read_graphs(path)) == graphs
            lines.write_bytes(text * (count // len(few)))
            assert report("read graph6", lambda: gg.read_graphs(lines))[-len(few) :] == few


if __name__ == "__main__":
    main()
