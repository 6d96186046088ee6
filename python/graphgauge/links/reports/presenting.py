"""What the results of one run and of several have in common: tests, a verdict, and output."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphgauge._base.errors import InputError
from graphgauge.links.measures.figures import title_of
from graphgauge.links.measures.paired import Pair, PairedTests, stated
from graphgauge.report.figures import Where
from graphgauge.report.numbers import Number
from graphgauge.report.page import Block
from graphgauge.report.result import Illustrated
from graphgauge.report.table import Cell, Table, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Presented(Illustrated, ABC):
    """Several methods' figures. They are tested against each other if their scores are paired."""

    _PAGE_TITLE = "Link prediction"

    #: What the verdict is about.
    metric: str
    _tests: PairedTests | None

    @property
    def pairs(self) -> list[Pair]:
        """The test of every two methods on `metric`, in the order of the methods."""
        return self.pairs_on(self.metric)

    def pairs_on(self, metric: str) -> list[Pair]:
        """The same on another metric, such as ``mrr``, ``hits@20`` or ``precision@100``.

        Args:
            metric: Its name.

        Returns:
            A test for every two methods.

        Raises:
            InputError: If the name is unknown, or the comparison was made without the scores.
        """
        if self._tests is None:
            raise InputError("paired tests need the scores themselves; pass them to links.compare")
        return self._tests.pairs(metric)

    @property
    def verdict(self) -> str:
        """Which method is best on `metric`, if the tests can tell, in words."""
        pairs = self.pairs
        if not pairs:
            return "There is only one method."
        if len(pairs) == 1:
            return f"{pairs[0].verdict}."
        leader = pairs[0].first
        for pair in pairs:
            if pair.first == leader and pair.difference < 0:
                leader = pair.second
        against = {
            pair.second if pair.first == leader else pair.first: pair
            for pair in pairs
            if leader in (pair.first, pair.second)
        }
        level = [name for name, pair in against.items() if pair.winner is None]
        beaten = [name for name in against if name not in level]
        title = pairs[0]._scope
        if not level:
            weakest = stated(max(pair.holm_pvalue for pair in against.values()))
            return f"{leader} is better than every other method on {title} ({weakest})."
        verdict = f"{leader} has the highest {title}, but can't be told apart from "
        verdict += f"{listed(level, 'or')}."
        if beaten:
            verdict += f" It is better than {listed(beaten, 'and')}."
        return verdict

    def tables(self, format: str = "table") -> list[Table]:
        """The metrics, those at thresholds and against all non-edges, and the paired tests.

        For ``csv`` it is one table, with a row for each method.
        """
        tables = self._method_tables()
        if format == "csv":
            return [_side_by_side(tables)]
        return [*tables.values(), self._tests_table()] if self._is_tested else list(tables.values())

    @abstractmethod
    def plot(self, *, ax: Where = None) -> Figure: ...

    def __repr__(self) -> str:
        return self.render()

    @property
    def _is_tested(self) -> bool:
        return self._tests is not None and bool(self.pairs)

    def _opening(self) -> str:
        return self.verdict if self._is_tested else ""

    def _pictures(self) -> list[Block]:
        return [self.plot()]

    @abstractmethod
    def _method_tables(self) -> dict[str, Table]:
        """Tables with a row for each method, under ``ranking``, ``threshold`` and other names."""

    @abstractmethod
    def _method_of_test(self) -> str: ...

    def _tests_table(self) -> Table:
        columns = ["First", "Second", "Difference", "p", "Holm's p"]
        rows: list[list[Cell]] = []
        for pair in self.pairs:
            pvalues = (Number(p, digits=2) for p in (pair.pvalue, pair.holm_pvalue))
            rows.append([pair.first, pair.second, Number(pair.difference, pair.stderr), *pvalues])
        if len(rows) == 1:
            columns, rows = columns[:-1], [rows[0][:-1]]
        title = f"Paired tests of {title_of(self.metric)} {self._method_of_test()}"
        notes = ["± is the standard error."]
        if any(pair.winner is not None and pair.runs == 1 for pair in self.pairs):
            notes.append(
                "Another training seed may change this; compare methods over several runs."
            )
        return Table(columns, rows, title, notes)

    def _tests_as_dict(self) -> dict[str, Any]:
        if not self._is_tested:
            return {}
        return {"metric": self.metric, "pairs": self.pairs, "verdict": self.verdict}


def _side_by_side(tables: Mapping[str, Table]) -> Table:
    notes = [note for table in tables.values() for note in table.notes]
    columns = ["Method"]
    rows: dict[Cell, list[Cell]] = {row[0]: [row[0]] for row in tables["ranking"].rows}
    for kind, table in tables.items():
        prefix = (
            "" if kind in ("ranking", "threshold") else f"{kind.replace('_', ' ').capitalize()} "
        )
        columns += [prefix + name for name in table.columns[1:]]
        found = {row[0]: row[1:] for row in table.rows}
        for method, row in rows.items():
            row += found.get(method, [None] * (len(table.columns) - 1))
    return Table(columns, list(rows.values()), notes=notes)
