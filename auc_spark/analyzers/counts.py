"""The rows that each figure stands on, and those that were left out."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Whole
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.metrics.columns import Columns, ratio


class Counts(Analyzer):
    needs = Need.POINTS | Need.SCORED

    def metrics(self) -> list[Column]:
        return [
            *declare("rows positives negatives", Kind.WHOLE),
            Column("missing_label", Kind.WHOLE, "No label", Better.LOWER),
            Column("missing_score", Kind.WHOLE, "No score", Better.LOWER),
            Column("unscored_positives", Kind.WHOLE, "Positives with no score", Better.LOWER),
            Column("immature", Kind.WHOLE, "Label not due yet", option="label_delay"),
            Column("scored_rows", Kind.WHOLE),
            Column("positive_rate", basis=Basis.ROWS),
            *declare("lowest_score highest_score", Kind.SCORE, basis=Basis.NOTHING),
        ]

    def finish(self, state: State, whole: Whole) -> Columns:
        totals = whole.figures
        mass = totals["positive_mass"] + totals["negative_mass"]
        return _score_range(whole) | {
            "rows": totals["positives"] + totals["negatives"],
            "scored_rows": totals["positives"] + totals["negatives"] + totals["unlabelled"],
            "positive_rate": ratio(totals["positive_mass"], mass),
        }


def _score_range(whole: Whole) -> Columns:
    points, keys = whole.scored.points, whole.scored.key
    # A curve starts at an origin, whose key reads as no score.
    first, last = keys[np.minimum(points.starts + 1, points.lasts)], keys[points.lasts]
    ascends = whole.rankings.lower_is_positive[whole.rankings.ranking_of(whole.series)]
    return {
        "lowest_score": np.where(ascends, first, last),
        "highest_score": np.where(ascends, last, first),
    }


class Weights(Analyzer):
    option = "weight"

    def metrics(self) -> list[Column]:
        return [
            *declare("positive_weight negative_weight", Kind.MASS, basis=Basis.NOTHING),
            Column("zero_weight", Kind.WHOLE, "Weight 0"),
        ]

    def finish(self, state: State, whole: Whole) -> Columns:
        return {
            f"{name}_weight": whole.figures[f"{name}_mass"] for name in ("positive", "negative")
        }
