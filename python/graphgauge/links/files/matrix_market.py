"""Networks from Matrix Market coordinate files."""

from __future__ import annotations

import numpy as np

from graphgauge._core import links as core
from graphgauge.errors import InputError
from graphgauge.links.files.sheet import Sheet
from graphgauge.links.sources import Listed

BANNER = b"%%matrixmarket"
#: A header may claim this many nodes more than its entries can touch.
MOST_ISOLATED = 10_000_000
_DIALECT = ord(" "), "%", False, False


def read_matrix(data: bytes, directed: bool, bipartite: bool) -> tuple[Listed, list[str]]:
    """The entries that are not 0, between nodes whose ids count from 1, and notes on them."""
    words = data[:200].splitlines()[0].lower().decode(errors="replace").split()
    if words[1:3] != ["matrix", "coordinate"] or len(words) != 5 or words[3] == "complex":
        raise InputError(
            "only Matrix Market files of the kind 'matrix coordinate', not complex, are read"
        )
    data = data.replace(b"\t", b" ")
    first = core.first_rows(data, 0, _DIALECT, 2)
    claims = first[0][1] if first else []
    if len(claims) != 3 or not all(c.isascii() and c.isdigit() and len(c) < 40 for c in claims):
        raise InputError("the line after the comments must give the rows, columns and entries")
    rows, columns, entries = map(int, claims)
    if max(rows, columns) > min(2 * entries, len(data)) + MOST_ISOLATED:
        raise InputError(
            f"its header claims {max(rows, columns):,} nodes, but at most {MOST_ISOLATED:,} may be "
            "without an edge; correct the header, or remove it to read a plain edge list"
        )
    valued = words[3] != "pattern"
    start = first[1][0] if len(first) > 1 else len(data)
    ((codes, ids),), values = Sheet(data, start, _DIALECT, 2 + valued, [], [], []).read(
        [[0, 1]], [2] * valued
    )
    if len(codes) != entries:
        raise InputError(f"its header promises {entries:,} entries, but it has {len(codes):,}")
    pairs = ids[codes] - 1 if ids.dtype != object else None
    if pairs is None or pairs.min(initial=0) < 0 or (pairs >= (rows, columns)).any():
        raise InputError(
            f"each entry must have a row from 1 to {rows} and a column from 1 to {columns}"
        )
    notes = []
    if valued and not values[0].all():
        pairs = pairs[values[0] != 0]
        notes.append(f"Dropped {entries - len(pairs):,} of the entries for being 0.")
    sizes = (rows, columns) if bipartite or rows != columns else (rows,)
    if words[4] != "general" and (directed or len(sizes) == 2):
        if rows != columns:
            raise InputError(f"a {words[4]} matrix must be square, not {rows} by {columns}")
        pairs = np.concatenate([pairs, pairs[pairs[:, 0] != pairs[:, 1], ::-1]])
    return Listed(pairs, sizes, tuple(np.arange(1, size + 1) for size in sizes)), notes
