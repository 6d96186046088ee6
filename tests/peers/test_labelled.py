"""The labelled descriptors and the classifier score beside other tools."""

import grakel
import graphgauge as gg
import networkx as nx
import numpy as np
import orbit_count
import pytest
from eden.graph import vectorize
from feature_cases import gram, label, labelled, molecule, planar
from polygraph.metrics.base import PolyGraphDiscrepancy
from polygraph.metrics.base.frechet_distance import FrechetDistance
from polygraph.utils import descriptors as theirs
from scipy.spatial.distance import pdist
from sklearn.linear_model import LogisticRegression

MOLECULES = [molecule(seed, 5 + seed % 20) for seed in range(60)]


def test_orbits_equal_orbit_count():
    graphs = [nx.gnp_random_graph(n, p, seed=n) for n in (8, 20, 45) for p in (0.2, 0.5, 0.9)]
    graphs += [planar(0), nx.powerlaw_cluster_graph(700, 3, 0.6, seed=0), nx.wheel_graph(80)]
    counts = orbit_count.batched_node_orbit_counts(graphs, graphlet_size=5)
    expected = [count.mean(axis=0) for count in counts]
    np.testing.assert_allclose(gg.descriptors.Orbit(size=5)(graphs), expected, rtol=1e-13)


@pytest.mark.parametrize("iterations", [1, 3, 5])
def test_weisfeiler_lehman_equals_grakel(iterations):
    graphs = grakel.graph_from_networkx(MOLECULES, node_labels_tag="label")
    expected = grakel.WeisfeilerLehman(n_iter=iterations).fit_transform(graphs)
    rows = gg.descriptors.WeisfeilerLehman(iterations)(labelled(MOLECULES))
    assert np.array_equal(gg.kernels.Linear()(rows, rows), expected)


def test_nspdk_equals_eden_with_enough_hash_bits():
    graphs = [*MOLECULES, label(planar(1), 0), label(nx.empty_graph(2), 0)]
    expected = gram(vectorize(graphs, complexity=4, discrete=True, nbits=52))
    np.testing.assert_allclose(gram(gg.descriptors.NSPDK()(labelled(graphs))), expected, atol=1e-12)


def test_gin_distances_follow_polygraph():
    graphs = [
        nx.gnp_random_graph(15 + seed % 20, 0.1 + seed / 200, seed=seed) for seed in range(50)
    ]
    ours, expected = (
        pdist(gg.descriptors.RandomGIN()(graphs)),
        pdist(theirs.RandomGIN(seed=0)(graphs)),
    )
    assert np.corrcoef(ours, expected)[0, 1] > 0.99
    assert 0.5 < ours.mean() / expected.mean() < 2


def test_frechet_distance_equals_polygraph():
    descriptor = theirs.OrbitCounts()
    x, y = ([nx.gnp_random_graph(14, p, seed=seed) for seed in range(80)] for p in (0.3, 0.4))
    expected = FrechetDistance(x, descriptor).compute(y)
    assert gg.frechet_distance(descriptor(x), descriptor(y)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("level", [0.004, 0.02])
def test_classifier_score_is_within_the_spread_of_polygraph(level):
    reference = [planar(seed) for seed in range(300)]
    generated = gg.perturb([planar(seed) for seed in range(300, 600)], "rewire_edges", level)
    descriptors = {"orbit": theirs.OrbitCounts(), "degree": theirs.DegreeHistogram(40)}
    sides = reference, generated.to_networkx()
    classifier = LogisticRegression(max_iter=1000)
    expected = PolyGraphDiscrepancy(reference, descriptors, classifier=classifier).compute(sides[1])
    rows = [{name: describe(side) for name, describe in descriptors.items()} for side in sides]
    results = [
        gg.classifier_score(*rows, classifier=classifier, seed=seed, splits=1) for seed in range(20)
    ]
    scores = [result.score for result in results]
    assert abs(np.mean(scores) - expected["pgd"]) < 2.5 * np.std(scores)
    assert results[0].descriptor == expected["pgd_descriptor"]
