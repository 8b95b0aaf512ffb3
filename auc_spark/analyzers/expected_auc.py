"""The AUC and positive rate that a segment would have if its scores meant what they do overall."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Curves, Need, Stretches
from auc_spark.analyzers.declaration import Basis, Column
from auc_spark.metrics import steps
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.steps import Steps


class ExpectedAuc(Analyzer):
    needs = Need.POINTS | Need.REVIEW

    def metrics(self) -> list[Column]:
        return [
            Column("expected_auc", label="Expected AUC"),
            Column("expected_positive_rate", basis=Basis.ROWS),
        ]

    def points(self, stretches: Stretches) -> list[Array]:
        # If an overall step ends in this bucket, it ends at one of these.
        overall = stretches.overall
        ends = overall.remembered(self.name, lambda: steps.ends(overall, overall.points.sizes))
        return [stretches.curve.last_flagged_by(np.unique(overall.key[ends]))]

    def of_overall(self, overall: Curves) -> Columns:
        ends = steps.ends(overall.curve, overall.distinct_scores)
        return {"keys": overall.curve.key[ends], "rates": Steps.of(overall.curve, ends).rates}

    def review(self, curves: Curves, overall: Columns) -> Columns:
        """The rows between two kept points lie in one step, because the steps' ends are kept."""
        curve = curves.curve
        ranking = curve.points.spread(curves.rankings.ranking_of(curves.series))
        step = np.zeros(len(curve.key), int)
        for number, keys in enumerate(overall["keys"]):
            own = np.flatnonzero(ranking == number)
            step[own] = keys[:-1].searchsorted(curve.key[own])
        # Most segments have rows in few of the steps, so only those are listed.
        ends = np.flatnonzero(curve.points.changes_after(step))
        series = curve.points.among(ends)
        flagged = (curve.tp[ends] + curve.fp[ends]).astype(float)
        rows = flagged - series.previous(flagged, 0)
        positives = rows * overall["rates"][ranking[ends], step[ends]]
        negatives = rows - positives
        beating = series.running_sum(positives, np.zeros(len(series))) - positives / 2
        pairs = series.sum(positives) * series.sum(negatives)
        return {
            "expected_auc": np.clip(ratio(series.sum(beating * negatives), pairs), 0, 1),
            "expected_positive_rate": ratio(series.sum(positives), series.sum(rows)),
        }
