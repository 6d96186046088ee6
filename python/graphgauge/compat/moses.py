"""``moses.get_all_metrics``, from the package ``molsets``, which no longer imports."""

from __future__ import annotations

import importlib.util
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError, check_int, several
from graphgauge.io.archives import load_zip
from graphgauge.io.files import open_file, reading
from graphgauge.io.stubs import settled
from graphgauge.io.tables import is_frame
from graphgauge.molecules import Molecules, chemnet, evaluate, features, figures
from graphgauge.molecules.files import read_molecules
from graphgauge.molecules.set import MoleculesLike, of_canonical

__all__ = ["get_all_metrics"]

#: What MOSES's ``compute_intermediate_statistics`` gives: arrays and counters, by figure.
Statistics = Mapping[str, Mapping[str, object]]

_AGAINST = ("FCD", "SNN", "Frag", "Scaf")
_PROPERTIES = ("logP", "SA", "QED", "weight")
_KEYS = {
    **{f"{name}/Test": name.lower() for name in _AGAINST},
    **{f"{name}/TestSF": f"{name.lower()}_sf" for name in _AGAINST},
    **{"IntDiv": "int_div", "IntDiv2": "int_div2", "Filters": "filters"},
    **{name: name.lower() for name in _PROPERTIES},
}


def get_all_metrics(
    gen: MoleculesLike,
    k: int | Sequence[int] | None = None,
    n_jobs: int = 1,
    device: str = "cpu",
    batch_size: int = 512,
    pool: object = None,
    test: MoleculesLike | None = None,
    test_scaffolds: MoleculesLike | None = None,
    ptest: Statistics | None = None,
    ptest_scaffolds: Statistics | None = None,
    train: Collection[str] | None = None,
) -> dict[str, float]:
    """MOSES's figures, under its names. A set that is left out is read from ``molsets``'s files.

    Args:
        gen: The generated SMILES.
        k: The counts for ``unique@k``; by default 1,000 and 10,000.
        n_jobs, device, batch_size, pool: These have no effect; see ``gg.set_num_threads``.
        test, test_scaffolds: SMILES, or anything else that ``Molecules`` takes.
        ptest, ptest_scaffolds: MOSES's statistics of those sets, which are used in their place.
        train: The training SMILES. As in MOSES, they are compared as they are written.

    Returns:
        The figures. Those that the valid molecules are too few for are NaN.

    Raises:
        InputError: If a set is left out and ``molsets`` is not installed, or ChemNet's weights
            are missing.

    >>> get_all_metrics(generated)["FCD/Test"]  # doctest: +SKIP
    0.4223...
    """
    firsts = [check_int("k", first, 1) for first in several([1000, 10_000] if k is None else k)]
    reference = _reference("test", test, ptest)
    scaffolds = _reference("test_scaffolds", test_scaffolds, ptest_scaffolds)
    if isinstance(train, (str, Path)) or is_frame(train):
        train = Molecules(train)._distinct
    elif train is None or not len(train):
        train = cast("list[str]", read_molecules(*open_file(_data("train.csv.gz")), None)[0])
    generated = Molecules(gen)
    scores = evaluate(reference, generated, metrics=_KEYS.values(), scaffolds=scaffolds).scores
    return {
        "valid": figures.valid(generated),
        **{f"unique@{first}": figures.unique(generated, first) for first in firsts},
        **{name: scores[key] for name, key in _KEYS.items()},
        "Novelty": figures.novel(generated, train),
    }


def _reference(
    name: str, smiles: MoleculesLike | None, statistics: Statistics | None
) -> MoleculesLike:
    if smiles is not None:
        return smiles if statistics is None else _of_statistics(statistics)
    if statistics is not None:
        raise InputError(f"p{name} needs the set that it describes, as {name}")
    path = _data(f"{name}_stats.npz")
    with reading(path):
        saved = cast("Mapping[str, ArrayLike]", load_zip(path.read_bytes(), None)[1])
        parts = np.asarray(saved["stats"]).item().items()
        return _of_statistics({n: {key: settled(own[key]) for key in own} for n, own in parts})


def _of_statistics(statistics: Statistics) -> Molecules:
    """A set of nameless molecules, of which all that the protocol asks is already known."""
    bits = np.asarray(statistics["SNN"]["fps"])
    found = of_canonical(map(str, range(len(bits))))
    found._kept["morgan1024"] = np.packbits(bits.astype(np.uint8, copy=False), axis=1)
    for name in _PROPERTIES:
        found._kept[name.lower()] = np.asarray(statistics[name]["values"], np.float64)
    for name, key in (("fragments", "Frag"), ("scaffold", "Scaf")):
        features.keep_counts(found, name, cast("Mapping[str, int]", statistics[key][key.lower()]))
    variances, directions = np.linalg.eigh(np.asarray(statistics["FCD"]["sigma"], np.float64))
    factor = (directions * np.sqrt(variances.clip(0))).T
    gaussian = np.vstack([np.asarray(statistics["FCD"]["mu"]), factor])
    found._kept[chemnet.load().key("fcd_torch")] = gaussian
    return found


def _data(name: str) -> Path:
    spec = importlib.util.find_spec("moses")
    for folder in getattr(spec, "submodule_search_locations", None) or ():
        if (path := Path(folder, "dataset", "data", name)).is_file():
            return path
    raise InputError(
        "MOSES's own sets come with its package, which need not import: run pip install --no-deps "
        "molsets, or pass test, test_scaffolds and train"
    )
