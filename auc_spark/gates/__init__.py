"""Quality gates: limits in the job file that a result must keep. docs/gates.md explains them."""

from auc_spark.gates.gate import Gate
from auc_spark.gates.judging import judge
from auc_spark.gates.past import EarlierDate, UnreadableDate
from auc_spark.gates.reading import checked_gates, read_gates, with_gate_targets
from auc_spark.gates.verdicts import MOST_LISTED, Verdict, by_segment

__all__ = [
    "MOST_LISTED",
    "EarlierDate",
    "Gate",
    "UnreadableDate",
    "Verdict",
    "by_segment",
    "checked_gates",
    "judge",
    "read_gates",
    "with_gate_targets",
]
