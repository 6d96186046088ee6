"""Options that the link commands share."""

from __future__ import annotations

import click

from graphgauge.cli.options import (
    format_option,
    html_option,
    threads_option,
)
from graphgauge.cli.reading import column_option, stack


def part_size(text: str) -> float:
    """A count if it is written as a whole number, and else a fraction."""
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return int(text) if text.isdecimal() else float(text)


k_option = click.option(
    "-k", type=int, multiple=True, help="A cutoff for Hits@k and P@k; may be repeated."
)
time_option = column_option("--time", help="The times in another tool's files, which hold events.")
output_options = stack(format_option, html_option, threads_option)
