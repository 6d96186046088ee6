"""Work that does not fit in memory raises MemoryError, and the interpreter goes on."""

import resource
import sys
from pathlib import Path

import graphgauge as gg
import numpy as np
import pytest
from graphgauge import datasets, descriptors, kernels, links
from graphgauge.evaluation.copies import find_copies
from graphgauge.rows import as_rows
from large_inputs import in_child, normal_rows, random_edges, star, wide_rows
from scipy.sparse import coo_matrix, identity

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")


def nothing():
    return None


def tree(nodes, count=1):
    return lambda: datasets.tree(count, nodes=nodes)


def large_star():
    return star(3_000_000)


def few_edges():
    return links.Network(random_edges(100, 500), num_nodes=4_000_000)


#: What makes a modest input, and a call that needs hundreds of megabytes or more.
CASES = {
    "one random graph": (nothing, lambda _: datasets.erdos_renyi(1, nodes=9000, p=0.9)),
    "many random graphs": (nothing, lambda _: datasets.tree(10**7, nodes=20)),
    "grids": (nothing, lambda _: datasets.grid(100, rows=1000, columns=1000)),
    "added edges": (tree(9000), lambda graphs: gg.perturb(graphs, "add_edges", 0.9)),
    "added nodes": (tree(5, 9), lambda g: gg.perturb(g, "add_nodes", 0, nodes=9_000_000)),
    "repeated graphs": (tree(100_000), lambda graphs: graphs[np.zeros(10_000, int)]),
    "a full matrix": (lambda: np.ones((1, 6000, 6000), bool), gg.GraphSet),
    "isolated nodes": (lambda: [coo_matrix((9_000_000,) * 2)] * 5, gg.GraphSet),
    "WL": (tree(500_000), descriptors.WeisfeilerLehman(100)),
    "NSPDK": (lambda: star(4000), descriptors.NSPDK().rows),
    "NSPDK's table": (tree(25, 50_000), lambda g: gg.evaluate(g, g[1:], protocol="nspdk")),
    "GIN": (tree(200_000), descriptors.RandomGIN(hidden=256)),
    "orbits": (large_star, descriptors.Orbit()),
    "five-node orbits": (large_star, descriptors.Orbit(size=5)),
    "a dense spectrum": (tree(7000), descriptors.Wavelet()),
    "a sparse spectrum": (large_star, descriptors.Spectral()),
    "isomorphism": (large_star, gg.isomorphism_classes),
    "planarity": (large_star, lambda graphs: gg.is_valid(graphs, "planar")),
    "statistics": (large_star, lambda graphs: gg.statistics(graphs)),
    "near copies": (tree(300_000, 2), lambda graphs: find_copies(graphs[:1], graphs[1:], graphs)),
    "diagnose": (tree(200_000, 4), lambda graphs: gg.diagnose(graphs, graphs, graphs)),
    "wide rows": (lambda: wide_rows(500, 10_000), lambda s: gg.mmd2(*s, kernels.Gaussian())),
    "a kernel matrix": (lambda: normal_rows(20_000, 2), lambda s: kernels.Gaussian()(*s)),
    "the classifier": (
        lambda: [{"rows": rows} for rows in normal_rows(40_000, 2)],
        lambda sides: gg.classifier_score(*sides),
    ),
    "permutations": (
        lambda: normal_rows(100_000, 1),
        lambda sides: gg.mmd_test(*sides, kernels.Gaussian(), resamples=99_999),
    ),
    "negatives": (few_edges, lambda network: links.sample_negatives(network, 10**9)),
    "Katz": (few_edges, lambda network: links.score(network, [[0, 1]], "katz")),
    "top links": (few_edges, lambda network: links.top_links(network, "jaccard", 10**8)),
    "hard negatives": (few_edges, lambda net: links.split(net, negatives="hard", ratio=10**6)),
}


def outcome(make, call, megabytes):
    """The error of a call for which so many ``megabytes`` are left."""
    gg.set_num_threads(2)
    data, limits = make(), resource.getrlimit(resource.RLIMIT_AS)
    small = datasets.tree(100)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * 10**6, limits[1]))
    try:
        call(data)
        message = "it fits"
    except MemoryError as error:
        message = f"MemoryError: {error}"
    except gg.InputError as error:
        message = str(error)
    resource.setrlimit(resource.RLIMIT_AS, limits)
    assert datasets.tree(100) == small
    return message


@pytest.mark.parametrize("case", CASES)
def test_too_little_memory_is_an_error(case):
    assert in_child(outcome, *CASES[case], 60).startswith("MemoryError")


@pytest.mark.parametrize(
    "call",
    [
        lambda _: gg.check_kernel(normal_rows(2500)[0], kernels.Linear(), max_rows=2500),
        lambda _: gg.frechet_distance(*[identity(2000)] * 2),
        lambda _: as_rows(identity(9000)).to_numpy(),
        lambda _: as_rows([np.ones(10**5), *np.ones((1000, 1))]),
    ],
)
def test_numpy_is_not_left_to_find_the_limit(call):
    """In a container it would be granted the memory, and the process killed for filling it."""
    assert "GB more at once" in in_child(outcome, nothing, call, 60)
