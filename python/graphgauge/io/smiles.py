"""Telling molecules from graphs and paths, without RDKit."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from graphgauge._base.errors import InputError

_POINTER = (
    "use graphgauge.molecules.evaluate (graphgauge molecules), "
    "or molecules.Molecules(...).to_graphs() for their graphs"
)
#: How each record of an SDF file ends its atoms and bonds.
MOLBLOCK_END = "\nM  END"

ATOM = r"\[[^\[\]\s]+\]|Cl|Br|[BCNOPSFIbcnops]"
_SMILES = re.compile(rf"(?:{ATOM})(?:{ATOM}|[-=#:/\\().%\d*])*")
_TOP = 50


def is_smiles(text: str) -> bool:
    """Whether ``text`` is spelled like SMILES, with every ring closed. Ids such as n1 are not."""
    if not _SMILES.fullmatch(text):
        return False
    closures = Counter(re.findall(r"\d", re.sub(ATOM, "", text)))
    return all(count % 2 == 0 for count in closures.values())


def _mostly_smiles(texts: Sequence[str]) -> bool:
    """Whether these are molecules, and not names that happen to be spelled like some."""
    found = list(filter(is_smiles, texts[:_TOP]))
    has_chain = any(len(text) > 2 and "c" in text.lower() for text in found)
    return has_chain and 2 * len(found) >= len(texts[:_TOP])


def refuse_molecules(items: Sequence[object]) -> None:
    """Point elsewhere if what should be graphs, or their paths, is SMILES or RDKit molecules."""
    texts = [item for item in items[:_TOP] if isinstance(item, str) and not os.path.exists(item)]
    if _mostly_smiles(texts) or any(hasattr(type(item), "GetNumAtoms") for item in items[:_TOP]):
        raise InputError(f"these are molecules, not graphs; {_POINTER}")


def refuse_molecule_file(data: bytes) -> None:
    """The same if a text file is SDF or a list of SMILES. Edges between molecules are neither."""
    head = data[:16384].decode(errors="replace")
    rows = [re.split(r'[\s,;"]+', line.strip('" ')) for line in head.splitlines() if line.strip()]
    columns = list(zip_longest(*rows, fillvalue=""))
    found = list(filter(_mostly_smiles, columns))
    is_list = len(found) == 1
    if is_list and len(columns) > 1:
        # Genes and airports can be spelled like chains, and a network's nodes recur.
        has_syntax = any(re.search(r"[(=\[]|[Cc]1\w+1", text) for text in found[0])
        recurs = any(len(set(ids)) < len(ids) for ids in columns[:2])
        is_list = "smiles" in found[0][0].lower() or (has_syntax and not recurs)
    if is_list or MOLBLOCK_END in head:
        raise InputError(
            f"it holds molecules; {_POINTER}. If it lists edges, name source= and target="
        )
