"""The column may hold max(p, 1 - p), and not the probability of the positive class."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import yes_or_no
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array

# A score in that range that ranks this well may be a true probability of a common class.
LEAST_PLAUSIBLE_AUC = 0.6
_HEADLINE = "The lowest score of {models} {where} is not below 0.5"
_ADVICE = (
    "It may be the confidence in the predicted class, max(p, 1 - p), as PyCaret saves it. If so, "
    "pass the probability of the positive class, or derive it: if(predicted = 1, score, 1 - score)."
)


class Confidence(Check):
    name = "confidence"
    order = 5
    question = "Do the scores run from 0.5 to 1, as the confidence in a predicted class does?"
    needs = "`min_class_size` rows of each class"
    budget = 0.01
    faults = (
        Fault("confidence", "problem", _HEADLINE, _ADVICE),
        Fault("confidence", "note", _HEADLINE, _ADVICE),
    )

    def applies(self, run: Run) -> bool:
        return not run.options.is_multiclass

    def asks(self, run: Run) -> Array:
        return run.is_overall

    def test(self, answers: Answers) -> Test:
        run = answers.run
        lowest, highest = run.metrics["lowest_score"], run.metrics["highest_score"]
        is_so = (lowest >= 0.5) & (lowest < 0.6) & (highest > 0.6) & (highest <= 1)
        ranks_well = run.auc.value >= LEAST_PLAUSIBLE_AUC
        estimate = yes_or_no(is_so, ~np.isnan(lowest) & run.is_overall)
        return Test(estimate, 0.5, run.judged, ranks_well.astype(int))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        metrics = answers.run.metrics
        lowest, highest = (metrics[f"{end}_score"][segment, model] for end in ("lowest", "highest"))
        return f"has scores from {lowest:.3g} to {highest:.3g}"
