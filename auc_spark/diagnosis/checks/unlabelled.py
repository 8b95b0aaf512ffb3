"""Many rows have no label."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Fault
from auc_spark.diagnosis.left_out import LeftOut, Missing
from auc_spark.diagnosis.run import Run


class Unlabelled(LeftOut):
    name = "unlabelled"
    order = 48
    question = "Do 1% of all rows, or 5% of a segment's, lack a label that is due?"
    lacks = "label"
    faults = (
        Fault(
            "left_out",
            "warning",
            "Labels are missing",
            "The figures do not speak for those rows. Check the join of the labels; if they are "
            "only late, set time and label_delay.",
            flag="unlabelled",
        ),
    )

    def applies(self, run: Run) -> bool:
        return not run.awaits_labels

    def missing(self, answers: Answers) -> Missing:
        run = answers.run
        count = np.nan_to_num(run.metrics["missing_label"])
        return Missing(count, run.all_rows, np.zeros(run.shape, bool))
