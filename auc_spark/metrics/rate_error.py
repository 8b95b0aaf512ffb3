"""How much less than its mass a rate is worth, when rows are weighted or come in units.

A rate p of a mass M, to which each unit adds x of its mass m, has the variance
sum((x - p m)^2) / M^2. That is the variance of M / size independent rows, and this file finds the
`size`: exactly where a threshold flags one of the shares in `QUANTILES`, and interpolated between.

A row's `quantile` is the number of those shares that are flagged before it.
"""

import numpy as np

from auc_spark.metrics.code_sums import by_code, code_sums
from auc_spark.metrics.columns import Array, Columns, concat, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups

DECILES = np.arange(1, 11) / 10
QUANTILES = np.array(
    [
        *(1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075),
        *(0.1, 0.15, *DECILES[1:-1], 0.95, 0.99),
    ]
)
_WIDTH = len(QUANTILES) + 1
RATES = ("tpr", "fpr", "precision")
# Sums over units of products of their flagged positives t and negatives f, and of all their
# positives p and negatives n. A state holds how much each grows within a quantile.
_SUMS = ("tt", "ff", "tf", "tp", "fn")


def of_rows(series: Groups, rows: Columns) -> Columns:
    """For rows that are each a unit of their own (or `count` units)."""
    squares = squared_weights(rows)
    of_positives = squares * rows["positive"]
    state = by_code(
        series, rows["quantile"], _WIDTH, {"tt": of_positives, "ff": squares - of_positives}
    )
    return state | {"tf": 0 * state["tt"], "tp": state["tt"], "fn": state["ff"]}


def of_units(series: Groups, units: Curve) -> Columns:
    """`units` has a curve for each unit, whose keys are quantiles."""
    points, rises = units.points, units.rises
    f = units.fp.astype(float)
    more_f = f - points.previous(f, 0)
    # Each point may add negatives, but only the few rises add positives.
    by_negatives = {
        "ff": more_f * (2 * f - more_f),
        "tf": more_f * units.tp,
        "fn": more_f * points.spread(units.negatives),
    }
    more_t = rises.positives.astype(float)
    by_positives = {
        "tt": more_t * (rises.tp + rises.tp_before),
        "tf": more_t * rises.fp_before,
        "tp": more_t * rises.groups.spread(units.positives),
    }
    in_series = Groups(points.starts[series.starts], points.ends[series.lasts])
    return concat(
        [
            by_code(in_series, units.key, _WIDTH, by_negatives),
            by_code(in_series.among(rises.at), units.key[rises.at], _WIDTH, by_positives),
        ]
    )


def steps(
    series: Groups, units: Curve, quantile: Array
) -> tuple[Groups, Groups, Array, Array, Array]:
    """Each unit's last point in each quantile: by series, by unit, its quantile, TP and FP."""
    ends = np.flatnonzero(units.points.changes_after(quantile))
    each = units.points.among(ends)
    by_series = Groups(each.starts[series.starts], each.ends[series.lasts])
    counts = (values.take(ends).astype(float) for values in (units.tp, units.fp))
    return by_series, each, quantile.take(ends), next(counts), next(counts)


def row_sizes(series: Groups, state: Columns, curve: Curve, totals: Columns) -> Columns:
    """For each of the `RATES`, its size for each series at each quantile and at the end."""
    tt, ff, tf, tp, fn = (code_sums(series, state, name, _WIDTH).cumsum(axis=1) for name in _SUMS)
    at = curve.first_at_share(np.append(QUANTILES, 1))
    t, f = curve.tp[at].astype(float), curve.fp[at].astype(float)
    positives = t[:, -1:]
    negatives = f[:, -1:]
    pp = tt[:, -1:]
    nn = ff[:, -1:]
    least_t, least_f = mean_weights(totals)
    return {
        "tpr": size_of(t, positives, tt, tp, pp, least_t),
        "fpr": size_of(f, negatives, ff, fn, nn, least_f),
        "precision": size_of(t, t + f, tt, tt + tf, tt + 2 * tf + ff, np.fmin(least_t, least_f)),
    }


def share_sums(series: Groups, rows: Columns, units: Curve | None) -> Columns:
    """The state for the flagged share: products of each unit's flagged mass x and whole mass m."""
    if units is None:
        squares = squared_weights(rows)
        return by_code(series, rows["quantile"], _WIDTH, {"xx": squares, "xm": squares})
    series, each, quantile, t, f = steps(series, units, units.key)
    before = each.previous(t + f, 0)
    more, mass = t + f - before, each.spread(units.positives + units.negatives)
    return by_code(series, quantile, _WIDTH, {"xx": more * (t + f + before), "xm": more * mass})


def share_sizes(series: Groups, state: Columns, curve: Curve, totals: Columns) -> Array:
    """As `row_sizes`, for the flagged share."""
    xx, xm = (code_sums(series, state, name, _WIDTH).cumsum(axis=1) for name in ("xx", "xm"))
    at = curve.first_at_share(np.append(QUANTILES, 1))
    flagged = (curve.tp[at] + curve.fp[at]).astype(float)
    least = np.fmin(*mean_weights(totals))
    return size_of(flagged, flagged[:, -1:], xx, xm, xx[:, -1:], least)


def squared_weights(rows: Columns) -> Array:
    return rows.get("count", 1.0) * rows.get("weight", np.ones(len(rows["quantile"]))) ** 2


def mean_weights(totals: Columns) -> list[Array]:
    """Of each series' positives and negatives. No size is taken to be less."""
    return [ratio(totals[f"{c}_mass"], totals[f"{c}s"])[:, None] for c in ("positive", "negative")]


def size_of(x: Array, mass: Array, xx: Array, xm: Array, mm: Array, least: Array) -> Array:
    """A rate of 0 or 1 shows no variance. Then the rows of a unit count as copies of each other."""
    rate = ratio(x, mass)
    binomial = np.where((rate > 0) & (rate < 1 - 1e-9), rate * (1 - rate) * mass, 0)
    size = ratio(xx - 2 * rate * xm + rate**2 * mm, binomial)
    return np.fmax(np.where(np.isnan(size), ratio(mm, mass), size), least)


def between(sizes: Array, series: Array, share: Array) -> Array:
    """The size at any share of flagged rows."""
    left, along = np.divmod(
        np.interp(share, np.append(QUANTILES, 1), np.arange(len(QUANTILES) + 1)), 1
    )
    left = left.astype(int)
    right = np.minimum(left + 1, len(QUANTILES))
    return (1 - along) * sizes[series, left] + along * sizes[series, right]
