"""Whether probabilities are right on average: the calibration ratio, Brier score and log loss."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Column, Need, State, Units, Whole, declare
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.inference import critical_value
from auc_spark.metrics.keys import magnitudes
from auc_spark.options import Options
from auc_spark.plan.chunks import NO_UNIT

# scikit-learn keeps a probability this far from 0 and 1.
_CLIP = np.finfo(float).eps


def probability(rows: Columns, model: str, options: Options) -> Array:
    """Of the positive class. A model whose low scores mean positive gives the other class's."""
    scores = magnitudes(rows["key"])
    return 1 - scores if model in options.lower_is_positive else scores


class Calibration(Analyzer):
    @property
    def applies(self) -> bool:
        return bool(self.options.probabilities)

    @property
    def needs(self) -> Need:
        return Need.UNITS if self.options.unit else Need.NOTHING

    def metrics(self) -> list[Column]:
        return [
            *declare("mean_score calibration_ratio calibration_ratio_low calibration_ratio_high"),
            *declare("brier log_loss normalized_entropy", better=-1),
        ]

    def running(self, rows: Columns, model: str) -> Columns:
        """Zeros for other models, so that all points have the same columns."""
        if model not in self.options.probabilities:
            return {"predicted": np.zeros(len(rows["key"]))}
        p = probability(rows, model, self.options)
        return {"predicted": p * rows["mass"] if "mass" in rows else p}

    def totals(self, rows: Columns, model: str) -> Columns:
        """With p and y a unit's predicted and observed positives, `pp`, `py` and `yy` are the sums
        of their products. Here they are those of the rows that stand alone."""
        if model not in self.options.probabilities:
            return {}
        p, y = probability(rows, model, self.options), rows["positive"]
        # In place, since fresh memory costs as much as the arithmetic.
        miss = p - y
        hit = 1 - np.abs(miss, out=miss)
        np.clip(hit, _CLIP, 1 - _CLIP, out=hit)
        values = {"brier": np.square(miss, out=miss), "log_likelihood": np.log(hit, out=hit)}
        values |= {} if self.options.weight or self.options.unit else {"py": p * y}
        if "mass" in rows:
            values = {name: column * rows["mass"] for name, column in values.items()}
        if "py" in values:
            return values
        squares = rows.get("mass", 1.0) * rows.get("weight", 1.0)
        squares = squares * (rows["unit"] == NO_UNIT) if "unit" in rows else squares
        return values | {"pp": squares * p * p, "py": squares * p * y, "yy": squares * y}

    def of_units(self, units: Units) -> Columns:
        if units.are_rows:
            return {}
        p, y = units.columns["predicted"], units.columns["positive_mass"]
        return {
            name: units.groups.sum(v) for name, v in {"pp": p * p, "py": p * y, "yy": y * y}.items()
        }

    def finish(self, state: State, whole: Whole) -> Columns:
        observed = whole.figures["positive_mass"].astype(float)
        rate = whole.figures["positive_rate"]
        mass = observed + whole.figures["negative_mass"]
        predicted = whole.running.get("predicted", 0.0 * whole.curve.tp)[whole.curve.points.lasts]
        pp, py, yy = map(state.sum, ("pp", "py", "yy"))
        if not (self.options.weight or self.options.unit):
            pp, yy = state.sum("brier") + 2 * py - observed, observed
        # The interval is normal for the ratio's logarithm, by the delta method.
        variance = (
            ratio(pp, predicted**2) - 2 * ratio(py, predicted * observed) + ratio(yy, observed**2)
        )
        error = np.sqrt(np.where(variance > 1e-15, variance, np.nan))
        spread = np.exp(critical_value(self.options.confidence) * error)
        middle = ratio(predicted, observed)
        with np.errstate(divide="ignore", invalid="ignore"):
            entropy = -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)
        figures = {
            "mean_score": ratio(predicted, mass),
            "calibration_ratio": middle,
            "calibration_ratio_low": middle / spread,
            "calibration_ratio_high": middle * spread,
            "brier": ratio(state.sum("brier"), mass),
            "log_loss": ratio(-state.sum("log_likelihood"), mass),
            "normalized_entropy": ratio(-state.sum("log_likelihood"), mass * entropy),
        }
        applies = whole.rankings.are_of(whole.series, self.options.probabilities)
        return {name: np.where(applies, values, np.nan) for name, values in figures.items()}
