"""Chooses the true points of the exact curve that make up the `curves` table."""

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve

LEAST_FPR = 1e-6


def needed(curve: Curve, bins: int) -> list[Array]:
    crossings = [curve.first_reaching(*family) for family in _levels(curve, bins)]
    return crossings + [np.maximum(at - 1, curve.points.starts[:, None]) for at in crossings]


def binned(curve: Curve, distinct_scores: Array, bins: int) -> Array:
    """Marks the first point at each level, and the one before it if the curve jumps there.

    That is at most 4 x `bins` points. No gap between them spans more than 4 / `bins` of TPR + FPR,
    which bounds the error of the trapezoid area by 1 / `bins`.
    """
    shown = curve.points.spread(distinct_scores <= bins)
    shown[curve.points.starts] = shown[curve.points.lasts] = True
    long = curve.only(distinct_scores > bins)
    for levels, per_tp, per_fp in _levels(long, bins):
        at = long.first_reaching(levels, per_tp, per_fp)
        before = long.clamp(at - 1)
        step = per_tp[:, None] * (curve.tp[at] - curve.tp[before])
        step += per_fp[:, None] * (curve.fp[at] - curve.fp[before])
        shown[at] = shown[before[step > np.diff(levels, prepend=0) * (1 + 1e-9)]] = True
    return shown


def _levels(curve: Curve, bins: int) -> list[tuple[Array, Array, Array]]:
    """Levels of TPR + FPR, of FPR and of TPR, each with what a TP and an FP add to it."""
    per_tp = np.nan_to_num(ratio(np.ones(1), curve.positives))
    per_fp = np.nan_to_num(ratio(np.ones(1), curve.negatives))
    half = bins // 2 + 1
    return [
        (np.linspace(0, 2, bins + 1)[1:-1], per_tp, per_fp),
        (np.geomspace(LEAST_FPR, 1, half)[:-1], 0 * per_tp, per_fp),
        # Precision changes fastest at low recall.
        (np.linspace(0, 1, half + 1)[1:-1] ** 2, per_tp, 0 * per_fp),
    ]
