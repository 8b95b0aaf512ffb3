"""Quality gates: limits in the job file that a result must keep."""

from auc_spark.results.gates.gate import Gate
from auc_spark.results.gates.previous import Previous, find_previous
from auc_spark.results.gates.reading import checked_gates, read_gates, with_gate_targets
from auc_spark.results.gates.saved import Verdict, for_saving, read_verdicts, saved_verdicts
from auc_spark.results.gates.verdicts import judge

__all__ = [
    "Gate",
    "Previous",
    "Verdict",
    "checked_gates",
    "find_previous",
    "for_saving",
    "judge",
    "read_gates",
    "read_verdicts",
    "saved_verdicts",
    "with_gate_targets",
]
