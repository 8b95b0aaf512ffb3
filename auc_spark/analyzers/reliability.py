"""The `calibration` table: the predicted and the observed positive rate in each decile."""

import numpy as np

from auc_spark.analyzers.analyzer import (
    Analyzer,
    Column,
    Curves,
    Kind,
    Need,
    State,
    Stretches,
    Units,
    Whole,
    declare,
    for_row_sizes,
)
from auc_spark.metrics import bands, rate_error
from auc_spark.metrics.columns import Array, Columns, ratio, take
from auc_spark.metrics.inference import wilson
from auc_spark.metrics.levels import by_level, level_sums
from auc_spark.metrics.rate_error import DECILES, LEVELS

_DECILE_OF_LEVEL = DECILES.searchsorted(np.append(LEVELS, 1)).astype(np.uint8)


class Reliability(Analyzer):
    table = "calibration"
    reads_curves = True
    keeps = ("decile_row_size",)

    @property
    def applies(self) -> bool:
        return bool(self.options.probabilities)

    @property
    def needs(self) -> Need:
        return Need.POINTS | for_row_sizes(self.options)

    def columns(self) -> list[Column]:
        return [
            *declare("score_from score_to", Kind.SCORE),
            *declare("rows", Kind.MASS),
            *declare("predicted observed low high"),
        ]

    def points(self, stretches: Stretches) -> list[Array]:
        # By default these are the shares of the gains table, and then one search serves both.
        ends = stretches.curve.first_at_share(sorted({*DECILES, *self.options.top_shares}))
        return [ends, stretches.curve.clamp(ends + 1)]

    def of_rows(self, rows: Units) -> Columns:
        return self.of_units(rows)

    def of_units(self, units: Units) -> Columns:
        """The sums of products of each unit's positives x and mass m in a decile."""
        series, curves, rows = units.groups, units.curves, units.columns
        if curves is None:
            mm = rows.get("count", 1.0) * rows.get("weight", np.ones(len(rows["level"]))) ** 2
            sums = {"xx": mm * rows["positive"], "xm": mm * rows["positive"], "mm": mm}
            return by_level(series, _DECILE_OF_LEVEL.take(rows["level"]), len(DECILES), sums)
        series, steps, decile, t, f = rate_error.steps(
            series, curves, _DECILE_OF_LEVEL.take(curves.key)
        )
        x, m = t - steps.previous(t, 0), t + f - steps.previous(t + f, 0)
        return by_level(series, decile, len(DECILES), {"xx": x * x, "xm": x * m, "mm": m * m})

    def finish(self, state: State, whole: Whole) -> Columns:
        if not for_row_sizes(self.options):
            return {"decile_row_size": np.ones((len(whole.series), len(DECILES)), np.uint8)}
        masses = bands.masses(whole.curve, whole.curve.first_at_share(DECILES))
        xx, xm, mm = (
            level_sums(state.groups, state.columns, name, len(DECILES))
            for name in ("xx", "xm", "mm")
        )
        x = masses["positives"]
        least = np.fmin(*rate_error.mean_weights(whole.figures))
        return {
            "decile_row_size": rate_error.size_of(x, x + masses["negatives"], xx, xm, mm, least)
        }

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        curve, ends = curves.curve, curves.curve.first_at_share(DECILES)
        series, before, last = curve.bands(ends)
        is_filled = np.diff(ends, prepend=curve.points.starts[:, None]) > 0
        predicted = curves.running.get("predicted", np.zeros(len(curve.key)))
        positives = curve.tp[last] - curve.tp[before]
        mass = positives + (curve.fp[last] - curve.fp[before])
        observed = ratio(positives, mass)
        size = curves.kept["decile_row_size"][is_filled]
        low, high = wilson(observed, mass / size, self.options.confidence)
        rows = {
            "series": series,
            "score_from": curve.key[before + 1],
            "score_to": curve.key[last],
            "rows": mass,
            "predicted": np.clip(ratio(predicted[last] - predicted[before], mass), 0, 1),
            "observed": observed,
            "low": low,
            "high": high,
        }
        return take(rows, curves.rankings.are_of(curves.series[series], self.options.probabilities))
