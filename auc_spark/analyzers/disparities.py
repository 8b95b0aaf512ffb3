"""Each protected group against the other rows: in ranking, and at the deployed thresholds."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import (
    Analyzer,
    Column,
    Curves,
    Kind,
    Need,
    Setting,
    State,
    Whole,
    declare,
)
from auc_spark.analyzers.operating_points import OperatingPoints
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.plan.segments import segmentation_name


class Disparities(Analyzer):
    """A group's overall placements count its pairs with all rows. Less its own pairs, that leaves
    those with the other rows: Borkan's BPSN and BNSP."""

    table = "disparities"
    reads_curves = True
    needs = Need.POINTS | Need.OVERALL_PLACEMENTS
    keeps = ("group_auc", "won_by_positives", "lost_by_negatives")

    @property
    def applies(self) -> bool:
        return bool(self.options.protected)

    def columns(self) -> list[Column]:
        return [
            *declare("auc bpsn_auc bnsp_auc", better=1),
            *declare("rule", Kind.TEXT),
            *declare("target selection_ratio tpr_gap fpr_gap"),
        ]

    def prepare(self, setting: Setting) -> None:
        protected = pa.array([segmentation_name([column]) for column in self.options.protected])
        self._is_group = pc.is_in(setting.names["segmentation"], protected).to_numpy()
        self._points = OperatingPoints(self.options)

    def totals(self, rows: Columns, model: str) -> Columns:
        pairs = rows["placement"] / 2 * rows.get("mass", 1)
        return {"won": pairs * rows["positive"], "lost": pairs * ~rows["positive"]}

    def finish(self, state: State, whole: Whole) -> Columns:
        figures = (whole.figures["auc"], state.sum("won"), state.sum("lost"))
        return dict(zip(self.keeps, figures, strict=True))

    def of_overall(self, overall: Curves) -> Columns:
        known, curve = self._points.of_overall(overall), overall.curve
        at = np.hstack([pick.at for pick in self._points.deployed(overall, known)])
        totals = {"positives": curve.positives, "negatives": curve.negatives}
        return known | totals | {"tp": curve.tp[at], "fp": curve.fp[at]}

    def curve_rows(self, curves: Curves, overall: Columns) -> dict[str, Any]:
        curve, picks = curves.curve, self._points.deployed(curves, overall)
        at, targets = (np.hstack([getattr(p, name) for p in picks]) for name in ("at", "targets"))
        rules = [pick.rule for pick in picks for _ in range(pick.at.shape[1])]
        # The last column is for a group at no threshold, which still has its AUCs.
        is_group = self._is_group[curves.rankings.segment_of(curves.series)] & (
            curve.points.sizes > 1
        )
        applies = ~np.isnan(targets)
        series, column = np.nonzero(np.c_[applies, ~applies.any(axis=1)] & is_group[:, None])
        ranking = curves.rankings.ranking_of(curves.series[series])

        def picked(values: Array, rows: Array) -> Array:
            return np.c_[values, np.full(len(values), np.nan)][rows, column]

        positives, negatives = (n[series].astype(float) for n in (curve.positives, curve.negatives))
        tp, fp = picked(curve.tp[at], series), picked(curve.fp[at], series)
        other_positives = _rest(overall["positives"][ranking], positives)
        other_negatives = _rest(overall["negatives"][ranking], negatives)
        other_tp, other_fp = (
            _rest(picked(overall[n], ranking), own) for n, own in (("tp", tp), ("fp", fp))
        )
        auc, won, lost = (curves.kept[name][series] for name in self.keeps)
        within = np.nan_to_num(auc) * positives * negatives
        return {
            "series": series,
            "auc": auc,
            "bpsn_auc": np.clip(ratio(lost - within, other_positives * negatives), 0, 1),
            "bnsp_auc": np.clip(ratio(won - within, positives * other_negatives), 0, 1),
            "rule": np.array([*rules, None], object)[column],
            "target": picked(targets, series),
            "selection_ratio": ratio(
                (tp + fp) / (positives + negatives),
                ratio(other_tp + other_fp, other_positives + other_negatives),
            ),
            "tpr_gap": ratio(tp, positives) - ratio(other_tp, other_positives),
            "fpr_gap": ratio(fp, negatives) - ratio(other_fp, other_negatives),
        }


def _rest(whole: Array, own: Array) -> Array:
    """Under `weight`, a group that is all there is would leave some rounding."""
    rest = whole - own
    return np.where(rest <= 1e-12 * whole * (whole.dtype.kind == "f"), 0, rest)
