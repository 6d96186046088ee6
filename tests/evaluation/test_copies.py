import random

import graphgauge as gg
import numpy as np
import pytest
from copy_cases import planted
from graphgauge.evaluation.copies import find_copies


@pytest.mark.parametrize("family", [gg.datasets.planar, gg.datasets.sbm, gg.datasets.tree])
def test_planted_copies_are_found_and_fresh_graphs_are_not(family):
    train = family(200, seed=0)
    copies, _ = planted(train[:20].to_networkx(), 1, random.Random(0))
    found = find_copies(gg.GraphSet([*copies, family(50, seed=1)]), train, family(20, seed=2))
    assert found.flags.tolist() == [True] * 20 + [False] * 50
    assert np.array_equal(found.nearest[:20], np.arange(20))
