"""The Kolmogorov-Smirnov statistic: the largest gap between TPR and FPR."""

import numpy as np

from auc_spark.analyzers.analyzer import CurveMetric
from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve


class Ks(CurveMetric):
    column = "ks"
    label = "KS"
    combine = np.fmax

    def part(self, curve: Curve) -> Array:
        rises = curve.rises
        positives = rises.groups.spread(curve.positives.astype(float))
        negatives = rises.groups.spread(curve.negatives.astype(float))
        # TPR leads most just after a rise, and trails most just before one.
        lead = rises.tp * negatives - rises.fp * positives
        lag = rises.fp_before * positives - rises.tp_before * negatives
        gap = rises.groups.reduce(np.maximum, np.maximum(lead, lag))
        return ratio(gap, curve.positives.astype(float) * curve.negatives)
