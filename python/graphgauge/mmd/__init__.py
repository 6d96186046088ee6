"""MMD² between two sets of rows: estimates, tests and intervals."""

from graphgauge.mmd.approximate import Approximate
from graphgauge.mmd.estimates import Estimate, mmd2, mmd_estimate
from graphgauge.mmd.intervals import Interval, mmd_interval
from graphgauge.mmd.permutations import PermutationTest, mmd_test
from graphgauge.mmd.sweep import mmd2_sweep

__all__ = [
    "Approximate",
    "Estimate",
    "Interval",
    "PermutationTest",
    "mmd2",
    "mmd2_sweep",
    "mmd_estimate",
    "mmd_interval",
    "mmd_test",
]
