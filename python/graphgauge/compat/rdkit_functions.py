"""DiGress's ``analysis/rdkit_functions.py``: the validity, uniqueness and novelty of molecules."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from typing import Optional, Protocol

import numpy as np

from graphgauge._base.errors import InputError, import_extra
from graphgauge._base.types import Ints
from graphgauge.graphs import GraphSet
from graphgauge.graphs.arrays import as_array
from graphgauge.molecules.structures import Structures

__all__ = ["BasicMolecularMetrics", "compute_molecular_metrics"]

#: Pairs of atom types and edge types, as tensors or arrays.
Samples = Sequence[Sequence[object]]
Smiles = list[Optional[str]]
#: The four shares, the distinct SMILES, the counts of components, and each sample's SMILES.
Evaluation = tuple[list[float], list[str], dict[str, float], Smiles]


class DatasetInfo(Protocol):
    atom_decoder: Sequence[str]
    remove_h: bool


class BasicMolecularMetrics:
    """Validity, uniqueness and novelty of ``[atom_types, edge_types]`` samples. Nothing is printed.

    Args:
        dataset_info: Its ``atom_decoder`` lists the element of each atom type.
        train_smiles: For novelty. As in DiGress, they are compared as they are written.

    >>> from types import SimpleNamespace
    >>> metrics = BasicMolecularMetrics(SimpleNamespace(atom_decoder=["C", "O"]), ["CO"])
    >>> metrics.evaluate([([0, 1], [[0, 1], [1, 0]]), ([0, 1], [[0, 3], [3, 0]])])[0]
    [0.5, 1.0, 1.0, 0.5]
    """

    def __init__(
        self, dataset_info: DatasetInfo, train_smiles: Collection[str] | None = None
    ) -> None:
        self.atom_decoder = dataset_info.atom_decoder
        self.dataset_info = dataset_info
        self.dataset_smiles_list = train_smiles

    def compute_validity(self, generated: Samples) -> tuple[list[str], float, Ints, Smiles]:
        """The valid SMILES, their share, their numbers of components, and all with ``None``."""
        smiles, components = _structures(generated, self.atom_decoder).read("strict")
        valid = list(filter(None, smiles))
        return (
            valid,
            len(valid) / len(smiles),
            components[components > 0],
            [s or None for s in smiles],
        )

    def compute_relaxed_validity(self, generated: Samples) -> tuple[list[str], float]:
        """The SMILES that are valid once charges are added, and their share."""
        smiles, _ = _structures(generated, self.atom_decoder).read("relaxed")
        valid = list(filter(None, smiles))
        return valid, len(valid) / len(smiles)

    def compute_uniqueness(self, valid: Sequence[str]) -> tuple[list[str], float]:
        """The distinct SMILES, and their share."""
        distinct = list(dict.fromkeys(valid))
        return distinct, len(distinct) / len(valid)

    def compute_novelty(self, unique: Sequence[str]) -> tuple[list[str] | int, float]:
        """The SMILES that are not in the training set, and their share; 1 and 1 without one."""
        if self.dataset_smiles_list is None:
            return 1, 1
        known = set(self.dataset_smiles_list)
        novel = [smiles for smiles in unique if smiles not in known]
        return novel, len(novel) / len(unique)

    def evaluate(self, generated: Samples) -> Evaluation:
        """Validity, relaxed validity, uniqueness and novelty (-1 if unknown), and the details."""
        _, validity, components, all_smiles = self.compute_validity(generated)
        relaxed, relaxed_validity = self.compute_relaxed_validity(generated)
        unique, uniqueness = self.compute_uniqueness(relaxed) if relaxed else ([], 0.0)
        novelty = -1.0
        if unique and self.dataset_smiles_list is not None:
            novelty = self.compute_novelty(unique)[1]
        sizes = components if len(components) else np.zeros(1, np.int64)
        counts = {"nc_min": sizes.min(), "nc_max": sizes.max(), "nc_mu": sizes.mean()}
        return [validity, relaxed_validity, uniqueness, novelty], unique, counts, all_smiles


def compute_molecular_metrics(
    molecule_list: Samples, train_smiles: Collection[str] | None, dataset_info: DatasetInfo
) -> tuple[dict[str, float], Evaluation, Smiles]:
    """Stability and `BasicMolecularMetrics`. The figures are logged if a wandb run is open.

    Args:
        molecule_list: ``[atom_types, edge_types]`` samples.
        train_smiles: For novelty, or ``None``.
        dataset_info: Has ``atom_decoder`` and ``remove_h``.

    Returns:
        The stabilities, which are -1 without hydrogens; the result of ``evaluate``; all SMILES.

    Raises:
        InputError: If there is no sample, or a type names no element or bond.

    >>> from types import SimpleNamespace
    >>> info = SimpleNamespace(atom_decoder=["H", "F"], remove_h=False)
    >>> compute_molecular_metrics([([0, 1], [[0, 1], [1, 0]])], None, info)[0]
    {'mol_stable': 1.0, 'atm_stable': 1.0}
    """
    stability: dict[str, float] = {"mol_stable": -1, "atm_stable": -1}
    if not dataset_info.remove_h:
        atoms, molecules = _structures(molecule_list, dataset_info.atom_decoder).stability()
        stability = {"mol_stable": molecules, "atm_stable": atoms}
        _log(stability)
    found = BasicMolecularMetrics(dataset_info, train_smiles).evaluate(molecule_list)
    shares, _, counts, all_smiles = found
    named = dict(zip(["Validity", "Relaxed Validity", "Uniqueness", "Novelty"], shares))
    _log({**named, "nc_max": counts["nc_max"], "nc_mu": counts["nc_mu"]})
    return stability, found, all_smiles


def _structures(samples: Samples, atoms: Sequence[str]) -> Structures:
    import_extra("rdkit.Chem", "molecules")
    if not len(samples):
        raise InputError("there are no molecules")
    pairs = []
    for atom_types, edge_types in samples:
        upper = np.triu(as_array(edge_types, "edge_types"), 1)
        pairs.append((atom_types, upper + upper.T))
    return Structures.of(GraphSet(pairs), atoms)


def _log(figures: dict[str, float]) -> None:
    wandb = sys.modules.get("wandb")
    if wandb is not None and wandb.run:
        wandb.log(figures)
