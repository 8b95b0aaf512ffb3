"""Every chart, defined once. figure.py draws one in Python, and static/plot.js in the page.

To add a chart, write a function that gives its `Chart`, or None if its analysis did not run, and
name it here. If it needs a table that no chart reads yet, add a reader to rows.py. The trend is
apart, in over_time.py, as it has a chart for each figure.
"""

from collections.abc import Callable

from auc_spark.diagnosis.run import Run
from auc_spark.report.charts import bands, curves, folds, summaries
from auc_spark.report.charts.chart import Chart

KINDS: dict[str, Callable[[Run], Chart | None]] = {
    "roc": curves.roc,
    "roc_log": curves.roc_log,
    "pr": curves.precision_recall,
    "cost": curves.cost,
    "gains": curves.gains,
    "calibration": bands.calibration,
    "calibration_log": bands.calibration_log,
    "stability": bands.shares,
    "band_rates": bands.rates,
    "class_pairs": summaries.class_pairs,
    "folds": folds.mean_roc,
    "segments": summaries.segments,
    "heat": summaries.heat,
}


def charts_of(run: Run) -> dict[str, Chart]:
    return {kind: chart for kind, define in KINDS.items() if (chart := define(run))}
