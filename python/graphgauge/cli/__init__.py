"""The ``graphgauge`` command."""

from __future__ import annotations

import importlib
import io
import sys
from typing import Any

import click

from graphgauge._base.errors import InputError
from graphgauge._core import __version__
from graphgauge.cli.bars import progress_bars


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Loads a command's module only when it is used, and turns bad input into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["demo", "evaluate", "statistics", "describe", "select", "molecules", "links"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"graphgauge.cli.{cmd_name}").command
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        # Tables hold σ and users' names, which a redirected stream's code page may lack.
        if isinstance(sys.stdout, io.TextIOWrapper):
            encoding = None if sys.stdout.isatty() else "utf-8"
            sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from None
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="graphgauge")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Evaluate graph generators and link predictors."""
    ctx.with_resource(progress_bars())
