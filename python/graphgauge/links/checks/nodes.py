"""The check of a split by node: held-out nodes that occur in training."""

from __future__ import annotations

import numpy as np

from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.checks.evidence import Evidence
from graphgauge.links.splits.new_ends import MARKS, count_new


def leaked_nodes(evidence: Evidence) -> int:
    if not evidence.settings.get("by_node"):
        return 0
    network, columns = evidence.network, evidence.split._columns
    parts = [part for part in HELD_OUT if part not in evidence.absent]
    if not all(set(MARKS) <= set(columns.get(part, ())) for part in parts):
        # Nothing says which end was held out, but one must have been.
        edges = evidence.sets["test"].edges
        known = edges[count_new(evidence.sets["train"], edges) == 0]
        evidence.add("Test edges with both nodes in train", known)
        return 0
    sides = network.labels if network.bipartite else [network.labels]
    held_out, trained = ([np.zeros(len(ids), bool) for ids in sides] for _ in range(2))
    for end, mark in zip((0, -1), MARKS):
        for part in parts:
            held_out[end][evidence.rows[part][columns[part][mark] != 0, end]] = True
        for name in ("train", "train_neg"):
            trained[end][evidence.rows[name][:, end]] = True
    leaked = np.concatenate([ids[a & b] for ids, a, b in zip(sides, held_out, trained)])
    return evidence.add_ids("Held-out nodes in train or its negatives", leaked)
