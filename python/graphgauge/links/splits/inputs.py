"""Splits out of whatever holds them: objects, folders, and PyG's three data objects."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, Union, cast

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.guards import guarded
from graphgauge._base.types import Ints, PathLike
from graphgauge.graphs.arrays import as_array
from graphgauge.links.arrays import ARRAYS, PARTS, as_pairs, pairs_of
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.questions import answered_in
from graphgauge.links.splits.folders import read_folder
from graphgauge.links.splits.loading import fold_folders, read_saved
from graphgauge.links.splits.ogb import load_ogb_folder, ogb_split
from graphgauge.links.splits.parts import as_events
from graphgauge.links.splits.saving import has_own_manifest
from graphgauge.links.splits.split import Split, assemble


class PygData(Protocol):
    """What is used of PyG's ``Data`` and ``HeteroData``."""

    def to_dict(self) -> Mapping[object, object]: ...


#: The number of nodes, or of sources and targets.
Size = Union[int, tuple[int, int]]
SplitSource = Union[
    Split,
    PathLike,
    Mapping[str, object],
    Sequence[Union[Split, PathLike, PygData, Sequence[PygData]]],
]


@guarded
def load_split(
    folder: PathLike,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    **read_options: object,
) -> Split:
    """Read a folder that `Split.save` wrote, or one with files such as train.txt and test.txt.

    Args:
        folder: The folder of one split.
        directed, bipartite, **read_options: For another tool's files, as in `read_network`.

    Returns:
        The split, with its nodes' ids. One that was saved also has its seed and settings.

    Raises:
        InputError: If a file is missing, damaged, of a later version, or could be read in two ways.

    >>> import tempfile
    >>> from graphgauge import links
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     links.split([(i, i + 1) for i in range(20)]).save(folder)
    ...     load_split(folder)
    Split(train=17, val=1, test=2, negatives=uniform, seed=0)
    """
    if folds := fold_folders(folder):
        raise InputError(f"{folder} holds {len(folds)} splits; load one, such as {folds[0]}")
    is_as_saved = all(os.path.isfile(os.path.join(folder, f"{name}.csv")) for name in ARRAYS)
    if is_as_saved and (directed, bipartite) == (None, None) and not read_options:
        # If its manifest is lost, so is its kind.
        return read_saved(folder)
    return _Reader(directed, bipartite, read_options, False, {}).folder(folder)


def as_splits(
    source: SplitSource | None,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    read_options: Mapping[str, object] | None = None,
    verbatim: bool = False,
    **files: PathLike | None,
) -> list[Split]:
    """The splits in ``source``. What was assumed in reading one is in its network's ``notes``.

    ``source`` is a `Split`, a saved split, another tool's folder, a folder of folds, the
    ``(train, val, test)`` of PyG's ``RandomLinkSplit``, OGB's dictionary, or a list of any of
    these. ``files`` names the files of parts, with or without a folder. ``verbatim`` is for audits:
    it keeps the self-loops of other tools' splits, and the rows that were added to a saved one.
    """
    check_part_names(files)
    named = {name: path for name, path in files.items() if path is not None}
    reader = _Reader(directed, bipartite, read_options or {}, verbatim, named)
    splits = reader.read(source)
    if named and len(splits) > 1:
        raise InputError("a named file belongs to one split; pass the folder of that split alone")
    return splits


def plain_splits(source: SplitSource) -> list[Split]:
    """`as_splits` for functions that have no options for reading."""
    with answered_in("links.load_split"):
        return as_splits(source)


def check_part_names(names: Iterable[str]) -> None:
    if unknown := sorted(set(names) - set(ARRAYS)):
        raise InputError(f"{unknown[0]} is not a part; the parts are {', '.join(ARRAYS)}")


@dataclasses.dataclass(frozen=True)
class _Reader:
    directed: bool | None
    bipartite: bool | None
    options: Mapping[str, object]
    verbatim: bool
    files: Mapping[str, PathLike]

    def read(self, source: object) -> list[Split]:
        if isinstance(source, Split):
            self.refuse_options("a Split knows its own parts and kind; pass it alone")
            return [source]
        if isinstance(source, (str, os.PathLike)):
            folds = fold_folders(source)
            return list(map(self.folder, folds)) if folds else [self.folder(source)]
        if isinstance(source, Mapping):
            return [self.ogb(source)]
        if source is None and self.files:
            return [self.folder(None)]
        if isinstance(source, (list, tuple)) and source:
            if not hasattr(source[0], "edge_index") and not hasattr(source[0], "edge_types"):
                return [split for item in source for split in self.read(item)]
            if self.files or self.options or self.bipartite is not None:
                raise InputError("of the options, only directed goes with PyG's data objects")
            return [self.tidied(_from_pyg(source, self.directed))]
        raise InputError(
            "this needs a Split, a list of them, a folder, or the (train, val, test) of PyG's "
            f"RandomLinkSplit, not {type(source).__name__}; Split.from_parts takes arrays"
        )

    def folder(self, folder: PathLike | None) -> Split:
        # A damaged manifest counts as ours, so that the damage is reported.
        if folder is not None and has_own_manifest(folder) is not False:
            self.refuse_options(
                f"the manifest in {folder} describes its split; pass the folder alone"
            )
            return read_saved(folder, may_grow=self.verbatim)
        if folder is not None and (parts := load_ogb_folder(folder)) is not None:
            return self.ogb(parts)
        nodes, arrays, notes, times = read_folder(
            folder, self.files, self.directed, self.bipartite, self.options
        )
        columns = as_events(arrays, times)
        return self.tidied(assemble(nodes, arrays, notes=notes, columns=columns))

    def ogb(self, parts: Mapping[str, object]) -> Split:
        if self.options:
            raise InputError("of the options, only directed and bipartite go with OGB's splits")
        return self.tidied(ogb_split(parts, self.files, self.directed, self.bipartite))

    def refuse_options(self, message: str) -> None:
        if self.files or self.options or (self.directed, self.bipartite) != (None, None):
            raise InputError(message)

    def tidied(self, split: Split) -> Split:
        """``split`` without the self-loops that no heuristic can score."""
        if self.verbatim or split.network.bipartite or split.network.num_relations:
            return split
        arrays = {name: getattr(split, name) for name in ARRAYS}
        notes, columns = list(split.network.notes), dict(split._columns)
        for name in ARRAYS:
            rows = arrays[name]
            if rows.ndim == 2 and (loops := rows[:, 0] == rows[:, 1]).any():
                arrays[name] = rows[~loops]
                notes.append(f"Dropped the self-loops of {name}: {np.count_nonzero(loops):,}.")
                if name in columns:
                    columns[name] = {title: own[~loops] for title, own in columns[name].items()}
                if name in PARTS and arrays[f"{name}_neg"].ndim == 3:
                    arrays[f"{name}_neg"] = arrays[f"{name}_neg"][~loops]
        if all(arrays[name] is getattr(split, name) for name in ARRAYS):
            return split
        return assemble(split.network, arrays, notes=notes, columns=columns)


def _from_pyg(parts: Sequence[object], directed: bool | None) -> Split:
    """Every edge that messages pass along counts as training, but validation edges at test time."""
    if len(parts) != len(PARTS):
        raise InputError(f"RandomLinkSplit gives (train, val, test), not {len(parts)} data objects")
    stores, size, opposites = _labelled_stores(parts)
    arrays: dict[str, Ints] = {}
    for part, store in zip(PARTS, stores):
        arrays[part], arrays[f"{part}_neg"] = _labelled_pairs(store, part)
    messages = [_index_pairs(store, "edge_index") for store in stores]
    every = np.concatenate([*messages, *(arrays[part] for part in PARTS)])
    if size is None:
        size = max(int(rows.max(initial=-1)) for rows in (every, *arrays.values())) + 1
    notes = []
    if directed is None and not isinstance(size, tuple):
        # With is_undirected the messages pass both ways. Without it, only all parts together do.
        listings = (Network(rows, size, directed=True) for rows in (messages[0], every))
        directed = not any(is_symmetric(arcs, Network(arcs.edges, size)) for arcs in listings)
        kind, verb = ("directed", "are not") if directed else ("undirected", "are")
        notes.append(f"Took the graph for {kind}, since its edges {verb} listed both ways.")
    nodes = Network(every[:0], size, directed)
    for opposite in opposites:
        messages = _with_reverse(messages, opposite, nodes.with_edges(every), arrays["test"])
    at_test = messages[2][~nodes.with_edges(arrays["val"]).has_edges(messages[2])]
    seen = np.concatenate([arrays["train"], messages[0], messages[1], at_test])
    arrays["train"] = nodes.with_edges(seen).edges
    return assemble(nodes, arrays, notes=notes)


def _with_reverse(
    messages: list[Ints], opposite: Sequence[object], whole: Network, test: Ints
) -> list[Ints]:
    """``messages``, and the edges that an ``opposite`` edge type passes if it is their reverse."""
    theirs = [_index_pairs(store, "edge_index") for store in opposite]
    listed = theirs[2]
    if _is_labelled(opposite[2]):
        listed = np.concatenate([listed, _labelled_pairs(opposite[2], "test")[0]])
    # Whether it has the test edges is the question, so they are no part of the evidence.
    tested = whole.with_edges(test)
    ours = messages[2][~tested.has_edges(messages[2])]
    if is_reverse(ours, listed[~tested.has_edges(listed[:, ::-1])], whole.num_nodes):
        turned = (rows[:, ::-1][whole.has_edges(rows[:, ::-1])] for rows in theirs)
        return [np.concatenate(both) for both in zip(messages, turned)]
    if _is_labelled(opposite[2]):
        raise _several_types(2)
    return messages


def is_symmetric(arcs: Network, folded: Network) -> bool:
    """Whether nine in ten ``arcs`` have their reverse. ``folded`` is their undirected network."""
    return _nearly_all(2 * (arcs.num_edges - folded.num_edges), arcs.num_edges)


def is_reverse(pairs: Ints, others: Ints, size: Size, *, exactly: bool = False) -> bool:
    """Whether nine in ten edges of each relation, or all, are edges of the other, turned round."""
    first, second = (Network(rows, size, directed=True) for rows in (pairs, others[:, ::-1]))
    common = int(np.count_nonzero(first.has_edges(second.edges)))
    most = max(first.num_edges, second.num_edges)
    return common == most > 0 if exactly else _nearly_all(common, most)


def _nearly_all(count: int, total: int) -> bool:
    return 10 * count >= 9 * total > 0


def _is_labelled(store: object) -> bool:
    return any(hasattr(store, f"{prefix}edge_label_index") for prefix in ("", "pos_"))


def _several_types(count: int) -> InputError:
    return InputError(
        f"the data has {count} split edge types, and a split has one; choose it, with its reverse "
        "if it has one, as in [data.edge_type_subgraph([edge_type, reverse]) for data in parts]"
    )


def _labelled_stores(
    parts: Sequence[object],
) -> tuple[list[object], Size | None, list[list[object]]]:
    """Each data object's store of split edges, the number of nodes, and those that run back."""
    if not hasattr(parts[2], "edge_types"):
        return list(parts), getattr(parts[2], "num_nodes", None), []
    typed = cast("Sequence[Mapping[object, object]]", parts)
    types = [key for key in parts[2].edge_types if hasattr(typed[2][key], "edge_index")]
    labelled = [key for key in types if _is_labelled(typed[2][key])]
    if not labelled:
        raise _several_types(0)
    opposite = [key for key in types if key != labelled[0] and key[::2] == labelled[0][::-2]]
    if not set(labelled[1:]) <= set(opposite):
        raise _several_types(len(labelled))
    source, _, target = labelled[0]
    sources, targets = (getattr(typed[2][side], "num_nodes", None) for side in (source, target))
    if sources is None or targets is None:
        raise InputError("both node types of the split edge type need x or num_nodes")
    size = sources if source == target else (sources, targets)
    stores, *opposites = ([data[key] for data in typed] for key in (labelled[0], *opposite))
    return stores, size, opposites


def _labelled_pairs(store: object, part: str) -> tuple[Ints, Ints]:
    """The positives and the negatives, whether or not ``split_labels`` was set."""
    if getattr(store, "pos_edge_label_index", None) is not None:
        positives = _index_pairs(store, "pos_edge_label_index")
        if getattr(store, "neg_edge_label_index", None) is None:
            return positives, positives[:0]
        return positives, _index_pairs(store, "neg_edge_label_index")
    pairs = _index_pairs(store, "edge_label_index")
    labels = as_array(getattr(store, "edge_label", None), "edge_label")
    if labels.shape[:1] != (len(pairs),):
        raise InputError(f"edge_label of {part} must label each column of edge_label_index")
    is_edge = (labels != 0).any(axis=tuple(range(1, labels.ndim)))
    return pairs[is_edge], pairs[~is_edge]


def _index_pairs(store: object, key: str) -> Ints:
    index = getattr(store, key, None)
    if index is None:
        raise InputError(
            f"a data object has no {key}; pass what RandomLinkSplit returns with its default key"
        )
    return as_pairs(pairs_of(index, key), key)
