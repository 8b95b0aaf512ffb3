"""The AUC's standard error and interval: DeLong's, and Obuchowski's with `unit`."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Units, Whole, for_row_sizes
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.metrics import delong, inference
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve


class Intervals(Analyzer):
    @property
    def needs(self) -> Need:
        return for_row_sizes(self.options)

    def metrics(self) -> list[Column]:
        return [
            *declare("small_sample", Kind.FLAG),
            *declare("auc_se auc_low auc_high"),
            Column("gini", better=Better.HIGHER),
            *declare("gini_se gini_low gini_high positive_rate_se"),
            *declare("effective_positives effective_negatives effective_rows", basis=Basis.NOTHING),
        ]

    def of_curve(self, curve: Curve, series: Array) -> Columns:
        return {} if self.needs else delong.of_curve(curve)

    def of_units(self, units: Units) -> Columns:
        return (delong.of_rows if units.are_rows else delong.of_units)(units.groups, units.columns)

    def finish(self, state: State, whole: Whole) -> Columns:
        auc = whole.figures["auc"]
        error = delong.finish(state.groups, state.columns, auc, whole.figures)
        least = np.minimum(error["positive_clusters"], error["negative_clusters"])
        figures = error | inference.interval("auc", auc, error["se"], self.options.confidence)
        ginis = {f"gini{end}": 2 * figures[f"auc{end}"] - 1 for end in ("_low", "_high")}
        small = least < self.options.min_class_size
        ginis |= {"gini": 2 * auc - 1, "gini_se": 2 * figures["auc_se"]}
        return figures | ginis | _sizes(state, whole.figures) | {"small_sample": small}


def _sizes(state: State, totals: Columns) -> Columns:
    """From the sums of products of each unit's positives p and negatives n."""
    pp, nn, pn = (state.sum(f"{name}_mm") for name in (*delong.CLASSES, "both"))
    mass = totals["positive_mass"].astype(float) + totals["negative_mass"]
    rate = ratio(totals["positive_mass"], mass)
    deviations = (1 - rate) ** 2 * pp + rate**2 * nn - 2 * rate * (1 - rate) * pn
    return {
        "positive_rate_se": ratio(np.sqrt(np.maximum(deviations, 0)), mass),
        "effective_rows": ratio(mass**2, pp + nn + 2 * pn),
    }
