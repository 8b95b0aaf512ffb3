"""A slice that the search found is weak."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.checks.weak import against_expected
from auc_spark.diagnosis.evidence import NO_ERROR, Estimate
from auc_spark.diagnosis.others import LEAST_GAP
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array


class WeakSlice(Check):
    name = "weak_slice"
    order = 41
    question = f"Is a slice that `explore` found {LEAST_GAP} or more below its expected AUC?"
    needs = "`explore`, whose own test allows for everything that was searched"
    noun = "slice"
    faults = (
        Fault(
            "weak_slice",
            "warning",
            "The search found an AUC of {models} that is clearly below the expected one",
            "That holds after allowing for everything that was searched. Pass the condition as "
            "where on new rows, to see that it lasts.",
            flag="weak",
        ),
    )

    def applies(self, run: Run) -> bool:
        return bool(run.options.explore)

    def asks(self, run: Run) -> Array:
        return run.is_slice

    def test(self, answers: Answers) -> Test:
        run = answers.run
        gap = run.slices["expected_auc"] - run.slices["auc"]
        is_proven = run.slices["p_adjusted"] < 1 - run.options.confidence
        # A slice was picked for looking bad, which only the search's own test allows for.
        return Test(Estimate(gap, np.where(is_proven, NO_ERROR, np.inf)), LEAST_GAP, run.judged)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        return against_expected(answers.run, segment, model)
