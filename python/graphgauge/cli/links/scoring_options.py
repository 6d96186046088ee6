"""What the commands that score a split, or judge its scores, share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from graphgauge import links
from graphgauge._base.errors import InputError
from graphgauge.cli.options import check_outputs
from graphgauge.cli.reading import Decorator, stack
from graphgauge.links.heuristics import KNOWN_DEGREE
from graphgauge.links.splits.inputs import as_splits

metric_option = click.option(
    "--metric",
    metavar="NAME",
    help="What the verdict is about: roc_auc, average_precision, mrr, hits@K or precision@K.  "
    "[default: roc_auc; mrr if each edge has several negatives of its own]",
)
kind_options = stack(
    click.option("--directed/--undirected", default=None, help="The kind of another tool's split."),
    click.option("--bipartite/--no-bipartite", default=None, help="The same."),
)
negatives_options = stack(
    click.option("--val-neg", metavar="FILE", help="Other negatives for another tool's split."),
    click.option("--test-neg", metavar="FILE", help="The same, such as heart_test_samples.npy."),
)
#: The arguments that those two add.
SPLIT_OPTIONS = ("directed", "bipartite", "val_neg", "test_neg")


def heuristic_option(*others: str) -> Decorator:
    return click.option(
        "--heuristic",
        metavar="NAME",
        multiple=True,
        help=f"One of {', '.join([*links.HEURISTICS, KNOWN_DEGREE, *others])}, with any "
        "settings, as in katz:beta=0.001; may be repeated.  [default: those that are quick]",
    )


def split_option(help: str, *, required: bool = False) -> Decorator:
    return click.option(
        "--split",
        "folders",
        metavar="FOLDER",
        multiple=True,
        required=required,
        help=f"{help}, or a folder of folds; may be repeated.",
    )


def load_splits(
    folders: Sequence[str],
    outputs: Iterable[str | None],
    inputs: Iterable[str],
    options: Mapping[str, Any],
) -> list[links.Split]:
    """The splits in ``folders``, once it is clear that no output would replace an input."""
    read = [
        os.path.join(place, name)
        for folder in folders
        for place, _, names in os.walk(folder)
        for name in names
    ]
    given = {name: value for name, value in options.items() if value is not None}
    files = {name: given.pop(name) for name in ("val_neg", "test_neg") if name in given}
    check_outputs(outputs, [*inputs, *read, *files.values()])
    if not folders:
        if files:
            raise InputError("--val-neg and --test-neg go with --split")
        return []
    directed, bipartite = given.pop("directed", None), given.pop("bipartite", None)
    return as_splits(folders, directed=directed, bipartite=bipartite, read_options=given, **files)
