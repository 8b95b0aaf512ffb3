"""Normal intervals and tests, and Holm's adjustment."""

import math
from statistics import NormalDist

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
