"""Small logistic regressions on grouped rows, for many series at once."""

from typing import NamedTuple

import numpy as np

from auc_spark.metrics.columns import Array

_MOST_ROUNDS = 60
_LONGEST_MOVE = 4.0
_CLOSE_ENOUGH = 1e-7


def logit(rate: Array) -> Array:
    return np.log(rate / (1 - rate))


def sigmoid(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-log_odds, 700)))


class Fit(NamedTuple):
    # A row for each series. NaN where the fit did not converge.
    coefficients: Array
    # For each series and group of rows.
    log_odds: Array
    # How much each coefficient moves for one more positive than expected in each group. Its shape
    # is series x groups x coefficients.
    sensitivity: Array


def fit(
    features: Array, positives: Array, negatives: Array, offset: Array, ridge: Array | float = 0.0
) -> Fit:
    """Maximum likelihood by Newton's method, from coefficients of 0.

    `features` is series x groups x coefficients; the others are series x groups. `ridge` pulls
    each coefficient towards 0.
    """
    series, _, width = features.shape
    offset = np.broadcast_to(offset, positives.shape)
    rows, penalty = positives + negatives, ridge * np.eye(width)
    coefficients, moves = np.zeros((2, series, width))
    inverse = np.full((series, width, width), np.nan)
    last_slope = np.full(series, np.inf)
    active = np.arange(series)
    for _ in range(_MOST_ROUNDS):
        if not len(active):
            break
        x, beta, mass = features[active], coefficients[active], rows[active]
        rate = sigmoid(offset[active] + _times(x, beta))
        gradient = _times(x.transpose(0, 2, 1), positives[active] - mass * rate) - beta @ penalty
        information = x.transpose(0, 2, 1) @ (x * (mass * rate * (1 - rate))[..., None])
        inverse[active] = _inverted(information + penalty)
        move = _times(inverse[active], gradient)
        length = np.abs(move).max(axis=1)
        move *= _LONGEST_MOVE / np.maximum(length, _LONGEST_MOVE)[:, None]
        # Where the last move went far past the top of the likelihood, take half of it back.
        overshot = (gradient * moves[active]).sum(axis=1) < -last_slope[active] / 2
        moves[active] = np.where(overshot[:, None], moves[active] / 2, move)
        coefficients[active] += np.where(overshot[:, None], -moves[active], move)
        slope = (gradient * move).sum(axis=1)
        last_slope[active] = np.where(overshot, last_slope[active] / 2, slope)
        active = active[length > _CLOSE_ENOUGH]
    coefficients[active] = np.nan
    return Fit(coefficients, offset + _times(features, coefficients), features @ inverse)


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _inverted(matrices: Array) -> Array:
    """NaN for a singular one, as when all rows have the same score."""
    with np.errstate(invalid="ignore"):
        scale = np.diagonal(matrices, axis1=1, axis2=2).prod(axis=1)
        is_regular = np.linalg.det(matrices) > 1e-13 * scale
    inverse = np.full(matrices.shape, np.nan)
    inverse[is_regular] = np.linalg.inv(matrices[is_regular])
    return inverse
