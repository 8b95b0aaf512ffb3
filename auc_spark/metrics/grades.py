"""Scores that take only a few values, such as a scorecard's, and whether those values moved."""

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.groups import Groups

# A grade has moved if it is further than this share of a step from where it was.
_LEAST_MOVE = 0.1


def by_series(bands: Groups, first: Array, last: Array) -> Array:
    """A row of grades for each series whose bands are single scores. All else is NaN."""
    is_graded = _is_graded(bands, first, last)
    grades = np.full((len(bands), bands.sizes[is_graded].max(initial=2)), np.nan)
    at = np.flatnonzero(bands.spread(is_graded))
    series = bands.numbers()[at]
    grades[series, at - bands.starts[series]] = first[at]
    return grades


def share_moved(bands: Groups, first: Array, last: Array, masses: Array, earlier: Array) -> Array:
    """Each series' share in grades that its row of `earlier` lacks; NaN unless both have grades."""
    is_graded = _is_graded(bands, first, last) & np.isfinite(earlier[:, 0])
    at = np.flatnonzero(bands.spread(is_graded))
    theirs = earlier[bands.numbers()[at]]
    steps = np.abs(np.diff(theirs, prepend=np.nan, append=np.nan))
    allowed = _LEAST_MOVE * np.fmin(steps[:, :-1], steps[:, 1:])
    moved = np.zeros(len(masses))
    moved[at] = masses[at] * ~(np.abs(theirs - first[at, None]) <= allowed).any(axis=1)
    return np.where(is_graded, ratio(bands.sum(moved), bands.sum(masses)), np.nan)


def _is_graded(bands: Groups, first: Array, last: Array) -> Array:
    is_one_score = (first == last) & np.isfinite(first)
    return (bands.sizes > 1) & (bands.sum(is_one_score.astype(int)) == bands.sizes)
