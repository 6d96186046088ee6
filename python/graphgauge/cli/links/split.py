"""``graphgauge links split``."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import click

from graphgauge import links
from graphgauge._base.errors import InputError
from graphgauge.cli.links.options import part_size
from graphgauge.cli.options import (
    format_option,
    seed_option,
    show,
    threads_option,
)
from graphgauge.cli.reading import column_option, edge_options, stack
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import reading
from graphgauge.links.networks.sources import from_file
from graphgauge.links.sampling.event_negatives import FROM_THE_PAST
from graphgauge.links.sampling.negatives import KEPT_END, STRATEGIES
from graphgauge.links.splits.saving import check_destination
from graphgauge.links.splits.split import save_folds
from graphgauge.links.splitting.node_splits import SIDES

#: Fewer repeated rows than this are taken for stray copies.
_FEW_REPEATS = 50


@click.command()
@click.argument("edges")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where to save the split.")
@click.option(
    "--test",
    type=part_size,
    metavar="SIZE",
    help="A fraction or count of the edges.  [default: 0.1]",
)
@click.option(
    "--val", type=part_size, metavar="SIZE", help="The same.  [default: 0.05; 0 with --folds]"
)
@click.option("--keep-connected", is_flag=True, help="Keep every component connected.")
@click.option("--by-time", is_flag=True, help="Hold out the latest edges.")
@click.option("--per-user", is_flag=True, help="Take --test and --val from each source's edges.")
@click.option("--by-node", is_flag=True, help="Take --test and --val from the nodes.")
@click.option("--side", type=click.Choice(SIDES), help="Only this side's; implies --by-node.")
@column_option("--time", help="The column of times; implies --by-time.")
@click.option(
    "--events/--no-events",
    default=None,
    help="Split repeated interactions by time, or count each pair once, at its earliest time.",
)
@click.option(
    "--cut",
    "cuts",
    multiple=True,
    metavar="TIME",
    help="The last time of training and, if repeated, of validation; implies --by-time.",
)
@click.option("--folds", type=int, metavar="K", help="Save K folds, as FOLDER/fold-1 and so on.")
@click.option(
    "--negatives",
    type=click.Choice([*STRATEGIES, *FROM_THE_PAST, "none"]),
    default="uniform",
    show_default=True,
    help="How to draw them; historical and inductive imply --events.",
)
@click.option(
    "--ratio",
    type=part_size,
    metavar="N",
    help="Negatives for each edge.  [default: 1; more if they are for ranking]",
)
@click.option("--train-ratio", type=part_size, metavar="N", help="The same for training edges.")
@click.option(
    "--blind-train", is_flag=True, help="Draw training negatives unaware of held-out edges."
)
@click.option(
    "--replace",
    type=click.Choice(list(KEPT_END)),
    default="either",
    show_default=True,
    help="The endpoint that corrupt and hard replace; target keeps the source.",
)
@click.option(
    "--heuristic", metavar="NAME", multiple=True, help="What ranks hard negatives; may be repeated."
)
@click.option("--features", metavar="FILE", help="The nodes' features, which rank them as well.")
@click.option("--overwrite", is_flag=True, help="Replace a split that is already there.")
@stack(edge_options, seed_option, format_option, threads_option)
def split(
    edges: str, output: str, folds: int | None, overwrite: bool, format: str, **options: Any
) -> None:
    """Hold out edges of the network in EDGES, add negatives, and save the split."""
    sampling = {
        name: options.pop(name)
        for name in ("ratio", "train_ratio", "blind_train", "replace", "features", "seed")
    }
    sampling["heuristic"] = options.pop("heuristic") or None
    sampling["negatives"] = None if (strategy := options.pop("negatives")) == "none" else strategy
    sampling.update(
        {name: size for name in ("test", "val") if (size := options.pop(name)) is not None}
    )
    ways = {
        name: options.pop(name) for name in ("keep_connected", "by_time", "per_user", "by_node")
    }
    ways["by_node"] = options.pop("side") or ways["by_node"]
    events, cuts = options.pop("events"), options.pop("cuts")
    as_events = strategy in FROM_THE_PAST if events is None else events
    if (ways["by_time"] or as_events or cuts) and options["time"] is None:
        options["time"] = True
    ways["by_time"] = options["time"] is not None
    if folds is not None and (any(ways.values()) or "test" in sampling):
        raise InputError(
            "--folds tests every edge once; drop --test, and any other way to choose the edges"
        )
    check_destination(output, overwrite)
    for file in filter(None, [edges, sampling["features"]]):
        if Path(output).resolve() in Path(file).resolve().parents:
            raise InputError(f"cannot replace {output}: it holds {file}, which this command reads")
    source: links.Network | links.Events
    if as_events:
        source = links.Events(edges, directed=options.pop("directed") is not False, **options)
        network = source.network
    elif ways["by_time"] and events is None and not ways["per_user"]:
        source = network = _with_few_repeats(edges, **options)
    else:
        source = network = links.read_network(edges, **options)
    if folds is None:
        splits = [links.split(source, cuts=cuts or None, **ways, **sampling)]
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
        "sizes": splits[0]._sizes,
        "seed": splits[0].seed,
        "settings": splits[0].settings,
        "degree_auc": splits[0].degree_auc,
        "degree_biased": splits[0].degree_biased,
        "notes": network.notes,
    }
    (table,) = splits[0].tables()
    saved = (
        f"Saved in {output}."
        if folds is None
        else f"This is the first of {folds} folds in {output}."
    )
    if ways["by_time"] and network.merged_repeats:
        saved += " Each pair has only its earliest time; --events keeps the repeats."
    show(format, splits[0], summary, [dataclasses.replace(table, notes=[*table.notes, saved])])


def _with_few_repeats(path: str, directed: bool | None, **options: Any) -> links.Network:
    """The network in a file, unless its rows repeat so often that they may well be events."""
    with reading(path):
        listed = from_file(path, EdgeOptions(**options, keeps_relations=True))
        network = links.Network(listed, directed=directed)
        many = max(_FEW_REPEATS, len(listed.pairs) / 3)
        # An undirected edge may be listed both ways.
        if network.merged_repeats > many:
            repeats = links.Network(listed, directed=True).merged_repeats
            if repeats > many:
                raise InputError(
                    f"{repeats:,} of its {len(listed.pairs):,} rows repeat a pair; pass --events "
                    "to predict every interaction, or --no-events to predict only new links, with "
                    "each pair at its earliest time"
                )
    return network
