"""Many scores lie outside the range that the reference had."""

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import rate_gap
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent
from auc_spark.metrics.columns import Array

LEAST_SHARE = 0.02
# The range is that of the reference's own extremes, which any new sample may pass at either end.
_LOOKS = 200


class OffScale(Check):
    name = "off_scale"
    order = 66
    question = f"Do {LEAST_SHARE:.0%} or more of the scores lie outside the reference's range?"
    needs = "a reference"
    budget = 0.1
    faults = (
        Fault(
            "rescaled",
            "warning",
            "Scores of {models} lie outside the reference's range",
            "If the score was recalibrated or has another unit, thresholds need a look. Rows of a "
            "new kind would look the same.",
            flag="off scale",
        ),
    )

    def applies(self, run: Run) -> bool:
        return "stability" in run.tables

    def test(self, answers: Answers) -> Test:
        stability = answers.run.stability
        share = stability["off_scale_share"]
        sizes = stability["effective_rows"], stability["reference_effective_rows"]
        return Test(rate_gap(share, sizes[0], 0 * share, sizes[1]).best_of(_LOOKS), LEAST_SHARE)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        share = answers.run.stability["off_scale_share"][segment, model]
        return f"has {percent(share)} of its scores outside the reference's range"

    def weight(self, run: Run) -> Array:
        return run.all_rows
