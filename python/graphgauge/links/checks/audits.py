"""Checks of a split, whoever made it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.guards import guarded
from graphgauge.links.arrays import ARRAYS, PARTS
from graphgauge.links.checks import nodes, pairs, relations, times
from graphgauge.links.checks.evidence import Evidence, Finding
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.questions import ask_about_numbering, ask_about_triples
from graphgauge.links.splits.degree_bias import degree_notes
from graphgauge.links.splits.inputs import SplitSource, as_splits, check_part_names
from graphgauge.links.splits.parts import as_events, frame_has_sides, number_parts
from graphgauge.links.splits.split import Split, assemble
from graphgauge.report.result import Result
from graphgauge.report.table import Cell, Table

#: The counts of an `Audit`, each with the check that gives it and adds its findings.
_CHECKS: dict[str, Callable[[Evidence], int]] = {
    "leaked_edges": pairs.leaked_edges,
    "false_negatives": pairs.false_negatives,
    "shared_negatives": pairs.shared_negatives,
    "repeated_pairs": pairs.repeated_pairs,
    "unseen_test_nodes": pairs.unseen_test_nodes,
    "leaked_nodes": nodes.leaked_nodes,
    "duplicate_relations": relations.duplicates,
    "inverse_relations": relations.inverses,
    "redundant_triples": relations.redundant_triples,
    "late_events": times.late_events,
}
#: Events repeat pairs by nature, and so may their negatives.
_EVENT_CHECKS: dict[str, Callable[[Evidence], int]] = {
    "leaked_edges": times.leaked_events,
    "leaked_nodes": nodes.leaked_nodes,
    "false_negatives": times.false_negatives,
    "unseen_test_nodes": pairs.unseen_test_nodes,
    "late_events": times.late_events,
}


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """What `audit` found. Pairs are counted once, however often they are listed.

    >>> audit(train=[(0, 1), (1, 0)], test=[(1, 2)]).to_dict()["repeated_pairs"]
    1
    """

    #: Whether no finding is a leak.
    ok: bool
    #: Edges that are in more than one of train, val and test.
    leaked_edges: int
    #: Negatives that are edges, or that join a node to itself.
    false_negatives: int
    #: Negatives that are in more than one part, apart from held-out positives' own.
    shared_negatives: int
    #: Rows that repeat an earlier pair of their own part, or of their own positive's negatives.
    repeated_pairs: int
    #: Nodes of test edges that have no training edge.
    unseen_test_nodes: int
    #: The test AUC of the product of the training degrees, if there are test negatives.
    degree_auc: float | None
    #: Whether that is far from one half, on either side.
    degree_biased: bool
    #: The checks that the parts allow. One that needs an absent or empty part is left out.
    findings: tuple[Finding, ...]
    #: The parts that are absent or empty.
    absent: tuple[str, ...] = ()
    #: What was ignored or assumed in reading the files.
    notes: tuple[str, ...] = ()
    #: Pairs of relations that join nearly the same pairs of nodes.
    duplicate_relations: int = 0
    #: The same, once one of the two is turned round.
    inverse_relations: int = 0
    #: Held-out triples with a duplicate or an inverse in training.
    redundant_triples: int = 0
    #: Nodes that a split by node marks as new, but that occur in training.
    leaked_nodes: int = 0
    #: Rows that are later than the first of a later part, if the split has times.
    late_events: int = 0
    #: Whether the rows were taken for events, of which each counts.
    of_events: bool = False

    def tables(self, format: str = "table") -> list[Table]:
        """One row for each check."""
        rows: list[list[Cell]] = [
            [f.check, f.count, ("LEAK" if f.is_leak else "note") if f.count else "ok", f.example]
            for f in self.findings
        ]
        notes = list(self.notes)
        if self.absent:
            notes.append(f"Absent or empty, and so not checked: {', '.join(self.absent)}.")
        notes += degree_notes(self.degree_auc, self.degree_biased, self.of_events)
        present = ", ".join(name for name in ARRAYS if name not in self.absent)
        scope = f" in {present}" if self.absent and present else ""
        title = f"No leak found{scope}" if self.ok else "This split leaks"
        return [Table(["Check", "Count", "Verdict", "Example"], rows, title, notes)]

    def __repr__(self) -> str:
        return self.render()


@guarded
def audit(
    split: SplitSource | None = None,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    by_node: bool = False,
    read_options: Mapping[str, object] | None = None,
    **parts: Any,
) -> Audit:
    """Look for leaks in a split, whoever made it.

    Args:
        split: A `Split`, a saved one, another tool's folder, a folder of folds, the
            ``(train, val, test)`` of PyG's ``RandomLinkSplit``, or a list of these.
        directed: Whether (a, b) differs from (b, a). Arrays and files are undirected by default.
        bipartite: Whether each column has its own nodes.
        by_node: Whether a split made elsewhere is meant to have a new node in each test edge.
        read_options: Passed to `read_network` for each file.
        **parts: Arrays or files named ``train``, ``val``, ``test``, ``train_neg``, ``val_neg`` and
            ``test_neg``; only ``train`` is needed. Files may complete a folder. Rows are pairs, or
            (head, relation, tail). With ``train_times``, ``val_times`` and ``test_times`` beside
            arrays, or ``time`` in ``read_options``, they are events, whose pairs may recur.

    Returns:
        The findings. Those of several splits are added up.

    Raises:
        InputError: If the parts cannot be told apart or read whole.

    >>> report = audit(train=[(0, 1), (1, 2)], test=[(2, 1)], test_neg=[(0, 2)])
    >>> report.ok, report.leaked_edges
    (False, 1)
    """
    given_times = {part: parts.pop(f"{part}_times", None) for part in PARTS}
    check_part_names(parts)
    given = {name: part for name, part in parts.items() if part is not None}
    are_files = [isinstance(part, (str, os.PathLike)) for part in given.values()]
    if split is None and not any(are_files):
        if "train" not in given:
            raise InputError("audit needs a Split, a folder, or at least the part train")
        if bipartite is None:
            bipartite = frame_has_sides(given["train"])
        listed, arrays = number_parts(given, bool(bipartite), are_ids=True)
        if listed.relations is None and bipartite is None:
            ask_about_numbering(listed)
        elif listed.relations is not None and directed is None:
            ask_about_triples(listed)
        network = Network(listed.select(slice(0)), directed=directed)
        columns = as_events(arrays, given_times)
        return _audit_one(assemble(network, arrays, columns=columns), by_node)
    if not all(are_files) or any(values is not None for values in given_times.values()):
        raise InputError("the parts must be all files or all arrays, and arrays come alone")
    splits = as_splits(
        split,
        directed=directed,
        bipartite=bipartite,
        read_options=read_options,
        verbatim=True,
        **given,
    )
    audits = [_audit_one(one, by_node) for one in splits]
    return audits[0] if len(audits) == 1 else _added_up(audits)


def _audit_one(split: Split, by_node: bool) -> Audit:
    if by_node:
        split = replace(split, settings={**split.settings, "by_node": True})
    evidence = Evidence(split)
    counts = dict.fromkeys(_CHECKS, 0)
    for name, check in (_EVENT_CHECKS if split._has_events else _CHECKS).items():
        counts[name] = check(evidence)
    return Audit(
        ok=not any(found.is_leak and found.count for found in evidence.findings),
        degree_auc=split.degree_auc,
        degree_biased=split.degree_biased,
        findings=tuple(evidence.findings),
        absent=evidence.absent,
        of_events=split._has_events,
        notes=(*split.network._file_notes, *evidence.notes),
        **counts,
    )


def _added_up(audits: Sequence[Audit]) -> Audit:
    findings: dict[str, Finding] = {}
    for number, one in enumerate(audits, 1):
        for found in one.findings:
            earlier = findings.get(found.check, replace(found, count=0, example=None))
            example = earlier.example or (found.example and f"{found.example} (split {number})")
            is_leak = earlier.is_leak or found.is_leak
            findings[found.check] = Finding(
                found.check, earlier.count + found.count, is_leak, example
            )
    aucs = [one.degree_auc for one in audits if one.degree_auc is not None]
    notes = dict.fromkeys(note for one in audits for note in one.notes)
    return Audit(
        ok=all(one.ok for one in audits),
        degree_auc=float(np.mean(aucs)) if aucs else None,
        degree_biased=2 * sum(one.degree_biased for one in audits) > len(aucs),
        findings=tuple(findings.values()),
        of_events=all(one.of_events for one in audits),
        absent=tuple(name for name in ARRAYS if any(name in one.absent for one in audits)),
        notes=(f"Counts are totals over {len(audits)} splits, and the AUC is their mean.", *notes),
        **{name: sum(getattr(one, name) for one in audits) for name in _CHECKS},
    )
