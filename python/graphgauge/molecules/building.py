"""Molecules from a model's atoms and bonds, by the rules of DiGress and of GDSS."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rdkit import Chem

from graphgauge.molecules.chemistry import written

#: Each bond's lower atom, its higher atom, and its class.
Bonds = Sequence[Sequence[int]]
#: The atomic numbers, and the bonds in ascending order.
Structure = tuple[Sequence[int], Bonds]

_BONDS = {
    1: Chem.BondType.SINGLE,
    2: Chem.BondType.DOUBLE,
    3: Chem.BondType.TRIPLE,
    4: Chem.BondType.AROMATIC,
}
#: The valence at which N, O and S are taken to have the charge +1.
_CHARGED_AT = {7: 4, 8: 3, 16: 3}


def strict(structure: Structure) -> tuple[str, int]:
    """The SMILES of the largest fragment or "" if invalid, and the number of fragments or 0."""
    return _largest(_built(*structure))


def relaxed(structure: Structure) -> tuple[str, int]:
    """The same, after charges are given to atoms that are one over their valence."""
    return _largest(_charged(*structure))


def corrected(structure: Structure) -> tuple[str, int]:
    """The longest SMILES left when no atom is over its valence, and 1 if no bond was lowered."""
    atoms, bonds = structure
    # GDSS walks the lower triangle, and the order of the bonds settles which one is lowered.
    mol = _charged(atoms, sorted((high, low, kind) for low, high, kind in bonds))
    is_intact = True
    while excess := _first_excess(mol):
        is_intact = False
        plain = [b for b in mol.GetAtomWithIdx(excess[0]).GetBonds() if not b.GetIsAromatic()]
        if not plain:
            return "", 0
        highest = max(plain, key=lambda bond: int(bond.GetBondType()))
        ends, order = (highest.GetBeginAtomIdx(), highest.GetEndAtomIdx()), highest.GetBondType()
        mol.RemoveBond(*ends)
        if int(order) > 1:
            mol.AddBond(*ends, _BONDS[int(order) - 1])
    return max(written(mol).split("."), key=len), int(is_intact)


def _built(atoms: Sequence[int], bonds: Bonds) -> Chem.RWMol:
    mol = Chem.RWMol()
    for number in atoms:
        mol.AddAtom(Chem.Atom(number))
    for first, second, kind in bonds:
        mol.AddBond(first, second, _BONDS[kind])
    return mol


def _charged(atoms: Sequence[int], bonds: Bonds) -> Chem.RWMol:
    mol = _built(atoms, bonds)
    if not _first_excess(mol):
        return mol
    # The originals look after each bond, and only at the first atom that is over its valence.
    mol = _built(atoms, [])
    for first, second, kind in bonds:
        mol.AddBond(first, second, _BONDS[kind])
        excess = _first_excess(mol)
        if excess and excess[1] == _CHARGED_AT.get(atoms[excess[0]]):
            mol.GetAtomWithIdx(excess[0]).SetFormalCharge(1)
    return mol


def _first_excess(mol: Chem.Mol) -> tuple[int, int] | None:
    """The first atom whose valence is not allowed, and that valence if RDKit tells it, or 0."""
    try:
        Chem.SanitizeMol(mol, Chem.SANITIZE_PROPERTIES)
    except Chem.AtomValenceException as error:
        valence = re.search(r", (\d+), ", str(error))
        return error.cause.GetAtomIdx(), int(valence[1]) if valence else 0
    return None


def _largest(mol: Chem.Mol) -> tuple[str, int]:
    has_failed = Chem.SanitizeMol(mol, catchErrors=True)
    try:
        # A failed attempt changes a molecule, and DiGress counts its pieces if they then pass.
        pieces = Chem.GetMolFrags(mol, asMols=True)
    except Chem.MolSanitizeException:
        return "", 0
    largest = max(pieces, key=lambda piece: piece.GetNumAtoms(), default=mol)
    if has_failed or Chem.SanitizeMol(largest, catchErrors=True):
        return "", len(pieces)
    return written(largest), len(pieces)
