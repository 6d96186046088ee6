"""Reading sets of graphs from files and folders."""

from __future__ import annotations

import os
from pathlib import Path

from graphgauge import progress
from graphgauge._types import PathLike
from graphgauge.errors import InputError
from graphgauge.graphs.arrays import LabelChoice, Options
from graphgauge.graphs.set import GraphSet, set_of


def read_graphs(
    path: PathLike,
    split: str | None = None,
    *,
    node_labels: LabelChoice = None,
    edge_labels: LabelChoice = None,
    threshold: float | None = None,
    symmetrize: bool = False,
) -> GraphSet:
    """Read the graphs in a file or a folder. No file can run code.

    The forms are graphgauge's own, pickles, ``.npy``, ``.npz``, ``.pt``, DiGress's text dumps,
    graph6, sparse6, GraphML and edge lists, each also compressed; TU data sets; and folders of any
    of these. ``split`` chooses among several sets, and ``"planar.pkl::test"`` does the same. The
    other options are those of ``GraphSet``.

    >>> import graphgauge as gg, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "two.g6").write_text("Bw\\nCh\\n")
    ...     gg.read_graphs(f"{folder}/two.g6")
    <GraphSet: 2 graphs, 7 nodes, 6 edges>
    """
    from graphgauge.readers.files import read_path

    if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
        raise InputError(f"path must name a file or a folder, not {path!r}")
    options = Options(node_labels, edge_labels, threshold, symmetrize)
    name = os.path.expanduser(path)
    if "::" in name and not os.path.exists(name):
        name, _, named = name.rpartition("::")
        if split not in (None, named):
            raise InputError(f"{path} names the split {named!r}, but split is {split!r}")
        split = named
    with progress.stage(f"Reading {Path(name).name}"):
        return set_of(read_path(Path(name), None if split is None else str(split), options))
