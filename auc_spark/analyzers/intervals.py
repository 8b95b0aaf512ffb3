"""The AUC's standard error and interval: DeLong's, and Obuchowski's with `unit`."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Column, Kind, Need, State, Units, Whole, declare
from auc_spark.metrics import delong, inference
from auc_spark.metrics.columns import Columns
from auc_spark.metrics.curve import Curve


class Intervals(Analyzer):
    @property
    def needs(self) -> Need:
        if self.options.unit:
            return Need.UNITS
        return Need.ROWS if self.options.weight else Need.NOTHING

    def metrics(self) -> list[Column]:
        return [
            *declare("small_sample", Kind.FLAG),
            *declare("auc_se", better=-1),
            *declare("auc_low auc_high gini", better=1),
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
        return (
            error
            | inference.interval(auc, error["se"], self.options.confidence)
            | {"small_sample": least < self.options.min_class_size, "gini": 2 * auc - 1}
        )
