"""``graphgauge links audit``."""

from __future__ import annotations

from typing import Any

import click

from graphgauge import links
from graphgauge.cli.links.options import time_option
from graphgauge.cli.options import (
    format_option,
    show,
    threads_option,
)
from graphgauge.cli.reading import edge_options, stack
from graphgauge.links.arrays import ARRAYS


@click.command()
@click.argument("folder", required=False)
@stack(
    *(
        click.option(f"--{name.replace('_', '-')}", metavar="FILE", help=f"The part {name}.")
        for name in ARRAYS
    )
)
@click.option("--by-node", is_flag=True, help="Each test edge must have a new node.")
@stack(time_option, edge_options, format_option, threads_option)
def audit(
    folder: str | None, directed: bool | None, bipartite: bool | None, format: str, **options: Any
) -> None:
    """Look for leaks in the split or folds in FOLDER, or in named files. Exits with 1 on a leak."""
    parts = {name: options.pop(name) for name in ARRAYS}
    by_node = options.pop("by_node")
    given = {name: value for name, value in options.items() if value is not None}
    report = links.audit(
        folder, directed=directed, bipartite=bipartite, by_node=by_node, read_options=given, **parts
    )
    show(format, report)
    if not report.ok:
        click.get_current_context().exit(1)
