"""The rows that each figure stands on, and those that were left out."""

from auc_spark.analyzers.analyzer import Analyzer, Column, Kind, State, Whole, declare
from auc_spark.metrics.columns import Columns


class Counts(Analyzer):
    def metrics(self) -> list[Column]:
        return declare("rows positives negatives", Kind.WHOLE) + declare(
            "missing_label missing_score", Kind.WHOLE, better=-1
        )

    def finish(self, state: State, whole: Whole) -> Columns:
        return {"rows": whole.figures["positives"] + whole.figures["negatives"]}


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
