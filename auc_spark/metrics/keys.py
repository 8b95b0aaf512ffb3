"""Scores as integers that ascend from the most positive score, whatever the model's direction."""

import numpy as np

from auc_spark.metrics.columns import Array

# Both decode to NaN, and lie beyond the keys of the infinities.
BEFORE_ALL = np.iinfo(np.int64).min + 1
NO_SCORE = np.iinfo(np.int64).max


def to_keys(scores: Array, lower_is_positive: bool | Array) -> Array:
    """A key is the bits of the score's magnitude, with a sign. So -0.0 ties with 0.0."""
    keys = np.asarray(scores, np.float64).view(np.int64)
    if keys.min(initial=0) < 0:
        keys = (keys & NO_SCORE) * (keys >> 63 | 1)
    keys = keys * np.where(lower_is_positive, 1, -1)
    keys[np.isnan(scores)] = NO_SCORE
    return keys


def to_scores(keys: Array, lower_is_positive: bool | Array) -> Array:
    sizes = magnitudes(keys.astype(np.int64, copy=False))
    with np.errstate(invalid="ignore"):
        return np.where((keys < 0) == lower_is_positive, -sizes, sizes) + 0.0


def magnitudes(keys: Array) -> Array:
    """The scores without their signs, which is quicker to tell."""
    return np.abs(keys).view(np.float64)
