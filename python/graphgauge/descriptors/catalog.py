"""Descriptors by name, and several of them computed in one pass."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from graphgauge._base import progress
from graphgauge._base.errors import InputError, choice
from graphgauge.descriptors import features, structural
from graphgauge.descriptors.base import Descriptor, Joint
from graphgauge.descriptors.custom import Custom
from graphgauge.graphs import GraphSet
from graphgauge.rows import Rows

#: The built-in descriptors, in the usual order of a table's columns.
KINDS: dict[str, type[Descriptor]] = {
    kind.name: kind
    for module in (structural, features)
    for kind in vars(module).values()
    if Descriptor in getattr(kind, "__mro__", ()) and "name" in vars(kind)
}
#: The descriptors that have a name.
NAMED: dict[str, Descriptor] = {name: kind() for name, kind in KINDS.items()}
NAMED["orbit5"] = structural.Orbit(size=5)


def as_descriptor(value: Any) -> Descriptor:
    """A descriptor from itself, its name or a function."""
    if isinstance(value, str):
        return NAMED[choice("a descriptor", value, NAMED)]
    if isinstance(value, type) and issubclass(value, Descriptor):
        return value()
    if not callable(value):
        raise InputError(f"a descriptor is a name, a Descriptor or a function, not {value!r}")
    return value if isinstance(value, Descriptor) else Custom(value)


def name_of(descriptor: Descriptor) -> str:
    """The name under which a descriptor is reported, unless the user gives one."""
    return next((name for name, named in NAMED.items() if named == descriptor), descriptor._label)


def title_of(name: str) -> str:
    """A column's name as a heading."""
    if name == "orbit5":
        return f"{structural.Orbit.title} (5)"
    return KINDS[name].title if name in KINDS else name


def describe_together(
    graphs: GraphSet, descriptors: Iterable[Descriptor]
) -> dict[Descriptor, Rows]:
    """The rows of each descriptor. Triangles and spectra are computed once for all their users."""
    families: dict[str, list[Descriptor]] = {}
    rows = {}
    for descriptor in dict.fromkeys(descriptors):
        if isinstance(descriptor, Joint) and descriptor.is_builtin:
            families.setdefault(descriptor.family, []).append(descriptor)
        else:
            with progress.stage(name_of(descriptor), len(graphs)):
                rows[descriptor] = descriptor.rows(graphs)
    for family, members in families.items():
        assert isinstance(members[0], Joint)
        with progress.stage(family, len(graphs)):
            for member, arrays in members[0].compute_jointly(members, graphs).items():
                rows[member] = Rows(arrays, member.width)
    return rows
