"""What kernels and descriptors share: they are their settings, and users may subclass them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, ClassVar

from graphgauge._base.records import plain


def function_name(function: object) -> str:
    """What a report calls a user's function."""
    return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class Settings:
    """A frozen dataclass whose fields are its settings."""

    #: Its name in protocols and reports. A user's subclass is named after itself by default.
    name: ClassVar[str]
    is_builtin: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        cls.is_builtin = cls.__module__.startswith("graphgauge.")
        if cls.is_builtin:
            return
        # Results are kept by kernel and descriptor, and a user's class may hold more than fields.
        own = {"name": cls.__name__, "__eq__": _same_attributes, "__hash__": _hash_of_type}
        for attribute, value in own.items():
            if vars(cls).get(attribute) is None:
                setattr(cls, attribute, value)

    def __post_init__(self) -> None:
        """Check the settings."""

    def to_dict(self) -> dict[str, Any]:
        """The name and the settings."""
        return {"name": self.name, **plain(self._settings())}

    def _settings(self) -> dict[str, Any]:
        """The fields, and any simple public attributes that a user's class has beside them."""
        simple = (bool, int, float, str)
        own = {k: v for k, v in vars(self).items() if k[0] != "_" and isinstance(v, simple)}
        return {**{field.name: getattr(self, field.name) for field in fields(self)}, **own}


def _same_attributes(self: object, other: object) -> bool:
    try:
        return type(self) is type(other) and vars(self) == vars(other)
    except (ValueError, RuntimeError):
        # Arrays and tensors don't say whether they are equal.
        return False


def _hash_of_type(self: object) -> int:
    return hash(type(self).__name__)
