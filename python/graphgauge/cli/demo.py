"""``graphgauge demo``."""

from __future__ import annotations

import click
import numpy as np

from graphgauge import datasets, links
from graphgauge.cli import options
from graphgauge.evaluation.comparison import compare
from graphgauge.graphs.perturbations import perturb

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
    split = _split(seed)
    baselines = links.baselines(split)
    if format == "table":
        click.echo("Four generators, against a reference of planar graphs with 64 nodes.\n")
    link_tables = [*split.tables(), *baselines.tables()]
    options.show(format, comparison, {"generators": comparison, "links": link_tables})
    if format not in ("json", "csv"):
        for result in (split, baselines):
            click.echo(f"\n{result.render(format)}")
    if html is not None:
        comparison.save_html(html)


def _split(seed: int) -> links.Split:
    """Split a synthetic network of communities and hubs."""
    nodes, community, rows = 2000, 40, 12_000
    random = np.random.default_rng(seed)
    sources = random.integers(nodes, size=rows)
    nearby = sources // community * community + (community * random.random(rows) ** 2).astype(int)
    targets = np.where(random.random(rows) < 0.85, nearby, random.integers(nodes, size=rows))
    network = links.Network(np.stack([sources, targets], axis=1), nodes)
    return links.split(network.with_edges(network.edges), seed=seed)
