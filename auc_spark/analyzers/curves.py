"""The `curves` table: true points of the exact curve, spread so that it can be drawn."""

from collections.abc import Iterator

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Curves, Stretches
from auc_spark.analyzers.declaration import Column, Kind, declare
from auc_spark.metrics.columns import Array, Columns
from auc_spark.metrics.curve import Curve

LEAST_FPR = 1e-6


class BinnedCurves(Analyzer):
    table = "curves"
    gated = False
    reads_curves = True

    def columns(self) -> list[Column]:
        return [
            *declare("threshold", Kind.SCORE),
            *declare("tp fp", Kind.MASS),
            *declare("tpr fpr precision"),
        ]

    def points(self, stretches: Stretches) -> Iterator[Array]:
        curve = stretches.curve
        for family in self._levels(curve):
            at = curve.first_reaching(*family)
            yield from (at, curve.clamp(at - 1))

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        """The first point at each level, and the one before it if the curve jumps there.

        That is at most 4 x `bins` points. No gap between them spans more than 4 / `bins` of
        TPR + FPR, which bounds the error of the trapezoid area by 1 / `bins`.
        """
        curve = curves.curve
        is_long = curves.distinct_scores > self.options.bins
        shown = curve.points.spread(~is_long)
        shown[curve.points.starts] = shown[curve.points.lasts] = True
        long = curve.only(is_long)
        for levels, per_tp, per_fp in self._levels(long):
            at = long.first_reaching(levels, per_tp, per_fp)
            before = long.clamp(at - 1)
            step = per_tp[:, None] * (curve.tp[at] - curve.tp[before])
            step += per_fp[:, None] * (curve.fp[at] - curve.fp[before])
            shown[at] = shown[before[step > np.diff(levels, prepend=0) * (1 + 1e-9)]] = True
        at = np.flatnonzero(shown & curve.points.spread(curve.has_both_classes))
        series = curve.points.among(at).numbers()
        return {"series": series, "threshold": curve.key[at]} | curve.rates(series, at)

    def _levels(self, curve: Curve) -> list[tuple[Array, Array, Array]]:
        """Levels of TPR + FPR, of FPR and of TPR, each with what a TP and an FP add to it."""
        per_tp, per_fp = curve.rates_of_one()
        half = self.options.bins // 2 + 1
        return [
            (np.linspace(0, 2, self.options.bins + 1)[1:-1], per_tp, per_fp),
            (np.geomspace(LEAST_FPR, 1, half)[:-1], 0 * per_tp, per_fp),
            # Precision changes fastest at low recall.
            (np.linspace(0, 1, half + 1)[1:-1] ** 2, per_tp, 0 * per_fp),
        ]
