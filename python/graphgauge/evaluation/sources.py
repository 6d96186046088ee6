"""Describing a set that may come whole, as a stream, or as shard files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from numbers import Number
from typing import Any, Union

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.executors import Executor, check_executor, run_in_order
from graphgauge._base.guards import checked
from graphgauge._base.interrupts import Background
from graphgauge._base.types import GraphsLike, PathLike
from graphgauge.descriptors import Descriptor, Size, catalog
from graphgauge.evaluation.columns import check_labels_were_read
from graphgauge.evaluation.descriptions import KIND, Collector, Descriptions, Examples
from graphgauge.evaluation.overlap import Batches, describe_while_converting, in_turn
from graphgauge.graphs import GraphSet, as_graphs, read_graphs
from graphgauge.graphs.inventory import LABEL_KINDS, Inventory, check_labels_option
from graphgauge.io.container import stored_kind
from graphgauge.io.smiles import refuse_molecules
from graphgauge.protocols import Descriptors, Protocol, ProtocolLike, as_protocol, is_storable
from graphgauge.validity import Validity
from graphgauge.validity.isomorphism import certify_with

#: Up to this many items of a stream are described together, if each has only a few graphs.
_GATHERED, _FEW = 512, 16
#: Graphs in memory that go to a worker in one task.
_TASK_GRAPHS = 8192


class Shards:
    """Files that hold one set between them, and are read one at a time.

    Args:
        paths: The files.
        **options: Those of ``read_graphs``. Without any, a list of paths does the same.

    >>> import graphgauge as gg, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for seed in range(3):
    ...         gg.datasets.tree(10, seed=seed).save(f"{folder}/{seed}.graphs")
    ...     len(gg.describe(gg.Shards(f"{folder}/{seed}.graphs" for seed in range(3))))
    30
    """

    def __init__(self, paths: PathLike | Iterable[PathLike], **options: Any) -> None:
        self.paths = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        self.options = options


#: A set in any form, or what stands in for one.
Graphs = Union[GraphsLike, Shards, Descriptions]


@dataclass(frozen=True)
class _File:
    path: str
    options: dict[str, Any]
    started: Background[GraphSet | Descriptions] | None = None

    def read(self) -> GraphSet | Descriptions:
        if self.started is not None:
            return self.started.result()
        if stored_kind(self.path) == KIND:
            return Descriptions.load(self.path)
        return read_graphs(self.path, **self.options)


_Batch = Union[GraphSet, Descriptions, _File]


@dataclass(frozen=True)
class Plan:
    """What to keep of each batch. It travels to workers with the batch."""

    descriptors: tuple[Descriptor, ...]
    #: Whether descriptors that a batch cannot supply are left out, and not refused.
    adapts: bool = False
    #: Whether labels count; ``None`` for wherever there are any.
    labels: bool | None = None
    #: The kinds of label that certificates of isomorphism count, or ``None`` to make none.
    certified: tuple[str, ...] | None = None
    validity: Validity | None = None
    #: Whether to keep the batches that have labels; and whether to keep every batch.
    keeps_graphs: bool = False
    keeps_all: bool = False
    examples: int = 0
    seed: int = 0

    @classmethod
    def of(cls, protocol: Protocol, labels: bool | None = None) -> Plan:
        """The plan that gives a protocol its rows."""
        return cls(tuple(protocol.descriptors), protocol.adapts, check_labels_option(labels))

    @checked
    def describe(
        self, source: Any, name: str, executor: Any = None, first_batch: int = 0
    ) -> Descriptions:
        """The descriptions of a whole set, which messages call ``name``."""
        (source,) = in_turn(source)
        if isinstance(source, Batches):
            if executor is None and self._is_builtin:
                # After a refusal the set is read whole, so that the message numbers graphs rightly.
                with suppress(InputError):
                    return describe_while_converting(
                        source, lambda graphs, before: self._of_graphs(graphs, first_batch, before)
                    )
            source = source.graphs
        batches = _batches(source, split=executor is not None)
        tasks = ((batch, number) for number, batch in enumerate(batches, first_batch))
        collector = Collector()
        try:
            with progress.stage(name, len(source.paths) if isinstance(source, Shards) else None):
                for part in run_in_order(executor, self._of_batch, tasks):
                    collector.add(self._with_own_keys(part))
                    progress.advance(1)
        except InputError as cause:
            raise InputError(f"{name}: {cause}") from None
        return collector.result() if collector.batches else self._of_graphs(GraphSet([]), 0)

    @property
    def _is_builtin(self) -> bool:
        """Whether it runs no code of a user's, which must stay on the calling thread."""
        if not (self.validity is None or isinstance(self.validity, str)):
            return False
        return all(map(is_storable, self.descriptors))

    def _with_own_keys(self, part: Descriptions) -> Descriptions:
        """A user's descriptor need not equal the copy of it that comes back from a worker."""
        if self.adapts:
            return part
        return replace(part, rows=dict(zip(dict.fromkeys(self.descriptors), part.rows.values())))

    def _of_batch(self, batch: _Batch, number: int) -> Descriptions:
        with progress.stage("reading"):
            contents = batch.read() if isinstance(batch, _File) else batch
        try:
            if isinstance(contents, Descriptions):
                return self._of_rows(contents)
            return self._of_graphs(contents, number)
        except InputError as cause:
            place = batch.path if isinstance(batch, _File) else f"batch {number}" * (number > 0)
            raise InputError(f"{place}: {cause}" if place else str(cause)) from None

    def _of_rows(self, described: Descriptions) -> Descriptions:
        if self.validity is not None:
            raise InputError("validity needs the graphs, and these are descriptor rows")
        wanted = self._supplied(described.labels)
        if self.adapts:
            wanted = [each for each in wanted if each in described.rows] or wanted
        seen = {kind for descriptor in wanted for kind in descriptor.sees_labels}
        if self.labels is False and seen & described.labels.present:
            raise InputError(
                "labels=False needs the graphs, since these rows were made with labels"
            )
        return replace(described, rows={each: described[each] for each in wanted})

    def _of_graphs(self, graphs: GraphSet, number: int, before: int = 0) -> Descriptions:
        """Describe batch ``number``, or the piece of it that follows ``before`` of its graphs."""
        has_nodes = graphs.num_nodes > 0
        kept = graphs if has_nodes.all() else graphs[has_nodes]
        dropped = {**graphs.dropped, "empty_graphs": len(graphs) - len(kept)}
        labels = Inventory.of(kept)
        wanted = self._supplied(labels)
        certificates = examples = None
        if self.certified is not None:
            certificates = [certify_with(graphs, self.certified, self.validity, self.seed)]
        if self.labels is False:
            kept = kept.drop_labels()
        if self.examples:
            bits = np.random.PCG64([self.seed, number]).advance(before)
            keys = np.random.Generator(bits).random(len(kept))
            examples = Examples.of(kept, keys, self.examples)
        rows = catalog.describe_together(kept, wanted)
        held = (graphs,) if self.keeps_all or (self.keeps_graphs and labels.present) else ()
        return Descriptions(
            {d: rows[d] for d in wanted},
            dropped,
            labels,
            certificates,
            examples,
            held,
            graphs.notes,
        )

    def _supplied(self, labels: Inventory) -> list[Descriptor]:
        """The descriptors to compute for graphs with these labels."""
        if self.adapts:
            lacking = LABEL_KINDS if self.labels is False else labels.absent
            return [each for each in self.descriptors if each.needs_labels not in lacking]
        for descriptor in self.descriptors:
            check_labels_were_read(descriptor, labels, self.labels)
        return list(self.descriptors)


def describe(
    graphs: Graphs,
    *,
    protocol: ProtocolLike = "default",
    descriptors: Descriptors | None = None,
    executor: Executor | None = None,
) -> Descriptions:
    """The descriptor rows that a protocol needs, to be saved or used in place of the graphs.

    Args:
        graphs: As in ``evaluate``. Batches are dropped as soon as they are described.
        protocol, descriptors, executor: As in ``evaluate``.

    Returns:
        The rows, with a record of the labels and of what was dropped.

    Raises:
        InputError: If the graphs can't be read, or lack labels that a descriptor needs.

    >>> import graphgauge as gg
    >>> gg.describe(gg.datasets.planar(100, seed=seed) for seed in range(3))
    <Descriptions: 300 graphs; size, degree, clustering, orbit, spectral>
    """
    plan = Plan.of(as_protocol(protocol, descriptors))
    return plan.describe(graphs, "the graphs", check_executor(executor))


def sample_graphs(source: Any, name: str, most: int, seed: int) -> tuple[GraphSet, int]:
    """A uniform sample of a set's graphs that have nodes, and how many of those it has."""
    described = Plan((Size(),), examples=most, seed=seed).describe(source, name)
    if described.examples is None:
        raise InputError(f"{name} must be graphs, not descriptor rows")
    return described.examples.graphs, len(described)


def _reading_ahead(files: Sequence[_File]) -> Iterator[_File]:
    """The same files, each of which is read while the one before it is described."""
    started = None
    for file, following in zip_longest(files, files[1:]):
        current = replace(file, started=started)
        if following is not None:
            started = Background(following.read)
            started.start()
        yield current


def _batches(source: Any, split: bool) -> Iterator[_Batch]:
    paths = source if isinstance(source, (list, tuple)) else [source]
    refuse_molecules(paths)
    if paths and all(isinstance(path, (str, os.PathLike)) for path in paths):
        source = Shards(paths)
    if isinstance(source, Shards):
        paths = [os.path.expanduser(path) for path in source.paths]
        if split:
            # A worker's current folder need not be ours.
            yield from (_File(os.path.abspath(path), source.options) for path in paths)
        else:
            yield from _reading_ahead([_File(path, source.options) for path in paths])
    elif isinstance(source, Descriptions):
        yield source
    elif isinstance(source, Iterator) or (
        isinstance(source, (list, tuple)) and source and _is_stored(source[0])
    ):
        yield from _stream(source, split)
    else:
        graphs = as_graphs(source)
        if not split or len(graphs) <= _TASK_GRAPHS:
            yield graphs
        else:
            yield from (graphs[i : i + _TASK_GRAPHS] for i in range(0, len(graphs), _TASK_GRAPHS))


def _stream(items: Iterable[Any], split: bool) -> Iterator[_Batch]:
    gathered: list[GraphSet] = []
    for item in items:
        if _is_stored(item):
            yield from _flush(gathered)
            yield from _batches(item, split)
            continue
        # Converted at once, since a sampler may go on to change the same graph or buffer.
        gathered.append(as_graphs([item] if is_one_graph(item) else item))
        if len(gathered) >= _GATHERED or len(gathered[-1]) > _FEW:
            yield from _flush(gathered)
    yield from _flush(gathered)


def is_one_graph(item: Any) -> bool:
    """Whether ``item`` is a networkx graph, a matrix or an [X, E] pair, rather than a batch."""
    if isinstance(item, (list, tuple)) and item:
        first = item[0]
        if isinstance(first, (list, tuple)):
            return not first or isinstance(first[0], Number)
        return getattr(first, "ndim", None) == 1
    return hasattr(item, "is_multigraph") or getattr(item, "ndim", None) == 2


def _flush(gathered: list[GraphSet]) -> Iterator[GraphSet]:
    if gathered:
        graphs = as_graphs(gathered[0] if len(gathered) == 1 else gathered)
        gathered.clear()
        yield graphs


def _is_stored(item: Any) -> bool:
    return isinstance(item, (str, os.PathLike, Shards, Descriptions))
