"""A segment is below the others, and no expected figure can say whether that is a fault."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.others import LEAST_GAP, Shortfall, in_auc, shortfall
from auc_spark.diagnosis.run import Run


class Low(Check):
    name = "low"
    order = 42
    question = (
        f"Is the GAUC, or an AUC that has no expected one, {LEAST_GAP} or more below that of the "
        "other segments?"
    )
    needs = "`min_class_size` units with both classes, and other segments"
    repeats_the_auc = True
    faults = (
        Fault(
            "low",
            "warning",
            "The {metric} of {models} is clearly below that of the other segments",
            "No expected figure is at hand to tell a weak segment from one whose rows are just "
            "alike, as in a score band.",
            flag="low",
        ),
    )

    def applies(self, run: Run) -> bool:
        has_expected = run.primary is run.auc and not np.isnan(run.metrics["expected_auc"]).all()
        return len(run.options.crosses) > 1 and not has_expected

    def test(self, answers: Answers) -> Test:
        run = answers.run
        enough = run.testable
        if run.primary is run.gauc:
            enough = (run.metrics["units"] >= run.options.min_class_size) & ~answers["narrow"].fails
        return Test(answers.shared(_in_primary).below_others, LEAST_GAP, enough)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run, others = answers.run, answers.shared(_in_primary).others
        own, theirs = (run.figure(each[segment, model]) for each in (run.primary.value, others))
        return f"has {run.primary.label} {own} against {theirs} in the other segments"


def _in_primary(answers: Answers) -> Shortfall:
    run = answers.run
    if run.primary is run.auc:
        return answers.shared(in_auc)
    return shortfall(run, run.gauc.estimate, run.metrics["units"])
