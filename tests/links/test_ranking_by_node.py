"""On a split by node, knowing which nodes are new must be worth nothing."""

import numpy as np
import pytest
from graphgauge import links

KINDS = [
    ({"num_nodes": 60}, True),
    ({"num_nodes": 60, "directed": True}, True),
    *(({"num_nodes": (60, 60)}, side) for side in (True, "source", "target")),
]


def split_and_new_nodes(options, by_node):
    pairs = np.random.default_rng(0).integers(60, size=(500, 2))
    split = links.split(links.Network(pairs, **options), 0.2, 0.1, by_node=by_node)
    trained = split.train.T if split.network.bipartite else [split.train] * 2
    return split, [~np.isin(np.arange(60), ends) for ends in trained]


@pytest.mark.parametrize(("options", "by_node"), KINDS)
def test_a_model_that_knows_only_which_pairs_have_a_new_end_scores_as_chance(options, by_node):
    split, (sources, targets) = split_and_new_nodes(options, by_node)
    ranking = links.rank(split, lambda batch: sources[batch, None] | targets)
    assert ranking.amri == pytest.approx(0, abs=1e-12)
    assert "has a new node" in str(ranking)


@pytest.mark.parametrize("part", ["val", "test"])
@pytest.mark.parametrize(("options", "by_node"), KINDS)
def test_ranks_are_those_of_brute_force(options, by_node, part):
    split, (sources, targets) = split_and_new_nodes(options, by_node)
    left, right = np.random.default_rng(1).normal(size=(2, 60, 4))
    scores, network, held = left @ right.T, split.network, getattr(split, part)
    rivals = np.ones((60, 60), bool) if network.bipartite else ~np.eye(60, dtype=bool)
    rivals[tuple(network.edges.T)] = False
    if network.kind == "undirected":
        rivals, held = rivals & rivals.T, np.concatenate([held, held[:, ::-1]])
    if by_node == "target":
        rivals &= targets
    else:
        held = held[sources[held[:, 0]]]
    expected = {(u, v): 1 + (scores[u, rivals[u]] > scores[u, v]).sum() for u, v in held.tolist()}
    for model in (links.Embeddings(left, right), lambda batch: scores[batch]):
        ranking = links.rank(split, model, part=part)
        assert dict(zip(map(tuple, ranking.edges.tolist()), ranking.ranks)) == expected
    assert links.compare({"a": ranking, "b": links.rank(split, "popularity", part=part)}).pairs
