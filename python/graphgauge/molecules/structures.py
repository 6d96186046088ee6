"""The atoms and bonds that a model gave, before RDKit has judged them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import NamedTuple, Union, cast

import numpy as np

from graphgauge._base.errors import InputError, import_extra
from graphgauge._base.types import Bools, Ints
from graphgauge.graphs import GraphSet
from graphgauge.molecules.workers import each

#: The element of each node class, as a symbol or an atomic number.
Atoms = Union[Sequence[Union[str, int]], Mapping[int, Union[str, int]]]

TENSORS = (
    "Each sample is one [X, E] pair of class numbers, which argmax(-1) makes of one-hot tensors. "
    "For a batch, pass GraphSet.from_adjacency(E, node_mask, node_labels=X, edge_labels=True)"
)
_BOND_CLASSES = {1: 1, 2: 2, 3: 3, 4: 4, "SINGLE": 1, "DOUBLE": 2, "TRIPLE": 3, "AROMATIC": 4}
#: The sums of bond classes at which DiGress calls an atom stable.
_STABLE = {
    **dict.fromkeys(["H", "F", "Cl", "Br", "I"], (1,)),
    **dict.fromkeys(["B", "N", "Al", "As"], (3,)),
    **dict.fromkeys(["C", "Si", "S"], (4,)),
    **{"O": (2,), "P": (3, 5), "Bi": (3, 5), "Hg": (1, 2), "Se": (2, 4, 6)},
}


class Structures(NamedTuple):
    """Graphs with atomic numbers, and with each bond as two atoms of its graph and a class."""

    atom_starts: Ints
    atoms: Ints
    bond_starts: Ints
    bonds: Ints

    @classmethod
    def of(cls, graphs: GraphSet, atoms: Atoms | None) -> Structures:
        node_starts, arc_starts, neighbors, node_labels, edge_labels = graphs.arrays
        if node_labels is None or (edge_labels is None and len(neighbors)):
            raise InputError(f"molecules need a class for each node and each edge. {TENSORS}")
        names = graphs.label_names
        classes, of_node = np.unique(node_labels, return_inverse=True)
        numbers = [_element(names.get(label, label), atoms) for label in classes.tolist()]
        labels, of_arc = np.unique([] if edge_labels is None else edge_labels, return_inverse=True)
        kinds = [_bond_class(names.get(label, label)) for label in labels.tolist()]

        within = np.arange(len(node_labels)) - np.repeat(node_starts[:-1], graphs.num_nodes)
        sources = np.repeat(within, np.diff(arc_starts))
        arcs = np.column_stack([sources, neighbors, np.array(kinds, np.int64)[of_arc]])
        bonds = arcs[sources < neighbors]
        return cls(
            node_starts, np.array(numbers, np.int64)[of_node], arc_starts[node_starts] // 2, bonds
        )

    def read(self, rule: str) -> tuple[list[str], Ints]:
        """Both results of a rule in `building` for each graph. Equal graphs are built once."""
        from graphgauge.molecules import building

        atoms, bonds = self.atoms.tolist(), list(map(tuple, self.bonds.tolist()))
        starts = list(zip(self.atom_starts.tolist(), self.bond_starts.tolist()))
        graphs = [
            (tuple(atoms[first[0] : last[0]]), tuple(bonds[first[1] : last[1]]))
            for first, last in zip(starts, starts[1:])
        ]
        distinct = list(dict.fromkeys(graphs))
        built = dict(zip(distinct, each("Building", getattr(building, rule), distinct, 3e-4)))
        found = [built[graph] for graph in graphs]
        return [smiles for smiles, _ in found], np.array([count for _, count in found], np.int64)

    def stability(self) -> tuple[float, float]:
        """The fractions of the atoms that are stable, and of the molecules in which all are."""
        sizes = np.diff(self.atom_starts)
        ends = (
            self.bonds[:, :2] + np.repeat(self.atom_starts[:-1], np.diff(self.bond_starts))[:, None]
        )
        valences = np.bincount(ends.ravel(), self.bonds[:, 2].repeat(2), len(self.atoms))
        stable: Bools = np.zeros(len(self.atoms), bool)
        for symbol, allowed in _STABLE.items():
            stable |= (self.atoms == _element(symbol, None)) & np.isin(valences, allowed)
        unstable = np.unique(np.repeat(np.arange(len(sizes)), sizes)[~stable])
        return float(stable.sum() / max(len(stable), 1)), 1 - len(unstable) / len(sizes)


def _element(label: object, atoms: Atoms | None) -> int:
    """The atomic number behind a node's label: a class in ``atoms``, or a symbol."""
    if isinstance(label, int):
        if isinstance(atoms, str) or not hasattr(atoms, "__getitem__"):
            raise InputError("atoms must list the element of each node class, as ['C', 'N', 'O']")
        elements = (
            atoms if isinstance(atoms, Mapping) else dict(enumerate(cast("Sequence[str]", atoms)))
        )
        if label not in elements:
            raise InputError(f"a node has the class {label}, and atoms has only {list(elements)}")
        label = elements[label]
    table = import_extra("rdkit.Chem", "molecules").GetPeriodicTable()
    for number in range(1, 119):
        if label == (number if isinstance(label, Integral) else table.GetElementSymbol(number)):
            return number
    raise InputError(f"{label!r} is neither an element's symbol nor an atomic number")


def _bond_class(label: object) -> int:
    if label not in _BOND_CLASSES:
        raise InputError(f"an edge has the class {label!r}; bonds are 1, 2 and 3, or 4 if aromatic")
    return _BOND_CLASSES[label]
