"""Train ComplEx on a small knowledge graph such as UMLS, and rank it against every entity.

    python examples/knowledge_graph.py umls

The folder holds train.txt, valid.txt and test.txt, with a head, a relation and a tail in each row.
It needs torch.
"""

import sys
from pathlib import Path

import torch
from graphgauge import links
from torch.nn.functional import cross_entropy


def train_complex(triples, num_entities, num_relations, width=32, steps=100):
    """Each end of each triple is told from all entities (Lacroix, Usunier and Obozinski 2018)."""
    torch.manual_seed(0)
    entities, relations = tables = [
        (0.1 * torch.randn(size, width, dtype=torch.cfloat)).requires_grad_()
        for size in (num_entities, num_relations)
    ]
    optimizer = torch.optim.Adam(tables, lr=0.05)
    heads, types, tails = torch.tensor(triples).T
    for _ in range(steps):
        h, r, t = entities[heads], relations[types], entities[tails]
        loss = cross_entropy((h * r @ entities.H).real, tails)
        loss += cross_entropy((t * r.conj() @ entities.H).real, heads)
        loss += 0.01 * sum((each.abs() ** 3).sum(1).mean() for each in (h, r, t))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return tables


folder = Path(sys.argv[1])
split = links.Split.from_parts(
    train=folder / "train.txt",
    val=folder / "valid.txt",
    test=folder / "test.txt",
    read_options={"relation": 1},
)
network = split.network
entities, relations = train_complex(split.train, network.num_nodes, network.num_relations)

model = links.Embeddings(entities, relations=relations, score="complex")
rankings = {"ComplEx": links.rank(split, model), "popularity": links.rank(split, "popularity")}
print(links.compare(rankings), rankings["ComplEx"].breakdown("side"), sep="\n\n")
