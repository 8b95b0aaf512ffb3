"""The rules that choose a threshold on a curve. Among equals, each flags the fewest rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from auc_spark.analyzers.analyzer import Curves, Stretches
from auc_spark.metrics.columns import Array, Columns
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.keys import NO_SCORE, to_keys
from auc_spark.options import Options
from auc_spark.plan.rankings import Rankings

_NO_TARGET = np.array([np.nan])


class Pick(NamedTuple):
    """A rule's thresholds, with a row for each series and a column for each target."""

    rule: str
    targets: Array
    # `NO_SCORE` where the rule does not apply.
    keys: Array
    # The last point of the labelled curve that each flags.
    at: Array

    @property
    def applies(self) -> Array:
        return self.keys != NO_SCORE


class Shared(NamedTuple):
    """A rule whose thresholds are the same in every segment, with a row for each ranking."""

    rule: str
    targets: Array
    keys: Array


@dataclass(frozen=True)
class Rules:
    options: Options
    # Masses are weights times this.
    weight_scale: float = 1

    def points(self, stretches: Stretches) -> Iterator[Array]:
        """The points that any rule could choose. The trade-offs lie on the hull, which is kept."""
        curve, overall = stretches.curve, stretches.overall
        given = np.array(self.options.thresholds_of(stretches.model))
        # If an overall threshold lies in this bucket, it is one of these.
        (at,) = overall.remembered("shared rules", lambda: self._shared_points(overall))
        keys = np.append(to_keys(given, stretches.lower_is_positive), overall.key[at])
        yield curve.last_flagged_by(keys)
        yield self._last_within_count(curve)
        if curve.unlabelled is None:
            yield self._best_within_fpr(curve)
            yield self._first_at_tpr(curve)
            yield curve.first_at_share(sorted(self.options.top_shares))
            yield self._best_at_precision(stretches.all_series)

    def of_overall(self, overall: Curves) -> Columns:
        """The keys that `shared` needs."""
        curve, scored = overall.curve, overall.scored
        at_fpr = curve.key[self._best_within_fpr(curve)]
        return {
            "overall_fpr": np.where(curve.has_both_classes[:, None], at_fpr, NO_SCORE),
            "overall_top_count": scored.key[self._last_within_count(scored)],
        }

    def shared(self, rankings: Rankings, overall: Columns) -> list[Shared]:
        options = self.options
        lists = [options.thresholds_of(each.model) for each in rankings.each]
        width = max(map(len, lists))
        given = np.array([[*scores, *[np.nan] * (width - len(scores))] for scores in lists])
        chosen = {"overall_fpr": options.fpr_targets, "overall_top_count": options.top_counts}
        return [
            *(
                Shared(rule, np.tile(np.array(targets, float), (len(rankings), 1)), overall[rule])
                for rule, targets in chosen.items()
            ),
            Shared("threshold", given, to_keys(given, rankings.lower_is_positive[:, None])),
        ]

    def deployed(self, curves: Curves, overall: Columns) -> list[Pick]:
        """The shared rules, in each of these series."""
        ranking = curves.rankings.ranking_of(curves.series)
        return [
            at_keys(rule, targets[ranking], keys[ranking], curves)
            for rule, targets, keys in self.shared(curves.rankings, overall)
        ]

    def picks(self, curves: Curves, overall: Columns) -> Iterator[Pick]:
        """Every rule, in the order of the table."""
        curve, scored, options = curves.curve, curves.scored, self.options
        both, has_labels = curve.has_both_classes, curve.points.sizes > 1

        def chosen(rule: str, targets: object, at: Array, applies: Array) -> Pick:
            keys = np.where(applies[:, None], curve.key[at], NO_SCORE)
            return Pick(rule, np.array(targets, float), keys, at)

        at_overall_fpr, at_overall_count, at_threshold = self.deployed(curves, overall)
        for rule, at in self._best_trade_offs(curve, curves.hull):
            yield chosen(rule, _NO_TARGET, at[:, None], both)
        yield chosen("fpr", options.fpr_targets, self._best_within_fpr(curve), both)
        yield at_overall_fpr
        yield chosen("tpr", options.tpr_targets, self._first_at_tpr(curve), both)
        yield at_threshold
        shares = sorted(options.top_shares)
        yield chosen("top_share", shares, curve.first_at_share(shares), has_labels)
        keys = scored.key[self._last_within_count(scored)]
        yield at_keys("top_count", np.array(options.top_counts, float), keys, curves)
        yield at_overall_count
        yield chosen("precision", options.precision_targets, self._best_at_precision(curve), both)

    def targets(self) -> dict[str, Array]:
        """Those of each rule that chooses its own threshold."""
        options = self.options
        given = {
            "fpr": options.fpr_targets,
            "tpr": options.tpr_targets,
            "top_share": sorted(options.top_shares),
            "top_count": options.top_counts,
            "precision": options.precision_targets,
        }
        untargeted = dict.fromkeys(("youden", "max_f1", "min_cost"), _NO_TARGET)
        return untargeted | {rule: np.array(targets, float) for rule, targets in given.items()}

    def _shared_points(self, overall: Curve) -> Array:
        return np.hstack([self._best_within_fpr(overall), self._last_within_count(overall)])

    def _last_within_count(self, curve: Curve) -> Array:
        """A reviewer must look at unlabelled rows too, so they count."""
        allowed = np.array(self.options.top_counts) * self.weight_scale
        allowed = allowed * (1 + curve.slack * curve.weighted)

        def flagged(_: Array, at: Array) -> Array:
            return curve.tp[at] + curve.fp[at] + curve.unlabelled_at(at)

        return curve.clamp(curve.points.search(flagged, allowed) - 1)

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
        # Merits that differ only by rounding are equal, and rounding grows with their terms.
        for rule, merit, magnitude in (
            ("youden", tp * negatives - fp * positives, tp * negatives + fp * positives),
            ("max_f1", f1, f1),
            ("min_cost", saved - spent, saved + spent),
        ):
            rounding = curve.slack * magnitude
            best = series.spread(series.reduce(np.maximum, merit - rounding))
            winners = np.flatnonzero(merit + rounding >= best)
            yield rule, hull[winners[series.among(winners).starts]]


def at_keys(rule: str, targets: Array, keys: Array, curves: Curves) -> Pick:
    """A rule whose thresholds need not be scores of the labelled rows."""
    has_rows = curves.scored.points.sizes[:, None] > 1
    at = curves.curve.last_flagged_by(keys)
    return Pick(rule, targets, np.where(has_rows, keys, NO_SCORE), at)
