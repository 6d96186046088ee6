"""``graphgauge links rank`` and ``top``: any model against every candidate."""

from __future__ import annotations

from typing import Any

import click
import numpy as np

from graphgauge import links
from graphgauge._base.errors import InputError
from graphgauge.cli.links.options import output_options
from graphgauge.cli.links.scoring_options import kind_options, load_splits
from graphgauge.cli.options import check_outputs, show, threads_option
from graphgauge.cli.reading import edge_options, stack
from graphgauge.io.ids import Coded, number_ids
from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.files.pairs import check_new, write_table
from graphgauge.links.measures.measured import TIES
from graphgauge.links.ranking.embeddings import SCORES
from graphgauge.links.ranking.files import read_embeddings
from graphgauge.links.ranking.models import POPULARITY, Model
from graphgauge.links.ranking.result import BREAKDOWNS

_FILE = (
    "A NumPy or torch file of sources, and perhaps targets and relations, with their source_ids, "
    "target_ids and relation_ids"
)
_score_option = click.option(
    "--score", type=click.Choice(list(SCORES)), help="How embeddings score.  [default: dot]"
)


@click.command()
@click.argument("folder")
@click.option("--embeddings", metavar="FILE", multiple=True, help=f"{_FILE}; may be repeated.")
@_score_option
@click.option("--heuristic", metavar="NAME", multiple=True, help="One to rank; may be repeated.")
@click.option("-k", type=int, multiple=True, help="A cutoff; may be repeated. Leaves out the MRR.")
@click.option("--part", type=click.Choice(HELD_OUT), default="test", show_default=True)
@click.option("--ties", type=click.Choice(list(TIES)), default="average", show_default=True)
@click.option("--metric", metavar="NAME", help="What the verdict is about, such as recall@20.")
@click.option("--by", type=click.Choice(BREAKDOWNS), help="Break down the first model instead.")
@stack(kind_options, output_options)
def rank(
    folder: str,
    embeddings: tuple[str, ...],
    score: str | None,
    heuristic: tuple[str, ...],
    k: tuple[int, ...],
    part: str,
    ties: str,
    metric: str | None,
    by: str | None,
    format: str,
    html: str | None,
    **kind: bool | None,
) -> None:
    """Rank the held-out edges in FOLDER against all candidates, beside the popularity baseline."""
    splits = load_splits([folder], [html], embeddings, kind)
    if embeddings and len(splits) > 1:
        raise InputError("embeddings belong to the one split that trained them; name its folder")
    if by and (html or len(splits) > 1):
        raise InputError("--by takes one split, and writes no page")
    models: dict[str, Model] = {
        path: read_embeddings(path, splits[0].network, score) for path in embeddings
    }
    models |= {name: name for name in (*heuristic, POPULARITY)}
    highest = max(k, default=None)
    if by:
        first = next(iter(models.values()))
        show(format, links.rank(splits[0], first, highest, part, ties).breakdown(by))
        return
    rankings = {
        name: [links.rank(split, model, highest, part, ties) for split in splits]
        for name, model in models.items()
    }
    comparison = links.compare(rankings, metric=metric, k=k)
    show(format, comparison)
    if html:
        comparison.save_html(html)


@click.command()
@click.argument("edges")
@click.option("--embeddings", metavar="FILE", help=f"{_FILE}.")
@_score_option
@click.option("--heuristic", metavar="NAME", help="One to use in their place, or popularity.")
@click.option("-k", type=int, default=100, show_default=True, help="How many links.")
@click.option("--per-source", is_flag=True, help="Give that many for each source.")
@click.option("-o", "--output", required=True, metavar="FILE", help="The CSV file to write.")
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
@stack(edge_options, threads_option)
def top(
    edges: str,
    embeddings: str | None,
    score: str | None,
    heuristic: str | None,
    k: int,
    per_source: bool,
    output: str,
    overwrite: bool,
    **options: Any,
) -> None:
    """Write the best links that the network in EDGES does not have, in the nodes' own ids."""
    if (embeddings is None) == (heuristic is None):
        raise InputError("name one model, with either --embeddings or --heuristic")
    check_outputs([output], filter(None, [edges, embeddings]))
    check_new(output, overwrite)
    network = links.read_network(edges, **options)
    model = read_embeddings(embeddings, network, score) if embeddings else str(heuristic)
    found = links.top_links(network, model, k, per_source=per_source)
    columns = {}
    for name, numbers, ids in zip(found._columns, found.pairs.T, network._column_ids):
        codes, used = number_ids(numbers)
        columns[name] = Coded(codes, used if ids is None else ids[used])
    columns["score"] = Coded(np.arange(len(found.scores)), found.scores)
    write_table(output, [columns], overwrite)
    for note in (*network.notes, f"Wrote {len(found.scores):,} links to {output}."):
        click.echo(note, err=True)
