"""Getting graphs in: conversion, files, data sets and perturbations."""

from __future__ import annotations

import pickle
import tempfile
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
import scipy.io
import scipy.sparse as sp
from graphgauge import links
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


def same_network(ours, theirs):
    return ours.num_edges == theirs.num_edges


@case
def tables():
    """Our parser against a library's, whose numbered ids then make the same network."""
    import polars as pl
    import pyarrow as pa
    import pyarrow.csv

    def by_arrow(path):
        source, target = pyarrow.csv.read_csv(path).columns
        ids = pa.chunked_array(source.chunks + target.chunks).combine_chunks().dictionary_encode()
        return links.Network(ids.indices.to_numpy().reshape(2, -1).T, len(ids.dictionary))

    def by_polars(path):
        frame = pl.read_csv(path)
        ids = pl.concat(frame.get_columns())
        if ids.dtype == pl.String:
            ids = ids.cast(pl.Categorical).to_physical()
        return links.Network.from_ids(ids.to_numpy().reshape(2, -1).T)

    edges = np.random.default_rng(0).integers(300_000, size=(3_000_000, 2))
    numbers = pl.DataFrame(edges, ["source", "target"])
    names = numbers.select(pl.format("n{}", column).alias(column) for column in numbers.columns)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for ids, frame in [("numbers", numbers), ("text", names)]:
            frame.write_csv(path)
            for peer_name, peer in [("pyarrow", by_arrow), ("Polars", by_polars)]:
                race(
                    f"CSV to network, 3 M edges, {ids} as ids",
                    lambda: links.read_network(path),
                    peer_name,
                    lambda peer=peer: peer(path),
                    agree=same_network,
                )


@case
def other_formats():
    graph = nx.gnm_random_graph(10_000, 50_000, seed=0)
    nx.set_node_attributes(graph, {node: node % 5 for node in graph}, "atom")
    ends = np.random.default_rng(0).integers(100_000, size=(2, 1_000_000))
    with tempfile.TemporaryDirectory() as folder:
        graphml, market = Path(folder, "a.graphml"), Path(folder, "a.mtx")
        nx.write_graphml(graph, graphml)
        race(
            "GraphML, 50,000 edges",
            lambda: gg.read_graphs(graphml, node_labels="atom"),
            "networkx",
            lambda: gg.GraphSet(nx.read_graphml(graphml), node_labels="atom"),
            agree=lambda ours, theirs: ours == theirs,
        )
        scipy.io.mmwrite(market, sp.coo_matrix((np.full(ends.shape[1], 0.5), ends), (100_000,) * 2))
        race(
            "Matrix Market, 1 M entries",
            lambda: links.read_network(market),
            "SciPy, unchecked",
            lambda: links.Network(scipy.io.mmread(market)),
            agree=same_network,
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
