"""Random changes of a known size, for testing whether a score notices them."""

from __future__ import annotations

from graphgauge._base import progress
from graphgauge._base.errors import check_int, check_seed, choice, share
from graphgauge._base.types import GraphsLike
from graphgauge._core import graphs as core
from graphgauge.graphs import GraphSet, as_graphs

PERTURBATIONS = (
    "add_edges",
    "remove_edges",
    "rewire_edges",
    "add_nodes",
    "mix",
    "collapse",
    "relabel_nodes",
    "relabel_edges",
)


def perturb(
    graphs: GraphsLike,
    kind: str,
    level: float,
    *,
    seed: int = 0,
    nodes: int = 5,
    prototypes: int = 3,
) -> GraphSet:
    """Change every graph at random, each independently, by a ``level`` p from 0 to 1.

    - ``add_edges``: each non-edge becomes an edge with probability p.
    - ``remove_edges``: each edge is removed with probability p.
    - ``rewire_edges``: with probability p, an edge keeps a random end and moves the other to a
      node that the kept end is not joined to. If there is no such node, the edge stays.
    - ``add_nodes``: adds ``nodes`` nodes, each joined to each earlier node with probability p.
      At level 0 they are isolated.
    - ``mix``: a fraction p of the graphs become uniformly random ones with as many nodes and edges.
    - ``collapse``: a fraction p of the graphs become copies of ``prototypes`` graphs of the set.
    - ``relabel_nodes``, ``relabel_edges``: with probability p, a label becomes one of the set's
      other labels, chosen uniformly.

    Labels survive. A new node or edge takes the label of a random one of the set.

    Args:
        graphs: Anything that ``GraphSet`` takes.
        kind: One of the above.
        level: p.
        seed: Seeds the changes.
        nodes: For ``add_nodes``.
        prototypes: For ``collapse``.

    Returns:
        The changed graphs, in their order.

    Raises:
        InputError: If the graphs lack the labels to change, or would grow past the limits.

    >>> import graphgauge as gg
    >>> trees = gg.datasets.tree(3, nodes=10)
    >>> gg.perturb(trees, "rewire_edges", 0.5).num_edges
    array([9, 9, 9])
    >>> gg.perturb(trees, "add_edges", 1.0).num_edges
    array([45, 45, 45])
    """
    arguments = (
        choice("kind", kind, PERTURBATIONS),
        share("level", level),
        check_int("nodes", nodes, 0, core.MAX_NODES),
        check_int("prototypes", prototypes, 1),
        check_seed(seed),
    )
    source = as_graphs(graphs)
    with progress.stage("Perturbing", len(source)):
        return source.with_arrays(core.perturbed(source.arrays, *arguments))
