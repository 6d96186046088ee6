"""Train a small recommender on Last.fm's listening counts, and rank it against every artist.

    python examples/recommender.py lastfm

The folder holds LightGCN's train.txt and test.txt, with a user, an artist and a count in each row.
"""

import sys
from pathlib import Path

import numpy as np
from graphgauge import links


def alternating_least_squares(edges, shape, width=32, weight=20, penalty=40, rounds=8):
    """Matrix factorisation for implicit feedback (Hu, Koren and Volinsky 2008)."""
    random = np.random.default_rng(0)
    tables = [random.normal(0, 0.1, (size, width)) for size in shape]
    partners = []
    for side, size in enumerate(shape):
        ordered = edges[np.argsort(edges[:, side])]
        partners.append(
            np.split(ordered[:, 1 - side], np.searchsorted(ordered[:, side], range(1, size)))
        )
    for side in [0, 1] * rounds:
        others = tables[1 - side]
        shared = others.T @ others + penalty * np.eye(width)
        for node, liked in enumerate(partners[side]):
            rows = others[liked]
            system = shared + weight * rows.T @ rows
            tables[side][node] = np.linalg.solve(system, (1 + weight) * rows.sum(axis=0))
    return tables


folder = Path(sys.argv[1])
split = links.Split.from_parts(
    train=folder / "train.txt",
    test=folder / "test.txt",
    bipartite=True,
    read_options={"source": 0, "target": 1},
)
users, artists = alternating_least_squares(split.train, split.network.num_nodes)

models = {"ALS": links.Embeddings(users, artists), "popularity": "popularity"}
rankings = {name: links.rank(split, model, k=20) for name, model in models.items()}
print(links.compare(rankings), rankings["ALS"].breakdown("degree"), sep="\n\n")
