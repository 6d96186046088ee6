"""A set of samples, each a molecule or invalid, which keeps what is computed from it."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Callable, Union

import numpy as np

from graphgauge._base.errors import InputError, import_extra
from graphgauge._base.interrupts import interruptible
from graphgauge._base.types import Bools, GraphsLike, Ints, PathLike
from graphgauge.graphs import GraphSet, as_graphs
from graphgauge.graphs.set import set_of
from graphgauge.io.container import stored_kind
from graphgauge.io.files import open_file, reading
from graphgauge.io.smiles import MOLBLOCK_END, is_smiles
from graphgauge.io.tables import Column, Frame, frame_table, is_frame
from graphgauge.molecules import stored
from graphgauge.molecules.files import column_of, read_molecules, refuse_other_notations
from graphgauge.molecules.stored import Array
from graphgauge.molecules.structures import TENSORS, Atoms, Structures
from graphgauge.molecules.workers import each

#: Anything that ``Molecules`` takes, a ``Molecules`` included.
MoleculesLike = Union[Iterable[object], Frame, PathLike]


class Molecules:
    """Samples in their order, each a molecule or invalid.

    A set keeps whatever is computed from it, so pass the same one again as a reference.

    Args:
        source: SMILES strings or RDKit molecules, with ``None`` for an invalid sample; a frame; or
            the path of lines, a table, an SDF file or a saved set, perhaps compressed.
        column: The name of the column of SMILES, or its position from 0, if that is not plain.
        encoding: That of a text file, if it is not UTF-8.

    Raises:
        InputError: If RDKit is not installed, the source holds something else or could be read
            in two ways, or a molecule has over 5,000 atoms or 1,000 rings.

    >>> found = Molecules(["OCC", "C1=CC=CC=C1", "C(C)(C)(C)(C)C", "CCO"])
    >>> found
    <Molecules: 4 samples, 3 valid, 2 distinct>
    >>> found.smiles
    ['CCO', 'c1ccccc1', None, 'CCO']
    """

    #: The canonical SMILES of the distinct molecules, in the order of their first samples.
    _distinct: list[str]
    #: Each sample's place among those, or -1.
    _codes: Ints
    _structures: Structures | None
    #: Results by name, and other sets that were made from this one. Both are saved with it.
    _kept: dict[str, Array]
    _views: dict[str, Molecules]
    #: How the file was read.
    notes: tuple[str, ...] = ()

    def __init__(
        self, source: MoleculesLike, *, column: Column | None = None, encoding: str | None = None
    ) -> None:
        import_extra("rdkit.Chem", "molecules")
        if isinstance(source, Molecules):
            vars(self).update(vars(source))
        elif isinstance(source, (str, os.PathLike)):
            self._read(source, column, encoding)
        elif is_frame(source):
            self._fill(_canonical(column_of(frame_table(source), column)))
        else:
            self._fill(_canonical(source))
            if not self._distinct and isinstance(source, (list, tuple)):
                _refuse_paths(source)

    @classmethod
    def from_graphs(cls, graphs: GraphsLike, atoms: Atoms | None = None) -> Molecules:
        """Read a model's graphs. Each stands for its largest fragment, if the whole is valid.

        The graphs are kept, for the protocols that charge atoms or correct bonds.

        Args:
            graphs: ``[X, E]`` pairs, a labelled ``GraphSet``, or the path of one. Edge classes
                are 1, 2 and 3, and 4 for aromatic.
            atoms: The element of each node class, as a symbol or an atomic number. Nodes that are
                labelled with symbols need none.

        Returns:
            One sample for each graph.

        Raises:
            InputError: If labels are missing, or a class names no element or bond.

        >>> ethanal = [0, 0, 1], [[0, 1, 0], [1, 0, 2], [0, 2, 0]]
        >>> Molecules.from_graphs([ethanal], atoms=["C", "O"]).smiles
        ['CC=O']
        """
        import_extra("rdkit.Chem", "molecules")
        found = object.__new__(cls)
        try:
            converted = as_graphs(graphs)
        except InputError as cause:
            if isinstance(graphs, (str, os.PathLike)):
                raise
            raise InputError(f"{cause}. {TENSORS}") from None
        found._build(Structures.of(converted, atoms))
        return found

    @property
    def smiles(self) -> list[str | None]:
        """Each sample's canonical SMILES, or ``None`` if it is invalid."""
        return list(self)

    @property
    def valid(self) -> Bools:
        """Whether each sample is a molecule."""
        return self._codes >= 0

    def to_graphs(self) -> GraphSet:
        """The graphs of the valid samples, with repeats, and without hydrogens.

        Nodes are labelled with element symbols, and edges with 1, 2, 3, or 4 if aromatic.

        >>> Molecules(["CCO", None, "c1ccccc1"]).to_graphs()
        <GraphSet: 2 graphs, 9 nodes, 8 edges, node labels, edge labels>
        """
        from graphgauge.molecules import chemistry

        found = each("Graphs", chemistry.graph, self._distinct, 3e-4)
        sizes = np.array([len(symbols) for symbols, _ in found], np.int64)
        bonds = np.array([bond for _, own in found for bond in own], np.int64).reshape(-1, 3)
        firsts = np.repeat(np.cumsum(sizes) - sizes, [len(own) for _, own in found])
        graphs = GraphSet.from_edge_index(
            bonds[:, :2].T + firsts,
            np.repeat(np.arange(len(found)), sizes),
            node_labels=np.array([symbol for symbols, _ in found for symbol in symbols], str),
            edge_labels=bonds[:, 2],
        )
        note = f"Left out {(~self.valid).sum():,} invalid molecules."
        notes = () if self.valid.all() else (note,)
        return set_of(graphs[self._valid_codes]._part._replace(notes=notes))

    def save(self, path: PathLike) -> None:
        """Write the set and all that was computed from it, whole or not at all; see `prepare`.

        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Molecules(["OCC"]).save(f"{folder}/one.molecules")
        ...     Molecules(f"{folder}/one.molecules").smiles
        ['CCO']
        """
        stored.save(path, self._arrays())

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator[str | None]:
        choices = [*self._distinct, None]
        return map(choices.__getitem__, self._codes.tolist())

    def __repr__(self) -> str:
        counts = f"{self.valid.sum():,} valid, {len(self._distinct):,} distinct"
        return f"<Molecules: {len(self):,} sample{'s' * (len(self) != 1)}, {counts}>"

    @property
    def _valid_codes(self) -> Ints:
        return self._codes[self.valid]

    def _keep(self, name: str, compute: Callable[[], Array]) -> Array:
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]

    def _view(self, name: str, make: Callable[[], Molecules]) -> Molecules:
        if name not in self._views:
            self._views[name] = make()
        return self._views[name]

    def _fill(self, smiles: Iterable[str | None]) -> None:
        places: dict[str, int] = {}
        codes = [places.setdefault(text, len(places)) if text else -1 for text in smiles]
        self._distinct, self._codes = list(places), np.array(codes, np.int64)
        self._structures, self._kept, self._views = None, {}, {}

    def _build(self, structures: Structures) -> None:
        smiles, _ = structures.read("strict")
        self._fill(_canonical(smiles))
        self._structures = structures
        # DiGress does not parse its SMILES, so a very few more are valid there.
        self._kept["sanitised"] = np.array(list(map(bool, smiles)), bool)

    def _read(self, path: PathLike, column: Column | None, encoding: str | None) -> None:
        if isinstance(path, str) and is_smiles(path) and not os.path.exists(path):
            raise InputError(f"there is no file {path[:60]!r}; put a single SMILES in a list")
        with reading(path):
            format, data = open_file(path, encoding)
            if format == "graphgauge" and stored_kind(os.path.expanduser(path)) != "graphs":
                self._open(*stored.load(data))
                return
            texts, notes = interruptible(lambda: read_molecules(format, data, column), len(data))
            self._fill(_canonical(texts))
        if "" in texts:
            notes.append(f"Empty lines or cells, which count as invalid: {texts.count(''):,}.")
        self.notes = tuple(notes)

    def _open(self, arrays: Mapping[str, Array], release: str) -> None:
        self._restore(arrays, "")
        if release == stored.rdkit_release():
            return
        # Canonical strings, and so most figures, change between releases.
        if self._structures is None:
            self._fill(_canonical(self.smiles))
        else:
            self._build(self._structures)
        self.notes = (
            f"It was saved with RDKit {release}, so it was prepared anew; save it again.",
        )

    def _arrays(self, prefix: str = "") -> dict[str, Array]:
        own: dict[str, Array] = {"smiles": np.array(self._distinct, object), "codes": self._codes}
        own.update({f"kept/{name}": array for name, array in self._kept.items()})
        if self._structures is not None:
            own.update(self._structures._asdict())
        arrays = {prefix + name: array for name, array in own.items()}
        for name, view in self._views.items():
            arrays.update(view._arrays(f"{prefix}{name}:"))
        return arrays

    def _restore(self, arrays: Mapping[str, Array], prefix: str) -> None:
        own = {
            name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)
        }
        self._fill([])
        self._distinct, self._codes = own["smiles"].tolist(), own["codes"].astype(np.int64)
        if "atoms" in own:
            self._structures = Structures(
                *(own[name].astype(np.int64) for name in Structures._fields)
            )
        for name, array in own.items():
            view, _, rest = name.partition(":")
            if rest == "smiles":
                self._views[view] = of_canonical([])
                self._views[view]._restore(arrays, f"{prefix}{view}:")
            elif not rest and name.startswith("kept/"):
                self._kept[name.removeprefix("kept/")] = array


def as_molecules(source: MoleculesLike) -> Molecules:
    """``source`` itself if it is a ``Molecules``, or else converted."""
    return source if isinstance(source, Molecules) else Molecules(source)


def of_canonical(smiles: Iterable[str | None]) -> Molecules:
    """The set of these strings, which RDKit has written."""
    found = object.__new__(Molecules)
    found._fill(smiles)
    return found


def _refuse_paths(samples: Sequence[object]) -> None:
    if samples and all(isinstance(text, str) and os.path.isfile(text) for text in samples):
        raise InputError("these are paths, not SMILES; pass one, or gg.Runs(paths) for several")


def _canonical(samples: object) -> list[str]:
    from graphgauge.molecules import chemistry

    if not isinstance(samples, Iterable) or isinstance(samples, (Mapping, bytes, io.IOBase)):
        raise InputError(
            f"molecules must be a list, a frame or a path, not a {type(samples).__name__}"
        )
    texts = _texts(samples)
    refuse_other_notations(texts)
    distinct = list(dict.fromkeys(texts))
    found = dict(zip(distinct, each("Parsing", chemistry.canonical, distinct, 1.2e-4)))
    return [found[text] for text in texts]


def _texts(samples: Iterable[object]) -> Sequence[str]:
    from graphgauge.molecules import chemistry

    texts = []
    for number, sample in enumerate(samples):
        if isinstance(sample, str):
            texts.append(str(sample) if MOLBLOCK_END in sample else sample.strip())
        elif hasattr(sample, "GetNumAtoms"):
            texts.append(chemistry.written(sample))
        elif str(sample)[:9] in ("None", "nan", "<NA>"):
            texts.append("")
        else:
            raise InputError(
                f"sample {number:,} is a {type(sample).__name__}, not SMILES or an RDKit "
                "molecule; for graphs and [X, E] pairs use Molecules.from_graphs(graphs, atoms)"
            )
    return texts
