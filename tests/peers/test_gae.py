"""The drop-in for gae beside gae's own code."""

import inspect
import runpy

import networkx as nx
import numpy as np
import pytest
from graphgauge.compat import gae
from molecule_originals import FOLDER
from scipy import sparse

PATH = FOLDER / "gae" / "gae" / "preprocessing.py"
pytestmark = [
    pytest.mark.skipif(not PATH.exists(), reason="GRAPHGAUGE_ORIGINALS has no checkout named gae"),
    pytest.mark.filterwarnings("ignore"),
]
NETWORK = sparse.csr_matrix(nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(90, 3, 0.4, seed=0)))
WEIGHTED = sparse.random(30, 30, 0.1, "lil", random_state=0)


def both(name):
    return getattr(gae, name), runpy.run_path(str(PATH))[name]


@pytest.mark.parametrize(
    "name", ["sparse_to_tuple", "preprocess_graph", "construct_feed_dict", "mask_test_edges"]
)
def test_signatures(name):
    ours, theirs = (list(inspect.signature(function).parameters) for function in both(name))
    assert ours == theirs


@pytest.mark.parametrize("matrix", [NETWORK, WEIGHTED])
@pytest.mark.parametrize("name", ["sparse_to_tuple", "preprocess_graph"])
def test_tuples(name, matrix):
    """The order of the entries counts too: TensorFlow does not sort them."""
    for ours, theirs in zip(*(function(matrix) for function in both(name))):
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        np.testing.assert_allclose(ours, theirs, rtol=1e-15)


def test_feed_dict():
    placeholders = {name: object() for name in ("features", "adj", "adj_orig", "dropout")}
    ours, theirs = (function(1, 2, 3, placeholders) for function in both("construct_feed_dict"))
    assert ours == theirs


def test_the_split_has_the_same_forms_and_sizes():
    ours, theirs = (function(NETWORK) for function in both("mask_test_edges"))
    assert [(type(part), np.shape(part)) for part in ours] == [
        (type(part), np.shape(part)) for part in theirs
    ]
    assert (ours[0].nnz, ours[0].dtype) == (theirs[0].nnz, theirs[0].dtype)
    edges = [
        sorted(np.vstack([split[at] for at in (1, 2, 4)]).tolist()) for split in (ours, theirs)
    ]
    assert edges[0] == edges[1]
