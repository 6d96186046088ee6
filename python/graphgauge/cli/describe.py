"""``graphgauge describe``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from graphgauge.cli import options, sets
from graphgauge.evaluation.sources import describe


@click.command("describe")
@click.argument("graphs", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="FILE", help="Where to save the rows.")
@sets.protocol_option
@sets.descriptors_option
@sets.scheduler_option
@sets.reading_options
@options.threads_option
def command(graphs: Sequence[str], output: str, scheduler: str | None, **given: Any) -> None:
    """Save the descriptor rows of a set, which evaluate takes in place of its graphs."""
    source = sets.shards(graphs, sets.take_reading(given))
    sets.check_outputs([output], [source], given["protocol"])
    with sets.cluster(scheduler) as executor:
        described = describe(source, executor=executor, **given)
    described.save(output)
    click.echo(f"Saved the rows of {len(described):,} graphs to {output}", err=True)
