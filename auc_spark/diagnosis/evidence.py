"""The tests that the checks and the gates share, on arrays of any shape. NaN is no test."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from auc_spark.metrics.columns import Array, ratio

# The error of what is seen for certain, such as a constant score. It keeps z finite.
NO_ERROR = 1e-9


@dataclass(frozen=True)
class Estimate:
    """How large something is, and its standard error."""

    size: Array
    error: Array

    @cached_property
    def z(self) -> Array:
        return self.size / np.maximum(self.error, NO_ERROR)

    @property
    def p_value(self) -> Array:
        """Two-sided."""
        with np.errstate(invalid="ignore"):
            return np.vectorize(math.erfc, otypes=[float])(np.abs(self.z) / math.sqrt(2))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference of two estimates from different rows."""
        return Estimate(self.size - other.size, np.hypot(self.error, other.error))

    def __neg__(self) -> "Estimate":
        return Estimate(-self.size, self.error)

    def __getitem__(self, places: Array | int) -> "Estimate":
        return Estimate(self.size[places], self.error[places])

    def with_z(self, z: Array) -> "Estimate":
        """The same size, with the error that a better test than the normal one implies."""
        implied = np.abs(self.size) / np.maximum(np.abs(z), 1)
        # Near a z of 0 the quotient says nothing of the error.
        return Estimate(
            self.size, np.where(np.abs(z) > 1, implied, np.maximum(self.error, implied))
        )

    def from_sample_of(self, count: Array) -> "Estimate":
        """Allows for an error that is itself estimated from so few rows (Student, by Wallace)."""
        freedom = np.maximum(count - 1, 1)
        z = np.sqrt(freedom * np.log1p(self.z**2 / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
        return self.with_z(z)

    def best_of(self, looks: Array | int) -> "Estimate":
        """Allows for its being the clearest of so many looks (Bonferroni, on the scale of z)."""
        return self.with_z(np.sqrt(np.maximum(self.z**2 - 2 * np.log(np.maximum(looks, 1)), 0)))


def critical_z(chance: float) -> float:
    """The z that noise exceeds with this chance, on one side."""
    return -NormalDist().inv_cdf(min(chance, 0.5))


def yes_or_no(is_so: Array, is_known: Array, z: Array | float = 1 / NO_ERROR) -> Estimate:
    """What is so or not, as a size of 1 or 0. `z` says how unlikely it is to be so by chance."""
    error = np.where(is_so, 1 / np.maximum(z, NO_ERROR), NO_ERROR)
    return Estimate(np.where(is_known, is_so, np.nan), np.where(is_known, error, np.nan))


def fall(before: Array, before_se: Array, after: Array, after_se: Array) -> Estimate:
    """How far a figure fell between two dates. They hold different rows, so the variances add."""
    return Estimate(before, before_se) - Estimate(after, after_se)


def auc_error(auc: Array, se: Array, positives: Array, negatives: Array) -> Array:
    """A constant or a perfect score has no estimated error. It gets the largest possible."""
    rarer = np.maximum(np.minimum(positives, negatives), 1)
    pulled = (auc * rarer + 1) / (rarer + 2)
    return np.where(se > 0, se, np.sqrt(pulled * (1 - pulled) / rarer))


def rate_against(rate: Array, size: Array, expected: Array) -> Array:
    """The z of a rate in `size` independent rows against the expected one.

    It is the likelihood ratio's, less half a row, so it holds for a rate of 0 or a rare class.
    """
    half_a_row = ratio(np.array(0.5), size)
    pulled = rate + np.clip(expected - rate, -half_a_row, half_a_row)
    return np.sign(rate - expected) * np.sqrt(2 * size * _divergence(pulled, expected))


def rate_gap(rate: Array, size: Array, other_rate: Array, other_size: Array) -> Estimate:
    """A rate less that of other rows, tested by the likelihood ratio against their common rate."""
    common = ratio(rate * size + other_rate * other_size, size + other_size)
    deviance = size * _divergence(rate, common) + other_size * _divergence(other_rate, common)
    error = np.sqrt(common * (1 - common) * ratio(size + other_size, size * other_size))
    return Estimate(rate - other_rate, error).with_z(np.sqrt(2 * deviance))


def pooled(estimate: Estimate, weight: Array, group: Array, groups: int) -> Estimate:
    """The weighted mean of the estimates in each group, for each model. NaN for an empty group."""
    total, size, variance = (_sum_by(group, v, groups) for v in _weighted(estimate, weight))
    return Estimate(ratio(size, total), ratio(np.sqrt(variance), total))


def of_the_others(estimate: Estimate, weight: Array, group: Array) -> Estimate:
    """For each row, the weighted mean of the other rows of its group."""
    groups = int(group.max(initial=0)) + 1
    weights, sizes, variances = _weighted(estimate, weight)
    others = _sum_by(group, weights > 0, groups)[group] - (weights > 0)
    total, size, variance = (
        _sum_by(group, own, groups)[group] - own for own in (weights, sizes, variances)
    )
    total = np.where(others > 0, total, 0)
    return Estimate(ratio(size, total), ratio(np.sqrt(np.maximum(variance, 0)), total))


def _weighted(estimate: Estimate, weight: Array) -> tuple[Array, Array, Array]:
    counts = np.isfinite(estimate.size + estimate.error + weight)
    weight, size, error = (np.where(counts, v, 0) for v in (weight, estimate.size, estimate.error))
    return weight, weight * size, (weight * error) ** 2


def _sum_by(group: Array, values: Array, groups: int) -> Array:
    return np.column_stack([np.bincount(group, column, groups) for column in values.T])


def _divergence(rate: Array, expected: Array) -> Array:
    """Kullback and Leibler's, of one coin from another."""
    rate, expected = (np.clip(each, 1e-15, 1 - 1e-15) for each in (rate, expected))
    both = rate * np.log(rate / expected) + (1 - rate) * np.log((1 - rate) / (1 - expected))
    return np.maximum(both, 0)
