"""The validity tests of GRAN and SPECTRE, and the use of a user's own."""

from __future__ import annotations

import os
from itertools import takewhile
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools
from graphgauge.compat._kernels import unwrap
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.validity import SBM, VUN, Certificates, certify, is_valid, tally
from graphgauge.validity.kinds import ask


def is_planar_graph(G: Any) -> bool:
    """Whether a graph is connected and planar.

    >>> import networkx as nx
    >>> is_planar_graph(nx.complete_graph(5))
    False
    """
    return bool(is_valid([G], "planar")[0])


def is_lobster_graph(G: Any) -> bool:
    """Whether a graph is a tree that is at most a path after its leaves are removed twice.

    >>> import networkx as nx
    >>> is_lobster_graph(nx.star_graph(5))
    True
    """
    return bool(is_valid([G], "lobster")[0])


def is_grid_graph(G: Any) -> bool:
    """Whether a graph is a grid with sides of 2 or more.

    >>> import networkx as nx
    >>> is_grid_graph(nx.cycle_graph(4))
    True
    """
    return bool(is_valid([G], "grid")[0])


def is_sbm_graph(
    G: Any,
    p_intra: float = 0.3,
    p_inter: float = 0.005,
    strict: bool = True,
    refinement_steps: int = 100,
) -> bool | float:
    """Whether a graph passes the block-model test, or unless ``strict`` its mean tail probability.

    ``refinement_steps`` has no effect: the fit runs until it stops improving.

    >>> import networkx as nx
    >>> is_sbm_graph(nx.complete_graph(50))
    False
    """
    verdict: bool | float = _block_test([G], p_intra, p_inter, strict)[0].item()
    return verdict


def _block_test(graphs: Any, p_intra: float, p_inter: float, strict: bool) -> Any:
    model = SBM(p_inside=p_intra, p_between=p_inter)
    return model.test(graphs) if strict else model.fit(graphs).tail_probability


def _share(verdicts: Any) -> float:
    if not len(verdicts):
        raise InputError("G_list has no graphs")
    return float(verdicts.mean())


def eval_acc_planar_graph(G_list: Any) -> float:
    """The fraction of graphs that are connected and planar.

    >>> import networkx as nx
    >>> eval_acc_planar_graph([nx.complete_graph(4), nx.complete_graph(5)])
    0.5
    """
    return _share(is_valid(G_list, "planar"))


def eval_acc_tree_graph(G_list: Any) -> float:
    """The fraction of graphs that are trees.

    >>> import networkx as nx
    >>> eval_acc_tree_graph([nx.path_graph(4), nx.cycle_graph(4)])
    0.5
    """
    return _share(is_valid(G_list, "tree"))


def eval_acc_lobster_graph(G_list: Any) -> float:
    """The fraction of graphs that are lobsters.

    >>> import networkx as nx
    >>> eval_acc_lobster_graph([nx.path_graph(4), nx.balanced_tree(3, 3)])
    0.5
    """
    return _share(is_valid(G_list, "lobster"))


def eval_acc_grid_graph(G_list: Any, grid_start: int = 10, grid_end: int = 20) -> float:
    """The fraction of graphs that are grids. As in the original, the two sizes have no effect.

    >>> import networkx as nx
    >>> eval_acc_grid_graph([nx.grid_2d_graph(3, 25), nx.path_graph(4)])
    0.5
    """
    return _share(is_valid(G_list, "grid"))


def eval_acc_sbm_graph(
    G_list: Any,
    p_intra: float = 0.3,
    p_inter: float = 0.005,
    strict: bool = True,
    refinement_steps: int = 100,
    is_parallel: bool = True,
) -> float:
    """The mean of ``is_sbm_graph`` over the graphs.

    >>> import networkx as nx
    >>> eval_acc_sbm_graph([nx.complete_graph(50)])
    0.0
    """
    return _share(_block_test(G_list, p_intra, p_inter, strict))


def _native(function: Any) -> Any:
    """The validity that ``is_valid`` computes in the core for ``function``, if there is one."""
    if isinstance(function, (str, SBM)):
        return function
    function, options = unwrap(function, {})
    if function is is_sbm_graph and options.get("strict", True):
        return SBM(p_inside=options.get("p_intra", 0.3), p_between=options.get("p_inter", 0.005))
    kinds = {is_planar_graph: "planar", is_lobster_graph: "lobster", is_grid_graph: "grid"}
    return next((kind for known, kind in kinds.items() if known is function), None)


class Judged:
    """Generated graphs, with which of them are unique and novel."""

    def __init__(self, graphs: Any, train: Certificates | None = None) -> None:
        # An iterator can be read only once, and a user's test needs the graphs again.
        self._given = list(graphs) if hasattr(graphs, "__next__") else graphs
        self._graphs = as_graphs(self._given)
        found: VUN = tally(certify(self._graphs, labels=False), train or None)
        self.unique = found.is_unique
        self.novel = np.ones_like(self.unique) if found.is_novel is None else found.is_novel

    def valid(self, function: Any, among: Bools | None = None) -> Bools:
        """Which graphs ``among`` them pass. A user's test gets the user's graphs and attributes."""
        chosen = np.flatnonzero(self._graphs.num_nodes > 0 if among is None else among)
        valid = np.zeros_like(self.unique)
        validity = _native(function)
        own = self._networkx_graphs() if validity is None else []
        if len(own) == len(valid):
            valid[chosen] = [ask(function, own[index], index) for index in chosen.tolist()]
        else:
            graphs: GraphSet = self._graphs if len(chosen) == len(valid) else self._graphs[chosen]
            valid[chosen] = is_valid(graphs, validity or function)
        return valid

    def _networkx_graphs(self) -> list[Any]:
        """The user's networkx graphs, from a collection of any kind."""
        if isinstance(self._given, (GraphSet, str, os.PathLike)):
            return []
        return list(takewhile(lambda graph: hasattr(graph, "adjacency"), self._given))
