"""Protocols: which descriptors are compared, with which kernels and which estimator."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Callable, NamedTuple, Union

from graphgauge import kernels
from graphgauge._base.errors import InputError, choice, several
from graphgauge._base.records import plain
from graphgauge._base.types import PathLike
from graphgauge.descriptors import Descriptor, catalog
from graphgauge.io.atomic import write_text
from graphgauge.kernels import (
    Gaussian,
    GaussianEMD,
    GaussianTV,
    Kernel,
    LargestGaussian,
    Linear,
    as_kernel,
)
from graphgauge.mmd.problem import ESTIMATORS

FORMAT = "graphgauge protocol"
VERSION = 1

_LARGEST_FILE = 2**20


class Measure(NamedTuple):
    """One column of the table."""

    descriptor: Descriptor
    kernel: Kernel


@dataclass(frozen=True, init=False)
class Protocol:
    """Everything that decides the values of a table.

    Args:
        measures: Each column's descriptor and kernel, by its name. A kernel alone goes with the
            descriptor of that name, and a descriptor alone with its default kernel.
        estimator: As in ``mmd2``.
        name: What reports call it.
        notes: Saved with it, to say where it came from.

    >>> import graphgauge as gg
    >>> fine = (gg.descriptors.Spectral(bins=400), gg.kernels.Laplacian(0.5))
    >>> protocol = gg.Protocol({"degree": gg.kernels.Energy(), "fine spectrum": fine})
    >>> protocol.measures["degree"]
    Measure(descriptor=Degree(), kernel=Energy())
    """

    measures: dict[str, Measure]
    estimator: str
    name: str
    notes: dict[str, Any] = field(repr=False)

    def __init__(
        self,
        measures: Mapping[str, Any],
        estimator: str = "unbiased",
        name: str = "custom",
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(measures, Mapping) or not measures:
            raise InputError("a protocol needs a dict from names to at least one descriptor")
        if not isinstance(name, str) or not isinstance(notes, (Mapping, type(None))):
            raise InputError("a protocol's name must be text, and its notes a dict")
        self.__dict__.update(
            measures={str(key): _as_measure(key, value) for key, value in measures.items()},
            estimator=choice("estimator", estimator, ESTIMATORS),
            name=name,
            notes=dict(notes or {}),
        )

    @property
    def descriptors(self) -> list[Descriptor]:
        return [measure.descriptor for measure in self.measures.values()]

    @property
    def adapts(self) -> bool:
        """Whether it scores just the columns that the sets can supply, as the default does."""
        return self == PROTOCOLS["default"]

    @property
    def has_errors(self) -> bool:
        """Whether every column has a standard error, which tests and ``compare`` need."""
        return not any(isinstance(kernel, LargestGaussian) for _, kernel in self.measures.values())

    def only(self, names: Iterable[str]) -> Protocol:
        """This protocol with some of its columns."""
        return replace(self, measures={name: self.measures[name] for name in names})

    def to_dict(self) -> dict[str, Any]:
        """What ``save`` writes."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "name": self.name,
            "estimator": self.estimator,
            "measures": {name: plain(each._asdict()) for name, each in self.measures.items()},
            "notes": plain(self.notes),
        }

    def save(self, path: PathLike) -> None:
        """Write a small JSON file that ``evaluate`` takes as its ``protocol``.

        >>> import graphgauge as gg, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gg.Protocol.named("gran").save(f"{folder}/protocol.json")
        ...     gg.Protocol.load(f"{folder}/protocol.json").estimator
        'biased'
        """
        for name, (descriptor, kernel) in self.measures.items():
            if not is_storable(descriptor) or type(kernel) not in kernels.KINDS.values():
                raise InputError(
                    f"{name} uses your own Python code, which a protocol file can't hold"
                )
        write_text(path, json.dumps(self.to_dict(), indent=2) + "\n")

    @classmethod
    def load(cls, path: PathLike) -> Protocol:
        """Read a file that ``save`` or ``graphgauge select`` wrote, or one typed in that form."""
        try:
            with open(path, "rb") as file:
                text = file.read(_LARGEST_FILE + 1)
            if len(text) > _LARGEST_FILE:
                raise InputError("it is larger than the limit of 1 MB")
            return _from_dict(json.loads(text, object_pairs_hook=_without_repeats), Path(path).stem)
        except (OSError, ValueError, RecursionError, OverflowError) as cause:
            reason = getattr(cause, "strerror", None) or cause
            raise InputError(f"cannot read the protocol {path}: {reason}") from None

    @classmethod
    def named(cls, name: str) -> Protocol:
        """One of the built-in protocols."""
        return replace(PROTOCOLS[choice("protocol", name, PROTOCOLS)])


ProtocolLike = Union[Protocol, PathLike]
_Column = Union[str, Descriptor, Callable[[Any], object]]
#: A name, a descriptor or a function; several of them; or a dict as ``Protocol`` takes it.
Descriptors = Union[_Column, Iterable[_Column], Mapping[str, object]]


def _as_measure(name: str, value: Any) -> Measure:
    if isinstance(value, (tuple, list)) and len(value) == 2:
        return Measure(catalog.as_descriptor(value[0]), as_kernel(value[1]))
    if isinstance(value, Kernel) or (isinstance(value, type) and issubclass(value, Kernel)):
        return Measure(catalog.as_descriptor(name), as_kernel(value))
    descriptor = catalog.as_descriptor(value)
    return Measure(descriptor, descriptor.default_kernel)


_GRAN = {
    "degree": GaussianTV(1),
    "clustering": GaussianTV(0.1),
    "orbit": GaussianTV(30),
    "spectral": GaussianTV(1),
}
_GRAPHRNN = {"degree": GaussianEMD(1), "clustering": GaussianEMD(0.1, 100), "orbit": Gaussian(30)}
_GDSS = {**_GRAPHRNN, "spectral": GaussianEMD(1)}
_RBF = {**dict.fromkeys(_GRAN, LargestGaussian()), "gin": LargestGaussian(standardize=True)}
_DEFAULT = ("size", *_GRAN, "node_labels", "edge_labels", "wl")
_LABELLED = ("node_labels", "edge_labels", "wl", "nspdk", "gin")
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol({name: name for name in _DEFAULT}, "unbiased", "default"),
        Protocol(_GRAN, "biased", "gran"),
        Protocol({**_GRAN, "wavelet": GaussianTV(1)}, "biased", "spectre"),
        Protocol(_GRAPHRNN, "biased", "graphrnn"),
        Protocol(_GDSS, "biased", "gdss"),
        Protocol({**_GDSS, "wavelet": GaussianEMD(1)}, "biased", "comm20"),
        Protocol(_RBF, "biased", "rbf"),
        Protocol({name: name for name in _LABELLED}, "unbiased", "labelled"),
        Protocol({"nspdk": Linear()}, "biased", "nspdk"),
    )
}


def as_protocol(protocol: Any, descriptors: Any = None) -> Protocol:
    """The protocol that a name, a path or a ``Protocol`` stands for, with ``descriptors``."""
    if isinstance(protocol, str) and protocol in PROTOCOLS:
        protocol = Protocol.named(protocol)
    elif isinstance(protocol, (str, os.PathLike)) and os.path.exists(protocol):
        protocol = Protocol.load(protocol)
    if not isinstance(protocol, Protocol):
        raise InputError(
            f"protocol must be one of {', '.join(PROTOCOLS)}, a Protocol, or the path of a saved "
            f"one, not {protocol!r}"
        )
    if descriptors is None:
        return protocol
    # These protocols are a rule that fits any descriptor; the others are a fixed list.
    is_rule = protocol in (PROTOCOLS["default"], PROTOCOLS["labelled"])
    measures = {}
    for name, value in by_name(descriptors).items():
        if isinstance(value, str) and not is_rule:
            what = f"a descriptor of the {protocol.name} protocol"
            value = protocol.measures[choice(what, value, protocol.measures)]
        elif isinstance(value, Descriptor) and name in protocol.measures and not is_rule:
            value = (value, protocol.measures[name].kernel)
        measures[name] = value
    chosen = Protocol(measures, protocol.estimator, protocol.name, protocol.notes)
    kept = all(
        measure.kernel == measure.descriptor.default_kernel
        if is_rule
        else measure in protocol.measures.values()
        for measure in chosen.measures.values()
    )
    return chosen if kept else replace(chosen, name=f"{protocol.name}, modified")


def by_name(descriptors: Any) -> dict[str, Any]:
    """A ``descriptors=`` argument as a dict: a name, a descriptor or a function, or several."""
    if isinstance(descriptors, Mapping):
        named = {str(name): value for name, value in descriptors.items()}
    else:
        named = {}
        for value in several(descriptors):
            name = (
                value if isinstance(value, str) else catalog.name_of(catalog.as_descriptor(value))
            )
            if named.setdefault(name, value) != value:
                raise InputError(f"two descriptors are called {name}; name them in a dict")
    if not named:
        raise InputError("descriptors is empty; name at least one")
    return named


def is_storable(descriptor: Descriptor) -> bool:
    """Whether a file can name it, so that another process computes the same rows."""
    return type(descriptor) in catalog.KINDS.values()


def from_settings(settings: Any, kinds: Mapping[str, Any], what: str) -> Any:
    """The descriptor or kernel whose ``to_dict`` gave ``settings``."""
    if not isinstance(settings, dict):
        raise InputError(f'{what} must be an object with a "name", not {settings!r}')
    kind = kinds[choice(f"the name of {what}", settings.get("name"), kinds)]
    _check_keys(settings, kind().to_dict(), what)
    return kind(**{key: value for key, value in settings.items() if key != "name"})


def _from_dict(data: Any, default_name: str) -> Protocol:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f'it lacks the line "format": "{FORMAT}"')
    if data.get("version") != VERSION:
        raise InputError(
            f"it has format version {data.get('version')!r}, and this release reads {VERSION}"
        )
    _check_keys(data, PROTOCOLS["default"].to_dict(), "the file")
    if not isinstance(data.get("measures"), dict):
        raise InputError('"measures" must map each name to a descriptor and a kernel')
    measures = {}
    for name, entry in data["measures"].items():
        _check_keys(entry, Measure._fields, name)
        measures[name] = (
            from_settings(entry.get("descriptor"), catalog.KINDS, f"the descriptor of {name}"),
            from_settings(entry.get("kernel"), kernels.KINDS, f"the kernel of {name}"),
        )
    return Protocol(
        measures, data.get("estimator", ""), data.get("name", default_name), data.get("notes")
    )


def _check_keys(entry: Any, known: Iterable[str], what: str) -> None:
    # A misspelt setting would otherwise fall back to its default, and change the figures.
    known = list(known)
    if not isinstance(entry, dict):
        raise InputError(f"{what} must be an object with the keys {', '.join(known)}")
    for key in entry:
        choice(f"a key of {what}", key, known)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise InputError(f"the key {key!r} stands twice in one object")
        entries[key] = value
    return entries
