"""Tables to checks to findings. docs/checks.md says what is asked, and how to add a check."""

from auc_spark.diagnosis.catalogue import CHECKS, FLAGS, Flag
from auc_spark.diagnosis.check import Answer
from auc_spark.diagnosis.diagnosis import Diagnosis, Flagged
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import Run

__all__ = ["CHECKS", "FLAGS", "Answer", "Diagnosis", "Finding", "Flag", "Flagged", "Run"]
