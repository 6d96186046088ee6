"""The default protocol's columns, and a few statistics, as features that have names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphgauge._base.types import Floats, Ints
from graphgauge.evaluation.statistics import statistics
from graphgauge.graphs import GraphSet
from graphgauge.rows import Rows

Edges = tuple[tuple[int, int], ...]

#: Each graphlet's edges, one of its orbits, and how many of its nodes are in that orbit.
_GRAPHLETS: dict[str, tuple[Edges, int, int]] = {
    "triangles": (((0, 1), (1, 2), (0, 2)), 3, 3),
    "paths of 3 nodes": (((0, 1), (1, 2)), 2, 1),
    "4-cycles": (((0, 1), (1, 2), (2, 3), (0, 3)), 8, 4),
    "4-cliques": (((0, 1), (1, 2), (2, 3), (0, 3), (0, 2), (1, 3)), 14, 4),
    "4-cycles with a chord": (((0, 1), (1, 2), (2, 3), (0, 3), (0, 2)), 13, 2),
    "triangles with a tail": (((0, 1), (1, 2), (0, 2), (2, 3)), 9, 1),
    "stars of 4 nodes": (((0, 1), (0, 2), (0, 3)), 7, 1),
    "paths of 4 nodes": (((0, 1), (1, 2), (2, 3)), 5, 2),
}
#: Where bands begin. Degrees have one each up to 12, and then grow by a quarter.
_DEGREES = np.append(np.arange(13), np.round(13 * 1.25 ** np.arange(90)).astype(np.int64))
_CLUSTERING_BINS = np.array([0, 1, 20, 40, 60, 80])
_SPECTRAL_BINS = np.array([0, *range(10, 200, 20)])
_MOST_LABELS = 50
#: Figures of ``statistics`` that no column shows plainly, with their units.
_STATISTICS = {
    "components": ("components", "per graph"),
    "path_length": ("mean distance between nodes", "steps"),
    "transitivity": ("transitivity", "fraction of closed triples"),
    "max_degree": ("maximum degree", "neighbours"),
    "assortativity": ("correlation of neighbours' degrees", "assortativity"),
}
#: Path lengths take nodes × edges, which would outlast all else in larger graphs.
_PATH_NODES = 2000


@dataclass(frozen=True, eq=False)
class Feature:
    """Something with a name, and its value in each graph of the pooled sets."""

    name: str
    #: The protocol's column that it comes from, or ``"statistics"``.
    column: str
    unit: str
    values: Floats
    #: Whether it is a count, which is compared on the kernel's logarithmic scale.
    is_count: bool = False
    graphlet: Edges = ()
    #: Whether its name follows "many" or "few", and not "high" or "low".
    is_plural: bool = True

    def odd(self, is_above: bool, article: str = "") -> str:
        """Such as "few triangles" or "high maximum degree"."""
        if self.is_plural:
            return f"{'many' if is_above else 'few'} {self.name}"
        return f"{'high' if is_above else 'low'} {article}{self.name}"


def features_of(rows: Mapping[str, Rows], sets: Sequence[GraphSet | None]) -> list[Feature]:
    """The features that vary and that all graphs have, the easiest to picture first.

    ``rows`` has the pooled rows of each column, and ``sets`` their graphs, if those are known.
    """
    known = [each for each in sets if each is not None]
    label_names = {k: name for each in known for k, name in each.label_names.items()}
    found = _features(rows, label_names, known if len(known) == len(sets) else [])
    return [each for each in found if np.ptp(each.values) > 1e-9]


def _features(
    rows: Mapping[str, Rows], label_names: Mapping[int, object], sets: Sequence[GraphSet]
) -> Iterator[Feature]:
    if "size" in rows:
        for name, values in zip(("nodes", "edges"), rows["size"].to_numpy().T):
            yield Feature(name, "size", "per graph", values, is_count=True)
    for kind in ("node", "edge"):
        if f"{kind}_labels" in rows:
            yield from _labels(rows[f"{kind}_labels"], kind, label_names)
    if "orbit" in rows:
        orbits = rows["orbit"].to_numpy()
        for name, (edges, orbit, nodes) in _GRAPHLETS.items():
            yield Feature(name, "orbit", "per node", orbits[:, orbit] / nodes, True, edges)
    if "degree" in rows:
        firsts = _DEGREES[: np.searchsorted(_DEGREES, rows["degree"].width)]
        names = [_degrees(first, end - 1) for first, end in zip(firsts, _DEGREES[1:])]
        yield from _bands(rows["degree"], firsts, names, "degree", "fraction of nodes")
    if sets:
        yield from _statistics(sets)
    if "clustering" in rows:
        names = [f"nodes of clustering {span}" for span in _spans(_CLUSTERING_BINS, 100)]
        yield from _bands(
            rows["clustering"], _CLUSTERING_BINS, names, "clustering", "fraction of nodes"
        )
    if "spectral" in rows:
        names = [f"eigenvalues of {span}" for span in _spans(_SPECTRAL_BINS, 200)]
        yield from _bands(
            rows["spectral"], _SPECTRAL_BINS, names, "spectral", "fraction of spectrum"
        )


def _statistics(sets: Sequence[GraphSet]) -> Iterator[Feature]:
    paths = all(each.num_nodes.max() <= _PATH_NODES for each in sets)
    found = [statistics(each, paths=paths) for each in sets]
    for key, (name, unit) in _STATISTICS.items():
        if key in found[0]:
            values = np.concatenate([each[key] for each in found]).astype(float)
            yield Feature(name, "statistics", unit, values, is_plural=key == "components")


def _degrees(first: int, last: int) -> str:
    if last == 0:
        return "isolated nodes"
    return f"nodes of degree {first:,}" + (f" to {last:,}" if last > first else "")


def _spans(firsts: Ints, bins: int) -> list[str]:
    """The ranges of bands, for bins of 0.01."""
    return [f"{low / 100:g} to {high / 100:g}" for low, high in zip(firsts, [*firsts[1:], bins])]


def brief(label: object) -> str:
    """A label as text, without its middle if it would crowd a table or a legend."""
    text = str(label)
    return text if len(text) <= 30 else f"{text[:16]}…{text[-13:]}"


def _labels(rows: Rows, kind: str, label_names: Mapping[int, object]) -> Iterator[Feature]:
    labels, places, counts = np.unique(rows.arrays.columns, return_inverse=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LABELS]
    # The rarer labels share a last band.
    bands = np.full(len(labels), len(commonest))
    bands[commonest] = np.arange(len(commonest))
    names = [f"{kind}s labelled {brief(label_names.get(k, k))}" for k in labels[commonest].tolist()]
    names.append(f"{kind}s with rare labels")
    for name, values in zip(names, _sums(rows, bands[places], len(names))):
        yield Feature(name, f"{kind}_labels", f"fraction of {kind}s", values)


def _bands(
    rows: Rows, firsts: Ints, names: Sequence[str], column: str, unit: str
) -> Iterator[Feature]:
    band_of_bin = np.searchsorted(firsts, np.arange(rows.width), side="right") - 1
    for name, values in zip(names, _sums(rows, band_of_bin[rows.arrays.columns], len(firsts))):
        yield Feature(name, column, unit, values)


def _sums(rows: Rows, bands: Ints, count: int) -> Floats:
    """For each band, each row's sum of the entries that fall in it."""
    cells = bands * len(rows) + np.repeat(np.arange(len(rows)), np.diff(rows.arrays.starts))
    sums: Floats = np.bincount(cells, rows.arrays.values, count * len(rows)).astype(float)
    return sums.reshape(count, len(rows))
