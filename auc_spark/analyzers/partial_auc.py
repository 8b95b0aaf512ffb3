"""The area under the ROC curve up to `max_fpr`, standardised as McClish does."""

import numpy as np

from auc_spark.analyzers.analyzer import CurveMetric
from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve


class PartialAuc(CurveMetric):
    column = "partial_auc"
    label = "Partial AUC"

    def part(self, curve: Curve) -> Array:
        """Each rise adds a horizontal strip, from the curve to the limit."""
        rises = curve.rises
        room = rises.groups.spread(curve.negatives * self.options.max_fpr) - rises.fp_before
        inside = np.flatnonzero(room > 0)
        room, tied = room[inside], rises.tied_negatives[inside]
        # Across a tie the curve is a slope, and the limit may cut it.
        under_slope = np.minimum(room, tied) ** 2 / np.where(tied > 0, 2 * tied, 1)
        strips = rises.positives[inside] * (np.maximum(room - tied, 0) + under_slope)
        area = rises.groups.among(inside).sum(strips)
        return ratio(area, curve.positives.astype(float) * curve.negatives)

    def scaled(self, total: Array) -> Array:
        chance, perfect = self.options.max_fpr**2 / 2, self.options.max_fpr
        return (1 + (total - chance) / (perfect - chance)) / 2
