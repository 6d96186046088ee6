"""Plain NumPy, SciPy and networkx versions of the definitions, sharing no code with the product."""

import itertools

import graphgauge as gg
import networkx as nx
import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import cdist


@st.composite
def graphs(draw, most=12):
    n = draw(st.integers(1, most))
    return nx.gnp_random_graph(n, draw(st.floats(0, 1)), seed=draw(st.integers(0, 2**20)))


def zoo():
    """Graphs with repeated eigenvalues, eigenvalues on bin edges, hubs and several components."""
    return [
        nx.empty_graph(1),
        nx.empty_graph(40),
        *(nx.path_graph(n) for n in (2, 3, 7, 64, 65)),
        *(nx.star_graph(n) for n in (5, 63, 200)),
        *(nx.complete_graph(n) for n in (3, 5, 41)),
        *(nx.cycle_graph(n) for n in (4, 6, 120)),
        nx.complete_bipartite_graph(3, 50),
        nx.grid_2d_graph(9, 12),
        nx.hypercube_graph(6),
        nx.balanced_tree(3, 4),
        nx.petersen_graph(),
        nx.disjoint_union_all([nx.path_graph(3), nx.complete_graph(4), nx.empty_graph(2)] * 9),
        nx.gnp_random_graph(150, 0.01, seed=1),
        nx.gnp_random_graph(70, 0.5, seed=2),
        nx.barabasi_albert_graph(256, 3, seed=3),
        nx.barabasi_albert_graph(300, 2, seed=4),
    ]


def shuffled(graph, seed):
    nodes = list(graph.nodes(data=True))
    copy = nx.Graph()
    copy.add_nodes_from(nodes[i] for i in np.random.default_rng(seed).permutation(len(nodes)))
    copy.add_edges_from(graph.edges(data=True))
    return copy


def shares(counts):
    return np.asarray(counts) / np.sum(counts)


def degree(graph):
    return shares(nx.degree_histogram(graph))


def clustering(graph, bins=100):
    return shares(np.histogram(list(nx.clustering(graph).values()), bins, (0, 1))[0])


def laplacian(graph):
    return nx.normalized_laplacian_matrix(graph).toarray()


def spectral(graph, bins=200, low=-1e-5):
    inner = np.linspace(low, 2, bins + 1)[1:-1]
    places = np.searchsorted(inner, np.linalg.eigvalsh(laplacian(graph)) + 1e-9, side="right")
    return shares(np.bincount(places, minlength=bins))


def wavelet(graph):
    values, vectors = np.linalg.eigh(laplacian(graph))
    peak = 1 + 2 / (3 * 3**0.5)
    filters = [peak * np.exp(-((values / 0.06) ** 4))]
    for scale in np.geomspace(20, 0.5, 11):
        x = scale * values
        cubic = -5 + 11 * x - 6 * x**2 + x**3
        filters.append(np.where(x < 1, x**2, np.where(x < 2, cubic, 4 / np.maximum(x, 1) ** 2)))
    return shares([np.histogram(vectors**2 @ g**2, 100, (0, peak))[0] for g in filters]).ravel()


# A connected graph on up to four nodes is known by its degrees, and so is each node's orbit in it.
ORBITS = {
    (1, 1): {1: 0},
    (1, 1, 2): {1: 1, 2: 2},
    (2, 2, 2): {2: 3},
    (1, 1, 2, 2): {1: 4, 2: 5},
    (1, 1, 1, 3): {1: 6, 3: 7},
    (2, 2, 2, 2): {2: 8},
    (1, 2, 2, 3): {1: 9, 2: 10, 3: 11},
    (2, 2, 3, 3): {2: 12, 3: 13},
    (3, 3, 3, 3): {3: 14},
}


def orbit(graph):
    counts = np.zeros(15)
    for size in (2, 3, 4):
        for nodes in itertools.combinations(graph, size):
            degrees = tuple(sorted(sum(b in graph[a] for b in nodes) for a in nodes))
            for own in degrees if degrees in ORBITS else ():
                counts[ORBITS[degrees][own]] += 1
    return counts / len(graph)


KERNELS = [
    gg.kernels.Gaussian(0.7),
    gg.kernels.Laplacian(0.7),
    gg.kernels.Linear(),
    gg.kernels.Energy(),
    gg.kernels.GaussianTV(0.7),
    gg.kernels.GaussianEMD(0.7, distance_scaling=20),
    gg.kernels.EnergyEMD(distance_scaling=200),
    gg.kernels.EnergyTV(),
    gg.kernels.EnergyTV(normalize=True),
    gg.kernels.EnergyLog(),
]


def kernel_matrix(kernel, x, y):
    sigma = getattr(kernel, "sigma", None)
    if kernel.name == "energy_tv" and kernel.normalize:
        x, y = (rows / np.abs(rows).sum(axis=1, keepdims=True).clip(1e-300) for rows in (x, y))
    if kernel.name == "energy_log":
        x, y = (np.sign(rows) * np.log1p(np.abs(rows)) for rows in (x, y))
        return -cdist(x, y, "cityblock") / x.shape[1]
    if kernel.name in ("gaussian_emd", "energy_emd"):
        emd = cdist(x.cumsum(axis=1), y.cumsum(axis=1), "cityblock") / kernel.distance_scaling
        return -emd if sigma is None else np.exp(-(emd**2) / (2 * sigma**2))
    return {
        "gaussian": lambda: np.exp(-cdist(x, y, "sqeuclidean") / (2 * sigma**2)),
        "laplacian": lambda: np.exp(-cdist(x, y, "cityblock") / 2 / sigma),
        "linear": lambda: x @ y.T,
        "energy_tv": lambda: -cdist(x, y, "cityblock") / 2,
        "energy": lambda: -cdist(x, y),
        "gaussian_tv": lambda: np.exp(-((cdist(x, y, "cityblock") / 2) ** 2) / (2 * sigma**2)),
    }[kernel.name]()


def mmd2(x, y, kernel, estimator="unbiased"):
    xx, yy, xy = (kernel_matrix(kernel, a, b) for a, b in ((x, x), (y, y), (x, y)))

    def off_diagonal(matrix):
        return matrix[~np.eye(len(matrix), dtype=bool)].mean()

    if estimator == "biased":
        return xx.mean() + yy.mean() - 2 * xy.mean()
    if estimator == "linear":
        firsts = range(0, len(x) - 1, 2)
        return np.mean([xx[i, i + 1] + yy[i, i + 1] - xy[i, i + 1] - xy[i + 1, i] for i in firsts])
    across = off_diagonal(xy) if estimator == "paired" else xy.mean()
    return off_diagonal(xx) + off_diagonal(yy) - 2 * across


def random_rows(seed, count, width, filled=1.0, signed=False, copies=False):
    random = np.random.default_rng(seed)
    rows = random.random((count, width)) - 0.5 * signed
    rows *= random.random((count, width)) < filled
    rows /= max(1.0, width * filled / 2)
    return rows[random.integers(count // 3 + 1, size=count) % count] if copies else rows
