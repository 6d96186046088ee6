"""Exact isomorphism, through a certificate for each graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphgauge import progress
from graphgauge._core import __version__, structure
from graphgauge._types import Bools, Ints
from graphgauge.errors import InputError, check_seed
from graphgauge.graphs import as_graphs
from graphgauge.validity.kinds import Validity, is_valid


@dataclass(frozen=True, eq=False)
class Certificates:
    """All that ``tally`` needs of a batch of graphs, in a byte or two for each edge.

    Item ``i`` is a ``bytes`` that is the same for two graphs exactly when they are isomorphic.
    """

    data: NDArray[np.uint8] = field(repr=False)
    #: Where each graph's certificate ends in ``data``.
    ends: Ints = field(repr=False)
    #: Each graph's verdict, if a validity test was given.
    valid: Bools | None = field(repr=False)
    #: Whether "node" and "edge" labels count, for those of the two that occur in the batch.
    labelled: dict[str, bool]
    #: The release that made them. Another may order nodes differently.
    version: str

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, index: int) -> bytes:
        index = range(len(self))[index]
        return self.data[self.ends[index - 1] if index else 0 : self.ends[index]].tobytes()


def certify(
    graphs: Any, validity: Validity | None = None, *, labels: bool = False, seed: int = 0
) -> Certificates:
    """Reduce a batch of graphs to certificates, and to verdicts if ``validity`` is given.

    With ``labels``, an isomorphism must also keep the labels of nodes and edges.

    >>> import networkx as nx
    >>> batch = certify([nx.cycle_graph(4), nx.grid_2d_graph(2, 2), nx.path_graph(4)], "tree")
    >>> batch[0] == batch[1], batch[0] == batch[2], batch.valid
    (True, False, array([False, False,  True]))
    """
    if not isinstance(labels, (bool, np.bool_)):
        raise InputError(
            f"labels must be True or False, not {labels!r}; name the attributes that hold the "
            "labels when you build the GraphSet"
        )
    check_seed(seed)
    graphs = as_graphs(graphs)
    _, arc_starts, neighbors, node_labels, edge_labels = graphs.arrays
    parts = {"node": (len(arc_starts) - 1, node_labels), "edge": (len(neighbors), edge_labels)}
    if labels and len(neighbors) and node_labels is None and edge_labels is None:
        raise InputError(
            "labels=True needs labelled graphs, and these have no labels: build the GraphSet with "
            "node_labels= or edge_labels=, or leave labels=False"
        )
    labelled = {
        part: bool(labels) and values is not None for part, (size, values) in parts.items() if size
    }
    valid = None if validity is None else is_valid(graphs, validity, seed=seed)
    with progress.stage("isomorphism", len(graphs)):
        data, ends = structure.certify(graphs.arrays, bool(labels))
    return Certificates(data, ends, valid, labelled, __version__)


def first_isomorphic(batches: Sequence[Certificates]) -> Ints:
    """For each graph of the batches, end to end, the index of the first one isomorphic to it."""
    for batch in batches:
        if batch.version != __version__:
            raise InputError(
                f"these certificates are from graphgauge {batch.version}, and this is "
                f"{__version__}: certify the graphs again"
            )
    for part in ("node", "edge"):
        if {True, False} <= {batch.labelled.get(part) for batch in batches}:
            raise InputError(
                f"{part} labels count for some of the graphs and not for others: give every set "
                "the same kinds of labels, and the same labels= option"
            )
    return structure.first_equal([(batch.data, batch.ends) for batch in batches])


def isomorphism_classes(graphs: Any, *, labels: bool = False) -> Ints:
    """Each graph's class, named by the index of the first graph that is isomorphic to it.

    With ``labels``, an isomorphism must also keep the labels of nodes and edges.

    >>> import networkx as nx
    >>> isomorphism_classes([nx.path_graph(3), nx.star_graph(2), nx.cycle_graph(3)])
    array([0, 0, 2])
    """
    return first_isomorphic([certify(graphs, labels=labels)])
