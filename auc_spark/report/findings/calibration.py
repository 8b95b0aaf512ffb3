"""Findings on whether probabilities mean what they say."""

from collections.abc import Iterator

import numpy as np

from auc_spark.report import evidence
from auc_spark.report.attention import Attention
from auc_spark.report.charts.rows import read_rows
from auc_spark.report.findings.finding import Finding, across_segments, by_cause, model_names, told
from auc_spark.report.flags import MATERIAL_LOG_RATIO
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.wording import listed, percent, times

# A tenth of the rows strays further than their mean does before it matters.
MATERIAL_IN_A_BAND = 1.2


def off_on_average(run: Run, attention: Attention) -> Iterator[Finding]:
    off = attention["miscalibrated"]
    ratios = run.metrics["calibration_ratio"]
    everywhere = np.flatnonzero(off[OVERALL_ROW])
    if len(everywhere):
        yield Finding(
            "miscalibrated",
            "warning",
            f"The probabilities of {model_names(run, everywhere)} are off overall",
            f"{told(run, evidence.calibration)(OVERALL_ROW, everywhere)}. Recalibrate, or pass "
            "a weight if the rows were sampled by their label.",
        )
    segments = by_cause(run, off, MATERIAL_LOG_RATIO)
    # Errors in both directions cancel overall, so one of each is named.
    too_high = [bool(ratios[segment, off[segment].argmax()] > 1) for segment in segments]
    if len(set(too_high)) == 2:
        segments.insert(1, segments.pop(too_high.index(not too_high[0])))
    yield from across_segments(
        run,
        off,
        ("miscalibrated", "warning"),
        lambda segments: f"The mean score is clearly off the positive rate in {segments}",
        lambda segment, models: listed(
            [f"{run.models[model]} {times(ratios[segment, model])}" for model in models]
        ),
        "The AUC does not see this. Recalibrate there.",
        segments,
    )


def off_in_shape(run: Run, attention: Attention) -> Iterator[Finding]:
    """Scores that are too bold or too timid can still be right on average."""
    if "calibration_ratio" not in run.metrics:
        return
    bands = read_rows(run, "calibration", [OVERALL_ROW])
    cases = []
    for model in np.flatnonzero(
        run.judged[OVERALL_ROW] & (attention["miscalibrated"][OVERALL_ROW] == 0)
    ):
        own = bands["slot"] == model
        if not own.any():
            continue
        predicted, observed = bands["predicted"][own], bands["observed"][own]
        widening = run.critical_value(len(bands["slot"])) / run.critical_value()
        low, high = (observed + widening * (bands[end][own] - observed) for end in ("low", "high"))
        beyond = np.fmax(
            predicted - high * MATERIAL_IN_A_BAND, low / MATERIAL_IN_A_BAND - predicted
        )
        if np.any(beyond > 0):
            band = np.nanargmax(beyond)
            cases.append(
                f"where {run.models[model]} predicts {percent(float(predicted[band]))}, "
                f"{percent(float(observed[band]))} are positive"
            )
    if cases:
        yield Finding(
            "misshapen",
            "warning",
            "Some probabilities are off, though their mean is not",
            f"Overall, {'; '.join(cases[:3])}. See the reliability chart.",
        )
