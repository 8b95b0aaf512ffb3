"""The confusion counts and rates at the threshold that each rule picks."""

from collections.abc import Iterator

import numpy as np

from auc_spark.analyzers.analyzer import (
    Analyzer,
    Curves,
    Need,
    Setting,
    State,
    Stretches,
    Units,
    Whole,
    for_row_sizes,
)
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.analyzers.reference_rules import ReferenceRules
from auc_spark.analyzers.rules import Rules
from auc_spark.metrics import rate_error
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.inference import wilson
from auc_spark.metrics.keys import NO_SCORE


class OperatingPoints(Analyzer):
    table = "operating_points"
    own_keys = ("rule", "target")
    reads_curves = True
    keeps = rate_error.RATES

    @property
    def needs(self) -> Need:
        return Need.POINTS | Need.SCORED | for_row_sizes(self.options)

    def prepare(self, setting: Setting) -> None:
        self._rules = Rules(self.options, setting.weight_scale)
        self._earlier = setting.reference and ReferenceRules.of(setting, self._rules)

    def columns(self) -> list[Column]:
        higher, lower = Better.HIGHER, Better.LOWER
        return [
            Column("rule", Kind.TEXT),
            Column("target"),
            Column("threshold", Kind.SCORE),
            Column("tp", Kind.MASS, "True positives", higher, Basis.NOTHING),
            Column("fp", Kind.MASS, "False positives", lower, Basis.NOTHING),
            Column("tn", Kind.MASS, "True negatives", higher, Basis.NOTHING),
            Column("fn", Kind.MASS, "False negatives", lower, Basis.NOTHING),
            Column("tpr", label="TPR", better=higher),
            Column("fpr", label="FPR", better=lower),
            *declare("precision lift", better=higher),
            *declare("tpr_low tpr_high fpr_low fpr_high precision_low precision_high"),
            Column("flagged_share", basis=Basis.ROWS),
            Column("flagged_unlabelled", Kind.MASS, "Flagged, no label", basis=Basis.NOTHING),
            *declare("tpr_se fpr_se precision_se"),
            Column("amount_caught", Kind.WEIGHTED, better=higher, option="amount"),
            Column("amount_recall", better=higher, option="amount"),
        ]

    def running(self, rows: Columns, model: str) -> Columns:
        if "amount" not in rows:
            return {}
        return {"amount": rows["amount"] * rows["positive"] * rows.get("mass", 1)}

    def of_units(self, units: Units) -> Columns:
        if units.curves is None:
            return rate_error.of_rows(units.groups, units.columns)
        return rate_error.of_units(units.groups, units.curves)

    def finish(self, state: State, whole: Whole) -> Columns:
        if not for_row_sizes(self.options):
            return dict.fromkeys(self.keeps, np.empty(0))
        return rate_error.row_sizes(state.groups, state.columns, whole.curve, whole.figures)

    def points(self, stretches: Stretches) -> Iterator[Array]:
        curve = stretches.curve
        yield from self._rules.points(stretches)
        if self._earlier:
            yield self._earlier.points(stretches)
        if for_row_sizes(self.options) and curve.unlabelled is None:
            yield curve.first_at_share(rate_error.QUANTILES)

    def of_overall(self, overall: Curves) -> Columns:
        return self._rules.of_overall(overall)

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        curve = curves.curve
        picks = list(self._rules.picks(curves, overall))
        picks += self._earlier.picks(curves) if self._earlier else ()
        keys = np.hstack([pick.keys for pick in picks])
        series, column = np.nonzero(applies := keys != NO_SCORE)
        at = np.hstack([pick.at for pick in picks])[applies]
        rules = [pick.rule for pick in picks for _ in range(pick.at.shape[1])]
        targets = np.hstack([np.broadcast_to(pick.targets, pick.at.shape) for pick in picks])
        rows = _confusion(curve, series, at) | {
            "series": series,
            "rule": np.array(rules, object)[column],
            "target": targets[applies],
            "threshold": keys[applies],
            "flagged_unlabelled": _flagged_unlabelled(curves.scored, keys)[applies],
        }
        if self.options.amount:
            caught = curves.running.get("amount", np.zeros(len(curve.key)))
            rows["amount_caught"] = caught[at]
            rows["amount_recall"] = ratio(caught[at], caught[curve.points.lasts][series])
        return rows | self._intervals(rows, curves)

    def _intervals(self, rows: Columns, curves: Curves) -> Columns:
        tp, fp = rows["tp"], rows["fp"]
        intervals: Columns = {}
        masses = (tp + rows["fn"], fp + rows["tn"], tp + fp)
        for rate, mass in zip(rate_error.RATES, masses, strict=True):
            if for_row_sizes(self.options):
                mass = mass / rate_error.between(
                    curves.kept[rate], rows["series"], np.nan_to_num(rows["flagged_share"])
                )
            ends = wilson(rows[rate], mass, self.options.confidence)
            intervals |= dict(zip((f"{rate}_low", f"{rate}_high"), ends, strict=True))
            intervals[f"{rate}_se"] = np.sqrt(ratio(np.abs(rows[rate] * (1 - rows[rate])), mass))
        return intervals


def _flagged_unlabelled(scored: Curve, keys: Array) -> Array:
    if scored.unlabelled is None:
        return np.zeros(keys.shape, scored.tp.dtype)
    return scored.unlabelled[scored.last_flagged_by(keys)]


def _confusion(curve: Curve, series: Array, at: Array) -> Columns:
    positives, negatives = curve.positives[series], curve.negatives[series]
    rates = curve.rates(series, at)
    return rates | {
        "tn": negatives - rates["fp"],
        "fn": positives - rates["tp"],
        "flagged_share": ratio(rates["tp"] + rates["fp"], positives + negatives),
        "lift": ratio(rates["precision"], ratio(positives, positives + negatives)),
    }
