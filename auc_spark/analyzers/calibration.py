"""Whether probabilities are right on average: the calibration ratio, Brier score and log loss."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Summary, Units, Whole
from auc_spark.analyzers.declaration import Basis, Better, Column, declare
from auc_spark.metrics import inference, rate_error
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.keys import magnitudes
from auc_spark.options import Options
from auc_spark.plan.chunks import NO_UNIT

# scikit-learn keeps a probability this far from 0 and 1.
CLIP = np.finfo(float).eps


def probability(rows: Columns, model: str, options: Options) -> Array:
    """Of the positive class. A model whose low scores mean positive gives the other class's."""
    scores = magnitudes(rows["key"])
    return 1 - scores if model in options.lower_is_positive else scores


class Calibration(Analyzer):
    table = "metrics"
    option = "probabilities"

    @property
    def needs(self) -> Need:
        return Need.UNITS if self.options.unit else Need.NOTHING

    @property
    def _is_plain(self) -> bool:
        return not (self.options.weight or self.options.unit)

    def metrics(self) -> list[Column]:
        lower, expected = Better.LOWER, Basis.EXPECTED_POSITIVES
        return [
            Column("mean_score", basis=Basis.ROWS),
            Column("calibration_ratio", better=Better.NEAR_ONE, basis=expected),
            *declare("calibration_ratio_low calibration_ratio_high calibration_ratio_se"),
            Column("brier", label="Brier score", better=lower, basis=Basis.ROWS),
            Column("log_loss", better=lower, basis=Basis.ROWS),
            Column("normalized_entropy", better=lower),
            Column("calibration_rows", label="Effective rows for calibration", basis=Basis.NOTHING),
            Column("calibration_p_value", label="Jeffreys' p-value", basis=Basis.NOTHING),
        ]

    def running(self, rows: Columns, model: str) -> Columns:
        """Zeros for other models, so that all points have the same columns."""
        if model not in self.options.probabilities:
            return {"predicted": np.zeros(len(rows["key"]))}
        p = probability(rows, model, self.options)
        return {"predicted": p * rows["mass"] if "mass" in rows else p}

    def totals(self, rows: Columns, model: str) -> Columns:
        """The losses, and the sums of products that the errors need.

        With p and y a unit's predicted and observed positives, those are `pp`, `py` and `yy`. Here
        they cover the rows that have no unit, and `of_units` adds the others.
        """
        if model not in self.options.probabilities:
            return {}
        p, y = probability(rows, model, self.options), rows["positive"]
        # In place, since fresh memory costs as much as the arithmetic.
        miss = p - y
        hit = 1 - np.abs(miss, out=miss)
        np.clip(hit, CLIP, 1 - CLIP, out=hit)
        values = {"brier": np.square(miss, out=miss), "log_likelihood": np.log(hit, out=hit)}
        if self.options.is_multiclass:
            values["own_log_likelihood"] = values["log_likelihood"] * y
        if self._is_plain:
            values["py"] = p * y
        if "mass" in rows:
            values = {name: column * rows["mass"] for name, column in values.items()}
        if self._is_plain:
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
        if self._is_plain:
            pp, yy = state.sum("brier") + 2 * py - observed, observed
        # The interval is normal for the ratio's logarithm, by the delta method.
        variance = (
            ratio(pp, predicted**2) - 2 * ratio(py, predicted * observed) + ratio(yy, observed**2)
        )
        error = np.sqrt(np.where(variance > 1e-15, variance, np.nan))
        spread = np.exp(inference.critical_value(self.options.confidence) * error)
        middle = ratio(predicted, observed)
        # How far weights and units widen the errors, beyond those of as many plain rows.
        least = np.fmin(*rate_error.mean_weights(whole.figures))[:, 0]
        row_size = np.fmax(ratio(pp - 2 * py + yy, state.sum("brier")), least)
        with np.errstate(divide="ignore", invalid="ignore"):
            entropy = -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)
        figures = {
            "mean_score": ratio(predicted, mass),
            "calibration_ratio": middle,
            "calibration_ratio_low": middle / spread,
            "calibration_ratio_high": middle * spread,
            "calibration_ratio_se": middle * error,
            "calibration_rows": mass if self._is_plain else mass / row_size,
            "own_log_loss": ratio(-state.sum("own_log_likelihood"), mass),
            "brier": ratio(state.sum("brier"), mass),
            "log_loss": ratio(-state.sum("log_likelihood"), mass),
            "normalized_entropy": ratio(-state.sum("log_likelihood"), mass * entropy),
        }
        applies = whole.rankings.are_of(whole.series, self.options.probabilities)
        return {name: np.where(applies, values, np.nan) for name, values in figures.items()}

    def summary_rows(self, summary: Summary) -> Columns:
        is_shown = summary.rankings.is_shown(summary.figures["series"])
        names = ("positive_rate", "calibration_rows", "mean_score")
        p_value = inference.jeffreys(*(summary.figures[name][is_shown] for name in names))
        return {"calibration_p_value": p_value}


class MulticlassLosses(Analyzer):
    """The log loss and the Brier score over all classes, from each class's against the rest."""

    table = "multiclass"
    option = "probabilities"

    @property
    def applies(self) -> bool:
        return self.options.is_multiclass and bool(self.options.probabilities)

    def columns(self) -> list[Column]:
        return [
            Column("log_loss", better=Better.LOWER, basis=Basis.ROWS),
            Column("brier", label="Brier score", better=Better.LOWER, basis=Basis.ROWS),
        ]

    def summary_rows(self, summary: Summary) -> Columns:
        is_shown = summary.rankings.is_shown(summary.figures["series"])
        # Of several labels any number may hold, so each one's negatives count as well.
        losses = {"log_loss": "log_loss" if self.options.is_multilabel else "own_log_loss"}
        return {
            name: summary.figures[each][is_shown].reshape(-1, len(self.options.classes)).sum(axis=1)
            for name, each in (losses | {"brier": "brier"}).items()
        }
