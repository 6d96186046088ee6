"""Which model wins as σ and the bin count change (O'Bray et al., ICLR 2022)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphgauge._base import progress
from graphgauge._base.types import Floats, Ints
from graphgauge.descriptors import Descriptor, catalog
from graphgauge.descriptors.catalog import title_of
from graphgauge.evaluation import grids
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.kernels import Gaussian, Kernel, Laplacian
from graphgauge.mmd.differences import LEVEL, lead
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.problem import Problem
from graphgauge.protocols import Measure, Protocol
from graphgauge.report.figures import Mosaic, Where, mosaic_chart
from graphgauge.report.page import Block, Heading
from graphgauge.report.result import Entry, Illustrated, Result
from graphgauge.report.table import Cell, Table
from graphgauge.rows import Rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The graphs of each set that a map uses at most.
MAP_GRAPHS = 1000


@dataclass(frozen=True)
class Flip(Result):
    """Two neighbouring settings, each as (bins, σ), with different winners."""

    before: tuple[int | None, float | None]
    after: tuple[int | None, float | None]
    winner_before: str
    winner_after: str


@dataclass(frozen=True, eq=False)
class WinnerMap(Result):
    """MMD² of every model over a grid of settings, for one descriptor and one kind of kernel."""

    descriptor: str
    kernel: str
    models: list[str]
    #: ``[None]`` if the descriptor has no bins.
    bins: list[int | None]
    #: ``[None]`` if the kernel has no width.
    sigmas: list[float | None]
    #: Indexed by bins, σ and model.
    mmd2: Floats = field(repr=False)
    #: For each bins and σ, the model that is significantly closer than all others, or else -1.
    winners: Ints = field(repr=False)
    #: The places in ``bins`` and ``sigmas`` of the protocol's own setting, if it is on this map.
    own: tuple[int, int] | None

    @property
    def shares(self) -> dict[str, float]:
        """The fraction of the settings that each model wins. The rest are within noise."""
        winners = self.winners
        return {model: float(np.mean(winners == i)) for i, model in enumerate(self.models)}

    @property
    def flips(self) -> list[Flip]:
        """Every step in σ, then every step in bins, that changes the winner."""
        winners = self.winners
        rows, columns = range(len(self.bins)), range(len(self.sigmas))
        lines = [[(r, c) for c in columns] for r in rows] + [
            [(r, c) for r in rows] for c in columns
        ]
        flips = []
        for line in lines:
            decided = [cell for cell in line if winners[cell] >= 0]
            for a, b in zip(decided, decided[1:]):
                if winners[a] != winners[b]:
                    before, after = ((self.bins[r], self.sigmas[c]) for r, c in (a, b))
                    flips.append(
                        Flip(before, after, self.models[winners[a]], self.models[winners[b]])
                    )
        return flips

    def _entries(self) -> Iterator[Entry]:
        return (Entry(None, model, share) for model, share in self.shares.items())

    def to_dict(self) -> dict[str, Any]:
        flips = [flip.to_dict() for flip in self.flips]
        return {**super().to_dict(), "shares": self.shares, "flips": flips}


@dataclass(frozen=True, eq=False)
class Stability(Illustrated):
    """How much a ranking owes to its settings."""

    _PAGE_TITLE = "How much a ranking owes to its settings"

    maps: list[WinnerMap]
    #: Each model's share of wins, averaged over the maps.
    shares: dict[str, float]
    #: Whether some set was cut down to a seeded sample of 1,000 graphs.
    subsampled: bool
    #: Whether bin counts were varied, which saved rows do not allow.
    rebinned: bool

    def plot(self, *, ax: Where = None) -> Figure:
        """The maps, in a row for each descriptor.

        Args:
            ax: One matplotlib axes to draw in, or one for each map.
        """
        rows: dict[str, list[Mosaic]] = {}
        for each in self.maps:
            rows.setdefault(each.descriptor, []).append(_mosaic(each))
        legend = list(self.shares), "no significant winner", "the protocol"
        return mosaic_chart(list(rows.values()), *legend, ax)

    def _pictures(self) -> Iterator[Block]:
        yield Heading(
            "Which model wins at each setting",
            "A cell has a model's colour if, at that σ and bin count, the model is significantly "
            "closer than every other. Two colours in one row are a ranking that the choice of "
            "settings can overturn.",
        )
        yield self.plot()

    def _entries(self) -> Iterator[Entry]:
        return (Entry(model, "wins", share) for model, share in self.shares.items())

    def tables(self, format: str = "table") -> list[Table]:
        """Each map's shares of wins, and where its winner flips."""
        rows: list[list[Cell]] = [
            [
                title_of(each.descriptor),
                _kernel_text(each),
                *_percent(each.shares),
                _flips_text(each),
            ]
            for each in self.maps
        ]
        rows.append(["All", "", *_percent(self.shares), ""])
        notes = [
            "A model wins a setting if it is significantly closer than every other, at 5% over all "
            "settings. A winner that changes with σ or the bins is an accident of the settings."
        ]
        if self.subsampled:
            notes.append(f"Sets were subsampled to {MAP_GRAPHS:,} graphs for this table.")
        if not self.rebinned:
            notes.append("Only σ was varied, since saved rows cannot be binned again.")
        columns = ["Descriptor", "Kernel", *self.shares, "No winner", "The winner flips"]
        title = "Percentage of the settings of σ and bins that each model wins"
        return [Table(columns, rows, title, notes)]


def _mosaic(each: WinnerMap) -> Mosaic:
    sigmas = dict(enumerate(filter(None, each.sigmas)))
    decades = [place for place, sigma in sigmas.items() if f"{sigma:e}".startswith("1.000")]
    ticks = decades if len(decades) > 1 else list(sigmas)
    widths = {place: f"{sigmas[place]:.3g}" for place in ticks[:: len(ticks) // 8 + 1]}
    counts = dict(enumerate(map(str, filter(None, each.bins))))
    axes = ("σ" if widths else "", widths), ("bins" if counts else "", counts)
    return Mosaic(f"{title_of(each.descriptor)}, {each.kernel}", each.winners, *axes, each.own)


def _percent(shares: Mapping[str, float]) -> list[int]:
    return [round(100 * share) for share in (*shares.values(), 1 - sum(shares.values()))]


def _kernel_text(each: WinnerMap) -> str:
    return each.kernel if each.own is None else f"{each.kernel} (the protocol's)"


def _flips_text(each: WinnerMap) -> str:
    flips = each.flips
    if not flips:
        return "nowhere"
    first = flips[0]
    (bins, sigma), (next_bins, next_sigma) = first.before, first.after
    if bins == next_bins:
        place = f"σ {sigma:g} to {next_sigma:g}" + (f", {bins} bins" if bins else "")
    else:
        place = f"{bins} to {next_bins} bins" + (f", σ {sigma:g}" if sigma else "")
    more = f", and {len(flips) - 1} more" if len(flips) > 1 else ""
    return f"{first.winner_before} to {first.winner_after} at {place}{more}"


def map_winners(
    protocol: Protocol,
    reference: Descriptions,
    models: Mapping[str, Sequence[Descriptions]],
    bins: Iterable[int],
    sigmas: Sequence[float] | None,
    subsampled: bool,
) -> Stability:
    """The maps of a protocol's descriptors. A model with several sets gets their mean."""
    sets = [reference, *(each for runs in models.values() for each in runs)]
    # Saved rows cannot be binned again, so they are mapped over σ alone.
    has_graphs = all(each.examples is not None for each in sets)
    variants = {
        name: grids.rebinned(d, [*bins, d.num_bins or 1]) if has_graphs else [d]
        for name, (d, _) in protocol.measures.items()
    }
    wanted = [variant for each in variants.values() for variant in each]
    rows = [_rows(each, wanted, has_graphs) for each in sets]
    estimator = "biased" if protocol.estimator == "biased" else "unbiased"
    planned = [
        grid
        for name, measure in protocol.measures.items()
        for grid in _grids(name, measure, variants[name], rows, sigmas)
    ]
    settings = sum(len(grid.descriptors) * len(grid.sigmas) for grid in planned)
    maps = []
    with progress.stage("winner maps"):
        for grid in planned:
            mmd2, leaders, pvalues = _leads(grid, rows, list(map(len, models.values())), estimator)
            clear = pvalues * settings < LEVEL
            if grid.own is not None:
                # It was fixed in advance, so it is judged as the ranking judges it.
                clear[grid.own] = pvalues[grid.own] * len(protocol.measures) < LEVEL
            bin_counts = [each.num_bins for each in grid.descriptors]
            winners = np.where(clear, leaders, -1)
            axes = list(models), bin_counts, grid.sigmas
            maps.append(WinnerMap(grid.column, grid.family, *axes, mmd2, winners, grid.own))
    shares = {model: float(np.mean([each.shares[model] for each in maps])) for model in models}
    return Stability(maps, shares, subsampled, has_graphs)


class _Grid(NamedTuple):
    """The settings of one map."""

    column: str
    family: str
    descriptors: list[Descriptor]
    sigmas: list[float | None]
    #: For each descriptor, the kernel at each σ.
    kernels: list[list[Kernel]]
    own: tuple[int, int] | None


def _grids(
    column: str,
    measure: Measure,
    descriptors: list[Descriptor],
    sets: Sequence[Mapping[Descriptor, Rows]],
    given: Sequence[float] | None,
) -> Iterator[_Grid]:
    """A grid for the protocol's own kernel, and for the valid kernels that have a width."""
    own, row = measure.kernel, descriptors.index(measure.descriptor)
    pooled = [Rows.concat([each[descriptor] for each in sets]) for descriptor in descriptors]
    others = [kernel for kernel in (Gaussian(), Laplacian()) if type(kernel) is not type(own)]
    for kernel in (own, *others):
        family = str(kernel).partition(",")[0]
        if not kernel.has_width:
            # A default kernel follows the bins, so that its unit stays the same.
            follows = kernel == measure.descriptor.default_kernel
            kernels = [[each.default_kernel if follows else kernel] for each in descriptors]
            yield _Grid(column, family, descriptors, [None], kernels, (row, 0))
            continue
        widths, place = list(given or grids.widths(kernel, pooled)), None
        if kernel is own:
            sigma = vars(own)["sigma"]
            widths = sorted({*widths, sigma})
            place = row, widths.index(sigma)
        kernels = [[kernel.at_width(sigma) for sigma in widths]] * len(descriptors)
        yield _Grid(column, family, descriptors, list(widths), kernels, place)


def _leads(
    grid: _Grid, sets: Sequence[Mapping[Descriptor, Rows]], runs: Sequence[int], estimator: str
) -> tuple[Floats, Ints, Floats]:
    """At each setting, every model's MMD², the model that leads, and the p-value of its lead."""
    shape = len(grid.descriptors), len(grid.sigmas)
    mmd2, leaders, pvalues = np.empty((*shape, len(runs))), np.empty(shape, int), np.empty(shape)
    for row, (descriptor, kernels) in enumerate(zip(grid.descriptors, grid.kernels)):
        reference, *others = (each[descriptor] for each in sets)
        problems = [Problem(reference, other, kernel) for kernel in kernels for other in others]
        estimates = iter(Estimating(estimator)(problems))
        for column in range(len(kernels)):
            models = [list(islice(estimates, count)) for count in runs]
            mmd2[row, column] = [sum(e.mmd2 for e in model) / len(model) for model in models]
            leaders[row, column], pvalues[row, column] = lead(models)
    return mmd2, leaders, pvalues


def _rows(
    described: Descriptions, wanted: list[Descriptor], has_graphs: bool
) -> dict[Descriptor, Rows]:
    if has_graphs and described.examples is not None:
        return catalog.describe_together(described.examples.graphs, wanted)
    return described.rows
