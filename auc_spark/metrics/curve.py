"""The one primitive under every metric: the confusion counts at each threshold."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, ratio, sort_by, take, without
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import BEFORE_ALL


@dataclass(frozen=True)
class Rises:
    """The points at which TP grows. Between them a curve is flat, so metrics need few others."""

    groups: Groups
    at: Array
    tp: Array
    fp: Array
    tp_before: Array
    fp_before: Array

    @cached_property
    def positives(self) -> Array:
        return self.tp - self.tp_before

    @cached_property
    def tied_negatives(self) -> Array:
        return self.fp - self.fp_before


@dataclass(frozen=True)
class Curve:
    """A stretch of the exact ROC curve for each of several series.

    A series is one ranking in one segment. Its points run from the best score down, one for each
    distinct score. Counts are integers, or floats under weights.
    """

    points: Groups
    key: Array
    tp: Array
    fp: Array
    # For each series: the counts before this stretch, and at the end of the whole curve.
    tp_above: Array
    fp_above: Array
    positives: Array
    negatives: Array

    @property
    def weighted(self) -> bool:
        return self.tp.dtype.kind == "f"

    @property
    def slack(self) -> float:
        """The relative gap that is only rounding: 0.55 x 100 rows is 55."""
        return 1e-12 if self.weighted else 2.0**-51

    @cached_property
    def rises(self) -> Rises:
        starts = self.points.starts
        rising = np.empty(len(self.tp), bool)
        np.greater(self.tp[1:], self.tp[:-1], out=rising[1:])
        opens_rising = self.tp[starts] > self.tp_above
        rising[starts] = opens_rising
        at = np.flatnonzero(rising)
        groups = self.points.among(at)
        tp_before, fp_before = self.tp.take(at - 1), self.fp.take(at - 1)
        tp_before[groups.starts[opens_rising]] = self.tp_above[opens_rising]
        fp_before[groups.starts[opens_rising]] = self.fp_above[opens_rising]
        return Rises(groups, at, self.tp.take(at), self.fp.take(at), tp_before, fp_before)

    @property
    def has_both_classes(self) -> Array:
        return (self.positives > 0) & (self.negatives > 0)

    def wins(self) -> Array:
        """The weight of the pairs that each stretch's positives win, ties counting half."""
        rises = self.rises
        beaten = rises.groups.spread(self.negatives) - (rises.fp + rises.fp_before) / 2
        return rises.groups.sum(rises.positives * beaten)

    def rates_of_one(self) -> tuple[Array, Array]:
        """What a positive adds to each series' TPR, and a negative to its FPR."""
        one = np.ones(1)
        return np.nan_to_num(ratio(one, self.positives)), np.nan_to_num(ratio(one, self.negatives))

    def rates(self, series: Array, at: Array) -> Columns:
        tp, fp = self.tp[at], self.fp[at]
        return {
            "tp": tp,
            "fp": fp,
            "tpr": ratio(tp, self.positives[series]),
            "fpr": ratio(fp, self.negatives[series]),
            "precision": ratio(tp, tp + fp),
        }

    def only(self, series: Array) -> Self:
        """Some of the series, to search in. They share the points of this curve."""
        return replace(
            self,
            points=Groups(self.points.starts[series], self.points.ends[series]),
            tp_above=self.tp_above[series],
            fp_above=self.fp_above[series],
            positives=self.positives[series],
            negatives=self.negatives[series],
        )

    def first_reaching(self, targets: Array, per_tp: Array | int, per_fp: Array | int) -> Array:
        """For each series and target, the first point where per_tp TP + per_fp FP reaches it."""
        per_tp, per_fp = (np.broadcast_to(per, len(self.points)) for per in (per_tp, per_fp))
        found = self.points.search(
            lambda series, at: per_tp[series] * self.tp[at] + per_fp[series] * self.fp[at],
            np.nextafter(targets * (1 - self.slack), -1),
        )
        return self.clamp(found)

    def first_at_share(self, shares: Sequence[float] | Array) -> Array:
        def search() -> Array:
            return self.first_reaching(np.outer(self.positives + self.negatives, shares), 1, 1)

        return self.remembered(tuple(shares), search)

    def remembered(self, question: Hashable, search: Callable[[], Array]) -> Array:
        """For a search that several analyzers make, or one makes for every segmentation."""
        if question not in self._answers:
            self._answers[question] = search()
        return self._answers[question]

    @cached_property
    def _answers(self) -> dict[Hashable, Array]:
        return {}

    def levels(self, shares: Array) -> Array:
        """For each point, how many of these ascending shares of the rows are flagged before it."""
        targets = np.outer(self.positives + self.negatives, shares)
        ends = self.first_reaching(targets, 1, 1) + 1
        is_above = (self.tp_above + self.fp_above)[:, None] >= targets * (1 - self.slack)
        starts = self.points.starts[:, None]
        bounds = np.hstack([starts, np.where(is_above, starts, ends), self.points.ends[:, None]])
        numbers = np.tile(np.arange(len(shares) + 1, dtype=np.uint8), len(self.points))
        return numbers.repeat(np.diff(bounds).ravel())

    def bands(self, ends: Array) -> tuple[Array, Array, Array]:
        """Of the bands that end at these points and hold rows: series, point before, and end."""
        bounds = np.column_stack([self.points.starts, ends])
        filled = bounds[:, 1:] > bounds[:, :-1]
        return np.nonzero(filled)[0], bounds[:, :-1][filled], bounds[:, 1:][filled]

    def last_within_fpr(self, rates: Array) -> Array:
        allowed = self.negatives[:, None] * rates * (1 + self.slack)
        return self.clamp(self.points.search(lambda _, at: self.fp[at], allowed) - 1)

    def last_flagged_by(self, keys: Array) -> Array:
        return self.clamp(self.points.search(lambda _, at: self.key[at], keys) - 1)

    def clamp(self, found: Array) -> Array:
        """Brings a row of positions for each series into that series."""
        return np.minimum(
            np.maximum(found, self.points.starts[:, None]), self.points.lasts[:, None]
        )


def trace(
    series: Groups,
    key: Array,
    positive: Array,
    mass: Array | None,
    above: tuple[Array, Array] | None = None,
    totals: tuple[Array, Array] | None = None,
) -> tuple[Curve, Array | None]:
    """The curve of rows that are sorted by key within each series, and the rows in each point.

    Without `above` and `totals` the rows are taken as whole series. Without ties, the second
    result is None.
    """
    nothing = np.zeros(len(series), np.int64)
    tp_above, fp_above = above or (nothing, nothing)
    tp = series.running_sum(positive if mass is None else mass * positive, tp_above)
    fp = series.running_sum(~positive if mass is None else mass * ~positive, fp_above)
    positives, negatives = totals or (tp[series.lasts], fp[series.lasts])

    closes_point = series.changes_after(key)
    if closes_point.all():
        return Curve(series, key, tp, fp, tp_above, fp_above, positives, negatives), None
    at = np.flatnonzero(closes_point)
    counts = (tp.take(at), fp.take(at), tp_above, fp_above, positives, negatives)
    return Curve(series.among(at), key.take(at), *counts), np.diff(at, prepend=-1)


def join(series: Array, points: Columns) -> tuple[Curve, Columns]:
    """Whole curves from points in any order. Each starts at an origin that flags nothing.

    Any further columns are amounts since the point before, and come back as running sums.
    """
    origins = {"series": series, "key": np.full(len(series), BEFORE_ALL)}
    points = sort_by(concat([origins, points]), "series", "key")
    amounts = without(points, "series", "key", "tp", "fp")
    # Each shard of a large tie reports the same point.
    distinct = Groups.of(points["series"], points["key"])
    if len(distinct) < len(points["key"]):
        amounts = {name: distinct.sum(values) for name, values in amounts.items()}
        points = take(points, distinct.starts)
    groups = Groups.matching(points["series"], series)
    tp, fp = points["tp"], points["fp"]
    if tp.dtype.kind == "f":
        # Buckets round their sums apart, and a curve must not dip where two of them meet.
        tp, fp = (groups.running_max(values) for values in (tp, fp))
    else:
        tp, fp = tp.astype(np.int64), fp.astype(np.int64)
    totals = tp[groups.lasts], fp[groups.lasts]
    curve = Curve(groups, points["key"], tp, fp, tp[groups.starts], fp[groups.starts], *totals)
    nothing = np.zeros(len(series))
    return curve, {name: groups.running_sum(values, nothing) for name, values in amounts.items()}
