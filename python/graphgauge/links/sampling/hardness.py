"""What makes a negative hard: heuristics, and the likeness of the nodes' features."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple, Optional, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError, several
from graphgauge._base.types import PathLike
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array
from graphgauge.links.heuristics import check_heuristic
from graphgauge.links.networks.network import Network
from graphgauge.links.sampling.features import read_features

#: A row of numbers for each node, or the file that has them.
Features = Union[ArrayLike, PathLike]
#: What the core ranks by: the neighbours, the heuristics' names, and the features.
Ranking = tuple[core.Neighbors, list[str], Optional[NDArray[np.float32]]]


class Hardness(NamedTuple):
    heuristics: tuple[str, ...] = ()
    features: NDArray[np.float32] | None = None

    @classmethod
    def checked(
        cls,
        network: Network,
        strategy: str | None,
        heuristic: str | Sequence[str] | None,
        features: Features | None,
    ) -> Hardness:
        if strategy != "hard":
            if heuristic is not None or features is not None:
                raise InputError("heuristic and features go with hard negatives (--negatives hard)")
            return cls()
        if network.num_relations:
            raise InputError("no heuristic ranks hard negatives for triples; ask for corrupt ones")
        names = several(_usual(network) if heuristic is None else heuristic)
        if "preferential_attachment" in names:
            raise InputError(
                "preferential_attachment would give every node the same hard negatives; choose "
                "another heuristic"
            )
        if not names and features is None:
            raise InputError("hard negatives need at least one heuristic, or features")
        names = [check_heuristic(network, name) for name in names]
        return cls(tuple(names), None if features is None else _checked(features, network))

    def settings(self, network: Network) -> dict[str, list[str]]:
        """What a split records, unless it is the usual."""
        measures = list(self.heuristics)
        if self.features is not None:
            measures.append("features")
        return {} if measures in ([], [_usual(network)]) else {"hard_by": measures}

    def ranking(self, known: Network) -> Ranking:
        return known._neighbors, list(self.heuristics), self.features


def _usual(network: Network) -> str:
    return "l3" if network.bipartite else "resource_allocation"


def _checked(features: Features, network: Network) -> NDArray[np.float32]:
    if network.bipartite:
        raise InputError("features compare nodes of one kind, and a bipartite network has two")
    if isinstance(features, (str, os.PathLike)):
        features = read_features(features, network)
    rows = as_array(features.toarray() if hasattr(features, "toarray") else features, "features")
    if rows.dtype.kind not in "biuf" or rows.ndim != 2 or len(rows) != network.num_nodes:
        raise InputError(
            f"features must be numbers in the shape ({network.num_nodes}, width), with a row for "
            f"each node in the order of network.labels, not {rows.dtype} in {rows.shape}"
        )
    with np.errstate(over="ignore"):
        single = np.require(rows, np.float32, ["C", "A"])
    if not (is_finite := np.isfinite(single).all(axis=1)).all():
        node = network.labels[np.argmin(is_finite)]
        raise InputError(f"the features of the node {node} are not all finite as 32-bit floats")
    if not single.any():
        raise InputError("the features are empty or all 0, so no two nodes are alike")
    return single
