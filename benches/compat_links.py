"""The PyG, OGB and GAE drop-ins beside the originals, and beside the native calls."""

from __future__ import annotations

import numpy as np
import torch
import torch_geometric.transforms
import torch_geometric.utils
from graphgauge import links
from graphgauge.compat import gae, pyg
from graphgauge.compat.ogb import Evaluator
from harness import beside_native, case, main, race
from networks import power_law, symmetric_index
from scipy import sparse
from torch_geometric.data import Data

SIZES = {"Cora-sized": (2708, 5278), "2 M edges": (200_000, 2_000_000)}


def compare(work, call, ours, theirs, peer, native, agree):
    """Time ``call(module)`` for our module and for theirs."""
    race(work, lambda: call(ours), peer, lambda: call(theirs), target=10, agree=agree)
    beside_native(work, lambda: call(ours), native)


def same_shape(ours, theirs):
    return ours.shape == theirs.shape and ours.dtype == theirs.dtype


def on_each_size(measure):
    for size, (nodes, edges) in SIZES.items():
        measure(size, nodes, symmetric_index(power_law(nodes, edges)))


@case
def random_link_split():
    def measure(size, nodes, index):
        data = Data(edge_index=torch.from_numpy(index), num_nodes=nodes)
        compare(
            f"RandomLinkSplit, {size}",
            lambda transform: transform(data),
            pyg.RandomLinkSplit(is_undirected=True),
            torch_geometric.transforms.RandomLinkSplit(is_undirected=True),
            "PyG",
            lambda: links.split(links.Network(index.T, nodes), test=0.2, val=0.1),
            lambda ours, theirs: list(map(str, ours)) == list(map(str, theirs)),
        )

    on_each_size(measure)


@case
def negative_sampling():
    def measure(size, nodes, index):
        tensor, pairs = torch.from_numpy(index), index.T
        compare(
            f"negative_sampling, {size}",
            lambda module: module.negative_sampling(tensor, nodes),
            pyg,
            torch_geometric.utils,
            "PyG",
            lambda: links.sample_negatives(links.Network(pairs, nodes, True), len(pairs)),
            same_shape,
        )
        options = {"positives": pairs, "replace": "target"}
        compare(
            f"structured_negative_sampling, {size}",
            lambda module: module.structured_negative_sampling(tensor, nodes)[2],
            pyg,
            torch_geometric.utils,
            "PyG",
            lambda: links.sample_negatives(
                links.Network(pairs, (nodes, nodes)), 1, "corrupt", **options
            ),
            same_shape,
        )

    on_each_size(measure)


@case
def batched_negative_sampling():
    def measure(graphs):
        one = symmetric_index(power_law(40, 60))
        index = np.concatenate([one + 40 * graph for graph in range(graphs)], axis=1)
        batch, counts = np.repeat(np.arange(graphs), 40), np.full(graphs, 120)
        tensors = torch.from_numpy(index), torch.from_numpy(batch)
        compare(
            f"batched_negative_sampling, {graphs:,} graphs",
            lambda module: module.batched_negative_sampling(*tensors),
            pyg,
            torch_geometric.utils,
            "PyG",
            lambda: links.NegativeSampler(links.Network(index.T, len(batch), True)).within(
                batch, counts
            ),
            same_shape,
        )

    measure(32)
    measure(4096)


@case
def ogb_evaluator():
    import ogb.linkproppred

    def measure(name, native, count, shape):
        random = np.random.default_rng(0)
        sides = (
            random.standard_normal(count, np.float32) + 2,
            random.standard_normal(shape, np.float32),
        )
        scores = dict(zip(["y_pred_pos", "y_pred_neg"], map(torch.from_numpy, sides)))
        compare(
            f"Evaluator({name}), {count:,} against {' × '.join(f'{n:,}' for n in shape)}",
            lambda evaluator: evaluator.eval(scores),
            Evaluator(name),
            ogb.linkproppred.Evaluator(name),
            "OGB",
            lambda: native(*sides),
            lambda ours, theirs: all(np.allclose(ours[key], theirs[key]) for key in theirs),
        )

    # The sizes of the test sets of ogbl-collab and ogbl-ppa.
    measure("ogbl-collab", lambda *sides: links.hits(*sides, 50), 46_329, (100_000,))
    measure("ogbl-ppa", lambda *sides: links.hits(*sides, 100), 3_031_780, (3_000_000,))
    for count in (1000, 86_596):
        measure("ogbl-citation2", lambda *sides: links.evaluate(*sides).mrr, count, (count, 1000))
    for count in (1000, 1_000_000):
        measure("ogbl-vessel", lambda *sides: links.evaluate(*sides).roc_auc, count, (count,))


@case
def mask_test_edges():
    """The original is not on PyPI, so there is only the native call to compare with."""

    def measure(size, nodes, index):
        adjacency = sparse.csr_matrix((np.ones(index.shape[1]), tuple(index)), (nodes, nodes))
        beside_native(
            f"mask_test_edges, {size}",
            lambda: gae.mask_test_edges(adjacency),
            lambda: links.split(adjacency, train_ratio=0).pruned,
        )

    on_each_size(measure)


if __name__ == "__main__":
    main()
