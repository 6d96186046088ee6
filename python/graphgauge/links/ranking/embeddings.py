"""A model that is a vector for each node, and perhaps for each relation."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphgauge._base.errors import InputError, choice
from graphgauge._base.guards import checked
from graphgauge._base.types import Ints
from graphgauge.graphs.arrays import as_array
from graphgauge.links.networks.network import Network
from graphgauge.links.ranking.queries import Layout, Nodes

Table = NDArray[np.inexact]
#: The core's form of score, the number of real dimensions, and the queries and targets, flat.
Vectors = tuple[str, int, Table, Table]

#: The core's form for each score.
PLAIN = {"dot": "dot", "cosine": "dot", "l1": "manhattan", "l2": "squared"}
TYPED = {"distmult": "dot", "transe": "manhattan", "complex": "dot", "rotate": "squared"}
SCORES = {**PLAIN, **TYPED}
_COMPLEX = ("complex", "rotate")


class Embeddings:
    """Vectors, and the rule that scores a pair or a triple from them. Higher means more likely.

    Row ``i`` belongs to node number ``i``. Arrays and tensors are used in place where they can be.
    Scores have double precision if any table has, and single precision otherwise.

    Args:
        sources: A row for each source, or for each node.
        targets: A row for each target, if targets have vectors of their own.
        relations: A row for each relation of a knowledge graph.
        score: ``dot``, ``cosine``, or minus a distance, ``l1`` or ``l2``. With relations it is
            ``distmult`` or ``transe``, or for complex numbers ``complex`` or ``rotate``.

    Raises:
        InputError: If the tables differ in width, hold NaN, or do not suit ``score``.

    >>> Embeddings(np.ones((5, 8), np.float32), np.ones((9, 8), np.float32), score="cosine")
    Embeddings(5 × 9 nodes, 8 dimensions, cosine)
    """

    @checked
    def __init__(
        self,
        sources: ArrayLike,
        targets: ArrayLike | None = None,
        relations: ArrayLike | None = None,
        score: str = "dot",
    ) -> None:
        self.score = choice("score", score, SCORES)
        if relations is None and score in TYPED:
            raise InputError(f"{score} needs relations, with one row for each")
        if relations is not None and score in PLAIN:
            raise InputError(f"with relations, score must be one of {', '.join(TYPED)}")
        given = {"targets": targets, "relations": relations}
        tables = {"sources": _table(sources, "sources", score)}
        tables |= {name: _table(t, name, score) for name, t in given.items() if t is not None}
        if len({table.shape[1] for table in tables.values()}) > 1:
            widths = ", ".join(f"{name} {table.shape[1]:,}" for name, table in tables.items())
            raise InputError(f"the tables must have the same number of columns, not {widths}")
        dtype = np.result_type(np.float32, *(table.dtype for table in tables.values()))
        tables = {name: np.require(table, dtype, ["C", "A"]) for name, table in tables.items()}
        self.sources: Table = tables["sources"]
        self.targets: Table = tables.get("targets", self.sources)
        self.relations: Table | None = tables.get("relations")
        self._has_targets = targets is not None

    def __repr__(self) -> str:
        nodes = f"{len(self.sources):,}"
        if self._has_targets:
            nodes += f" × {len(self.targets):,}"
        return f"Embeddings({nodes} nodes, {self.sources.shape[1]:,} dimensions, {self.score})"

    def _fitted(self, network: Network, nodes: Nodes | None) -> Embeddings:
        """The rows of ``nodes``, ready for `_vectors`, if it has all those of the network."""
        layout = Layout.of(network)
        if network.bipartite and not self._has_targets:
            raise InputError("the network is bipartite, so the embeddings need sources and targets")
        if layout.relations and self.relations is None:
            raise InputError(
                f"for a knowledge graph, Embeddings needs relations and one of {', '.join(TYPED)}"
            )
        relations = 0 if self.relations is None else len(self.relations)
        rows = len(self.sources), len(self.targets), relations
        for name, count, needed in zip(layout._fields, rows, layout):
            if count != needed:
                raise InputError(
                    f"the embeddings have {count:,} {name}, but the network has {needed:,}; each "
                    "needs one row, in the order of their numbers"
                )
        if self.score != "cosine" and nodes is None:
            return self
        tables = [self.sources, self.targets] if self._has_targets else [self.sources]
        if self.score == "cosine":
            tables = [_unit(table) for table in tables]
        if nodes is not None:
            tables = [table[kept] for table, kept in zip(tables, nodes)]
        targets = tables[1] if self._has_targets else None
        return Embeddings(tables[0], targets, score=self.score)

    def _vectors(self, side: int, nodes: Ints, relations: Ints) -> Vectors:
        """Each query as one vector, which meets the candidates in one of the core's forms."""
        known, candidates = (self.targets, self.sources) if side else (self.sources, self.targets)
        form, queries = SCORES[self.score], known[nodes]
        if self.relations is not None:
            # What overflows or is undefined is reported with its query.
            with np.errstate(all="ignore"):
                form, queries = self._related(side, queries, self.relations[relations])
        real = candidates.real.dtype
        candidates = candidates.view(real)
        return form, candidates.shape[1], queries.view(real).ravel(), candidates.ravel()

    def _related(self, side: int, nodes: Table, relations: Table) -> tuple[str, Table]:
        form = SCORES[self.score]
        if self.score == "transe":
            return form, nodes - relations if side else nodes + relations
        if not side:
            return form, nodes * relations
        if self.score != "rotate":
            return form, nodes * relations.conj()
        # |h r - t| is ||r| h - t r̄ / |r||, also where r is no pure rotation.
        sizes = np.abs(relations)
        turned = np.where(sizes > 0, nodes * (relations.conj() / sizes), nodes)
        return "weighted", np.hstack([turned.view(sizes.dtype), np.repeat(-sizes, 2, axis=1)])


def _table(value: ArrayLike, name: str, score: str) -> Table:
    table = as_array(value, name)
    if table.ndim != 2 or not table.size or table.dtype.kind not in "biufc":
        raise InputError(
            f"{name} must be numbers of the shape (rows, dimensions), not {table.dtype} values of "
            f"the shape {table.shape}"
        )
    is_complex = table.dtype.kind == "c"
    if is_complex and score not in _COMPLEX:
        raise InputError(f"{name} is complex, which only {' and '.join(_COMPLEX)} take")
    if score in _COMPLEX and not is_complex:
        raise InputError(
            f"{score} needs {name} as complex numbers: real + 1j * imaginary, or "
            "numpy.exp(1j * angles) for rotations"
        )
    if table.itemsize > (16 if is_complex else 8):
        table = table.astype(complex if is_complex else float)
    with np.errstate(invalid="ignore"):
        has_nan = np.isnan(table.min())
    if has_nan:
        row = np.argmax(np.isnan(table).any(axis=1))
        raise InputError(f"{name}[{row}] holds NaN, which has no rank; check the training")
    return table


def _unit(table: Table) -> Table:
    """Rows of length 1. A row of zeros stays, and scores 0 with every other."""
    peaks = np.maximum(table.max(axis=1), -table.min(axis=1))
    if np.isinf(peaks).any():
        raise InputError(f"row {np.argmax(peaks)} is infinitely long, so has no cosine")
    # A power of two changes no digit, and keeps the squares from overflow and underflow.
    unit: Table = np.ldexp(table, -np.frexp(peaks)[1][:, None])
    lengths = np.sqrt(np.einsum("ij,ij->i", unit, unit, dtype=float))
    lengths[lengths == 0] = 1
    unit /= lengths[:, None]
    return unit
