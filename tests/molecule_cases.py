"""Seeded sets of small labelled graphs."""

import graphgauge as gg
import networkx as nx
import numpy as np


def molecule_graphs(count, seed=0, atoms="CCCNO"):
    """Trees with one more edge, whose attribute `label` holds atoms and bonds."""
    random, graphs = np.random.default_rng(seed), []
    for nodes in random.integers(6, 10, count):
        graph = nx.Graph((n, int(random.integers(max(0, n - 2), n))) for n in range(1, nodes))
        graph.add_edge(0, 3)
        for node in graph:
            graph.nodes[node]["label"] = atoms[random.integers(len(atoms))]
        for edge in graph.edges:
            graph.edges[edge]["label"] = 1 + int(random.random() < 0.2)
        graphs.append(graph)
    return graphs


def molecules(count, seed=0, atoms="CCCNO", edge_labels=True):
    graphs = molecule_graphs(count, seed, atoms)
    return gg.GraphSet(graphs, node_labels=True, edge_labels=edge_labels)
