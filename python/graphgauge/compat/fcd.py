"""Drop-in for the ``fcd`` package, which needs no torch. The weights are the package's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, Union

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats, PathLike
from graphgauge.molecules import chemnet
from graphgauge.scores.frechet import fit_gaussian, gaussian_distance

__all__ = ["get_fcd", "get_predictions", "load_ref_model"]


class _TorchLayer(Protocol):
    def state_dict(self) -> Mapping[str, object]: ...


#: What ``load_ref_model`` returns, here or in ``fcd``.
Model = Union[chemnet.ChemNet, Iterable[_TorchLayer]]


def load_ref_model(model_path: PathLike | None = None) -> chemnet.ChemNet:
    """ChemNet, from a file or from an installed ``fcd_torch`` or ``fcd``."""
    return chemnet.load(model_path)


def get_predictions(
    model: Model,
    smiles_list: Iterable[str],
    batch_size: int = 128,
    n_jobs: int = 1,
    device: object = None,
) -> chemnet.Singles:
    """ChemNet's 512 outputs for each string. The last three arguments have no effect."""
    if not isinstance(model, chemnet.ChemNet):
        states = (layer.state_dict() for layer in model)
        model = chemnet.of_tensors([state for state in states if state])
    return model.activations(smiles_list, "fcd")


def get_fcd(
    smiles1: Sequence[str],
    smiles2: Sequence[str],
    model: Model | None = None,
    device: object = None,
) -> float:
    """The Fréchet ChemNet distance. As in the original, strings are not made canonical first.

    Args:
        smiles1: The first set of SMILES.
        smiles2: The second set.
        model: A result of ``load_ref_model``, from here or from ``fcd``.
        device: Has no effect.

    Returns:
        The squared Fréchet distance between ChemNet's outputs.

    Raises:
        InputError: If a set has fewer than two strings, or there are no weights.

    >>> get_fcd(["CCO", "CCN"], ["CCO", "CCC"])  # doctest: +SKIP
    """
    if min(len(smiles1), len(smiles2)) < 2:
        raise InputError(f"FCD needs two SMILES a side, not {len(smiles1):,} and {len(smiles2):,}")
    network = chemnet.load() if model is None else model
    return gaussian_distance(_gaussian(network, smiles1), _gaussian(network, smiles2))


def _gaussian(model: Model, smiles: Sequence[str]) -> Floats:
    counts = Counter(smiles)
    distinct = list(counts)

    def outputs(rows: slice) -> Floats:
        return get_predictions(model, distinct[rows]).astype(np.float64)

    return fit_gaussian(outputs, np.array(list(counts.values())))
