"""One call that tests a user's descriptor."""

from __future__ import annotations

from typing import Callable

import numpy as np

from graphgauge import datasets
from graphgauge._base.errors import InputError, check_seed
from graphgauge.descriptors.base import Descriptor
from graphgauge.descriptors.catalog import as_descriptor, name_of
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.kernels import EnergyTV
from graphgauge.rows import Rows

_MOST_GRAPHS = 64


def check_descriptor(
    descriptor: Descriptor | Callable[[GraphSet], object], graphs: object = None, *, seed: int = 0
) -> None:
    """Test that a descriptor keeps the promises on which ``evaluate`` relies.

    Its rows must be finite, the same in every call, and depend neither on the other graphs of a
    batch nor on how the nodes are numbered. Differences in the sixth digit are allowed.

    Args:
        descriptor: A ``Descriptor``, or a function from a ``GraphSet`` to rows.
        graphs: Graphs that it is meant for, of which 64 are used; by default, small connected ones.
        seed: Seeds those graphs, and the new order of the nodes.

    Raises:
        InputError: Naming the promise that is broken, and a graph that shows it.

    >>> import graphgauge as gg
    >>> gg.descriptors.check_descriptor(lambda graphs: graphs.num_edges)
    >>> gg.descriptors.check_descriptor(lambda graphs: graphs.num_edges / graphs.num_edges.max())
    Traceback (most recent call last):
    graphgauge.InputError: <lambda> depends on the other graphs of its batch: ...
    """
    descriptor, seed = as_descriptor(descriptor), check_seed(seed)
    if graphs is None:
        makers = datasets.planar, datasets.tree, datasets.barabasi_albert
        graphs = GraphSet.concat(make(8, nodes=(5, 24), seed=seed) for make in makers)
    sample = as_graphs(graphs)
    sample = sample[np.flatnonzero(sample.num_nodes)[:_MOST_GRAPHS]]
    if len(sample) < 2:
        raise InputError("check_descriptor needs at least two graphs with nodes")
    rows = descriptor.rows(sample)
    others = {
        "gives other rows in a second call": descriptor.rows(sample),
        "depends on the other graphs of its batch": Rows.concat([*map(descriptor.rows, sample)]),
        "depends on how the nodes are numbered": descriptor.rows(_renumbered(sample, seed)),
    }
    margin = 1e-6 * np.abs(rows.arrays.values).sum() / len(rows)
    for fault, other in others.items():
        gaps = -EnergyTV()(rows, other).diagonal()
        if gaps.max() > margin:
            raise InputError(f"{name_of(descriptor)} {fault}: see graph {gaps.argmax()}")


def _renumbered(graphs: GraphSet, seed: int) -> GraphSet:
    node_starts, arc_starts, neighbors, node_labels, edge_labels = graphs.arrays
    graph_of = np.repeat(np.arange(len(graphs)), graphs.num_nodes)
    order = np.lexsort((np.random.default_rng(seed).random(len(graph_of)), graph_of))
    sources = np.repeat(np.arange(len(graph_of)), np.diff(arc_starts))
    arcs = np.argsort(order)[np.stack([sources, neighbors + node_starts[graph_of[sources]]])]
    labels = None if node_labels is None else node_labels[order]
    built = GraphSet.from_edge_index(arcs, graph_of, node_labels=labels, edge_labels=edge_labels)
    return graphs.with_arrays(built.arrays)
