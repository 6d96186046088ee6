"""Figures that several protocols share. Each is NaN if the molecules are too few for it."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from graphgauge.descriptors.features import nspdk_mmd
from graphgauge.graphs import GraphSet
from graphgauge.molecules import features, tanimoto
from graphgauge.molecules.chemnet import ChemNet
from graphgauge.molecules.set import Molecules
from graphgauge.scores.frechet import gaussian_distance


def ratio(count: int, total: int) -> float:
    return count / total if total else math.nan


def valid(generated: Molecules) -> float:
    return ratio(int(generated.valid.sum()), len(generated))


def unique(generated: Molecules, first: int | None = None) -> float:
    codes = generated._valid_codes[:first]
    return ratio(len(np.unique(codes)), len(codes))


def novel(generated: Molecules, train: Collection[str]) -> float:
    return ratio(len(set(generated._distinct).difference(train)), len(generated._distinct))


def fcd(generated: Molecules, reference: Molecules, network: ChemNet, convention: str) -> float:
    sides = generated, reference
    if any(side.valid.sum() < 2 for side in sides):
        return math.nan
    return gaussian_distance(*(features.chemnet_gaussian(s, network, convention) for s in sides))


def snn(generated: Molecules, reference: Molecules) -> float:
    if not generated._distinct:
        return math.nan
    nearest = tanimoto.nearest(features.fingerprints(generated), features.fingerprints(reference))
    return float(nearest[generated._valid_codes].mean())


def cosine(generated: Molecules, reference: Molecules, name: str) -> float:
    """The cosine between the counts of fragments, or of scaffolds."""
    if not generated._distinct:
        return math.nan
    ours, theirs = features.counts(generated, name), features.counts(reference, name)
    if not ours or not theirs:
        return math.nan
    product = sum(count * theirs.get(piece, 0) for piece, count in ours.items())
    squares = (sum(count * count for count in side.values()) for side in (ours, theirs))
    return product / math.sqrt(math.prod(squares))


def internal_diversity(generated: Molecules, power: int) -> float:
    if not generated._distinct:
        return math.nan
    rows = features.fingerprints(generated)[generated._valid_codes]
    means = generated._keep("mean Tanimoto", lambda: np.array(tanimoto.mean_powers(rows)))
    return 1 - float(np.mean(np.asarray(means[power - 1], np.float64) ** (1 / power)))


def filters(generated: Molecules) -> float:
    return float(features.values(generated, "filters").mean()) if generated._distinct else math.nan


def wasserstein(generated: Molecules, reference: Molecules, name: str) -> float:
    from scipy.stats import wasserstein_distance

    if not generated._distinct:
        return math.nan
    return float(
        wasserstein_distance(features.values(generated, name), features.values(reference, name))
    )


def nspdk(generated: Molecules, reference: Molecules) -> float:
    if not generated._distinct:
        return math.nan
    return nspdk_mmd(_nspdk_graphs(reference), _nspdk_graphs(generated))


def _nspdk_graphs(found: Molecules) -> GraphSet:
    graphs = found.to_graphs()
    kinds = graphs.arrays.edge_labels
    if kinds is not None:
        # GDSS labels a bond with the whole part of its order, which is 1 if it is aromatic.
        graphs = graphs.with_arrays(
            graphs.arrays._replace(edge_labels=np.where(kinds == 4, 1, kinds))
        )
    return graphs
