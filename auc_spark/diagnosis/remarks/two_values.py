"""A score with two values is likely the predicted class."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.analyzers.schema import OVERALL
from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.fetch import fetch
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.telling import model_names
from auc_spark.metrics.columns import Array


class TwoValues(Remark):
    order = 5
    kinds: ClassVar = {
        "few_values": (
            "The score has two values.",
            "Pass the probability, not the predicted class.",
        ),
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        # Two probabilities other than 0 and 1 are two grades.
        lowest, highest = (
            run.metrics[f"{end}_score"][OVERALL_ROW] for end in ("lowest", "highest")
        )
        are_grades = ~np.isnan(run.metrics["mean_score"][OVERALL_ROW]) & (highest - lowest < 1)
        if len(models := np.flatnonzero((_distinct_scores(run) == 2) & ~are_grades)):
            yield Finding(
                "few_values",
                "problem",
                f"The score of {model_names(run, models)} has only two values",
                "It may be a predicted class, whose AUC is only the balanced accuracy at one "
                "threshold. Pass the probability or the raw score instead.",
            )


def _distinct_scores(run: Run) -> Array:
    """A curve keeps every distinct score when there are few, after its point at the origin."""
    # A curve with one corner has |Gini| = KS. Any other spares us what may be a Spark job.
    auc, ks = (run.metrics[name][OVERALL_ROW] for name in ("auc", "ks"))
    if "curves" not in run.tables or not np.isclose(np.abs(2 * auc - 1), ks).any():
        return np.zeros(len(run.models))
    points = fetch(run.table("curves"), [OVERALL], run.models, [])
    return np.bincount(points["slot"], minlength=len(run.models)) - 1
