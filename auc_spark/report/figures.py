"""The figures of each model in each segment that the charts and the page's tables draw on."""

import numpy as np

from auc_spark.diagnosis import Run
from auc_spark.metrics.columns import ratio

METRICS = (
    "positives negatives missing_label missing_score immature small_sample auc auc_low auc_high "
    "expected_auc ks average_precision average_precision_low average_precision_high partial_auc "
    "gauc gauc_low gauc_high units mean_score calibration_ratio calibration_ratio_low "
    "calibration_ratio_high calibration_p_value calibration_slope calibration_slope_low "
    "calibration_slope_high calibration_intercept ece brier log_loss normalized_entropy"
)
LEAST_FPR = 1e-6


def figures_of(run: Run) -> dict[str, np.ndarray]:
    positives, negatives = run.masses
    missing_all = positives * run.options.cost_fn
    return {name: run.metrics[name] for name in METRICS.split() if name in run.metrics} | {
        "positive_mass": positives,
        "negative_mass": negatives,
        # Where the user's costs lie on the cost curve's x axis.
        "own_cost": ratio(missing_all, missing_all + negatives * run.options.cost_fp),
        # Where a log scale of the FPR starts: at one false positive.
        "least_fpr": np.fmax(1 / np.fmax(run.metrics["negatives"], 10), LEAST_FPR),
    }
