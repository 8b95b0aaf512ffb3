"""The one primitive under every metric: the confusion counts at each threshold."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, only, ratio, sort_by, take, without
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import BEFORE_ALL

# Each running count of a curve, and the name of its total.
TOTALS = {"tp": "positives", "fp": "negatives", "unlabelled": "all_unlabelled"}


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
    # The same three counts for scored rows with no label, on a curve that has their points too.
    unlabelled: Array | None = None
    unlabelled_above: Array | None = None
    all_unlabelled: Array | None = None

    @property
    def counts(self) -> Columns:
        """The running counts that it has."""
        counts = {"tp": self.tp, "fp": self.fp}
        return counts if self.unlabelled is None else counts | {"unlabelled": self.unlabelled}

    @cached_property
    def _pooled(self) -> "Curve":
        return Curve(
            self.points,
            self.key,
            self.tp,
            self.fp + self.unlabelled,
            self.tp_above,
            self.fp_above + self.unlabelled_above,
            self.positives,
            self.negatives + self.all_unlabelled,
        )

    @property
    def pooled(self) -> "Curve":
        """The same points with the unlabelled rows among the negatives, to search by all rows."""
        return self if self.unlabelled is None else self._pooled

    def unlabelled_at(self, at: Array) -> Array:
        return np.zeros(at.shape, self.tp.dtype) if self.unlabelled is None else self.unlabelled[at]

    @property
    def weighted(self) -> bool:
        return self.tp.dtype.kind == "f"

    @property
    def slack(self) -> float:
        """How far a count may miss a target by rounding alone, as 55 rows miss 0.55 x 100."""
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
            unlabelled_above=_of_series(self.unlabelled_above, series),
            all_unlabelled=_of_series(self.all_unlabelled, series),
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

    def quantiles(self, shares: Array) -> Array:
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


def _of_series(counts: Array | None, series: Array) -> Array | None:
    return None if counts is None else counts[series]


def trace(
    series: Groups,
    key: Array,
    positive: Array,
    mass: Array | None,
    offsets: Columns | None = None,
    unlabelled: Array | None = None,
) -> tuple[Curve, Array | None]:
    """The curve of rows that are sorted by key within each series, and the rows in each point.

    `offsets` holds the counts above these rows and in all, under the names of a curve's fields.
    Without it the rows are whole series. Without ties, the second result is None.
    """
    members = {"tp": positive, "fp": ~positive}
    if unlabelled is not None:
        members |= {"fp": ~(positive | unlabelled), "unlabelled": unlabelled}
    closes_point = series.changes_after(key)
    at = None if closes_point.all() else np.flatnonzero(closes_point)
    fields: dict[str, Any] = {}
    for name, is_member in members.items():
        above = offsets[f"{name}_above"] if offsets else np.zeros(len(series), np.int64)
        counts = series.running_sum(is_member if mass is None else mass * is_member, above)
        fields[name] = counts if at is None else counts.take(at)
        fields[f"{name}_above"] = above
        fields[TOTALS[name]] = offsets[TOTALS[name]] if offsets else counts[series.lasts]
    if at is None:
        return Curve(series, key, **fields), None
    return Curve(series.among(at), key.take(at), **fields), np.diff(at, prepend=-1)


def join(series: Array, points: Columns) -> tuple[Curve, Columns]:
    """Whole curves from points in any order. Each starts at an origin that flags nothing.

    Any further columns are amounts since the point before, and come back as running sums.
    """
    origins = {"series": series, "key": np.full(len(series), BEFORE_ALL)}
    points = sort_by(concat([origins, points]), "series", "key")
    amounts = without(points, "series", "key", *TOTALS)
    # Each shard of a large tie reports the same point.
    distinct = Groups.of(points["series"], points["key"])
    if len(distinct) < len(points["key"]):
        amounts = {name: distinct.sum(values) for name, values in amounts.items()}
        points = take(points, distinct.starts)
    groups = Groups.matching(points["series"], series)
    # Each bucket rounds its own sums of weights, so without the maximum a curve could dip.
    counts = {
        name: groups.running_max(values) if values.dtype.kind == "f" else values.astype(np.int64)
        for name, values in only(points, *TOTALS).items()
    }
    nothing = np.zeros(len(series))
    running = {name: groups.running_sum(values, nothing) for name, values in amounts.items()}
    return whole_curve(groups, points["key"], counts), running


def whole_curve(points: Groups, key: Array, counts: Columns) -> Curve:
    """From points that run from each series' origin to its end."""
    fields: dict[str, Any] = dict(counts)
    for name, values in counts.items():
        fields |= {f"{name}_above": values[points.starts], TOTALS[name]: values[points.lasts]}
    return Curve(points, key, **fields)
