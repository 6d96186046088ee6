import itertools

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.descriptors import PerGraph, check_descriptor
from graphgauge.descriptors.catalog import NAMED
from molecule_cases import molecules


@pytest.mark.parametrize("name", NAMED)
def test_built_in_descriptors_pass(name):
    assert check_descriptor(NAMED[name], molecules(30)) is None


def test_a_sound_function_passes():
    assert check_descriptor(PerGraph(nx.diameter)) is None


CALLS = itertools.count()


@pytest.mark.parametrize(
    ("descriptor", "message"),
    [
        (lambda graphs: graphs.num_edges + next(CALLS), "other rows in a second call"),
        (lambda graphs: graphs.num_edges - graphs.num_edges.mean(), "other graphs of its batch"),
        (PerGraph(lambda graph: graph.degree[0]), "how the nodes are numbered"),
        (lambda graphs: np.full(len(graphs), np.nan), "must be finite"),
        (lambda graphs: [1.0], "1 rows for 24 graphs"),
    ],
)
def test_each_broken_promise_is_named(descriptor, message):
    with pytest.raises(gg.InputError, match=message):
        check_descriptor(descriptor)
