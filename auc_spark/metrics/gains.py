"""The gains table: the bands between consecutive top shares."""

import numpy as np

from auc_spark.metrics.columns import Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.operating_points import first_at_share
from auc_spark.options import Options


def bands(curve: Curve, options: Options) -> Columns:
    bounds = np.column_stack([curve.points.starts, first_at_share(curve, options)])
    filled = bounds[:, 1:] > bounds[:, :-1]
    series, before, last = np.nonzero(filled)[0], bounds[:, :-1][filled], bounds[:, 1:][filled]
    all_positives, all_negatives = curve.positives[series], curve.negatives[series]
    positives = curve.tp[last] - curve.tp[before]
    rows = positives + (curve.fp[last] - curve.fp[before])
    return {
        "series": series,
        "score_from": curve.key[before + 1],
        "score_to": curve.key[last],
        "rows": rows,
        "share": rows / (all_positives + all_negatives),
        "positives": positives,
        "positive_rate": ratio(positives, rows),
        "lift": ratio(ratio(positives, rows), all_positives / (all_positives + all_negatives)),
        "cumulative_tpr": ratio(curve.tp[last], all_positives),
        "cumulative_fpr": ratio(curve.fp[last], all_negatives),
    }
