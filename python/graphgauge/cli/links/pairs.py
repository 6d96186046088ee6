"""``graphgauge links pairs`` and ``score``: the files that go to a model and come back."""

from __future__ import annotations

from typing import Any

import click
import numpy as np

from graphgauge import links
from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools, Ints
from graphgauge.cli.links.scoring_options import (
    SPLIT_OPTIONS,
    heuristic_option,
    kind_options,
    load_splits,
    negatives_options,
    split_option,
)
from graphgauge.cli.options import threads_option
from graphgauge.cli.reading import column_option, end_options, layout_options, stack
from graphgauge.io.files import naming
from graphgauge.io.ids import Coded
from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.baseline.affordable import default_heuristics
from graphgauge.links.files.join import Join, match_splits, node_numbers
from graphgauge.links.files.pairs import check_new, write_table
from graphgauge.links.files.score_columns import Columns, PairRows, read_pair_rows
from graphgauge.links.heuristics import KNOWN_DEGREE
from graphgauge.links.splits.existing import known_before

_output_options = stack(
    click.option("-o", "--output", required=True, metavar="FILE", help="The CSV file to write."),
    click.option("--overwrite", is_flag=True, help="Replace that file if it exists."),
)


@click.command()
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
@click.option("--part", type=click.Choice(HELD_OUT), help="Only this part.  [default: both]")
@stack(_output_options, kind_options, negatives_options)
def pairs(
    folders: tuple[str, ...], part: str | None, output: str, overwrite: bool, **kind: object
) -> None:
    """Write the held-out pairs of the split in FOLDER, with no sign of which are edges.

    Add a column of scores for each model, and evaluate the file with 'evaluate --split FOLDER'.
    """
    splits = load_splits(folders, [output], [], kind)
    count = links.write_pairs(splits, output, part=part, overwrite=overwrite)
    click.echo(f"Wrote {count:,} pairs to {output}.", err=True)


@click.command()
@click.argument("file", metavar="PAIRS")
@split_option("The split whose edges give the scores", required=True)
@stack(heuristic_option(), _output_options, end_options)
@column_option("--run", multiple=True, help="What tells apart the pairs of several splits.")
@stack(kind_options, negatives_options, layout_options, threads_option)
def score(
    file: str,
    folders: tuple[str, ...],
    heuristic: tuple[str, ...],
    output: str,
    overwrite: bool,
    **columns: Any,
) -> None:
    """Score each row of PAIRS with heuristics, and write one column for each.

    They see the training edges, and for the test pairs of a split by time the validation edges too.
    """
    check_new(output, overwrite)
    splits = load_splits(
        folders, [output], [file], {name: columns.pop(name) for name in SPLIT_OPTIONS}
    )
    with naming(file):
        timed = any(one._has_events for one in splits)
        table = read_pair_rows(file, Columns(**columns), by_ids=True, scored=False, timed=timed)
        names = list(heuristic)
        if not names and all(one._is_by_node for one in splits):
            names = [KNOWN_DEGREE]
        names = names or default_heuristics([one.pruned for one in splits], sampled=True)[0]
        scores = {name: np.empty(table.size) for name in names}
        runs = table.runs()
        for rows, number in zip(runs, match_splits(splits, table.ends, runs)):
            split = splits[number]
            numbers = node_numbers(split.network, table.ends, rows)
            is_test = _after_validation(split, table, rows)
            for part, chosen in zip(HELD_OUT, (~is_test, is_test)):
                if chosen.any():
                    known = known_before(split, part)
                    for name, values in scores.items():
                        values[rows[chosen]] = links.score(known, numbers[chosen], name)
    written = {"source": table.ends[0], "target": table.ends[1], **table.run_columns}
    if table.times is not None:
        written["time"] = table.times
    if table.parts is not None:
        written["part"] = table.parts
    if table.is_edge is not None:
        written["label"] = Coded(table.is_edge.astype(np.int64), np.arange(2))
    for name, values in scores.items():
        distinct, codes = np.unique(values, return_inverse=True)
        written[name] = Coded(codes, distinct)
    write_table(output, [written], overwrite)
    click.echo(f"Wrote the scores of {table.size:,} pairs to {output}.", err=True)


def _after_validation(split: links.Split, table: PairRows, rows: Ints) -> Bools:
    """Which rows may be scored with the validation edges, as `baselines` scores them."""
    if not split._is_by_time:
        return np.zeros(len(rows), bool)
    if table.parts is not None:
        return np.isin(rows, table.of_part(rows, "test"))
    join = Join(split, node_numbers(split.network, table.ends, rows), table.times_of(rows))
    in_val, in_test = join.listed("val"), join.listed("test")
    if (in_val & in_test).any() and join.has("val") == join.has("test"):
        raise InputError(
            "it has pairs of both validation and test, which a split by time scores from different "
            "edges; add a column part, with val or test, as 'graphgauge links pairs' does"
        )
    is_test = ~in_val if join.has("val") else np.ones(len(in_val), bool)
    return is_test[join.codes]
