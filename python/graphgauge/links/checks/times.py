"""The checks of a split that has times. Events are the same only if their times are, too."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Bools, Ints
from graphgauge.io.ids import find_ids
from graphgauge.io.times import Times, plain_time
from graphgauge.links.arrays import PARTS
from graphgauge.links.checks.evidence import Evidence, Finding
from graphgauge.links.networks.existing import Existing


def late_events(evidence: Evidence) -> int:
    if evidence.split.train_times is None:
        return 0
    filled, rows = _filled(evidence), evidence.rows
    late = {part: np.zeros(len(rows[part]), bool) for part in filled}
    for part, later in combinations(filled, 2):
        is_late = _times(evidence, part) > _times(evidence, later).min()
        _add(evidence, f"Rows of {part} later than the first of {later}", part, is_late)
        late[part] |= is_late
    for number, part in enumerate(filled, 1):
        if f"{part}_neg" not in evidence.absent:
            so_far = Existing(evidence.network, *(rows[name] for name in filled[:number]))
            negatives = rows[f"{part}_neg"]
            check = f"Negatives of {part} with a node that does not exist yet"
            evidence.add(check, negatives[~so_far.has(negatives)], is_leak=False)
    return sum(int(np.count_nonzero(found)) for found in late.values())


def leaked_events(evidence: Evidence) -> int:
    keys = _keys(evidence, _filled(evidence))
    leaked = {part: np.zeros(len(found), bool) for part, found in keys.items()}
    for earlier, part in combinations(keys, 2):
        is_shared = _among(keys[part], keys[earlier])
        _add(evidence, f"Events in both {earlier} and {part}", part, is_shared)
        leaked[part] |= is_shared
    if "test" in keys:
        is_repeat = evidence.sets["train"].has_edges(evidence.rows["test"])
        _add(evidence, "Test events that repeat a pair of train", "test", is_repeat, is_leak=False)
    return sum(int(np.count_nonzero(found)) for found in leaked.values())


def false_negatives(evidence: Evidence) -> int:
    filled, count = _filled(evidence), 0
    names = [f"{part}_neg" for part in filled if f"{part}_neg" not in evidence.absent]
    for name in names:
        if getattr(evidence.split, name).ndim != 3:
            raise InputError(f"{name} no longer has as many rows for each event; it was edited")
    keys = _keys(evidence, [*filled, *names])
    for name in names:
        negatives = evidence.rows[name]
        is_false = _among(keys[name], np.concatenate([keys[part] for part in filled]))
        if not evidence.network.bipartite:
            is_false |= negatives[:, 0] == negatives[:, 1]
        check = f"Negatives of {name.removesuffix('_neg')} that are events at their time, or loops"
        count += len(evidence.add(check, negatives[is_false]))
    return count


def _filled(evidence: Evidence) -> list[str]:
    return [part for part in PARTS if part not in evidence.absent]


def _times(evidence: Evidence, name: str) -> Times:
    return evidence.split._columns[name.removesuffix("_neg")]["time"]


def _keys(evidence: Evidence, names: list[str]) -> dict[str, Ints]:
    """A number for each row's pair at its time, which is below 0 if the pair never occurs."""
    moments, keys = evidence.split._timeline[1], {}
    for name in names:
        positions = evidence.network.positions(getattr(evidence.split, name))
        ticks = np.searchsorted(moments, _times(evidence, name))
        keys[name] = (positions.T * len(moments) + ticks).T.ravel()
    return keys


def _among(keys: Ints, others: Ints) -> Bools:
    found: Bools = keys >= 0
    found[found] = find_ids(others, keys[found]) >= 0
    return found


def _add(evidence: Evidence, check: str, part: str, found: Bools, *, is_leak: bool = True) -> None:
    """Record the rows of ``part`` that ``check`` found, and the first one with its time."""
    rows, example = np.flatnonzero(found), None
    if len(rows):
        source, target = evidence.network.ids_of(evidence.rows[part][rows[:1]])[0].tolist()
        example = f"{source}, {target} at {plain_time(_times(evidence, part)[rows[0]])}"
    evidence.findings.append(Finding(check, len(rows), is_leak, example))
