"""Choosing kernels, widths and bin counts from the reference alone, by perturbing it.

The method is that of O'Bray, Horn, Rieck and Borgwardt (ICLR 2022).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, check_seed, choice, several, share
from graphgauge._base.guards import checked
from graphgauge._core import __version__
from graphgauge.descriptors import Descriptor
from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation import candidates, grids, plots
from graphgauge.evaluation.candidates import Candidate
from graphgauge.evaluation.columns import check_labels_were_read
from graphgauge.evaluation.sources import Graphs
from graphgauge.evaluation.trials import (
    LEAST_GRAPHS,
    Perturbations,
    Trial,
    named_perturbations,
    usable_graphs,
)
from graphgauge.graphs.inventory import Inventory
from graphgauge.kernels import (
    KINDS,
    EnergyEMD,
    EnergyLog,
    GaussianEMD,
    Kernel,
    KernelLike,
    as_kernel,
)
from graphgauge.protocols import (
    Descriptors,
    Measure,
    Protocol,
    ProtocolLike,
    as_protocol,
    by_name,
    is_storable,
)
from graphgauge.report.figures import Panel, Where, line_chart
from graphgauge.report.page import Block, Heading
from graphgauge.report.result import Entry, Illustrated
from graphgauge.report.table import Cell, Table, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVELS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
NO_SETTING = "no informative setting"

#: Beside each descriptor's default kernel, these families are searched unless others are named.
_SEARCHED = ("default", "gaussian", "laplacian", "energy", "linear")


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Illustrated):
    """The chosen protocol, and every candidate that it was chosen from."""

    _PAGE_TITLE = "Choosing a protocol by perturbation"

    #: For ``evaluate``. It is ``None`` if no descriptor has an informative setting.
    protocol: Protocol | None
    #: Each descriptor's best candidate, or ``None`` if all of its curves are flat.
    chosen: dict[str, Candidate | None]
    #: All candidates, by descriptor, and then from the highest correlation down.
    table: list[Candidate]
    #: The perturbations, levels, seed and number of graphs that were used.
    settings: dict[str, Any] = field(default_factory=dict)

    def _listing(self, all_candidates: bool = False) -> Table:
        """The chosen settings as a printable table, or every candidate."""
        compared = bool(self.settings["protocols"])
        if all_candidates:
            entries: list[tuple[str, Candidate | None]] = [(c.name, c) for c in self.table]
        else:
            shown = self._shown()
            names = {each.name for each in shown}
            flat = [(name, None) for name in self.chosen if name not in names]
            entries = [*((each.name, each) for each in shown), *flat]
            entries.sort(key=lambda entry: list(self.chosen).index(entry[0]))
        rows: list[list[Cell]] = []
        for name, each in entries:
            if each is None:
                rows.append([title_of(name), None, NO_SETTING, None, None, None, None])
                continue
            figures = each.correlation, each.stability, each.sensitivity, each.cost
            kernel = f"{each.protocol}: {each.kernel}" if each.protocol else str(each.kernel)
            rows.append([title_of(name), each.descriptor.num_bins, kernel, *figures])
        used, of = self.settings["graphs"], self.settings["reference_graphs"]
        sample = (
            f"{used:,} reference graphs"
            if used == of
            else f"a subsample of {used:,} of the {of:,} reference graphs"
        )
        notes = [
            f"Correlation: {self.settings['correlation'].title()}'s, of MMD² with the level of "
            f"{', '.join(self.settings['perturbations'])}; a flat curve counts as 0.",
            "Stability: 1 minus the fraction of its rise that MMD² makes at the smallest level. "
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

    @property
    def verdict(self) -> str:
        """Which descriptors have a setting that follows the perturbations."""
        found = [each for each in self.chosen.values() if each is not None]
        if not found:
            return f"Every descriptor has {NO_SETTING}."
        named = [
            f"{title_of(c.name)} ({c.protocol})" if c.protocol else title_of(c.name) for c in found
        ]
        low, high = (extreme(c.correlation or 0 for c in found) for extreme in (min, max))
        span = " to ".join(dict.fromkeys([f"{low:.2f}", f"{high:.2f}"]))
        return (
            f"The best settings of {listed(named)} follow the level with a correlation of {span}."
        )

    def tables(self, format: str = "table") -> list[Table]:
        return [self._listing()]

    def plot_curves(self, *, ax: Where = None) -> Figure:
        """MMD² against the level, for each chosen setting or for the protocols side by side.

        Args:
            ax: One matplotlib axes to draw in, or one for each panel.

        Raises:
            InputError: If no descriptor has an informative setting.
        """
        label = "MMD² against the level of perturbation"
        if self.settings["protocols"]:
            return line_chart(self._side_by_side(), label, ax, len(self.chosen), (2.5, 2.0))
        if self.protocol is None:
            raise InputError(f"there is nothing to plot: every descriptor has {NO_SETTING}")
        return line_chart(plots.chosen_curves(self.protocol), label, ax)

    def _side_by_side(self) -> list[Panel]:
        """For each perturbation a row of panels, one for each descriptor."""
        sources, panels = [*self.settings["protocols"], None], []
        for row, kind in enumerate(self.settings["perturbations"]):
            for column, name in enumerate(self.chosen):
                ylabel = "" if column else f"{kind}\nMMD² / its largest"
                panels.append(Panel("" if row else title_of(name), [], "level", ylabel))
                for each in (c for c in self._shown() if c.name == name):
                    values, index = each._curves[row].mean(axis=0), sources.index(each.protocol)
                    label, levels = each.protocol or "selected", self.settings["levels"]
                    panels[-1].lines.append(plots.curve(label, levels, values, index))
        return panels

    def _shown(self) -> list[Candidate]:
        return [each for each in self.table if each.protocol or each is self.chosen[each.name]]

    def _entries(self) -> Iterator[Entry]:
        for each in self._shown():
            for figure in ("correlation", "stability", "sensitivity", "cost"):
                if getattr(each, figure) is not None:
                    yield Entry(
                        each.protocol or "selected", f"{each.name}/{figure}", getattr(each, figure)
                    )

    def _pictures(self) -> Iterator[Block]:
        if self.settings["protocols"]:
            yield from (Heading("How each protocol follows a perturbation"), self.plot_curves())
        elif self.protocol is not None:
            yield from plots.how_it_was_chosen(self.protocol)
        yield from (Heading("All candidates"), self._listing(all_candidates=True))

    def __repr__(self) -> str:
        return self.render()


@checked
def select(
    reference: Graphs,
    *,
    protocol: ProtocolLike | Iterable[ProtocolLike] | None = None,
    descriptors: Descriptors | None = None,
    perturbations: Perturbations | None = None,
    levels: Iterable[float] = LEVELS,
    correlation: str = "pearson",
    kernels: str | KernelLike | Iterable[str | KernelLike] | None = None,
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
    repeats, seed = check_int("repeats", repeats, 1, 100), check_seed(seed)
    graphs, total = usable_graphs(
        reference, check_int("max_graphs", max_graphs, LEAST_GRAPHS), seed
    )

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
    if perturbations is None and all(is_storable(each) and not each.sees_labels for each in wanted):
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
    needs_order = family in (EnergyEMD, EnergyLog, GaussianEMD)
    if needs_order and descriptor.sparse:
        return []
    kernel = as_kernel(family)
    if not kernel.has_width:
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
