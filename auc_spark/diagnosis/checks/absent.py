"""A segment that had rows before has none."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import yes_or_no
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import whole
from auc_spark.metrics.columns import Array, ratio, take

# A segment that skips more periods than this keeps hours of its own, as a shop does on Sundays.
MOST_GAPS = 2


class Absent(Check):
    name = "absent"
    order = 22
    question = "Has a segment of the reference, or of the date or period before, lost all its rows?"
    needs = "a reference or an earlier date, by which `min_class_size` rows are expected"
    budget = 0.1
    faults = (
        Fault(
            "absent",
            "warning",
            "Rows are missing",
            "Check that their data arrived, and that the value was not renamed.",
            flag="absent",
        ),
    )

    def applies(self, run: Run) -> bool:
        return run.has_trend or "stability" in run.tables

    def asks(self, run: Run) -> Array:
        return super().asks(run) & ~run.is_period

    def test(self, answers: Answers) -> Test:
        run = answers.run
        expected, _ = answers.shared(_expected_rows)
        # One unit brings many rows, and may stay away by chance.
        independent = ratio(run.chances, run.metrics["rows"])[OVERALL_ROW]
        z = np.sqrt(2 * expected * (np.nan_to_num(independent, nan=1) if run.options.unit else 1))
        is_absent = expected > 0
        enough = ~is_absent | (expected >= run.options.min_class_size)
        return Test(yes_or_no(is_absent, is_absent | (run.all_rows > 0), z), 0.5, enough)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        expected, date = (each[segment, model] for each in answers.shared(_expected_rows))
        if not expected:
            return "has rows"
        if date < 0:
            return f"has no rows, where the reference leads one to expect {whole(expected)}"
        before, then = answers.trend.dates[date - 1 : date + 1]
        when = f" in {then}" if answers.trend.every else ""
        return f"has no rows{when}, where {before} leads one to expect {whole(expected)}"

    def weight(self, run: Run) -> Array:
        return np.ones(run.shape)

    def covers(self, run: Run, places: Array) -> Array:
        return super().covers(run, places) & (run.all_rows == 0)


def _expected_rows(answers: Answers) -> tuple[Array, Array]:
    """The rows that an absent segment should have, and the date that lacks them, if any."""
    run, trend = answers.run, answers.trend
    expected = np.nan_to_num(run.stability["reference_share"]) * run.all_rows[OVERALL_ROW]
    expected = expected * (run.all_rows == 0)
    date = np.full(run.shape, -1)
    if trend.dates:
        lost = take(trend.losses, trend.losses["what"] == "rows")
        is_rare = np.bincount(lost["slot"])[lost["slot"]] <= MOST_GAPS
        lost = take(lost, is_rare if trend.every else lost["date"] == len(trend.dates) - 1)
        lost = take(lost, np.argsort(lost["expected"]))
        expected.flat[lost["slot"]], date.flat[lost["slot"]] = lost["expected"], lost["date"]
    return expected, date
