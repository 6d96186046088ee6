"""Embeddings from a file, matched to a network by the nodes' own ids."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.types import PathLike
from graphgauge.graphs.arrays import as_array
from graphgauge.io.files import reading
from graphgauge.io.ids import Labels, as_labels, find_ids, number_ids, whole_ids
from graphgauge.links.networks.network import Network
from graphgauge.links.ranking.embeddings import Embeddings
from graphgauge.links.splits.array_files import load_arrays

_IDS = {"sources": "source_ids", "targets": "target_ids", "relations": "relation_ids"}
_NAMES = (*_IDS, *_IDS.values(), "score")
_ADVICE = "numpy.savez(path, sources=..., source_ids=...), with targets and relations likewise"


def read_embeddings(path: PathLike, network: Network, score: str | None) -> Embeddings:
    """The tables of a NumPy or torch file. A ``score`` in the file must agree with that given."""
    stored = load_arrays(path, _ADVICE, single="sources")
    with reading(path):
        if "sources" not in stored or set(stored) - set(_NAMES):
            raise InputError(f"its arrays must be named among {', '.join(_NAMES)}; use {_ADVICE}")
        if "score" in stored:
            if score not in (None, str(stored["score"])):
                raise InputError(f"it has the score {stored['score']}, but --score is {score}")
            score = str(stored["score"])
        if network.bipartite and "targets" not in stored:
            raise InputError("the network is bipartite, so the file needs sources and targets")
        has_one_list = ("source_ids" in stored) != ("target_ids" in stored)
        if has_one_list and "targets" in stored and not network.bipartite:
            raise InputError("both tables are of the same nodes; give source_ids and target_ids")
        nodes = network.labels if network.bipartite else (network.labels,) * 2
        tables = {
            name: _in_order(stored, name, labels)
            for name, labels in zip(_IDS, (*nodes, network.relation_ids))
            if name in stored
        }
        return Embeddings(**tables, score=score or "dot")


def _in_order(stored: Mapping[str, object], name: str, labels: Labels) -> NDArray[np.generic]:
    """The rows of ``labels``. Without ids, a row's position is its id."""
    table, key = np.atleast_1d(as_array(stored[name], name)), _IDS[name]
    if key not in stored:
        if labels.dtype.kind != "i":
            raise InputError(f"the network's {name} have names, so add {key}, with each row's id")
        # With any other count, the rows may as well follow some order of their own.
        if len(table) != labels.max(initial=-1) + 1 or labels.min(initial=0) < 0:
            raise InputError(
                f"{name} has {len(table):,} rows, which are not one for each id up to the "
                f"network's highest, {labels.max(initial=-1):,}; add {key}, with each row's id"
            )
        return np.asarray(table[labels])
    ids = as_array(stored[key], key)
    if ids.shape != table.shape[:1]:
        raise InputError(f"{key} must have one id for each of the {len(table):,} rows of {name}")
    coded = number_ids(ids.astype(str).astype(object))
    codes, distinct = whole_ids(coded) if labels.dtype.kind == "i" else coded
    if len(distinct) < len(ids):
        raise InputError(f"{key} has {distinct.tolist()[np.bincount(codes).argmax()]!r} twice")
    rows = find_ids(as_labels(distinct[codes].astype(str)), as_labels(labels.astype(str)))
    if (rows < 0).any():
        raise InputError(
            f"{key} lacks {np.count_nonzero(rows < 0):,} of the network's {name}, such as "
            f"{labels.tolist()[np.argmin(rows)]!r}"
        )
    return np.asarray(table[rows])
