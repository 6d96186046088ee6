"""Small networks and brute-force answers for the link-prediction tests."""

from itertools import combinations, permutations, product

import numpy as np
from graphgauge import links
from hypothesis import strategies as st

KINDS = ("undirected", "directed", "bipartite")
PARTS = ("train", "val", "test")
ARRAYS = (*PARTS, "train_neg", "val_neg", "test_neg")


def all_pairs(kind, size):
    if kind == "bipartite":
        return list(product(range(size[0]), range(size[1])))
    return list((permutations if kind == "directed" else combinations)(range(size), 2))


def listed(pairs, kind="directed"):
    """Pairs as tuples, with the lower node first if they are undirected."""
    rows = np.asarray(pairs).reshape(-1, 2).tolist()
    return [tuple(sorted(row) if kind == "undirected" else row) for row in rows]


def non_edges(network):
    return set(all_pairs(network.kind, network.num_nodes)) - set(listed(network.edges))


def random_network(kind, nodes, density, seed=0):
    size = (nodes, nodes // 2 + 1) if kind == "bipartite" else nodes
    pairs = np.array(all_pairs(kind, size))
    chosen = np.random.default_rng(seed).random(len(pairs)) < density
    chosen[seed % len(pairs)] = True
    return links.Network(pairs[chosen], size, directed=kind == "directed")


def networks(kinds=KINDS, densities=(0.05, 0.2, 0.5, 0.9)):
    parts = (
        st.sampled_from(kinds),
        st.integers(3, 24),
        st.sampled_from(densities),
        st.integers(0, 999),
    )
    return st.builds(random_network, *parts)


def large_network(nodes=30_000, edges=200_000, **options):
    """Large enough for the parallel paths, with hubs."""
    ends = nodes * np.random.default_rng(0).random((edges, 2)) ** 2
    return links.Network(ends.astype(int), nodes, **options)


def ring(nodes, steps=(1,)):
    return [(node, (node + step) % nodes) for node in range(nodes) for step in steps]


def id_pairs(network):
    return set(listed(network.ids_of(network.edges), network.kind))
