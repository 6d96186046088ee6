"""Checks of a split, whoever made it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.links.arrays import ARRAYS, PARTS
from graphgauge.links.degree_bias import degree_notes
from graphgauge.links.inputs import SplitSource, as_splits, check_part_names
from graphgauge.links.network import Network
from graphgauge.links.parts import number_parts
from graphgauge.links.splits import Split, assemble
from graphgauge.report.result import Result
from graphgauge.report.table import Cell, Table


@dataclass(frozen=True)
class Finding(Result):
    """How often one thing occurs, with a case in the nodes' own ids.

    >>> audit(train=[("a", "b")], val=[("b", "a")]).findings[0]
    Finding(check='Edges in both train and val', count=1, is_leak=True, example='a, b')
    """

    check: str
    count: int
    is_leak: bool
    example: str | None


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """What `audit` found. Pairs are counted once, however often they are listed.

    >>> audit(train=[(0, 1), (1, 0)], test=[(1, 2)]).to_dict()["repeated_pairs"]
    1
    """

    #: Whether nothing leaks: the next three counts are 0.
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
    #: What was passed over or assumed in reading the files.
    notes: tuple[str, ...] = ()

    def tables(self, format: str = "table") -> list[Table]:
        """One row for each check."""
        rows: list[list[Cell]] = [
            [f.check, f.count, ("LEAK" if f.is_leak else "note") if f.count else "ok", f.example]
            for f in self.findings
        ]
        notes = list(self.notes)
        if self.absent:
            notes.append(f"Absent or empty, and so not checked: {', '.join(self.absent)}.")
        notes += degree_notes(self.degree_auc, self.degree_biased)
        present = ", ".join(name for name in ARRAYS if name not in self.absent)
        scope = f" in {present}" if self.absent and present else ""
        title = f"No leak found{scope}" if self.ok else "This split leaks"
        return [Table(["Check", "Count", "Verdict", "Example"], rows, title, notes)]

    def __repr__(self) -> str:
        return self.render()


def audit(
    split: SplitSource | None = None,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    read_options: Mapping[str, object] | None = None,
    **parts: Any,
) -> Audit:
    """Look for leaks in a split, whoever made it.

    Args:
        split: A `Split`, a saved one, another tool's folder, a folder of folds, the
            ``(train, val, test)`` of PyG's ``RandomLinkSplit``, or a list of these.
        directed: Whether (a, b) differs from (b, a). Arrays and files are undirected by default.
        bipartite: Whether each column has its own nodes.
        read_options: Passed to `read_network` for each file.
        **parts: Arrays or files named ``train``, ``val``, ``test``, ``train_neg``, ``val_neg`` and
            ``test_neg``; only ``train`` is needed. Files may complete a folder.

    Returns:
        The findings. Those of several splits are added up.

    Raises:
        InputError: If the parts cannot be told apart or read whole.

    >>> report = audit(train=[(0, 1), (1, 2)], test=[(2, 1)], test_neg=[(0, 2)])
    >>> report.ok, report.leaked_edges
    (False, 1)
    """
    check_part_names(parts)
    given = {name: part for name, part in parts.items() if part is not None}
    are_files = [isinstance(part, (str, os.PathLike)) for part in given.values()]
    if split is None and not any(are_files):
        if "train" not in given:
            raise InputError("audit needs a Split, a folder, or at least the part train")
        listed, arrays = number_parts(given, bool(bipartite), are_ids=True)
        nodes = Network(listed.select(slice(0)), directed=directed)
        return _Auditor(assemble(nodes, arrays)).run()
    if not all(are_files):
        raise InputError("the parts must be all files or all arrays, and arrays come alone")
    splits = as_splits(
        split,
        directed=directed,
        bipartite=bipartite,
        read_options=read_options,
        verbatim=True,
        **given,
    )
    audits = [_Auditor(one).run() for one in splits]
    return audits[0] if len(audits) == 1 else _added_up(audits)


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
        leaked_edges=sum(one.leaked_edges for one in audits),
        false_negatives=sum(one.false_negatives for one in audits),
        shared_negatives=sum(one.shared_negatives for one in audits),
        repeated_pairs=sum(one.repeated_pairs for one in audits),
        unseen_test_nodes=sum(one.unseen_test_nodes for one in audits),
        degree_auc=float(np.mean(aucs)) if aucs else None,
        degree_biased=2 * sum(one.degree_biased for one in audits) > len(aucs),
        findings=tuple(findings.values()),
        absent=tuple(name for name in ARRAYS if any(name in one.absent for one in audits)),
        notes=(f"Counts are totals over {len(audits)} splits, and the AUC is their mean.", *notes),
    )


class _Auditor:
    def __init__(self, split: Split) -> None:
        split.network._refuse_typed("an audit")
        self.split, self.network, self.settings = split, split.network, split.settings
        self.pairs = {name: self.network._checked(getattr(split, name), name)[0] for name in ARRAYS}
        self.sets = {name: self.network.with_edges(rows) for name, rows in self.pairs.items()}
        self.absent = tuple(name for name, rows in self.pairs.items() if not len(rows))
        self.findings: list[Finding] = []

    def run(self) -> Audit:
        leaked = self.overlaps("Edges in both {} and {}", "")
        false = self.false_negatives()
        shared = self.overlaps("Negatives in both {} and {}", "_neg")
        repeated = self.repeats()
        if self.network.directed and "test" not in self.absent:
            reverse = self.sets["test"].edges[:, ::-1]
            mirrored = reverse[self.sets["train"].has_edges(reverse)]
            self.add("Test edges whose reverse is in train", mirrored[:, ::-1], is_leak=False)
        unseen = self.unseen_test_nodes()
        ok = not (leaked or false or shared)
        return Audit(
            ok,
            leaked,
            false,
            shared,
            repeated,
            unseen,
            self.split.degree_auc,
            self.split.degree_biased,
            tuple(self.findings),
            self.absent,
            self.network._file_notes,
        )

    def add(self, check: str, cases: Ints, *, is_leak: bool = True) -> Ints:
        example = self.network.ids_of(cases[:1]).ravel().tolist()
        self.findings.append(
            Finding(check, len(cases), is_leak, ", ".join(map(str, example)) or None)
        )
        return cases

    def common(self, first: Network, second: Network) -> Ints:
        small, large = sorted([first, second], key=lambda network: network.num_edges)
        return small.edges[large.has_edges(small.edges)]

    def overlaps(self, check: str, suffix: str) -> int:
        found = [np.empty((0, 2), np.int64)]
        for a, b in combinations([part for part in PARTS if part + suffix not in self.absent], 2):
            cases = self.common(self.sets[a + suffix], self.sets[b + suffix])
            if a + suffix == "train_neg" and self.settings.get("blind_train"):
                self.add(f"Blind train negatives that are {b} negatives", cases, is_leak=False)
            elif (
                a + suffix == "val_neg" and self.split.val_neg.ndim == self.split.test_neg.ndim == 3
            ):
                # As in OGB and HeaRT, each positive's negatives are drawn without regard to others.
                self.add("Negatives of both a val edge and a test edge", cases, is_leak=False)
            else:
                found.append(self.add(check.format(a, b), cases))
        return self.network.with_edges(np.concatenate(found)).num_edges

    def false_negatives(self) -> int:
        listed = [self.network.edges, *(self.pairs[part] for part in PARTS)]
        edges = self.network.with_edges(np.concatenate(listed))
        found = [np.empty((0, 2), np.int64)]
        for part in PARTS:
            if f"{part}_neg" in self.absent:
                continue
            cases = self.common(self.sets[f"{part}_neg"], edges)
            if part == "train" and self.settings.get("blind_train"):
                known = self.sets["train"].has_edges(cases)
                self.add(
                    "Blind train negatives that are held-out edges", cases[~known], is_leak=False
                )
                cases = cases[known]
            found.append(self.add(f"Negatives of {part} that are edges", cases))
        count = self.network.with_edges(np.concatenate(found)).num_edges
        if self.network.bipartite or len(found) == 1:
            return count
        looped = [self.pairs[name] for name in ARRAYS[3:] if self.sets[name].dropped_loops]
        nodes = np.unique([node for rows in looped for node in rows[rows[:, 0] == rows[:, 1], 0]])
        return count + len(self.add("Negatives that are self-loops", np.stack([nodes, nodes], 1)))

    def repeats(self) -> int:
        cases = [np.empty((0, 2), np.int64)]
        for name, distinct in self.sets.items():
            if not distinct.merged_repeats:
                continue
            positions = distinct.positions(getattr(self.split, name))
            # With negatives for each positive, each positive's row is searched alone.
            positions.sort(axis=-1)
            again = positions[..., 1:][positions[..., 1:] == positions[..., :-1]]
            cases.append(distinct.edges[again[again >= 0]])
        return len(self.add("Rows repeated within a part", np.concatenate(cases), is_leak=False))

    def unseen_test_nodes(self) -> int:
        if "test" in self.absent:
            return 0
        trained, tested, labels = (
            value if self.network.bipartite else (value,)
            for value in (
                self.sets["train"].degrees,
                self.sets["test"].degrees,
                self.network.labels,
            )
        )
        unseen = np.concatenate(
            [ids[(a == 0) & (b > 0)] for a, b, ids in zip(trained, tested, labels)]
        )
        example = str(unseen[0]) if len(unseen) else None
        self.findings.append(
            Finding("Test nodes with no training edge", len(unseen), False, example)
        )
        return len(unseen)
