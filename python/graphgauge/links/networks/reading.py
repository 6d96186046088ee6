"""Reading one network from a file."""

from __future__ import annotations

from dataclasses import replace

from graphgauge._base.guards import guarded
from graphgauge._base.types import PathLike
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import reading
from graphgauge.io.tables import Column
from graphgauge.links.networks import sources
from graphgauge.links.networks.network import Network


@guarded
def read_network(
    path: PathLike,
    directed: bool | None = None,
    *,
    bipartite: bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    relation: Column | None = None,
    time: Column | bool | None = None,
    weight: Column | None = None,
    threshold: float | None = None,
    lists: bool | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    comments: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read one network from a file, in any format that `read_graphs` opens.

    The rules of docs/link-files.md settle a table's layout, and each option overrides its rule.
    Columns are names, or positions from 0.

    Args:
        path: The file. ``"graphs.mat::net"`` chooses among several that it holds.
        directed: By default only a graph that is stored as directed is.
        bipartite: Whether each column has its own nodes.
        source, target: The columns of the two endpoints.
        relation: The column that gives each edge a type, which makes the network directed.
        time: The column of times; ``True`` finds it by its name.
        weight, threshold: Only rows or entries whose weight lies above the threshold are edges.
        lists: Whether each row is a node and then all its neighbours.
        delimiter: What separates the columns; also ``"tab"`` or ``"space"``.
        header: Whether the first row names the columns.
        skip: The number of lines above the table.
        comments: The characters that begin a comment.
        decimal: The decimal mark, a point or a comma. The other one may separate thousands.
        encoding: That of the text, if it is not UTF-8.

    Returns:
        The network. Its ``notes`` say how it was read.

    Raises:
        InputError: If the file is damaged, in another format, or could be read in two ways.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.csv")
    ...     _ = path.write_text("weight;to;from\\n0,5;7;007\\n2;NA;7\\n")
    ...     read_network(path).labels.tolist()
    ['007', '7', 'NA']
    """
    layout = delimiter, header, skip, comments, decimal, encoding
    options = EdgeOptions(*layout, source, target, time, weight, threshold, bipartite, lists)
    options = replace(options, relation=relation, keeps_relations=True)
    with reading(path):
        return Network(sources.from_file(path, options), directed=directed, bipartite=bipartite)
