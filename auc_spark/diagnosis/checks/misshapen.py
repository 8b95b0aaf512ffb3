"""In some band of the scores, the probabilities are not the positive rate."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.checks.miscalibrated import log_ratio
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.fetch import Rows, fetch
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import percent
from auc_spark.metrics.columns import Array, take
from auc_spark.metrics.groups import Groups

# A band of the rows strays further than their mean does before it matters.
LEAST_RATIO = 1.2
# The bands of more segments would take long to read, and small ones could tell little.
MOST_SEGMENTS = 100


class Misshapen(Check):
    name = "misshapen"
    order = 62
    question = f"Is the probability in some band of the scores off by a factor of {LEAST_RATIO}?"
    needs = f"`probabilities`; it is asked of the {MOST_SEGMENTS} largest segments"
    budget = 0.5
    faults = (
        Fault(
            "misshapen",
            "warning",
            "Some probabilities of {models} are off",
            "Read the reliability chart, and recalibrate.",
            flag="misshapen",
        ),
    )

    def applies(self, run: Run) -> bool:
        return "calibration" in run.tables

    def test(self, answers: Answers) -> Test:
        bands = answers.shared(_clearest_bands)
        size, error = np.full((2, *answers.run.shape), np.nan)
        size.flat[bands["slot"]], error.flat[bands["slot"]] = bands["size"], bands["error"]
        return Test(Estimate(size, error), np.log(LEAST_RATIO))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        bands = answers.shared(_clearest_bands)
        at = np.flatnonzero(bands["slot"] == segment * len(answers.run.models) + model)[0]
        predicted, observed = (
            percent(float(bands[name][at])) for name in ("predicted", "observed")
        )
        return f"predicts {predicted} in a band where {observed} are positive"

    def accounted_for(self, answers: Answers, covered: Array) -> Array:
        """A fault of the whole model bends some band of every segment."""
        return covered | covered[OVERALL_ROW]


def _clearest_bands(answers: Answers) -> Rows:
    """For each segment and model, the band most clearly off, with its `size` and `error`."""
    run = answers.run
    largest = np.argsort(-run.sizes, kind="stable")[:MOST_SEGMENTS]
    names = [run.segments[segment] for segment in largest]
    columns = ["rows", "effective_rows", "predicted", "observed"]
    bands = fetch(run.table("calibration"), names, run.models, columns)
    place, model = np.divmod(bands["slot"], len(run.models))
    bands["slot"] = largest[place] * len(run.models) + model
    plain_rows = np.nan if run.options.weight or run.options.unit else bands["rows"]
    rows = np.fmin(bands.get("effective_rows", np.nan), plain_rows)
    off = log_ratio(bands["predicted"], bands["observed"], rows)
    off = off.best_of(2 * np.bincount(bands["slot"])[bands["slot"]])
    clarity = np.nan_to_num(np.abs(off.z) * (np.abs(off.size) >= np.log(LEAST_RATIO)))
    bands |= {"size": np.abs(off.size), "error": off.error, "clarity": clarity}
    bands = take(bands, np.lexsort((-clarity, bands["slot"])))
    slots = Groups.of(bands["slot"])
    clearest = take(bands, slots.starts)
    # The worst of many bands is off by chance. Unless it is clear, only the doubt is kept.
    is_clear = clearest["clarity"] > 1
    doubt = slots.reduce(np.maximum, bands["size"] / 2 + bands["error"])
    size = np.where(is_clear, clearest["size"], 0 * doubt)
    return clearest | {"size": size, "error": np.where(is_clear, clearest["error"], doubt)}
