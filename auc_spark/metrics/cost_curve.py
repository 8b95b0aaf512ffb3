"""Drummond and Holte's cost curve: the lower envelope of FNR x + FPR (1 - x)."""

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, ratio, sort_by, take
from auc_spark.metrics.curve import Curve


def corners(curve: Curve, hull: Array) -> Columns:
    """Each corner comes with the threshold that is best from the corner before up to this one."""
    series = curve.points.among(hull)
    tpr = ratio(curve.tp[hull], series.spread(curve.positives))
    fpr = ratio(curve.fp[hull], series.spread(curve.negatives))
    # A vertex is best until its line meets that of the next vertex.
    run, rise = np.diff(fpr, append=0), np.diff(tpr, append=0)
    x = ratio(run, run + rise)
    x[series.lasts] = 1
    table = {
        "series": series.numbers(),
        "probability_cost": x,
        "expected_cost": (1 - tpr) * x + fpr * (1 - x),
        "threshold": curve.key[hull],
    }
    origins = take({name: table[name] for name in ("series", "threshold")}, series.starts)
    return sort_by(concat([origins, take(table, x > series.previous(x, 0))]), "series")
