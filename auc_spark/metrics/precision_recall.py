"""Areas under the precision-recall curve."""

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.metric import Metric
from auc_spark.options import Options


def _steps(curve: Curve, options: Options) -> Array:
    rises = curve.rises
    precision = rises.tp / (rises.tp + rises.fp)
    return ratio(rises.groups.sum(rises.positives * precision), curve.positives)


def _trapezoids(curve: Curve, options: Options) -> Array:
    rises = curve.rises
    precision = rises.tp / (rises.tp + rises.fp)
    before = ratio(rises.tp_before, rises.tp_before + rises.fp_before)
    # MLlib starts the curve level with its first point.
    heights = (precision + np.where(np.isnan(before), precision, before)) / 2
    return ratio(rises.groups.sum(rises.positives * heights), curve.positives)


def _at_most_one(area: Array, options: Options) -> Array:
    return np.minimum(area, 1)


AVERAGE_PRECISION = Metric("average_precision", _steps, finish=_at_most_one)
MLLIB_PR_AREA = Metric("mllib_pr_area", _trapezoids, finish=_at_most_one)
