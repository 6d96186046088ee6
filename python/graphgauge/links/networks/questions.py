"""Rows that could mean two things. Evidence never changes the reading; it raises a question."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.io.edges import EdgeList
from graphgauge.io.ids import Coded, number_ids, whole_ids

#: Fewer rows may show any pattern by chance.
_FEWEST_ROWS = 50
#: A sample of so many rows usually rules a pattern out.
_SAMPLE = 20_000
#: One column must run past the other by so many ids, and by this share of all.
_FEWEST_PAST, _SHARE_PAST = 20, 0.05
#: And one must use this share of the numbers up to its highest.
_GAPLESS = 0.95
#: Where chance would give more self-loops than this, having none is no chance.
_SURE_LOOPS = 7
#: Among ids with gaps, fewer self-loops may be a few slips.
_FEWEST_LOOPS = 5
_WHICH_KIND = (
    "pass bipartite=True (--bipartite) if they are two kinds of node, such as users and items, or "
    "else bipartite=False (--no-bipartite)"
)


@contextmanager
def answered_in(reader: str) -> Iterator[None]:
    """For functions that read a path or a frame, but have none of the options for reading it."""
    try:
        yield
    except InputError as cause:
        # Every option for reading is named with its flag.
        if "(--" not in str(cause):
            raise
        raise InputError(f"{cause}. Give that to {reader}, and pass its result here") from None


def ask_about_sides(edges: EdgeList) -> EdgeList:
    """``edges``, unless their columns look like two kinds of node and nobody said if they are."""
    if edges.maybe_sides and len(edges.pairs) >= _FEWEST_ROWS:
        if _share_no_id(_sample(edges.pairs)) and _share_no_id(edges.pairs):
            raise InputError(f"its two columns share no id; {_WHICH_KIND}")
        if not edges.numbered_together:
            ask_about_numbering(edges)
    return edges


def ask_about_array(edges: EdgeList) -> EdgeList:
    """``edges``, unless one column of an array of node numbers plainly has a range of its own."""
    if len(edges.pairs) < _FEWEST_ROWS:
        return edges
    if not edges.labels:
        # Numbering the ids is slow, and a sample nearly always shows that it is needless.
        sample = _sample(edges.pairs)
        low, high = sorted(sample.max(axis=0).tolist())
        if high - low < _SHARE_PAST * high / 2 or _has_one_direction(sample):
            return edges
    listed = edges if edges.labels else EdgeList.of([number_ids(edges.pairs)])
    ask_about_numbering(listed._replace(suggests_one_kind=True))
    return edges


def ask_about_numbering(edges: EdgeList) -> None:
    """Users and items that are each numbered from 0 or 1 would be merged."""
    if len(edges.pairs) < _FEWEST_ROWS:
        return
    pairs, ids = whole_ids(Coded(edges.pairs, edges.labels[0]))
    if ids.dtype.kind != "i" or _has_one_direction(pairs):
        return
    sources, targets = pairs.T
    loops = int(np.count_nonzero(sources == targets))
    # The ids are sorted, so a node's number counts the ids below it.
    highest = int(sources.max()), int(targets.max())
    runs_past = abs(highest[0] - highest[1]) >= max(_FEWEST_PAST, _SHARE_PAST * len(ids))
    is_dense_and_simple = not loops and len(sources) > _SURE_LOOPS * len(ids)
    if not runs_past and (edges.suggests_one_kind or is_dense_and_simple):
        return  # the usual cases, which need no counting
    counts = [np.bincount(side, minlength=len(ids)) for side in (sources, targets)]
    # Numbered separately, the two ids of a row are equal by chance. One kind of node has no such
    # rows, or many more. Ids that are given out in order of appearance keep in step for a while.
    by_chance = float(np.sum(counts[0] * (counts[1] / len(sources))))
    has_many_loops = _beyond_chance(loops, by_chance) and loops > min(highest) / 5
    if has_many_loops or (not loops and (by_chance > _SURE_LOOPS or _is_crawl(pairs))):
        return
    is_gapless = any(
        np.count_nonzero(side) >= _GAPLESS * ids[top] for side, top in zip(counts, highest)
    )
    if is_gapless and runs_past:
        if _is_numbered_by_column(pairs):
            return
        evidence = f"up to {ids[highest[0]]:,} and up to {ids[highest[1]]:,}"
    elif edges.suggests_one_kind or _degrees_agree(counts) or _is_random_graph(pairs, counts):
        return
    elif loops >= (1 if is_gapless else _FEWEST_LOOPS) and not _beyond_chance(by_chance, loops):
        evidence = f"since they are equal in {loops:,} of the rows, about as often as by chance"
    elif is_gapless and _use_every_id(counts):
        evidence = "since each uses every number up to its highest"
    else:
        return
    if not _is_symmetric(pairs, len(ids)) and not _closes_paths(pairs, len(ids)):
        raise InputError(f"the two columns look numbered separately, {evidence}; {_WHICH_KIND}")


def ask_about_triples(edges: EdgeList, *, counted: bool = False) -> None:
    """Rows of three may be a pair and a rating, a count or a time.

    If the nodes were ``counted``, a count or a time is likely to be refused as no node.
    """
    if len(edges.pairs) < _FEWEST_ROWS:
        return
    heads, relations, tails = map(np.unique, _sample(edges.rows).T)
    has_few_tails = 4 * len(tails) <= min(len(heads), len(relations))
    has_many_relations = not counted and len(relations) > max(100, len(heads) / 3)
    ends_agree = len(np.intersect1d(heads, tails)) >= 0.8 * max(len(heads), len(tails))
    if has_few_tails or (has_many_relations and not ends_agree):
        raise InputError(
            "rows of three are (head, relation, tail), but the middle column looks like nodes; "
            "leave out a rating, a weight or a time, move the relation to the middle, or pass "
            "directed=True if it is there already"
        )


def _beyond_chance(count: float, by_chance: float) -> bool:
    return count > 3 * by_chance + 10


def _has_one_direction(pairs: Ints) -> bool:
    """Whether the rows nearly all rise, or nearly all fall."""
    sources, targets = pairs.T
    rising, falling = np.count_nonzero(sources < targets), np.count_nonzero(sources > targets)
    return bool(min(rising, falling) <= len(pairs) / 100)


def _degrees_agree(counts: list[Ints]) -> bool:
    """Whether an id that is common in one column is common in the other, as one node would be.

    Each id is set against the next, since users and items may both be sorted by popularity.
    """
    first, second = (np.diff(np.log1p(side)) for side in counts)
    return bool(first @ second > 5 * np.sqrt(np.sum((first * second) ** 2)))


def _is_random_graph(pairs: Ints, counts: list[Ints]) -> bool:
    """Whether the rows look drawn uniformly and independently, as no real users' items are.

    Then both columns have Poisson's variance, and some rows repeat.
    """
    nodes = len(counts[0])
    if any(abs(side.var() / side.mean() - 1) > 0.1 + 5 / nodes**0.5 for side in counts):
        return False
    return bool((np.diff(np.sort(pairs[:, 0] * nodes + pairs[:, 1])) == 0).any())


def _use_every_id(counts: list[Ints]) -> bool:
    """Whether neither column skips an id, though chance would leave several nodes out of each."""
    columns = [np.trim_zeros(side) for side in counts]
    skipped_by_chance = sum(len(side) * np.exp(-side.mean()) for side in columns)
    return all(side.all() for side in columns) and skipped_by_chance > 3


def _is_crawl(pairs: Ints) -> bool:
    """Whether each new node gets the next number, whichever column it appears in."""
    highest = np.maximum.accumulate(pairs.ravel())
    return bool(highest[0] == 0 and np.diff(highest).max() <= 1)


def _is_numbered_by_column(pairs: Ints) -> bool:
    """Whether the sources were numbered as they appear, and then the targets that were still new.

    Items with a numbering of their own would not pass the last user's number so early.
    """
    last = pairs[:, 0].max()
    return bool((pairs[: last // 2, 1] > last).any()) and _is_crawl(pairs.T)


def _is_symmetric(pairs: Ints, nodes: int) -> bool:
    """Whether every row is listed the other way round too."""
    return np.array_equal(np.unique(pairs @ [nodes, 1]), np.unique(pairs @ [1, nodes]))


def _closes_paths(pairs: Ints, nodes: int) -> bool:
    """Whether a → b → c often has c equal or linked to a, which needs b to be one node in both."""
    keys = np.sort(pairs[:, 0] * nodes + pairs[:, 1])
    starts = np.searchsorted(keys, np.arange(nodes + 1) * nodes)
    random = np.random.default_rng(0)
    first, middle = pairs[random.integers(len(pairs), size=_SAMPLE)].T
    choices = np.diff(starts)[middle]
    onward = (starts[middle] + random.random(_SAMPLE) * choices).astype(np.int64)
    first, onward = np.unique(np.stack([first, onward])[:, choices > 0], axis=1)
    last = keys[onward] % nodes

    def closed(ends: Ints) -> int:
        wanted = np.stack([first * nodes + ends, ends * nodes + first])
        linked = keys[np.searchsorted(keys, wanted) % len(keys)] == wanted
        return int(np.count_nonzero(linked.any(axis=0) | (first == ends)))

    return _beyond_chance(closed(last), closed(random.permutation(last)))


def _sample(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // _SAMPLE]


def _share_no_id(pairs: Ints) -> bool:
    is_source = np.zeros(pairs.max() + 1, bool)
    is_source[pairs[:, 0]] = True
    return not is_source[pairs[:, 1]].any()
