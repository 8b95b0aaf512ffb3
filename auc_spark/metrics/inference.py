"""Intervals and tests: normal ones, those for rates, and Holm's adjustment."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio


def critical_value(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def interval(name: str, auc: Array, se: Array, confidence: float) -> Columns:
    se = np.where(se > 0, se, np.nan)
    margin = critical_value(confidence) * se
    return {
        f"{name}_se": se,
        f"{name}_low": np.maximum(auc - margin, 0),
        f"{name}_high": np.minimum(auc + margin, 1),
    }


def test(difference: Array, se: Array, confidence: float) -> Columns:
    identical = (se == 0) & (np.abs(difference) < 1e-13)
    se = np.where((se > 0) | identical, se, np.nan)
    z = np.where(identical, 0, ratio(difference, se))
    margin = critical_value(confidence) * se
    with np.errstate(invalid="ignore"):
        p_value = np.vectorize(math.erfc, otypes=[float])(np.abs(z) / math.sqrt(2))
    return {
        "difference": difference,
        "se": se,
        "low": np.maximum(difference - margin, -1),
        "high": np.minimum(difference + margin, 1),
        "z": z,
        "p_value": p_value,
    }


def holm(p_values: Array) -> Array:
    """Adjusts one family of tests. NaN is no test, and stays NaN."""
    tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:tests]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(tests, 0, -1))
    return np.minimum(adjusted, 1)


def wilson(rate: Array, size: Array, confidence: float) -> tuple[Array, Array]:
    """The interval of a rate that was seen in `size` independent rows."""
    pull = ratio(np.array(critical_value(confidence) ** 2), size)
    centre = (rate + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * np.maximum(rate * (1 - rate), 0) + pull**2 / 4) / (1 + pull)
    return np.where(rate <= 0, 0, centre - margin), np.where(rate >= 1, 1, centre + margin)


class Rate(NamedTuple):
    value: Array
    # The number of independent rows that it is worth.
    size: Array

    @property
    def variance(self) -> Array:
        return ratio(np.abs(self.value * (1 - self.value)), self.size)


def rate_difference(name: str, own: Rate, other: Rate, confidence: float) -> Columns:
    """With Newcombe's interval, which is built from the two rates' own."""
    (low, high), (other_low, other_high) = (wilson(*rate, confidence) for rate in (own, other))
    gap = own.value - other.value
    return {
        name: gap,
        f"{name}_se": np.sqrt(own.variance + other.variance),
        f"{name}_low": gap - np.hypot(own.value - low, other_high - other.value),
        f"{name}_high": gap + np.hypot(high - own.value, other.value - other_low),
    }


def rate_ratio(name: str, own: Rate, other: Rate, confidence: float) -> Columns:
    """With Donner and Zou's interval, which is Newcombe's for a ratio. It holds at a rate of 0."""

    def least(top: Rate, bottom: Rate) -> Array:
        low, high = wilson(*top, confidence)[0], wilson(*bottom, confidence)[1]
        above, below = low * (2 * top.value - low), high * (2 * bottom.value - high)
        product = top.value * bottom.value
        root = np.sqrt(np.maximum(product**2 - above * below, 0))
        return np.where(above == 0, 0 * product, ratio(above, product + root))

    quotient = ratio(own.value, other.value)
    return {
        name: quotient,
        f"{name}_se": ratio(np.sqrt(own.variance + quotient**2 * other.variance), other.value),
        f"{name}_low": least(own, other),
        f"{name}_high": ratio(np.ones(1), least(other, own)),
    }


def jeffreys(rate: Array, size: Array, predicted: Array) -> Array:
    """The p-value that a rate seen in `size` independent rows is no higher than predicted.

    Call it on the driver only: Spark's workers need not have SciPy, which is also slow to import.
    """
    from scipy.special import betainc

    return betainc(rate * size + 0.5, (1 - rate) * size + 0.5, predicted.clip(0, 1))
