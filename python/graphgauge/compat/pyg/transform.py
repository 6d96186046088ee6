"""``torch_geometric.transforms.RandomLinkSplit``."""

from __future__ import annotations

import copy
import warnings
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.compat.pyg.division import Division, Edges, Parts, divided_like
from graphgauge.compat.pyg.tensors import Tensor, count_nodes, tensor_beside, torch_seed
from graphgauge.links.arrays import pairs_of
from graphgauge.links.splits.inputs import is_reverse


class RandomLinkSplit:
    """Splits a ``Data`` or ``HeteroData`` into training, validation and test data.

    The options and the result are those of PyG's transform. torch's generator gives the seed.
    """

    def __init__(
        self,
        num_val: float = 0.1,
        num_test: float = 0.2,
        is_undirected: bool = False,
        key: str = "edge_label",
        split_labels: bool = False,
        add_negative_train_samples: bool = True,
        neg_sampling_ratio: float = 1.0,
        disjoint_train_ratio: float = 0.0,
        edge_types: Any = None,
        rev_edge_types: Any = None,
    ) -> None:
        from torch_geometric.transforms import BaseTransform

        # Registered rather than inherited, so that importing this module does not import torch.
        BaseTransform.register(RandomLinkSplit)
        if isinstance(edge_types, list):
            rev_edge_types = [None] * len(edge_types) if rev_edge_types is None else rev_edge_types
            if not isinstance(rev_edge_types, list) or len(rev_edge_types) != len(edge_types):
                raise InputError("rev_edge_types must be a list as long as edge_types")
        self.num_val, self.num_test = num_val, num_test
        self.is_undirected = is_undirected
        self.key, self.split_labels = key, split_labels
        self.add_negative_train_samples = add_negative_train_samples
        self.neg_sampling_ratio = neg_sampling_ratio
        self.disjoint_train_ratio = disjoint_train_ratio
        self.edge_types, self.rev_edge_types = edge_types, rev_edge_types

    def __call__(self, data: Any) -> tuple[Any, Any, Any]:
        return self.forward(data)

    def forward(self, data: Any) -> tuple[Any, Any, Any]:
        from torch_geometric.data import HeteroData

        outputs = copy.copy(data), copy.copy(data), copy.copy(data)
        if isinstance(data, HeteroData):
            self._split_types(data, outputs)
        else:
            store, targets = data.stores[0], [output.stores[0] for output in outputs]
            self._split(store, targets, _size(store), self.is_undirected, torch_seed())
        return outputs

    def __repr__(self) -> str:
        return f"{type(self).__name__}(num_val={self.num_val}, num_test={self.num_test})"

    def _split_types(self, data: Any, outputs: tuple[Any, Any, Any]) -> None:
        if self.edge_types is None:
            raise InputError("RandomLinkSplit needs 'edge_types' to split a HeteroData")
        types = self.edge_types, self.rev_edge_types
        asked = list(zip(*types)) if isinstance(types[0], list) else [types]
        labelled, done = {data[edge_type]._key for edge_type, _ in asked}, set()
        for edge_type, reverse in asked:
            store, targets = data[edge_type], [output[edge_type] for output in outputs]
            if store._key in done:
                continue
            twin = None if reverse is None else outputs[0][reverse]._key
            has_twin = twin not in (None, store._key)
            undirected = self.is_undirected and not store.is_bipartite() and not has_twin
            size, seed = _size(store, store.is_bipartite()), torch_seed()
            # A reverse, named or not, would give the held-out edges away.
            reverses = _reverses(data, store, size, None if twin in labelled else twin)
            twins = [out[twin] for out in outputs] if has_twin and twin not in reverses else []
            divided, negatives = self._split(store, targets, size, undirected, seed, twins)
            for other in reverses:
                stores, pairs = [out[other] for out in outputs], pairs_of(data[other].edge_index)
                if is_reverse(pairs_of(store.edge_index), pairs, size, exactly=True):
                    options = {"flipped": True, "supervise": other in labelled}
                    self._split(data[other], stores, size, undirected, seed, [], **options)
                    continue
                parts = divided_like(divided, pairs, size)
                _pass_messages(data[other], stores, parts, undirected=False)
                if other in labelled:
                    self._supervise(data[other], stores, parts, [n[:, ::-1] for n in negatives])
            done.update(reverses)

    def _split(
        self,
        store: Any,
        targets: list[Any],
        size: Any,
        undirected: bool,
        seed: int,
        twins: Any = (),
        *,
        flipped: bool = False,
        supervise: bool = True,
    ) -> tuple[Parts, list[Ints]]:
        """The parts and their negatives. A ``flipped`` store is divided just as its reverse is."""
        pairs = pairs_of(store.edge_index)
        division = Division(pairs[:, ::-1] if flipped else pairs, size, undirected)
        sizes = self.num_val, self.num_test, self.disjoint_train_ratio
        divided = division.divide(*sizes, self.key in store or bool(_attributes(store)), seed)
        parts = divided.reversed() if flipped else divided
        _pass_messages(store, targets, parts, undirected)
        for target, twin in zip(targets, twins):
            _mirror(target, twin)
        if not supervise:
            return parts, []
        counts = [int(len(part) * self.neg_sampling_ratio) for part in parts.supervised]
        if not self.add_negative_train_samples:
            counts[0] = 0
        negatives = division.negatives(counts, seed + 1)
        if (found := sum(map(len, negatives))) < sum(counts):
            warnings.warn(
                "There are not enough negative edges for the sampling ratio, which is scaled by "
                f"{found / sum(counts):.2f}.",
                stacklevel=4,
            )
        if flipped:
            negatives = [drawn[:, ::-1] for drawn in negatives]
        self._supervise(store, targets, parts, negatives)
        return parts, negatives

    def _supervise(
        self, store: Any, targets: list[Any], parts: Parts, negatives: list[Ints]
    ) -> None:
        for target, part, drawn in zip(targets, parts.supervised, negatives):
            self._set_labels(store, target, part, drawn, self.key in store)

    def _set_labels(
        self, store: Any, target: Any, part: Edges, negatives: Ints, labelled: bool
    ) -> None:
        edge_index, count = store["edge_index"], len(part)
        if labelled:
            classes = store[self.key][tensor_beside(store[self.key], np.asarray(part.columns))]
            if len(negatives) and classes.is_floating_point():
                raise InputError(f"{self.key} must hold whole classes, or neg_sampling_ratio be 0")
            labels = classes.new_zeros((count + len(negatives), *classes.shape[1:]))
            # The class 0 is left to the negatives.
            labels[:count] = classes + 1 if len(negatives) else classes
            del target[self.key]
        else:
            labels = _ones_then_zeros(edge_index, count, len(negatives))
        groups = [(self.key, labels, [part.pairs, negatives])]
        if self.split_labels:
            groups = [(f"pos_{self.key}", labels[:count], [part.pairs])]
            if len(negatives):
                groups.append((f"neg_{self.key}", labels[count:], [negatives]))
        for key, values, pairs in groups:
            target[key] = values
            target[f"{key}_index"] = tensor_beside(edge_index, core.edge_index(pairs))


def _size(store: Any, bipartite: bool = False) -> Any:
    """The number of nodes, or of sources and targets."""
    if not bipartite:
        size = store.size(0)
        return count_nodes(pairs_of(store.edge_index)) if size is None else size
    if None in store.size():
        raise InputError("both node types of a split edge type need x or num_nodes")
    return store.size()


def _reverses(data: Any, store: Any, size: Any, skipped: Any) -> list[Any]:
    """The other edge types that hold nearly the same edges as ``store``, turned round."""
    source, _, target = store._key
    return [
        other._key
        for other in data.edge_stores
        if other._key not in (store._key, skipped)
        and other._key[::2] == (target, source)
        and "edge_index" in other
        and is_reverse(pairs_of(store.edge_index), pairs_of(other.edge_index), size)
    ]


def _ones_then_zeros(edge_index: Tensor, ones: int, zeros: int) -> Tensor:
    import torch

    values = np.zeros(ones + zeros, np.float32)
    values[:ones] = 1
    labels, dtype = tensor_beside(edge_index, values), torch.get_default_dtype()
    return labels if labels.dtype == dtype else labels.to(dtype)


def _attributes(store: Any) -> list[str]:
    return [key for key in store if key != "edge_index" and store.is_edge_attr(key)]


def _pass_messages(store: Any, targets: list[Any], parts: Parts, undirected: bool) -> None:
    train, val, _, loops, disjoint = parts
    attributes = _attributes(store)
    for target, passed in zip(targets, ([train[disjoint:]], [train], [train, val])):
        _set_messages(store, target, passed, loops, attributes, undirected)


def _set_messages(
    store: Any,
    target: Any,
    parts: list[Edges],
    loops: Edges,
    attributes: list[str],
    undirected: bool,
) -> None:
    """Give ``target`` the edges that messages pass along, with their attributes."""
    pairs = [part.pairs for part in parts]
    reverses = [forward[:, ::-1] for forward in pairs] if undirected else []
    original = store["edge_index"]
    edge_index = tensor_beside(original, core.edge_index([*pairs, *reverses, loops.pairs]))
    dtype = original.dtype
    target["edge_index"] = edge_index if edge_index.dtype == dtype else edge_index.to(dtype)
    if attributes:
        columns = np.concatenate(
            [np.asarray(p.columns) for p in [*parts * (1 + undirected), loops]]
        )
        for key in attributes:
            target[key] = _take(store[key], columns)


def _take(values: Any, columns: Ints) -> Any:
    import torch

    if isinstance(values, (list, tuple)):
        return [values[column] for column in columns.tolist()]
    if isinstance(values, torch.Tensor):
        return values.index_select(0, tensor_beside(values, columns))
    return values[columns if isinstance(values, np.ndarray) else torch.from_numpy(columns)]


def _mirror(store: Any, twin: Any) -> None:
    """Make the reverse edge type the mirror image of ``store``."""
    for key in list(twin):
        if key not in store:
            del twin[key]
        else:
            twin[key] = store[key].flip(0) if key == "edge_index" else store[key]
