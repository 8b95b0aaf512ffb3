"""Scores as integers that ascend from the most positive score, whatever the model's direction."""

import numpy as np

from auc_spark.metrics.columns import Array

# Both decode to NaN, and lie beyond the keys of the infinities.
BEFORE_ALL = np.iinfo(np.int64).min + 1
NO_SCORE = np.iinfo(np.int64).max


def to_keys(scores: Array, lower_is_positive: bool | Array) -> Array:
    oriented = np.multiply(scores, np.where(lower_is_positive, 1.0, -1.0), dtype=np.float64)
    oriented += 0.0  # Makes -0.0 tie with 0.0.
    keys = _flip_negatives(oriented.view(np.int64))
    keys[np.isnan(scores)] = NO_SCORE
    return keys


def to_scores(keys: Array, lower_is_positive: bool | Array) -> Array:
    oriented = _flip_negatives(keys.astype(np.int64)).view(np.float64)
    with np.errstate(invalid="ignore"):
        return np.where(lower_is_positive, oriented, -oriented) + 0.0


def magnitudes(keys: Array) -> Array:
    """The scores without their signs, which is quicker to tell."""
    bits = keys >> 63
    bits ^= keys
    return bits.view(np.float64)


def _flip_negatives(bits: Array) -> Array:
    """In place: a negative double's bits grow with its magnitude, which is the wrong way."""
    flips = bits >> 63
    flips &= NO_SCORE
    bits ^= flips
    return bits
