"""The `calibration` table: the predicted and the observed positive rate in each score band."""

from typing import Any

import numpy as np

from auc_spark.analyzers.analyzer import (
    Curves,
    Need,
    State,
    Stretches,
    Summary,
    Units,
    Whole,
    for_row_sizes,
)
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.analyzers.score_bands import Banded
from auc_spark.metrics import bands, inference, ragged, rate_error
from auc_spark.metrics.code_sums import by_code, code_sums
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.keys import to_keys
from auc_spark.metrics.rate_error import DECILES, QUANTILES
from auc_spark.metrics.steps import Steps

_DECILE_OF_QUANTILE = DECILES.searchsorted(np.append(QUANTILES, 1)).astype(np.uint8)
_FIGURES = ("score_from", "score_to", "rows", "predicted", "observed", "effective_rows")


class Reliability(Banded):
    table = "calibration"
    option = "probabilities"
    gated = False
    keeps = ("class_weights", "decile_design_effects")

    @property
    def needs(self) -> Need:
        return Need.POINTS | Need.REVIEW | for_row_sizes(self.options)

    def metrics(self) -> list[Column]:
        return [Column("ece", label="ECE", better=Better.LOWER, basis=Basis.EXPECTED_POSITIVES)]

    def columns(self) -> list[Column]:
        return [
            *declare("score_from score_to", Kind.SCORE),
            Column("rows", Kind.MASS),
            *declare("predicted observed low high effective_rows p_value"),
        ]

    def wanted(self, series: Array) -> Array:
        is_probability = self.rankings.are_of(series, self.options.probabilities)
        return is_probability & self.rankings.is_shown(series)

    def points(self, stretches: Stretches) -> list[Array]:
        # The row sizes are by decile, whatever the bands are.
        return [*super().points(stretches), stretches.curve.first_at_share(DECILES)]

    def of_units(self, units: Units) -> Columns:
        """The sums of products of each unit's positives x and mass m in a decile."""
        series, curves, rows = units.groups, units.curves, units.columns
        if curves is None:
            mm = rate_error.squared_weights(rows)
            sums = {"xx": mm * rows["positive"], "xm": mm * rows["positive"], "mm": mm}
            return by_code(series, _DECILE_OF_QUANTILE.take(rows["quantile"]), len(DECILES), sums)
        series, steps, decile, t, f = rate_error.steps(
            series, curves, _DECILE_OF_QUANTILE.take(curves.key)
        )
        x, m = t - steps.previous(t, 0), t + f - steps.previous(t + f, 0)
        return by_code(series, decile, len(DECILES), {"xx": x * x, "xm": x * m, "mm": m * m})

    def finish(self, state: State, whole: Whole) -> Columns:
        """How far each decile's variance exceeds what the mean weights of the classes explain."""
        if not for_row_sizes(self.options):
            return dict.fromkeys(self.keeps, np.empty(0))
        deciles = Steps.of(whole.curve, whole.curve.first_at_share(DECILES))
        xx, xm, mm = (
            code_sums(state.groups, state.columns, name, len(DECILES))
            for name in ("xx", "xm", "mm")
        )
        weights = np.hstack(rate_error.mean_weights(whole.figures))
        weights = np.where(np.isnan(weights), weights[:, ::-1], weights)
        least = weights.min(axis=1, keepdims=True)
        size = rate_error.size_of(deciles.positives, deciles.rows, xx, xm, mm, least)
        explained = _row_size(ratio(deciles.positives, deciles.rows), weights[:, None])
        return dict(zip(self.keeps, (weights, size / explained), strict=True))

    def review(self, curves: Curves, overall: Columns) -> Columns:
        curve = curves.curve
        found = self.cut(curve, curves.series, curves.distinct_scores)
        mass = found.sum(curve.tp) + found.sum(curve.fp)
        observed = ratio(found.sum(curve.tp), mass)
        predicted = ratio(found.sum(curves.running.get("predicted", 0.0 * curve.tp)), mass).clip(
            0, 1
        )
        size = self._row_sizes(found, observed, curves) if for_row_sizes(self.options) else 1
        figures = [*self.scores_at(found, curve, curves.series), mass, predicted, observed]
        gaps = np.nan_to_num(mass * np.abs(predicted - observed))
        return {
            "ece": ratio(found.series.sum(gaps), found.series.sum(mass)),
            "calibration_bands": ragged.by_series(found.series.sizes, [*figures, mass / size]),
        }

    def _row_sizes(self, found: bands.Bands, observed: Array, curves: Curves) -> Array:
        """The mass that is worth one row. A band takes its design effect from its middle decile."""
        curve, series = curves.curve, found.series.numbers()
        flagged = (curve.tp + curve.fp).astype(float)
        middle = (flagged[found.before] + flagged[found.last]) / 2
        decile = (flagged[curve.first_at_share(DECILES[:-1])][series] < middle[:, None]).sum(axis=1)
        weights, design_effects = (curves.kept[name] for name in self.keeps)
        size = _row_size(observed, weights[series]) * design_effects[series, decile]
        return np.fmax(size, weights.min(axis=1)[series])

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        sizes, figures = ragged.stacked(summary.figures["calibration_bands"], len(_FIGURES))
        rows = dict(zip(_FIGURES, figures, strict=True))
        series = summary.figures["series"].repeat(sizes)
        lower = self.rankings.lower_is_positive[self.rankings.ranking_of(series)]
        rows |= {name: to_keys(rows[name], lower) for name in ("score_from", "score_to")}
        rate, size = rows["observed"], rows["effective_rows"]
        low, high = inference.wilson(rate, size, self.options.confidence)
        p_value = inference.jeffreys(rate, size, rows["predicted"])
        return rows | {"series": series, "low": low, "high": high, "p_value": p_value}


def _row_size(rate: Array, weights: Array) -> Array:
    """For a positive rate, where each class has one weight. The rarer class's matters more."""
    return (1 - rate) * weights[..., 0] + rate * weights[..., 1]
