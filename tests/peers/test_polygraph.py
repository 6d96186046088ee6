"""The PolyGraph drop-in beside PolyGraph."""

import inspect

import graphgauge as gg
import networkx as nx
import pytest
from graphgauge.compat import polygraph
from polygraph import metrics
from polygraph.metrics import gaussian_tv_mmd

SETS = {
    "planar": (
        gg.datasets.planar(24),
        gg.perturb(gg.datasets.planar(30, seed=1), "add_edges", 0.01),
    ),
    "blocks": (gg.datasets.sbm(12), gg.datasets.sbm(10, seed=1)),
}


def original(name):
    return getattr(metrics, name, None) or getattr(gaussian_tv_mmd, name)


@pytest.mark.parametrize(
    "name", ["GaussianTVMMD2Benchmark", "GaussianTVMMD2BenchmarkInterval", "VUN"]
)
@pytest.mark.parametrize("method", ["__init__", "compute"])
def test_signatures(name, method):
    ours, theirs = (
        [(p.name, p.default) for p in inspect.signature(getattr(kind, method)).parameters.values()]
        for kind in (getattr(polygraph, name), original(name))
    )
    assert ours == theirs


def both(name, generated, *arguments):
    kinds = getattr(polygraph, name), original(name)
    ours, theirs = (kind(*arguments).compute(generated) for kind in kinds)
    assert list(ours) == list(theirs)
    return ours, theirs


@pytest.mark.parametrize("sets", SETS.values(), ids=SETS)
def test_benchmark(sets):
    reference, generated = (graphs.to_networkx() for graphs in sets)
    ours, theirs = both("GaussianTVMMD2Benchmark", generated, reference)
    assert ours == pytest.approx(theirs, abs=1e-10)


@pytest.mark.parametrize("coverage", [0.95, None])
@pytest.mark.parametrize("sets", SETS.values(), ids=SETS)
def test_intervals(sets, coverage):
    reference, generated = (graphs.to_networkx() for graphs in sets)
    ours, theirs = both("GaussianTVMMD2BenchmarkInterval", generated, reference, 6, 50, coverage)
    for name in theirs:
        assert vars(ours[name]) == pytest.approx(vars(theirs[name]), abs=1e-10)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("validity", [None, nx.is_connected])
@pytest.mark.parametrize("confidence", [None, 0.9])
def test_vun(validity, confidence):
    graphs = [nx.gnp_random_graph(5, 0.5, seed=seed) for seed in range(80)]
    ours, theirs = both("VUN", graphs[20:], graphs[:20], validity, confidence)
    for name in theirs:
        plain = (lambda share: share) if confidence is None else vars
        assert plain(ours[name]) == pytest.approx(plain(theirs[name]))
