"""The checks that suit every split: rows in the wrong part, or in more than one."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.links.arrays import ARRAYS, PARTS
from graphgauge.links.checks.evidence import Evidence
from graphgauge.links.networks.network import Network


def leaked_edges(evidence: Evidence) -> int:
    found = [
        evidence.add(f"Edges in both {a} and {b}", cases) for a, b, cases in _overlaps(evidence, "")
    ]
    if evidence.network.directed and "test" not in evidence.absent:
        tested = evidence.sets["test"].edges
        mirrored = tested[evidence.sets["train"].has_edges(tested[:, ::-1])]
        evidence.add("Test edges whose reverse is in train", mirrored, is_leak=False)
    return evidence.count_distinct(found)


def false_negatives(evidence: Evidence) -> int:
    network, sets = evidence.network, evidence.sets
    listed = [network.edges, *(evidence.rows[part] for part in PARTS)]
    edges, found = network.with_edges(np.concatenate(listed)), []
    for part in PARTS:
        if f"{part}_neg" in evidence.absent:
            continue
        cases = _common(sets[f"{part}_neg"], edges)
        if part == "train" and evidence.settings.get("blind_train"):
            known = sets["train"].has_edges(cases)
            check = "Negatives of train (blind_train) that are held-out edges"
            evidence.add(check, cases[~known], is_leak=False)
            cases = cases[known]
        found.append(evidence.add(f"Negatives of {part} that are edges", cases))
    count = evidence.count_distinct(found)
    if network.bipartite or network.num_relations or not found:
        return count
    looped = [evidence.rows[name] for name in ARRAYS[3:] if sets[name].dropped_loops]
    nodes = np.unique([node for rows in looped for node in rows[rows[:, 0] == rows[:, 1], 0]])
    return count + len(evidence.add("Negatives that are self-loops", np.stack([nodes, nodes], 1)))


def shared_negatives(evidence: Evidence) -> int:
    found = []
    for a, b, cases in _overlaps(evidence, "_neg"):
        if a == "train" and evidence.settings.get("blind_train"):
            evidence.add(
                f"Negatives of train (blind_train) that are {b} negatives", cases, is_leak=False
            )
        elif a == "val" and evidence.split.val_neg.ndim == evidence.split.test_neg.ndim == 3:
            # As in OGB and HeaRT, each positive's negatives are drawn without regard to others.
            evidence.add("Negatives of both a val edge and a test edge", cases, is_leak=False)
        else:
            found.append(evidence.add(f"Negatives in both {a} and {b}", cases))
    return evidence.count_distinct(found)


def repeated_pairs(evidence: Evidence) -> int:
    cases = [evidence.rows["train"][:0]]
    for name, distinct in evidence.sets.items():
        if not distinct.merged_repeats:
            continue
        positions = distinct.positions(getattr(evidence.split, name))
        # With negatives for each positive, each positive's row is searched alone.
        positions.sort(axis=-1)
        again = positions[..., 1:][positions[..., 1:] == positions[..., :-1]]
        cases.append(distinct.edges[again[again >= 0]])
    return len(evidence.add("Rows repeated within a part", np.concatenate(cases), is_leak=False))


def unseen_test_nodes(evidence: Evidence) -> int:
    if "test" in evidence.absent:
        return 0
    network, sets = evidence.network, evidence.sets
    trained, tested, labels = (
        value if network.bipartite else (value,)
        for value in (sets["train"].degrees, sets["test"].degrees, network.labels)
    )
    unseen = np.concatenate([ids[(a == 0) & (b > 0)] for a, b, ids in zip(trained, tested, labels)])
    if network.num_relations:
        relations = np.setdiff1d(evidence.rows["test"][:, 1], evidence.rows["train"][:, 1])
        check = "Test relations with no training edge"
        evidence.add_ids(check, network.relation_ids[relations], is_leak=False)
    return evidence.add_ids("Test nodes with no training edge", unseen, is_leak=False)


def _overlaps(evidence: Evidence, suffix: str) -> Iterator[tuple[str, str, Ints]]:
    """Every two parts, with the edges or the negatives that they share."""
    for a, b in combinations([part for part in PARTS if part + suffix not in evidence.absent], 2):
        yield a, b, _common(evidence.sets[a + suffix], evidence.sets[b + suffix])


def _common(first: Network, second: Network) -> Ints:
    small, large = sorted([first, second], key=lambda network: network.num_edges)
    return small.edges[large.has_edges(small.edges)]
