"""The rows that each figure stands on, and those that were left out."""

from auc_spark.analyzers.analyzer import Analyzer, State, Whole
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.metrics.columns import Columns, ratio


class Counts(Analyzer):
    def metrics(self) -> list[Column]:
        return [
            *declare("rows positives negatives", Kind.WHOLE),
            Column("missing_label", Kind.WHOLE, "No label", Better.LOWER),
            Column("missing_score", Kind.WHOLE, "No score", Better.LOWER),
            Column("positive_rate", basis=Basis.ROWS),
        ]

    def finish(self, state: State, whole: Whole) -> Columns:
        totals = whole.figures
        mass = totals["positive_mass"] + totals["negative_mass"]
        return {
            "rows": totals["positives"] + totals["negatives"],
            "positive_rate": ratio(totals["positive_mass"], mass),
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
