"""Choosing kernels, widths and bin counts from the reference alone, by perturbing it.

The method is that of O'Bray, Horn, Rieck and Borgwardt (ICLR 2022).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from graphgauge import progress
from graphgauge._core import __version__
from graphgauge._types import Floats, PathLike
from graphgauge.descriptors import Descriptor, catalog
from graphgauge.errors import InputError, check_seed, choice, several, share, whole
from graphgauge.evaluation import candidates, grids, pages, plots
from graphgauge.evaluation.candidates import Candidate
from graphgauge.evaluation.sources import sample_graphs
from graphgauge.evaluation.tables import title_of
from graphgauge.graphs import GraphSet
from graphgauge.kernels import Energy, Gaussian, Kernel, Laplacian, Linear
from graphgauge.mmd.sweep import sweep
from graphgauge.output.table import Cell, Table
from graphgauge.perturbations import PERTURBATIONS, perturb
from graphgauge.protocols import Protocol, as_protocol
from graphgauge.results import Result, plain
from graphgauge.rows import Rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVELS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
NO_SETTING = "no informative setting"

_KERNELS: dict[str, Kernel] = {k.name: k for k in (Gaussian(), Laplacian(), Energy(), Linear())}
_LEAST_GRAPHS = 8
#: Further halvings of the unperturbed graphs, which show how much MMD² varies by chance.
_NULL_SPLITS = 20
#: The node pairs of all graphs in use, which add_edges turns into edges.
_MOST_PAIRS = 50_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The chosen protocol, and every candidate that it was chosen from."""

    #: For ``evaluate``. It is ``None`` if no descriptor has an informative setting.
    protocol: Protocol | None
    #: Each descriptor's best candidate, or ``None`` if all of its curves are flat.
    chosen: dict[str, Candidate | None]
    #: All candidates, by descriptor, and then from the highest correlation down.
    table: list[Candidate]
    #: The perturbations, levels, seed and number of graphs that were used.
    settings: dict[str, Any] = field(default_factory=dict)

    def summary(self, all_candidates: bool = False) -> Table:
        """The chosen settings as a printable table, or every candidate."""
        listed = [(c.name, c) for c in self.table] if all_candidates else self.chosen.items()
        rows: list[list[Cell]] = []
        for name, each in listed:
            if each is None:
                rows.append([title_of(name), None, NO_SETTING, None, None, None, None])
            else:
                figures = each.correlation, each.stability, each.sensitivity, each.cost
                rows.append(
                    [title_of(name), grids.bins_of(each.descriptor), str(each.kernel), *figures]
                )
        used, of = self.settings["graphs"], self.settings["reference_graphs"]
        sample = (
            f"{used:,} reference graphs"
            if used == of
            else f"a subsample of {used:,} of the {of:,} reference graphs"
        )
        notes = [
            f"Correlation: {self.settings['correlation'].title()}'s, of MMD² with the level of "
            f"{', '.join(self.settings['perturbations'])}; a flat curve counts as 0.",
            "Stability: 1 less the share of its rise that MMD² makes at the smallest level. "
            "Sensitivity: that first rise in standard deviations of the null. Cost: non-zero "
            "features for each graph.",
            f"Within {candidates.NEAR_TIE} of the best correlation, the most sensitive one wins.",
            f"From {sample}; {self.settings['repeats']} repeats, seed {self.settings['seed']}.",
        ]
        columns = [
            "Descriptor",
            "Bins",
            "Kernel",
            "Correlation",
            "Stability",
            "Sensitivity",
            "Cost",
        ]
        return Table(columns, rows, "Candidates" if all_candidates else "Selected settings", notes)

    def plot_curves(self) -> Figure:
        """MMD² against the level of each perturbation, for each chosen setting."""
        if self.protocol is None:
            raise InputError(f"there is nothing to plot: every descriptor has {NO_SETTING}")
        figure = plots.curves(self.protocol)
        assert figure is not None
        return figure

    def save_html(self, path: PathLike) -> None:
        """Write the choice and its curves as one self-contained page."""
        pages.write_selection(self, path)

    def __repr__(self) -> str:
        return str(self.summary())


def select(
    reference: Any,
    *,
    descriptors: Any = None,
    perturbations: str | Iterable[str] | None = None,
    levels: Iterable[float] = LEVELS,
    correlation: str = "pearson",
    kernels: Iterable[str] = tuple(_KERNELS),
    bins: Iterable[int] = grids.BINS,
    sigmas: Iterable[float] | None = None,
    repeats: int = 3,
    max_graphs: int = 400,
    seed: int = 0,
) -> Selection:
    """For each descriptor, find the setting whose MMD² best follows the size of a perturbation.

    In each repeat, the reference is halved at random, and one half is perturbed at each level and
    compared with the other. ``perturbations`` defaults to all that the descriptors can see, and
    ``sigmas`` to a wide logarithmic grid. ``correlation`` is ``"pearson"`` or ``"spearman"``. A
    reference of more than ``max_graphs`` is subsampled.

    >>> import graphgauge as gg
    >>> trees = gg.datasets.tree(40, nodes=20)
    >>> wanted = ["degree", "clustering"]
    >>> selection = gg.select(trees, descriptors=wanted, perturbations="remove_edges")
    >>> selection.chosen["degree"].correlation > 0.98, selection.chosen["clustering"]
    (True, None)
    """
    measures = as_protocol("default", descriptors).measures
    counts = several(bins)
    variants = {name: grids.rebinned(each.descriptor, counts) for name, each in measures.items()}
    families = [_KERNELS[choice("a kernel", name, _KERNELS)] for name in _names(kernels, "kernels")]
    grid = grids.given_widths(sigmas)
    steps = sorted({0.0, *(share("a level", level) for level in several(levels))})
    if len(steps) < 3:
        raise InputError("a correlation needs at least two levels above 0")
    choice("correlation", correlation, ("pearson", "spearman"))
    repeats, seed = whole("repeats", repeats, 1, 100), check_seed(seed)
    wanted = [variant for each in variants.values() for variant in each]
    graphs, total = _usable(reference, whole("max_graphs", max_graphs, _LEAST_GRAPHS), seed)
    if perturbations is None and all(isinstance(each, catalog.STRUCTURAL) for each in wanted):
        graphs = graphs.drop_labels()
    kinds = _perturbations(perturbations, graphs)

    trial = _Trial(graphs, wanted, kinds, steps, repeats, seed)
    table: list[Candidate] = []
    chosen: dict[str, Candidate | None] = {}
    with progress.stage("candidates", len(wanted)):
        for name, descriptors_of_name in variants.items():
            own = []
            for descriptor in descriptors_of_name:
                with progress.stage(name):
                    own += trial.candidates(name, descriptor, families, grid, correlation)
                progress.advance(1)
            chosen[name] = candidates.best(own)
            table += sorted(own, key=lambda each: -(each.correlation or -math.inf))
    settings = {
        "perturbations": kinds,
        "levels": steps,
        "correlation": correlation,
        "repeats": repeats,
        "seed": seed,
        "graphs": len(graphs),
        "reference_graphs": total,
        "subsampled": len(graphs) < total,
    }
    return Selection(_protocol(chosen, settings), chosen, table, settings)


class _Trial:
    """The rows of the reference, and of every perturbed half of it."""

    def __init__(
        self,
        graphs: GraphSet,
        descriptors: Sequence[Descriptor],
        kinds: Sequence[str],
        levels: Sequence[float],
        repeats: int,
        seed: int,
    ) -> None:
        random = np.random.default_rng(seed)
        orders = (random.permutation(len(graphs)) for _ in range(repeats + _NULL_SPLITS))
        self.halves = [np.array_split(order, 2) for order in orders]
        self.kinds, self.levels = kinds, levels
        self.reference = catalog.describe_together(graphs, descriptors)
        #: For each repeat, the rows of each perturbation at each level, one after another.
        self.perturbed: list[list[dict[Descriptor, Rows]]] = [[] for _ in range(repeats)]
        with progress.stage("perturbing", repeats * len(kinds) * len(levels)):
            for described, (_, moved) in zip(self.perturbed, self.halves):
                half = graphs[moved]
                untouched = {each: rows[moved] for each, rows in self.reference.items()}
                for kind, level in ((kind, level) for kind in kinds for level in levels):
                    if level == 0:
                        # Even add_nodes must leave level 0 alone, or it would be no null.
                        described.append(untouched)
                    else:
                        changed = perturb(half, kind, level, seed=int(random.integers(2**63)))
                        described.append(catalog.describe_together(changed, descriptors))
                    progress.advance(1)

    def candidates(
        self,
        name: str,
        descriptor: Descriptor,
        families: Sequence[Kernel],
        sigmas: Sequence[float] | None,
        method: str,
    ) -> list[Candidate]:
        rows = self.reference[descriptor]
        farthest = self.perturbed[0][len(self.levels) - 1 :: len(self.levels)]
        spans = [rows, *(Rows.concat([rows, each[descriptor]]) for each in farthest)]
        kernels: list[Kernel] = []
        for family in families:
            if hasattr(family, "sigma"):
                kernels += grids.at_widths(family, sigmas or grids.widths(family, spans))
            else:
                kernels.append(family)

        def against(fixed: Any, others: list[Rows]) -> Floats:
            return sweep(rows[fixed], others, kernels, "unbiased")

        values = [
            against(fixed, [each[descriptor] for each in described])
            for described, (fixed, _) in zip(self.perturbed, self.halves)
        ]
        shape = len(values), len(self.kinds), len(self.levels), len(kernels)
        curves = np.reshape(values, shape).transpose(3, 1, 0, 2)
        null = np.vstack([against(fixed, [rows[moved]]) for fixed, moved in self.halves]).T
        cost = len(rows.arrays[1]) / len(rows)
        found = []
        for kernel, own, *figures in zip(
            kernels, curves, *candidates.judge(curves, null, self.levels, method)
        ):
            correlation, stability, sensitivity = candidates.summary(*figures)
            by_kind = dict(zip(self.kinds, plain(figures[0])))
            found.append(
                Candidate(
                    name,
                    descriptor,
                    kernel,
                    correlation,
                    by_kind,
                    stability,
                    sensitivity,
                    cost,
                    own,
                )
            )
        return found


def _names(given: str | Iterable[str], what: str) -> list[str]:
    names = list(dict.fromkeys(several(given)))
    if not names:
        raise InputError(f"{what} is empty; name at least one")
    return names


def _perturbations(given: str | Iterable[str] | None, graphs: GraphSet) -> list[str]:
    if given is not None:
        return [
            choice("a perturbation", kind, PERTURBATIONS) for kind in _names(given, "perturbations")
        ]
    labels = {"relabel_nodes": graphs.arrays[3], "relabel_edges": graphs.arrays[4]}
    # Changing a label takes another label to change it to.
    return [
        kind
        for kind in PERTURBATIONS
        if kind not in labels or len(np.unique(labels[kind])) > 1  # type: ignore[arg-type]
    ]


def _usable(reference: Any, most: int, seed: int) -> tuple[GraphSet, int]:
    """As many graphs with nodes as the limits allow, and how many the reference has."""
    graphs, total = sample_graphs(reference, "the reference set", most, seed)
    if total < _LEAST_GRAPHS:
        raise InputError(
            f"select needs at least {_LEAST_GRAPHS} reference graphs with nodes, not {total}"
        )
    pairs = float(np.mean(graphs.num_nodes.astype(float) ** 2)) / 2
    fitting = int(_MOST_PAIRS / pairs)
    if fitting < _LEAST_GRAPHS:
        raise InputError(
            f"select takes graphs of up to about {math.isqrt(2 * _MOST_PAIRS // _LEAST_GRAPHS):,} "
            f"nodes, which add_edges makes complete, and these have about {(2 * pairs) ** 0.5:,.0f}"
        )
    return (
        graphs if fitting >= len(graphs) else sample_graphs(graphs, "", fitting, seed)[0]
    ), total


def _protocol(chosen: dict[str, Candidate | None], settings: dict[str, Any]) -> Protocol | None:
    found = {name: each for name, each in chosen.items() if each is not None}
    if not found:
        return None
    curves = {
        name: {
            kind: [float(f"{value:.4g}") for value in curve]
            for kind, curve in zip(settings["perturbations"], each._curves.mean(axis=1))
            if each.correlations[kind] is not None
        }
        for name, each in found.items()
    }
    notes = {
        "selected_by": f"graphgauge {__version__}",
        **settings,
        "correlations": {name: round(each.correlation or 0, 4) for name, each in found.items()},
        "no_informative_setting": [name for name in chosen if name not in found],
        "curves": curves,
    }
    measures = {name: (each.descriptor, each.kernel) for name, each in found.items()}
    return Protocol(measures, "unbiased", "selected", notes)
