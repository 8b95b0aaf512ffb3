"""A score of a few grades gives those grades other values than it did in the reference."""

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Test
from auc_spark.diagnosis.checks.odds_moved import RESCALED
from auc_spark.diagnosis.evidence import rate_gap
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent
from auc_spark.metrics.columns import Array

LEAST_SHARE = 0.25


class Regraded(Check):
    name = "regraded"
    order = 65
    question = f"Are {LEAST_SHARE:.0%} or more of the rows in grades that the reference lacked?"
    needs = "a reference, and a score of 2 to 30 grades in both"
    budget = 0.05
    faults = (RESCALED,)

    def applies(self, run: Run) -> bool:
        return "stability" in run.tables and bool((run.stability["regraded_share"] >= 0).any())

    def test(self, answers: Answers) -> Test:
        stability = answers.run.stability
        share = stability["regraded_share"]
        sizes = stability["effective_rows"], stability["reference_effective_rows"]
        return Test(rate_gap(share, sizes[0], 0 * share, sizes[1]), LEAST_SHARE)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        share = answers.run.stability["regraded_share"][segment, model]
        return f"has {percent(share)} of its rows in grades that the reference lacked"

    def weight(self, run: Run) -> Array:
        return run.all_rows
