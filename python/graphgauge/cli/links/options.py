"""Options that the link commands share."""

from __future__ import annotations

from typing import Callable

import click

from graphgauge.cli.options import (
    format_option,
    html_option,
    threads_option,
)

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def part_size(text: str) -> float:
    """A count if it is written as a whole number, and else a share."""
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return int(text) if text.isdecimal() else float(text)


def _column(text: str) -> str | int:
    """A name, or a position that counts from 1 as in messages."""
    if text == "0":
        raise ValueError("columns are counted from 1")
    return int(text) - 1 if text.isdecimal() else text


def column_option(*names: str, help: str, multiple: bool = False) -> Decorator:
    return click.option(*names, type=_column, metavar="COLUMN", multiple=multiple, help=help)


def stack(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


layout_options = stack(
    click.option(
        "--delimiter", metavar="CHAR", help="What separates columns; also 'tab' or 'space'."
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--comments", metavar="CHARS", help="The characters that begin a comment line."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if it is not UTF-8."),
)
edge_options = stack(
    click.option(
        "--directed/--undirected", default=None, help="Whether (a, b) differs from (b, a)."
    ),
    click.option(
        "--bipartite/--no-bipartite", default=None, help="Whether each column has its own nodes."
    ),
    column_option("--source", help="The name, or position from 1, of the first end."),
    column_option("--target", help="The same for the second end."),
    layout_options,
)
k_option = click.option(
    "-k", type=int, multiple=True, help="A cut for Hits@k and P@k; may be repeated."
)
output_options = stack(format_option, html_option, threads_option)
