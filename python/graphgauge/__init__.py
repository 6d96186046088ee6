"""Fast, exact evaluation of graph generators and link predictors."""

from importlib import import_module
from typing import TYPE_CHECKING

from graphgauge._base.errors import InputError
from graphgauge._base.threads import get_num_threads, set_num_threads
from graphgauge._core import __version__

__all__ = [
    "EXTRAS",
    "PERTURBATIONS",
    "Approximate",
    "Comparison",
    "Descriptions",
    "Diagnosis",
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
    "Statistics",
    "__version__",
    "aggregated_test",
    "check_kernel",
    "classifier_score",
    "compare",
    "datasets",
    "describe",
    "descriptors",
    "diagnose",
    "evaluate",
    "frechet_distance",
    "get_num_threads",
    "is_valid",
    "isomorphism_classes",
    "kernels",
    "links",
    "mmd2",
    "mmd2_sweep",
    "mmd_estimate",
    "mmd_interval",
    "mmd_test",
    "molecules",
    "neighbor_scores",
    "perturb",
    "read_graphs",
    "select",
    "set_num_threads",
    "statistics",
    "validity",
    "vun",
]

# Each module is loaded when one of its names is first used, which keeps the import quick.
_NAMES = {
    "evaluation.aggregated": ["aggregated_test"],
    "evaluation.comparison": ["Comparison", "compare"],
    "evaluation.descriptions": ["Descriptions"],
    "evaluation.diagnosis": ["Diagnosis", "diagnose"],
    "evaluation.evaluator": ["Evaluator", "Runs", "evaluate"],
    "evaluation.extras": ["EXTRAS"],
    "evaluation.report": ["Report", "Reports"],
    "evaluation.findings": ["Score"],
    "evaluation.selection": ["Selection", "select"],
    "evaluation.sources": ["Shards", "describe"],
    "evaluation.statistics": ["Statistics", "statistics"],
    "graphs": ["GraphSet", "read_graphs"],
    "mmd": ["Approximate", "mmd2", "mmd2_sweep", "mmd_estimate", "mmd_interval", "mmd_test"],
    "graphs.perturbations": ["PERTURBATIONS", "perturb"],
    "protocols": ["Protocol"],
    "scores.classifier": ["classifier_score"],
    "scores.definiteness": ["check_kernel"],
    "scores.frechet": ["frechet_distance"],
    "scores.neighbors": ["neighbor_scores"],
    "validity": ["is_valid", "isomorphism_classes", "vun"],
}

if TYPE_CHECKING:
    from graphgauge import datasets, descriptors, kernels, links, molecules, validity
    from graphgauge.evaluation.aggregated import aggregated_test
    from graphgauge.evaluation.comparison import Comparison, compare
    from graphgauge.evaluation.descriptions import Descriptions
    from graphgauge.evaluation.diagnosis import Diagnosis, diagnose
    from graphgauge.evaluation.evaluator import Evaluator, Runs, evaluate
    from graphgauge.evaluation.extras import EXTRAS
    from graphgauge.evaluation.findings import Score
    from graphgauge.evaluation.report import Report, Reports
    from graphgauge.evaluation.selection import Selection, select
    from graphgauge.evaluation.sources import Shards, describe
    from graphgauge.evaluation.statistics import Statistics, statistics
    from graphgauge.graphs import GraphSet, read_graphs
    from graphgauge.graphs.perturbations import PERTURBATIONS, perturb
    from graphgauge.mmd import Approximate, mmd2, mmd2_sweep, mmd_estimate, mmd_interval, mmd_test
    from graphgauge.protocols import Protocol
    from graphgauge.scores.classifier import classifier_score
    from graphgauge.scores.definiteness import check_kernel
    from graphgauge.scores.frechet import frechet_distance
    from graphgauge.scores.neighbors import neighbor_scores
    from graphgauge.validity import is_valid, isomorphism_classes, vun
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'graphgauge' has no attribute {name!r}")
        home = next((module for module, names in _NAMES.items() if name in names), None)
        module = import_module(f"graphgauge.{home or name}")
        return globals().setdefault(name, getattr(module, name) if home else module)

    def __dir__() -> list[str]:
        return list(__all__)
