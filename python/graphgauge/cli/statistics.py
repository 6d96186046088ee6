"""``graphgauge statistics``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from graphgauge.cli import options, sets
from graphgauge.evaluation.statistics import statistics


@click.command("statistics")
@click.argument("graphs", nargs=-1, required=True)
@click.option("--reference", metavar="SET", help="Show it too; one graph adds the edge overlap.")
@click.option("--paths/--no-paths", default=True, help="Whether to give path length and diameter.")
@sets.reading_options
@options.format_option
@options.threads_option
def command(
    graphs: Sequence[str], reference: str | None, paths: bool, format: str, **given: Any
) -> None:
    """Print triangles, path length and other statistics of one graph, or their means over many.

    All GRAPHS are one set. The JSON format has the values of every graph.
    """
    reading = sets.take_reading(given)
    beside = None if reference is None else sets.shards([reference], reading)
    options.show(format, statistics(sets.shards(graphs, reading), beside, paths=paths))
