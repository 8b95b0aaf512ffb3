"""Areas under the precision-recall curve."""

import numpy as np

from auc_spark.analyzers.analyzer import CurveMetric
from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve


class AveragePrecision(CurveMetric):
    column = "average_precision"
    label = "Average precision"

    def part(self, curve: Curve) -> Array:
        rises = curve.rises
        precision = rises.tp / (rises.tp + rises.fp)
        return ratio(rises.groups.sum(rises.positives * precision), curve.positives)


class TrapezoidArea(CurveMetric):
    """MLlib's `areaUnderPR`."""

    column = "area_under_pr"

    def part(self, curve: Curve) -> Array:
        rises = curve.rises
        precision = rises.tp / (rises.tp + rises.fp)
        before = ratio(rises.tp_before, rises.tp_before + rises.fp_before)
        # MLlib starts the curve level with its first point.
        heights = (precision + np.where(np.isnan(before), precision, before)) / 2
        return ratio(rises.groups.sum(rises.positives * heights), curve.positives)
