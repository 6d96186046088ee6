"""What the results of one run and of several have in common: tests, a verdict, and output."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from graphgauge._types import PathLike
from graphgauge.errors import InputError
from graphgauge.links.figures import title_of
from graphgauge.links.paired import Pair, PairedTests, stated
from graphgauge.output.table import Cell, Number, Table
from graphgauge.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Presented(Result, ABC):
    """Several methods' figures. They are tested against each other if their scores are paired."""

    #: What the verdict is about.
    metric: str
    _tests: PairedTests | None

    @property
    def pairs(self) -> list[Pair]:
        """The test of every two methods on `metric`, in the order of the methods."""
        return self.pairs_on(self.metric)

    def pairs_on(self, metric: str) -> list[Pair]:
        """The same on another metric, such as ``mrr``, ``hits@20`` or ``precision@100``."""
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
        title = title_of(self.metric)
        if not level:
            weakest = stated(max(pair.holm_pvalue for pair in against.values()))
            return f"{leader} is better than every other method on {title} ({weakest})."
        verdict = f"{leader} has the highest {title}, but can't be told apart from "
        verdict += f"{_listed(level, 'or')}."
        if beaten:
            verdict += f" It is better than {_listed(beaten, 'and')}."
        return verdict

    def tables(self, format: str = "table") -> list[Table]:
        """The metrics, those at thresholds and against all non-edges, and the paired tests.

        For ``csv`` it is one table, with a row for each method.
        """
        tables = self._method_tables()
        tested = self._tests is not None and bool(self.pairs)
        if format == "csv":
            notes = [note for table in tables.values() for note in table.notes]
            return [_side_by_side(tables, [*notes, self.verdict] if tested else notes)]
        return [*tables.values(), self._tests_table()] if tested else list(tables.values())

    def render(self, format: str = "table") -> str:
        """The tables as ``table`` (aligned text), ``csv``, ``markdown``, ``latex`` or ``html``."""
        return "\n\n".join(table.render(format) for table in self.tables(format))

    @abstractmethod
    def plot(self) -> Figure: ...

    def save_html(self, path: PathLike, *, title: str = "Link prediction") -> None:
        """Write the tables and the plots as one self-contained page."""
        from graphgauge.output.page import write_page

        write_page(path, title, [*self.tables(), self.plot()])

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")

    @abstractmethod
    def _method_tables(self) -> dict[str, Table]:
        """Tables with a row for each method, under ``ranking``, ``threshold`` and ``exact``."""

    @abstractmethod
    def _method_of_test(self) -> str: ...

    def _tests_table(self) -> Table:
        columns = ["First", "Second", "Difference", "Standard error", "p", "Holm's p"]
        rows: list[list[Cell]] = []
        for pair in self.pairs:
            figures = pair.stderr, pair.pvalue, pair.holm_pvalue
            difference = Number(pair.difference, digits=3)
            rows.append([pair.first, pair.second, difference, *(_rough(x) for x in figures)])
        if len(rows) == 1:
            columns, rows = columns[:-1], [rows[0][:-1]]
        title = f"Paired tests of {title_of(self.metric)} {self._method_of_test()}"
        return Table(columns, rows, title, [self.verdict])

    def _tests_as_dict(self) -> dict[str, Any]:
        if self._tests is None or not self.pairs:
            return {}
        return {"metric": self.metric, "pairs": self.pairs, "verdict": self.verdict}


def _rough(value: float) -> Number:
    return Number(value, digits=2)


def _listed(names: Sequence[str], word: str) -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]


def _side_by_side(tables: Mapping[str, Table], notes: Sequence[str]) -> Table:
    columns = ["Method"]
    rows: dict[Cell, list[Cell]] = {row[0]: [row[0]] for row in tables["ranking"].rows}
    for kind, table in tables.items():
        prefix = "Exact " if kind == "exact" else ""
        columns += [prefix + name for name in table.columns[1:]]
        found = {row[0]: row[1:] for row in table.rows}
        for method, row in rows.items():
            row += found.get(method, [None] * (len(table.columns) - 1))
    return Table(columns, list(rows.values()), notes=notes)
