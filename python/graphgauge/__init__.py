"""Fast, exact evaluation of graph generators and link predictors."""

from graphgauge import datasets, descriptors, kernels, validity
from graphgauge._core import __version__
from graphgauge.errors import InputError
from graphgauge.graphs import GraphSet
from graphgauge.mmd import Approximate, mmd2, mmd2_sweep, mmd_estimate, mmd_interval, mmd_test
from graphgauge.perturbations import PERTURBATIONS, perturb
from graphgauge.readers import read_graphs
from graphgauge.scores.classifier import classifier_score
from graphgauge.scores.frechet import frechet_distance
from graphgauge.threads import get_num_threads, set_num_threads
from graphgauge.validity import is_valid, isomorphism_classes, vun

__all__ = [
    "PERTURBATIONS",
    "Approximate",
    "GraphSet",
    "InputError",
    "__version__",
    "classifier_score",
    "datasets",
    "descriptors",
    "frechet_distance",
    "get_num_threads",
    "is_valid",
    "isomorphism_classes",
    "kernels",
    "mmd2",
    "mmd2_sweep",
    "mmd_estimate",
    "mmd_interval",
    "mmd_test",
    "perturb",
    "read_graphs",
    "set_num_threads",
    "validity",
    "vun",
]
