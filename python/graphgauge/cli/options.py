"""Options and printing that several commands share."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any, Callable, TypeVar

import click

from graphgauge._base.errors import InputError
from graphgauge._base.records import plain
from graphgauge._base.threads import set_num_threads
from graphgauge.report.result import Result, render
from graphgauge.report.table import Table

Command = TypeVar("Command", bound=Callable[..., Any])

_STYLE = "graphgauge.style"


def listed(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> Any:
    """The callback of an option that may be repeated, or hold several values with commas."""
    return [word for value in values for word in value.replace(",", " ").split()] or None


def _keep_style(context: click.Context, option: click.Parameter, value: Any) -> None:
    if option.name == "columns":
        value = value and value.split(",")
    context.meta.setdefault(_STYLE, {})[option.name] = value


def format_option(command: Command) -> Command:
    """``--format``, and the options of ``Result.render``, which `show` applies."""
    kept: dict[str, Any] = {"expose_value": False, "callback": _keep_style}
    for option in (
        click.option("--percent", is_flag=True, help="Give fractions as percentages.", **kept),
        click.option(
            "--columns", metavar="NAMES", help="The metrics to keep, with commas.", **kept
        ),
        click.option("--digits", type=int, help="Decimals.  [default: by the error]", **kept),
        click.option(
            "--format",
            type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
            default="table",
            show_default=True,
            help="How to print the result.",
        ),
    ):
        command = option(command)
    return command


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


def show(
    format: str, result: Result, data: object = None, tables: Sequence[Table] | None = None
) -> None:
    """Print a result, or in its place ``data`` as JSON and ``tables`` in the other formats."""
    if format == "json":
        click.echo(json.dumps(plain(result if data is None else data), indent=2))
        return
    tables = tables or result.tables(format)
    style = click.get_current_context().meta[_STYLE]
    click.echo(render(result._opening(), tables, format, **style))
    if format == "csv":
        for note in filter(None, [*tables[0].notes, result._opening()]):
            click.echo(note, err=True)
