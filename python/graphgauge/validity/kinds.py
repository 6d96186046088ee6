"""Which graphs belong to the family that a model was meant to learn."""

from __future__ import annotations

from typing import Any, Callable, Union

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_seed
from graphgauge._base.types import Bools, GraphsLike
from graphgauge._core import structure
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.validity.sbm import SBM

VALIDITY_KINDS = ("planar", "tree", "lobster", "grid", "connected", "sbm")

#: One of ``VALIDITY_KINDS``, an ``SBM``, or a function from a networkx graph to a bool.
Validity = Union[str, SBM, Callable[[Any], Any]]

# networkx graphs are large, so a user's function gets them a few at a time.
_GRAPHS_AT_ONCE = 64


def check_validity(validity: Validity) -> Validity:
    """``validity``, if ``is_valid`` accepts it.

    Args:
        validity: One of ``VALIDITY_KINDS``, an ``SBM``, or a function from a networkx graph to a
            bool.

    Raises:
        InputError: If it is none of these.

    >>> check_validity("tree")
    'tree'
    """
    if isinstance(validity, type) and issubclass(validity, SBM):
        raise InputError("validity must be SBM(), with the parentheses, or 'sbm'")
    named = isinstance(validity, str) and validity in VALIDITY_KINDS
    if named or isinstance(validity, SBM) or callable(validity):
        return validity
    raise InputError(
        f"validity must be one of {', '.join(VALIDITY_KINDS)}, an SBM(...) or a function of a "
        f"networkx graph, not {validity!r}"
    )


def is_valid(graphs: GraphsLike, validity: Validity, *, seed: int = 0) -> Bools:
    """Whether each graph is valid. A graph with no nodes never is.

    Args:
        graphs: Anything that ``GraphSet`` takes.
        validity: One of ``VALIDITY_KINDS``, an ``SBM``, or a function from a networkx graph to a
            bool.
        seed: Seeds the fit of a block model.

    Returns:
        One bool for each graph.

    Raises:
        InputError: If a function returns anything but a bool.

    >>> import networkx as nx
    >>> is_valid([nx.complete_graph(4), nx.complete_graph(5)], "planar")
    array([ True, False])
    >>> is_valid([nx.cycle_graph(4), nx.cycle_graph(5)], nx.is_bipartite)
    array([ True, False])
    """
    check_validity(validity)
    check_seed(seed)
    graphs = as_graphs(graphs)
    if validity == "sbm":
        validity = SBM()
    if isinstance(validity, SBM):
        return validity.test(graphs, seed=seed)
    with progress.stage("validity", len(graphs)):
        if isinstance(validity, str):
            return structure.has_shape(graphs.arrays, validity)
        return _ask(validity, graphs)


def _ask(function: Callable[[Any], Any], graphs: GraphSet) -> Bools:
    valid = np.zeros(len(graphs), dtype=bool)
    for first in range(0, len(graphs), _GRAPHS_AT_ONCE):
        for index, graph in enumerate(graphs[first : first + _GRAPHS_AT_ONCE].to_networkx(), first):
            valid[index] = ask(function, graph, index)
            progress.advance(1)
    return valid


def ask(function: Callable[[Any], Any], graph: Any, index: int) -> bool:
    """A user's verdict on the networkx graph at ``index``."""
    verdict = function(graph) if len(graph) else False
    # Truthiness would count the (False, None) of networkx.check_planarity as valid.
    if getattr(verdict, "ndim", 0) or verdict not in (False, True):
        raise InputError(
            f"the validity function must return True or False, but for graph {index} it "
            f"returned {verdict!r:.80}"
        )
    return bool(verdict)
