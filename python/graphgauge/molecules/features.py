"""What the figures need of a set. Each is computed once for each distinct molecule, and kept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError
from graphgauge._base.progress import advance, stage
from graphgauge._base.types import Floats, Ints
from graphgauge.graphs.arrays import as_array
from graphgauge.io.tables import is_frame
from graphgauge.molecules import tanimoto
from graphgauge.molecules.chemnet import ChemNet
from graphgauge.molecules.set import Molecules, MoleculesLike, as_molecules
from graphgauge.molecules.tanimoto import Packed
from graphgauge.molecules.workers import each
from graphgauge.scores.frechet import fit_gaussian


def describe(found: Molecules, names: Iterable[str]) -> None:
    """Compute those of `chemistry.FEATURES` that the set lacks, in one pass."""
    from graphgauge.molecules import chemistry

    missing = [name for name in dict.fromkeys(names) if name not in found._kept]
    if not missing or not found._distinct:
        return
    function = partial(chemistry.features, missing)
    rows = each("Describing", function, found._distinct, 2.5e-4 * len(missing))
    for name, values in zip(missing, zip(*rows)):
        if isinstance(values[0], str):
            texts = [values[code] for code in found._valid_codes.tolist()]
            pieces = ".".join(texts).split(".") if name == "fragments" else texts
            keep_counts(found, name, Counter(filter(None, pieces)))
        elif isinstance(values[0], bytes):
            found._kept[name] = np.frombuffer(b"".join(values), np.uint8).reshape(len(values), -1)
        else:
            found._kept[name] = np.array(values, np.float64)


def keep_counts(found: Molecules, name: str, counted: Mapping[str, int]) -> None:
    found._kept[f"{name} counts"] = np.array(list(counted.values()), np.int64)
    found._kept[name] = np.array(list(counted), object)


def counts(found: Molecules, name: str) -> dict[str, int]:
    """How often each fragment or scaffold occurs."""
    describe(found, [name])
    return dict(zip(found._kept[name].tolist(), found._kept[f"{name} counts"].tolist()))


def values(found: Molecules, name: str) -> Floats:
    """A property of each valid sample."""
    describe(found, [name])
    return np.asarray(found._kept[name], np.float64)[found._valid_codes]


def fingerprints(found: Molecules, bits: int = 1024) -> Packed:
    """The Morgan bits of radius 2 of each distinct molecule."""
    describe(found, [f"morgan{bits}"])
    return np.asarray(found._kept.get(f"morgan{bits}", np.zeros((0, bits // 8))), np.uint8)


def chemnet_gaussian(found: Molecules, network: ChemNet, convention: str) -> Floats:
    """The Gaussian of ChemNet's outputs. They are never all held at once."""

    def outputs(rows: slice) -> Floats:
        block = network.activations(found._distinct[rows], convention)
        advance(len(block))
        return block.astype(np.float64)

    def fit() -> Floats:
        with stage("FCD", len(found._distinct)):
            return fit_gaussian(outputs, np.bincount(found._valid_codes))

    return np.asarray(found._keep(network.key(convention), fit), np.float64)


def nearest_tanimoto(
    queries: MoleculesLike | ArrayLike, references: MoleculesLike | ArrayLike
) -> Floats:
    """Each query's greatest Tanimoto similarity to a reference, exactly.

    Args:
        queries: Molecules, of which the 1,024 Morgan bits of radius 2 are taken; or a matrix of
            0 and 1, with one row for each molecule.
        references: The same. Invalid samples among them are ignored.

    Returns:
        One number for each query, or NaN if it is invalid. Two rows of zeros score 1.

    Raises:
        InputError: If there is no reference, an entry is not 0 or 1, or the widths differ.

    >>> nearest_tanimoto([[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [1, 1, 1]]).round(2)
    array([0.67, 0.33])
    >>> nearest_tanimoto(["OCC", "no molecule"], ["CCN", "CCO"])
    array([ 1., nan])
    """
    rows, codes, width = _packed(queries, "queries")
    others, _, other_width = _packed(references, "references")
    if width != other_width:
        raise InputError(f"the queries have {width:,} bits, and the references {other_width:,}")
    if not len(others):
        raise InputError("there is no valid molecule among the references")
    return np.append(tanimoto.nearest(rows, others), np.nan)[codes]


def _packed(source: object, name: str) -> tuple[Packed, Ints, int]:
    """Packed rows, each sample's row or -1, and the number of bits."""
    if isinstance(source, (list, tuple)):
        is_matrix = (
            bool(source) and hasattr(source[0], "__len__") and not isinstance(source[0], str)
        )
    else:
        is_matrix = getattr(source, "ndim", 0) > 1 and not is_frame(source)
    if not is_matrix:
        found = as_molecules(cast(MoleculesLike, source))
        return fingerprints(found), found._codes, 1024
    bits = as_array(source, name)
    is_whole = bits.dtype.kind in "bu" and bits.max(initial=0) <= 1
    if bits.ndim != 2 or not (is_whole or ((bits == 0) | (bits == 1)).all()):
        raise InputError(f"{name} must be molecules, or a matrix of 0 and 1 with a row for each")
    return np.packbits(bits if is_whole else bits == 1, axis=1), np.arange(len(bits)), bits.shape[1]
