"""``graphgauge links baselines`` and ``evaluate``."""

from __future__ import annotations

import dataclasses
from typing import Any

import click
import numpy as np

from graphgauge import links
from graphgauge.cli.links.options import (
    column_option,
    k_option,
    layout_options,
    output_options,
    stack,
)
from graphgauge.cli.options import (
    check_outputs,
    show,
)
from graphgauge.errors import InputError
from graphgauge.links.files.splits import saved_files
from graphgauge.links.metrics import TIES
from graphgauge.output.table import Table


@click.command()
@click.argument("folder")
@click.option(
    "--heuristic",
    type=click.Choice(links.HEURISTICS),
    multiple=True,
    help="One to score; may be repeated.  [default: all]",
)
@click.option(
    "--part",
    type=click.Choice(["val", "test"]),
    default="test",
    show_default=True,
    help="The edges to score.",
)
@click.option(
    "--exact/--no-exact",
    default=None,
    help="Also rank against all non-edges.  [default: if that is quick]",
)
@stack(k_option, output_options)
def baselines(
    folder: str,
    heuristic: tuple[str, ...],
    part: str,
    exact: bool | None,
    k: tuple[int, ...],
    format: str,
    html: str | None,
) -> None:
    """Score the split in FOLDER with neighbourhood heuristics."""
    check_outputs([html], saved_files(folder))
    result = links.baselines(links.load_split(folder), heuristic or None, part=part, exact=exact)
    _report(dataclasses.replace(result, k=k or None), format, html)


@click.command()
@click.argument("files", metavar="SCORES...", nargs=-1, required=True)
@click.option("--threshold", type=float, help="Predict an edge where the score is above this.")
@click.option(
    "--split",
    "folder",
    metavar="FOLDER",
    help="The split that was scored, for precision at its true prevalence.",
)
@click.option("--non-edges", type=int, metavar="N", help="The same from a count of all non-edges.")
@click.option(
    "--ties",
    type=click.Choice(list(TIES)),
    default="average",
    show_default=True,
    help="Where a positive ranks among equal negatives.",
)
@column_option("--label", help="The name, or position from 1, of the true labels.")
@column_option("--score", "scores", multiple=True, help="A method's scores; may be repeated.")
@column_option("--group", help="What ties a positive to its own negatives.")
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="The decimal mark; the other separates thousands.",
)
@stack(layout_options, k_option, output_options)
def evaluate(
    files: tuple[str, ...],
    threshold: float | None,
    folder: str | None,
    non_edges: int | None,
    ties: str,
    k: tuple[int, ...],
    format: str,
    html: str | None,
    **options: Any,
) -> None:
    """Judge SCORES: tables with a label column, 1 or 0, and a score column for each method."""
    check_outputs([html], [*files, *([] if folder is None else saved_files(folder))])
    if folder is not None:
        scored = links.load_split(folder)
        if scored.settings.get("negatives") != "uniform":
            raise InputError(
                f"the true prevalence needs uniform negatives, which {folder} does not have"
            )
        non_edges = scored.network.num_non_edges
    metrics = {
        f"{path}: {name}" if len(files) > 1 else name: links.evaluate(*sides, ties=ties)
        for path in files
        for name, sides in links.read_scores(path, **options).items()
    }
    for name, found in metrics.items() if folder is not None else ():
        if found.num_positives not in (len(scored.test), len(scored.val)):
            raise InputError(
                f"{name} scores {found.num_positives:,} edges, but {folder} has "
                f"{len(scored.test):,} test and {len(scored.val):,} validation edges; score all "
                "of one part, or pass the split that was scored"
            )
    _report(links.Comparison(metrics, threshold, non_edges, k or None), format, html)


def _report(comparison: links.Comparison, format: str, html: str | None) -> None:
    tables = comparison.tables()
    if html is not None:
        comparison.save_html(html)
    show(format, comparison, *([_side_by_side(tables)] if format == "csv" else tables))


def _side_by_side(tables: list[Table]) -> Table:
    """The tables as one, since CSV holds no more. A repeated column is about all non-edges."""
    columns, rows = list(tables[0].columns), [list(row) for row in tables[0].rows]
    for table in tables[1:]:
        prefix = "Exact " * ("AUC" in table.columns)
        columns += [prefix + name for name in table.columns[1:]]
        for row, more in zip(rows, table.rows):
            row += more[1:]
    return Table(columns, rows, notes=tables[0].notes)


def demo_tables(seed: int) -> list[Table]:
    """Split a synthetic network of communities and hubs, and score the baselines on it."""
    nodes, community, rows = 2000, 40, 12_000
    random = np.random.default_rng(seed)
    sources = random.integers(nodes, size=rows)
    nearby = sources // community * community + (community * random.random(rows) ** 2).astype(int)
    targets = np.where(random.random(rows) < 0.85, nearby, random.integers(nodes, size=rows))
    network = links.Network(np.stack([sources, targets], axis=1), nodes)
    made = links.split(network.with_edges(network.edges), seed=seed)
    return [made.table(), *links.baselines(made).tables()]
