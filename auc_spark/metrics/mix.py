"""How much of a change in AUC comes from who was scored, and how much from the ranking.

The reference says how often each step of the score axis is positive. Today's rows at those rates
have an expected AUC, and what that leaves of the change is the ranking's. All rates may shift by
one factor in their odds, since a new base rate changes no ranking.
"""

from typing import NamedTuple

import numpy as np

from auc_spark.metrics import logistic
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.logistic import logit, sigmoid
from auc_spark.metrics.steps import ByClass, Steps, total

# A step with fewer rows of a class than this is thin. Its own rate would be mostly noise, which
# the expected AUC mistakes for skill, so the thin steps share one smooth curve of rates.
_THIN = 30
# A weak pull on that cubic curve's coefficients, which keeps them finite for a perfect model.
_RIDGE = np.array([0.001, 0.001, 0.1, 0.1])
# Today's rows must still spread over the steps enough to earn this part of the reference's Gini.
_LEAST_SPREAD = 0.1


def split(then: Steps, then_figures: Columns, now: Steps, now_figures: Columns) -> Columns:
    """Both periods have the same steps, and each has its `SIZE_FIGURES`."""
    sizes = then.row_sizes(then_figures), now.row_sizes(now_figures)
    rates = _Rates.of(then, sizes[0])
    before, after = (_Expected.of(side, rates.log_odds) for side in (then, now))

    def error(of_then: _Gradient, of_now: _Gradient, sizes: tuple[ByClass, ByClass]) -> Array:
        """Of today's figure less the reference's, whose rows also move the rates."""
        through_rates = rates.gradients(of_now.by_log_odds - of_then.by_log_odds)
        by_rows = (through_rates[0] - of_then.by_rows[0], through_rates[1] - of_then.by_rows[1])
        return np.sqrt(then.variance(by_rows, sizes[0]) + now.variance(of_now.by_rows, sizes[1]))

    rate_sizes = then.rate_row_sizes(then_figures), now.rate_row_sizes(now_figures)
    figures = {
        "mix": after.auc - before.auc,
        "ranking_effect_se": error(before.of_excess, after.of_excess, sizes),
        "odds_shift": after.shift - before.shift,
        "odds_shift_se": error(before.of_shift, after.of_shift, rate_sizes),
    }
    is_spread = np.abs(after.auc - 0.5) >= _LEAST_SPREAD * np.abs(before.auc - 0.5)
    is_spread &= total(now.rows > 0) > 1
    return {name: np.where(is_spread, values, np.nan)[:, 0] for name, values in figures.items()}


class _Rates(NamedTuple):
    """The reference's log odds in each step: its own, or where it is thin the smooth curve's."""

    log_odds: Array
    is_thin: Array
    features: Array
    # How the curve's coefficients, and each step's own log odds, move with that step's rows.
    coefficients_by_rows: ByClass
    own_by_rows: ByClass

    @classmethod
    def of(cls, steps: Steps, sizes: ByClass) -> "_Rates":
        # Fitted to counts and not to weights, a sample of the negatives loses no precision.
        positives, negatives = steps.positives / sizes[0], steps.negatives / sizes[1]
        is_thin = np.minimum(positives, negatives) < _THIN
        # A full step counts as one row, so it steers the curve only where the thin ones are empty.
        weight = np.where(is_thin, 1, 1 / np.maximum(positives + negatives, 1))
        features = (logit(steps.places.clip(0.002, 0.998)) / 3)[..., None] ** np.arange(len(_RIDGE))
        offset = np.log(total(positives) / total(negatives))
        curve = logistic.fit(features, weight * positives, weight * negatives, offset, _RIDGE)
        fitted = sigmoid(curve.log_odds)
        residuals = (weight * (1 - fitted) / sizes[0], -weight * fitted / sizes[1])
        of_positive, of_negative = (curve.sensitivity * each[..., None] for each in residuals)
        full = Steps(*(np.where(is_thin, 1, masses) for masses in steps))
        smooth = curve.log_odds + np.log(sizes[0] / sizes[1])
        return cls(
            np.where(is_thin, smooth, np.log(full.positives / full.negatives)),
            is_thin,
            features,
            (of_positive, of_negative),
            (~is_thin / full.positives, ~is_thin / -full.negatives),
        )

    def gradients(self, by_log_odds: Array) -> ByClass:
        """A figure's gradients by the reference's rows, from that by the steps' log odds."""
        by_coefficients = self.features.transpose(0, 2, 1) @ (by_log_odds * self.is_thin)[..., None]
        of_positive, of_negative = (
            (smooth @ by_coefficients)[..., 0] + own * by_log_odds
            for smooth, own in zip(self.coefficients_by_rows, self.own_by_rows, strict=True)
        )
        return of_positive, of_negative


class _Gradient(NamedTuple):
    """How a figure of one period moves with its rows, and with the log odds, in each step."""

    by_rows: ByClass
    by_log_odds: Array


class _Expected(NamedTuple):
    """A period's rows at given log odds, all shifted so that they expect its true positives."""

    auc: Array
    shift: Array
    # The gradients of the shift, and of the true AUC's excess over the expected one.
    of_shift: _Gradient
    of_excess: _Gradient

    @classmethod
    def of(cls, steps: Steps, log_odds: Array) -> "_Expected":
        shifted = logistic.fit(np.ones((*log_odds.shape, 1)), *steps, log_odds)
        rate = sigmoid(shifted.log_odds)
        expected = Steps(steps.rows * rate, steps.rows * (1 - rate))
        spread = steps.rows * rate * (1 - rate)
        shift_by_rows = (ratio(1 - rate, total(spread)), ratio(-rate, total(spread)))
        shift_by_log_odds = ratio(-spread, total(spread))

        per_positive, per_negative = expected.auc_gradients()
        by_rows = per_positive * rate + per_negative * (1 - rate)
        by_log_odds = (per_positive - per_negative) * spread
        by_shift = total(by_log_odds)
        of_positive, of_negative = (
            true - by_rows - by_shift * shift
            for true, shift in zip(steps.auc_gradients(), shift_by_rows, strict=True)
        )
        return cls(
            expected.auc(),
            shifted.coefficients,
            _Gradient(shift_by_rows, shift_by_log_odds),
            _Gradient((of_positive, of_negative), -by_log_odds - by_shift * shift_by_log_odds),
        )
