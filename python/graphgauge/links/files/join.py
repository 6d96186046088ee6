"""Joining the rows of a file to a split's held-out pairs, by their ids."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools, Ints
from graphgauge.io.ids import Coded, Labels, as_labels, find_ids, number_ids
from graphgauge.io.times import Times, are_dates, plain_time
from graphgauge.links.arrays import HELD_OUT, Scores
from graphgauge.links.networks.network import Network
from graphgauge.links.splits.split import Split

_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?").fullmatch


def keys_of(network: Network, pairs: Ints) -> Ints:
    """One number for each pair, the same for both orders if the network is undirected."""
    network._refuse_typed("a file of pairs")
    first, second = pairs.reshape(-1, 2).T
    if network.kind == "undirected":
        first, second = np.minimum(first, second), np.maximum(first, second)
    keys: Ints = first * network._space.targets + second
    return keys


def pairs_from(network: Network, keys: Ints) -> Ints:
    return np.stack(np.divmod(keys, network._space.targets), axis=1)


def part_keys(split: Split, part: str) -> Ints:
    """The keys of a part's edges, and then of its negatives."""
    arrays = getattr(split, part), getattr(split, f"{part}_neg")
    return np.concatenate([keys_of(split.network, pairs) for pairs in arrays])


def part_times(split: Split, part: str) -> Times:
    """The times that go with `part_keys` in a split of events."""
    times, negatives = split._columns[part]["time"], getattr(split, f"{part}_neg")
    return np.concatenate([times, np.repeat(times, negatives.shape[1] if negatives.size else 0)])


def number_events(keys: Ints, times: Times) -> tuple[Ints, Ints, Times]:
    """A number for each pair at its time, rising with time; and each number's key and time."""
    (pairs, distinct), (moments, ticks) = number_ids(keys), np.unique(times, return_inverse=True)
    codes, events = number_ids(ticks * len(distinct) + pairs)
    return codes, distinct[events % len(distinct)], moments[events // len(distinct)]


def _like(times: Times, known: Times) -> Times:
    """A file's ``times``, with those that a reader rounded in the last bits set back."""
    if are_dates(times) != are_dates(known):
        raise InputError("its times and those of the split must be all numbers or all dates")
    if times.dtype.kind != "f" or not len(known):
        return times
    moments = np.unique(known)
    nearest = moments[np.searchsorted(moments[:-1] + np.diff(moments) / 2, times)]
    is_rounded = np.isclose(times, nearest, rtol=1e-15, atol=0) & ~np.isin(times, moments)
    return np.where(is_rounded, nearest, times)


def node_numbers(network: Network, ends: Sequence[Coded], rows: Ints) -> Ints:
    """The pairs in ``rows`` of a file, as node numbers."""
    pairs = _numbered(network, ends, rows)
    if (pairs < 0).any():
        row, side = np.argwhere(pairs < 0)[0]
        unknown = ends[side].values.tolist()[ends[side].codes[rows[row]]]
        raise InputError(
            f"the id {unknown!r} is not among the split's nodes; write the pairs in the ids of "
            "the split's files"
        )
    return pairs


def _numbered(network: Network, ends: Sequence[Coded], rows: Ints) -> Ints:
    """The same, with -1 for an id that is no node's."""
    network._refuse_typed("a file of pairs")
    columns = [_numbers(network, side, ids)[codes[rows]] for side, (codes, ids) in enumerate(ends)]
    return np.stack(columns, axis=1)


def _numbers(network: Network, side: int, ids: Labels) -> Ints:
    labels = network._labels[-side] if network._labels else None
    if labels is not None and labels.dtype == object:
        names, ids = list(map(str, labels.tolist())), as_labels(list(map(str, ids.tolist())))
        numbers = find_ids(as_labels(names), ids)
        if (numbers < 0).any():
            # The reader takes the spaces off an id, which is harmless while ids stay distinct.
            bare = [name.strip() for name in names]
            if len(set(bare)) == len(bare):
                numbers = find_ids(as_labels(bare), ids)
        return numbers
    whole, valid = ids, np.ones(len(ids), bool)
    if ids.dtype == object:
        # pandas writes whole numbers as 7.0 once they have shared a row with a score.
        spelled = list(map(_INTEGER, ids.tolist()))
        whole = as_labels([int(match[1]) if match else 0 for match in spelled])
        valid = np.array(list(map(bool, spelled)))
    if labels is None:
        numbers = np.where((whole >= 0) & (whole < network._space.shape[side]), whole, -1)
    else:
        numbers = find_ids(labels, whole)
    return np.where(valid, numbers, -1).astype(np.int64)


class Join:
    """Finds the row of a file for each held-out pair. One row may serve in several places."""

    def __init__(self, split: Split, pairs: Ints, times: Times | None = None) -> None:
        self.split, self.network = split, split.network
        keys = [keys_of(self.network, pairs), *(part_keys(split, part) for part in HELD_OUT)]
        #: With ``times``, a key stands for a pair at one time, and these are its two halves.
        self.events: tuple[Ints, Times] | None = None
        if times is not None and split._has_events:
            known = np.concatenate([part_times(split, part) for part in HELD_OUT])
            every = np.concatenate([_like(times, known), known])
            codes, pair_keys, moments = number_events(np.concatenate(keys), every)
            self.events = pair_keys, moments
            keys = np.split(codes, np.cumsum(list(map(len, keys[:2]))))
        self.part_keys = dict(zip(HELD_OUT, keys[1:]))
        #: The distinct pairs, and each row's position among them.
        self.codes, self.keys = number_ids(keys[0])
        #: For each edge and then each negative of a part, its position there, or -1.
        self.places = {part: find_ids(self.keys, self.part_keys[part]) for part in HELD_OUT}

    def listed(self, *parts: str) -> Bools:
        """Which of the file's distinct pairs belong to one of ``parts``."""
        found = np.zeros(len(self.keys), bool)
        for part in parts:
            found[self.places[part][self.places[part] >= 0]] = True
        return found

    def has(self, part: str) -> bool:
        """Whether the file has a pair that only ``part`` explains."""
        other = HELD_OUT[1 - HELD_OUT.index(part)]
        return bool((self.listed(part) & ~self.listed(other)).any())

    def refuse_foreign(self, *parts: str) -> None:
        foreign = self.keys[~self.listed(*parts)]
        if not len(foreign):
            return
        trained = self.split.pruned.has_edges(self._pairs(foreign))
        example = self._named(foreign[np.argmax(trained)])
        cause = ""
        if trained.any():
            cause = f"; {np.count_nonzero(trained):,} of those are training edges"
        raise InputError(
            f"{len(foreign):,} of its pairs, such as {example}, are not among the split's "
            f"{' or '.join(parts)} edges and negatives{cause}. Score the pairs that "
            "'graphgauge links pairs' writes, or pass the split that was scored"
        )

    def refuse_missing(self, part: str) -> None:
        missing = np.unique(self.part_keys[part][self.places[part] < 0])
        if len(missing):
            example = self._named(missing[0])
            raise InputError(
                f"it has no score for {len(missing):,} of the split's {part} pairs, such as "
                f"{example}; score every edge and negative of that part"
            )

    def refuse_labels(self, part: str, is_edge: Bools) -> None:
        """Labels that a file has must be the split's."""
        count, places = len(getattr(self.split, part)), self.places[part]
        edges, negatives = (np.zeros(len(self.keys), bool) for _ in range(2))
        edges[places[:count]], negatives[places[count:]] = True, True
        # Another tool's split may have an edge among its negatives, which then has both labels.
        wrong = np.where(
            is_edge, (negatives & ~edges)[self.codes], (edges & ~negatives)[self.codes]
        )
        if wrong.any():
            example = self._named_row(int(np.argmax(wrong)))
            raise InputError(
                f"{np.count_nonzero(wrong):,} of its labels, such as that of {example}, are not "
                "those of the split; pass the split that was scored, or remove the labels"
            )

    def sides(self, part: str, name: str, values: Scores) -> tuple[Scores, Scores]:
        """A column's scores in the order and the shapes of the part's arrays."""
        scores = np.empty(len(self.keys), values.dtype)
        scores[self.codes] = values
        others = np.flatnonzero(scores[self.codes] != values)
        # A model in single precision may round one pair differently in two batches.
        apart = ~np.isclose(values[others], scores[self.codes[others]], rtol=1e-6, atol=0)
        if values.dtype.kind != "f":
            apart[:] = True
        if apart.any():
            row = int(others[np.argmax(apart)])
            raise InputError(
                f"{self._named_row(row)} has both {values[row]} and {scores[self.codes[row]]} in "
                f"the column {name!r}; give each pair one score, head a column of methods with "
                "'model', or name the column that tells runs apart with run= (--run)"
            )
        np.maximum.at(scores, self.codes[others], values[others])
        positives, negatives = np.split(scores[self.places[part]], [len(getattr(self.split, part))])
        return positives, negatives.reshape(getattr(self.split, f"{part}_neg").shape[:-1])

    def _named_row(self, row: int) -> str:
        return self._named(self.keys[self.codes[row]])

    def _pairs(self, keys: Ints) -> Ints:
        return pairs_from(self.network, keys if self.events is None else self.events[0][keys])

    def _named(self, key: int) -> str:
        ids = self.network.ids_of(self._pairs(np.array([key])))[0].tolist()
        at = "" if self.events is None else f" at {plain_time(self.events[1][key])}"
        return f"{tuple(ids)}{at}"


def match_splits(splits: Sequence[Split], ends: Sequence[Coded], runs: Sequence[Ints]) -> list[int]:
    """Which split each run's rows belong to. Their pairs tell, however the runs are numbered."""
    if len(splits) == 1:
        return [0] * len(runs)
    if len(runs) < len(splits):
        raise InputError(
            f"there are {len(splits)} splits, but it has {len(runs)} run{'s' if runs[1:] else ''}; "
            "score every split, and tell them apart in a column named run, fold or seed"
        )

    def share_in(split: Split, rows: Ints) -> float:
        pairs = _numbered(split.network, ends, rows)
        if (pairs < 0).any():
            return 0.0
        return float(Join(split, pairs).listed(*HELD_OUT).mean())

    matched = []
    for number, rows in enumerate(runs):
        likely = number * len(splits) // len(runs)
        if share_in(splits[likely], rows) < 1:
            likely = int(np.argmax([share_in(split, rows) for split in splits]))
        matched.append(likely)
    if unused := set(range(len(splits))) - set(matched):
        raise InputError(
            f"none of its runs has the pairs of split {min(unused) + 1} of {len(splits)}; score "
            "every split, or pass those that were scored"
        )
    return matched
