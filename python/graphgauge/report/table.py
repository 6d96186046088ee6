"""One table, rendered for a terminal, CSV, Markdown, LaTeX or HTML. Text always stays text."""

from __future__ import annotations

import csv
import html
import io
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Callable, Union

from graphgauge._base.errors import InputError, check_int, choice, several
from graphgauge.io.names import simplified
from graphgauge.report.numbers import Number, format_number

Cell = Union[str, int, float, Number, None]
#: Decimals for every figure, or by column.
Digits = Union[int, Mapping[str, int], None]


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
    #: Whether each figure has a row, named by its first cell, and not a column.
    upright: bool = False

    def render(self, format: str = "table") -> str:
        """The table as ``table`` (aligned text), ``csv``, ``markdown``, ``latex`` or ``html``."""
        return _RENDERERS[choice("format", format, _RENDERERS)](self)

    def styled(self, digits: Digits, columns: Iterable[str] | None, percent: bool) -> Table:
        """With fixed decimals, only some figures, or shares as percentages; see ``Result``."""
        lines: list[Sequence[Cell]] = [self.columns, *self.rows]
        labels, *figures = lines if self.upright else zip(*lines)
        names = [str(figure[0]) for figure in figures]
        if isinstance(digits, Mapping):
            decimals = {_position(name, names): count for name, count in digits.items()}
        else:
            decimals = {} if digits is None else dict.fromkeys(range(len(names)), digits)
        chosen = (
            range(len(names))
            if columns is None
            else [_position(c, names) for c in several(columns)]
        )
        lines = [labels, *(_styled(figures[i], decimals.get(i), percent) for i in chosen)]
        header, *rows = lines if self.upright else zip(*lines)
        return replace(self, columns=list(map(str, header)), rows=rows)

    def to_dict(self) -> dict[str, object]:
        """The title, and each row by column name."""
        values = ([getattr(cell, "value", cell) for cell in row] for row in self.rows)
        return {"title": self.title, "rows": [dict(zip(self.columns, row)) for row in values]}

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


def _position(name: object, names: Sequence[str]) -> int:
    """Where a figure stands. Case and punctuation don't count, so ``vun`` finds ``V.U.N.``."""
    for spelling in (str, simplified):
        for position, each in enumerate(names):
            if spelling(each) == spelling(str(name)):
                return position
    raise InputError(f"the table has no metric {name!r}; it has {', '.join(names)}")


def _styled(figure: Sequence[Cell], decimals: int | None, percent: bool) -> list[Cell]:
    name, *cells = figure
    if decimals is not None:
        decimals = check_int("digits", decimals, 0, 17)
    if percent and any(isinstance(cell, Number) and cell.is_share for cell in cells):
        name = f"{name} (%)"
    styled: list[Cell] = [name]
    for cell in cells:
        if isinstance(cell, float):
            cell = Number(cell)
        if isinstance(cell, Number):
            cell = cell if decimals is None else replace(cell, decimals=decimals)
            if percent and cell.is_share:
                cell = replace(
                    cell, value=100 * cell.value, spread=cell.spread and 100 * cell.spread
                )
        styled.append(cell)
    return styled


def listed(words: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def printable(text: str) -> str:
    """``text`` on one line, with control characters spelled out so that they steer nothing."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _shown(
    table: Table,
    escape: Callable[[str], str],
    bold: str = "{}",
    numeral: Callable[[str], str] = str,
) -> list[list[str]]:
    """The header and every row as escaped text."""

    def show(cell: Cell) -> str:
        if cell is None:
            return ""
        if isinstance(cell, str):
            return escape(printable(cell))
        if not isinstance(cell, Number):
            return numeral(format_number(cell))
        text = escape(" ± ").join(numeral(part) for part in cell.texts() if part is not None)
        return bold.format(text) if cell.best else text

    return [[show(cell) for cell in row] for row in (table.columns, *table.rows)]


def _holds_text(table: Table) -> list[bool]:
    columns = range(len(table.columns))
    return [any(isinstance(row[column], str) for row in table.rows) for column in columns]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _align_spreads(rows: list[list[str]], column: int, are_figures: Sequence[bool]) -> None:
    """Pad a column's figures on the right, so that their ± stand above each other."""
    figures = [row for row, is_figure in zip(rows, are_figures) if is_figure]
    tails = [len("".join(row[column].partition(" ± ")[1:])) for row in figures]
    for row, tail in zip(figures, tails):
        row[column] += " " * (max(tails) - tail)


def _terminal(table: Table) -> str:
    header, *rows = _shown(table, str)
    for column in range(len(header)):
        _align_spreads(rows, column, [isinstance(row[column], Number) for row in table.rows])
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


def paragraph(text: str, format: str) -> str:
    """A sentence that stands beside tables of this format."""
    line = printable(text)
    if format == "html":
        return f'<p class="verdict">{html.escape(line)}</p>'
    if format == "markdown":
        return _escape_markdown(line)
    return f"% {line}" if format == "latex" else textwrap.fill(line, 100)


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
        "½": "1/2",
        "−": "$-$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        '"': "''",
    }
)


def _latex_numeral(text: str) -> str:
    """A real minus sign and power of ten, with the digits left as text so that they can be bold."""
    digits, _, power = text.partition("e")
    digits = digits.replace("-", "$-$").replace("inf", r"$\infty$")
    if not power:
        return digits
    exponent = str(int(power)).replace("-", "$-$")
    return rf"{digits}$\times$10\textsuperscript{{{exponent}}}"


def _latex(table: Table) -> str:
    cells = _shown(table, lambda text: text.translate(_LATEX), r"\textbf{{{}}}", _latex_numeral)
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
