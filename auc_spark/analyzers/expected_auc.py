"""The AUC that a segment would have if its scores meant what they mean overall."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Column, Curves, Need, Stretches, declare
from auc_spark.metrics import bands
from auc_spark.metrics.columns import Array, Columns


class ExpectedAuc(Analyzer):
    needs = Need.POINTS | Need.REVIEW

    def metrics(self) -> list[Column]:
        return declare("expected_auc")

    def points(self, stretches: Stretches) -> list[Array]:
        # If an overall band ends in this bucket, it ends at one of these.
        overall = stretches.overall
        ends = overall.remembered(self.name, lambda: bands.band_ends(overall, overall.points.sizes))
        return [stretches.curve.last_flagged_by(np.unique(overall.key[ends]))]

    def of_overall(self, overall: Curves) -> Columns:
        found = bands.bands_of(
            overall.curve, bands.band_ends(overall.curve, overall.distinct_scores)
        )
        return {"keys": found["keys"], "rates": bands.rates(found)}

    def review(self, curves: Curves, overall: Columns) -> Columns:
        """The rows between two kept points lie in one band, because the bands' ends are kept."""
        curve = curves.curve
        ranking = curve.points.spread(curves.rankings.ranking_of(curves.series))
        band = np.zeros(len(curve.key), int)
        for number, keys in enumerate(overall["keys"]):
            own = np.flatnonzero(ranking == number)
            band[own] = keys.searchsorted(curve.key[own])
        ends = np.flatnonzero(curve.points.changes_after(band))
        series = curve.points.among(ends)
        flagged = (curve.tp[ends] + curve.fp[ends]).astype(float)
        rows = flagged - series.previous(flagged, 0)
        rates = overall["rates"][ranking[ends], band[ends]]
        return {"expected_auc": bands.expected_auc(series, rows, rates)}
