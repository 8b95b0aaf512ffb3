"""The rows that each figure stands on, and those that were left out."""

from auc_spark.analyzers.analyzer import Analyzer, Column, Kind, State, Whole, declare
from auc_spark.metrics.columns import Columns, ratio


class Counts(Analyzer):
    def metrics(self) -> list[Column]:
        return [
            *declare("rows positives negatives", Kind.WHOLE),
            *declare("missing_label missing_score", Kind.WHOLE, better=-1),
            *declare("positive_rate"),
        ]

    def finish(self, state: State, whole: Whole) -> Columns:
        totals = whole.figures
        mass = totals["positive_mass"] + totals["negative_mass"]
        return {
            "rows": totals["positives"] + totals["negatives"],
            "positive_rate": ratio(totals["positive_mass"], mass),
        }


class Weights(Analyzer):
    @property
    def applies(self) -> bool:
        return bool(self.options.weight)

    def metrics(self) -> list[Column]:
        return declare("positive_weight negative_weight", Kind.MASS) + declare(
            "zero_weight", Kind.WHOLE
        )

    def finish(self, state: State, whole: Whole) -> Columns:
        return {
            f"{name}_weight": whole.figures[f"{name}_mass"] for name in ("positive", "negative")
        }
