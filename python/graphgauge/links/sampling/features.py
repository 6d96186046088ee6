"""Files with a row of features for each node."""

from __future__ import annotations

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, PathLike
from graphgauge.io.archives import load_npy
from graphgauge.io.files import open_file, reading
from graphgauge.io.ids import find_ids
from graphgauge.io.layout import Layout, open_table
from graphgauge.links.networks.network import Network

_ID_NAMES = ("id", "node", "nodeid")


def read_features(path: PathLike, network: Network) -> Floats:
    """The rows of the network's nodes, in their order. Those of other ids are ignored.

    A table has the ids in a column with a usual name, or else in its first. Row ``i`` of a NumPy
    file is the id ``i``.
    """
    labels = network.labels
    with reading(path):
        format, data = open_file(path)
        if format == "npy":
            values: Floats = np.atleast_1d(load_npy(data))
            rows = ids = np.arange(len(values))
        else:
            table = open_table(format, data, Layout(), _ID_NAMES)
            names, filled = table.names(), table.filled_columns()
            first = next((column for column, name in enumerate(names) if name in _ID_NAMES), 0)
            # A column with no name is an index that pandas wrote.
            unnamed = [column for column, name in enumerate(names) if not name]
            others = [column for column in filled if column != first and column not in unnamed]
            if not others:
                raise InputError("each row needs a node's id and then its features")
            ((codes, ids),), columns = table.read([[first]], others, text=labels.dtype == object)
            if len(ids) < len(codes):
                again = ids[np.argmax(np.bincount(codes[:, 0]))]
                raise InputError(f"each node needs one row, but the id {again} recurs")
            values, rows = np.stack(columns, axis=1), np.argsort(codes[:, 0])
        if (ids.dtype == object) != (labels.dtype == object):
            ids, labels = (both.astype(str).astype(object) for both in (ids, labels))
        places = find_ids(ids, labels)
        if (places < 0).any():
            raise InputError(
                f"it has no row for the node {labels[np.argmin(places)]}; a table needs the ids in "
                "its first column, and row i of a NumPy file is the node with the id i"
            )
    return values[rows[places]]
