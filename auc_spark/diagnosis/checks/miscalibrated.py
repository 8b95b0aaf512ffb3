"""The mean of the probabilities is not the positive rate."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate, rate_against
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent, times
from auc_spark.metrics.columns import Array

LEAST_RATIO = 1.05
_CAUSES = (
    "Labels that have not arrived yet look the same (set time and label_delay), and so do rows "
    "that were sampled by their label (pass weight). Otherwise recalibrate."
)


class Miscalibrated(Check):
    name = "miscalibrated"
    order = 60
    question = (
        f"Is the mean probability off the positive rate by a factor of {LEAST_RATIO} or more?"
    )
    needs = "`probabilities`, and some positives, expected or seen"
    two_sided = True
    faults = (
        Fault(
            "miscalibrated",
            "warning",
            "The probabilities of {models} are off",
            f"The AUC does not see this. {_CAUSES}",
            flag="miscalibrated",
        ),
    )

    def applies(self, run: Run) -> bool:
        return bool(run.options.probabilities)

    def test(self, answers: Answers) -> Test:
        run, metrics = answers.run, answers.run.metrics
        rows = metrics["calibration_rows"]
        # An older result has only the ratio's error, from which the same follows.
        rate, error = metrics["positive_rate"], metrics["calibration_ratio_se"]
        implied = (1 - rate) / rate * (metrics["calibration_ratio"] / error) ** 2
        rows = np.where(np.isnan(rows), np.minimum(implied, run.effective("rows")), rows)
        return Test(log_ratio(metrics["mean_score"], rate, rows), np.log(LEAST_RATIO))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        predicted, seen, factor = (
            answers.run.metrics[name][segment, model]
            for name in ("mean_score", "positive_rate", "calibration_ratio")
        )
        if not seen:
            return f"predicts {percent(predicted)} positives where there are none"
        return f"predicts {times(factor)} the positive rate"

    def weight(self, run: Run) -> Array:
        return run.metrics["mean_score"] * run.effective("rows")


def log_ratio(predicted: Array, rate: Array, rows: Array) -> Estimate:
    """Of a predicted rate to the one seen in so many effective rows. Where that is none, half a
    row stands in, so that the size stays finite."""
    half_a_row = np.minimum(0.5 / rows, np.maximum(predicted, rate))
    size = np.log(np.maximum(predicted, 1e-15) / np.maximum(rate, half_a_row))
    typical = np.minimum(predicted, np.maximum(rate, half_a_row))
    error = np.sqrt((1 - typical) / (typical * rows))
    return Estimate(size, error).with_z(rate_against(rate, rows, predicted))
