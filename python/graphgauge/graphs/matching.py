"""Which node of a reference graph each node of a sample stands for."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.graphs.parts import Part
from graphgauge.io.ids import Coded, Labels, as_labels, find_ids, whole_ids


def places_in(reference: Part, samples: Part) -> Ints:
    """For each node of ``samples``, its position in the one graph of ``reference``, or -1.

    Nodes are matched by their ids, and the rows of a matrix have the ids 0, 1 and so on. Where that
    could be a guess, an ``InputError`` says why.
    """
    if any(part.renumbered and part.ids is None for part in (reference, samples)):
        raise InputError(
            "a GraphSet does not know the ids that its nodes had; pass the graphs or paths that it "
            "was made from, or its to_networkx() to match nodes by position"
        )
    known, ids = _ids(reference)[0], _ids(samples)
    if len(samples.ids or ()) < samples.size and not _are_rows(known):
        raise InputError(
            "the samples' nodes are rows of a matrix, and the reference's are not 0, 1, 2 and so "
            "on in that order; pass the reference as the matrix that the model was trained on"
        )
    if not reference.ids and samples.ids and not any(_has_zero(ids[at]) for at in samples.ids):
        raise InputError(
            "the reference's nodes are rows of a matrix, and no sample has a node 0; number the "
            "samples' nodes as those rows"
        )
    places = [find_ids(known, own) for own in ids]
    for index, own in enumerate(places):
        # An edge list lacks its isolated nodes, but a matrix that lacks one shifts the others.
        if index not in (samples.ids or ()) and _rows_are_missing(reference, known, len(own)):
            raise InputError(
                f"sample {index} has {len(own):,} nodes and the reference has {len(known):,}"
            )
        if np.count_nonzero(own >= 0) < min(len(own), len(known)):
            stranger = ids[index].tolist()[np.argmin(own)]
            raise InputError(
                f"sample {index} and the reference each have nodes that the other lacks, such as "
                f"the sample's {stranger!r}"
            )
    return np.concatenate(places)


def _ids(part: Part) -> list[Labels]:
    sizes, kept = np.diff(part.arrays.node_starts).tolist(), part.ids or {}
    return [_plain(kept[at]) if at in kept else np.arange(n) for at, n in enumerate(sizes)]


def _plain(ids: Collection[object]) -> Labels:
    """Formats such as GraphML turn the id 7 into text."""
    labels = as_labels(ids)
    codes, values = whole_ids(Coded(np.arange(len(labels)), labels))
    return values[codes] if len(values) == len(labels) else labels


def _rows_are_missing(reference: Part, known: Labels, rows: int) -> bool:
    return rows < len(known) or (rows > len(known) and not reference.ids)


def _has_zero(ids: Labels) -> bool:
    return 0 in ids.tolist()


def _are_rows(ids: Labels) -> bool:
    """Whether they are the numbers of rows, in order, but perhaps for some isolated nodes."""
    return ids.dtype.kind == "i" and _has_zero(ids[:1]) and bool(np.all(np.diff(ids) > 0))
