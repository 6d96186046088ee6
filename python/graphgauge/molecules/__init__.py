"""The tables that papers report for generated molecules. RDKit does the chemistry."""

from graphgauge.molecules.evaluation import evaluate, prepare
from graphgauge.molecules.features import nearest_tanimoto
from graphgauge.molecules.report import Report, Reports
from graphgauge.molecules.set import Molecules

__all__ = ["Molecules", "Report", "Reports", "evaluate", "nearest_tanimoto", "prepare"]
