"""``graphgauge links baselines`` and ``evaluate``."""

from __future__ import annotations

from typing import Any

import click

from graphgauge import links
from graphgauge._base.errors import InputError
from graphgauge.cli.links.options import k_option, output_options, time_option
from graphgauge.cli.links.scoring_options import (
    SPLIT_OPTIONS,
    heuristic_option,
    kind_options,
    load_splits,
    metric_option,
    negatives_options,
    split_option,
)
from graphgauge.cli.options import show
from graphgauge.cli.reading import column_option, edge_options, end_options, layout_options, stack
from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.baseline.time_baselines import TIME_BASELINES
from graphgauge.links.comparisons import compare_runs
from graphgauge.links.files.merge import merge_files
from graphgauge.links.files.score_columns import Columns
from graphgauge.links.files.scores import read_runs
from graphgauge.links.measures.measured import TIES
from graphgauge.links.reports.presenting import Presented
from graphgauge.report.page import write_page

_windows_option = click.option(
    "--windows", type=int, metavar="N", help="Also show the metric in N windows of time."
)


@click.command()
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
@heuristic_option(*TIME_BASELINES)
@click.option(
    "--part",
    type=click.Choice(HELD_OUT),
    default="test",
    show_default=True,
    help="The edges to score.",
)
@click.option(
    "--exact/--no-exact",
    default=None,
    help="Also rank against all non-edges.  [default: where that is quick]",
)
@click.option(
    "--window",
    metavar="SPAN",
    help="How far back temporal baselines look, such as 7d.  [default: 15% of training]",
)
@stack(
    metric_option,
    k_option,
    _windows_option,
    negatives_options,
    time_option,
    edge_options,
    output_options,
)
def baselines(
    folders: tuple[str, ...],
    heuristic: tuple[str, ...],
    part: str,
    exact: bool | None,
    metric: str | None,
    k: tuple[int, ...],
    window: str | None,
    windows: int | None,
    format: str,
    html: str | None,
    **options: Any,
) -> None:
    """Compare the heuristics on the split in FOLDER.

    Several folders, or one of folds, give means over the runs. Other tools' folders are read too.
    """
    splits = load_splits(folders, [html], [], options)
    result = links.baselines(
        splits, heuristic or None, part=part, exact=exact, metric=metric, k=k or None, window=window
    )
    _report(result, format, html, windows)


@click.command()
@click.argument("files", metavar="SCORES...", nargs=-1, required=True)
@split_option("The split that was scored")
@click.option(
    "--part", type=click.Choice(HELD_OUT), help="The pairs to evaluate.  [default: test, if scored]"
)
@click.option(
    "--threshold",
    type=float,
    help="Predict an edge above this score.  [default: each method's best on validation pairs]",
)
@click.option(
    "--non-edges",
    type=int,
    metavar="N",
    help="How many pairs uniform negatives were drawn from, if no split says so.",
)
@click.option(
    "--ties",
    type=click.Choice(list(TIES)),
    default="average",
    show_default=True,
    help="Where a positive ranks among equal negatives.",
)
@stack(metric_option, k_option, _windows_option, end_options)
@column_option("--label", help="The same for the true labels, which a split makes needless.")
@column_option("--score", "scores", multiple=True, help="A method's scores; may be repeated.")
@column_option("--group", help="What ties a positive to its own negatives.")
@column_option("--run", multiple=True, help="What tells runs apart, besides seed, fold and run.")
@stack(kind_options, negatives_options, layout_options, output_options)
def evaluate(
    files: tuple[str, ...],
    folders: tuple[str, ...],
    part: str | None,
    threshold: float | None,
    non_edges: int | None,
    ties: str,
    metric: str | None,
    k: tuple[int, ...],
    windows: int | None,
    format: str,
    html: str | None,
    **columns: Any,
) -> None:
    """Evaluate and compare SCORES: tables with a row for each pair and a column for each method.

    With --split, rows are joined to it by their ids. Without, they need a label column, 1 or 0.
    """
    splits = load_splits(
        folders, [html], files, {name: columns.pop(name) for name in SPLIT_OPTIONS}
    )
    if non_edges is not None and any(s.settings.get("negatives") != "given" for s in splits):
        raise InputError("the split says what its negatives stand for; drop --non-edges")
    options = Columns(**{name: None if value == () else value for name, value in columns.items()})
    runs, paired = merge_files({f: read_runs(f, options, splits or None, part) for f in files})
    result = compare_runs(
        runs,
        metric=metric,
        k=k or None,
        threshold=threshold,
        ties=ties,
        non_edges=non_edges,
        paired=paired,
    )
    _report(result, format, html, windows)


def _report(result: Presented, format: str, html: str | None, windows: int | None) -> None:
    if windows is not None:
        if not isinstance(result, links.Comparison):
            raise InputError("--windows needs one run on one split by time")
        return _report_over_time(result, result.over_time(windows), format, html)
    if html is not None:
        result.save_html(html)
    show(format, result)


def _report_over_time(
    result: links.Comparison, windows: links.Windows, format: str, html: str | None
) -> None:
    if html is not None:
        text = result.render("html") + windows.render("html")
        write_page(html, result._PAGE_TITLE, text, [windows.plot(), result.plot()])
    if format in ("csv", "latex"):
        # These hold one table.
        show(format, windows)
    else:
        data = {**result.to_dict(), "over_time": windows.to_dict()}
        show(format, result, data, [*result.tables(format), *windows.tables()])
