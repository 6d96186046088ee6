"""``graphgauge molecules``."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence

import click

from graphgauge._base.errors import InputError, import_extra
from graphgauge.cli import options
from graphgauge.cli.evaluate import named_runs
from graphgauge.evaluation.evaluator import Runs
from graphgauge.io.container import stored_kind
from graphgauge.io.files import open_file, reading
from graphgauge.molecules import Molecules, evaluate, prepare, stored
from graphgauge.molecules.files import holds_graphs
from graphgauge.molecules.protocols import PROTOCOLS


@click.command("molecules")
@click.argument("reference")
@click.argument("generated", nargs=-1)
@click.option("--train", metavar="SET", help="Add novelty.")
@click.option("--scaffolds", metavar="SET", help="Also score against MOSES's scaffold split.")
@click.option("--protocol", type=click.Choice(list(PROTOCOLS)), default="moses", show_default=True)
@click.option(
    "--metrics", multiple=True, callback=options.listed, metavar="KEYS", help="Compute only these."
)
@click.option(
    "--atoms",
    multiple=True,
    callback=options.listed,
    metavar="SYMBOLS",
    help="For files of graphs, the element of each node class, such as C,N,O,F.",
)
@click.option("--weights", metavar="FILE", help="ChemNet's.  [default: those of fcd_torch or fcd]")
@click.option("--save", metavar="FILE", help="Save the prepared reference, to use in its place.")
@click.option("--column", help="The name of the column of SMILES, or its position from 0.")
@click.option("--encoding", help="That of text files.  [default: UTF-8]")
@options.format_option
@options.html_option
@options.threads_option
def command(
    reference: str,
    generated: Sequence[str],
    train: str | None,
    scaffolds: str | None,
    protocol: str,
    metrics: list[str] | None,
    atoms: list[str] | None,
    weights: str | None,
    save: str | None,
    column: str | None,
    encoding: str | None,
    format: str,
    html: str | None,
) -> None:
    """Score generated molecules as MOSES, GuacaMol, DiGress or GDSS does.

    A set is a file of SMILES, an SDF file, a saved reference or, with --atoms, a file of graphs.
    Each GENERATED is a model, which NAME=SET names. Give a name several times for the mean and
    deviation over that model's sets. With --save, GENERATED may be left out.
    """
    if not generated and (save is None or html is not None):
        raise InputError("name a file of generated molecules, or prepare the reference with --save")
    if html is not None:
        import_extra("matplotlib", "plot")
    runs = named_runs(generated)
    paths = [reference, train, scaffolds, weights, *(path for own in runs.values() for path in own)]
    options.check_outputs([html, save], (path.partition("::")[0] for path in paths if path))
    position = int(column) if column and column.isdecimal() else column

    def read(path: str) -> Molecules:
        if atoms and _is_graphs(path, encoding):
            return Molecules.from_graphs(path, atoms)
        return Molecules(path, column=position, encoding=encoding)

    models = {name: Runs(map(read, own)) for name, own in runs.items()}
    found = read(reference)
    training, split = (None if path is None else read(path) for path in (train, scaffolds))
    if save is not None:
        with warnings.catch_warnings(record=True) as caught:
            prepare(found, protocol, metrics, weights=weights).save(save)
        for warning in caught:
            click.echo(warning.message, err=True)
        click.echo(f"Saved {len(found):,} prepared molecules to {save}", err=True)
    if models:
        result = evaluate(
            found, models, training, protocol, metrics, scaffolds=split, weights=weights
        )
        options.show(format, result, {"reports": result.to_dict()})
        if html is not None:
            result.save_html(html)


def _is_graphs(path: str, encoding: str | None) -> bool:
    if not os.path.isfile(path):
        return os.path.isdir(path) or "::" in path
    with reading(path):
        return stored_kind(path) != stored.KIND and holds_graphs(*open_file(path, encoding))
