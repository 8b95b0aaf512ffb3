"""The area under the ROC curve up to `max_fpr`, standardised as McClish does."""

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.metric import Metric
from auc_spark.options import Options


def _area(curve: Curve, options: Options) -> Array:
    """Each rise adds a horizontal strip, from the curve to the limit."""
    rises = curve.rises
    room = rises.groups.spread(curve.negatives * options.max_fpr) - rises.fp_before
    inside = np.flatnonzero(room > 0)
    room, tied = room[inside], rises.tied_negatives[inside]
    # Across a tie the curve is a slope, and the limit may cut it.
    under_slope = np.minimum(room, tied) ** 2 / np.where(tied > 0, 2 * tied, 1)
    strips = rises.positives[inside] * (np.maximum(room - tied, 0) + under_slope)
    area = rises.groups.among(inside).sum(strips)
    return ratio(area, curve.positives.astype(float) * curve.negatives)


def _standardise(area: Array, options: Options) -> Array:
    chance, perfect = options.max_fpr**2 / 2, options.max_fpr
    return np.minimum((1 + (area - chance) / (perfect - chance)) / 2, 1)


PARTIAL_AUC = Metric("partial_auc", _area, finish=_standardise)
