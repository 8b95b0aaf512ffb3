"""Drummond and Holte's cost curve: the lower envelope of FNR x + FPR (1 - x)."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Curves
from auc_spark.analyzers.declaration import Column, Kind, declare
from auc_spark.metrics.columns import Columns, concat, only, ratio, sort_by, take


class CostCurve(Analyzer):
    table = "cost_curves"
    gated = False
    reads_curves = True

    def columns(self) -> list[Column]:
        return declare("probability_cost expected_cost") + declare("threshold", Kind.SCORE)

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        """Each corner has the threshold that is best from the corner before up to this one."""
        curve, hull = curves.curve, curves.hull
        series = curve.points.among(hull)
        tpr = ratio(curve.tp[hull], series.spread(curve.positives))
        fpr = ratio(curve.fp[hull], series.spread(curve.negatives))
        # Each vertex of the hull is a line of costs, and is the best until it meets the next one's.
        run, rise = np.diff(fpr, append=0), np.diff(tpr, append=0)
        x = ratio(run, run + rise)
        x[series.lasts] = 1
        table = {
            "series": series.numbers(),
            "probability_cost": x,
            "expected_cost": (1 - tpr) * x + fpr * (1 - x),
            "threshold": curve.key[hull],
        }
        origins = take(only(table, "series", "threshold"), series.starts)
        rows = sort_by(concat([origins, take(table, x > series.previous(x, 0))]), "series")
        return take(rows, curve.has_both_classes[rows["series"]])
