"""The score ranks negatives above positives."""

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array


class Inverted(Check):
    name = "inverted"
    order = 15
    question = "Is the AUC below 0.5, so that negatives rank above positives?"
    needs = "`min_class_size` rows of each class"
    budget = 0.3
    faults = (
        Fault(
            "inverted",
            "problem",
            "The score of {models} looks inverted",
            "Negatives rank above positives there. Look for a flipped label or feature.",
            flag="inverted",
            overall_advice="It ranks negatives above positives. Check that {labelling}, and that "
            "lower_is_positive names exactly the models whose low scores mean positive.",
        ),
    )

    def asks(self, run: Run) -> Array:
        """Folds too, since one that is broken spoils their mean."""
        return ~run.is_slice

    def test(self, answers: Answers) -> Test:
        run = answers.run
        below_chance = Estimate(0.5 - run.auc.value, run.auc.estimate.error)
        return Test(below_chance.from_sample_of(run.rarer_class), 0.02, run.testable)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        return f"has AUC {answers.run.figure(answers.run.auc.value[segment, model])}"
