"""The gains table: the bands between consecutive top shares."""

from collections.abc import Iterator

from auc_spark.analyzers.analyzer import Analyzer, Curves, Stretches
from auc_spark.analyzers.declaration import Column, Kind, declare
from auc_spark.metrics.columns import Array, Columns, ratio


class Gains(Analyzer):
    table = "gains"
    gated = False
    reads_curves = True

    def columns(self) -> list[Column]:
        return [
            *declare("score_from score_to", Kind.SCORE),
            *declare("rows", Kind.MASS),
            *declare("share"),
            *declare("positives", Kind.MASS),
            *declare("positive_rate lift cumulative_tpr cumulative_fpr"),
        ]

    def points(self, stretches: Stretches) -> Iterator[Array]:
        ends = stretches.curve.first_at_share(sorted(self.options.top_shares))
        yield from (ends, stretches.curve.clamp(ends + 1))

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        curve = curves.curve
        series, before, last = curve.bands(curve.first_at_share(sorted(self.options.top_shares)))
        shown = curve.has_both_classes[series]
        series, before, last = series[shown], before[shown], last[shown]
        all_positives = curve.positives[series]
        all_negatives = curve.negatives[series]
        positives = curve.tp[last] - curve.tp[before]
        rows = positives + (curve.fp[last] - curve.fp[before])
        return {
            "series": series,
            "score_from": curve.key[before + 1],
            "score_to": curve.key[last],
            "rows": rows,
            "share": rows / (all_positives + all_negatives),
            "positives": positives,
            "positive_rate": ratio(positives, rows),
            "lift": ratio(ratio(positives, rows), all_positives / (all_positives + all_negatives)),
            "cumulative_tpr": ratio(curve.tp[last], all_positives),
            "cumulative_fpr": ratio(curve.fp[last], all_negatives),
        }
