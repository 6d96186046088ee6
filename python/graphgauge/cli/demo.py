"""``graphgauge demo``."""

from __future__ import annotations

import click

from graphgauge import datasets
from graphgauge.cli import options
from graphgauge.cli.links.scores import demo_tables
from graphgauge.evaluation.comparison import compare
from graphgauge.perturbations import perturb

_GRAPHS = 256


@click.command("demo")
@options.format_option
@options.html_option
@options.seed_option
@options.threads_option
def command(format: str, html: str | None, seed: int) -> None:
    """Rank a few graph generators and link predictors, on data made on the spot."""
    planar = datasets.planar(4 * _GRAPHS, seed=seed)
    reference, train, fresh, other = (planar[part::4] for part in range(4))
    models = {
        "planar": fresh,
        "2% rewired": perturb(other, "rewire_edges", 0.02, seed=seed),
        "small world": datasets.watts_strogatz(_GRAPHS, seed=seed),
        "random": datasets.erdos_renyi(_GRAPHS, p=0.088, seed=seed),
    }
    comparison = compare(
        reference, models, train, validity="planar", seed=seed, stability=html is not None
    )
    links = demo_tables(seed)
    data = {"generators": comparison, "links": links}
    if format == "table":
        click.echo("Four generators, against a reference of planar graphs with 64 nodes.\n")
    options.show(format, data, *comparison.tables(format), *links)
    if html is not None:
        comparison.save_html(html)
