"""Options and printing that several commands share."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

import click

from graphgauge.errors import InputError
from graphgauge.output.table import Table
from graphgauge.results import plain
from graphgauge.threads import set_num_threads

format_option = click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)
html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Also write a self-contained report with plots.",
)
seed_option = click.option(
    "--seed", type=int, default=0, show_default=True, help="Seed of every random choice."
)
threads_option = click.option(
    "--threads",
    type=int,
    expose_value=False,
    callback=lambda _context, _option, threads: set_num_threads(threads),
    help="Number of threads; it never changes a result.  [default: every core]",
)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Refuse, before the work starts, an output that can't be written or would replace an input."""
    taken = set(map(os.path.realpath, inputs))
    for output in filter(None, outputs):
        if os.path.realpath(output) in taken:
            raise InputError(f"cannot write {output}: this command already uses that file")
        if not os.path.isdir(os.path.dirname(os.path.abspath(output))):
            raise InputError(f"cannot write {output}: its folder does not exist")
        taken.add(os.path.realpath(output))


def show(format: str, data: object, *tables: Table) -> None:
    """Print ``data`` as JSON, or else ``tables``. CSV holds the first table alone."""
    if format == "json":
        click.echo(json.dumps(plain(data), indent=2))
    elif format == "csv":
        click.echo(tables[0].render(format))
        for note in tables[0].notes:
            click.echo(note, err=True)
    else:
        click.echo("\n\n".join(table.render(format) for table in tables))
