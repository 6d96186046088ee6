"""How the commands on generated graphs name their sets, and the options that they share."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from graphgauge._base.errors import InputError, import_extra
from graphgauge.cli import options
from graphgauge.cli.reading import edge_list_options, stack
from graphgauge.descriptors.catalog import NAMED
from graphgauge.evaluation.sources import Shards
from graphgauge.protocols import PROTOCOLS
from graphgauge.validity import VALIDITY_KINDS

_READING = (
    *("node_labels", "edge_labels", "symmetrize", "bipartite", "source", "target", "threshold"),
    *("weight", "lists", "delimiter", "header", "skip", "comments", "decimal", "encoding"),
)

protocol_option = click.option(
    "--protocol",
    default="default",
    show_default=True,
    metavar="NAME|FILE",
    help=f"{', '.join(PROTOCOLS)}, or a file from select.",
)
validity_option = click.option(
    "--validity", type=click.Choice(VALIDITY_KINDS), help="What a valid graph is."
)
labels_option = click.option(
    "--labels/--no-labels",
    default=None,
    help="Insist on labels, or ignore them.  [default: use those that the sets have]",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address."
)


descriptors_option = click.option(
    "--descriptors",
    multiple=True,
    callback=options.listed,
    metavar="NAMES",
    help=f"Any of {', '.join(NAMED)}, with commas.",
)


#: The options of ``read_graphs``.
reading_options = stack(
    click.option("--node-labels", metavar="NAME", help="The attribute with node labels."),
    click.option("--edge-labels", metavar="NAME", help="The attribute with edge labels."),
    click.option("--symmetrize", is_flag=True, help="Accept directed graphs as undirected."),
    edge_list_options,
)


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of ``reading_options`` from a command's ``options``, and return them."""
    return {name: options.pop(name) for name in _READING}


def matches(word: str) -> list[str]:
    """The paths, each with its split, that a word names or matches as a pattern."""
    pattern, mark, split = word.rpartition("::") if "::" in word else (word, "", "")
    if os.path.exists(word) or os.path.exists(pattern):
        return [word]
    return [path + mark + split for path in sorted(glob.glob(os.path.expanduser(pattern)))]


def shards(words: Sequence[str], reading: dict[str, Any]) -> Shards:
    """One set from paths, and from patterns that the shell has left alone."""
    paths = []
    for word in words:
        found = matches(word)
        if not found:
            raise InputError(f"cannot read {word}: no such file or folder")
        paths += found
    return Shards(paths, **reading)


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at ``address``, or ``None`` to work in this process."""
    if address is None:
        yield None
        return
    try:
        client = import_extra("distributed", "dask").Client(address, set_as_default=False)
    except InputError:
        raise
    except (OSError, ValueError) as cause:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {cause}") from None
    try:
        yield client
    finally:
        client.close()


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[Shards], *protocols: str) -> None:
    """`options.check_outputs` for the files of these sets and protocols."""
    files = [*protocols, *(str(path) for each in inputs for path in each.paths)]
    options.check_outputs(
        outputs, [p if os.path.exists(p) else p.rpartition("::")[0] for p in files]
    )
