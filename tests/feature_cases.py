"""Seeded graphs for the tests of labelled descriptors and scores."""

import graphgauge as gg
import networkx as nx
import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.spatial import Delaunay


def label(graph, seed, atoms=3, bonds=2):
    random = np.random.default_rng(seed)
    for node in graph:
        graph.nodes[node]["label"] = int(random.integers(atoms))
    for edge in graph.edges:
        graph.edges[edge]["label"] = 1 + int(random.integers(bonds))
    return graph


def molecule(seed, nodes=9):
    """A labelled tree with one more edge."""
    random = np.random.default_rng(seed)
    graph = nx.Graph(
        (node, int(random.integers(max(0, node - 3), node))) for node in range(1, nodes)
    )
    graph.add_edge(*random.choice(nodes, 2, replace=False).tolist())
    return label(graph, seed)


def planar(seed, nodes=40):
    triangles = Delaunay(np.random.default_rng(seed).random((nodes, 2))).simplices.tolist()
    return nx.Graph(edge for a, b, c in triangles for edge in ((a, b), (b, c), (a, c)))


def labelled(graphs):
    return gg.GraphSet(graphs, node_labels="label", edge_labels="label")


def gram(rows):
    """The products of hashed rows, whose columns are too many for SciPy to transpose."""
    _, columns = np.unique(rows.indices, return_inverse=True)
    narrow = csr_matrix((rows.data, columns, rows.indptr), (rows.shape[0], rows.nnz + 1))
    return (narrow @ narrow.T).toarray()


def small_graphs(most=9):
    def build(nodes, density, seed):
        return label(nx.gnp_random_graph(nodes, density, seed=seed), seed, atoms=2)

    densities = st.sampled_from([0.1, 0.25, 0.5, 0.8, 1])
    return st.builds(build, st.integers(0, most), densities, st.integers(0, 999))
