"""Rows that could mean two things. Evidence never changes the reading; it raises a question."""

from __future__ import annotations

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.io.edges import EdgeList

#: Fewer rows may show any pattern by chance.
_FEWEST_ROWS = 50
#: A sample of so many rows usually rules a pattern out.
_SAMPLE = 20_000
#: One column must run past the other by so many ids, and by this share of all.
_FEWEST_PAST, _SHARE_PAST = 20, 0.05
#: And one must use this share of the numbers up to its highest.
_GAPLESS = 0.95
_WHICH_KIND = (
    "pass bipartite=True (--bipartite) if they are two kinds of node, such as users and items, or "
    "else bipartite=False (--no-bipartite)"
)


def ask_about_sides(edges: EdgeList) -> EdgeList:
    """``edges``, unless their columns look like two kinds of node and nobody said if they are."""
    if edges.maybe_sides and len(edges.pairs) >= _FEWEST_ROWS:
        if _share_no_id(_sample(edges.pairs)) and _share_no_id(edges.pairs):
            raise InputError(f"its two columns share no id; {_WHICH_KIND}")
        ask_about_numbering(edges)
    return edges


def ask_about_numbering(edges: EdgeList) -> None:
    """Users and items that are each numbered from 0 or 1 would be merged."""
    ids = edges.labels[0]
    if ids.dtype.kind != "i" or len(edges.pairs) < _FEWEST_ROWS:
        return
    sources, targets = edges.pairs.T
    # The ids are sorted, so a node's number counts the ids below it.
    highest = int(sources.max()), int(targets.max())
    if abs(highest[0] - highest[1]) < max(_FEWEST_PAST, _SHARE_PAST * len(ids)):
        return
    counts = [np.bincount(side, minlength=len(ids)) for side in (sources, targets)]
    gapless = (np.count_nonzero(side) >= _GAPLESS * ids[top] for side, top in zip(counts, highest))
    rising, falling = np.count_nonzero(sources < targets), np.count_nonzero(sources > targets)
    if not any(gapless) or min(rising, falling) <= len(sources) / 100:
        return
    # Numbered separately, the two ids of a row are equal by chance. One kind of node has no such
    # rows, or many more.
    by_chance = np.sum(counts[0] * (counts[1] / len(sources)))
    loops = len(sources) - rising - falling
    if (by_chance > 7 and not loops) or loops > 3 * by_chance + 10:
        return
    raise InputError(
        f"the two columns look numbered separately, up to {ids[highest[0]]:,} and up to "
        f"{ids[highest[1]]:,}; {_WHICH_KIND}"
    )


def ask_about_triples(edges: EdgeList) -> None:
    """Rows of three may be a pair and a rating, a count or a time."""
    if len(edges.pairs) < _FEWEST_ROWS:
        return
    heads, relations, tails = (len(np.unique(column)) for column in _sample(edges.rows).T)
    if 4 * tails <= min(heads, relations) or relations > max(100, heads / 3):
        raise InputError(
            "rows of three are (head, relation, tail), but the middle column looks like nodes; "
            "leave out a rating, a weight or a time, move the relation to the middle, or pass "
            "directed=True if it is there already"
        )


def _sample(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // _SAMPLE]


def _share_no_id(pairs: Ints) -> bool:
    is_source = np.zeros(pairs.max() + 1, bool)
    is_source[pairs[:, 0]] = True
    return not is_source[pairs[:, 1]].any()
