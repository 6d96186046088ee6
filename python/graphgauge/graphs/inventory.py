"""Which labels a set has, and whether two sets' labels can be compared."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge.graphs.set import GraphSet, set_of

LABEL_KINDS = ("node", "edge")

_COUNTED_UP_TO = 2**16
#: Fewer graphs may have only one class by chance.
_LEAST_PLACEHOLDERS = 20

PLACEHOLDERS = (
    "every generated node has the class 0, or every one the class 1, as from a model of structure "
    "alone; pass labels=False (--no-labels) if that is a placeholder, or labels=True (--labels) if "
    "it is a real label"
)


@dataclass(frozen=True)
class Inventory:
    """What is known of the labels of some graphs, which stays small however many they are."""

    #: The kinds that some of the graphs have.
    present: frozenset[str] = frozenset()
    #: The kinds that some of the graphs lack. Graphs without edges lack no edge labels.
    absent: frozenset[str] = frozenset()
    #: The distinct labels of each kind, as their numbers; unknown for rows from version 0.1.0.
    values: Mapping[str, frozenset[int]] = field(default_factory=dict)
    #: The kind and name of each attribute that could have been read as labels, and was not.
    unread: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, graphs: GraphSet) -> Inventory:
        _, arc_starts, neighbors, *labels = graphs.arrays
        values, absent = {}, set()
        for kind, count, array in zip(LABEL_KINDS, (len(arc_starts) - 1, len(neighbors)), labels):
            if count and array is None:
                absent.add(kind)
            elif count and array is not None:
                values[kind] = _distinct(array)
        return cls(frozenset(values), frozenset(absent), values, graphs._part.unread)

    def __or__(self, other: Inventory) -> Inventory:
        values = dict(self.values)
        for kind, more in other.values.items():
            values[kind] = values.get(kind, more) | more
        present, absent = self.present | other.present, self.absent | other.absent
        return Inventory(present, absent, values, self.unread | other.unread)

    def varies(self, kind: str) -> bool:
        """Whether there is more than one label of this kind, as far as is known."""
        if kind not in self.values:
            return kind in self.present
        return len(self.values[kind]) > 1

    def unread_names(self, kind: str) -> list[str]:
        return sorted(name for own, name in self.unread if own == kind)


def _distinct(labels: Ints) -> frozenset[int]:
    # Counting is several times quicker than sorting.
    small = labels.max() < _COUNTED_UP_TO and labels.min() >= 0
    return frozenset((np.flatnonzero(np.bincount(labels)) if small else np.unique(labels)).tolist())


def may_be_placeholders(generated: Inventory, count: int, train: Inventory) -> bool:
    """Whether copies of training graphs could pass for novel, because their labels are dummies."""
    if count < _LEAST_PLACEHOLDERS or generated.varies("edge") or not train.varies("node"):
        return False
    return not generated.varies("node") and bool(generated.values.get("node", set()) & {0, 1})


def check_labels_option(labels: object) -> bool | None:
    """``labels``, if it says whether labels count: yes, no, or wherever there are any."""
    if labels is None:
        return None
    if isinstance(labels, (bool, np.bool_)):
        return bool(labels)
    raise InputError(
        f"labels must be True or False, not {labels!r}; name the attributes that hold the "
        "labels when you build the GraphSet"
    )


def with_labels(graphs: GraphSet, kinds: Iterable[str]) -> GraphSet:
    """The graphs with only these kinds of label."""
    kept = set(kinds)
    return set_of(graphs._part.keep_labels("node" in kept, "edge" in kept))


def check_comparable(sets: Mapping[str, Inventory], kinds: Iterable[str]) -> None:
    """Refuse named sets that would differ only because of how they were labelled."""
    for kind in kinds:
        having = [name for name, each in sets.items() if kind in each.present]
        lacking = [name for name, each in sets.items() if kind in each.absent]
        if having and lacking:
            raise InputError(
                f"graphs of {having[0]} have {kind} labels and graphs of {lacking[0]} have none; "
                f"read them all with the same {kind}_labels option, or ignore the labels of all "
                "with labels=False (--no-labels)"
            )
        known = [each.values[kind] for each in sets.values() if kind in each.values]
        if len(known) > 1 and not frozenset.intersection(*known):
            raise InputError(
                f"{' and '.join(having)} share no {kind} label; label both alike (class numbers "
                "are not translated into names), or pass labels=False (--no-labels)"
            )
