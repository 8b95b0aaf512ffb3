"""The point that each rule picks on a curve. Among equals, the one that flags the fewest rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.options import Options


@dataclass(frozen=True)
class Pick:
    """A rule's point for each series and target."""

    rule: str
    targets: Array
    at: Array
    applies: Array
    # The thresholds that the rule was given, if it did not choose among the scores.
    keys: Array | None = None


def best_within_fpr(curve: Curve, options: Options) -> Array:
    last = curve.last_within_fpr(np.array(options.fpr_targets))
    return curve.first_reaching(curve.tp[last], 1, 0)


def first_at_tpr(curve: Curve, options: Options) -> Array:
    return curve.first_reaching(np.outer(curve.positives, options.tpr_targets), 1, 0)


def first_at_share(curve: Curve, options: Options) -> Array:
    rows = curve.positives + curve.negatives
    return curve.first_reaching(np.outer(rows, sorted(options.top_shares)), 1, 1)


def needed(curve: Curve, options: Options, given_keys: Array) -> list[Array]:
    """With the hull and both ends, these hold every point that a rule can pick from a stretch."""
    shares = first_at_share(curve, options)
    return [
        best_within_fpr(curve, options),
        first_at_tpr(curve, options),
        curve.last_flagged_by(given_keys),
        shares,
        curve.clamp(shares + 1),  # The next band of the gains table starts here.
    ]


def picks(
    curve: Curve,
    hull: Array,
    options: Options,
    overall: tuple[Array, Array],
    given: tuple[Array, Array],
) -> Iterator[Pick]:
    """`overall` and `given` are each series' threshold keys, and the targets that they are for."""
    two_classes = ((curve.positives > 0) & (curve.negatives > 0))[:, None]
    for rule, at in _best_trade_offs(curve, hull, options):
        yield Pick(rule, np.array([np.nan]), at[:, None], two_classes)
    yield Pick("fpr", np.array(options.fpr_targets), best_within_fpr(curve, options), two_classes)
    keys, targets = overall
    yield Pick("overall_fpr", targets, curve.last_flagged_by(keys), ~np.isnan(targets), keys)
    yield Pick("tpr", np.array(options.tpr_targets), first_at_tpr(curve, options), two_classes)
    keys, targets = given
    yield Pick("threshold", targets, curve.last_flagged_by(keys), ~np.isnan(targets), keys)
    shares = np.sort(options.top_shares)
    yield Pick("top_share", shares, first_at_share(curve, options), np.array(True))


def confusion(curve: Curve, series: Array, at: Array) -> Columns:
    positives, negatives = curve.positives[series], curve.negatives[series]
    rates = curve.rates(series, at)
    return rates | {
        "tn": negatives - rates["fp"],
        "fn": positives - rates["tp"],
        "lift": ratio(rates["precision"], ratio(positives, positives + negatives)),
    }


def _best_trade_offs(curve: Curve, hull: Array, options: Options) -> Iterator[tuple[str, Array]]:
    series = curve.points.among(hull)
    tp, fp = curve.tp[hull].astype(float), curve.fp[hull].astype(float)
    positives = series.spread(curve.positives.astype(float))
    negatives = series.spread(curve.negatives.astype(float))
    f1 = 2 * tp / (tp + fp + positives + (tp + fp == 0))
    saved, spent = options.cost_fn * tp, options.cost_fp * fp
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
