"""The AUC's standard error and interval: DeLong's, and Obuchowski's with `unit`."""

import numpy as np

from auc_spark.analyzers.analyzer import (
    Analyzer,
    Column,
    Kind,
    Need,
    State,
    Units,
    Whole,
    declare,
    for_row_sizes,
)
from auc_spark.metrics import delong, inference
from auc_spark.metrics.columns import Columns
from auc_spark.metrics.curve import Curve


class Intervals(Analyzer):
    @property
    def needs(self) -> Need:
        return for_row_sizes(self.options)

    def metrics(self) -> list[Column]:
        return [
            *declare("small_sample", Kind.FLAG),
            *declare("auc_se", better=-1),
            *declare("auc_low auc_high gini gini_low gini_high", better=1),
        ]

    def of_curve(self, curve: Curve) -> Columns:
        return {} if self.needs else delong.of_curve(curve)

    def of_rows(self, rows: Units) -> Columns:
        return self.of_units(rows)

    def of_units(self, units: Units) -> Columns:
        return (delong.of_rows if units.are_rows else delong.of_units)(units.groups, units.columns)

    def finish(self, state: State, whole: Whole) -> Columns:
        auc = whole.figures["auc"]
        error = delong.finish(state.groups, state.columns, auc, whole.figures)
        least = np.minimum(error["positive_clusters"], error["negative_clusters"])
        figures = error | inference.interval("auc", auc, error["se"], self.options.confidence)
        ginis = {f"gini{end}": 2 * figures[f"auc{end}"] - 1 for end in ("_low", "_high")}
        small = least < self.options.min_class_size
        return figures | ginis | {"small_sample": small, "gini": 2 * auc - 1}
