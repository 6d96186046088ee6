"""What must not matter, for every descriptor, kernel and estimator."""

from itertools import product

import graphgauge as gg
import networkx as nx
import numpy as np
import oracles
import pytest
from graphgauge.descriptors.catalog import NAMED

ESTIMATORS = ["unbiased", "biased", "paired", "linear"]
# These kernels refuse columns that are labels or hashes.
NEED_COLUMNS = {"gaussian_emd", "energy_emd", "energy_log"}


def labelled(graphs):
    graphs = [nx.convert_node_labels_to_integers(graph) for graph in graphs]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: node % 3 for node in graph}, "label")
        nx.set_edge_attributes(graph, {(a, b): (a + b) % 2 for a, b in graph.edges}, "label")
    return graphs


def as_set(graphs):
    return gg.GraphSet(graphs, node_labels=True, edge_labels=True)


SMALL = [graph for graph in oracles.zoo() if len(graph) <= 70]
SIDES = [
    labelled(SMALL),
    labelled(nx.gnp_random_graph(8 + seed, 0.2, seed=seed) for seed in range(len(SMALL))),
]


def table(descriptor, x, y, estimators=ESTIMATORS):
    x, y = descriptor.rows(as_set(x)), descriptor.rows(as_set(y))
    kernels = [k for k in oracles.KERNELS if not (descriptor.sparse and k.name in NEED_COLUMNS)]
    return [gg.mmd2(x, y, kernel, name) for kernel, name in product(kernels, estimators)]


each_descriptor = pytest.mark.parametrize("descriptor", NAMED.values(), ids=NAMED)


@each_descriptor
def test_node_order(descriptor):
    moved = [[oracles.shuffled(graph, i) for i, graph in enumerate(side)] for side in SIDES]
    assert table(descriptor, *moved) == pytest.approx(
        table(descriptor, *SIDES), rel=1e-11, abs=1e-13
    )


@each_descriptor
def test_graph_order(descriptor):
    random = np.random.default_rng(0)
    moved = [[side[i] for i in random.permutation(len(side))] for side in SIDES]
    assert table(descriptor, *moved, ESTIMATORS[:2]) == table(descriptor, *SIDES, ESTIMATORS[:2])
    # The other two match graphs by position, so only an order that keeps the matches is free.
    even = [side[: len(side) // 2 * 2] for side in SIDES]
    backwards = table(descriptor, *(side[::-1] for side in even), ESTIMATORS[2:])
    assert backwards == pytest.approx(
        table(descriptor, *even, ESTIMATORS[2:]), rel=1e-11, abs=1e-13
    )


@each_descriptor
def test_swapping_the_sets(descriptor):
    swapped = table(descriptor, *SIDES[::-1])
    assert swapped == pytest.approx(table(descriptor, *SIDES), rel=1e-11, abs=1e-13)


@each_descriptor
def test_thread_count(descriptor, at_each_thread_count):
    first, *others = at_each_thread_count(lambda: table(descriptor, *SIDES))
    assert others == [first, first]
