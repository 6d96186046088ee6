"""Graphs from real tensors, PyG objects and the files that torch writes."""

import pickle

import graphgauge as gg
import networkx as nx
import pytest
import torch
from torch_geometric.data import Batch, Data, InMemoryDataset
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import ToUndirected
from torch_geometric.utils import to_dense_adj, to_dense_batch

LABELS = {"node_labels": True, "edge_labels": True}


@pytest.fixture(scope="module")
def sample():
    """PyG graphs with one-hot labels and isolated nodes, and the set that they should become."""
    graphs = [nx.gnp_random_graph(size, 0.25, seed=size) for size in (1, 9, 12, 2, 7)]
    items = []
    for graph in graphs:
        nx.set_node_attributes(graph, {node: node % 3 for node in graph}, "label")
        nx.set_edge_attributes(graph, {edge: 1 + sum(edge) % 2 for edge in graph.edges}, "label")
        arcs = torch.tensor(list(graph.to_directed().edges), dtype=torch.long).reshape(-1, 2).T
        one_hot = torch.eye(3)
        nodes, edges = one_hot[torch.arange(len(graph)) % 3], one_hot[1 + arcs.sum(0) % 2]
        items.append(Data(x=nodes, edge_index=arcs, edge_attr=edges))
    return items, gg.GraphSet(graphs, **LABELS)


def dataset_of(items, transform=None):
    dataset = InMemoryDataset(transform=transform)
    dataset.data, dataset.slices = InMemoryDataset.collate(items)
    return dataset


def matrices_of(items):
    return [to_dense_adj(data.edge_index, max_num_nodes=data.num_nodes)[0] for data in items]


@pytest.mark.parametrize(
    "form", [list, Batch.from_data_list, dataset_of, lambda items: DataLoader(items, batch_size=2)]
)
def test_pyg_forms(form, sample):
    items, expected = sample
    assert gg.GraphSet(form(items), **LABELS) == expected
    assert gg.GraphSet(form(items), node_labels="x").has_node_labels
    bare = [Data(edge_index=data.edge_index, num_nodes=data.num_nodes) for data in items]
    assert gg.GraphSet(form(items)) == gg.GraphSet(form(bare)) == expected.drop_labels()


def test_subsets_and_transforms_of_data_sets(sample):
    items, expected = sample
    assert gg.GraphSet(dataset_of(items)[[4, 1]], **LABELS) == expected[[4, 1]]
    emptied = dataset_of(items, lambda data: Data(num_nodes=data.num_nodes))
    assert gg.GraphSet(emptied).num_edges.sum() == 0
    assert gg.GraphSet(items[2], **LABELS) == expected[2]


@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.int16, torch.bfloat16, torch.float16, torch.float32]
)
def test_tensors(dtype, sample, tmp_path):
    items, expected = sample[0], sample[1].drop_labels()
    matrices = [matrix.to(dtype).T for matrix in matrices_of(items)]
    assert gg.GraphSet(matrices) == gg.GraphSet(m.to_sparse() for m in matrices) == expected
    for zipped in (True, False):
        torch.save({"test": matrices}, tmp_path / "a.pt", _use_new_zipfile_serialization=zipped)
        assert gg.read_graphs(tmp_path / "a.pt") == expected
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(matrices))
    assert gg.read_graphs(tmp_path / "a.pkl") == expected


def test_a_models_output(sample, tmp_path):
    items, expected = sample
    batch = Batch.from_data_list(items)
    nodes, mask = to_dense_batch(batch.x, batch.batch)
    edges = to_dense_adj(batch.edge_index, batch.batch, batch.edge_attr).argmax(-1)
    assert gg.GraphSet.from_adjacency(edges, mask, node_labels=nodes, edge_labels=True) == expected
    scores = (edges * 0.4 + 0.2).requires_grad_()
    assert gg.GraphSet.from_adjacency(scores, mask, 0.5) == expected.drop_labels()
    assert gg.GraphSet.from_edge_index(batch.edge_index, batch.batch) == expected.drop_labels()
    pairs = [[x[:n].argmax(-1), e[:n, :n]] for x, e, n in zip(nodes, edges, mask.sum(1))]
    torch.save(pairs, tmp_path / "a.pt")
    assert gg.GraphSet(pairs) == gg.read_graphs(tmp_path / "a.pt") == expected


def test_files_of_pyg_objects(sample, tmp_path):
    items, expected = sample
    path = tmp_path / "data.pt"
    for save in (
        lambda: torch.save(items, path),
        lambda: torch.save(InMemoryDataset.collate(items), path),
        lambda: InMemoryDataset.save(items, str(path)),
    ):
        save()
        assert gg.read_graphs(path, **LABELS) == expected


def test_saved_objects_give_what_they_give_in_memory(sample, tmp_path):
    items, path = sample[0], tmp_path / "data.pt"
    typed = Data(edge_index=torch.tensor([[0, 1], [1, 2]]), node_type=torch.zeros(5))
    masked = Data(edge_index=typed.edge_index, node_mask=torch.ones(6))
    matrices = matrices_of(items)
    for value in (
        typed,
        masked,
        ToUndirected()(typed),
        Batch.from_data_list(items),
        [matrix.to_sparse() for matrix in matrices],
        [matrix.to_sparse_csr() for matrix in matrices],
    ):
        torch.save(value, path)
        assert gg.read_graphs(path) == gg.GraphSet(value)
    torch.save(Batch.from_data_list(items), path)
    assert gg.read_graphs(path, **LABELS) == sample[1]
    for save in (
        lambda: torch.save(typed, path),
        lambda: torch.save(InMemoryDataset.collate([typed]), path),
        lambda: InMemoryDataset.save([typed], str(path)),
    ):
        save()
        assert gg.read_graphs(path).num_nodes.tolist() == [5]
        network = gg.links.read_network(path, True)
        assert (network.num_nodes, network.edges.tolist()) == (5, [[0, 1], [1, 2]])
    torch.save(matrices[2].to_sparse(), path)
    assert gg.links.read_network(path).num_edges == sample[1].num_edges[2]
