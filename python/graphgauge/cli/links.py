"""``graphgauge links``: split a network, score baselines, judge scores and audit a split."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any, Callable

import click
import numpy as np

from graphgauge import links
from graphgauge.cli.options import (
    check_outputs,
    format_option,
    html_option,
    seed_option,
    show,
    threads_option,
)
from graphgauge.errors import InputError
from graphgauge.links.files.splits import check_destination, save_folds, saved_files
from graphgauge.links.metrics import TIES
from graphgauge.links.negatives import STRATEGIES
from graphgauge.links.splits import ARRAYS
from graphgauge.output.table import Table

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _size(text: str) -> float:
    """A count if it is written as a whole number, and else a share."""
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return int(text) if text.isdecimal() else float(text)


def _column(text: str) -> str | int:
    """A name, or a position that counts from 1 as in messages."""
    if text == "0":
        raise ValueError("columns are counted from 1")
    return int(text) - 1 if text.isdecimal() else text


def _column_option(*names: str, help: str, multiple: bool = False) -> Decorator:
    return click.option(*names, type=_column, metavar="COLUMN", multiple=multiple, help=help)


def _stack(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


_layout_options = _stack(
    click.option(
        "--delimiter", metavar="CHAR", help="What separates columns; also 'tab' or 'space'."
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--comments", metavar="CHARS", help="The characters that begin a comment line."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if it is not UTF-8."),
)
_edge_options = _stack(
    click.option(
        "--directed/--undirected", default=None, help="Whether (a, b) differs from (b, a)."
    ),
    click.option(
        "--bipartite/--no-bipartite", default=None, help="Whether each column has its own nodes."
    ),
    _column_option("--source", help="The name, or position from 1, of the first end."),
    _column_option("--target", help="The same for the second end."),
    _layout_options,
)
_k_option = click.option(
    "-k", type=int, multiple=True, help="A cut for Hits@k and P@k; may be repeated."
)
_output_options = _stack(format_option, html_option, threads_option)


@click.group()
def command() -> None:
    """Evaluate link predictors."""


@command.command()
@click.argument("edges")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where to save the split.")
@click.option(
    "--test", type=_size, metavar="SIZE", help="A share or count of the edges.  [default: 0.1]"
)
@click.option(
    "--val", type=_size, metavar="SIZE", help="The same.  [default: 0.05; 0 with --folds]"
)
@click.option("--keep-connected", is_flag=True, help="Keep every component connected.")
@click.option("--by-time", is_flag=True, help="Hold out the latest edges.")
@_column_option("--time", help="The column of times; implies --by-time.")
@click.option("--folds", type=int, metavar="K", help="Save K folds, as FOLDER/fold-1 and so on.")
@click.option(
    "--negatives",
    type=click.Choice([*STRATEGIES, "none"]),
    default="uniform",
    show_default=True,
    help="How to draw them.",
)
@click.option(
    "--ratio",
    type=_size,
    default="1",
    metavar="N",
    show_default=True,
    help="Negatives for each edge.",
)
@click.option("--train-ratio", type=_size, metavar="N", help="The same for training edges.")
@click.option(
    "--blind-train", is_flag=True, help="Draw training negatives unaware of held-out edges."
)
@click.option("--repeats", is_flag=True, help="Let positives share corrupt or hard negatives.")
@click.option("--overwrite", is_flag=True, help="Replace a split that is already there.")
@_stack(_edge_options, seed_option, format_option, threads_option)
def split(
    edges: str, output: str, folds: int | None, overwrite: bool, format: str, **options: Any
) -> None:
    """Hold out edges of the network in EDGES, add negatives, and save the split."""
    sampling = {
        name: options.pop(name)
        for name in ("ratio", "train_ratio", "blind_train", "repeats", "seed")
    }
    sampling["negatives"] = None if (strategy := options.pop("negatives")) == "none" else strategy
    sampling.update(
        {name: size for name in ("test", "val") if (size := options.pop(name)) is not None}
    )
    keep_connected, by_time = options.pop("keep_connected"), options.pop("by_time")
    if by_time and options["time"] is None:
        options["time"] = True
    by_time = options["time"] is not None
    if folds is not None and (keep_connected or by_time or "test" in sampling):
        raise InputError(
            "--folds tests every edge once; drop --test, --keep-connected and --by-time"
        )
    check_destination(output, overwrite)
    if Path(output).resolve() in Path(edges).resolve().parents:
        raise InputError(f"cannot replace {output}: it holds {edges}, which this command reads")
    network = links.read_network(edges, bool(options.pop("directed")), **options)
    if folds is None:
        splits = [links.split(network, keep_connected=keep_connected, by_time=by_time, **sampling)]
        splits[0].save(output, overwrite=overwrite)
        folders = [output]
    else:
        splits = links.folds(network, folds, **sampling)
        save_folds(splits, output, overwrite)
        folders = [f"{output}/fold-{i + 1}" for i in range(folds)]
    summary = {
        "folders": folders,
        "kind": network.kind,
        "num_nodes": network.num_nodes,
        "num_edges": network.num_edges,
        "sizes": {name: getattr(splits[0], name).size // 2 for name in ARRAYS},
        "seed": splits[0].seed,
        "settings": splits[0].settings,
        "notes": network.notes,
    }
    table = splits[0].table()
    saved = (
        f"Saved in {output}."
        if folds is None
        else f"This is the first of {folds} folds in {output}."
    )
    show(format, summary, dataclasses.replace(table, notes=[*table.notes, saved]))


@command.command()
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
@_stack(_k_option, _output_options)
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


@command.command()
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
@_column_option("--label", help="The name, or position from 1, of the true labels.")
@_column_option("--score", "scores", multiple=True, help="A method's scores; may be repeated.")
@_column_option("--group", help="What ties a positive to its own negatives.")
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="The decimal mark; the other separates thousands.",
)
@_stack(_layout_options, _k_option, _output_options)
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


@command.command()
@click.argument("folder", required=False)
@_stack(
    *(
        click.option(f"--{name.replace('_', '-')}", metavar="FILE", help=f"The part {name}.")
        for name in ARRAYS
    )
)
@_stack(_edge_options, format_option, threads_option)
def audit(
    folder: str | None, directed: bool | None, bipartite: bool | None, format: str, **options: Any
) -> None:
    """Look for leaks in the split in FOLDER, or in the named files. Exits with 1 on a leak."""
    parts = {name: options.pop(name) for name in ARRAYS}
    given = {name: value for name, value in options.items() if value is not None}
    report = links.audit(
        folder, directed=directed, bipartite=bipartite, read_options=given, **parts
    )
    show(format, report, report.table())
    if not report.ok:
        click.get_current_context().exit(1)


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
