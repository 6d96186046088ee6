"""Which columns two sets can fill, and which of their labels the figures rest on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from graphgauge.descriptors import Descriptor
from graphgauge.errors import InputError
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.graphs.inventory import LABEL_KINDS, Inventory, check_comparable
from graphgauge.protocols import Protocol

REFERENCE = "the reference set"


def check_labels_were_read(descriptor: Descriptor, found: Inventory, labels: bool | None) -> None:
    """Refuse to describe molecules as bare skeletons because nobody named their atoms."""
    if labels is False:
        if descriptor.name == f"{descriptor.needs_labels}_labels":
            raise InputError(f"labels=False leaves nothing for the {descriptor.name} descriptor")
        return
    unread = {kind: found.unread_names(kind) for kind in descriptor.sees_labels}
    options = [f"{kind}_labels={names[0]!r}" for kind, names in unread.items() if names]
    if options and not found.present:
        raise InputError(
            f"the {descriptor.name} descriptor sees labels, and these graphs have attributes that "
            f"were not read as labels; read them with {' and '.join(options)}, as in "
            f"GraphSet(graphs, {options[0]}), or pass labels=False to compare structure alone"
        )


def supplied_columns(
    protocol: Protocol, sets: Mapping[str, Descriptions], labels: bool | None
) -> tuple[Protocol, dict[str, str]]:
    """The protocol as far as the reference and other named sets can fill it, and why no further."""
    left_out = {}
    if protocol.adapts:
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
        check_comparable({name: each.labels for name, each in sets.items()}, sorted(seen))
    return protocol, left_out


def _why_left_out(
    descriptor: Descriptor, sets: Mapping[str, Descriptions], labels: bool | None
) -> str | None:
    if descriptor.needs_labels is not None:
        inventories = {name: each.labels for name, each in sets.items()}
        reason = _why_unused(descriptor.needs_labels, inventories, labels)
        if reason is not None:
            return reason
    lacking = [name for name, each in sets.items() if descriptor not in each.rows]
    return f"not in the saved rows of {lacking[0]}" if lacking else None


def _why_unused(kind: str, sets: Mapping[str, Inventory], labels: bool | None) -> str | None:
    if labels is False:
        return "labels=False"
    if not any(kind in each.present for each in sets.values()):
        return "no such labels"
    lacking = [name for name, each in sets.items() if kind in each.absent]
    if lacking:
        return f"{lacking[0]} has graphs without {kind} labels"
    if not sets[REFERENCE].varies(kind):
        return f"{REFERENCE} has no two different {kind} labels"
    return None


def label_use(
    protocol: Protocol,
    sets: Mapping[str, Inventory],
    labels: bool | None,
    in_isomorphism: Iterable[str],
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """For each kind of label the figures that used it; and for those passed over, the reason."""
    used, passed_over = {}, {}
    for kind in LABEL_KINDS:
        figures = []
        if labels is not False and any(kind in each.present for each in sets.values()):
            measures = protocol.measures.items()
            figures = [name for name, each in measures if kind in each.descriptor.sees_labels]
        if kind in in_isomorphism:
            figures.append("isomorphism")
        unread = [name for each in sets.values() for name in each.unread_names(kind)]
        if figures:
            used[kind] = figures
        elif unread and labels is not False:
            passed_over[kind] = f"to use an attribute, name it, as in {kind}_labels={unread[0]!r}"
        elif any(each.varies(kind) for each in sets.values()):
            reason = _why_unused(kind, sets, labels)
            passed_over[kind] = reason or "none of these descriptors sees them"
    return used, passed_over
