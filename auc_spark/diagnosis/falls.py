"""Tests for a fall in many series at once.

A series is the rows of one `slot`, in order of `date`. Each has a `value`, its `error`, the
`count` of the rarer class, and the effective `size` of that count.
"""

import numpy as np

from auc_spark.diagnosis.evidence import Estimate, fall
from auc_spark.diagnosis.fetch import Rows
from auc_spark.metrics.columns import Array, ratio, take
from auc_spark.metrics.groups import Groups

# From this z, a later rise has undone a fall.
_RECOVERED = 3.0
# With fewer dates, how much they wobble beyond their errors cannot be told.
_DATES_FOR_WOBBLE = 10


def steps(levels: Rows, least_count: int) -> Rows:
    """Each date against the one before it, with a `z` that allows for the number of dates."""
    levels = take(levels, levels["count"] >= least_count)
    series = Groups.of(levels["slot"])
    error = levels["error"] * series.spread(_wobble(series, levels))
    after = np.flatnonzero(series.previous(levels["slot"], -1) >= 0)
    before = after - 1
    value, size = levels["value"], levels["size"]
    drop = fall(value[before], error[before], value[after], error[after])
    drop = drop.from_sample_of(2 * np.minimum(size[before], size[after]))
    return {
        "slot": levels["slot"][after],
        "date": levels["date"][after],
        "since": levels["date"][before],
        "before": value[before],
        "after": value[after],
        "z": drop.best_of(series.spread(series.sizes - 1)[after]).z,
    }


def lasting(levels: Rows, critical: Array, models: int, least_count: int) -> Rows:
    """For each series, the clearest split into a level `before` a `date` and a lower one `after`.

    A series with no proven fall is split at the date of its model's clearest one, so that its
    `drop` shows whether it shared that fall.
    """
    series = Groups.of(levels["slot"])
    levels = levels | {"error": levels["error"] * series.spread(_wobble(series, levels))}
    splits = _Splits(series, levels, least_count)
    best = _clearest(series, splits.z(series.starts))
    # After a rise, a fall to the old level shows only against the dates since that rise.
    rise = _clearest(series, -splits.z(series.starts))
    since_rise = splits.z(rise)
    again = _clearest(series, since_rise)
    is_later = np.nan_to_num(since_rise[again]) > np.nan_to_num(splits.z(series.starts)[best])
    start, best = np.where(is_later, rise, series.starts), np.where(is_later, again, best)

    slot = levels["slot"][series.starts]
    found = splits.at(start, best)
    has_recovered = splits.has_recovered(best, found["before"], found["after"])
    is_proven = (found["drop"] > critical[slot] * found["error"]) & found["enough"] & ~has_recovered

    z = np.where(is_proven, ratio(found["drop"], found["error"]), 0)
    order = np.argsort(z)
    lead_date = np.full(models, levels["date"].max(initial=0))
    order = order[is_proven[order]]
    lead_date[slot[order] % models] = levels["date"][best[order]]
    is_earlier = levels["date"] < lead_date[levels["slot"] % models]
    shared = np.minimum(series.starts + series.sum(is_earlier.astype(int)), series.lasts)
    best = np.where(is_proven, best, shared)
    found = splits.at(np.where(is_proven, start, series.starts), best)
    dates = {"date": levels["date"][best], "since": levels["date"][np.maximum(best - 1, 0)]}
    return found | dates | {"slot": slot, "is_proven": is_proven}


def losses(points: Rows, models: int, dates: int) -> Rows:
    """Where a series has none of the `rows`, `labels`, `positives` or `negatives` that it had on
    the date before. The first slots are each model's overall series."""
    slot, date = points["slot"], points["date"]
    overall = np.zeros((models, dates + 1))
    overall[slot[slot < models], date[slot < models]] = points["rows"][slot < models]
    growth = ratio(overall[slot % models, date + 1], overall[slot % models, date])
    is_followed = np.append((np.diff(slot) == 0) & (np.diff(date) == 1), False)[: len(slot)]

    def following(name: str) -> Array:
        return np.where(is_followed, np.nan_to_num(np.roll(points[name], -1)), 0)

    things = np.array(["rows", "labels", "positives", "negatives"], object)
    is_lost = np.array([following(name) == 0 for name in things])
    first = is_lost.argmax(axis=0)
    expected = np.choose(first, [points[name] for name in things]) * growth
    found = {"slot": slot, "date": date + 1, "what": things[first], "expected": expected}
    is_due = (date + 1 < dates) & (following("immature") == 0)
    return take(found | {"before": points["value"]}, is_lost.any(axis=0) & is_due & (expected > 0))


class _Splits:
    """The mean level of any stretch of a series, from running sums."""

    def __init__(self, series: Groups, levels: Rows, least_count: int) -> None:
        self.series, self.least_count = series, least_count
        weight = levels["size"]
        terms = (weight, weight * levels["value"], (weight * levels["error"]) ** 2, levels["count"])
        self._terms = terms
        self._upto = [series.running_sum(term, np.zeros(len(series))) for term in terms]

    def level(self, first: Array, last: Array) -> tuple[Estimate, Array, Array]:
        """The level, and the effective size and the count of the rows behind it."""
        size, total, variance, count = (
            np.where(last >= first, upto[last] - upto[first] + term[first], 0)
            for upto, term in zip(self._upto, self._terms, strict=True)
        )
        return Estimate(ratio(total, size), ratio(np.sqrt(np.abs(variance)), size)), size, count

    def _split(self, first: Array, at: Array, last: Array) -> Rows:
        (before, size, count), (after, later_size, later_count) = (
            self.level(first, at - 1),
            self.level(at, last),
        )
        drop = fall(before.size, before.error, after.size, after.error)
        drop = drop.from_sample_of(2 * np.minimum(size, later_size))
        enough = np.minimum(count, later_count) >= self.least_count
        levels = {"before": before.size, "after": after.size}
        return levels | {"drop": drop.size, "error": drop.error, "enough": enough}

    def z(self, first: Array) -> Array:
        """Of the split before each row, counting from each series' row `first`."""
        series = self.series
        rows = np.arange(len(self._terms[0]))
        found = self._split(series.spread(first), rows, series.spread(series.lasts))
        return np.where(found["enough"], ratio(found["drop"], found["error"]), np.nan)

    def at(self, first: Array, split: Array) -> Rows:
        """One split of each series, with an error that allows for the search."""
        found = self._split(first, split, self.series.lasts)
        # Neighbouring splits are nearly the same test, so many dates make only a few more looks.
        splits = self.series.sizes - 1
        looks = np.minimum(splits, 8 * np.log1p(splits))
        return found | {"error": Estimate(found["drop"], found["error"]).best_of(looks).error}

    def has_recovered(self, split: Array, before: Array, after: Array) -> Array:
        rises = -self.z(split)
        rise = _clearest(self.series, rises)
        latest = self.level(rise, self.series.lasts)[0].size
        return (rises[rise] > _RECOVERED) & (latest > (before + after) / 2)


def _clearest(series: Groups, z: Array) -> Array:
    """The row of each series with the highest z."""
    z = np.nan_to_num(z, nan=-np.inf)
    rows = np.flatnonzero(z == series.spread(series.reduce(np.maximum, z)))
    return rows[series.among(rows).starts]


def _wobble(series: Groups, levels: Rows) -> Array:
    """How many times its errors a series moves from date to date, if clearly more than once.

    Real days differ by more than their sampling error. The steps are clipped, so that one true
    fall does not pass for wobble.
    """
    value, error = levels["value"], levels["error"]
    before = series.previous(value, np.nan), series.previous(error, np.nan)
    moves = np.nan_to_num(np.abs(fall(*before, value, error).z))
    steps = np.maximum(series.sizes - 1, 1)
    typical = series.sum(moves) / steps
    typical = series.sum(np.minimum(moves, 3 * series.spread(typical))) / steps
    # The mean of |z| is 0.8 by chance alone, give or take 0.7 over the root of the steps.
    is_clear = (series.sizes >= _DATES_FOR_WOBBLE) & (typical > 0.8 + 1.4 / np.sqrt(steps))
    return np.where(is_clear, typical / 0.8, 1)
