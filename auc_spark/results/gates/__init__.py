"""Quality gates: limits in the job file that a result must keep."""

from auc_spark.results.gates.gate import Gate, read_gates, with_gate_targets
from auc_spark.results.gates.verdicts import Verdict, judge, read_verdicts

__all__ = ["Gate", "Verdict", "judge", "read_gates", "read_verdicts", "with_gate_targets"]
