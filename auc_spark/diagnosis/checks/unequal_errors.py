"""One threshold errs differently in a protected group."""

from auc_spark.diagnosis.check import Fault
from auc_spark.diagnosis.disparities import (
    LEAST_GAP,
    GroupCheck,
    at_threshold,
    compared_with,
    gave_thresholds,
)
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent


class UnequalErrors(GroupCheck):
    name = "unequal_errors"
    order = 50
    question = (
        f"At a threshold that you gave, is a protected group's TPR {LEAST_GAP} off the others', or "
        "its FPR outside four fifths of theirs?"
    )
    needs = "`protected`, `thresholds` or `fpr_targets`, and `min_class_size` rows of the class"
    figures = ("tpr_gap", "fpr_gap")
    faults = (
        Fault(
            "unequal_errors",
            "warning",
            "The errors of {models} at one threshold differ from those in the other rows",
            "Look for a difference in base rates, labels or features.",
            flag="unequal",
        ),
    )

    def applies(self, run: Run) -> bool:
        return super().applies(run) and gave_thresholds(run)

    def words(self, figure: str, row: dict) -> str:
        rate = figure.removesuffix("_gap")
        own, theirs = percent(row[rate]), percent(row[f"other_{rate}"])
        against = f"against {theirs} for {compared_with(row)}"
        return f"has {rate.upper()} {own} {against}, {at_threshold(row)}"
