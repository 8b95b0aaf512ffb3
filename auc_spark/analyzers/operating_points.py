"""The point that each rule picks on a curve. Among equals, the one that flags the fewest rows."""

from collections.abc import Iterator
from typing import NamedTuple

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
from auc_spark.metrics import rate_error
from auc_spark.metrics.columns import Array, Columns, concat, ratio, sort_by
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.inference import wilson
from auc_spark.metrics.keys import to_keys


class Pick(NamedTuple):
    """A rule's point for each series and target."""

    rule: str
    targets: Array
    at: Array
    applies: Array
    # The thresholds that the rule was given, if it did not choose among the scores.
    keys: Array | None = None


class OperatingPoints(Analyzer):
    table = "operating_points"
    own_keys = ("rule", "target")
    reads_curves = True
    keeps = rate_error.RATES

    @property
    def needs(self) -> Need:
        return Need.POINTS | for_row_sizes(self.options)

    def prepare(self, setting: Setting) -> None:
        self._top_masses = np.array(self.options.top_counts) * setting.weight_scale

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
            *declare("tpr_se fpr_se precision_se"),
            Column("amount_caught", Kind.WEIGHTED, better=higher, option="amount"),
            Column("amount_recall", better=higher, option="amount"),
        ]

    def running(self, rows: Columns, model: str) -> Columns:
        if "amount" not in rows:
            return {}
        return {"amount": rows["amount"] * rows["positive"] * rows.get("mass", 1)}

    def of_rows(self, rows: Units) -> Columns:
        return self.of_units(rows)

    def of_units(self, units: Units) -> Columns:
        if units.curves is None:
            return rate_error.of_rows(units.groups, units.columns)
        return rate_error.of_units(units.groups, units.curves)

    def finish(self, state: State, whole: Whole) -> Columns:
        if not for_row_sizes(self.options):
            return dict.fromkeys(self.keeps, np.empty(0))
        return rate_error.row_sizes(state.groups, state.columns, whole.curve, whole.figures)

    def points(self, stretches: Stretches) -> Iterator[Array]:
        curve, overall = stretches.curve, stretches.overall
        given = np.array(self.options.thresholds_of(stretches.model))
        # If an overall threshold lies in this bucket, it is one of these.
        (at,) = overall.remembered(self.name, lambda: self._best_within_fpr(overall))
        deployed = overall.key[at]
        yield curve.last_flagged_by(
            np.append(to_keys(given, stretches.lower_is_positive), deployed)
        )
        yield self._best_within_fpr(curve)
        yield self._first_at_tpr(curve)
        yield curve.first_at_share(sorted(self.options.top_shares))
        yield self._last_within_count(curve)
        yield self._best_at_precision(stretches.all_series)
        if for_row_sizes(self.options):
            yield curve.first_at_share(rate_error.LEVELS)

    def of_overall(self, overall: Curves) -> Columns:
        curve = overall.curve
        return {
            "keys": curve.key[self._best_within_fpr(curve)],
            "targets": np.where(curve.has_both_classes[:, None], self.options.fpr_targets, np.nan),
        }

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        curve = curves.curve
        has_rows = (curve.points.sizes > 1)[:, None]
        parts: list[Columns] = []
        rules: list[str] = []
        for pick in self._picks(curves, overall):
            applies = np.broadcast_to(pick.applies & has_rows, pick.at.shape)
            at = pick.at[applies]
            parts.append(
                {
                    "series": np.nonzero(applies)[0],
                    "at": at,
                    "rule": np.full(len(at), len(rules)),
                    "target": np.broadcast_to(pick.targets, applies.shape)[applies],
                    "threshold": curve.key[at] if pick.keys is None else pick.keys[applies],
                }
            )
            rules.append(pick.rule)
        rows = sort_by(concat(parts), "series")
        rows["rule"] = np.array(rules, object)[rows["rule"]]
        series, at = rows["series"], rows["at"]
        rows |= _confusion(curve, series, at)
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
                    curves.kept[rate], rows["series"], rows["flagged_share"]
                )
            ends = wilson(rows[rate], mass, self.options.confidence)
            intervals |= dict(zip((f"{rate}_low", f"{rate}_high"), ends, strict=True))
            intervals[f"{rate}_se"] = np.sqrt(ratio(np.abs(rows[rate] * (1 - rows[rate])), mass))
        return intervals

    def deployed(self, curves: Curves, overall: Columns) -> list[Pick]:
        """The rules whose threshold is the same in every segment."""
        rankings = curves.rankings
        lists = [self.options.thresholds_of(each.model) for each in rankings.each]
        width = max(map(len, lists))
        given = np.array([[*scores, *[np.nan] * (width - len(scores))] for scores in lists])
        rules = {
            "overall_fpr": (overall["keys"], overall["targets"]),
            "threshold": (to_keys(given, rankings.lower_is_positive[:, None]), given),
        }
        picks, ranking = [], rankings.ranking_of(curves.series)
        for rule, (keys, targets) in rules.items():
            at = curves.curve.last_flagged_by(keys[ranking])
            picks.append(
                Pick(rule, targets[ranking], at, ~np.isnan(targets[ranking]), keys[ranking])
            )
        return picks

    def _picks(self, curves: Curves, overall: Columns) -> Iterator[Pick]:
        curve, options = curves.curve, self.options
        both = curve.has_both_classes[:, None]
        at_overall_fpr, at_threshold = self.deployed(curves, overall)
        for rule, at in self._best_trade_offs(curve, curves.hull):
            yield Pick(rule, np.array([np.nan]), at[:, None], both)
        yield Pick("fpr", np.array(options.fpr_targets), self._best_within_fpr(curve), both)
        yield at_overall_fpr
        yield Pick("tpr", np.array(options.tpr_targets), self._first_at_tpr(curve), both)
        yield at_threshold
        shares = np.sort(options.top_shares)
        yield Pick("top_share", shares, curve.first_at_share(shares), np.array(True))
        counts = np.array(options.top_counts, float)
        precisions = np.array(options.precision_targets)
        yield Pick("top_count", counts, self._last_within_count(curve), np.array(True))
        yield Pick("precision", precisions, self._best_at_precision(curve), both)

    def _last_within_count(self, curve: Curve) -> Array:
        allowed = self._top_masses * (1 + curve.slack * curve.weighted)
        return curve.clamp(
            curve.points.search(lambda _, at: curve.tp[at] + curve.fp[at], allowed) - 1
        )

    def _best_at_precision(self, curve: Curve) -> Array:
        """The last rise that is precise enough, or else the first point."""
        found = np.empty((len(curve.points), len(self.options.precision_targets)), int)
        for column, target in enumerate(self.options.precision_targets):
            rises = curve.rises
            is_precise = rises.tp >= target * (1 - curve.slack) * (rises.tp + rises.fp)
            last = rises.groups.reduce(np.maximum, rises.at * is_precise)
            found[:, column] = np.maximum(last, curve.points.starts)
        return found

    def _best_within_fpr(self, curve: Curve) -> Array:
        last = curve.last_within_fpr(np.array(self.options.fpr_targets))
        return curve.first_reaching(curve.tp[last], 1, 0)

    def _first_at_tpr(self, curve: Curve) -> Array:
        return curve.first_reaching(np.outer(curve.positives, self.options.tpr_targets), 1, 0)

    def _best_trade_offs(self, curve: Curve, hull: Array) -> Iterator[tuple[str, Array]]:
        series = curve.points.among(hull)
        tp, fp = curve.tp[hull].astype(float), curve.fp[hull].astype(float)
        positives = series.spread(curve.positives.astype(float))
        negatives = series.spread(curve.negatives.astype(float))
        f1 = 2 * tp / (tp + fp + positives + (tp + fp == 0))
        saved, spent = self.options.cost_fn * tp, self.options.cost_fp * fp
        # Each merit comes with the size of the terms whose rounding it carries.
        for rule, merit, magnitude in (
            ("youden", tp * negatives - fp * positives, tp * negatives + fp * positives),
            ("max_f1", f1, f1),
            ("min_cost", saved - spent, saved + spent),
        ):
            rounding = curve.slack * magnitude
            best = series.spread(series.reduce(np.maximum, merit - rounding))
            winners = np.flatnonzero(merit + rounding >= best)
            yield rule, hull[winners[series.among(winners).starts]]


def _confusion(curve: Curve, series: Array, at: Array) -> Columns:
    positives, negatives = curve.positives[series], curve.negatives[series]
    rates = curve.rates(series, at)
    return rates | {
        "tn": negatives - rates["fp"],
        "fn": positives - rates["tp"],
        "flagged_share": ratio(rates["tp"] + rates["fp"], positives + negatives),
        "lift": ratio(rates["precision"], ratio(positives, positives + negatives)),
    }
