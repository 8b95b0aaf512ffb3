"""One threshold flags, or passes, another share of a protected group."""

from auc_spark.diagnosis.check import Fault
from auc_spark.diagnosis.disparities import GroupCheck, at_threshold, compared_with, gave_thresholds
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent


class UnequalSelection(GroupCheck):
    name = "unequal_selection"
    order = 51
    question = (
        "At a threshold that you gave, is the share of a protected group that is flagged, or that "
        "passes, outside four fifths of the others'?"
    )
    needs = "`protected`, `thresholds` or `fpr_targets`, and `min_class_size` scored rows"
    figures = ("selection_ratio", "pass_ratio")
    faults = (
        Fault(
            "unequal_selection",
            "warning",
            "The share that is flagged or passed by {models} is outside four fifths of the others'",
            "Different positive rates can explain that, and whether they excuse it is your call.",
            flag="unequal",
        ),
    )

    def applies(self, run: Run) -> bool:
        return super().applies(run) and gave_thresholds(run)

    def words(self, figure: str, row: dict) -> str:
        shares = row["flagged_share"], row["other_flagged_share"]
        verb = "passes" if figure == "pass_ratio" else "flags"
        own, theirs = (percent(1 - share if verb == "passes" else share) for share in shares)
        return f"{verb} {own} against {theirs} of {compared_with(row)}, {at_threshold(row)}"
