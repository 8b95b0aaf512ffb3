"""A challenger is behind its baseline in a segment."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import counted, difference

LEAST_DROP = 0.005


class Worse(Check):
    name = "worse"
    order = 45
    question = f"Is the model {LEAST_DROP} or more below its baseline? With `fold`, across folds?"
    needs = "a `baseline`, and `min_class_size` rows of each class that both scored"
    tells_overall = False
    faults = (
        Fault(
            "worse",
            "warning",
            "The {metric} of {models} is below that of {baseline}",
            "The drop holds after allowing for the number of segments tested.",
            flag="worse",
        ),
    )

    def applies(self, run: Run) -> bool:
        return run.options.baseline is not None

    def test(self, answers: Answers) -> Test:
        run, measure = answers.run, answers.run.primary
        sample = run.metrics["units"] if measure is run.gauc else run.rarer_class
        sample = run.folds["folds_used"] if measure.across_folds else sample
        drop = Estimate(-measure.difference, measure.difference_se).from_sample_of(sample)
        return Test(drop, LEAST_DROP, ~np.isnan(measure.p_adjusted))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run = answers.run
        gap = run.primary.difference[segment, model]
        side = "above" if gap > 0 else "below"
        words = f"is {difference(abs(gap), sign='')} {side} {run.series[model].baseline}"
        shared = shared_rows(run, segment, model)
        return f"{words}: {shared}" if shared else words


def shared_rows(run: Run, segment: int, model: int) -> str:
    """Each model's own AUC may say the opposite of the comparison, if their rows differ."""
    if not run.on_other_rows[segment, model]:
        return ""
    rows, auc, baseline = (
        run.comparisons[name][segment, model] for name in ("rows", "auc", "baseline_auc")
    )
    aucs = f"AUC {run.figure(auc)} against {run.figure(baseline)}"
    return f"{aucs} on the {counted(rows, 'row')} that both scored"
