"""Every row of a segment has the same score."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import yes_or_no
from auc_spark.diagnosis.places import inside
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import whole
from auc_spark.metrics.columns import Array

# So many tied rows are no chance, however few of them are positive.
MANY_ROWS = 1_000


class Constant(Check):
    name = "constant"
    order = 10
    question = "Has every row the same score, other than in segments that are cut by the score?"
    needs = f"`min_class_size` rows of each class, or {MANY_ROWS:,} rows"
    budget = 0.01
    faults = (
        Fault(
            "few_values",
            "problem",
            "The score of {models} is a constant",
            "A constant ranks nothing. Look for a default that stands in for the model there.",
            flag="constant",
            overall_advice="A constant ranks nothing. Check the column and the job that fills it.",
        ),
    )

    def asks(self, run: Run) -> Array:
        """Folds too, since one that is broken spoils their mean."""
        return ~run.is_slice

    def test(self, answers: Answers) -> Test:
        run, metrics = answers.run, answers.run.metrics
        is_flat = (metrics["auc"] == 0.5) & (metrics["ks"] == 0)
        spread = metrics["highest_score"] - metrics["lowest_score"]
        is_constant = np.where(np.isnan(spread), is_flat, spread == 0)
        estimate = yes_or_no(
            is_constant & ~_cut_by_the_score(run, is_constant), metrics["rows"] > 1
        )
        enough = run.judged | run.is_overall | (run.chances >= MANY_ROWS) | ~is_constant
        return Test(estimate, 0.5, enough)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        metrics = answers.run.metrics
        if not answers[self.name].size[segment, model]:
            return "has no constant in place of its score"
        score = metrics["lowest_score"][segment, model]
        which = "the same score" if np.isnan(score) else f"the score {score:g}"
        return f"gives all {whole(metrics['rows'][segment, model])} rows {which}"

    def weight(self, run: Run) -> Array:
        return run.metrics["rows"]


def _cut_by_the_score(run: Run, is_constant: Array) -> Array:
    """Grades and score bands hold ties by design."""
    is_cut = np.zeros(run.shape, bool)
    for nesting in (each for each in run.nestings if not each.wider_columns):
        for model in np.flatnonzero(is_constant[nesting.parts].any(axis=0)):
            parts = nesting.parts[run.metrics["rows"][nesting.parts, model] > 1]
            lowest, highest = (
                run.metrics[f"{end}_score"][parts, model] for end in ("lowest", "highest")
            )
            constants = lowest[is_constant[parts, model]]
            are_grades = len(constants) > 0.75 * len(parts) and np.any(constants != constants[0])
            order = np.argsort(lowest)
            are_bands = len(parts) > 2 and np.all(highest[order][:-1] < lowest[order][1:])
            is_cut[parts, model] = are_grades or are_bands
    return is_cut | inside(is_cut, run.nestings)
