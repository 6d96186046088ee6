"""Narrow matrices from rows whose columns may be 63-bit hashes."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge._base.types import Ints
from graphgauge.rows import Rows


def select_columns(rows: Rows, kept: Ints) -> Any:
    """A SciPy CSR matrix whose column ``j`` is column ``kept[j]`` of ``rows``; ``kept`` ascends."""
    from scipy.sparse import csr_matrix

    starts, columns, values = rows.arrays
    places = np.searchsorted(kept, columns)
    found = np.append(kept, -1)[places] == columns
    ends = np.concatenate([[0], np.cumsum(found)])[starts]
    return csr_matrix((values[found], places[found], ends), shape=(len(rows), len(kept)))
