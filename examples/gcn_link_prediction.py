"""Train a small GCN link predictor on a citation network, with PyG's tools and with graphgauge's.

    python examples/gcn_link_prediction.py cora.cites

It needs torch, torch_geometric and ogb. The two runs differ in their imports alone.
"""

import statistics
import sys

import torch
from graphgauge import links
from torch_geometric import seed_everything
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv


def original_tools():
    from ogb.linkproppred import Evaluator
    from torch_geometric.transforms import RandomLinkSplit
    from torch_geometric.utils import negative_sampling

    return RandomLinkSplit, negative_sampling, Evaluator


def graphgauge_tools():
    from graphgauge.compat.ogb import Evaluator
    from graphgauge.compat.pyg import RandomLinkSplit, negative_sampling

    return RandomLinkSplit, negative_sampling, Evaluator


class Gcn(torch.nn.Module):
    """Two graph convolutions over learned node vectors; a pair's score is a dot product."""

    def __init__(self, nodes, width=32):
        super().__init__()
        self.vectors = torch.nn.Parameter(torch.randn(nodes, width))
        self.first = GCNConv(width, width)
        self.second = GCNConv(width, width)

    def forward(self, edge_index, pairs):
        hidden = self.second(self.first(self.vectors, edge_index).relu(), edge_index)
        return (hidden[pairs[0]] * hidden[pairs[1]]).sum(dim=1)


def load(path):
    network = links.read_network(path)
    edge_index = links.to_edge_index(network.edges, network.edges[:, ::-1])
    return Data(edge_index=torch.from_numpy(edge_index), num_nodes=network.num_nodes)


def train_and_test(data, tools, seed, epochs=60):
    """The test AUC of one run."""
    RandomLinkSplit, negative_sampling, Evaluator = tools()
    seed_everything(seed)
    split = RandomLinkSplit(0.05, 0.1, is_undirected=True, add_negative_train_samples=False)
    train, _, test = split(data)
    model = Gcn(data.num_nodes)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(epochs):
        negatives = negative_sampling(train.edge_index, data.num_nodes, len(train.edge_label))
        scores = model(train.edge_index, torch.cat([train.edge_label_index, negatives], dim=1))
        labels = torch.cat([train.edge_label, torch.zeros(negatives.size(1))])
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(scores, labels).backward()
        optimizer.step()
    scores = model(test.edge_index, test.edge_label_index).detach()
    sides = {"y_pred_pos": scores[test.edge_label == 1], "y_pred_neg": scores[test.edge_label == 0]}
    return Evaluator("ogbl-vessel").eval(sides)["rocauc"]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = load(sys.argv[1])
    for name, tools in [("PyG and OGB", original_tools), ("graphgauge", graphgauge_tools)]:
        aucs = [train_and_test(data, tools, seed) for seed in range(5)]
        print(f"{name}: test AUC {statistics.mean(aucs):.3f} ± {statistics.stdev(aucs):.3f}")
