"""The PolyGraph drop-in beside PolyGraph."""

import inspect

import graphgauge as gg
import networkx as nx
import pytest
from graphgauge.compat import polygraph
from polygraph import metrics
from polygraph.metrics import gaussian_tv_mmd
from polygraph.metrics.base import MaxDescriptorMMD2
from polygraph.utils.descriptors import NormalizedDescriptor
from polygraph.utils.kernels import AdaptiveRBFKernel
from sklearn.linear_model import LogisticRegression

SETS = {
    "planar": (
        gg.datasets.planar(24),
        gg.perturb(gg.datasets.planar(30, seed=1), "add_edges", 0.01),
    ),
    "blocks": (gg.datasets.sbm(12), gg.datasets.sbm(10, seed=1)),
}


def original(name):
    return getattr(metrics, name, None) or getattr(gaussian_tv_mmd, name)


@pytest.mark.parametrize("name", metrics.__all__)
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


def test_rbf():
    """The GIN has other weights, so its column is only close."""
    reference, generated = (graphs.to_networkx() for graphs in SETS["planar"])
    ours, theirs = both("RBFMMD2Benchmark", generated, reference)
    assert ours.pop("gin") == pytest.approx(theirs.pop("gin"), rel=0.2)
    assert ours == pytest.approx(theirs, abs=1e-7)
    ours, theirs = both("RBFMMD2BenchmarkInterval", generated, reference, 6, 20)
    for name in ("orbit", "clustering", "degree", "spectral"):
        assert vars(ours[name]) == pytest.approx(vars(theirs[name]), abs=1e-7)


@pytest.mark.parametrize("sets", SETS.values(), ids=SETS)
def test_the_rbf_protocol(sets):
    """PolyGraph's rule is given this project's GIN, so that every column can be compared."""
    reference, generated = (graphs.to_networkx() for graphs in sets)
    theirs = metrics.RBFMMD2Benchmark(reference)
    kernel = theirs._metrics["gin"]._kernel
    gin = NormalizedDescriptor(gg.descriptors.RandomGIN(), reference)
    theirs._metrics["gin"] = MaxDescriptorMMD2(reference, AdaptiveRBFKernel(gin, kernel.bw))
    scores = gg.evaluate(reference, generated, protocol="rbf").scores
    ours = {name: score.mmd2 for name, score in scores.items()}
    assert ours == pytest.approx(theirs.compute(generated), abs=1e-7)


@pytest.mark.filterwarnings("ignore")
def test_pgd():
    """The splits differ, so the scores are only close."""
    reference = gg.datasets.planar(32, nodes=16).to_networkx()
    generated = gg.datasets.tree(32, nodes=16).to_networkx()
    ours, theirs = both("StandardPGD", generated, reference, "jsd", LogisticRegression())
    assert list(ours["subscores"]) == list(theirs["subscores"])
    assert ours["pgd"] == pytest.approx(theirs["pgd"], abs=0.05)
    ours, theirs = both("StandardPGDInterval", generated, reference, 16, 2, LogisticRegression())
    assert ours["pgd"].mean == pytest.approx(theirs["pgd"].mean, abs=0.05)


def test_a_users_test_reads_attributes_through_a_view():
    graphs = [nx.Graph(nx.path_graph(n), good=n > 2) for n in (2, 3, 4)]

    class View:
        def __len__(self):
            return len(graphs)

        def __getitem__(self, index):
            return graphs[index]

    ours, theirs = both("VUN", View(), [nx.path_graph(5)], lambda g: g.graph.get("good", False))
    assert ours["valid"] == theirs["valid"] == 2 / 3
