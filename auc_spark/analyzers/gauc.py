"""GAUC: the mean of the AUCs of the units in a segment."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Column, Kind, Need, State, Units, Whole, declare
from auc_spark.metrics.columns import Columns, ratio


class Gauc(Analyzer):
    needs = Need.UNITS

    @property
    def applies(self) -> bool:
        return bool(self.options.unit)

    def metrics(self) -> list[Column]:
        return declare("gauc gauc_unweighted", better=1) + declare(
            "units units_skipped missing_unit", Kind.WHOLE
        )

    def of_units(self, units: Units) -> Columns:
        if units.are_rows:
            return {}
        positives, negatives = units.columns["positive_mass"], units.columns["negative_mass"]
        at = np.flatnonzero((positives > 0) & (negatives > 0))
        used, positives, negatives = units.groups.among(at), positives.take(at), negatives.take(at)
        auc = np.nan_to_num(ratio(units.columns["wins"].take(at), positives * negatives))
        return {
            "units": used.sizes,
            "units_skipped": units.groups.sizes - used.sizes,
            "auc_sum": used.sum(auc),
            "size": used.sum(positives + negatives),
            "sized_auc_sum": used.sum((positives + negatives) * auc),
        }

    def finish(self, state: State, whole: Whole) -> Columns:
        return {
            "gauc": np.minimum(ratio(state.sum("sized_auc_sum"), state.sum("size")), 1),
            "gauc_unweighted": np.minimum(ratio(state.sum("auc_sum"), state.sum("units")), 1),
            "units": state.sum("units"),
            "units_skipped": state.sum("units_skipped"),
        }
