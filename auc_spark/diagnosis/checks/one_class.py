"""A segment lacks a class that its scores lead one to expect."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import rate_against, yes_or_no
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import counted, percent, whole
from auc_spark.metrics.columns import Array

_LOOK = "Check that the labels arrived and were joined, and that such rows can have both outcomes."


class OneClass(Check):
    name = "one_class"
    order = 20
    question = "Has a segment no positives, or no negatives, where its scores promise many?"
    needs = "enough rows for the absent class to be expected"
    budget = 0.3
    faults = (
        Fault("undefined", "warning", "A whole class is missing", _LOOK, flag="one class"),
        Fault(
            "miscalibrated",
            "warning",
            "A class that is predicted by {models} never occurs",
            f"{_LOOK} If so, the probabilities are wrong there.",
            flag="one class",
        ),
    )

    def test(self, answers: Answers) -> Test:
        run = answers.run
        rate, rows = run.metrics["positive_rate"], run.chances
        z = np.abs(rate_against(rate, rows, _expected_rate(run)))
        is_known = (run.metrics["rows"] > 0) & run.defined[OVERALL_ROW]
        is_probability = ~np.isnan(run.metrics["mean_score"])
        return Test(yes_or_no(~run.defined, is_known, z), 0.5, fault=is_probability.astype(int))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run, at = answers.run, (segment, model)
        if run.defined[at]:
            return "has both classes"
        absent = "negatives" if run.metrics["positives"][at] else "positives"
        rate = float(_expected_rate(run, at))
        rate = rate if absent == "positives" else 1 - rate
        rows = run.metrics["rows"][at]
        if run.options.weight:
            return f"has no {absent} in {counted(rows, 'row')}, where {percent(rate)} are expected"
        return f"has no {absent} where about {whole(rate * rows)} are expected"

    def weight(self, run: Run) -> Array:
        return run.metrics["rows"]


def _expected_rate(run: Run, at: tuple[int, int] | slice = slice(None)) -> Array:
    """By the model's own probabilities, or else by what such scores mean in the whole table."""
    predicted = run.metrics["mean_score"][at]
    return np.where(np.isnan(predicted), run.metrics["expected_positive_rate"][at], predicted)
