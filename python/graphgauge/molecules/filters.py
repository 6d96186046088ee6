"""MOSES's filters, with a screen that rules out most patterns before any is matched."""

from __future__ import annotations

import csv
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, DataStructs, RDConfig

_CHARGED_OR_RARE = Chem.MolFromSmarts("[!+0,!#1&!#6&!#7&!#8&!#9&!#16&!#17&!#35]")


def passes(mol: Chem.Mol) -> bool:
    """Whether a molecule passes all of the filters."""
    has_large_ring = any(len(ring) >= 8 for ring in mol.GetRingInfo().AtomRings())
    if has_large_ring or mol.HasSubstructMatch(_CHARGED_OR_RARE):
        return False
    with_hydrogens = Chem.AddHs(mol)
    if any(map(with_hydrogens.HasSubstructMatch, candidates(mol))):
        return False
    return Chem.MolFromSmiles(Chem.MolToSmiles(mol, isomericSmiles=False)) is not None


def candidates(mol: Chem.Mol) -> list[Chem.Mol]:
    """The patterns that could match: a substructure sets no bit that its molecule does not."""
    missing = (_screens() & ~_fingerprint(mol)).any(axis=1)
    every = patterns()
    return [every[index] for index in np.flatnonzero(~missing).tolist()]


@cache
def patterns() -> list[Chem.Mol]:
    """The PAINS patterns that RDKit ships, with MOSES's own in place of some and beside them."""
    with Path(RDConfig.RDDataDir, "Pains", "wehi_pains.csv").open(encoding="utf-8") as file:
        named = {name: smarts for smarts, name in csv.reader(file)}
    for line in Path(__file__).with_name("patterns.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            name, smarts = line.split()
            named[name] = smarts
    return list(map(Chem.MolFromSmarts, named.values()))


@cache
def _screens() -> NDArray[np.uint64]:
    return np.array([_fingerprint(_heavy_part(pattern)) for pattern in patterns()])


def _heavy_part(pattern: Chem.Mol) -> Chem.Mol:
    """A pattern less each end that might be a hydrogen. Without those, screening is far quicker."""
    part = Chem.RWMol(pattern)
    for atom in reversed(list(pattern.GetAtoms())):
        # RDKit gives an atom that has a choice of elements the number 0.
        if atom.GetDegree() <= 1 and atom.GetAtomicNum() <= 1:
            part.RemoveAtom(atom.GetIdx())
    return part


def _fingerprint(mol: Chem.Mol) -> NDArray[np.uint64]:
    return np.frombuffer(DataStructs.BitVectToBinaryText(Chem.PatternFingerprint(mol)), np.uint64)
