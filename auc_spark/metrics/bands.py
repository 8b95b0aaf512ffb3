"""The bands of PSI and of calibration: few enough to read, and made for scores that tie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import NO_SCORE, to_keys, to_scores

# With no more distinct scores than this, each is a band.
FEW_SCORES = 30
# A tie with this share of the rows is a band of its own.
_LARGE_TIE = 0.1
_PERCENTS = np.arange(1, 100)
# Shares that differ by less than this differ only by rounding.
_ROUNDING = 1e-11


class Bands(NamedTuple):
    """The bands that hold rows, best first within each series."""

    series: Groups
    # Positions on the curve: the point before each band, and the band's last point.
    before: Array
    last: Array

    def sum(self, running: Array) -> Array:
        """How much a running sum along the curve grows within each band."""
        return running[self.last] - running[self.before]


def edge_keys(edges: Sequence[Sequence[float]], lower_is_positive: Array) -> Array:
    """The user's edges as a row of ascending keys for each list, padded with `NO_SCORE`."""
    scores = np.full((len(edges), max(map(len, edges), default=0)), np.nan)
    for row, own in zip(scores, edges, strict=True):
        row[: len(own)] = own
    return np.sort(to_keys(scores, lower_is_positive[:, None]))


def needed_points(stretch: Curve, edges: Array) -> list[Array]:
    """What a thinned curve must keep for `cut`. `edges` is one row of `edge_keys`."""
    if (edges != NO_SCORE).any():
        at = stretch.last_flagged_by(edges)
        return [at, stretch.clamp(at + 1)]
    at = stretch.first_at_share(_PERCENTS / 100)
    few = stretch.only(stretch.points.sizes <= FEW_SCORES)
    every = few.clamp(few.points.starts[:, None] + np.arange(FEW_SCORES))
    return [stretch.clamp(at - 1), at, stretch.clamp(at + 1), every]


def cut(curve: Curve, distinct_scores: Array, edges: Array, wanted: Array) -> Bands:
    """The bands of the `wanted` whole curves. Each series has its row of `edge_keys`."""
    is_given = (edges != NO_SCORE).any(axis=1)
    has_few = distinct_scores <= FEW_SCORES
    ends_band = curve.points.spread(has_few & ~is_given)
    ends_band[curve.last_flagged_by(edges)] = True
    ends_band[_quantile_ends(curve.only(wanted & ~has_few & ~is_given))] = True
    ends_band[curve.points.lasts] = True
    ends_band[curve.points.starts] = False
    last = np.flatnonzero(ends_band & curve.points.spread(wanted))
    series = curve.points.among(last)
    return Bands(series, series.previous(last, curve.points.starts), last)


def _quantile_ends(curve: Curve) -> Array:
    """Both ends of each large tie, and the gap between two scores that is nearest to each decile.

    Every choice is symmetric, so that reversing the score gives the same bands.
    """
    at = curve.first_at_share(_PERCENTS / 100)
    total = (curve.positives + curve.negatives)[:, None]
    start, end = ((curve.tp[point] + curve.fp[point]) / total for point in (at - 1, at))
    is_large_tie = end - start >= _LARGE_TIE - _ROUNDING
    is_new_point = np.diff(at, prepend=-1) > 0
    rest = 1 - ((end - start) * is_large_tie * is_new_point).sum(axis=1) + _ROUNDING
    # Where large ties hold most rows, deciles would leave all the others in a band or two.
    step = np.select([rest >= 0.5, rest >= 0.25, rest >= 0.1], [10, 5, 2], 1)
    is_cut = _PERCENTS % step[:, None] == 0

    # Positive where the gap before the point is the nearer one. Between equals, the wider wins.
    lean = (start + end) / 2 - _PERCENTS / 100
    earlier, own, later = (to_scores(curve.key[curve.clamp(at + by)], True) for by in (-1, 0, 1))
    with np.errstate(invalid="ignore", over="ignore"):
        wider = np.nan_to_num(ratio(own - earlier, later - own).round(6) - 1)
    lean = np.where(np.abs(lean) < _ROUNDING, wider, lean)
    before = at[is_large_tie | is_cut & (lean >= 0)] - 1
    return np.append(before, at[is_large_tie | is_cut & (lean <= 0)])


def midway(last: Array, first: Array) -> Array:
    """The key halfway from the last score of a band to the first of the next. It parts the two."""
    with np.errstate(invalid="ignore"):
        middle = to_scores(last, True) / 2 + to_scores(first, True) / 2
    return np.clip(to_keys(middle, True), last, first - 1)


def between_edges(curve: Curve, edges: Array, counts: Sequence[Array]) -> list[Array]:
    """Running counts along whole curves, split at each series' row of ascending keys.

    The outer bands are open, so there is one more of them than there are edges.
    """
    ends = np.column_stack([curve.last_flagged_by(edges), curve.points.lasts])
    return [np.diff(running[ends], prepend=0).astype(float) for running in counts]


def psi(reference: Array, today: Array) -> Array:
    """From the rows in each band, along the last axis. NaN where a side has none.

    A band that is empty on both sides is left out. If one is empty on a single side, every other
    gets half a row on both, which keeps the logarithm finite.
    """
    is_band = reference + today > 0
    half = 0.5 * is_band * ((reference > 0) != (today > 0)).any(axis=-1, keepdims=True)
    expected, actual = (shares(rows + half) for rows in (reference, today))
    terms = (actual - expected) * np.log(np.where(is_band, ratio(actual, expected), 1))
    has_rows = (reference.sum(axis=-1) > 0) & (today.sum(axis=-1) > 0)
    return np.where(has_rows, terms.sum(axis=-1), np.nan)


def shares(masses: Array) -> Array:
    return ratio(masses, masses.sum(axis=-1, keepdims=True))
