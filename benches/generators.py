"""The table of MMD² figures and each of its stages, beside the fastest peers."""

from __future__ import annotations

import subprocess
import sys

import graphgauge as gg
import networkx as nx
import numpy as np
from harness import case, duration, extra_memory, main, race, row, timed, verdict


def as_users_build(graphs: gg.GraphSet) -> list[nx.Graph]:
    """Graphs made by networkx itself, whose dicts lie in memory as a user's do."""
    built = []
    for graph in graphs.to_networkx():
        built.append(nx.empty_graph(len(graph)))
        built[-1].add_edges_from(graph.edges)
    return built


def two_sets(make, count: int) -> list[list[nx.Graph]]:
    return [as_users_build(make(count, seed=seed)) for seed in (1, 2)]


def polygraph_table(reference, generated) -> dict[str, float]:
    from polygraph.metrics import GaussianTVMMD2Benchmark

    return GaussianTVMMD2Benchmark(reference).compute(generated)


def race_table(make, count: int, target: float) -> None:
    reference, generated = two_sets(make, count)

    def ours():
        return gg.evaluate(reference, generated, protocol="gran")

    memory, _ = extra_memory(ours)
    polygraph_table(reference[:2], generated[:2])  # its imports are not part of the race
    race(
        f"`gran` table, {count:,} {make.__name__} graphs a side ({memory / 1e6:.0f} MB)",
        ours,
        "PolyGraph",
        lambda: polygraph_table(reference, generated),
        target=target,
        agree=lambda a, b: all(abs(a.scores[name].mmd2 - b[name]) < 1e-6 for name in b),
    )


@case
def planar_table() -> None:
    race_table(gg.datasets.planar, 4096, 120)


@case
def default_table() -> None:
    reference, generated = two_sets(gg.datasets.planar, 4096)
    polygraph_table(reference[:2], generated[:2])
    for protocol, target in (("default", 180), ("spectre", 50)):
        race(
            f"`{protocol}` table, 4,096 planar graphs a side",
            lambda protocol=protocol: gg.evaluate(reference, generated, protocol=protocol),
            "PolyGraph",
            lambda: polygraph_table(reference, generated),
            target=target,
        )


@case
def other_tables() -> None:
    race_table(gg.datasets.sbm, 1024, 30)
    race_table(gg.datasets.planar, 40, 30)
    race_table(gg.datasets.sbm, 40, 30)


def laplacians(graphs: gg.GraphSet) -> np.ndarray:
    return np.array([nx.normalized_laplacian_matrix(g).toarray() for g in graphs.to_networkx()])


def same_bins(rows: np.ndarray, eigenvalues: np.ndarray) -> bool:
    inner = np.linspace(-1e-5, 2, 201)[1:-1]
    bins = np.searchsorted(inner, eigenvalues + 1e-9, side="right")
    counts = np.array([np.bincount(each, minlength=200) for each in bins])
    return np.array_equal(np.rint(rows * eigenvalues.shape[1]), counts)


def race_spectral(work: str, graphs: gg.GraphSet, target: float) -> None:
    matrices = laplacians(graphs)
    race(
        work,
        lambda: gg.descriptors.Spectral()(graphs),
        "NumPy `eigvalsh`",
        lambda: np.linalg.eigvalsh(matrices),
        target=target,
        agree=same_bins,
    )


@case
def spectral() -> None:
    for nodes, count, target in ((16, 32768, 3), (64, 8192, 6), (200, 512, 3)):
        graphs = gg.datasets.planar(count, nodes=nodes)
        race_spectral(f"spectral, {count:,} graphs of {nodes} nodes", graphs, target)


@case
def large_spectral() -> None:
    from sklearn.neighbors import kneighbors_graph

    for nodes, target in ((500, None), (5000, 5)):
        cloud = kneighbors_graph(np.random.default_rng(0).random((nodes, 3)), 8)
        race_spectral(
            f"spectral, planar, {nodes:,} nodes", gg.datasets.planar(1, nodes=nodes), target
        )
        race_spectral(
            f"spectral, 8 nearest in 3-D, {nodes:,} nodes", gg.GraphSet(cloud + cloud.T), target
        )
    huge = gg.datasets.planar(1, nodes=50_000)
    row(
        "spectral, planar, 50,000 nodes",
        duration(timed(lambda: gg.descriptors.Spectral()(huge))[0]),
    )


@case
def wavelet() -> None:
    peak, scales = 1 + 2 / 27**0.5, np.geomspace(20, 0.5, 11)

    def responses(matrices: np.ndarray) -> np.ndarray:
        values, vectors = np.linalg.eigh(matrices)
        x = values[..., None] * scales
        band = np.where(x < 2, -5 + x * (11 + x * (x - 6)), 4 / np.maximum(x, 1) ** 2)
        low = peak * np.exp(-((values[..., None] / 0.06) ** 4))
        return vectors**2 @ np.concatenate([low, np.where(x < 1, x**2, band)], axis=2) ** 2

    def agree(rows: np.ndarray, theirs: np.ndarray) -> bool:
        counts = np.array([[np.histogram(f, 100, (0, peak))[0] for f in g.T] for g in theirs])
        counts = counts.reshape(len(rows), -1)
        return np.allclose(rows, counts / counts.sum(axis=1, keepdims=True), atol=1e-12)

    for nodes, count in ((64, 2048), (150, 512)):
        graphs = gg.datasets.planar(count, nodes=nodes)
        matrices = laplacians(graphs)
        race(
            f"wavelet, {count:,} graphs of {nodes} nodes",
            lambda graphs=graphs: gg.descriptors.Wavelet()(graphs),
            "NumPy `eigh`",
            lambda matrices=matrices: responses(matrices),
            target=3,
            agree=agree,
        )


@case
def orbits() -> None:
    import orbit_count

    for make, count in ((gg.datasets.planar, 8192), (gg.datasets.sbm, 1024)):
        graphs = as_users_build(make(count))
        race(
            f"orbits, {count:,} {make.__name__} graphs, networkx in",
            lambda graphs=graphs: gg.descriptors.Orbit()(graphs),
            "orbit-count",
            lambda graphs=graphs: orbit_count.batched_node_orbit_counts(graphs, graphlet_size=4),
            target=15,
            agree=lambda a, b: np.allclose(a, [counts.mean(axis=0) for counts in b]),
        )


def spectral_rows(count: int) -> list[np.ndarray]:
    return [gg.descriptors.Spectral()(gg.datasets.planar(count, seed=seed)) for seed in (1, 2)]


def biased(matrix, x, y) -> float:
    return float(matrix(x, x).mean() + matrix(y, y).mean() - 2 * matrix(x, y).mean())


@case
def kernels() -> None:
    import torch
    from scipy.spatial.distance import cdist
    from sklearn.metrics.pairwise import rbf_kernel

    def by_torch(a, b):
        return torch.exp(-(torch.cdist(torch.from_numpy(a), torch.from_numpy(b), p=1) ** 2) / 8)

    def by_scipy(a, b):
        return np.exp(-(cdist(a, b, "cityblock") ** 2) / 8)

    def close(a: float, b: float) -> bool:
        return abs(a - b) < 1e-10

    full = list(np.random.default_rng(0).dirichlet(np.ones(200), (2, 4096)))
    for kind, (x, y) in (("spectral rows", spectral_rows(4096)), ("rows with no empty bin", full)):
        peers = {"`torch.cdist`": by_torch, "SciPy `cdist`": by_scipy}
        faster = min(peers, key=lambda name: timed(lambda: peers[name](x[:1024], y), 0)[0])  # noqa: B023
        for kernel, peer, matrix, target in (
            (gg.kernels.GaussianTV(1), faster, peers[faster], 15),
            (gg.kernels.Gaussian(0.1), "`rbf_kernel`", lambda a, b: rbf_kernel(a, b, gamma=50), 5),
        ):
            race(
                f"{type(kernel).__name__} MMD, 4,096 {kind} a side",
                lambda x=x, y=y, kernel=kernel: gg.mmd2(x, y, kernel, "biased"),
                peer,
                lambda x=x, y=y, matrix=matrix: biased(matrix, x, y),
                target=target,
                agree=close,
            )


@case
def bandwidths() -> None:
    x, y = spectral_rows(4096)
    for kind in (gg.kernels.Gaussian, gg.kernels.Laplacian):
        eleven = [kind(sigma) for sigma in np.geomspace(0.01, 10, 11)]
        one, value = timed(lambda eleven=eleven: gg.mmd2(x, y, eleven[5]))
        many, values = timed(lambda eleven=eleven: gg.mmd2_sweep(x, y, eleven))
        assert abs(values[5] - value) < 1e-12
        times = duration(many), "one bandwidth", duration(one), f"{many / one:.1f}× its time"
        row(f"11 {kind.__name__} bandwidths", *times, f"3× at most {verdict(many <= 3 * one)}")


@case
def permutations() -> None:
    from polygraph.two_sample_tests import BootStrapMMDTest
    from polygraph.utils.descriptors import EigenvalueHistogram
    from polygraph.utils.kernels import GaussianTV

    reference, generated = two_sets(gg.datasets.planar, 1024)
    describe, kernel = gg.descriptors.Spectral(), gg.kernels.GaussianTV(1)
    race(
        "1,000 permutations, 1,024 + 1,024 graphs, networkx in",
        lambda: gg.mmd_test(describe(reference), describe(generated), kernel, 1000),
        "PolyGraph",
        lambda: BootStrapMMDTest(reference, GaussianTV(EigenvalueHistogram(), 1.0)).compute(
            generated, 1000
        ),
        target=50,
        agree=lambda a, b: abs(a.pvalue - b) < 0.08,
    )
    for count in (1024, 10_240):
        x, y = spectral_rows(count)
        memory, _ = extra_memory(lambda x=x, y=y: gg.mmd_test(x, y, kernel, 1000))
        row(f"1,000 permutations, {count:,} rows a side", f"{memory / 1e6:.0f} MB")


@case
def subsamples() -> None:
    from polygraph.metrics import GaussianTVMMD2BenchmarkInterval

    reference, generated = two_sets(gg.datasets.planar, 2048)

    def ours():
        x, y = (gg.describe(each, protocol="gran") for each in (reference, generated))
        return {
            name: gg.mmd_interval(x[name], y[name], kernel, estimator="biased", size=512).subsamples
            for name, (_, kernel) in gg.Protocol.named("gran").measures.items()
        }

    race(
        "500 subsamples of 512, from 2,048 graphs a side, networkx in",
        ours,
        "PolyGraph",
        lambda: GaussianTVMMD2BenchmarkInterval(reference, 512, 500).compute(generated),
        target=30,
        agree=lambda a, b: all(
            abs(a[name].mean() - b[name].mean) < 0.3 * b[name].std for name in b
        ),
    )


@case
def selection() -> None:
    train = as_users_build(gg.datasets.planar(128))
    reference, generated = two_sets(gg.datasets.planar, 1024)
    race(
        "the default `select` on 128 planar graphs",
        lambda: gg.select(train),
        "one PolyGraph table, 1,024 a side",
        lambda: polygraph_table(reference, generated),
        target=1,
    )


@case
def neighbors() -> None:
    from scipy.spatial.distance import cdist
    from sklearn.metrics import pairwise_distances

    x, y = (gg.descriptors.RandomGIN()(gg.datasets.planar(10_000, seed=seed)) for seed in (1, 2))

    def theirs(distances=pairwise_distances):
        radii = np.partition(distances(x, x), 5, axis=1)[:, 5]
        inside = distances(x, y) <= radii[:, None] * (1 + 5e-10)
        return inside.sum() / (5 * len(y)), inside.any(axis=1).mean()

    memory, _ = extra_memory(lambda: gg.neighbor_scores(x, y))
    race(
        f"density and coverage, 10,000 GIN rows a side ({memory / 1e6:.0f} MB)",
        lambda: gg.neighbor_scores(x, y),
        "scikit-learn",
        theirs,
        target=3,
        # scikit-learn's rounding breaks ties at random, so SciPy's exact distances are the judge.
        agree=lambda a, _: np.allclose((a.density, a.coverage), theirs(cdist)),
    )


@case
def importing() -> None:
    def start(module: str) -> float:
        return timed(
            lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True)
        )[0]

    ours, numpy = start("graphgauge"), start("numpy")
    times = duration(ours), "`import numpy`", duration(numpy), f"{ours / numpy:.2f}× its time"
    row("`import graphgauge`", *times, f"1.5× at most {verdict(ours <= 1.5 * numpy)}")


if __name__ == "__main__":
    main()
