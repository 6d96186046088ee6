"""GuacaMol's distribution-learning benchmarks, each of which draws from the list of samples."""

from __future__ import annotations

import math
import re

import numpy as np

from graphgauge._base.types import Floats, Ints
from graphgauge.molecules import features, figures, tanimoto
from graphgauge.molecules.chemnet import ChemNet
from graphgauge.molecules.set import Molecules, of_canonical
from graphgauge.molecules.workers import each

#: The molecules that each benchmark takes.
SIZE = 10_000
#: The properties that come first take any value, and the others whole numbers.
_CONTINUOUS = 4


def valid(generated: Molecules) -> float:
    return float(generated.valid[:SIZE].mean())


def unique(generated: Molecules) -> float:
    drawn, total = _draw(generated, distinct=False)
    return figures.ratio(len(flat(drawn)._distinct), total)


def novel(generated: Molecules, train: Molecules) -> float:
    drawn, total = _draw(generated, distinct=True)
    return figures.ratio(len(set(flat(drawn)._distinct).difference(flat(train)._distinct)), total)


def fcd_score(generated: Molecules, reference: Molecules, network: ChemNet) -> float:
    drawn, _ = _draw(generated, distinct=False)
    return math.exp(-0.2 * figures.fcd(drawn, _subset(reference), network, "fcd"))


def kl_score(generated: Molecules, reference: Molecules) -> float:
    sides = flat(_subset(reference)), flat(_draw(generated, distinct=True)[0])
    if any(len(side._distinct) < 2 for side in sides):
        return math.nan
    base, sample = map(_properties, sides)
    divergences = [
        _continuous(p, q) if column <= _CONTINUOUS else _discrete(p, q)
        for column, (p, q) in enumerate(zip(base.T, sample.T))
    ]
    return float(np.exp(-np.array(divergences)).mean())


def runs_short(generated: Molecules) -> bool:
    """Whether a benchmark would have drawn more samples than there are."""
    return any(_draw(generated, distinct)[1] < SIZE for distinct in (False, True))


def _draw(generated: Molecules, distinct: bool) -> tuple[Molecules, int]:
    """The valid or the distinct molecules that GuacaMol gets, and the count that it divides by.

    It asks for as many as it still lacks until it has drawn 10 or 2 times `SIZE`, and a model
    that then lacks some is penalised. A list that ends sooner is not.
    """
    most = SIZE * (2 if distinct else 10)
    end, codes = 0, generated._codes[:0]
    while len(codes) < SIZE and end < min(most, len(generated)):
        end += SIZE - len(codes)
        codes = generated._codes[:end][generated.valid[:end]]
        if distinct:
            # Molecules are numbered in the order of their first samples.
            codes = np.arange(codes.max(initial=-1) + 1)
    total = SIZE if most <= min(end, len(generated)) else len(codes)
    return _taken(generated, "distinct" if distinct else "valid", codes), total


def _subset(reference: Molecules) -> Molecules:
    """The same molecules as GuacaMol takes of its training set."""
    chosen = np.random.RandomState(42).permutation(len(reference))[:SIZE]
    return _taken(reference, "subset", reference._codes[chosen])


def _taken(found: Molecules, name: str, codes: Ints) -> Molecules:
    smiles = (found._distinct[code] for code in codes.tolist() if code >= 0)
    return found._view(f"guacamol {name}", lambda: of_canonical(smiles))


def flat(found: Molecules) -> Molecules:
    """The distinct molecules, once stereochemistry and isotopes are ignored."""
    from graphgauge.molecules import chemistry

    def flatten() -> Molecules:
        marked = list(filter(re.compile(r"[@/\\]|\[\d").search, found._distinct))
        plain = dict(zip(marked, each("Removing stereochemistry", chemistry.flat, marked, 2e-4)))
        return of_canonical(dict.fromkeys(plain.get(text, text) for text in found._distinct))

    return found._view("flat", flatten)


def _properties(found: Molecules) -> Floats:
    """For each molecule, its nearest Tanimoto in its own set, then nine properties."""
    features.describe(found, ["guacamol", "morgan4096"])
    rows = features.fingerprints(found, 4096)
    nearest = tanimoto.nearest(rows, rows, skip_self=True)
    return np.column_stack([nearest, features.values(found, "guacamol")])


def _continuous(base: Floats, sample: Floats) -> float:
    from scipy.stats import entropy, gaussian_kde

    if np.ptp(base) == 0 or np.ptp(sample) == 0:
        return math.nan
    points = np.linspace(min(base.min(), sample.min()), max(base.max(), sample.max()), 1000)
    return float(entropy(*(gaussian_kde(side)(points) + 1e-10 for side in (base, sample))))


def _discrete(base: Floats, sample: Floats) -> float:
    from scipy.stats import entropy

    p, edges = np.histogram(base, 10, density=True)
    with np.errstate(invalid="ignore"):
        q, _ = np.histogram(sample, edges, density=True)
        return float(entropy(p + 1e-10, q + 1e-10))
