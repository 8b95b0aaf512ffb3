"""A model has no score for many rows."""

import numpy as np

from auc_spark.diagnosis.check import Fault
from auc_spark.diagnosis.left_out import LeftOut
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array


class Unscored(LeftOut):
    name = "unscored"
    order = 47
    question = "Do 1% of all rows, or 5% of a segment's, lack a model's score?"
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

    def counts(self, run: Run) -> tuple[Array, Array]:
        """In a long table, a row that the model did not score is simply not there."""
        missing, rows = np.nan_to_num(run.metrics["missing_score"]), run.all_rows.copy()
        if run.options.model and run.options.pairs_rows:
            for model, baseline in enumerate(run.baselines):
                if baseline is not None and run.series[model].model not in run.options.only:
                    rows[:, model] = np.maximum(rows[:, model], run.all_rows[:, baseline])
        return missing + rows - run.all_rows, rows
