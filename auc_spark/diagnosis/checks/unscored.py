"""A model has no score for many rows."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Fault
from auc_spark.diagnosis.evidence import rate_against
from auc_spark.diagnosis.left_out import LeftOut, Missing
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.metrics.columns import Array

# From this z, the positives lack their scores more often than the other rows.
_LOPSIDED_Z = 3.0


class Unscored(LeftOut):
    name = "unscored"
    order = 47
    question = "Do 1% of all rows or positives, or 5% of a segment's, lack a model's score?"
    lacks = "score"
    faults = (
        Fault(
            "left_out",
            "warning",
            "Scores of {models} are missing",
            "The figures do not speak for those rows. Check the scoring job and its join.",
            flag="unscored",
        ),
    )

    def missing(self, answers: Answers) -> Missing:
        run = answers.run
        # In a long table, a row that the model did not score is simply not there.
        rows = run.all_rows.copy()
        for model, baseline in enumerate(run.baselines if run.options.model else ()):
            if baseline is not None and run.series[model].model not in run.options.only:
                rows[:, model] = np.maximum(rows[:, model], _due(run, model, baseline))
        count = np.nan_to_num(run.metrics["missing_score"]) + rows - run.all_rows
        # Much of a rare class can be missing while hardly any of all rows are.
        lost = run.metrics["unscored_positives"]
        positives = lost + run.metrics["positives"]
        is_lopsided = rate_against(lost / positives, positives, count / rows) > _LOPSIDED_Z
        count, rows = np.where(is_lopsided, lost, count), np.where(is_lopsided, positives, rows)
        return Missing(count, rows, is_lopsided)


def _due(run: Run, model: int, baseline: int) -> Array:
    """The rows that a challenger should have, going by its baseline's."""
    ours, theirs = run.all_rows[:, model], run.all_rows[:, baseline]
    if run.options.paired:
        return theirs
    # The arms of a test may differ in size from segment to segment, but neither may be empty.
    expected = np.round(theirs * ours[OVERALL_ROW] / max(theirs[OVERALL_ROW], 1))
    return np.where((ours == 0) & (expected >= run.options.min_class_size), expected, 0)
