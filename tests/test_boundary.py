"""The core takes kinds by name, and refuses a name that it does not know."""

import graphgauge as gg
import pytest
from graphgauge import links
from graphgauge._core import links as core


def test_an_unknown_heuristic_is_an_error():
    network = links.Network([(0, 1), (1, 2)])
    with pytest.raises(gg.InputError, match="unknown heuristic simrank"):
        network._neighbors.score(network.edges, "simrank")


def test_an_unknown_kind_of_network_is_an_error():
    network = links.Network([(0, 1), (1, 2)])
    with pytest.raises(gg.InputError, match="unknown kind of network signed"):
        core.pack(network._space._replace(kind="signed"), network.edges)
