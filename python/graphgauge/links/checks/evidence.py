"""What every check starts from, and what it finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.io.ids import Labels
from graphgauge.links.arrays import ARRAYS
from graphgauge.links.networks.redundancy import RedundantRelations
from graphgauge.links.splits.split import Split
from graphgauge.report.result import Result


@dataclass(frozen=True)
class Finding(Result):
    """How often one thing occurs, with a case in the nodes' own ids.

    >>> from graphgauge.links import audit
    >>> audit(train=[("a", "b")], val=[("b", "a")]).findings[0]
    Finding(check='Edges in both train and val', count=1, is_leak=True, example='a, b')
    """

    check: str
    count: int
    is_leak: bool
    example: str | None


class Evidence:
    """A split's arrays as rows and as sets, and the findings so far."""

    def __init__(self, split: Split) -> None:
        self.split, self.network, self.settings = split, split.network, split.settings
        self.rows = {name: self.network._checked(getattr(split, name), name)[0] for name in ARRAYS}
        self.sets = {name: self.network.with_edges(rows) for name, rows in self.rows.items()}
        self.absent = tuple(name for name, rows in self.rows.items() if not len(rows))
        self.findings: list[Finding] = []
        self.notes: list[str] = []

    @cached_property
    def redundant_relations(self) -> RedundantRelations:
        """Judged on all parts, since holding out triples thins the pairs that relations share."""
        return RedundantRelations.of(self.network)

    def add(self, check: str, cases: Ints, *, is_leak: bool = True) -> Ints:
        """Record the pairs or triples that ``check`` found."""
        example = self.network.ids_of(cases[:1]).ravel().tolist()
        self.findings.append(
            Finding(check, len(cases), is_leak, ", ".join(map(str, example)) or None)
        )
        return cases

    def add_ids(self, check: str, ids: Labels, *, is_leak: bool = True) -> int:
        """Record the nodes or relations that ``check`` found, one case in each row."""
        example = ", ".join(map(str, ids[:1].ravel().tolist())) if len(ids) else None
        self.findings.append(Finding(check, len(ids), is_leak, example))
        return len(ids)

    def count_distinct(self, found: Sequence[Ints]) -> int:
        return self.network.with_edges(np.concatenate(found)).num_edges if found else 0
