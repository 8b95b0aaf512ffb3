"""A segment is ranked worse than its own scores promise, and worse than the others."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.others import LEAST_GAP, in_auc, shortfall
from auc_spark.diagnosis.run import OVERALL_ROW, Run

# A reader sees the segment's own interval beside the expected AUC, so it must plainly miss it.
_OWN_Z = 2.5


class Weak(Check):
    name = "weak"
    order = 40
    question = (
        f"Is the AUC {LEAST_GAP} or more below both the expected one and the other segments'?"
    )
    needs = "`min_class_size` rows of each class, and other segments"
    repeats_the_auc = True
    faults = (
        Fault(
            "weak",
            "warning",
            "The AUC of {models} is clearly below the expected one",
            "Check the features, the labels and the training data for these rows.",
            flag="weak",
        ),
    )

    def applies(self, run: Run) -> bool:
        return len(run.options.crosses) > 1

    def test(self, answers: Answers) -> Test:
        run = answers.run
        surplus = Estimate(run.auc.value - run.metrics["expected_auc"], run.auc.estimate.error)
        # A large weak segment lowers what is expected of all, which the others then exceed.
        below_expected = shortfall(run, surplus, run.rarer_class).below_others.size
        below_others = answers.shared(in_auc).below_others
        size = np.minimum(np.maximum(below_expected, 0), below_others.size)
        # Others that exceed what is expected of them do not make this segment weak: it must fall
        # short itself, allowing for its own part in the expectation.
        own_gap = -surplus.size / (1 - run.sizes[:, None] / run.sizes[OVERALL_ROW])
        falls_short = own_gap > np.maximum(LEAST_GAP, _OWN_Z * surplus.error)
        enough = run.testable & (falls_short | (size < LEAST_GAP))
        return Test(Estimate(size, below_others.error), LEAST_GAP, enough)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run = answers.run
        others = run.figure(answers.shared(in_auc).others[segment, model])
        return f"{against_expected(run, segment, model)}, and {others} in the other segments"


def against_expected(run: Run, segment: int, model: int) -> str:
    auc, expected = (run.metrics[name][segment, model] for name in ("auc", "expected_auc"))
    return f"has AUC {run.figure(auc)} where {run.figure(expected)} is expected"
