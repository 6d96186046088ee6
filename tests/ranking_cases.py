"""Splits and models for the tests of ranking, and ranks by brute force."""

import numpy as np
from graphgauge import links

KINDS = ("bipartite", "directed", "undirected")


def random_split(kind, sources, targets, edges, seed=0):
    """With a source that has nearly every target."""
    random = np.random.default_rng(seed)
    targets = targets if kind == "bipartite" else sources
    pairs = random.integers((sources, targets), size=(edges, 2))
    hub = np.stack([np.zeros(targets - 2, int), np.arange(2, targets)], axis=1)
    nodes = (sources, targets) if kind == "bipartite" else sources
    network = links.Network(np.concatenate([pairs, hub]), nodes, kind == "directed")
    return links.split(network, test=0.3, val=0.2, negatives=None, seed=seed)


def random_triples(entities, relations, count, seed=0):
    random = np.random.default_rng(seed)
    triples = np.unique(random.integers((entities, relations, entities), size=(count, 3)), axis=0)
    test, val, train = np.split(random.permutation(triples), [count // 5, count // 4])
    return links.Split.from_parts(train=train, val=val, test=test, num_nodes=entities)


def answers_of(split, part):
    """The sets of targets by source."""
    found = {}
    for source, target in getattr(split, part).tolist():
        found.setdefault(source, set()).add(target)
        if split.network.kind == "undirected":
            found.setdefault(target, set()).add(source)
    return found


def listed_ranks(split, scores, part="test", tie_share=0.5):
    """By source and then by target."""
    parts = [answers_of(split, name) for name in ("train", "val", "test")]
    ranks = []
    for source, answers in sorted(answers_of(split, part).items()):
        known = set().union(*(each.get(source, ()) for each in parts))
        rivals = np.delete(
            scores[source], list(known if split.network.bipartite else known | {source})
        )
        for score in scores[source, sorted(answers)]:
            ranks.append(1 + np.sum(rivals > score) + tie_share * np.sum(rivals == score))
    return np.array(ranks)


def pair_scores(score, a, b):
    a, b = a.astype(float), b.astype(float)
    if score == "cosine":
        a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b))
    if score in ("dot", "cosine"):
        return a @ b.T
    return -np.linalg.norm(a[:, None] - b, 1 if score == "l1" else 2, axis=2)
