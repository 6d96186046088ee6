"""Oracles and strategies shared by the tests of graph input."""

import zlib

import graphgauge as gg
import networkx as nx
import numpy as np
from hypothesis import strategies as st


def structure(graphs):
    """Each graph of a set as its node count and its sorted edges, straight from the arrays."""
    node_starts, arc_starts, neighbors = (array.tolist() for array in graphs.arrays[:3])
    result = []
    for first, end in zip(node_starts, node_starts[1:]):
        rows = [neighbors[arc_starts[node] : arc_starts[node + 1]] for node in range(first, end)]
        arcs = [(a, b) for a, row in enumerate(rows) for b in row]
        assert arcs == sorted({*arcs, *((b, a) for a, b in arcs)})
        assert all(a != b for a, b in arcs)
        result.append((end - first, [(a, b) for a, b in arcs if a < b]))
    return result


def structure_of_networkx(graphs):
    result = []
    for graph in graphs:
        number = {node: index for index, node in enumerate(graph)}
        edges = {tuple(sorted((number[a], number[b]))) for a, b in graph.edges() if a != b}
        result.append((len(graph), sorted(edges)))
    return result


def digest(graphs):
    labels = [array.tolist() for array in graphs.arrays[3:] if array is not None]
    return zlib.crc32(repr((structure(graphs), labels)).encode())


def totals(graphs):
    return len(graphs), graphs.num_nodes.sum(), graphs.num_edges.sum()


@st.composite
def networkx_graphs(draw, least=0):
    """Graphs on both sides of each size at which the core changes its method."""
    size = draw(st.one_of(st.integers(least, 9), st.sampled_from([64, 65, 128, 129, 256, 257])))
    most = min(size * (size - 1) // 2, 3 * size)
    return nx.gnm_random_graph(size, draw(st.integers(0, most)), seed=draw(st.integers(0, 999)))


def graph_lists(least=0):
    return st.lists(networkx_graphs(least), min_size=1, max_size=4)


def molecule():
    graph = nx.Graph()
    graph.add_nodes_from([(7, {"atom": "C"}), (3, {"atom": "O"}), (5, {"atom": "C"})])
    graph.add_edges_from([(5, 7, {"bond": 1.5}), (3, 7, {"bond": 2})])
    return graph


def with_random_labels(graphs):
    """A set of these graphs with three kinds of node and two kinds of edge."""
    random = np.random.default_rng(0)
    for graph in graphs:
        for node in graph:
            graph.nodes[node]["label"] = "CNO"[random.integers(3)]
        for edge in graph.edges:
            graph.edges[edge]["label"] = int(random.integers(1, 3))
    return gg.GraphSet(graphs, node_labels=True, edge_labels=True)
