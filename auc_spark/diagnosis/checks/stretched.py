"""The scores spread otherwise than in the reference, and the AUC did not follow."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Test
from auc_spark.diagnosis.checks.odds_moved import RESCALED
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.trend import LEAST_FALL
from auc_spark.metrics.columns import Array


class Stretched(Check):
    name = "stretched"
    order = 63
    question = (
        f"Is an unchanged AUC {LEAST_FALL} or more off what today's scores would have had in the "
        "reference?"
    )
    needs = "a reference, and `min_class_size` rows of each class in both"
    two_sided = True
    budget = 0.5
    faults = (RESCALED,)

    def applies(self, run: Run) -> bool:
        return "stability" in run.tables

    def test(self, answers: Answers) -> Test:
        run, stability = answers.run, answers.run.stability
        gap = Estimate(stability["unexplained_change"], stability["ranking_effect_se"])
        gap = gap.from_sample_of(2 * run.rarer_class)
        # Where the AUC itself moved that way, the ranking may have changed, and not the scale.
        is_of_the_auc = (stability["change"] / gap.size > 0.5) & (np.abs(gap.size) >= LEAST_FALL)
        return Test(gap, LEAST_FALL, run.testable & ~is_of_the_auc)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run = answers.run
        auc, gap = (run.stability[name][segment, model] for name in ("auc", "unexplained_change"))
        promised = f"such scores would have had {run.figure(auc - gap)} in the reference"
        return f"has AUC {run.figure(auc)} where {promised}"

    def covers(self, run: Run, places: Array) -> Array:
        """A stretch of all scores moves the odds by another amount in each segment."""
        return super().covers(run, places) | places[OVERALL_ROW]
