"""The figure fell at some date or period, and has stayed down."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.trend import LEAST_FALL
from auc_spark.metrics.columns import Array


class Fell(Check):
    name = "fell"
    order = 30
    question = (
        f"Did the AUC or GAUC fall by {LEAST_FALL} or more at some saved date or period, "
        "and stay down?"
    )
    needs = "two dates or periods, and `min_class_size` rows of each class on either side"
    faults = (
        Fault(
            "fell",
            "warning",
            "The {metric} of {models} fell over time",
            "Look at what changed then: the model, its inputs, who is scored, or labels that have "
            "not arrived yet.",
            flag="fell",
        ),
    )

    def applies(self, run: Run) -> bool:
        return run.has_trend

    def asks(self, run: Run) -> Array:
        return super().asks(run) & ~run.is_period

    def test(self, answers: Answers) -> Test:
        run, lasting = answers.run, answers.trend.lasting
        size, error = np.full((2, *run.shape), np.nan)
        enough = np.zeros(run.shape, bool)
        for values, name in ((size, "drop"), (error, "error"), (enough, "enough")):
            values.flat[lasting["slot"]] = lasting[name]
        return Test(Estimate(size, error), LEAST_FALL, enough & (run.all_rows > 0))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run, trend = answers.run, answers.trend
        at = trend.lasting["slot"].searchsorted(segment * len(run.models) + model)
        before, after = (run.figure(trend.lasting[side][at]) for side in ("before", "after"))
        date = trend.lasting["date"][at]
        when = f"{trend.every} {trend.dates[date]}" if trend.every else trend.dates[date]
        part = ", which is partial" if trend.partial[date] else ""
        return f"had {before} before {when}{part}, and has {after} from then on"

    def covers(self, run: Run, places: Array) -> Array:
        """The periods after a fall are weak beside the others for that very reason. A fall in
        one segment shows in the periods of the whole table too."""
        is_whole_period = run.of_segmentations([(every,) for every in run.options.every])
        periods = (run.is_period & places[OVERALL_ROW]) | (is_whole_period & places.any(axis=0))
        return super().covers(run, places) | periods

    def accounted_for(self, answers: Answers, covered: Array) -> Array:
        """A fall that starts in a period with a graver fault is that fault."""
        trend = answers.trend
        start = np.full(covered.shape, -1)
        start.flat[trend.lasting["slot"]] = trend.lasting["date"]
        segment, own, date = trend.cells
        cell, model = np.nonzero(covered[own] & (start[segment] == date[:, None]))
        found = covered.copy()
        found[segment[cell], model] = True
        return found
