"""``graphgauge diagnose``."""

from __future__ import annotations

from typing import Any

import click

from graphgauge._base.errors import import_extra
from graphgauge.cli import options, sets
from graphgauge.evaluation.diagnosis import diagnose


@click.command("diagnose")
@click.argument("reference")
@click.argument("generated")
@click.option("--train", metavar="SET", help="Add near copies and the ratio.")
@sets.protocol_option
@sets.validity_option
@sets.labels_option
@sets.reading_options
@options.format_option
@options.html_option
@options.seed_option
@options.threads_option
def command(
    reference: str, generated: str, train: str | None, html: str | None, format: str, **given: Any
) -> None:
    """Say what is wrong with one model's samples.

    It names the features that differ, the oddest graphs and any near copies, and gives what a
    perfect sampler would score. --html draws them. Sets are named as in evaluate.
    """
    reading = sets.take_reading(given)
    if html is not None:
        import_extra("matplotlib", "plot")
    words = [reference, generated] if train is None else [reference, generated, train]
    inputs = [sets.shards([word], reading) for word in words]
    sets.check_outputs([html], inputs, given["protocol"])
    found = diagnose(inputs[0], inputs[1], inputs[2] if train is not None else None, **given)
    options.show(format, found)
    if html is not None:
        found.save_html(html)
