"""A segment's AUC is low, but no lower than its own scores promise."""

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.checks.weak import against_expected
from auc_spark.diagnosis.others import LEAST_GAP, in_auc
from auc_spark.diagnosis.run import Run


class Narrow(Check):
    name = "narrow"
    order = 99
    question = f"Is the AUC {LEAST_GAP} or more below the other segments', yet as expected?"
    needs = "enough rows to rule out that the segment is weak"
    faults = (
        Fault(
            "narrow",
            "note",
            "The AUC of {models} is low, but as its scores lead one to expect,",
            "The scores set those rows less far apart. That is natural in a score band or a bin of "
            "a strong feature, but a model that lost an input looks the same.",
            flag="narrow",
        ),
    )

    def applies(self, run: Run) -> bool:
        return len(run.options.crosses) > 1

    def test(self, answers: Answers) -> Test:
        return Test(answers.shared(in_auc).below_others, LEAST_GAP, answers["weak"].holds)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        return against_expected(answers.run, segment, model)
