"""The attribute ``label``, which is read without being named.

Others could be anything, and each PyG data set numbers the classes of ``x`` in its own way.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge.graphs.arrays import Options
from graphgauge.graphs.labels import Codes
from graphgauge.graphs.parts import Part

#: The graphs at the start of a list whose attributes are looked at.
SCOUTED = 64
#: Up to this many labels of a graph may all differ by chance.
_FEW = 6
#: Up to this share of names may repeat, as namesakes and blanks do.
_NAMESAKES = 0.1


def with_usual_labels(read: Callable[[Options], Part], options: Options) -> Part:
    """What ``read`` gives, with ``label`` as the labels of each kind for which it can serve."""
    part = read(options)
    offered = {kind for kind, name in part.unread if name == "label"}
    for kinds in ({"node", "edge"}, {"node"}, {"edge"}):
        if not kinds <= offered:
            continue
        named = replace(
            options,
            node_labels=True if "node" in kinds else options.node_labels,
            edge_labels=True if "edge" in kinds else options.edge_labels,
            codes=Codes(),
        )
        try:
            labelled = read(named)
        except InputError:
            # Some node or edge has no such attribute, or one that is no label.
            continue
        if not any(_are_names(labelled, kind) for kind in kinds):
            return labelled._replace(unasked=frozenset((kind, "label") for kind in kinds))
    return part


def _are_names(part: Part, kind: str) -> bool:
    """Whether hardly a label repeats within a graph, as with names and measurements."""
    node_starts, arc_starts, _, node_labels, edge_labels = part.arrays
    starts, labels, copies = node_starts[: SCOUTED + 1], node_labels, 1
    if kind == "edge":
        starts, labels, copies = arc_starts[starts], edge_labels, 2
    assert labels is not None
    if np.diff(starts).max() <= _FEW * copies:
        # Small graphs tell only together.
        starts = starts[[0, -1]]
    sizes = np.diff(starts) // copies
    distinct = sum(len(np.unique(labels[first:last])) for first, last in zip(starts, starts[1:]))
    return bool(sizes.sum() - distinct < _NAMESAKES * sizes[sizes > _FEW].sum())
