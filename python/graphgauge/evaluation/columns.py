"""Which columns two sets can fill, and which of their labels the figures rest on."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from operator import or_

from graphgauge._base.errors import InputError
from graphgauge.descriptors import Descriptor
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.graphs.inventory import LABEL_KINDS, Inventory, check_comparable
from graphgauge.protocols import Protocol
from graphgauge.validity import VUN

REFERENCE = "the reference set"
NO_LABELS = "no such labels"


def check_labels_were_read(descriptor: Descriptor, found: Inventory, labels: bool | None) -> None:
    """Refuse to describe molecules as bare skeletons because nobody named their atoms."""
    if labels is False:
        if descriptor.name == f"{descriptor.needs_labels}_labels":
            raise InputError(f"labels=False leaves nothing for the {descriptor.name} descriptor")
        return
    for kind in descriptor.sees_labels:
        names = found.unread_names(kind)
        if names and kind not in found.present:
            raise InputError(
                f"the {descriptor.name} descriptor sees {kind} labels, and these graphs have "
                f"attributes that were not read as such; name one, as in GraphSet(graphs, "
                f"{kind}_labels={names[0]!r}), or go without, by {kind}_labels=False there or "
                "labels=False in evaluate"
            )


def supplied_columns(
    protocol: Protocol, sets: Mapping[str, Descriptions], labels: bool | None
) -> tuple[Protocol, dict[str, str]]:
    """The protocol as far as the reference and other named sets can fill it, and why no further."""
    left_out, adapts = {}, protocol.adapts
    if adapts:
        for column, (descriptor, _) in protocol.measures.items():
            reason = _why_left_out(descriptor, sets, labels)
            if reason is not None:
                left_out[column] = reason
        if len(left_out) == len(protocol.measures):
            raise InputError(
                "the sets' saved rows have no column of the default protocol in common; describe "
                "the graphs again with the protocol that you evaluate with"
            )
        protocol = protocol.only(name for name in protocol.measures if name not in left_out)
    if labels is not False:
        seen = {kind for descriptor in protocol.descriptors for kind in descriptor.sees_labels}
        inventories = {name: each.labels for name, each in sets.items()}
        if adapts:
            # Labels may be foreign to the reference even where they make no column.
            found = inventories.values()
            shared = [k for k in LABEL_KINDS if not any(k in each.absent for each in found)]
            seen.update(kind for kind in shared if any(each.varies(kind) for each in found))
        check_comparable(inventories, sorted(seen))
    return protocol, left_out


def _why_left_out(
    descriptor: Descriptor, sets: Mapping[str, Descriptions], labels: bool | None
) -> str | None:
    kind = descriptor.needs_labels
    if kind is not None:
        inventories = {name: each.labels for name, each in sets.items()}
        reason = _why_unused(kind, inventories, labels)
        if reason is not None:
            return reason
        # Beside a reference of one label, the frequencies of the labels show any other one.
        others = [each for name, each in inventories.items() if name != REFERENCE]
        may_show = descriptor.name == f"{kind}_labels" and all(each.varies(kind) for each in others)
        if not (inventories[REFERENCE].varies(kind) or may_show):
            return f"{REFERENCE} has no two different {kind} labels"
    lacking = [name for name, each in sets.items() if descriptor not in each.rows]
    return f"not in the saved rows of {lacking[0]}" if lacking else None


def _why_unused(kind: str, sets: Mapping[str, Inventory], labels: bool | None) -> str | None:
    if labels is False:
        return "labels=False"
    if not any(kind in each.present for each in sets.values()):
        return NO_LABELS
    lacking = [name for name, each in sets.items() if kind in each.absent]
    if lacking:
        return f"{lacking[0]} has graphs without {kind} labels"
    return None


def label_use(
    protocol: Protocol, sets: Mapping[str, Inventory], labels: bool | None, shares: VUN | None
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """For each kind of label the figures that used it; and why any that might have did not."""
    used, ignored = {}, {}
    together = reduce(or_, sets.values())
    for kind in LABEL_KINDS:
        figures = []
        if labels is not False and kind in together.present:
            measures = protocol.measures.items()
            figures = [name for name, each in measures if kind in each.descriptor.sees_labels]
        if shares is not None and kind in shares.labels:
            figures.append("uniqueness")
        if shares is not None and kind in shares.novelty_labels:
            figures.append("novelty")
        # One label for all changes no figure.
        if figures and together.varies(kind):
            used[kind] = figures
        novelty_without = (
            shares is not None and shares.novel is not None and "novelty" not in figures
        )
        unread = together.unread_names(kind)
        if figures and not novelty_without:
            continue
        if unread and labels is not False:
            ignored[kind] = f"to use an attribute, name it, as in {kind}_labels={unread[0]!r}"
        elif together.varies(kind):
            reason = _why_unused(kind, sets, labels)
            ignored[kind] = reason or "none of these descriptors sees them"
    return used, ignored
