"""The experiment behind ``select``: MMD² between half of a set and the other half, perturbed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Callable, Union

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, choice, several
from graphgauge._base.settings import function_name
from graphgauge._base.types import Floats, Ints
from graphgauge.descriptors import Descriptor, catalog
from graphgauge.evaluation.sources import sample_graphs
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.graphs.inventory import Inventory
from graphgauge.graphs.perturbations import PERTURBATIONS, perturb
from graphgauge.kernels import Kernel
from graphgauge.mmd.sweep import sweep
from graphgauge.rows import Rows

#: Takes graphs, a level and a seed, and gives the changed graphs.
Perturbation = Callable[[GraphSet, float, int], object]
Perturbations = Union[
    str, Perturbation, Iterable[Union[str, Perturbation]], Mapping[str, Union[str, Perturbation]]
]

LEAST_GRAPHS = 8
#: Further halvings of the unperturbed graphs, which show how much MMD² varies by chance.
_NULL_SPLITS = 20
#: The node pairs of all graphs in use, which add_edges turns into edges.
_MOST_PAIRS = 50_000_000


class Trial:
    """The rows of the reference, and of every perturbed half of it."""

    def __init__(
        self,
        graphs: GraphSet,
        descriptors: Sequence[Descriptor],
        perturbations: Mapping[str, Perturbation],
        levels: Sequence[float],
        repeats: int,
        seed: int,
    ) -> None:
        random = np.random.default_rng(seed)
        orders = (random.permutation(len(graphs)) for _ in range(repeats + _NULL_SPLITS))
        self._halves = [np.array_split(order, 2) for order in orders]
        self.kinds, self.levels = list(perturbations), levels
        self.reference = catalog.describe_together(graphs, descriptors)
        seen = {kind for descriptor in descriptors for kind in descriptor.sees_labels}
        #: For each repeat, the rows of each perturbation at each level, one after another.
        self._perturbed: list[list[dict[Descriptor, Rows]]] = [[] for _ in range(repeats)]
        steps = [(name, level) for name in perturbations for level in levels]
        with progress.stage("perturbing", repeats * len(steps)):
            for described, (_, moved) in zip(self._perturbed, self._halves):
                half = graphs[moved]
                untouched = {each: rows[moved] for each, rows in self.reference.items()}
                for name, level in steps:
                    if level == 0:
                        # Even add_nodes must leave level 0 alone, or it would be no null.
                        described.append(untouched)
                    else:
                        # Small enough for any library that a user's function may seed with it.
                        changed = perturbations[name](half, level, int(random.integers(2**32)))
                        checked = _checked(changed, half, seen, f"{name} at the level {level:g}")
                        described.append(catalog.describe_together(checked, descriptors))
                    progress.advance(1)

    def spans(self, descriptor: Descriptor) -> list[Rows]:
        """Sets of rows whose distances range from the smallest to the largest in the trial."""
        rows = self.reference[descriptor]
        farthest = self._perturbed[0][len(self.levels) - 1 :: len(self.levels)]
        return [rows, *(Rows.concat([rows, each[descriptor]]) for each in farthest)]

    def curves(self, descriptor: Descriptor, kernels: Sequence[Kernel]) -> tuple[Floats, Floats]:
        """MMD² by kernel, perturbation, repeat and level; and by kernel and unperturbed halving."""
        rows = self.reference[descriptor]

        def against(fixed: Ints, others: list[Rows]) -> Floats:
            return sweep(rows[fixed], others, kernels, "unbiased")

        values = [
            against(fixed, [each[descriptor] for each in described])
            for described, (fixed, _) in zip(self._perturbed, self._halves)
        ]
        shape = len(values), len(self.kinds), len(self.levels), len(kernels)
        null = np.vstack([against(fixed, [rows[moved]]) for fixed, moved in self._halves])
        return np.reshape(values, shape).transpose(3, 1, 0, 2), null.T


def _checked(result: object, given: GraphSet, seen: Iterable[str], name: str) -> GraphSet:
    try:
        graphs = as_graphs(result)
    except InputError as cause:
        raise InputError(f"the perturbation {name} must return graphs: {cause}") from None
    has_nodes = graphs.num_nodes > 0
    if has_nodes.sum() < 2:
        raise InputError(f"the perturbation {name} left fewer than two graphs with nodes")
    for kind in seen:
        if kind in Inventory.of(given).present & Inventory.of(graphs).absent:
            raise InputError(f"the perturbation {name} lost the {kind} labels of its graphs")
    return graphs if has_nodes.all() else graphs[has_nodes]


def named_perturbations(given: Perturbations | None, graphs: GraphSet) -> dict[str, Perturbation]:
    """Each perturbation by name; by default, all built-in ones that can change ``graphs``."""
    if given is None:
        # Changing a label takes another label to change it to.
        labels = Inventory.of(graphs)
        idle = {f"relabel_{kind}s" for kind in ("node", "edge") if not labels.varies(kind)}
        given = [kind for kind in PERTURBATIONS if kind not in idle]
    if isinstance(given, Mapping):
        named = {str(name): value for name, value in given.items()}
    else:
        named = {}
        for value in several(given):
            name = value if isinstance(value, str) else function_name(value)
            if named.setdefault(name, value) != value:
                raise InputError(f"two perturbations are called {name}; name them in a dict")
    if not named:
        raise InputError("perturbations is empty; name at least one")
    return {name: value if callable(value) else _built_in(value) for name, value in named.items()}


def _built_in(kind: str) -> Perturbation:
    choice("a perturbation", kind, PERTURBATIONS)
    return lambda graphs, level, seed: perturb(graphs, kind, level, seed=seed)


def usable_graphs(reference: object, most: int, seed: int) -> tuple[GraphSet, int]:
    """As many graphs with nodes as the limits allow, and how many the reference has."""
    graphs, total = sample_graphs(reference, "the reference set", most, seed)
    if total < LEAST_GRAPHS:
        raise InputError(
            f"select needs at least {LEAST_GRAPHS} reference graphs with nodes, not {total}"
        )
    pairs = float(np.mean(graphs.num_nodes.astype(float) ** 2)) / 2
    fitting = int(_MOST_PAIRS / pairs)
    if fitting < LEAST_GRAPHS:
        raise InputError(
            f"select takes graphs of up to about {math.isqrt(2 * _MOST_PAIRS // LEAST_GRAPHS):,} "
            f"nodes, which add_edges makes complete, and these have about {(2 * pairs) ** 0.5:,.0f}"
        )
    if fitting < len(graphs):
        graphs, _ = sample_graphs(graphs, "", fitting, seed)
    return graphs, total
