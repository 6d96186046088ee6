"""The tools' statistics written out with networkx and NumPy, as an oracle."""

import networkx as nx
import numpy as np


def some_graphs(count, density, seed):
    sizes = np.random.default_rng(seed).integers(6, 16, count).tolist()
    return [nx.gnp_random_graph(n, density, seed=100 * seed + i) for i, n in enumerate(sizes)]


def padded(x, y):
    size = max(len(x), len(y))
    return (np.pad(np.asarray(row, float), (0, size - len(row))) for row in (x, y))


def gaussian(x, y, sigma=1.0):
    x, y = padded(x, y)
    return np.exp(-np.sum((x - y) ** 2) / (2 * sigma**2))


def gaussian_tv(x, y, sigma=1.0):
    x, y = padded(x, y)
    return np.exp(-((np.abs(x - y).sum() / 2) ** 2) / (2 * sigma**2))


def gaussian_emd(x, y, sigma=1.0, distance_scaling=1.0):
    x, y = padded(x, y)
    return np.exp(-((np.abs(np.cumsum(x - y)).sum() / distance_scaling) ** 2) / (2 * sigma**2))


def mmd(x, y, kernel, unbiased=False, **options):
    def mean(a, b, skip):
        pairs = [(p, q) for i, p in enumerate(a) for j, q in enumerate(b) if not (skip and i == j)]
        return np.mean([kernel(p, q, **options) for p, q in pairs])

    return mean(x, x, unbiased) + mean(y, y, unbiased) - 2 * mean(x, y, False)


def shares(counts):
    return np.asarray(counts) / (np.sum(counts) or 1)


def degrees(graph):
    return shares(nx.degree_histogram(graph))


def clustering(graph, bins=100):
    return shares(np.histogram(list(nx.clustering(graph).values()), bins, (0, 1))[0])


def laplacian(graph):
    return nx.normalized_laplacian_matrix(graph).toarray()


def eigenvalues(graph, high=2):
    """Moved just off the bin edges that they may lie on."""
    values = np.linalg.eigvalsh(laplacian(graph))
    return np.where(np.isclose(values, high, 0, 1e-9), high, values + 1e-9)


def spectrum(graph, kept=slice(None)):
    return shares(np.histogram(eigenvalues(graph)[kept], 200, (-1e-5, 2))[0])
