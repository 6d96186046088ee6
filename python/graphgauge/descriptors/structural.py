"""The descriptors of the usual table, which see structure alone; see ``docs/definitions.md``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints, RowArrays
from graphgauge._core import descriptors as core
from graphgauge.descriptors.base import Axis, Descriptor, Joint
from graphgauge.graphs import GraphSet
from graphgauge.kernels import EnergyEMD, EnergyLog, Kernel

_MOST_BINS = 100_000


@dataclass(frozen=True)
class Size(Descriptor):
    """The numbers of nodes and of edges, which histograms of fractions can't see.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Size()([nx.star_graph(3)])
    array([[4., 3.]])
    """

    name = "size"
    title = "Size"
    axis = Axis("", settings={"xticklabels": ["nodes", "edges"], "xlim": (-0.3, 1.3)})

    @property
    def width(self) -> int:
        return 2

    @property
    def default_kernel(self) -> Kernel:
        return EnergyLog()

    def compute(self, graphs: GraphSet) -> Ints:
        return np.column_stack([graphs.num_nodes, graphs.num_edges])


@dataclass(frozen=True)
class Degree(Descriptor):
    """The fraction of nodes of each degree, from 0.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Degree()([nx.star_graph(3)])
    array([[0.  , 0.75, 0.  , 0.25]])
    """

    name = "degree"
    title = "Degree"
    axis = Axis("degree")

    @property
    def default_kernel(self) -> Kernel:
        return EnergyEMD()

    def compute(self, graphs: GraphSet) -> RowArrays:
        return core.describe(graphs.arrays, Degree.name)


class _Motifs(Joint):
    """Shares one count of the triangles."""

    @property
    def family(self) -> str:
        return "clustering and orbits"

    def compute_jointly(
        self, members: Sequence[Descriptor], graphs: GraphSet
    ) -> dict[Descriptor, RowArrays]:
        histograms = [member for member in members if isinstance(member, Clustering)]
        orbits = [member for member in members if isinstance(member, Orbit)]
        tables = core.motifs(graphs.arrays, [each.bins for each in histograms], bool(orbits))
        return dict(zip([*histograms, *orbits], tables))


@dataclass(frozen=True)
class Clustering(_Motifs):
    """The histogram of the nodes' clustering coefficients, on [0, 1].

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Clustering(bins=4)([nx.lollipop_graph(3, 1)])
    array([[0.25, 0.25, 0.  , 0.5 ]])
    """

    bins: int = 100

    name = "clustering"
    title = "Clustering"
    axis = Axis("clustering coefficient", span=1)

    def __post_init__(self) -> None:
        self._check_whole("bins", 1, _MOST_BINS)

    @property
    def width(self) -> int:
        return self.bins

    @property
    def default_kernel(self) -> Kernel:
        return EnergyEMD(self.bins)


@dataclass(frozen=True)
class Orbit(_Motifs):
    """The nodes' mean count of each graphlet orbit: 15 on up to 4 nodes, or 73 on up to 5.

    Orbits are numbered as by Pržulj (2007).

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Orbit()([nx.complete_graph(3)])[0, :5]
    array([2., 0., 0., 1., 0.])
    """

    size: int = 4

    name = "orbit"
    title = "Orbit"
    axis = Axis("orbit", settings={"yscale": "symlog"})

    def __post_init__(self) -> None:
        self._check_whole("size", 4, 5)

    @property
    def width(self) -> int:
        return 15 if self.size == 4 else 73

    @property
    def default_kernel(self) -> Kernel:
        return EnergyLog()

    @property
    def family(self) -> str:
        return super().family if self.size == 4 else "5-node orbits"

    def compute_jointly(
        self, members: Sequence[Descriptor], graphs: GraphSet
    ) -> dict[Descriptor, RowArrays]:
        if self.size == 5:
            return {self: core.describe(graphs.arrays, "orbit5")}
        return super().compute_jointly(members, graphs)


class _Spectra(Joint):
    """Shares one reduction of the normalised Laplacian."""

    @property
    def family(self) -> str:
        return "spectra"

    def compute_jointly(
        self, members: Sequence[Descriptor], graphs: GraphSet
    ) -> dict[Descriptor, RowArrays]:
        histograms = [member for member in members if isinstance(member, Spectral)]
        wavelets = [member for member in members if isinstance(member, Wavelet)]
        ranges = [(each.bins, each.low) for each in histograms]
        tables = core.spectra(graphs.arrays, ranges, bool(wavelets))
        return dict(zip([*histograms, *wavelets], tables))


@dataclass(frozen=True)
class Spectral(_Spectra):
    """The histogram of all eigenvalues of the normalised Laplacian, on [``low``, 2].

    An eigenvalue within 1e-9 of a bin edge belongs to the bin above it, and none is ever lost.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Spectral(bins=4)([nx.star_graph(3)])  # 0, 1, 1 and 2
    array([[0.25, 0.  , 0.5 , 0.25]])
    """

    bins: int = 200
    low: float = -1e-5

    name = "spectral"
    title = "Spectral"
    axis = Axis("eigenvalue", span=2)

    def __post_init__(self) -> None:
        self._check_whole("bins", 1, _MOST_BINS)
        if not (isinstance(self.low, Real) and -1 <= float(self.low) <= 0):
            raise InputError(f"low must be a number from -1 to 0, not {self.low!r}")
        object.__setattr__(self, "low", float(self.low))

    @property
    def width(self) -> int:
        return self.bins

    @property
    def default_kernel(self) -> Kernel:
        # The usual `low` is only a margin below 0, and no part of the range.
        return EnergyEMD(self.bins / (2 - round(self.low, 4)))


@dataclass(frozen=True)
class Wavelet(_Spectra):
    """Histograms of the nodes' responses to 12 spectral filters, of 100 bins each, as in SPECTRE.

    >>> import graphgauge as gg, networkx as nx
    >>> gg.descriptors.Wavelet()([nx.path_graph(5)]).shape
    (1, 1200)
    """

    name = "wavelet"
    title = "Wavelet"

    @property
    def width(self) -> int:
        return 1200

    @property
    def default_kernel(self) -> Kernel:
        # Each filter's 100 bins span the responses from 0 to 1 + 2 / (3√3).
        return EnergyEMD(100 / (1 + 2 / 27**0.5))
