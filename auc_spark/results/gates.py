from auc_spark.gates import Gate, Verdict, judge, read_gates, with_gate_targets
from auc_spark.results.verdicts import read_verdicts

__all__ = ["Gate", "Verdict", "judge", "read_gates", "read_verdicts", "with_gate_targets"]
