"""The upper convex hull of a ROC curve. Every best trade-off lies on one of its vertices."""

import numpy as np

from auc_spark.metrics.columns import Array
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups


def vertices(curve: Curve) -> Array:
    """The ascending positions of the vertices of each series' hull, both ends included."""
    at = np.concatenate([curve.rises.at, curve.points.starts, curve.points.lasts])
    at.sort(kind="stable")
    at = at[np.diff(at, prepend=-1) > 0]
    series = curve.points.among(at)
    x, y = curve.fp.take(at).astype(float), curve.tp.take(at).astype(float)

    # A point on or under the chord between any two others is no vertex. Neighbours remove half of
    # the points in a round; longer chords cut short the rounds that a long arc would take.
    reach = 1
    while True:
        kept = np.flatnonzero(_above_chords(series, x, y, reach))
        removed = len(at) - len(kept)
        if reach == 1 and not removed:
            return at
        reach = reach * 2 if 0 < removed < len(at) // 16 and len(at) > 1000 else 1
        series = series.among(kept)
        at = at.take(kept)
        x = x.take(kept)
        y = y.take(kept)


def _above_chords(series: Groups, x: Array, y: Array, reach: int) -> Array:
    if reach == 1:
        dx, dy = x[1:] - x[:-1], y[1:] - y[:-1]
        above = np.ones(len(x), bool)
        np.greater(dy[:-1] * dx[1:], dx[:-1] * dy[1:], out=above[1:-1])
    else:
        here = np.arange(len(x))
        left = np.maximum(here - reach, series.spread(series.starts))
        right = np.minimum(here + reach, series.spread(series.lasts))
        above = (y - y[left]) * (x[right] - x) > (x - x[left]) * (y[right] - y)
    above[series.starts] = above[series.lasts] = True
    return above
