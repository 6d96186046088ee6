"""All that scoring needs of a set of graphs, so that the graphs themselves can go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, PathLike, RowArrays
from graphgauge._core import __version__
from graphgauge.descriptors import Descriptor, EdgeLabels, NodeLabels, catalog
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import LABEL_KINDS, Inventory, with_labels
from graphgauge.io import container
from graphgauge.protocols import from_settings, is_storable
from graphgauge.rows import SPARSE_WIDTH, GrowingRows, Rows, check_values
from graphgauge.validity import Certificates

KIND = "descriptor rows"
VERSION = 1

_PARTS = {"starts": np.int64, "columns": np.int64, "values": np.float64}
_EXCERPT_ROWS = 1000
#: Joining has a fixed cost, so the examples of this many batches wait for it.
_WAITING_EXAMPLES = 8
_DROPPED = ("self_loops", "repeated_edges", "empty_graphs")


@dataclass(frozen=True)
class Examples:
    """A uniform sample of a stream of graphs: those that drew the smallest random keys."""

    graphs: GraphSet
    keys: Floats
    most: int

    @classmethod
    def of(cls, graphs: GraphSet, keys: Floats, most: int) -> Examples:
        if len(graphs) <= most:
            return cls(graphs, keys, most)
        kept = np.sort(np.argpartition(keys, most)[:most])
        return cls(graphs[kept], keys[kept], most)

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        if len(parts) == 1:
            return parts[0]
        kinds = set(LABEL_KINDS).difference(*(Inventory.of(each.graphs).absent for each in parts))
        graphs = GraphSet.concat(with_labels(each.graphs, kinds) for each in parts)
        return cls.of(graphs, np.concatenate([each.keys for each in parts]), parts[0].most)


@dataclass(frozen=True, eq=False, repr=False)
class Descriptions:
    """The descriptor rows of a set, which ``evaluate`` takes in place of its graphs.

    >>> import graphgauge as gg
    >>> described = gg.describe(gg.datasets.planar(10), descriptors=["degree", "orbit"])
    >>> described
    <Descriptions: 10 graphs; degree, orbit>
    >>> described["orbit"].to_numpy().shape
    (10, 15)
    """

    rows: dict[Descriptor, Rows]
    #: The ``self_loops``, ``repeated_edges``, ``empty_graphs`` and any ``one_way_entries``.
    dropped: dict[str, int]
    labels: Inventory = Inventory()  # noqa: RUF009
    certificates: list[Certificates] | None = None
    examples: Examples | None = None
    #: The graphs themselves, batch by batch, if they may have to be certified again or drawn.
    graphs: tuple[GraphSet, ...] = ()
    #: How the set's files were read. Saved rows don't keep these.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.rows.values())))

    def __getitem__(self, descriptor: Any) -> Rows:
        """The rows of a descriptor, given as such or by name."""
        wanted = catalog.as_descriptor(descriptor)
        if wanted not in self.rows:
            raise InputError(
                f"these rows were made by {', '.join(map(repr, self.rows))}, and {wanted!r} is "
                "needed; describe the graphs again with the protocol that you evaluate with"
            )
        return self.rows[wanted]

    def __repr__(self) -> str:
        return f"<Descriptions: {len(self):,} graphs; {', '.join(map(catalog.name_of, self.rows))}>"

    def excerpt(self) -> Descriptions:
        """Enough for plots, so that a report does not keep a large set alive."""
        rows = {each: rows.sample(_EXCERPT_ROWS, 0) for each, rows in self.rows.items()}
        return replace(self, rows=rows, certificates=None, graphs=())

    def save(self, path: PathLike) -> None:
        """Write the rows with the settings that made them, whole or not at all.

        >>> import graphgauge as gg, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gg.describe(gg.datasets.tree(5), protocol="graphrnn").save(f"{folder}/trees.rows")
        ...     gg.Descriptions.load(f"{folder}/trees.rows")
        <Descriptions: 5 graphs; degree, clustering, orbit>
        """
        arrays = {}
        for number, (descriptor, rows) in enumerate(self.rows.items()):
            if not is_storable(descriptor):
                raise InputError(
                    f"{catalog.name_of(descriptor)} is your own Python code, so a file can't say "
                    "what made its rows; save the built-in descriptors alone"
                )
            arrays.update({f"{number}.{part}": array for part, array in zip(_PARTS, rows.arrays)})
        header = {
            "version": VERSION,
            "made_by": f"graphgauge {__version__}",
            "descriptors": [descriptor.to_dict() for descriptor in self.rows],
            "dropped": self.dropped,
            "labelled": {
                **dict.fromkeys(sorted(self.labels.present), True),
                **dict.fromkeys(sorted(self.labels.absent), False),
            },
        }
        for kind, values in self.labels.values.items():
            arrays[f"{kind}_labels"] = np.array(sorted(values), np.int64)
        container.write_arrays(path, KIND, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Descriptions:
        """Read a saved file."""
        header, arrays = container.read_arrays(path, KIND)
        try:
            if header["version"] != VERSION:
                raise InputError(
                    f"it has format version {header['version']}, and this release reads {VERSION}"
                )
            rows = {}
            for number, settings in enumerate(header["descriptors"]):
                descriptor = from_settings(settings, catalog.KINDS, "a descriptor")
                parts = [arrays[f"{number}.{part}"] for part in _PARTS]
                rows[descriptor] = _checked_rows(parts, descriptor.width)
            if len({len(each) for each in rows.values()}) != 1:
                raise ValueError
            dropped = {key: int(header["dropped"][key]) for key in (*_DROPPED, *header["dropped"])}
            return cls(rows, dropped, _inventory(header["labelled"], arrays, rows))
        except InputError as cause:
            raise InputError(f"cannot read {path}: {cause}") from None
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise InputError(f"cannot read {path}: its rows are damaged") from None


def _inventory(
    labelled: dict[str, bool], arrays: dict[str, Any], rows: dict[Descriptor, Rows]
) -> Inventory:
    values = {}
    for kind, shares in zip(LABEL_KINDS, (NodeLabels(), EdgeLabels())):
        # Files from version 0.1.0 don't list the labels, but their rows may.
        listed = arrays.get(f"{kind}_labels", rows[shares].arrays.columns if shares in rows else ())
        if len(listed) and labelled.get(kind):
            values[kind] = frozenset(np.unique(listed).tolist())
    present = frozenset(kind for kind in LABEL_KINDS if labelled.get(kind))
    return Inventory(present, frozenset(labelled) - present, values)


def _checked_rows(parts: list[Any], width: int | None) -> Rows:
    """Rows that keep every promise on which the core relies."""
    starts, columns, values = parts
    if any(part.dtype != dtype or part.ndim != 1 for part, dtype in zip(parts, _PARTS.values())):
        raise ValueError
    if starts[:1].tolist() != [0] or not starts[-1] == len(columns) == len(values):
        raise ValueError
    if (starts[1:] < starts[:-1]).any():
        raise ValueError
    rising = np.ones(len(columns) + 1, bool)
    rising[1:-1] = columns[1:] > columns[:-1]
    rising[starts] = True
    inside = columns.min(initial=0) >= 0 and columns.max(initial=0) < (width or SPARSE_WIDTH)
    if not (inside and rising.all() and values.all()):
        raise ValueError
    rows = Rows(RowArrays(starts, columns, values), width)
    check_values(rows, "a descriptor")
    return rows


class Collector:
    """Joins the descriptions of batches as they arrive."""

    def __init__(self) -> None:
        self._rows: dict[Descriptor, GrowingRows] = {}
        self._dropped = Counter(dict.fromkeys(_DROPPED, 0))
        self._labels = Inventory()
        self._graphs: tuple[GraphSet, ...] = ()
        self._certificates: list[Certificates] | None = []
        self._examples: list[Examples] | None = []
        self._notes: dict[str, None] = {}
        self.batches = 0

    def add(self, part: Descriptions) -> None:
        """Add a batch. Only the descriptors that every batch supplies are kept."""
        if self.batches == 0:
            self._rows = {descriptor: GrowingRows(rows) for descriptor, rows in part.rows.items()}
        else:
            self._rows = {each: grown for each, grown in self._rows.items() if each in part.rows}
            if not self._rows:
                raise InputError("its saved rows have no descriptor in common; describe them alike")
            for descriptor, grown in self._rows.items():
                grown.add(part.rows[descriptor])
        self._labels |= part.labels
        self._graphs += part.graphs
        self._dropped.update(part.dropped)
        self._notes.update(dict.fromkeys(part.notes))
        if self._certificates is None or part.certificates is None:
            self._certificates = None
        else:
            self._certificates += part.certificates
        if self._examples is None or part.examples is None:
            self._examples = None
        else:
            self._examples.append(part.examples)
            if len(self._examples) > _WAITING_EXAMPLES:
                self._examples = [Examples.joined(self._examples)]
        self.batches += 1

    def result(self) -> Descriptions:
        rows = {descriptor: grown.result() for descriptor, grown in self._rows.items()}
        certificates = self._certificates and list(self._certificates)
        dropped, notes = dict(self._dropped), tuple(self._notes)
        examples = Examples.joined(self._examples) if self._examples else None
        return Descriptions(
            rows, dropped, self._labels, certificates, examples, self._graphs, notes
        )
