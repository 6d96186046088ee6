"""The two halves of the wavelet descriptor, for code that keeps eigenpairs between them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError
from graphgauge._base.types import Floats
from graphgauge._core import descriptors as core
from graphgauge.descriptors.structural import Wavelet
from graphgauge.graphs import as_graphs
from graphgauge.graphs.arrays import as_array
from graphgauge.rows import Rows


def laplacian_eigenpairs(graphs: Any) -> tuple[list[Floats], list[Floats]]:
    """Each graph's normalised Laplacian eigenvalues, ascending, and its eigenvectors as columns.

    >>> import networkx as nx
    >>> values, vectors = laplacian_eigenpairs([nx.path_graph(3)])
    >>> values[0][1:].round(9), vectors[0].shape
    (array([1., 2.]), (3, 3))
    """
    graphs = as_graphs(graphs)
    with progress.stage("eigenpairs", len(graphs)):
        values, vectors = core.eigenpairs(graphs.arrays)
    return values, [flat.reshape(len(own), len(own)) for own, flat in zip(values, vectors)]


def wavelet_rows(values: Sequence[Any], vectors: Sequence[Any]) -> Rows:
    """The rows of ``Wavelet``, from all or some of each graph's eigenpairs.

    >>> import networkx as nx
    >>> wavelet_rows(*laplacian_eigenpairs([nx.path_graph(3)])).to_numpy().shape
    (1, 1200)
    """
    if len(values) != len(vectors):
        raise InputError(
            f"there are {len(values):,} lists of eigenvalues for {len(vectors):,} matrices of "
            "eigenvectors; give one of each for every graph"
        )
    pairs = [(_floats(own), _floats(matrix)) for own, matrix in zip(values, vectors)]
    for index, (own, matrix) in enumerate(pairs):
        if own.ndim != 1 or matrix.shape[1:] != own.shape:
            raise InputError(
                f"graph {index} has eigenvalues of the shape {own.shape} and eigenvectors of the "
                f"shape {matrix.shape}; they must be (k,) and (nodes, k)"
            )
    with progress.stage("wavelets", len(pairs)):
        return Rows(core.wavelets(pairs), Wavelet().width)


def _floats(array: Any) -> Floats:
    return np.ascontiguousarray(as_array(array, "an eigenpair"), np.float64)
