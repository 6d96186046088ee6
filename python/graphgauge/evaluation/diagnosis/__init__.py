"""Why a model scores as it does: features, outliers, near copies and the noise floor."""

from graphgauge.evaluation.diagnosis.result import Diagnosis
from graphgauge.evaluation.diagnosis.run import diagnose

__all__ = ["Diagnosis", "diagnose"]
