"""Descriptors that see node and edge labels; see ``docs/labelled.md``."""

from __future__ import annotations

from dataclasses import dataclass

from graphgauge._base.errors import InputError, check_seed
from graphgauge._base.types import RowArrays
from graphgauge._core import descriptors, features
from graphgauge.descriptors.base import Descriptor
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import LABEL_KINDS
from graphgauge.kernels import EnergyLog, EnergyTV, Kernel


def _no_labels(kind: str) -> InputError:
    return InputError(
        f"the {kind}_labels descriptor needs graphs with {kind} labels, and these have none: "
        f"name the attribute that holds them, as in GraphSet(graphs, {kind}_labels='label')"
    )


@dataclass(frozen=True)
class NodeLabels(Descriptor):
    """The fraction of a graph's nodes that has each label. A label is its own column.

    >>> import graphgauge as gg, networkx as nx
    >>> water = nx.path_graph(3)
    >>> nx.set_node_attributes(water, {0: 1, 1: 8, 2: 1}, "atom")
    >>> row = gg.descriptors.NodeLabels()(gg.GraphSet([water], node_labels="atom"))
    >>> row.indices.tolist(), row.data.round(2).tolist()
    ([1, 8], [0.67, 0.33])
    """

    name = "node_labels"
    title = "Node labels"
    sparse = True
    needs_labels = "node"

    def compute(self, graphs: GraphSet) -> RowArrays:
        if graphs.arrays.node_labels is None and graphs.num_nodes.any():
            raise _no_labels("node")
        return descriptors.describe(graphs.arrays, NodeLabels.name)


@dataclass(frozen=True)
class EdgeLabels(Descriptor):
    """The fraction of a graph's edges that has each label; zeros for a graph with no edges.

    >>> import graphgauge as gg, networkx as nx
    >>> propene = nx.Graph([(0, 1, {"bond": 2}), (1, 2, {"bond": 1})])
    >>> row = gg.descriptors.EdgeLabels()(gg.GraphSet([propene], edge_labels="bond"))
    >>> row.indices.tolist(), row.data.tolist()
    ([1, 2], [0.5, 0.5])
    """

    name = "edge_labels"
    title = "Edge labels"
    sparse = True
    needs_labels = "edge"

    def compute(self, graphs: GraphSet) -> RowArrays:
        if graphs.arrays.edge_labels is None and graphs.num_edges.any():
            raise _no_labels("edge")
        return descriptors.describe(graphs.arrays, EdgeLabels.name)


@dataclass(frozen=True)
class WeisfeilerLehman(Descriptor):
    """How many nodes have each colour, at the start and after each of ``iterations`` refinements.

    With the ``Linear`` kernel this is the subtree kernel of Shervashidze et al. (2011). The first
    colours are the node labels, or all the same without labels. As in that paper, edge labels are
    ignored, unless ``use_edge_labels`` is set. Time is linear in the edges.

    >>> import graphgauge as gg, networkx as nx
    >>> row = gg.descriptors.WeisfeilerLehman(iterations=1)([nx.path_graph(3)])
    >>> sorted(row.data.tolist())  # one middle, two ends, three nodes
    [1.0, 2.0, 3.0]
    """

    iterations: int = 3
    use_edge_labels: bool = False

    name = "wl"
    title = "WL"
    sparse = True
    needs_labels = "node"

    def __post_init__(self) -> None:
        self._check_whole("iterations", 0, 100)
        if self.use_edge_labels not in (True, False):
            raise InputError(f"use_edge_labels must be True or False, not {self.use_edge_labels!r}")
        object.__setattr__(self, "use_edge_labels", bool(self.use_edge_labels))

    @property
    def sees_labels(self) -> tuple[str, ...]:
        return LABEL_KINDS if self.use_edge_labels else ("node",)

    @property
    def default_kernel(self) -> Kernel:
        return EnergyTV(normalize=True)

    def compute(self, graphs: GraphSet) -> RowArrays:
        return features.weisfeiler_lehman(graphs.arrays, self.iterations, self.use_edge_labels)


@dataclass(frozen=True)
class NSPDK(Descriptor):
    """Pairs of neighbourhoods up to ``radius``, around nodes up to ``distance`` steps apart.

    Rows have unit length. With the ``Linear`` kernel, the biased estimator and the default
    settings, MMD² is the NSPDK metric of molecule papers (Costa and De Grave, 2010). A row grows
    with the number of such pairs of nodes, and a graph with over 50 million / (radius + 1) of them
    is refused.

    >>> import graphgauge as gg, networkx as nx
    >>> row = gg.descriptors.NSPDK()([nx.cycle_graph(6)])
    >>> round(float(row.data @ row.data), 12)
    1.0
    """

    radius: int = 4
    distance: int = 4

    name = "nspdk"
    title = "NSPDK"
    sparse = True

    def __post_init__(self) -> None:
        self._check_whole("radius", 0, 20)
        self._check_whole("distance", 0, 20)

    @property
    def sees_labels(self) -> tuple[str, ...]:
        return LABEL_KINDS

    @property
    def default_kernel(self) -> Kernel:
        return EnergyTV(normalize=True)

    def compute(self, graphs: GraphSet) -> RowArrays:
        return features.nspdk(graphs.arrays, self.radius, self.distance)


def nspdk_mmd(x: GraphSet, y: GraphSet) -> float:
    """The NSPDK metric of molecule papers for two sets, without keeping their rows."""
    if not (len(x) and len(y)):
        raise InputError("NSPDK's MMD needs a graph on each side")
    return features.nspdk_mmd(x.arrays, y.arrays, NSPDK.radius, NSPDK.distance)


@dataclass(frozen=True)
class RandomGIN(Descriptor):
    """The embedding of an untrained graph isomorphism network (Thompson et al., 2022).

    A row joins the sums of the node states, of ``hidden`` numbers, after each of ``rounds`` rounds
    of message passing. The input is the node labels, or else the degrees, and the edge labels if
    there are any. The weights depend on ``seed`` alone. The defaults are the paper's.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.RandomGIN(seed=1)([nx.path_graph(3), nx.cycle_graph(5)]).shape
    (2, 70)
    """

    rounds: int = 2
    hidden: int = 35
    seed: int = 0

    name = "gin"
    title = "GIN"

    def __post_init__(self) -> None:
        # With more rounds, squared distances between dense graphs' rows could overflow.
        self._check_whole("rounds", 1, 16)
        self._check_whole("hidden", 1, 256)
        object.__setattr__(self, "seed", check_seed(self.seed))

    @property
    def width(self) -> int:
        return self.rounds * self.hidden

    @property
    def sees_labels(self) -> tuple[str, ...]:
        return LABEL_KINDS

    @property
    def default_kernel(self) -> Kernel:
        return EnergyLog()

    def compute(self, graphs: GraphSet) -> RowArrays:
        return features.random_gin(graphs.arrays, self.rounds, self.hidden, self.seed)
