"""The options with which any command reads a table."""

from __future__ import annotations

from typing import Protocol

import click

from graphgauge.cli.options import Command


class Decorator(Protocol):
    def __call__(self, function: Command, /) -> Command: ...


def _column(text: str) -> str | int:
    """A name, or a position that counts from 1 as in messages."""
    if text == "0":
        raise ValueError("columns are counted from 1")
    return int(text) - 1 if text.isdecimal() else text


def column_option(*names: str, help: str, multiple: bool = False) -> Decorator:
    return click.option(*names, type=_column, metavar="COLUMN", multiple=multiple, help=help)


def stack(*options: Decorator) -> Decorator:
    def decorate(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


layout_options = stack(
    click.option(
        "--delimiter", metavar="CHARS", help="What separates columns; also 'tab' or 'space'."
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--skip", type=int, metavar="N", help="The number of lines above the table."),
    click.option("--comments", metavar="CHARS", help="The characters that begin a comment line."),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark; the other groups digits.",
    ),
    click.option("--encoding", metavar="NAME", help="The text encoding, if it is not UTF-8."),
)
end_options = stack(
    column_option("--source", help="The name, or position from 1, of the source."),
    column_option("--target", help="The same for the target."),
)
edge_list_options = stack(
    click.option(
        "--bipartite/--no-bipartite", default=None, help="Whether each column has its own nodes."
    ),
    end_options,
    click.option("--threshold", type=float, help="Entries and weights above this are edges."),
    column_option("--weight", help="The column that --threshold applies to."),
    click.option("--lists", is_flag=True, default=None, help="A row is a node and its neighbours."),
    layout_options,
)
edge_options = stack(
    click.option(
        "--directed/--undirected", default=None, help="Whether (a, b) differs from (b, a)."
    ),
    column_option("--relation", help="The column that gives each edge a type."),
    edge_list_options,
)
