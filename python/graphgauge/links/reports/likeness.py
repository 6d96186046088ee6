"""Whether runs measure the same thing, so that their mean is a figure."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge.io.ids import find_ids
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.networks.network import Network
from graphgauge.links.reports.origin import Origin

#: Sizes vary a little between the folds or seeds of one design.
_SLACK = 0.2


def check_alike(origins: Sequence[Origin], sampled: Sequence[Metrics]) -> None:
    """Refuse runs that differ. ``sampled`` has one model's metrics in each, if negatives count."""
    for run in range(1, max(len(origins), len(sampled))):
        difference = None
        if origins:
            difference = _of_edges(origins[0], origins[run])
        if origins and sampled:
            difference = difference or _of_settings(origins[0], origins[run])
        if sampled:
            difference = difference or _of_counts(sampled[0], sampled[run])
        if difference:
            raise InputError(
                f"runs 1 and {run + 1} differ in {difference}, so their mean would describe "
                "neither; compare each kind of run by itself"
            )


def _of_edges(first: Origin, second: Origin) -> str | None:
    ours, theirs = first.split, second.split
    made_here = ours.seed is not None and theirs.seed is not None
    if not _is_same_network(ours.network, theirs.network, exactly=made_here):
        return f"their network, {ours.network!r} and {theirs.network!r}"
    if not made_here:
        return None
    for name in ("keep_connected", "by_time", "events", "per_user", "by_node"):
        if ours.settings.get(name, False) != theirs.settings.get(name, False):
            return name
    if ours.settings.get("by_node"):
        # The same number of nodes may have few edges or many.
        return None if ours.settings["test"] == theirs.settings["test"] else "the nodes held out"
    counts = len(first.edges), len(second.edges)
    if not math.isclose(*counts, rel_tol=_SLACK, abs_tol=1):
        return f"how many edges are held out, {counts[0]:,} and {counts[1]:,}"
    return None


def _is_same_network(first: Network, second: Network, *, exactly: bool) -> bool:
    if first is second:
        return True
    if first.kind != second.kind:
        return False
    if exactly:
        return first.num_nodes == second.num_nodes and np.array_equal(first.edges, second.edges)
    # A split made elsewhere may leave out a part, and with it some edges and nodes.
    ours, theirs = (n.labels if n.bipartite else (n.labels, n.labels) for n in (first, second))
    ends = [find_ids(ours[side], theirs[side])[second.edges[:, side]] for side in (0, 1)]
    pairs = np.stack(ends, axis=1)
    common = np.count_nonzero(first.has_edges(pairs[(pairs >= 0).all(axis=1)]))
    return bool(2 * common > max(first.num_edges, second.num_edges))


def _of_settings(first: Origin, second: Origin) -> str | None:
    ours, theirs = first.split.settings, second.split.settings
    for name, default in (("negatives", None), ("replace", "either"), ("hard_by", None)):
        values = ours.get(name, default), theirs.get(name, default)
        if values[0] != values[1]:
            return f"how negatives were drawn, {name}={values[0]!r} and {name}={values[1]!r}"
    if "ratio" in ours and "ratio" in theirs and ours["ratio"] != theirs["ratio"]:
        return f"their ratio of negatives, {ours['ratio']:,} and {theirs['ratio']:,}"
    return None


def _of_counts(first: Metrics, second: Metrics) -> str | None:
    if first.per_positive != second.per_positive:
        return "whether each edge has negatives of its own"
    ratios = [metrics.num_negatives / metrics.num_positives for metrics in (first, second)]
    if first.per_positive:
        alike = ratios[0] == ratios[1]
    else:
        rounding = 1 / min(first.num_positives, second.num_positives)
        alike = math.isclose(*ratios, rel_tol=_SLACK, abs_tol=rounding)
    return None if alike else f"their ratio of negatives, {ratios[0]:,.4g} and {ratios[1]:,.4g}"
