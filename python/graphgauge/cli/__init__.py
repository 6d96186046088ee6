"""The ``graphgauge`` command."""

from __future__ import annotations

import importlib
import io
import os
import sys
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import click

from graphgauge._base import interrupts
from graphgauge._base.errors import InputError
from graphgauge._core import __version__
from graphgauge._core.runtime import CheckedArrays
from graphgauge.cli.bars import progress_bars


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Loads a command's module only when it is used, and turns bad input into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [
            "demo",
            "evaluate",
            "diagnose",
            "statistics",
            "describe",
            "select",
            "molecules",
            "links",
        ]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"graphgauge.cli.{cmd_name}").command
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:
                setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        # Tables hold σ and users' names, which a redirected stream's code page may lack.
        if isinstance(sys.stdout, io.TextIOWrapper):
            encoding = None if sys.stdout.isatty() else "utf-8"
            sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
        # Python would exit with 1, which means that an audit found a leak.
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            _leave(2, f"Error: {error}")
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException:  # a panic of the core is no Exception
            _leave(70, traceback.format_exc())

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with CheckedArrays():
                return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from None
        except MemoryError as error:
            raise _BadInput(str(error) or "this needs more memory than there is") from None
        except BrokenPipeError:
            _leave(141)
        except KeyboardInterrupt:
            if interrupts.is_step_running():
                # An orderly exit would wait for LAPACK.
                os._exit(130)
            ctx.exit(130)


def _leave(status: int, message: str = "") -> NoReturn:
    """Exit, though a stream may take nothing more, not even what waits in its buffer."""
    with suppress(OSError):
        click.echo(message, nl=bool(message), err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="graphgauge")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Evaluate graph generators and link predictors."""
    ctx.with_resource(progress_bars())
