"""Chooses the true points of the exact curve that make up the `curves` table."""

from collections.abc import Iterator

import numpy as np

from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import Curve

LEAST_FPR = 1e-6


def needed(curve: Curve, bins: int) -> list[Array]:
    crossings = [at for at, _ in _crossings(curve, bins)]
    return crossings + [curve.clamp(at - 1) for at in crossings]


def binned(curve: Curve, distinct_scores: Array, bins: int) -> Array:
    """Marks the points to show. At most two for each level, so at most 4 x `bins` in all."""
    shown = curve.points.spread(distinct_scores <= bins)
    shown[curve.points.starts] = shown[curve.points.lasts] = True
    for at, jumps in _crossings(curve.only(distinct_scores > bins), bins):
        shown[at] = shown[at[jumps] - 1] = True
    return shown


def _crossings(curve: Curve, bins: int) -> Iterator[tuple[Array, Array]]:
    """The first point at each level, and whether it jumps there from beyond the level before.

    A jump keeps the point before it too. Then no gap between kept points spans more than 4 / `bins`
    of TPR + FPR, which bounds the error of the trapezoid area by 1 / `bins`.
    """
    per_tp = np.nan_to_num(ratio(np.ones(1), curve.positives))
    per_fp = np.nan_to_num(ratio(np.ones(1), curve.negatives))
    half = bins // 2 + 1
    for levels, tp_scale, fp_scale in (
        (np.linspace(0, 2, bins + 1)[1:-1], per_tp, per_fp),
        (np.geomspace(LEAST_FPR, 1, half)[:-1], 0 * per_tp, per_fp),
        # Precision changes fastest at low recall.
        (np.linspace(0, 1, half + 1)[1:-1] ** 2, per_tp, 0 * per_fp),
    ):
        at = curve.first_reaching(levels, tp_scale, fp_scale)
        before = curve.clamp(at - 1)
        step = tp_scale[:, None] * (curve.tp[at] - curve.tp[before])
        step += fp_scale[:, None] * (curve.fp[at] - curve.fp[before])
        yield at, step > np.diff(levels, prepend=0) * (1 + 1e-9)
