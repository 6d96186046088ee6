"""The one interface of every result: text, tables, flat logs, frames and pages."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from graphgauge._base.errors import import_extra
from graphgauge._base.records import Record
from graphgauge._base.types import PathLike
from graphgauge.report.numbers import Number
from graphgauge.report.page import Block, write_page
from graphgauge.report.table import Cell, Digits, Table, paragraph

if TYPE_CHECKING:
    from pandas import DataFrame


class Entry(NamedTuple):
    """One metric of one model. What does not apply is ``None``."""

    model: str | None
    metric: str
    value: float
    stderr: float | None = None
    #: The ends of its interval.
    low: float | None = None
    high: float | None = None
    pvalue: float | None = None
    #: What the training set scores.
    baseline: float | None = None
    #: The deviation between runs, if the value is their mean.
    std: float | None = None


class Result(Record):
    """Prints, shows in a notebook, and converts to plain data, a flat log, a frame or a table."""

    def tables(self, format: str = "table") -> list[Table]:
        """The tables that ``render`` prints; the first holds the main metrics."""
        entries = list(self._entries())
        rows: list[list[Cell]] = [
            [entry.metric, Number(entry.value, entry.stderr)] for entry in entries
        ]
        if all(entry.low is None for entry in entries):
            return [Table(["Metric", "Value"], rows, upright=True)]
        rows = [[*row, entry.low, entry.high] for row, entry in zip(rows, entries)]
        return [Table(["Metric", "Value", "Low", "High"], rows, upright=True)]

    def render(
        self,
        format: str = "table",
        *,
        digits: Digits = None,
        columns: Iterable[str] | None = None,
        percent: bool = False,
    ) -> str:
        """The result as text.

        Args:
            format: ``"table"``, ``"markdown"`` or ``"html"``; or the main table alone, as ``"csv"``
                with every digit or as ``"latex"`` for booktabs.
            digits: The decimals of the main table's values, or a dict of them by heading. By
                default a value is rounded to its error, or to four significant digits.
            columns: The headings of the metrics to keep in the main table, in order.
            percent: Whether its fractions are given as percentages.

        Raises:
            InputError: If the format or a heading is unknown.

        >>> import graphgauge as gg, networkx as nx
        >>> found = gg.vun([nx.path_graph(3)] * 4, validity="tree")
        >>> print(found.render("markdown", columns=["unique"], digits=0, percent=True))
        | Metric | Value | 95% low | 95% high |
        |:---|---:|---:|---:|
        | Unique (%) | 25 | 1 | 81 |
        ...
        """
        return render(self._opening(), self.tables(format), format, digits, columns, percent)

    def to_flat_dict(self, prefix: str = "") -> dict[str, float]:
        """The metrics by name, for wandb, TensorBoard and Lightning.

        Args:
            prefix: Goes before each name. With several models, each one's name follows it.

        >>> import graphgauge as gg
        >>> report = gg.evaluate(gg.datasets.tree(9), gg.datasets.tree(9), descriptors="size")
        >>> report.to_flat_dict(prefix="val/")
        {'val/size': 0.0, 'val/size/stderr': 0.0}
        """
        entries, flat = list(self._entries()), {}
        several_models = len({entry.model for entry in entries}) > 1
        for entry in entries:
            name = f"{entry.model}/{entry.metric}" if several_models else entry.metric
            flat[prefix + name] = float(entry.value)
            for detail, value in zip(entry._fields[3:], entry[3:]):
                if value is not None:
                    flat[f"{prefix}{name}/{detail}"] = float(value)
        return flat

    def to_frame(self) -> DataFrame:
        """A pandas frame with one row for each model and metric.

        Its columns are ``model``, ``metric``, ``value``, ``stderr``, ``low``, ``high``, ``pvalue``,
        ``baseline`` and ``std``.
        What does not apply is missing.

        Raises:
            InputError: If pandas is not installed.
        """
        frame = import_extra("pandas", "frames").DataFrame(self._entries(), columns=Entry._fields)
        return frame.astype(dict.fromkeys(Entry._fields[2:], float))

    def _entries(self) -> Iterable[Entry]:
        """The metrics; by default, the numbers in ``to_dict``."""
        return entries_of(self.to_dict())

    def _opening(self) -> str:
        return str(getattr(self, "verdict", ""))

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


class Illustrated(Result):
    """A result that has pictures."""

    _PAGE_TITLE = ""

    def save_html(self, path: PathLike, *, title: str | None = None) -> None:
        """Write the tables and plots as one page that loads nothing else.

        Args:
            path: The file, which is written whole or not at all.
            title: The page's heading.

        Raises:
            InputError: If matplotlib is not installed, or the file can't be written.
        """
        write_page(path, title or self._PAGE_TITLE, self._page_opening(), self._pictures())

    def _page_opening(self) -> str:
        return self.render("html")

    def _pictures(self) -> Iterable[Block]:
        raise NotImplementedError


def render(
    verdict: str,
    tables: Sequence[Table],
    format: str,
    digits: Digits = None,
    columns: Iterable[str] | None = None,
    percent: bool = False,
) -> str:
    """A verdict and some tables as one text; see ``Result.render``."""
    main, *others = tables
    if digits is not None or columns is not None or percent:
        main = main.styled(digits, columns, percent)
    if format == "csv":
        return main.render(format)
    opening = [paragraph(verdict, format)] if verdict else []
    if format == "latex":
        return "\n".join([*opening, main.render(format)])
    return "\n\n".join([*opening, *(table.render(format) for table in (main, *others))])


def entries_of(data: Mapping[str, Any], model: str | None = None) -> Iterator[Entry]:
    """The numbers of nested dicts, by their paths. A main value takes its error along."""
    main = next((key for key in ("mmd2", "value") if key in data), None)
    details = {key: data.get(key) for key in Entry._fields[3:]} if main else {}
    for key, value in data.items():
        if isinstance(value, Mapping) and key != "kernel":
            for entry in entries_of(value, model):
                yield entry._replace(metric=f"{key}/{entry.metric}".removesuffix("/value"))
        elif type(value) in (int, float) and key not in details and math.isfinite(value):
            yield Entry(model, key, value, **(details if key == main else {}))
