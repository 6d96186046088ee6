"""``graphgauge select``."""

from __future__ import annotations

from typing import Any

import click

from graphgauge._base.errors import InputError, import_extra
from graphgauge.cli import options, sets
from graphgauge.evaluation.selection import NO_SETTING, select
from graphgauge.graphs.perturbations import PERTURBATIONS
from graphgauge.kernels import KINDS


@click.command("select")
@click.argument("reference")
@click.option("-o", "--output", metavar="FILE", help="Save the protocol, for evaluate --protocol.")
@click.option(
    "--protocol",
    multiple=True,
    metavar="NAME|FILE",
    help="Try this protocol's own settings, and search no others; may be repeated.",
)
@sets.descriptors_option
@click.option(
    "--kernels",
    multiple=True,
    callback=options.listed,
    metavar="NAMES",
    help=f"Search these: default, {', '.join(KINDS)}.",
)
@click.option(
    "--perturbations",
    multiple=True,
    callback=options.listed,
    metavar="NAMES",
    help=f"Any of {', '.join(PERTURBATIONS)}.  [default: all that apply]",
)
@click.option(
    "--correlation",
    type=click.Choice(["pearson", "spearman"]),
    default="pearson",
    show_default=True,
    help="How a curve is scored.",
)
@click.option("--repeats", default=3, show_default=True, help="Random splits of the reference.")
@click.option("--max-graphs", default=400, show_default=True, help="Subsample a larger reference.")
@click.option("--all", "all_candidates", is_flag=True, help="Print every candidate.")
@sets.reading_options
@options.format_option
@options.html_option
@options.seed_option
@options.threads_option
def command(reference: str, output: str | None, html: str | None, **given: Any) -> None:
    """Choose each descriptor's kernel, σ and bins by perturbing the reference set."""
    format, all_candidates = given.pop("format"), given.pop("all_candidates")
    source = sets.shards([reference], sets.take_reading(given))
    sets.check_outputs([output, html], [source], *given["protocol"])
    if html is not None:
        import_extra("matplotlib", "plot")
    selection = select(source, **given)
    if output is not None and selection.protocol is not None:
        selection.protocol.save(output)
    if html is not None:
        selection.save_html(html)
    options.show(format, selection, tables=[selection._listing(all_candidates)])
    if output is not None and selection.protocol is None:
        raise InputError(
            f"every descriptor has {NO_SETTING}, so there is no protocol to save; try other "
            "descriptors or perturbations"
        )
