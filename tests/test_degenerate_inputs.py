"""On tiny, empty, equal or extreme input, a call gives a result that prints, or an InputError."""

import random
from contextlib import suppress

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from damage import ROUNDS
from graphgauge import links
from graphgauge.evaluation.copies import find_copies

SHAPES = [nx.empty_graph, nx.path_graph, nx.complete_graph, nx.star_graph, nx.ladder_graph]
SETTINGS = [
    *("katz:beta=1e-9", "katz:beta=0.07", "katz:beta=0.49", "katz:beta=0.07:length=30"),
    *("katz:beta=0", "katz:", "ppr:tolerance=1e-15", "ppr:tolerance=x", "jaccard:1"),
]


def graph(generator):
    nodes = generator.choice([0, 1, 1, 2, 3, 5, 14])
    if generator.random() < 0.3:
        return nx.gnp_random_graph(nodes, generator.random(), generator.randrange(99))
    return generator.choice(SHAPES)(nodes)


def graph_sets(generator):
    """Three sets, each of a few kinds of graph, which they may share."""
    kinds = [graph(generator) for _ in range(generator.choice([1, 2, 9]))]
    labels = generator.choice([None, None, [0], [0, 1, 2**62]])
    for kind in kinds if labels else ():
        for attributes in [*kind.nodes.values(), *kind.edges.values()]:
            attributes["label"] = generator.choice(labels)
    for _ in range(3):
        own = kinds[generator.choice([0, 0, -1]) :]
        graphs = generator.choices(own, k=generator.choice([1, 2, 4, 5, 11, 30, 30]))
        yield gg.GraphSet(graphs, node_labels=bool(labels), edge_labels=bool(labels))


def row_sets(generator):
    width = generator.choice([1, 2, 40])
    values = generator.sample([0, 0, 1, 1 + 2**-52, -1, 5e-324, 1e-160, 1e70, -1e70], 3)
    for _ in range(2):
        count = generator.choice([2, 4, 8, 9, 30])
        own = values[generator.choice([0, 0, 2]) :]
        yield np.reshape(generator.choices(own, k=count * width), (count, width))


def networks(generator):
    shape = graph(generator)
    edges = np.array(shape.edges, int).reshape(-1, 2)
    size = len(shape) + generator.choice([0, 3])
    options = generator.choice([{}, {"directed": True}])
    yield links.Network(edges, num_nodes=generator.choice([size, size, (size, size)]), **options)
    yield generator.choice([*links.HEURISTICS, *SETTINGS])


def classify(x, y):
    result = gg.classifier_score({"rows": x}, {"rows": y})
    assert 0 <= result.score <= 1
    return result


def score_every_pair(network, heuristic):
    pairs = np.argwhere(np.ones(np.broadcast_to(network.num_nodes, 2)))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    assert not np.isnan(links.score(network, pairs, heuristic)).any()
    return links.top_links(network, heuristic, 3)


def with_split(call):
    return lambda network, heuristic: call(links.split(network, 0.3, 0.1), heuristic)


CASES = {
    "evaluate": (graph_sets, lambda *sets: gg.evaluate(*sets, validity="tree", resamples=19)),
    "labelled": (graph_sets, lambda *sets: gg.evaluate(*sets, protocol="labelled")),
    "extras": (graph_sets, lambda *sets: gg.evaluate(*sets, extras=["neighbors", "frechet"], k=1)),
    "compare": (graph_sets, lambda real, a, b: gg.compare(real, {"a": a, "b": b})),
    "diagnose": (graph_sets, lambda *sets: gg.diagnose(*sets)),
    "statistics": (graph_sets, lambda a, b, _: gg.statistics(a, b[:1])),
    "near copies": (graph_sets, find_copies),
    "classifier": (row_sets, classify),
    "Fréchet": (row_sets, gg.frechet_distance),
    "heuristics": (networks, score_every_pair),
    "exact metrics": (networks, with_split(links.exact_metrics)),
    "ranks": (networks, with_split(links.rank)),
    "hard negatives": (
        networks,
        lambda network, name: links.split(network, negatives="hard", ratio=2, heuristic=name),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_degenerate_input(case):
    make, call = CASES[case]
    results = 0
    for number in range(ROUNDS // 3):
        with suppress(gg.InputError):
            assert str(call(*make(random.Random(f"{case} {number}"))))
            results += 1
    assert results


def test_a_bad_setting_of_a_heuristic_is_named_in_a_ranking():
    split = links.split(nx.complete_graph(9), negatives=None)
    with pytest.raises(gg.InputError, match="katz takes a beta"):
        links.rank(split, "katz:beta=2")
    with pytest.raises(gg.InputError, match="katz takes a beta"):
        links.top_links(split.pruned, "katz:beta=2", 3)
