"""One table, rendered for a terminal, CSV, Markdown, LaTeX or HTML. Text always stays text."""

from __future__ import annotations

import csv
import html
import io
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Callable, Union

from graphgauge.errors import choice


@dataclass(frozen=True)
class Number:
    """A figure with its spread, in bold if it is the best of its column."""

    value: float
    spread: float | None = None
    best: bool = False
    digits: int = 4


Cell = Union[str, int, float, Number, None]


@dataclass(frozen=True)
class Table:
    """Rows of cells under a title. CSV holds the cells alone, with every digit.

    >>> print(Table(["Model", "AUC"], [["a_1", 0.91234]]).render("markdown"))
    | Model | AUC |
    |:---|---:|
    | a\\_1 | 0.9123 |
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    notes: Sequence[str] = ()

    def render(self, format: str = "table") -> str:
        """The table as ``table`` (aligned text), ``csv``, ``markdown``, ``latex`` or ``html``."""
        return _RENDERERS[choice("format", format, _RENDERERS)](self)

    def to_dict(self) -> dict[str, object]:
        """The title, and each row by column name."""
        values = ([getattr(cell, "value", cell) for cell in row] for row in self.rows)
        return {"title": self.title, "rows": [dict(zip(self.columns, row)) for row in values]}

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


def format_number(value: float, digits: int = 4) -> str:
    """``value`` to so many significant digits; counts are given in full."""
    if isinstance(value, Integral):
        return f"{value:,}"
    if value == 0 or not math.isfinite(value):
        return f"{value + 0:g}"
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def printable(text: str) -> str:
    """``text`` on one line, with control characters spelled out so that they steer nothing."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _shown(table: Table, escape: Callable[[str], str], bold: str = "{}") -> list[list[str]]:
    """The header and every row as escaped text."""

    def show(cell: Cell) -> str:
        if cell is None:
            return ""
        if isinstance(cell, str):
            return escape(printable(cell))
        if not isinstance(cell, Number):
            return format_number(cell)
        text = format_number(cell.value, cell.digits)
        if cell.spread is not None:
            text += escape(" ± ") + format_number(cell.spread, digits=2)
        return bold.format(text) if cell.best else text

    return [[show(cell) for cell in row] for row in (table.columns, *table.rows)]


def _holds_text(table: Table) -> list[bool]:
    columns = range(len(table.columns))
    return [any(isinstance(row[column], str) for row in table.rows) for column in columns]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _terminal(table: Table) -> str:
    header, *rows = _shown(table, str)
    widths = [max(map(_width, column)) for column in zip(header, *rows)]
    left = _holds_text(table)

    def line(row: Sequence[str]) -> str:
        gaps = (" " * (width - _width(text)) for text, width in zip(row, widths))
        cells = (t + gap if flush else gap + t for t, gap, flush in zip(row, gaps, left))
        return "  ".join(cells).rstrip()

    lines = [printable(table.title), ""] if table.title else []
    lines += [line(header), line(["-" * width for width in widths]), *map(line, rows)]
    notes = [textwrap.fill(printable(note), 100, subsequent_indent="  ") for note in table.notes]
    return "\n".join(lines + ([""] if notes else []) + notes)


def _csv(table: Table) -> str:
    def field(cell: Cell) -> object:
        # A spreadsheet would run text that begins like a formula.
        if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
            return "'" + cell
        return cell.value if isinstance(cell, Number) else cell

    columns = []
    for name, *cells in zip(table.columns, *table.rows):
        columns.append([field(cell) for cell in (name, *cells)])
        spreads = [cell.spread if isinstance(cell, Number) else None for cell in cells]
        if any(spread is not None for spread in spreads):
            columns.append([field(f"{name} spread"), *spreads])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns))
    return text.getvalue().removesuffix("\n")


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|#~$]", r"\\\g<0>", html.escape(text, quote=False))


def _markdown(table: Table) -> str:
    header, *rows = (f"| {' | '.join(row)} |" for row in _shown(table, _escape_markdown, "**{}**"))
    rule = "|" + "".join(":---|" if text else "---:|" for text in _holds_text(table))
    title, *notes = (_escape_markdown(printable(text)) for text in (table.title, *table.notes))
    return "\n\n".join(filter(None, [title, "\n".join([header, rule, *rows]), *notes]))


_LATEX = str.maketrans(
    {
        **{c: "\\" + c for c in "&%$#_{}"},
        **{c: f"{{{c}}}" for c in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "²": r"$^2$",
        "×": r"$\times$",
        "σ": r"$\sigma$",
        "τ": r"$\tau$",
    }
)


def _latex(table: Table) -> str:
    cells = _shown(table, lambda text: text.translate(_LATEX), r"\textbf{{{}}}")
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    alignment = "".join("l" if text else "r" for text in _holds_text(table))
    comments = [f"% {printable(text)}" for text in (table.title, *table.notes) if text]
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*comments, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}"])


def _html(table: Table) -> str:
    header, *rows = _shown(table, html.escape, "<b>{}</b>")
    sides = ["left" if text else "right" for text in _holds_text(table)]

    def line(row: Sequence[str], tag: str) -> str:
        cells = (f'<{tag} style="text-align:{s}">{text}</{tag}>' for text, s in zip(row, sides))
        return f"<tr>{''.join(cells)}</tr>"

    title, *notes = (html.escape(printable(text)) for text in (table.title, *table.notes))
    lines = [f"<table><caption>{title}</caption>", line(header, "th")]
    lines += [*(line(row, "td") for row in rows), "</table>"]
    return "\n".join(lines + [f'<p class="note">{note}</p>' for note in notes])


_RENDERERS = {
    "table": _terminal,
    "csv": _csv,
    "markdown": _markdown,
    "latex": _latex,
    "html": _html,
}
