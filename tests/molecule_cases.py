"""Seeded sets of small labelled graphs."""

import graphgauge as gg
import networkx as nx
import numpy as np


def molecule_graphs(count, seed=0, atoms="CCCNO", name="label"):
    """Trees with one more edge, whose attribute `name` holds atoms and bonds."""
    random, graphs = np.random.default_rng(seed), []
    for nodes in random.integers(6, 10, count):
        graph = nx.Graph((n, int(random.integers(max(0, n - 2), n))) for n in range(1, nodes))
        graph.add_edge(0, 3)
        for node in graph:
            graph.nodes[node][name] = atoms[random.integers(len(atoms))]
        for edge in graph.edges:
            graph.edges[edge][name] = 1 + int(random.random() < 0.2)
        graphs.append(graph)
    return graphs


def molecules(count, seed=0, atoms="CCCNO", edge_labels=True):
    graphs = molecule_graphs(count, seed, atoms)
    return gg.GraphSet(graphs, node_labels=True, edge_labels=edge_labels)


#: A salt, a radical, stereochemistry, hydrogens, an isotope, a metal, and what is no molecule.
ODD_SMILES = [
    *("CC(=O)[O-].[Na+]", "Cl.CCN(CC)CCc1ccccc1", "C[CH2]", "[O]N1CCCCC1", "C[C@H](N)C(=O)O"),
    *("C[C@@H](N)C(=O)O", "C/C=C/C", "C/C=C\\C", "[H]OC([H])([H])[H]", "CO", "[2H]OC", "[H][H]"),
    *("[Fe]", "C1CCCCCCC1", "C" * 400, "", "None", "C1CC", "c1cccc1", "C(C)(C)(C)(C)C", "#C"),
]
_RINGS = ["c1ccc(*)cc1", "c1cc(*)ncc1", "C1CCN(*)CC1", "c1cc(*)sc1", "C1CC1*", "c1ccc2cc(*)ccc2c1"]
_LINKS = ["C*", "CC*", "C(=O)N*", "O*", "N*", "S(=O)(=O)*", "[C@H](C)*", "C=C*", "N=N*", "C(=O)*"]
_ENDS = ["C", "F", "Cl", "O", "N", "C#N", "C(F)(F)F", "C=O", "[N+](=O)[O-]", "Br", "OC"]


def druglike(count, seed=0):
    """SMILES of up to three linked rings."""
    random, found = np.random.default_rng(seed), []
    for rings in random.integers(1, 4, count):
        text = "*"
        for ring in range(rings):
            numbers = str.maketrans("12", f"{2 * ring + 1}{2 * ring + 2}")
            piece = random.choice(_LINKS).replace("*", random.choice(_RINGS).translate(numbers))
            text = text.replace("*", piece)
        found.append(text.replace("*", random.choice(_ENDS)))
    return found


def samples(count, seed=0, kinds=4, bonds=(1, 1, 1, 1, 2, 2, 3, 4)):
    """[X, E] pairs as a poor model gives them: many are in pieces or over a valence."""
    random, pairs = np.random.default_rng(seed), []
    for nodes in random.integers(1, 10, count):
        edges = random.choice(bonds, (nodes, nodes)) * (random.random((nodes, nodes)) < 1.6 / nodes)
        if 4 in bonds and nodes >= 6 and random.random() < 0.5:
            ring = np.arange(random.integers(5, 7))
            edges[: len(ring), : len(ring)] = 0
            edges[ring, np.roll(ring, 1)] = edges[np.roll(ring, 1), ring] = 4
        upper = np.triu(edges, 1)
        atoms = random.integers(kinds, size=nodes) * (random.random(nodes) < 0.6)
        pairs.append([atoms, upper + upper.T])
    return pairs
