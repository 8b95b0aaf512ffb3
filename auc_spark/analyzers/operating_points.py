"""The point that each rule picks on a curve. Among equals, the one that flags the fewest rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Column, Curves, Kind, Stretches, declare
from auc_spark.metrics.columns import Array, Columns, concat, ratio, sort_by
from auc_spark.metrics.curve import Curve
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
    reads_curves = True

    def columns(self) -> list[Column]:
        return [
            *declare("rule", Kind.TEXT),
            *declare("target"),
            *declare("threshold", Kind.SCORE),
            *declare("tp fp tn fn", Kind.MASS),
            *declare("tpr", better=1),
            *declare("fpr", better=-1),
            *declare("precision lift", better=1),
        ]

    def points(self, stretches: Stretches) -> Iterator[Array]:
        curve, overall = stretches.curve, stretches.overall
        given = np.array(self.options.thresholds_of(stretches.model))
        # If an overall threshold lies in this bucket, it is one of these.
        deployed = overall.key[self._best_within_fpr(overall)[0]]
        yield curve.last_flagged_by(
            np.append(to_keys(given, stretches.lower_is_positive), deployed)
        )
        yield self._best_within_fpr(curve)
        yield self._first_at_tpr(curve)
        yield curve.first_at_share(self.options.top_shares)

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
        return rows | _confusion(curve, rows["series"], rows["at"])

    def _picks(self, curves: Curves, overall: Columns) -> Iterator[Pick]:
        curve, options, rankings = curves.curve, self.options, curves.rankings
        both, ranking = curve.has_both_classes[:, None], rankings.ranking_of(curves.series)
        for rule, at in self._best_trade_offs(curve, curves.hull):
            yield Pick(rule, np.array([np.nan]), at[:, None], both)
        yield Pick("fpr", np.array(options.fpr_targets), self._best_within_fpr(curve), both)
        keys, targets = overall["keys"][ranking], overall["targets"][ranking]
        yield Pick("overall_fpr", targets, curve.last_flagged_by(keys), ~np.isnan(targets), keys)
        yield Pick("tpr", np.array(options.tpr_targets), self._first_at_tpr(curve), both)

        lists = [options.thresholds_of(each.model) for each in rankings.each]
        width = max(map(len, lists))
        padded = np.array([[*given, *[np.nan] * (width - len(given))] for given in lists])
        keys, targets = (
            to_keys(padded, rankings.lower_is_positive[:, None])[ranking],
            padded[ranking],
        )
        yield Pick("threshold", targets, curve.last_flagged_by(keys), ~np.isnan(targets), keys)
        shares = np.sort(options.top_shares)
        yield Pick("top_share", shares, curve.first_at_share(shares), np.array(True))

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
        "lift": ratio(rates["precision"], ratio(positives, positives + negatives)),
    }
