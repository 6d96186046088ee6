"""``graphgauge evaluate``."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from graphgauge._base.errors import InputError, import_extra
from graphgauge.cli import options, sets
from graphgauge.evaluation.comparison import compare
from graphgauge.evaluation.evaluator import Runs, evaluate
from graphgauge.evaluation.extras import EXTRAS
from graphgauge.evaluation.report import Presented
from graphgauge.mmd import Approximate
from graphgauge.protocols import as_protocol


@click.command("evaluate")
@click.argument("reference")
@click.argument("generated", nargs=-1, required=True)
@click.option("--train", metavar="SET", help="Add the baseline, ratio, uniqueness and novelty.")
@sets.protocol_option
@sets.descriptors_option
@sets.validity_option
@sets.labels_option
@click.option(
    "--extras",
    multiple=True,
    callback=options.listed,
    metavar="NAMES",
    help=f"Any of {', '.join(EXTRAS)}.",
)
@click.option("--resamples", type=int, default=0, help="Add p-values and intervals, from 999 say.")
@click.option("--stability", is_flag=True, help="Map the winner across σ and bins, as --html does.")
@click.option("--shards", is_flag=True, help="All GENERATED files are parts of one set.")
@click.option("--approximate", is_flag=True, help="Use a sample of the pairs, for very large sets.")
@click.option("--target-error", type=float, help="Approximate to this standard deviation.")
@click.option("--pairs", type=float, help="Approximate with this many pairs for each descriptor.")
@sets.scheduler_option
@sets.reading_options
@options.format_option
@options.html_option
@options.seed_option
@options.threads_option
def command(
    reference: str, generated: Sequence[str], train: str | None, html: str | None, **given: Any
) -> None:
    """Score generated graphs against a reference set.

    A set is a file, a folder, FILE::SPLIT, or a quoted pattern such as 'shards/*.graphs', whose
    files make one set. Each GENERATED is a model, which NAME=SET names. Give a name several times
    for the mean and deviation over that model's sets.
    """
    reading, format = sets.take_reading(given), given.pop("format")
    asked = given.pop("stability")
    has_errors = as_protocol(given["protocol"], given["descriptors"]).has_errors
    stability = asked or (html is not None and has_errors)
    error, pairs = given.pop("target_error"), given.pop("pairs")
    if error is not None or pairs is not None:
        given["approximate"] = Approximate(error, pairs)
    if html is not None:
        import_extra("matplotlib", "plot")
    given["extras"] = [*(given["extras"] or ()), *["kernel_check"] * stability]
    if given.pop("shards"):
        models = {"Generated": Runs([sets.shards(generated, reading)])}
    else:
        models = {
            name: Runs(sets.shards([path], reading) for path in paths)
            for name, paths in named_runs(generated).items()
        }
    if asked and (len(models) < 2 or format == "csv"):
        raise InputError("--stability needs at least two models, and a format other than csv")
    reference_set = sets.shards([reference], reading)
    given["train"] = None if train is None else sets.shards([train], reading)
    inputs = [reference_set, given["train"], *(s for runs in models.values() for s in runs.sets)]
    sets.check_outputs([html], [each for each in inputs if each is not None], given["protocol"])
    with sets.cluster(given.pop("scheduler")) as executor:
        result: Presented
        if len(models) > 1 and (has_errors or asked):
            result = compare(reference_set, models, stability=stability, executor=executor, **given)
            data = result.to_dict()
        else:
            result = evaluate(reference_set, models, executor=executor, **given)
            data = {"reports": result.to_dict()}
    options.show(format, result, data)
    if html is not None:
        result.save_html(html)


def named_runs(words: Sequence[str]) -> dict[str, list[str]]:
    """Each model's sets. An unnamed one is called by its file, or by its path if that is needed."""
    given = [_name_and_path(word) for word in words]
    short = [name or _short_name(path) for name, path in given]
    uses = Counter(short)
    runs: dict[str, list[str]] = {}
    for (name, path), brief in zip(given, short):
        label = name or (brief if uses[brief] == 1 else path)
        runs.setdefault(label, []).append(path)
    return runs


def _name_and_path(word: str) -> tuple[str, str]:
    """Paths such as ``lr=0.1/*.npz`` hold ``=`` too, so the set is the longest ending found."""
    cuts = [-1, *(index for index, character in enumerate(word) if character == "=")]
    cut = next((cut for cut in cuts if sets.matches(word[cut + 1 :])), -1)
    return word[: max(cut, 0)], word[cut + 1 :]


def _short_name(path: str) -> str:
    file, mark, split = path.partition("::")
    name = os.path.basename(os.path.normpath(file))
    for suffix in (".gz", ".bz2"):
        name = name.removesuffix(suffix)
    if not os.path.exists(file):
        return path
    return (name if os.path.isdir(file) else os.path.splitext(name)[0]) + mark + split
