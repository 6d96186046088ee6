"""Checks of a split, whoever made it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from graphgauge._types import Ints
from graphgauge.errors import InputError
from graphgauge.graphs.arrays import as_array
from graphgauge.links import sources
from graphgauge.links.arrays import as_pairs
from graphgauge.links.files.folders import read_parts
from graphgauge.links.metrics import evaluate
from graphgauge.links.network import Network
from graphgauge.links.splits import ARRAYS, PARTS, Split
from graphgauge.output.table import Cell, Table
from graphgauge.results import Result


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
    #: Negatives that are in more than one part.
    shared_negatives: int
    #: Rows that repeat an earlier pair of their own part.
    repeated_pairs: int
    #: Nodes of test edges that have no training edge.
    unseen_test_nodes: int
    #: The test AUC of the product of the training degrees, if there are test negatives.
    degree_auc: float | None
    #: The checks that the parts allow. One that needs an absent or empty part is left out.
    findings: tuple[Finding, ...]
    #: The parts that are absent or empty.
    absent: tuple[str, ...] = ()
    #: What was passed over or assumed in reading the files.
    notes: tuple[str, ...] = ()

    def table(self) -> Table:
        """One row for each check."""
        rows: list[list[Cell]] = [
            [f.check, f.count, ("LEAK" if f.is_leak else "note") if f.count else "ok", f.example]
            for f in self.findings
        ]
        notes = list(self.notes)
        if self.absent:
            notes.append(f"Absent or empty, and so not checked: {', '.join(self.absent)}.")
        if self.degree_auc is not None:
            notes.append(f"Degree alone reaches a test AUC of {self.degree_auc:.4f}.")
        present = ", ".join(name for name in ARRAYS if name not in self.absent)
        scope = f" in {present}" if self.absent and present else ""
        title = f"No leak found{scope}" if self.ok else "This split leaks"
        return Table(["Check", "Count", "Verdict", "Example"], rows, title, notes)

    def __repr__(self) -> str:
        return str(self.table())


def audit(
    split: Any = None,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    read_options: Mapping[str, Any] | None = None,
    **parts: Any,
) -> Audit:
    """Look for leaks in a `Split`, in a folder of files, or in arrays or files named by part.

    The parts are ``train``, ``val``, ``test``, ``train_neg``, ``val_neg`` and ``test_neg``; only
    ``train`` is needed. Pairs are undirected unless the split, or an option, says otherwise.
    ``read_options`` are passed to `read_network` for each file.

    >>> report = audit(train=[(0, 1), (1, 2)], test=[(2, 1)], test_neg=[(0, 2)])
    >>> report.ok, report.leaked_edges
    (False, 1)
    """
    if unknown := sorted(set(parts) - set(ARRAYS)):
        raise InputError(f"{unknown[0]} is not a part; the parts are {', '.join(ARRAYS)}")
    if isinstance(split, Split):
        if parts or directed is not None or bipartite is not None:
            raise InputError("a Split knows its own parts and kind; pass it alone")
        pairs = {name: split.network._checked(getattr(split, name), name)[0] for name in ARRAYS}
        return _Auditor(split.network, pairs, split.settings).run()
    if split is not None and not isinstance(split, (str, os.PathLike)):
        raise InputError("audit takes a Split or a folder; name arrays as in audit(train=, test=)")
    given = {name: part for name, part in parts.items() if part is not None}
    files = {name: part for name, part in given.items() if isinstance(part, (str, os.PathLike))}
    if split is not None or files:
        if len(files) < len(given):
            raise InputError("the parts must be all files or all arrays")
        return _Auditor(*read_parts(split, files, directed, bipartite, read_options or {})).run()
    if "train" not in given:
        raise InputError("audit needs a Split, a folder, or at least the part train")
    ids = [_id_rows(part) for part in given.values()]
    if len({array.dtype.kind in "iu" for array in ids if len(array)}) > 1:
        raise InputError("some parts hold whole numbers and others do not; use the same ids in all")
    joined = np.concatenate([array for array in ids if len(array)] or ids)
    listed = sources.from_ids(joined, bool(bipartite))
    pieces = np.split(listed.pairs, np.cumsum([len(array) for array in ids])[:-1])
    nodes = Network(listed._replace(pairs=listed.pairs[:0]), directed=directed)
    return _Auditor(nodes, dict(zip(given, pieces)), {}).run()


def _id_rows(part: Any) -> Any:
    if getattr(part, "ndim", 0) == 3 and part.shape[2] == 2:
        part = as_array(part, "a part").reshape(-1, 2)
    rows = sources.as_id_pairs(part)
    return as_pairs(rows, "a part") if rows.dtype.kind in "iuf" else rows


class _Auditor:
    def __init__(
        self,
        network: Network,
        pairs: Mapping[str, Ints],
        settings: Mapping[str, Any],
        notes: Sequence[str] = (),
    ) -> None:
        """``network`` gives the nodes, and any edges that are known besides those in ``pairs``."""
        self.network, self.settings, self.notes = network, settings, tuple(notes)
        self.pairs = {name: pairs.get(name, np.empty((0, 2), np.int64)) for name in ARRAYS}
        self.sets = {name: network.with_edges(rows) for name, rows in self.pairs.items()}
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
        unseen, degree_auc = self.by_degree()
        ok = not (leaked or false or shared)
        return Audit(
            ok,
            leaked,
            false,
            shared,
            repeated,
            unseen,
            degree_auc,
            tuple(self.findings),
            self.absent,
            self.notes,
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
            if distinct.merged_repeats:
                positions = distinct.positions(self.pairs[name])
                extra = np.bincount(positions[positions >= 0]) - 1
                cases.append(np.repeat(distinct.edges, extra, axis=0))
        return len(self.add("Rows repeated within a part", np.concatenate(cases), is_leak=False))

    def by_degree(self) -> tuple[int, float | None]:
        """The number of test nodes with no training edge, and the AUC of degree alone."""
        train, test, network = self.sets["train"], self.sets["test"], self.network
        if "test" in self.absent:
            return 0, None
        if network.directed:
            # As in preferential attachment, a neighbour in both directions counts once.
            train = Network(train.edges, network.num_nodes)
        trained, tested, labels = (
            value if network.bipartite else (value,)
            for value in (train.degrees, test.degrees, network.labels)
        )
        unseen = np.concatenate(
            [ids[(a == 0) & (b > 0)] for a, b, ids in zip(trained, tested, labels)]
        )
        example = str(unseen[0]) if len(unseen) else None
        self.findings.append(
            Finding("Test nodes with no training edge", len(unseen), False, example)
        )
        sides = self.pairs["test"], self.pairs["test_neg"]
        if not all(map(len, sides)):
            return len(unseen), None
        scores = (trained[0][rows[:, 0]] * trained[-1][rows[:, 1]] for rows in sides)
        return len(unseen), evaluate(*scores).roc_auc
