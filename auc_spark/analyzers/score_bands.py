"""Saves where each segment's scores lie, so that the result can be a later run's reference."""

from typing import Any

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Curves, Need, Setting, Stretches, Summary
from auc_spark.analyzers.declaration import Column, Kind
from auc_spark.metrics import bands, ragged
from auc_spark.metrics.columns import Array, Columns
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.keys import to_scores
from auc_spark.options import limits
from auc_spark.plan import reference_bands
from auc_spark.plan.rankings import Rankings
from auc_spark.plan.reference import is_period_or_fold


class Banded(Analyzer):
    """An analysis by score band. It cuts the series that it wants by the rule of `bands`."""

    def wanted(self, series: Array) -> Array:
        raise NotImplementedError

    def prepare(self, setting: Setting) -> None:
        self.rankings: Rankings = setting.rankings
        given = [self.options.score_edges_of(each.model) for each in self.rankings.each]
        self._edges = bands.edge_keys(given, self.rankings.lower_is_positive)

    def points(self, stretches: Stretches) -> list[Array]:
        wanted = stretches.curve.pooled.only(self.wanted(stretches.series))
        edges = self._edges[self.rankings.ranking_of(stretches.series[0])]
        return bands.needed_points(wanted, edges)

    def cut(self, curve: Curve, series: Array, distinct_scores: Array) -> bands.Bands:
        edges = self._edges[self.rankings.ranking_of(series)]
        return bands.cut(curve, distinct_scores, edges, self.wanted(series))

    def scores_at(self, found: bands.Bands, curve: Curve, series: Array) -> list[Array]:
        """The first and the last score of each band."""
        lower = self.rankings.lower_is_positive[self.rankings.ranking_of(series)]
        ends = (found.before + 1, found.last)
        return [to_scores(curve.key[at], found.series.spread(lower)) for at in ends]


class ScoreBands(Banded):
    table = "metrics"
    needs = Need.POINTS | Need.SCORED | Need.REVIEW

    def metrics(self) -> list[Column]:
        return [Column("score_bands", Kind.TEXT)]

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self._weight_scale = setting.weight_scale
        # Periods and folds come last. A result too large to be a reference saves no bands.
        segments = np.count_nonzero(~is_period_or_fold(setting.names, self.options))
        fits = segments * setting.rankings.shown <= limits.MAX_REFERENCE_MODEL_SEGMENTS
        self._segments = segments if fits else 0

    def wanted(self, series: Array) -> Array:
        return self.rankings.is_shown(series) & (self.rankings.segment_of(series) < self._segments)

    def review(self, curves: Curves, overall: Columns) -> Columns:
        curve = curves.scored
        found = self.cut(curve.pooled, curves.series, curves.distinct_scored)
        counts = (curve.pooled.tp + curve.pooled.fp, curve.tp, curve.fp)
        masses = [found.sum(running) / self._weight_scale for running in counts]
        if self.options.weight:
            total = found.series.spread(found.series.sum(masses[0]))
            masses = [_rounded(values, total) for values in masses]
        figures = [*self.scores_at(found, curve, curves.series), *masses]
        return {"score_bands": ragged.by_series(found.series.sizes, figures)}

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        shown = summary.figures["score_bands"][self.rankings.is_shown(summary.figures["series"])]
        sizes, saved = ragged.stacked(shown, len(reference_bands.SAVED))
        return {"score_bands": reference_bands.packed(sizes, saved)}


def _rounded(weights: Array, total: Array) -> Array:
    """Drops the last digits, which depend on the order in which the weights were added."""
    unit = 2.0 ** (np.frexp(total)[1] - 38)
    return np.round(weights / unit) * unit
