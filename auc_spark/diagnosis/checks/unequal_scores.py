"""A protected group's rows score higher or lower than others with the same label."""

from auc_spark.diagnosis.check import Fault
from auc_spark.diagnosis.disparities import LEAST_GAP, GroupCheck, compared_with
from auc_spark.diagnosis.wording import fixed


class UnequalScores(GroupCheck):
    name = "unequal_scores"
    order = 52
    question = f"Are a protected group's BPSN and BNSP {LEAST_GAP} or more apart?"
    needs = "`protected`, and `min_class_size` rows of each class on either side"
    figures = ("scores",)
    faults = (
        Fault(
            "unequal_scores",
            "warning",
            "The scores of {models} sit apart from the others'",
            "A low BPSN means that the group's negatives score high, a low BNSP that its positives "
            "score low. Different positive rates do that too.",
            flag="unequal",
        ),
    )

    def words(self, figure: str, row: dict) -> str:
        side = "higher" if row["bnsp_auc"] > row["bpsn_auc"] else "lower"
        aucs = f"BPSN {fixed(row['bpsn_auc'], 3)} and BNSP {fixed(row['bnsp_auc'], 3)}"
        return f"scores it {side} than {compared_with(row)}, with {aucs}"
