"""One network, written in each format by other libraries."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from graphs import samples
from graphs.samples import written

GRAPH = nx.Graph()
GRAPH.add_nodes_from(range(12))
GRAPH.add_edges_from(nx.connected_watts_strogatz_graph(12, 4, 0.4, seed=0).edges)
EDGES = sorted(map(sorted, GRAPH.edges))
MATRIX = nx.to_numpy_array(GRAPH, dtype=np.int64)


def by_networkx(format, graph=GRAPH):
    return written(lambda file: getattr(nx, f"write_{format}")(graph, file))


def node_link(edges_key):
    edges = [{"source": a, "target": b} for a, b in EDGES]
    nodes = [{"id": node} for node in GRAPH]
    return json.dumps({"directed": False, "graph": {}, "nodes": nodes, edges_key: edges}).encode()


NETWORK_FILES = {
    **{f"a.{name}": by_networkx(name) for name in ("gml", "gexf", "graphml", "edgelist")},
    # Without the comments, which hold the time of writing.
    "a.adjlist": "\n".join(nx.generate_adjlist(GRAPH)).encode(),
    "a.net": by_networkx("pajek"),
    "links.json": node_link("links"),
    "edges.json": node_link("edges"),
    "lists.json": json.dumps(nx.to_dict_of_lists(GRAPH)).encode(),
    "sparse.mat": written(scipy.io.savemat, {"net": sp.csc_matrix(MATRIX, dtype=float)}),
    "dense.mat": written(scipy.io.savemat, {"A": MATRIX}, do_compression=True),
    "nested.mat": written(
        scipy.io.savemat, {"P": {"A": MATRIX, "id": "x", "c": samples.ragged([1, "a"])}}
    ),
    "a.mtx": written(scipy.io.mmwrite, sp.coo_matrix(MATRIX)),
    "sparse.npz": written(sp.save_npz, sp.csr_matrix(MATRIX)),
    "index.npz": written(np.savez, edge_index=np.transpose(EDGES)),
    "dense.npy": written(np.save, MATRIX),
    "pairs.npy": written(np.save, EDGES),
    "dense.pt": samples.torch_file([MATRIX]),
    "graph.pkl": pickle.dumps(GRAPH),
    "sparse.pkl": pickle.dumps(sp.csc_matrix(MATRIX)),
    "pairs.pkl": pickle.dumps(list(GRAPH.edges)),
    "ind.graph": pickle.dumps(nx.to_dict_of_lists(GRAPH), 2),
    "a.parquet": written(pd.DataFrame(EDGES, columns=["from", "to"]).to_parquet),
    "a.g6": nx.to_graph6_bytes(GRAPH),
    "digress.txt": samples.digress([MATRIX]),
    "tu.zip": samples.archive(samples.tu_files([GRAPH])),
}
