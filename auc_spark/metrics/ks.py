"""The Kolmogorov-Smirnov statistic: the largest gap between TPR and FPR."""

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.metric import Metric
from auc_spark.options import Options


def _largest_gap(curve: Curve, options: Options) -> Array:
    rises = curve.rises
    positives = rises.groups.spread(curve.positives.astype(float))
    negatives = rises.groups.spread(curve.negatives.astype(float))
    # TPR leads most just after a rise, and trails most just before one.
    lead = rises.tp * negatives - rises.fp * positives
    lag = rises.fp_before * positives - rises.tp_before * negatives
    gap = rises.groups.reduce(np.maximum, np.maximum(lead, lag))
    return np.clip(ratio(gap, curve.positives.astype(float) * curve.negatives), 0, 1)


KS = Metric("ks", _largest_gap, combine=np.fmax)
