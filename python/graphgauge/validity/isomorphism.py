"""Exact isomorphism, through a certificate for each graph."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_seed
from graphgauge._base.types import Bools, GraphsLike, Ints
from graphgauge._core import __version__, structure
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.graphs.inventory import LABEL_KINDS, Inventory, check_labels_option, with_labels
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
    #: The labels that count.
    labels: Inventory = field(repr=False)
    #: The release that made them. Another may order nodes differently.
    version: str

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, index: int) -> bytes:
        index = range(len(self))[index]
        return self.data[self.ends[index - 1] if index else 0 : self.ends[index]].tobytes()


def certify(
    graphs: GraphsLike,
    validity: Validity | None = None,
    *,
    labels: bool | None = None,
    seed: int = 0,
) -> Certificates:
    """Reduce a batch of graphs to certificates, and to verdicts if ``validity`` is given.

    Args:
        graphs: Anything that ``GraphSet`` takes.
        validity, seed: As in ``is_valid``.
        labels: An isomorphism must keep whichever labels the graphs have. ``False`` ignores them,
            and ``True`` insists on them.

    Returns:
        What ``tally`` takes.

    Raises:
        InputError: If ``labels`` is ``True`` and the graphs have none.

    >>> import networkx as nx
    >>> batch = certify([nx.cycle_graph(4), nx.grid_2d_graph(2, 2), nx.path_graph(4)], "tree")
    >>> batch[0] == batch[1], batch[0] == batch[2], batch.valid
    (True, False, array([False, False,  True]))
    """
    graphs = as_graphs(graphs)
    return certify_with(graphs, counted_labels(labels, Inventory.of(graphs)), validity, seed)


def counted_labels(labels: bool | None, *sets: Inventory) -> list[str]:
    """The kinds of label that count under the option ``labels``: those that no set lacks."""
    labels = check_labels_option(labels)
    if labels is False:
        return []
    if labels and any(each.absent == set(LABEL_KINDS) for each in sets):
        raise InputError(
            "labels=True needs labelled graphs, and these have no labels: build the GraphSet with "
            "node_labels= or edge_labels=, or leave out labels="
        )
    return [kind for kind in LABEL_KINDS if labels or not any(kind in each.absent for each in sets)]


def certify_with(
    graphs: GraphSet, kinds: Collection[str], validity: Validity | None = None, seed: int = 0
) -> Certificates:
    """``certify``, counting these kinds of label where the graphs have them."""
    check_seed(seed)
    valid = None if validity is None else is_valid(graphs, validity, seed=seed)
    labelled = with_labels(graphs, kinds)
    with progress.stage("isomorphism", len(graphs)):
        data, ends = structure.certify(labelled.arrays)
    return Certificates(data, ends, valid, Inventory.of(labelled), __version__)


def labels_of(batches: Sequence[Certificates]) -> Inventory:
    """The labels that count in any of the batches."""
    return reduce(or_, (batch.labels for batch in batches), Inventory())


def recertified(
    batches: Sequence[Certificates], graphs: Sequence[GraphSet], kinds: Collection[str]
) -> Sequence[Certificates]:
    """The certificates of ``graphs`` with no other kinds of label, which ``batches`` may be."""
    if labels_of(batches).present <= set(kinds):
        return batches
    return [certify_with(each, kinds) for each in graphs]


def first_isomorphic(batches: Sequence[Certificates]) -> Ints:
    """For each graph of the batches, end to end, the index of the first one isomorphic to it."""
    for batch in batches:
        if batch.version != __version__:
            raise InputError(
                f"these certificates are from graphgauge {batch.version}, and this is "
                f"{__version__}: certify the graphs again"
            )
    return structure.first_equal([(batch.data, batch.ends) for batch in batches])


def isomorphism_classes(graphs: GraphsLike, *, labels: bool | None = None) -> Ints:
    """Each graph's class, named by the index of the first graph that is isomorphic to it.

    Args:
        graphs: Anything that ``GraphSet`` takes.
        labels: An isomorphism must keep whichever labels the graphs have. ``False`` ignores them,
            and ``True`` insists on them.

    Raises:
        InputError: If ``labels`` is ``True`` and the graphs have none.

    >>> import networkx as nx
    >>> isomorphism_classes([nx.path_graph(3), nx.star_graph(2), nx.cycle_graph(3)])
    array([0, 0, 2])
    """
    return first_isomorphic([certify(graphs, labels=labels)])
