"""The score bands that a result saves, and what a later run makes of them as its reference."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import OptionError
from auc_spark.metrics import bands, grades
from auc_spark.metrics.columns import Array, Columns
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import NO_SCORE, to_keys, to_scores

# What a band holds: all its scored rows, and the labelled ones by class. Under `weight`, weights.
MASSES = ("scored", "positives", "negatives")
# The numbers that the column `score_bands` lists for each band.
SAVED = ("first", "last", *MASSES)


class ReferenceBands(NamedTuple):
    """Each has a row for each of the reference's."""

    # The last key of each band but the last, padded with `NO_SCORE`; and those edges as scores.
    edges: Array
    edge_scores: Array
    # The `MASSES` in each band.
    masses: Columns
    # The last key above the range of the reference's scores, and the last one within it.
    scale: Array
    # Where the score is a few grades, their values in order. All else is NaN.
    grades: Array

    @classmethod
    def of(cls, saved: Columns, given: Array, lower_is_positive: Array) -> Self:
        """`saved` has each band's `series` and `SAVED`, with keys. `given` are the user's edges."""
        rows = Groups.matching(saved["series"], np.arange(len(given)))
        shown, edges = _own_edges(saved, rows, width=given.shape[1])
        is_given = (given != NO_SCORE).any(axis=1)
        for keys in (shown, edges):
            keys[is_given] = NO_SCORE
            keys[is_given, : given.shape[1]] = given[is_given]

        band, band_of_last = (_band_of(saved[end], saved["series"], edges) for end in SAVED[:2])
        if (band != band_of_last).any():
            raise OptionError(
                "The reference did not save its rows between these `score_edges`. Compute it "
                "again with the same edges."
            )
        masses = {name: np.zeros((len(edges), edges.shape[1] + 1)) for name in MASSES}
        for name, values in masses.items():
            np.add.at(values, (saved["series"], band), saved[name])
        scale = _scale(saved, rows)
        first, last = (
            to_scores(saved[end], lower_is_positive[saved["series"]]) for end in SAVED[:2]
        )
        edge_scores = to_scores(shown, lower_is_positive[:, None])
        return cls(edges, edge_scores, masses, scale, grades.by_series(rows, first, last))


def packed(sizes: Array, saved: Array) -> pa.Array:
    """The column `score_bands`, from each series' number of bands and a row for each of `SAVED`.

    It is text, with spaces between numbers and semicolons between bands, because a nested column
    would keep `metrics` out of a CSV file or a database table.
    """
    each = pc.binary_join_element_wise(*(pa.array(row).cast(pa.string()) for row in saved), " ")
    ends = pa.array(np.append(0, sizes.cumsum()), pa.int32())
    return pc.binary_join(pa.ListArray.from_arrays(ends, each, mask=pa.array(sizes == 0)), ";")


def unpacked(column: pa.ChunkedArray) -> Columns:
    """Each band's `SAVED`, and as `series` its row in the column."""
    each = pc.split_pattern(column, ";")
    sizes = pc.list_value_length(each).fill_null(0).to_numpy()
    numbers = pc.list_flatten(pc.split_pattern(pc.list_flatten(each), " ")).cast(pa.float64())
    saved = numbers.to_numpy().reshape(-1, len(SAVED)).T
    return {"series": np.arange(len(sizes)).repeat(sizes)} | dict(zip(SAVED, saved, strict=True))


def with_keys(saved: Columns, lower_is_positive: Array) -> Columns:
    lower = lower_is_positive[saved["series"]]
    return saved | {end: to_keys(saved[end], lower) for end in ("first", "last")}


def from_curves(curve: Curve, is_whole: Array) -> Columns:
    """The bands of the labelled rows, for a result that has only its thinned curves."""
    everyone = np.ones(len(is_whole), bool)
    no_edges = np.empty((len(is_whole), 0), np.int64)
    found = bands.cut(curve, curve.points.sizes - 1, no_edges, everyone)
    series = found.series.numbers()
    # On a thinned curve, a band's first score may be any that follows the band before.
    is_known = is_whole[series] | (found.before == curve.points.starts[series])
    positives, negatives = found.sum(curve.tp), found.sum(curve.fp)
    return {
        "series": series,
        "first": np.where(is_known, curve.key[found.before + 1], curve.key[found.before] + 1),
        "last": curve.key[found.last],
        "scored": positives + negatives,
        "positives": positives,
        "negatives": negatives,
    }


def _own_edges(saved: Columns, rows: Groups, width: int) -> tuple[Array, Array]:
    """The keys midway between the saved bands: as they are shown, and as rows are counted."""
    first, last, series = saved["first"], saved["last"], saved["series"]
    shown = np.full((len(rows), max(width, 2, rows.sizes.max(initial=0) - 1)), NO_SCORE)
    counted = shown.copy()
    at = np.flatnonzero(series[1:] == series[:-1])
    place = series[at], at - rows.starts[series[at]]
    shown[place] = bands.midway(last[at], first[at + 1])
    # A score right on an edge goes to the band nearer the median, whichever way the score runs.
    so_far = rows.running_sum(saved["scored"].astype(float), np.zeros(len(rows)))
    is_early = so_far[at] < so_far[rows.lasts][series[at]] / 2
    counted[place] = np.maximum(shown[place] - is_early, last[at])

    # A constant score has a band on either side, or no change could ever show.
    is_constant = first[rows.starts] == last[rows.lasts]
    shown[is_constant, :2] = first[rows.starts][is_constant, None]
    counted[is_constant, :2] = shown[is_constant, :2] - [1, 0]
    return shown, counted


def _scale(saved: Columns, rows: Groups) -> Array:
    """An outer grade reaches as far outwards as it is from its neighbour, so it may move a bit."""
    first, last = (to_scores(saved[end], True) for end in ("first", "last"))
    top, bottom = rows.starts, rows.lasts
    second, last_but_one = np.minimum(top + 1, bottom), np.maximum(bottom - 1, top)
    with np.errstate(invalid="ignore", over="ignore"):
        above = np.where(first[top] == last[top], first[second] - first[top], 0)
        below = np.where(first[bottom] == last[bottom], last[bottom] - last[last_but_one], 0)
        ends = np.fmin(first[top] - above, first[top]), np.fmax(last[bottom] + below, last[bottom])
    return to_keys(np.column_stack(ends), True) - [1, 0]


def _band_of(keys: Array, rows: Array, edges: Array) -> Array:
    """For each key, how many edges of its row come before it."""
    starts = rows * edges.shape[1]
    own_edges = Groups(starts, starts + edges.shape[1])
    return own_edges.search(lambda _, at: edges.ravel()[at], keys[:, None] - 1)[:, 0] - starts
