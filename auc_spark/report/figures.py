"""The figures of each model in each segment that the charts and the page's tables draw on."""

import numpy as np

from auc_spark.metrics.columns import ratio
from auc_spark.report.attention import FLAGS, Attention
from auc_spark.report.flags import MATERIAL_GAP
from auc_spark.report.run import OVERALL_ROW, Run

METRICS = (
    "positives negatives missing_label missing_score small_sample auc auc_low auc_high "
    "expected_auc ks average_precision partial_auc gauc gauc_low gauc_high units mean_score "
    "calibration_ratio calibration_ratio_low calibration_ratio_high brier log_loss "
    "normalized_entropy"
)
# A gap in AUC that gets a heat map's strongest colour.
HEAT_REACH = 0.2


def figures_of(run: Run, attention: Attention) -> dict[str, np.ndarray]:
    positives, negatives = run.masses
    missing_all = positives * run.options.cost_fn
    return {name: run.metrics[name] for name in METRICS.split() if name in run.metrics} | {
        "positive_mass": positives,
        "negative_mass": negatives,
        # Where the user's costs lie on the cost curve's x axis.
        "own_cost": ratio(missing_all, missing_all + negatives * run.options.cost_fp),
        "tone": _tones(run, attention),
        # One bit for each flag.
        "flags": np.sum([(attention[flag.name] > 0) << bit for bit, flag in enumerate(FLAGS)], 0),
    }


def _tones(run: Run, attention: Attention) -> np.ndarray:
    """From -1 to 1. Only a proven gap has a colour, so that noise never looks like a finding."""
    measure = run.primary
    best_case = np.maximum.reduce([attention[flag] for flag in ("inverted", "weak", "low")])
    error = run.metrics[f"{measure.name}_se"]
    lead = measure.value - run.z * error - measure.value[OVERALL_ROW]
    gap = np.where(best_case > 0, -best_case, np.where(run.judged & (lead > MATERIAL_GAP), lead, 0))
    return (np.sign(gap) * np.minimum(1, 0.2 + np.abs(gap) / HEAT_REACH)).round(2)
