"""Bands of the score axis, and the AUC that rows would have if each band kept its positive rate."""

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import NO_SCORE

BANDS = 100


def band_ends(curve: Curve, distinct_scores: Array) -> Array:
    """The last point of each of `BANDS` bands: each score if they are few, else equal steps of
    TPR + FPR. Bands that hold nothing repeat the end before them."""
    steps = curve.first_reaching(np.linspace(0, 2, BANDS + 1)[1:], *curve.rates_of_one())
    steps[:, -1] = curve.points.lasts
    each = curve.clamp(curve.points.lasts[:, None] - np.arange(BANDS)[::-1])
    return np.where((distinct_scores <= BANDS)[:, None], each, steps)


def bands_of(curve: Curve, ends: Array) -> Columns:
    """From whole curves: the last key of each band, and its `positives` and `negatives`.

    The last band that holds rows is open, so that any score falls into some band.
    """
    keys = np.where(ends == curve.points.lasts[:, None], NO_SCORE, curve.key[ends])
    return {"keys": keys} | masses(curve, ends)


def masses(curve: Curve, ends: Array) -> Columns:
    counts = {"positives": curve.tp, "negatives": curve.fp}
    return {name: np.diff(values[ends], prepend=0).astype(float) for name, values in counts.items()}


def rates(bands: Columns) -> Array:
    return np.nan_to_num(ratio(bands["positives"], bands["positives"] + bands["negatives"]))


def expected_auc(series: Groups, rows: Array, rate: Array) -> Array:
    """From each series' `rows` in its bands, best first. A band's rows tie."""
    positives = rows * rate
    negatives = rows - positives
    beating = series.running_sum(positives, np.zeros(len(series))) - positives / 2
    pairs = series.sum(positives) * series.sum(negatives)
    return np.clip(ratio(series.sum(beating * negatives), pairs), 0, 1)
