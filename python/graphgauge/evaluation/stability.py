"""Which model wins as σ and the bin count change (O'Bray et al., ICLR 2022)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphgauge import progress
from graphgauge._types import Floats, Ints
from graphgauge.descriptors import Descriptor, catalog
from graphgauge.evaluation import grids
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.evaluation.tables import title_of
from graphgauge.kernels import Gaussian, Kernel, Laplacian
from graphgauge.mmd.sweep import sweep
from graphgauge.output.table import Cell, Table
from graphgauge.protocols import Protocol
from graphgauge.results import Result
from graphgauge.rows import Rows

#: The graphs of each set that a map uses at most.
MAP_GRAPHS = 1000
#: Models whose MMD² differ by less than this tie.
_TIE = 1e-12


@dataclass(frozen=True)
class Flip(Result):
    """Two neighbouring settings, each as (bins, σ), with different winners."""

    before: tuple[int | None, float]
    after: tuple[int | None, float]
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
    sigmas: list[float]
    #: Indexed by bins, σ and model.
    mmd2: Floats = field(repr=False)

    @property
    def winners(self) -> Ints:
        """For each bins and σ, the index of the model with the lowest MMD², or -1 for a tie."""
        ordered = np.sort(self.mmd2, axis=2)
        return np.where(ordered[..., 1] - ordered[..., 0] > _TIE, self.mmd2.argmin(axis=2), -1)

    @property
    def shares(self) -> dict[str, float]:
        """The share of the settings that each model wins. Ties go to nobody."""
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

    def to_dict(self) -> dict[str, Any]:
        flips = [flip.to_dict() for flip in self.flips]
        return {**super().to_dict(), "shares": self.shares, "flips": flips}


@dataclass(frozen=True, eq=False)
class Stability(Result):
    """How much a ranking owes to its settings."""

    maps: list[WinnerMap]
    #: Each model's share of wins, averaged over the maps.
    shares: dict[str, float]
    #: Whether some set was cut down to a seeded sample of 1,000 graphs.
    subsampled: bool
    #: Whether bin counts were varied, which saved rows do not allow.
    rebinned: bool

    def table(self) -> Table:
        """Each map's shares of wins, and where its winner flips."""
        rows: list[list[Cell]] = [
            [title_of(each.descriptor), each.kernel, *_percent(each.shares), _flips_text(each)]
            for each in self.maps
        ]
        rows.append(["All", "", *_percent(self.shares), ""])
        notes = ["A winner that changes with σ or the bins is an accident of the settings."]
        if self.subsampled:
            notes.append(f"Sets were subsampled to {MAP_GRAPHS:,} graphs for this table.")
        if not self.rebinned:
            notes.append("Only σ was varied, since saved rows cannot be binned again.")
        columns = ["Descriptor", "Kernel", *self.shares, "The winner flips"]
        return Table(
            columns, rows, "Percentage of the settings of σ and bins that each model wins", notes
        )

    def __str__(self) -> str:
        return str(self.table())


def _percent(shares: Mapping[str, float]) -> list[int]:
    return [round(100 * share) for share in shares.values()]


def _flips_text(each: WinnerMap) -> str:
    flips = each.flips
    if not flips:
        return "nowhere"
    first = flips[0]
    (bins, sigma), (next_bins, next_sigma) = first.before, first.after
    if bins == next_bins:
        place = f"σ {sigma:g} to {next_sigma:g}" + (f", {bins} bins" if bins else "")
    else:
        place = f"{bins} to {next_bins} bins, σ {sigma:g}"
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
        name: grids.rebinned(d, [*bins, grids.bins_of(d) or 1]) if has_graphs else [d]
        for name, (d, _) in protocol.measures.items()
    }
    wanted = [variant for each in variants.values() for variant in each]
    rows = [_rows(each, wanted, has_graphs) for each in sets]
    ends = np.cumsum([len(runs) for runs in models.values()])
    estimator = "biased" if protocol.estimator == "biased" else "unbiased"
    maps = []
    with progress.stage("winner maps"):
        for name, descriptors in variants.items():
            pooled = [Rows.concat([each[d] for each in rows]) for d in descriptors]
            for kernel in _families(protocol.measures[name].kernel):
                grid = list(sigmas or grids.widths(kernel, pooled))
                kernels = grids.at_widths(kernel, grid)
                values = np.array(
                    [
                        sweep(rows[0][d], [r[d] for r in rows[1:]], kernels, estimator)
                        for d in descriptors
                    ]
                )
                means = [part.mean(axis=1) for part in np.split(values, ends[:-1], axis=1)]
                counts = [grids.bins_of(each) for each in descriptors]
                kind = type(kernel).__name__
                maps.append(
                    WinnerMap(name, kind, list(models), counts, grid, np.stack(means, axis=2))
                )
    shares = {model: float(np.mean([each.shares[model] for each in maps])) for model in models}
    return Stability(maps, shares, subsampled, has_graphs)


def _rows(
    described: Descriptions, wanted: list[Descriptor], has_graphs: bool
) -> dict[Descriptor, Rows]:
    if has_graphs and described.examples is not None:
        return catalog.describe_together(described.examples.graphs, wanted)
    return described.rows


def _families(own: Kernel) -> list[Kernel]:
    """The valid kernels that have a width, and the protocol's own if it has one."""
    published = not own.valid and hasattr(own, "sigma")
    return [Gaussian(), Laplacian(), *[own] * published]
