"""The calibration slope and intercept: a logistic fit of the label on the score's logit."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Curves, Need, State, Stretches, Whole
from auc_spark.analyzers.calibration import CLIP, probability
from auc_spark.analyzers.declaration import Better, Column, declare
from auc_spark.metrics import inference, logistic, steps
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.steps import SIZE_FIGURES, ByClass, Steps, total


class CalibrationFit(Analyzer):
    """The fit is on the curve's steps, each at the mean logit of its rows, so it needs one read."""

    option = "probabilities"
    needs = Need.POINTS | Need.REVIEW
    keeps = tuple(f"fit_{name}" for name in SIZE_FIGURES)

    def metrics(self) -> list[Column]:
        return [
            Column("calibration_slope", better=Better.NEAR_ONE),
            *declare("calibration_slope_se calibration_slope_low calibration_slope_high"),
            Column("calibration_intercept", better=Better.NEAR_ZERO),
        ]

    def running(self, rows: Columns, model: str) -> Columns:
        """Zeros for other models, so that all points have the same columns."""
        if model not in self.options.probabilities:
            return {"logit": np.zeros(len(rows["key"]))}
        # In place, since fresh memory costs as much as the arithmetic.
        odds = probability(rows, model, self.options).clip(CLIP, 1 - CLIP)
        odds /= 1 - odds
        logit = np.log(odds, out=odds)
        return {"logit": logit * rows["mass"] if "mass" in rows else logit}

    def points(self, stretches: Stretches) -> list[Array]:
        if stretches.model not in self.options.probabilities:
            return []
        return [steps.ends(stretches.curve, stretches.curve.points.sizes)]

    def finish(self, state: State, whole: Whole) -> Columns:
        return {f"fit_{name}": whole.figures[name] for name in SIZE_FIGURES}

    def review(self, curves: Curves, overall: Columns) -> Columns:
        is_probability = curves.rankings.are_of(curves.series, self.options.probabilities)
        wanted = np.flatnonzero(is_probability & curves.curve.has_both_classes)
        # Series with about as many scores are fitted together, so small ones take few columns.
        wanted = wanted[np.argsort(curves.distinct_scores[wanted], kind="stable")]
        slope, se, intercept = fitted = np.full((3, len(curves.series)), np.nan)
        for start in range(0, len(wanted), steps.SERIES_AT_ONCE):
            series = wanted[start : start + steps.SERIES_AT_ONCE]
            fitted[:, series] = self._fit(curves, series)
        margin = inference.critical_value(self.options.confidence) * se
        return {
            "calibration_slope": slope,
            "calibration_slope_se": se,
            "calibration_slope_low": slope - margin,
            "calibration_slope_high": slope + margin,
            "calibration_intercept": intercept,
        }

    def _fit(self, curves: Curves, series: Array) -> tuple[Array, Array, Array]:
        curve, scores = curves.curve.only(series), curves.distinct_scores[series]
        ends = steps.ends(curve, scores)[:, -scores.max() :]
        masses = Steps.of(curve, ends)
        logits = np.nan_to_num(ratio(steps.sums(curves.running["logit"], ends), masses.rows))
        figures = {name: curves.kept[f"fit_{name}"][series] for name in SIZE_FIGURES}
        intercept = logistic.fit(np.ones((*logits.shape, 1)), *masses, logits).coefficients[:, 0]
        return *_slope(logits, masses, masses.row_sizes(figures)), intercept


def _slope(logits: Array, masses: Steps, sizes: ByClass) -> tuple[Array, Array]:
    """The slope and its standard error. NaN where a threshold parts the classes: it is infinite."""
    centred = logits - total(logits * masses.rows) / total(masses.rows)
    (top_positive, last_positive), (top_negative, last_negative) = map(_first_and_last, masses)
    overlap = (top_negative < last_positive) & (top_positive < last_negative)
    features = np.stack([np.ones_like(centred), centred * overlap[:, None]], axis=-1)
    base_rate = np.log(total(masses.positives) / total(masses.negatives))
    found = logistic.fit(features, *masses, base_rate)
    rate, sensitivity = logistic.sigmoid(found.log_odds), found.sensitivity[..., 1]
    variance = masses.variance((sensitivity * (1 - rate), -sensitivity * rate), sizes)
    return found.coefficients[:, 1], np.sqrt(variance[:, 0])


def _first_and_last(masses: Array) -> tuple[Array, Array]:
    """Of the steps that hold any."""
    is_filled = masses > 0
    return is_filled.argmax(axis=1), masses.shape[1] - 1 - is_filled[:, ::-1].argmax(axis=1)
