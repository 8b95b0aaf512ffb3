"""At the same scores, the odds of a positive are not those of the reference."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import times

LEAST_RATIO = 1.1
# It shares its words with the check for a stretched score, since the two often come together.
RESCALED = Fault(
    "rescaled",
    "warning",
    "The scores of {models} have changed their meaning since the reference",
    "The ranking is not shown to be worse, but thresholds need a look. A recalibrated score, a new "
    "base rate, other sampling and labels that have not arrived yet would all look like this.",
    flag="rescaled",
)


class OddsMoved(Check):
    name = "odds_moved"
    order = 64
    question = (
        f"At the same scores, are the odds of a positive off the reference's by a factor of "
        f"{LEAST_RATIO} or more?"
    )
    needs = "a reference, and `min_class_size` rows of each class in both"
    two_sided = True
    faults = (RESCALED,)

    def applies(self, run: Run) -> bool:
        return "stability" in run.tables

    def test(self, answers: Answers) -> Test:
        run, stability = answers.run, answers.run.stability
        shift = Estimate(stability["odds_shift"], stability["odds_shift_se"])
        return Test(shift.from_sample_of(2 * run.rarer_class), np.log(LEAST_RATIO), run.testable)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        odds = np.exp(answers.run.stability["odds_shift"][segment, model])
        return f"has {times(odds)} the reference's odds of a positive at the same scores"
