"""What RDKit says of one molecule. Only code that is about to use RDKit imports this."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Sequence
from functools import cache
from typing import Callable, Union

import numpy as np
from rdkit import Chem, RDConfig
from rdkit.Chem import QED, Descriptors, rdFingerprintGenerator
from rdkit.Chem.Scaffolds import MurckoScaffold

from graphgauge._base.errors import InputError
from graphgauge.io.smiles import MOLBLOCK_END
from graphgauge.molecules import filters

#: RDKit writes SMILES by recursion, and crashes the process when the stack runs out.
MOST_ATOMS = 5000
#: A large ring of small ones has exponentially many, and the SA score visits all their pairs.
MOST_RINGS = 1000
#: Scaffolds and Bertz's index take cubic time.
MOST_ATOMS_IF_CUBIC = 1000

Feature = Union[float, str, bytes, Sequence[float]]

_GUACAMOL = (
    *("MolLogP", "MolWt", "TPSA", "NumHAcceptors", "NumHDonors", "NumRotatableBonds"),
    *("NumAliphaticRings", "NumAromaticRings"),
)


def canonical(text: str) -> str:
    """The canonical SMILES of a SMILES string or a mol block, or "" if it is invalid."""
    if MOLBLOCK_END in text:
        mol = Chem.MolFromMolBlock(text)
        return "" if mol is None else canonical(written(mol))
    # RDKit would stop at a strange character, and take what came before for the molecule.
    if not text.isascii() or not text.replace("\t", " ").isprintable():
        return ""
    if len(text) > MOST_ATOMS:
        draft = Chem.MolFromSmiles(text, sanitize=False)
        if draft is None or Chem.DetectChemistryProblems(draft, Chem.SANITIZE_PROPERTIES):
            return ""
        _check_size(draft.GetNumAtoms(), MOST_ATOMS, "atoms")
    mol = Chem.MolFromSmiles(text)
    if mol is None:
        return ""
    _check_size(mol.GetRingInfo().NumRings(), MOST_RINGS, "rings")
    return written(mol)


def written(mol: Chem.Mol) -> str:
    """A molecule's SMILES."""
    _check_size(mol.GetNumAtoms(), MOST_ATOMS, "atoms")
    return str(Chem.MolToSmiles(mol))


def _check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"a molecule has {count:,} {what}, and the limit is {limit:,}; "
            "to count it as invalid, put None in its place"
        )


def parsed(smiles: str) -> Chem.Mol:
    """The molecule of canonical SMILES. RDKit can't sanitise a very few that it wrote itself."""
    mol = Chem.MolFromSmiles(smiles)
    if mol is None:
        mol = Chem.MolFromSmiles(smiles, sanitize=False)
        Chem.SanitizeMol(mol, Chem.SANITIZE_ALL ^ Chem.SANITIZE_KEKULIZE, catchErrors=True)
    return mol


def features(names: Sequence[str], smiles: str) -> list[Feature]:
    """The named `FEATURES` of a valid molecule, which is parsed once for them all."""
    mol = parsed(smiles)
    return [FEATURES[name](mol) for name in names]


def flat(smiles: str) -> str:
    """Canonical SMILES without stereochemistry and isotopes."""
    return str(Chem.MolToSmiles(parsed(smiles), isomericSmiles=False))


def largest_fragment(smiles: str) -> str:
    """The first of the fragments with most atoms."""
    return max(smiles.split("."), key=lambda piece: parsed(piece).GetNumAtoms())


def graph(smiles: str) -> tuple[list[str], list[tuple[int, int, int]]]:
    """The element of each atom, and each bond's ends and class: its order, or 4 if aromatic."""
    mol = parsed(smiles)
    bonds = []
    for bond in mol.GetBonds():
        order = bond.GetBondTypeAsDouble()
        kind = 4 if order == 1.5 else int(order)
        bonds.append((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), kind))
    return [atom.GetSymbol() for atom in mol.GetAtoms()], bonds


@cache
def _morgan(bits: int) -> Callable[[Chem.Mol], bytes]:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=bits)
    return lambda mol: np.packbits(generator.GetFingerprintAsNumPy(mol)).tobytes()


@cache
def _sa_score() -> Callable[[Chem.Mol], float]:
    # RDKit's Contrib folder is not a package in every distribution.
    path = os.path.join(RDConfig.RDContribDir, "SA_Score", "sascorer.py")
    spec = importlib.util.spec_from_file_location("sascorer", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    score: Callable[[Chem.Mol], float] = module.calculateScore
    return score


def _scaffold(mol: Chem.Mol) -> str:
    """The Bemis-Murcko scaffold, or "" if it has fewer than two rings."""
    if mol.GetRingInfo().NumRings() < 2:
        return ""
    _check_size(mol.GetNumAtoms(), MOST_ATOMS_IF_CUBIC, "atoms to find a scaffold in")
    try:
        scaffold = MurckoScaffold.GetScaffoldForMol(mol)
    except (ValueError, RuntimeError):
        return ""
    return written(scaffold) if scaffold.GetRingInfo().NumRings() >= 2 else ""


def _guacamol_properties(mol: Chem.Mol) -> list[float]:
    _check_size(mol.GetNumAtoms(), MOST_ATOMS_IF_CUBIC, "atoms for Bertz's index")
    values = [getattr(Descriptors, name)(mol) for name in ("BertzCT", *_GUACAMOL)]
    return [value if np.isfinite(value) else 0.0 for value in values]


FEATURES: dict[str, Callable[[Chem.Mol], Feature]] = {
    "morgan1024": lambda mol: _morgan(1024)(mol),
    "morgan4096": lambda mol: _morgan(4096)(mol),
    "fragments": lambda mol: str(Chem.MolToSmiles(Chem.FragmentOnBRICSBonds(mol))),
    "scaffold": _scaffold,
    "filters": filters.passes,
    "logp": Descriptors.MolLogP,
    "sa": lambda mol: _sa_score()(mol),
    "qed": QED.qed,
    "weight": Descriptors.MolWt,
    "guacamol": _guacamol_properties,
}
