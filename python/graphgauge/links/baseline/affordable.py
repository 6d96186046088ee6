"""The heuristics that `baselines` runs unasked. Sizes decide, so every run has the same ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge.links.heuristics import HEURISTICS, suitable_heuristics
from graphgauge.links.networks.network import Network

#: The paths of two edges up to which common neighbours are counted for all pairs.
_QUICK_PATHS = 200_000_000
#: The steps along an edge that any other heuristic may take.
_QUICK_STEPS = 1_000_000_000
#: How often a heuristic walks each edge at most, to score one source against every target.
_SWEEPS = {"l3": 3, "shortest_path": 2, "katz": 12, "ppr": 60}


def default_heuristics(networks: Sequence[Network], sampled: bool) -> tuple[list[str], list[str]]:
    """Those to run on these training graphs, and a note on any others that suit them."""
    networks[0]._refuse_typed("a neighbourhood heuristic")
    usual = suitable_heuristics(networks[0])
    names, slow, notes = [], [], []
    for name in HEURISTICS:
        if name not in _SWEEPS:
            if name in usual:
                names.append(name)
        elif not (sampled and name in usual) and not _is_quick(networks, name, not sampled):
            slow.append(name)
        elif name == "katz" and not all(map(_katz_length, networks)):
            notes.append("Left out katz, whose series diverges on this network at the usual beta.")
        else:
            names.append(name)
    if slow:
        notes.append(
            f"Left out for speed: {', '.join(slow)}. Name heuristics to choose (--heuristic)."
        )
    return names, notes


def default_exact(networks: Sequence[Network], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those of ``names`` to rank against all non-edges too, and a note on the others."""
    paths = sum(np.square(n.degrees, dtype=float).sum() / 2 for n in networks if not n.bipartite)
    quick = [name for name in names if _is_quick(networks, name, True)]
    if paths > _QUICK_PATHS:
        quick = []
    slow = [name for name in names if name not in quick]
    if not slow:
        return quick, []
    which = f" for {', '.join(slow)}" if quick else ""
    note = f"Metrics against all non-edges take longer{which}; ask with exact=True (--exact)."
    return quick, [note]


def _is_quick(networks: Sequence[Network], name: str, exact: bool) -> bool:
    # Against all non-edges, every source is visited once for its edges and once for the rest.
    sweeps = _SWEEPS.get(name.partition(":")[0], 0) * (4 if exact else 1)
    steps: float = sum(n._space.sources * n.num_edges for n in networks)
    if name == "katz" and sweeps * steps <= _QUICK_STEPS:
        # Large hubs need more than the usual five terms.
        steps = sum(n._space.sources * n.num_edges * _katz_length(n) / 5 for n in networks)
    return sweeps * steps <= _QUICK_STEPS


def _katz_length(network: Network) -> int:
    """The number of terms in its series, or 0 if that diverges."""
    try:
        return network._neighbors.katz_length()
    except InputError:
        return 0
