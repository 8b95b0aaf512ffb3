"""Keeps the few points of each stretch of curve that any table could choose."""

from typing import NamedTuple

import numpy as np

from auc_spark.analyzers.analyzer import Need, Stretches
from auc_spark.metrics import hull
from auc_spark.metrics.columns import Array, Columns, narrow
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups
from auc_spark.ranking.context import Context
from auc_spark.ranking.states import DROPPED, POINTS, SCORED_POINTS, States


class Traced(NamedTuple):
    """One bucket's stretch of the curves of one segmentation, with the rows that they came from."""

    series: Array
    curve: Curve
    rows: Columns
    # None if each point is one row.
    rows_per_point: Array | None
    # The same bucket's stretch of the overall curve.
    overall: Curve

    def sums_through(self, at: Array, values: Array) -> Array:
        """For each of these points, the sum over its rows and those since the one before it."""
        ends = at + 1 if self.rows_per_point is None else np.cumsum(self.rows_per_point)[at]
        return Groups(np.append(0, ends[:-1]), ends).sum(values)


def add_points(
    labelled: Traced | None, scored: Traced | None, ranking: int, states: States, context: Context
) -> None:
    """`scored` is of all scored rows, and is None if the ranking has no unlabelled ones."""
    needed = np.zeros(0, bool)
    if labelled:
        needed = _needed(labelled, Need.POINTS, ranking, context)
        if not needed.all():
            needed[hull.vertices(labelled.curve)] = True
    if scored:
        also_needed = _needed(scored, Need.SCORED, ranking, context)
        if labelled:
            # A threshold that is kept on either curve must give exact counts on the other.
            _also_keep(labelled, needed, scored, also_needed)
            _also_keep(scored, also_needed, labelled, needed)
        _add(SCORED_POINTS, scored, also_needed, {}, states)
    if labelled:
        running = context.running(labelled.rows, ranking, context.analyzers)
        _add(POINTS, labelled, needed, running, states)


def _needed(traced: Traced, need: Need, ranking: int, context: Context) -> Array:
    curve, rankings = traced.curve, context.plan.rankings
    # A series with at most `bins` distinct scores shows them all, and a short stretch may be one.
    is_long = curve.points.sizes > context.plan.options.bins
    needed = curve.points.spread(~is_long)
    if is_long.any():
        needed[curve.points.starts] = needed[curve.points.lasts] = True
        model, lower = rankings.each[ranking].model, rankings.lower_is_positive[ranking]
        long, series = curve.only(is_long), traced.series[is_long]
        stretches = Stretches(long, series, curve, traced.overall, model, lower)
        for analyzer in context.needing(need):
            for at in analyzer.points(stretches):
                needed[at] = True
    return needed


def _also_keep(target: Traced, needed: Array, source: Traced, kept: Array) -> None:
    """Marks as `needed` the last point of one curve that each `kept` point of the other flags."""
    points = target.curve.points
    own = np.minimum(target.series.searchsorted(source.series), len(points) - 1)
    has_gaps = ~points.reduce(np.logical_and, needed)
    is_searched = (target.series[own] == source.series) & has_gaps[own]
    at = np.flatnonzero(kept)
    series = source.curve.points.among(at).numbers()
    at, series = at[is_searched[series]], series[is_searched[series]]
    needed[target.curve.only(own[series]).last_flagged_by(source.curve.key[at, None])] = True


def _add(name: str, traced: Traced, needed: Array, running: Columns, states: States) -> None:
    curve, at = traced.curve, np.flatnonzero(needed)
    kept = curve.points.among(at)
    points = {"key": curve.key[at], "tp": narrow(curve.tp[at]), "fp": narrow(curve.fp[at])}
    if curve.unlabelled is not None:
        points["unlabelled"] = narrow(curve.unlabelled[at])
    points |= {column: traced.sums_through(at, values) for column, values in running.items()}
    states.add(name, kept.spread(traced.series), points)
    dropped = curve.points.sizes - kept.sizes
    states.add(DROPPED, traced.series, {name: dropped}, dropped > 0)
