"""The checks of a knowledge graph: relations that give each other away."""

from __future__ import annotations

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.checks.evidence import Evidence

#: So many pairs of relations of each kind are named in the notes.
_MOST_NAMED = 20


def duplicates(evidence: Evidence) -> int:
    if not evidence.network.num_relations:
        return 0
    return _add_relations(evidence, "Duplicate", evidence.redundant_relations.duplicates)


def inverses(evidence: Evidence) -> int:
    if not evidence.network.num_relations:
        return 0
    return _add_relations(evidence, "Inverse", evidence.redundant_relations.inverses)


def redundant_triples(evidence: Evidence) -> int:
    if not evidence.network.num_relations:
        return 0
    found = []
    for part in HELD_OUT:
        if part not in evidence.absent:
            triples = evidence.sets[part].edges
            rows, others = evidence.redundant_relations.equivalents_of(triples)
            leaked = triples[np.unique(rows[evidence.sets["train"].has_edges(others)])]
            found.append(
                evidence.add(f"Triples of {part} with a duplicate or inverse in train", leaked)
            )
    return evidence.count_distinct(found)


def _add_relations(evidence: Evidence, kind: str, both_ways: Ints) -> int:
    ids = evidence.network.relation_ids[both_ways[both_ways[:, 0] < both_ways[:, 1]]]
    if len(ids) > 1:
        named = "; ".join(f"{first} and {second}" for first, second in ids[:_MOST_NAMED].tolist())
        rest = f"; and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
        evidence.notes.append(f"{kind} relations: {named}{rest}.")
    return evidence.add_ids(f"{kind} relations", ids, is_leak=False)
