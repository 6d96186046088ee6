"""Edges and negatives for training, validation and test."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError, choice
from graphgauge._base.guards import checked, guarded
from graphgauge._base.types import Ints, PathLike
from graphgauge.io.times import Times, plain_time, time_order
from graphgauge.links.arrays import ARRAYS, HELD_OUT, PARTS, Columns
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.questions import ask_about_array, ask_about_triples
from graphgauge.links.sampling.event_negatives import FROM_THE_PAST
from graphgauge.links.sampling.negatives import STRATEGIES
from graphgauge.links.splits import degree_bias, new_ends
from graphgauge.links.splits.folders import read_folder
from graphgauge.links.splits.parts import as_events, frame_has_sides, number_parts
from graphgauge.links.splits.saving import whole_folder, write_split
from graphgauge.report.result import Entry, Result, entries_of
from graphgauge.report.table import Cell, Table

#: Pairs or triples, or the file that lists them.
Rows = Union[ArrayLike, PathLike]


@dataclass(frozen=True, eq=False, repr=False)
class Split(Result):
    """Edges and negatives for training, validation and test, as (k, 2) arrays in random order.

    With negatives for each positive, ``val_neg`` and ``test_neg`` are (positives, k, 2). The rows
    of a knowledge graph have three columns: head, relation and tail. Events are sorted by time.

    >>> from graphgauge import links
    >>> links.split(Network([(i, i + 1) for i in range(20)]))
    Split(train=17, val=1, test=2, negatives=uniform, seed=0)
    """

    train: Ints
    val: Ints
    test: Ints
    train_neg: Ints
    val_neg: Ints
    test_neg: Ints
    #: ``None`` if the split was made elsewhere.
    seed: int | None
    settings: dict[str, Any]
    _network: Network
    #: Such as ``_columns["test"]["time"]``. They are saved beside their rows.
    _columns: Columns = field(default_factory=dict)

    @classmethod
    @guarded
    def from_parts(
        cls,
        *,
        train: Rows,
        val: Rows | None = None,
        test: Rows | None = None,
        train_neg: Rows | None = None,
        val_neg: Rows | None = None,
        test_neg: Rows | None = None,
        train_times: ArrayLike | None = None,
        val_times: ArrayLike | None = None,
        test_times: ArrayLike | None = None,
        num_nodes: int | tuple[int, int] | None = None,
        directed: bool | None = None,
        bipartite: bool | None = None,
        negatives: str | None = None,
        read_options: Mapping[str, object] | None = None,
    ) -> Split:
        """A split of your own arrays or files. Rows stay as they are; `audit` finds any leak.

        Args:
            train: The training edges, as (source, target) or (head, relation, tail) rows of
                numbers or of text ids, or as a path.
            val: The validation edges.
            test: The test edges.
            train_neg: Negatives that the part's edges share, (n, 2), or k for each, (edges, k, 2).
            val_neg: The same for validation.
            test_neg: The same for test.
            train_times, val_times, test_times: A time for each row, which makes the rows events.
            num_nodes: The number of nodes, or ``(sources, targets)`` for a bipartite network.
                With it, whole numbers in files are node numbers, as they are in arrays.
            directed: Whether (a, b) differs from (b, a). By default it does only in triples.
            bipartite: Whether each column has its own nodes.
            negatives: The strategy that drew the negatives, if you know it. Metrics at the true
                prevalence need ``"uniform"``. Otherwise the settings call them ``"given"``.
            read_options: Passed to `read_network` for each file.

        Returns:
            A split whose network has the edges of all three parts.

        Raises:
            InputError: If a part has the wrong shape, or a node that does not exist.

        >>> Split.from_parts(train=[(0, 1), (1, 2)], test=[(2, 3)], test_neg=[(0, 3)], num_nodes=5)
        Split(train=2, val=0, test=1, negatives=given, seed=None)
        """
        every = zip(ARRAYS, (train, val, test, train_neg, val_neg, test_neg))
        given: Mapping[str, object] = {name: part for name, part in every if part is not None}
        files = {name: part for name, part in given.items() if isinstance(part, (str, os.PathLike))}
        if isinstance(num_nodes, (tuple, list)):
            bipartite = True
        notes: list[str] = []
        times: dict[str, object] = dict(zip(PARTS, (train_times, val_times, test_times)))
        if files or read_options:
            if len(files) < len(given):
                raise InputError("the parts must be all files, or all arrays with no read_options")
            options = read_options or {}
            nodes, arrays, notes, listed_times = read_folder(
                None, files, directed, bipartite, options
            )
            times.update({part: read for part, read in listed_times.items() if read is not None})
            if num_nodes is not None:
                given, files = {name: nodes.ids_of(rows) for name, rows in arrays.items()}, {}
        if not files:
            if bipartite is None and num_nodes is None:
                bipartite = frame_has_sides(given.get("train"))
            listed, arrays = number_parts(given, bool(bipartite), are_ids=False)
            if listed.relations is not None and directed is None and not bipartite:
                ask_about_triples(listed, counted=num_nodes is not None)
            elif listed.relations is None and bipartite is None and num_nodes is None:
                ask_about_array(listed)
            if num_nodes is not None:
                # Then a node that does not exist is reported with its part and row.
                listed = listed.select(slice(0))
            nodes = Network(listed, num_nodes, directed, bipartite=bipartite)
        columns = as_events(arrays, times)
        made = assemble(nodes, arrays, notes=[*notes, *nodes._file_notes], columns=columns)
        if negatives is not None:
            known = (*STRATEGIES, *FROM_THE_PAST) if columns else STRATEGIES
            made.settings["negatives"] = choice("negatives", negatives, known)
        return made

    @property
    def network(self) -> Network:
        """The original network."""
        return self._network

    @property
    def train_times(self) -> Times | None:
        """The time of each training edge, in a split by time."""
        return self._times("train")

    @property
    def val_times(self) -> Times | None:
        """The same for validation."""
        return self._times("val")

    @property
    def test_times(self) -> Times | None:
        """The same for test."""
        return self._times("test")

    def _times(self, part: str) -> Times | None:
        if all("time" in self._columns.get(name, ()) for name in PARTS):
            return self._columns[part]["time"]
        return None

    @property
    def _is_by_time(self) -> bool:
        """Whether it has times, or holds out each user's latest edges."""
        is_latest = self.settings.get("per_user") and self.settings.get("by_time")
        return bool(is_latest) or self.train_times is not None

    @property
    def _has_events(self) -> bool:
        """Whether a row is an event, so that a pair may recur."""
        return bool(self.settings.get("events")) and self.train_times is not None

    @cached_property
    def _timeline(self) -> tuple[Ints, Times]:
        """The rows of all parts and their times, in the order of time."""
        times = np.concatenate([self._columns[part]["time"] for part in PARTS])
        order = time_order(times)
        return np.concatenate([self.train, self.val, self.test])[order], times[order]

    @cached_property
    def pruned(self) -> Network:
        """The network of the training edges, with every node."""
        trained = self.network.with_edges(self.train)
        trained._has_unseen_nodes = self._is_by_time or bool(self.settings.get("by_node"))
        return trained

    @cached_property
    def val_new_ends(self) -> Ints:
        """For each validation edge, how many of its endpoints have no training edge."""
        return new_ends.count_new(self.pruned, self.val)

    @cached_property
    def test_new_ends(self) -> Ints:
        """The same for each test edge. In a split by node it is 1 or 2."""
        return new_ends.count_new(self.pruned, self.test)

    @property
    def _is_by_node(self) -> bool:
        """Whether it was made so or, if it was made elsewhere, every test edge has a new end."""
        if self.seed is not None:
            return bool(self.settings.get("by_node"))
        return len(self.test) > 0 and bool(self.test_new_ends.all())

    @cached_property
    def degree_auc(self) -> float | None:
        """The test AUC of the product of the training degrees, if there are test negatives."""
        return degree_bias.degree_auc(self.pruned, self.test, self.test_neg, self._is_by_node)

    @property
    def degree_biased(self) -> bool:
        """Whether `degree_auc` is far from one half, on either side."""
        return degree_bias.is_biased(self.degree_auc, len(self.test), self._sizes["test_neg"])

    @checked
    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write CSV files in the nodes' own ids, and a manifest, whole or not at all.

        Args:
            folder: Where to write them.
            overwrite: Whether to replace a split that is already there.

        Raises:
            InputError: If the folder is in use, or an id cannot be written.
        """
        arrays = {name: getattr(self, name) for name in ARRAYS}
        write_split(
            folder, self.network, arrays, self._columns, self.seed, self.settings, overwrite
        )

    def tables(self, format: str = "table") -> list[Table]:
        """The size of each part, and what degree alone reaches."""
        rows: list[list[Cell]] = [
            [part, len(getattr(self, part)), self._sizes[f"{part}_neg"]] for part in PARTS
        ]
        title = f"Split of {self.network!r}"
        if self.seed is not None:
            title += f" with seed {self.seed}"
        notes = list(self.network.notes)
        if self.test_neg.ndim == 3:
            own = self.test_neg.shape[1]
            notes.append(f"Each test edge has {own:,} negative{'s' * (own != 1)} of its own.")
        if self.settings.get("by_node"):
            notes += new_ends.summary(self.pruned, vars(self), self.settings)
        notes += degree_bias.degree_notes(self.degree_auc, self.degree_biased, self._has_events)
        titles = ["Part", "Events" if self._has_events else "Edges", "Negatives"]
        if self.train_times is not None:
            titles += ["From", "To"]
            for row, times in zip(rows, (self._columns[part]["time"] for part in PARTS)):
                ends = (times.min(), times.max()) if len(times) else ()
                row += [str(plain_time(end)) for end in ends] or [None, None]
        return [Table(titles, rows, title, notes)]

    @property
    def _sizes(self) -> dict[str, int]:
        """The number of rows in each array."""
        return {name: getattr(self, name).size // self.network._width for name in ARRAYS}

    def _entries(self) -> Iterator[Entry]:
        return entries_of({**self._sizes, "degree_auc": self.degree_auc})

    def __repr__(self) -> str:
        sizes = ", ".join(f"{part}={len(getattr(self, part))}" for part in PARTS)
        return f"Split({sizes}, negatives={self.settings.get('negatives')}, seed={self.seed})"


def assemble(
    nodes: Network,
    arrays: Mapping[str, Ints],
    seed: int | None = None,
    settings: dict[str, Any] | None = None,
    notes: Sequence[str] = (),
    columns: Columns | None = None,
) -> Split:
    """The split of ``arrays``, which hold node numbers of ``nodes``. Absent parts are empty."""
    parts = {}
    for name in ARRAYS:
        rows, shape = nodes._checked(arrays.get(name, np.empty((0, 2), np.int64)), name)
        parts[name] = np.ascontiguousarray(rows).reshape(*shape, nodes._width)
    for part in PARTS:
        edges, negatives = parts[part], parts[f"{part}_neg"]
        if edges.ndim != 2:
            raise InputError(
                f"{part} must have the shape (edges, {nodes._width}), not {edges.shape}"
            )
        if negatives.ndim == 3 and len(negatives) != len(edges):
            raise InputError(
                f"{part}_neg has negatives for {len(negatives):,} edges, but {part} has "
                f"{len(edges):,}; it must have the shape ({len(edges)}, k, {nodes._width}), or "
                f"(n, {nodes._width})"
            )
    if settings is None:
        has_negatives = any(parts[f"{part}_neg"].size for part in PARTS)
        settings = {"negatives": "given" if has_negatives else None}
        if columns and "time" in columns.get("train", ()):
            settings["events"] = True
    network = nodes.with_edges(np.concatenate([parts[part] for part in PARTS]))
    if network.merged_repeats and not settings.get("events"):
        trained = nodes.with_edges(parts["train"])
        leaks = sum(np.count_nonzero(trained.has_edges(parts[part])) for part in HELD_OUT)
        if leaks:
            notes = [*notes, f"Held-out rows that are training edges, and so leak: {leaks:,}."]
    # The parts keep their loops and repeats, so the network has none to report.
    network.dropped_loops = network.merged_repeats = 0
    network._file_notes = tuple(notes)
    return Split(**parts, seed=seed, settings=settings, _network=network, _columns=columns or {})


def save_folds(folds: Sequence[Split], folder: PathLike, overwrite: bool) -> None:
    """Write fold-1, fold-2 and so on, all or none, in place of whatever split was there."""
    with whole_folder(folder, overwrite) as draft:
        for number, fold in enumerate(folds, 1):
            fold.save(draft / f"fold-{number}")
