"""Fast, exact evaluation of graph generators and link predictors."""

from graphgauge import datasets, descriptors, kernels, validity
from graphgauge._core import __version__
from graphgauge.errors import InputError
from graphgauge.evaluation.aggregated import aggregated_test
from graphgauge.evaluation.comparison import Comparison, compare
from graphgauge.evaluation.descriptions import Descriptions
from graphgauge.evaluation.evaluator import EXTRAS, Evaluator, Runs, evaluate
from graphgauge.evaluation.report import Report, Reports, Score
from graphgauge.evaluation.selection import Selection, select
from graphgauge.evaluation.sources import Shards, describe
from graphgauge.graphs import GraphSet
from graphgauge.mmd import Approximate, mmd2, mmd2_sweep, mmd_estimate, mmd_interval, mmd_test
from graphgauge.perturbations import PERTURBATIONS, perturb
from graphgauge.protocols import Protocol
from graphgauge.readers import read_graphs
from graphgauge.scores.classifier import classifier_score
from graphgauge.scores.definiteness import check_kernel
from graphgauge.scores.frechet import frechet_distance
from graphgauge.scores.neighbors import neighbor_scores
from graphgauge.threads import get_num_threads, set_num_threads
from graphgauge.validity import is_valid, isomorphism_classes, vun

__all__ = [
    "EXTRAS",
    "PERTURBATIONS",
    "Approximate",
    "Comparison",
    "Descriptions",
    "Evaluator",
    "GraphSet",
    "InputError",
    "Protocol",
    "Report",
    "Reports",
    "Runs",
    "Score",
    "Selection",
    "Shards",
    "__version__",
    "aggregated_test",
    "check_kernel",
    "classifier_score",
    "compare",
    "datasets",
    "describe",
    "descriptors",
    "evaluate",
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
    "neighbor_scores",
    "perturb",
    "read_graphs",
    "select",
    "set_num_threads",
    "validity",
    "vun",
]
