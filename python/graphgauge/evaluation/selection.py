"""Choosing kernels, widths and bin counts from the reference alone, by perturbing it.

The method is that of O'Bray, Horn, Rieck and Borgwardt (ICLR 2022).
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphgauge import progress
from graphgauge._core import __version__
from graphgauge._types import PathLike
from graphgauge.descriptors import Descriptor, catalog
from graphgauge.errors import InputError, check_seed, choice, several, share, whole
from graphgauge.evaluation import candidates, grids, pages, plots
from graphgauge.evaluation.candidates import Candidate
from graphgauge.evaluation.columns import check_labels_were_read
from graphgauge.evaluation.tables import title_of
from graphgauge.evaluation.trials import (
    LEAST_GRAPHS,
    Perturbations,
    Trial,
    named_perturbations,
    usable_graphs,
)
from graphgauge.graphs.inventory import Inventory
from graphgauge.kernels import KINDS, Kernel, as_kernel
from graphgauge.output.table import Cell, Table
from graphgauge.protocols import Measure, Protocol, as_protocol, by_name
from graphgauge.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVELS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
NO_SETTING = "no informative setting"

#: Beside each descriptor's default kernel, these families are searched unless others are named.
_SEARCHED = ("default", "gaussian", "laplacian", "energy", "linear")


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
        compared = bool(self.settings["protocols"])
        if all_candidates:
            listed: list[tuple[str, Candidate | None]] = [(c.name, c) for c in self.table]
        else:
            shown = [c for c in self.table if c.protocol or c is self.chosen[c.name]]
            names = {each.name for each in shown}
            flat = [(name, None) for name in self.chosen if name not in names]
            listed = [*((each.name, each) for each in shown), *flat]
            listed.sort(key=lambda entry: list(self.chosen).index(entry[0]))
        rows: list[list[Cell]] = []
        for name, each in listed:
            if each is None:
                rows.append([title_of(name), None, NO_SETTING, None, None, None, None])
                continue
            figures = each.correlation, each.stability, each.sensitivity, each.cost
            kernel = f"{each.protocol}: {each.kernel}" if each.protocol else str(each.kernel)
            rows.append([title_of(name), grids.bins_of(each.descriptor), kernel, *figures])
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
        title = "Candidates" if all_candidates or compared else "Selected settings"
        return Table(columns, rows, title, notes)

    def plot_curves(self) -> Figure:
        """MMD² against the level of each perturbation, for each chosen setting.

        If protocols were compared, their curves stand side by side.
        """
        if self.settings["protocols"]:
            shown = [c for c in self.table if c.protocol or c is self.chosen[c.name]]
            return plots.rival_curves(shown, self.settings)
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
    protocol: Any = None,
    descriptors: Any = None,
    perturbations: Perturbations | None = None,
    levels: Iterable[float] = LEVELS,
    correlation: str = "pearson",
    kernels: Any = None,
    bins: Iterable[int] = grids.BINS,
    sigmas: Iterable[float] | None = None,
    repeats: int = 3,
    max_graphs: int = 400,
    seed: int = 0,
) -> Selection:
    """For each descriptor, find the setting whose MMD² best follows the size of a perturbation.

    In each repeat, the reference is halved at random, and one half is perturbed at each level and
    compared with the other.

    Args:
        reference: The graphs, as in ``evaluate``.
        protocol: One or several protocols, whose settings are tried as they are. There is then no
            search, unless ``kernels`` asks for one.
        descriptors: As in ``evaluate``; by default those of the default protocol.
        perturbations: Names, functions of ``(graphs, level, seed)`` that return graphs, or a dict
            of either. By default, all built-in ones that the descriptors can see.
        levels: The sizes of the perturbations, from 0 to 1.
        correlation: ``"pearson"`` or ``"spearman"``.
        kernels: A name or a class is tried at every σ; a kernel or a function as it is.
            ``"default"`` is each descriptor's default kernel.
        bins: The bin counts to search.
        sigmas: The widths to search; by default a wide logarithmic grid.
        repeats: The random halvings.
        max_graphs: A larger reference is subsampled.
        seed: Seeds the halvings and the perturbations.

    Returns:
        The chosen protocol, with every candidate and its curves.

    Raises:
        InputError: If the reference has fewer than 8 graphs, or an option is wrong.

    >>> import graphgauge as gg
    >>> trees = gg.datasets.tree(40, nodes=20)
    >>> wanted = ["degree", "clustering"]
    >>> selection = gg.select(trees, descriptors=wanted, perturbations="remove_edges")
    >>> selection.chosen["degree"].correlation > 0.98, selection.chosen["clustering"]
    (True, None)
    """
    rivals = [_restricted(each, descriptors) for each in several(protocol)]
    if kernels is None:
        kernels = () if rivals else _SEARCHED
    families = [_family(each) for each in several(kernels)]
    if not families and not rivals:
        raise InputError("kernels is empty; name at least one")
    grid = grids.given_widths(sigmas)
    steps = sorted({0.0, *(share("a level", level) for level in several(levels))})
    if len(steps) < 3:
        raise InputError("a correlation needs at least two levels above 0")
    choice("correlation", correlation, ("pearson", "spearman"))
    repeats, seed = whole("repeats", repeats, 1, 100), check_seed(seed)
    graphs, total = usable_graphs(reference, whole("max_graphs", max_graphs, LEAST_GRAPHS), seed)

    labels = Inventory.of(graphs)
    #: For each column and descriptor, the protocols' kernels by their names.
    fixed: dict[tuple[str, Descriptor], list[tuple[str, Kernel]]] = {}
    for rival in rivals:
        for name, (descriptor, kernel) in _supplied(rival, labels).items():
            fixed.setdefault((name, descriptor), []).append((rival.name, kernel))
    searched = []
    if families:
        for name, (descriptor, _) in _supplied(as_protocol("default", descriptors), labels).items():
            searched += [(name, each) for each in grids.rebinned(descriptor, several(bins))]
    places = list(dict.fromkeys([*searched, *fixed]))
    wanted = [descriptor for _, descriptor in places]
    if perturbations is None and all(type(each) in catalog.STRUCTURAL for each in wanted):
        graphs = graphs.drop_labels()
    trial = Trial(graphs, wanted, named_perturbations(perturbations, graphs), steps, repeats, seed)

    found: dict[str, list[Candidate]] = {name: [] for name, _ in places}
    with progress.stage("candidates", len(places)):
        for name, descriptor in places:
            tried: list[tuple[str | None, Kernel]] = list(fixed.get((name, descriptor), ()))
            if (name, descriptor) in searched:
                tried += [(None, k) for f in families for k in _members(f, descriptor, trial, grid)]
            with progress.stage(name):
                found[name] += candidates.of_trial(trial, name, descriptor, tried, correlation)
            progress.advance(1)
    chosen = {name: candidates.best(own) for name, own in found.items()}
    table = [
        candidate
        for own in found.values()
        for candidate in sorted(own, key=lambda each: -(each.correlation or -math.inf))
    ]
    settings = {
        "protocols": [rival.name for rival in rivals],
        "perturbations": trial.kinds,
        "levels": steps,
        "correlation": correlation,
        "repeats": repeats,
        "seed": seed,
        "graphs": len(graphs),
        "reference_graphs": total,
        "subsampled": len(graphs) < total,
    }
    return Selection(_protocol(chosen, settings), chosen, table, settings)


def _restricted(given: Any, descriptors: Any) -> Protocol:
    """A protocol with those of ``descriptors`` that it has, since rivals have different ones."""
    protocol = as_protocol(given)
    if descriptors is None or protocol.adapts:
        return as_protocol(protocol, descriptors)
    own = {name: each for name, each in by_name(descriptors).items() if name in protocol.measures}
    return as_protocol(protocol, own or descriptors)


def _supplied(protocol: Protocol, labels: Inventory) -> dict[str, Measure]:
    if not protocol.adapts:
        for descriptor in protocol.descriptors:
            check_labels_were_read(descriptor, labels, None)
        return protocol.measures
    return {
        name: measure
        for name, measure in protocol.measures.items()
        if measure.descriptor.needs_labels is None or labels.varies(measure.descriptor.needs_labels)
    }


def _family(given: Any) -> Kernel | type[Kernel] | None:
    """A class to try at every σ, a kernel to try as it is, or ``None`` for the default one."""
    if isinstance(given, str):
        return KINDS.get(choice("a kernel", given, ["default", *KINDS]))
    return given if isinstance(given, type) and issubclass(given, Kernel) else as_kernel(given)


def _members(
    family: Kernel | type[Kernel] | None, descriptor: Descriptor, trial: Trial, sigmas: list[float]
) -> list[Kernel]:
    if not isinstance(family, type):
        return [family or descriptor.default_kernel]
    kernel = family()
    if not hasattr(kernel, "sigma"):
        return [kernel]
    widths = sigmas or grids.widths(kernel, trial.spans(descriptor))
    return [kernel.at_width(sigma) for sigma in widths]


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
